/* Making linear transforms, from diagonals or from a matrix. */
#include "circuits/linear.h"

#include "circuits/chebyshev.h"
#include "device/tensor.h"
#include "values/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENDS ((size_t)1 << 20)

static void destroy_transform(void *object)
{
    hx_linear_transform *t = object;
    for (size_t i = 0; i < t->diagonals.count; i++)
        hx_free(t->diagonals.items[i].values);
    hx_free(t->diagonals.items);
    hx_free(t->babies.items);
    hx_free(t->giants.items);
    hx_free(t->steps.items);
}

const hx_class hx_linear_transform_class = {.name = "hx_linear_transform",
                                            .destroy = destroy_transform};

static bool check_power_of_two(const char *call, const char *what, size_t n, size_t most)
{
    return (n > 0 && n <= most && (n & (n - 1)) == 0) ||
           hx_fail_false(HX_ERROR_ARGUMENT, "%s: %s is %zu; choose a power of two up to %zu", call,
                         what, n, most);
}

static hx_linear_transform *start(const char *call, const hx_transform_options *options)
{
    HX_AUTO hx_linear_transform *t = hx_object_create(&hx_linear_transform_class, sizeof *t);
    if (!t || hx_read_options(call, options, &t->options, sizeof t->options) != HX_OK)
        return NULL;
    if (t->options.fewer_keys && t->options.double_hoisting)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: hoisting needs a key for each step; choose fewer_keys or "
                            "double_hoisting, and not both",
                            call);
    return hx_take(&t);
}

static bool halves_agree(const double *numbers, size_t half)
{
    for (size_t i = 0; i < half; i++)
        if (numbers[i] != numbers[half + i])
            return false;
    return true;
}

/* Takes its place and length from `diagonal`, and its values from that many complex numbers. */
static hx_status store(hx_linear_transform *t, hx_stored_diagonal diagonal, const double *numbers)
{
    while (diagonal.length > 1 && halves_agree(numbers, diagonal.length))
        diagonal.length /= 2;
    for (size_t i = 0; i < 2 * diagonal.length; i++)
        diagonal.parts = HX_MAX(diagonal.parts, numbers[i] != 0 ? 1 + i % 2 : 0);
    if (diagonal.parts == 0)
        return HX_OK;
    diagonal.values = hx_allocate(diagonal.length * diagonal.parts, sizeof(double));
    if (!diagonal.values || !hx_append(&t->diagonals, diagonal)) {
        hx_free(diagonal.values);
        return hx_failure();
    }
    for (size_t i = 0; i < diagonal.length * diagonal.parts; i++)
        diagonal.values[i] = numbers[diagonal.parts == 2 ? i : 2 * i];
    return HX_OK;
}

/* Adds a diagonal's magnitudes and their squares to those of the output slots that it reaches. */
static void weigh(const hx_linear_transform *t, const hx_stored_diagonal *d, double *sums)
{
    for (size_t i = 0; i < t->period; i++) {
        const double *z = d->values + (i & (d->length - 1)) * d->parts;
        double square = z[0] * z[0] + (d->parts == 2 ? z[1] * z[1] : 0);
        double *slot = sums + 2 * (i & (t->profile.output_period - 1));
        slot[0] += sqrt(square);
        slot[1] += square;
    }
}

static hx_linear_transform *finish(hx_linear_transform *t)
{
    hx_transform_profile *p = &t->profile;
    size_t folded = t->period / p->output_period;
    HX_LOCAL double *sums = hx_allocate(2 * p->output_period, sizeof *sums);
    if (!sums || hx_plan_transform(t) != HX_OK)
        return NULL;
    p->diagonals = t->diagonals.count;
    for (size_t i = 0, first = 0; i < p->diagonals; i++) {
        const hx_stored_diagonal *d = &t->diagonals.items[i];
        p->stored_slots += d->length;
        weigh(t, d, sums);
        if (i + 1 < p->diagonals && d[1].output == d->output)
            continue;
        for (size_t slot = 0; slot < p->output_period; slot++) {
            p->gain = fmax(p->gain, sums[2 * slot]);
            p->noise_gain = fmax(p->noise_gain, sqrt(sums[2 * slot + 1]));
        }
        p->terms = HX_MAX(p->terms, (i + 1 - first) * folded);
        memset(sums, 0, 2 * p->output_period * sizeof *sums);
        first = i + 1;
    }
    return hx_retain(t);
}

