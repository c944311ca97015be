#include "ir/program.h"

/* How a value of a body depends on the one input that is being followed. */
typedef struct path {
    bool exists;
    hx_dependency dependency;
} path;

hx_dependency hx_dependency_of(const hx_invocation *call, size_t result, size_t operand)
{
    if (!call->def->dependency || operand >= call->operand_count || result >= hx_result_count(call))
        return (hx_dependency){0};
    return call->def->dependency(call, result, operand);
}

static hx_reads in_series(hx_reads a, hx_reads b)
{
    return a == HX_UNKNOWN_READS || b == HX_UNKNOWN_READS ? HX_UNKNOWN_READS : HX_MAX(a, b);
}

/* Two maps may differ, so only `element` twice is still one position. */
static hx_reads in_parallel(hx_reads a, hx_reads b)
{
    hx_reads wider = in_series(a, b);
    return wider == HX_REINDEXED ? HX_MIXING : wider;
}

static void extend_path(path *to, const path *from, hx_dependency step)
{
    for (size_t axis = 0; axis < HX_AXIS_COUNT; axis++) {
        hx_reads *relation = &to->dependency.along[axis];
        hx_reads added = in_series(from->dependency.along[axis], step.along[axis]);
        *relation = to->exists ? in_parallel(*relation, added) : added;
    }
    to->exists = true;
}

static hx_status follow_body(const hx_program *body, const path *inputs, path *outputs);

static hx_status follow_op(const hx_program *body, const hx_op *op, path *paths)
{
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_LOCAL path *operands = hx_allocate(op->operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++)
        operands[k] = paths[op->operands[k]];
    /* All at once, or nested regions would take exponential time. */
    if (op->def->dependency == hx_through_region)
        return follow_body(op->regions[0], operands, &paths[op->first_result]);
    HX_TRY(hx_infer_op(body, op, &inferred));
    for (size_t k = 0; k < op->operand_count; k++)
        for (hx_id r = 0; operands[k].exists && r < op->result_count; r++)
            extend_path(&paths[op->first_result + r], &operands[k],
                        hx_dependency_of(&inferred.call, r, k));
    return HX_OK;
}

static hx_status follow_body(const hx_program *body, const path *inputs, path *outputs)
{
    HX_LOCAL path *paths = hx_allocate(body->values.count, sizeof *paths);
    if (!paths)
        return hx_failure();
    for (size_t i = 0; i < body->inputs.count; i++)
        paths[body->inputs.items[i]] = inputs[i];
    for (size_t i = 0; i < body->ops.count; i++)
        HX_TRY(follow_op(body, &body->ops.items[i], paths));
    for (size_t i = 0; i < body->outputs.count; i++)
        outputs[i] = paths[body->outputs.items[i]];
    return HX_OK;
}

hx_dependency hx_through_region(const hx_invocation *call, size_t result, size_t operand)
{
    const hx_program *body = call->regions[0];
    HX_LOCAL path *inputs = hx_allocate(body->inputs.count, sizeof *inputs);
    HX_LOCAL path *outputs = hx_allocate(body->outputs.count, sizeof *outputs);
    if (!inputs || !outputs)
        return (hx_dependency){0};
    inputs[operand] = (path){true, {{HX_ELEMENT, HX_ELEMENT, HX_ELEMENT, HX_ELEMENT}}};
    return follow_body(body, inputs, outputs) == HX_OK ? outputs[result].dependency
                                                       : (hx_dependency){0};
}
