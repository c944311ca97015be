/* Rotations, and the keys that they need. */
#include "engine/engine.h"
#include "values/keys.h"

#define CALL "rotate"

static size_t place_of(int step, const hx_key_name *names, size_t count)
{
    size_t place = 0;
    while (place < count && names[place].step != step)
        place++;
    return place;
}

/* One operation, with a key for each distinct step that moves the slots. Steps are normal. */
static hx_values *rotate_directly(hx_engine *engine, const hx_value *ciphertext, const int *steps,
                                  size_t count, const hx_keys *keys)
{
    HX_LOCAL hx_key_name *names = hx_allocate(count, sizeof *names);
    if (!names)
        return NULL;
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        if (steps[i] != 0 && place_of(steps[i], names, named) == named)
            names[named++] = (hx_key_name){HX_ROTATION_KEY, steps[i]};
    HX_LOCAL const hx_value **operands = hx_allocate(named + 1, sizeof(hx_value *));
    HX_AUTO hx_values *results = hx_values_create(count);
    if (!operands || !results ||
        hx_keys_find(CALL, keys, names, named, hx_placement(ciphertext), operands + 1) != HX_OK)
        return NULL;
    operands[0] = ciphertext;
    HX_AUTO hx_values *rotated = hx_dispatch(
        engine, &(hx_op){.def = &hx_op_ckks_rotate, .operand_count = named + 1}, operands);
    if (!rotated)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        results->items[i] = hx_value_share(
            steps[i] == 0 ? ciphertext : rotated->items[place_of(steps[i], names, named)]);
        if (!results->items[i])
            return NULL;
    }
    return hx_take(&results);
}

/* Replaces a value by its rotation, one key at a time: the step's own, or those that compose it. */
static hx_status advance(hx_engine *engine, hx_value **value, int step, const hx_keys *keys)
{
    hx_key_name hop = {HX_ROTATION_KEY, 0};
    for (; (step = hx_normal_step(engine->params, step)) != 0; step -= hop.step) {
        const hx_value *operands[2] = {*value};
        HX_TRY(hx_keys_first_hops(CALL, keys, (*value)->state.depth, &step, 1, &hop.step));
        HX_TRY(hx_keys_find(CALL, keys, &hop, 1, hx_placement(*value), &operands[1]));
        *value = hx_dispatch_one(engine, &hx_op_ckks_rotate, operands, 2, NULL);
        hx_release(operands[0]);
        if (!*value)
            return hx_failure();
    }
    return HX_OK;
}

static bool check_handles(const hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    return hx_check(CALL, engine, &hx_engine_class) &&
           hx_check(CALL, ciphertext, &hx_value_class) && hx_check(CALL, keys, &hx_keys_class);
}

hx_values *hx_rotate_hoisted(hx_engine *engine, const hx_value *ciphertext, const int *steps,
                             size_t count, const hx_keys *keys)
{
    if (!check_handles(engine, ciphertext, keys) ||
        !hx_check_pointer(CALL, "the list of steps", steps))
        return NULL;
    HX_LOCAL int *normal = hx_allocate(count, sizeof *normal);
    HX_LOCAL int *hops = hx_allocate(count, sizeof *hops);
    if (!normal || !hops)
        return NULL;
    for (size_t i = 0; i < count; i++)
        normal[i] = hx_normal_step(engine->params, steps[i]);
    if (hx_keys_first_hops(CALL, keys, ciphertext->state.depth, normal, count, hops) != HX_OK)
        return NULL;
    HX_AUTO hx_values *results = rotate_directly(engine, ciphertext, hops, count, keys);
    for (size_t i = 0; results && i < count; i++)
        if (advance(engine, &results->items[i], normal[i] - hops[i], keys) != HX_OK)
            return NULL;
    return hx_take(&results);
}

hx_value *hx_rotate(hx_engine *engine, const hx_value *ciphertext, int step, const hx_keys *keys)
{
    if (!check_handles(engine, ciphertext, keys))
        return NULL;
    if (hx_normal_step(engine->params, step) == 0) {
        HX_AUTO hx_values *same = rotate_directly(engine, ciphertext, (int[]){0}, 1, keys);
        return same ? hx_take(&same->items[0]) : NULL;
    }
    HX_AUTO hx_value *value = hx_retain(ciphertext); /* until the first hop replaces it */
    return advance(engine, &value, step, keys) == HX_OK ? hx_take(&value) : NULL;
}
