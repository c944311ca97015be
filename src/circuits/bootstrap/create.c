/* A bootstrapper from its options: the steps of planning, and all that is refused. */
#include "circuits/bootstrap/bootstrapper.h"

#include "circuits/scales.h"

#include <math.h>

#define CALL "bootstrapper_create"

#define DEFAULT_FAILURE_BITS 128
#define LEAST_FAILURE_BITS 16
#define RANGE_LIMIT 0x1p100

#define WAY_OUT "use a preset such as n16-boot, or set `bootstrapping` in the config"

static void destroy_bootstrapper(void *object)
{
    hx_bootstrapper *b = object;
    hx_per_device_clear(&b->diagonals);
    for (unsigned i = 0; i < HX_TRANSFORM_DEPTHS; i++) {
        hx_release(b->to_slots.factors[i]);
        hx_release(b->to_coefficients.factors[i]);
    }
    hx_release(b->reduction.series);
    hx_free(b->keys.items);
    hx_release(b->params);
}

static const hx_class bootstrapper_class = {.name = "hx_bootstrapper",
                                            .destroy = destroy_bootstrapper};

static hx_status settle_options(const hx_params *params, hx_bootstrap_options *o)
{
    size_t all = params->n / 2;
    if (o->slots > all || (o->slots & (o->slots - 1)) != 0)
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": slots is %zu; choose a power of two up to %zu",
                       o->slots, all);
    /* The first pass's noise does not repeat, and the second must see it all. */
    o->slots = o->slots == 0 || o->iterated ? all : o->slots;
    o->range = o->range == 0 ? 1 : o->range;
    if (!(o->range >= 1 / RANGE_LIMIT && o->range <= RANGE_LIMIT))
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": the range is %g; choose %g to %g, or 0 for 1",
                       o->range, 1 / RANGE_LIMIT, RANGE_LIMIT);
    o->max_error = o->max_error == 0 ? fmin(1, o->range / 256) : o->max_error;
    if (!(o->max_error > 0))
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": max_error is %g, and must be positive",
                       o->max_error);
    o->failure_bits = o->failure_bits ? o->failure_bits : DEFAULT_FAILURE_BITS;
    if (o->failure_bits < LEAST_FAILURE_BITS)
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": failure_bits is %u; choose %d or more",
                       o->failure_bits, LEAST_FAILURE_BITS);
    return HX_OK;
}

static hx_status lay_out_depths(hx_bootstrapper *b)
{
    hx_bootstrap_profile *p = &b->profile;
    b->to_coefficients.depth = HX_TRANSFORM_DEPTHS + HX_REDUCTION_DEPTHS +
                               (b->options.well_spread ? 0 : HX_CORRECTION_DEPTHS);
    p->output_depth = hx_pass_depth(b) + b->options.iterated;
    if (p->output_depth >= b->params->depth)
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": this bootstrap takes %u depths, and the parameters have %u, which "
                            "leaves none to use; " WAY_OUT " and raise its depth",
                       p->output_depth, b->params->depth);
    return hx_resolve_scale(CALL, b->params, p->output_depth, &b->options.output_scale);
}

static hx_status check_precision(const hx_bootstrapper *b)
{
    const hx_bootstrap_profile *p = &b->profile;
    const hx_bootstrap_options *o = &b->options;
    double output_noise = (double)b->params->n / o->output_scale;
    if (p->error <= fmin(o->max_error, o->range / 4))
        return HX_OK;
    const char *remedy = p->error < 8 * output_noise ? "raise output_scale, or scale the message up"
                         : !(p->error <= o->range / 256)
                             ? "these primes do not suit it, so " WAY_OUT
                         : o->iterated ? "narrow the range, or raise max_error"
                                       : "narrow the range, set `iterated`, or raise max_error";
    return hx_fail(HX_ERROR_ARGUMENT,
                   CALL ": with a range of %g, the error would reach %.3g, and %.3g is allowed; %s",
                   o->range, p->error, fmin(o->max_error, o->range / 4), remedy);
}

static hx_status check_room(const hx_bootstrapper *b)
{
    const hx_bootstrap_profile *p = &b->profile;
    double widest = b->to_coefficients.scales[HX_TRANSFORM_DEPTHS];
    if (p->input_depth > p->output_depth &&
        log2(widest) + 2 < b->params->levels[hx_pass_depth(b)].bits)
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT,
                   CALL ": a range of %g at a scale of 2^%.1f needs all the %u depths that the "
                        "bootstrap leaves; narrow the range, or use parameters with more depth",
                   b->options.range, log2(b->options.output_scale),
                   b->params->depth - p->output_depth);
}

static hx_status plan(hx_bootstrapper *b)
{
    HX_TRY(settle_options(b->params, &b->options));
    HX_TRY(lay_out_depths(b));
    HX_TRY(hx_check_raising(CALL, b->params));
    b->profile.temporary_key_bits = hx_sparse_modulus_bits(b->params);
    HX_TRY(hx_factor_fourier(b));
    hx_bound_integers(b);
    HX_TRY(hx_plan_reduction(b));
    hx_balance_errors(b);
    HX_TRY(check_precision(b));
    HX_TRY(check_room(b));
    return hx_list_needs(b);
}

hx_bootstrapper *hx_bootstrapper_create(const hx_params *params,
                                        const hx_bootstrap_options *options)
{
    hx_bootstrap_options read;
    if (!hx_check(CALL, params, &hx_params_class) ||
        hx_read_options(CALL, options, &read, sizeof read) != HX_OK)
        return NULL;
    HX_AUTO hx_bootstrapper *b = hx_object_create(&bootstrapper_class, sizeof *b);
    if (!b)
        return NULL;
    hx_per_device_init(&b->diagonals);
    b->params = hx_retain(params);
    b->options = read;
    b->profile.options = &b->options;
    return plan(b) == HX_OK ? hx_take(&b) : NULL;
}

const hx_bootstrap_profile *hx_bootstrap_profile_of(const hx_bootstrapper *bootstrapper)
{
    return hx_check("bootstrap_profile_of", bootstrapper, &bootstrapper_class)
               ? &bootstrapper->profile
               : NULL;
}

hx_status hx_check_bootstrapper(const char *call, const hx_engine *engine, const hx_bootstrapper *b)
{
    if (!hx_check(call, engine, &hx_engine_class) || !hx_check(call, b, &bootstrapper_class))
        return hx_failure();
    if (b->params->id != engine->params->id)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the bootstrapper was made for other parameters than the engine", call);
    return HX_OK;
}
