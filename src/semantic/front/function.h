/* A semantic Program as a whole function, with named inputs and outputs. */
#ifndef HX_SEMANTIC_FRONT_FUNCTION_H
#define HX_SEMANTIC_FRONT_FUNCTION_H

#include "semantic/front.h"

/* Checks what no state rule can: every operation is semantic, each input and output has one name of
 * its own, the materials are bound, and the tables agree. Gives their most rows, or 0. */
HX_CHECKED hx_status hx_check_function(const char *call, const hx_program *program,
                                       size_t *max_rows);

/* NULL for an input of the Program, or a material. It lasts until an operation is added. */
const hx_op *hx_definer(const hx_program *program, hx_id id);

/* By id: how many operands and outputs each value is. Free with hx_free. */
HX_CHECKED uint32_t *hx_count_readers(const hx_program *program);

/* The semantic.input of an input of a checked function. */
const hx_op *hx_declaration(const hx_program *program, size_t input);

/* The bounds of an input or an assertion, for one entry of a sample or a row. */
hx_range hx_stated_range(const hx_op *op, size_t entry);

static inline bool hx_is_assertion(hx_semantic_code code)
{
    return code == HX_SEM_ASSERT_RANGE || code == HX_SEM_CALIBRATED_RANGE;
}

/* Whether an input's range is left to calibration. */
bool hx_is_open_range(const hx_op *input);

/* An operation's origin; or, if it has none, such as "sigmoid (operation 7)". */
typedef struct hx_label {
    char chars[HX_MAX_SEMANTIC_NAME + 64];
} hx_label;

hx_label hx_label_of(const hx_program *program, const hx_op *op);

#endif
