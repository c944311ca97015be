/* Recording engine calls in a Program. No kernel runs. */
#ifndef HX_ENGINE_CAPTURE_H
#define HX_ENGINE_CAPTURE_H

#include "ir/program.h"

/* The values from outside that the bodies of one operation use. A body reads only its inputs, so
 * each import is a further input of it, and a further operand of the operation. */
typedef struct hx_imports {
    hx_interner identities;
    HX_ARRAY(const hx_value *) values; /* in step with those */
    size_t first_input;
} hx_imports;

void hx_imports_clear(hx_imports *imports);

/* Gives a body an input for each import that it lacks. */
HX_CHECKED hx_status hx_add_import_inputs(hx_program *body, const hx_imports *imports);

/* Where an operation on these values belongs: in the innermost body that is being recorded in their
 * Program, or in that itself. NULL if none is symbolic. */
hx_program *hx_recording_program(const hx_value *const *values, size_t count);

/* Whether the Program may use the value, which is the call's `role` number `index`. */
HX_CHECKED hx_status hx_check_recordable(const char *call, const char *role, size_t index,
                                         const hx_program *program, const hx_value *value);

/* Such a value's id: its own, or that of a constant, an import or a material. */
hx_id hx_capture(hx_program *program, const hx_value *value);

/* Adds an operation that has passed its state rule, and gives symbols for its results. */
HX_CHECKED hx_status hx_record(hx_program *program, const hx_inference *inferred,
                               const hx_value *const *operands, hx_value **results);

/* A symbol for one of a Program's values, as hx_as_value gives it. NULL for HX_NONE. */
HX_CHECKED hx_value *hx_symbol_of(hx_program *program, hx_id id);

#endif
