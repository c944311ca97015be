/* The planner's first half: which stage computes each node, and how. */
#ifndef HX_KERNEL_STAGING_H
#define HX_KERNEL_STAGING_H

#include "kernel/nodes.h"
#include "kernel/schedule.h"

typedef struct hx_node_plan {
    uint32_t stage;  /* HX_NONE for a node that is dead or inlined */
    uint32_t galois; /* the automorphism that all its readers want, and so it is computed through */
    uint32_t readers;
    bool inlined; /* worked out again wherever it is read */
} hx_node_plan;

typedef struct hx_staging {
    const hx_graph *graph;
    hx_node_plan *plans;  /* by node */
    hx_node *order;       /* the staged nodes, by stage and then as they were made */
    uint32_t *stage_ends; /* in `order` */
    uint32_t stage_count;
} hx_staging;

HX_CHECKED hx_status hx_stage_graph(const hx_graph *graph, hx_staging *staging);
void hx_staging_clear(hx_staging *staging);

#endif
