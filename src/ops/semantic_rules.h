/* The state rules of the `semantic` dialect. */
#ifndef HX_OPS_SEMANTIC_RULES_H
#define HX_OPS_SEMANTIC_RULES_H

#include "ops/rules.h"
#include "ops/semantic.h"

/* Checks that the operands are as many as the definition lists, and tensors of float64 of a known
 * shape. The result is then like the first, but secret or per sample if any is. */
HX_CHECKED hx_status hx_semantic_operands(const hx_invocation *call, hx_state *result);

/* semantic_shapes.c */
hx_state_rule hx_infer_entrywise, hx_infer_broadcast, hx_infer_reshape, hx_infer_slice,
    hx_infer_concatenate, hx_infer_take, hx_infer_swap_axes, hx_infer_roll, hx_infer_reduction,
    hx_infer_cumulative_sum, hx_infer_dot, hx_infer_matmul;

/* semantic_attributes.c */
hx_state_rule hx_infer_input, hx_infer_output, hx_infer_constant, hx_infer_polynomial,
    hx_infer_series, hx_infer_power, hx_infer_apply, hx_infer_gap, hx_infer_assertion,
    hx_infer_finish;

/* semantic_windows.c */
hx_state_rule hx_infer_window;

/* semantic_loops.c */
hx_state_rule hx_infer_loop, hx_infer_carry;

#endif
