#include "support/spread.h"

#include <math.h>

#define SIGMA 3.19

double centred(const oracle_poly *x, size_t k)
{
    mpz_t value;
    mpz_init(value);
    oracle_centred(value, x, k);
    double result = mpz_get_d(value);
    mpz_clear(value);
    return result;
}

void assert_spread(const oracle_poly *x, double deviation, double largest)
{
    double n = (double)x->ring->n, sum = 0, squares = 0;
    for (size_t k = 0; k < x->ring->n; k++) {
        double value = centred(x, k) / deviation;
        assert_true(fabs(value) <= largest / deviation);
        sum += value;
        squares += value * value;
    }
    assert_true(fabs(sum) < 8 * sqrt(n));
    assert_true(fabs(sqrt(squares / n) - 1) < 0.2);
}

void assert_gaussian(const oracle_poly *e)
{
    assert_spread(e, SIGMA, 10 * SIGMA);
}

void assert_uniform(const oracle_poly *a)
{
    double modulus = mpz_get_d(a->modulus);
    assert_spread(a, modulus / sqrt(12), modulus);
}

void assert_ternary(const oracle_poly *s)
{
    assert_spread(s, sqrt(2.0 / 3), 1);
}

void assert_sparse(const oracle_poly *s)
{
    assert_spread(s, sqrt(32 / (double)s->ring->n), 1);
    size_t weight = 0;
    for (size_t k = 0; k < s->ring->n; k++)
        weight += centred(s, k) != 0;
    assert_int_equal(weight, 32);
}
