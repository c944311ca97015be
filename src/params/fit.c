/* Finds the primes of a chain that has been laid out.
 *
 * No prime has exactly the size wanted, and each error moves the scales of the depths above. In
 * bits that dependence is linear. So this takes the primes nearest to each size, and a few spares,
 * and swaps pairs of them for as long as the scales come closer. */
#include "params/draft.h"

#include "base/memory.h"
#include "math/primes.h"
#include "params/bits.h"

#define PRIME_SIZES 4 /* in any one layout */
#define SPARES 8      /* of each size */

#define SHORTFALL_WEIGHT                                                     \
    64 /* a scale below the layout's costs precision; one above, only budget \
        */
#define HEADROOM_WEIGHT 0.125
#define LEAST_GAIN 1e-7 /* in squared bits */

#define MAX_SHORTFALL_BITS 1
#define MAX_EXCESS_BITS 4

typedef struct candidate {
    uint64_t prime;
    double bits;
} candidate;

/* Entry d of `errors` and of a row of `effects` is about the scale at depth d. The last scale is
 * exact, so the last entry is about the headroom instead. */
typedef struct fitting {
    unsigned entries;
    unsigned q_count, count;
    candidate candidates[HX_MAX_PRIMES + PRIME_SIZES * SPARES]; /* Q's, then the spares */
    double errors[HX_MAX_DEPTH + 1];
    double *effects; /* [q_count + 1, entries], per bit of a prime; the spares share the last row */
} fitting;

static double *effects_of(const fitting *fit, unsigned index)
{
    return fit->effects + (size_t)HX_MIN(index, fit->q_count) * fit->entries;
}

/* ---- The nearest primes ---- */

/* Walks outward from a target, in order of distance in bits. */
typedef struct search {
    double bits;
    unsigned log_n;
    uint64_t below, above, limit;
} search;

static search start_search(const hx_draft *draft, double bits, unsigned widest_bits)
{
    unsigned log_n = hx_draft_prime_ring(draft, bits);
    uint64_t limit = (uint64_t)1 << widest_bits;
    uint64_t target = HX_MIN(hx_number_of_bits(bits), limit);
    return (search){bits, log_n, hx_prime_below(target + 1, log_n), hx_prime_above(target, log_n),
                    limit};
}

/* 0 when there is none left. */
static uint64_t next_nearest(search *from)
{
    bool upward =
        from->above < from->limit &&
        (from->below == 0 || hx_log2((double)from->above * (double)from->below) < 2 * from->bits);
    uint64_t prime = upward ? from->above : from->below;
    if (upward)
        from->above = hx_prime_above(prime, from->log_n);
    else
        from->below = hx_prime_below(prime, from->log_n);
    return prime;
}

static bool is_taken(const fitting *fit, uint64_t prime)
{
    for (unsigned i = 0; i < fit->count; i++)
        if (fit->candidates[i].prime == prime)
            return true;
    return false;
}

static bool take_nearest(fitting *fit, search *from, unsigned index)
{
    for (uint64_t prime = next_nearest(from); prime != 0; prime = next_nearest(from))
        if (!is_taken(fit, prime)) {
            fit->candidates[index] = (candidate){prime, hx_log2((double)prime)};
            return true;
        }
    return false;
}

static bool gather_candidates(fitting *fit, const hx_draft *draft, unsigned widest_bits)
{
    search searches[PRIME_SIZES];
    unsigned sizes = 0;
    fit->count = fit->q_count;
    for (unsigned id = 0; id < draft->q_count; id++) {
        unsigned size = 0;
        while (size < sizes && searches[size].bits != draft->bits[id])
            size++;
        if (size == sizes)
            searches[sizes++] = start_search(draft, draft->bits[id], widest_bits);
        if (!take_nearest(fit, &searches[size], id))
            return false;
    }
    for (unsigned spare = 0; sizes > 0 && spare < HX_MAX(sizes, 2) * SPARES; spare++)
        if (take_nearest(fit, &searches[spare % sizes], fit->count))
            fit->count++;
    return true;
}

