#include "workloads.h"

#include <stdio.h>

#define OTHER_BATCH 3
#define MAX_ERROR 1e-4

/* From capture to the end of the first run; negative on failure. */
static double seconds_until_ready(const material *m, const workload *work, hx_device *gpu)
{
    double start = seconds_now();
    HX_AUTO hx_plan *plan = compile_workload(m, work, true);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, gpu);
    HX_AUTO hx_values *results =
        hx_run(runner, (const hx_value *const *)m->inputs, work->inputs, m->keys);
    if (!results || hx_synchronize(gpu) != HX_OK)
        return -1;
    double seconds = seconds_now() - start;
    return error_of(m, work, hx_values_at(results, 0)) < MAX_ERROR ? seconds : -1;
}

bool report_readiness(material *m, const workload *work, hx_device *gpu)
{
    double seconds = seconds_until_ready(m, work, gpu);
    if (seconds < 0)
        return false;
    printf("ready in %.2f s, with %zu kernels, of which the cache lacked %zu\n", seconds,
           hx_gpu_kernels(gpu), hx_gpu_compilations(gpu));
    if (!make_operands(m, work, 0, OTHER_BATCH, gpu) || seconds_until_ready(m, work, gpu) < 0)
        return false;
    printf("with a batch of %d as well: %zu kernels\n", OTHER_BATCH, hx_gpu_kernels(gpu));
    unsigned depths = hx_params_depth(hx_engine_params(m->engine));
    for (unsigned depth = 1; depth < depths; depth++)
        if (!make_operands(m, work, depth, 1, gpu) || seconds_until_ready(m, work, gpu) < 0)
            return false;
    printf("at all %u depths: %zu kernels\n", depths, hx_gpu_kernels(gpu));
    return true;
}
