/* Interval arithmetic, entry by entry. A range holds for any number of a table's rows. */
#include "base/progress.h"
#include "ops/catalogue.h"
#include "semantic/front/arrays.h"
#include "semantic/front/windows.h"

#include <math.h>
#include <string.h>

#define MAX_MAGNITUDE 0x1p200 /* far past any modulus, and its square is still a double */

/* Power iteration approaches a norm from below. After this many steps from an arbitrary start, it
 * is within the margin unless that start had under 2^-16 of the leading direction. */
#define POWER_STEPS 32
#define NORM_MARGIN 1.19

static hx_range sum_of(hx_range a, hx_range b)
{
    return (hx_range){a.low + b.low, a.high + b.high};
}

static hx_range difference_of(hx_range a, hx_range b)
{
    return (hx_range){a.low - b.high, a.high - b.low};
}

static hx_range product_of(hx_range a, hx_range b)
{
    return hx_hull(hx_mapped(a, b.low, 0), hx_mapped(a, b.high, 0));
}

static hx_range square_of(hx_range a)
{
    double nearest = a.low > 0 ? a.low : a.high < 0 ? a.high : 0;
    return (hx_range){nearest * nearest, hx_magnitude(a) * hx_magnitude(a)};
}

/* The part of `a` within `b`, or the end of `b` that is nearest. */
static hx_range clamped(hx_range a, hx_range b)
{
    return (hx_range){fmin(fmax(a.low, b.low), b.high), fmax(fmin(a.high, b.high), b.low)};
}

static hx_status pair_ranges(const hx_model *model, hx_model_node *node)
{
    const hx_program *program = model->program;
    const hx_id *ids = node->op->operands;
    hx_batch shape = hx_shape_of(program, node->op->first_result, 1);
    hx_batch left = hx_shape_of(program, ids[0], 1), right = hx_shape_of(program, ids[1], 1);
    hx_range apart = {INFINITY, -INFINITY};
    for (size_t i = 0; i < node->count; i++) {
        hx_range x = model->nodes[ids[0]].ranges[hx_source_index(&left, &shape, i)];
        hx_range y = model->nodes[ids[1]].ranges[hx_source_index(&right, &shape, i)];
        apart = hx_hull(apart, difference_of(x, y));
        node->ranges[i] = node->curve ? (hx_range){fmax(x.low, y.low), fmax(x.high, y.high)}
                          : node->code == HX_SEM_ADD      ? sum_of(x, y)
                          : node->code == HX_SEM_SUBTRACT ? difference_of(x, y)
                          : ids[0] == ids[1]              ? square_of(x)
                                                          : product_of(x, y);
    }
    return node->curve && !node->curve->is_placed ? hx_curve_place(node->curve, apart) : HX_OK;
}

static void add_ranges(const hx_model *model, hx_model_node *node)
{
    const hx_range *x = model->nodes[node->op->operands[0]].ranges;
    if (hx_acts_along_rows(model->program, node->op)) {
        double most = node->code == HX_SEM_MEAN ? 1 : (double)model->max_rows;
        for (size_t i = 0; i < node->count; i++)
            node->ranges[i] = hx_hull(x[i], hx_mapped(x[i], most, 0));
        return;
    }
    hx_axis_view view = hx_view_along(model->program, node->op, 1);
    for (size_t o = 0; o < view.outer; o++)
        for (size_t n = 0; n < view.inner; n++) {
            hx_range sum = {0};
            for (size_t i = 0; i < view.extent; i++) {
                size_t at = (o * view.extent + i) * view.inner + n;
                sum = sum_of(sum, x[at]);
                node->ranges[node->code == HX_SEM_SUM ? o * view.inner + n : at] = sum;
            }
        }
}

static double length_of(const double *x, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i] * x[i];
    return sqrt(sum);
}

