/* Where to bootstrap, as a problem on a graph with costs. It knows nothing of ciphertexts.
 *
 * A node's demand is the greatest height at which it is read, or 0. A node that is not cut is
 * computed at that height. One that is cut is computed at height 0, and then serves any demand up
 * to `refreshed`. */
#ifndef HX_SEMANTIC_BACK_CUTS_H
#define HX_SEMANTIC_BACK_CUTS_H

#include "base/interner.h"

typedef struct hx_cut_read {
    uint32_t node; /* an earlier one */
    unsigned rise; /* above its reader's height */
} hx_cut_read;

typedef struct hx_cut_node {
    const hx_cut_read *reads;
    size_t read_count;
    int ceiling;         /* the greatest height that it may be computed at; below 256 */
    const double *costs; /* of computing it, by height up to that; they never fall */
    double cut_cost;     /* INFINITY if it cannot be cut */
    bool must_be_cut;    /* if its demand is above 0 */
} hx_cut_node;

typedef struct hx_cut_problem {
    const hx_cut_node *nodes;
    size_t count;
    unsigned refreshed;
} hx_cut_problem;

typedef struct hx_cut_result {
    double cost;    /* INFINITY if no cuts will do... */
    uint32_t stuck; /* ...since this node cannot even be computed at height 0 */
} hx_cut_result;

/* Sets a flag for each node. The cuts are the cheapest there are, unless so many values are live at
 * once that the search must drop some choices; cuts.c has the bound. */
HX_CHECKED hx_status hx_find_cuts(const hx_cut_problem *problem, bool *is_cut, hx_cut_result *out);

/* Trips of one loop that follow each other, and have equally many nodes. */
typedef struct hx_loop {
    size_t first, stride, trips;
} hx_loop;

/* The same, with cuts that repeat in each loop where the cheapest ones nearly do. */
HX_CHECKED hx_status hx_find_periodic_cuts(const hx_cut_problem *problem, const hx_loop *loops,
                                           size_t count, bool *is_cut, hx_cut_result *out);

#endif
