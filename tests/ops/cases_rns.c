/* The `rns` operations on components and row by row, the transforms, and a region of them. */
#include "conformance.h"

static hx_state any(const bench *b)
{
    return polynomial(b, some_primes(b));
}

/* ---- Components ---- */

static hx_state part_of(const bench *b, hx_state whole)
{
    hx_state part = represented(polynomial(b, whole.primes), whole.domain, whole.form);
    part.key_set = whole.key_set;
    return part;
}

static void extractions(bench *b)
{
    const hx_state wholes[] = {of_three(ciphertext(b, 2)),    plaintext(b, 0),
                               compressed(b, 2, 1),           in_coefficients(compressed(b, 2, 2)),
                               key(b, HX_ROTATION_KEY, 1, 1), key(b, HX_SECRET_KEY, 0, 0)};
    for (size_t i = 0; i < HX_COUNT(wholes); i++)
        CHECK(b, .operands = {wholes[i]}, .attributes = {hx_integer(wholes[i].components - 1)},
              .results = {part_of(b, wholes[i])}, .any_representation = i == 0);
}

static void expect_component(const entry *at, oracle_value *y)
{
    *y = (oracle_value){1, {at->x[0].at[at->e->attributes[0].integer]}};
}

static void pack_into(bench *b, hx_state whole, hx_attribute second, hx_attribute third)
{
    example e = {.attributes = {hx_integer(whole.kind), second, third}, .results = {whole}};
    for (size_t c = 0; c < whole.components; c++)
        e.operands[c] = part_of(b, whole);
    check_example(b, &e);
}

static void packings(bench *b)
{
    pack_into(b, ciphertext(b, 1), hx_integer(1), hx_real(0));
    pack_into(b, at_scale(in_coefficients(of_three(ciphertext(b, 2))), 9), hx_integer(2),
              hx_real(9));
    pack_into(b, represented(plaintext(b, 3), HX_NTT_DOMAIN, HX_STANDARD_FORM), hx_integer(3),
              hx_real(0));
}

static void key_packings(bench *b)
{
    pack_into(b, key(b, HX_PUBLIC_KEY, 0, 0), hx_integer(0), hx_integer(0));
    pack_into(b, key(b, HX_ROTATION_KEY, -3, 2), hx_integer(-3), hx_integer(2));
}

static void expect_packed(const entry *at, oracle_value *y)
{
    for (y->count = 0; y->count < at->count; y->count++)
        y->at[y->count] = at->x[y->count].at[0];
}

/* ---- Arithmetic ---- */

static void pairs_into(bench *b, hx_state y, bool any_representation)
{
    hx_state x = any(b);
    CHECK(b, .operands = {lazy(x), lazy(x)}, .results = {y});
    CHECK(b, .operands = {x, x}, .results = {y}, .any_representation = any_representation);
    CHECK(b, .operands = {x, lazy(x)}, .results = {y}, .cpu_only = true);
    CHECK(b, .operands = {lazy(x), x}, .results = {y}, .cpu_only = true);
}

static void terms(bench *b)
{
    pairs_into(b, any(b), true);
}

static void factors(bench *b)
{
    pairs_into(b, any(b), false);
}

static void lazy_terms(bench *b)
{
    pairs_into(b, lazy(any(b)), true);
}

static void lazy_factors(bench *b)
{
    pairs_into(b, lazy(any(b)), false);
}

static void judge_lazy(const entry *at, const hx_tensor *found)
{
    const hx_op_def *def = at->b->of->def;
    oracle_lazy_operation operation = ORACLE_LAZY_MULTIPLY;
    if (def != &hx_op_rns_multiply_lazy)
        operation = def == &hx_op_rns_add_lazy ? ORACLE_LAZY_ADD : ORACLE_LAZY_SUBTRACT;
    HX_LOCAL uint64_t *x = wide_words(at->words[0]);
    HX_LOCAL uint64_t *y = wide_words(at->words[1]);
    HX_LOCAL uint64_t *words = wide_words(found);
    hx_basis primes = at->e->results[0].primes;
    oracle_lazy(x, operation, x, y, at->b->ring, oracle_basis_of(primes));
    assert_memory_equal(words, x, hx_basis_count(primes) * at->b->ring->n * sizeof *x);
}

