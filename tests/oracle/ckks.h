/* The section "Operations" of docs/numerics.md. Everything is coefficients in standard form. */
#ifndef TESTS_ORACLE_CKKS_H
#define TESTS_ORACLE_CKKS_H

#include "oracle/poly.h"

/* A plaintext has one component, and a key two for each digit. */
typedef struct oracle_value {
    size_t count;
    const oracle_poly *at[8];
} oracle_value;

typedef struct oracle_key {
    oracle_basis special;
    size_t count;
    struct oracle_digit {
        oracle_basis primes;
        const oracle_poly *pair[2]; /* b and a */
    } digits[ORACLE_MAX_PRIMES];
} oracle_key;

/* Absent components count as zero, so these serve plaintexts too. */
oracle_value oracle_sum(oracle_value a, oracle_value b);
oracle_value oracle_difference(oracle_value a, oracle_value b);
oracle_value oracle_multiply(oracle_value a, oracle_value b);

/* `next` holds the primes of the next depth. */
oracle_value oracle_rescale(oracle_value x, oracle_basis next);
oracle_value oracle_relinearize(oracle_value x, const oracle_key *key);

/* The steps of a key switch before its division: each digit of x lifted over the primes of x and P,
 * and the two sums of such digits times the key's polynomials. */
oracle_value oracle_mod_up(const oracle_poly *x, const oracle_key *key);
oracle_value oracle_key_product(oracle_value digits, const oracle_key *key);

/* (P*σ(c0), 0) plus the key product of σ(c1): a rotation, but for its division by P. */
oracle_value oracle_undivided_switch(oracle_value x, size_t element, const oracle_key *key);

/* 5^step modulo 2N */
size_t oracle_rotation_element(const oracle_ring *ring, long step);

/* c0 + c1*s + c2*s^2 */
const oracle_poly *oracle_decrypt(oracle_value x, const oracle_poly *secret);

#endif
