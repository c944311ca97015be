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

uint64_t word_at(const void *words, size_t index, unsigned word_bits)
{
    return word_bits == 32 ? ((const uint32_t *)words)[index] : ((const uint64_t *)words)[index];
}

oracle_poly *random_poly(oracle_ring *ring, oracle_basis basis)
{
    HX_LOCAL uint64_t *words = hx_allocate(ring->prime_count * ring->n, sizeof *words);
    assert_made(words);
    uint64_t *word = words;
    for (unsigned id = 0; id < ring->prime_count; id++) {
        if (!(basis & ORACLE_PRIME(id)))
            continue;
        uint64_t q = ring->primes[id];
        const uint64_t edges[] = {0, 1, q - 1, q / 2, q / 2 + 1};
        for (size_t k = 0; k < ring->n; k++)
            *word++ = k % 4 == 1 ? edges[random_below(HX_COUNT(edges))] : random_below(q);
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
