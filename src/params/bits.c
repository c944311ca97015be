#include "params/bits.h"

#include <float.h>
#include <math.h>

double hx_log2(double x)
{
    /* Squaring a number in [1, 2) doubles its logarithm, and so shifts out one bit of it. */
    int exponent;
    double rest = 2 * frexp(x, &exponent);
    double fraction = 0;
    double place = 1;
    for (int bit = 1; bit < DBL_MANT_DIG; bit++) {
        place /= 2;
        rest *= rest;
        if (rest >= 2) {
            rest /= 2;
            fraction += place;
        }
    }
    return exponent - 1 + fraction;
}

uint64_t hx_number_of_bits(double bits)
{
    double number = ldexp(1, (int)bits);
    double fraction = bits - floor(bits);
    double root = 2;
    for (int bit = 1; bit < DBL_MANT_DIG; bit++) {
        root = sqrt(root);
        fraction *= 2;
        if (fraction >= 1) {
            fraction -= 1;
            number *= root;
        }
    }
    return (uint64_t)number;
}
