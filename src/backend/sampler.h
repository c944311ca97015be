/* Random polynomials, on the host. */
#ifndef HX_BACKEND_SAMPLER_H
#define HX_BACKEND_SAMPLER_H

#include "base/random.h"
#include "params/params.h"

/* Each fills `words`, a contiguous [row, N], with canonical residues that depend on the seed alone,
 * not on the thread count. Use each seed once. */
typedef void hx_sampler(const hx_params *params, const hx_seed *seed, hx_basis primes, void *words);

/* Uniform modulo each prime. A row depends only on the seed and its prime's id. */
hx_sampler hx_sample_uniform;

/* One small polynomial modulo each prime, in constant time, with its temporaries wiped. */
hx_sampler hx_sample_ternary;  /* -1, 0 and 1, equally likely */
hx_sampler hx_sample_gaussian; /* discrete, sigma 3.19 */
hx_sampler hx_sample_sparse;   /* HX_SPARSE_WEIGHT coefficients are -1 or 1, and the others 0 */

/* Entry k is 2^63 times the probability that a Gaussian's magnitude exceeds k, to the nearest
 * integer. Later entries would be 0, so no magnitude exceeds the bound. */
#define HX_GAUSSIAN_BOUND 29
extern const uint64_t hx_gaussian_tails[HX_GAUSSIAN_BOUND];

#endif
