/* The primitives for 64-bit words in AVX2. Rows whose prime is below 2^50 multiply in doubles. The
 * others take the portable table's products, since AVX2 has no 64-bit multiplier. */
#include "kernel/cpu/primitives.h"

#ifdef __x86_64__

#define AVX2_TABLE hx_cpu_avx2_64
#define PORTABLE_TABLE hx_cpu_portable64

typedef uint64_t word;

/* Each part uses those before it. */
// clang-format off
#include "kernel/cpu/avx2_vectors.inc"
#include "kernel/cpu/avx2_pointwise.inc"
#include "kernel/cpu/avx2_64_products.inc"
#include "kernel/cpu/avx2_64_lifts.inc"
#include "kernel/cpu/avx2_64_butterflies.inc"
#include "kernel/cpu/avx2_transforms.inc"
// clang-format on

static void prepare_twiddles(void *twiddles, const uint64_t *tree, size_t count, bool of_line,
                             uint64_t q)
{
    if (suits_doubles(q))
        lay_out_twiddles(twiddles, tree, count, of_line, q);
    else
        PORTABLE_TABLE.prepare_twiddles(twiddles, tree, count, of_line, q);
}

static void dot(hx_cpu_result to, const hx_cpu_product *products, size_t count)
{
    if (suits_doubles(to.prime->q))
        dot_in_doubles(to, products, count);
    else
        PORTABLE_TABLE.dot(to, products, count);
}

/* Doubles would find the residue, but not this representative of it. */
static void montgomery(hx_cpu_result to, const void *a, const void *b)
{
    PORTABLE_TABLE.montgomery(to, a, b);
}

static AVX2 void forward_columns(void *columns, void *tile, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime, bool stream)
{
    const void *twiddles = prime->column_twiddles[0];
    if (suits_doubles(prime->q))
        columns_by(transform_of(prime, twiddles, false), columns, tile, tile, shape, stream);
    else
        PORTABLE_TABLE.forward_columns(columns, tile, shape, prime, stream);
}

static AVX2 void forward_line(hx_cpu_result to, const void *x, const void *twiddles)
{
    if (suits_doubles(to.prime->q))
        line_by(transform_of(to.prime, twiddles, false), to, x);
    else
        PORTABLE_TABLE.forward_line(to, x, twiddles);
}

static AVX2 void inverse_line(hx_cpu_result to, const void *x, const void *twiddles)
{
    if (suits_doubles(to.prime->q))
        line_by(transform_of(to.prime, twiddles, true), to, x);
    else
        PORTABLE_TABLE.inverse_line(to, x, twiddles);
}

static AVX2 void inverse_columns(void *tile, const void *columns, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime)
{
    const void *twiddles = prime->column_twiddles[1];
    if (suits_doubles(prime->q))
        columns_by(transform_of(prime, twiddles, true), tile, columns, tile, shape, false);
    else
        PORTABLE_TABLE.inverse_columns(tile, columns, shape, prime);
}

#include "kernel/cpu/avx2_table.inc"

#endif
