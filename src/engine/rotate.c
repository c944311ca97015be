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
        hx_keys_find(CALL, keys, names, named, hx_device_for_keys(ciphertext), operands + 1) !=
            HX_OK)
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

/* Takes a value the rest of a composed way, one key at a time. */
static hx_status continue_by(hx_engine *engine, hx_value **value, int rest, const hx_keys *keys)
{
    for (int hop; (rest = hx_normal_step(engine->params, rest)) != 0; rest -= hop) {
        HX_TRY(hx_keys_first_hops(CALL, keys, (*value)->state.depth, &rest, 1, &hop));
        HX_AUTO hx_values *next = rotate_directly(engine, *value, &hop, 1, keys);
        if (!next)
            return hx_failure();
        hx_release(*value);
        *value = hx_take(&next->items[0]);
    }
    return HX_OK;
}

hx_values *hx_rotate_hoisted(hx_engine *engine, const hx_value *ciphertext, const int *steps,
                             size_t count, const hx_keys *keys)
{
    if (!hx_check(CALL, engine, &hx_engine_class) || !hx_check(CALL, ciphertext, &hx_value_class) ||
        !hx_check_pointer(CALL, "the list of steps", steps) ||
        !hx_check(CALL, keys, &hx_keys_class))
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
        if (continue_by(engine, &results->items[i], normal[i] - hops[i], keys) != HX_OK)
            return NULL;
    return hx_take(&results);
}

hx_value *hx_rotate(hx_engine *engine, const hx_value *ciphertext, int step, const hx_keys *keys)
{
    HX_AUTO hx_values *results = hx_rotate_hoisted(engine, ciphertext, &step, 1, keys);
    return results ? hx_take(&results->items[0]) : NULL;
}