static void singles(bench *b)
{
    CHECK(b, .operands = {lazy(any(b))}, .results = {any(b)}, .any_representation = true);
    CHECK(b, .operands = {any(b)}, .results = {any(b)});
}

static void scalings(bench *b)
{
    const double integers[] = {-0x1.23456789abcdep200, 0, 1, -1, 12345};
    hx_state x = any(b);
    for (size_t i = 0; i < HX_COUNT(integers); i++)
        CHECK(b, .operands = {lazy(x)}, .attributes = {hx_real(integers[i])}, .results = {x},
              .any_representation = i == 0, .cpu_only = i > 1);
    hx_basis times = hx_basis_range(1, 2), over = hx_basis_range(0, 1);
    CHECK(b, .operands = {x}, .attributes = {hx_real(3), hx_primes(times), hx_primes(over)},
          .results = {polynomial(b, hx_basis_minus(hx_basis_union(x.primes, times), over))});
}

static void expect_scaled(const entry *at, oracle_value *y)
{
    const hx_attribute *factor = at->e->attributes;
    *y = (oracle_value){1,
                        {oracle_scale(at->x[0].at[0], factor[HX_SCALE_INTEGER].real,
                                      oracle_basis_of(factor[HX_SCALE_TIMES].primes),
                                      oracle_basis_of(factor[HX_SCALE_OVER].primes))}};
}

/* rns.multiply_monomial has no coefficient, and does not read it. */
static void monomials(bench *b)
{
    int64_t n = (int64_t)b->ring->n;
    const int64_t powers[] = {-7, n, n / 2, 0, 1, 6, -n / 2, -32, 2 * n + 3, INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < HX_COUNT(powers); i++)
        CHECK(b, .operands = {i % 2 ? any(b) : lazy(any(b))},
              .attributes = {hx_integer(powers[i]), hx_real(i % 3 == 2 ? 1 : -0x3p70)},
              .results = {any(b)}, .cpu_only = i > 2);
    CHECK(b, .operands = {lazy(any(b))}, .attributes = {hx_integer(0), hx_real(0)},
          .results = {any(b)}, .cpu_only = true);
}

static void expect_plus_monomial(const entry *at, oracle_value *y)
{
    const oracle_poly *x = at->x[0].at[0];
    const oracle_poly *term = oracle_monomial(x, at->e->attributes[HX_MONOMIAL_COEFFICIENT].real,
                                              at->e->attributes[HX_MONOMIAL_POWER].integer);
    *y = (oracle_value){1, {oracle_add(x, term)}};
}

static void automorphisms(bench *b)
{
    const int64_t elements[] = {5, 1, 3, 2 * (int64_t)b->ring->n - 1};
    for (size_t i = 0; i < HX_COUNT(elements); i++)
        CHECK(b, .operands = {i < 2 ? lazy(any(b)) : any(b)},
              .attributes = {hx_integer(elements[i])}, .results = {any(b)},
              .any_representation = true);
    CHECK(b, .operands = {in_coefficients(any(b))}, .attributes = {hx_integer(25)},
          .results = {in_coefficients(any(b))});
}

static void expect_automorphism(const entry *at, oracle_value *y)
{
    size_t element = (size_t)at->e->attributes[0].integer;
    *y = (oracle_value){1, {oracle_automorphism(at->x[0].at[0], element)}};
}

/* ---- Representations ---- */

static void changes_of_form(bench *b, hx_form from, hx_form to)
{
    CHECK(b, .operands = {lazy(represented(any(b), HX_NTT_DOMAIN, from))},
          .results = {represented(any(b), HX_NTT_DOMAIN, to)});
    CHECK(b, .operands = {represented(any(b), HX_COEFFICIENT_DOMAIN, from)},
          .results = {represented(any(b), HX_COEFFICIENT_DOMAIN, to)});
}

static void standard_operands(bench *b)
{
    changes_of_form(b, HX_STANDARD_FORM, HX_MONTGOMERY_FORM);
}

static void montgomery_operands(bench *b)
{
    changes_of_form(b, HX_MONTGOMERY_FORM, HX_STANDARD_FORM);
}

