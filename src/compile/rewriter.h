/* Building one Program from another, operation by operation. Inputs and outputs carry over, and so
 * does each material that is still read; a plain copy keeps them all. */
#ifndef HX_COMPILE_REWRITER_H
#define HX_COMPILE_REWRITER_H

#include "compile/pass.h"

struct hx_rewriter {
    const hx_pass_context *context; /* NULL for a plain copy */
    const hx_program *outermost;    /* `from`, or the Program that it is a region of */
    const hx_program *from;
    hx_program *to;
    hx_id *ids;                    /* in `to`, by value of `from`; HX_NONE until it has one */
    const hx_material **materials; /* by value of `from`; NULL for the others */
    hx_ids operands;               /* of the latest hx_rewrite_operands */
    struct hx_rewritten_regions *regions;
    bool in_region; /* so any materials of `to` will become operands */
};

HX_CHECKED hx_program *hx_rewrite(const hx_program *program, const hx_pass_context *context);

/* A value's id in the new Program. */
hx_id hx_rewritten(hx_rewriter *rewriter, hx_id id);

/* The operation with its operands' new ids, which last until the next call, and with the pass
 * applied to any regions of control flow. Materials that it adds to those are further operands. */
HX_CHECKED hx_status hx_rewrite_operands(hx_rewriter *rewriter, const hx_op *op, hx_op *out);

/* Adds an operation as it is. Its results stand for the values from op->first_result on. */
HX_CHECKED hx_status hx_rewrite_copy(hx_rewriter *rewriter, const hx_op *op);

#endif
