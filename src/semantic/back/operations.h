/* The linear semantic operations, as maps. */
#ifndef HX_SEMANTIC_BACK_OPERATIONS_H
#define HX_SEMANTIC_BACK_OPERATIONS_H

#include "semantic/back/map.h"
#include "semantic/front.h"

/* From an operand to the result, for an operation that is the sum of such maps. For a mean it is
 * the sum's. */
HX_CHECKED hx_map *hx_map_of_operand(const hx_front *front, hx_id result, size_t operand);

/* A multiply or matmul reads its operands over `shape`, and sums `taps` products for each entry. */
typedef struct hx_contraction {
    hx_batch shape;
    size_t taps;
    hx_walk walks[2]; /* with the axis of the taps last */
} hx_contraction;

hx_contraction hx_contraction_of(const hx_front *front, hx_id result);

#endif
