#include "server.h"

#include <math.h>
#include <time.h>

enum {
    RUNS = 3
};

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A GPU works asynchronously, so a run ends only when its device has caught up. */
static bool finish_run(int run, const hx_value *result, double *start, timing *time)
{
    if (hx_synchronize(hx_value_device(result)) != HX_OK)
        return false;
    double elapsed = seconds_now() - *start;
    *start += elapsed;
    if (run == 0)
        *time = (timing){.first = elapsed, .warm = INFINITY};
    else
        time->warm = fmin(time->warm, elapsed);
    return true;
}

hx_value *run_eagerly(hx_engine *engine, const model *encoded, const hx_value *pixels,
                      const hx_keys *keys, timing *time)
{
    double start = seconds_now();
    for (int run = 0;; run++) {
        HX_AUTO hx_value *result = classify(engine, encoded, pixels, keys);
        if (!finish_run(run, result, &start, time))
            return NULL;
        if (run == RUNS - 1)
            return hx_take(&result);
    }
}

/* The same function, given a symbol in place of the pixels, records a Program. */
static hx_runner *compile(hx_engine *engine, const model *encoded, const hx_value *pixels,
                          const hx_keys *keys)
{
    HX_AUTO hx_program *program = hx_program_create(hx_engine_params(engine));
    HX_AUTO hx_value *input = hx_program_input(program, pixels);
    HX_AUTO hx_value *output = classify(engine, encoded, input, keys);
    HX_AUTO hx_plan *plan = hx_compile(engine, hx_program_output(program, output));
    return hx_runner_create(plan, hx_value_device(pixels));
}

hx_value *run_compiled(hx_engine *engine, const model *encoded, const hx_value *pixels,
                       const hx_keys *keys, timing *time)
{
    double start = seconds_now();
    HX_AUTO hx_runner *runner = compile(engine, encoded, pixels, keys);
    for (int run = 0;; run++) {
        HX_AUTO hx_values *results = hx_run(runner, &pixels, 1, keys);
        const hx_value *result = hx_values_at(results, 0);
        if (!finish_run(run, result, &start, time))
            return NULL;
        if (run == RUNS - 1)
            return hx_retain(result);
    }
}
