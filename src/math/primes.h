/* Primes that are 1 mod 2N, for N = 2^log_n, and their roots of unity. */
#ifndef HX_MATH_PRIMES_H
#define HX_MATH_PRIMES_H

#include <stdbool.h>
#include <stdint.h>

/* Exact for every n below 2^63. */
bool hx_is_prime(uint64_t n);

/* The nearest such prime that is strictly below or above a bound of at most 2^62. The first gives
 * 0 where there is none. */
uint64_t hx_prime_below(uint64_t bound, unsigned log_n);
uint64_t hx_prime_above(uint64_t bound, unsigned log_n);

/* The smallest primitive 2N-th root of unity modulo such a prime below 2^60. Needs log_n >= 1. */
uint64_t hx_smallest_root(uint64_t q, unsigned log_n);

/* Fills powers[k] = root^bit_reverse(k) mod q for k < N. Needs root < q < 2^60. */
void hx_reversed_powers(uint64_t root, uint64_t q, unsigned log_n, uint64_t *powers);

#endif
