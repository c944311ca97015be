#include "semantic/front/arrays.h"

#include <string.h>

hx_batch hx_shape_of(const hx_program *program, hx_id id, size_t rows)
{
    hx_batch shape = hx_type_of(program, id)->batch;
    if (hx_has_rows(hx_type_of(program, id)))
        shape.shape[0] = rows;
    return shape;
}

static hx_axis_view view_of(const hx_program *program, const hx_op *op, hx_id id, size_t rows)
{
    hx_batch shape = hx_shape_of(program, id, rows);
    size_t axis = hx_semantic_axis(op->attributes, shape.rank);
    hx_axis_view view = {1, shape.shape[axis], 1};
    for (size_t i = 0; i < shape.rank; i++)
        if (i != axis)
            *(i < axis ? &view.outer : &view.inner) *= shape.shape[i];
    return view;
}

hx_axis_view hx_view_along(const hx_program *program, const hx_op *op, size_t rows)
{
    return view_of(program, op, op->operands[0], rows);
}

bool hx_acts_along_rows(const hx_program *program, const hx_op *op)
{
    const hx_state *type = hx_type_of(program, op->operands[0]);
    return hx_has_rows(type) && hx_semantic_axis(op->attributes, type->batch.rank) == 0;
}

hx_product_view hx_view_product(const hx_batch *a, const hx_batch *b)
{
    return (hx_product_view){.n = a->rank > 1 ? a->shape[a->rank - 2] : 1,
                             .k = a->shape[a->rank - 1],
                             .m = b->rank > 1 ? b->shape[b->rank - 1] : 1};
}

size_t hx_source_index(const hx_batch *from, const hx_batch *to, size_t index)
{
    size_t source = 0, stride = 1;
    for (size_t back = 1; back <= from->rank; back++) {
        size_t extent = to->shape[to->rank - back], own = from->shape[from->rank - back];
        source += own == 1 ? 0 : index % extent * stride;
        stride *= own;
        index /= extent;
    }
    return source;
}

static void broadcast(const char *entries, size_t size, const hx_batch *from, const hx_batch *to,
                      char *out)
{
    size_t count = hx_batch_size(to);
    if (hx_batch_size(from) == count) {
        memcpy(out, entries, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, entries + hx_source_index(from, to, i) * size, size);
}

void *hx_spread(const void *entries, size_t size, const hx_batch *from, const hx_batch *to)
{
    void *out = hx_allocate(hx_batch_size(to), size);
    if (out)
        broadcast(entries, size, from, to, out);
    return out;
}

bool hx_only_arranges(hx_semantic_code code)
{
    return code == HX_SEM_INPUT || code == HX_SEM_OUTPUT || code == HX_SEM_ASSERT_RANGE ||
           code == HX_SEM_CALIBRATED_RANGE || code == HX_SEM_FINISH || code == HX_SEM_CARRY ||
           (code >= HX_SEM_BROADCAST && code <= HX_SEM_ROLL);
}

/* `count` entries of the axis, from `start` in steps, and around its end. */
static void pick(const char *entries, size_t size, hx_axis_view view, int64_t start, size_t count,
                 int64_t step, char *out)
{
    size_t bytes = view.inner * size;
    for (size_t o = 0; o < view.outer; o++)
        for (size_t i = 0; i < count; i++, out += bytes) {
            size_t source = (size_t)(start + (int64_t)i * step) % view.extent;
            memcpy(out, entries + (o * view.extent + source) * bytes, bytes);
        }
}

static void take(const char *entries, size_t size, hx_axis_view view, const hx_dense *indices,
                 char *out)
{
    size_t bytes = view.inner * size;
    for (size_t o = 0; o < view.outer; o++)
        for (size_t i = 0; i < indices->shape.shape[0]; i++, out += bytes)
            memcpy(out, entries + (o * view.extent + (size_t)indices->numbers[i]) * bytes, bytes);
}

/* From [outer, first, between, second, rest] to [outer, second, between, first, rest]. */
static void swap_axes(const char *entries, size_t size, hx_axis_view first, const hx_batch *shape,
                      size_t other, char *out)
{
    size_t second = shape->shape[other], rest = 1;
    for (size_t axis = other + 1; axis < shape->rank; axis++)
        rest *= shape->shape[axis];
    size_t between = first.inner / second / rest, bytes = rest * size;
    for (size_t o = 0; o < first.outer; o++)
        for (size_t j = 0; j < second; j++)
            for (size_t b = 0; b < between; b++)
                for (size_t i = 0; i < first.extent; i++, out += bytes)
                    memcpy(out,
                           entries + (((o * first.extent + i) * between + b) * second + j) * bytes,
                           bytes);
}

static void concatenate(const hx_program *program, const hx_op *op, size_t rows,
                        const void *const *operands, size_t size, char *out)
{
    hx_axis_view whole = view_of(program, op, op->first_result, rows);
    for (size_t k = 0; k < op->operand_count; k++) {
        size_t bytes = view_of(program, op, op->operands[k], rows).extent * whole.inner * size;
        for (size_t o = 0; o < whole.outer; o++)
            memcpy(out + o * whole.extent * whole.inner * size,
                   (const char *)operands[k] + o * bytes, bytes);
        out += bytes;
    }
}

void hx_arrange(const hx_program *program, const hx_op *op, size_t rows,
                const void *const *operands, size_t size, void *out)
{
    const hx_attribute *given = op->attributes;
    const void *entries = operands[0];
    hx_semantic_code code = hx_semantic_code_of(op->def);
    if (code == HX_SEM_SLICE) {
        pick(entries, size, hx_view_along(program, op, rows), given[HX_SEM_START].integer,
             (size_t)given[HX_SEM_COUNT].integer, given[HX_SEM_STEP].integer, out);
    } else if (code == HX_SEM_ROLL) {
        hx_axis_view view = hx_view_along(program, op, rows);
        int64_t extent = (int64_t)view.extent;
        pick(entries, size, view, extent - given[HX_SEM_SHIFT].integer % extent, view.extent, 1,
             out);
    } else if (code == HX_SEM_TAKE) {
        take(entries, size, hx_view_along(program, op, rows), given[HX_SEM_INDICES].dense, out);
    } else if (code == HX_SEM_SWAP_AXES) {
        hx_batch from = hx_shape_of(program, op->operands[0], rows);
        swap_axes(entries, size, hx_view_along(program, op, rows), &from,
                  (size_t)given[HX_SEM_OTHER_AXIS].integer, out);
    } else if (code == HX_SEM_CONCATENATE) {
        concatenate(program, op, rows, operands, size, out);
    } else {
        hx_batch from = hx_shape_of(program, op->operands[0], rows);
        hx_batch to = hx_shape_of(program, op->first_result, rows);
        broadcast(entries, size, &from, &to, out);
    }
}
