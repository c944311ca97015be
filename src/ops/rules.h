/* Checks and states that several operations' state rules share. */
#ifndef HX_OPS_RULES_H
#define HX_OPS_RULES_H

#include "ir/syntax.h"
#include "ops/catalogue.h"
#include "ops/dependencies.h"

#define HX_A_CIPHERTEXT HX_KIND(HX_CIPHERTEXT)
#define HX_A_PLAINTEXT HX_KIND(HX_PLAINTEXT)
#define HX_A_POLYNOMIAL HX_KIND(HX_POLYNOMIAL)
#define HX_A_TENSOR HX_KIND(HX_TENSOR)

#define HX_ANY_PLAINTEXT (HX_A_PLAINTEXT | HX_KIND(HX_COMPRESSED_PLAINTEXT))
#define HX_A_KEY_WITH_DIGITS                                                                    \
    (HX_KIND(HX_RELINEARIZATION_KEY) | HX_KIND(HX_ROTATION_KEY) | HX_KIND(HX_CONJUGATION_KEY) | \
     HX_KIND(HX_SWITCHING_KEY))

#define HX_ANY_KEY                                                               \
    (HX_KIND(HX_SECRET_KEY) | HX_KIND(HX_PUBLIC_KEY) | HX_KIND(HX_RAISING_KEY) | \
     HX_A_KEY_WITH_DIGITS)

/* The result is in the first operand's state. */
hx_state_rule hx_infer_unchanged;

/* A result for each output of the first region. */
size_t hx_one_for_each_output(const hx_invocation *call);

/* The ciphertext or plaintext that holds the last axis of a tensor in its slots has this batch
 * shape; and the reverse. */
HX_CHECKED hx_status hx_drop_slot_axis(const hx_invocation *call, hx_state *result);
void hx_add_slot_axis(hx_state *result, hx_kind kind, hx_dtype dtype, size_t slots);

/* That of two ciphertexts' product, or of a ciphertext's and a plaintext's. */
HX_CHECKED hx_status hx_infer_product(const hx_invocation *call, size_t first, size_t second,
                                      hx_state *result);

/* Takes the result one depth down from where it is. */
HX_CHECKED hx_status hx_step_down(const hx_invocation *call, hx_state *result);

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

HX_CHECKED hx_status hx_require_form(const hx_invocation *call, size_t operand, hx_form form);
HX_CHECKED hx_status hx_require_components(const hx_invocation *call, size_t operand,
                                           unsigned count);

/* Fails with "needs ..." unless the condition holds. */
HX_CHECKED hx_status hx_require(const hx_invocation *call, bool condition, const char *needed);

/* An operand has the first one's domain and form; and for a term of a sum, its depth and scale too.
 */
HX_CHECKED hx_status hx_require_same_representation(const hx_invocation *call, size_t operand);
HX_CHECKED hx_status hx_require_addable(const hx_invocation *call, size_t operand);
HX_CHECKED hx_status hx_require_same_depth(const hx_invocation *call, size_t first, size_t second);
HX_CHECKED hx_status hx_require_scale(const hx_invocation *call, double scale, double other,
                                      bool of_plaintext);

/* A polynomial with the domain and form of `like`. */
HX_CHECKED hx_status hx_set_polynomial(const hx_invocation *call, hx_state *result,
                                       const hx_state *like, hx_basis primes);

/* Sets a scale that leaves the result's modulus room for a message of magnitude 1; an unknown one
 * stays unknown. `remedy` ends the message otherwise. */
HX_CHECKED hx_status hx_set_scale(const hx_invocation *call, hx_state *result, double scale,
                                  const char *remedy);

HX_CHECKED hx_status hx_multiply_scale(const hx_invocation *call, hx_state *result, double factor);

/* The scale that a caller asks for at the result's depth, where 0 is the default. */
HX_CHECKED hx_status hx_set_requested_scale(const hx_invocation *call, hx_state *result,
                                            double requested);

#endif
