/* The shapes of semantic results: NumPy's rules, with a table's rows kept on axis 0. */
#include "ops/semantic_rules.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SHAPE(type) hx_batch_text(&(type)->batch).chars

hx_status hx_check_semantic_size(const char *call, const hx_state *type)
{
    uint64_t size = 1, entries = 1;
    bool overflows = false;
    for (size_t axis = 0; axis < type->batch.rank; axis++) {
        overflows |= __builtin_mul_overflow(size, type->batch.shape[axis], &size);
        entries *= axis == 0 && hx_has_rows(type) ? 1 : type->batch.shape[axis];
    }
    if (overflows || size == 0 || size > UINT32_MAX || entries > HX_MAX_SEMANTIC_ENTRIES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: the shape is %s; a tensor or a table's row may have from 1 to 2^24 "
                       "entries, and a table fewer than 2^32",
                       call, SHAPE(type));
    return HX_OK;
}

static hx_status check_size(const hx_invocation *call, const hx_state *type)
{
    return hx_check_semantic_size(hx_op_short_name(call->def), type);
}

hx_status hx_semantic_operands(const hx_invocation *call, hx_state *result)
{
    size_t listed = (call->def->operands[0] != 0) + (size_t)(call->def->operands[1] != 0);
    if (call->def->repeats ? call->operand_count < listed : call->operand_count != listed)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "takes %zu%s operands, not %zu", listed,
                         call->def->repeats ? " or more" : "", call->operand_count);
    result->kind = HX_TENSOR;
    result->dtype = HX_FLOAT64;
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *operand = call->operands[i];
        if (!hx_is_tensor(operand->kind) || operand->dtype != HX_FLOAT64 || operand->unknown)
            return hx_refuse(call, HX_ERROR_STATE,
                             "operand %zu is %s, and must be a tensor of float64 of a known shape",
                             i + 1, hx_state_text(operand).chars);
        if (operand->params != call->params->id)
            return hx_refuse(call, HX_ERROR_STATE,
                             "operand %zu belongs to other parameters, or to none", i + 1);
        HX_TRY(check_size(call, operand));
        result->kind = hx_is_secret(operand) ? HX_SECRET_TENSOR : result->kind;
        result->varies |= operand->varies & (i == 0 ? HX_BY_SAMPLE | HX_BY_ROW : HX_BY_SAMPLE);
        result->batch = call->operands[0]->batch;
    }
    return HX_OK;
}

static hx_status refuse_rows(const hx_invocation *call, const char *remedy)
{
    return hx_refuse(call, HX_ERROR_STATE,
                     "a table's rows vary in number, and stay in order on axis 0; %s", remedy);
}

/* Rows meet only rows, or one entry that stands for all. */
static hx_status check_meets_rows(const hx_invocation *call, const hx_state *operand,
                                  const hx_state *result)
{
    bool reaches = operand->batch.rank == result->batch.rank;
    if (hx_has_rows(operand) && !reaches)
        return refuse_rows(call, "reshape the table to as many axes as the other operand has");
    if (hx_has_rows(operand) && operand->batch.shape[0] != result->batch.shape[0])
        return refuse_rows(call, "they cannot be repeated");
    if (!hx_has_rows(operand) && hx_has_rows(result) && reaches && operand->batch.shape[0] != 1)
        return refuse_rows(call, "the other operand must be a table too, or have no such axis");
    return HX_OK;
}

hx_status hx_infer_entrywise(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_semantic_operands(call, result));
    for (size_t i = 1; i < call->operand_count; i++) {
        if (!hx_batch_broadcast(&result->batch, &call->operands[i]->batch))
            return hx_refuse(call, HX_ERROR_STATE,
                             "shapes %s and %s do not broadcast; each axis must match or be 1",
                             SHAPE(result), SHAPE(call->operands[i]));
        result->varies |= call->operands[i]->varies;
    }
    for (size_t i = 0; i < call->operand_count; i++)
        HX_TRY(check_meets_rows(call, call->operands[i], result));
    return check_size(call, result);
}

