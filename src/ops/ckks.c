/* The `ckks` operations that evaluate a circuit. */
#include "ops/recipes.h"
#include "ops/rules.h"

#include <math.h>

#define A_RELINEARIZATION_KEY HX_KIND(HX_RELINEARIZATION_KEY)

/* ckks.to_depth rounds its multiplier, which costs a relative error of half its inverse. */
#define MIN_ROUNDED_INTEGER 0x1p30

static hx_status require_same_depth(const hx_invocation *call)
{
    const hx_state *a = call->operands[0];
    const hx_state *b = call->operands[1];
    if (a->depth == b->depth)
        return HX_OK;
    if (b->kind == HX_PLAINTEXT)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operands are at depths %u and %u; encode the plaintext at depth %u",
                         a->depth, b->depth, a->depth);
    return hx_refuse(call, HX_ERROR_STATE,
                     "operands are at depths %u and %u; bring the %s down with hx_to_depth",
                     a->depth, b->depth, a->depth < b->depth ? "first" : "second");
}

static hx_status require_components(const hx_invocation *call, size_t operand, unsigned count)
{
    if (call->operands[operand]->components == count)
        return HX_OK;
    return hx_refuse(call, HX_ERROR_STATE, "operand %zu has %u components, not %u; %s", operand + 1,
                     call->operands[operand]->components, count,
                     count == 2 ? "relinearize it first" : "only a product needs relinearizing");
}

static hx_status require_key_covers(const hx_invocation *call, size_t operand)
{
    const hx_state *key = call->operands[operand];
    const hx_state *value = call->operands[0];
    if (key->depth <= value->depth)
        return HX_OK;
    return hx_refuse(
        call, HX_ERROR_MISSING_KEY,
        "the %s was made for depth %u and deeper, and the operand is at depth %u; make "
        "the key for that depth",
        hx_kind_name(key->kind), key->depth, value->depth);
}

static hx_status infer_sum(const hx_invocation *call, hx_state *result)
{
    const hx_state *a = call->operands[0];
    const hx_state *b = call->operands[1];
    HX_TRY(require_same_depth(call));
    HX_TRY(hx_require_same_representation(call));
    if (a->scale != 0 && b->scale != 0 && !hx_scales_equal(a->scale, b->scale))
        return hx_refuse(
            call, HX_ERROR_STATE, "operands have scales %.17g (2^%.2f) and %.17g (2^%.2f); %s",
            a->scale, log2(a->scale), b->scale, log2(b->scale),
            b->kind == HX_PLAINTEXT ? "encode the plaintext at the ciphertext's scale"
                                    : "rescale a product first, or align them with hx_to_depth");
    hx_take_layout(result, a);
    result->components = HX_MAX(a->components, b->components);
    result->scale = a->scale != 0 ? a->scale : b->scale;
    return HX_OK;
}

static hx_status infer_product(const hx_invocation *call, hx_state *result)
{
    const hx_state *a = call->operands[0];
    const hx_state *b = call->operands[1];
    HX_TRY(require_same_depth(call));
    for (size_t i = 0; i < 2; i++) {
        HX_TRY(hx_require_domain(call, i, HX_NTT_DOMAIN));
        if (b->kind == HX_CIPHERTEXT)
            HX_TRY(require_components(call, i, 2));
    }
    hx_take_layout(result, a);
    result->components = a->components + b->components - 1;
    result->scale = 0;
    return hx_set_scale(call, result, a->scale * b->scale,
                        result->depth < call->params->depth
                            ? "rescale before multiplying again"
                            : "use parameters with more depth, or a shallower circuit");
}

static hx_status infer_relinearize(const hx_invocation *call, hx_state *result)
{
    HX_TRY(require_components(call, 0, 3));
    hx_take_layout(result, call->operands[0]);
    result->components = 2;
    return require_key_covers(call, 1);
}

