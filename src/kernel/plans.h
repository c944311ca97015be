/* What the planner decides about each node: when it is computed, how, and in which job. */
#ifndef HX_KERNEL_PLANS_H
#define HX_KERNEL_PLANS_H

#include "kernel/jobs.h"
#include "kernel/nodes.h"

#define HX_NEVER UINT64_MAX

/* A line job's weight counts its operations and accesses. Up to this it may be straight code; a
 * heavier one must consist mostly of loops. */
#define HX_STRAIGHT_WEIGHT 144

typedef struct hx_node_plan {
    /* From hx_time_nodes. Only nodes of one time can share a job. */
    uint64_t time;   /* HX_NEVER for a node that is dead or inlined */
    uint32_t galois; /* the automorphism that all its readers want, and so it is computed through */
    uint32_t readers;
    hx_node twin; /* the sum just before it, if the two share a factor; they stay together */
    bool inlined; /* worked out again wherever it is read */

    /* For hx_group_nodes: it has been in a heavy job that made no loop. */
    bool irregular;

    /* From hx_group_nodes. */
    bool on_spine; /* on its job's longest path; the other nodes wait for their first reader */
    uint32_t job;
} hx_node_plan;

HX_CHECKED hx_status hx_time_nodes(const hx_graph *graph, hx_node_plan *plans);

typedef struct hx_node_group {
    const hx_node *nodes; /* as they were made */
    uint32_t count, weight;
} hx_node_group;

/* The nodes of each job. A group comes after all those that it reads. */
typedef struct hx_grouping {
    hx_node_group *groups;
    uint32_t count;
    hx_node *nodes;
} hx_grouping;

/* `grouping` must be cleared even after a failure. */
HX_CHECKED hx_status hx_group_nodes(const hx_graph *graph, hx_node_plan *plans, size_t held_bytes,
                                    hx_grouping *grouping);
void hx_grouping_clear(hx_grouping *grouping);

#endif
