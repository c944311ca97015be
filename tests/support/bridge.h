/* Bases, words and random inputs for the oracle. */
#ifndef TESTS_SUPPORT_BRIDGE_H
#define TESTS_SUPPORT_BRIDGE_H

#include "support/check.h"

#include "math/basis.h"
#include "oracle/ckks.h"

oracle_basis oracle_basis_of(hx_basis basis);

uint64_t word_at(const void *words, size_t index, unsigned word_bits);

/* Uniform, apart from edge words: every pair of 0, 1, q - 1 and the two around q/2 soon meets. */
oracle_poly *random_poly(oracle_ring *ring, oracle_basis basis);

/* Uniform below 2^bits. */
void random_integer(mpz_t out, size_t bits);

#endif
