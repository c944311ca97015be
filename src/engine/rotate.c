/* Rotations, and the keys that they need. */
#include "engine/engine.h"
#include "values/keys.h"

hx_values *hx_rotate_hoisted(hx_engine *engine, const hx_value *ciphertext, const int *steps,
                             size_t count, const hx_keys *keys)
{
    if (!hx_check("rotate", engine, &hx_engine_class) ||
        !hx_check("rotate", ciphertext, &hx_value_class) ||
        !hx_check_pointer("rotate", "the list of steps", steps) ||
        !hx_check("rotate", keys, &hx_keys_class))
        return NULL;
    HX_LOCAL hx_key_name *moving = hx_allocate(count, sizeof *moving);
    if (!moving)
        return NULL;
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        moving[moved] = (hx_key_name){HX_ROTATION_KEY, hx_normal_step(engine->params, steps[i])};
        moved += moving[moved].step != 0;
    }
    HX_LOCAL const hx_value **operands = hx_allocate(moved + 1, sizeof(hx_value *));
    HX_AUTO hx_values *results = hx_values_create(count);
    if (!operands || !results ||
        hx_keys_find("rotate", keys, moving, moved, NULL, operands + 1) != HX_OK)
        return NULL;
    operands[0] = ciphertext;
    HX_AUTO hx_values *rotated = hx_dispatch(
        engine, &(hx_op){.def = &hx_op_ckks_rotate, .operand_count = moved + 1}, operands);
    if (!rotated)
        return NULL;
    for (size_t i = count; i-- > 0;)
        results->items[i] = hx_normal_step(engine->params, steps[i]) != 0
                                ? hx_retain(rotated->items[--moved])
                                : hx_retain(ciphertext);
    return hx_take(&results);
}

hx_value *hx_rotate(hx_engine *engine, const hx_value *ciphertext, int step, const hx_keys *keys)
{
    HX_AUTO hx_values *results = hx_rotate_hoisted(engine, ciphertext, &step, 1, keys);
    return results ? hx_retain(results->items[0]) : NULL;
}
