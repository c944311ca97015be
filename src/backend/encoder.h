/* Between slots and coefficients, on the host. Slot j is the polynomial's value at zeta^(5^j), for
 * zeta = exp(pi*i/N). The words are the same on every machine: there is one butterfly order, the
 * twiddles do not come from libm, and nothing is contracted. */
#ifndef HX_BACKEND_ENCODER_H
#define HX_BACKEND_ENCODER_H

#include "device/tensor.h"
#include "params/params.h"

typedef struct hx_encoder hx_encoder; /* an immutable object */

HX_CHECKED hx_encoder *hx_encoder_create(const hx_params *params);

/* message: [batch..., 1 to N/2], real or complex. words: [batch..., 1, row, N], to hold the nearest
 * integers to scale times the coefficients, in standard form. Both are on the host, with any batch
 * strides. Refuses, with its index and the limit, an entry that is not finite or whose magnitude
 * times the scale is not below half the modulus. */
HX_CHECKED hx_status hx_encoder_encode(const hx_encoder *encoder, const hx_tensor *message,
                                       double scale, hx_basis primes, hx_tensor *words);

/* The reverse, from the centred coefficients to [batch..., N/2], real or complex. Temporaries are
 * wiped. Refuses coefficients that overflow a double once divided by the scale. */
HX_CHECKED hx_status hx_encoder_decode(const hx_encoder *encoder, const hx_tensor *words,
                                       double scale, hx_basis primes, hx_tensor *message);

#endif
