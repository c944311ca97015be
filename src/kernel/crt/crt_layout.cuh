/* What the host and the basis extension must agree on. Both C and CUDA include this text. */
#ifndef HX_KERNEL_CRT_CRT_LAYOUT_CUH
#define HX_KERNEL_CRT_CRT_LAYOUT_CUH

/* Positions that a CPU's task or a GPU's block takes; it divides every N. */
#define HX_CRT_TILE 128
#define HX_CRT_THREADS 64

/* The columns of a table of parameters. */
enum {
    HX_CRT_Q,
    HX_CRT_Q_INVERSE,
    HX_CRT_R_SQUARED,
    HX_CRT_PARAMETERS
};

/* The rows on one side. Strides are in words, and tables hold 64-bit entries. */
typedef struct hx_crt_side {
    void *words;
    unsigned long long row_stride, batch_stride;
    const void *parameters, *reciprocals;
    unsigned rows;
} hx_crt_side;

/* blockIdx is (tile, batch entry). */
typedef struct hx_crt_arguments {
    hx_crt_side source, target;
    const void *matrix, *normalizers;
} hx_crt_arguments;

#endif
