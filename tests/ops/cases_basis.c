/* The `rns` operations that change a polynomial's primes. */
#include "conformance.h"

#include "ops/crt.h"

static hx_basis special(const bench *b)
{
    return b->p.params->special;
}

static hx_basis all_but(const bench *b, hx_basis primes)
{
    return hx_basis_minus(hx_all_primes(b->p.params), primes);
}

static oracle_basis primes_of(const entry *at, size_t attribute)
{
    return oracle_basis_of(at->e->attributes[attribute].primes);
}

/* ---- Rows ---- */

static void change_rows(bench *b, hx_basis from, hx_basis to)
{
    hx_state x = polynomial(b, from), y = polynomial(b, to);
    CHECK(b, .operands = {lazy(x)}, .attributes = {hx_primes(to)}, .results = {y},
          .any_representation = true);
    CHECK(b, .operands = {x}, .attributes = {hx_primes(to)}, .results = {y});
    CHECK(b, .operands = {lazy(x)}, .attributes = {hx_primes(from)}, .results = {x});
}

static void restrictions(bench *b)
{
    change_rows(b, hx_all_primes(b->p.params), some_primes(b));
}

static void extensions(bench *b)
{
    change_rows(b, some_primes(b), hx_all_primes(b->p.params));
}

static void joins(bench *b)
{
    hx_state x = polynomial(b, some_primes(b)), y = polynomial(b, all_but(b, x.primes));
    hx_state both = polynomial(b, hx_all_primes(b->p.params));
    CHECK(b, .operands = {x, lazy(y)}, .results = {both});
    CHECK(b, .operands = {y, x}, .results = {both}, .any_representation = true);
}

static void expect_joined(const entry *at, oracle_value *y)
{
    const oracle_poly *first = at->x[0].at[0], *second = at->x[1].at[0];
    oracle_basis both = first->basis | second->basis;
    *y = (oracle_value){1, {oracle_add(oracle_on(first, both), oracle_on(second, both))}};
}

/* ---- Lifts ---- */

static hx_state liftable(const bench *b, hx_basis primes)
{
    return represented(polynomial(b, primes), HX_COEFFICIENT_DOMAIN, HX_MONTGOMERY_FORM);
}

static void lift(bench *b, hx_state x)
{
    hx_basis targets = all_but(b, x.primes);
    CHECK(b, .operands = {x}, .attributes = {hx_primes(targets)},
          .results = {liftable(b, targets)});
}

static void lifts(bench *b)
{
    lift(b, liftable(b, some_primes(b)));
    lift(b, lazy(liftable(b, some_primes(b))));
    lift(b, liftable(b, hx_basis_range(1, 1)));
}

static void expect_lifted(const entry *at, oracle_value *y)
{
    const oracle_poly *x = at->x[0].at[0];
    *y = (oracle_value){1, {oracle_lift(x, x->basis, primes_of(at, 0))}};
}

static void rounding(bench *b, hx_basis first, hx_basis over, hx_basis times, bool is_lazy)
{
    hx_state x = liftable(b, hx_basis_union(first, over));
    hx_basis targets = all_but(b, x.primes);
    CHECK(b, .operands = {is_lazy ? lazy(x) : x},
          .attributes = {hx_primes(first), hx_primes(over), hx_primes(times), hx_primes(targets)},
          .results = {liftable(b, targets)});
}

static void roundings(bench *b)
{
    rounding(b, special(b), hx_basis_range(1, 2), hx_basis_range(0, 1), false);
    rounding(b, HX_NO_PRIMES, some_primes(b), HX_NO_PRIMES, true);
}

static void expect_rounding(const entry *at, oracle_value *y)
{
    *y = (oracle_value){
        1,
        {oracle_rounding(at->x[0].at[0], primes_of(at, HX_ROUNDING_SPECIAL),
                         primes_of(at, HX_ROUNDING_OVER), primes_of(at, HX_ROUNDING_TIMES),
                         primes_of(at, HX_ROUNDING_TARGETS))}};
}

/* ---- Extension by a matrix ---- */

static hx_tensor *draw_table(const bench *b, const example *e, size_t operand, hx_crt_method method)
{
    if (operand == 0)
        return NULL;
    size_t sources[HX_MAX_PRIMES], targets[HX_MAX_PRIMES];
    size_t source_count = list_ids(sources, e->operands[0].primes);
    size_t target_count = list_ids(targets, e->results[0].primes);
    HX_AUTO hx_crt_tables *tables =
        hx_crt_tables_create(b->p.params, sources, source_count, targets, target_count, method);
    return hx_crt_tables_get(tables, (hx_crt_table)(operand - 1));
}

static hx_tensor *draw_raw(const bench *b, const example *e, size_t operand)
{
    return draw_table(b, e, operand, HX_CRT_RAW);
}

static hx_tensor *draw_normalized(const bench *b, const example *e, size_t operand)
{
    return draw_table(b, e, operand, HX_CRT_NORMALIZED);
}

