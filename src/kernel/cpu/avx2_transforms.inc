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

/* The table's first eighth is in order. The last three stages have eight trees to a block, one in
 * each lane, and find their factors in the order of use. */
static AVX2 void prepare_twiddles(void *twiddles, const uint64_t *powers, size_t n, uint64_t q)
{
    for (size_t k = 0; k < n / LANES; k++)
        ((twiddle *)twiddles)[k] = twiddle_of(powers[k], q);
    word *next = (word *)((twiddle *)twiddles + n / LANES);
    for (size_t root = n / LANES; root < 2 * n / LANES; root += LANES) {
        for (size_t node = 1; node <= TREE_NODES; node++, next += 2 * LANES) {
            for (size_t lane = 0; lane < LANES; lane++) {
                twiddle w = twiddle_of(powers[node_index(root + lane, node)], q);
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

/* A sweep through two or three stages, whose first has `groups` groups with twiddles from `root`
 * on. A group is four or eight runs of `count` words; the steps are the distances between runs. */
typedef struct pass {
    word *to;
    const word *from;
    size_t to_step, from_step;
    size_t count, groups, root;
} pass;

/* The `top` pass of a transform converts from or to plain words. */
AVX2_INLINE void sweep(transform t, pass p, size_t stages, bool top)
{
    size_t runs = (size_t)1 << stages, abreast = LANES / runs;
    for (size_t root = p.root; root < p.root + p.groups; root++) {
        factor tree[TREE_NODES];
        HX_UNROLL
        for (size_t node = 1; node < runs; node++) {
            twiddle w = t.twiddles[node_index(root, node)];
            tree[node - 1] = (factor){broadcast(w.first), broadcast(w.second)};
        }
        for (size_t i = 0; i < p.count; i += abreast * LANES) {
            vector x[LANES];
            HX_UNROLL
            for (size_t k = 0; k < LANES; k++) {
                x[k] = load(p.from + i, k / abreast * p.from_step + k % abreast * LANES);
                x[k] = top && !t.inverse ? enter_forward(t, x[k]) : x[k];
            }
            butterflies(t, x, tree, stages, false);
            HX_UNROLL
            for (size_t k = 0; k < LANES; k++)
                store(p.to + i, k / abreast * p.to_step + k % abreast * LANES,
                      top && t.inverse ? plus(x[k], t.q) : x[k]);
        }
        p.from += runs * p.from_step;
        p.to += runs * p.to_step;
    }
}

AVX2_INLINE void run_pass(transform t, pass p, unsigned stages, bool top)
{
    if (stages == 2)
        sweep(t, p, 2, top);
    else
        sweep(t, p, 3, top);
}

/* How many of the stages that are left, at least two, the next pass takes: threes come last. */
static unsigned next_stages(unsigned left)
{
    return left % 3 == 0 ? 3 : 2;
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
AVX2_INLINE void sweep_edge(transform t, hx_cpu_result to, const word *from,
                            const hx_cpu_shape *shape, size_t line)
{
    size_t eighth = shape->length / LANES;
    const factor *tree = (const factor *)(t.twiddles + (shape->lines + TREE_NODES * line) * eighth);
    fold_bounds bounds = bounds_of(to);
    for (size_t i = 0; i < to.count; i += BLOCK_WORDS, tree += TREE_NODES) {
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

AVX2_INLINE void forward_line_by(transform t, hx_cpu_result to, const word *from,
                                 const hx_cpu_shape *shape, size_t line)
{
    size_t root = shape->lines + line;
    for (unsigned done = 0, stages; done < shape->log_length - 3; done += stages) {
        stages = next_stages(shape->log_length - 3 - done);
        size_t run = shape->length >> (done + stages);
        run_pass(t, (pass){to.words, from, run, run, run, (size_t)1 << done, root << done}, stages,
                 false);
        from = to.words;
    }
    sweep_edge(t, to, from, shape, line);
}

AVX2_INLINE void inverse_line_by(transform t, hx_cpu_result to, const word *from,
                                 const hx_cpu_shape *shape, size_t line)
{
    size_t root = shape->lines + line;
    sweep_edge(t, to, from, shape, line);
    for (unsigned left = shape->log_length - 3; left > 0;) {
        size_t run = shape->length >> left;
        unsigned stages = left == 2 || left == 4 ? 2 : 3;
        left -= stages;
        run_pass(t, (pass){to.words, to.words, run, run, run, (size_t)1 << left, root << left},
                 stages, false);
    }
}

/* Columns take one pass, or two where there are more than eight lines. */
AVX2_INLINE void columns_by(transform t, word *tile, word *columns, const hx_cpu_shape *shape)
{
    size_t width = shape->width;
    bool single = shape->log_lines <= 3;
    size_t groups = single ? 1 : shape->lines / 4, run = 4 * width;
    pass inner = {tile, tile, run, run, run, 1, 1};
    pass outer = t.inverse ? (pass){tile, columns, width, shape->length, width, groups, groups}
                           : (pass){columns, tile, shape->length, width, width, groups, groups};
    if (single) {
        run_pass(t, outer, shape->log_lines, true);
    } else if (t.inverse) {
        sweep(t, outer, 2, false);
        run_pass(t, inner, shape->log_lines - 2, true);
    } else {
        run_pass(t, inner, shape->log_lines - 2, true);
        sweep(t, outer, 2, false);
    }
}

static AVX2 void forward_columns(void *columns, void *tile, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime)
{
    if (suits_digits(prime->q))
        columns_by(transform_of(prime, false, true), tile, columns, shape);
    else
        columns_by(transform_of(prime, false, false), tile, columns, shape);
}

static AVX2 void forward_line(hx_cpu_result to, const void *x, const hx_cpu_shape *shape,
                              size_t line)
{
    if (suits_digits(to.prime->q))
        forward_line_by(transform_of(to.prime, false, true), to, x, shape, line);
    else
        forward_line_by(transform_of(to.prime, false, false), to, x, shape, line);
}

static AVX2 void inverse_line(hx_cpu_result to, const void *x, const hx_cpu_shape *shape,
                              size_t line)
{
    if (suits_digits(to.prime->q))
        inverse_line_by(transform_of(to.prime, true, true), to, x, shape, line);
    else
        inverse_line_by(transform_of(to.prime, true, false), to, x, shape, line);
}

static AVX2 void inverse_columns(void *tile, const void *columns, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime)
{
    if (suits_digits(prime->q))
        columns_by(transform_of(prime, true, true), tile, (word *)columns, shape);
    else
        columns_by(transform_of(prime, true, false), tile, (word *)columns, shape);
}
