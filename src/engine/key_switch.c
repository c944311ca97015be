/* The public calls that switch keys; single and hoisted rotations are in rotate.c. */
#include "engine/engine.h"
#include "values/keys.h"

/* `operands` has room for the key after its `count` values. */
static hx_value *with_key(hx_engine *engine, const hx_op_def *def, const hx_value **operands,
                          size_t count, const hx_keys *keys, hx_kind kind)
{
    const char *call = hx_op_short_name(def);
    if (!hx_check_operands(engine, def, operands, count) || !hx_check(call, keys, &hx_keys_class) ||
        hx_keys_find(call, keys, &(hx_key_name){kind, 0}, 1, hx_placement(operands[0]),
                     &operands[count]) != HX_OK)
        return NULL;
    return hx_dispatch_one(engine, def, operands, count + 1, NULL);
}

hx_value *hx_relinearize(hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    const hx_value *operands[2] = {ciphertext};
    return with_key(engine, &hx_op_ckks_relinearize, operands, 1, keys, HX_RELINEARIZATION_KEY);
}

hx_value *hx_relinearize_rescale(hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    const hx_value *operands[2] = {ciphertext};
    return with_key(engine, &hx_op_ckks_relinearize_rescale, operands, 1, keys,
                    HX_RELINEARIZATION_KEY);
}

hx_value *hx_conjugate(hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    const hx_value *operands[2] = {ciphertext};
    return with_key(engine, &hx_op_ckks_conjugate, operands, 1, keys, HX_CONJUGATION_KEY);
}

hx_value *hx_raise_modulus(hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    const hx_value *operands[2] = {ciphertext};
    return with_key(engine, &hx_op_ckks_raise_modulus, operands, 1, keys, HX_RAISING_KEY);
}

hx_value *hx_multiply_relinearize_rescale(hx_engine *engine, const hx_value *a, const hx_value *b,
                                          const hx_keys *keys)
{
    const hx_value *operands[3] = {a, b};
    return with_key(engine, &hx_op_ckks_multiply_relinearize_rescale, operands, 2, keys,
                    HX_RELINEARIZATION_KEY);
}

hx_value *hx_switch_key(hx_engine *engine, const hx_value *ciphertext, const hx_key *key)
{
    if (!hx_check_operands(engine, &hx_op_ckks_switch_key, &ciphertext, 1) ||
        !hx_check("switch_key", key, &hx_key_class))
        return NULL;
    return hx_dispatch_one(engine, &hx_op_ckks_switch_key,
                           (const hx_value *[]){ciphertext, &key->value}, 2, NULL);
}

/* The terms that move, as one operation. `found` has their keys. */
static hx_value *sum_moving(hx_engine *engine, const hx_value *const *ciphertexts,
                            const hx_value *const *found, size_t count)
{
    HX_LOCAL const hx_value **operands = hx_allocate(count, 2 * sizeof(hx_value *));
    size_t length = 0;
    for (size_t i = 0; operands && i < count; i++) {
        if (i == 0 || ciphertexts[i] != ciphertexts[i - 1])
            operands[length++] = ciphertexts[i];
        operands[length++] = found[i];
    }
    return operands ? hx_dispatch_one(engine, &hx_op_ckks_sum_rotations, operands, length, NULL)
                    : NULL;
}

hx_value *hx_sum_rotations(hx_engine *engine, const hx_value *const *ciphertexts, const int *steps,
                           size_t count, const hx_keys *keys)
{
    const char *call = "sum_rotations";
    if (!hx_check_operands(engine, &hx_op_ckks_sum_rotations, ciphertexts, count) ||
        !hx_check_pointer(call, "the list of steps", steps) ||
        !hx_check(call, keys, &hx_keys_class))
        return NULL;
    HX_LOCAL const hx_value **moving = hx_allocate(count, sizeof(hx_value *));
    HX_LOCAL const hx_value **found = hx_allocate(count, sizeof(hx_value *));
    HX_LOCAL const hx_value **addends = hx_allocate(count, sizeof(hx_value *));
    HX_LOCAL hx_key_name *names = hx_allocate(count, sizeof *names);
    if (!moving || !found || !addends || !names)
        return NULL;
    size_t moved = 0, kept = 0, place = 0; /* the moving terms' sum stands where the first did */
    for (size_t i = 0; i < count; i++) {
        names[moved] = (hx_key_name){HX_ROTATION_KEY, hx_normal_step(engine->params, steps[i])};
        if (names[moved].step == 0) {
            addends[kept++] = ciphertexts[i];
            continue;
        }
        if (moved == 0)
            place = kept++;
        moving[moved++] = ciphertexts[i];
    }
    if (moved == 0)
        return hx_sum(engine, addends, count);
    if (hx_keys_find(call, keys, names, moved, hx_placement(moving[0]), found) != HX_OK)
        return NULL;
    HX_AUTO hx_value *rotated = sum_moving(engine, moving, found, moved);
    if (moved == count)
        return hx_take(&rotated);
    addends[place] = rotated;
    return hx_sum(engine, addends, kept);
}
