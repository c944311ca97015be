/* The largest moduli that keep a uniform ternary secret safe under errors of sigma 3.19. */
#ifndef HX_PARAMS_SECURITY_H
#define HX_PARAMS_SECURITY_H

#include "base/error.h"

#define HX_DEFAULT_SECURITY_BITS 128

bool hx_is_security_level(unsigned security_bits);

/* The largest log2(QP) for a ring and a level in the table; 0 where no modulus reaches it. */
unsigned hx_modulus_budget(unsigned log_n, unsigned security_bits);

/* The highest level that a modulus reaches, or 0. */
unsigned hx_security_level(unsigned log_n, double modulus_bits);

/* Raises HX_ERROR_SECURITY. `ways_out` tells how to shrink the modulus. */
hx_status hx_refuse_modulus(const char *call, unsigned log_n, unsigned security_bits,
                            double modulus_bits, const char *ways_out);

#endif
