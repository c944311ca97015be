/* The operands of rns.crt_extend: the source, and then the tables in the order of hx_crt_table. */
#ifndef HX_OPS_CRT_H
#define HX_OPS_CRT_H

#include "ops/catalogue.h"

#include <heliox/crt.h>

#define HX_CRT_TABLES 6
#define HX_CRT_PARAMETER_COLUMNS 3

/* The state that a table must have. */
hx_state hx_crt_table_state(const hx_params *params, hx_crt_table table, hx_basis sources,
                            hx_basis targets);

#endif
