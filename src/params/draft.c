#include "params/draft.h"

#include "base/memory.h"
#include "math/modular.h"
#include "math/primes.h"
#include "params/bits.h"
#include "params/security.h"

#include <inttypes.h>

#define MAX_PRIME_BITS 60

/* A 32-bit prime that is 1 mod 2^16 has cheaper twiddles on a CPU. There are enough of them from
 * about 2^25 on. Rings below 2^12 are for tests, which should meet both kinds. */
#define ROUND_PRIME_RING 15U
#define MIN_ROUND_PRIME_BITS 24.5
#define MIN_ROUND_PRIME_LOG_N 12

hx_status hx_draft_check_ring(const hx_draft *draft)
{
    if (draft->log_n < HX_MIN_LOG_N || draft->log_n > HX_MAX_LOG_N)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: log_n is %u; choose %d to %d", draft->call,
                       draft->log_n, HX_MIN_LOG_N, HX_MAX_LOG_N);
    if (draft->word_bits != 32 && draft->word_bits != 64)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: word_bits is %u; choose 32 or 64", draft->call,
                       draft->word_bits);
    if (!hx_is_security_level(draft->security_bits))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: security_bits is %u; choose 128, 192 or 256",
                       draft->call, draft->security_bits);
    return HX_OK;
}

hx_status hx_draft_check_counts(const hx_draft *draft)
{
    if (draft->q_count > 0 && draft->special_count > 0 &&
        (uint64_t)draft->q_count + draft->special_count <= HX_MAX_PRIMES &&
        draft->digit_count <= HX_MAX_DIGITS && draft->depth <= HX_MAX_DEPTH)
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT,
                   "%s: there are %u + %u primes, %u digits and depth %u; Q and P each need a "
                   "prime, and the limits are %d primes, %d digits and depth %d",
                   draft->call, draft->q_count, draft->special_count, draft->digit_count,
                   draft->depth, HX_MAX_PRIMES, HX_MAX_DIGITS, HX_MAX_DEPTH);
}

static hx_status check_prime(const hx_draft *draft, unsigned id)
{
    uint64_t q = draft->primes[id];
    uint64_t twice_n = (uint64_t)2 << draft->log_n;
    unsigned widest = hx_widest_prime_bits(draft->word_bits, MAX_PRIME_BITS);
    bool too_wide = hx_bit_length(q) > widest;
    if (too_wide || q % twice_n != 1 || !hx_is_prime(q))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: modulus %u is %" PRIu64
                       "; it must be a prime below 2^%u that is 1 mod %" PRIu64 "%s",
                       draft->call, id, q, widest, twice_n,
                       too_wide && draft->word_bits == 32 ? ", unless word_bits is 64" : "");
    for (unsigned other = 0; other < id; other++)
        if (draft->primes[other] == q)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: primes %u and %u are both %" PRIu64 "; they must differ",
                           draft->call, other, id, q);
    return HX_OK;
}

hx_status hx_draft_check_primes(const hx_draft *draft)
{
    for (unsigned id = 0; id < draft->q_count + draft->special_count; id++)
        HX_TRY(check_prime(draft, id));
    return HX_OK;
}

unsigned hx_widest_prime_bits(unsigned word_bits, unsigned needed_bits)
{
    if (word_bits == 32)
        return 30;
    /* Residues below 2^50 can be multiplied in vectors, as doubles or 52-bit integers. */
    return needed_bits <= 50 ? 50 : 60;
}

unsigned hx_draft_prime_ring(const hx_draft *draft, double bits)
{
    bool is_round = draft->word_bits == 32 && draft->log_n >= MIN_ROUND_PRIME_LOG_N &&
                    bits >= MIN_ROUND_PRIME_BITS;
    return is_round ? HX_MAX(draft->log_n, ROUND_PRIME_RING) : draft->log_n;
}

void hx_draft_set_prime(hx_draft *draft, unsigned id, uint64_t prime)
{
    draft->primes[id] = prime;
    draft->bits[id] = hx_log2((double)prime);
}

double hx_draft_bits(const hx_draft *draft, hx_basis primes)
{
    double bits = 0;
    HX_FOR_EACH_PRIME (id, primes)
        bits += draft->bits[id];
    return bits;
}

double hx_draft_q_bits(const hx_draft *draft)
{
    return hx_draft_bits(draft, hx_basis_range(0, draft->q_count));
}
