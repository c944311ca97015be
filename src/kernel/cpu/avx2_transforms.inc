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

AVX2_INLINE factor broadcast_node(transform t, size_t root, size_t node)
{
    const twiddle *w = &t.twiddles[node_index(root, node)];
    return (factor){broadcast(w->first), broadcast(w->second)};
}

/* A tree of factors that are ready, from node 1 on; or else the root of one in the table. */
typedef struct factor_tree {
    bool ready;
    const factor *factors;
    size_t root;
} factor_tree;

/* The `edge` of a line is its stage of neighbouring words. */
AVX2_INLINE void butterflies(transform t, vector *x, factor_tree tree, size_t stages, bool edge)
{
    HX_UNROLL
    for (size_t turn = 0; turn < stages; turn++) {
        size_t stage = t.inverse ? stages - 1 - turn : turn, distance = (size_t)4 >> stage;
        HX_UNROLL
        for (size_t i = 0; i < 4; i++) {
            size_t k = t.inverse ? i : 3 - i; /* first those that the next stage multiplies */
            size_t group = k / distance, node = ((size_t)1 << stage) + group;
            vector *low = &x[k + group * distance];
            factor w = tree.ready ? tree.factors[node - 1] : broadcast_node(t, tree.root, node);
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
    if (p.next_tile) {
        HX_UNROLL
        for (size_t k = 0; k < LANES; k += 4 - stages)
            prefetch(p.from + p.count + i + block_offset(k, stages, p.from_step), 1);
    }
    butterflies(t, x, (factor_tree){true, .factors = tree}, stages, false);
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
        for (size_t node = 1; node < runs; node++)
            tree[node - 1] = broadcast_node(t, root, node);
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

/* The six stages within blocks: three between vectors, and three between their transposes. This
 * takes as long as two passes, so it fetches two lines ahead. */
AVX2_INLINE void sweep_blocks(transform t, hx_cpu_result to, const word *from, size_t ahead)
{
    factor_tree between = {false, .root = to.count / BLOCK_WORDS};
    factor_tree within = {true, .factors = (const factor *)(t.twiddles + to.count / LANES)};
    const word *first_ahead = wanted_soon(to, ahead), *second_ahead = wanted_soon(to, ahead + 1);
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count;
         i += BLOCK_WORDS, between.root++, within.factors += TREE_NODES) {
        vector x[LANES];
        HX_UNROLL
        for (size_t k = 0; k < LANES; k++)
            x[k] = load(from + i, k * LANES);
        prefetch(first_ahead + i, BLOCK_WORDS);
        if (!t.inverse)
            butterflies(t, x, between, 3, false);
        transpose(x);
        prefetch(second_ahead + i, BLOCK_WORDS);
        butterflies(t, x, within, 3, true);
        transpose(x);
        if (t.inverse)
            butterflies(t, x, between, 3, false);
        HX_UNROLL
        for (size_t k = 0; k < LANES; k++)
            store(to.words, i + k * LANES, t.inverse ? x[k] : fold(x[k], bounds));
    }
}

/* The two to six stages between blocks take one pass or two. */
AVX2_INLINE void line_by(transform t, hx_cpu_result to, const word *from)
{
    unsigned stages = (unsigned)__builtin_ctzll(to.count / BLOCK_WORDS);
    unsigned passes = stages <= 3 ? 1 : 2, wide_stages = stages / passes;
    if (t.inverse)
        sweep_blocks(t, to, from, 0);
    for (unsigned turn = 0; turn < passes; turn++) {
        bool wide = turn == (t.inverse ? passes - 1 : 0);
        size_t run = wide ? to.count >> wide_stages : BLOCK_WORDS;
        pass p = {to.words,
                  wide && !t.inverse ? from : to.words,
                  run,
                  run,
                  run,
                  .groups = wide ? 1 : (size_t)1 << wide_stages,
                  .ahead = wanted_soon(to, t.inverse ? 2 + turn : turn)};
        run_pass(t, p, wide ? wide_stages : stages - wide_stages);
    }
    if (!t.inverse)
        sweep_blocks(t, to, to.words, passes);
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
