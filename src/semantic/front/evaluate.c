/* Whole Programs in the clear: as written, with every promise checked; and as expanded. */
#include "semantic/front/evaluate.h"

#include "base/progress.h"
#include "base/text.h"
#include "ops/catalogue.h"
#include "semantic/front/arrays.h"
#include "semantic/front/build.h"
#include "semantic/front/clear.h"
#include "semantic/front/curve.h"
#include "semantic/front/passes.h"

#include <math.h>
#include <string.h>

#define CALL "semantic_evaluate"
#define ROUNDING 0x1p-40 /* relative: by how much a computed number may miss a promise */

void hx_clear_values_free(hx_clear_values *values)
{
    for (size_t id = 0; id < values->count; id++)
        hx_free(values->numbers[id]);
    hx_free(values->numbers);
    *values = (hx_clear_values){0};
}

static hx_status make_room(const hx_program *program, hx_clear_values *values)
{
    values->numbers = hx_allocate(program->values.count, sizeof *values->numbers);
    values->count = values->numbers ? program->values.count : 0;
    return values->numbers ? HX_OK : hx_failure();
}

static size_t size_of(const hx_program *program, hx_id id, size_t rows)
{
    hx_batch shape = hx_shape_of(program, id, rows);
    return hx_batch_size(&shape);
}

static hx_status store(hx_clear_values *values, hx_id id, double *numbers)
{
    hx_free(values->numbers[id]);
    values->numbers[id] = numbers;
    return numbers ? HX_OK : hx_failure();
}

static hx_status compute(const hx_program *program, const hx_op *op, size_t rows,
                         hx_clear_values *values)
{
    HX_TRY(hx_poll_interrupt());
    HX_LOCAL const double **operands = hx_allocate(op->operand_count, sizeof *operands);
    for (size_t k = 0; operands && k < op->operand_count; k++)
        operands[k] = values->numbers[op->operands[k]];
    return store(values, op->first_result,
                 operands ? hx_compute(program, op, rows, operands) : NULL);
}

hx_status hx_front_evaluate(const hx_front *front, const double *const *inputs, size_t rows,
                            hx_clear_values *out)
{
    const hx_program *program = front->program;
    HX_TRY(make_room(program, out));
    for (size_t i = 0; i < program->inputs.count; i++) {
        hx_id id = program->inputs.items[i];
        if (inputs[i])
            HX_TRY(store(out, id,
                         hx_duplicate(inputs[i], size_of(program, id, rows), sizeof(double))));
    }
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        bool at_hand = true;
        for (size_t k = 0; k < op->operand_count; k++)
            at_hand &= out->numbers[op->operands[k]] != NULL;
        if (at_hand)
            HX_TRY(compute(program, op, rows, out));
    }
    return HX_OK;
}

/* ---- As written ---- */

typedef struct evaluation {
    const char *call;
    const hx_program *program;
    size_t max_rows, rows, samples; /* the last two are 0 until an input gives them */
    size_t sample;
    hx_clear_values given; /* of the inputs, by id: all samples */
    hx_clear_values values;
    hx_range *seen; /* by id; may be NULL */
} evaluation;

static void clear_evaluation(evaluation *e)
{
    hx_clear_values_free(&e->given);
    hx_clear_values_free(&e->values);
}

static hx_status read_input(evaluation *e, size_t index, const hx_tensor *tensor)
{
    hx_id id = e->program->inputs.items[index];
    const hx_state *type = hx_type_of(e->program, id);
    HX_TRY(store(&e->given, id, hx_read_reals(e->call, tensor)));
    size_t skipped = hx_per_sample(type);
    if (tensor->rank > 0 && hx_per_sample(type) && e->samples == 0)
        e->samples = tensor->shape[0];
    if (tensor->rank > 0 && hx_has_rows(type) && e->rows == 0)
        e->rows = HX_MIN(tensor->shape[0], e->max_rows);
    hx_batch wanted = hx_shape_of(e->program, id, e->rows);
    if (tensor->rank == wanted.rank + skipped && (!skipped || tensor->shape[0] == e->samples) &&
        memcmp(tensor->shape + skipped, wanted.shape, wanted.rank * sizeof(size_t)) == 0)
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT, "%s: %s must have the shape %s%s", e->call,
                   hx_label_of(e->program, hx_declaration(e->program, index)).chars,
                   hx_batch_text(&type->batch).chars,
                   skipped ? ", after an axis of as many samples as the other inputs have"
                   : hx_has_rows(type) ? ", or fewer rows, as many as the other tables have"
                                       : "");
}

