/* Arithmetic whose representative below 2q is part of the contract. */
#include "oracle/poly.h"

static void lazy_row(uint64_t *out, oracle_lazy_operation operation, const uint64_t *a,
                     const uint64_t *b, const oracle_ring *ring, uint64_t q)
{
    unsigned radix_bits = ring->word_bits == 32 ? 32 : 62;
    mpz_t x, m, minus_inverse;
    mpz_inits(x, m, minus_inverse, NULL);
    mpz_setbit(m, radix_bits);
    mpz_set_si(x, -(long)q);
    mpz_invert(minus_inverse, x, m);
    for (size_t k = 0; k < ring->n; k++) {
        mpz_set_ui(x, a[k]);
        if (operation != ORACLE_LAZY_MULTIPLY) {
            (operation == ORACLE_LAZY_ADD ? mpz_add_ui : mpz_sub_ui)(x, x, b[k]);
            out[k] = mpz_fdiv_ui(x, 2 * q);
            continue;
        }
        mpz_mul_ui(x, x, b[k]);
        mpz_mul(m, x, minus_inverse);
        mpz_fdiv_r_2exp(m, m, radix_bits);
        mpz_addmul_ui(x, m, q);
        mpz_fdiv_q_2exp(x, x, radix_bits);
        out[k] = mpz_get_ui(x);
    }
    mpz_clears(x, m, minus_inverse, NULL);
}

void oracle_lazy(uint64_t *out, oracle_lazy_operation operation, const uint64_t *a,
                 const uint64_t *b, const oracle_ring *ring, oracle_basis basis)
{
    size_t start = 0;
    for (unsigned id = 0; id < ring->prime_count; id++) {
        if (basis & ORACLE_PRIME(id)) {
            lazy_row(out + start, operation, a + start, b + start, ring, ring->primes[id]);
            start += ring->n;
        }
    }
}
