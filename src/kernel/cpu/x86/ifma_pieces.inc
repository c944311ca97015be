/* The pieces of a lift, for a multiplier without signs. An offset makes each term positive, and its
 * pieces are then below 2^50. */

#define SMALL_OFFSET ((uint64_t)1 << 49)
#define LARGE_OFFSET ((uint64_t)1 << 59)

/* So many products of two numbers below 2^50 stay below 2^104, with a word besides. */
#define RUN_PIECES 15

/* One row's numbers. The weights are divided by R, and below q. */
typedef struct piece_weights {
    modulus m;
    wide_factor one;
    vector start; /* cancels the offsets */
    size_t count;
    uint64_t weights[MAX_PIECES];
} piece_weights;

/* entry / R mod q, for a table's centred entry: Montgomery's reduction, with R = 2^62. */
static uint64_t unscaled(int64_t entry, const hx_cpu_prime *prime)
{
    uint64_t multiple = ((uint64_t)entry + prime->q) * prime->inverse << 2;
    uint64_t negated = (uint64_t)((__uint128_t)multiple * prime->q >> 64);
    return hx_mod_negate(negated, prime->q);
}

/* For the pieces of the lift's first `group_count` groups. */
static VECTOR_CODE void weigh_pieces(piece_weights *to, const hx_lift_row *row, const hx_lift *lift,
                                     size_t group_count, const hx_cpu_prime *primes)
{
    const hx_cpu_prime *prime = &primes[row->prime];
    __uint128_t excess = 0;
    to->count = 0;
    for (const hx_lift_group *group = lift->groups; group < lift->groups + group_count; group++) {
        for (size_t k = 0; k < terms_of(group); k++) {
            uint64_t weight = unscaled(row->weights[group->first_term + k], prime);
            bool is_large = pieces_of(group, k, primes) == 2;
            excess += (__uint128_t)weight * (is_large ? LARGE_OFFSET : SMALL_OFFSET);
            to->weights[to->count++] = weight;
            if (is_large)
                to->weights[to->count++] = hx_mod_multiply(weight, (uint64_t)1 << 32, prime->q);
        }
    }
    to->m = modulus_of(prime);
    to->one = wide_factor_of(1, prime->q);
    to->start = broadcast(hx_mod_negate((uint64_t)(excess % prime->q), prime->q));
}

/* Adds the weighted pieces to a strip of sums, which come and leave below 4q. */
VECTOR_INLINE void add_pieces(vector *sums, const piece_weights *row, const word *piece,
                              size_t stride)
{
    for (size_t first = 0; first < row->count; first += RUN_PIECES) {
        wide_vector wide[STRIP_VECTORS];
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            wide[v] = (wide_vector){sums[v], broadcast(0)};
        for (size_t j = first; j < HX_MIN(first + RUN_PIECES, row->count); j++, piece += stride) {
            HX_UNROLLED
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                wide[v] = add_wide_product(wide[v], opaque(load(piece, v * LANES)),
                                           broadcast(row->weights[j]));
        }
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            sums[v] = multiply_wide(wide[v], row->one, row->m);
    }
}

/* Turns a source's tile, below 2q, into its term. */
static VECTOR_CODE void source_term(word *term, const hx_lift_row *source,
                                    const piece_weights *carries, const word *pieces,
                                    const hx_cpu_shape *shape, const hx_cpu_prime *prime)
{
    factor w = factor_of(unscaled(source->normalizer, prime), prime->q);
    modulus m = carries->m;
    vector half = broadcast(prime->q / 2), start_and_half = plus(carries->start, half);
    size_t count = shape->lines * shape->width, stride = shape->tile_stride;
    for (size_t start = 0; start < count; start += STRIP_WORDS) {
        vector sums[STRIP_VECTORS];
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            sums[v] = plus(tight(multiply(load(term + start, v * LANES), w, m)), start_and_half);
        add_pieces(sums, carries, pieces + start, stride);
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            store(term + start, v * LANES, minus(below(below(sums[v], plus(m.q, m.q)), m.q), half));
    }
}

static VECTOR_CODE void cut_term(word *pieces, size_t piece_count, const word *term,
                                 const hx_cpu_shape *shape)
{
    size_t count = shape->lines * shape->width, stride = shape->tile_stride;
    for (size_t i = 0; piece_count == 1 && i < count; i += LANES)
        store(pieces, i, plus(load(term, i), broadcast(SMALL_OFFSET)));
    for (size_t i = 0; piece_count == 2 && i < count; i += LANES) {
        vector positive = plus(load(term, i), broadcast(LARGE_OFFSET));
        store(pieces, i, positive & broadcast(UINT32_MAX));
        store(pieces, stride + i, shift_down_wide(positive, 32));
    }
}

VECTOR_INLINE void target_strip(word *to, const piece_weights *row, const word *pieces,
                                size_t stride)
{
    vector sums[STRIP_VECTORS] = {row->start, row->start, row->start, row->start};
    add_pieces(sums, row, pieces, stride);
    HX_UNROLLED
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        store(to, v * LANES, sums[v]);
}
