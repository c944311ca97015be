/* A square root from 0, to an error that one series cannot reach: its degree grows as 1 / error.
 * Two series in a row reach the product of their degrees. For u in [0, 1] and
 *
 *     F_k(w) = erf(k sqrt(w)) / sqrt(w),
 *
 * which is a power series in w, let q be near F_k1(u), g = u q and w = g q. Whatever q is,
 *
 *     g F_k2(w) = sqrt(u) erf(k2 sqrt(u) q).
 *
 * So q may be rough, and the error is sqrt(u) erfc(k2 sqrt(u) q). That matters only for tiny u,
 * where q is about (2 / sqrt(pi)) k1, and z erfc(z) is never above 0.2405. */
#include "semantic/front/curve.h"

#include <math.h>

#define ERROR_TIMES_STEEPNESS (1.05 * 0.2405 / M_2_SQRTPI) /* the error is below this / (k1 k2) */
#define SHARE_OF_SERIES 0.125 /* of the error, for the second one's fit */
#define BALANCE 1.35          /* k1 / k2, at which their degrees are alike */
#define LEAST_STEEPNESS 8.0

/* By how much q may be off, from its fit and from noise; then sqrt(w) is at most their sum and 1.
 */
#define ROUGHNESS (1.0 / 16)
#define ROUGH_NOISE (1.0 / 64)
#define MOST_ROOT (1 + ROUGHNESS + ROUGH_NOISE)

static double erf_over_root(double w, void *steepness)
{
    double k = *(const double *)steepness, z = k * k * w;
    if (z > 0.5)
        return erf(sqrt(z)) / sqrt(w);
    double sum = 0, term = 1;
    for (int n = 0; n < 20; n++) {
        sum += term / (2 * n + 1);
        term *= -z / (n + 1);
    }
    return M_2_SQRTPI * k * sum;
}

static hx_status add_series(hx_curve *curve, double k, hx_range w, double error, double factor)
{
    HX_AUTO hx_approximation *fitted = hx_approximate_function(
        erf_over_root, &k, HX_FIT_OPTIONS(.low = w.low, .high = w.high, .max_error = error));
    return fitted ? hx_curve_add_series(curve, hx_approximation_profile_of(fitted)->stages[0],
                                        factor, 0)
                  : hx_failure();
}

/* The operand is t = 2u - 1. The first series is c q, with c such that (t + 1) (c q)^2 = a w needs
 * only an offset to lie in [-1, 1]. Noise may take w out of its range by `margin`. */
hx_status hx_curve_fit_root(hx_curve *curve, double high, double error)
{
    double unit = sqrt(high),
           steepness = ERROR_TIMES_STEEPNESS * unit / ((1 - SHARE_OF_SERIES) * error);
    double k2 = fmax(sqrt(steepness / BALANCE), LEAST_STEEPNESS), k1 = BALANCE * k2;
    double margin = 0.25 / (k2 * k2);
    hx_range w = hx_widened((hx_range){0, MOST_ROOT * MOST_ROOT}, margin);
    double a = 2 / (w.high - w.low), c = sqrt(a / 2), most_q = M_2_SQRTPI * k1 + 1;
    HX_TRY(add_series(curve, k1, (hx_range){0, 1}, ROUGHNESS, c));
    HX_TRY(add_series(curve, k2, w, SHARE_OF_SERIES * error / unit / MOST_ROOT, unit / (2 * c)));

    /* |F + w F'| is at most F(0), and |w F'| is below k2 / 4; g is w / q, and q is above 0.9. */
    hx_root_step *steps = curve->root_steps;
    double most_g = 2 * c * MOST_ROOT, by_w = unit * k2 / (2 * a);
    steps[HX_ROOT_U] = (hx_root_step){{0, 2}, 0, curve->slack / 8 / (high / 2)};
    steps[HX_ROOT_Q] = (hx_root_step){curve->stages.items[0].range, 0, c * ROUGH_NOISE};
    steps[HX_ROOT_G] =
        (hx_root_step){{0, most_g}, unit * 1.25 * k2 / (2 * c), a * margin / (2 * c * most_q)};
    steps[HX_ROOT_W] = (hx_root_step){{0, 2}, by_w, a * margin / 4};
    steps[HX_ROOT_T] = (hx_root_step){{-1, 1}, by_w, a * margin / 4};
    steps[HX_ROOT_F] = (hx_root_step){curve->stages.items[1].range, most_g, INFINITY};
    curve->root_offset = a * margin - 1;
    curve->is_root_chain = true;
    curve->slack *= 7.0 / 8; /* the rest is u's own */
    return HX_OK;
}
