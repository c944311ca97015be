/* Sums, expansions, the operands of dot products, and automorphisms. */

#define PERMUTED_PARTS (sizeof(vector) / 4) /* that `reorder` takes */

static VECTOR_CODE void copy(hx_cpu_result to, const void *x)
{
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; i += LANES)
        store(to.words, i, fold(load(x, i), bounds));
}

static VECTOR_CODE void add(hx_cpu_result to, const void *a, const void *b)
{
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; i += LANES)
        store(to.words, i, fold(plus(load(a, i), load(b, i)), bounds));
}

static VECTOR_CODE void subtract(hx_cpu_result to, const void *a, const void *b, unsigned multiple)
{
    fold_bounds bounds = bounds_of(to);
    vector lifted = broadcast(multiple * to.prime->q);
    for (size_t i = 0; i < to.count; i += LANES) {
        vector negated = minus(lifted, load(b, i));
        store(to.words, i, fold(a ? plus(load(a, i), negated) : negated, bounds));
    }
}

static VECTOR_CODE void fill(hx_cpu_result to, uint64_t value)
{
    for (size_t i = 0; i < to.count; i += LANES)
        store(to.words, i, broadcast(value));
}

/* Each stored word fills whole vectors. */
static VECTOR_CODE void expand_widely(hx_cpu_result to, const word *row,
                                      const hx_instruction *expansion, size_t first, unsigned log_n)
{
    fold_bounds bounds = bounds_of(to);
    uint32_t galois = expansion->galois, log_gap = expansion->storage.log_gap;
    size_t run = HX_MIN((size_t)1 << log_gap, to.count);
    for (size_t start = 0; start < to.count; start += run) {
        uint32_t position = (uint32_t)(first + start);
        if (galois != 1)
            position = hx_bit_reverse(galois * hx_bit_reverse(position, log_n) + galois / 2, log_n);
        vector words = fold(broadcast(row[position >> log_gap]), bounds);
        for (size_t i = start; i < start + run; i += LANES)
            store(to.words, i, words);
    }
}

/* Half a vector of stored words fills one or more. */
static VECTOR_CODE void expand_narrowly(hx_cpu_result to, const word *stored, uint32_t log_gap)
{
    const size_t parts = PERMUTED_PARTS / LANES, vectors = (size_t)1 << (log_gap - 1);
    _Alignas(vector) uint32_t orders[LANES][PERMUTED_PARTS];
    for (size_t k = 0; k < vectors * PERMUTED_PARTS; k++)
        orders[k / PERMUTED_PARTS][k % PERMUTED_PARTS] =
            (uint32_t)((k / parts >> log_gap) * parts + k % parts);
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; stored += LANES / 2) {
        vector half = fold(load_half(stored), bounds);
        for (size_t v = 0; v < vectors; v++, i += LANES)
            store(to.words, i, reorder(half, load(orders[v], 0)));
    }
}

static void expand(hx_cpu_result to, const void *row, const hx_instruction *expansion, size_t first,
                   unsigned log_n)
{
    uint32_t log_gap = expansion->storage.log_gap;
    bool is_wide = (size_t)1 << log_gap >= LANES;
    if (expansion->storage.sparse || (!is_wide && expansion->galois != 1))
        PORTABLE_TABLE.expand(to, row, expansion, first, log_n);
    else if (is_wide)
        expand_widely(to, row, expansion, first, log_n);
    else
        expand_narrowly(to, (const word *)row + (first >> log_gap), log_gap);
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

VECTOR_INLINE void gather_operands(dot_operands *to, const hx_cpu_product *products, size_t count)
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

/* A word's lane is the top bits of its reversed index. So a vector comes from one vector, and the
 * lane of its first word's source says in which order. */
static VECTOR_CODE void permute(hx_cpu_result to, const void *x, const hx_cpu_shape *shape,
                                size_t galois, size_t offset)
{
    const uint16_t *reversed = shape->reversed;
    const size_t parts = PERMUTED_PARTS / LANES, mask = to.count - 1;
    _Alignas(vector) uint32_t reversal[PERMUTED_PARTS], strides[PERMUTED_PARTS];
    for (size_t k = 0; k < PERMUTED_PARTS; k++) {
        size_t lane = reversed[k / parts * (to.count / LANES)];
        reversal[k] = (uint32_t)(lane * parts + k % parts);
        strides[k] = (uint32_t)(galois * lane % LANES * parts + k % parts);
    }
    vector orders[LANES];
    for (size_t first = 0; first < LANES; first++) {
        uint64_t start = reversal[first * parts];
        orders[first] = reorder(load(reversal, 0),
                                plus_wide(load(strides, 0), broadcast_wide(start << 32 | start)));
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
            words = reorder(words, orders[source % LANES]);
            store(to.words, start + v * LANES, fold(words, bounds));
        }
    }
}
