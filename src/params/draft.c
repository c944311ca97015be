#include "params/draft.h"

#include "params/bits.h"
#include "params/security.h"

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

unsigned hx_widest_prime_bits(unsigned word_bits, unsigned needed_bits)
{
    if (word_bits == 32)
        return 30;
    /* Residues below 2^50 can be multiplied in doubles, which AVX2 does faster than integers. */
    return needed_bits <= 50 ? 50 : 60;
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
