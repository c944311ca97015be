/* A polynomial's schedule on a ciphertext. The basis elements' scales follow from the operand's.
 * Those of the cofactors follow, from the result down, from the sums that they must fit. */
#include "circuits/polynomial.h"
#include "circuits/scales.h"
#include "values/keys.h"

#include <math.h>

#define CALL "apply_polynomial"

/* How far below all that the caller chose an intermediate scale may fall. */
#define LARGEST_LOSS 256

typedef struct evaluation {
    hx_engine *engine;
    const hx_keys *keys;
    const hx_partial_sum *sums;
    const hx_value *operand;
    double least_scale; /* of the operand and the result */
    unsigned levels;
    hx_values *known; /* of each sum but the cofactors, at each level that it has been asked for */
} evaluation;

static hx_value *evaluate(evaluation *e, size_t index, double scale);

static unsigned depth_of(const evaluation *e, unsigned level)
{
    return e->operand->state.depth + level;
}

static double default_scale(const evaluation *e, unsigned level)
{
    return e->engine->params->levels[depth_of(e, level)].scale;
}

static hx_value **place_of(const evaluation *e, size_t index, unsigned level)
{
    return &e->known->items[index * e->levels + level];
}

/* Borrowed. */
static const hx_value *at_level(evaluation *e, size_t index, unsigned level)
{
    hx_value **place = place_of(e, index, level);
    unsigned own = e->sums[index].level;
    if (!*place && level > own)
        *place = hx_bring_down(e->engine, at_level(e, index, own), depth_of(e, level));
    else if (!*place)
        *place = index == 0 ? hx_value_share(e->operand) : evaluate(e, index, 0);
    return *place;
}

/* Takes the term over. False if it is NULL, or cannot be added. */
static bool accumulate(const evaluation *e, hx_value **total, hx_value *term)
{
    HX_AUTO hx_value *owned = term;
    HX_AUTO hx_value *before = hx_take(total);
    *total = before ? hx_add(e->engine, before, owned) : hx_take(&owned);
    return *total != NULL;
}

/* With a cofactor it has this scale, and otherwise whichever comes out. */
static hx_value *product_of(evaluation *e, hx_polynomial_term term, unsigned level, double scale)
{
    const hx_value *b = at_level(e, term.b, level);
    if (!b)
        return NULL;
    if (e->sums[term.a].is_cofactor) {
        HX_AUTO hx_value *cofactor = evaluate(e, term.a, scale / b->state.scale);
        return hx_multiply(e->engine, cofactor, b);
    }
    HX_AUTO hx_value *product = term.a == term.b
                                    ? hx_square(e->engine, b)
                                    : hx_multiply(e->engine, at_level(e, term.a, level), b);
    return term.coefficient == 1
               ? hx_take(&product)
               : hx_multiply_integer(e->engine, product, (int64_t)term.coefficient);
}

/* Where to add the terms with scalars: one level above the sum if they get there for nothing, and
 * otherwise where the last of them is born, so that one division moves them all. */
static hx_status choose_level(evaluation *e, const hx_partial_sum *sum, unsigned *level)
{
    unsigned target = sum->level - 1, latest = 0;
    bool free = true;
    for (size_t t = 0; t < sum->terms.count; t++) {
        hx_polynomial_term term = sum->terms.items[t];
        if (term.b != HX_NO_FACTOR)
            continue;
        const hx_value *x = at_level(e, term.a, e->sums[term.a].level);
        if (!x)
            return hx_failure();
        latest = HX_MAX(latest, e->sums[term.a].level);
        free &= *place_of(e, term.a, target) || hx_comes_down_freely(x, depth_of(e, target));
    }
    *level = free ? target : latest;
    return HX_OK;
}

static bool add_scalar_terms(evaluation *e, const hx_partial_sum *sum, double scale,
                             hx_value **total)
{
    unsigned target = sum->level - 1, level;
    if (choose_level(e, sum, &level) != HX_OK)
        return false;
    double own = level == target ? scale
                                 : hx_scale_leading_to(e->engine->params, depth_of(e, level),
                                                       pow(default_scale(e, level), 2),
                                                       depth_of(e, target), scale);
    HX_AUTO hx_value *part = NULL;
    for (size_t t = 0; t < sum->terms.count; t++) {
        hx_polynomial_term term = sum->terms.items[t];
        if (term.b == HX_NO_FACTOR &&
            !accumulate(
                e, &part,
                hx_multiply_to_scale(e->engine, at_level(e, term.a, level), term.coefficient, own)))
            return false;
    }
    return !part ||
           accumulate(e, total,
                      level == target ? hx_take(&part)
                                      : hx_to_depth(e->engine, part, depth_of(e, target), scale));
}

