/* The `ckks` operations that work slot by slot, without a key. */
#include "conformance.h"

#include <math.h>

/* ---- Sums ---- */

static void two_terms(bench *b)
{
    hx_state x = ciphertext(b, 1), last = ciphertext(b, b->p.last_depth);
    CHECK(b, .operands = {x, x}, .results = {x}, .any_representation = true);
    CHECK(b, .operands = {last, of_three(last)}, .results = {of_three(last)});
    CHECK(b, .operands = {of_three(last), last}, .results = {of_three(last)}, .cpu_only = true);
}

static void any_terms(bench *b)
{
    hx_state x = ciphertext(b, 2);
    CHECK(b, .operands = {x, x}, .results = {x});
    CHECK(b, .operands = {x}, .results = {x});
    CHECK(b, .operands = {x, x, of_three(x), x, of_three(x)}, .results = {of_three(x)},
          .any_representation = true);
}

static void plain_terms(bench *b)
{
    hx_state x = ciphertext(b, 2), y = in_coefficients(x);
    CHECK(b, .operands = {x, plaintext(b, 2)}, .results = {x}, .any_representation = true);
    CHECK(b, .operands = {of_three(x), compressed(b, 2, 2)}, .results = {of_three(x)},
          .any_representation = true);
    CHECK(b, .operands = {y, in_coefficients(compressed(b, 2, b->ring->log_n))}, .results = {y});
}

static void one_term(bench *b)
{
    hx_state x = ciphertext(b, 0), last = of_three(ciphertext(b, b->p.last_depth));
    CHECK(b, .operands = {x}, .results = {x});
    CHECK(b, .operands = {last}, .results = {last}, .any_representation = true, .cpu_only = true);
}

void expect_sum(const entry *at, oracle_value *y)
{
    *y = at->x[0];
    for (size_t i = 1; i < at->count; i++)
        *y = oracle_sum(*y, at->x[i]);
}

void expect_difference(const entry *at, oracle_value *y)
{
    *y = oracle_difference(at->x[0], at->x[1]);
}

void expect_negation(const entry *at, oracle_value *y)
{
    *y = oracle_difference(oracle_difference(at->x[0], at->x[0]), at->x[0]);
}

/* ---- Products ---- */

static void two_factors(bench *b)
{
    hx_state x = ciphertext(b, 0), y = at_scale(ciphertext(b, b->p.last_depth), 0x1p20);
    CHECK(b, .operands = {x, x}, .results = {squared(of_three(x))});
    CHECK(b, .operands = {y, at_scale(y, 3)}, .results = {at_scale(of_three(y), 0x3p20)});
}

static void one_factor(bench *b)
{
    hx_state x = ciphertext(b, 1);
    CHECK(b, .operands = {x}, .results = {squared(of_three(x))});
}

static void plain_factors(bench *b)
{
    hx_state x = ciphertext(b, 1);
    CHECK(b, .operands = {x, plaintext(b, 1)}, .results = {squared(x)});
    CHECK(b, .operands = {of_three(x), compressed(b, 1, 1)}, .results = {squared(of_three(x))});
    CHECK(b, .operands = {x, compressed(b, 1, b->ring->log_n)}, .results = {squared(x)});
}

static void pairs_of_factors(bench *b)
{
    hx_state x = ciphertext(b, 1), p = plaintext(b, 1);
    CHECK(b, .operands = {x, p, of_three(x), compressed(b, 1, 3), x, p},
          .results = {squared(of_three(x))});
    CHECK(b, .operands = {x, p}, .results = {squared(x)});
}

void expect_product(const entry *at, oracle_value *y)
{
    *y = oracle_multiply(at->x[0], at->x[at->count - 1]);
}

static void expect_sum_of_products(const entry *at, oracle_value *y)
{
    *y = oracle_multiply(at->x[0], at->x[1]);
    for (size_t i = 2; i < at->count; i += 2)
        *y = oracle_sum(*y, oracle_multiply(at->x[i], at->x[i + 1]));
}

/* ---- Constants ---- */

/* The halves are exact at a scale that is a power of two, and must round away from zero. */
static void scalars(bench *b, hx_state x, hx_state y)
{
    double half = 0.5 / x.scale;
    CHECK(b, .operands = {x}, .attributes = {hx_real(0.7), hx_real(-1.3)}, .results = {y},
          .any_representation = true);
    CHECK(b, .operands = {x}, .attributes = {hx_real(-5 * half), hx_real(half)}, .results = {y});
    CHECK(b, .operands = {x}, .attributes = {hx_real(-0x1.8p30)}, .results = {y});
    CHECK(b, .operands = {x}, .attributes = {hx_real(0), hx_real(1)}, .results = {y},
          .cpu_only = true);
    CHECK(b, .operands = {of_three(x)}, .attributes = {hx_real(-0.0), hx_real(1e-300)},
          .results = {of_three(y)}, .cpu_only = true);
}

