/* A caller's own primes and groups, as a draft. */
#include "params/draft.h"

#include "base/memory.h"
#include "params/security.h"

#include <string.h>

static const char call[] = "params_from_chain";

static hx_status read_primes(hx_draft *draft, const hx_chain *chain)
{
    if (!hx_check_pointer(call, "the list of primes", chain->primes) ||
        !hx_check_pointer(call, "the list of special primes", chain->special_primes))
        return hx_failure();
    memcpy(draft->primes, chain->primes, draft->q_count * sizeof(uint64_t));
    memcpy(draft->primes + draft->q_count, chain->special_primes,
           draft->special_count * sizeof(uint64_t));
    HX_TRY(hx_draft_check_primes(draft));
    for (unsigned id = 0; id < draft->q_count + draft->special_count; id++)
        hx_draft_set_prime(draft, id, draft->primes[id]);
    return HX_OK;
}

static hx_status read_sets(const hx_draft *draft, const char *what, const hx_prime_set *sets,
                           unsigned count, hx_basis *bases)
{
    for (unsigned i = 0; i < count; i++) {
        if (!sets[i].ids || sets[i].count == 0)
            return hx_fail(HX_ERROR_ARGUMENT, "%s: %s %u is empty; give it a prime", call, what, i);
        for (size_t k = 0; k < sets[i].count; k++) {
            size_t id = sets[i].ids[k];
            if (id >= draft->q_count)
                return hx_fail(HX_ERROR_ARGUMENT,
                               "%s: %s %u lists %zu; the ids of Q's primes are 0 to %u", call, what,
                               i, id, draft->q_count - 1);
            if (hx_basis_has(bases[i], (unsigned)id))
                return hx_fail(HX_ERROR_ARGUMENT, "%s: %s %u lists prime %zu twice", call, what, i,
                               id);
            bases[i] = hx_basis_with(bases[i], (unsigned)id);
        }
    }
    return HX_OK;
}

static hx_status read_levels(hx_draft *draft, const hx_chain *chain)
{
    if (chain->depths)
        return read_sets(draft, "depth", chain->depths, draft->depth + 1, draft->levels);
    if (draft->depth >= draft->q_count)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: depth is %u, but %u primes allow at most %u rescales of one prime each",
                       call, draft->depth, draft->q_count, draft->q_count - 1);
    for (unsigned depth = 0; depth <= draft->depth; depth++)
        draft->levels[depth] = hx_basis_range(0, draft->q_count - depth);
    return HX_OK;
}

/* Where P covers no split, the finest one is left for the constructor to refuse. */
static hx_status read_digits(hx_draft *draft, const hx_chain *chain)
{
    if (chain->digits && chain->digit_count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: digits are listed, so set digit_count", call);
    if (chain->digit_count > draft->q_count)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: digit_count is %u; choose 1 to %u", call,
                       chain->digit_count, draft->q_count);
    if (chain->digits)
        return read_sets(draft, "digit", chain->digits, chain->digit_count, draft->digits);
    double special_bits =
        hx_draft_bits(draft, hx_basis_range(draft->q_count, draft->special_count));
    unsigned most = chain->digit_count ? chain->digit_count : draft->q_count;
    for (unsigned count = HX_MAX(chain->digit_count, 1); count <= most; count++)
        if (hx_split_digits(draft, count) <= special_bits)
            break;
    return HX_OK;
}

static hx_status read_chain(hx_draft *draft, const hx_chain *chain)
{
    HX_TRY(hx_draft_check_ring(draft));
    HX_TRY(hx_draft_check_counts(draft));
    HX_TRY(read_primes(draft, chain));
    HX_TRY(read_levels(draft, chain));
    if (chain->scales)
        memcpy(draft->scales, chain->scales, (draft->depth + 1) * sizeof(double));
    return read_digits(draft, chain);
}

hx_params *hx_params_from_chain(const hx_chain *chain)
{
    hx_chain read;
    if (hx_read_options(call, chain, &read, sizeof read) != HX_OK)
        return NULL;
    hx_draft draft = {
        .call = call,
        .log_n = read.log_n,
        .word_bits = read.word_bits ? read.word_bits : HX_DEFAULT_WORD_BITS,
        .security_bits = read.security_bits ? read.security_bits : HX_DEFAULT_SECURITY_BITS,
        .insecure = read.insecure,
        .q_count = read.prime_count,
        .special_count = read.special_count,
        .depth = read.depth,
        .scale_bits = read.scale_bits ? read.scale_bits : HX_DEFAULT_SCALE_BITS,
        .digit_count = read.digit_count,
    };
    return read_chain(&draft, &read) == HX_OK ? hx_params_create(&draft) : NULL;
}
