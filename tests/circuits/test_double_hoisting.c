/* What double hoisting adds to the rest of the library: its operation, and plaintexts over QP. */
#include "circuits/slots.h"
#include "support/ways.h"

#include "circuits/linear.h"

#include <string.h>

/* Its steps are those of the keys that a party has. */
static hx_encoded_transform *encoded_on(const party *p, hx_device *device)
{
    const double values[] = {1, -2, 3, 0.5};
    const hx_diagonal d[] = {{.values = values, .length = 4},
                             {.step = LEFT_STEP, .values = values, .length = 2},
                             {.step = RIGHT_STEP, .values = values + 1, .length = 1}};
    HX_AUTO hx_linear_transform *t = hx_transform_from_diagonals(
        d, HX_COUNT(d), p->slots, HX_TRANSFORM_OPTIONS(.double_hoisting = true));
    return hx_transform_encode(p->engine, t, HX_TRANSFORM_ENCODING(.depth = 1, .device = device));
}

/* A capture has its plaintexts on the host, and a runner moves them. */
static results transformed(const circuit *c, hx_engine *engine, const hx_keys *keys)
{
    const hx_value *x = c->inputs[0];
    HX_AUTO hx_encoded_transform *encoded =
        encoded_on(c->context, hx_value_is_symbolic(x) ? NULL : hx_value_device(x));
    return (results){{hx_apply_transform(engine, x, encoded, keys)}, 1};
}

static void every_way_and_device_gives_the_same_words(void **state)
{
    fleet f = fleet_create(party_of_config(*state));
    circuit c = {transformed,
                 &f.p,
                 {random_ciphertext(&f.p, 1, BATCH(2))},
                 1,
                 .constant = random_plaintext(&f.p, 1, SINGLE)};
    check_ways(&f, &c, EVERY_WAY, rounds_or(0) > 0 ? ALL_DEVICES : REAL_DEVICES);
    circuit_free(&c);
    fleet_free(&f);
}

static void each_device_encodes_the_rows_of_p_alike(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    hx_device *devices[MAX_TEST_DEVICES];
    HX_AUTO hx_encoded_transform *expected = encoded_on(&p, NULL);
    for (size_t d = 0, count = test_devices(devices); d < count; d++) {
        HX_AUTO hx_encoded_transform *found = encoded_on(&p, devices[d]);
        assert_made(found);
        for (size_t i = 0; i < hx_values_count(expected->plaintexts); i++)
            assert_true(same_value(hx_values_at(found->plaintexts, i),
                                   hx_values_at(expected->plaintexts, i)));
    }
    party_free(&p);
}

