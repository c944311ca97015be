/* Products of 32-bit words, in 64-bit sums. */

/* A 64-bit sum for each lane. */
typedef struct wide_vector {
    vector even, odd;
} wide_vector;

VECTOR_INLINE wide_vector wide_zero(void)
{
    return (wide_vector){broadcast(0), broadcast(0)};
}

VECTOR_INLINE wide_vector wide_plus(wide_vector sum, vector even, vector odd)
{
    return (wide_vector){plus_wide(sum.even, even), plus_wide(sum.odd, odd)};
}

VECTOR_INLINE wide_vector add_signed_product(wide_vector sum, vector a, vector b)
{
    return wide_plus(sum, signed_times_wide(a, b), signed_times_wide(odd_words(a), odd_words(b)));
}

VECTOR_INLINE void add_product(wide_vector *sums, array_product product, size_t start)
{
    HX_UNROLLED
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        vector a = load(product.a + start, v * LANES);
        vector b = load(product.b + (start & product.b_mask), v * LANES);
        PIN(a);
        PIN(b);
        sums[v] = wide_plus(sums[v], times_wide(a, b), times_wide(odd_words(a), odd_words(b)));
    }
}

/* As in word.h. */
VECTOR_INLINE vector montgomery_reduce(wide_vector t, vector q, vector inverse)
{
    vector even = times_wide(times_wide(t.even, inverse), q);
    vector odd = times_wide(times_wide(t.odd, inverse), q);
    return plus(high_words(minus(t.even, even), minus(t.odd, odd)), q);
}

static VECTOR_CODE void dot(hx_cpu_result to, const hx_cpu_product *products, size_t count)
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
static VECTOR_CODE void montgomery(hx_cpu_result to, const void *a, const void *b)
{
    fold_bounds bounds = bounds_of(to);
    vector q = broadcast(to.prime->q), inverse = broadcast(to.prime->inverse);
    for (size_t i = 0; i < to.count; i += LANES) {
        vector x = load(a, i), y = load(b, i);
        wide_vector product = {times_wide(x, y), times_wide(odd_words(x), odd_words(y))};

        store(to.words, i,
              fold(minus(montgomery_reduce(product, q, inverse), where_zero(times(x, y), q)),
                   bounds));
    }
}
