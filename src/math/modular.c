#include "math/modular.h"

#include <float.h>
#include <math.h>

uint32_t hx_bit_reverse(uint32_t index, unsigned bits)
{
    index = (index & 0x55555555) << 1 | (index >> 1 & 0x55555555);
    index = (index & 0x33333333) << 2 | (index >> 2 & 0x33333333);
    index = (index & 0x0f0f0f0f) << 4 | (index >> 4 & 0x0f0f0f0f);
    return (uint32_t)((uint64_t)__builtin_bswap32(index) >> (32 - bits));
}

uint64_t hx_mod_power(uint64_t base, uint64_t exponent, uint64_t q)
{
    uint64_t power = 1 % q;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1)
            power = hx_mod_multiply(power, base, q);
        base = hx_mod_multiply(base, base, q);
    }
    return power;
}

uint64_t hx_mod_inverse(uint64_t a, uint64_t q)
{
    return hx_mod_power(a, q - 2, q);
}

uint64_t hx_mod_of_double(double integer, uint64_t q)
{
    int exponent;
    (void)frexp(integer, &exponent);
    int shift = exponent > DBL_MANT_DIG ? exponent - DBL_MANT_DIG : 0;
    uint64_t mantissa = (uint64_t)ldexp(fabs(integer), -shift);
    uint64_t residue = hx_mod_multiply(mantissa, hx_mod_power(2, (uint64_t)shift, q), q);
    return integer < 0 ? hx_mod_negate(residue, q) : residue;
}

uint64_t hx_word_inverse(uint64_t q)
{
    /* q is its own inverse mod 8, and each Newton step doubles the correct bits. */
    uint64_t inverse = q;
    for (int bits = 3; bits < 64; bits *= 2)
        inverse *= 2 - q * inverse;
    return inverse;
}
