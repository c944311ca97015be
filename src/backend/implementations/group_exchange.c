/* `group-exchange`: the `dist` dialect, on the engine's group. */
#include "backend/collectives.h"
#include "backend/implementations/backend_handle.h"
#include "ops/catalogue.h"

#include <inttypes.h>

static bool supports(const hx_op_def *def)
{
    return hx_op_in_dialect(def, "dist");
}

static void *prepare(const hx_implementation *self, hx_backend *backend, const hx_invocation *call)
{
    const hx_group *group = hx_backend_group(backend);
    int64_t ranks = call->attributes[HX_DIST_RANKS].integer;
    if (ranks != (group ? group->size : 1))
        return hx_fail_null(HX_ERROR_STATE,
                            "%s is for %" PRId64 " ranks, and the engine's group has %u; give a "
                            "group of that size to hx_group_engine",
                            call->def->name, ranks, group ? group->size : 1);
    return hx_backend_handle_prepare(self, backend, call);
}

static hx_values *communicate(hx_collective c, hx_backend *backend, const hx_execution *run)
{
    const hx_op_def *def = run->call->def;
    if (def == &hx_op_dist_all_gather)
        return hx_collective_gather(c, run->operands[0], HX_TO_ALL);
    if (def == &hx_op_dist_all_reduce)
        return hx_collective_reduce(c, backend, run->operands[0], HX_TO_ALL);
    c.root = (unsigned)run->call->attributes[HX_DIST_ROOT].integer;
    return def == &hx_op_dist_broadcast
               ? hx_collective_broadcast(c, run->operands[0])
               : hx_collective_scatter(c, run->operands, run->call->operand_count);
}

static hx_status execute(const void *loaded, const hx_execution *run)
{
    hx_backend *backend = ((const hx_backend_handle *)loaded)->backend;
    HX_AUTO hx_group *group = hx_group_for(backend);
    hx_collective c = {.group = group,
                       .call = run->call->def->name,
                       .params = run->call->params,
                       .likeness = HX_ONE_SHAPE,
                       .kinds = HX_TRAVELLING_VALUES};
    HX_AUTO hx_values *received = group ? communicate(c, backend, run) : NULL;
    if (!received)
        return hx_failure();
    for (size_t i = 0; i < hx_result_count(run->call); i++)
        run->results[i] = hx_take(&received->items[i]);
    return HX_OK;
}

const hx_implementation hx_group_exchange = {
    .name = "group-exchange",
    .supports = supports,
    .prepare_outside = prepare,
    .load = hx_backend_handle_load,
    .execute = execute,
    .takes_any_operands = true,
};
