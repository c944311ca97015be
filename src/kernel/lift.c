#include "kernel/lift.h"

#include "math/modular.h"

/* With F = word bits - 6 + b, for a smallest prime of b bits, a reciprocal is at most
 * 2^(word bits - 5), and 256 products with terms still fit a signed wide word. */
#define FIXED_POINT_MARGIN 6

static void destroy_lift(void *object)
{
    hx_lift *lift = object;
    hx_free(lift->sources);
    hx_free(lift->targets);
    hx_free(lift->weights);
}

static const hx_class lift_class = {.name = "hx_lift", .destroy = destroy_lift};

static int64_t *weights_of(const hx_lift *lift, const hx_lift_row *row)
{
    return lift->weights + (row->weights - lift->weights);
}

/* Lays out the rows, with every number that depends on the primes alone. */
static hx_lift *allocate_lift(const hx_params *params, const hx_basis *groups, unsigned group_count,
                              bool rounded, hx_basis targets)
{
    HX_AUTO hx_lift *lift = hx_object_create(&lift_class, sizeof *lift);
    if (!lift)
        return NULL;
    lift->group_count = group_count;
    for (unsigned g = 0; g < group_count; g++)
        lift->source_count += hx_basis_count(groups[g]);
    lift->term_count = lift->source_count + (rounded ? group_count : 0);
    lift->target_count = hx_basis_count(targets);
    lift->sources = hx_allocate(lift->source_count, sizeof *lift->sources);
    lift->targets = hx_allocate(lift->target_count, sizeof *lift->targets);
    lift->weights =
        hx_allocate((size_t)(lift->source_count + lift->target_count) * lift->term_count,
                    sizeof *lift->weights);
    if (!lift->sources || !lift->targets || !lift->weights)
        return NULL;

    const int64_t *weights = lift->weights;
    for (unsigned g = 0, placed = 0; g <= group_count; g++) {
        bool is_targets = g == group_count;
        hx_basis primes = is_targets ? targets : groups[g];
        hx_lift_row *row = is_targets ? lift->targets : &lift->sources[placed];
        if (!is_targets)
            lift->groups[g] = (hx_lift_group){.sources = row,
                                              .source_count = hx_basis_count(primes),
                                              .first_term = placed + (rounded ? g : 0)};
        HX_FOR_EACH_PRIME (id, primes) {
            const hx_prime *prime = &params->primes[id];
            *row++ = (hx_lift_row){id, hx_mod_centre(prime->r, prime->q), weights, 0, 0};
            weights += lift->term_count;
        }
        placed += hx_basis_count(primes);
    }
    return hx_take(&lift);
}

static void set_reciprocals(hx_lift *lift, const hx_params *params, hx_lift_group *group)
{
    hx_lift_row *sources = lift->sources + (group->sources - lift->sources);
    uint64_t smallest = UINT64_MAX;
    for (unsigned k = 0; k < group->source_count; k++)
        smallest = HX_MIN(smallest, params->primes[sources[k].prime].q);
    group->shift = params->word_bits - FIXED_POINT_MARGIN + hx_bit_length(smallest);
    for (unsigned k = 0; k < group->source_count; k++)
        sources[k].reciprocal =
            (int64_t)(((__uint128_t)1 << group->shift) / params->primes[sources[k].prime].q);
}

/* Sets the row's weights for one group's terms, so that they add `factor` times the group's lift
 * or remainder: D/q[k] for each source, and -D for the rounding term. */
static void weigh_group(const hx_lift *lift, const hx_params *params, const hx_lift_group *group,
                        const hx_lift_row *row, uint64_t factor)
{
    uint64_t q = params->primes[row->prime].q;
    int64_t *weights = weights_of(lift, row) + group->first_term;
    /* D/q[k] is the product of the primes before k and of those after it. */
    uint64_t before[HX_MAX_PRIMES + 1] = {hx_mod_multiply(factor, params->primes[row->prime].r, q)};
    for (unsigned k = 0; k < group->source_count; k++)
        before[k + 1] = hx_mod_multiply(before[k], params->primes[group->sources[k].prime].q, q);
    uint64_t after = 1;
    for (unsigned k = group->source_count; k-- > 0;) {
        weights[k] = hx_mod_centre(hx_mod_multiply(before[k], after, q), q);
        after = hx_mod_multiply(after, params->primes[group->sources[k].prime].q, q);
    }
    if (group->shift > 0)
        weights[group->source_count] = -hx_mod_centre(before[group->source_count], q);
}

