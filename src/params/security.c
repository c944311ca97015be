#include "params/security.h"

#include "base/memory.h"
#include "params/params.h"

#include <math.h>
#include <stdio.h>

/* "Security Guidelines for Implementing Homomorphic Encryption", IACR ePrint 2024/463. */
static const struct {
    unsigned security_bits;
    unsigned budgets[HX_MAX_LOG_N - HX_MIN_LOG_N + 1];
} levels[] = {
    {256, {0, 27, 56, 114, 230, 462, 929, 1866}},
    {192, {0, 36, 73, 147, 297, 597, 1199, 2411}},
    {128, {26, 53, 106, 214, 430, 868, 1747, 3523}},
};

bool hx_is_security_level(unsigned security_bits)
{
    return hx_modulus_budget(HX_MAX_LOG_N, security_bits) > 0;
}

unsigned hx_modulus_budget(unsigned log_n, unsigned security_bits)
{
    for (size_t i = 0; i < HX_COUNT(levels); i++)
        if (levels[i].security_bits == security_bits)
            return levels[i].budgets[log_n - HX_MIN_LOG_N];
    return 0;
}

unsigned hx_security_budget(unsigned log_n, unsigned security_bits)
{
    if (log_n >= HX_MIN_LOG_N && log_n <= HX_MAX_LOG_N && hx_is_security_level(security_bits))
        return hx_modulus_budget(log_n, security_bits);
    hx_set_error(HX_ERROR_ARGUMENT,
                 "security_budget: log_n is %u and security_bits is %u; choose %d to %d, and 128, "
                 "192 or 256",
                 log_n, security_bits, HX_MIN_LOG_N, HX_MAX_LOG_N);
    return 0;
}

unsigned hx_security_level(unsigned log_n, double modulus_bits)
{
    for (size_t i = 0; i < HX_COUNT(levels); i++)
        if (modulus_bits <= levels[i].budgets[log_n - HX_MIN_LOG_N])
            return levels[i].security_bits;
    return 0;
}

hx_status hx_refuse_modulus(const char *call, unsigned log_n, unsigned security_bits,
                            double modulus_bits, const char *ways_out)
{
    char larger_ring[32] = "";
    for (unsigned enough = HX_MAX_LOG_N; enough > log_n; enough--)
        if (modulus_bits <= hx_modulus_budget(enough, security_bits))
            (void)snprintf(larger_ring, sizeof larger_ring, "raise log_n to %u, ", enough);
    return hx_fail(HX_ERROR_SECURITY,
                   "%s: the modulus needs %.0f bits, but the budget for %u-bit security at log_n "
                   "%u is %u bits; %s%s, or set insecure if the data needs no protection",
                   call, ceil(modulus_bits), security_bits, log_n,
                   hx_modulus_budget(log_n, security_bits), larger_ring, ways_out);
}
