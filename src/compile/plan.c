#include "compile/plan.h"

#include "compile/rewriter.h"
#include "engine/engine.h"

static void destroy_plan(void *object)
{
    hx_plan *plan = object;
    for (size_t i = 0; plan->steps && i < plan->program->ops.count; i++)
        hx_release(plan->steps[i]);
    hx_free(plan->steps);
    hx_free(plan->last_readers);
    hx_release(plan->program);
}

const hx_class hx_plan_class = {.name = "hx_plan", .destroy = destroy_plan};

static hx_prepared *prepare(hx_backend *backend, const hx_program *program, const hx_op *op)
{
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    if (hx_infer_op(program, op, &inferred) != HX_OK)
        return NULL;
    return hx_backend_prepare(backend, &inferred.call);
}

hx_plan *hx_link(hx_engine *engine, const hx_program *program)
{
    if (!hx_check_program("link", engine, program))
        return NULL;
    if (program->outputs.count == 0)
        return hx_fail_null(HX_ERROR_STATE,
                            "link: the Program has no outputs; name one with hx_program_output");
    HX_AUTO hx_plan *plan = hx_object_create(&hx_plan_class, sizeof *plan);
    if (!plan)
        return NULL;
    program = plan->program = hx_program_clone(program);
    if (!program)
        return NULL;
    plan->steps = hx_allocate(program->ops.count, sizeof(hx_prepared *));
    plan->last_readers = hx_last_readers(program);
    if (!plan->steps || !plan->last_readers)
        return NULL;
    for (size_t i = 0; i < program->ops.count; i++) {
        plan->steps[i] = prepare(engine->backend, program, &program->ops.items[i]);
        if (!plan->steps[i])
            return NULL;
    }
    return hx_take(&plan);
}

size_t hx_plan_kernels(const hx_plan *plan)
{
    if (!hx_check("plan_kernels", plan, &hx_plan_class))
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < plan->program->ops.count; i++)
        count += hx_prepared_kernels(plan->steps[i]);
    return count;
}
