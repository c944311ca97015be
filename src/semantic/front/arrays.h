/* Row-major arrays of any kind of entry, such as numbers, ranges or errors, under the shapes of a
 * Program's values. `rows` stands for the extent of a table's axis 0. */
#ifndef HX_SEMANTIC_FRONT_ARRAYS_H
#define HX_SEMANTIC_FRONT_ARRAYS_H

#include "ops/semantic.h"

hx_batch hx_shape_of(const hx_program *program, hx_id id, size_t rows);

/* Entry (o, i, n) is at (o * extent + i) * inner + n. */
typedef struct hx_axis_view {
    size_t outer, extent, inner;
} hx_axis_view;

/* The first operand, about the operation's axis. */
hx_axis_view hx_view_along(const hx_program *program, const hx_op *op, size_t rows);

/* Whether that axis is a table's rows. */
bool hx_acts_along_rows(const hx_program *program, const hx_op *op);

/* A product of operands that have one or two axes, as [n, k] times [k, m]. */
typedef struct hx_product_view {
    size_t n, k, m;
} hx_product_view;

hx_product_view hx_view_product(const hx_batch *a, const hx_batch *b);

/* Where entry `index` of the shape `to` comes from, in a shape that broadcasts to it. */
size_t hx_source_index(const hx_batch *from, const hx_batch *to, size_t index);

/* A copy that is broadcast to `to`. Free with hx_free. */
HX_CHECKED void *hx_spread(const void *entries, size_t size, const hx_batch *from,
                           const hx_batch *to);

/* Whether each entry of the result is an entry of an operand. */
bool hx_only_arranges(hx_semantic_code code);

/* Carries out such an operation on each operand's entries, of `size` bytes. */
void hx_arrange(const hx_program *program, const hx_op *op, size_t rows,
                const void *const *operands, size_t size, void *out);

#endif
