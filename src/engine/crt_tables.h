/* The tables of a basis extension, as the operands that they become. */
#ifndef HX_ENGINE_CRT_TABLES_H
#define HX_ENGINE_CRT_TABLES_H

#include "ops/crt.h"

struct hx_crt_tables {
    hx_object object;
    hx_value *items[HX_CRT_TABLES];
};

extern const hx_class hx_crt_tables_class;

#endif
