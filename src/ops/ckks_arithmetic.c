/* The `ckks` operations that work slot by slot, without a key. */
#include "ops/recipes.h"
#include "ops/rules.h"

#include <float.h>
#include <math.h>

static hx_status infer_sum(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    for (size_t i = 1; i < call->operand_count; i++) {
        HX_TRY(hx_require_addable(call, i));
        result->components = HX_MAX(result->components, call->operands[i]->components);
    }
    return HX_OK;
}

static hx_status infer_product(const hx_invocation *call, hx_state *result)
{
    return hx_infer_product(call, 0, call->operand_count - 1, result);
}

static hx_status infer_sum_plain_products(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_infer_product(call, 0, 1, result));
    for (size_t i = 2; i < call->operand_count; i += 2) {
        hx_state term = *result;
        HX_TRY(hx_require_same_depth(call, 0, i));
        HX_TRY(hx_infer_product(call, i, i + 1, &term));
        HX_TRY(hx_require_scale(call, result->scale, term.scale, false));
        result->components = HX_MAX(result->components, term.components);
    }
    return HX_OK;
}

/* The scalar, at the result's scale, must be below half the modulus. */
static hx_status require_room(const hx_invocation *call, const hx_state *result)
{
    double real = call->attributes[HX_SCALAR_REAL].real;
    double imaginary = call->attributes[HX_SCALAR_IMAGINARY].real;
    double limit_bits = call->params->levels[result->depth].bits - 1 - log2(result->scale);
    double magnitude = hypot(real, imaginary);
    if (!isfinite(magnitude * result->scale) || log2(magnitude) >= limit_bits)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the scalar is %g%+gi, and must be finite and below 2^%.1f at depth %u "
                         "and scale 2^%.1f",
                         real, imaginary, HX_MIN(limit_bits, DBL_MAX_EXP - log2(result->scale)),
                         result->depth, log2(result->scale));
    return HX_OK;
}

static hx_status infer_add_scalar(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    return require_room(call, result);
}

static hx_status infer_multiply_scalar(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    HX_TRY(hx_multiply_scale(call, result, call->params->levels[result->depth].scale));
    return require_room(call, result);
}

const hx_op_def hx_op_ckks_add = {
    .name = "ckks.add",
    .summary = "Add two ciphertexts.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_sum,
    .recipe = hx_recipe_sum,
};

const hx_op_def hx_op_ckks_subtract = {
    .name = "ckks.subtract",
    .summary = "Subtract the second ciphertext from the first.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_sum,
    .recipe = hx_recipe_subtract,
};

const hx_op_def hx_op_ckks_negate = {
    .name = "ckks.negate",
    .summary = "Negate each component.",
    .operands = {HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = hx_infer_unchanged,
    .recipe = hx_recipe_negate,
};

const hx_op_def hx_op_ckks_sum = {
    .name = "ckks.sum",
    .summary = "Add any number of ciphertexts.",
    .operands = {HX_A_CIPHERTEXT},
    .repeats = 1,
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_sum,
    .recipe = hx_recipe_sum,
};

const hx_op_def hx_op_ckks_add_plain = {
    .name = "ckks.add_plain",
    .summary = "Add a plaintext to the first component.",
    .operands = {HX_A_CIPHERTEXT, HX_ANY_PLAINTEXT},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_sum,
    .recipe = hx_recipe_sum,
};

const hx_op_def hx_op_ckks_subtract_plain = {
    .name = "ckks.subtract_plain",
    .summary = "Subtract a plaintext from the first component.",
    .operands = {HX_A_CIPHERTEXT, HX_ANY_PLAINTEXT},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_sum,
    .recipe = hx_recipe_subtract,
};

const hx_op_def hx_op_ckks_add_scalar = {
    .name = "ckks.add_scalar",
    .summary = "Add a complex number to every slot.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "real", .type = HX_REAL}, {.name = "imaginary", .type = HX_REAL}},
    .scale_sets_words = true,
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_add_scalar,
    .recipe = hx_recipe_add_scalar,
};

const hx_op_def hx_op_ckks_multiply = {
    .name = "ckks.multiply",
    .summary = "The three-component product of two ciphertexts.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .dependency = hx_multiplies_slots,
    .infer = infer_product,
    .recipe = hx_recipe_multiply,
};

const hx_op_def hx_op_ckks_square = {
    .name = "ckks.square",
    .summary = "The three-component square of a ciphertext.",
    .operands = {HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .dependency = hx_multiplies_slots,
    .infer = infer_product,
    .recipe = hx_recipe_multiply,
};

const hx_op_def hx_op_ckks_multiply_plain = {
    .name = "ckks.multiply_plain",
    .summary = "Multiply each component by a plaintext.",
    .operands = {HX_A_CIPHERTEXT, HX_ANY_PLAINTEXT},
    .effects = HX_PURE,
    .dependency = hx_multiplies_slots,
    .infer = infer_product,
    .recipe = hx_recipe_sum_plain_products,
};

const hx_op_def hx_op_ckks_sum_plain_products = {
    .name = "ckks.sum_plain_products",
    .summary = "Add the products of pairs of a ciphertext and a plaintext.",
    .operands = {HX_A_CIPHERTEXT, HX_ANY_PLAINTEXT},
    .repeats = 2,
    .effects = HX_PURE,
    .dependency = hx_multiplies_slots,
    .infer = infer_sum_plain_products,
    .recipe = hx_recipe_sum_plain_products,
};

const hx_op_def hx_op_ckks_multiply_scalar = {
    .name = "ckks.multiply_scalar",
    .summary = "Multiply every slot by a complex number, taken at the depth's default scale.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "real", .type = HX_REAL}, {.name = "imaginary", .type = HX_REAL}},
    .effects = HX_PURE,
    .dependency = hx_multiplies_slots,
    .infer = infer_multiply_scalar,
    .recipe = hx_recipe_multiply_scalar,
};

const hx_op_def hx_op_ckks_multiply_integer = {
    .name = "ckks.multiply_integer",
    .summary = "Multiply every slot by an integer, at the same scale.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "integer", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = hx_infer_unchanged,
    .recipe = hx_recipe_multiply_integer,
};

const hx_op_def hx_op_ckks_multiply_monomial = {
    .name = "ckks.multiply_monomial",
    .summary = "Multiply each component by X^power.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "power", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .dependency = hx_shifts_coefficients,
    .infer = hx_infer_unchanged,
    .recipe = hx_recipe_multiply_monomial,
};
