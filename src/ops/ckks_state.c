/* The `ckks` operations that change a value's depth, scale or representation. */
#include "ops/recipes.h"
#include "ops/rules.h"

#include <inttypes.h>
#include <math.h>

static hx_status infer_rescale(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    return hx_step_down(call, result);
}

/* The operand's layout at the depth of its first attribute. */
static hx_status move_to_depth(const hx_invocation *call, hx_state *result)
{
    int64_t depth = call->attributes[HX_TARGET_DEPTH].integer;
    HX_TRY(hx_require_depth(call, depth));
    hx_take_layout(result, call->operands[0]);
    result->depth = (uint32_t)depth;
    result->primes = call->params->levels[depth].primes;
    return HX_OK;
}

static hx_status infer_to_depth(const hx_invocation *call, hx_state *result)
{
    const hx_state *from = call->operands[0];
    HX_TRY(move_to_depth(call, result));
    if (result->depth <= from->depth)
        return hx_refuse(call, HX_ERROR_STATE,
                         "the operand is at depth %u, and depth %u is not deeper; a change of "
                         "scale costs at least one depth",
                         from->depth, result->depth);
    HX_TRY(hx_set_requested_scale(call, result, call->attributes[HX_TARGET_SCALE].real));
    if (from->scale == 0)
        return HX_OK;
    hx_descent descent = hx_plan_descent(call->params, from, result);
    if (!hx_descent_is_precise(&descent))
        return hx_refuse(call, HX_ERROR_STATE,
                         "going from scale 2^%.2f at depth %u to 2^%.2f at depth %u takes a factor "
                         "of %g, which no integer is near enough to; go one depth further",
                         log2(from->scale), from->depth, log2(result->scale), result->depth,
                         descent.exact);
    return HX_OK;
}

static hx_status infer_restrict_modulus(const hx_invocation *call, hx_state *result)
{
    const hx_state *from = call->operands[0];
    HX_TRY(move_to_depth(call, result));
    unsigned lacking = hx_basis_next(hx_basis_minus(result->primes, from->primes), 0);
    if (lacking < HX_MAX_PRIMES)
        return hx_refuse(call, HX_ERROR_STATE,
                         "depth %u has prime %u, which the operand at depth %u lacks; hx_to_depth "
                         "reaches any deeper depth",
                         result->depth, lacking, from->depth);
    return hx_set_scale(call, result, from->scale, "rescale first");
}

static hx_status infer_reinterpret_scale(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    return hx_set_requested_scale(call, result, call->attributes[0].real);
}

static hx_status infer_convert(const hx_invocation *call, hx_state *result)
{
    const hx_state *from = call->operands[0];
    int64_t domain = call->attributes[HX_CONVERT_DOMAIN].integer;
    int64_t form = call->attributes[HX_CONVERT_FORM].integer;
    if ((domain != HX_NTT_DOMAIN && domain != HX_COEFFICIENT_DOMAIN) ||
        (form != HX_MONTGOMERY_FORM && form != HX_STANDARD_FORM))
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "%" PRId64 " and %" PRId64 " are not an hx_domain and an hx_form", domain,
                         form);
    if (from->domain == domain && from->form == form)
        return hx_refuse(call, HX_ERROR_STATE, "the %s is in the %s domain already, and in %s form",
                         hx_kind_name(from->kind), hx_domain_name(from->domain),
                         hx_form_name(from->form));
    hx_take_layout(result, from);
    result->domain = (hx_domain)domain;
    result->form = (hx_form)form;
    return HX_OK;
}

static hx_status infer_expand(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    result->kind = HX_PLAINTEXT;
    result->log_gap = 0;
    result->primes = call->params->levels[result->depth].primes;
    return HX_OK;
}

const hx_op_def hx_op_ckks_rescale = {
    .name = "ckks.rescale",
    .summary = "Divide by this depth's divisor, and take the next depth's primes.",
    .operands = {HX_A_CIPHERTEXT},
    .effects = HX_PURE,
    .dependency = hx_divides_slots,
    .infer = infer_rescale,
    .recipe = hx_recipe_rescale,
};

const hx_op_def hx_op_ckks_to_depth = {
    .name = "ckks.to_depth",
    .summary = "Reach a deeper depth and a stated scale, by an integer factor and one division.",
    .operands = {HX_A_CIPHERTEXT},
    .attributes = {{.name = "depth", .type = HX_INTEGER}, {.name = "scale", .type = HX_REAL}},
    .scale_sets_words = true,
    .effects = HX_PURE,
    .dependency = hx_divides_slots,
    .infer = infer_to_depth,
    .recipe = hx_recipe_to_depth,
};

const hx_op_def hx_op_ckks_restrict_modulus = {
    .name = "ckks.restrict_modulus",
    .summary = "Keep only a depth's rows, without dividing.",
    .operands = {HX_A_CIPHERTEXT | HX_A_PLAINTEXT},
    .attributes = {{.name = "depth", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .dependency = hx_keeps_some_rows,
    .infer = infer_restrict_modulus,
    .recipe = hx_recipe_repack,
};

const hx_op_def hx_op_ckks_reinterpret_scale = {
    .name = "ckks.reinterpret_scale",
    .summary = "The same words at another scale, and so another message.",
    .operands = {HX_A_CIPHERTEXT | HX_A_PLAINTEXT},
    .attributes = {{.name = "scale", .type = HX_REAL, .per_call = true}},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_reinterpret_scale,
    .recipe = hx_recipe_repack,
};

const hx_op_def hx_op_ckks_convert = {
    .name = "ckks.convert",
    .summary = "The same value in another domain or residue form.",
    .operands = {HX_A_CIPHERTEXT | HX_A_PLAINTEXT},
    .attributes = {{.name = "domain", .type = HX_INTEGER, .names = hx_domain_words},
                   {.name = "form", .type = HX_INTEGER, .names = hx_form_words}},
    .effects = HX_PURE,
    .dependency = hx_converts_slots,
    .infer = infer_convert,
    .recipe = hx_recipe_repack,
};

const hx_op_def hx_op_ckks_expand = {
    .name = "ckks.expand",
    .summary = "A compressed plaintext with all its words.",
    .operands = {HX_KIND(HX_COMPRESSED_PLAINTEXT)},
    .effects = HX_PURE,
    .dependency = hx_adds_slots,
    .infer = infer_expand,
    .recipe = hx_recipe_repack,
};
