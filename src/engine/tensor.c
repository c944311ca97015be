/* The public calls on ordinary numbers. */
#include "engine/engine.h"

#include <heliox/tensor.h>

hx_value *hx_tensor_add(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_tensor_add, a, b);
}

hx_value *hx_tensor_subtract(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_tensor_subtract, a, b);
}

hx_value *hx_tensor_multiply(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_tensor_multiply, a, b);
}

hx_value *hx_tensor_negate(hx_engine *engine, const hx_value *x)
{
    return hx_call_unary(engine, &hx_op_tensor_negate, x, NULL);
}

hx_value *hx_tensor_compare(hx_engine *engine, const hx_value *a, hx_relation relation,
                            const hx_value *b)
{
    const hx_value *operands[] = {a, b};
    hx_attribute attribute = hx_integer(relation);
    return hx_check_operands(engine, &hx_op_tensor_compare, operands, 2)
               ? hx_dispatch_one(engine, &hx_op_tensor_compare, operands, 2, &attribute)
               : NULL;
}

hx_value *hx_tensor_convert(hx_engine *engine, const hx_value *x, hx_dtype dtype)
{
    hx_attribute attribute = hx_integer(dtype);
    return hx_call_unary(engine, &hx_op_tensor_convert, x, &attribute);
}

hx_value *hx_tensor_roll(hx_engine *engine, const hx_value *x, int64_t shift)
{
    hx_attribute attribute = hx_integer(shift);
    return hx_call_unary(engine, &hx_op_tensor_roll, x, &attribute);
}