hx_status hx_infer_broadcast(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_semantic_operands(call, result));
    const hx_batch *shape = call->attributes[HX_SEM_SHAPE].shape;
    if (!hx_batch_broadcast(&result->batch, shape) || !hx_batch_equal(&result->batch, shape))
        return hx_refuse(call, HX_ERROR_STATE,
                         "%s does not broadcast to %s; each of its axes must match or be 1",
                         SHAPE(call->operands[0]), hx_batch_text(shape).chars);
    int64_t table = call->attributes[HX_SEM_TABLE].integer;
    HX_TRY(hx_require(call, table == 0 || (table == 1 && shape->rank > 0),
                      "table = 0; or 1, with an axis for the rows"));
    result->varies |= table ? HX_BY_ROW : 0;
    HX_TRY(check_meets_rows(call, call->operands[0], result));
    return check_size(call, result);
}

hx_status hx_infer_reshape(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_semantic_operands(call, result));
    const hx_state *x = call->operands[0];
    result->batch = *call->attributes[HX_SEM_SHAPE].shape;
    if (hx_has_rows(x) && result->batch.shape[0] != x->batch.shape[0])
        return refuse_rows(call, "keep that extent");
    HX_TRY(check_size(call, result));
    if (hx_batch_size(&result->batch) != hx_batch_size(&x->batch))
        return hx_refuse(call, HX_ERROR_STATE, "%s has %zu entries, and %s has %zu", SHAPE(x),
                         hx_batch_size(&x->batch), SHAPE(result), hx_batch_size(&result->batch));
    return HX_OK;
}

static hx_status begin_along(const hx_invocation *call, hx_state *result, size_t *axis)
{
    HX_TRY(hx_semantic_operands(call, result));
    *axis = hx_semantic_axis(call->attributes, result->batch.rank);
    if (*axis >= result->batch.rank)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "the shape %s has no axis %" PRId64,
                         SHAPE(result), call->attributes[HX_SEM_AXIS].integer);
    return HX_OK;
}

static hx_status begin_across_rows(const hx_invocation *call, hx_state *result, size_t *axis)
{
    HX_TRY(begin_along(call, result, axis));
    return *axis == 0 && hx_has_rows(result)
               ? refuse_rows(call, "choose another axis, or make the input shared")
               : HX_OK;
}

hx_status hx_infer_slice(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    HX_TRY(begin_across_rows(call, result, &axis));
    int64_t extent = (int64_t)result->batch.shape[axis], last;
    int64_t start = call->attributes[HX_SEM_START].integer;
    int64_t count = call->attributes[HX_SEM_COUNT].integer;
    int64_t step = call->attributes[HX_SEM_STEP].integer;
    if (start < 0 || start >= extent || count < 1 || step == 0 ||
        __builtin_mul_overflow(count - 1, step, &last) || last < -start || last >= extent - start)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "%" PRId64 " entries from %" PRId64 " in steps of %" PRId64
                         " are not 1 or more distinct ones among the %" PRId64 " of axis %zu",
                         count, start, step, extent, axis);
    result->batch.shape[axis] = (size_t)count;
    return HX_OK;
}

hx_status hx_infer_concatenate(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    HX_TRY(begin_across_rows(call, result, &axis));
    for (size_t i = 1; i < call->operand_count; i++) {
        const hx_state *part = call->operands[i];
        hx_batch joined = part->batch;
        joined.shape[axis] = result->batch.shape[axis];
        if (!hx_batch_equal(&joined, &result->batch))
            return hx_refuse(call, HX_ERROR_STATE, "shapes %s and %s may differ only on axis %zu",
                             SHAPE(call->operands[0]), SHAPE(part), axis);
        if (hx_has_rows(part) != hx_has_rows(result))
            return refuse_rows(call, "join a table only to other tables");
        result->batch.shape[axis] += part->batch.shape[axis];
    }
    return check_size(call, result);
}

hx_status hx_infer_take(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    HX_TRY(begin_across_rows(call, result, &axis));
    const hx_dense *indices = call->attributes[HX_SEM_INDICES].dense;
    HX_TRY(hx_require(call, indices->shape.rank == 1, "a list of indices"));
    for (size_t i = 0; i < indices->shape.shape[0]; i++) {
        double index = indices->numbers[i];
        if (index != rint(index) || index < 0 || index >= (double)result->batch.shape[axis])
            return hx_refuse(call, HX_ERROR_ARGUMENT,
                             "an index is %g, and axis %zu has the entries 0 to %zu", index, axis,
                             result->batch.shape[axis] - 1);
    }
    result->batch.shape[axis] = indices->shape.shape[0];
    return check_size(call, result);
}

