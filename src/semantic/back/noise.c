/* Before the scale is taken off, the real part of a slot gets a variance of N^2/36 from a division,
 * which is also what a public key adds, and N/24 from rounding a plaintext. A plaintext that
 * repeats has the same rounding in many slots, so each also counts as a bias of 1. */
#include "semantic/back/noise.h"

#include <math.h>

/* A slot's noise is a Gaussian times the secret's own slot, so it has Laplace's tail: it passes t
 * deviations with probability exp(-t * sqrt(2)). That is 2^-32 here. */
#define DEVIATIONS 16

/* Relative: of the encoder's transform, and of scales that count as equal. */
#define DOUBLES 0x1p-48

#define UNUSED_MARGIN (33.0 / 32) /* over a vertex's range, which a bootstrap allows too */
#define RISE_SAMPLES 16           /* on each side of 0, where a polynomial may turn */

hx_precision hx_likely_precision(unsigned log_n, unsigned scale_bits, bool fewer_keys)
{
    return (hx_precision){log_n, ldexp(1, (int)scale_bits), 1.5, fewer_keys, NULL};
}

/* A digit D of k primes is lifted with a variance of k * D^2 / 12. It meets errors of deviation
 * 3.19, and is divided by P. */
hx_precision hx_precision_of(const hx_params *params, bool fewer_keys)
{
    hx_precision precision = {params->log_n, params->levels[params->depth].scale, 1, fewer_keys,
                              params};
    double special = hx_product_bits(params, params->special);
    for (unsigned d = 0; d < params->digit_count; d++)
        precision.switching += 1.5 * 3.19 * 3.19 * hx_basis_count(params->digits[d]) *
                               exp2(2 * (hx_product_bits(params, params->digits[d]) - special));
    return precision;
}

typedef struct analysis {
    const hx_slot_circuit *circuit;
    const hx_precision *precision;

    /* By vertex: a deviation that covers the noise in its unused places, however they are added. */
    double *padding;
} analysis;

typedef struct sources {
    double unit;                          /* 1 / scale */
    double division, switching, rounding; /* variances */
} sources;

/* At the least scale of these heights. */
static sources sources_over(const analysis *a, unsigned low, unsigned high)
{
    const hx_params *params = a->precision->params;
    double scale = params ? INFINITY : a->precision->scale;
    for (unsigned height = low; params && height <= high; height++)
        scale = fmin(scale, params->levels[params->depth - height].scale);
    double n = ldexp(1, (int)a->precision->log_n), division = n * n / 36 / (scale * scale);
    return (sources){1 / scale, division, a->precision->switching * division,
                     n / 24 / (scale * scale)};
}

static sources sources_at(const analysis *a, unsigned height)
{
    return sources_over(a, height, height);
}

/* What a vertex adds to each of its entries, and the deviation that its unused places inherit. */
typedef struct own_noise {
    hx_noise noise;
    double padding;
} own_noise;

static void add_rounding(sources at, hx_noise *noise, double plaintexts, double magnitude)
{
    noise->variance += plaintexts * at.rounding * magnitude * magnitude;
    noise->bias += plaintexts * at.unit * magnitude;
}

/* What meets in one entry of a block of a sum. */
typedef struct inflow {
    double products;   /* with a rounded weight */
    double pad_to_any; /* squares of the weights that scalar diagonals give to unused places */
    double pad_to_used;
} inflow;

static hx_status measure_inflow(const hx_slot_vertex *sum, const hx_slot_term *term, inflow *most)
{
    HX_LOCAL inflow *blocks = hx_allocate(sum->grid.blocks, sizeof *blocks);
    if (!blocks)
        return hx_failure();
    size_t period = sum->parts.items[term->part].period, fold = period / sum->grid.period;
    for (size_t i = 0; i < term->diagonals.count; i++) {
        const hx_slot_diagonal *d = &term->diagonals.items[i];
        inflow *block = &blocks[d->output];
        double square = d->is_scalar ? d->weight * d->weight : 0;
        block->products += term->is_exact ? 0 : (double)fold;
        block->pad_to_any += square * (double)HX_MIN(fold, period - d->count);
        block->pad_to_used +=
            square * (double)HX_MIN(fold, sum->occupied[d->output] * fold - d->count);
        *most = (inflow){fmax(most->products, block->products),
                         fmax(most->pad_to_any, block->pad_to_any),
                         fmax(most->pad_to_used, block->pad_to_used)};
    }
    return HX_OK;
}

static double places_in(const hx_slot_vertex *v)
{
    return (double)(v->grid.blocks * v->grid.period);
}

