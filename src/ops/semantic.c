/* The `semantic` dialect: what is computed on secret numbers, apart from how they are encrypted.
 * It has no implementations, and must be lowered before it is linked. */
#include "ops/rules.h"

#include <inttypes.h>

#define A_SECRET_TENSOR HX_KIND(HX_SECRET_TENSOR)
#define ANY_TENSOR (A_SECRET_TENSOR | HX_A_TENSOR)

static hx_status infer_mixed(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_infer_elementwise(call, result));
    return hx_require(call, result->kind == HX_SECRET_TENSOR,
                      "a secret operand; the tensor dialect serves two ordinary ones");
}

static hx_status infer_from_ciphertext(const hx_invocation *call, hx_state *result)
{
    int64_t length = call->attributes[0].integer;
    size_t slots = call->params->n / 2;
    if (length < 1 || (uint64_t)length > slots)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the length is %" PRId64 ", and must be from 1 to the %zu slots", length,
                         slots);
    hx_add_slot_axis(result, HX_SECRET_TENSOR, HX_FLOAT64, (size_t)length);
    return HX_OK;
}

static hx_status infer_to_ciphertext(const hx_invocation *call, hx_state *result)
{
    int64_t depth = call->attributes[HX_TARGET_DEPTH].integer;
    HX_TRY(hx_require_depth(call, depth));
    HX_TRY(hx_drop_slot_axis(call, result));
    hx_set_layout(result, call->params, HX_CIPHERTEXT, 2, (unsigned)depth, HX_NTT_DOMAIN);
    return hx_set_requested_scale(call, result, call->attributes[HX_TARGET_SCALE].real);
}

const hx_op_def hx_op_semantic_add = {
    .name = "semantic.add",
    .summary = "a + b, where either is secret.",
    .operands = {ANY_TENSOR, ANY_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_mixed,
};

const hx_op_def hx_op_semantic_subtract = {
    .name = "semantic.subtract",
    .summary = "a - b, where either is secret.",
    .operands = {ANY_TENSOR, ANY_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_mixed,
};

const hx_op_def hx_op_semantic_multiply = {
    .name = "semantic.multiply",
    .summary = "a * b, element by element, where either is secret.",
    .operands = {ANY_TENSOR, ANY_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = infer_mixed,
};

const hx_op_def hx_op_semantic_negate = {
    .name = "semantic.negate",
    .summary = "-a.",
    .operands = {A_SECRET_TENSOR},
    .effects = HX_PURE,
    .dependency = hx_entry_by_entry,
    .infer = hx_infer_elementwise,
};

const hx_op_def hx_op_semantic_roll = {
    .name = "semantic.roll",
    .summary = "Move entry i of the last axis to i + shift, cyclically.",
    .operands = {A_SECRET_TENSOR},
    .attributes = {{.name = "shift", .type = HX_INTEGER, .per_call = true}},
    .effects = HX_PURE,
    .dependency = hx_moves_entries,
    .infer = hx_infer_roll,
};

const hx_op_def hx_op_semantic_from_ciphertext = {
    .name = "semantic.from_ciphertext",
    .summary = "The secret tensor of float64 that a ciphertext holds in its first slots.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "length", .type = HX_INTEGER, .per_call = true}},
    .effects = HX_PURE,
    .dependency = hx_moves_entries,
    .infer = infer_from_ciphertext,
};

const hx_op_def hx_op_semantic_to_ciphertext = {
    .name = "semantic.to_ciphertext",
    .summary = "A ciphertext that holds a secret tensor's last axis in its first slots.",
    .operands = {A_SECRET_TENSOR},
    .attributes = {{.name = "depth", .type = HX_INTEGER, .per_call = true},
                   {.name = "scale", .type = HX_REAL, .per_call = true}},
    .effects = HX_PURE,
    .dependency = hx_moves_entries,
    .infer = infer_to_ciphertext,
};
