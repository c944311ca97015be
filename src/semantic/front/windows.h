/* Convolutions and poolings: their values, their ranges and errors, and poolings as primitives. */
#ifndef HX_SEMANTIC_FRONT_WINDOWS_H
#define HX_SEMANTIC_FRONT_WINDOWS_H

#include "semantic/front/model.h"

static inline bool hx_has_window(hx_semantic_code code)
{
    return code == HX_SEM_CONVOLVE || code == HX_SEM_AVERAGE_POOL || code == HX_SEM_MAX_POOL;
}

/* As hx_compute. */
HX_CHECKED hx_status hx_compute_windows(const hx_program *program, const hx_op *op,
                                        const double *const *operands, double *out);

/* Of a convolution in a canonical Program, from those of its first operand. */
HX_CHECKED hx_status hx_convolve_ranges(const hx_program *program, const hx_op *op,
                                        const hx_range *x, hx_range *out);
HX_CHECKED hx_status hx_convolve_errors(const hx_program *program, const hx_op *op,
                                        const hx_error *x, hx_error *out);

/* The canonical form of any of the three. */
hx_id hx_emit_windows(const hx_emitter *e, const hx_op *op);

#endif
