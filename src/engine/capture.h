/* Recording engine calls in a Program. No kernel runs. */
#ifndef HX_ENGINE_CAPTURE_H
#define HX_ENGINE_CAPTURE_H

#include "ir/program.h"

/* Adds an operation that has passed its state rule, and gives symbols for its results. */
HX_CHECKED hx_status hx_record(hx_program *program, const hx_inference *inferred,
                               const hx_value *const *operands, hx_value **results);

/* A symbol for one of a Program's values, as hx_as_value gives it. NULL for HX_NONE. */
HX_CHECKED hx_value *hx_symbol_of(hx_program *program, hx_id id);

#endif
