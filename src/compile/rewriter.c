#include "compile/rewriter.h"

hx_id hx_rewritten(hx_rewriter *rewriter, hx_id id)
{
    const hx_material *material = rewriter->materials[id];
    if (material && rewriter->ids[id] == HX_NONE)
        rewriter->ids[id] =
            hx_add_material(rewriter->to, hx_type_of(rewriter->from, id), material->value);
    return rewriter->ids[id];
}

hx_status hx_rewrite_operands(hx_rewriter *rewriter, const hx_op *op, hx_op *out)
{
    rewriter->operands.count = 0;
    for (size_t i = 0; i < op->operand_count; i++) {
        hx_id id = hx_rewritten(rewriter, op->operands[i]);
        if (!hx_append(&rewriter->operands, id))
            return hx_failure();
    }
    *out = *op;
    out->operands = rewriter->operands.items;
    return HX_OK;
}

hx_status hx_rewrite_copy(hx_rewriter *rewriter, const hx_op *op)
{
    hx_op copy;
    HX_TRY(hx_rewrite_operands(rewriter, op, &copy));
    hx_id first = hx_add_op(rewriter->to, &copy);
    if (first == HX_NONE)
        return hx_failure();
    for (hx_id i = 0; i < op->result_count; i++)
        rewriter->ids[op->first_result + i] = first + i;
    return HX_OK;
}

hx_status hx_pass_copy(hx_rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->from->ops.count; i++)
        HX_TRY(hx_rewrite_copy(rewriter, &rewriter->from->ops.items[i]));
    return HX_OK;
}

static hx_status run_pass(hx_rewriter *rewriter, hx_pass *pass)
{
    const hx_program *from = rewriter->from;
    for (size_t id = 0; id < from->values.count; id++)
        rewriter->ids[id] = HX_NONE;
    for (size_t i = 0; i < from->materials.count; i++)
        rewriter->materials[from->materials.items[i].id] = &from->materials.items[i];
    for (size_t i = 0; i < from->inputs.count; i++) {
        hx_id id = from->inputs.items[i];
        rewriter->ids[id] = hx_add_input(rewriter->to, hx_type_of(from, id));
        if (rewriter->ids[id] == HX_NONE)
            return hx_failure();
    }
    HX_TRY(pass(rewriter));
    for (size_t i = 0; i < from->outputs.count; i++)
        HX_TRY(hx_add_output(rewriter->to, hx_rewritten(rewriter, from->outputs.items[i])));
    return HX_OK;
}

hx_program *hx_rewrite(const hx_program *program, hx_pass *pass)
{
    HX_AUTO hx_program *to = hx_program_create(program->params);
    HX_LOCAL hx_id *ids = hx_allocate(program->values.count, sizeof *ids);
    HX_LOCAL const hx_material **materials =
        hx_allocate(program->values.count, sizeof(hx_material *));
    if (!to || !ids || !materials)
        return NULL;
    hx_rewriter rewriter = {.from = program, .to = to, .ids = ids, .materials = materials};
    hx_status status = run_pass(&rewriter, pass);
    hx_free(rewriter.operands.items);
    return status == HX_OK ? hx_take(&to) : NULL;
}
