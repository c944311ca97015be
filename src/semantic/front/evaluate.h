#ifndef HX_SEMANTIC_FRONT_EVALUATE_H
#define HX_SEMANTIC_FRONT_EVALUATE_H

#include "semantic/front.h"

/* Runs a function that has no loops as hx_semantic_evaluate does, and gives by id the range that
 * each operation's result was seen in. Free with hx_free. */
HX_CHECKED hx_range *hx_observe_ranges(const char *call, const hx_program *program,
                                       const hx_tensor *const *inputs, size_t count);

#endif
