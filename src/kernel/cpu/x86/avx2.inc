/* The vocabulary of AVX2. Define `word` first. */
#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,fma")))
#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR_CODE

/* Hides how a variable was made, so that the compiler neither makes nor loads it again. */
#define PIN(x) __asm__ volatile("" : "+x"(x))

typedef __m256i vector;

VECTOR_INLINE void stream_past_cache(word *to, vector x)
{
    _mm256_stream_si256((vector *)to, x);
}

/* Half a vector, from any address. */
VECTOR_INLINE vector load_half(const word *words)
{
    return _mm256_zextsi128_si256(_mm_loadu_si128((const __m128i *)words));
}

VECTOR_INLINE vector broadcast_wide(uint64_t value)
{
    return _mm256_set1_epi64x((int64_t)value);
}

VECTOR_INLINE vector broadcast(uint64_t value)
{
    return sizeof(word) == 4 ? _mm256_set1_epi32((int)value) : broadcast_wide(value);
}

/* The low 32 bits of a table's entry, in every 32-bit part. */
VECTOR_INLINE vector broadcast_entry(const int64_t *entry)
{
    return _mm256_broadcastd_epi32(_mm_loadu_si32(entry));
}

VECTOR_INLINE vector plus_wide(vector a, vector b)
{
    return _mm256_add_epi64(a, b);
}

VECTOR_INLINE vector minus_wide(vector a, vector b)
{
    return _mm256_sub_epi64(a, b);
}

VECTOR_INLINE vector plus(vector a, vector b)
{
    return sizeof(word) == 4 ? _mm256_add_epi32(a, b) : plus_wide(a, b);
}

VECTOR_INLINE vector minus(vector a, vector b)
{
    return sizeof(word) == 4 ? _mm256_sub_epi32(a, b) : minus_wide(a, b);
}

VECTOR_INLINE vector shift_down_wide(vector x, unsigned bits)
{
    return _mm256_srli_epi64(x, (int)bits);
}

/* x mod bound. Needs x < 2*bound. 64-bit words have no minimum, but a sign bit to spare. */
VECTOR_INLINE vector below(vector x, vector bound)
{
    vector less = minus(x, bound);
    if (sizeof(word) == 4)
        return _mm256_min_epu32(x, less);
    return (vector)_mm256_blendv_pd((__m256d)less, (__m256d)x, (__m256d)less);
}

/* Takes 32-bit parts by the low bits of their indices. */
VECTOR_INLINE vector reorder(vector x, vector indices)
{
    return _mm256_permutevar8x32_epi32(x, indices);
}

/* ---- 32-bit words. The widening products read the even ones. ---- */

VECTOR_INLINE vector times_wide(vector a, vector b)
{
    return _mm256_mul_epu32(a, b);
}

VECTOR_INLINE vector signed_times_wide(vector a, vector b)
{
    return _mm256_mul_epi32(a, b);
}

VECTOR_INLINE vector times(vector a, vector b)
{
    return _mm256_mullo_epi32(a, b);
}

/* Moves the odd words to where the widening products read. */
VECTOR_INLINE vector odd_words(vector x)
{
    return _mm256_shuffle_epi32(x, 0xf5);
}

/* The high halves of wide lanes, in turns from each. */
VECTOR_INLINE vector high_words(vector even, vector odd)
{
    return _mm256_blend_epi32(odd_words(even), odd, 0xaa);
}

VECTOR_INLINE vector low_words(vector even, vector odd)
{
    return _mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xaa);
}

/* `value` where x is zero, and zero elsewhere. */
VECTOR_INLINE vector where_zero(vector x, vector value)
{
    return _mm256_cmpeq_epi32(x, broadcast(0)) & value;
}

/* The products of the words' signed 16-bit digits, added in pairs. */
VECTOR_INLINE vector digit_products(vector a, vector b)
{
    return _mm256_madd_epi16(a, b);
}

VECTOR_INLINE vector add_digit_products(vector sum, vector a, vector b)
{
    return plus(sum, digit_products(a, b));
}