/* Puts the place before the error that was just raised. */
static hx_status fail_at(const evaluation *e, const hx_op *op, size_t index)
{
    const hx_state *type = hx_type_of(e->program, op->first_result);
    HX_AUTO hx_text *place = hx_text_create();
    if (hx_per_sample(type))
        hx_print(place, ", sample %zu", e->sample + 1);
    if (hx_has_rows(type))
        hx_print(place, ", row %zu", index / hx_entry_count(type) + 1);
    if (hx_entry_count(type) > 1)
        hx_print(place, ", entry %zu", index % hx_entry_count(type) + 1);
    return hx_fail(HX_ERROR_STATE, "%s: %s%s: %s", e->call, hx_label_of(e->program, op).chars,
                   hx_text_so_far(place), hx_error_message());
}

static bool check_within(double x, hx_range range, double rounding)
{
    double margin = rounding * fmax(fabs(range.low), fabs(range.high));
    return (x >= range.low - margin && x <= range.high + margin) ||
           hx_fail_false(HX_ERROR_STATE, "%.15g is outside [%.15g, %.15g]; widen the range", x,
                         range.low, range.high);
}

static bool check_apart(double a, double b, double gap)
{
    return fabs(a - b) >= gap - ROUNDING * fmax(fabs(a), fabs(b)) ||
           hx_fail_false(HX_ERROR_STATE,
                         "%.15g and %.15g are closer than the gap of %g; state a smaller gap", a, b,
                         gap);
}

static double operand_at(const evaluation *e, const hx_op *op, size_t operand, size_t index)
{
    hx_batch from = hx_shape_of(e->program, op->operands[operand], e->rows);
    hx_batch to = hx_shape_of(e->program, op->first_result, e->rows);
    return e->values.numbers[op->operands[operand]][hx_source_index(&from, &to, index)];
}

static bool keeps_promise(const evaluation *e, const hx_op *op, hx_semantic_code code, size_t index,
                          double result)
{
    switch (code) {
    case HX_SEM_INPUT:
    case HX_SEM_ASSERT_RANGE:
    case HX_SEM_CALIBRATED_RANGE:
        return check_within(
            result,
            hx_stated_range(op, index % hx_entry_count(hx_type_of(e->program, op->first_result))),
            code == HX_SEM_INPUT ? 0 : ROUNDING);
    case HX_SEM_CUSTOM:
        return check_within(
            operand_at(e, op, 0, index),
            (hx_range){op->attributes[HX_SEM_LOW].real, op->attributes[HX_SEM_HIGH].real},
            ROUNDING);
    case HX_SEM_SIGN:
    case HX_SEM_GREATER:
        return check_apart(operand_at(e, op, 0, index),
                           code == HX_SEM_SIGN ? 0 : operand_at(e, op, 1, index),
                           op->attributes[0].real);
    default:
        return isfinite(result) ||
               hx_fail_false(HX_ERROR_STATE,
                             "the result is %g; keep the operands where it is finite", result);
    }
}

/* What is the same for all samples is computed with the first. */
static hx_status evaluate_sample(evaluation *e)
{
    const hx_program *program = e->program;
    for (size_t i = 0; i < program->inputs.count; i++) {
        hx_id id = program->inputs.items[i];
        size_t size = size_of(program, id, e->rows);
        if (e->sample == 0 || hx_per_sample(hx_type_of(program, id)))
            HX_TRY(
                store(&e->values, id,
                      hx_duplicate(e->given.numbers[id] + e->sample * size, size, sizeof(double))));
    }
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        if (e->sample > 0 && !hx_per_sample(hx_type_of(program, op->first_result)))
            continue;
        HX_TRY(compute(program, op, e->rows, &e->values));
        hx_semantic_code code = hx_semantic_code_of(op->def);
        const double *results = e->values.numbers[op->first_result];
        for (size_t k = 0, size = size_of(program, op->first_result, e->rows); results && k < size;
             k++) {
            if (!keeps_promise(e, op, code, k, results[k]))
                return fail_at(e, op, k);
            if (e->seen)
                e->seen[op->first_result] =
                    hx_hull(e->seen[op->first_result], (hx_range){results[k], results[k]});
        }
    }
    return HX_OK;
}

static hx_value *as_value(const hx_tensor *tensor)
{
    if (!tensor)
        return NULL;
    hx_state state = {.kind = HX_TENSOR,
                      .dtype = HX_FLOAT64,
                      .params = hx_no_params.id,
                      .batch = hx_batch_of(tensor->shape, tensor->rank)};
    return hx_value_wrap(&hx_no_params, &state, tensor);
}

