/* Products, scales, rotations and roots. */
#include "invariants.h"

#include "base/memory.h"
#include "params/bits.h"

#include <limits.h>

static int set_up(void **state)
{
    *state = hx_params_from_shape(HX_SHAPE(.log_n = 10, .q_primes = 200, .special_primes = 56,
                                           .digits = 4, .word_bits = 64, .insecure = true));
    return *state == NULL;
}

static int tear_down(void **state)
{
    hx_release(*state);
    return 0;
}

static hx_basis random_basis(size_t count, hx_basis avoiding)
{
    hx_basis basis = HX_NO_PRIMES;
    while (hx_basis_count(basis) < count)
        basis =
            hx_basis_minus(hx_basis_with(basis, (unsigned)random_below(HX_MAX_PRIMES)), avoiding);
    return basis;
}

static void logarithms_match_libm(void **state)
{
    (void)state;
    for (int bits = 0; bits < 63; bits++) {
        assert_true(hx_log2(ldexp(1, bits)) == bits);
        assert_int_equal(hx_number_of_bits(bits), (uint64_t)1 << bits);
    }
    for (unsigned round = 0; round < 10000; round++) {
        double x = 1.5 + random_unit() / 2, bits = 56 + 6 * random_unit();
        assert_true(fabsl(hx_log2(x) - log2l(x)) <= 0x1p-50);
        assert_true(fabsl(hx_number_of_bits(bits) / exp2l(bits) - 1) <= 0x1p-45);
    }
}

static void products_match_gmp(void **state)
{
    const hx_params *params = *state;
    mpz_t product;
    mpz_init(product);
    for (size_t count = 0; count <= HX_MAX_PRIMES; count++) {
        hx_basis primes = random_basis(count, HX_NO_PRIMES);
        mpz_set_ui(product, 1);
        multiply_by_primes(product, params, primes);
        unsigned id = (unsigned)random_below(HX_MAX_PRIMES);
        assert_int_equal(hx_product_mod(params, primes, id),
                         mpz_fdiv_ui(product, params->primes[id].q));
        long exponent;
        double fraction = mpz_get_d_2exp(&exponent, product);
        assert_true(fabs(hx_product_bits(params, primes) - (double)exponent - log2(fraction)) <
                    1e-11);
    }
    mpz_clear(product);
}

static void scales_pass_through_huge_products(void **state)
{
    const hx_params *params = *state;
    for (unsigned round = 0; round < 500; round++) {
        size_t count = random_below(120);
        hx_basis times = random_basis(count + random_below(8), HX_NO_PRIMES);
        hx_basis over = random_basis(count + random_below(8), round % 2 ? times : HX_NO_PRIMES);
        double scale = exp2(100 * random_unit());
        double result = hx_scale_by_primes(params, scale, times, over);
        assert_true(fabs(relative_excess(params, scale, times, over, result)) <= 0x1p-51);
    }
    assert_true(hx_scale_by_primes(params, 0.1, params->q, params->q) == 0.1);
    assert_true(
        isfinite(hx_scale_by_primes(params, 0x1p-1000, hx_basis_range(0, 40), HX_NO_PRIMES)));
}

static void close_scales_snap(void **state)
{
    const hx_params *params = *state;
    double standard = params->levels[3].scale;
    for (int sign = -1; sign <= 1; sign += 2) {
        double near = standard * (1 + sign * 0x1.cp-49), far = standard * (1 + sign * 0x1.2p-48);
        assert_true(hx_scales_equal(near, standard) && hx_scales_equal(standard, near));
        assert_false(hx_scales_equal(far, standard) || hx_scales_equal(standard, far));
        assert_true(hx_snap_scale(params, 3, near) == standard);
        assert_true(hx_snap_scale(params, 3, far) == far);
    }
    assert_false(hx_scales_equal(standard, NAN) || hx_scales_equal(standard, INFINITY));
}

static void steps_wrap_around_the_slots(void **state)
{
    const hx_params *params = *state;
    uint32_t element = 1;
    for (int step = -1024; step <= 1024; step++, element = 5 * element % 2048) {
        int normal = hx_normal_step(params, step);
        assert_true(normal > -256 && normal <= 256 && (step - normal) % 512 == 0);
        assert_int_equal(hx_galois_element(params, step), element);
    }
    assert_int_equal(hx_normal_step(params, INT_MIN), 0);
    assert_int_equal(hx_normal_step(params, INT_MAX), -1);
}

static void inverse_powers_invert(void **state)
{
    const hx_params *params = *state;
    uint64_t forward[1024], inverse[1024];
    hx_root_powers(params, 255, false, forward);
    hx_root_powers(params, 255, true, inverse);
    assert_int_equal(forward[512], params->primes[255].root);
    for (size_t k = 0; k < HX_COUNT(forward); k++)
        assert_true((__uint128_t)forward[k] * inverse[k] % params->primes[255].q == 1);
}

static void getters_refuse_bad_arguments(void **state)
{
    const hx_params *params = *state;
    assert_int_equal(hx_params_prime(params, 255), params->primes[255].q);
    assert_refused(hx_params_prime(params, 256) == 0, HX_ERROR_ARGUMENT, "choose 0 to 255");
    assert_refused(hx_params_scale(params, 200) == 0, HX_ERROR_ARGUMENT, "choose 0 to 199");
    assert_refused(!hx_params_log_n(NULL) && !hx_params_slots(NULL) && !hx_params_word_bits(NULL) &&
                       !hx_params_depth(NULL) && hx_params_scale(NULL, 0) == 0 &&
                       !hx_params_q_primes(NULL) && !hx_params_special_primes(NULL) &&
                       !hx_params_prime(NULL, 0) && !hx_params_digits(NULL) &&
                       hx_params_modulus_bits(NULL) == 0 && !hx_params_security_bits(NULL),
                   HX_ERROR_ARGUMENT, "hx_params");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logarithms_match_libm),
        cmocka_unit_test(products_match_gmp),
        cmocka_unit_test(scales_pass_through_huge_products),
        cmocka_unit_test(close_scales_snap),
        cmocka_unit_test(steps_wrap_around_the_slots),
        cmocka_unit_test(inverse_powers_invert),
        cmocka_unit_test(getters_refuse_bad_arguments),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
