/* The layout of a chain: how many primes it has, of what sizes, and which depths hold them. Ids are
 * given out from the last depth upward, so the longest-lived primes come first. */
#include "params/draft.h"

#include "base/memory.h"
#include "params/raising.h"

/* Narrower primes waste too much of a word, and large rings have too few of them. */
#define NARROWEST_NESTED_BITS 25

/* There are about four primes within half a bit of 2^(log_n + 7), and half as many per bit less. */
#define SPARSE_PRIME_BITS 7

#define MIN_LARGE_UNITS 4
#define MAX_LARGE_UNITS 8
#define MAX_NESTED_TOP 2

static hx_status refuse_length(const hx_draft *draft, const hx_config *config, unsigned count)
{
    return hx_fail(HX_ERROR_ARGUMENT,
                   "%s: depth %u at scale 2^%u with %u bits of headroom needs %u primes, but Q and "
                   "P share %d ids; lower depth or headroom_bits, or use 64-bit words",
                   draft->call, config->depth, config->scale_bits, config->headroom_bits, count,
                   HX_MAX_PRIMES);
}

/* By how many bits a bootstrap's divisors exceed the scale. The transform to the slots and the
 * reduction work on numbers that are far larger than the message. */
#define TO_SLOTS_EXTRA_BITS 10
#define REDUCTION_EXTRA_BITS 20

/* What two special primes of 30 bits, or one of 60, are sure to cover. */
#define LARGEST_RAISED_BITS 55.5

static unsigned last_depth(const hx_config *config)
{
    return config->depth + (config->bootstrapping ? HX_BOOTSTRAP_DEPTHS : 0);
}

static unsigned divisor_bits(const hx_config *config, unsigned depth)
{
    if (!config->bootstrapping || depth >= HX_TRANSFORM_DEPTHS + HX_REDUCTION_DEPTHS)
        return config->scale_bits;
    return config->scale_bits +
           (depth < HX_TRANSFORM_DEPTHS ? TO_SLOTS_EXTRA_BITS : REDUCTION_EXTRA_BITS);
}

unsigned hx_widest_bits_of(const hx_config *config)
{
    return hx_widest_prime_bits(config->word_bits, config->bootstrapping
                                                       ? (unsigned)LARGEST_RAISED_BITS
                                                       : config->scale_bits);
}

/* The last depth holds a scaled message and its sign. */
static unsigned base_bits(const hx_config *config)
{
    return config->scale_bits + config->headroom_bits + 1;
}

static unsigned rows_for(const hx_config *config, unsigned bits)
{
    return (unsigned)hx_divide_up(bits, hx_widest_bits_of(config));
}

/* ---- Nested chains ---- */

static hx_status lay_out_nested(hx_draft *draft, const hx_config *config)
{
    unsigned count = 0;
    for (unsigned depth = draft->depth + 1; depth-- > 0;) {
        unsigned bits = depth == draft->depth ? base_bits(config) : divisor_bits(config, depth);
        unsigned group = rows_for(config, bits);
        for (unsigned id = count; id < HX_MIN(count + group, HX_MAX_PRIMES); id++)
            draft->bits[id] = (double)bits / group;
        count += group;
        draft->levels[depth] = hx_basis_range(0, HX_MIN(count, HX_MAX_PRIMES));
    }
    draft->q_count = count;
    return count < HX_MAX_PRIMES ? HX_OK : refuse_length(draft, config, count);
}

/* ---- Exchanging chains ----
 *
 * Sizes are counted in units. A large prime has m of them and a small one m - 1, so a modulus of u
 * units is (-u mod m) small primes and the rest large. Each depth has its divisor's units more than
 * the next. For a scale of 2^40 the unit is 5 bits, m is 6 and a divisor has 8 units. */

typedef struct mix {
    unsigned large, small;
} mix;

typedef struct exchange {
    const hx_config *config;
    unsigned m;
    unsigned scale; /* in units */
    double unit_bits;
    bool brings_primes_in;
    mix mixes[HX_MAX_DEPTH + 1];
} exchange;

static unsigned units_of(mix primes, unsigned m)
{
    return primes.large * m + primes.small * (m - 1);
}

/* False where the small primes alone are too many units. */
static bool mix_for(unsigned units, unsigned m, mix *primes)
{
    primes->small = (m - units % m) % m;
    if (primes->small * (m - 1) > units)
        return false;
    primes->large = (units - primes->small * (m - 1)) / m;
    return true;
}

static unsigned units_for(const exchange *chain, unsigned bits)
{
    return (unsigned)hx_divide_up((size_t)bits * chain->scale, chain->config->scale_bits);
}

static unsigned divisor_units(const exchange *chain, unsigned depth)
{
    return units_for(chain, divisor_bits(chain->config, depth));
}

/* Depths `first` to `last`, where the last has `units`. */
static bool mix_depths(exchange *chain, unsigned first, unsigned last, unsigned units)
{
    for (unsigned depth = last + 1; depth-- > first;) {
        units += depth < last ? divisor_units(chain, depth) : 0;
        if (!mix_for(units, chain->m, &chain->mixes[depth]))
            return false;
    }
    return true;
}

