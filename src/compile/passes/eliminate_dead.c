/* Drops the pure operations that no output needs; any other effect is a reason to stay. A hoisted
 * rotation loses the keys of its unused results, and a fusion region its unused results, with the
 * operations and operands that only they needed. */
#include "compile/uses.h"

static size_t live_results(const hx_op *op, const bool *live)
{
    size_t count = 0;
    for (hx_id i = 0; i < op->result_count; i++)
        count += live[op->first_result + i];
    return count;
}

static bool is_needed(const hx_op *op, const bool *live)
{
    return hx_op_effects(op) != HX_PURE || live_results(op, live) > 0;
}

static hx_status mark_live(const hx_program *program, bool *live);

/* By value of the region's body. A region cannot do without an operand, so one always stays. */
static bool *live_in_body(const hx_op *region, const bool *live)
{
    const hx_program *body = region->regions[0];
    bool *inner = hx_allocate(body->values.count, sizeof *inner);
    for (hx_id i = 0; inner && i < region->result_count; i++)
        inner[body->outputs.items[i]] |= live[region->first_result + i];
    if (!inner || mark_live(body, inner) != HX_OK) {
        hx_free(inner);
        return NULL;
    }
    bool reads_any = false;
    for (size_t k = 0; k < body->inputs.count; k++)
        reads_any |= inner[body->inputs.items[k]];
    inner[body->inputs.items[0]] |= !reads_any;
    return inner;
}

static hx_status mark_operands(const hx_op *op, bool *live)
{
    bool is_region = hx_is_fusion(op->def);
    HX_LOCAL bool *inner = is_region ? live_in_body(op, live) : NULL;
    if (is_region && !inner)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++) {
        bool is_read = true;
        if (is_region)
            is_read = inner[op->regions[0]->inputs.items[k]];
        else if (op->def == &hx_op_ckks_rotate && k > 0)
            is_read = live[op->first_result + k - 1];
        live[op->operands[k]] |= is_read;
    }
    return HX_OK;
}

/* Adds all that the values already marked depend on. */
static hx_status mark_live(const hx_program *program, bool *live)
{
    for (size_t i = program->ops.count; i-- > 0;)
        if (is_needed(&program->ops.items[i], live))
            HX_TRY(mark_operands(&program->ops.items[i], live));
    return HX_OK;
}

static hx_status copy_live(hx_rewriter *rewriter, const bool *live);

/* Builds the live part of the region's body, and lists the operands that it still takes. */
static hx_status prune_body(hx_rewriter *body, const hx_op *region, const bool *live,
                            hx_id *operands)
{
    HX_LOCAL bool *inner = live_in_body(region, live);
    if (!inner)
        return hx_failure();
    for (size_t k = 0; k < region->operand_count; k++) {
        hx_id input = body->from->inputs.items[k];
        if (!inner[input])
            continue;
        *operands++ = region->operands[k];
        body->ids[input] = hx_add_input(body->to, hx_type_of(body->from, input));
        if (body->ids[input] == HX_NONE)
            return hx_failure();
    }
    HX_TRY(copy_live(body, inner));
    for (hx_id i = 0; i < region->result_count; i++)
        if (live[region->first_result + i])
            HX_TRY(hx_add_output(body->to, body->ids[body->from->outputs.items[i]]));
    return HX_OK;
}

static hx_status copy_region(hx_rewriter *rewriter, const hx_op *op, const bool *live)
{
    const hx_program *from = op->regions[0];
    HX_AUTO hx_program *to = hx_program_create(from->params);
    HX_LOCAL hx_id *ids = hx_allocate(from->values.count, sizeof *ids);
    HX_LOCAL const hx_material **materials = hx_allocate(from->values.count, sizeof(hx_material *));
    HX_LOCAL hx_id *operands = hx_allocate(op->operand_count, sizeof *operands);
    if (!to || !ids || !materials || !operands)
        return hx_failure();
    hx_rewriter body = {.context = rewriter->context,
                        .regions = rewriter->regions,
                        .from = from,
                        .to = to,
                        .ids = ids,
                        .materials = materials};
    hx_status status = prune_body(&body, op, live, operands);
    hx_free(body.operands.items);
    HX_TRY(status);

    hx_op pruned = *op;
    pruned.operands = operands;
    pruned.operand_count = to->inputs.count;
    pruned.regions[0] = to;
    return hx_rewrite_some_results(rewriter, &pruned, live);
}

static hx_status copy_live(hx_rewriter *rewriter, const bool *live)
{
    hx_report *report = rewriter->context->report;
    for (size_t i = 0; i < rewriter->from->ops.count; i++) {
        const hx_op *op = &rewriter->from->ops.items[i];
        if (!is_needed(op, live)) {
            hx_decide(report, "removed", "%s: removed, as nothing needs it", op->def->name);
        } else if (op->def == &hx_op_ckks_rotate || hx_is_fusion(op->def)) {
            hx_count(report, "removed-results", op->result_count - live_results(op, live));
            HX_TRY((op->regions[0] ? copy_region : hx_rewrite_rotation)(rewriter, op, live));
        } else {
            if (live_results(op, live) == 0)
                hx_decide(report, "kept", "%s: kept for its effects", hx_op_name(op));
            HX_TRY(hx_rewrite_copy(rewriter, op));
        }
    }
    return HX_OK;
}

static hx_status eliminate_dead(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL bool *live = hx_allocate(program->values.count, sizeof *live);
    if (!live)
        return hx_failure();
    for (size_t i = 0; i < program->outputs.count; i++)
        live[program->outputs.items[i]] = true;
    HX_TRY(mark_live(program, live));
    return copy_live(rewriter, live);
}

const hx_pass_def hx_pass_eliminate_dead = {
    .name = "eliminate-dead",
    .summary = "Drop the pure operations that no output needs.",
    .run = eliminate_dead,
};
