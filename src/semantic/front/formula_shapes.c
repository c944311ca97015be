/* Axes, subscripts and the other ways in which a formula arranges entries. */
#include "semantic/front/formula.h"

#include <math.h>

size_t hx_formula_lead(const hx_formula_reader *f, hx_id id)
{
    return hx_has_rows(hx_type_of(f->e.to, id));
}

size_t hx_formula_rank(const hx_formula_reader *f, hx_id id)
{
    return hx_type_of(f->e.to, id)->batch.rank - hx_formula_lead(f, id);
}

bool hx_formula_number(const hx_formula_reader *f, hx_id id, const char *what, double *out)
{
    const hx_dense *dense = hx_constant_of(f->e.to, id);
    *out = dense ? dense->numbers[0] : 0;
    return (dense && dense->shape.rank == 0) ||
           hx_fail_false(HX_ERROR_ARGUMENT, "%s must be one constant number", what);
}

static bool read_integer(const hx_formula_reader *f, hx_id id, const char *what, int64_t *out)
{
    double number;
    bool is_whole = hx_formula_number(f, id, what, &number) && number == floor(number) &&
                    fabs(number) <= INT32_MAX;
    *out = is_whole ? (int64_t)number : 0;
    return is_whole ||
           hx_fail_false(HX_ERROR_ARGUMENT, "%s must be a constant whole number below 2^31", what);
}

hx_id hx_formula_with_axis(hx_formula_reader *f, hx_id x, size_t axis, bool adds)
{
    if (x == HX_NONE)
        return x;
    hx_batch old = hx_type_of(f->e.to, x)->batch, shape = {0};
    if (adds && old.rank == HX_MAX_TENSOR_RANK)
        return hx_formula_refuse("a value may have %d axes", HX_MAX_TENSOR_RANK);
    axis += hx_formula_lead(f, x);
    for (size_t i = 0; i <= old.rank; i++) {
        if (adds && i == axis)
            shape.shape[shape.rank++] = 1;
        if (i < old.rank && (adds || i != axis))
            shape.shape[shape.rank++] = old.shape[i];
    }
    return hx_emit_reshape(&f->e, x, shape);
}

/* Broadcasting would otherwise line a table's rows up with an own axis of the other operand. */
static hx_id with_rank(hx_formula_reader *f, hx_id x, size_t rank)
{
    while (x != HX_NONE && hx_formula_lead(f, x) && hx_formula_rank(f, x) < rank)
        x = hx_formula_with_axis(f, x, 0, true);
    return x;
}

hx_id hx_formula_combine(hx_formula_reader *f, hx_semantic_code code, hx_id a, hx_id b,
                         const hx_attribute *attributes)
{
    if (a == HX_NONE || b == HX_NONE)
        return HX_NONE;
    hx_id left = with_rank(f, a, hx_formula_rank(f, b));
    hx_id operands[] = {left, with_rank(f, b, hx_formula_rank(f, a))};
    return hx_emit(&f->e, &(hx_op){hx_semantic_ops[code], operands, 2, .attributes = attributes});
}

bool hx_formula_axis(const hx_formula_reader *f, hx_id x, hx_id given, hx_attribute *out)
{
    int64_t axis = -1, rank = (int64_t)hx_formula_rank(f, x);
    if (given != HX_NONE && !read_integer(f, given, "the axis", &axis))
        return false;
    *out = hx_integer(axis < 0 ? axis : axis - rank);
    return (axis >= -rank && axis < rank) ||
           hx_fail_false(HX_ERROR_ARGUMENT, "the value has %d axes, and no axis %d", (int)rank,
                         (int)axis);
}

hx_id hx_formula_optional(const hx_formula_use *a, size_t index)
{
    return index < a->count ? a->arguments[index] : HX_NONE;
}

hx_id hx_formula_roll(const hx_formula_use *a)
{
    hx_attribute attributes[2] = {hx_integer(0), hx_integer(0)};
    return hx_formula_axis(a->f, a->arguments[0], hx_formula_optional(a, 2),
                           &attributes[HX_SEM_AXIS]) &&
                   read_integer(a->f, a->arguments[1], "the shift",
                                &attributes[HX_SEM_SHIFT].integer)
               ? hx_emit_unary(a->e, HX_SEM_ROLL, a->arguments[0], attributes)
               : HX_NONE;
}