const hx_transform_profile *hx_transform_profile_of(const hx_linear_transform *transform)
{
    return hx_check("transform_profile_of", transform, &hx_linear_transform_class)
               ? &transform->profile
               : NULL;
}

/* ---- From diagonals ---- */

/* A caller's diagonal, with its step in [0, period) and its place in the list. */
typedef struct listed {
    hx_diagonal diagonal;
    size_t index;
} listed;

static int compare_places(const hx_diagonal *a, const hx_diagonal *b)
{
    if (a->output != b->output)
        return a->output < b->output ? -1 : 1;
    return hx_compare_end_steps(&(hx_end_step){a->input, a->step},
                                &(hx_end_step){b->input, b->step});
}

/* Those of one place keep their order, so that their sum rounds alike everywhere. */
static int compare_listed(const void *left, const void *right)
{
    const listed *a = left, *b = right;
    int order = compare_places(&a->diagonal, &b->diagonal);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

static hx_status check_diagonal(const char *call, const hx_diagonal *d, size_t index, size_t period)
{
    if (!check_power_of_two(call, "a diagonal's length", d->length, period) ||
        !hx_check_pointer(call, "a diagonal's list of values", d->values))
        return hx_failure();
    if (d->input >= MAX_ENDS || d->output >= MAX_ENDS)
        return hx_fail(
            HX_ERROR_ARGUMENT,
            "%s: diagonal %zu leads from input %zu to output %zu; both must be below %zu", call,
            index, d->input, d->output, MAX_ENDS);
    size_t parts = d->is_complex ? 2 : 1;
    for (size_t i = 0; i < d->length * parts; i++)
        if (!isfinite(d->values[i]))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: value %zu of diagonal %zu is %g, and must be finite", call,
                           i / parts, index, d->values[i]);
    return HX_OK;
}

/* Stores the sum of diagonals that have one place. `numbers` has room for a period. */
static hx_status store_sum(hx_linear_transform *t, const listed *same, size_t count,
                           double *numbers)
{
    const hx_diagonal *first = &same->diagonal;
    hx_stored_diagonal sum = {.input = first->input, .output = first->output, .step = first->step};
    for (size_t k = 0; k < count; k++)
        sum.length = HX_MAX(sum.length, same[k].diagonal.length);
    memset(numbers, 0, 2 * sum.length * sizeof *numbers);
    for (size_t k = 0; k < count; k++) {
        const hx_diagonal *d = &same[k].diagonal;
        size_t parts = d->is_complex ? 2 : 1;
        for (size_t i = 0; i < sum.length; i++)
            for (size_t part = 0; part < parts; part++)
                numbers[2 * i + part] += d->values[(i & (d->length - 1)) * parts + part];
    }
    return store(t, sum, numbers);
}

hx_linear_transform *hx_transform_from_diagonals(const hx_diagonal *diagonals, size_t count,
                                                 size_t period, const hx_transform_options *options)
{
    const char *call = "transform_from_diagonals";
    HX_AUTO hx_linear_transform *t = start(call, options);
    if (!t || !check_power_of_two(call, "the period", period, HX_MAX_PERIOD) ||
        !hx_check_pointer(call, "the list of diagonals", diagonals))
        return NULL;
    if (count == 0 || t->options.spread > 1)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: %s", call,
                            count == 0 ? "there are no diagonals; give at least one"
                                       : "only a matrix has a spread; leave it 0");
    HX_LOCAL listed *sorted = hx_allocate(count, sizeof *sorted);
    HX_LOCAL double *numbers = hx_allocate(2 * period, sizeof *numbers);
    if (!sorted || !numbers)
        return NULL;
    t->period = t->profile.input_period = t->profile.output_period = period;
    for (size_t i = 0; i < count; i++) {
        if (check_diagonal(call, &diagonals[i], i, period) != HX_OK)
            return NULL;
        sorted[i] = (listed){diagonals[i], i};
        sorted[i].diagonal.step = (int)((unsigned)diagonals[i].step & (period - 1));
        t->profile.inputs = HX_MAX(t->profile.inputs, diagonals[i].input + 1);
        t->profile.outputs = HX_MAX(t->profile.outputs, diagonals[i].output + 1);
    }
    qsort(sorted, count, sizeof *sorted, compare_listed);
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end < count && compare_places(&sorted[first].diagonal, &sorted[end].diagonal) == 0)
            continue;
        if (store_sum(t, sorted + first, end - first, numbers) != HX_OK)
            return NULL;
        first = end;
    }
    return finish(t);
}

