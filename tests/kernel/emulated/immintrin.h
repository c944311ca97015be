/* The AVX-512 operations that the tables use, lane by lane in plain C, so that any x86-64 processor
 * can test those tables. Each follows the pseudocode of Intel's manual. */
#ifndef HX_TESTS_EMULATED_IMMINTRIN_H
#define HX_TESTS_EMULATED_IMMINTRIN_H

#include <emmintrin.h>
#include <stdint.h>
#include <string.h>

#define VECTOR_CODE
#define VECTOR_INLINE static __attribute__((unused))
#define PIN(x) (void)(x)
#define HX_KERNEL_LOOPS_H
#define HX_UNROLLED

typedef long long __m256i __attribute__((vector_size(32), may_alias));
typedef long long __m512i __attribute__((vector_size(64), may_alias));

typedef uint64_t u64_lanes __attribute__((vector_size(64)));
typedef uint32_t u32_lanes __attribute__((vector_size(64)));
typedef int32_t i32_lanes __attribute__((vector_size(64)));
typedef int16_t i16_lanes __attribute__((vector_size(64)));

#define U64(x) ((u64_lanes)(x))
#define U32(x) ((u32_lanes)(x))
#define I32(x) ((i32_lanes)(x))
#define I16(x) ((i16_lanes)(x))
#define LOW_52(x) ((x) & (((uint64_t)1 << 52) - 1))

enum {
    _MM_PERM_CCAA = 0xa0,
    _MM_PERM_DDBB = 0xf5
};

/* An operation whose lane k of `bits` bits is `lane`. */
#define LANEWISE(bits, name, lane, ...)              \
    VECTOR_INLINE __m512i _mm512_##name(__VA_ARGS__) \
    {                                                \
        u##bits##_lanes result = {0};                \
        for (unsigned k = 0; k < 512 / (bits); k++)  \
            result[k] = (uint##bits##_t)(lane);      \
        return (__m512i)result;                      \
    }

// clang-format off
LANEWISE(32, set1_epi32, a, int a)
LANEWISE(64, set1_epi64, a, int64_t a)
LANEWISE(32, broadcastd_epi32, a[0], __m128i a)
LANEWISE(64, broadcastq_epi64, a[0], __m128i a)
LANEWISE(64, broadcast_i32x4, a[k % 2], __m128i a)
LANEWISE(64, broadcast_i64x4, a[k % 4], __m256i a)

LANEWISE(32, add_epi32, U32(a)[k] + U32(b)[k], __m512i a, __m512i b)
LANEWISE(64, add_epi64, U64(a)[k] + U64(b)[k], __m512i a, __m512i b)
LANEWISE(32, sub_epi32, U32(a)[k] - U32(b)[k], __m512i a, __m512i b)
LANEWISE(64, sub_epi64, U64(a)[k] - U64(b)[k], __m512i a, __m512i b)
LANEWISE(32, min_epu32, U32(a)[k] < U32(b)[k] ? U32(a)[k] : U32(b)[k], __m512i a, __m512i b)
LANEWISE(64, min_epu64, U64(a)[k] < U64(b)[k] ? U64(a)[k] : U64(b)[k], __m512i a, __m512i b)
LANEWISE(64, srli_epi64, bits < 64 ? U64(a)[k] >> bits : 0, __m512i a, unsigned bits)

LANEWISE(32, mullo_epi32, U32(a)[k] * U32(b)[k], __m512i a, __m512i b)
LANEWISE(64, mul_epu32, (uint64_t)U32(a)[2 * k] * U32(b)[2 * k], __m512i a, __m512i b)
LANEWISE(64, mul_epi32, (int64_t)I32(a)[2 * k] * I32(b)[2 * k], __m512i a, __m512i b)
LANEWISE(32, madd_epi16, (int64_t)I16(a)[2 * k] * I16(b)[2 * k] + (int64_t)I16(a)[2 * k + 1] * I16(b)[2 * k + 1],
         __m512i a, __m512i b)
LANEWISE(64, madd52lo_epu64, U64(sum)[k] + LOW_52(U64(a)[k] * U64(b)[k]),
         __m512i sum, __m512i a, __m512i b)
LANEWISE(64, madd52hi_epu64, U64(sum)[k] + ((__uint128_t)LOW_52(U64(a)[k]) * LOW_52(U64(b)[k]) >> 52),
         __m512i sum, __m512i a, __m512i b)
#define _mm512_dpwssd_epi32(sum, a, b) _mm512_add_epi32(sum, _mm512_madd_epi16(a, b))

LANEWISE(32, maskz_mov_epi32, mask >> k & 1 ? U32(a)[k] : 0, unsigned mask, __m512i a)
LANEWISE(32, mask_shuffle_epi32, mask >> k & 1 ? U32(a)[k / 4 * 4 + (order >> k % 4 * 2 & 3)] : U32(kept)[k],
         __m512i kept, unsigned mask, __m512i a, unsigned order)
#define _mm512_shuffle_epi32(a, order) _mm512_mask_shuffle_epi32(a, 0xffff, a, order)
LANEWISE(32, permutexvar_epi32, U32(a)[U32(index)[k] % 16], __m512i index, __m512i a)
LANEWISE(32, permutex2var_epi32, U32(U32(index)[k] & 16 ? b : a)[U32(index)[k] % 16],
         __m512i a, __m512i index, __m512i b)
LANEWISE(64, permutex2var_epi64, U64(U64(index)[k] & 8 ? b : a)[U64(index)[k] % 8],
         __m512i a, __m512i index, __m512i b)
// clang-format on

VECTOR_INLINE unsigned _mm512_testn_epi32_mask(__m512i a, __m512i b)
{
    unsigned mask = 0;
    for (unsigned k = 0; k < 16; k++)
        mask |= (unsigned)(U32(a & b)[k] == 0) << k;
    return mask;
}

VECTOR_INLINE __m256i _mm256_loadu_si256(const void *from)
{
    __m256i words;
    memcpy(&words, from, sizeof words);
    return words;
}

VECTOR_INLINE void _mm512_stream_si512(__m512i *to, __m512i a)
{
    *to = a;
}

#endif
