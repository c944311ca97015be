/* Products of primes, and the scales that they move. */
#include "params/params.h"

#include "math/modular.h"
#include "params/bits.h"

#include <math.h>

#define SCALE_TOLERANCE 0x1p-48

/* mantissa * 2^exponent, with the mantissa's top bit set. Each step loses under 2^-63 of it, so
 * HX_MAX_PRIMES steps lose under 2^-55. */
typedef struct long_float {
    uint64_t mantissa;
    int exponent;
} long_float;

/* Needs value >= 2^64. */
static long_float normalise(__uint128_t value, int exponent)
{
    unsigned excess = hx_bit_length((uint64_t)(value >> 64));
    return (long_float){(uint64_t)(value >> excess), exponent + (int)excess};
}

static long_float ratio(const hx_params *params, hx_basis times, hx_basis over)
{
    long_float x = {(uint64_t)1 << 63, -63};
    hx_basis numerator = hx_basis_minus(times, over);
    hx_basis denominator = hx_basis_minus(over, times);
    HX_FOR_EACH_PRIME (id, numerator)
        x = normalise((__uint128_t)x.mantissa * params->primes[id].q, x.exponent);
    HX_FOR_EACH_PRIME (id, denominator)
        x = normalise(((__uint128_t)x.mantissa << 64) / params->primes[id].q, x.exponent - 64);
    return x;
}

uint64_t hx_product_mod(const hx_params *params, hx_basis primes, unsigned id)
{
    uint64_t product = 1;
    HX_FOR_EACH_PRIME (factor, primes)
        product = hx_mod_multiply(product, params->primes[factor].q, params->primes[id].q);
    return product;
}

double hx_product_bits(const hx_params *params, hx_basis primes)
{
    long_float product = ratio(params, primes, HX_NO_PRIMES);
    return hx_log2(ldexp((double)product.mantissa, -63)) + (product.exponent + 63);
}

double hx_scale_by_primes(const hx_params *params, double scale, hx_basis times, hx_basis over)
{
    long_float factor = ratio(params, times, over);
    int exponent = 0;
    double fraction = frexp(scale, &exponent);
    return ldexp(fraction * (double)factor.mantissa, exponent + factor.exponent);
}

bool hx_scales_equal(double a, double b)
{
    return fabs(a - b) <= SCALE_TOLERANCE * fmin(a, b);
}

double hx_snap_scale(const hx_params *params, unsigned depth, double scale)
{
    double standard = params->levels[depth].scale;
    return hx_scales_equal(scale, standard) ? standard : scale;
}