/* A weight of 0 keeps the noise of an unused place out, but a scalar diagonal has none. Giant steps
 * come before the rescale, which divides their noise away. */
static hx_status add_term(const analysis *a, const hx_slot_vertex *sum, size_t index,
                          own_noise *own)
{
    const hx_slot_term *term = &sum->terms[index];
    const hx_slot_vertex *read = &a->circuit->vertices[term->vertex];
    inflow most = {0};
    HX_TRY(measure_inflow(sum, term, &most));
    sources at = sources_at(a, sum->height + term->is_early);
    double switches = a->precision->fewer_keys ? (double)term->steps : term->steps > 0;
    double rotated = switches * at.switching;
    double padding = a->padding[term->vertex] * a->padding[term->vertex] + rotated;
    add_rounding(at, &own->noise, most.products, read->vertex->magnitude);
    own->noise.variance +=
        sum->vertex->sum.terms.items[index].map->energy * rotated + most.pad_to_used * padding;
    own->padding += sqrt(most.pad_to_any * padding * fmax(places_in(sum) / places_in(read), 1));
    return HX_OK;
}

static hx_status add_sum(const analysis *a, const hx_slot_vertex *sum, own_noise *own)
{
    for (size_t i = 0; i < sum->vertex->sum.terms.count; i++)
        HX_TRY(add_term(a, sum, i, own));
    sources at = sources_at(a, sum->height);
    double per_halving = a->precision->fewer_keys ? 2 : 1;
    for (size_t i = 0; i < sum->parts.count; i++) {
        const hx_part *part = &sum->parts.items[i];
        size_t copies = hx_folds_early(part) ? 1 : part->period / sum->grid.period;
        own->noise.variance += part->has_early * (double)copies * at.division +
                               (double)(copies - 1) * per_halving * at.switching;
    }
    add_rounding(at, &own->noise, sum->vertex->sum.constant != NULL, 1);
    return HX_OK;
}

/* The most that it moves within `far` of 0. */
static double rise_within(const hx_polynomial *polynomial, double far, int samples)
{
    double centre = hx_polynomial_at(polynomial, 0), rise = 0;
    for (int i = -samples; i <= samples; i++)
        if (i != 0)
            rise = fmax(rise, fabs(hx_polynomial_at(polynomial, far * i / samples) - centre));
    return rise;
}

/* Unused places pass through it at 0, and what it makes of that is taken off again. */
static void add_polynomial(const analysis *a, const hx_slot_vertex *v, own_noise *own)
{
    const hx_vertex *vertex = v->vertex;
    sources at = sources_over(a, v->height, hx_operand_height(v));
    const hx_polynomial_profile *profile = hx_polynomial_profile_of(vertex->polynomial);
    double reach = profile->high - profile->low;
    own->noise.variance += profile->noise_gain * profile->noise_gain * at.division;
    own->noise.bias +=
        profile->rounding_gain * at.unit + DOUBLES * (profile->largest + profile->slope * reach);
    add_rounding(at, &own->noise, 1, 1);
    double padding = a->padding[vertex->operands[0]];
    double far = fmin(fmax(DEVIATIONS * padding, reach * 0x1p-30), reach);
    bool is_straight = far * 16 * (double)profile->degree < reach;
    own->padding =
        padding * rise_within(vertex->polynomial, far, is_straight ? 1 : RISE_SAMPLES) / far;
}

/* Its result may be lowered too. Unused places get the same error, and a bias in n of them adds up
 * as noise of sqrt(n) / DEVIATIONS times its size would. */
static void add_bootstrap(const analysis *a, const hx_slot_vertex *v, own_noise *own)
{
    const hx_bootstrap_profile *profile = hx_bootstrap_profile_of(v->bootstrapper);
    sources below = sources_over(a, v->height, a->precision->params->depth - profile->output_depth);
    own->noise.variance += profile->deviation * profile->deviation + below.division;
    own->noise.bias += profile->bias + below.unit * v->vertex->magnitude;
    own->padding += profile->bias * sqrt((double)hx_unused_places(v)) / DEVIATIONS;
}

