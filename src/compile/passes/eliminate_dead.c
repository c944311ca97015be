/* Drops the pure operations that no output needs. */
#include "compile/rewriter.h"

static bool is_needed(const hx_op *op, const bool *live)
{
    bool needed = hx_op_effects(op) != HX_PURE;
    for (hx_id i = 0; i < op->result_count; i++)
        needed |= live[op->first_result + i];
    return needed;
}

static hx_status eliminate_dead(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL bool *live = hx_allocate(program->values.count, sizeof *live);
    if (!live)
        return hx_failure();
    for (size_t i = 0; i < program->outputs.count; i++)
        live[program->outputs.items[i]] = true;
    for (size_t i = program->ops.count; i-- > 0;) {
        const hx_op *op = &program->ops.items[i];
        bool needed = is_needed(op, live);
        for (size_t k = 0; needed && k < op->operand_count; k++)
            live[op->operands[k]] = true;
    }
    for (size_t i = 0; i < program->ops.count; i++)
        if (is_needed(&program->ops.items[i], live))
            HX_TRY(hx_rewrite_copy(rewriter, &program->ops.items[i]));
    return HX_OK;
}

const hx_pass_def hx_pass_eliminate_dead = {
    .name = "eliminate-dead",
    .summary = "Drop the pure operations that no output needs.",
    .run = eliminate_dead,
};
