/* The last step of expansion. It writes nothing that is dead, and records a part for each value. */
#include "ops/catalogue.h"
#include "semantic/front/expansion.h"

#include <math.h>

typedef struct writer {
    const hx_errors *errors;
    hx_expanded_values *parts;
    const hx_emitter *e;
    hx_id node; /* that is being written */
} writer;

/* Gives a part to each value that has none yet. Those that are no constants get these facts. */
static hx_id record(const writer *w, hx_id result, hx_range range, double gain, double tolerance)
{
    const hx_program *to = w->e->to;
    for (hx_id id = (hx_id)w->parts->count; result != HX_NONE && id < to->values.count; id++) {
        const hx_dense *dense = hx_constant_of(to, id);
        size_t count = hx_entry_count(hx_type_of(to, id));
        bool is_own = hx_definer(to, id) && (!dense || id == result);
        hx_expanded_value part = {w->node, is_own ? gain : 0, is_own ? tolerance : INFINITY,
                                  HX_NONE, hx_allocate(count, sizeof(hx_range))};
        if (!part.ranges || !hx_append(w->parts, part)) {
            hx_free(part.ranges);
            return HX_NONE;
        }
        for (size_t i = 0; i < count; i++)
            part.ranges[i] = dense ? (hx_range){dense->numbers[i], dense->numbers[i]} : range;
    }
    return result;
}

/* Noise in the product reaches the result as that in the sum does. */
static hx_id write_affine(const writer *w, hx_id x, double factor, double offset, hx_range range,
                          double gain, double tolerance)
{
    x = record(w, hx_emit_affine(w->e, x, factor, 0), hx_mapped(range, 1, -offset), gain,
               tolerance / 2);
    return record(w, hx_emit_affine(w->e, x, 1, offset), range, gain, tolerance / 2);
}

static hx_id write_stage(const writer *w, const hx_curve *curve, size_t index, hx_id x,
                         double factor, double gain, double tolerance)
{
    const hx_curve_stage *stage = &curve->stages.items[index];
    hx_range range = hx_mapped(stage->range, factor, 0);
    HX_LOCAL hx_dense *dense = hx_dense_create(&stage->coefficients->shape, NULL);
    if (!dense)
        return HX_NONE;
    size_t count = dense->shape.shape[0];
    for (size_t k = 0; k < count; k++)
        dense->numbers[k] = factor * stage->coefficients->numbers[k];
    while (count > 1 && dense->numbers[count - 1] == 0)
        dense->shape.shape[0] = --count;
    if (count <= 2)
        return write_affine(w, x, count == 2 ? dense->numbers[1] : 0, dense->numbers[0], range,
                            gain, tolerance);
    hx_id y = hx_emit_unary(w->e, curve->is_power_series ? HX_SEM_POLYNOMIAL : HX_SEM_CHEBYSHEV, x,
                            (hx_attribute[]){hx_dense_attribute(dense), hx_real(-1), hx_real(1)});
    return record(w, y, range, gain, tolerance);
}

static hx_id record_step(const writer *w, hx_id id, const hx_root_step *step, double factor)
{
    return record(w, id, step->range, fabs(factor) * step->gain, step->tolerance);
}

static hx_id write_root(const writer *w, const hx_curve *curve, hx_id t, double factor)
{
    const hx_emitter *e = w->e;
    const hx_root_step *steps = curve->root_steps;
    hx_id u = record_step(w, hx_emit_affine(e, t, 1, 1), &steps[HX_ROOT_U], factor);
    hx_id q = write_stage(w, curve, 0, t, 1, 0, steps[HX_ROOT_Q].tolerance);
    hx_id g = record_step(w, hx_emit_binary(e, HX_SEM_MULTIPLY, u, q), &steps[HX_ROOT_G], factor);
    t = record_step(w, hx_emit_binary(e, HX_SEM_MULTIPLY, g, q), &steps[HX_ROOT_W], factor);
    t = record_step(w, hx_emit_affine(e, t, 1, curve->root_offset), &steps[HX_ROOT_T], factor);
    hx_id f = write_stage(w, curve, 1, t, factor, steps[HX_ROOT_F].gain, INFINITY);
    return hx_emit_binary(e, HX_SEM_MULTIPLY, g, f);
}

