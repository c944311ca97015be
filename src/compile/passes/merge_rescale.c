/* Joins a relinearization to the rescale that alone reads it. The words stay the same, and one
 * lift and half of the last transforms are saved. */
#include "compile/rewriter.h"

typedef struct readers {
    size_t count;
    const hx_op *last;
} readers;

static hx_status merge_rescale(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL readers *of = hx_allocate(program->values.count, sizeof *of);
    if (!of)
        return hx_failure();
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        for (size_t k = 0; k < op->operand_count; k++)
            of[op->operands[k]] = (readers){of[op->operands[k]].count + 1, op};
    }
    for (size_t i = 0; i < program->outputs.count; i++)
        of[program->outputs.items[i]].count = SIZE_MAX;

    for (size_t i = 0; i < program->ops.count; i++) {
        hx_op op = program->ops.items[i];
        if (op.def == &hx_op_ckks_rescale && rewriter->ids[op.first_result] != HX_NONE)
            continue;
        if (op.def == &hx_op_ckks_relinearize && of[op.first_result].count == 1 &&
            of[op.first_result].last->def == &hx_op_ckks_rescale) {
            op.def = &hx_op_ckks_relinearize_rescale;
            op.first_result = of[op.first_result].last->first_result;
        }
        HX_TRY(hx_rewrite_copy(rewriter, &op));
    }
    return HX_OK;
}

const hx_pass_def hx_pass_merge_rescale = {
    .name = "merge-rescale",
    .summary = "Join a relinearization to the rescale that alone reads it.",
    .run = merge_rescale,
};
