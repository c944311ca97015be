/* Baby steps of each input, products summed for each giant step, and the giant steps. */
#include "circuits/linear.h"
#include "circuits/scales.h"
#include "engine/rotated_products.h"
#include "values/keys.h"

#include <stdlib.h>

#define CALL "apply_transform"

typedef struct application {
    hx_engine *engine;
    const hx_keys *keys;
    const hx_linear_transform *t;
    const hx_encoded_transform *encoded;
    const hx_value *const *inputs;
    hx_values *babies; /* one for each of the transform's */
} application;

/* Some neighbouring diagonals. */
typedef struct span {
    size_t first, end;
} span;

static hx_status check_operands(const hx_engine *engine, const hx_value *const *inputs,
                                size_t count, const hx_encoded_transform *encoded,
                                const hx_keys *keys)
{
    const hx_transform_encoding *wanted = &encoded->encoding;
    if (count != encoded->transform->profile.inputs)
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": the transform takes %zu ciphertexts, and was given %zu; pass them "
                            "all to hx_apply_transform_blocks",
                       encoded->transform->profile.inputs, count);
    for (size_t i = 0; i < count; i++) {
        HX_TRY(hx_check_circuit_operand(CALL, engine, inputs[i], keys, 0));
        const hx_state *state = &inputs[i]->state;
        if (state->params != encoded->params->id)
            return hx_fail(HX_ERROR_STATE, CALL ": the transform was encoded for other parameters");
        if (state->depth != wanted->depth || !hx_scales_equal(state->scale, wanted->input_scale))
            return hx_fail(HX_ERROR_STATE,
                           CALL ": input %zu is at depth %u and scale %.17g, and the transform was "
                                "encoded for depth %u and scale %.17g; encode it for that input, "
                                "or use hx_to_depth",
                           i, state->depth, state->scale, wanted->depth, wanted->input_scale);
    }
    return HX_OK;
}

static hx_status check_keys(const hx_params *params, const hx_transform_profile *profile,
                            const hx_keys *keys)
{
    HX_LOCAL hx_key_name *names = hx_allocate(profile->step_count, sizeof *names);
    HX_LOCAL const hx_value **found = hx_allocate(profile->step_count, sizeof(hx_value *));
    if (!names || !found)
        return hx_failure();
    for (size_t i = 0; i < profile->step_count; i++)
        names[i] = (hx_key_name){HX_ROTATION_KEY, hx_normal_step(params, profile->steps[i])};
    return hx_keys_find(CALL, keys, names, profile->step_count, NULL, found);
}

static hx_value *rotate(const application *a, const hx_value *x, int step)
{
    return hx_rotate(a->engine, x, hx_shortest_step(step, a->t->period), a->keys);
}

/* `steps` are all those of one input. */
static hx_status rotate_input(const application *a, const hx_end_step *steps, size_t count,
                              hx_value **rotated)
{
    const hx_value *input = a->inputs[steps->end];
    if (a->t->options.fewer_keys) {
        for (size_t i = 0; i < count; i++)
            rotated[i] = i == 0 ? rotate(a, input, steps[0].step)
                                : rotate(a, rotated[i - 1], steps[i].step - steps[i - 1].step);
        return rotated[count - 1] ? HX_OK : hx_failure();
    }
    HX_LOCAL int *list = hx_allocate(count, sizeof *list);
    for (size_t i = 0; list && i < count; i++)
        list[i] = steps[i].step;
    HX_AUTO hx_values *all =
        list ? hx_rotate_hoisted(a->engine, input, list, count, a->keys) : NULL;
    for (size_t i = 0; all && i < count; i++)
        rotated[i] = hx_take(&all->items[i]);
    return all ? HX_OK : hx_failure();
}

static hx_status take_baby_steps(const application *a)
{
    const hx_end_step *steps = a->t->babies.items;
    for (size_t first = 0, end = 1; first < a->t->babies.count; end++) {
        if (end < a->t->babies.count && steps[end].end == steps[first].end)
            continue;
        HX_TRY(rotate_input(a, steps + first, end - first, a->babies->items + first));
        first = end;
    }
    return HX_OK;
}

static hx_value *sum_products(const application *a, span group)
{
    HX_LOCAL const hx_value **factors = hx_allocate(group.end - group.first, sizeof(hx_value *));
    if (!factors)
        return NULL;
    for (size_t i = group.first; i < group.end; i++) {
        const hx_stored_diagonal *d = &a->t->diagonals.items[i];
        const hx_end_step *baby = bsearch(&(hx_end_step){d->input, d->baby}, a->t->babies.items,
                                          a->t->babies.count, sizeof *baby, hx_compare_end_steps);
        factors[i - group.first] = a->babies->items[baby - a->t->babies.items];
    }
    return hx_sum_plain_products(a->engine, factors,
                                 hx_values_items(a->encoded->plaintexts) + group.first,
                                 group.end - group.first);
}

/* Horner's rule, with a rotation in place of the product. */
static hx_value *chain_giant_steps(const application *a, hx_value *const *sums, const int *steps,
                                   size_t count)
{
    HX_AUTO hx_value *total = hx_retain(sums[count - 1]);
    for (size_t i = count - 1; i > 0; i--) {
        HX_AUTO hx_value *moved = rotate(a, total, steps[i] - steps[i - 1]);
        hx_release(total);
        total = hx_add(a->engine, moved, sums[i - 1]);
    }
    return rotate(a, total, steps[0]);
}

