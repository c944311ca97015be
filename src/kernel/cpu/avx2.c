/* The primitives for 32-bit words in AVX2: the vector vocabulary, and the table. */
#include "kernel/cpu/primitives.h"

#ifdef __x86_64__

#include "math/modular.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX2_INLINE static inline __attribute__((always_inline)) AVX2

/* Arrays of vectors stay in registers only if their loops unroll fully. Given a count, clang would
 * unroll before inlining has made the bounds constant. */
#ifdef __clang__
#define HX_UNROLL _Pragma("clang loop unroll(full)")
#else
#define HX_UNROLL _Pragma("GCC unroll 8")
#endif

#define LANES ((size_t)8)
#define CACHE_LINE_WORDS (2 * LANES)
#define GRAIN_VECTORS (HX_CPU_GRAIN / LANES)

typedef uint32_t word;
typedef __m256i vector;

/* Eight 64-bit sums. */
typedef struct wide_vector {
    vector even, odd;
} wide_vector;

typedef struct fold_bounds {
    hx_cpu_fold multiples;
    vector first, second;
} fold_bounds;

AVX2_INLINE vector load(const void *words, size_t index)
{
    return _mm256_load_si256((const vector *)((const word *)words + index));
}

AVX2_INLINE void store(void *words, size_t index, vector x)
{
    _mm256_store_si256((vector *)((word *)words + index), x);
}

AVX2_INLINE vector broadcast(uint64_t value)
{
    return _mm256_set1_epi32((int)(word)value);
}

AVX2_INLINE vector plus(vector a, vector b)
{
    return _mm256_add_epi32(a, b);
}

AVX2_INLINE vector minus(vector a, vector b)
{
    return _mm256_sub_epi32(a, b);
}

/* x mod bound. Needs x < 2*bound. */
AVX2_INLINE vector below(vector x, vector bound)
{
    return _mm256_min_epu32(x, minus(x, bound));
}

/* Moves the odd words to where the widening multiplies read. */
AVX2_INLINE vector odd_words(vector x)
{
    return _mm256_shuffle_epi32(x, 0xf5);
}

AVX2_INLINE wide_vector wide_zero(void)
{
    return (wide_vector){_mm256_setzero_si256(), _mm256_setzero_si256()};
}

AVX2_INLINE wide_vector wide_plus(wide_vector sum, vector even, vector odd)
{
    return (wide_vector){_mm256_add_epi64(sum.even, even), _mm256_add_epi64(sum.odd, odd)};
}

AVX2_INLINE wide_vector add_signed_product(wide_vector sum, vector a, vector b)
{
    return wide_plus(sum, _mm256_mul_epi32(a, b), _mm256_mul_epi32(odd_words(a), odd_words(b)));
}

AVX2_INLINE vector high_words(vector even, vector odd)
{
    return _mm256_blend_epi32(odd_words(even), odd, 0xaa);
}

AVX2_INLINE fold_bounds bounds_of(hx_cpu_result to)
{
    uint64_t q = to.prime->q;
    return (fold_bounds){to.fold, broadcast(to.fold.first * q), broadcast(to.fold.second * q)};
}

AVX2_INLINE vector fold(vector x, fold_bounds bounds)
{
    if (bounds.multiples.first == 0)
        return x;
    x = below(x, bounds.first);
    return bounds.multiples.second == 0 ? x : below(x, bounds.second);
}

AVX2_INLINE const word *wanted_soon(hx_cpu_result to, size_t which)
{
    return to.ahead ? to.ahead[which] : to.words;
}

/* Into the second-level cache. Long bursts get dropped, so callers spread these over their work. */
AVX2_INLINE void prefetch(const word *words, size_t count)
{
    HX_UNROLL
    for (size_t i = 0; i < count; i += CACHE_LINE_WORDS)
        _mm_prefetch((const char *)(words + i), _MM_HINT_T1);
}

#include "kernel/cpu/avx2_butterflies.inc"
#include "kernel/cpu/avx2_lifts.inc"
#include "kernel/cpu/avx2_pointwise.inc"
#include "kernel/cpu/avx2_transforms.inc"

const hx_cpu_primitives *hx_cpu_avx2(void)
{
    static const hx_cpu_primitives table = {
        .word_bytes = sizeof(word),
        .prepare_twiddles = prepare_twiddles,
        .copy = copy,
        .add = add,
        .subtract = subtract,
        .fill = fill,
        .dot = dot,
        .montgomery = montgomery,
        .expand = expand,
        .permute = permute,
        .forward_columns = forward_columns,
        .finish_streams = finish_streams,
        .forward_line = forward_line,
        .inverse_line = inverse_line,
        .inverse_columns = inverse_columns,
        .lift_terms = lift_terms,
        .lift_targets = lift_targets,
    };
    return __builtin_cpu_supports("avx2") ? &table : NULL;
}

#else

const hx_cpu_primitives *hx_cpu_avx2(void)
{
    return NULL;
}

#endif
