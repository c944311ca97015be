/* Gives both operands of an entry-by-entry operation its result's shape, unless one is a constant.
 * Repeating entries moves slots and repeats their noise, so it is an operation of its own. */
#include "semantic/front/curve.h"
#include "semantic/front/emit.h"
#include "semantic/front/passes.h"

static hx_id broadcast_operands(void *context, const hx_emitter *e, const hx_op *op)
{
    const hx_rewriter *rewriter = context;
    hx_semantic_code code = hx_semantic_code_of(op->def);
    if (op->operand_count != 2 || (code > HX_SEM_MULTIPLY && op->def != &hx_op_curve))
        return hx_emit(e, op);
    const hx_state *type = hx_type_of(rewriter->from, op->first_result);
    hx_attribute attributes[] = {hx_borrowed(&type->batch, sizeof type->batch),
                                 hx_integer(hx_has_rows(type))};
    hx_id operands[2];
    for (size_t k = 0; k < 2; k++)
        operands[k] = hx_constant_of(e->to, op->operands[k])
                          ? op->operands[k]
                          : hx_emit_unary(e, HX_SEM_BROADCAST, op->operands[k], attributes);
    return hx_emit(e, &(hx_op){op->def, operands, 2, .attributes = op->attributes});
}

static hx_status explicit_broadcasts(hx_rewriter *rewriter)
{
    return hx_rewrite_ops(rewriter, broadcast_operands, rewriter);
}

const hx_pass_def hx_pass_explicit_broadcasts = {
    .name = "explicit-broadcasts",
    .summary = "Write out the broadcasts of sums and products, but for those of constants.",
    .run = explicit_broadcasts,
};
