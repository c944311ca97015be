#include "support/polynomials.h"

#include "math/host_words.h"
#include "support/party.h"

#include <inttypes.h>

size_t ids_of(oracle_basis basis, size_t *ids)
{
    size_t count = 0;
    for (size_t id = 0; id < ORACLE_MAX_PRIMES; id++)
        if (basis & ORACLE_PRIME(id))
            ids[count++] = id;
    return count;
}

hx_value *polynomial_of(const rig *on, const oracle_poly *const *entries, size_t count,
                        hx_value_options options, hx_device *device)
{
    const oracle_ring *ring = on->oracle;
    size_t ids[ORACLE_MAX_PRIMES];
    size_t rows = ids_of(entries[0]->basis, ids), size = rows * ring->n;
    HX_LOCAL uint64_t *entry = hx_allocate(size, sizeof *entry);
    HX_LOCAL void *words = hx_allocate(count * size, ring->word_bits / 8);
    assert_made(entry);
    assert_made(words);
    for (size_t e = 0; e < count; e++) {
        oracle_to_words(entry, entries[e]);
        for (size_t i = 0; i < size; i++) {
            uint64_t q = ring->primes[ids[i / ring->n]];
            bool raised = options.lazy && (entry[i] == q - 1 || random_below(2));
            hx_set_word(words, ring->word_bits, e * size + i, entry[i] + (raised ? q : 0));
        }
    }
    HX_AUTO hx_tensor *tensor = hx_tensor_create(ring->word_bits == 32 ? HX_UINT32 : HX_UINT64,
                                                 words, (size_t[]){count, 1, rows, ring->n}, 4);
    options.size = sizeof options;
    options.kind = HX_POLYNOMIAL;
    options.prime_ids = ids;
    options.prime_count = rows;
    HX_AUTO hx_value *on_host = hx_value_from_words(on->params, tensor, &options);
    hx_value *value = hx_value_to(on_host, device);
    assert_made(value);
    return value;
}

void assert_entries(const hx_tensor *words, const oracle_poly *const *expected, size_t count)
{
    assert_made(words);
    const oracle_ring *ring = expected[0]->ring;
    size_t ids[ORACLE_MAX_PRIMES];
    size_t size = ids_of(expected[0]->basis, ids) * ring->n;
    assert_int_equal(hx_tensor_bytes(words), count * size * ring->word_bits / 8);
    HX_LOCAL void *found = elements_of(words);
    HX_LOCAL uint64_t *entry = hx_allocate(size, sizeof *entry);
    assert_made(entry);
    for (size_t e = 0; e < count; e++) {
        oracle_to_words(entry, expected[e]);
        for (size_t i = 0; i < size; i++)
            if (word_at(found, e * size + i, ring->word_bits) != entry[i])
                fail_msg("%s, N = 2^%u, %u-bit words: entry %zu, row %zu has %" PRIu64
                         " for %" PRIu64 " at word %zu",
                         hx_device_name(hx_tensor_device(words)), ring->log_n, ring->word_bits, e,
                         i / ring->n, word_at(found, e * size + i, ring->word_bits), entry[i],
                         i % ring->n);
    }
}

void assert_polynomial(const hx_value *value, const oracle_poly *const *expected, size_t count)
{
    assert_made(value);
    size_t ids[ORACLE_MAX_PRIMES];
    size_t rows = ids_of(expected[0]->basis, ids);
    assert_int_equal(hx_value_kind(value), HX_POLYNOMIAL);
    assert_int_equal(hx_value_rows(value), rows);
    for (size_t row = 0; row < rows; row++)
        assert_int_equal(hx_value_prime_id(value, row), ids[row]);
    HX_AUTO hx_tensor *words = hx_value_words(value);
    assert_entries(words, expected, count);
}

oracle_poly *largest_poly(oracle_ring *ring, oracle_basis basis)
{
    oracle_poly *x = oracle_zero(ring, basis);
    for (size_t k = 0; k < ring->n; k++)
        mpz_sub_ui(x->at[k], x->modulus, 1);
    return x;
}
