/* A bootstrap as it is planned. docs/bootstrapping.md has the mathematics.
 *
 * The plan decides the words, so it is found by arithmetic and square roots alone, without libm's
 * other functions. */
#ifndef HX_CIRCUITS_BOOTSTRAP_BOOTSTRAPPER_H
#define HX_CIRCUITS_BOOTSTRAP_BOOTSTRAPPER_H

#include "base/memory.h"
#include "device/per_device.h"
#include "params/raising.h"

#include <heliox/bootstrap.h>
#include <heliox/circuits.h>

#define HX_DOUBLINGS 2         /* of the angle, after the series */
#define HX_CORRECTION_DEPTHS 2 /* of the arcsine, which well-spread inputs do without */
#define HX_SIGN_PERIOD 4096    /* of the signs that the slots carry through the reduction */
#define HX_TRACE_TERMS 4       /* of a round of the trace, which share a lift and a division */

/* One direction of the Fourier transform, as its factors in the order in which they are applied. */
typedef struct hx_fourier {
    unsigned depth; /* of its operand */
    const hx_linear_transform *factors[HX_TRANSFORM_DEPTHS];
    size_t radices[HX_TRANSFORM_DEPTHS];
    bool averages;                          /* a factor's weights are 1/radix in size, and not 1 */
    double scales[HX_TRANSFORM_DEPTHS + 1]; /* of the operand, and after each factor */
} hx_fourier;

/* x to sin(2 pi x): u = (x - 1/4) / half_width, a series in 2u^2 - 1 for the cosine of a quarter of
 * the angle, and the doublings. Then perhaps y + y^3/6, which is the arcsine but for 3y^5/40. */
typedef struct hx_reduction {
    double half_width;
    const hx_polynomial *series;
    double truncation;                      /* a bound on the series' error */
    double cosine_scales[HX_DOUBLINGS + 1]; /* of the series' result, and after each doubling */
    bool corrects;
    double factor_scale, cube_scale; /* of the y that multiplies y^2/6, and of the result */
} hx_reduction;

struct hx_bootstrapper {
    hx_object object;
    const hx_params *params;
    hx_bootstrap_options options;
    hx_bootstrap_profile profile;
    HX_ARRAY(hx_key_need) keys;

    double working_scale; /* of message / range at the last depth */
    double pass_scale;    /* of the result of the four stages */
    double gain;          /* if iterated: the power of two that magnifies the first error */
    hx_fourier to_slots, to_coefficients;
    hx_reduction reduction;

    hx_per_device diagonals;
};

/* How many times the slots repeat. */
static inline size_t hx_copies_of(const hx_bootstrapper *b)
{
    return b->params->n / 2 / b->options.slots;
}

/* Whether the coefficients of both halves share a ciphertext, in twice as many slots. */
static inline bool hx_packs_halves(const hx_bootstrapper *b)
{
    return !b->options.real && hx_copies_of(b) > 1;
}

static inline size_t hx_reductions_in_pass(const hx_bootstrapper *b)
{
    return b->options.real || hx_packs_halves(b) ? 1 : 2;
}

static inline unsigned hx_pass_depth(const hx_bootstrapper *b)
{
    return b->to_coefficients.depth + HX_TRANSFORM_DEPTHS;
}

/* The terms of the trace's round that rotates by multiples of `step`. */
static inline size_t hx_trace_terms(const hx_bootstrapper *b, size_t step)
{
    size_t most = b->options.fewer_keys ? 2 : HX_TRACE_TERMS;
    return HX_MIN(most, b->params->n / 2 / step);
}

static inline double hx_last_modulus(const hx_params *params)
{
    return hx_scale_by_primes(params, 1, params->levels[params->depth].primes, HX_NO_PRIMES);
}

/* ---- Planning, in this order. Each step fills in its part of the bootstrapper. ---- */

HX_CHECKED hx_status hx_factor_fourier(hx_bootstrapper *b); /* fourier.c */
void hx_bound_integers(hx_bootstrapper *b);                 /* integers.c */
HX_CHECKED hx_status hx_plan_reduction(hx_bootstrapper *b); /* reduction.c */
void hx_balance_errors(hx_bootstrapper *b);                 /* precision.c */
HX_CHECKED hx_status hx_list_needs(hx_bootstrapper *b);     /* needs.c */

/* The probability that a raise adds this multiple of the modulus to a coefficient. */
double hx_chance_of_integer(int integer);

/* The operand is at the reduction's entry. */
HX_CHECKED hx_value *hx_apply_reduction(hx_engine *engine, const hx_value *x,
                                        const hx_bootstrapper *b, const hx_keys *keys);

/* Checks both handles, and that they are of the same parameters. */
HX_CHECKED hx_status hx_check_bootstrapper(const char *call, const hx_engine *engine,
                                           const hx_bootstrapper *b);

/* Names every key that is missing or too short. */
HX_CHECKED hx_status hx_check_bootstrap_keys(const char *call, const hx_bootstrapper *b,
                                             const hx_keys *keys);

#endif
