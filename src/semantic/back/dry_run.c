/* A design's errors value by value, and its function in the clear. */
#include "base/text.h"
#include "semantic/back/design.h"

#include <math.h>
#include <string.h>

struct hx_dry_run {
    hx_object object;
    double error;
    hx_text *precision_loss, *range_loss, *report;
};

static void destroy_run(void *object)
{
    hx_dry_run *run = object;
    hx_release(run->precision_loss);
    hx_release(run->range_loss);
    hx_release(run->report);
}

static const hx_class run_class = {.name = "hx_dry_run", .destroy = destroy_run};

static hx_text *text_of(const char *chars)
{
    hx_text *text = hx_text_create();
    hx_print(text, "%s", chars);
    return hx_text_finish(text);
}

/* A broken promise is a finding. Any other failure is the caller's. */
static hx_text *find_range_loss(const hx_program *function, const hx_tensor *const *inputs,
                                size_t count)
{
    if (count == 0)
        return text_of("");
    hx_saved_error before = hx_error_save();
    HX_AUTO hx_values *outputs = hx_semantic_evaluate(function, inputs, count);
    if (!outputs && hx_error_code() != HX_ERROR_STATE)
        return NULL;
    hx_text *text = text_of(outputs ? "" : hx_error_message());
    if (text)
        hx_error_restore(&before);
    return text;
}

static hx_text *write_report(const hx_dry_run *run, const hx_design *design, const double *errors,
                             const char *refusal)
{
    const hx_front *front = design->graph->front;
    hx_text *text = hx_text_create();
    hx_print(text, "%12s %12s %10s  %s\n", "from", "to", "error", "value");
    for (hx_id id = 0; id < front->value_count; id++) {
        const hx_front_value *value = &front->values[id];
        if (!value->op || value->numbers)
            continue;
        const char *step = hx_op_short_name(value->op->def);
        size_t length = strlen(step);
        hx_print(text, "%12.5g %12.5g %10.3g  ", value->range.low, value->range.high, errors[id]);
        if (strncmp(value->origin, step, length) != 0 || value->origin[length] != ' ')
            hx_print(text, "%s in ", step);
        hx_print(text, "%s\n", value->origin);
    }
    hx_print(text, "At N = 2^%u, depth %u and a scale of 2^%.0f, the error is at most %.3g.\n",
             design->precision.log_n, design->circuit->depth, log2(design->precision.scale),
             run->error);
    hx_print(text, "Approximations account for %.3g, and the most noise comes from %s.\n",
             front->approximation_error, run->precision_loss->chars);
    if (*refusal)
        hx_print(text, "%s\n", refusal);
    if (run->range_loss->length > 0)
        hx_print(text, "%s\n", run->range_loss->chars);
    return hx_text_finish(text);
}

hx_dry_run *hx_dry_run_create(const hx_program *function, const hx_tensor *const *inputs,
                              size_t count, const hx_automatic_options *options)
{
    hx_saved_error before = hx_error_save(), refusal = {0};
    HX_CLEANUP(hx_design_clear) hx_design design = {0};
    hx_status status = hx_make_design("dry_run", function, options, &design);
    if (status != HX_OK && (status != HX_ERROR_STATE || !design.circuit || !design.precision.log_n))
        return NULL;
    if (status != HX_OK) {
        refusal = hx_error_save();
        hx_error_restore(&before);
    }
    const hx_front *front = design.graph->front;
    HX_AUTO hx_dry_run *run = hx_object_create(&run_class, sizeof *run);
    HX_LOCAL double *errors = hx_allocate(front->value_count, sizeof *errors);
    hx_prediction prediction;
    if (!run || !errors ||
        hx_predict(design.circuit, &design.precision, errors, &prediction) != HX_OK)
        return NULL;
    run->error = prediction.error;
    run->precision_loss = text_of(front->values[prediction.culprit].origin);
    run->range_loss = find_range_loss(function, inputs, count);
    if (run->precision_loss && run->range_loss)
        run->report = write_report(run, &design, errors, refusal.message);
    return run->report ? hx_take(&run) : NULL;
}

double hx_dry_run_predicted_error(const hx_dry_run *run)
{
    return hx_check("dry_run_predicted_error", run, &run_class) ? run->error : 0;
}

const char *hx_dry_run_precision_loss(const hx_dry_run *run)
{
    return hx_check("dry_run_precision_loss", run, &run_class) ? run->precision_loss->chars : NULL;
}

const char *hx_dry_run_range_loss(const hx_dry_run *run)
{
    return hx_check("dry_run_range_loss", run, &run_class) ? run->range_loss->chars : NULL;
}

const char *hx_dry_run_report(const hx_dry_run *run)
{
    return hx_check("dry_run_report", run, &run_class) ? run->report->chars : NULL;
}
