/* From a draft to a parameter set: checks all that the layers above rely on, and derives the rest.
 */
#include "params/draft.h"

#include "base/memory.h"
#include "math/modular.h"
#include "math/primes.h"
#include "params/security.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

static hx_prime prime_of(const hx_params *params, uint64_t q)
{
    unsigned radix_bits = params->word_bits == 32 ? 32 : 62;
    return (hx_prime){
        .q = q, .root = hx_smallest_root(q, params->log_n), .r = ((uint64_t)1 << radix_bits) % q};
}

static hx_status check_bases(const hx_params *params, const hx_draft *draft)
{
    if (!hx_basis_equal(draft->levels[0], params->q))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: depth 0 must hold exactly the primes of Q",
                       draft->call);
    for (unsigned depth = 1; depth <= draft->depth; depth++)
        if (!hx_basis_within(draft->levels[depth], params->q))
            return hx_fail(HX_ERROR_ARGUMENT, "%s: depth %u holds a prime that is not in Q",
                           draft->call, depth);
    return HX_OK;
}

/* Above the last depth, the scale whose square rescales to the next depth's. */
static double derived_scale(const hx_params *params, unsigned depth, unsigned last_bits)
{
    const hx_level *level = &params->levels[depth];
    if (depth == params->depth)
        return ldexp(1, (int)HX_MIN(last_bits, INT16_MAX));
    return sqrt(hx_scale_by_primes(params, level[1].scale, level[0].primes, level[1].primes));
}

static hx_status set_level(hx_params *params, const hx_draft *draft, unsigned depth)
{
    hx_level *level = &params->levels[depth];
    level->primes = level->reachable = draft->levels[depth];
    level->bits = hx_product_bits(params, level->primes);
    if (depth < draft->depth) {
        const hx_level *next = level + 1;
        if (hx_scale_by_primes(params, 1, level->primes, next->primes) <= 1)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: the modulus must shrink from depth %u to depth %u", draft->call,
                           depth, depth + 1);
        level->reachable = hx_basis_union(level->primes, next->reachable);
    }
    double given = draft->scales[depth];
    if (given != 0 && (!isfinite(given) || given < 1))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: depth %u has scale %g, which must be finite and at least 1",
                       draft->call, depth, given);
    level->scale = given != 0 ? given : derived_scale(params, depth, draft->scale_bits);
    if (hx_scale_by_primes(params, level->scale, HX_NO_PRIMES, level->primes) >= 0.5)
        return hx_fail(
            HX_ERROR_ARGUMENT,
            "%s: depth %u has scale %g, which must be below half its modulus of %.1f bits",
            draft->call, depth, level->scale, hx_product_bits(params, level->primes));
    return HX_OK;
}

static hx_status check_digits(const hx_params *params, const char *call)
{
    double special_bits = hx_product_bits(params, params->special);
    hx_basis left = params->q;
    for (unsigned i = 0; i < params->digit_count; i++) {
        hx_basis digit = params->digits[i];
        if (hx_basis_is_empty(digit) || !hx_basis_within(digit, left))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: digit %u must hold primes of Q that no other digit has", call, i);
        double bits = hx_product_bits(params, digit);
        if (bits + HX_SPECIAL_MARGIN_BITS > special_bits)
            return hx_fail(
                HX_ERROR_ARGUMENT,
                "%s: digit %u has %.1f bits and P has %.1f; P must have at least %d more", call, i,
                bits, special_bits, HX_SPECIAL_MARGIN_BITS);
        left = hx_basis_minus(left, digit);
    }
    if (!hx_basis_is_empty(left))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: prime %u must be in a digit", call,
                       hx_basis_next(left, 0));
    return HX_OK;
}

static hx_status check_security(const hx_params *params, const hx_draft *draft)
{
    double bits = hx_params_modulus_bits(params);
    if (draft->insecure || bits <= hx_modulus_budget(draft->log_n, draft->security_bits))
        return HX_OK;
    return hx_refuse_modulus(draft->call, draft->log_n, draft->security_bits, bits,
                             "use fewer or smaller primes");
}

