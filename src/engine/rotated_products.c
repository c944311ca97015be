#include "engine/rotated_products.h"

#include "values/keys.h"

/* The key for a step, or the ciphertext itself if the step moves nothing. */
static hx_status find_factor(const hx_value *ciphertext, int step, const hx_keys *keys,
                             const hx_value **found)
{
    hx_key_name name = {HX_ROTATION_KEY, hx_normal_step(ciphertext->params, step)};
    *found = ciphertext;
    return hx_keys_find("sum_rotated_products", keys, &name, name.step != 0,
                        hx_placement(ciphertext), found);
}

hx_value *hx_sum_rotated_products(hx_engine *engine, const hx_value *ciphertext,
                                  const hx_rotated_product *terms, size_t count, bool rescale,
                                  const hx_keys *keys)
{
    HX_LOCAL const hx_value **operands = hx_allocate(1 + 3 * count, sizeof(hx_value *));
    if (!operands)
        return NULL;
    size_t length = 0;
    operands[length++] = ciphertext;
    /* No key ends the terms without a giant step, so they come last. */
    for (size_t round = 0; round < 2; round++)
        for (size_t i = 0; i < count; i++) {
            bool moves = hx_normal_step(engine->params, terms[i].giant) != 0;
            bool ends = moves && (i + 1 == count || terms[i + 1].giant != terms[i].giant);
            if (moves != (round == 0))
                continue;
            if (find_factor(ciphertext, terms[i].baby, keys, &operands[length++]) != HX_OK)
                return NULL;
            operands[length++] = terms[i].plaintext;
            if (ends && find_factor(ciphertext, terms[i].giant, keys, &operands[length++]) != HX_OK)
                return NULL;
        }
    hx_attribute attribute = hx_integer(rescale);
    return hx_dispatch_one(engine, &hx_op_ckks_sum_rotated_products, operands, length, &attribute);
}
