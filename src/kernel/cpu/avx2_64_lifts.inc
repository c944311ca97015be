/* Part of avx2_64.c: changes of basis, between primes of any sizes.
 *
 * Terms stay in their tiles as signed words. The portable steps read those, for rows with large
 * primes and for the rounded term, which needs an exact 128-bit sum. The spare tiles hold the terms
 * again as doubles, in pieces: one for a term, or its low and high halves where its prime is large.
 * A prime is 1 mod 2^11, so no piece exceeds 2^49 - 2^10 in size. A rounded term is far smaller. */

#define MAX_PIECES (2 * HX_MAX_PRIMES + HX_LIFT_GROUPS)
#define RUN_PIECES 8

/* One row's numbers. The weights are divided by R, and centred. */
typedef struct piece_weights {
    real_modulus m;
    reals pivot; /* 3 * 2^(51 + s), for a prime of s bits */
    size_t count;
    double weights[MAX_PIECES];
} piece_weights;

/* How many pieces term k of a group has. */
static size_t pieces_of(const hx_lift_group *group, size_t k, const hx_cpu_prime *primes)
{
    return k == group->source_count || suits_doubles(primes[group->sources[k].prime].q) ? 1 : 2;
}

static size_t terms_of(const hx_lift_group *group)
{
    return group->source_count + (group->shift != 0);
}

/* The centred residue of entry * w, for a table's centred entry. */
AVX2_INLINE double scale_entry(int64_t entry, factor w, real_modulus m)
{
    return reduce(multiply(real((double)entry), w, m), m)[0];
}

/* For the pieces of the lift's first `group_count` groups. */
static AVX2 void weigh_pieces(piece_weights *to, const hx_lift_row *row, const hx_lift *lift,
                              size_t group_count, const hx_cpu_prime *primes)
{
    const hx_cpu_prime *prime = &primes[row->prime];
    factor over_r[2] = {factor_of(prime->over_r, prime->q),
                        factor_of(hx_mod_multiply(prime->over_r, 1ULL << 32, prime->q), prime->q)};
    to->m = modulus_of(prime);
    to->pivot = real(ROUNDER * (double)(INT64_C(1) << hx_bit_length(prime->q)));
    to->count = 0;
    for (const hx_lift_group *group = lift->groups; group < lift->groups + group_count; group++)
        for (size_t k = 0; k < terms_of(group); k++)
            for (size_t half = 0; half < pieces_of(group, k, primes); half++)
                to->weights[to->count++] =
                    scale_entry(row->weights[group->first_term + k], over_r[half], to->m);
}

/* Adds the weighted pieces to a strip of sums. These come with at most 5q/8 in size, and leave with
 * no more.
 *
 * Eight products make at most 8(2^49 - 2^10)q/2, and their rests 8 * 2^(s - 1) < 8q. So the coarse
 * sum stays within (2^51 - 1)q < 2^(51 + s) of the pivot, as add_coarsely and reduce need, and
 * reduces to 3q/4. With the rests and the sum so far, that is at most 8 * 2^49 + 11q/8 < 2^53. */
AVX2_INLINE void add_pieces(reals *sums, const piece_weights *row, const word *piece, size_t stride)
{
    for (size_t first = 0; first < row->count; first += RUN_PIECES) {
        reals coarse[STRIP_VECTORS] = {row->pivot, row->pivot, row->pivot, row->pivot};
        for (size_t j = first; j < HX_MIN(first + RUN_PIECES, row->count); j++, piece += stride) {
            HX_UNROLLED
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                sums[v] +=
                    add_coarsely(&coarse[v], (reals)load(piece, v * LANES), real(row->weights[j]));
        }
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            sums[v] = reduce(sums[v] + reduce(coarse[v] - row->pivot, row->m), row->m);
    }
}

/* Turns a source's tile, below 2q < 2^52, into its term. The last reduction is from below 4q, so it
 * gives the centred residue. */