static void scalar_terms(bench *b)
{
    hx_state x = at_scale(ciphertext(b, 1), 0x1p36), y = ciphertext(b, 1);
    scalars(b, x, x);
    /* Only the scale differs from the first example, which the engine has cached. */
    CHECK(b, .operands = {y}, .attributes = {hx_real(0.7), hx_real(-1.3)}, .results = {y});
}

static void scalar_factors(bench *b)
{
    hx_state x = ciphertext(b, 1);
    scalars(b, x, squared(x));
    CHECK(b, .operands = {at_scale(x, 8)}, .attributes = {hx_real(0.7)},
          .results = {at_scale(x, 8 * x.scale)});
}

static oracle_value rounded_scalar(const entry *at, double scale)
{
    const oracle_poly *like = at->x[0].at[0];
    double real = round(at->e->attributes[HX_SCALAR_REAL].real * scale);
    double imaginary = round(at->e->attributes[HX_SCALAR_IMAGINARY].real * scale);
    return (oracle_value){1,
                          {oracle_add(oracle_monomial(like, real, 0),
                                      oracle_monomial(like, imaginary, (int64_t)at->b->p.slots))}};
}

static void expect_plus_scalar(const entry *at, oracle_value *y)
{
    *y = oracle_sum(at->x[0], rounded_scalar(at, at->e->operands[0].scale));
}

static void expect_times_scalar(const entry *at, oracle_value *y)
{
    double scale = hx_params_scale(at->b->p.params, at->e->operands[0].depth);
    *y = oracle_multiply(at->x[0], rounded_scalar(at, scale));
}

static void integers(bench *b)
{
    const int64_t all[] = {-3, INT64_MAX, INT64_MIN, 0, 1, -1, (INT64_C(1) << 53) + 1};
    hx_state x = ciphertext(b, 2);
    for (size_t i = 0; i < HX_COUNT(all); i++)
        CHECK(b, .operands = {x}, .attributes = {hx_integer(all[i])}, .results = {x},
              .any_representation = i == 1, .cpu_only = i > 1);
}

static void expect_times_integer(const entry *at, oracle_value *y)
{
    mpz_t integer;
    mpz_init_set_si(integer, at->e->attributes[0].integer);
    *y = at->x[0];
    for (size_t c = 0; c < y->count; c++)
        y->at[c] = oracle_times(y->at[c], integer);
    mpz_clear(integer);
}

/* The case of rns.multiply_monomial has the other powers. */
static void monomials(bench *b)
{
    hx_state x = ciphertext(b, 2);
    CHECK(b, .operands = {x}, .attributes = {hx_integer(-6)}, .results = {x},
          .any_representation = true);
    CHECK(b, .operands = {of_three(x)}, .attributes = {hx_integer((int64_t)b->ring->n)},
          .results = {of_three(x)}, .cpu_only = true);
}

void expect_times_monomial(const entry *at, oracle_value *y)
{
    int64_t power = at->e->attributes[HX_MONOMIAL_POWER].integer;
    *y = oracle_multiply(at->x[0], (oracle_value){1, {oracle_monomial(at->x[0].at[0], 1, power)}});
}

const conformance_case arithmetic_cases[] = {
    {&hx_op_ckks_add, two_terms, .expect = expect_sum},
    {&hx_op_ckks_subtract, two_terms, .expect = expect_difference},
    {&hx_op_ckks_negate, one_term, .expect = expect_negation},
    {&hx_op_ckks_sum, any_terms, .expect = expect_sum},
    {&hx_op_ckks_add_plain, plain_terms, .expect = expect_sum},
    {&hx_op_ckks_subtract_plain, plain_terms, .expect = expect_difference},
    {&hx_op_ckks_add_scalar, scalar_terms, .expect = expect_plus_scalar},
    {&hx_op_ckks_multiply, two_factors, .expect = expect_product},
    {&hx_op_ckks_square, one_factor, .expect = expect_product},
    {&hx_op_ckks_multiply_plain, plain_factors, .expect = expect_product},
    {&hx_op_ckks_sum_plain_products, pairs_of_factors, .expect = expect_sum_of_products},
    {&hx_op_ckks_multiply_scalar, scalar_factors, .expect = expect_times_scalar},
    {&hx_op_ckks_multiply_integer, integers, .expect = expect_times_integer},
    {&hx_op_ckks_multiply_monomial, monomials, .expect = expect_times_monomial},
    {0},
};
