/* Ordinary numbers as values: the `tensor` dialect. Like any engine call, each operation runs on
 * concrete operands and is recorded on symbolic ones. */
#ifndef HELIOX_TENSOR_H
#define HELIOX_TENSOR_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

typedef enum hx_relation {
    HX_EQUAL = 0,
    HX_NOT_EQUAL = 1,
    HX_LESS = 2,
    HX_LESS_OR_EQUAL = 3,
    HX_GREATER = 4,
    HX_GREATER_OR_EQUAL = 5
} hx_relation;

HX_END_DECLARATIONS
#endif
