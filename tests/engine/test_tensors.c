/* Ordinary numbers: what tests/ops leaves out, and their place in a Program. */
#include "support/circuits.h"
#include "support/ir.h"

#include <math.h>

static party p;

static hx_value *value_of(hx_dtype dtype, const void *data, const size_t *shape, size_t rank)
{
    HX_AUTO hx_tensor *tensor = hx_tensor_create(dtype, data, shape, rank);
    return hx_value_from_tensor(p.params, tensor);
}

/* Takes the value. */
static void assert_holds(hx_value *value, const void *expected, size_t bytes)
{
    HX_AUTO hx_value *taken = value;
    HX_AUTO hx_tensor *tensor = hx_value_tensor(value);
    assert_made(tensor);
    assert_int_equal(hx_tensor_bytes(tensor), bytes);
    HX_LOCAL void *found = elements_of(tensor);
    assert_memory_equal(found, expected, bytes);
}

#define assert_numbers(value, type, ...) \
    assert_holds(value, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void views_broadcast_and_roll_as_in_numpy(void **state)
{
    (void)state;
    HX_AUTO hx_value *all = value_of(HX_FLOAT64, (double[]){0, 1, 2, 3, 4, 5}, (size_t[]){6}, 1);
    HX_AUTO hx_value *odd = hx_value_slice(all, 0, 1, 3, 2);
    HX_AUTO hx_value *matrix = hx_value_reshape(all, (size_t[]){2, 3}, 2);
    HX_AUTO hx_value *column = hx_value_slice(matrix, 1, 2, 1, 1);
    HX_AUTO hx_value *five = hx_value_select(all, 0, 5);
    assert_numbers(hx_tensor_subtract(p.engine, column, odd), double, 1, -1, -3, 4, 2, 0);
    assert_numbers(hx_tensor_multiply(p.engine, five, odd), double, 5, 15, 25);
    assert_numbers(hx_tensor_roll(p.engine, odd, 1), double, 5, 1, 3);
    assert_numbers(hx_tensor_roll(p.engine, matrix, -1), double, 1, 2, 0, 4, 5, 3);
    HX_AUTO hx_value *stack = hx_value_stack(VALUES(odd, odd), 1);
    assert_numbers(hx_tensor_negate(p.engine, stack), double, -1, -1, -3, -3, -5, -5);
}

static void each_product_is_rounded_and_integers_wrap(void **state)
{
    (void)state;
    /* (1 + e)^2 - 1 keeps its e^2 only if the product is not rounded. */
    HX_AUTO hx_value *z = value_of(HX_COMPLEX128, (double[]){1 + 0x1p-30, 1}, (size_t[]){1}, 1);
    assert_numbers(hx_tensor_multiply(p.engine, z, z), double, 0x1p-29, 2 + 0x1p-29);
    HX_AUTO hx_value *narrow = hx_real_scalar(p.params, HX_FLOAT32, 1 + 0x1p-13);
    assert_numbers(hx_tensor_multiply(p.engine, narrow, narrow), float, 1 + 0x1p-12F);

    HX_AUTO hx_value *ends =
        value_of(HX_INT64, (int64_t[]){INT64_MAX, INT64_MIN}, (size_t[]){2}, 1);
    HX_AUTO hx_value *below = hx_integer_scalar(p.params, INT64_MAX - 1);
    assert_numbers(hx_tensor_add(p.engine, ends, ends), int64_t, -2, 0);
    assert_numbers(hx_tensor_negate(p.engine, ends), int64_t, -INT64_MAX, INT64_MIN);
    assert_numbers(hx_tensor_compare(p.engine, ends, HX_GREATER, below), int64_t, 1, 0);

    HX_AUTO hx_value *no_number = hx_real_scalar(p.params, HX_FLOAT64, NAN);
    for (hx_relation relation = HX_EQUAL; relation <= HX_GREATER_OR_EQUAL; relation++)
        assert_numbers(hx_tensor_compare(p.engine, no_number, relation, no_number), int64_t,
                       relation == HX_NOT_EQUAL);
}

static void refusals(void **state)
{
    (void)state;
    const double data[6] = {0};
    hx_engine *engine = p.engine;
    HX_AUTO hx_value *three = value_of(HX_FLOAT64, data, (size_t[]){3}, 1);
    HX_AUTO hx_value *two = value_of(HX_FLOAT64, data, (size_t[]){2}, 1);
    HX_AUTO hx_value *z = value_of(HX_COMPLEX128, data, (size_t[]){3}, 1);
    HX_AUTO hx_value *narrow = hx_tensor_convert(engine, three, HX_FLOAT32);
    HX_AUTO hx_value *one = hx_integer_scalar(p.params, 1);
    HX_AUTO hx_value *plain = random_plaintext(&p, 0, SINGLE);
    assert_refused(!hx_tensor_add(engine, three, two), HX_ERROR_STATE, "[3] and [2]");
    assert_refused(!hx_tensor_add(engine, three, narrow), HX_ERROR_STATE, "float64 and float32");
    assert_refused(!hx_tensor_add(engine, three, plain), HX_ERROR_STATE, "must be a tensor");
    assert_refused(!hx_tensor_roll(engine, one, 1), HX_ERROR_STATE, "an axis");
    assert_refused(!hx_tensor_compare(engine, z, HX_LESS, z), HX_ERROR_STATE, "real numbers");
    assert_refused(!hx_tensor_compare(engine, one, (hx_relation)6, one), HX_ERROR_ARGUMENT,
                   "relation");
    assert_refused(!hx_tensor_convert(engine, three, HX_INT64), HX_ERROR_ARGUMENT, "dtype");
    assert_refused(!hx_real_scalar(p.params, HX_INT64, 1), HX_ERROR_ARGUMENT, "dtype");
    assert_refused(!hx_encode_value(engine, narrow, HX_ENCODE_OPTIONS()), HX_ERROR_ARGUMENT,
                   "float32");
    assert_refused(!hx_decode_value(engine, plain, HX_FLOAT32), HX_ERROR_ARGUMENT, "dtype");
    assert_refused(!hx_value_tensor(plain), HX_ERROR_STATE, "plaintext");
    assert_refused(!value_of(HX_UINT32, data, (size_t[]){1}, 1), HX_ERROR_ARGUMENT, "words");
    assert_refused(!value_of(HX_INT64, data, (size_t[]){1, 1, 1, 1, 1, 1, 1}, 7), HX_ERROR_ARGUMENT,
                   "7 axes");
}

static CIRCUIT(mixture)
{
    HX_AUTO hx_value *half = hx_real_scalar(p.params, HX_FLOAT64, 0.5);
    HX_AUTO hx_value *halved = hx_tensor_multiply(engine, half, in[0]);
    HX_AUTO hx_value *rolled = hx_tensor_roll(engine, halved, 3);
    HX_AUTO hx_value *weights = hx_tensor_add(engine, rolled, context);
    HX_AUTO hx_value *plain = hx_encode_value(engine, weights, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *product = hx_multiply_plain(engine, in[1], plain);
    HX_AUTO hx_value *slots = hx_decode_value(engine, plain, HX_FLOAT64);
    HX_AUTO hx_value *error = hx_tensor_subtract(engine, slots, weights);
    return hx_values_of(VALUES(product, error));
}

static void tensors_and_ciphertexts_share_a_program(void **state)
{
    (void)state;
    HX_AUTO hx_tensor *rows = random_message(&p, BATCH(2)), *row = random_message(&p, SINGLE);
    HX_AUTO hx_value *message = hx_value_from_tensor(p.params, rows),
                     *bias = hx_value_from_tensor(p.params, row);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_program *program = capture_circuit(&p, mixture, bias, VALUES(message, x));
    assert_runs_as(&p, program, mixture, bias, VALUES(message, x));
    assert_int_equal(count_operations(program, "tensor.constant"), 1);
    assert_int_equal(hx_program_material_count(program), 1);

    HX_AUTO hx_program *read = reparsed(p.engine, program);
    assert_ok(hx_program_bind(read, hx_program_material_name(read, 0), bias));
    assert_runs_as(&p, read, mixture, bias, VALUES(message, x));
}

#define SEMANTIC(operations)                                                                      \
    PROGRAM("^bb0(%x: !fresh, %t: tensor<3x1xf64>): %s = 'semantic.from_ciphertext'(%x) {length " \
            "= 4} " operations " 'heliox.yield'(%y)")

static void secret_tensors_mix_with_ordinary_ones(void **state)
{
    (void)state;
    hx_release(parse_ir(
        p.engine,
        SEMANTIC("%a = 'semantic.multiply'(%t, %s) %b = 'semantic.add'(%a, %s) "
                 "%c = 'semantic.subtract'(%b, %t) %d = 'semantic.roll'(%c) {axis = 1, shift = 1} "
                 "%e = 'semantic.to_ciphertext'(%d) {depth = 1, scale = 0.0} "
                 "%f = 'ckks.negate'(%e) %y = 'semantic.from_ciphertext'(%f) {length = 2}")));
    assert_refused(!try_ir(p.engine, SEMANTIC("%y = 'tensor.add'(%t, %s)")), HX_ERROR_STATE,
                   "secret tensor");
    assert_refused(
        !try_ir(p.engine,
                SEMANTIC("%a = 'semantic.add'(%t, %s) %b = 'semantic.from_ciphertext'(%x) "
                         "{length = 5} %y = 'semantic.add'(%a, %b)")),
        HX_ERROR_STATE, "[3, 4] and [5]");
    assert_refused(
        !try_ir(p.engine, SEMANTIC("%y = 'semantic.from_ciphertext'(%x) {length = 513}")),
        HX_ERROR_ARGUMENT, "512 slots");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_broadcast_and_roll_as_in_numpy),
        cmocka_unit_test(each_product_is_rounded_and_integers_wrap),
        cmocka_unit_test(refusals),
        cmocka_unit_test(tensors_and_ciphertexts_share_a_program),
        cmocka_unit_test(secret_tensors_mix_with_ordinary_ones),
    };
    p = party_of_config(&exchanging_32);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failures;
}
