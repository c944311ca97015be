/* CRT basis extension by a matrix. From residues a[i] modulo source primes q[i], it gives
 *
 *     sum over i of (a[i] * normalizer[i] mod q[i]) * matrix[i][j]   mod p[j]
 *
 * for each target prime p[j]. Residues are taken in [0, q[i]), whereas a key switch centres them.
 */
#ifndef HELIOX_CRT_H
#define HELIOX_CRT_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

/* With D the product of the sources, D[i] = D/q[i] and u[i] = 1/D[i] mod q[i]. Each lift is a[i]
 * modulo q[i], but need not be below D. The matrix also holds a factor R. */
typedef enum hx_crt_method {
    HX_CRT_RAW = 1,       /* the sum of a[i] * u[i] * D[i]; its normalizers are 1 */
    HX_CRT_NORMALIZED = 2 /* the sum of (a[i] * u[i] mod q[i]) * D[i] */
} hx_crt_method;

/* All hold HX_UINT64, in either word size. */
typedef enum hx_crt_table {
    HX_CRT_SOURCE_PARAMETERS = 0,  /* [source, 3]: q, 1/q mod 2^64, R^2 mod q */
    HX_CRT_TARGET_PARAMETERS = 1,  /* [target, 3]: the same for p */
    HX_CRT_MATRIX = 2,             /* [source, target]: below p, in Montgomery form */
    HX_CRT_TARGET_RECIPROCALS = 3, /* [target]: floor(2^64 / p) */
    HX_CRT_SOURCE_NORMALIZERS = 4, /* [source]: below q, in standard form */
    HX_CRT_SOURCE_RECIPROCALS = 5  /* [source]: floor(2^64 / q) */
} hx_crt_table;

typedef struct hx_crt_tables hx_crt_tables; /* immutable */

/* On the CPU. Each list holds prime ids in ascending order, and the two may share some. */
HX_API HX_CHECKED hx_crt_tables *hx_crt_tables_create(const hx_params *params,
                                                      const size_t *sources, size_t source_count,
                                                      const size_t *targets, size_t target_count,
                                                      hx_crt_method method);

/* The same from copies of the caller's own two tables, whose types, shapes and ranges it checks. */
HX_API HX_CHECKED hx_crt_tables *
hx_crt_tables_from_matrix(const hx_params *params, const size_t *sources, size_t source_count,
                          const size_t *targets, size_t target_count, const hx_tensor *matrix,
                          const hx_tensor *normalizers);

HX_API HX_CHECKED hx_crt_tables *hx_crt_tables_to(const hx_crt_tables *tables, hx_device *device);
HX_API HX_CHECKED hx_tensor *hx_crt_tables_get(const hx_crt_tables *tables, hx_crt_table table);

/* The source is a polynomial over exactly the source primes, on the tables' device, in the
 * coefficient domain and standard form, with residues below 2q. The result is over the target
 * primes, canonical, and in Montgomery form. A Program takes the tables as materials. */
HX_API HX_CHECKED hx_value *hx_crt_extend(hx_engine *engine, const hx_value *source,
                                          const hx_crt_tables *tables);

/* The same into the words of `out`, which every view of them then sees. Each returns `out` itself,
 * or NULL with `out` untouched. It must have the result's device, type and shape, which is
 * [batch..., 1, target, N] with a contiguous last axis, and share no byte with the source or the
 * tables; it may be another view of the same memory. A value must be a polynomial, and takes the
 * result's state. Neither call can be recorded in a Program. */
HX_API HX_CHECKED hx_value *hx_crt_extend_into(hx_engine *engine, const hx_value *source,
                                               const hx_crt_tables *tables, hx_value *out);
HX_API HX_CHECKED hx_tensor *hx_crt_extend_into_tensor(hx_engine *engine, const hx_value *source,
                                                       const hx_crt_tables *tables, hx_tensor *out);

HX_END_DECLARATIONS
#endif
