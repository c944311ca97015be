/* What an approximation gives, in the clear and on a ciphertext. */
#include "circuits/approximation.h"

#include "circuits/scales.h"

static void destroy_approximation(void *object)
{
    hx_approximation *approximation = object;
    for (size_t i = 0; i < approximation->profile.stage_count; i++)
        hx_release(approximation->stages[i]);
}

const hx_class hx_approximation_class = {.name = "hx_approximation",
                                         .destroy = destroy_approximation};

const hx_approximation_profile *hx_approximation_profile_of(const hx_approximation *approximation)
{
    return hx_check("approximation_profile_of", approximation, &hx_approximation_class)
               ? &approximation->profile
               : NULL;
}

double hx_approximation_at(const hx_approximation *approximation, double x)
{
    if (!hx_check("approximation_at", approximation, &hx_approximation_class))
        return 0;
    double y = x;
    for (size_t i = 0; i < approximation->profile.stage_count; i++)
        y = hx_polynomial_at(approximation->stages[i], y);
    return approximation->profile.times_input ? x * y : y;
}

static hx_value *apply_stages(hx_engine *engine, const hx_value *x,
                              const hx_approximation_profile *p, double scale, const hx_keys *keys)
{
    HX_AUTO hx_value *y = hx_value_share(x);
    for (size_t i = 0; i < p->stage_count; i++) {
        HX_AUTO hx_value *before = hx_take(&y);
        y = hx_apply_polynomial(engine, before, p->stages[i], i + 1 == p->stage_count ? scale : 0,
                                keys);
    }
    return hx_take(&y);
}

hx_value *hx_apply_approximation(hx_engine *engine, const hx_value *ciphertext,
                                 const hx_approximation *approximation, double scale,
                                 const hx_keys *keys)
{
    const char *call = "apply_approximation";
    if (!hx_check(call, approximation, &hx_approximation_class))
        return NULL;
    const hx_approximation_profile *p = &approximation->profile;
    if (hx_check_circuit_operand(call, engine, ciphertext, keys, p->depth) != HX_OK)
        return NULL;
    unsigned depth = ciphertext->state.depth + p->depth;
    if (hx_resolve_scale(call, engine->params, depth, &scale) != HX_OK)
        return NULL;
    if (!p->times_input)
        return apply_stages(engine, ciphertext, p, scale, keys);
    HX_AUTO hx_value *x = hx_bring_down(engine, ciphertext, depth - 1);
    if (!x)
        return NULL;
    double wide = hx_scale_before_rescale(engine->params, depth - 1, scale);
    HX_AUTO hx_value *factor = apply_stages(engine, ciphertext, p, wide / x->state.scale, keys);
    HX_AUTO hx_value *product = hx_multiply_relinearize_rescale(engine, x, factor, keys);
    return hx_settle_scale(engine, product, scale);
}