static hx_value *create_output(const evaluation *e, hx_id id)
{
    hx_batch shape = hx_shape_of(e->program, id, e->rows);
    if (hx_per_sample(hx_type_of(e->program, id))) {
        if (shape.rank == HX_MAX_TENSOR_RANK)
            return hx_fail_null(HX_ERROR_ARGUMENT,
                                CALL ": %s has %d axes, and the samples need one more; reshape it",
                                hx_label_of(e->program, hx_definer(e->program, id)).chars,
                                HX_MAX_TENSOR_RANK);
        memmove(shape.shape + 1, shape.shape, shape.rank++ * sizeof(size_t));
        shape.shape[0] = e->samples;
    }
    HX_AUTO hx_tensor *tensor =
        hx_tensor_allocate(hx_host(), HX_FLOAT64, shape.shape, shape.rank, HX_PUBLIC);
    return as_value(tensor);
}

static hx_status finish_output(const hx_program *program, size_t index, hx_value **output)
{
    HX_CLEANUP(hx_arena_clear) hx_arena arena = {0};
    hx_finishing how;
    HX_TRY(
        hx_finishing_of(program, hx_definer(program, program->outputs.items[index]), &arena, &how));
    if (how.function == HX_FINISH_NONE)
        return HX_OK;
    HX_AUTO hx_value *scores = *output;
    const hx_tensor *all = scores->tensor;
    HX_AUTO hx_tensor *result = hx_finish_scores(&how, all->data, all->shape, all->rank);
    *output = as_value(result);
    return *output ? HX_OK : hx_failure();
}

static hx_status start_evaluation(evaluation *e, const hx_tensor *const *inputs, size_t count)
{
    const hx_program *program = e->program;
    HX_TRY(hx_check_function(e->call, program, &e->max_rows));
    if (!hx_check_pointer(e->call, "the list of inputs", inputs))
        return hx_failure();
    if (count != program->inputs.count)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the Program has %zu inputs, not %zu", e->call,
                       program->inputs.count, count);
    HX_TRY(make_room(program, &e->given));
    HX_TRY(make_room(program, &e->values));
    for (size_t i = 0; i < count; i++)
        HX_TRY(read_input(e, i, inputs[i]));
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_material *material = &program->materials.items[i];
        HX_TRY(store(&e->values, material->id, hx_read_reals(e->call, material->value->tensor)));
    }
    return HX_OK;
}

static hx_status evaluate_all(evaluation *e, hx_values *outputs)
{
    const hx_program *program = e->program;
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->items[i] = create_output(e, program->outputs.items[i]);
        if (!outputs->items[i])
            return hx_failure();
    }
    for (e->sample = 0; e->sample < HX_MAX(e->samples, 1); e->sample++) {
        HX_TRY(evaluate_sample(e));
        for (size_t i = 0; i < outputs->count; i++) {
            hx_id id = program->outputs.items[i];
            size_t size = size_of(program, id, e->rows);
            double *all = outputs->items[i]->tensor->data;
            if (e->sample == 0 || hx_per_sample(hx_type_of(program, id)))
                memcpy(all + e->sample * size, e->values.numbers[id], size * sizeof *all);
        }
    }
    for (size_t i = 0; i < outputs->count; i++)
        HX_TRY(finish_output(program, i, &outputs->items[i]));
    return HX_OK;
}

hx_values *hx_semantic_evaluate(const hx_program *program, const hx_tensor *const *inputs,
                                size_t count)
{
    HX_CLEANUP(clear_evaluation) evaluation e = {.call = CALL};
    if (hx_check_function(CALL, program, &e.max_rows) != HX_OK)
        return NULL;
    HX_AUTO hx_program *unrolled = hx_after_passes(program, "unroll-loops");
    e.program = unrolled;
    if (!unrolled || start_evaluation(&e, inputs, count) != HX_OK)
        return NULL;
    HX_AUTO hx_values *outputs = hx_values_create(unrolled->outputs.count);
    return outputs && evaluate_all(&e, outputs) == HX_OK ? hx_take(&outputs) : NULL;
}

hx_status hx_observe_ranges(const char *call, const hx_program *program,
                            const hx_tensor *const *inputs, size_t count, hx_range *seen)
{
    HX_CLEANUP(clear_evaluation) evaluation e = {.call = call, .program = program, .seen = seen};
    HX_TRY(start_evaluation(&e, inputs, count));
    for (; e.sample < HX_MAX(e.samples, 1); e.sample++)
        HX_TRY(evaluate_sample(&e));
    return HX_OK;
}
