#include "ops/rules.h"

#include "params/raising.h"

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
    if (kind == HX_RAISING_KEY) {
        result->depth = 0;
        result->components = HX_RAISING_KEY_COMPONENTS;
        result->primes = hx_raising_primes(params);
    }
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

hx_status hx_require_form(const hx_invocation *call, size_t operand, hx_form form)
{
    if (call->operands[operand]->form != form)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operand %zu is in %s form, and must be in %s form; use hx_convert",
                         operand + 1, hx_form_name(call->operands[operand]->form),
                         hx_form_name(form));
    return HX_OK;
}

hx_status hx_require_components(const hx_invocation *call, size_t operand, unsigned count)
{
    if (call->operands[operand]->components == count)
        return HX_OK;
    return hx_refuse(call, HX_ERROR_STATE, "operand %zu has %u components, not %u; %s", operand + 1,
                     call->operands[operand]->components, count,
                     count == 2 ? "relinearize it first" : "only a product needs relinearizing");
}

hx_status hx_require(const hx_invocation *call, bool condition, const char *needed)
{
    return condition ? HX_OK : hx_refuse(call, HX_ERROR_STATE, "needs %s", needed);
}

hx_status hx_require_same_representation(const hx_invocation *call, size_t operand)
{
    const hx_state *a = call->operands[0];
    const hx_state *b = call->operands[operand];
    if (a->domain != b->domain)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operands are in the %s and %s domains; convert the second with %s",
                         hx_domain_name(a->domain), hx_domain_name(b->domain), way_into(a->domain));
    return hx_require_form(call, operand, a->form);
}

hx_status hx_require_same_depth(const hx_invocation *call, size_t first, size_t second)
{
    const hx_state *a = call->operands[first];
    const hx_state *b = call->operands[second];
    if (a->depth == b->depth)
        return HX_OK;
    if (b->kind != HX_CIPHERTEXT)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operands are at depths %u and %u; encode the plaintext at depth %u",
                         a->depth, b->depth, a->depth);
    return hx_refuse(
        call, HX_ERROR_STATE,
        "operands are at depths %u and %u; bring the %s down with hx_to_depth or hx_align",
        a->depth, b->depth, a->depth < b->depth ? "first" : "second");
}

hx_status hx_require_scale(const hx_invocation *call, double scale, double other, bool of_plaintext)
{
    if (scale == 0 || other == 0 || hx_scales_equal(scale, other))
        return HX_OK;
    return hx_refuse(call, HX_ERROR_STATE,
                     "operands have scales %.17g (2^%.2f) and %.17g (2^%.2f); %s", scale,
                     log2(scale), other, log2(other),
                     of_plaintext ? "encode the plaintext at the ciphertext's scale"
                                  : "rescale a product first, or align them with hx_to_depth");
}

hx_status hx_require_addable(const hx_invocation *call, size_t operand)
{
    const hx_state *term = call->operands[operand];
    HX_TRY(hx_require_same_depth(call, 0, operand));
    HX_TRY(hx_require_same_representation(call, operand));
    return hx_require_scale(call, call->operands[0]->scale, term->scale,
                            term->kind != HX_CIPHERTEXT);
}

hx_status hx_set_polynomial(const hx_invocation *call, hx_state *result, const hx_state *like,
                            hx_basis primes)
{
    result->kind = HX_POLYNOMIAL;
    result->components = 1;
    result->domain = like->domain;
    result->form = like->form;
    result->primes = primes;
    return hx_require(
        call, !hx_basis_is_empty(primes) && hx_basis_within(primes, hx_all_primes(call->params)),
        "a result over one or more of the parameters' primes");
}

hx_status hx_set_scale(const hx_invocation *call, hx_state *result, double scale,
                       const char *remedy)
{
    if (scale == 0)
        return HX_OK;
    double modulus_bits = call->params->levels[result->depth].bits;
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

hx_status hx_infer_unchanged(const hx_invocation *call, hx_state *results)
{
    hx_take_layout(results, call->operands[0]);
    return HX_OK;
}

hx_status hx_infer_product(const hx_invocation *call, size_t first, size_t second, hx_state *result)
{
    const hx_state *a = call->operands[first];
    const hx_state *b = call->operands[second];
    const size_t factors[] = {first, second};
    HX_TRY(hx_require_same_depth(call, first, second));
    for (size_t i = 0; i < HX_COUNT(factors); i++) {
        HX_TRY(hx_require_domain(call, factors[i], HX_NTT_DOMAIN));
        HX_TRY(hx_require_form(call, factors[i], HX_MONTGOMERY_FORM));
        if (b->kind == HX_CIPHERTEXT)
            HX_TRY(hx_require_components(call, factors[i], 2));
    }
    hx_take_layout(result, a);
    result->components = a->components + b->components - 1;
    return hx_multiply_scale(call, result, b->scale);
}

hx_status hx_multiply_scale(const hx_invocation *call, hx_state *result, double factor)
{
    double scale = result->scale * factor;
    result->scale = 0;
    return hx_set_scale(call, result, scale,
                        result->depth < call->params->depth
                            ? "rescale before multiplying again"
                            : "use parameters with more depth, or a shallower circuit");
}

hx_status hx_step_down(const hx_invocation *call, hx_state *result)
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
