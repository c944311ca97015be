/* Part of avx2_32.c: products, in 64-bit sums. */

/* Eight 64-bit sums. */
typedef struct wide_vector {
    vector even, odd;
} wide_vector;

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

AVX2_INLINE void add_product(wide_vector *sums, array_product product, size_t start)
{
    HX_UNROLLED
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        vector a = load(product.a + start, v * LANES);
        vector b = load(product.b + (start & product.b_mask), v * LANES);
        __asm__("" : "+x"(a), "+x"(b)); /* or the compiler loads each twice */
        sums[v] = wide_plus(sums[v], _mm256_mul_epu32(a, b),
                            _mm256_mul_epu32(odd_words(a), odd_words(b)));
    }
}

/* As in word.h. */
AVX2_INLINE vector montgomery_reduce(wide_vector t, vector q, vector inverse)
{
    vector even = _mm256_mul_epu32(_mm256_mul_epu32(t.even, inverse), q);
    vector odd = _mm256_mul_epu32(_mm256_mul_epu32(t.odd, inverse), q);
    return plus(high_words(minus(t.even, even), minus(t.odd, odd)), q);
}

static AVX2 void dot(hx_cpu_result to, const hx_cpu_product *products, size_t count)
{
    dot_operands operands;
    gather_operands(&operands, products, count);
    size_t lookahead = to.ahead ? hx_cpu_dot_lookahead(count) : 0;
    fold_bounds bounds = bounds_of(to);
    vector q = broadcast(to.prime->q), inverse = broadcast(to.prime->inverse);
    for (size_t start = 0; start < to.count; start += STRIP_WORDS) {
        wide_vector sums[STRIP_VECTORS] = {wide_zero(), wide_zero(), wide_zero(), wide_zero()};
        for (size_t k = 0; k < lookahead; k++)
            prefetch((const word *)to.ahead[k] + start, STRIP_WORDS);
        add_product(sums, operands.arrays[0], start);
        for (size_t j = 1; j < count; j++)
            add_product(sums, operands.arrays[j], start);
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            store(to.words, start + v * LANES,
                  fold(montgomery_reduce(sums[v], q, inverse), bounds));
    }
}

/* The low half of a product is zero only where its m is. */
static AVX2 void montgomery(hx_cpu_result to, const void *a, const void *b)
{
    fold_bounds bounds = bounds_of(to);
    vector q = broadcast(to.prime->q), inverse = broadcast(to.prime->inverse);
    for (size_t i = 0; i < to.count; i += LANES) {
        vector x = load(a, i), y = load(b, i);
        wide_vector product = {_mm256_mul_epu32(x, y),
                               _mm256_mul_epu32(odd_words(x), odd_words(y))};
        vector exact = _mm256_cmpeq_epi32(_mm256_mullo_epi32(x, y), broadcast(0));
        store(to.words, i,
              fold(minus(montgomery_reduce(product, q, inverse), _mm256_and_si256(exact, q)),
                   bounds));
    }
}
