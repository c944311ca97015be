/* Running a pipeline, and reading its reports. */
#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "compile/plan.h"
#include "compile/rewriter.h"

#include <string.h>

typedef struct stage {
    hx_report report;
    const hx_program *program; /* if it was kept */
} stage;

struct hx_compilation {
    hx_object object;
    const hx_pipeline *pipeline;
    const hx_program *program;
    size_t count;
    stage stages[];
};

static void destroy_compilation(void *object)
{
    hx_compilation *compilation = object;
    for (size_t i = 0; i < compilation->count; i++) {
        hx_report_clear(&compilation->stages[i].report);
        hx_release(compilation->stages[i].program);
    }
    hx_release(compilation->program);
    hx_release(compilation->pipeline);
}

const hx_class hx_compilation_class = {.name = "hx_compilation", .destroy = destroy_compilation};

static hx_program *run_pass(hx_engine *engine, hx_pass_finder *find, const hx_pass_call *call,
                            const hx_program *program, hx_report *report)
{
    if (hx_check_interrupt() != HX_OK)
        return NULL;
    double start = hx_seconds();
    hx_count(report, "operations-before", program->ops.count);
    hx_pass_context context = {find(engine, call), call, engine, report};
    HX_AUTO hx_program *next = context.def ? hx_rewrite(program, &context) : NULL;
    if (!next || hx_program_verify(next) != HX_OK)
        return hx_fail_null(hx_failure(), "pass %s: %s", call->name, hx_error_message());
    hx_count(report, "operations-after", next->ops.count);
    report->seconds = hx_seconds() - start;
    return hx_report_close(report) == HX_OK ? hx_take(&next) : NULL;
}

hx_compilation *hx_run_passes(hx_engine *engine, hx_pass_finder *find, const hx_pipeline *pipeline,
                              const hx_program *program, const hx_pipeline_options *options)
{
    const char *call = "pipeline_run";
    hx_pipeline_options read;
    if (!hx_check(call, pipeline, &hx_pipeline_class) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    size_t count = hx_pipeline_count(pipeline);
    for (size_t i = 0; i < count; i++)
        if (!find(engine, hx_pipeline_at(pipeline, i)))
            return NULL;
    HX_AUTO hx_compilation *compilation =
        hx_object_create(&hx_compilation_class, sizeof *compilation + count * sizeof(stage));
    if (!compilation)
        return NULL;
    compilation->pipeline = hx_retain(pipeline);
    compilation->count = count;
    compilation->program = count > 0 ? hx_retain(program) : hx_program_clone(program);
    for (size_t i = 0; i < count && compilation->program; i++) {
        HX_AUTO const hx_program *before = compilation->program;
        compilation->program = run_pass(engine, find, hx_pipeline_at(pipeline, i), before,
                                        &compilation->stages[i].report);
        compilation->stages[i].program = read.keep_stages ? hx_retain(compilation->program) : NULL;
    }
    return compilation->program ? hx_take(&compilation) : NULL;
}

hx_compilation *hx_pipeline_run(hx_engine *engine, const hx_pipeline *pipeline,
                                const hx_program *program, const hx_pipeline_options *options)
{
    return hx_check_program("pipeline_run", engine, program)
               ? hx_run_passes(engine, hx_find_pass, pipeline, program, options)
               : NULL;
}

hx_program *hx_program_transform(hx_engine *engine, const hx_program *program, const char *passes)
{
    if (!hx_check_program("program_transform", engine, program))
        return NULL;
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(passes);
    HX_AUTO hx_compilation *compilation =
        hx_pipeline_run(engine, pipeline, program, HX_PIPELINE_OPTIONS());
    return compilation ? hx_retain(compilation->program) : NULL;
}

hx_program *hx_compile_late(hx_backend *backend, const hx_program *body,
                            const char *implementations)
{
    HX_AUTO hx_engine *engine = hx_engine_over(body->params, backend);
    HX_AUTO hx_text *passes = hx_text_create();
    hx_print(passes, "select-execution, lower{selected}, fuse{%s%s}",
             *implementations ? "implementations=" : "", implementations);
    passes = hx_text_finish(passes);
    return engine && passes ? hx_program_transform(engine, body, hx_text_so_far(passes)) : NULL;
}

hx_plan *hx_compile_by(hx_engine *engine, const hx_program *program, const char *passes)
{
    double start = hx_seconds();
    HX_AUTO hx_program *transformed = hx_program_transform(engine, program, passes);
    hx_plan *plan = hx_link(engine, hx_program_bind_tables(engine, transformed));
    if (plan)
        plan->seconds = hx_seconds() - start;
    return plan;
}

hx_plan *hx_compile(hx_engine *engine, const hx_program *program)
{
    return hx_check_program("compile", engine, program)
               ? hx_compile_by(engine, program, hx_default_passes())
               : NULL;
}

const hx_program *hx_compilation_program(const hx_compilation *compilation)
{
    return hx_check("compilation_program", compilation, &hx_compilation_class)
               ? compilation->program
               : NULL;
}

size_t hx_compilation_passes(const hx_compilation *compilation)
{
    return hx_check("compilation_passes", compilation, &hx_compilation_class) ? compilation->count
                                                                              : 0;
}

static const stage *stage_at(const char *call, const hx_compilation *compilation, size_t pass)
{
    bool valid = hx_check(call, compilation, &hx_compilation_class) &&
                 hx_check_index(call, "pass", pass, compilation->count);
    return valid ? &compilation->stages[pass] : NULL;
}

const char *hx_compilation_pass_name(const hx_compilation *compilation, size_t pass)
{
    return stage_at("compilation_pass_name", compilation, pass)
               ? hx_pipeline_name(compilation->pipeline, pass)
               : NULL;
}

const hx_program *hx_compilation_stage(const hx_compilation *compilation, size_t pass)
{
    const stage *found = stage_at("compilation_stage", compilation, pass);
    if (found && !found->program)
        hx_set_error(
            HX_ERROR_STATE,
            "compilation_stage: the stages were not kept; run the pipeline with keep_stages");
    return found ? found->program : NULL;
}

double hx_compilation_seconds(const hx_compilation *compilation, size_t pass)
{
    const stage *found = stage_at("compilation_seconds", compilation, pass);
    return found ? found->report.seconds : 0;
}

const char *hx_compilation_counter(const hx_compilation *compilation, size_t pass, size_t index)
{
    const stage *found = stage_at("compilation_counter", compilation, pass);
    if (!found || index >= found->report.counters.counts.count)
        return NULL;
    return hx_interned_key(&found->report.counters.texts, (uint32_t)index);
}

size_t hx_compilation_count(const hx_compilation *compilation, size_t pass, const char *counter)
{
    const stage *found = stage_at("compilation_count", compilation, pass);
    if (!found || !hx_check_pointer("compilation_count", "the counter's name", counter))
        return 0;
    uint32_t number = hx_interner_find(&found->report.counters.texts, counter, strlen(counter) + 1);
    return number == HX_NONE ? 0 : found->report.counters.counts.items[number];
}

const char *hx_compilation_decisions(const hx_compilation *compilation, size_t pass)
{
    const stage *found = stage_at("compilation_decisions", compilation, pass);
    return found ? hx_text_so_far(found->report.summary) : NULL;
}
