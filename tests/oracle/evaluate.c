/* The transform of all rows at once, over the integer that is each prime's root modulo it. */
#include "oracle/poly.h"

static size_t reversed(size_t index, unsigned bits)
{
    size_t result = 0;
    for (unsigned i = 0; i < bits; i++, index /= 2)
        result = 2 * result + index % 2;
    return result;
}

static void multiply_modulo(mpz_t out, const mpz_t a, const mpz_t b, const mpz_t modulus)
{
    mpz_mul(out, a, b);
    mpz_mod(out, out, modulus);
}

/* w^exponent, modulo the primes of x. */
static void root_power(mpz_t out, const oracle_poly *x, size_t exponent)
{
    mpz_t selector;
    mpz_init(selector);
    mpz_set_ui(out, 0);
    for (unsigned id = 0; id < x->ring->prime_count; id++) {
        if (x->basis & ORACLE_PRIME(id)) {
            oracle_selector(selector, x->ring, ORACLE_PRIME(id), x->basis);
            mpz_addmul_ui(out, selector, x->ring->roots[id]);
        }
    }
    mpz_powm_ui(out, out, exponent, x->modulus);
    mpz_clear(selector);
}

void oracle_evaluate(mpz_t out, const oracle_poly *x, size_t k)
{
    mpz_t point;
    mpz_init(point);
    root_power(point, x, 2 * reversed(k, x->ring->log_n) + 1);
    mpz_set_ui(out, 0);
    for (size_t i = x->ring->n; i-- > 0;) {
        mpz_mul(out, out, point);
        mpz_add(out, out, x->at[i]);
        mpz_mod(out, out, x->modulus);
    }
    mpz_clear(point);
}

/* Multiplies entry k by w^(k * exponent). */
static void twist(oracle_poly *x, size_t exponent)
{
    mpz_t step, factor;
    mpz_init(step);
    mpz_init_set_ui(factor, 1);
    root_power(step, x, exponent);
    for (size_t k = 0; k < x->ring->n; k++) {
        multiply_modulo(x->at[k], x->at[k], factor, x->modulus);
        multiply_modulo(factor, factor, step, x->modulus);
    }
    mpz_clears(step, factor, NULL);
}

static oracle_poly *in_reversed_order(const oracle_poly *x)
{
    oracle_poly *y = oracle_zero(x->ring, x->basis);
    for (size_t k = 0; k < x->ring->n; k++)
        mpz_set(y->at[k], x->at[reversed(k, x->ring->log_n)]);
    return y;
}

/* The textbook cyclic transform: entry k is x(w^(k * exponent)). */
static oracle_poly *fourier(const oracle_poly *x, size_t exponent)
{
    size_t n = x->ring->n;
    oracle_poly *y = in_reversed_order(x);
    oracle_poly *factors = oracle_zero(x->ring, x->basis);
    mpz_t step, odd;
    mpz_inits(step, odd, NULL);
    mpz_set_ui(factors->at[0], 1);
    for (size_t half = 1; half < n; half *= 2) {
        root_power(step, x, exponent * (n / (2 * half)));
        for (size_t j = 1; j < half; j++)
            multiply_modulo(factors->at[j], factors->at[j - 1], step, x->modulus);
        for (size_t k = 0; k < n; k++) {
            if (k & half)
                continue;
            multiply_modulo(odd, y->at[k + half], factors->at[k & (half - 1)], x->modulus);
            mpz_sub(y->at[k + half], y->at[k], odd);
            mpz_add(y->at[k], y->at[k], odd);
        }
    }
    for (size_t k = 0; k < n; k++)
        mpz_mod(y->at[k], y->at[k], x->modulus);
    mpz_clears(step, odd, NULL);
    oracle_forget(x->ring, y);
    return y;
}

oracle_poly *oracle_transform(const oracle_poly *x)
{
    oracle_poly *y = oracle_on(x, x->basis);
    twist(y, 1);
    return in_reversed_order(fourier(y, 2));
}

oracle_poly *oracle_inverse_transform(const oracle_poly *x)
{
    size_t n = x->ring->n;
    oracle_poly *sums = fourier(in_reversed_order(x), 2 * n - 2);
    twist(sums, 2 * n - 1);
    mpz_t inverse_n;
    mpz_init_set_ui(inverse_n, n);
    mpz_invert(inverse_n, inverse_n, x->modulus);
    oracle_poly *y = oracle_times(sums, inverse_n);
    mpz_clear(inverse_n);
    return y;
}