static hx_value *take_giant_steps(const application *a, span own)
{
    const hx_stored_diagonal *d = a->t->diagonals.items;
    HX_AUTO hx_values *sums = hx_values_create(own.end - own.first);
    HX_LOCAL int *steps = hx_allocate(own.end - own.first, sizeof *steps);
    if (!sums || !steps)
        return NULL;
    size_t count = 0;
    for (span group = {own.first, own.first + 1}; group.first < own.end; group.end++) {
        if (group.end < own.end && d[group.end].giant == d[group.first].giant)
            continue;
        steps[count] = d[group.first].giant;
        sums->items[count] = sum_products(a, group);
        if (!sums->items[count++])
            return NULL;
        group.first = group.end;
    }
    return a->t->options.fewer_keys
               ? chain_giant_steps(a, sums->items, steps, count)
               : hx_sum_rotations(a->engine, hx_values_items(sums), steps, count, a->keys);
}

/* One operation for each input. */
static hx_value *hoist_twice(const application *a, span own, bool rescale)
{
    const hx_stored_diagonal *d = a->t->diagonals.items;
    HX_LOCAL hx_rotated_product *terms = hx_allocate(own.end - own.first, sizeof *terms);
    HX_AUTO hx_values *blocks = hx_values_create(a->t->profile.inputs);
    if (!terms || !blocks)
        return NULL;
    size_t count = 0, made = 0;
    for (size_t i = own.first; i < own.end; i++) {
        terms[count++] =
            (hx_rotated_product){a->encoded->plaintexts->items[i], d[i].baby, d[i].giant};
        if (i + 1 < own.end && d[i + 1].input == d[i].input)
            continue;
        blocks->items[made] = hx_sum_rotated_products(a->engine, a->inputs[d[i].input], terms,
                                                      count, rescale, a->keys);
        if (!blocks->items[made++])
            return NULL;
        count = 0;
    }
    return made == 1 ? hx_take(&blocks->items[0])
                     : hx_sum(a->engine, hx_values_items(blocks), made);
}

static hx_value *fold(const application *a, const hx_value *x, hx_fold round)
{
    const hx_value *copies[HX_MAX_FOLD_TERMS];
    int steps[HX_MAX_FOLD_TERMS];
    for (int k = 0; k < round.terms; k++) {
        copies[k] = x;
        steps[k] = hx_shortest_step(k * round.step, a->t->period);
    }
    return hx_sum_rotations(a->engine, copies, steps, (size_t)round.terms, a->keys);
}

static hx_value *output_of(const application *a, span own)
{
    const hx_transform_encoding *o = &a->encoded->encoding;
    double wide = hx_scale_before_rescale(a->engine->params, o->depth, o->output_scale);
    bool is_zero = own.first == own.end, twice = a->t->options.double_hoisting;
    /* With nothing between them, the division by P and the rescale share a lift. */
    bool at_once =
        twice && !is_zero && !o->unrescaled && a->t->fold_count == 0 && a->t->profile.inputs == 1;
    HX_AUTO hx_value *sum = is_zero ? hx_multiply_to_scale(a->engine, a->inputs[0], 0, wide)
                            : twice ? hoist_twice(a, own, at_once)
                                    : take_giant_steps(a, own);
    for (size_t i = 0; !is_zero && i < a->t->fold_count; i++) {
        HX_AUTO hx_value *before = hx_take(&sum);
        sum = fold(a, before, a->t->folds[i]);
    }
    if (o->unrescaled)
        return hx_settle_scale(a->engine, sum, wide);
    HX_AUTO hx_value *rescaled = at_once ? hx_take(&sum) : hx_rescale(a->engine, sum);
    return hx_settle_scale(a->engine, rescaled, o->output_scale);
}

hx_values *hx_apply_transform_blocks(hx_engine *engine, const hx_value *const *ciphertexts,
                                     size_t count, const hx_encoded_transform *transform,
                                     const hx_keys *keys)
{
    if (!hx_check(CALL, transform, &hx_encoded_transform_class) ||
        !hx_check_pointer(CALL, "the list of ciphertexts", ciphertexts) ||
        check_operands(engine, ciphertexts, count, transform, keys) != HX_OK ||
        check_keys(transform->params, &transform->transform->profile, keys) != HX_OK)
        return NULL;
    const hx_linear_transform *t = transform->transform;
    HX_AUTO hx_values *babies = hx_values_create(t->babies.count);
    HX_AUTO hx_values *outputs = hx_values_create(t->profile.outputs);
    application a = {engine, keys, t, transform, ciphertexts, babies};
    if (!babies || !outputs || (!t->options.double_hoisting && take_baby_steps(&a) != HX_OK))
        return NULL;
    span own = {0, 0};
    for (size_t output = 0; output < outputs->count; output++) {
        own.first = own.end;
        while (own.end < t->diagonals.count && t->diagonals.items[own.end].output == output)
            own.end++;
        outputs->items[output] = output_of(&a, own);
        if (!outputs->items[output])
            return NULL;
    }
    return hx_take(&outputs);
}

hx_value *hx_apply_transform(hx_engine *engine, const hx_value *ciphertext,
                             const hx_encoded_transform *transform, const hx_keys *keys)
{
    if (!hx_check(CALL, transform, &hx_encoded_transform_class))
        return NULL;
    if (transform->transform->profile.outputs != 1)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            CALL ": the transform gives %zu ciphertexts; use "
                                 "hx_apply_transform_blocks",
                            transform->transform->profile.outputs);
    HX_AUTO hx_values *outputs = hx_apply_transform_blocks(engine, &ciphertext, 1, transform, keys);
    return outputs ? hx_take(&outputs->items[0]) : NULL;
}
