#include "semantic/front/windows.h"

#include "ops/catalogue.h"
#include "ops/semantic_windows.h"

#include <math.h>

hx_status hx_compute_windows(const hx_program *program, const hx_op *op,
                             const double *const *operands, double *out)
{
    hx_window window = hx_window_of(program, op);
    hx_semantic_code code = hx_semantic_code_of(op->def);
    HX_LOCAL hx_tap *taps = hx_allocate(hx_most_taps(&window), sizeof *taps);
    for (size_t i = 0; taps && i < hx_window_results(&window); i++) {
        size_t count = hx_list_taps(&window, i, taps);
        double y = code == HX_SEM_MAX_POOL ? -INFINITY : 0;
        for (size_t k = 0; k < count; k++) {
            double x = operands[0][taps[k].entry];
            y = code == HX_SEM_CONVOLVE   ? y + x * operands[1][taps[k].weight]
                : code == HX_SEM_MAX_POOL ? fmax(y, x)
                                          : y + x;
        }
        out[i] = code == HX_SEM_AVERAGE_POOL ? y / (double)count : y;
    }
    return taps ? HX_OK : hx_failure();
}

hx_status hx_convolve_ranges(const hx_program *program, const hx_op *op, const hx_range *x,
                             hx_range *out)
{
    hx_window window = hx_window_of(program, op);
    const double *weights = hx_constant_of(program, op->operands[1])->numbers;
    HX_LOCAL hx_tap *taps = hx_allocate(hx_most_taps(&window), sizeof *taps);
    for (size_t i = 0; taps && i < hx_window_results(&window); i++) {
        out[i] = (hx_range){0};
        for (size_t k = 0, count = hx_list_taps(&window, i, taps); k < count; k++) {
            hx_range term = hx_mapped(x[taps[k].entry], weights[taps[k].weight], 0);
            out[i] = (hx_range){out[i].low + term.low, out[i].high + term.high};
        }
    }
    return taps ? HX_OK : hx_failure();
}

/* Windows overlap, so results share noise. With c[k] the sum over r of |w[r][k]|, Cauchy's
 * inequality gives Var(sum a[r] y[r]) <= sum over r of a[r]^2 * sum |w[r][k]| c[k] joint[k]^2. */
hx_status hx_convolve_errors(const hx_program *program, const hx_op *op, const hx_error *x,
                             hx_error *out)
{
    hx_window window = hx_window_of(program, op);
    const double *weights = hx_constant_of(program, op->operands[1])->numbers;
    HX_LOCAL hx_tap *taps = hx_allocate(hx_most_taps(&window), sizeof *taps);
    HX_LOCAL double *c =
        hx_allocate(hx_entry_count(hx_type_of(program, op->operands[0])), sizeof *c);
    if (!taps || !c)
        return hx_failure();
    for (size_t i = 0; i < hx_window_results(&window); i++)
        for (size_t k = 0, count = hx_list_taps(&window, i, taps); k < count; k++)
            c[taps[k].entry] += fabs(weights[taps[k].weight]);
    for (size_t i = 0; i < hx_window_results(&window); i++) {
        double bias = 0, deviation = 0, squares = 0, shared = 0;
        for (size_t k = 0, count = hx_list_taps(&window, i, taps); k < count; k++) {
            const hx_error *e = &x[taps[k].entry];
            double w = fabs(weights[taps[k].weight]), variance = e->joint * e->joint;
            bias += w * e->bias;
            deviation += w * e->deviation;
            squares += w * w * variance;
            shared += w * c[taps[k].entry] * variance;
        }
        out[i] = (hx_error){bias, fmin(deviation, sqrt(squares)), sqrt(shared)};
    }
    return HX_OK;
}

/* ---- Canonical forms ---- */

static hx_id filled(const hx_emitter *e, const hx_batch *shape, double number)
{
    HX_LOCAL hx_dense *dense = hx_dense_create(shape, NULL);
    for (size_t i = 0; dense && i < hx_batch_size(shape); i++)
        dense->numbers[i] = number;
    return hx_emit_constant(e, dense);
}

static hx_id sum_windows(const hx_emitter *e, const hx_op *op, hx_id x, size_t channels)
{
    const hx_batch *window = op->attributes[HX_SEM_WINDOW].shape;
    hx_batch shape = {2 + window->rank, {channels, 1, window->shape[0], window->shape[1]}};
    hx_id operands[] = {x, filled(e, &shape, 1)};
    return hx_emit(e,
                   &(hx_op){&hx_op_semantic_convolve, operands, 2, .attributes = op->attributes});
}

/* The same windows over an image of ones count their entries. */
static hx_id average(const hx_emitter *e, const hx_op *op)
{
    hx_batch plane = hx_type_of(e->to, op->operands[0])->batch;
    hx_id sums = sum_windows(e, op, op->operands[0], plane.shape[0]);
    plane.shape[0] = 1;
    hx_id counts = sum_windows(e, op, filled(e, &plane, 1), 1);
    hx_id shares = hx_emit_binary(e, HX_SEM_DIVIDE, hx_emit_number(e, 1), counts);
    return hx_emit_binary(e, HX_SEM_MULTIPLY, sums, shares);
}

/* Entry k of each window. Another entry of that window stands in for padding. */
static hx_id take_tap(const hx_emitter *e, hx_id x, size_t index, const hx_window_axis *axis,
                      size_t k)
{
    HX_LOCAL hx_dense *indices = hx_dense_create(&(hx_batch){1, {axis->result_extent}}, NULL);
    if (!indices)
        return HX_NONE;
    for (size_t i = 0; i < axis->result_extent; i++) {
        size_t near = k;
        while (i * axis->stride + near * axis->dilation < axis->before)
            near++;
        while (hx_window_reads(axis, i, near) >= axis->extent)
            near--;
        indices->numbers[i] = (double)hx_window_reads(axis, i, near);
    }
    return hx_emit_unary(e, HX_SEM_TAKE, x,
                         (hx_attribute[]){hx_integer((int64_t)index), hx_dense_attribute(indices)});
}

static hx_id greatest_tap(const hx_emitter *e, hx_id x, size_t index, const hx_window_axis *axis,
                          size_t first, size_t count)
{
    if (count == 1)
        return take_tap(e, x, index, axis, first);
    hx_id a = greatest_tap(e, x, index, axis, first, count / 2);
    hx_id b = greatest_tap(e, x, index, axis, first + count / 2, count - count / 2);
    return hx_emit_binary(e, HX_SEM_MAX, a, b);
}

/* One axis after the other, each as a tree. */
static hx_id greatest(const hx_emitter *e, const hx_op *op)
{
    hx_id y = hx_emit(e, op);
    if (y == HX_NONE || hx_constant_of(e->to, y))
        return y;
    hx_window window = hx_window_of(e->to, hx_definer(e->to, y));
    size_t rank = hx_type_of(e->to, y)->batch.rank;
    y = op->operands[0];
    for (size_t index = rank - 1; index > 0; index--) {
        const hx_window_axis *axis = &window.axes[2 + index - rank];
        y = greatest_tap(e, y, index, axis, 0, axis->size);
    }
    return y;
}

hx_id hx_emit_windows(const hx_emitter *e, const hx_op *op)
{
    if (op->def != &hx_op_semantic_convolve)
        return op->def == &hx_op_semantic_max_pool ? greatest(e, op) : average(e, op);
    if (hx_constant_of(e->to, op->operands[1]))
        return hx_emit(e, op);
    hx_set_error(HX_ERROR_STATE, "%s: its weights come from an input; make them constants",
                 e->origin);
    return HX_NONE;
}
