/* The tables behind products with a power of X. */
#ifndef HX_BACKEND_MONOMIALS_H
#define HX_BACKEND_MONOMIALS_H

#include "device/buffer.h"
#include "params/params.h"

/* X^(2^v) in NTT/Montgomery form and compressed: N/2^v words for each prime of Q and P. */
HX_CHECKED hx_buffer *hx_monomial_table(const hx_params *params, unsigned v, hx_device *device);

#endif