static AVX2 void source_term(word *term, const hx_lift_row *source, const piece_weights *carries,
                             const word *pieces, const hx_cpu_shape *shape,
                             const hx_cpu_prime *prime)
{
    uint64_t normalizer = (uint64_t)source->normalizer + prime->q;
    factor w = factor_of(hx_mod_multiply(normalizer, prime->over_r, prime->q), prime->q);
    real_modulus m = carries->m;
    size_t count = shape->lines * shape->width, stride = shape->tile_stride;
    for (size_t start = 0; start < count; start += STRIP_WORDS) {
        reals sums[STRIP_VECTORS];
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            sums[v] = multiply(from_words(load(term + start, v * LANES), real(0)), w, m);
        add_pieces(sums, carries, pieces + start, stride);
        HX_UNROLLED
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            store(term + start, v * LANES,
                  minus((vector)(reduce(sums[v], m) + real(ROUNDER)), (vector)real(ROUNDER)));
    }
}

/* A term in one piece is below 2^51 in size. Any other is below 2^59, which the offset covers. */
static AVX2 void cut_term(word *pieces, size_t piece_count, const word *term,
                          const hx_cpu_shape *shape)
{
    size_t count = shape->lines * shape->width, stride = shape->tile_stride;
    for (size_t i = 0; piece_count == 1 && i < count; i += LANES)
        store(pieces, i,
              (vector)((reals)plus(load(term, i), (vector)real(ROUNDER)) - real(ROUNDER)));
    for (size_t i = 0; piece_count == 2 && i < count; i += LANES) {
        vector positive = plus(load(term, i), broadcast(1ULL << 59));
        store(pieces, i, (vector)from_words(positive & broadcast(UINT32_MAX), real(0)));
        store(pieces, stride + i,
              (vector)from_words(_mm256_srli_epi64(positive, 32), real(0x1p27)));
    }
}

static AVX2 void lift_terms(void *terms, const hx_lift *lift, const hx_cpu_shape *shape,
                            const hx_cpu_prime *primes)
{
    size_t stride = shape->tile_stride;
    word *term = terms, *pieces = term + lift->term_count * stride, *next_piece = pieces;
    for (size_t g = 0; g < lift->group_count; g++) {
        const hx_lift_group *group = &lift->groups[g];
        for (size_t k = 0; k < terms_of(group); k++, term += stride) {
            const hx_lift_row *source = &group->sources[k];
            size_t piece_count = pieces_of(group, k, primes);
            if (k == group->source_count) {
                hx_cpu_portable64_lift.rounded_term(terms, group, shape);
            } else if (piece_count == 2) {
                hx_cpu_portable64_lift.source_term(terms, group, k, shape, &primes[source->prime]);
            } else {
                piece_weights carries;
                weigh_pieces(&carries, source, lift, g, primes);
                source_term(term, source, &carries, pieces, shape, &primes[source->prime]);
            }
            cut_term(next_piece, piece_count, term, shape);
            next_piece += piece_count * stride;
        }
    }
}

AVX2_INLINE void target_strip(word *to, const piece_weights *row, const word *pieces, size_t stride)
{
    reals sums[STRIP_VECTORS] = {real(0), real(0), real(0), real(0)};
    add_pieces(sums, row, pieces, stride);
    HX_UNROLLED
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        store(to, v * LANES, to_words(sums[v], row->m.q));
}

static AVX2 void lift_targets(void *targets, size_t first, const void *terms, const hx_lift *lift,
                              const hx_cpu_shape *shape, const hx_cpu_prime *primes)
{
    size_t count = shape->lines * shape->width, stride = shape->tile_stride, row_count = 0;
    piece_weights rows[HX_CPU_TARGET_BLOCK];
    word *tiles[HX_CPU_TARGET_BLOCK];
    for (size_t t = 0; t < HX_MIN(HX_CPU_TARGET_BLOCK, lift->target_count - first); t++) {
        const hx_lift_row *target = &lift->targets[first + t];
        word *tile = (word *)targets + t * stride;
        if (suits_doubles(primes[target->prime].q)) {
            weigh_pieces(&rows[row_count], target, lift, lift->group_count, primes);
            tiles[row_count++] = tile;
        } else {
            hx_cpu_portable64_lift.target_tile(tile, target, terms, lift->term_count, shape,
                                               &primes[target->prime]);
        }
    }
    const word *pieces = (const word *)terms + lift->term_count * stride;
    for (size_t start = 0; start < count; start += STRIP_WORDS)
        for (size_t t = 0; t < row_count; t++)
            target_strip(tiles[t] + start, &rows[t], pieces + start, stride);
}
