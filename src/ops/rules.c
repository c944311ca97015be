#include "ops/rules.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void hx_take_layout(hx_state *result, const hx_state *operand)
{
    memcpy(result, operand, HX_LAYOUT_BYTES);
    result->scale = operand->scale;
}

void hx_set_layout(hx_state *result, const hx_params *params, hx_kind kind, unsigned components,
                   unsigned depth, hx_domain domain)
{
    result->kind = kind;
    result->components = components;
    result->depth = depth;
    result->primes = params->levels[depth].primes;
    result->domain = domain;
    result->form = domain == HX_NTT_DOMAIN ? HX_MONTGOMERY_FORM : HX_STANDARD_FORM;
}

void hx_set_key_layout(hx_state *result, const hx_params *params, hx_kind kind, int step,
                       unsigned depth)
{
    hx_set_layout(result, params, kind, kind == HX_SECRET_KEY ? 1 : 2, depth, HX_NTT_DOMAIN);
    hx_basis reachable = params->levels[depth].reachable;
    result->primes = hx_basis_union(reachable, params->special);
    result->step = step;
    if (!hx_switches_keys(kind))
        return;
    uint8_t kept = 0;
    for (unsigned d = 0; d < params->digit_count; d++) {
        hx_basis digit = hx_basis_common(params->digits[d], reachable);
        kept = (uint8_t)(kept + !hx_basis_is_empty(digit));
        HX_FOR_EACH_PRIME (id, digit)
            result->digit_of[id] = kept;
    }
    result->components = 2U * kept;
}

hx_status hx_require_depth(const hx_invocation *call, int64_t depth)
{
    if (depth < 0 || depth > call->params->depth)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "there is no depth %" PRId64 "; these parameters have depths 0 to %u",
                         depth, call->params->depth);
    return HX_OK;
}

static const char *way_into(hx_domain domain)
{
    return domain == HX_NTT_DOMAIN ? "hx_to_ntt_domain" : "hx_to_coefficient_domain";
}

hx_status hx_require_domain(const hx_invocation *call, size_t operand, hx_domain domain)
{
    if (call->operands[operand]->domain != domain)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operand %zu is in the %s domain, and must be in the %s domain; use %s",
                         operand + 1, hx_domain_name(call->operands[operand]->domain),
                         hx_domain_name(domain), way_into(domain));
    return HX_OK;
}

hx_status hx_require_same_representation(const hx_invocation *call)
{
    const hx_state *a = call->operands[0];
    const hx_state *b = call->operands[1];
    if (a->domain != b->domain)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operands are in the %s and %s domains; convert the second with %s",
                         hx_domain_name(a->domain), hx_domain_name(b->domain), way_into(a->domain));
    if (a->form != b->form)
        return hx_refuse(call, HX_ERROR_STATE, "only the %s operand is in Montgomery form",
                         a->form == HX_MONTGOMERY_FORM ? "first" : "second");
    return HX_OK;
}

hx_status hx_set_scale(const hx_invocation *call, hx_state *result, double scale,
                       const char *remedy)
{
    if (scale == 0)
        return HX_OK;
    double modulus_bits = hx_product_bits(call->params, result->primes);
    if (log2(scale) + 1 >= modulus_bits)
        return hx_refuse(
            call, HX_ERROR_STATE,
            "a scale of 2^%.1f leaves no room in the %.1f-bit modulus of depth %u%s; %s",
            log2(scale), modulus_bits, result->depth,
            result->depth == call->params->depth ? ", and there is no depth left" : "", remedy);
    result->scale = hx_snap_scale(call->params, result->depth, scale);
    return HX_OK;
}

hx_status hx_set_requested_scale(const hx_invocation *call, hx_state *result, double requested)
{
    if (requested == 0)
        requested = call->params->levels[result->depth].scale;
    if (!isfinite(requested) || requested < 1)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the scale is %g, and must be finite and at least 1; 0 takes the depth's "
                         "default",
                         requested);
    return hx_set_scale(call, result, requested, "ask for a smaller scale");
}
