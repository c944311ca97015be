/* Ordinary numbers as values: the `tensor` dialect. Like any engine call, each operation runs on
 * concrete operands and is recorded on symbolic ones.
 *
 * Operands come from hx_value_from_tensor or are scalars. They have one dtype, and broadcast as
 * NumPy's do. The work is done where the first operand with an axis is, and the result stays there.
 * Each sum and product is rounded by itself, integers wrap around, and every NaN comes out as the
 * positive quiet one, so all devices give the same bits. */
#ifndef HELIOX_TENSOR_H
#define HELIOX_TENSOR_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

HX_API HX_CHECKED hx_value *hx_tensor_add(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_tensor_subtract(hx_engine *engine, const hx_value *a,
                                               const hx_value *b);
HX_API HX_CHECKED hx_value *hx_tensor_multiply(hx_engine *engine, const hx_value *a,
                                               const hx_value *b);
HX_API HX_CHECKED hx_value *hx_tensor_negate(hx_engine *engine, const hx_value *x);

/* Entry i of the last axis moves to i + shift, cyclically, as in NumPy. */
HX_API HX_CHECKED hx_value *hx_tensor_roll(hx_engine *engine, const hx_value *x, int64_t shift);

/* Real numbers, as the nearest of HX_FLOAT32 or HX_FLOAT64. */
HX_API HX_CHECKED hx_value *hx_tensor_convert(hx_engine *engine, const hx_value *x, hx_dtype dtype);

typedef enum hx_relation {
    HX_EQUAL = 0,
    HX_NOT_EQUAL = 1,
    HX_LESS = 2,
    HX_LESS_OR_EQUAL = 3,
    HX_GREATER = 4,
    HX_GREATER_OR_EQUAL = 5
} hx_relation;

/* Of HX_INT64: 1 where the relation holds between real numbers, and 0 elsewhere. Two scalars give
 * a condition for hx_if. */
HX_API HX_CHECKED hx_value *hx_tensor_compare(hx_engine *engine, const hx_value *a,
                                              hx_relation relation, const hx_value *b);

HX_END_DECLARATIONS
#endif
