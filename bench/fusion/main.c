/* One written program, run eagerly and compiled, in turns. All results are decrypted and checked,
 * and the default pipeline must give Eager's words. */
#include "gpu_busy.h"
#include "workloads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ERROR 1e-4
#define MIN_ROUNDS 3
#define MAX_ROUNDS 31
#define ROUND_SECONDS 0.01
#define TOTAL_SECONDS 4.0

static const char usage[] =
    "usage: bench_fusion WORKLOAD PRESET DEVICE [--launches | --ready]\n"
    "  WORKLOAD    chain, matrix, compressed-matrix or polynomial\n"
    "  --launches  list the compiled runs' launches on a GPU\n"
    "  --ready     time a matrix product's preparation on a GPU instead, and count its kernels\n";

typedef struct way {
    const char *name;
    hx_runner *runner; /* NULL for Eager */
    size_t calls;      /* in a round */
    double seconds[MAX_ROUNDS];
} way;

typedef struct contest {
    const workload *work;
    material *m;
    hx_device *device;
    way ways[3];
    size_t way_count, rounds;
} contest;

static hx_value *run_once(const contest *c, const way *w)
{
    const hx_value *const *inputs = (const hx_value *const *)c->m->inputs;
    if (!w->runner)
        return c->work->circuit(c->m, inputs);
    HX_AUTO hx_values *results = hx_run(w->runner, inputs, c->work->inputs, c->m->keys);
    return hx_retain(hx_values_at(results, 0));
}

static double time_calls(const contest *c, const way *w, size_t calls)
{
    double start = seconds_now();
    for (size_t i = 0; i < calls; i++)
        hx_release(run_once(c, w));
    return hx_synchronize(c->device) == HX_OK ? (seconds_now() - start) / (double)calls : INFINITY;
}

static bool check(const contest *c)
{
    HX_AUTO hx_value *eager = run_once(c, &c->ways[0]);
    for (size_t i = 1; i < c->way_count; i++) {
        HX_AUTO hx_value *result = run_once(c, &c->ways[i]);
        if (!(error_of(c->m, c->work, result) < MAX_ERROR) ||
            (i == 1 && !same_words(eager, result)))
            return false;
    }
    return true;
}

static void measure(contest *c)
{
    for (way *w = c->ways; w < c->ways + c->way_count; w++)
        w->calls = (size_t)ceil(ROUND_SECONDS / time_calls(c, w, 1));
    double end = seconds_now() + TOTAL_SECONDS;
    for (; c->rounds < MIN_ROUNDS || (c->rounds < MAX_ROUNDS && seconds_now() < end); c->rounds++)
        for (way *w = c->ways; w < c->ways + c->way_count; w++)
            w->seconds[c->rounds] = time_calls(c, w, w->calls);
    for (way *w = c->ways; w < c->ways + c->way_count; w++)
        sort_seconds(w->seconds, c->rounds);
}

static void report(const contest *c, bool list)
{
    bool on_gpu = strncmp(hx_device_name(c->device), "cuda", 4) == 0;
    for (const way *w = c->ways; w < c->ways + c->way_count; w++) {
        double median = w->seconds[c->rounds / 2];
        busy_time busy = {0};
        if (on_gpu && start_busy_time() && isfinite(time_calls(c, w, 1)))
            busy = stop_busy_time(list && w->runner);
        printf("  %-9s%11.4f ms%7.2fx", w->name, 1e3 * median,
               c->ways[0].seconds[c->rounds / 2] / median);
        if (busy.launches > 0)
            printf("  busy %.4f ms in %zu launches", 1e3 * busy.seconds, busy.launches);
        if (w->runner)
            printf("  arena %.1f MiB, live %.1f", (double)hx_runner_arena_bytes(w->runner) / 0x1p20,
                   (double)hx_runner_live_bytes(w->runner) / 0x1p20);
        printf("\n");
    }
}

static bool compete(const workload *work, material *m, hx_device *device, bool list)
{
    HX_AUTO hx_plan *plan = compile_workload(m, work, false);
    HX_AUTO hx_plan *opted = work->rotates ? compile_workload(m, work, true) : NULL;
    HX_AUTO hx_runner *first = hx_runner_create(plan, device);
    HX_AUTO hx_runner *second = work->rotates ? hx_runner_create(opted, device) : NULL;
    contest c = {
        work, m, device,
        .ways = {{.name = "Eager"}, {"compiled", .runner = first}, {"opt-in", .runner = second}},
        .way_count = work->rotates ? 3 : 2};
    if (hx_error_code() != HX_OK || !check(&c))
        return false;
    measure(&c);
    if (!check(&c))
        return false;
    report(&c, list);
    return true;
}

int main(int count, char **arguments)
{
    const workload *work = count == 4 || count == 5 ? workload_named(arguments[1]) : NULL;
    bool list = count == 5 && strcmp(arguments[4], "--launches") == 0;
    bool ready = count == 5 && strcmp(arguments[4], "--ready") == 0;
    if (!work || (count == 5 && !list && !ready)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    static material m;
    hx_device *device = hx_device_get(arguments[3]);
    bool passed = device && make_material(&m, work, arguments[2], device);
    if (passed) {
        printf("%s at %s on %s, %u threads\n", work->name, arguments[2],
               hx_device_description(device), hx_threads());
        passed = ready ? report_readiness(&m, work, device) : compete(work, &m, device, list);
    }
    clear_material(&m);
    if (!passed)
        (void)fprintf(stderr, "%s\n", hx_error_code() ? hx_error_message() : "a result is wrong");
    return !passed;
}
