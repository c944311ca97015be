/* What the host and the transforms must agree on. Both C and CUDA include this text. */
#ifndef HX_KERNEL_NTT_NTT_LAYOUT_CUH
#define HX_KERNEL_NTT_NTT_LAYOUT_CUH

#define HX_NTT_MAX_WIDTH 16
#define HX_NTT_THREADS 64 /* divides N / HX_NTT_MAX_WIDTH */

/* A prime's table, in words. Factors are in Montgomery form, and an inverse transform has their
 * inverses. With root[k] as hx_root_powers gives it, the twiddles are
 *   indexed       at s*N/2 + b: that of butterfly b in stage s
 *   compact       at k: root[k]
 *   fixed radix   at j*m + g: t^j, for group g of m, t = root[(m + g)*radix/2] and 0 < j < radix */
enum {
    HX_NTT_Q,
    HX_NTT_Q_INVERSE,
    HX_NTT_SCALE,                        /* 1/N */
    HX_NTT_ROOTS = HX_NTT_MAX_WIDTH / 2, /* root[k] for k < 8: those of the small DFT */
    HX_NTT_TWIDDLES = HX_NTT_MAX_WIDTH
};

/* Some stages, in one sweep. The row is cut into `groups`, and each of those is 2^stages runs of
 * 2^log_stride words. A butterfly takes one word from each run of its group. */
typedef struct hx_ntt_pass {
    unsigned log_groups; /* which is the number of its first stage, counted forwards */
    unsigned stages;
    unsigned log_stride;
} hx_ntt_pass;

/* blockIdx is (block of butterflies, row, batch entry). Strides are in words. */
typedef struct hx_ntt_arguments {
    const void *source;
    void *target;
    const void *tables;
    const unsigned *positions;
    unsigned long long source_row_stride, source_batch_stride;
    unsigned long long target_row_stride, target_batch_stride;
    unsigned long long table_stride;
    hx_ntt_pass pass;
    bool inverse, last;
    unsigned char primes[256]; /* by row */
} hx_ntt_arguments;

#endif
