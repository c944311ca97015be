/* The element dependencies that the catalogue's rows share. An axis that neither side has is left
 * unknown. */
#ifndef HX_OPS_DEPENDENCIES_H
#define HX_OPS_DEPENDENCIES_H

#include "ir/operation.h"

/* Polynomials. */
hx_dependency_rule hx_word_by_word; /* but a compressed plaintext's words are repeated */
hx_dependency_rule hx_selects_rows; /* or adds some */
hx_dependency_rule hx_scales_rows;  /* as one of those two, by the primes that come and go */
hx_dependency_rule hx_permutes_words, hx_transforms_rows;
hx_dependency_rule hx_combines_rows; /* of the first operand; the others are tables */
hx_dependency_rule hx_divides_rows;  /* which mixes positions too in the NTT domain */
hx_dependency_rule hx_multiplies_by_key, hx_mixes_words;

/* Plaintexts and ciphertexts. */
hx_dependency_rule hx_adds_slots, hx_multiplies_slots, hx_shifts_coefficients, hx_divides_slots,
    hx_keeps_some_rows, hx_keeps_some_words, hx_converts_slots, hx_applies_secret, hx_codes_slots;
hx_dependency_rule hx_switches_slots, hx_rotates_slots, hx_sums_rotated_slots;

/* Tensors, and values of any kind. */
hx_dependency_rule hx_entry_by_entry, hx_moves_entries, hx_mixes_entries, hx_copies_all;

#endif
