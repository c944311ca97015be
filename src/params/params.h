/* A parameter set, as the layers below the engine see it. */
#ifndef HX_PARAMS_PARAMS_H
#define HX_PARAMS_PARAMS_H

#include "base/object.h"
#include "math/basis.h"

#include <heliox/params.h>

#define HX_MIN_LOG_N 10
#define HX_MAX_LOG_N 17
#define HX_MAX_DIGITS 255

typedef struct hx_prime {
    uint64_t q;    /* 1 mod 2N; below 2^30 in 32-bit words, 2^60 in 64-bit ones */
    uint64_t root; /* the smallest primitive 2N-th root of unity */
    uint64_t r;    /* the Montgomery radix R mod q */
} hx_prime;

/* A rescale from depth d multiplies by the primes that only depth d + 1 has, and divides by those
 * that only depth d has. */
typedef struct hx_level {
    hx_basis primes;
    hx_basis reachable; /* those of this depth and all deeper ones: what a key must cover */
    double bits;        /* log2 of the product of its primes */
    double scale;       /* the default; if derived, scale[d]^2 / divisor[d] = scale[d + 1] */
} hx_level;

struct hx_params {
    hx_object object;
    uint64_t id; /* a digest of all that gives words their meaning; never 0 */
    unsigned log_n;
    size_t n;
    unsigned word_bits;
    bool insecure;
    hx_basis q, special; /* ids 0 to |Q| - 1, then those of P */
    hx_prime primes[HX_MAX_PRIMES];
    unsigned depth;
    hx_level *levels; /* depth + 1 of them */
    unsigned digit_count;
    hx_basis *digits; /* a partition of Q; P exceeds each by at least 4 bits */
};

extern const hx_class hx_params_class;

/* What a semantic Program and its values have in place of parameters. It has only an id, and no
 * public call takes it for an hx_params. */
extern const hx_params hx_no_params;

static inline hx_basis hx_all_primes(const hx_params *params)
{
    return hx_basis_union(params->q, params->special);
}

static inline size_t hx_row_bytes(const hx_params *params)
{
    return params->n * params->word_bits / 8;
}

/* The name of the preset that equals these parameters, or NULL. */
HX_CHECKED hx_status hx_find_preset(const hx_params *params, const char **name);

/* A caller's list of one or more prime ids, ascending. `list` names it in messages. */
HX_CHECKED hx_status hx_basis_from_ids(const char *call, const hx_params *params, const char *list,
                                       const size_t *ids, size_t count, hx_basis *primes);

/* The product of some primes, modulo the prime `id`. */
uint64_t hx_product_mod(const hx_params *params, hx_basis primes, unsigned id);

/* log2 of their product. */
double hx_product_bits(const hx_params *params, hx_basis primes);

/* scale * product(times) / product(over), to a relative 2^-51 and the same on every machine. The
 * products themselves may be far beyond a double's range. */
double hx_scale_by_primes(const hx_params *params, double scale, hx_basis times, hx_basis over);

/* Whether two scales are within 2^-48 of each other, relatively. */
bool hx_scales_equal(double a, double b);

/* The depth's default scale if `scale` equals it in that sense, and otherwise `scale`. */
double hx_snap_scale(const hx_params *params, unsigned depth, double scale);

/* The step in (-N/4, N/4] that rotates the slots as `step` does, and its Galois element 5^step. */
int hx_normal_step(const hx_params *params, int step);
uint32_t hx_galois_element(const hx_params *params, int step);

/* Fills powers[k] = w^bit_reverse(k) mod q for k < N, where w is the prime's root, or its inverse.
 * The butterflies of group g in the stage that has m groups use entry m + g, in both directions. */
void hx_root_powers(const hx_params *params, unsigned id, bool inverse, uint64_t *powers);

#endif