/* Takes the result one depth down from where it is. */
static hx_status step_down(const hx_invocation *call, hx_state *result)
{
    if (result->depth == call->params->depth)
        return hx_refuse(call, HX_ERROR_STATE,
                         "the operand is at depth %u, the last, and there is no depth left; use "
                         "parameters with more depth",
                         result->depth);
    hx_basis before = result->primes;
    result->primes = call->params->levels[++result->depth].primes;
    if (result->scale == 0)
        return HX_OK;
    double scale =
        hx_scale_by_primes(call->params, result->scale, hx_basis_minus(result->primes, before),
                           hx_basis_minus(before, result->primes));
    /* A division leaves an error of about N/6 in each slot, before the scale is taken off. */
    if (scale < (double)call->params->n)
        return hx_refuse(call, HX_ERROR_STATE,
                         "the scale would fall from 2^%.1f to 2^%.1f, where rounding drowns the "
                         "message; rescale only after a product, or use hx_to_depth",
                         log2(result->scale), log2(scale));
    result->scale = hx_snap_scale(call->params, result->depth, scale);
    return HX_OK;
}

static hx_status infer_rescale(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    return step_down(call, result);
}

static hx_status infer_relinearize_rescale(const hx_invocation *call, hx_state *result)
{
    HX_TRY(infer_relinearize(call, result));
    return step_down(call, result);
}

static hx_status infer_multiply_relinearize_rescale(const hx_invocation *call, hx_state *result)
{
    HX_TRY(infer_product(call, result));
    HX_TRY(require_key_covers(call, 2));
    result->components = 2;
    return step_down(call, result);
}

static hx_status infer_to_depth(const hx_invocation *call, hx_state *result)
{
    const hx_state *from = call->operands[0];
    int64_t depth = call->attributes[HX_TARGET_DEPTH].integer;
    HX_TRY(hx_require_depth(call, depth));
    if (depth <= from->depth)
        return hx_refuse(
            call, HX_ERROR_STATE,
            "the operand is at depth %u, and depth %u is not deeper; a change of scale "
            "costs at least one depth",
            from->depth, (unsigned)depth);
    hx_set_layout(result, call->params, from->kind, from->components, (unsigned)depth,
                  from->domain);
    HX_TRY(hx_set_requested_scale(call, result, call->attributes[HX_TARGET_SCALE].real));
    hx_descent descent = hx_plan_descent(call->params, from, result);
    if (!isfinite(descent.exact) ||
        (descent.integer < MIN_ROUNDED_INTEGER && !hx_scales_equal(descent.integer, descent.exact)))
        return hx_refuse(call, HX_ERROR_STATE,
                         "going from scale 2^%.2f at depth %u to 2^%.2f at depth %u takes a factor "
                         "of %g, which no integer is near enough to; go one depth further",
                         log2(from->scale), from->depth, log2(result->scale), result->depth,
                         descent.exact);
    return HX_OK;
}

static hx_status infer_rotate(const hx_invocation *call, hx_state *results)
{
    HX_TRY(require_components(call, 0, 2));
    for (size_t i = 1; i < call->operand_count; i++) {
        HX_TRY(require_key_covers(call, i));
        hx_take_layout(&results[i - 1], call->operands[0]);
    }
    return HX_OK;
}

static hx_status change_domain(const hx_invocation *call, hx_state *result, hx_domain domain)
{
    const hx_state *from = call->operands[0];
    if (from->domain == domain)
        return hx_refuse(call, HX_ERROR_STATE, "the %s is in the %s domain already",
                         hx_kind_name(from->kind), hx_domain_name(domain));
    hx_set_layout(result, call->params, from->kind, from->components, from->depth, domain);
    result->scale = from->scale;
    return HX_OK;
}

static hx_status infer_to_coefficient_domain(const hx_invocation *call, hx_state *result)
{
    return change_domain(call, result, HX_COEFFICIENT_DOMAIN);
}

static hx_status infer_to_ntt_domain(const hx_invocation *call, hx_state *result)
{
    return change_domain(call, result, HX_NTT_DOMAIN);
}

const hx_op_def hx_op_ckks_add = {
    .name = "ckks.add",
    .summary = "Add two ciphertexts.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .infer = infer_sum,
    .recipe = hx_recipe_add,
};

const hx_op_def hx_op_ckks_subtract = {
    .name = "ckks.subtract",
    .summary = "Subtract the second ciphertext from the first.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .infer = infer_sum,
    .recipe = hx_recipe_subtract,
};

