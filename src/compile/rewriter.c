#include "compile/rewriter.h"

#include <string.h>

/* A function's callers go on sharing its body. */
typedef struct hx_rewritten_regions {
    const hx_program *outermost;
    hx_interner before;                 /* a region, or a `passing` */
    HX_ARRAY(const hx_program *) after; /* in step with those */
} rewritten_regions;

static hx_program *rewrite(const hx_program *program, const hx_pass_context *context,
                           rewritten_regions *regions);

/* NULL, without an error, if there is none yet. */
static const hx_program *recall(const rewritten_regions *regions, const void *key, size_t bytes)
{
    uint32_t number = hx_interner_find(&regions->before, key, bytes);
    return number == HX_NONE ? NULL : regions->after.items[number];
}

/* Takes `made`, which may be NULL, and lends it back. */
static const hx_program *remember(rewritten_regions *regions, const void *key, size_t bytes,
                                  hx_program *made)
{
    HX_AUTO hx_program *after = made;
    if (!after || hx_intern(&regions->before, key, bytes) == HX_NONE ||
        !hx_append(&regions->after, after))
        return NULL;
    return hx_take(&after);
}

static const hx_program *rewrite_region(const hx_rewriter *rewriter, const hx_program *region)
{
    rewritten_regions *regions = rewriter->regions;
    const hx_program *known = recall(regions, &region, sizeof(hx_program *));
    return known ? known
                 : remember(regions, &region, sizeof(hx_program *),
                            rewrite(region, rewriter->context, regions));
}

/* An empty Program with the parameters and the name of another. */
static hx_program *create_like(const hx_program *program)
{
    HX_AUTO hx_program *made = hx_program_create(program->params);
    if (made && program->name) {
        made->name = hx_intern_text(&made->texts, program->name, strlen(program->name));
        if (!made->name)
            return NULL;
    }
    return hx_take(&made);
}

/* ---- Materials that a pass has added to regions. A region may have none, so they become further
 * operands of its operation, and further inputs of each of that operation's regions. ---- */

typedef struct passing {
    const hx_program *regions[HX_MAX_REGIONS];
    size_t index; /* of the one to rebuild */
} passing;

static hx_program *with_material_inputs(const passing *p)
{
    const hx_program *from = p->regions[p->index];
    HX_AUTO hx_program *to = create_like(from);
    HX_LOCAL hx_id *ids = hx_allocate(from->values.count, sizeof *ids);
    if (!to || !ids)
        return NULL;
    for (size_t k = 0; k < from->inputs.count; k++) {
        hx_id id = from->inputs.items[k];
        ids[id] = hx_add_input(to, hx_type_of(from, id));
        if (ids[id] == HX_NONE)
            return NULL;
    }
    for (size_t i = 0; i < HX_MAX_REGIONS && p->regions[i]; i++)
        for (size_t m = 0; m < p->regions[i]->materials.count; m++) {
            hx_id id = p->regions[i]->materials.items[m].id;
            hx_id input = hx_add_input(to, hx_type_of(p->regions[i], id));
            if (input == HX_NONE)
                return NULL;
            if (i == p->index)
                ids[id] = input;
        }
    for (size_t i = 0; i < from->ops.count; i++)
        if (hx_add_copy(to, &from->ops.items[i], ids) != HX_OK)
            return NULL;
    for (size_t i = 0; i < from->outputs.count; i++)
        if (hx_add_output(to, ids[from->outputs.items[i]]) != HX_OK)
            return NULL;
    return hx_take(&to);
}

/* `op` has the rewriter's latest operands, and its regions have been rewritten. */
static hx_status pass_materials_in(hx_rewriter *rewriter, hx_op *op)
{
    passing p = {{op->regions[0], op->regions[1]}, 0};
    for (size_t i = 0; i < HX_MAX_REGIONS && p.regions[i]; i++)
        for (size_t m = 0; m < p.regions[i]->materials.count; m++) {
            const hx_material *material = &p.regions[i]->materials.items[m];
            hx_id id = hx_add_unnamed_material(rewriter->to, hx_type_of(p.regions[i], material->id),
                                               material->value);
            if (id == HX_NONE || !hx_append(&rewriter->operands, id))
                return hx_failure();
        }
    if (rewriter->operands.count == op->operand_count)
        return HX_OK;
    for (; p.index < HX_MAX_REGIONS && p.regions[p.index]; p.index++) {
        if (op->def->owner && p.regions[p.index]->inputs.count != op->operand_count)
            return hx_fail(
                HX_ERROR_STATE,
                "%s: its regions now need constants or keys, which only a region that "
                "takes all the operands can be given; leave their operations as they are",
                op->def->name);
        const hx_program *known = recall(rewriter->regions, &p, sizeof p);
        op->regions[p.index] =
            known ? known : remember(rewriter->regions, &p, sizeof p, with_material_inputs(&p));
        if (!op->regions[p.index])
            return hx_failure();
    }
    op->operands = rewriter->operands.items;
    op->operand_count = rewriter->operands.count;
    return HX_OK;
}

/* ---- Operations ---- */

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
    if (!rewriter->context || !op->regions[0] || hx_is_fusion(op->def) || op->unknown)
        return HX_OK;
    for (size_t i = 0; i < HX_MAX_REGIONS && op->regions[i]; i++) {
        out->regions[i] = rewrite_region(rewriter, op->regions[i]);
        if (!out->regions[i])
            return hx_failure();
    }
    return pass_materials_in(rewriter, out);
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
    HX_AUTO hx_program *to = create_like(program);
    HX_LOCAL hx_id *ids = hx_allocate(program->values.count, sizeof *ids);
    HX_LOCAL const hx_material **materials =
        hx_allocate(program->values.count, sizeof(hx_material *));
    if (!to || !ids || !materials)
        return NULL;
    hx_rewriter rewriter = {.context = context,
                            .regions = regions,
                            .in_region = program != regions->outermost,
                            .outermost = regions->outermost,
                            .from = program,
                            .to = to,
                            .ids = ids,
                            .materials = materials};
    to->predecessor = program;
    hx_status status = run_pass(&rewriter);
    to->predecessor = NULL;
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
