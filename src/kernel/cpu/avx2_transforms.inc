/* Part of avx2.c: transforms. Eight vectors at a time go through two or three stages in registers,
 * so that each stage has four independent butterflies to hide the multiplier's latency. */

#define BLOCK_WORDS (LANES * LANES)

/* Three stages use a tree of twiddles: node k has the children 2k and 2k + 1, and the root is 1. */
#define TREE_NODES 7

/* The index of a node, in the tree whose root has the index `root`. */
AVX2_INLINE size_t node_index(size_t root, size_t node)
{
    size_t row = node >= 4 ? 4 : node >= 2 ? 2 : 1;
    return root * row + node - row;
}

/* Entries stay in order, except for a line's last three stages. Those have eight trees to a block,
 * one in each lane, and find their factors in the order of use. */
static AVX2 void prepare_twiddles(void *twiddles, const uint64_t *tree, size_t count, bool of_line,
                                  uint64_t q)
{
    size_t in_order = of_line ? count / LANES : count;
    for (size_t k = 0; k < in_order; k++)
        ((twiddle *)twiddles)[k] = twiddle_of(tree[k], q);
    word *next = (word *)((twiddle *)twiddles + in_order);
    for (size_t root = in_order; of_line && root < 2 * in_order; root += LANES) {
        for (size_t node = 1; node <= TREE_NODES; node++, next += 2 * LANES) {
            for (size_t lane = 0; lane < LANES; lane++) {
                twiddle w = twiddle_of(tree[node_index(root + lane, node)], q);
                next[lane] = w.first;
                next[LANES + lane] = w.second;
            }
        }
    }
}

/* `tree[0]` is node 1. The `edge` of a line is its stage of neighbouring words. */
AVX2_INLINE void butterflies(transform t, vector *x, const factor *tree, size_t stages, bool edge)
{
    HX_UNROLL
    for (size_t turn = 0; turn < stages; turn++) {
        size_t stage = t.inverse ? stages - 1 - turn : turn, distance = (size_t)4 >> stage;
        HX_UNROLL
        for (size_t k = 0; k < 4; k++) {
            size_t group = k / distance;
            vector *low = &x[k + group * distance];
            factor w = tree[((size_t)1 << stage) + group - 1];
            if (t.inverse)
                inverse_butterfly(t, low, low + distance, w, edge && distance == 1);
            else
                forward_butterfly(t, low, low + distance, w, edge && distance == 1);
        }
    }
}

/* A sweep through two or three stages, whose first has `groups` groups. A group is four or eight
 * runs of `count` words; the steps are the distances between runs. */
typedef struct pass {
    word *to;
    const word *from;
    size_t to_step, from_step;
    size_t count, groups;
    const word *ahead; /* NULL, or as many words to prefetch as the pass has */
    bool top;          /* has the transform's widest stage, where words are plain */
    bool stream;       /* stores past the cache */
    bool next_tile;    /* prefetches the words that follow each run */
} pass;

/* Where vector k of a block lies. With two stages, a run gives two vectors. */
AVX2_INLINE size_t block_offset(size_t k, size_t stages, size_t step)
{
    return stages == 3 ? k * step : k / 2 * step + k % 2 * LANES;
}

AVX2_INLINE void sweep_block(transform t, pass p, size_t i, const factor *tree, size_t stages)
{
    vector x[LANES];
    HX_UNROLL
    for (size_t k = 0; k < LANES; k++) {
        x[k] = load(p.from + i, block_offset(k, stages, p.from_step));
        x[k] = p.top && !t.inverse ? enter_forward(t, x[k]) : x[k];
    }
    HX_UNROLL
    for (size_t run = 0; p.next_tile && run < (size_t)1 << stages; run++)
        prefetch(p.from + run * p.from_step + p.count + i, 1);
    butterflies(t, x, tree, stages, false);
    if (p.stream) {
        HX_UNROLL
        for (size_t k = 0; k < LANES; k++)
            _mm256_stream_si256((vector *)(p.to + i + block_offset(k, stages, p.to_step)), x[k]);
        return;
    }
    HX_UNROLL
    for (size_t k = 0; k < LANES; k++)
        store(p.to + i, block_offset(k, stages, p.to_step),
              p.top && t.inverse ? plus(x[k], t.q) : x[k]);
}

AVX2_INLINE void sweep(transform t, pass p, size_t stages)
{
    size_t runs = (size_t)1 << stages;
    for (size_t root = p.groups; root < 2 * p.groups; root++) {
        factor tree[TREE_NODES];
        HX_UNROLL
        for (size_t node = 1; node < runs; node++) {
            twiddle w = t.twiddles[node_index(root, node)];
            tree[node - 1] = (factor){broadcast(w.first), broadcast(w.second)};
        }
        for (size_t i = 0; i < p.count; i += BLOCK_WORDS / runs) {
            if (p.ahead) {
                prefetch(p.ahead, BLOCK_WORDS);
                p.ahead += BLOCK_WORDS;
            }
            sweep_block(t, p, i, tree, stages);
        }
        p.from += runs * p.from_step;
        p.to += runs * p.to_step;
    }
}

AVX2_INLINE void run_pass(transform t, pass p, unsigned stages)
{
    if (stages == 2)
        sweep(t, p, 2);
    else
        sweep(t, p, 3);
}