static hx_value *run(const party *p, const hx_program *program, const hx_value *x)
{
    HX_AUTO hx_plan *plan = hx_link(p->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    HX_AUTO hx_values *outputs = hx_run(runner, &x, 1, p->keys);
    assert_made(outputs);
    return hx_retain(hx_values_at(outputs, 0));
}

static void a_program_survives_its_file_and_a_coarse_lowering(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    circuit c = {transformed, &p, {random_ciphertext(&p, 1, SINGLE)}, .input_count = 1};
    HX_AUTO hx_program *program = capture(&c, &p);
    HX_AUTO hx_value *expected = run(&p, program, c.inputs[0]);
    HX_AUTO hx_bytes *file = hx_save_to_memory(program, HX_SAVE_OPTIONS());
    assert_made(file);
    HX_AUTO hx_program *loaded = hx_load_program_from_memory(
        hx_bytes_data(file), hx_bytes_size(file), HX_LOAD_OPTIONS(.insecure = true));
    HX_AUTO hx_program *coarse =
        hx_program_transform(p.engine, loaded, "lower{lowering=coarse once}");
    HX_AUTO hx_text *text = hx_program_print(coarse);
    assert_made(text);
    assert_non_null(strstr(hx_text_chars(text), "rns.key_product"));
    HX_AUTO hx_value *found = run(&p, coarse, c.inputs[0]);
    assert_true(same_value(found, expected));
    circuit_free(&c);
    party_free(&p);
}

/* The constant polynomial 3, over the primes of depth 1 and perhaps those of P. */
static hx_value *three(const party *p, bool over_qp)
{
    uint32_t words[64];
    size_t rows = hx_params_rows(p->params, 1) + over_qp * hx_params_special_primes(p->params);
    for (size_t row = 0; row < rows; row++)
        words[row] = 3;
    HX_AUTO hx_tensor *tensor = hx_tensor_create(HX_UINT32, words, (size_t[]){1, rows, 1}, 3);
    return hx_value_from_words(p->params, tensor,
                               HX_VALUE_OPTIONS(.kind = HX_COMPRESSED_PLAINTEXT, .depth = 1));
}

static void other_operations_ignore_the_rows_of_p(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_value *x = random_ciphertext(&p, 1, SINGLE);
    HX_AUTO hx_value *wide = three(&p, true);
    HX_AUTO hx_value *narrow = three(&p, false);
    assert_int_equal(hx_value_basis(wide), HX_BASIS_QP);
    hx_value *(*const calls[])(hx_engine *, const hx_value *, const hx_value *) = {
        hx_add_plain, hx_subtract_plain, hx_multiply_plain};
    for (size_t i = 0; i < HX_COUNT(calls); i++) {
        HX_AUTO hx_value *found = calls[i](p.engine, x, wide);
        HX_AUTO hx_value *expected = calls[i](p.engine, x, narrow);
        assert_made(found);
        assert_true(same_value(found, expected));
    }
    party_free(&p);
}

static bool is_refused(const party *p, int64_t rescale, const void *const *operands, size_t count)
{
    const hx_setting setting = {.name = "rescale", .integer = rescale};
    HX_AUTO hx_values *made =
        hx_call(p->engine, "ckks.sum_rotated_products", operands, count,
                HX_CALL_OPTIONS(.attributes = &setting, .attribute_count = 1));
    return !made;
}

#define assert_malformed(text, rescale, ...)                              \
    assert_refused(is_refused(&p, rescale, (const void *[]){__VA_ARGS__}, \
                              HX_COUNT(((const void *[]){__VA_ARGS__}))), \
                   HX_ERROR_STATE, text)

static void malformed_operands_are_refused(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_value *x = random_ciphertext(&p, 1, SINGLE);
    HX_AUTO hx_value *deep = random_ciphertext(&p, 2, SINGLE);
    HX_AUTO hx_value *larger = hx_reinterpret_scale(p.engine, x, 2 * hx_value_scale(x));
    HX_AUTO hx_value *wide = three(&p, true);
    HX_AUTO hx_value *narrow = three(&p, false);
    const hx_key *key = hx_keys_get(p.keys, HX_ROTATION_KEY, LEFT_STEP);
    assert_false(is_refused(&p, 1, (const void *[]){x, key, wide, key}, 4));
    assert_malformed("pairs", 0, x, wide);
    assert_malformed("pairs", 0, x, key);
    assert_malformed("pairs", 0, x, key, wide, wide);
    assert_malformed("pairs", 0, x, key, wide, x);
    assert_malformed("pairs", 0, x, key, wide, key, key);
    assert_malformed("rows of P", 0, x, key, narrow);
    assert_malformed("depths", 0, x, deep, wide);
    assert_malformed("scales", 0, x, key, wide, larger, wide);
    assert_malformed("0 or 1", 2, x, key, wide);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_chain(every_way_and_device_gives_the_same_words, exchanging_32),
        on_chain(every_way_and_device_gives_the_same_words, nested_64),
        cmocka_unit_test(a_program_survives_its_file_and_a_coarse_lowering),
        cmocka_unit_test(each_device_encodes_the_rows_of_p_alike),
        cmocka_unit_test(other_operations_ignore_the_rows_of_p),
        cmocka_unit_test(malformed_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
