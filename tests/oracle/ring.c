#include "oracle/poly.h"

#include <stdio.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) && defined(__GLIBC__)
/* GMP is not instrumented, so AddressSanitizer's allocator would only make its millions of small
 * integers slow. These names reach glibc's own. The library under test does not use GMP. */
void *__libc_realloc(void *limbs, size_t bytes);
void __libc_free(void *limbs);

static void *resize_limbs(void *limbs, size_t old_bytes, size_t bytes)
{
    (void)old_bytes;
    void *resized = __libc_realloc(limbs, bytes);
    oracle_require(resized, "memory");
    return resized;
}

static void *allocate_limbs(size_t bytes)
{
    return resize_limbs(NULL, 0, bytes);
}

static void free_limbs(void *limbs, size_t bytes)
{
    (void)bytes;
    __libc_free(limbs);
}

__attribute__((constructor)) static void use_plain_allocator(void)
{
    mp_set_memory_functions(allocate_limbs, resize_limbs, free_limbs);
}
#endif

void oracle_give_up(const char *needed)
{
    (void)fprintf(stderr, "the oracle needs %s\n", needed);
    abort();
}

/* A non-residue to the power (q - 1)/2N has order 2N, and its odd powers are all that do. */
static uint64_t smallest_root(uint64_t prime, size_t n)
{
    mpz_t q, root, square;
    mpz_init_set_ui(q, prime);
    mpz_init_set_ui(root, 2);
    mpz_init(square);
    oracle_require(mpz_probab_prime_p(q, 30) && prime % (2 * n) == 1, "primes that are 1 mod 2N");
    while (mpz_legendre(root, q) != -1)
        mpz_add_ui(root, root, 1);
    mpz_powm_ui(root, root, (prime - 1) / (2 * n), q);
    mpz_powm_ui(square, root, 2, q);

    uint64_t smallest = prime;
    for (size_t i = 0; i < n; i++) {
        if (mpz_cmp_ui(root, smallest) < 0)
            smallest = mpz_get_ui(root);
        mpz_mul(root, root, square);
        mpz_mod(root, root, q);
    }
    mpz_clears(q, root, square, NULL);
    return smallest;
}

oracle_ring *oracle_ring_create(unsigned log_n, unsigned word_bits, const uint64_t *primes,
                                unsigned count)
{
    oracle_ring *ring = malloc(sizeof *ring);
    oracle_require(ring, "memory");
    oracle_require(count <= ORACLE_MAX_PRIMES, "fewer primes");
    *ring = (oracle_ring){
        .log_n = log_n, .word_bits = word_bits, .n = (size_t)1 << log_n, .prime_count = count};
    for (unsigned id = 0; id < count; id++) {
        ring->primes[id] = primes[id];
        ring->roots[id] = smallest_root(primes[id], ring->n);
    }
    return ring;
}

void oracle_ring_free(oracle_ring *ring)
{
    oracle_forget(ring, NULL);
    free(ring);
}

void oracle_forget(oracle_ring *ring, const oracle_poly *kept)
{
    while (ring->newest != kept) {
        oracle_poly *x = ring->newest;
        ring->newest = x->older;
        for (size_t k = 0; k < ring->n; k++)
            mpz_clear(x->at[k]);
        mpz_clear(x->modulus);
        free(x);
    }
}

void oracle_product(mpz_t out, const oracle_ring *ring, oracle_basis basis)
{
    mpz_set_ui(out, 1);
    for (unsigned id = 0; id < ring->prime_count; id++)
        if (basis & ORACLE_PRIME(id))
            mpz_mul_ui(out, out, ring->primes[id]);
}

void oracle_selector(mpz_t out, const oracle_ring *ring, oracle_basis part, oracle_basis whole)
{
    mpz_t ones, zeros;
    mpz_inits(ones, zeros, NULL);
    oracle_product(ones, ring, part);
    oracle_product(zeros, ring, whole & ~part);
    mpz_invert(out, zeros, ones);
    mpz_mul(out, out, zeros);
    mpz_clears(ones, zeros, NULL);
}
