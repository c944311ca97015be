/* The vocabulary of AVX-512, as in avx2.inc. Define `word` first. */
#include <immintrin.h>

#ifndef VECTOR_CODE /* which an emulation of immintrin.h defines */
#define VECTOR_CODE __attribute__((target("avx512f,avx512bw,avx512dq,avx512vnni,avx512ifma")))
#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR_CODE
#define PIN(x) __asm__ volatile("" : "+v"(x))
#endif

typedef __m512i vector;

VECTOR_INLINE void stream_past_cache(word *to, vector x)
{
    _mm512_stream_si512((vector *)to, x);
}

/* Half a vector, from any address. */
VECTOR_INLINE vector load_half(const word *words)
{
    return _mm512_broadcast_i64x4(_mm256_loadu_si256((const __m256i *)words));
}

VECTOR_INLINE vector broadcast_wide(uint64_t value)
{
    return _mm512_set1_epi64((int64_t)value);
}

VECTOR_INLINE vector broadcast(uint64_t value)
{
    return sizeof(word) == 4 ? _mm512_set1_epi32((int)value) : broadcast_wide(value);
}

/* The low 32 bits of a table's entry, in every 32-bit part. */
VECTOR_INLINE vector broadcast_entry(const int64_t *entry)
{
    return _mm512_broadcastd_epi32(_mm_loadu_si32(entry));
}

VECTOR_INLINE vector plus_wide(vector a, vector b)
{
    return _mm512_add_epi64(a, b);
}

VECTOR_INLINE vector minus_wide(vector a, vector b)
{
    return _mm512_sub_epi64(a, b);
}

VECTOR_INLINE vector plus(vector a, vector b)
{
    return sizeof(word) == 4 ? _mm512_add_epi32(a, b) : plus_wide(a, b);
}

VECTOR_INLINE vector minus(vector a, vector b)
{
    return sizeof(word) == 4 ? _mm512_sub_epi32(a, b) : minus_wide(a, b);
}

VECTOR_INLINE vector shift_down_wide(vector x, unsigned bits)
{
    return _mm512_srli_epi64(x, bits);
}

/* x mod bound. Needs x < 2*bound. */
VECTOR_INLINE vector below(vector x, vector bound)
{
    vector less = minus(x, bound);
    return sizeof(word) == 4 ? _mm512_min_epu32(x, less) : _mm512_min_epu64(x, less);
}

/* Takes 32-bit parts by the low bits of their indices. */
VECTOR_INLINE vector reorder(vector x, vector indices)
{
    return _mm512_permutexvar_epi32(indices, x);
}

/* ---- 32-bit words. The widening products read the even ones. ---- */

VECTOR_INLINE vector times_wide(vector a, vector b)
{
    return _mm512_mul_epu32(a, b);
}

VECTOR_INLINE vector signed_times_wide(vector a, vector b)
{
    return _mm512_mul_epi32(a, b);
}

VECTOR_INLINE vector times(vector a, vector b)
{
    return _mm512_mullo_epi32(a, b);
}

/* Moves the odd words to where the widening products read. */
VECTOR_INLINE vector odd_words(vector x)
{
    return _mm512_shuffle_epi32(x, _MM_PERM_DDBB);
}

/* The high halves of wide lanes, in turns from each. */
VECTOR_INLINE vector high_words(vector even, vector odd)
{
    return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

VECTOR_INLINE vector low_words(vector even, vector odd)
{
    return _mm512_mask_shuffle_epi32(even, 0xaaaa, odd, _MM_PERM_CCAA);
}

/* `value` where x is zero, and zero elsewhere. */
VECTOR_INLINE vector where_zero(vector x, vector value)
{
    return _mm512_maskz_mov_epi32(_mm512_testn_epi32_mask(x, x), value);
}

/* The products of the words' signed 16-bit digits, added in pairs. */
VECTOR_INLINE vector digit_products(vector a, vector b)
{
    return _mm512_madd_epi16(a, b);
}

VECTOR_INLINE vector add_digit_products(vector sum, vector a, vector b)
{
    return _mm512_dpwssd_epi32(sum, a, b);
}
