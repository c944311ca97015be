#include "compile/rewriter.h"

#include <string.h>

/* A function's callers go on sharing its body. */
typedef struct hx_rewritten_regions {
    const hx_program *outermost;
    hx_interner before;
    HX_ARRAY(const hx_program *) after;
} rewritten_regions;

static hx_program *rewrite(const hx_program *program, const hx_pass_context *context,
                           rewritten_regions *regions);

static const hx_program *rewrite_region(const hx_rewriter *rewriter, const hx_program *region)
{
    rewritten_regions *regions = rewriter->regions;
    uint32_t number = hx_interner_find(&regions->before, &region, sizeof(hx_program *));
    if (number != HX_NONE)
        return regions->after.items[number];
    HX_AUTO hx_program *after = rewrite(region, rewriter->context, regions);
    if (!after || hx_intern(&regions->before, &region, sizeof(hx_program *)) == HX_NONE ||
        !hx_append(&regions->after, after))
        return NULL;
    return hx_take(&after);
}

hx_id hx_rewritten(hx_rewriter *rewriter, hx_id id)
{
    const hx_material *material = rewriter->materials[id];
    if (material && rewriter->ids[id] == HX_NONE)
        rewriter->ids[id] = hx_add_material(rewriter->to, material->name,
                                            hx_type_of(rewriter->from, id), material->value);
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
    bool is_control_flow = !hx_is_fusion(op->def) && !op->unknown;
    for (size_t i = 0; rewriter->context && is_control_flow && i < HX_MAX_REGIONS && op->regions[i];
         i++) {
        out->regions[i] = rewrite_region(rewriter, op->regions[i]);
        if (!out->regions[i])
            return hx_failure();
    }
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

static hx_status copy_all(hx_rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->from->materials.count; i++)
        if (hx_rewritten(rewriter, rewriter->from->materials.items[i].id) == HX_NONE)
            return hx_failure();
    for (size_t i = 0; i < rewriter->from->ops.count; i++)
        HX_TRY(hx_rewrite_copy(rewriter, &rewriter->from->ops.items[i]));
    return HX_OK;
}

static hx_status run_pass(hx_rewriter *rewriter)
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
    HX_TRY(rewriter->context ? rewriter->context->def->run(rewriter) : copy_all(rewriter));
    for (size_t i = 0; i < from->outputs.count; i++)
        HX_TRY(hx_add_output(rewriter->to, hx_rewritten(rewriter, from->outputs.items[i])));
    return HX_OK;
}

static hx_program *rewrite(const hx_program *program, const hx_pass_context *context,
                           rewritten_regions *regions)
{
    HX_AUTO hx_program *to = hx_program_create(program->params);
    HX_LOCAL hx_id *ids = hx_allocate(program->values.count, sizeof *ids);
    HX_LOCAL const hx_material **materials =
        hx_allocate(program->values.count, sizeof(hx_material *));
    if (!to || !ids || !materials)
        return NULL;
    if (program->name) {
        to->name = hx_intern_text(&to->texts, program->name, strlen(program->name));
        if (!to->name)
            return NULL;
    }
    hx_rewriter rewriter = {.context = context,
                            .regions = regions,
                            .in_region = program != regions->outermost,
                            .outermost = regions->outermost,
                            .from = program,
                            .to = to,
                            .ids = ids,
                            .materials = materials};
    hx_status status = run_pass(&rewriter);
    hx_free(rewriter.operands.items);
    return status == HX_OK ? hx_take(&to) : NULL;
}

hx_program *hx_rewrite(const hx_program *program, const hx_pass_context *context)
{
    rewritten_regions regions = {.outermost = program};
    hx_program *rewritten = rewrite(program, context, &regions);
    for (size_t i = 0; i < regions.after.count; i++)
        hx_release(regions.after.items[i]);
    hx_free(regions.after.items);
    hx_interner_clear(&regions.before);
    return rewritten;
}

hx_program *hx_program_clone(const hx_program *program)
{
    return hx_check("program_clone", program, &hx_program_class) ? hx_rewrite(program, NULL) : NULL;
}
