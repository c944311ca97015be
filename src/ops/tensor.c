/* The `tensor` dialect: ordinary numbers, with NumPy's broadcasting. */
#include "ops/rules.h"

#include <heliox/tensor.h>

static bool is_float(int64_t dtype)
{
    return dtype == HX_FLOAT32 || dtype == HX_FLOAT64;
}

static hx_status infer_elementwise(const hx_invocation *call, hx_state *result)
{
    result->kind = HX_TENSOR;
    result->dtype = call->operands[0]->dtype;
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *operand = call->operands[i];
        if (operand->dtype != result->dtype)
            return hx_refuse(call, HX_ERROR_STATE,
                             "operands are of %s and %s; change one with hx_tensor_convert",
                             hx_dtype_names[result->dtype], hx_dtype_names[operand->dtype]);
    }
    return hx_require(call, result->dtype != HX_UINT32 && result->dtype != HX_UINT64,
                      "numbers, and not words");
}

static hx_status infer_roll(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_require(call, result->batch.rank > 0, "a tensor with an axis"));
    return infer_elementwise(call, result);
}

hx_status hx_drop_slot_axis(const hx_invocation *call, hx_state *result)
{
    hx_batch *batch = &result->batch;
    if (batch->rank == 0)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "%s",
                         "the message has 0 axes; it needs one of slots");
    size_t slots = call->params->n / 2;
    if (batch->shape[batch->rank - 1] > slots)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the message has %zu values, and there are %zu slots; split it along a "
                         "batch axis",
                         batch->shape[batch->rank - 1], slots);
    batch->shape[--batch->rank] = 0;
    return HX_OK;
}

void hx_add_slot_axis(hx_state *result, hx_kind kind, hx_dtype dtype, size_t slots)
{
    result->kind = kind;
    result->dtype = dtype;
    result->key_set = 0;
    result->batch.shape[result->batch.rank++] = slots;
}

/* For the operations whose first attribute is their result's dtype. */
static hx_status infer_floats(const hx_invocation *call, hx_state *result)
{
    int64_t dtype = call->attributes[0].integer;
    if (!is_float(dtype))
        return hx_refuse(call, HX_ERROR_ARGUMENT, "%s", "the dtype must be float32 or float64");
    result->kind = HX_TENSOR;
    result->dtype = (hx_dtype)dtype;
    return HX_OK;
}

static hx_status infer_integers(const hx_invocation *call, hx_state *result)
{
    (void)call;
    result->kind = HX_TENSOR;
    result->dtype = HX_INT64;
    return HX_OK;
}

static hx_status require_real(const hx_invocation *call)
{
    hx_dtype dtype = call->operands[0]->dtype;
    return hx_require(call, is_float(dtype) || dtype == HX_INT64, "real numbers");
}

static hx_status infer_compare(const hx_invocation *call, hx_state *result)
{
    if ((uint64_t)call->attributes[0].integer > HX_GREATER_OR_EQUAL)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "%s", "the relation is not an hx_relation");
    HX_TRY(infer_elementwise(call, result));
    HX_TRY(require_real(call));
    return infer_integers(call, result);
}

static hx_status infer_convert(const hx_invocation *call, hx_state *result)
{
    HX_TRY(require_real(call));
    return infer_floats(call, result);
}

static const char *const relation_names[] = {
    [HX_EQUAL] = "equal",
    [HX_NOT_EQUAL] = "not_equal",
    [HX_LESS] = "less",
    [HX_LESS_OR_EQUAL] = "less_or_equal",
    [HX_GREATER] = "greater",
    [HX_GREATER_OR_EQUAL] = "greater_or_equal",
    NULL,
};

const hx_op_def hx_op_tensor_constant = {
    .name = "tensor.constant",
    .summary = "A floating-point scalar.",
    .attributes = {{.name = "dtype", .type = HX_INTEGER, .per_call = true, .names = hx_dtype_names},
                   {.name = "value", .type = HX_REAL, .per_call = true}},
    .on_host = true,
    .effects = HX_PURE,
    .infer = infer_floats,
};

const hx_op_def hx_op_tensor_integer = {
    .name = "tensor.integer",
    .summary = "A host scalar.",
    .attributes = {{.name = "value", .type = HX_INTEGER, .per_call = true}},
    .on_host = true,
    .effects = HX_PURE,
    .infer = infer_integers,
};

const hx_op_def hx_op_tensor_add = {
    .name = "tensor.add",
    .summary = "a + b.",
    .operands = {HX_A_TENSOR, HX_A_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_elementwise,
};

const hx_op_def hx_op_tensor_subtract = {
    .name = "tensor.subtract",
    .summary = "a - b.",
    .operands = {HX_A_TENSOR, HX_A_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_elementwise,
};

const hx_op_def hx_op_tensor_multiply = {
    .name = "tensor.multiply",
    .summary = "a * b, element by element.",
    .operands = {HX_A_TENSOR, HX_A_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_elementwise,
};

const hx_op_def hx_op_tensor_negate = {
    .name = "tensor.negate",
    .summary = "-a.",
    .operands = {HX_A_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_elementwise,
};

const hx_op_def hx_op_tensor_compare = {
    .name = "tensor.compare",
    .summary = "1 where the relation holds, and 0 elsewhere.",
    .operands = {HX_A_TENSOR, HX_A_TENSOR},
    .attributes = {{.name = "relation", .type = HX_INTEGER, .names = relation_names}},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_compare,
};

const hx_op_def hx_op_tensor_convert = {
    .name = "tensor.convert",
    .summary = "The nearest numbers of a floating-point dtype.",
    .operands = {HX_A_TENSOR},
    .attributes = {{.name = "dtype", .type = HX_INTEGER, .names = hx_dtype_names}},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_convert,
};

const hx_op_def hx_op_tensor_roll = {
    .name = "tensor.roll",
    .summary = "Move entry i of the last axis to i + shift, cyclically.",
    .operands = {HX_A_TENSOR},
    .attributes = {{.name = "shift", .type = HX_INTEGER, .per_call = true}},
    .effects = HX_PURE,
    .dependency = hx_moves_entries,
    .infer = infer_roll,
};