const hx_op_def hx_op_ckks_add_plain = {
    .name = "ckks.add_plain",
    .summary = "Add a plaintext to the first component.",
    .operands = {HX_A_CIPHERTEXT, HX_A_PLAINTEXT},
    .effects = HX_PURE,
    .infer = infer_sum,
    .recipe = hx_recipe_add,
};

const hx_op_def hx_op_ckks_multiply_plain = {
    .name = "ckks.multiply_plain",
    .summary = "Multiply each component by a plaintext.",
    .operands = {HX_A_CIPHERTEXT, HX_A_PLAINTEXT},
    .effects = HX_PURE,
    .infer = infer_product,
    .recipe = hx_recipe_multiply,
};

const hx_op_def hx_op_ckks_multiply = {
    .name = "ckks.multiply",
    .summary = "The three-component product of two ciphertexts.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .infer = infer_product,
    .recipe = hx_recipe_multiply,
};

const hx_op_def hx_op_ckks_relinearize = {
    .name = "ckks.relinearize",
    .summary = "Switch the third component onto the other two.",
    .operands = {HX_A_CIPHERTEXT, A_RELINEARIZATION_KEY},
    .effects = HX_PURE,
    .infer = infer_relinearize,
    .recipe = hx_recipe_relinearize,
};

const hx_op_def hx_op_ckks_rescale = {
    .name = "ckks.rescale",
    .summary = "Divide by this depth's divisor, and take the next depth's primes.",
    .operands = {HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .infer = infer_rescale,
    .recipe = hx_recipe_rescale,
};

const hx_op_def hx_op_ckks_relinearize_rescale = {
    .name = "ckks.relinearize_rescale",
    .summary = "Relinearize and rescale with one lift for both divisions.",
    .operands = {HX_A_CIPHERTEXT, A_RELINEARIZATION_KEY},
    .effects = HX_PURE,
    .infer = infer_relinearize_rescale,
    .recipe = hx_recipe_relinearize,
};

const hx_op_def hx_op_ckks_multiply_relinearize_rescale = {
    .name = "ckks.multiply_relinearize_rescale",
    .summary = "Multiply, relinearize and rescale, without storing the product.",
    .operands = {HX_A_CIPHERTEXT, HX_A_CIPHERTEXT, A_RELINEARIZATION_KEY},
    .effects = HX_PURE,
    .infer = infer_multiply_relinearize_rescale,
    .recipe = hx_recipe_multiply_relinearize,
};

const hx_op_def hx_op_ckks_to_depth = {
    .name = "ckks.to_depth",
    .summary = "Reach a deeper depth and a stated scale, by an integer factor and one division.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "depth", .type = HX_INTEGER}, {.name = "scale", .type = HX_REAL}},
    .scale_sets_words = true,
    .effects = HX_PURE,
    .infer = infer_to_depth,
    .recipe = hx_recipe_to_depth,
};

const hx_op_def hx_op_ckks_rotate = {
    .name = "ckks.rotate",
    .summary = "Rotate the slots by each key's step, lifting the digits once.",
    .operands = {HX_A_CIPHERTEXT, HX_KIND(HX_ROTATION_KEY)},
    .repeats_last = true,
    .result_per_repeat = true,
    .effects = HX_PURE,
    .infer = infer_rotate,
    .recipe = hx_recipe_rotate,
};

const hx_op_def hx_op_ckks_to_coefficient_domain = {
    .name = "ckks.to_coefficient_domain",
    .summary = "From NTT/Montgomery to coefficient/standard form.",
    .operands = {HX_A_CIPHERTEXT | HX_A_PLAINTEXT},
    .effects = HX_PURE,
    .infer = infer_to_coefficient_domain,
    .recipe = hx_recipe_change_domain,
};

const hx_op_def hx_op_ckks_to_ntt_domain = {
    .name = "ckks.to_ntt_domain",
    .summary = "From coefficient/standard to NTT/Montgomery form.",
    .operands = {HX_A_CIPHERTEXT | HX_A_PLAINTEXT},
    .effects = HX_PURE,
    .infer = infer_to_ntt_domain,
    .recipe = hx_recipe_change_domain,
};
