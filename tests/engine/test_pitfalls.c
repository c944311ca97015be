/* Small inputs of the kinds that trip up users of CKKS libraries. */
#include "support/party.h"

#include <math.h>

static hx_value *encrypted(const party *p, double number, unsigned depth)
{
    HX_AUTO hx_tensor *message = hx_tensor_vector(&number, 1);
    return encrypt_at(p, message, depth, p->secret);
}

static void assert_first_slot(const party *p, const hx_value *x, double expected)
{
    HX_LOCAL double *slots = decrypted_slots(p, x);
    if (!(fabs(slots[0] - expected) < 0x1p-24 * fmax(1, fabs(expected))))
        fail_msg("%.17g for %.17g", slots[0], expected);
}

static void one_call_aligns_a_square_and_a_fresh_value(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 2, 0);
    HX_AUTO hx_value *y = encrypted(&p, 12, 0);
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
    assert_refused(!hx_add(p.engine, square, y), HX_ERROR_STATE, "depths 1 and 0");
    advance(&y, hx_align(p.engine, y, square));
    HX_AUTO hx_value *sum = hx_add(p.engine, square, y);
    assert_first_slot(&p, sum, 16);
    party_free(&p);
}

static hx_value *times(const party *p, const hx_value *deep, const hx_value *fresh)
{
    HX_AUTO hx_value *aligned = hx_to_depth(p->engine, fresh, hx_value_depth(deep), 0);
    return hx_multiply_relinearize_rescale(p->engine, deep, aligned, p->keys);
}

static void a_fourth_power_fits_depth_two_only_by_squaring(void **state)
{
    (void)state;
    party p = party_of_preset("n13-s40-d2");
    HX_AUTO hx_value *x = encrypted(&p, 1.5, 0);
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
    HX_AUTO hx_value *cube = times(&p, square, x);
    assert_first_slot(&p, cube, 3.375);
    assert_refused(!times(&p, cube, x), HX_ERROR_STATE, "no depth left");
    HX_AUTO hx_value *fourth = hx_multiply_relinearize_rescale(p.engine, square, square, p.keys);
    assert_first_slot(&p, fourth, 5.0625);
    party_free(&p);
}

static void the_last_depth_holds_its_headroom(void **state)
{
    party p = party_of_config(*state);
    HX_LOCAL double *slots = hx_allocate(p.slots, sizeof *slots);
    assert_made(slots);
    for (size_t i = 0; i < p.slots; i++)
        slots[i] = 22;
    HX_AUTO hx_tensor *constant = hx_tensor_vector(slots, p.slots);
    HX_AUTO hx_value *x = encrypt_at(&p, constant, p.last_depth - 1, p.secret);
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
    assert_first_slot(&p, square, 484);
    party_free(&p);
}

static void huge_and_tiny_values(void **state)
{
    party p = party_of_config(*state);
    const double numbers[] = {-0x1p45, 1e-300, -0.0};
    for (size_t i = 0; i < HX_COUNT(numbers); i++) {
        HX_AUTO hx_value *x = encrypted(&p, numbers[i], 0);
        assert_first_slot(&p, x, numbers[i]);
    }
    party_free(&p);
}

static void results_that_no_longer_depend_on_the_key(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 4, 0);
    HX_AUTO hx_tensor *zero = hx_tensor_vector((double[]){0}, 1);
    HX_AUTO hx_tensor *five = hx_tensor_vector((double[]){5}, 1);
    HX_AUTO hx_value *plain_zero = encode_at(&p, zero, 0);
    HX_AUTO hx_value *plain_five = encode_at(&p, five, 0);
    HX_AUTO hx_value *product = hx_multiply_plain(p.engine, x, plain_zero);
    assert_first_slot(&p, product, 0);
    advance(&product, hx_multiply_scalar(p.engine, x, 0));
    advance(&product, hx_rescale(p.engine, product));
    assert_first_slot(&p, product, 0);
    HX_AUTO hx_value *y = hx_subtract(p.engine, x, x);
    assert_first_slot(&p, y, 0);
    HX_AUTO hx_value *constant = hx_add_scalar(p.engine, y, 5);
    assert_first_slot(&p, constant, 5);
    advance(&y, hx_rotate(p.engine, y, LEFT_STEP, p.keys));
    advance(&y, hx_add_plain(p.engine, y, plain_five));
    assert_first_slot(&p, y, 5);
    advance(&y, hx_multiply_relinearize_rescale(p.engine, y, y, p.keys));
    assert_first_slot(&p, y, 25);
    party_free(&p);
}