/* Keys cover every prime anyway, so the `top` first depths hold all the primes of deeper ones. That
 * makes their divisors and scales larger than the rest. */
static void nest_top(exchange *chain, unsigned top, unsigned last)
{
    mix all = chain->mixes[last];
    for (unsigned depth = last; depth-- > 0;) {
        mix *here = &chain->mixes[depth];
        mix next = chain->mixes[depth + 1];
        if (depth < top) {
            while (units_of(all, chain->m) < units_of(next, chain->m) + divisor_units(chain, depth))
                all.small++;
            *here = all;
        }
        chain->brings_primes_in |= next.large > here->large || next.small > here->small;
        all = (mix){HX_MAX(all.large, here->large), HX_MAX(all.small, here->small)};
    }
}

static exchange plan_exchange(const hx_config *config, unsigned m, unsigned top)
{
    exchange chain = {.config = config, .m = m, .scale = rows_for(config, config->scale_bits * m)};
    chain.unit_bits = (double)config->scale_bits / chain.scale;
    unsigned last = last_depth(config), base = units_for(&chain, base_bits(config));
    top = HX_MIN(top, last);
    while (!mix_depths(&chain, top, last, base))
        base++;
    nest_top(&chain, top, last);
    return chain;
}

static unsigned prime_count(const exchange *chain)
{
    return chain->mixes[0].large + chain->mixes[0].small;
}

static double modulus_bits(const exchange *chain)
{
    return units_of(chain->mixes[0], chain->m) * chain->unit_bits;
}

/* A last modulus that comes out larger than was asked for may be too much for a temporary secret.
 */
static bool can_raise(const exchange *chain)
{
    const hx_config *config = chain->config;
    double bits = units_of(chain->mixes[last_depth(config)], chain->m) * chain->unit_bits;
    return !config->bootstrapping || bits <= HX_MAX(base_bits(config), LARGEST_RAISED_BITS);
}

static bool is_better(const exchange *a, const exchange *b, const hx_config *config)
{
    if (config->chain == HX_CHAIN_EXCHANGING && a->brings_primes_in != b->brings_primes_in)
        return a->brings_primes_in;
    if (prime_count(a) != prime_count(b))
        return prime_count(a) < prime_count(b);
    return modulus_bits(a) < modulus_bits(b);
}

/* The first `count` primes of one size, whose ids so far are in `ids`. New ones join Q. */
static hx_basis take_primes(hx_draft *draft, hx_basis *ids, unsigned count, double bits)
{
    while (hx_basis_count(*ids) < count) {
        draft->bits[draft->q_count] = bits;
        *ids = hx_basis_with(*ids, draft->q_count++);
    }
    hx_basis taken = HX_NO_PRIMES;
    HX_FOR_EACH_PRIME (id, *ids)
        if (hx_basis_row(*ids, id) < count)
            taken = hx_basis_with(taken, id);
    return taken;
}

static void number_primes(hx_draft *draft, const exchange *chain)
{
    double large_bits = chain->m * chain->unit_bits;
    double small_bits = (chain->m - 1) * chain->unit_bits;
    hx_basis large_ids = HX_NO_PRIMES;
    hx_basis small_ids = HX_NO_PRIMES;
    draft->q_count = 0;
    for (unsigned depth = draft->depth + 1; depth-- > 0;) {
        hx_basis large = take_primes(draft, &large_ids, chain->mixes[depth].large, large_bits);
        hx_basis small = take_primes(draft, &small_ids, chain->mixes[depth].small, small_bits);
        draft->levels[depth] = hx_basis_union(large, small);
    }
}

static hx_status lay_out_exchanging(hx_draft *draft, const hx_config *config)
{
    exchange best = {0};
    for (unsigned m = MIN_LARGE_UNITS; m <= MAX_LARGE_UNITS; m++)
        for (unsigned top = 1; top <= MAX_NESTED_TOP; top++) {
            exchange chain = plan_exchange(config, m, top);
            if ((m - 1) * chain.unit_bits >= config->log_n + SPARSE_PRIME_BITS &&
                can_raise(&chain) && (best.m == 0 || is_better(&chain, &best, config)))
                best = chain;
        }
    if (best.m == 0)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: log_n %u has too few small primes for an exchanging chain at scale "
                       "2^%u; change scale_bits, ask for a nested chain, or use 64-bit words",
                       draft->call, config->log_n, config->scale_bits);
    if (prime_count(&best) >= HX_MAX_PRIMES)
        return refuse_length(draft, config, prime_count(&best));
    number_primes(draft, &best);
    return HX_OK;
}

hx_status hx_lay_out_chain(hx_draft *draft, const hx_config *config)
{
    /* A bootstrap's divisors differ, so nesting them would take too many small 32-bit primes. */
    bool nests_well =
        config->bootstrapping
            ? config->word_bits == 64
            : config->scale_bits >= NARROWEST_NESTED_BITS * rows_for(config, config->scale_bits);
    bool nested =
        config->chain == HX_CHAIN_AUTOMATIC ? nests_well : config->chain == HX_CHAIN_NESTED;
    draft->depth = last_depth(config);
    draft->scale_bits = config->scale_bits;
    return nested ? lay_out_nested(draft, config) : lay_out_exchanging(draft, config);
}