AVX2_INLINE void transpose(vector *x)
{
    vector y[LANES];
    HX_UNROLL
    for (size_t k = 0; k < LANES; k += 2) {
        y[k] = _mm256_unpacklo_epi32(x[k], x[k + 1]);
        y[k + 1] = _mm256_unpackhi_epi32(x[k], x[k + 1]);
    }
    vector z[LANES];
    HX_UNROLL
    for (size_t k = 0; k < LANES; k += 2) {
        size_t source = k / 4 * 4 + k / 2 % 2;
        z[k] = _mm256_unpacklo_epi64(y[source], y[source + 2]);
        z[k + 1] = _mm256_unpackhi_epi64(y[source], y[source + 2]);
    }
    HX_UNROLL
    for (size_t k = 0; k < 4; k++) {
        x[k] = _mm256_permute2x128_si256(z[k], z[k + 4], 0x20);
        x[k + 4] = _mm256_permute2x128_si256(z[k], z[k + 4], 0x31);
    }
}

/* The three stages within vectors, on transposed blocks. */
AVX2_INLINE void sweep_edge(transform t, hx_cpu_result to, const word *from, const word *ahead)
{
    const factor *tree = (const factor *)(t.twiddles + to.count / LANES);
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; i += BLOCK_WORDS, tree += TREE_NODES) {
        prefetch(ahead + i, BLOCK_WORDS);
        vector x[LANES];
        HX_UNROLL
        for (size_t k = 0; k < LANES; k++)
            x[k] = load(from + i, k * LANES);
        transpose(x);
        butterflies(t, x, tree, 3, true);
        transpose(x);
        HX_UNROLL
        for (size_t k = 0; k < LANES; k++)
            store(to.words, i + k * LANES, t.inverse ? x[k] : fold(x[k], bounds));
    }
}

/* The other stages of a line, between groups of `outer` and of `inner` words. */
AVX2_INLINE void sweep_line(transform t, hx_cpu_result to, const word *from, size_t outer,
                            size_t inner, const word *ahead)
{
    pass p = {to.words, from, inner, inner, inner, to.count / outer, .ahead = ahead};
    run_pass(t, p, outer == 4 * inner ? 2 : 3);
}

/* By how much the next pass divides or multiplies the size of a group, with a factor of `left` to
 * go. Threes of stages are best, but may not leave a single one. */
static size_t next_radix(size_t left)
{
    return left == 4 || left == 16 ? 4 : 8;
}

/* A pass of two stages needs runs of two vectors, so those are the widest passes. */
AVX2_INLINE void line_by(transform t, hx_cpu_result to, const word *from)
{
    size_t sizes[HX_CPU_LOOKAHEAD] = {LANES}, passes = 0;
    for (; sizes[passes] < to.count; passes++)
        sizes[passes + 1] = sizes[passes] * next_radix(to.count / sizes[passes]);

    if (t.inverse)
        sweep_edge(t, to, from, wanted_soon(to, 0));
    for (size_t turn = 0; turn < passes; turn++) {
        size_t k = t.inverse ? turn : passes - 1 - turn;
        sweep_line(t, to, t.inverse || turn > 0 ? to.words : from, sizes[k + 1], sizes[k],
                   wanted_soon(to, turn + t.inverse));
    }
    if (!t.inverse)
        sweep_edge(t, to, to.words, wanted_soon(to, passes));
}

/* Columns take the pass that touches the row, and with over eight lines another within the tile. */
AVX2_INLINE void columns_by(transform t, pass outer, word *tile, const hx_cpu_shape *shape)
{
    if (shape->log_lines <= 3) {
        outer.top = true;
        run_pass(t, outer, shape->log_lines);
        return;
    }
    size_t run = 4 * shape->width;
    outer.groups = shape->lines / 4;
    if (t.inverse)
        sweep(t, outer, 2);
    run_pass(t, (pass){tile, tile, run, run, run, 1, .top = true}, shape->log_lines - 2);
    if (!t.inverse)
        sweep(t, outer, 2);
}

static AVX2 void forward_columns(void *columns, void *tile, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime, bool stream)
{
    pass outer = {columns, tile, shape->length, shape->width, shape->width, 1, .stream = stream};
    if (suits_digits(prime->q))
        columns_by(transform_of(prime, prime->column_twiddles[0], false, true), outer, tile, shape);
    else
        columns_by(transform_of(prime, prime->column_twiddles[0], false, false), outer, tile,
                   shape);
}

static AVX2 void finish_streams(void)
{
    _mm_sfence();
}

static AVX2 void forward_line(hx_cpu_result to, const void *x, const void *twiddles)
{
    if (suits_digits(to.prime->q))
        line_by(transform_of(to.prime, twiddles, false, true), to, x);
    else
        line_by(transform_of(to.prime, twiddles, false, false), to, x);
}

static AVX2 void inverse_line(hx_cpu_result to, const void *x, const void *twiddles)
{
    if (suits_digits(to.prime->q))
        line_by(transform_of(to.prime, twiddles, true, true), to, x);
    else
        line_by(transform_of(to.prime, twiddles, true, false), to, x);
}

static AVX2 void inverse_columns(void *tile, const void *columns, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime)
{
    pass outer = {tile,         columns,     shape->width,     shape->length,
                  shape->width, .groups = 1, .next_tile = true};
    if (suits_digits(prime->q))
        columns_by(transform_of(prime, prime->column_twiddles[1], true, true), outer, tile, shape);
    else
        columns_by(transform_of(prime, prime->column_twiddles[1], true, false), outer, tile, shape);
}
