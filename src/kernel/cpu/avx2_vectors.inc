/* The vector vocabulary of both AVX2 tables. Define `word` first. */
#include "kernel/loops.h"
#include "math/modular.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define AVX2_INLINE static inline __attribute__((always_inline)) AVX2

typedef __m256i vector;

#define LANES (sizeof(vector) / sizeof(word))
#define CACHE_LINE_WORDS (2 * LANES)

/* As many sums as fit into registers together. */
#define STRIP_VECTORS 4
#define STRIP_WORDS (STRIP_VECTORS * LANES)

/* What a transform takes through up to three stages in registers. */
#define BLOCK_VECTORS 8
#define BLOCK_WORDS (BLOCK_VECTORS * LANES)

/* A table's form of a twiddle. */
typedef struct twiddle {
    word first, second;
} twiddle;

/* A twiddle for each lane. */
typedef struct factor {
    vector first, second;
} factor;

/* Where a stage stands among those that a block takes together. The `edge` of a line is its stage
 * of neighbouring words. */
typedef struct stage_place {
    bool first, last, edge;
} stage_place;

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
    return sizeof(word) == 4 ? _mm256_set1_epi32((int)value) : _mm256_set1_epi64x((int64_t)value);
}

AVX2_INLINE vector plus(vector a, vector b)
{
    return sizeof(word) == 4 ? _mm256_add_epi32(a, b) : _mm256_add_epi64(a, b);
}

AVX2_INLINE vector minus(vector a, vector b)
{
    return sizeof(word) == 4 ? _mm256_sub_epi32(a, b) : _mm256_sub_epi64(a, b);
}

/* x mod bound. Needs x < 2*bound. 64-bit words have no minimum, but a sign bit to spare. */
AVX2_INLINE vector below(vector x, vector bound)
{
    vector less = minus(x, bound);
    if (sizeof(word) == 4)
        return _mm256_min_epu32(x, less);
    return (vector)_mm256_blendv_pd((__m256d)less, (__m256d)x, (__m256d)less);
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
    HX_UNROLLED
    for (size_t i = 0; i < count; i += CACHE_LINE_WORDS)
        _mm_prefetch((const char *)(words + i), _MM_HINT_T1);
}