static hx_status find_norm(const hx_dense *matrix, double *norm)
{
    size_t rows = matrix->shape.shape[0], columns = hx_batch_size(&matrix->shape) / rows;
    *norm = length_of(matrix->numbers, rows * columns); /* Frobenius's is never smaller */
    HX_LOCAL double *v = hx_allocate(columns, sizeof *v);
    HX_LOCAL double *u = hx_allocate(rows, sizeof *u);
    if (!u || !v)
        return hx_failure();
    for (size_t j = 0; j < columns; j++)
        v[j] = sin((double)(j + 1) * (double)(j + 1));
    double reached = *norm;
    for (unsigned step = 0; step < POWER_STEPS && reached > 0; step++) {
        double length = length_of(v, columns);
        for (size_t i = 0; i < rows; i++) {
            u[i] = 0;
            for (size_t j = 0; j < columns; j++)
                u[i] += matrix->numbers[i * columns + j] * v[j];
            u[i] /= length;
        }
        reached = length_of(u, rows);
        memset(v, 0, columns * sizeof *v);
        for (size_t i = 0; i < rows && reached > 0; i++)
            for (size_t j = 0; j < columns; j++)
                v[j] += matrix->numbers[i * columns + j] * (u[i] / reached);
    }
    *norm = reached > 0 ? fmin(*norm, NORM_MARGIN * reached) : *norm;
    return HX_OK;
}

static hx_status multiply_ranges(const hx_model *model, hx_model_node *node)
{
    const hx_program *program = model->program;
    const hx_id *ids = node->op->operands;
    hx_batch left = hx_shape_of(program, ids[0], 1), right = hx_shape_of(program, ids[1], 1);
    hx_product_view view = hx_view_product(&left, &right);
    for (size_t i = 0; i < view.n; i++)
        for (size_t k = 0; k < view.k; k++)
            for (size_t j = 0; j < view.m; j++) {
                hx_range *out = &node->ranges[i * view.m + j];
                *out = sum_of(*out, product_of(model->nodes[ids[0]].ranges[i * view.k + k],
                                               model->nodes[ids[1]].ranges[k * view.m + j]));
            }
    const hx_dense *matrix = hx_constant_of(program, ids[!hx_constant_of(program, ids[0])]);
    return matrix ? find_norm(matrix, &node->norm) : HX_OK;
}

static hx_status follow_curve(const hx_model *model, hx_model_node *node)
{
    const hx_model_node *operand = &model->nodes[node->op->operands[0]];
    hx_curve *curve = node->curve;
    double factor = node->op->attributes[HX_CURVE_FACTOR].real;
    node->slopes = hx_allocate(node->count, sizeof *node->slopes);
    if (!node->slopes)
        return hx_failure();
    if (!curve->is_placed)
        HX_TRY(hx_curve_place(curve, operand->range));
    for (size_t i = 0; i < node->count; i++) {
        const hx_range *t = &operand->ranges[i];
        hx_range x = clamped(hx_mapped(*t, curve->radius, curve->centre), curve->domain);
        bool repeats = i > 0 && t->low == t[-1].low && t->high == t[-1].high;
        node->ranges[i] =
            repeats ? node->ranges[i - 1] : hx_mapped(hx_curve_range(curve, x), factor, 0);
        node->slopes[i] =
            repeats ? node->slopes[i - 1] : fabs(factor) * curve->radius * hx_curve_slope(curve, x);
    }
    return HX_OK;
}

/* Ranges that only touch may miss each other by rounding. */
static hx_status take_stated_ranges(const hx_model *model, hx_model_node *node)
{
    if (node->code == HX_SEM_INPUT && hx_is_open_range(node->op))
        return hx_fail(HX_ERROR_STATE, "%s has no range; state one, or calibrate on samples",
                       hx_label_of(model->program, node->op).chars);
    for (size_t i = 0; i < node->count; i++) {
        hx_range stated = hx_stated_range(node->op, i);
        hx_range found =
            node->code == HX_SEM_INPUT ? stated : model->nodes[node->op->operands[0]].ranges[i];
        hx_range reach = hx_widened(found, 0x1p-40 * hx_magnitude(found));
        if (stated.low > reach.high || stated.high < reach.low)
            return hx_fail(HX_ERROR_STATE,
                           "%s: the value lies in [%g, %g], and so never in [%g, %g]; correct the "
                           "assertion, or the inputs' ranges",
                           hx_label_of(model->program, node->op).chars, found.low, found.high,
                           stated.low, stated.high);
        node->ranges[i] = clamped(found, stated);
    }
    return HX_OK;
}

