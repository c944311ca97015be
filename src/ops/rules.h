/* Checks and states that several operations' state rules share. */
#ifndef HX_OPS_RULES_H
#define HX_OPS_RULES_H

#include "ops/catalogue.h"

#define HX_A_CIPHERTEXT HX_KIND(HX_CIPHERTEXT)
#define HX_A_PLAINTEXT HX_KIND(HX_PLAINTEXT)
#define HX_A_POLYNOMIAL HX_KIND(HX_POLYNOMIAL)

/* Gives the result the operand's layout and scale, and keeps what it inherited. */
void hx_take_layout(hx_state *result, const hx_state *operand);

/* A plaintext or ciphertext at a depth, in the usual form of its domain. */
void hx_set_layout(hx_state *result, const hx_params *params, hx_kind kind, unsigned components,
                   unsigned depth, hx_domain domain);

/* A key in NTT/Montgomery form. One that switches keys takes the parameters' digits, cut down to
 * the primes that its depth can reach. */
void hx_set_key_layout(hx_state *result, const hx_params *params, hx_kind kind, int step,
                       unsigned depth);

HX_CHECKED hx_status hx_require_depth(const hx_invocation *call, int64_t depth);
HX_CHECKED hx_status hx_require_domain(const hx_invocation *call, size_t operand, hx_domain domain);

/* The first two operands are in one domain and form. */
HX_CHECKED hx_status hx_require_same_representation(const hx_invocation *call);

/* Sets a scale that leaves the result's modulus room for a message of magnitude 1; an unknown one
 * stays unknown. `remedy` ends the message otherwise. */
HX_CHECKED hx_status hx_set_scale(const hx_invocation *call, hx_state *result, double scale,
                                  const char *remedy);

/* The scale that a caller asks for at the result's depth, where 0 is the default. */
HX_CHECKED hx_status hx_set_requested_scale(const hx_invocation *call, hx_state *result,
                                            double requested);

#endif
