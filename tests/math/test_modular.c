#include "support/check.h"

#include "base/memory.h"
#include "math/modular.h"

#include <float.h>
#include <gmp.h>
#include <math.h>

/* Primes, up to the largest below 2^63. */
static const uint64_t moduli[] = {3, 12289, 1073741789, 1152921504606846883, 9223372036854775783};

static uint64_t edgy_residue(uint64_t q)
{
    const uint64_t edges[] = {0, 1, q / 2, q / 2 + 1, q - 1};
    return random_below(2) ? edges[random_below(HX_COUNT(edges))] : random_below(q);
}

static void arithmetic_matches_gmp(void **state)
{
    (void)state;
    mpz_t x, modulus;
    mpz_inits(x, modulus, NULL);
    for (size_t round = 0; round < 5000; round++) {
        uint64_t q = moduli[round % HX_COUNT(moduli)], a = edgy_residue(q), b = edgy_residue(q);
        mpz_set_ui(modulus, q);
        mpz_set_ui(x, a);
        assert_int_equal(hx_mod_negate(a, q), mpz_cdiv_ui(x, q));
        mpz_mul_ui(x, x, b);
        assert_int_equal(hx_mod_multiply(a, b, q), mpz_fdiv_ui(x, q));

        mpz_set_si(x, hx_mod_centre(a, q));
        assert_true(mpz_fdiv_ui(x, q) == a && mpz_cmpabs_ui(x, q / 2) <= 0);
        mpz_powm_ui(x, x, b, modulus);
        assert_int_equal(hx_mod_power(a, b, q), mpz_get_ui(x));

        mpz_set_ui(x, a);
        if (mpz_invert(x, x, modulus))
            assert_int_equal(hx_mod_inverse(a, q), mpz_get_ui(x));
    }
    mpz_clears(x, modulus, NULL);
}

static void check_double(double integer)
{
    mpz_t x;
    mpz_init_set_d(x, integer);
    for (size_t i = 0; i < HX_COUNT(moduli); i++)
        assert_int_equal(hx_mod_of_double(integer, moduli[i]), mpz_fdiv_ui(x, moduli[i]));
    mpz_clear(x);
}

static void doubles_of_any_size_reduce(void **state)
{
    (void)state;
    const double edges[] = {0, -0.0, 1, -1, -12289, 0x1p53 - 1, 0x1p53, 0x1p64, DBL_MAX, -DBL_MAX};
    for (size_t i = 0; i < HX_COUNT(edges); i++)
        check_double(edges[i]);
    for (int exponent = 0; exponent < DBL_MAX_EXP; exponent++)
        check_double(rint(ldexp(random_unit(), exponent)));
}

static void word_inverses_invert(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 1000; round++) {
        uint64_t odd = random_bits() >> random_below(64) | 1;
        assert_int_equal(odd * hx_word_inverse(odd), 1);
    }
}

static void bits_are_counted_and_reversed(void **state)
{
    (void)state;
    assert_int_equal(hx_bit_length(0), 0);
    for (unsigned bits = 1; bits <= 64; bits++) {
        assert_int_equal(hx_bit_length((uint64_t)1 << (bits - 1)), bits);
        assert_int_equal(hx_bit_length(UINT64_MAX >> (64 - bits)), bits);
    }
    for (unsigned round = 0; round < 1000; round++) {
        uint32_t index = (uint32_t)random_bits(), reversed = 0;
        assert_int_equal(hx_bit_reverse(index, 0), 0);
        for (unsigned bit = 0; bit < 32; bit++) {
            reversed = 2 * reversed + (index >> bit & 1);
            assert_int_equal(hx_bit_reverse(index, bit + 1), reversed);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_matches_gmp),
        cmocka_unit_test(doubles_of_any_size_reduce),
        cmocka_unit_test(word_inverses_invert),
        cmocka_unit_test(bits_are_counted_and_reversed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
