/* Roots of unity, and the automorphisms that permute them. */
#include "params/params.h"

#include "math/modular.h"
#include "math/primes.h"

#define GALOIS_GENERATOR 5

/* The step mod N/2, which is the generator's order. */
static size_t left_step(const hx_params *params, int step)
{
    return (size_t)step % (params->n / 2);
}

int hx_normal_step(const hx_params *params, int step)
{
    size_t left = left_step(params, step);
    return left > params->n / 4 ? (int)left - (int)(params->n / 2) : (int)left;
}

uint32_t hx_galois_element(const hx_params *params, int step)
{
    return (uint32_t)hx_mod_power(GALOIS_GENERATOR, left_step(params, step), 2 * params->n);
}

void hx_root_powers(const hx_params *params, unsigned id, bool inverse, uint64_t *powers)
{
    const hx_prime *prime = &params->primes[id];
    uint64_t root = inverse ? hx_mod_inverse(prime->root, prime->q) : prime->root;
    hx_reversed_powers(root, prime->q, params->log_n, powers);
}
