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
    advance(&y, hx_to_depth(p.engine, y, hx_value_depth(square), hx_value_scale(square)));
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
    HX_AUTO hx_value *y = hx_subtract(p.engine, x, x);
    assert_first_slot(&p, y, 0);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
