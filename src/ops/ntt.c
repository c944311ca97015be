/* The `ntt` dialect. Transforms are linear, so they keep the residue form. */
#include "ops/rules.h"

static hx_status transform(const hx_invocation *call, hx_state *result, hx_domain from,
                           hx_domain to)
{
    hx_take_layout(result, call->operands[0]);
    result->domain = to;
    result->lazy = false;
    if (call->operands[0]->domain != from)
        return hx_refuse(call, HX_ERROR_STATE, "the polynomial is in the %s domain already; use %s",
                         hx_domain_name(to),
                         to == HX_NTT_DOMAIN ? "hx_ntt_inverse" : "hx_ntt_forward");
    return HX_OK;
}

static hx_status infer_forward(const hx_invocation *call, hx_state *result)
{
    return transform(call, result, HX_COEFFICIENT_DOMAIN, HX_NTT_DOMAIN);
}

static hx_status infer_inverse(const hx_invocation *call, hx_state *result)
{
    return transform(call, result, HX_NTT_DOMAIN, HX_COEFFICIENT_DOMAIN);
}

const hx_op_def hx_op_ntt_forward = {
    .name = "ntt.forward",
    .summary = "Coefficients to evaluations, in bit-reversed order.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_transforms_rows,
    .infer = infer_forward,
};

const hx_op_def hx_op_ntt_inverse = {
    .name = "ntt.inverse",
    .summary = "Evaluations to coefficients, with the factor 1/N.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_transforms_rows,
    .infer = infer_inverse,
};
