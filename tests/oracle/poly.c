#include "oracle/poly.h"

#include <stdlib.h>

oracle_poly *oracle_zero(oracle_ring *ring, oracle_basis basis)
{
    oracle_poly *x = malloc(sizeof *x + ring->n * sizeof(mpz_t));
    oracle_require(x, "memory");
    x->ring = ring;
    x->basis = basis;
    x->older = ring->newest;
    ring->newest = x;
    mpz_init(x->modulus);
    oracle_product(x->modulus, ring, basis);
    for (size_t k = 0; k < ring->n; k++)
        mpz_init(x->at[k]);
    return x;
}

static oracle_poly *reduced(oracle_poly *x)
{
    for (size_t k = 0; k < x->ring->n; k++)
        mpz_mod(x->at[k], x->at[k], x->modulus);
    return x;
}

oracle_poly *oracle_from_words(oracle_ring *ring, oracle_basis basis, const uint64_t *words)
{
    oracle_poly *x = oracle_zero(ring, basis);
    mpz_t selector;
    mpz_init(selector);
    for (unsigned id = 0; id < ring->prime_count; id++) {
        if (!(basis & ORACLE_PRIME(id)))
            continue;
        oracle_selector(selector, ring, ORACLE_PRIME(id), basis);
        for (size_t k = 0; k < ring->n; k++) {
            oracle_require(*words < 2 * ring->primes[id], "words below 2q");
            mpz_addmul_ui(x->at[k], selector, *words++);
        }
    }
    mpz_clear(selector);
    return reduced(x);
}

void oracle_to_words(uint64_t *words, const oracle_poly *x)
{
    for (unsigned id = 0; id < x->ring->prime_count; id++)
        if (x->basis & ORACLE_PRIME(id))
            for (size_t k = 0; k < x->ring->n; k++)
                *words++ = mpz_fdiv_ui(x->at[k], x->ring->primes[id]);
}

void oracle_centred(mpz_t out, const oracle_poly *x, size_t k)
{
    mpz_sub(out, x->at[k], x->modulus);
    if (mpz_cmpabs(x->at[k], out) < 0)
        mpz_set(out, x->at[k]);
}

bool oracle_equal(const oracle_poly *a, const oracle_poly *b)
{
    bool equal = a->basis == b->basis;
    for (size_t k = 0; equal && k < a->ring->n; k++)
        equal = mpz_cmp(a->at[k], b->at[k]) == 0;
    return equal;
}

static oracle_poly *times_on(const oracle_poly *x, const mpz_t factor, oracle_basis basis)
{
    oracle_poly *y = oracle_zero(x->ring, basis);
    for (size_t k = 0; k < x->ring->n; k++)
        mpz_mul(y->at[k], x->at[k], factor);
    return reduced(y);
}

oracle_poly *oracle_on(const oracle_poly *x, oracle_basis basis)
{
    mpz_t selector;
    mpz_init(selector);
    oracle_selector(selector, x->ring, x->basis & basis, basis);
    oracle_poly *y = times_on(x, selector, basis);
    mpz_clear(selector);
    return y;
}

static oracle_poly *entrywise(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr),
                              const oracle_poly *a, const oracle_poly *b)
{
    oracle_require(a->basis == b->basis, "operands with one basis");
    oracle_poly *y = oracle_zero(a->ring, a->basis);
    for (size_t k = 0; k < a->ring->n; k++)
        operation(y->at[k], a->at[k], b->at[k]);
    return reduced(y);
}

oracle_poly *oracle_add(const oracle_poly *a, const oracle_poly *b)
{
    return entrywise(mpz_add, a, b);
}

oracle_poly *oracle_subtract(const oracle_poly *a, const oracle_poly *b)
{
    return entrywise(mpz_sub, a, b);
}

oracle_poly *oracle_pointwise(const oracle_poly *a, const oracle_poly *b)
{
    return entrywise(mpz_mul, a, b);
}

