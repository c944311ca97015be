/* Pointwise graphs against the oracle. */
#include "support/mirror.h"

#include "kernel/plans.h"

#include <float.h>

#define ROWS hx_basis_range(0, 4)

static twin constant_input(mirror *m, hx_basis rows, long value)
{
    oracle_poly *x = oracle_zero(m->on->oracle, oracle_basis_of(rows));
    for (size_t k = 0; k < x->ring->n; k++) {
        mpz_set_si(x->at[k], value);
        mpz_mod(x->at[k], x->at[k], x->modulus);
    }
    return twin_broadcast(m, rows, x);
}

static void each_operation(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 4);
    for (size_t batch = 1; batch <= MAX_BATCH; batch += 2) {
        mirror *m = mirror_create(on, batch);
        twin a = twin_input(m, ROWS);
        twin b = twin_input(m, ROWS);
        twin same = twin_alias(m, 0);
        twin shared = twin_broadcast(m, ROWS, random_poly(on->oracle, oracle_basis_of(ROWS)));
        twin_output(a);
        twin_output(twin_add(a, b));
        twin_output(twin_subtract(a, b));
        twin_output(twin_subtract(a, a));
        twin_output(twin_subtract(a, same));
        twin_output(twin_negate(b));
        twin_output(twin_multiply(a, b));
        twin_output(twin_multiply(a, a));
        twin_output(twin_multiply(same, shared));
        twin_output(shared);
        mirror_check(m, ALL_DEVICES);
    }
    rig_free(on);
}

static void factors(void **state)
{
    const hx_factor cases[] = {
        {.integer = 0},
        {.integer = 1},
        {.integer = -1},
        {.integer = 1, .r_power = 1},
        {.integer = 1, .r_power = -1},
        {.integer = -0x1.fffffffffffffp52, .r_power = 3},
        {.integer = DBL_MAX, .r_power = -2},
        {.integer = 3, .times = hx_basis_range(4, 2)},
        {.integer = 1, .over = hx_basis_range(3, 2)},
        {.integer = -7, .times = hx_basis_range(0, 1), .over = hx_basis_range(2, 1)},
    };
    rig *on = rig_create(10, word_bits_of(state), 6);
    mirror *m = mirror_create(on, 2);
    twin x = twin_input(m, ROWS);
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        twin scaled = twin_scale(x, cases[i]);
        twin_output(scaled);
        twin_output(twin_scale(scaled, cases[HX_COUNT(cases) - 1 - i]));
    }
    mirror_check(m, ALL_DEVICES);
    rig_free(on);
}

/* The ids straddle two words of a basis. */
static void absent_rows_count_as_zero(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 68);
    mirror *m = mirror_create(on, 2);
    twin low = twin_input(m, hx_basis_with(hx_basis_range(61, 4), SMALLEST_PRIME));
    twin high = twin_input(m, hx_basis_range(63, 4));
    twin apart = twin_input(m, hx_basis_with(hx_basis_range(67, 1), MIDDLING_PRIME));
    twin_output(twin_add(low, apart));
    twin_output(twin_subtract(low, high));
    twin_output(twin_add(twin_multiply(low, high), twin_multiply(high, high)));
    twin_output(twin_restrict(low, hx_basis_range(62, 5)));
    twin_output_on(high, hx_basis_range(62, 3));
    twin_output_on(twin_multiply(low, apart), hx_basis_range(0, 2));
    mirror_check(m, ALL_DEVICES);
    rig_free(on);
}

/* Sums of q - 1 and differences from 0 reach the top of every lazy range. */
static void long_chains_of_sums(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 4);
    mirror *m = mirror_create(on, 1);
    const twin terms[] = {constant_input(m, ROWS, -1), constant_input(m, ROWS, 0),
                          twin_input(m, ROWS)};
    for (size_t i = 0; i < HX_COUNT(terms); i++) {
        twin sum = terms[0], difference = terms[0], doubled = terms[i];
        for (unsigned step = 0; step < 9; step++) {
            sum = twin_add(sum, terms[i]);
            difference = twin_subtract(difference, terms[i]);
            doubled = twin_add(doubled, doubled);
        }
        twin_output(twin_negate(sum));
        twin_output(twin_multiply(sum, difference));
        twin_output(twin_subtract(twin_multiply(doubled, doubled), doubled));
    }
    mirror_check(m, ALL_DEVICES);
    rig_free(on);
}

static twin near_the_top(mirror *m)
{
    oracle_poly *x = random_poly(m->on->oracle, oracle_basis_of(ROWS));
    for (size_t k = 0; k < x->ring->n; k += 2)
        mpz_sub_ui(x->at[k], x->modulus, 1 + (k % 4 ? random_below(1000) : 0));
    return twin_broadcast(m, ROWS, x);
}

static twin large_product(mirror *m, bool lazy_factors)
{
    twin a = near_the_top(m);
    twin b = near_the_top(m);
    return lazy_factors ? twin_multiply(twin_add(a, b), twin_add(b, b)) : twin_multiply(a, b);
}

static void check_sum_of_products(const rig *on, size_t length, bool lazy_factors, reach how_far)
{
    mirror *m = mirror_create(on, 1);
    twin sum = large_product(m, lazy_factors);
    for (size_t i = 1; i < length; i++)
        sum = twin_add(sum, large_product(m, lazy_factors));
    twin_output(sum);
    mirror_check(m, how_far);
}

static void sums_of_products_outgrow_an_accumulator(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 4);
    for (size_t length = 1; length <= 26; length++) {
        check_sum_of_products(on, length, false, length == 26 ? ALL_DEVICES : one_in(12, length));
        if (length % 6 == 1)
            check_sum_of_products(on, length, true, one_in(13, length));
    }
    rig_free(on);
}

static void sums_of_products_outgrow_a_stage(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 4);
    check_sum_of_products(on, HX_MAX_STAGE_PLACES / 2 - 1, false, REAL_DEVICES);
    check_sum_of_products(on, HX_MAX_STAGE_PLACES / 2, false, REAL_DEVICES);
    check_sum_of_products(on, HX_STRAIGHT_WEIGHT + 9, true, REAL_DEVICES);
    rig_free(on);
}

static void outputs_outgrow_a_stage(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 4);
    mirror *m = mirror_create(on, 1);
    twin x = twin_input(m, ROWS);
    twin power = x;
    for (size_t i = 0; i < HX_STRAIGHT_WEIGHT + 9; i++) {
        power = twin_multiply(power, x);
        twin_output(power);
    }
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_both_word_sizes(each_operation),
        in_both_word_sizes(factors),
        in_both_word_sizes(absent_rows_count_as_zero),
        in_both_word_sizes(long_chains_of_sums),
        in_both_word_sizes(sums_of_products_outgrow_an_accumulator),
        in_both_word_sizes(sums_of_products_outgrow_a_stage),
        in_both_word_sizes(outputs_outgrow_a_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
