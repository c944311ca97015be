#include "circuits/scales.h"

#include "ops/recipes.h"
#include "values/keys.h"

#include <math.h>

/* Rows are dropped, and the scale kept, only where it is this near to the new depth's default. */
#define NEAR_BITS (1.0 / 16)

hx_status hx_check_circuit_operand(const char *call, const hx_engine *engine, const hx_value *x,
                                   const hx_keys *keys, unsigned depths)
{
    if (!hx_check(call, engine, &hx_engine_class) || !hx_check(call, x, &hx_value_class) ||
        !hx_check(call, keys, &hx_keys_class))
        return hx_failure();
    const hx_state *state = &x->state;
    if (state->kind != HX_CIPHERTEXT || state->components != 2 || state->domain != HX_NTT_DOMAIN ||
        state->form != HX_MONTGOMERY_FORM)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the operand is %s; give a relinearized ciphertext in NTT/Montgomery "
                       "form",
                       call, hx_state_text(state).chars);
    if (state->params != engine->params->id)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the operand belongs to other parameters than the engine", call);
    if (state->unknown & HX_UNKNOWN_DEPTH || state->scale == 0)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the operand's depth or scale is not known until the Program runs; name "
                       "them with hx_to_depth",
                       call);
    if (depths > engine->params->depth - state->depth)
        return hx_fail(HX_ERROR_STATE,
                       "%s: it takes %u depths, and the operand at depth %u has %u left; use "
                       "parameters with more depth",
                       call, depths, state->depth, engine->params->depth - state->depth);
    return HX_OK;
}

hx_status hx_resolve_scale(const char *call, const hx_params *params, unsigned depth, double *scale)
{
    const hx_level *level = &params->levels[depth];
    if (*scale == 0)
        *scale = level->scale;
    if (*scale >= (double)params->n && log2(*scale) + 1 < level->bits)
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT,
                   "%s: a scale of %g does not suit depth %u; give one from 2^%u to below 2^%.1f, "
                   "or 0 for the default",
                   call, *scale, depth, params->log_n, level->bits - 1);
}

double hx_scale_before_rescale(const hx_params *params, unsigned depth, double scale)
{
    return hx_scale_by_primes(params, scale, params->levels[depth].primes,
                              params->levels[depth + 1].primes);
}

hx_value *hx_settle_scale(hx_engine *engine, const hx_value *x, double scale)
{
    return x && x->state.scale == scale ? hx_value_share(x)
                                        : hx_reinterpret_scale(engine, x, scale);
}

/* hx_multiply_scalar rounds at the default scale, so the number makes up the difference. */
hx_value *hx_multiply_to_scale(hx_engine *engine, const hx_value *x, double factor, double scale)
{
    if (!x)
        return NULL;
    double natural = x->state.scale * engine->params->levels[x->state.depth].scale;
    HX_AUTO hx_value *product = hx_multiply_scalar(engine, x, factor * (scale / natural));
    return fabs(natural - scale) <= 0x1p-50 * scale ? hx_take(&product)
                                                    : hx_reinterpret_scale(engine, product, scale);
}

bool hx_comes_down_freely(const hx_value *x, unsigned depth)
{
    const hx_level *level = &x->params->levels[depth];
    return depth == x->state.depth || (hx_basis_within(level->primes, x->state.primes) &&
                                       fabs(log2(x->state.scale / level->scale)) <= NEAR_BITS);
}

/* The integer that hx_to_depth would multiply by, over the ratio that it stands for. */
static double rounding_of_descent(const hx_params *params, unsigned from, double from_scale,
                                  unsigned to, double to_scale)
{
    hx_state source = {.primes = params->levels[from].primes, .scale = from_scale};
    hx_state target = {.primes = params->levels[to].primes, .scale = to_scale};
    hx_descent descent = hx_plan_descent(params, &source, &target);
    return fmax(descent.integer, 1) / descent.exact;
}

double hx_scale_reached(const hx_params *params, unsigned from, double scale, unsigned to,
                        double near)
{
    return near * rounding_of_descent(params, from, scale, to, near);
}

hx_value *hx_bring_down(hx_engine *engine, const hx_value *x, unsigned depth)
{
    if (!x)
        return NULL;
    if (hx_comes_down_freely(x, depth))
        return depth == x->state.depth ? hx_value_share(x) : hx_restrict_modulus(engine, x, depth);
    double scale = hx_scale_reached(engine->params, x->state.depth, x->state.scale, depth,
                                    engine->params->levels[depth].scale);
    return hx_to_depth(engine, x, depth, scale);
}

double hx_scale_leading_to(const hx_params *params, unsigned from, double near, unsigned to,
                           double scale)
{
    return near / rounding_of_descent(params, from, near, to, scale);
}
