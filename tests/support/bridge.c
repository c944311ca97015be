#include "support/bridge.h"

#include "base/memory.h"

oracle_basis oracle_basis_of(hx_basis basis)
{
    oracle_basis bits = 0;
    HX_FOR_EACH_PRIME (id, basis) {
        assert_true(id < ORACLE_MAX_PRIMES);
        bits |= ORACLE_PRIME(id);
    }
    return bits;
}

size_t list_ids(size_t *ids, hx_basis primes)
{
    size_t count = 0;
    HX_FOR_EACH_PRIME (id, primes)
        ids[count++] = id;
    return count;
}

uint64_t word_at(const void *words, size_t index, unsigned word_bits)
{
    return word_bits == 32 ? ((const uint32_t *)words)[index] : ((const uint64_t *)words)[index];
}

void set_word(void *words, size_t index, unsigned word_bits, uint64_t word)
{
    if (word_bits == 32)
        ((uint32_t *)words)[index] = (uint32_t)word;
    else
        ((uint64_t *)words)[index] = word;
}

void random_row(uint64_t *words, size_t count, uint64_t q, bool lazy, unsigned word_bits)
{
    uint64_t limit = lazy ? 2 * q : q;
    unsigned half = word_bits == 32 ? 16 : 31;
    const uint64_t edges[] = {0,         1,         q - 1,     q / 2,
                              q / 2 + 1, limit - q, limit - 1, (limit - 1) >> half << half};
    for (size_t k = 0; k < count; k++)
        words[k] = k % 4 == 1 ? edges[random_below(HX_COUNT(edges))] : random_below(limit);
}

oracle_poly *random_poly(oracle_ring *ring, oracle_basis basis)
{
    HX_LOCAL uint64_t *words = hx_allocate(ring->prime_count * ring->n, sizeof *words);
    assert_made(words);
    uint64_t *word = words;
    for (unsigned id = 0; id < ring->prime_count; id++) {
        if (!(basis & ORACLE_PRIME(id)))
            continue;
        random_row(word, ring->n, ring->primes[id], false, ring->word_bits);
        word += ring->n;
    }
    return oracle_from_words(ring, basis, words);
}

void random_integer(mpz_t out, size_t bits)
{
    mpz_set_ui(out, 0);
    for (size_t drawn = 0; drawn < bits; drawn += 64) {
        mpz_mul_2exp(out, out, 64);
        mpz_add_ui(out, out, random_bits());
    }
    mpz_fdiv_r_2exp(out, out, bits);
}