static void crt_extensions(bench *b)
{
    hx_basis targets = all_but(b, hx_basis_range(0, 1));
    example e = {.operands = {lazy(in_coefficients(polynomial(b, some_primes(b))))},
                 .results = {liftable(b, targets)},
                 .draw = draw_normalized};
    for (hx_crt_table table = 0; table < HX_CRT_TABLES; table++)
        e.operands[1 + table] = hx_crt_table_state(b->p.params, table, some_primes(b), targets);
    check_example(b, &e);
    e.draw = draw_raw;
    check_example(b, &e);
}

static void expect_extended(const entry *at, oracle_value *y)
{
    oracle_basis targets = oracle_basis_of(at->e->results[0].primes);
    *y =
        (oracle_value){1, {oracle_extend(at->x[0].at[0], targets, at->e->draw == draw_normalized)}};
}

/* ---- The steps of a key switch ---- */

/* Writes one state for each digit that holds one of these primes. */
static void list_digits(const bench *b, hx_basis primes, hx_state *digits)
{
    for (unsigned g = 0; g < b->p.params->digit_count; g++)
        if (!hx_basis_disjoint(b->p.params->digits[g], primes))
            *digits++ = polynomial(b, hx_basis_union(primes, special(b)));
}

static void mod_up(bench *b, hx_state x, unsigned key_depth)
{
    example e = {.operands = {x, key(b, HX_RELINEARIZATION_KEY, 0, key_depth)},
                 .cpu_only = key_depth > 0};
    list_digits(b, x.primes, e.results);
    check_example(b, &e);
}

/* The last prime of Q alone leaves out all digits but one, which need not be the first. */
static hx_basis last_of_q(const bench *b)
{
    return hx_basis_range(hx_basis_count(b->p.params->q) - 1, 1);
}

static void mod_ups(bench *b)
{
    mod_up(b, polynomial(b, primes_at(b, 0)), 0);
    mod_up(b, lazy(polynomial(b, last_of_q(b))), 0);
    mod_up(b, in_coefficients(lazy(polynomial(b, primes_at(b, 2)))), 2);
}

static void expect_digits(const entry *at, oracle_value *y)
{
    oracle_key integers = as_oracle_key(&at->e->operands[1], at->x[1]);
    oracle_value digits = oracle_mod_up(at->x[0].at[0], &integers);
    for (size_t g = 0; g < digits.count; g++)
        y[g] = (oracle_value){1, {digits.at[g]}};
}

static void key_product(bench *b, hx_basis primes, unsigned key_depth, bool is_lazy)
{
    example e = {.operands = {key(b, HX_ROTATION_KEY, 1, key_depth)}, .cpu_only = key_depth > 0};
    list_digits(b, primes, &e.operands[1]);
    e.results[0] = e.results[1] = e.operands[1];
    e.operands[1].lazy = is_lazy;
    check_example(b, &e);
}

static void key_products(bench *b)
{
    key_product(b, primes_at(b, 0), 0, false);
    key_product(b, last_of_q(b), 0, true);
    key_product(b, primes_at(b, 3), 2, true);
}

static void expect_key_product(const entry *at, oracle_value *y)
{
    oracle_key integers = as_oracle_key(&at->e->operands[0], at->x[0]);
    oracle_value digits = {.count = at->count - 1};
    for (size_t g = 0; g < digits.count; g++)
        digits.at[g] = at->x[1 + g].at[0];
    oracle_value sums = oracle_key_product(digits, &integers);
    for (size_t j = 0; j < 2; j++)
        y[j] = (oracle_value){1, {sums.at[j]}};
}

static void mod_downs(bench *b)
{
    hx_state x = polynomial(b, primes_at(b, 1)), few = polynomial(b, some_primes(b));
    CHECK(b, .operands = {polynomial(b, hx_basis_union(x.primes, special(b)))}, .results = {x});
    CHECK(b, .operands = {lazy(few)},
          .results = {polynomial(b, hx_basis_minus(few.primes, special(b)))},
          .any_representation = true, .cpu_only = true);
}

static void rescale(bench *b, hx_state x, hx_basis to)
{
    CHECK(b, .operands = {x}, .attributes = {hx_primes(to)}, .results = {polynomial(b, to)},
          .any_representation = x.lazy, .cpu_only = x.lazy);
}

/* Primes only go; some go and one comes; all go. */
static void rescales(bench *b)
{
    hx_state few = polynomial(b, some_primes(b));
    rescale(b, polynomial(b, primes_at(b, 0)), primes_at(b, 1));
    rescale(b, few, hx_basis_range(0, 2));
    rescale(b, lazy(few), hx_basis_range(1, 1));
}

const conformance_case basis_cases[] = {
    {&hx_op_rns_restrict, restrictions, .expect = expect_same},
    {&hx_op_rns_extend, extensions, .expect = expect_same},
    {&hx_op_rns_join, joins, .expect = expect_joined},
    {&hx_op_rns_lift, lifts, .expect = expect_lifted},
    {&hx_op_rns_rounding, roundings, .expect = expect_rounding},
    {&hx_op_rns_mod_up, mod_ups, .expect = expect_digits},
    {&hx_op_rns_key_product, key_products, .expect = expect_key_product},
    {&hx_op_rns_mod_down, mod_downs, .expect = expect_quotient},
    {&hx_op_rns_rescale, rescales, .expect = expect_quotient},
    {&hx_op_rns_crt_extend, crt_extensions, .expect = expect_extended},
    {0},
};
