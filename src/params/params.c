/* The object, and what callers may ask of it. Each answers 0 for a bad handle or index. */
#include "params/params.h"

#include "base/memory.h"
#include "params/security.h"

static void destroy_params(void *object)
{
    hx_params *params = object;
    hx_free(params->levels);
    hx_free(params->digits);
}

const hx_class hx_params_class = {.name = "hx_params", .destroy = destroy_params};

static bool is_params(const char *call, const hx_params *params)
{
    return hx_check(call, params, &hx_params_class);
}

static hx_basis all_primes(const hx_params *params)
{
    return hx_basis_union(params->q, params->special);
}

unsigned hx_params_log_n(const hx_params *params)
{
    return is_params("params_log_n", params) ? params->log_n : 0;
}

size_t hx_params_slots(const hx_params *params)
{
    return is_params("params_slots", params) ? params->n / 2 : 0;
}

unsigned hx_params_word_bits(const hx_params *params)
{
    return is_params("params_word_bits", params) ? params->word_bits : 0;
}

unsigned hx_params_depth(const hx_params *params)
{
    return is_params("params_depth", params) ? params->depth : 0;
}

double hx_params_scale(const hx_params *params, unsigned depth)
{
    if (!is_params("params_scale", params))
        return 0;
    if (depth <= params->depth)
        return params->levels[depth].scale;
    hx_set_error(HX_ERROR_ARGUMENT, "params_scale: the depth is %u; choose 0 to %u", depth,
                 params->depth);
    return 0;
}

size_t hx_params_q_primes(const hx_params *params)
{
    return is_params("params_q_primes", params) ? hx_basis_count(params->q) : 0;
}

size_t hx_params_special_primes(const hx_params *params)
{
    return is_params("params_special_primes", params) ? hx_basis_count(params->special) : 0;
}

uint64_t hx_params_prime(const hx_params *params, size_t id)
{
    if (!is_params("params_prime", params))
        return 0;
    unsigned count = hx_basis_count(all_primes(params));
    if (id < count)
        return params->primes[id].q;
    hx_set_error(HX_ERROR_ARGUMENT, "params_prime: the id is %zu; choose 0 to %u", id, count - 1);
    return 0;
}

size_t hx_params_digits(const hx_params *params)
{
    return is_params("params_digits", params) ? params->digit_count : 0;
}

double hx_params_modulus_bits(const hx_params *params)
{
    return is_params("params_modulus_bits", params) ? hx_product_bits(params, all_primes(params))
                                                    : 0;
}

unsigned hx_params_security_bits(const hx_params *params)
{
    if (!is_params("params_security_bits", params))
        return 0;
    return hx_security_level(params->log_n, hx_params_modulus_bits(params));
}
