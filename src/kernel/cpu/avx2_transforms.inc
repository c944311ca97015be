/* Part of both AVX2 tables: transforms. Eight vectors at a time go through two or three stages in
 * registers, so that each stage has four independent butterflies to hide the multiplier's latency.
 */

/* Three stages use a tree of twiddles: node k has the children 2k and 2k + 1, and the root is 1. */
#define TREE_NODES 7

/* The index of a node, in the tree whose root has the index `root`. */
AVX2_INLINE size_t node_index(size_t root, size_t node)
{
    size_t row = node >= 4 ? 4 : node >= 2 ? 2 : 1;
    return root * row + node - row;
}

/* Entries stay in order, except for a line's last three stages. Those have a tree for each
 * lane of a block, and find their factors in the order of use. */
static AVX2 void lay_out_twiddles(void *twiddles, const uint64_t *tree, size_t count, bool of_line,
                                  uint64_t q)
{
    size_t in_order = of_line ? count / BLOCK_VECTORS : count;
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

AVX2_INLINE void butterflies(transform t, vector *x, factor_tree tree, size_t stages, bool edge)
{
    HX_UNROLLED
    for (size_t turn = 0; turn < stages; turn++) {
        size_t stage = t.inverse ? stages - 1 - turn : turn, distance = (size_t)4 >> stage;
        stage_place place = {turn == 0, turn == stages - 1, edge && distance == 1};
        HX_UNROLLED
        for (size_t i = 0; i < 4; i++) {
            size_t k = t.inverse ? i : 3 - i; /* first those that the next stage multiplies */
            size_t group = k / distance, node = ((size_t)1 << stage) + group;
            vector *low = &x[k + group * distance];
            factor w = tree.ready ? tree.factors[node - 1] : broadcast_node(t, tree.root, node);
            if (t.inverse)
                inverse_butterfly(t, low, low + distance, w, place);
            else
                forward_butterfly(t, low, low + distance, w, place);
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
    vector x[BLOCK_VECTORS];
    HX_UNROLLED
    for (size_t k = 0; k < BLOCK_VECTORS; k++) {
        x[k] = load(p.from + i, block_offset(k, stages, p.from_step));
        x[k] = p.top && !t.inverse ? enter_forward(t, x[k]) : x[k];
    }
    if (p.next_tile) {
        HX_UNROLLED
        for (size_t k = 0; k < BLOCK_VECTORS; k += 4 - stages)
            prefetch(p.from + p.count + i + block_offset(k, stages, p.from_step), 1);
    }
    butterflies(t, x, (factor_tree){true, .factors = tree}, stages, false);
    if (p.stream) {
        HX_UNROLLED
        for (size_t k = 0; k < BLOCK_VECTORS; k++)
            _mm256_stream_si256((vector *)(p.to + i + block_offset(k, stages, p.to_step)), x[k]);
        return;
    }
    HX_UNROLLED
    for (size_t k = 0; k < BLOCK_VECTORS; k++)
        store(p.to + i, block_offset(k, stages, p.to_step),
              p.top && t.inverse ? leave_inverse(t, x[k]) : x[k]);
}

AVX2_INLINE void sweep(transform t, pass p, size_t stages)
{
    size_t runs = (size_t)1 << stages;
    for (size_t root = p.groups; root < 2 * p.groups; root++) {
        factor tree[TREE_NODES];
        HX_UNROLLED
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

/* The stages within blocks: first those between vectors, and then three with eight neighbouring
 * words in each lane. This takes as long as two passes, so it fetches two lines ahead. */
AVX2_INLINE void sweep_blocks(transform t, hx_cpu_result to, const word *from, size_t ahead)
{
    factor_tree between = {false, .root = to.count / BLOCK_WORDS};
    factor_tree within = {true, .factors = (const factor *)(t.twiddles + to.count / BLOCK_VECTORS)};
    const word *first_ahead = wanted_soon(to, ahead), *second_ahead = wanted_soon(to, ahead + 1);
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count;
         i += BLOCK_WORDS, between.root++, within.factors += TREE_NODES) {
        vector x[BLOCK_VECTORS];
        HX_UNROLLED
        for (size_t k = 0; k < BLOCK_VECTORS; k++)
            x[k] = load(from + i, k * LANES);
        prefetch(first_ahead + i, BLOCK_WORDS);
        if (!t.inverse)
            butterflies(t, x, between, (size_t)__builtin_ctzll(LANES), false);
        into_lanes(x);
        prefetch(second_ahead + i, BLOCK_WORDS);
        butterflies(t, x, within, 3, true);
        out_of_lanes(x);
        if (t.inverse)
            butterflies(t, x, between, (size_t)__builtin_ctzll(LANES), false);
        HX_UNROLLED
        for (size_t k = 0; k < BLOCK_VECTORS; k++)
            store(to.words, i + k * LANES, t.inverse ? x[k] : fold(x[k], bounds));
    }
}

/* The two to seven stages between blocks take up to three passes. Two of them fetch a line each. */
AVX2_INLINE void line_by(transform t, hx_cpu_result to, const word *from)
{
    unsigned stages = (unsigned)__builtin_ctzll(to.count / BLOCK_WORDS), passes = (stages + 2) / 3;
    if (t.inverse)
        sweep_blocks(t, to, from, 0);
    for (unsigned turn = 0; turn < passes; turn++) {
        unsigned k = t.inverse ? passes - 1 - turn : turn;
        unsigned first = stages * k / passes, end = stages * (k + 1) / passes;
        size_t run = to.count >> end;
        pass p = {to.words, k == 0 && !t.inverse ? from : to.words,
                  run,      run,
                  run,      .groups = (size_t)1 << first};
        p.ahead = turn < 2 ? wanted_soon(to, t.inverse ? 2 + turn : turn) : NULL;
        run_pass(t, p, end - first);
    }
    if (!t.inverse)
        sweep_blocks(t, to, to.words, HX_MIN(passes, 2));
}

/* Columns take the pass that touches the row, and with over eight lines another within the tile. */
AVX2_INLINE void columns_by(transform t, void *to, const void *from, word *tile,
                            const hx_cpu_shape *shape, bool stream)
{
    size_t width = shape->width, run = 4 * width;
    pass outer = {to,
                  from,
                  t.inverse ? width : shape->length,
                  t.inverse ? shape->length : width,
                  width,
                  .groups = 1,
                  .stream = stream,
                  .next_tile = t.inverse};
    if (shape->log_lines <= 3) {
        outer.top = true;
        run_pass(t, outer, shape->log_lines);
        return;
    }
    outer.groups = shape->lines / 4;
    if (t.inverse)
        sweep(t, outer, 2);
    run_pass(t, (pass){tile, tile, run, run, run, 1, .top = true}, shape->log_lines - 2);
    if (!t.inverse)
        sweep(t, outer, 2);
}
