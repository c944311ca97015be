/* Transforms and automorphisms against the oracle. */
#include "support/mirror.h"

#define ROWS hx_basis_range(0, 3)
#define SAMPLES 6

static void assert_evaluates(const oracle_poly *coefficients, const oracle_poly *words, size_t k)
{
    mpz_t value;
    mpz_init(value);
    oracle_evaluate(value, coefficients, k);
    assert_true(mpz_cmp(value, words->at[k]) == 0);
    mpz_clear(value);
}

/* Devices must match the oracle's fast transform in every word, and that must match direct
 * evaluation: in every word of the smallest ring, and in a sample of the others. */
static void check_both_directions(unsigned log_n, unsigned word_bits, reach how_far)
{
    rig *on = rig_create(log_n, word_bits, 3);
    mirror *m = mirror_create(on, 1);
    twin x = twin_input(m, ROWS);
    twin forward = twin_ntt(x);
    twin inverse = twin_inverse_ntt(x);
    size_t n = on->params->n;
    bool all = log_n == HX_MIN_LOG_N;
    for (size_t i = 0; i < (all ? n : SAMPLES); i++) {
        size_t k = all ? i : i < 2 ? i * (n - 1) : random_below(n);
        assert_evaluates(x.at[0], forward.at[0], k);
        assert_evaluates(inverse.at[0], x.at[0], k);
    }
    twin_output(forward);
    twin_output(inverse);
    mirror_check(m, how_far);
    rig_free(on);
}

static void transforms_evaluate_at_every_size(void **state)
{
    unsigned word_bits = word_bits_of(state);
    /* On the stand-in: the smallest ring, and a square or an oblong one of the largest. */
    unsigned large = word_bits == 32 ? 16 : 17;
    for (unsigned log_n = HX_MIN_LOG_N; log_n <= HX_MAX_LOG_N; log_n++)
        check_both_directions(log_n, word_bits,
                              log_n == HX_MIN_LOG_N || log_n == large ? ALL_DEVICES : REAL_DEVICES);
}

/* Rows of q - 1 and 0 in every period push each stage's butterflies to the ends of their range. */
static void transforms_of_extreme_rows(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    for (size_t period = 0; period <= on->params->n; period = period ? 2 * period : 1) {
        mirror *m = mirror_create(on, 2);
        oracle_poly *row = oracle_zero(on->oracle, oracle_basis_of(ROWS));
        for (size_t k = 0; k < on->params->n; k++)
            if (period && !(k & period))
                mpz_sub_ui(row->at[k], row->modulus, 1);
        twin x = twin_broadcast(m, ROWS, row);
        twin_output(twin_ntt(x));
        twin_output(twin_inverse_ntt(x));
        mirror_check(m, ALL_DEVICES);
    }
    rig_free(on);
}

static void arithmetic_around_transforms(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 3);
    twin a = twin_input(m, ROWS);
    twin b = twin_input(m, hx_basis_range(1, 2));
    twin sum = twin_ntt(twin_add(a, b));
    twin product = twin_multiply(sum, twin_ntt(a));
    twin back = twin_inverse_ntt(twin_subtract(twin_add(product, sum), b));
    twin_output(twin_multiply(back, a));
    twin_output(twin_ntt(back));
    twin_output(twin_inverse_ntt(twin_inverse_ntt(b)));
    twin_output(twin_ntt(sum));
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

static void transforms_outgrow_a_stage(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    for (unsigned i = 0; i < 2 * HX_MAX_STAGE_JOBS + 1; i++) {
        twin x = twin_input(m, hx_basis_range(i % 3, 3 - i % 3));
        twin_output(twin_ntt(x));
        twin_output(twin_inverse_ntt(x));
    }
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

static uint32_t rotation(const rig *on, long step)
{
    return (uint32_t)oracle_rotation_element(on->oracle, step);
}

static uint32_t conjugation(const rig *on)
{
    return (uint32_t)(2 * on->params->n - 1);
}

static void check_automorphism(const rig *on, uint32_t element, reach how_far)
{
    mirror *m = mirror_create(on, 1);
    twin x = twin_input(m, hx_basis_range(LARGEST_PRIME, 1));
    twin_output(twin_automorphism(x, element));
    twin_output(twin_automorphism(twin_ntt(x), element));
    mirror_check(m, how_far);
}

static void automorphisms_of_inputs_and_transforms(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    check_automorphism(on, 1, REAL_DEVICES);
    check_automorphism(on, conjugation(on), ALL_DEVICES);
    for (long step = 1; step < 512; step *= 2) {
        check_automorphism(on, rotation(on, step), ALL_DEVICES);
        check_automorphism(on, rotation(on, -step), ALL_DEVICES);
        check_automorphism(on, 3 + 2 * (uint32_t)random_below(1023), ALL_DEVICES);
    }
    rig_free(on);
}

static void automorphisms_at_every_size(void **state)
{
    for (unsigned log_n = HX_MIN_LOG_N + 1; log_n <= HX_MAX_LOG_N; log_n++) {
        rig *on = rig_create(log_n, word_bits_of(state), 3);
        check_automorphism(on, 3 + 2 * (uint32_t)random_below(on->params->n - 1), REAL_DEVICES);
        rig_free(on);
    }
}

static void automorphisms_of_shared_and_computed_values(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    const uint32_t left = rotation(on, 3), right = rotation(on, -3);
    mirror *m = mirror_create(on, 2);
    twin a = twin_input(m, ROWS);
    twin b = twin_input(m, hx_basis_range(1, 2));
    twin shared = twin_ntt(a);
    twin computed = twin_add(twin_multiply(shared, b), a);
    twin moved = twin_automorphism(computed, left);
    twin_output(twin_add(moved, computed));
    twin_output(twin_automorphism(moved, right));
    twin_output(twin_automorphism(twin_multiply(moved, b), conjugation(on)));
    twin_output(twin_subtract(twin_automorphism(shared, right), shared));
    twin_output(twin_inverse_ntt(twin_automorphism(shared, left)));
    twin_output(twin_automorphism(twin_inverse_ntt(b), left));
    mirror_check(m, word_bits_of(state) == 32 ? ALL_DEVICES : REAL_DEVICES);
    rig_free(on);
}

/* The planner follows automorphisms by recursion, so a chain of them must not stay a chain. */
static void automorphisms_in_a_long_chain(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    twin x = twin_input(m, ROWS);
    twin moved = twin_automorphism(x, rotation(on, 1));
    for (size_t i = 0; i < 512 * on->params->n / 2; i++) /* whole turns */
        moved.node = hx_graph_automorphism(m->graph, moved.node, rotation(on, 1));
    twin_output(moved);
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_both_word_sizes(transforms_evaluate_at_every_size),
        in_both_word_sizes(transforms_of_extreme_rows),
        in_both_word_sizes(arithmetic_around_transforms),
        in_both_word_sizes(transforms_outgrow_a_stage),
        in_both_word_sizes(automorphisms_of_inputs_and_transforms),
        in_both_word_sizes(automorphisms_at_every_size),
        in_both_word_sizes(automorphisms_of_shared_and_computed_values),
        in_words_of(32, automorphisms_in_a_long_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
