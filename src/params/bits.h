/* Logarithms from correctly rounded operations alone. The planner compares them, so with libm's it
 * could choose different primes on different machines. */
#ifndef HX_PARAMS_BITS_H
#define HX_PARAMS_BITS_H

#include <stdint.h>

/* log2 of a positive finite x, to an absolute 2^-50 before the final rounding. */
double hx_log2(double x);

/* 2^bits to a relative 2^-45, rounded down to an integer; exact for whole bits. Needs
 * 0 <= bits < 63. */
uint64_t hx_number_of_bits(double bits);

#endif
