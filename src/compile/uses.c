#include "compile/uses.h"

hx_use *hx_find_uses(const hx_program *program)
{
    hx_use *uses = hx_allocate(program->values.count, sizeof *uses);
    if (!uses)
        return NULL;
    for (size_t id = 0; id < program->values.count; id++)
        uses[id].first_reader = (uint32_t)program->ops.count;
    uint32_t unknowns = 0;
    for (uint32_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        unknowns += hx_op_effects(op) == HX_UNKNOWN_EFFECTS;
        for (size_t k = 0; k < op->operand_count; k++)
            if (uses[op->operands[k]].reads++ == 0)
                uses[op->operands[k]].first_reader = i;
        for (hx_id r = 0; r < op->result_count; r++) {
            uses[op->first_result + r].ready = i + 1;
            uses[op->first_result + r].unknowns = unknowns;
        }
    }
    for (size_t i = 0; i < program->outputs.count; i++)
        uses[program->outputs.items[i]].returned = true;
    return uses;
}

bool hx_is_assigned(const hx_rewriter *rewriter, const hx_op *op)
{
    return op->implementation || op->lowering ||
           hx_extensions_default(rewriter->context->engine->extensions, op->def->name);
}

/* A Program's equal texts have one address. */
bool hx_same_choices(const hx_op *a, const hx_op *b)
{
    return a->implementation == b->implementation && a->lowering == b->lowering &&
           a->ntt_algorithm == b->ntt_algorithm && a->ntt_width == b->ntt_width;
}

hx_status hx_rewrite_some_results(hx_rewriter *rewriter, const hx_op *op, const bool *kept)
{
    hx_op renamed;
    HX_TRY(hx_rewrite_operands(rewriter, op, &renamed));
    hx_id next = hx_add_op(rewriter->to, &renamed);
    if (next == HX_NONE)
        return hx_failure();
    for (hx_id r = 0; r < op->result_count; r++)
        if (kept[op->first_result + r])
            rewriter->ids[op->first_result + r] = next++;
    return HX_OK;
}

hx_status hx_rewrite_rotation(hx_rewriter *rewriter, const hx_op *op, const bool *kept)
{
    HX_LOCAL hx_id *operands = hx_duplicate(op->operands, op->operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    hx_op fewer = *op;
    fewer.operands = operands;
    fewer.operand_count = 1;
    for (hx_id r = 0; r < op->result_count; r++)
        if (kept[op->first_result + r])
            operands[fewer.operand_count++] = op->operands[1 + r];
    return fewer.operand_count > 1 ? hx_rewrite_some_results(rewriter, &fewer, kept) : HX_OK;
}
