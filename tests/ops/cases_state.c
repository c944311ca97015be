/* The `ckks` operations that change a value's depth, scale or representation. */
#include "conformance.h"

#include <math.h>

static void rescales(bench *b)
{
    for (unsigned depth = 0; depth < b->p.last_depth; depth++)
        CHECK(b, .operands = {squared(ciphertext(b, depth))}, .results = {ciphertext(b, depth + 1)},
              .any_representation = depth == 1);
    CHECK(b, .operands = {in_coefficients(squared(of_three(ciphertext(b, 2))))},
          .results = {in_coefficients(of_three(ciphertext(b, 3)))});
}

void expect_quotient(const entry *at, oracle_value *y)
{
    *y = oracle_rescale(at->x[0], oracle_basis_of(at->e->results[0].primes));
}

static void descents(bench *b)
{
    for (unsigned depth = 1; depth <= b->p.last_depth; depth++)
        CHECK(b, .operands = {ciphertext(b, 0)}, .attributes = {hx_integer(depth)},
              .results = {ciphertext(b, depth)}, .cpu_only = depth == 2);
    hx_state last = at_scale(of_three(ciphertext(b, b->p.last_depth)), 0x1.234p35);
    CHECK(b, .operands = {of_three(ciphertext(b, 1))},
          .attributes = {hx_integer(last.depth), hx_real(last.scale)}, .results = {last},
          .any_representation = true, .cpu_only = true);
}

/* s'*D/(s*A). The words depend on how the library's doubles round it, so this takes theirs, after
 * checking it against the exact ratio. */
static double multiplier(const entry *at, hx_basis over, hx_basis times)
{
    double ratio = at->e->results[0].scale / at->e->operands[0].scale;
    double found = hx_scale_by_primes(at->b->p.params, ratio, over, times);
    mpq_t exact;
    mpq_init(exact);
    oracle_product(mpq_numref(exact), at->b->ring, oracle_basis_of(over));
    oracle_product(mpq_denref(exact), at->b->ring, oracle_basis_of(times));
    assert_true(fabs(ratio * mpq_get_d(exact) / found - 1) < 0x1p-49);
    mpq_clear(exact);
    return found;
}

static void expect_descent(const entry *at, oracle_value *y)
{
    hx_basis from = at->e->operands[0].primes, to = at->e->results[0].primes;
    hx_basis times = hx_basis_minus(to, from), over = HX_NO_PRIMES;
    double k = 0;
    for (unsigned id = at->b->ring->prime_count; id-- > 0 && k < 0x1p50;) {
        if (hx_basis_has(from, id) && !hx_basis_has(to, id)) {
            over = hx_basis_with(over, id);
            k = multiplier(at, over, times);
        }
    }
    oracle_basis kept = oracle_basis_of(hx_basis_union(hx_basis_common(from, to), over));
    *y = at->x[0];
    for (size_t c = 0; c < y->count; c++)
        y->at[c] = oracle_scale(oracle_on(y->at[c], kept), round(k), 0, 0);
    *y = oracle_rescale(*y, oracle_basis_of(to));
}

/* Depth 0 has every prime of Q, in either kind of chain. */
static void restrictions(bench *b)
{
    hx_state x = ciphertext(b, 0), p = plaintext(b, 0);
    unsigned last = b->p.last_depth;
    CHECK(b, .operands = {x}, .attributes = {hx_integer(2)},
          .results = {at_scale(ciphertext(b, 2), x.scale)});
    CHECK(b, .operands = {at_scale(p, 0x1p30)}, .attributes = {hx_integer(last)},
          .results = {at_scale(plaintext(b, last), 0x1p30)}, .any_representation = true);
    CHECK(b, .operands = {p}, .attributes = {hx_integer(0)}, .results = {p});
}

static void new_scales(bench *b)
{
    hx_state x = ciphertext(b, 2), p = plaintext(b, 2);
    CHECK(b, .operands = {x}, .attributes = {hx_real(12345)}, .results = {at_scale(x, 12345)});
    CHECK(b, .operands = {x}, .attributes = {hx_real(7)}, .results = {at_scale(x, 7)});
    CHECK(b, .operands = {at_scale(p, 3)}, .results = {p}, .any_representation = true);
}

static hx_state in_representation(hx_state value, unsigned number)
{
    return represented(value, number & 2 ? HX_COEFFICIENT_DOMAIN : HX_NTT_DOMAIN,
                       number & 1 ? HX_STANDARD_FORM : HX_MONTGOMERY_FORM);
}

static void convert(bench *b, hx_state value, unsigned from, unsigned to)
{
    hx_state y = in_representation(value, to);
    CHECK(b, .operands = {in_representation(value, from)},
          .attributes = {hx_integer(y.domain), hx_integer(y.form)}, .results = {y});
}

static void conversions(bench *b)
{
    convert(b, ciphertext(b, 1), 0, 3);
    convert(b, of_three(ciphertext(b, 2)), 3, 0);
    for (unsigned from = 0; from < 4; from++)
        for (unsigned to = 0; to < 4; to++)
            if (from != to)
                convert(b, plaintext(b, b->p.last_depth), from, to);
}

static void expansions(bench *b)
{
    hx_state p = plaintext(b, b->p.last_depth);
    CHECK(b, .operands = {in_coefficients(compressed(b, p.depth, 2))},
          .results = {in_coefficients(p)});
    CHECK(b, .operands = {over_qp(b, compressed(b, p.depth, 1))}, .results = {p}, .cpu_only = true);
    for (unsigned log_gap = 0; log_gap <= b->ring->log_n; log_gap++) {
        hx_state small = compressed(b, p.depth, log_gap);
        bool cpu_only = log_gap % 4 != 1;
        CHECK(b, .operands = {small}, .results = {p}, .cpu_only = cpu_only);
        CHECK(b, .operands = {in_coefficients(small)}, .results = {in_coefficients(p)},
              .cpu_only = cpu_only);
    }
}

static hx_tensor *draw_compressible(const bench *b, const example *e, size_t operand)
{
    HX_AUTO hx_tensor *stored = random_words(b, &e->results[0]);
    return words_of(b, &e->operands[operand], meaning_of(b, &e->results[0], stored));
}

static void compressions(bench *b)
{
    unsigned depth = b->p.last_depth;
    for (unsigned log_gap = 0; log_gap <= b->ring->log_n; log_gap++)
        CHECK(b, .operands = {plaintext(b, depth)}, .attributes = {hx_integer(1 << log_gap)},
              .results = {compressed(b, depth, log_gap)}, .draw = draw_compressible,
              .any_representation = true);
}

void expect_same(const entry *at, oracle_value *results)
{
    results[0] = at->x[0];
    for (size_t c = 0; c < results->count; c++)
        results->at[c] = oracle_on(results->at[c], oracle_basis_of(at->e->results[0].primes));
}

const conformance_case state_cases[] = {
    {&hx_op_ckks_rescale, rescales, .expect = expect_quotient},
    {&hx_op_ckks_to_depth, descents, .expect = expect_descent},
    {&hx_op_ckks_restrict_modulus, restrictions, .expect = expect_same},
    {&hx_op_ckks_reinterpret_scale, new_scales, .expect = expect_same},
    {&hx_op_ckks_convert, conversions, .expect = expect_same},
    {&hx_op_ckks_expand, expansions, .expect = expect_same},
    {&hx_op_ckks_compress, compressions, .expect = expect_same},
    {0},
};
