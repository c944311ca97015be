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

static const hx_class no_params_class = {.name = "empty parameter set", .permanent = true};
const hx_params hx_no_params = {.object.type = &no_params_class, .id = UINT64_MAX};

static bool is_params(const char *call, const hx_params *params)
{
    return hx_check(call, params, &hx_params_class);
}

uint64_t hx_params_id(const hx_params *params)
{
    return is_params("params_id", params) ? params->id : 0;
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

static const hx_level *level_at(const char *call, const hx_params *params, unsigned depth)
{
    if (!is_params(call, params))
        return NULL;
    if (depth > params->depth)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: the depth is %u; choose 0 to %u", call, depth,
                            params->depth);
    return &params->levels[depth];
}

double hx_params_scale(const hx_params *params, unsigned depth)
{
    const hx_level *level = level_at("params_scale", params, depth);
    return level ? level->scale : 0;
}

double hx_params_divisor(const hx_params *params, unsigned depth)
{
    const hx_level *level = level_at("params_divisor", params, depth);
    if (!level)
        return 0;
    if (depth < params->depth)
        return hx_scale_by_primes(params, 1, level[0].primes, level[1].primes);
    hx_set_error(HX_ERROR_ARGUMENT, "params_divisor: depth %u is the last, and has no rescale",
                 depth);
    return 0;
}

size_t hx_params_rows(const hx_params *params, unsigned depth)
{
    const hx_level *level = level_at("params_rows", params, depth);
    return level ? hx_basis_count(level->primes) : 0;
}

size_t hx_params_prime_id(const hx_params *params, unsigned depth, size_t row)
{
    const char *call = "params_prime_id";
    const hx_level *level = level_at(call, params, depth);
    if (!level || !hx_check_index(call, "row", row, hx_basis_count(level->primes)))
        return 0;
    return hx_prime_of_row(level->primes, row);
}

size_t hx_params_q_primes(const hx_params *params)
{
    return is_params("params_q_primes", params) ? hx_basis_count(params->q) : 0;
}

size_t hx_params_special_primes(const hx_params *params)
{
    return is_params("params_special_primes", params) ? hx_basis_count(params->special) : 0;
}

static bool is_id_among(const char *call, size_t id, hx_basis primes)
{
    unsigned count = hx_basis_count(primes);
    return id < count || hx_fail_false(HX_ERROR_ARGUMENT, "%s: the id is %zu; choose 0 to %u", call,
                                       id, count - 1);
}

static bool has_prime(const char *call, const hx_params *params, size_t id)
{
    return is_params(call, params) && is_id_among(call, id, hx_all_primes(params));
}

uint64_t hx_params_prime(const hx_params *params, size_t id)
{
    return has_prime("params_prime", params, id) ? params->primes[id].q : 0;
}

uint64_t hx_params_root(const hx_params *params, size_t id)
{
    return has_prime("params_root", params, id) ? params->primes[id].root : 0;
}

size_t hx_params_digit_of(const hx_params *params, size_t id)
{
    const char *call = "params_digit_of";
    if (!is_params(call, params) || !is_id_among(call, id, params->q))
        return 0;
    size_t digit = 0;
    while (!hx_basis_has(params->digits[digit], (unsigned)id))
        digit++;
    return digit;
}

size_t hx_params_digits(const hx_params *params)
{
    return is_params("params_digits", params) ? params->digit_count : 0;
}

double hx_params_modulus_bits(const hx_params *params)
{
    return is_params("params_modulus_bits", params) ? hx_product_bits(params, hx_all_primes(params))
                                                    : 0;
}

unsigned hx_params_security_bits(const hx_params *params)
{
    if (!is_params("params_security_bits", params))
        return 0;
    return hx_security_level(params->log_n, hx_params_modulus_bits(params));
}

bool hx_params_insecure(const hx_params *params)
{
    return is_params("params_insecure", params) && params->insecure;
}

hx_status hx_basis_from_ids(const char *call, const hx_params *params, const char *list,
                            const size_t *ids, size_t count, hx_basis *primes)
{
    if (!hx_check_pointer(call, list, ids))
        return hx_failure();
    if (count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: %s is empty; give at least one prime", call, list);
    size_t known = hx_basis_count(hx_all_primes(params));
    *primes = HX_NO_PRIMES;
    for (size_t i = 0; i < count; i++) {
        if (!hx_check_index(call, "prime", ids[i], known))
            return hx_failure();
        if (i > 0 && ids[i] <= ids[i - 1])
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: %s has %zu after %zu; give each id once, in ascending order", call,
                           list, ids[i], ids[i - 1]);
        *primes = hx_basis_with(*primes, (unsigned)ids[i]);
    }
    return HX_OK;
}