static void changes_of_domain(bench *b, hx_domain from, hx_domain to)
{
    CHECK(b, .operands = {lazy(represented(any(b), from, HX_MONTGOMERY_FORM))},
          .results = {represented(any(b), to, HX_MONTGOMERY_FORM)});
    CHECK(b, .operands = {represented(any(b), from, HX_STANDARD_FORM)},
          .results = {represented(any(b), to, HX_STANDARD_FORM)});
}

static void coefficients(bench *b)
{
    changes_of_domain(b, HX_COEFFICIENT_DOMAIN, HX_NTT_DOMAIN);
}

static void evaluations(bench *b)
{
    changes_of_domain(b, HX_NTT_DOMAIN, HX_COEFFICIENT_DOMAIN);
}

/* ---- A region: a*b + a, and its image under X -> X^5 ---- */

static hx_program *region_body(const bench *b, const hx_value *const *operands)
{
    hx_program *body = hx_program_create(b->p.params);
    assert_made(body);
    hx_id x = hx_add_input(body, &operands[0]->state);
    hx_id y = hx_add_input(body, &operands[1]->state);
    y = hx_apply(body, &hx_op_rns_multiply_lazy, (hx_id[]){x, y}, 2, NULL);
    y = hx_apply(body, &hx_op_rns_add, (hx_id[]){y, x}, 2, NULL);
    assert_ok(hx_add_output(body, y));
    y = hx_apply(body, &hx_op_rns_automorphism, &y, 1, (hx_attribute[]){hx_integer(5)});
    assert_ok(hx_add_output(body, y));
    return body;
}

static void regions(bench *b)
{
    CHECK(b, .operands = {any(b), any(b)}, .results = {any(b), any(b)}, .body = region_body);
}

static void deferred_regions(bench *b)
{
    CHECK(b, .operands = {any(b), any(b)}, .attributes = {hx_borrowed("", 1)},
          .results = {any(b), any(b)}, .body = region_body);
}

static void expect_region(const entry *at, oracle_value *y)
{
    y[0] = oracle_sum(oracle_multiply(at->x[0], at->x[1]), at->x[0]);
    y[1] = (oracle_value){1, {oracle_automorphism(y[0].at[0], 5)}};
}

/* The smallest N that is a power of 4, 8 and 16. */
#define ANY_RADIX 12

const conformance_case rns_cases[] = {
    {&hx_op_rns_extract, extractions, .expect = expect_component},
    {&hx_op_rns_pack, packings, .expect = expect_packed},
    {&hx_op_rns_pack_key, key_packings, .expect = expect_packed},
    {&hx_op_rns_add, terms, .expect = expect_sum},
    {&hx_op_rns_subtract, terms, .expect = expect_difference},
    {&hx_op_rns_negate, singles, .expect = expect_negation},
    {&hx_op_rns_multiply, factors, .expect = expect_product},
    {&hx_op_rns_add_lazy, lazy_terms, .judge = judge_lazy},
    {&hx_op_rns_subtract_lazy, lazy_terms, .judge = judge_lazy},
    {&hx_op_rns_multiply_lazy, lazy_factors, .judge = judge_lazy},
    {&hx_op_rns_reduce, singles, .expect = expect_same},
    {&hx_op_rns_scale, scalings, .expect = expect_scaled},
    {&hx_op_rns_add_monomial, monomials, .expect = expect_plus_monomial},
    {&hx_op_rns_multiply_monomial, monomials, .expect = expect_times_monomial},
    {&hx_op_rns_to_montgomery, standard_operands, .expect = expect_same},
    {&hx_op_rns_from_montgomery, montgomery_operands, .expect = expect_same},
    {&hx_op_rns_automorphism, automorphisms, .expect = expect_automorphism},
    {&hx_op_ntt_forward, coefficients, .expect = expect_same, .log_n = ANY_RADIX},
    {&hx_op_ntt_inverse, evaluations, .expect = expect_same, .log_n = ANY_RADIX},
    {&hx_op_fusion_region, regions, .expect = expect_region},
    {&hx_op_fusion_deferred, deferred_regions, .expect = expect_region},
    {0},
};
