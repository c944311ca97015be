#include "semantic/back/operations.h"

#include "semantic/client/packing.h"
#include "semantic/front/arrays.h"

static const hx_batch *shape_of(const hx_front *front, hx_id id)
{
    return &front->values[id].type->batch;
}

static hx_walk broadcast_walk(const hx_batch *from, const hx_batch *to)
{
    int64_t strides[HX_MAX_RANK];
    hx_row_major_strides(from, strides);
    hx_walk walk = {0};
    for (size_t axis = 0; axis < from->rank; axis++)
        walk.strides[axis + to->rank - from->rank] = from->shape[axis] > 1 ? strides[axis] : 0;
    return walk;
}

hx_contraction hx_contraction_of(const hx_front *front, hx_id result)
{
    const hx_id *operands = front->values[result].op->operands;
    const hx_batch *a = shape_of(front, operands[0]), *b = shape_of(front, operands[1]);
    const hx_batch *shape = shape_of(front, result);
    if (front->values[result].code == HX_SEM_MULTIPLY)
        return (hx_contraction){*shape, 1, {broadcast_walk(a, shape), broadcast_walk(b, shape)}};
    size_t taps = b->shape[0];
    size_t extents[] = {hx_batch_size(a) / taps, hx_batch_size(b) / taps};
    return (hx_contraction){
        hx_batch_of(extents, 2),
        taps,
        {{.strides = {(int64_t)taps, 0, 1}}, {.strides = {0, 1, (int64_t)extents[1]}}}};
}

static hx_map *slice_map(const hx_batch *from, const hx_batch *to, const hx_attribute *attributes)
{
    size_t axis = hx_semantic_axis(attributes, from->rank);
    hx_strided pattern = {.shape = *to};
    int64_t *strides = pattern.reads.strides;
    hx_row_major_strides(from, strides);
    pattern.reads.offset = (size_t)(attributes[HX_SEM_START].integer * strides[axis]);
    strides[axis] *= to->shape[axis] > 1 ? attributes[HX_SEM_STEP].integer : 0;
    return hx_map_strided(&pattern);
}

static hx_map *sum_map(const hx_batch *from, size_t axis)
{
    hx_strided pattern = {.shape = *from, .taps = from->shape[axis]};
    pattern.shape.shape[axis] = 1;
    hx_row_major_strides(from, pattern.reads.strides);
    pattern.reads.strides[from->rank] = pattern.reads.strides[axis];
    return hx_map_strided(&pattern);
}

/* A roll, or one operand's part of a concatenation. */
static hx_map *shift_map(const hx_front *front, hx_id result, size_t operand)
{
    const hx_op *op = front->values[result].op;
    hx_band band = {.shape = *shape_of(front, result),
                    .taps = 1,
                    .wraps = front->values[result].code == HX_SEM_ROLL};
    band.axis = hx_semantic_axis(op->attributes, band.shape.rank);
    band.extent = shape_of(front, op->operands[operand])->shape[band.axis];
    band.shift = band.wraps ? (size_t)op->attributes[HX_SEM_SHIFT].integer : 0;
    for (size_t i = 0; i < operand; i++)
        band.shift += shape_of(front, op->operands[i])->shape[band.axis];
    return hx_map_band(&band);
}

/* Arranging the operand's indices says where each entry comes from. */
static hx_map *arrangement_map(const hx_front *front, hx_id result)
{
    const hx_op *op = front->values[result].op;
    size_t size = hx_batch_size(shape_of(front, op->operands[0]));
    size_t rows = hx_batch_size(shape_of(front, result));
    HX_LOCAL uint32_t *indices = hx_affine_indices(&size, (int64_t[]){1}, 1, 0);
    HX_LOCAL uint32_t *columns = hx_allocate(rows, sizeof *columns);
    if (!indices || !columns)
        return NULL;
    hx_arrange(front->program, op, front->max_rows, (const void *[]){indices}, sizeof *columns,
               columns);
    return hx_map_picking(columns, rows);
}

hx_map *hx_map_of_operand(const hx_front *front, hx_id result, size_t operand)
{
    const hx_front_value *value = &front->values[result];
    const hx_batch *from = shape_of(front, value->op->operands[operand]);
    const hx_batch *to = shape_of(front, result);
    switch (value->code) {
    case HX_SEM_ADD:
    case HX_SEM_SUBTRACT:
    case HX_SEM_BROADCAST:
        return hx_map_strided(
            &(hx_strided){.shape = *to,
                          .reads = broadcast_walk(from, to),
                          .factor = value->code == HX_SEM_SUBTRACT && operand == 1 ? -1 : 1});
    case HX_SEM_NEGATE:
    case HX_SEM_RESHAPE:
    case HX_SEM_FINISH:
    case HX_SEM_OUTPUT:
        return hx_map_diagonal(hx_batch_size(to), NULL, value->code == HX_SEM_NEGATE ? -1 : 1);
    case HX_SEM_SLICE:
        return slice_map(from, to, value->op->attributes);
    case HX_SEM_ROLL:
    case HX_SEM_CONCATENATE:
        return shift_map(front, result, operand);
    case HX_SEM_TAKE:
    case HX_SEM_SWAP_AXES:
        return arrangement_map(front, result);
    case HX_SEM_CONVOLVE: {
        hx_window window = hx_window_of(front->program, value->op);
        return hx_map_convolution(&window, front->values[value->op->operands[1]].numbers);
    }
    case HX_SEM_SUM:
    case HX_SEM_MEAN:
        return sum_map(from, hx_semantic_axis(value->op->attributes, from->rank));
    default:
        return hx_fail_null(HX_ERROR_STATE, "compile: %s has no circuit", value->origin);
    }
}
