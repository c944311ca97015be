#include "support/check.h"

#include "base/memory.h"
#include "math/primes.h"

#include <gmp.h>

static bool gmp_is_prime(uint64_t n)
{
    mpz_t number;
    mpz_init_set_ui(number, n);
    bool prime = mpz_probab_prime_p(number, 30) != 0;
    mpz_clear(number);
    return prime;
}

static uint64_t gmp_power(uint64_t base, uint64_t exponent, uint64_t q)
{
    mpz_t power, modulus;
    mpz_init_set_ui(power, base);
    mpz_init_set_ui(modulus, q);
    mpz_powm_ui(power, power, exponent, modulus);
    uint64_t result = mpz_get_ui(power);
    mpz_clears(power, modulus, NULL);
    return result;
}

static void primality_matches_gmp(void **state)
{
    (void)state;
    for (uint64_t n = 0; n < 20000; n++)
        assert_int_equal(hx_is_prime(n), gmp_is_prime(n));
    for (uint64_t n = INT64_MAX; n > INT64_MAX - 1000; n--)
        assert_int_equal(hx_is_prime(n), gmp_is_prime(n));
    for (unsigned i = 0; i < 50000; i++) {
        uint64_t n = random_bits() >> (1 + random_below(48)) | 1;
        assert_int_equal(hx_is_prime(n), gmp_is_prime(n));
    }
}

static void strong_pseudoprimes_are_composite(void **state)
{
    (void)state;
    /* The smallest composites that pass the first 2, 3, 4, 5, 6, 8 and 11 prime bases. */
    const uint64_t composites[] = {
        1373653,       25326001,        3215031751,         2152302898747,
        3474749660383, 341550071728321, 3825123056546413051};
    for (size_t i = 0; i < HX_COUNT(composites); i++)
        assert_false(hx_is_prime(composites[i]));
}

static void check_neighbours(uint64_t bound, unsigned log_n)
{
    uint64_t step = (uint64_t)2 << log_n;
    uint64_t low = hx_prime_below(bound, log_n), high = hx_prime_above(bound, log_n);
    assert_true(low == 0 || (low < bound && low % step == 1 && gmp_is_prime(low)));
    assert_true(high > bound && high % step == 1 && gmp_is_prime(high));
    for (uint64_t n = HX_MAX(low, 1) + step; n < high; n += step)
        assert_true(n == bound || !gmp_is_prime(n));
}

static void searches_find_the_nearest(void **state)
{
    (void)state;
    for (unsigned log_n = 10; log_n <= 17; log_n++) {
        for (uint64_t bound = 0; bound < 3; bound++)
            check_neighbours(bound, log_n);
        for (unsigned bits = 10; bits <= 61; bits++) {
            check_neighbours((uint64_t)1 << bits, log_n);
            uint64_t prime = hx_prime_above(random_bits() >> (64 - bits), log_n);
            for (uint64_t bound = prime - 1; bound <= prime + 1; bound++)
                check_neighbours(bound, log_n);
        }
    }
}

static void roots_are_the_smallest(void **state)
{
    (void)state;
    for (unsigned log_n = 1; log_n <= 17; log_n++) {
        uint64_t n = (uint64_t)1 << log_n;
        uint64_t q = hx_prime_above(random_below(64 * n), log_n);
        uint64_t root = 1;
        while (gmp_power(root, n, q) != q - 1)
            root++;
        assert_int_equal(hx_smallest_root(q, log_n), root);

        q = hx_prime_below((uint64_t)1 << 60, log_n);
        root = hx_smallest_root(q, log_n);
        assert_int_equal(gmp_power(root, n, q), q - 1);
        for (uint64_t exponent = 3; exponent < 2 * n; exponent += 2)
            assert_true(gmp_power(root, exponent, q) > root);
    }
}

static void powers_come_in_reversed_order(void **state)
{
    (void)state;
    enum {
        LOG_N = 11
    };
    const uint64_t primes[] = {12289, hx_prime_below(1 << 30, LOG_N),
                               hx_prime_below((uint64_t)1 << 60, LOG_N)};
    for (size_t i = 0; i < HX_COUNT(primes); i++) {
        uint64_t q = primes[i], root = q - hx_smallest_root(q, LOG_N), powers[1 << LOG_N];
        hx_reversed_powers(root, q, LOG_N, powers);
        for (size_t k = 0; k < HX_COUNT(powers); k++) {
            uint64_t reversed = 0;
            for (unsigned bit = 0; bit < LOG_N; bit++)
                reversed = 2 * reversed + (k >> bit & 1);
            assert_int_equal(powers[k], gmp_power(root, reversed, q));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primality_matches_gmp),
        cmocka_unit_test(strong_pseudoprimes_are_composite),
        cmocka_unit_test(searches_find_the_nearest),
        cmocka_unit_test(roots_are_the_smallest),
        cmocka_unit_test(powers_come_in_reversed_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
