/* Modular arithmetic for building tables: exact for any modulus below 2^63, and not constant
 * time. Kernels use word.h instead. */
#ifndef HX_MATH_MODULAR_H
#define HX_MATH_MODULAR_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t hx_mod_multiply(uint64_t a, uint64_t b, uint64_t q)
{
    return (uint64_t)((__uint128_t)a * b % q);
}

static inline uint64_t hx_mod_negate(uint64_t a, uint64_t q)
{
    return a == 0 ? 0 : q - a;
}

/* The representative of a < q in (-q/2, q/2). */
static inline int64_t hx_mod_centre(uint64_t a, uint64_t q)
{
    return a > q / 2 ? (int64_t)a - (int64_t)q : (int64_t)a;
}

static inline unsigned hx_bit_length(uint64_t a)
{
    return a == 0 ? 0 : 64 - (unsigned)__builtin_clzll(a);
}

/* The low `bits` bits of `index` in reverse order; bits <= 32. */
uint32_t hx_bit_reverse(uint32_t index, unsigned bits);

uint64_t hx_mod_power(uint64_t base, uint64_t exponent, uint64_t q);

/* Needs a prime q that does not divide a. */
uint64_t hx_mod_inverse(uint64_t a, uint64_t q);

/* The residue of a finite double that holds an integer, of any size and sign. */
uint64_t hx_mod_of_double(double integer, uint64_t q);

/* 1/q mod 2^64, for odd q. */
uint64_t hx_word_inverse(uint64_t q);

#endif