/* ---- The id ---- */

static void absorb(crypto_hash_sha256_state *hash, uint64_t number)
{
    unsigned char bytes[sizeof number];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
    (void)crypto_hash_sha256_update(hash, bytes, sizeof bytes);
}

static void absorb_basis(crypto_hash_sha256_state *hash, hx_basis basis)
{
    absorb(hash, hx_basis_count(basis));
    HX_FOR_EACH_PRIME (id, basis)
        absorb(hash, id);
}

/* A scale that could have been derived adds nothing, so that stating it gives the same id. */
static void absorb_scales(crypto_hash_sha256_state *hash, const hx_params *params,
                          unsigned last_bits)
{
    for (unsigned depth = 0; depth <= params->depth; depth++) {
        double scale = params->levels[depth].scale;
        if (scale == derived_scale(params, depth, last_bits))
            continue;
        uint64_t bits;
        memcpy(&bits, &scale, sizeof bits);
        absorb(hash, depth);
        absorb(hash, bits);
    }
}

/* The first 8 bytes of a SHA-256, which in libsodium needs no initialisation. Every number going in
 * or out is a little-endian 64-bit one. */
static uint64_t digest(const hx_params *params, const hx_draft *draft)
{
    unsigned last_bits = (unsigned)ilogb(params->levels[params->depth].scale);
    const unsigned header[] = {draft->log_n,         draft->word_bits, draft->q_count,
                               draft->special_count, draft->depth,     last_bits,
                               draft->digit_count};
    crypto_hash_sha256_state hash;
    (void)crypto_hash_sha256_init(&hash);
    for (size_t i = 0; i < HX_COUNT(header); i++)
        absorb(&hash, header[i]);
    for (unsigned id = 0; id < draft->q_count + draft->special_count; id++)
        absorb(&hash, draft->primes[id]);
    for (unsigned depth = 0; depth <= draft->depth; depth++)
        absorb_basis(&hash, draft->levels[depth]);
    for (unsigned digit = 0; digit < draft->digit_count; digit++)
        absorb_basis(&hash, draft->digits[digit]);
    absorb_scales(&hash, params, last_bits);

    unsigned char bytes[crypto_hash_sha256_BYTES];
    (void)crypto_hash_sha256_final(&hash, bytes);
    uint64_t id = 0;
    for (size_t i = 0; i < sizeof id; i++)
        id |= (uint64_t)bytes[i] << 8 * i;
    return HX_MAX(id, 1);
}

static hx_status build(hx_params *params, const hx_draft *draft)
{
    HX_TRY(hx_draft_check_ring(draft));
    HX_TRY(hx_draft_check_counts(draft));
    HX_TRY(hx_draft_check_primes(draft));
    params->log_n = draft->log_n;
    params->n = (size_t)1 << draft->log_n;
    params->word_bits = draft->word_bits;
    params->insecure = draft->insecure;
    params->q = hx_basis_range(0, draft->q_count);
    params->special = hx_basis_range(draft->q_count, draft->special_count);
    params->depth = draft->depth;
    params->levels = hx_allocate(draft->depth + 1, sizeof *params->levels);
    params->digit_count = draft->digit_count;
    params->digits = hx_duplicate(draft->digits, draft->digit_count, sizeof *params->digits);
    if (!params->levels || !params->digits)
        return hx_failure();

    for (unsigned id = 0; id < draft->q_count + draft->special_count; id++)
        params->primes[id] = prime_of(params, draft->primes[id]);
    HX_TRY(check_bases(params, draft));
    for (unsigned depth = draft->depth + 1; depth-- > 0;)
        HX_TRY(set_level(params, draft, depth));
    HX_TRY(check_digits(params, draft->call));
    params->id = digest(params, draft);
    return check_security(params, draft);
}

hx_params *hx_params_create(const hx_draft *draft)
{
    HX_AUTO hx_params *params = hx_object_create(&hx_params_class, sizeof *params);
    return params && build(params, draft) == HX_OK ? hx_take(&params) : NULL;
}