static void operands_may_be_one_value_and_stay_as_they_were(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 4, 0);
    uint64_t before = value_digest(x);
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
    HX_AUTO hx_value *cube = times(&p, square, x);
    HX_AUTO hx_value *rotated = hx_rotate(p.engine, x, LEFT_STEP, p.keys);
    assert_first_slot(&p, square, 16);
    assert_first_slot(&p, cube, 64);
    assert_first_slot(&p, rotated, 0);
    assert_int_equal(value_digest(x), before);
    party_free(&p);
}

static void a_step_of_zero_needs_no_keys(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_keys *none = hx_keys_empty();
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    const int steps[] = {0, (int)p.slots, -2 * (int)p.slots};
    HX_AUTO hx_values *hoisted = hx_rotate_hoisted(p.engine, x, steps, HX_COUNT(steps), none);
    for (size_t i = 0; i < HX_COUNT(steps); i++) {
        HX_AUTO hx_value *copy = hx_rotate(p.engine, x, steps[i], none);
        assert_true(same_value(copy, x));
        assert_true(same_value(hx_values_at(hoisted, i), x));
    }
    party_free(&p);
}

static void values_outlive_their_engine(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 3, 0);
    hx_release(p.engine);
    HX_AUTO hx_params *params = hx_params_from_config(*state);
    p.engine = hx_engine_create(params);
    advance(&x, hx_multiply_relinearize_rescale(p.engine, x, x, p.keys));
    assert_first_slot(&p, x, 9);
    party_free(&p);
}

static void a_value_times_itself_in_place(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 4, 0);
    assert_ptr_equal(hx_multiply_in_place(p.engine, x, x), x);
    assert_first_slot(&p, x, 16);
    assert_ptr_equal(hx_relinearize_in_place(p.engine, x, p.keys), x);
    assert_ptr_equal(hx_rescale_in_place(p.engine, x), x);
    assert_first_slot(&p, x, 16);

    HX_AUTO hx_value *y = encrypted(&p, 3, 0);
    uint64_t of_x = value_digest(x), of_y = value_digest(y);
    assert_refused(!hx_multiply_in_place(p.engine, x, y), HX_ERROR_STATE, "depths 1 and 0");
    assert_int_equal(value_digest(x), of_x);
    HX_AUTO hx_value *aligned = hx_align(p.engine, y, x);
    assert_first_slot(&p, hx_multiply_in_place(p.engine, x, aligned), 48);
    assert_int_equal(value_digest(y), of_y);
    party_free(&p);
}

/* With y = 2 and c = 3, this takes 5 to -((5 + y - c)*c + c - y) = -13, in the slot before. */
static void every_call_in_place(const party *p, hx_value *x)
{
    hx_engine *e = p->engine;
    HX_AUTO hx_tensor *three = hx_tensor_vector((double[]){3}, 1);
    HX_AUTO hx_value *y = encrypted(p, 2, 0);
    HX_AUTO hx_value *c = encode_at(p, three, 0);
    assert_ptr_equal(hx_add_in_place(e, x, y), x);
    assert_ptr_equal(hx_subtract_plain_in_place(e, x, c), x);
    assert_ptr_equal(hx_multiply_plain_in_place(e, x, c), x);
    assert_ptr_equal(hx_rescale_in_place(e, x), x);
    advance(&y, hx_align(e, y, x));
    advance(&c, encode_at(p, three, 1));
    assert_ptr_equal(hx_add_plain_in_place(e, x, c), x);
    assert_ptr_equal(hx_subtract_in_place(e, x, y), x);
    assert_ptr_equal(hx_negate_in_place(e, x), x);
    assert_ptr_equal(hx_rotate_in_place(e, x, LEFT_STEP, p->keys), x);
    assert_ptr_equal(hx_convert_in_place(e, x, HX_COEFFICIENT_DOMAIN, HX_STANDARD_FORM), x);
}

