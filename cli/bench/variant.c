#include "bench/variant.h"

#include "bench/arguments.h"
#include "bench/measure.h"
#include "command.h"
#include "output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    source source;
    const char *device, *trace;
    unsigned threads, rounds, integer;
    size_t memory;
    bool json, profile, lists_source, no_graphs;
} settings;

const option variant_options[] = {
    SOURCE_OPTIONS,
    {"--integer", "VALUE", "of integer inputs, such as a loop's count; 2 by default",
     NUMBER(integer, 0, 1000000)},
    {"--profile", "", "add preparation, time, launches and bytes for each step", FLAG(profile)},
    {"--trace", "FILE", "write each launch as a trace for Perfetto", TEXT(trace)},
    {"--source", "", "only print the stages, and for cuda their code", FLAG(lists_source)},
    {"--no-graphs", "", "on a GPU, launch the kernels one by one", FLAG(no_graphs)},
    MEMORY_OPTION(memory),
    TIMING_OPTIONS,
    {0},
};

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
static hx_values *time_runner(const run_arguments *made, hx_runner *runner, variant_report *report)
{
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
    HX_AUTO hx_runner *runner = hx_runner_create(plan, made->home);
    return run_once(made, runner);
}

static hx_plan *compile(const source *from)
{
    HX_AUTO hx_compilation *done = hx_pipeline_run(from->engine, from->pipeline, from->program,
                                                   HX_PIPELINE_OPTIONS(.keep_stages = false));
    return link_with_tables(from->engine, hx_compilation_program(done));
}

static hx_runner *runner_for(const settings *asked, const hx_plan *plan, hx_device *device)
{
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, device, asked->memory);
    if (asked->no_graphs &&
        hx_runner_configure(runner, HX_RUNNER_OPTIONS(.no_graphs = true)) != HX_OK)
        return NULL;
    return hx_take(&runner);
}

/* Writes the trace, and gives the profile in the form of the report. */
static bool take_profile(const settings *asked, const run_arguments *made, hx_runner *runner,
                         hx_text **printed)
{
    if (!asked->profile && !asked->trace)
        return true;
    HX_AUTO hx_keys *none = hx_keys_empty();
    HX_AUTO hx_profile *profile = hx_runner_profile(runner, made->inputs, made->input_count, none,
                                                    HX_PROFILE_OPTIONS(.rounds = asked->rounds));
    HX_AUTO hx_text *trace = asked->trace ? hx_profile_trace(profile) : NULL;
    if (asked->profile)
        *printed = asked->json ? hx_profile_describe(profile) : hx_profile_print(profile);
    if ((asked->trace && !trace) || (asked->profile && !*printed))
        return complain_of_library();
    return !asked->trace || (write_output(asked->trace, hx_text_chars(trace)) && commit_outputs());
}

static bool measure_and_report(const settings *asked, const run_arguments *made)
{
    const source *from = &asked->source;
    variant_report report = {.source = from, .device = made->device, .rounds = asked->rounds};
    double start = seconds_now();
    HX_AUTO hx_plan *plan = compile(from);
    report.compile_seconds = seconds_now() - start;
    HX_AUTO hx_text *steps = hx_plan_describe(plan);
    HX_AUTO hx_runner *runner = steps ? runner_for(asked, plan, made->device) : NULL;
    HX_AUTO hx_values *found = time_runner(made, runner, &report);
    HX_AUTO hx_values *expected = found ? run_whole(made, from->program) : NULL;
    if (!expected)
        return complain_of_library();
    HX_AUTO hx_text *profile = NULL;
    if (!check(made, found, expected, &report.error) ||
        !take_profile(asked, made, runner, &profile))
        return false;
    report.profile = profile ? hx_text_chars(profile) : NULL;
    report.memory = asked->memory > 0 ? hx_runner_memory(runner) : NULL;
    report.kernels = hx_plan_kernels(plan);
    report.steps = json_loads(hx_text_chars(steps), 0, NULL);
    bool printed = print_variant(&report, asked->json);
    json_decref(report.steps);
    return printed;
}

static bool list_source(const settings *asked)
{
    HX_AUTO hx_plan *plan = compile(&asked->source);
    HX_AUTO hx_text *text = hx_plan_source(plan, asked->device);
    return text ? write_output("-", hx_text_chars(text)) && commit_outputs()
                : complain_of_library();
}

/* Linking needs the materials even for the source, but then they may stay on the host. */
static bool bench(const settings *asked)
{
    run_arguments made = {.engine = asked->source.engine,
                          .device = hx_device_get(asked->lists_source ? "cpu" : asked->device),
                          .integer = asked->integer};
    made.home = asked->memory > 0 ? hx_device_get("cpu") : made.device;
    if (!made.device || hx_set_threads(asked->threads) != HX_OK)
        return complain_of_library();
    bool good = make_arguments(&made, asked->source.program) &&
                (asked->lists_source ? list_source(asked) : measure_and_report(asked, &made));
    close_arguments(&made);
    return good;
}

static bool check_options(const settings *asked)
{
    if (asked->lists_source && (asked->profile || asked->trace || asked->json))
        return complain(
            "bench: --source runs nothing, so it takes no --profile, --trace or --json");
    if (asked->lists_source && asked->memory > 0)
        return complain("bench: --source runs nothing, so it takes no --memory");
    return !asked->trace || strcmp(asked->trace, "-") != 0 ||
           complain("bench: the trace and the report cannot share stdout; give --trace a file");
}

int bench_variant(char **arguments)
{
    settings asked = {.device = "cpu", .rounds = 11, .integer = 2};
    text_list paths = {0};
    if (!parse_arguments("bench", variant_options, arguments, &asked, &paths) ||
        !expect_operands("bench", &paths, 1, 1, "one file") || !check_options(&asked))
        return EXIT_USAGE;
    asked.source.path = paths.items[0];
    bool good = open_source(&asked.source) && require_params(&asked.source) && bench(&asked);
    close_source(&asked.source);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
