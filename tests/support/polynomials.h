/* Bare polynomials, between the oracle and the library. */
#ifndef TESTS_SUPPORT_POLYNOMIALS_H
#define TESTS_SUPPORT_POLYNOMIALS_H

#include "support/rig.h"

/* A test for cmocka's list, once with each word size as its state, in an `unsigned`. */
#define in_word_size(test, bits) \
    ((struct CMUnitTest){        \
        .name = #test "/" #bits, .test_func = (test), .initial_state = &(unsigned){bits}})
#define in_each_word_size(test) in_word_size(test, 32), in_word_size(test, 64)

/* Writes the ids in ascending order, and returns their count. */
size_t ids_of(oracle_basis basis, size_t *ids);

/* With one batch axis, of `count` entries. If `options` says lazy, each word is raised by q or not,
 * at random, and q - 1 always is. */
hx_value *polynomial_of(const rig *on, const oracle_poly *const *entries, size_t count,
                        hx_value_options options, hx_device *device);

/* Entry e of the words, in row-major order, is exactly expected[e]. */
void assert_entries(const hx_tensor *words, const oracle_poly *const *expected, size_t count);
void assert_polynomial(const hx_value *value, const oracle_poly *const *expected, size_t count);

/* q - 1 in every word. */
oracle_poly *largest_poly(oracle_ring *ring, oracle_basis basis);

#endif