static hx_status arrange_ranges(const hx_model *model, hx_model_node *node)
{
    const hx_op *op = node->op;
    HX_LOCAL const void **operands = hx_allocate(op->operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++)
        operands[k] = model->nodes[op->operands[k]].ranges;
    hx_arrange(model->program, op, 1, operands, sizeof(hx_range), node->ranges);
    return HX_OK;
}

static hx_status find_ranges(const hx_model *model, hx_model_node *node)
{
    const hx_op *op = node->op;
    if (node->code == HX_SEM_INPUT || hx_is_assertion(node->code))
        return take_stated_ranges(model, node);
    if (node->code == HX_SEM_CONVOLVE)
        return hx_convolve_ranges(model->program, op, model->nodes[op->operands[0]].ranges,
                                  node->ranges);
    if (node->code == HX_SEM_MATMUL)
        return multiply_ranges(model, node);
    if (hx_only_arranges(node->code))
        return arrange_ranges(model, node);
    if (op->operand_count == 2)
        return pair_ranges(model, node);
    if (node->curve)
        return follow_curve(model, node);
    if (node->code == HX_SEM_CONSTANT) {
        const double *numbers = op->attributes[0].dense->numbers;
        for (size_t i = 0; i < node->count; i++)
            node->ranges[i] = (hx_range){numbers[i], numbers[i]};
    } else if (node->code == HX_SEM_NEGATE) {
        for (size_t i = 0; i < node->count; i++)
            node->ranges[i] = hx_mapped(model->nodes[op->operands[0]].ranges[i], -1, 0);
    } else {
        add_ranges(model, node);
    }
    return HX_OK;
}

static hx_status analyse(const hx_model *model, hx_curve *curves, const hx_op *op)
{
    HX_TRY(hx_poll_interrupt());
    hx_model_node *node = &model->nodes[op->first_result];
    *node = (hx_model_node){.op = op,
                            .code = hx_semantic_code_of(op->def),
                            .count = hx_entry_count(hx_type_of(model->program, op->first_result)),
                            .range = {INFINITY, -INFINITY}};
    if (op->def == &hx_op_curve)
        node->curve = &curves[op->attributes[HX_CURVE_INDEX].integer];
    for (size_t k = 0; k < op->operand_count; k++)
        node->sources |= model->nodes[op->operands[k]].sources;
    node->ranges = hx_allocate(node->count, sizeof *node->ranges);
    if (!node->ranges)
        return hx_failure();
    HX_TRY(find_ranges(model, node));
    for (size_t i = 0; i < node->count; i++) {
        hx_range range = node->ranges[i];
        if (!(range.low >= -MAX_MAGNITUDE && range.high <= MAX_MAGNITUDE))
            return hx_fail(
                HX_ERROR_STATE,
                "%s: its range, [%g, %g], overflows any modulus; scale the numbers down, "
                "or " HX_NARROW_IT,
                hx_label_of(model->program, op).chars, range.low, range.high);
        node->range = hx_hull(node->range, range);
    }
    return HX_OK;
}

hx_status hx_model_create(const hx_program *program, hx_curve *curves, size_t max_rows,
                          hx_model *out)
{
    if (!program)
        return hx_failure();
    *out = (hx_model){.program = hx_retain(program),
                      .nodes = hx_allocate(program->values.count, sizeof *out->nodes),
                      .max_rows = max_rows};
    if (!out->nodes)
        return hx_failure();
    out->count = program->values.count;
    for (size_t i = 0; i < program->inputs.count; i++)
        out->nodes[program->inputs.items[i]].sources = (uint64_t)1 << i % 64;
    for (size_t i = 0; i < program->ops.count; i++)
        HX_TRY(analyse(out, curves, &program->ops.items[i]));
    return HX_OK;
}

double hx_operand_limit(const hx_model_node *node)
{
    const hx_curve *curve = node->curve;
    return !curve ? INFINITY : curve->slack / (curve->code == HX_SEM_MAX ? 2 : curve->radius);
}

void hx_model_clear(hx_model *model)
{
    for (size_t id = 0; id < model->count; id++) {
        hx_free(model->nodes[id].ranges);
        hx_free(model->nodes[id].slopes);
    }
    hx_free(model->nodes);
    hx_release(model->program);
    *model = (hx_model){0};
}
