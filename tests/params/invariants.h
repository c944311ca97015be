/* What every parameter set promises, checked with GMP. */
#ifndef TESTS_PARAMS_INVARIANTS_H
#define TESTS_PARAMS_INVARIANTS_H

#include "support/check.h"

#include "params/params.h"

#include <gmp.h>
#include <math.h>

static inline void multiply_by_primes(mpz_t product, const hx_params *params, hx_basis primes)
{
    HX_FOR_EACH_PRIME (id, primes)
        mpz_mul_ui(product, product, params->primes[id].q);
}

/* a * product(times) / product(over) / b - 1. */
static inline double relative_excess(const hx_params *params, double a, hx_basis times,
                                     hx_basis over, double b)
{
    mpq_t left, right;
    mpq_inits(left, right, NULL);
    mpq_set_d(left, a);
    mpq_set_d(right, b);
    multiply_by_primes(mpq_numref(left), params, times);
    multiply_by_primes(mpq_numref(right), params, over);
    mpq_canonicalize(left);
    mpq_canonicalize(right);
    mpq_sub(left, left, right);
    mpq_div(left, left, right);
    double excess = mpq_get_d(left);
    mpq_clears(left, right, NULL);
    return excess;
}

static inline void check_primes(const hx_params *params)
{
    mpz_t q, x;
    mpz_inits(q, x, NULL);
    for (unsigned id = 0; id < hx_basis_count(params->q) + hx_basis_count(params->special); id++) {
        const hx_prime *prime = &params->primes[id];
        mpz_set_ui(q, prime->q);
        assert_true(mpz_probab_prime_p(q, 20) && prime->q % (2 * params->n) == 1);
        assert_true(mpz_sizeinbase(q, 2) <= (params->word_bits == 32 ? 30U : 60U));
        for (unsigned other = 0; other < id; other++)
            assert_int_not_equal(params->primes[other].q, prime->q);
        mpz_set_ui(x, prime->root);
        mpz_powm_ui(x, x, params->n, q);
        assert_int_equal(mpz_get_ui(x), prime->q - 1);
        mpz_ui_pow_ui(x, 2, params->word_bits == 32 ? 32 : 62);
        assert_int_equal(prime->r, mpz_fdiv_ui(x, prime->q));
    }
    mpz_clears(q, x, NULL);
}

static inline void check_levels(const hx_params *params)
{
    assert_true(hx_basis_equal(params->levels[0].primes, params->q));
    hx_basis reachable = HX_NO_PRIMES;
    for (unsigned depth = params->depth + 1; depth-- > 0;) {
        const hx_level *level = &params->levels[depth];
        reachable = hx_basis_union(reachable, level->primes);
        assert_true(hx_basis_equal(level->reachable, reachable));
        assert_true(hx_basis_equal(reachable, hx_basis_range(0, hx_basis_count(reachable))));
        if (depth < params->depth) {
            const hx_level *next = level + 1;
            double square = level->scale * level->scale;
            assert_true(fabs(relative_excess(params, square, next->primes, level->primes,
                                             next->scale)) < 0x1p-50);
            assert_true(hx_snap_scale(params, depth + 1,
                                      hx_scale_by_primes(params, square, next->primes,
                                                         level->primes)) == next->scale);
        }
    }
}

static inline void check_digits(const hx_params *params)
{
    hx_basis covered = HX_NO_PRIMES;
    for (unsigned i = 0; i < params->digit_count; i++) {
        hx_basis digit = params->digits[i];
        assert_true(!hx_basis_is_empty(digit) && hx_basis_disjoint(digit, covered));
        assert_true(relative_excess(params, 1, params->special, digit, 16) >= 0);
        covered = hx_basis_union(covered, digit);
    }
    assert_true(hx_basis_equal(covered, params->q));
}

static inline void check_invariants(const hx_params *params)
{
    assert_made(params);
    check_primes(params);
    check_levels(params);
    check_digits(params);
}

/* The bit length of QP, which is within a budget exactly when log2(QP) is. */
static inline size_t modulus_length(const hx_params *params)
{
    mpz_t product;
    mpz_init_set_ui(product, 1);
    multiply_by_primes(product, params, hx_basis_union(params->q, params->special));
    size_t length = mpz_sizeinbase(product, 2);
    mpz_clear(product);
    return length;
}

static inline bool is_nested(const hx_params *params)
{
    for (unsigned depth = 0; depth < params->depth; depth++)
        if (!hx_basis_within(params->levels[depth + 1].primes, params->levels[depth].primes))
            return false;
    return true;
}

#endif
