#ifndef HX_SEMANTIC_FRONT_EVALUATE_H
#define HX_SEMANTIC_FRONT_EVALUATE_H

#include "semantic/front.h"

/* Runs a function that has no loops as hx_semantic_evaluate does, and widens each range of
 * `seen`, by id, to hold that operation's results. */
HX_CHECKED hx_status hx_observe_ranges(const char *call, const hx_program *program,
                                       const hx_tensor *const *inputs, size_t count,
                                       hx_range *seen);

#endif
