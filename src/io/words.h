/* Between a value's words, on any device and with any strides, and the bytes of its section.
 * Offsets and sizes count the section's bytes, and cover whole rows. */
#ifndef HX_IO_WORDS_H
#define HX_IO_WORDS_H

#include "io/item.h"

HX_CHECKED hx_status hx_gather_words(const hx_value *value, const hx_item *item, size_t offset,
                                     void *window, size_t bytes);

/* Into a value that hx_value_allocate made on the host. */
void hx_scatter_words(hx_value *value, const hx_item *item, size_t offset, const void *window,
                      size_t bytes);

/* The first prime with a word that is out of range, or 0. No branch depends on a valid word. */
uint64_t hx_exceeded_prime(const hx_params *params, const hx_state *state, size_t offset,
                           const void *window, size_t bytes);

/* Fills the odd components of such a value from its origin. */
void hx_expand_origin(hx_value *value);

/* Whether the value has an origin, and its odd components still are what that expands to. */
HX_CHECKED hx_status hx_check_origin(const hx_value *value, bool *holds);

/* Finds a batch entry of a ciphertext in which only the first component is not zero; else gives the
 * batch's size. */
HX_CHECKED hx_status hx_find_transparent_entry(const hx_value *ciphertext, size_t *entry);

#endif