static hx_status find_own_noise(const analysis *a, const hx_slot_vertex *v, own_noise *own)
{
    const hx_vertex *vertex = v->vertex, *all = a->circuit->graph->vertices.items;
    sources at = sources_at(a, v->height);
    if (v->lowest < v->height) {
        sources below = sources_over(a, v->lowest, v->height);
        own->noise.variance += below.division;
        own->noise.bias += below.unit * vertex->magnitude;
    }
    if (vertex->kind == HX_VERTEX_VIEW && !vertex->is_plaintext) {
        own->noise.variance += at.division;
        add_rounding(at, &own->noise, 1, 1);
    } else if (vertex->kind == HX_VERTEX_PRODUCT) {
        own->noise.variance += !v->is_deferred * at.division;
        add_rounding(sources_at(a, v->height + 1), &own->noise,
                     all[vertex->operands[1]].is_plaintext, all[vertex->operands[0]].magnitude);
        own->padding =
            DEVIATIONS * a->padding[vertex->operands[0]] * a->padding[vertex->operands[1]];
    } else if (vertex->kind == HX_VERTEX_POLYNOMIAL) {
        add_polynomial(a, v, own);
    }
    return vertex->kind == HX_VERTEX_SUM ? add_sum(a, v, own) : HX_OK;
}

/* No path leads through two views of one input, so they count as the noisier. Other vertices of one
 * value may follow each other. `fresh` has the views' part of `noise`. */
static void blame(const hx_front *front, const hx_slot_vertex *v, hx_noise own, hx_noise *noise,
                  hx_noise *fresh)
{
    const hx_blame *on = &v->vertex->blame;
    hx_range whole = front->values[on->value].range; /* of all the copies together */
    own.variance *= on->factor * on->factor * on->copies;
    own.bias *= on->factor * on->copies;
    own.bias += DOUBLES * fmax(on->factor * hx_largest_at(v), fmax(-whole.low, whole.high));
    if (v->vertex->kind == HX_VERTEX_VIEW) {
        hx_noise *most = &fresh[on->value];
        own = (hx_noise){fmax(own.variance - most->variance, 0), fmax(own.bias - most->bias, 0)};
        *most = (hx_noise){most->variance + own.variance, most->bias + own.bias};
    }
    noise[on->value].variance += own.variance;
    noise[on->value].bias += own.bias;
}

/* Unused places are computed on like any others. No range has them in it, so where a function moves
 * away from 0, their noise can grow until it overflows and spoils every slot. */
static bool strays(const analysis *a, const hx_slot_vertex *v, double padding)
{
    double room = UNUSED_MARGIN * hx_largest_at(v) + a->circuit->graph->front->max_error;
    return hx_unused_places(v) > 0 && !(DEVIATIONS * padding <= room);
}

hx_status hx_predict(const hx_slot_circuit *circuit, const hx_precision *precision, double *errors,
                     hx_prediction *out)
{
    const hx_front *front = circuit->graph->front;
    HX_LOCAL hx_noise *noise = hx_allocate(front->value_count, sizeof *noise);
    HX_LOCAL hx_noise *fresh = hx_allocate(front->value_count, sizeof *fresh);
    HX_LOCAL double *padding = hx_allocate(circuit->count, sizeof *padding);
    if (!noise || !fresh || !padding)
        return hx_failure();
    analysis a = {circuit, precision, padding};
    const hx_slot_vertex *stray = NULL;
    HX_FOR_EACH_LIVE (v, circuit) {
        own_noise own = {0};
        HX_TRY(find_own_noise(&a, v, &own));
        if (v->bootstrapper && precision->params)
            add_bootstrap(&a, v, &own);
        stray = !stray && strays(&a, v, own.padding) ? v : stray;
        if (!stray && hx_unused_places(v) > 0)
            padding[v - circuit->vertices] = hypot(own.padding, sqrt(own.noise.variance));
        blame(front, v, own.noise, noise, fresh);
    }
    HX_TRY(hx_front_predict(front, noise, DEVIATIONS, errors, out));
    if (stray && out->excess <= 1) {
        hx_id value = stray->vertex->blame.value;
        *out = (hx_prediction){INFINITY, INFINITY, value, value, .strays = true};
    }
    return HX_OK;
}

hx_status hx_refuse_stray(const char *call, const hx_front *front, const hx_prediction *prediction)
{
    return hx_fail(HX_ERROR_STATE,
                   "%s: noise grows out of range at %s, in slots that its shape leaves unused and "
                   "that start at 0; pad its axes to powers of two, or write the repeated steps as "
                   "a loop",
                   call, front->values[prediction->worst].origin);
}

double hx_largest_at(const hx_slot_vertex *v)
{
    const hx_vertex *vertex = v->vertex;
    return fmax(vertex->magnitude, vertex->polynomial
                                       ? hx_polynomial_profile_of(vertex->polynomial)->largest
                                       : hx_largest_of(vertex->sum.constant, vertex->sum.size));
}

double hx_largest_weight(const hx_slot_vertex *v)
{
    double largest = 0;
    for (size_t i = 0; i < v->vertex->sum.terms.count; i++)
        if (!v->terms[i].is_exact)
            largest = fmax(largest, v->vertex->sum.terms.items[i].map->largest);
    return largest;
}
