/* Lifts and roundings against the oracle, on the inputs that strain them most. */
#include "support/mirror.h"

#define PRIMES 72

/* A lift of the rows `over`, unless it is rounded. */
typedef struct change {
    bool rounded;
    hx_division division;
    hx_basis targets;
} change;

typedef enum fusion {
    ALONE = 0,
    AFTER_INVERSE = 1,
    BEFORE_FORWARD = 2,
    BETWEEN_BOTH = 3
} fusion;

/* The sum of y[i] * D/q[i], with each y[i] as large as can be and of the sign of weights[i]. */
static void extreme_terms(mpz_t out, const oracle_ring *ring, hx_basis sources,
                          const int64_t *weights)
{
    mpz_t term;
    mpz_init(term);
    mpz_set_ui(out, 0);
    HX_FOR_EACH_PRIME (id, sources) {
        oracle_product(term, ring, oracle_basis_of(sources) & ~ORACLE_PRIME(id));
        mpz_mul_si(term, term, *weights++ < 0 ? -1 : 1);
        mpz_addmul_ui(out, term, ring->primes[id] / 2);
    }
    mpz_clear(term);
}

/* Residues with extreme terms, residues near D/2 where the fixed point decides, small residues and
 * random ones, with both signs. The library's tables only say which terms add up the worst. */
static oracle_poly *hard_residues(oracle_ring *ring, hx_basis sources, const hx_lift *tables,
                                  unsigned group)
{
    static const int64_t all_positive[PRIMES];
    oracle_poly *x = random_poly(ring, oracle_basis_of(sources));
    mpz_t half;
    mpz_init(half);
    mpz_fdiv_q_2exp(half, x->modulus, 1);
    size_t bits = mpz_sizeinbase(half, 2);
    for (size_t k = 0; k < ring->n; k++) {
        size_t turn = k / 2;
        if (turn < tables->target_count) {
            extreme_terms(x->at[k], ring, sources,
                          tables->targets[turn].weights + tables->groups[group].first_term);
        } else if (turn == tables->target_count) {
            extreme_terms(x->at[k], ring, sources, all_positive);
        } else if (turn % 4 == 0) {
            random_integer(x->at[k], turn % 8 ? bits - random_below(HX_MIN(bits, 70)) : turn % 3);
            mpz_add(x->at[k], x->at[k], half);
        } else if (turn % 16 == 1) {
            mpz_set_ui(x->at[k], random_below(3));
        }
        mpz_mul_si(x->at[k], x->at[k], k % 2 ? -1 : 1);
        mpz_mod(x->at[k], x->at[k], x->modulus);
    }
    mpz_clear(half);
    return x;
}

/* x = r + P*t/A, where r and t are hard. It is in Montgomery form. */
static const oracle_poly *hard_input(const rig *on, const change *c)
{
    oracle_ring *ring = on->oracle;
    oracle_basis special = oracle_basis_of(c->division.special);
    oracle_basis all = special | oracle_basis_of(c->division.over);
    HX_AUTO hx_lift *tables = c->rounded
                                  ? hx_lift_rounding(on->params, &c->division, c->targets, false)
                                  : hx_lift_digit(on->params, c->division.over, c->targets, false);
    assert_made(tables);
    const oracle_poly *t = hard_residues(ring, c->division.over, tables, tables->group_count - 1);

    mpz_t factor, p;
    mpz_inits(factor, p, NULL);
    oracle_product(factor, ring, oracle_basis_of(c->division.times));
    mpz_invert(factor, factor, t->modulus);
    oracle_product(p, ring, special);
    mpz_mul(factor, factor, p);
    const oracle_poly *x = oracle_on(oracle_times(t, factor), all);
    mpz_clears(factor, p, NULL);
    if (special)
        x = oracle_add(
            x, oracle_remainder(hard_residues(ring, c->division.special, tables, 0), special, all));
    return oracle_times_radix(x, 1);
}

static void check_change(const rig *on, change c, fusion fused, reach how_far)
{
    mirror *m = mirror_create(on, 1);
    hx_basis sources = hx_basis_union(c.division.special, c.division.over);
    const oracle_poly *input = hard_input(on, &c);
    twin x = fused & AFTER_INVERSE
                 ? twin_inverse_ntt(twin_broadcast(m, sources, oracle_transform(input)))
                 : twin_broadcast(m, sources, input);
    twin y = c.rounded ? twin_rounding(x, c.division, c.targets) : twin_lift(x, sources, c.targets);
    twin_output(fused & BEFORE_FORWARD ? twin_ntt(y) : y);
    mirror_check(m, how_far);
}

/* The sources are the largest primes but one. The targets are of every size, and include the
 * primes that a division brings in. */
static change change_of(bool rounded, unsigned special, unsigned over, unsigned times)
{
    return (change){
        .rounded = rounded,
        .division = {.over = hx_basis_range(LARGEST_PRIME + 1, over),
                     .special = hx_basis_range(LARGEST_PRIME + 1 + over, special),
                     .times = hx_basis_range(MIDDLING_PRIME, times)},
        .targets = hx_basis_union(hx_basis_range(0, 3), hx_basis_range(PRIMES - 2, 2)),
    };
}

/* Both sides of every point where a sum is folded or would overflow. */
static const unsigned source_counts[] = {1,  2,  3,  4,  5,  8,  12, 16, 17,
                                         19, 20, 21, 24, 25, 41, 45, 64};

