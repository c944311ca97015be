/* `crt-matrix`: rns.crt_extend, from the tables among its operands. */
#include "backend/implementation.h"
#include "backend/implementations/batch_runs.h"
#include "kernel/crt/extension.h"
#include "ops/crt.h"

_Static_assert(HX_CRT_PARAMETERS == HX_CRT_PARAMETER_COLUMNS, "the kernel reads these tables");

static bool supports(const hx_op_def *def)
{
    return def == &hx_op_rns_crt_extend;
}

static size_t kernel_count(const void *prepared)
{
    (void)prepared;
    return 1;
}

static void *load(const void *prepared, hx_services *services, hx_device *device)
{
    (void)prepared;
    return hx_crt_kernel_load(device, hx_services_params(services)->word_bits);
}

static const hx_tensor *table(const hx_execution *run, hx_crt_table which)
{
    return run->operands[1 + which]->tensor;
}

static hx_crt_side side_of(hx_view view, const hx_tensor *parameters, const hx_tensor *reciprocals)
{
    return (hx_crt_side){view.data,        view.row_stride,   view.batch_stride,
                         parameters->data, reciprocals->data, (unsigned)parameters->shape[0]};
}

static hx_status execute(const void *extension, const hx_execution *run)
{
    const hx_params *params = run->call->params;
    if (!run->results[0])
        run->results[0] = hx_value_allocate(params, run->states, run->device, run->secrecy);
    if (!run->results[0])
        return hx_failure();
    hx_batch_run part = {0};
    while (hx_next_batch_run(&part, run->operands[0]->tensor, run->results[0]->tensor)) {
        hx_crt_arguments arguments = {
            .source = side_of(part.source, table(run, HX_CRT_SOURCE_PARAMETERS),
                              table(run, HX_CRT_SOURCE_RECIPROCALS)),
            .target = side_of(part.target, table(run, HX_CRT_TARGET_PARAMETERS),
                              table(run, HX_CRT_TARGET_RECIPROCALS)),
            .matrix = table(run, HX_CRT_MATRIX)->data,
            .normalizers = table(run, HX_CRT_SOURCE_NORMALIZERS)->data};
        HX_TRY(hx_crt_kernel_run(extension, &arguments, params->n, part.count, run->secrecy));
    }
    return HX_OK;
}

const hx_implementation hx_crt_matrix = {
    .name = "crt-matrix",
    .supports = supports,
    .load = load,
    .execute = execute,
    .kernel_count = kernel_count,
};
