/* Bases, words and random inputs for the oracle. */
#ifndef TESTS_SUPPORT_BRIDGE_H
#define TESTS_SUPPORT_BRIDGE_H

#include "support/check.h"

#include "math/basis.h"
#include "oracle/ckks.h"

oracle_basis oracle_basis_of(hx_basis basis);
size_t list_ids(size_t *ids, hx_basis primes); /* returns their count */

uint64_t word_at(const void *words, size_t index, unsigned word_bits);
void set_word(void *words, size_t index, unsigned word_bits, uint64_t word);

/* Below q, or 2q if lazy. Every fourth is an edge word: an end or the middle of the range, or a
 * multiple of sqrt(R), so that the low half of a product is zero. */
void random_row(uint64_t *words, size_t count, uint64_t q, bool lazy, unsigned word_bits);

/* Of such rows, so every pair of edge words soon meets. */
oracle_poly *random_poly(oracle_ring *ring, oracle_basis basis);

/* Uniform below 2^bits. */
void random_integer(mpz_t out, size_t bits);

#endif
