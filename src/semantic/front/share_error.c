/* Sharing out the error that approximations may make. Each output, and each curve's operand, has a
 * limit. The curves that reach it get equal parts of it there, so a curve whose error is magnified
 * on the way is allowed less. Each curve takes the least of its parts. */
#include "semantic/front/arrays.h"
#include "semantic/front/model.h"

#include <math.h>

#define SHARE 0.45       /* of each limit; the rest is for noise */
#define ROUNDING 0x1p-50 /* of an operation on doubles, which the passes may have regrouped */
#define PROBE 0x1p-100   /* an error whose square is nothing beside it */
#define ATTEMPTS 8

/* Of its own magnitude: a rougher curve would no longer have its range. */
#define MOST_RELATIVE_ERROR (1.0 / 16)

/* The trips of a loop have one curve, for which the first of them speaks. */
static bool needs_share(const hx_model *model, hx_id id)
{
    const hx_curve *curve = model->nodes[id].curve;
    bool needs = curve && !curve->is_exact;
    while (needs && id-- > 0)
        needs = model->nodes[id].curve != curve;
    return needs;
}

static hx_noise *curve_errors(const hx_model *model, double rounding)
{
    hx_noise *own = hx_allocate(model->count, sizeof *own);
    for (size_t id = 0; own && id < model->count; id++) {
        const hx_model_node *node = &model->nodes[id];
        if (!node->op)
            continue;
        if (node->sources && !hx_only_arranges(node->code))
            own[id].bias = rounding * hx_magnitude(node->range);
        if (node->curve)
            own[id].bias += node->curve->error * fabs(node->op->attributes[HX_CURVE_FACTOR].real);
    }
    return own;
}

hx_noise *hx_fixed_errors(const hx_model *model)
{
    return curve_errors(model, ROUNDING);
}

/* The errors if one curve alone is off, by PROBE. */
static hx_status probe(const hx_model *model, hx_id curve, hx_errors *out)
{
    HX_LOCAL hx_noise *own = hx_allocate(model->count, sizeof *own);
    if (!own)
        return hx_failure();
    for (hx_id id = curve; id < model->count; id++)
        own[id].bias = model->nodes[id].curve == model->nodes[curve].curve ? PROBE : 0;
    return hx_propagate(model, own, 0, out);
}

static hx_status count_claim(const hx_model *model, hx_id curve, size_t *claims)
{
    HX_CLEANUP(hx_errors_clear) hx_errors errors = {0};
    HX_TRY(probe(model, curve, &errors));
    for (hx_id id = curve + 1; id < model->count; id++)
        claims[id] += hx_checkpoint_at(&errors, id, 0).error > 0;
    return HX_OK;
}

static hx_status allow(const hx_model *model, hx_id curve, const size_t *claims, double max_error,
                       double share)
{
    HX_CLEANUP(hx_errors_clear) hx_errors errors = {0};
    HX_TRY(probe(model, curve, &errors));
    const hx_model_node *node = &model->nodes[curve];
    double allowed = fmax(MOST_RELATIVE_ERROR * hx_magnitude(node->range), share * max_error);
    for (hx_id id = curve + 1; id < model->count; id++) {
        hx_checkpoint point = hx_checkpoint_at(&errors, id, max_error);
        if (point.error > 0)
            allowed =
                fmin(allowed, share * point.limit / (double)claims[id] / (point.error / PROBE));
    }
    hx_curve_allow(node->curve, allowed);
    return HX_OK;
}

static hx_status takes_under_half(const hx_model *model, double max_error, bool *out)
{
    HX_LOCAL hx_noise *own = curve_errors(model, 0);
    HX_CLEANUP(hx_errors_clear) hx_errors errors = {0};
    if (!own)
        return hx_failure();
    HX_TRY(hx_propagate(model, own, 0, &errors));
    *out = true;
    for (hx_id id = 0; id < model->count; id++) {
        hx_checkpoint point = hx_checkpoint_at(&errors, id, max_error);
        *out &= point.error <= point.limit / 2;
    }
    return HX_OK;
}

/* Later curves go first, since a curve's error may settle its slack. Probes miss the products of
 * errors, so the shares are halved until those fit too. */
hx_status hx_share_error(const hx_model *model, double max_error)
{
    HX_LOCAL size_t *claims = hx_allocate(model->count, sizeof *claims);
    if (!claims)
        return hx_failure();
    for (hx_id id = 0; id < model->count; id++)
        if (needs_share(model, id))
            HX_TRY(count_claim(model, id, claims));
    bool fits = false;
    for (int attempt = 0; !fits && attempt < ATTEMPTS; attempt++) {
        for (hx_id id = (hx_id)model->count; id-- > 0;)
            if (needs_share(model, id))
                HX_TRY(allow(model, id, claims, max_error, ldexp(SHARE, -attempt)));
        HX_TRY(takes_under_half(model, max_error, &fits));
    }
    return HX_OK;
}
