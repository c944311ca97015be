/* `stepwise`: an operation with a complete NTT schedule runs as its recipe, one operation at a
 * time, since the planner knows only its own transforms. It is no candidate; the constraints choose
 * it. */
#include "backend/implementations/backend_handle.h"
#include "backend/linker.h"
#include "ops/ntt.h"

/* For this call alone, as its types have scales and batch shapes. The backend caches the steps. */
static hx_routine *link_recipe(hx_backend *backend, const hx_invocation *call)
{
    HX_AUTO hx_program *recipe = hx_isolate(call);
    if (!recipe)
        return NULL;
    for (size_t i = 0; i < recipe->ops.count; i++) {
        hx_op *op = &recipe->ops.items[i];
        if (hx_is_transform(op->def)) {
            op->ntt_algorithm = call->ntt_algorithm;
            op->ntt_width = call->ntt_width;
        }
    }
    HX_CLEANUP(hx_linker_clear) hx_linker linker = {.backend = backend};
    HX_AUTO hx_routine *routine = hx_link_routine(&linker, recipe);
    return routine && hx_refuse_problems(&linker) == HX_OK ? hx_take(&routine) : NULL;
}

static hx_status execute(const void *loaded, const hx_execution *run)
{
    HX_AUTO hx_routine *routine =
        link_recipe(((const hx_backend_handle *)loaded)->backend, run->call);
    HX_AUTO hx_values *outputs = routine ? hx_run_region(routine, run->operands, NULL) : NULL;
    if (!outputs)
        return hx_failure();
    /* A recipe's polynomials keep the key set that they came from. */
    for (size_t i = 0; i < outputs->count; i++) {
        run->results[i] =
            hx_value_wrap(run->call->params, &run->states[i], outputs->items[i]->tensor);
        if (!run->results[i])
            return hx_failure();
    }
    return HX_OK;
}

const hx_implementation hx_stepwise = {
    .name = "stepwise",
    .prepare_outside = hx_backend_handle_prepare,
    .load = hx_backend_handle_load,
    .execute = execute,
};