/* product(times) / product(over), modulo the prime `id`, which is left out of `over`. */
static uint64_t ratio(const hx_params *params, hx_basis times, hx_basis over, unsigned id)
{
    uint64_t q = params->primes[id].q;
    uint64_t divisor = hx_product_mod(params, hx_basis_minus(over, hx_basis_range(id, 1)), id);
    return hx_mod_multiply(hx_product_mod(params, times, id), hx_mod_inverse(divisor, q), q);
}

/* The source arrives times R, which the reduction takes off, and perhaps times N. */
static void normalize(hx_lift_row *source, const hx_params *params, uint64_t factor, bool times_n)
{
    uint64_t q = params->primes[source->prime].q;
    uint64_t one_over_n = q - (q - 1) / params->n;
    source->normalizer =
        hx_mod_centre(times_n ? hx_mod_multiply(factor, one_over_n, q) : factor, q);
}

hx_lift *hx_lift_digit(const hx_params *params, hx_basis sources, hx_basis targets, bool times_n)
{
    hx_lift *lift = allocate_lift(params, &sources, 1, false, targets);
    if (!lift)
        return NULL;
    for (unsigned k = 0; k < lift->source_count; k++) {
        hx_lift_row *source = &lift->sources[k];
        normalize(source, params, ratio(params, HX_NO_PRIMES, sources, source->prime), times_n);
    }
    for (unsigned t = 0; t < lift->target_count; t++) {
        const hx_lift_row *target = &lift->targets[t];
        weigh_group(lift, params, &lift->groups[0], target, params->primes[target->prime].r);
    }
    return lift;
}

/* With r = rem_P(x) and t = rem_D(A*(x - r)/P), the rounding is -r*A/(P*D) - t/D. */
hx_lift *hx_lift_rounding(const hx_params *params, const hx_division *division, hx_basis targets,
                          bool times_n)
{
    bool has_special = !hx_basis_is_empty(division->special);
    hx_basis groups[HX_LIFT_GROUPS] = {division->special, division->over};
    hx_basis divisor = hx_basis_union(division->special, division->over);
    hx_lift *lift =
        allocate_lift(params, has_special ? groups : groups + 1, 1 + has_special, true, targets);
    if (!lift)
        return NULL;
    for (unsigned g = 0; g < lift->group_count; g++)
        set_reciprocals(lift, params, &lift->groups[g]);
    const hx_lift_group *r_terms = has_special ? &lift->groups[0] : NULL;
    const hx_lift_group *t_terms = &lift->groups[lift->group_count - 1];

    for (unsigned k = 0; k < lift->source_count; k++) {
        hx_lift_row *source = &lift->sources[k];
        unsigned id = source->prime;
        bool of_t = hx_basis_has(division->over, id);
        uint64_t factor = of_t ? ratio(params, division->times, divisor, id)
                               : ratio(params, HX_NO_PRIMES, division->special, id);
        normalize(source, params, factor, times_n);
        if (of_t && r_terms)
            weigh_group(lift, params, r_terms, source, hx_mod_negate(factor, params->primes[id].q));
    }
    for (unsigned t = 0; t < lift->target_count; t++) {
        const hx_lift_row *target = &lift->targets[t];
        const hx_prime *prime = &params->primes[target->prime];
        uint64_t minus_r = prime->q - prime->r;
        uint64_t over_d = ratio(params, HX_NO_PRIMES, division->over, target->prime);
        weigh_group(lift, params, t_terms, target, hx_mod_multiply(minus_r, over_d, prime->q));
        if (!r_terms)
            continue;
        uint64_t a_over_pd = ratio(params, division->times, divisor, target->prime);
        weigh_group(lift, params, r_terms, target, hx_mod_multiply(minus_r, a_over_pd, prime->q));
    }
    return lift;
}
