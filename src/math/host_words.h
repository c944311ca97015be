/* Rows of either word size, for host loops that compute in 64 bits. The compiler hoists the test of
 * the size out of a loop. */
#ifndef HX_MATH_HOST_WORDS_H
#define HX_MATH_HOST_WORDS_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hx_word_at(const void *words, unsigned word_bits, size_t index)
{
    return word_bits == 32 ? ((const uint32_t *)words)[index] : ((const uint64_t *)words)[index];
}

static inline void hx_set_word(void *words, unsigned word_bits, size_t index, uint64_t value)
{
    if (word_bits == 32)
        ((uint32_t *)words)[index] = (uint32_t)value;
    else
        ((uint64_t *)words)[index] = value;
}

#endif
