#include "bench/variant.h"

#include "bench/arguments.h"
#include "bench/measure.h"
#include "command.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    source source;
    const char *device;
    unsigned threads, rounds, integer;
    bool json;
} settings;

static const option options[] = {
    SOURCE_OPTIONS,
    {"--integer", "VALUE", "of integer inputs, such as a loop's count; 2 by default",
     NUMBER(integer, 0, 1000000)},
    TIMING_OPTIONS,
    {0},
};

void print_variant_options(void)
{
    print_options(options);
}

/* ---- Checking ---- */

static void *elements_of(const hx_tensor *tensor)
{
    size_t bytes = hx_tensor_bytes(tensor);
    void *elements = bytes > 0 ? malloc(bytes) : NULL;
    if (hx_tensor_read(tensor, elements, bytes) == HX_OK)
        return elements;
    free(elements);
    return NULL;
}

static hx_tensor *contents_of(const hx_value *value)
{
    return hx_value_kind(value) == HX_TENSOR ? hx_value_tensor(value) : hx_value_words(value);
}

static bool same_words(const hx_value *a, const hx_value *b)
{
    HX_AUTO hx_tensor *one = contents_of(a);
    HX_AUTO hx_tensor *other = contents_of(b);
    void *x = elements_of(one), *y = elements_of(other);
    bool same = x && y && hx_tensor_bytes(one) == hx_tensor_bytes(other) &&
                memcmp(x, y, hx_tensor_bytes(one)) == 0;
    free(x);
    free(y);
    return same;
}

static hx_tensor *slots_of(const run_arguments *made, const hx_value *ciphertext)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(made->engine, ciphertext, made->secret);
    return hx_decode_complex(made->engine, plaintext);
}

/* Between the decryptions; infinite if there are none. */
static double distance(const run_arguments *made, const hx_value *a, const hx_value *b)
{
    HX_AUTO hx_tensor *one = slots_of(made, a);
    HX_AUTO hx_tensor *other = slots_of(made, b);
    double *x = elements_of(one), *y = elements_of(other);
    bool comparable = x && y && hx_tensor_bytes(one) == hx_tensor_bytes(other);
    double worst = comparable ? 0 : INFINITY;
    for (size_t i = 0; comparable && i < hx_tensor_bytes(one) / sizeof *x; i++)
        worst = isnan(x[i] - y[i]) ? INFINITY : fmax(worst, fabs(x[i] - y[i]));
    free(x);
    free(y);
    return worst;
}

/* Words may differ where the Program draws at random, or a pass has changed its rounding. */
static bool check(const run_arguments *made, const hx_values *found, const hx_values *expected,
                  double *error)
{
    *error = -1;
    for (size_t i = 0; i < hx_values_count(expected); i++) {
        const hx_value *a = hx_values_at(found, i), *b = hx_values_at(expected, i);
        if (!same_words(a, b))
            *error = fmax(*error, distance(made, a, b));
        if (*error > ldexp(1, -FEWEST_BITS))
            return complain("bench: output %zu is not that of the Program linked whole: its words "
                            "differ, and its worst slot is off by %.3g",
                            i, *error);
    }
    return true;
}

/* ---- Timing ---- */

static hx_values *run_once(const run_arguments *made, hx_runner *runner)
{
    HX_AUTO hx_keys *none = hx_keys_empty();
    HX_AUTO hx_values *outputs = hx_run(runner, made->inputs, made->input_count, none);
    return outputs && hx_synchronize(made->device) == HX_OK ? hx_take(&outputs) : NULL;
}

/* Gives the outputs of the last round. The first run is not timed. */
static hx_values *time_plan(const run_arguments *made, const hx_plan *plan, variant_report *report)
{
    HX_AUTO hx_runner *runner = hx_runner_create(plan, made->device);
    hx_values *outputs = run_once(made, runner);
    double seconds[MAX_ROUNDS];
    for (unsigned round = 0; outputs && round < report->rounds; round++) {
        double start = seconds_now();
        hx_release(outputs);
        outputs = run_once(made, runner);
        seconds[round] = seconds_now() - start;
    }
    if (outputs)
        summarise_rounds(seconds, report->rounds, &report->best, &report->median);
    return outputs;
}

static hx_plan *link_with_tables(hx_engine *engine, const hx_program *program)
{
    HX_AUTO hx_program *bound = hx_program_clone(program);
    return hx_link(engine, hx_program_bind_tables(engine, bound));
}

static hx_values *run_whole(const run_arguments *made, const hx_program *program)
{
    HX_AUTO hx_plan *plan = link_with_tables(made->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, made->device);
    return run_once(made, runner);
}

static bool measure_and_report(const settings *asked, const run_arguments *made)
{
    const source *from = &asked->source;
    variant_report report = {.source = from, .device = made->device, .rounds = asked->rounds};
    double start = seconds_now();
    HX_AUTO hx_compilation *done = hx_pipeline_run(from->engine, from->pipeline, from->program,
                                                   HX_PIPELINE_OPTIONS(.keep_stages = false));
    HX_AUTO hx_plan *plan = link_with_tables(from->engine, hx_compilation_program(done));
    report.compile_seconds = seconds_now() - start;
    HX_AUTO hx_text *steps = hx_plan_describe(plan);
    HX_AUTO hx_values *found = steps ? time_plan(made, plan, &report) : NULL;
    HX_AUTO hx_values *expected = found ? run_whole(made, from->program) : NULL;
    if (!expected)
        return complain_of_library();
    if (!check(made, found, expected, &report.error))
        return false;
    report.kernels = hx_plan_kernels(plan);
    report.steps = json_loads(hx_text_chars(steps), 0, NULL);
    bool printed = print_variant(&report, asked->json);
    json_decref(report.steps);
    return printed;
}

static bool bench(const settings *asked)
{
    run_arguments made = {.engine = asked->source.engine,
                          .device = hx_device_get(asked->device),
                          .integer = asked->integer};
    if (!made.device || hx_set_threads(asked->threads) != HX_OK)
        return complain_of_library();
    bool good = make_arguments(&made, asked->source.program) && measure_and_report(asked, &made);
    close_arguments(&made);
    return good;
}

int bench_variant(char **arguments)
{
    settings asked = {.source.path = *arguments, .device = "cpu", .rounds = 11, .integer = 2};
    if (!parse_options("bench", options, arguments + 1, &asked))
        return EXIT_USAGE;
    bool good = open_source(&asked.source) && require_params(&asked.source) && bench(&asked);
    close_source(&asked.source);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