/* ---- From a matrix, by the hybrid method of Juvekar et al. (USENIX Security 2018) ---- */

typedef struct dense {
    const double *entries;
    size_t rows, columns, parts;
    size_t block_rows, block_columns, spread;
} dense;

/* In diagonal k, slot i serves row i mod R and column (i / spread + k) mod C of its block. */
static hx_status store_block(hx_linear_transform *t, const dense *m, size_t output, size_t input,
                             double *numbers)
{
    size_t count = HX_MIN(m->block_rows / m->spread, m->block_columns);
    int log_spread = __builtin_ctzll(m->spread);
    for (size_t k = 0; k < count; k++) {
        memset(numbers, 0, 2 * t->period * sizeof *numbers);
        for (size_t i = 0; i < t->period; i++) {
            size_t row = output * m->block_rows + (i & (m->block_rows - 1));
            size_t column =
                input * m->block_columns + (((i >> log_spread) + k) & (m->block_columns - 1));
            for (size_t part = 0; row < m->rows && column < m->columns && part < m->parts; part++)
                numbers[2 * i + part] = m->entries[(row * m->columns + column) * m->parts + part];
        }
        hx_stored_diagonal diagonal = {
            .input = input, .output = output, .step = (int)(k * m->spread), .length = t->period};
        HX_TRY(store(t, diagonal, numbers));
    }
    return HX_OK;
}

/* The entries are for hx_free. */
static double *read_matrix(const char *call, const hx_tensor *matrix, dense *m)
{
    if (matrix->rank != 2 || (matrix->dtype != HX_FLOAT64 && matrix->dtype != HX_COMPLEX128))
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: the tensor has %zu axes of %s; give a matrix of float64 or "
                            "complex128",
                            call, matrix->rank, hx_dtype_names[matrix->dtype]);
    *m = (dense){.rows = matrix->shape[0],
                 .columns = matrix->shape[1],
                 .parts = matrix->dtype == HX_COMPLEX128 ? 2 : 1};
    HX_LOCAL double *entries = hx_allocate(1, hx_tensor_bytes(matrix));
    if (!entries || hx_tensor_read(matrix, entries, hx_tensor_bytes(matrix)) != HX_OK)
        return NULL;
    for (size_t i = 0; i < m->rows * m->columns * m->parts; i++)
        if (!isfinite(entries[i]))
            return hx_fail_null(HX_ERROR_ARGUMENT,
                                "%s: the entry in row %zu and column %zu is %g, and must be finite",
                                call, i / m->parts / m->columns, i / m->parts % m->columns,
                                entries[i]);
    m->entries = entries;
    return hx_take(&entries);
}

hx_linear_transform *hx_transform_from_matrix(const hx_tensor *matrix, size_t slots,
                                              const hx_transform_options *options)
{
    const char *call = "transform_from_matrix";
    if (!hx_check(call, matrix, &hx_tensor_class) ||
        !check_power_of_two(call, "the number of slots", slots, HX_MAX_PERIOD))
        return NULL;
    dense m;
    HX_AUTO hx_linear_transform *t = start(call, options);
    HX_LOCAL double *entries = t ? read_matrix(call, matrix, &m) : NULL;
    if (!entries)
        return NULL;
    m.spread = HX_MAX(t->options.spread, 1);
    m.block_rows = HX_MIN(hx_power_of_two_from(m.rows), slots);
    if (!check_power_of_two(call, "the spread", m.spread, m.block_rows))
        return NULL;
    m.block_columns = HX_MIN(hx_power_of_two_from(m.columns), slots / m.spread);
    t->profile = (hx_transform_profile){.inputs = hx_divide_up(m.columns, m.block_columns),
                                        .outputs = hx_divide_up(m.rows, m.block_rows),
                                        .input_period = m.block_columns * m.spread,
                                        .output_period = m.block_rows};
    t->period = HX_MAX(t->profile.input_period, t->profile.output_period);
    HX_LOCAL double *numbers = hx_allocate(2 * t->period, sizeof *numbers);
    if (!numbers)
        return NULL;
    for (size_t output = 0; output < t->profile.outputs; output++)
        for (size_t input = 0; input < t->profile.inputs; input++)
            if (store_block(t, &m, output, input, numbers) != HX_OK)
                return NULL;
    return finish(t);
}
