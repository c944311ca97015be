/* The transform of all rows at once, over the integer that is each prime's root modulo it. */
#include "oracle/poly.h"

static size_t reversed(size_t index, unsigned bits)
{
    size_t result = 0;
    for (unsigned i = 0; i < bits; i++, index /= 2)
        result = 2 * result + index % 2;
    return result;
}

static void multiply_modulo(mpz_t x, const mpz_t factor, const mpz_t modulus)
{
    mpz_mul(x, x, factor);
    mpz_mod(x, x, modulus);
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
        multiply_modulo(x->at[k], factor, x->modulus);
        multiply_modulo(factor, step, x->modulus);
    }
    mpz_clears(step, factor, NULL);
}

static void reverse_order(oracle_poly *x)
{
    for (size_t k = 0; k < x->ring->n; k++) {
        size_t other = reversed(k, x->ring->log_n);
        if (k < other)
            mpz_swap(x->at[k], x->at[other]);
    }
}

/* The textbook cyclic transform: entry k becomes x(w^(k * exponent)). */
static void fourier(oracle_poly *x, size_t exponent)
{
    size_t n = x->ring->n;
    mpz_t step, factor, odd;
    mpz_inits(step, factor, odd, NULL);
    reverse_order(x);
    for (size_t half = 1; half < n; half *= 2) {
        root_power(step, x, exponent * (n / (2 * half)));
        mpz_set_ui(factor, 1);
        for (size_t j = 0; j < half; j++) {
            for (size_t k = j; k < n; k += 2 * half) {
                mpz_mul(odd, x->at[k + half], factor);
                mpz_mod(odd, odd, x->modulus);
                mpz_sub(x->at[k + half], x->at[k], odd);
                mpz_add(x->at[k], x->at[k], odd);
            }
            multiply_modulo(factor, step, x->modulus);
        }
    }
    for (size_t k = 0; k < n; k++)
        mpz_mod(x->at[k], x->at[k], x->modulus);
    mpz_clears(step, factor, odd, NULL);
}

oracle_poly *oracle_transform(const oracle_poly *x)
{
    oracle_poly *y = oracle_on(x, x->basis);
    twist(y, 1);
    fourier(y, 2);
    reverse_order(y);
    return y;
}

oracle_poly *oracle_inverse_transform(const oracle_poly *x)
{
    size_t n = x->ring->n;
    mpz_t inverse_n;
    mpz_init_set_ui(inverse_n, n);
    mpz_invert(inverse_n, inverse_n, x->modulus);
    oracle_poly *y = oracle_times(x, inverse_n);
    mpz_clear(inverse_n);
    reverse_order(y);
    fourier(y, 2 * n - 2);
    twist(y, 2 * n - 1);
    return y;
}
