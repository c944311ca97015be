/* The keys and the memory that a bootstrap needs. */
#include "circuits/bootstrap/bootstrapper.h"

#include "base/text.h"
#include "circuits/linear.h"
#include "engine/engine.h"
#include "engine/keygen.h"
#include "ops/rules.h"
#include "values/inventory.h"

static bool need(hx_bootstrapper *b, hx_kind kind, int step, unsigned depth)
{
    step = hx_normal_step(b->params, step);
    for (hx_key_need *key = b->keys.items; key && key < b->keys.items + b->keys.count; key++)
        if (key->kind == kind && key->step == step) {
            key->depth = HX_MIN(key->depth, depth);
            return true;
        }
    return hx_append(&b->keys, ((hx_key_need){kind, step, depth}));
}

static hx_status need_trace(hx_bootstrapper *b)
{
    for (size_t step = b->options.slots; step < b->params->n / 2; step *= hx_trace_terms(b, step))
        for (size_t k = 1; k < hx_trace_terms(b, step); k++) {
            if (!need(b, HX_ROTATION_KEY, (int)(k * step), 0))
                return hx_failure();
            b->profile.key_switches++;
        }
    return HX_OK;
}

static hx_status need_transform(hx_bootstrapper *b, const hx_fourier *f)
{
    const hx_params *params = b->params;
    for (unsigned i = 0; i < HX_TRANSFORM_DEPTHS; i++) {
        const hx_transform_profile *p = &f->factors[i]->profile;
        for (size_t s = 0; s < p->step_count; s++)
            if (!need(b, HX_ROTATION_KEY, p->steps[s], f->depth + i))
                return hx_failure();
        size_t rows = hx_basis_count(params->levels[f->depth + i].primes) +
                      f->factors[i]->options.double_hoisting * hx_basis_count(params->special);
        b->profile.diagonal_bytes += rows * 2 * p->stored_slots * params->word_bits / 8;
        b->profile.key_switches += p->baby_steps + p->giant_steps;
    }
    return HX_OK;
}

hx_status hx_list_needs(hx_bootstrapper *b)
{
    hx_bootstrap_profile *p = &b->profile;
    HX_TRY(need_trace(b));
    HX_TRY(need_transform(b, &b->to_slots));
    HX_TRY(need_transform(b, &b->to_coefficients));
    if (!need(b, HX_RAISING_KEY, 0, 0) || !need(b, HX_CONJUGATION_KEY, 0, p->reduction.depth) ||
        !need(b, HX_RELINEARIZATION_KEY, 0, p->reduction.depth))
        return hx_failure();
    hx_sort_key_needs(b->keys.items, b->keys.count);
    p->keys = b->keys.items;
    p->key_count = b->keys.count;
    for (const hx_key_need *key = p->keys; key < p->keys + p->key_count; key++) {
        hx_state state = {0};
        hx_set_key_layout(&state, b->params, key->kind, key->step, key->depth);
        p->key_bytes += hx_row_bytes(b->params) * hx_basis_count(state.primes) * state.components;
    }

    size_t products = 1 + hx_polynomial_profile_of(b->reduction.series)->relinearizations +
                      HX_DOUBLINGS + (b->reduction.corrects ? HX_CORRECTION_DEPTHS : 0);
    size_t passes = b->options.iterated ? 2 : 1, conjugations = b->options.real ? 3 : 1;
    p->reductions = passes * hx_reductions_in_pass(b);
    p->key_switches = passes * (p->key_switches + 2 + conjugations) + p->reductions * products;
    return HX_OK;
}

hx_status hx_check_bootstrap_keys(const char *call, const hx_bootstrapper *b, const hx_keys *keys)
{
    HX_AUTO hx_text *lacking = NULL;
    for (const hx_key_need *key = b->keys.items; key < b->keys.items + b->keys.count; key++) {
        const hx_held_key *held = hx_keys_lookup(keys, (hx_key_name){key->kind, key->step});
        if (held && held->key->state.depth <= key->depth)
            continue;
        hx_print(lacking, "%s", ", ");
        lacking = lacking ? lacking : hx_text_create();
        if (!lacking)
            return hx_failure();
        if (key->kind == HX_ROTATION_KEY)
            hx_print(lacking, "rotation %d", key->step);
        else
            hx_print(lacking, "the %s", hx_kind_name(key->kind));
        if (held)
            hx_print(lacking, " for depth %u", key->depth);
    }
    return lacking ? hx_fail(HX_ERROR_MISSING_KEY,
                             "%s: keys are missing, so merge in those of hx_bootstrap_keys: %s",
                             call, hx_text_so_far(lacking))
                   : HX_OK;
}

hx_keys *hx_bootstrap_keys(hx_engine *engine, const hx_bootstrapper *bootstrapper,
                           const hx_key *secret)
{
    const char *call = "bootstrap_keys";
    if (hx_check_bootstrapper(call, engine, bootstrapper) != HX_OK ||
        !hx_check(call, secret, &hx_key_class))
        return NULL;
    HX_AUTO hx_values *owner = hx_values_create(bootstrapper->keys.count);
    HX_LOCAL const hx_key **keys = hx_allocate(bootstrapper->keys.count, sizeof(hx_key *));
    if (!owner || !keys)
        return NULL;
    for (size_t i = 0; i < owner->count; i++) {
        hx_key *key = hx_make_needed_key(engine, &bootstrapper->keys.items[i], secret);
        if (!key)
            return NULL;
        keys[i] = key;
        owner->items[i] = &key->value;
    }
    return hx_keys_create(keys, owner->count);
}