hx_id hx_formula_to_shape(const hx_formula_use *a)
{
    hx_id x = a->code == HX_SEM_BROADCAST ? with_rank(a->f, a->arguments[0], a->count - 1)
                                          : a->arguments[0];
    if (x == HX_NONE)
        return x;
    hx_batch shape = hx_batch_of(hx_type_of(a->f->e.to, x)->batch.shape, hx_formula_lead(a->f, x));
    for (size_t i = 1; i < a->count; i++) {
        int64_t extent;
        if (!read_integer(a->f, a->arguments[i], "an extent", &extent))
            return HX_NONE;
        if (extent < 1)
            return hx_formula_refuse("an extent must be 1 or more");
        shape.shape[shape.rank++] = (size_t)extent;
    }
    return hx_emit_unary(a->e, a->code, x,
                         (hx_attribute[]){hx_borrowed(&shape, sizeof shape), hx_integer(0)});
}

static bool read_extent(const hx_formula_reader *f, hx_id x, size_t axis, int64_t *extent)
{
    if (axis >= hx_formula_rank(f, x))
        return hx_fail_false(HX_ERROR_ARGUMENT, "the value has no axis left for this subscript");
    *extent = (int64_t)hx_type_of(f->e.to, x)->batch.shape[hx_formula_lead(f, x) + axis];
    return true;
}

static hx_id take(hx_formula_reader *f, hx_id x, size_t axis, int64_t start, int64_t count,
                  int64_t step)
{
    return hx_emit_unary(&f->e, HX_SEM_SLICE, x,
                         (hx_attribute[]){hx_integer((int64_t)(hx_formula_lead(f, x) + axis)),
                                          hx_integer(start), hx_integer(count), hx_integer(step)});
}

hx_id hx_formula_index(hx_formula_reader *f, hx_id x, size_t axis, hx_id index)
{
    int64_t extent, at;
    if (!read_extent(f, x, axis, &extent) || !read_integer(f, index, "an index", &at))
        return HX_NONE;
    if (at < -extent || at >= extent)
        return hx_formula_refuse("there is no entry %d among %d, which count from 0", (int)at,
                                 (int)extent);
    return hx_formula_with_axis(f, take(f, x, axis, at < 0 ? at + extent : at, 1, 1), axis, false);
}

/* As Python's. */
hx_id hx_formula_slice(hx_formula_reader *f, hx_id x, size_t axis, const hx_id bounds[3])
{
    int64_t extent, step = 1;
    if (!read_extent(f, x, axis, &extent) ||
        (bounds[2] != HX_NONE && !read_integer(f, bounds[2], "a step", &step)))
        return HX_NONE;
    int64_t back = step < 0, ends[] = {back ? extent - 1 : 0, back ? -1 : extent};
    for (size_t i = 0; i < 2; i++) {
        if (bounds[i] == HX_NONE)
            continue;
        if (!read_integer(f, bounds[i], "a slice's end", &ends[i]))
            return HX_NONE;
        ends[i] += ends[i] < 0 ? extent : 0;
        ends[i] = HX_MAX(-back, HX_MIN(ends[i], extent - back));
    }
    int64_t count = step == 0 ? 0 : (ends[1] - ends[0] + step + (back ? 1 : -1)) / step;
    return count > 0 ? take(f, x, axis, ends[0], count, step)
                     : hx_formula_refuse("the slice is empty");
}

/* A value that is the same for all rows gets them by adding a 0 that has them. */
static hx_id with_rows_of(hx_formula_reader *f, hx_id x, hx_id table)
{
    while (table != HX_NONE && hx_formula_rank(f, table) > 0)
        table = hx_formula_with_axis(f, take(f, table, 0, 0, 1, 1), 0, false);
    return hx_formula_combine(f, HX_SEM_ADD, hx_emit_affine(&f->e, table, 0, 0), x, NULL);
}

hx_id hx_formula_join(const hx_formula_use *a)
{
    hx_formula_reader *f = a->f;
    HX_LOCAL hx_id *parts = hx_allocate(a->count, sizeof *parts);
    if (!parts)
        return HX_NONE;
    hx_id table = HX_NONE;
    for (size_t i = 0; i < a->count; i++)
        table = hx_formula_lead(f, a->arguments[i]) ? a->arguments[i] : table;
    for (size_t i = 0; i < a->count; i++) {
        hx_id part = a->arguments[i];
        bool needs_axis = *a->name == '[' || hx_formula_rank(f, part) == 0;
        if (table != HX_NONE && !hx_formula_lead(f, part))
            part = with_rows_of(f, part, table);
        parts[i] = needs_axis ? hx_formula_with_axis(f, part, 0, true) : part;
    }
    hx_attribute axis = hx_integer(table != HX_NONE);
    return hx_emit(a->e,
                   &(hx_op){&hx_op_semantic_concatenate, parts, a->count, .attributes = &axis});
}
