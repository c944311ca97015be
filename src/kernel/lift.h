/* The numbers of one change of basis, for any executor.
 *
 * At each coefficient it makes a list of signed terms, group by group:
 *
 *     for each source k of the group:
 *         term = centred((x[k] * normalizer[k] + sum of term[j] * carry[k][j]) / R mod q[k])
 *                                                  over the terms j of earlier groups
 *     if the group is rounded, one more:
 *         term = round_fixed_point(sum of the group's term[k] * reciprocal[k], shift)
 *
 * and then target t gets (sum of term[j] * matrix[t][j]) / R mod q[t].
 *
 * All entries are centred, so with |term| < R/8 a product is below qR/16, and
 * montgomery_reduce_signed can take 24 of them. A longer sum is folded after every HX_LIFT_RUN
 * terms, to reduce(sum) * radix; that and x[k] * normalizer[k], for x[k] < 2q, count as 4. */
#ifndef HX_KERNEL_LIFT_H
#define HX_KERNEL_LIFT_H

#include "kernel/graph.h"

#define HX_LIFT_RUN 20
#define HX_LIFT_GROUPS 2

typedef struct hx_lift_row {
    unsigned prime;
    int64_t radix;          /* R mod q */
    const int64_t *weights; /* a source's carries, or a target's row of the matrix */
    int64_t normalizer;     /* of a source */
    int64_t reciprocal;     /* of a source in a rounded group; fits a signed word */
} hx_lift_row;

typedef struct hx_lift_group {
    const hx_lift_row *sources;
    unsigned source_count;
    unsigned first_term;
    unsigned shift; /* 0 when the group is not rounded */
} hx_lift_group;

typedef struct hx_lift {
    hx_object object;
    hx_lift_group groups[HX_LIFT_GROUPS];
    unsigned group_count;
    unsigned term_count;
    hx_lift_row *sources; /* of all groups in turn */
    unsigned source_count;
    hx_lift_row *targets; /* in ascending order */
    unsigned target_count;
    int64_t *weights; /* the storage behind the rows */
} hx_lift;

/* The tables of hx_graph_lift and hx_graph_rounding. With `times_n`, the sources come as N times
 * their value, as an inverse transform leaves them. */
HX_CHECKED hx_lift *hx_lift_digit(const hx_params *params, hx_basis sources, hx_basis targets,
                                  bool times_n);
HX_CHECKED hx_lift *hx_lift_rounding(const hx_params *params, const hx_division *division,
                                     hx_basis targets, bool times_n);

#endif
