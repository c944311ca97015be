/* The public calls on polynomials. */
#include "engine/engine.h"

#include <heliox/rns.h>

static hx_value *over_primes(hx_engine *engine, const hx_op_def *def, const hx_value *x,
                             const size_t *ids, size_t count)
{
    const char *call = hx_op_short_name(def);
    hx_basis primes;
    if (!hx_check_operands(engine, def, &x, 1) ||
        hx_basis_from_ids(call, engine->params, "the list of prime ids", ids, count, &primes) !=
            HX_OK)
        return NULL;
    hx_attribute attribute = hx_primes(primes);
    return hx_dispatch_one(engine, def, &x, 1, &attribute);
}

hx_value *hx_rns_extract(hx_engine *engine, const hx_value *value, size_t component)
{
    hx_attribute attribute = hx_integer((int64_t)component);
    return hx_call_unary(engine, &hx_op_rns_extract, value, &attribute);
}

hx_value *hx_rns_extract_key(hx_engine *engine, const hx_key *key, size_t component)
{
    if (!hx_check("extract", engine, &hx_engine_class) || !hx_check("extract", key, &hx_key_class))
        return NULL;
    hx_attribute attribute = hx_integer((int64_t)component);
    return hx_dispatch_one(engine, &hx_op_rns_extract, (const hx_value *[]){&key->value}, 1,
                           &attribute);
}

hx_value *hx_rns_pack(hx_engine *engine, const hx_value *const *parts, size_t count, unsigned depth,
                      double scale)
{
    if (!hx_check_operands(engine, &hx_op_rns_pack, parts, count))
        return NULL;
    hx_attribute attributes[] = {[HX_PACK_KIND] =
                                     hx_integer(count == 1 ? HX_PLAINTEXT : HX_CIPHERTEXT),
                                 [HX_PACK_DEPTH] = hx_integer(depth),
                                 [HX_PACK_SCALE] = hx_real(scale)};
    return hx_dispatch_one(engine, &hx_op_rns_pack, parts, count, attributes);
}

hx_value *hx_rns_add(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_add, a, b);
}

hx_value *hx_rns_subtract(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_subtract, a, b);
}

hx_value *hx_rns_negate(hx_engine *engine, const hx_value *x)
{
    return hx_call_unary(engine, &hx_op_rns_negate, x, NULL);
}

hx_value *hx_rns_multiply(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_multiply, a, b);
}

hx_value *hx_rns_multiply_monomial(hx_engine *engine, const hx_value *x, int64_t power)
{
    hx_attribute attribute = hx_integer(power);
    return hx_call_unary(engine, &hx_op_rns_multiply_monomial, x, &attribute);
}

hx_value *hx_rns_multiply_integer(hx_engine *engine, const hx_value *x, double integer)
{
    hx_attribute factor[] = {[HX_SCALE_INTEGER] = hx_real(integer),
                             [HX_SCALE_TIMES] = hx_primes(HX_NO_PRIMES),
                             [HX_SCALE_OVER] = hx_primes(HX_NO_PRIMES)};
    return hx_call_unary(engine, &hx_op_rns_scale, x, factor);
}

hx_value *hx_rns_add_lazy(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_add_lazy, a, b);
}

hx_value *hx_rns_subtract_lazy(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_subtract_lazy, a, b);
}

hx_value *hx_rns_multiply_lazy(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_multiply_lazy, a, b);
}

hx_value *hx_rns_reduce(hx_engine *engine, const hx_value *x)
{
    return hx_call_unary(engine, &hx_op_rns_reduce, x, NULL);
}

hx_value *hx_rns_to_montgomery(hx_engine *engine, const hx_value *x)
{
    return hx_call_unary(engine, &hx_op_rns_to_montgomery, x, NULL);
}

hx_value *hx_rns_from_montgomery(hx_engine *engine, const hx_value *x)
{
    return hx_call_unary(engine, &hx_op_rns_from_montgomery, x, NULL);
}

hx_value *hx_rns_automorphism(hx_engine *engine, const hx_value *x, uint32_t element)
{
    hx_attribute attribute = hx_integer(element);
    return hx_call_unary(engine, &hx_op_rns_automorphism, x, &attribute);
}

hx_value *hx_rns_join(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_rns_join, a, b);
}

hx_value *hx_rns_restrict(hx_engine *engine, const hx_value *x, const size_t *ids, size_t count)
{
    return over_primes(engine, &hx_op_rns_restrict, x, ids, count);
}

hx_value *hx_rns_extend(hx_engine *engine, const hx_value *x, const size_t *ids, size_t count)
{
    return over_primes(engine, &hx_op_rns_extend, x, ids, count);
}

hx_value *hx_rns_lift(hx_engine *engine, const hx_value *x, const size_t *ids, size_t count)
{
    return over_primes(engine, &hx_op_rns_lift, x, ids, count);
}

hx_value *hx_rns_rescale(hx_engine *engine, const hx_value *x, const size_t *ids, size_t count)
{
    return over_primes(engine, &hx_op_rns_rescale, x, ids, count);
}

hx_values *hx_rns_mod_up(hx_engine *engine, const hx_value *x, const hx_key *key)
{
    if (!hx_check_operands(engine, &hx_op_rns_mod_up, &x, 1) ||
        !hx_check("mod_up", key, &hx_key_class))
        return NULL;
    return hx_dispatch(engine, &(hx_op){.def = &hx_op_rns_mod_up, .operand_count = 2},
                       (const hx_value *[]){x, &key->value});
}

hx_values *hx_rns_key_product(hx_engine *engine, const hx_value *const *digits, size_t count,
                              const hx_key *key)
{
    const hx_op_def *def = &hx_op_rns_key_product;
    if (!hx_check_operands(engine, def, digits, count) ||
        !hx_check("key_product", key, &hx_key_class))
        return NULL;
    HX_LOCAL const hx_value **operands = hx_allocate(count + 1, sizeof(hx_value *));
    for (size_t i = 0; operands && i <= count; i++)
        operands[i] = i == 0 ? &key->value : digits[i - 1];
    return operands
               ? hx_dispatch(engine, &(hx_op){.def = def, .operand_count = count + 1}, operands)
               : NULL;
}

hx_value *hx_rns_mod_down(hx_engine *engine, const hx_value *x)
{
    return hx_call_unary(engine, &hx_op_rns_mod_down, x, NULL);
}