static hx_value *plus_constant(const evaluation *e, const hx_value *x, double constant)
{
    return x && constant == 0 ? hx_value_share(x) : hx_add_scalar(e->engine, x, constant);
}

/* A stated scale is that of a constant polynomial, whose product is 0 at any scale. */
static hx_value *evaluate_exactly(const evaluation *e, const hx_partial_sum *sum, double scale)
{
    int64_t integer = (int64_t)sum->terms.items[0].coefficient;
    HX_AUTO hx_value *product = integer == 1 ? hx_value_share(e->operand)
                                             : hx_multiply_integer(e->engine, e->operand, integer);
    HX_AUTO hx_value *scaled =
        hx_settle_scale(e->engine, product, scale == 0 ? e->operand->state.scale : scale);
    return plus_constant(e, scaled, sum->constant);
}

static bool keeps_precision(const evaluation *e, unsigned level, double scale)
{
    return scale * LARGEST_LOSS >= fmin(e->least_scale, default_scale(e, level)) ||
           hx_fail_false(HX_ERROR_STATE,
                         CALL ": the operand's scale is 2^%.2f where the default is 2^%.2f, so an "
                              "intermediate scale would fall to 2^%.1f; bring the operand to a "
                              "default scale with hx_to_depth",
                         log2(e->operand->state.scale), log2(default_scale(e, 0)), log2(scale));
}

/* A scale of 0 leaves it to the sum's product, or else to the default. */
static hx_value *evaluate(evaluation *e, size_t index, double scale)
{
    const hx_partial_sum *sum = &e->sums[index];
    if (sum->level == 0)
        return evaluate_exactly(e, sum, scale);
    unsigned level = sum->level - 1;
    double divisor = hx_scale_before_rescale(e->engine->params, depth_of(e, level), 1);
    double wide = divisor * (scale == 0 ? default_scale(e, sum->level) : scale);
    HX_AUTO hx_value *total = NULL;
    for (size_t t = 0; t < sum->terms.count; t++)
        if (sum->terms.items[t].b != HX_NO_FACTOR &&
            !accumulate(e, &total, product_of(e, sum->terms.items[t], level, wide)))
            return NULL;
    bool has_products = total != NULL;
    wide = has_products ? total->state.scale : wide;
    if (!keeps_precision(e, sum->level, wide / divisor) || !add_scalar_terms(e, sum, wide, &total))
        return NULL;
    HX_AUTO hx_value *whole = plus_constant(e, total, sum->constant);
    return has_products ? hx_relinearize_rescale(e->engine, whole, e->keys)
                        : hx_rescale(e->engine, whole);
}

hx_value *hx_apply_polynomial(hx_engine *engine, const hx_value *ciphertext,
                              const hx_polynomial *polynomial, double scale, const hx_keys *keys)
{
    if (!hx_check(CALL, polynomial, &hx_polynomial_class))
        return NULL;
    unsigned depth = polynomial->profile.depth;
    const hx_value *key;
    if (hx_check_circuit_operand(CALL, engine, ciphertext, keys, depth) != HX_OK ||
        hx_resolve_scale(CALL, engine->params, ciphertext->state.depth + depth, &scale) != HX_OK ||
        hx_keys_find(CALL, keys, &(hx_key_name){HX_RELINEARIZATION_KEY, 0},
                     polynomial->profile.products > 0, NULL, &key) != HX_OK)
        return NULL;
    HX_AUTO hx_values *known = hx_values_create(polynomial->sums.count * (depth + 1));
    if (!known)
        return NULL;
    evaluation e = {.engine = engine,
                    .keys = keys,
                    .sums = polynomial->sums.items,
                    .operand = ciphertext,
                    .least_scale = fmin(scale, ciphertext->state.scale),
                    .levels = depth + 1,
                    .known = known};
    HX_AUTO hx_value *result = evaluate(&e, polynomial->sums.count - 1, scale);
    return hx_settle_scale(engine, result, scale);
}