static hx_value *run_once(const party *p, hx_program *program, const hx_value *input)
{
    HX_AUTO hx_plan *plan = hx_compile(p->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(input));
    HX_AUTO hx_values *outputs = hx_run(runner, &input, 1, p->keys);
    assert_made(outputs);
    return hx_retain(hx_values_at(outputs, 0));
}

static void in_place_calls_on_words_and_on_symbols(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 5, 0);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    every_call_in_place(&p, symbol);
    HX_AUTO hx_value *compiled = run_once(&p, hx_program_output(program, symbol), x);
    every_call_in_place(&p, x);
    const hx_value *both[] = {x, compiled};
    for (size_t i = 0; i < HX_COUNT(both); i++) {
        HX_LOCAL double *slots = decrypted_slots(&p, both[i]);
        assert_true(fabs(slots[p.slots - LEFT_STEP] + 13) < 0x1p-20);
        assert_int_equal(hx_value_domain(both[i]), HX_COEFFICIENT_DOMAIN);
    }
    party_free(&p);
}

static void other_holders_keep_the_old_words(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(2));
    HX_AUTO hx_tensor *words = hx_value_words(x);
    HX_AUTO hx_value *assigned = encrypted(&p, 0, 2);
    assert_ptr_equal(hx_assign(assigned, x), assigned);
    assert_ptr_equal(hx_assign(x, x), x);
    assert_true(same_value(assigned, x));
    hx_value *holders[] = {hx_retain(assigned),
                           hx_value_slice(x, 0, 0, 2, 1),
                           hx_value_reshape(x, (size_t[]){2}, 1),
                           hx_value_to(x, hx_value_device(x)),
                           hx_rotate(p.engine, x, 0, p.keys),
                           hx_align(p.engine, x, x),
                           hx_reinterpret_scale(p.engine, x, 0)};
    HX_AUTO hx_value *doubled = hx_add(p.engine, x, x);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    advance(&symbol, hx_add(p.engine, symbol, x));
    uint64_t of_x = value_digest(x), of_words = words_digest(words);

    assert_made(hx_negate_in_place(p.engine, x));
    assert_made(hx_multiply_in_place(p.engine, x, x));
    assert_int_equal(words_digest(words), of_words);
    for (size_t i = 0; i < HX_COUNT(holders); i++) {
        assert_int_equal(value_digest(holders[i]), of_x);
        hx_release(holders[i]);
    }
    HX_AUTO hx_value *sum = run_once(&p, hx_program_output(program, symbol), assigned);
    assert_true(same_value(sum, doubled));
    party_free(&p);
}

/* The Program holds the only other reference to the words that the target gives up. */
static void a_concrete_target_becomes_a_symbol(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = encrypted(&p, 5, 0);
    HX_AUTO hx_value *total = encrypted(&p, 2, 0);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    assert_ptr_equal(hx_add_in_place(p.engine, total, symbol), total);
    assert_true(hx_value_is_symbolic(total));
    HX_AUTO hx_value *sum = run_once(&p, hx_program_output(program, total), x);
    assert_first_slot(&p, sum, 7);
    assert_false(hx_value_is_symbolic(hx_assign(total, x)));
    assert_first_slot(&p, total, 5);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(one_call_aligns_a_square_and_a_fresh_value),
        cmocka_unit_test(a_fourth_power_fits_depth_two_only_by_squaring),
        on_each_chain(the_last_depth_holds_its_headroom),
        on_each_chain(huge_and_tiny_values),
        on_each_chain(results_that_no_longer_depend_on_the_key),
        on_each_chain(operands_may_be_one_value_and_stay_as_they_were),
        on_chain(a_step_of_zero_needs_no_keys, exchanging_32),
        on_chain(values_outlive_their_engine, exchanging_32),
        on_each_chain(a_value_times_itself_in_place),
        on_chain(in_place_calls_on_words_and_on_symbols, exchanging_32),
        on_chain(other_holders_keep_the_old_words, exchanging_32),
        on_chain(a_concrete_target_becomes_a_symbol, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
