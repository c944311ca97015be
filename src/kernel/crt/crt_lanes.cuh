/* The extension of LANES positions, LANE_STEP apart. Both C and CUDA include this text, after
 * word.h and crt_layout.cuh, with those two defined, and EACH_TERM as a hint for a loop. */

/* Primes are below R/4, so this many products and one more residue stay below R^2. */
#define MAX_TERMS 16

#ifdef __CUDACC__
typedef unsigned long long table_entry;
#else
typedef uint64_t table_entry;
#endif

typedef struct reducer {
    modulus m;
    word r_squared;
    shoup_factor one;
} reducer;

HX_INLINE reducer reducer_of(const hx_crt_side *side, size_t row)
{
    const table_entry *parameters = (const table_entry *)side->parameters + row * HX_CRT_PARAMETERS;
    table_entry reciprocal = ((const table_entry *)side->reciprocals)[row];
    reducer by = {{(word)parameters[HX_CRT_Q], (word)parameters[HX_CRT_Q_INVERSE]},
                  (word)parameters[HX_CRT_R_SQUARED],
                  {1, (word)(reciprocal >> (64 - HX_WORD_BITS))}};
    return by;
}

/* t mod q, as high*R + low. Needs t < R^2. */
HX_INLINE word reduce(wide t, reducer by)
{
    word high = shoup_lazy((word)(t >> HX_R_BITS), by.one, by.m.q);
    word low = shoup_lazy((word)t << HX_SPARE_BITS >> HX_SPARE_BITS, by.one, by.m.q);
    return canonical(montgomery_lazy(high, by.r_squared, by.m) + low, by.m.q);
}

HX_INLINE word *row_at(const hx_crt_side *side, size_t entry, size_t row, size_t position)
{
    return (word *)side->words + entry * side->batch_stride + row * side->row_stride + position;
}

/* Some consecutive sources. Each term is canonical, even where its normalizer is 1. */
typedef struct terms {
    size_t first, count; /* the count may be more than fit */
    word at[MAX_TERMS][LANES];
} terms;

HX_INLINE void load_terms(terms *y, const hx_crt_arguments *a, size_t entry, size_t position)
{
    EACH_TERM
    for (size_t i = 0; i < MAX_TERMS; i++) {
        if (i >= y->count)
            break;
        const word *source = row_at(&a->source, entry, y->first + i, position);
        reducer by = reducer_of(&a->source, y->first + i);
        word normalizer = (word)((const table_entry *)a->normalizers)[y->first + i];
        for (size_t lane = 0; lane < LANES; lane++)
            y->at[i][lane] = reduce((wide)source[lane * LANE_STEP] * normalizer, by);
    }
}

/* The target holds the sum over earlier sources, if there are any. */
HX_INLINE void add_terms(word *target, size_t row, const terms *y, const hx_crt_arguments *a,
                         wide *sums)
{
    const table_entry *column = (const table_entry *)a->matrix + y->first * a->target.rows + row;
    for (size_t lane = 0; lane < LANES; lane++)
        sums[lane] = y->first > 0 ? target[lane * LANE_STEP] : 0;
    EACH_TERM
    for (size_t i = 0; i < MAX_TERMS; i++) {
        if (i >= y->count)
            break;
        word weight = (word)column[i * a->target.rows];
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (wide)y->at[i][lane] * weight;
    }
    reducer by = reducer_of(&a->target, row);
    for (size_t lane = 0; lane < LANES; lane++)
        target[lane * LANE_STEP] = reduce(sums[lane], by);
}

/* `y` and `sums` are scratch. */
HX_INLINE void extend_lanes(const hx_crt_arguments *a, size_t entry, size_t position, terms *y,
                            wide *sums)
{
    for (y->first = 0; y->first < a->source.rows; y->first += MAX_TERMS) {
        y->count = a->source.rows - y->first;
        load_terms(y, a, entry, position);
        for (size_t row = 0; row < a->target.rows; row++)
            add_terms(row_at(&a->target, entry, row, position), row, y, a, sums);
    }
}
