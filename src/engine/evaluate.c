/* The public calls that evaluate a circuit. */
#include "engine/engine.h"
#include "values/keys.h"

static bool check_operands(const hx_engine *engine, const hx_op_def *def,
                           const hx_value *const *operands, size_t count)
{
    const char *call = hx_op_short_name(def);
    bool valid = hx_check(call, engine, &hx_engine_class);
    for (size_t i = 0; valid && i < count; i++)
        valid = hx_check(call, operands[i], &hx_value_class);
    return valid;
}

static hx_value *unary(hx_engine *engine, const hx_op_def *def, const hx_value *x,
                       const hx_attribute *attributes)
{
    return check_operands(engine, def, &x, 1) ? hx_dispatch_one(engine, def, &x, 1, attributes)
                                              : NULL;
}

static hx_value *binary(hx_engine *engine, const hx_op_def *def, const hx_value *a,
                        const hx_value *b)
{
    const hx_value *operands[] = {a, b};
    return check_operands(engine, def, operands, 2)
               ? hx_dispatch_one(engine, def, operands, 2, NULL)
               : NULL;
}

/* `operands` has room for the key after its `count` values. */
static hx_value *relinearizing(hx_engine *engine, const hx_op_def *def, const hx_value **operands,
                               size_t count, const hx_keys *keys)
{
    const char *call = hx_op_short_name(def);
    const hx_key_name name = {HX_RELINEARIZATION_KEY, 0};
    if (!check_operands(engine, def, operands, count) || !hx_check(call, keys, &hx_keys_class) ||
        hx_keys_find(call, keys, &name, 1, NULL, &operands[count]) != HX_OK)
        return NULL;
    return hx_dispatch_one(engine, def, operands, count + 1, NULL);
}

hx_value *hx_add(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return binary(engine, &hx_op_ckks_add, a, b);
}

hx_value *hx_subtract(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return binary(engine, &hx_op_ckks_subtract, a, b);
}

hx_value *hx_add_plain(hx_engine *engine, const hx_value *ciphertext, const hx_value *plaintext)
{
    return binary(engine, &hx_op_ckks_add_plain, ciphertext, plaintext);
}

hx_value *hx_multiply_plain(hx_engine *engine, const hx_value *ciphertext,
                            const hx_value *plaintext)
{
    return binary(engine, &hx_op_ckks_multiply_plain, ciphertext, plaintext);
}

hx_value *hx_multiply(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return binary(engine, &hx_op_ckks_multiply, a, b);
}

hx_value *hx_relinearize(hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    const hx_value *operands[2] = {ciphertext};
    return relinearizing(engine, &hx_op_ckks_relinearize, operands, 1, keys);
}

hx_value *hx_rescale(hx_engine *engine, const hx_value *ciphertext)
{
    return unary(engine, &hx_op_ckks_rescale, ciphertext, NULL);
}

hx_value *hx_relinearize_rescale(hx_engine *engine, const hx_value *ciphertext, const hx_keys *keys)
{
    const hx_value *operands[2] = {ciphertext};
    return relinearizing(engine, &hx_op_ckks_relinearize_rescale, operands, 1, keys);
}

hx_value *hx_multiply_relinearize_rescale(hx_engine *engine, const hx_value *a, const hx_value *b,
                                          const hx_keys *keys)
{
    const hx_value *operands[3] = {a, b};
    return relinearizing(engine, &hx_op_ckks_multiply_relinearize_rescale, operands, 2, keys);
}

hx_value *hx_to_depth(hx_engine *engine, const hx_value *ciphertext, unsigned depth, double scale)
{
    hx_attribute target[] = {
        [HX_TARGET_DEPTH] = hx_integer(depth), [HX_TARGET_SCALE] = hx_real(scale)};
    return unary(engine, &hx_op_ckks_to_depth, ciphertext, target);
}

hx_value *hx_to_coefficient_domain(hx_engine *engine, const hx_value *value)
{
    return unary(engine, &hx_op_ckks_to_coefficient_domain, value, NULL);
}

hx_value *hx_to_ntt_domain(hx_engine *engine, const hx_value *value)
{
    return unary(engine, &hx_op_ckks_to_ntt_domain, value, NULL);
}
