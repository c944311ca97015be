/* The public calls that change a value's depth, scale or representation. */
#include "engine/engine.h"

hx_value *hx_rescale(hx_engine *engine, const hx_value *ciphertext)
{
    return hx_call_unary(engine, &hx_op_ckks_rescale, ciphertext, NULL);
}

hx_value *hx_to_depth(hx_engine *engine, const hx_value *ciphertext, unsigned depth, double scale)
{
    hx_attribute target[] = {
        [HX_TARGET_DEPTH] = hx_integer(depth), [HX_TARGET_SCALE] = hx_real(scale)};
    return hx_call_unary(engine, &hx_op_ckks_to_depth, ciphertext, target);
}

hx_value *hx_align(hx_engine *engine, const hx_value *ciphertext, const hx_value *other)
{
    if (!hx_check("align", engine, &hx_engine_class) ||
        !hx_check("align", ciphertext, &hx_value_class) ||
        !hx_check("align", other, &hx_value_class))
        return NULL;
    const hx_state *from = &ciphertext->state;
    const hx_state *to = &other->state;
    if (hx_is_tensor(to->kind) || to->kind == HX_POLYNOMIAL || to->params != engine->params->id)
        return hx_fail_null(HX_ERROR_STATE,
                            "align: the %s has no depth and scale under this engine's parameters",
                            hx_kind_name(to->kind));
    if ((from->unknown | to->unknown) & HX_UNKNOWN_DEPTH || to->scale == 0 ||
        (from->kind == HX_CIPHERTEXT && from->scale == 0))
        return hx_fail_null(HX_ERROR_STATE,
                            "align: a depth or scale is not known until the Program runs; name "
                            "them with hx_to_depth");
    bool is_movable = from->kind == HX_CIPHERTEXT && from->params == to->params;
    if (is_movable && from->depth > to->depth)
        return hx_fail_null(HX_ERROR_STATE,
                            "align: the operand is at depth %u, and depth %u is not deeper; bring "
                            "the other value down to this one instead",
                            from->depth, to->depth);
    if (is_movable && from->depth == to->depth && !hx_scales_equal(from->scale, to->scale))
        return hx_fail_null(HX_ERROR_STATE,
                            "align: both are at depth %u, and a change of scale costs at least one "
                            "depth; rescale a product first, or take both deeper with hx_to_depth",
                            from->depth);
    if (!hx_scales_equal(from->scale, to->scale) || !hx_basis_within(to->primes, from->primes))
        return hx_to_depth(engine, ciphertext, to->depth, to->scale);
    return from->depth == to->depth ? hx_reinterpret_scale(engine, ciphertext, to->scale)
                                    : hx_restrict_modulus(engine, ciphertext, to->depth);
}

hx_value *hx_restrict_modulus(hx_engine *engine, const hx_value *value, unsigned depth)
{
    hx_attribute attribute = hx_integer(depth);
    return hx_call_unary(engine, &hx_op_ckks_restrict_modulus, value, &attribute);
}

hx_value *hx_reinterpret_scale(hx_engine *engine, const hx_value *value, double scale)
{
    hx_attribute attribute = hx_real(scale);
    return hx_call_unary(engine, &hx_op_ckks_reinterpret_scale, value, &attribute);
}

hx_value *hx_convert(hx_engine *engine, const hx_value *value, hx_domain domain, hx_form form)
{
    hx_attribute target[] = {
        [HX_CONVERT_DOMAIN] = hx_integer(domain), [HX_CONVERT_FORM] = hx_integer(form)};
    return hx_call_unary(engine, &hx_op_ckks_convert, value, target);
}

hx_value *hx_to_coefficient_domain(hx_engine *engine, const hx_value *value)
{
    return hx_convert(engine, value, HX_COEFFICIENT_DOMAIN, HX_STANDARD_FORM);
}

hx_value *hx_to_ntt_domain(hx_engine *engine, const hx_value *value)
{
    return hx_convert(engine, value, HX_NTT_DOMAIN, HX_MONTGOMERY_FORM);
}

hx_value *hx_compress(hx_engine *engine, const hx_value *plaintext, size_t gap)
{
    hx_attribute attribute = hx_integer((int64_t)gap);
    return hx_call_unary(engine, &hx_op_ckks_compress, plaintext, &attribute);
}

hx_value *hx_expand(hx_engine *engine, const hx_value *compressed)
{
    return hx_call_unary(engine, &hx_op_ckks_expand, compressed, NULL);
}
