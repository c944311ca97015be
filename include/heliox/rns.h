/* The level below CKKS: one RNS polynomial at a time. Polynomials are values of the kind
 * HX_POLYNOMIAL, so they have batch axes and a device, and can be symbolic. docs/numerics.md has
 * the equations.
 *
 * Operands of arithmetic must agree in primes, domain and form. Any operand may be lazy; results
 * are canonical unless the call's name says otherwise. A list of prime ids is ascending. */
#ifndef HELIOX_RNS_H
#define HELIOX_RNS_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

/* ---- Components ---- */

HX_API HX_CHECKED hx_value *hx_rns_extract(hx_engine *engine, const hx_value *value,
                                           size_t component);
HX_API HX_CHECKED hx_value *hx_rns_extract_key(hx_engine *engine, const hx_key *key,
                                               size_t component);

/* A plaintext from one canonical polynomial, or a ciphertext from two or three, over the primes of
 * the depth. A scale of 0 is the depth's default. A ciphertext has its parts' key set. If they have
 * none, it goes with any key, and cannot be saved or sent until it has met one that has. */
HX_API HX_CHECKED hx_value *hx_rns_pack(hx_engine *engine, const hx_value *const *parts,
                                        size_t count, unsigned depth, double scale);

/* ---- Row by row ---- */

HX_API HX_CHECKED hx_value *hx_rns_add(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_rns_subtract(hx_engine *engine, const hx_value *a,
                                            const hx_value *b);
HX_API HX_CHECKED hx_value *hx_rns_negate(hx_engine *engine, const hx_value *x);

/* a*b/R, in NTT/Montgomery form. */
HX_API HX_CHECKED hx_value *hx_rns_multiply(hx_engine *engine, const hx_value *a,
                                            const hx_value *b);
HX_API HX_CHECKED hx_value *hx_rns_multiply_monomial(hx_engine *engine, const hx_value *x,
                                                     int64_t power);

/* The double holds an integer, of any size. */
HX_API HX_CHECKED hx_value *hx_rns_multiply_integer(hx_engine *engine, const hx_value *x,
                                                    double integer);

/* Words below 2q: (a + b) mod 2q, (a - b) mod 2q, and (a*b + m*q)/R for m = -a*b/q mod R. */
HX_API HX_CHECKED hx_value *hx_rns_add_lazy(hx_engine *engine, const hx_value *a,
                                            const hx_value *b);
HX_API HX_CHECKED hx_value *hx_rns_subtract_lazy(hx_engine *engine, const hx_value *a,
                                                 const hx_value *b);
HX_API HX_CHECKED hx_value *hx_rns_multiply_lazy(hx_engine *engine, const hx_value *a,
                                                 const hx_value *b);
HX_API HX_CHECKED hx_value *hx_rns_reduce(hx_engine *engine, const hx_value *x);

HX_API HX_CHECKED hx_value *hx_rns_to_montgomery(hx_engine *engine, const hx_value *x);
HX_API HX_CHECKED hx_value *hx_rns_from_montgomery(hx_engine *engine, const hx_value *x);

/* x(X^element) in either domain, for an odd element below 2N. */
HX_API HX_CHECKED hx_value *hx_rns_automorphism(hx_engine *engine, const hx_value *x,
                                                uint32_t element);

/* ---- Across rows ---- */

/* Keep only these rows; add rows of zeros to reach these; take the rows of both. */
HX_API HX_CHECKED hx_value *hx_rns_restrict(hx_engine *engine, const hx_value *x, const size_t *ids,
                                            size_t count);
HX_API HX_CHECKED hx_value *hx_rns_extend(hx_engine *engine, const hx_value *x, const size_t *ids,
                                          size_t count);
HX_API HX_CHECKED hx_value *hx_rns_join(hx_engine *engine, const hx_value *a, const hx_value *b);

/* The centred lift of x as one digit, modulo other primes, in coefficient/Montgomery form. */
HX_API HX_CHECKED hx_value *hx_rns_lift(hx_engine *engine, const hx_value *x, const size_t *ids,
                                        size_t count);

/* A key switch in three steps. First, one polynomial for each of the key's digits that holds a
 * prime of x: its lift over the primes of x and P, in NTT/Montgomery form. */
HX_API HX_CHECKED hx_values *hx_rns_mod_up(hx_engine *engine, const hx_value *x, const hx_key *key);

/* Then the two sums of those digits times the key's polynomials. */
HX_API HX_CHECKED hx_values *hx_rns_key_product(hx_engine *engine, const hx_value *const *digits,
                                                size_t count, const hx_key *key);

/* Last, the rounded quotient by the polynomial's special primes, in its own domain and form. */
HX_API HX_CHECKED hx_value *hx_rns_mod_down(hx_engine *engine, const hx_value *x);

/* The rounded x*A/D over these primes, where D is made of the primes that go, and A of any that
 * come. */
HX_API HX_CHECKED hx_value *hx_rns_rescale(hx_engine *engine, const hx_value *x, const size_t *ids,
                                           size_t count);

HX_END_DECLARATIONS
#endif
