/* Building one Program from another, operation by operation. Inputs and outputs carry over, and so
 * does each material that is still read. */
#ifndef HX_COMPILE_REWRITER_H
#define HX_COMPILE_REWRITER_H

#include "ops/catalogue.h"

typedef struct hx_rewriter {
    const hx_program *from;
    hx_program *to;
    hx_id *ids;                    /* in `to`, by value of `from`; HX_NONE until it has one */
    const hx_material **materials; /* by value of `from`; NULL for the others */
    hx_ids operands;               /* of the latest hx_rewrite_operands */
} hx_rewriter;

/* A pass adds to `to`, in order, what is to stand for the operations of `from`. */
typedef hx_status hx_pass(hx_rewriter *rewriter);

HX_CHECKED hx_program *hx_rewrite(const hx_program *program, hx_pass *pass);

/* A value's id in the new Program. */
hx_id hx_rewritten(hx_rewriter *rewriter, hx_id id);

/* The operation with its operands' new ids, which last until the next call. */
HX_CHECKED hx_status hx_rewrite_operands(hx_rewriter *rewriter, const hx_op *op, hx_op *out);

/* Adds an operation as it is. Its results stand for the values from op->first_result on. */
HX_CHECKED hx_status hx_rewrite_copy(hx_rewriter *rewriter, const hx_op *op);

hx_pass hx_pass_copy, hx_pass_eliminate_dead, hx_pass_merge_rescale, hx_pass_lower, hx_pass_fuse;

#endif