hx_status hx_infer_swap_axes(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    HX_TRY(begin_across_rows(call, result, &axis));
    int64_t other = call->attributes[HX_SEM_OTHER_AXIS].integer;
    if (other <= (int64_t)axis || other >= (int64_t)result->batch.rank)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the other axis is %" PRId64 ", and must be one of %s after axis %zu",
                         other, SHAPE(result), axis);
    result->batch.shape[axis] = result->batch.shape[other];
    result->batch.shape[other] = call->operands[0]->batch.shape[axis];
    return HX_OK;
}

hx_status hx_infer_roll(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    return begin_across_rows(call, result, &axis);
}

hx_status hx_infer_cumulative_sum(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    return begin_along(call, result, &axis);
}

static void drop_axis(hx_state *type, size_t axis)
{
    hx_batch *batch = &type->batch;
    memmove(batch->shape + axis, batch->shape + axis + 1,
            (batch->rank - axis - 1) * sizeof *batch->shape);
    batch->shape[--batch->rank] = 0;
    if (axis == 0)
        type->varies &= HX_BY_SAMPLE;
}

hx_status hx_infer_reduction(const hx_invocation *call, hx_state *result)
{
    size_t axis;
    HX_TRY(begin_along(call, result, &axis));
    drop_axis(result, axis);
    return HX_OK;
}

/* `back` is the summed axis of the second operand, counted from its last, which is 1. */
static hx_status check_inner_extent(const hx_invocation *call, size_t back)
{
    const hx_batch *a = &call->operands[0]->batch, *b = &call->operands[1]->batch;
    if (a->rank == 0 || b->rank == 0 || a->shape[a->rank - 1] != b->shape[b->rank - back])
        return hx_refuse(call, HX_ERROR_STATE,
                         "shapes %s and %s do not fit; the axes that are summed must be as long",
                         hx_batch_text(a).chars, hx_batch_text(b).chars);
    return HX_OK;
}

hx_status hx_infer_dot(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_semantic_operands(call, result));
    HX_TRY(check_inner_extent(call, 1));
    HX_TRY(hx_infer_entrywise(call, result));
    drop_axis(result, result->batch.rank - 1);
    return HX_OK;
}

/* The axes before a matrix's own two. */
static hx_state stack_of(const hx_state *type)
{
    hx_state stack = {.varies = type->batch.rank > 2 ? type->varies : 0};
    stack.batch = hx_batch_of(type->batch.shape, HX_MAX(type->batch.rank, 2) - 2);
    return stack;
}

static hx_status place_rows_of_product(const hx_invocation *call, hx_state *result)
{
    const hx_state *a = call->operands[0], *b = call->operands[1];
    bool a_sums_rows = hx_has_rows(a) && a->batch.rank == 1;
    bool b_sums_rows = hx_has_rows(b) && b->batch.rank <= 2;
    bool a_keeps_rows = hx_has_rows(a) && a->batch.rank == 2;
    if (a_sums_rows != b_sums_rows)
        return refuse_rows(call, "to sum over them, multiply one column by a table");
    if (a_keeps_rows && b->batch.rank > 2)
        return refuse_rows(call, "multiply a table by one matrix, and not by a stack");
    hx_state a_stack = stack_of(a), b_stack = stack_of(b);
    result->varies &= HX_BY_SAMPLE;
    result->varies |= a_stack.varies | b_stack.varies;
    HX_TRY(check_meets_rows(call, &a_stack, result));
    HX_TRY(check_meets_rows(call, &b_stack, result));
    result->varies |= a_keeps_rows ? HX_BY_ROW : 0;
    return HX_OK;
}

hx_status hx_infer_matmul(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_semantic_operands(call, result));
    const hx_state *a = call->operands[0], *b = call->operands[1];
    HX_TRY(check_inner_extent(call, HX_MIN(b->batch.rank, 2)));
    hx_batch *shape = &result->batch, b_stack = stack_of(b).batch;
    *shape = stack_of(a).batch;
    if (!hx_batch_broadcast(shape, &b_stack))
        return hx_refuse(call, HX_ERROR_STATE, "the stacks of %s and %s do not broadcast", SHAPE(a),
                         SHAPE(b));
    HX_TRY(place_rows_of_product(call, result));
    if (a->batch.rank > 1)
        shape->shape[shape->rank++] = a->batch.shape[a->batch.rank - 2];
    if (b->batch.rank > 1)
        shape->shape[shape->rank++] = b->batch.shape[b->batch.rank - 1];
    return check_size(call, result);
}