static hx_id write_curve(const writer *w, const hx_curve *curve, hx_id t, double factor)
{
    if (curve->is_root_chain)
        return write_root(w, curve, t, factor);
    size_t last = curve->stages.count - 1;
    hx_id y = t;
    for (size_t i = 0; i < last; i++)
        y = write_stage(w, curve, i, y, 1, 0, curve->tolerance);
    if (!curve->times_operand)
        return write_stage(w, curve, last, y, factor, 1, INFINITY);
    hx_range x = hx_mapped(hx_widened(curve->domain, curve->slack), 1 / curve->radius, 0);
    y = write_stage(w, curve, last, y, factor, hx_magnitude(x), INFINITY);
    t = write_affine(w, t, 1, curve->centre / curve->radius, x,
                     fabs(factor) * hx_magnitude(curve->stages.items[last].range), INFINITY);
    hx_range range = hx_widened(hx_curve_range(curve, curve->domain), curve->error + curve->slack);
    return record(w, hx_emit_binary(w->e, HX_SEM_MULTIPLY, t, y), hx_mapped(range, factor, 0), 1,
                  INFINITY);
}

static hx_id write_maximum(const writer *w, const hx_curve *curve, hx_id a, hx_id b)
{
    double margin = hx_curve_is_line(curve) ? hx_error_bound(w->errors, w->node) : curve->slack;
    hx_range apart = hx_widened(curve->domain, 2 * margin);
    double factor = 1 / curve->radius, offset = -curve->centre / curve->radius;
    hx_id t = record(w, hx_emit_binary(w->e, HX_SEM_SUBTRACT, a, b), apart, 1, curve->slack / 4);
    t = write_affine(w, t, factor, offset, hx_mapped(apart, factor, offset), curve->radius,
                     factor * curve->slack / 4);
    return hx_emit_binary(w->e, HX_SEM_ADD, write_curve(w, curve, t, 1), b);
}

/* A value that stands for several nodes, as under an assertion, lies in the ranges of them all. An
 * input keeps those that were declared, since they go into the contract. */
static hx_id take_ranges(const writer *w, hx_id id)
{
    const hx_model_node *node = &w->errors->model->nodes[w->node];
    const hx_error *errors = w->errors->of[w->node];
    if (id == HX_NONE)
        return id;
    hx_expanded_value *part = &w->parts->items[id];
    if (part->same != HX_NONE && w->errors->model->nodes[part->same].code == HX_SEM_INPUT)
        return id;
    for (size_t i = 0; i < node->count; i++) {
        hx_range range = hx_widened(node->ranges[i], errors ? errors[i].bias : 0);
        if (part->same != HX_NONE) {
            hx_range both = {fmax(range.low, part->ranges[i].low),
                             fmin(range.high, part->ranges[i].high)};
            range = both.low <= both.high ? both : range;
        }
        part->ranges[i] = range;
    }
    part->same = part->same == HX_NONE ? w->node : part->same;
    return id;
}

static hx_id write_op(void *context, const hx_emitter *e, const hx_op *op)
{
    writer *w = context;
    w->e = e;
    w->node = op->first_result;
    const hx_model_node *node = &w->errors->model->nodes[w->node];
    hx_id id = op->operand_count > 0 ? op->operands[0] : HX_NONE;
    if (node->curve && op->operand_count == 2)
        id = write_maximum(w, node->curve, id, op->operands[1]);
    else if (node->curve)
        id = write_curve(w, node->curve, id, op->attributes[HX_CURVE_FACTOR].real);
    else if (!hx_is_assertion(node->code))
        id = hx_emit(e, op);
    return take_ranges(w, record(w, id, node->range, 1, INFINITY));
}

hx_program *hx_write_out(const hx_errors *errors, hx_expanded_values *parts)
{
    return hx_rewrite_with(errors->model->program, write_op, &(writer){errors, parts, NULL, 0});
}
