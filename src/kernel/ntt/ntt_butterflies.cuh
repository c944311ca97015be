/* One butterfly of each family, on words in registers. Both C and CUDA include this text, after
 * word.h, loops.h and ntt_layout.cuh. Words stay below 4q forwards, and below 2q in the inverse. */

/* All of it is constant once inlined. */
typedef struct butterfly {
    unsigned width;
    bool twisted; /* fixed radix; else radix-2 stages */
    bool inverse;
} butterfly;

typedef struct factors {
    word stages[HX_NTT_MAX_WIDTH]; /* at m + g: for block g, among the m that a stage has */
    word twists[HX_NTT_MAX_WIDTH];
} factors;

HX_INLINE modulus modulus_of(const word *table)
{
    modulus m = {table[HX_NTT_Q], table[HX_NTT_Q_INVERSE]};
    return m;
}

/* Compact twiddles form a binary tree: the halves of the block that uses entry k use 2k and
 * 2k + 1. A twist turns a group into a cyclic DFT, whose twiddles are the same for all groups. */
HX_INLINE void load_factors(factors *f, butterfly kind, const word *table, size_t groups,
                            size_t group)
{
    const word *twiddles = table + HX_NTT_TWIDDLES;
    HX_UNROLLED
    for (unsigned k = 1; k < kind.width; k++) {
        unsigned m = k >= 8 ? 8 : k >= 4 ? 4 : k >= 2 ? 2 : 1;
        if (kind.twisted) {
            f->stages[k] = table[HX_NTT_ROOTS + k - m];
            f->twists[k] = twiddles[k * groups + group];
        } else {
            f->stages[k] = twiddles[(groups + group) * m + (k - m)];
        }
    }
}

/* y times the twiddle of block g among m, below 2q. A cyclic DFT's first in each stage is 1. */
HX_INLINE word times_twiddle(word y, butterfly kind, const factors *f, unsigned m, unsigned g,
                             modulus q)
{
    return kind.twisted && g == 0 ? below(y, 2 * q.q) : montgomery_lazy(y, f->stages[m + g], q);
}

HX_INLINE void run_stage(word *x, butterfly kind, const factors *f, unsigned m, modulus q)
{
    const unsigned pairs = kind.width / 2, half = pairs / m;
    HX_UNROLLED
    for (unsigned pair = 0; pair < pairs; pair++) {
        unsigned g = pair / half;
        word *low = &x[pair + g * half], *high = low + half;
        if (kind.inverse)
            *high = times_twiddle(inverse_butterfly(low, *high, 2 * q.q), kind, f, m, g, q);
        else
            forward_butterfly(low, high, times_twiddle(*high, kind, f, m, g, q), 2 * q.q);
    }
}

HX_INLINE void twist(word *x, butterfly kind, const factors *f, modulus q)
{
    HX_UNROLLED
    for (unsigned j = 1; j < kind.width; j++)
        x[j] = montgomery_lazy(x[j], f->twists[j], q);
}

HX_INLINE void run_butterfly(word *x, butterfly kind, const factors *f, modulus q)
{
    if (kind.twisted && !kind.inverse)
        twist(x, kind, f, q);
    HX_UNROLLED
    for (unsigned stage = 0; stage < 4; stage++)
        if (1U << stage < kind.width)
            run_stage(x, kind, f, kind.inverse ? kind.width >> (stage + 1) : 1U << stage, q);
    if (kind.twisted && kind.inverse)
        twist(x, kind, f, q);
}

/* A word as the last pass leaves it, to the canonical result. */
HX_INLINE word finish(word x, bool inverse, word scale, modulus q)
{
    return inverse ? below(montgomery_lazy(x, scale, q), q.q) : canonical(x, q.q);
}

/* Where the indexed tables hold a stage's first butterfly. */
HX_INLINE size_t first_butterfly(hx_ntt_pass pass)
{
    return (size_t)pass.log_groups << (pass.log_groups + pass.log_stride);
}