static void lifts_of_every_length(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (unsigned i = 0; i < HX_COUNT(source_counts); i++)
        check_change(on, change_of(false, 0, source_counts[i], 0), ALONE,
                     source_counts[i] == 45 ? ALL_DEVICES : REAL_DEVICES);
    rig_free(on);
}

static void roundings_of_every_length(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (unsigned i = 0; i < HX_COUNT(source_counts); i++)
        check_change(on, change_of(true, 0, source_counts[i], i % 3), ALONE, REAL_DEVICES);
    rig_free(on);
}

static void merged_divisions_of_every_length(void **state)
{
    const unsigned counts[][2] = {{1, 1},  {1, 3},  {3, 1},  {4, 4},  {11, 3}, {15, 4},
                                  {18, 1}, {19, 2}, {20, 1}, {25, 4}, {2, 25}, {45, 21}};
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (unsigned i = 0; i < HX_COUNT(counts); i++)
        check_change(on, change_of(true, counts[i][0], counts[i][1], i % 3), ALONE,
                     counts[i][0] == 45 ? ALL_DEVICES : REAL_DEVICES);
    rig_free(on);
}

static void sources_of_unlike_sizes(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (unsigned first = 0; first < 2; first++) {
        for (unsigned count = 1; count <= 4; count++) {
            hx_basis mixed = hx_basis_range(first, count), large = hx_basis_range(63, 2);
            hx_basis targets = hx_basis_range(5, 3), times = hx_basis_range(7, 2);
            check_change(on, (change){false, {.over = mixed}, targets}, ALONE, REAL_DEVICES);
            check_change(on, (change){true, {.over = mixed}, targets}, ALONE, REAL_DEVICES);
            check_change(on, (change){true, {mixed, large, times}, targets}, ALONE, REAL_DEVICES);
            check_change(on, (change){true, {large, mixed, times}, targets}, ALONE, REAL_DEVICES);
        }
    }
    rig_free(on);
}

static void one_target_and_many(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (unsigned count = 1; count <= 64; count *= 4) {
        change c = change_of(true, 2, 3, 0);
        c.targets = hx_basis_range(8, count);
        check_change(on, c, BETWEEN_BOTH, REAL_DEVICES);
    }
    rig_free(on);
}

static void fused_with_transforms(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (fusion fused = AFTER_INVERSE; fused <= BETWEEN_BOTH; fused++) {
        check_change(on, change_of(false, 0, 1, 0), fused, REAL_DEVICES);
        check_change(on, change_of(false, 0, 25, 0), fused, REAL_DEVICES);
        check_change(on, change_of(true, 0, 3, 2), fused, REAL_DEVICES);
        check_change(on, change_of(true, 0, 45, 0), fused, REAL_DEVICES);
        check_change(on, change_of(true, 3, 4, 2), fused, ALL_DEVICES);
    }
    rig_free(on);
}

static void fused_in_larger_rings(void **state)
{
    for (unsigned log_n = 11; log_n <= 14; log_n++) {
        rig *on = rig_create(log_n, word_bits_of(state), 7);
        change c = change_of(true, 2, 2, 1);
        c.targets = hx_basis_range(0, 3);
        check_change(on, c, BETWEEN_BOTH, REAL_DEVICES);
        rig_free(on);
    }
}

/* The shape of a key switch: more digits than one stage has jobs, of unequal sizes, in a batch. */
static void digits_share_their_stages(void **state)
{
    const unsigned digit_count = HX_MAX_STAGE_JOBS + 2, q_count = digit_count + 5;
    rig *on = rig_create(10, word_bits_of(state), q_count + 2);
    hx_basis q = hx_basis_range(0, q_count), special = hx_basis_range(q_count, 2);
    hx_basis all = hx_basis_union(q, special);
    mirror *m = mirror_create(on, 2);
    twin x = twin_input(m, q);
    twin coefficients = twin_inverse_ntt(x);
    twin sum = twin_restrict(x, HX_NO_PRIMES);
    for (unsigned g = 0; g < digit_count; g++) {
        hx_basis digit = hx_basis_common(q, hx_basis_with(hx_basis_range(g, 1), g + digit_count));
        twin lifted = twin_ntt(twin_lift(coefficients, digit, hx_basis_minus(all, digit)));
        lifted = twin_add(lifted, twin_restrict(x, digit));
        twin key = twin_broadcast(m, all, random_poly(on->oracle, oracle_basis_of(all)));
        sum = twin_add(sum, twin_multiply(lifted, key));
    }
    twin rounding = twin_rounding(twin_inverse_ntt(sum), (hx_division){.over = special}, q);
    twin quotient = twin_scale(sum, (hx_factor){.integer = 1, .over = special});
    twin_output(twin_add(quotient, twin_ntt(rounding)));
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_both_word_sizes(lifts_of_every_length),
        in_both_word_sizes(roundings_of_every_length),
        in_both_word_sizes(merged_divisions_of_every_length),
        in_both_word_sizes(sources_of_unlike_sizes),
        in_both_word_sizes(one_target_and_many),
        in_both_word_sizes(fused_with_transforms),
        in_both_word_sizes(fused_in_larger_rings),
        in_both_word_sizes(digits_share_their_stages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
