/* One plan, driven in each of the ways that a runner offers. Every way's result is checked. */
#include "fusion/workloads.h"

#include <math.h>
#include <stdio.h>

#define MAX_ERROR 1e-4
#define RUNNERS 4
#define ROUNDS 5
#define ROUND_SECONDS 0.05

typedef struct way {
    const char *name;
    bool no_graphs, stable, from_host;
    size_t runners; /* taken in turn */
} way;

static const way ways[] = {
    {"hx_run, launches one by one", .no_graphs = true, .runners = 1},
    {"hx_run", .runners = 1},
    {"hx_run, four runners in turn", .runners = RUNNERS},
    {"hx_runner_replay", .stable = true, .runners = 1},
    {"hx_value_to, hx_run", .from_host = true, .runners = 1},
    {"hx_runner_upload, hx_runner_replay", .stable = true, .from_host = true, .runners = 1},
};

typedef struct setting {
    const workload *work;
    material m;
    hx_device *device;
    hx_value *on_host[MAX_INPUTS];
    hx_runner *runners[RUNNERS];
} setting;

static bool upload(const setting *s, hx_runner *runner)
{
    for (size_t i = 0; i < s->work->inputs; i++)
        if (hx_runner_upload(runner, i, s->on_host[i]) != HX_OK)
            return false;
    return true;
}

static hx_value *run_once(const setting *s, const way *w, hx_runner *runner)
{
    if (w->stable)
        return (!w->from_host || upload(s, runner)) && hx_runner_replay(runner, s->m.keys) == HX_OK
                   ? hx_retain(hx_runner_output(runner, 0))
                   : NULL;
    const hx_value *inputs[MAX_INPUTS];
    for (size_t i = 0; i < s->work->inputs; i++)
        inputs[i] =
            w->from_host ? hx_value_to(s->on_host[i], s->device) : hx_retain(s->m.inputs[i]);
    HX_AUTO hx_values *results = hx_run(runner, inputs, s->work->inputs, s->m.keys);
    for (size_t i = 0; i < s->work->inputs; i++)
        hx_release(inputs[i]);
    return hx_retain(hx_values_at(results, 0));
}

/* For one call: until the last has been queued, and until all are done. Each runner's latest result
 * is kept, as a server would keep it. */
static bool time_calls(const setting *s, const way *w, size_t calls, double *queued, double *done)
{
    hx_value *results[RUNNERS] = {0};
    double start = seconds_now();
    for (size_t i = 0, turn = 0; i < calls; i++, turn = turn + 1 < w->runners ? turn + 1 : 0) {
        hx_value *result = run_once(s, w, s->runners[turn]);
        hx_release(results[turn]);
        results[turn] = result;
    }
    *queued = fmin(*queued, (seconds_now() - start) / (double)calls);
    bool right = hx_synchronize(s->device) == HX_OK;
    *done = fmin(*done, (seconds_now() - start) / (double)calls);
    for (size_t i = 0; i < w->runners && i < calls; i++) {
        right = right && error_of(&s->m, s->work, results[i]) < MAX_ERROR;
        hx_release(results[i]);
    }
    return right;
}

static bool report(const setting *s, const way *w)
{
    for (size_t i = 0; i < w->runners; i++)
        if (hx_runner_configure(s->runners[i], HX_RUNNER_OPTIONS(.no_graphs = w->no_graphs)) !=
                HX_OK ||
            !upload(s, s->runners[i]))
            return false;
    double host = INFINITY, alone = INFINITY, each = INFINITY, unused = INFINITY;
    bool right = time_calls(s, w, 2 * w->runners, &unused, &unused);
    for (int round = 0; right && round < ROUNDS; round++)
        right = time_calls(s, w, 1, &host, &alone) &&
                time_calls(s, w, w->runners + (size_t)(ROUND_SECONDS / alone), &unused, &each);
    if (right)
        printf("  %-36s%12.1f%12.1f%14.1f\n", w->name, 1e6 * host, 1e6 * alone, 1e6 * each);
    return right;
}

static bool report_all(setting *s, const char *preset)
{
    if (!s->device || !make_material(&s->m, s->work, preset, s->device))
        return false;
    HX_AUTO hx_plan *plan = compile_workload(&s->m, s->work, true);
    for (size_t i = 0; i < RUNNERS; i++)
        s->runners[i] = hx_runner_create(plan, s->device);
    for (size_t i = 0; i < s->work->inputs; i++)
        s->on_host[i] = hx_value_to(s->m.inputs[i], hx_device_get("cpu"));
    printf("%s at %s on %s, in microseconds\n  %-36s%12s%12s%14s\n", s->work->name, preset,
           hx_device_description(s->device), "", "on the host", "alone", "back to back");
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (!report(s, &ways[i]))
            return false;
    return true;
}

int main(int count, char **arguments)
{
    static setting s;
    s.work = count == 4 ? workload_named(arguments[1]) : NULL;
    if (!s.work) {
        (void)fputs("usage: bench_runtime WORKLOAD PRESET DEVICE, as for bench_fusion\n", stderr);
        return 2;
    }
    s.device = hx_device_get(arguments[3]);
    bool passed = report_all(&s, arguments[2]);
    if (!passed)
        (void)fprintf(stderr, "%s\n", hx_error_code() ? hx_error_message() : "a result is wrong");
    for (size_t i = 0; i < RUNNERS; i++)
        hx_release(s.runners[i]);
    for (size_t i = 0; i < MAX_INPUTS; i++)
        hx_release(s.on_host[i]);
    clear_material(&s.m);
    return !passed;
}