oracle_poly *oracle_times(const oracle_poly *x, const mpz_t factor)
{
    return times_on(x, factor, x->basis);
}

oracle_poly *oracle_times_radix(const oracle_poly *x, long power)
{
    mpz_t factor, exponent;
    mpz_init_set_ui(factor, 2);
    mpz_init_set_si(exponent, power);
    mpz_mul_ui(exponent, exponent, x->ring->word_bits == 32 ? 32 : 62);
    mpz_powm(factor, factor, exponent, x->modulus);
    oracle_poly *y = oracle_times(x, factor);
    mpz_clears(factor, exponent, NULL);
    return y;
}

oracle_poly *oracle_scale(const oracle_poly *x, double integer, oracle_basis times,
                          oracle_basis over)
{
    const oracle_poly *kept = oracle_on(x, (x->basis | times) & ~over);
    mpz_t factor, part;
    mpz_inits(factor, part, NULL);
    oracle_product(factor, x->ring, over);
    mpz_invert(factor, factor, kept->modulus);
    oracle_product(part, x->ring, times);
    mpz_mul(factor, factor, part);
    mpz_set_d(part, integer);
    mpz_mul(factor, factor, part);
    oracle_poly *y = oracle_times(kept, factor);
    mpz_clears(factor, part, NULL);
    return y;
}

oracle_poly *oracle_monomial(const oracle_poly *like, double integer, int64_t power)
{
    int64_t n = (int64_t)like->ring->n;
    int64_t place = (power % (2 * n) + 2 * n) % (2 * n);
    oracle_poly *y = oracle_zero(like->ring, like->basis);
    mpz_set_d(y->at[place % n], place < n ? integer : -integer);
    return reduced(y);
}

/* x(2^(width limbs)) */
static void pack(mpz_t out, const oracle_poly *x, size_t width)
{
    mp_limb_t *limbs = mpz_limbs_write(out, (mp_size_t)(x->ring->n * width));
    for (size_t k = 0; k < x->ring->n; k++)
        for (size_t i = 0; i < width; i++)
            limbs[k * width + i] = mpz_getlimbn(x->at[k], (mp_size_t)i);
    mpz_limbs_finish(out, (mp_size_t)(x->ring->n * width));
}

static void unpack(mpz_t out, const mpz_t packed, size_t k, size_t width)
{
    mp_limb_t *limbs = mpz_limbs_write(out, (mp_size_t)width);
    for (size_t i = 0; i < width; i++)
        limbs[i] = mpz_getlimbn(packed, (mp_size_t)(k * width + i));
    mpz_limbs_finish(out, (mp_size_t)width);
}

/* Kronecker's substitution: one product of integers, with room between the coefficients. It owes
 * nothing to the transform. */
oracle_poly *oracle_convolve(const oracle_poly *a, const oracle_poly *b)
{
    oracle_require(a->basis == b->basis, "operands with one basis");
    size_t n = a->ring->n;
    size_t width = (2 * mpz_sizeinbase(a->modulus, 2) + a->ring->log_n) / GMP_NUMB_BITS + 1;
    mpz_t product, other;
    mpz_inits(product, other, NULL);
    pack(product, a, width);
    pack(other, b, width);
    mpz_mul(product, product, other);

    oracle_poly *y = oracle_zero(a->ring, a->basis);
    for (size_t k = 0; k < n; k++) {
        unpack(y->at[k], product, k, width);
        unpack(other, product, n + k, width);
        mpz_sub(y->at[k], y->at[k], other);
    }
    mpz_clears(product, other, NULL);
    return reduced(y);
}

oracle_poly *oracle_automorphism(const oracle_poly *x, size_t element)
{
    oracle_require(element % 2 == 1, "an odd element");
    size_t n = x->ring->n;
    oracle_poly *y = oracle_zero(x->ring, x->basis);
    for (size_t k = 0; k < n; k++) {
        size_t power = k * element % (2 * n);
        mpz_mul_si(y->at[power % n], x->at[k], power < n ? 1 : -1);
    }
    return reduced(y);
}
