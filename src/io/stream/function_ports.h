/* The ports of a semantic Program that has not been compiled: names, shapes and ranges. */
#ifndef HX_IO_STREAM_FUNCTION_PORTS_H
#define HX_IO_STREAM_FUNCTION_PORTS_H

#include "io/stream/flow.h"

/* They lie in the arena, and borrow from the Program. */
HX_CHECKED hx_status hx_flow_take_ports(hx_flow *flow, const hx_program *function, hx_arena *arena);

#endif
