/* Part of both AVX2 tables: sums, the operands of dot products, and automorphisms. */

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

/* A product of two arrays. For a constant, b is one strip of it, and the mask keeps indices at 0.
 */
typedef struct array_product {
    const word *a, *b;
    size_t b_mask;
} array_product;

typedef struct dot_operands {
    vector constants[HX_CPU_MAX_PRODUCTS][STRIP_VECTORS];
    array_product arrays[HX_CPU_MAX_PRODUCTS];
} dot_operands;

AVX2_INLINE void gather_operands(dot_operands *to, const hx_cpu_product *products, size_t count)
{
    size_t j = 0;
    do {
        const word *b = products[j].b;
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            to->constants[j][v] = broadcast(products[j].constant);
        to->arrays[j] =
            (array_product){products[j].a, b ? b : (word *)to->constants[j], b ? SIZE_MAX : 0};
    } while (++j < count);
}

#define PERMUTED_PARTS 8 /* of a vector, for the instruction that reorders it */

/* A word's lane is the top bits of its reversed index. So a vector comes from one vector, and the
 * lane of its first word's source says in which order. */
static AVX2 void permute(hx_cpu_result to, const void *x, const hx_cpu_shape *shape, size_t galois,
                         size_t offset)
{
    const uint16_t *reversed = shape->reversed;
    const size_t parts = PERMUTED_PARTS / LANES, mask = to.count - 1;
    _Alignas(vector) uint32_t orders[LANES][PERMUTED_PARTS];
    for (size_t first = 0; first < LANES; first++) {
        for (size_t k = 0; k < PERMUTED_PARTS; k++) {
            size_t lane = reversed[(galois * reversed[k / parts] + reversed[first]) & mask];
            orders[first][k] = (uint32_t)(lane * parts + k % parts);
        }
    }
    size_t steps[STRIP_VECTORS];
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        steps[v] = galois * reversed[v * LANES] + offset;

    fold_bounds bounds = bounds_of(to);
    const word *ahead = wanted_soon(to, 0);
    for (size_t start = 0; start < to.count; start += STRIP_WORDS) {
        prefetch(ahead + start, STRIP_WORDS);
        size_t base = galois * reversed[start];
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            size_t source = reversed[(base + steps[v]) & mask];
            vector words = load(x, source - source % LANES);
            words = _mm256_permutevar8x32_epi32(words, load(orders[source % LANES], 0));
            store(to.words, start + v * LANES, fold(words, bounds));
        }
    }
}
