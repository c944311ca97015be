/* Bootstraps in a circuit: where they go, and which circuit each of them is. */
#ifndef HX_SEMANTIC_BACK_BOOTSTRAPS_H
#define HX_SEMANTIC_BACK_BOOTSTRAPS_H

#include "semantic/back/circuit.h"

typedef struct hx_placing {
    hx_config config; /* for costs */
    size_t chunks, lanes;
    unsigned floor;     /* the least height in use, at which bootstraps take their operands */
    unsigned refreshed; /* at which they give their results */
    unsigned top;       /* the greatest height of an input */
} hx_placing;

/* Marks the vertices to bootstrap, and places all depths again; or leaves no marks, and an infinite
 * cost. Any bootstrappers are dropped. */
HX_CHECKED hx_status hx_place_bootstraps(hx_slot_circuit *circuit, const hx_placing *placing,
                                         bool keeps_loops, hx_cut_result *out);

/* hx_estimate_cost, with the bootstraps that are marked. */
double hx_cost_as_placed(const hx_slot_circuit *circuit, const hx_placing *placing);

/* The ways to meet an error, from the cheapest. Each bootstrapper has diagonals of its own. */
typedef struct hx_refinement {
    bool by_range; /* small values have bootstrappers for their own ranges */
    bool iterated;
} hx_refinement;

#define HX_REFINEMENTS 4

static inline hx_refinement hx_refinement_at(unsigned index)
{
    return (hx_refinement){.by_range = index & 1, .iterated = index & 2};
}

/* Gives each marked vertex its bootstrapper. Fails as hx_bootstrapper_create does. */
HX_CHECKED hx_status hx_make_bootstrappers(hx_slot_circuit *circuit, const hx_params *params,
                                           size_t lanes, hx_refinement refinement, bool fewer_keys);

/* The heights that suit all of a circuit's bootstrappers. */
typedef struct hx_bootstrap_heights {
    unsigned least_operand, least_result;
} hx_bootstrap_heights;

hx_bootstrap_heights hx_heights_of_bootstraps(const hx_slot_circuit *circuit,
                                              const hx_params *params);

#endif
