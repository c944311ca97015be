/* Part of avx2.c: arithmetic word by word, and automorphisms. */

static AVX2 void copy(hx_cpu_result to, const void *x)
{
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; i += LANES)
        store(to.words, i, fold(load(x, i), bounds));
}

static AVX2 void add(hx_cpu_result to, const void *a, const void *b)
{
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; i += LANES)
        store(to.words, i, fold(plus(load(a, i), load(b, i)), bounds));
}

static AVX2 void subtract(hx_cpu_result to, const void *a, const void *b, unsigned multiple)
{
    fold_bounds bounds = bounds_of(to);
    vector lifted = broadcast(multiple * to.prime->q);
    for (size_t i = 0; i < to.count; i += LANES) {
        vector negated = minus(lifted, load(b, i));
        store(to.words, i, fold(a ? plus(load(a, i), negated) : negated, bounds));
    }
}

static AVX2 void fill(hx_cpu_result to, uint64_t value)
{
    for (size_t i = 0; i < to.count; i += LANES)
        store(to.words, i, broadcast(value));
}

/* A product of two arrays. For a constant, b is one grain of it, and the mask keeps indices at 0.
 */
typedef struct array_product {
    const word *a, *b;
    size_t b_mask;
} array_product;

AVX2_INLINE void add_product(wide_vector *sums, array_product product, size_t start)
{
    HX_UNROLL
    for (size_t v = 0; v < GRAIN_VECTORS; v++) {
        vector a = load(product.a + start, v * LANES);
        vector b = load(product.b + (start & product.b_mask), v * LANES);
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
    vector constants[HX_CPU_MAX_PRODUCTS][GRAIN_VECTORS];
    array_product arrays[HX_CPU_MAX_PRODUCTS] = {0};
    for (size_t j = 0; j < count; j++) {
        const word *b = products[j].b;
        for (size_t v = 0; v < GRAIN_VECTORS; v++)
            constants[j][v] = broadcast(products[j].constant);
        arrays[j] = (array_product){products[j].a, b ? b : (word *)constants[j], b ? SIZE_MAX : 0};
    }

    const word *ahead = wanted_soon(to, 0);
    fold_bounds bounds = bounds_of(to);
    vector q = broadcast(to.prime->q), inverse = broadcast(to.prime->inverse);
    for (size_t start = 0; start < to.count; start += HX_CPU_GRAIN) {
        wide_vector sums[GRAIN_VECTORS] = {wide_zero(), wide_zero(), wide_zero(), wide_zero()};
        prefetch(ahead + start, HX_CPU_GRAIN);
        add_product(sums, arrays[0], start);
        for (size_t j = 1; j < count; j++)
            add_product(sums, arrays[j], start);
        HX_UNROLL
        for (size_t v = 0; v < GRAIN_VECTORS; v++)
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

static void expand(hx_cpu_result to, const void *row, const hx_instruction *expansion, size_t first,
                   unsigned log_n)
{
    hx_cpu_portable32.expand(to, row, expansion, first, log_n);
}

/* A word's lane is the top three bits of its reversed index. So a vector comes from one vector,
 * and those three bits of its first word's source say in which of eight orders. */
static AVX2 void permute(hx_cpu_result to, const void *x, const hx_cpu_shape *shape, size_t galois,
                         size_t offset)
{
    static const uint8_t reversed_lane[LANES] = {0, 4, 2, 6, 1, 5, 3, 7};
    _Alignas(vector) word orders[LANES][LANES];
    for (size_t first = 0; first < LANES; first++)
        for (size_t lane = 0; lane < LANES; lane++)
            orders[first][lane] =
                reversed_lane[(galois * reversed_lane[lane] + reversed_lane[first]) % LANES];

    fold_bounds bounds = bounds_of(to);
    const word *ahead = wanted_soon(to, 0);
    const uint16_t *reversed = shape->reversed;
    for (size_t start = 0; start < to.count; start += HX_CPU_GRAIN) {
        prefetch(ahead + start, HX_CPU_GRAIN);
        size_t base = galois * reversed[start] + offset;
        HX_UNROLL
        for (size_t v = 0; v < GRAIN_VECTORS; v++) {
            size_t step = reversed_lane[v] * galois * (to.count / (LANES * LANES));
            size_t source = reversed[(base + step) & (to.count - 1)];
            vector words = load(x, source - source % LANES);
            words = _mm256_permutevar8x32_epi32(words, load(orders[source % LANES], 0));
            store(to.words, start + v * LANES, fold(words, bounds));
        }
    }
}
