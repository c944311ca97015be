/* What a circuit would cost under parameters that have not been made, for comparing layouts. */
#ifndef HX_SEMANTIC_BACK_COST_H
#define HX_SEMANTIC_BACK_COST_H

#include "semantic/back/circuit.h"

/* Of Q, as the planner is likely to make it. */
double hx_likely_modulus_bits(const hx_config *config);

/* About the nanoseconds of one CPU thread for so many chunks, and for a share of what is done once.
 * Infinite if the modulus is unlikely to fit the security budget. */
double hx_estimate_cost(const hx_slot_circuit *circuit, const hx_config *config, size_t chunks);

/* One vertex's part of that, if it were at this height; and the bootstraps of some blocks, which
 * that leaves out. Both are finite even where the modulus does not fit. */
double hx_vertex_cost(const hx_slot_circuit *circuit, const hx_slot_vertex *v,
                      const hx_config *config, size_t chunks, unsigned height);
double hx_bootstrap_cost(const hx_config *config, size_t chunks, size_t blocks, size_t slots);

#endif