/* ---- Swaps ---- */

/* log scale[d] = (log scale[d + 1] + log modulus[d] - log modulus[d + 1]) / 2. */
static void measure_errors(fitting *fit, const hx_draft *draft)
{
    for (unsigned id = 0; id < draft->q_count; id++) {
        double *effects = effects_of(fit, id);
        double effect = 0;
        for (unsigned depth = draft->depth; depth-- > 0;) {
            effect += hx_basis_has(draft->levels[depth], id);
            effect -= hx_basis_has(draft->levels[depth + 1], id);
            effects[depth] = effect /= 2;
        }
        effects[draft->depth] = hx_basis_has(draft->levels[draft->depth], id) * HEADROOM_WEIGHT;
        for (unsigned entry = 0; entry < fit->entries; entry++)
            fit->errors[entry] += effects[entry] * (fit->candidates[id].bits - draft->bits[id]);
    }
}

static double cost(double error)
{
    return error * error * (error < 0 ? SHORTFALL_WEIGHT : 1);
}

static bool swap_if_better(fitting *fit, unsigned a, unsigned b)
{
    const double *effects_a = effects_of(fit, a);
    const double *effects_b = effects_of(fit, b);
    double growth = fit->candidates[b].bits - fit->candidates[a].bits;
    double errors[HX_MAX_DEPTH + 1];
    double gain = 0;
    for (unsigned entry = 0; entry < fit->entries; entry++) {
        errors[entry] = fit->errors[entry] + growth * (effects_a[entry] - effects_b[entry]);
        gain += cost(fit->errors[entry]) - cost(errors[entry]);
    }
    if (gain < LEAST_GAIN)
        return false;
    for (unsigned entry = 0; entry < fit->entries; entry++)
        fit->errors[entry] = errors[entry];
    candidate moved = fit->candidates[a];
    fit->candidates[a] = fit->candidates[b];
    fit->candidates[b] = moved;
    return true;
}

static void improve(fitting *fit)
{
    for (bool improved = true; improved;) {
        improved = false;
        for (unsigned a = 0; a < fit->q_count; a++)
            for (unsigned b = a + 1; b < fit->count; b++)
                improved |= swap_if_better(fit, a, b);
    }
}

static bool is_close_enough(const fitting *fit)
{
    unsigned last = fit->entries - 1;
    for (unsigned depth = 0; depth < last; depth++)
        if (fit->errors[depth] < -MAX_SHORTFALL_BITS || fit->errors[depth] > MAX_EXCESS_BITS)
            return false;
    return fit->errors[last] >= -MAX_SHORTFALL_BITS * HEADROOM_WEIGHT;
}

static hx_status refuse_scale(const hx_draft *draft)
{
    return hx_fail(HX_ERROR_ARGUMENT,
                   "%s: log_n %u has too few primes near 2^%.1f to hold a scale of 2^%u through "
                   "depth %u; lower depth, change scale_bits or chain, or use 64-bit words",
                   draft->call, draft->log_n, draft->bits[draft->q_count - 1], draft->scale_bits,
                   draft->depth);
}

hx_status hx_fit_primes(hx_draft *draft, unsigned widest_bits)
{
    fitting fit = {.entries = draft->depth + 1, .q_count = draft->q_count};
    HX_LOCAL double *effects =
        hx_allocate(((size_t)fit.q_count + 1) * fit.entries, sizeof *effects);
    if (!effects)
        return hx_failure();
    fit.effects = effects;
    if (!gather_candidates(&fit, draft, widest_bits))
        return refuse_scale(draft);
    measure_errors(&fit, draft);
    improve(&fit);
    if (!is_close_enough(&fit))
        return refuse_scale(draft);
    for (unsigned id = 0; id < draft->q_count; id++)
        hx_draft_set_prime(draft, id, fit.candidates[id].prime);
    return HX_OK;
}
