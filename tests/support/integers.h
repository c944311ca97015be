/* The library's values and keys, as the oracle's integers. */
#ifndef TESTS_SUPPORT_INTEGERS_H
#define TESTS_SUPPORT_INTEGERS_H

#include "support/bridge.h"

oracle_ring *oracle_ring_of(const hx_params *params);

/* Polynomial `index` of some words in NTT/Montgomery or coefficient/standard form, as coefficients
 * in standard form. Fails the test unless they are canonical. */
const oracle_poly *oracle_poly_of(oracle_ring *ring, const hx_tensor *words, size_t index,
                                  oracle_basis basis, hx_domain domain);

/* One entry of the batch, counted in row-major order. */
oracle_value oracle_value_of(oracle_ring *ring, const hx_value *value, size_t entry);

const oracle_poly *oracle_secret_of(oracle_ring *ring, const hx_key *secret);

/* A key-switching key that was made for `depth`. */
void oracle_key_of(oracle_key *out, oracle_ring *ring, const hx_params *params, const hx_key *key,
                   unsigned depth);

#endif
