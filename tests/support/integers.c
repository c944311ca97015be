#include "support/integers.h"

#include "base/memory.h"
#include "params/params.h"

oracle_ring *oracle_ring_of(const hx_params *params)
{
    uint64_t primes[HX_MAX_PRIMES];
    size_t count = hx_params_q_primes(params) + hx_params_special_primes(params);
    for (size_t id = 0; id < count; id++)
        primes[id] = hx_params_prime(params, id);
    return oracle_ring_create(hx_params_log_n(params), hx_params_word_bits(params), primes,
                              (unsigned)count);
}

const oracle_poly *oracle_poly_of(oracle_ring *ring, const hx_tensor *words, size_t index,
                                  oracle_basis basis, hx_domain domain)
{
    size_t rows = hx_tensor_extent(words, hx_tensor_rank(words) - 2);
    size_t bytes = hx_tensor_bytes(words);
    assert_int_equal(hx_tensor_dtype(words), ring->word_bits == 32 ? HX_UINT32 : HX_UINT64);
    assert_true((index + 1) * rows * ring->n * ring->word_bits / 8 <= bytes);
    HX_LOCAL void *all = hx_allocate(1, bytes);
    HX_LOCAL uint64_t *wide = hx_allocate(ring->prime_count * ring->n, sizeof *wide);
    assert_made(all);
    assert_made(wide);
    assert_ok(hx_tensor_read(words, all, bytes));

    size_t count = 0;
    for (unsigned id = 0; id < ring->prime_count; id++) {
        for (size_t k = 0; basis & ORACLE_PRIME(id) && k < ring->n; k++, count++) {
            assert_true(count < rows * ring->n);
            wide[count] = word_at(all, index * rows * ring->n + count, ring->word_bits);
            assert_true(wide[count] < ring->primes[id]);
        }
    }
    assert_int_equal(count, rows * ring->n);
    const oracle_poly *x = oracle_from_words(ring, basis, wide);
    return domain == HX_NTT_DOMAIN ? oracle_inverse_transform(oracle_times_radix(x, -1)) : x;
}

oracle_value oracle_value_of(oracle_ring *ring, const hx_value *value, size_t entry)
{
    HX_AUTO hx_tensor *words = hx_value_words(value);
    assert_made(words);
    hx_domain domain = hx_value_domain(value);
    bool usual = (hx_value_form(value) == HX_MONTGOMERY_FORM) == (domain == HX_NTT_DOMAIN);
    oracle_basis basis = 0;
    for (size_t row = 0; row < hx_value_rows(value); row++)
        basis |= ORACLE_PRIME(hx_value_prime_id(value, row));
    oracle_value x = {.count = hx_value_components(value)};
    assert_in_range(x.count, 1, HX_COUNT(x.at));
    for (size_t i = 0; i < x.count; i++) {
        x.at[i] = oracle_poly_of(ring, words, entry * x.count + i, basis, domain);
        if (!usual)
            x.at[i] = oracle_times_radix(x.at[i], domain == HX_NTT_DOMAIN ? 1 : -1);
    }
    return x;
}

const oracle_poly *oracle_secret_of(oracle_ring *ring, const hx_key *secret)
{
    HX_AUTO hx_tensor *words = hx_key_words(secret);
    assert_made(words);
    return oracle_poly_of(ring, words, 0, ORACLE_PRIME(ring->prime_count) - 1, HX_NTT_DOMAIN);
}

void oracle_key_of(oracle_key *out, oracle_ring *ring, const hx_params *params, const hx_key *key,
                   unsigned depth)
{
    HX_AUTO hx_tensor *words = hx_key_words(key);
    assert_made(words);
    oracle_basis q = 0;
    for (unsigned deeper = depth; deeper <= params->depth; deeper++)
        q |= oracle_basis_of(params->levels[deeper].primes);
    out->special = oracle_basis_of(params->special);
    out->count = 0;
    for (unsigned g = 0; g < params->digit_count; g++) {
        struct oracle_digit digit = {.primes = oracle_basis_of(params->digits[g]) & q};
        if (!digit.primes)
            continue;
        for (size_t j = 0; j < 2; j++)
            digit.pair[j] =
                oracle_poly_of(ring, words, 2 * out->count + j, q | out->special, HX_NTT_DOMAIN);
        out->digits[out->count++] = digit;
    }
    assert_int_equal(hx_tensor_extent(words, 0), 2 * out->count);
}
