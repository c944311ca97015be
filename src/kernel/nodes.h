/* The inside of a graph, for the planner. Transforms are already split into their two halves. */
#ifndef HX_KERNEL_NODES_H
#define HX_KERNEL_NODES_H

#include "kernel/graph.h"

typedef enum hx_node_kind {
    HX_NODE_INPUT,
    HX_NODE_CONSTANT, /* `factor` in every word */
    HX_NODE_RESTRICT,
    HX_NODE_AUTOMORPHISM,
    HX_NODE_COPY, /* puts its operand in memory, on exactly its own rows */
    HX_NODE_ADD,
    HX_NODE_SUBTRACT, /* a may be HX_NONE */
    HX_NODE_MULTIPLY,
    HX_NODE_LAZY_MULTIPLY,
    HX_NODE_FORWARD_LINES, /* of a column node */
    HX_NODE_INVERSE_LINES, /* only ever read by column nodes */
    HX_NODE_COLUMNS
} hx_node_kind;

/* The steps of a column node, in the order they run. */
enum {
    HX_STEP_INVERSE = 1,
    HX_STEP_LIFT = 2,     /* from the rows `division.over` */
    HX_STEP_ROUNDING = 4, /* of `division` */
    HX_STEP_FORWARD = 8
};

/* See strands.h. */
typedef enum hx_strand {
    HX_WHOLE,
    HX_EARLY_STRAND,
    HX_LATE_STRAND
} hx_strand;

/* Interned as bytes, so it has no padding, and unused fields are zero. */
typedef struct hx_node_data {
    uint32_t kind;
    hx_node a, b; /* earlier nodes, or HX_NONE */
    /* An input's port, an automorphism's element, a column node's steps; for a copy that is an
     * output, its port plus one. */
    uint32_t number;
    hx_storage storage; /* `lazy` applies to any node, and the rest to an input */
    uint32_t strand;    /* an hx_strand */
    hx_basis rows;
    hx_division division;
    hx_factor factor;
} hx_node_data;

typedef struct hx_graph_port {
    hx_node node;
    bool is_output;
    hx_basis rows;
} hx_graph_port;

struct hx_graph {
    hx_object object;
    const hx_params *params;
    hx_interner nodes;
    HX_ARRAY(hx_graph_port) ports;
    HX_ARRAY(hx_node) marks; /* node counts, ascending */
};

static inline const hx_node_data *hx_node_at(const hx_graph *graph, hx_node node)
{
    return hx_interned_key(&graph->nodes, node);
}

static inline uint32_t hx_node_count(const hx_graph *graph)
{
    return (uint32_t)graph->nodes.entries.count;
}

/* Whether it only names words that are elsewhere, so that each reader works it out again. */
static inline bool hx_node_is_view(const hx_node_data *node)
{
    return node->kind <= HX_NODE_AUTOMORPHISM;
}

/* A sum over disjoint bases, which adds nothing. */
static inline bool hx_node_is_join(const hx_graph *graph, const hx_node_data *node)
{
    return node->kind == HX_NODE_ADD &&
           hx_basis_disjoint(hx_node_at(graph, node->a)->rows, hx_node_at(graph, node->b)->rows);
}

static inline bool hx_node_is_sum(const hx_graph *graph, const hx_node_data *node)
{
    return node->kind == HX_NODE_ADD && !hx_node_is_join(graph, node);
}

/* Applying automorphisms a and b in either order. */
static inline uint32_t hx_compose_galois(const hx_params *params, uint32_t a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b % (2 * params->n));
}

#endif
