/* The primitives for 32-bit words in AVX2. Each prime takes one of two kinds of butterfly. */
#include "kernel/cpu/primitives.h"

#ifdef __x86_64__

#define AVX2_TABLE hx_cpu_avx2_32
#define PORTABLE_TABLE hx_cpu_portable32

typedef uint32_t word;

/* Each part uses those before it. */
// clang-format off
#include "kernel/cpu/avx2_vectors.inc"
#include "kernel/cpu/avx2_pointwise.inc"
#include "kernel/cpu/avx2_32_products.inc"
#include "kernel/cpu/avx2_32_lifts.inc"
#include "kernel/cpu/avx2_32_butterflies.inc"
#include "kernel/cpu/avx2_transforms.inc"
// clang-format on

static void prepare_twiddles(void *twiddles, const uint64_t *tree, size_t count, bool of_line,
                             uint64_t q)
{
    lay_out_twiddles(twiddles, tree, count, of_line, q);
}

static AVX2 void forward_columns(void *columns, void *tile, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime, bool stream)
{
    const void *twiddles = prime->column_twiddles[0];
    if (suits_digits(prime->q))
        columns_by(transform_of(prime, twiddles, false, true), columns, tile, tile, shape, stream);
    else
        columns_by(transform_of(prime, twiddles, false, false), columns, tile, tile, shape, stream);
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
    const void *twiddles = prime->column_twiddles[1];
    if (suits_digits(prime->q))
        columns_by(transform_of(prime, twiddles, true, true), tile, columns, tile, shape, false);
    else
        columns_by(transform_of(prime, twiddles, true, false), tile, columns, tile, shape, false);
}

#include "kernel/cpu/avx2_table.inc"

#endif
