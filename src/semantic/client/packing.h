/* Between numbers and the slots of blocks, as hx_slot_view defines it. */
#ifndef HX_SEMANTIC_CLIENT_PACKING_H
#define HX_SEMANTIC_CLIENT_PACKING_H

#include "semantic/contract.h"

#define HX_MAX_ENTRIES ((size_t)1 << 28) /* of a tensor, a view, or a view's places */

static inline size_t hx_power_up(size_t n)
{
    size_t power = 1;
    while (power < n)
        power *= 2;
    return power;
}

/* offset + the sum of i[a] * strides[a], for each index i in row-major order. For hx_free. */
HX_CHECKED uint32_t *hx_affine_indices(const size_t *extents, const int64_t *strides, size_t rank,
                                       size_t offset);

void hx_row_major_strides(const hx_batch *shape, int64_t *strides);

/* Where a view's entries lie, at some width. */
typedef struct hx_grid {
    int64_t steps[HX_MAX_VIEW_RANK]; /* in places, along each axis */
    size_t entries;
    size_t blocks, period; /* each block has `period` positions, which repeat */
} hx_grid;

hx_grid hx_grid_of(const hx_slot_view *view, size_t width);

/* The plaintexts of a view, into `blocks`. `numbers` has `samples` tensors of `size` numbers. */
HX_CHECKED hx_status hx_pack(const hx_client *client, const hx_slot_view *view,
                             const double *numbers, size_t size, size_t samples, hx_value **blocks);

/* The way back, for a view that has each number once. It gives their imaginary parts too. */
HX_CHECKED hx_status hx_unpack(const hx_client *client, const hx_slot_view *view,
                               const hx_values *plaintexts, size_t samples, double *real,
                               double *imaginary);

/* The type of a view's blocks. */
hx_state hx_block_state(const hx_params *params, hx_kind kind, unsigned depth);

#endif
