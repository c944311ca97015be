/* The oracle: docs/numerics.md in whole integers, sharing no code with the library.
 *
 * Where the library keeps a row of residues for each prime, the oracle keeps one big integer modulo
 * their product. It is slow and plain, and aborts when misused. */
#ifndef TESTS_ORACLE_POLY_H
#define TESTS_ORACLE_POLY_H

#include <gmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ORACLE_MAX_PRIMES 128

/* Bit i stands for prime i. */
typedef __uint128_t oracle_basis;

#define ORACLE_PRIME(id) ((oracle_basis)1 << (id))

typedef struct oracle_ring {
    unsigned log_n, word_bits;
    size_t n;
    unsigned prime_count;
    uint64_t primes[ORACLE_MAX_PRIMES];
    uint64_t roots[ORACLE_MAX_PRIMES];
    struct oracle_poly *newest; /* a ring owns its polynomials */
} oracle_ring;

/* N integers in [0, modulus): coefficients or evaluations, as the caller knows. */
typedef struct oracle_poly {
    oracle_ring *ring;
    struct oracle_poly *older;
    oracle_basis basis;
    mpz_t modulus;
    mpz_t at[];
} oracle_poly;

_Noreturn void oracle_give_up(const char *needed);

static inline void oracle_require(bool condition, const char *what)
{
    if (!condition)
        oracle_give_up(what);
}

/* ---- ring.c ---- */

oracle_ring *oracle_ring_create(unsigned log_n, unsigned word_bits, const uint64_t *primes,
                                unsigned count);
void oracle_ring_free(oracle_ring *ring);

/* Frees the polynomials made since `ring->newest` was `kept`. */
void oracle_forget(oracle_ring *ring, const oracle_poly *kept);

void oracle_product(mpz_t out, const oracle_ring *ring, oracle_basis basis);

/* The integer that is 1 modulo the primes of `part`, and 0 modulo the rest of `whole`. */
void oracle_selector(mpz_t out, const oracle_ring *ring, oracle_basis part, oracle_basis whole);

/* ---- poly.c. Two operands have the same basis. ---- */

oracle_poly *oracle_zero(oracle_ring *ring, oracle_basis basis);

/* `words` has a row of N for each prime, in ascending order. They are read below 2q, and written
 * canonical. */
oracle_poly *oracle_from_words(oracle_ring *ring, oracle_basis basis, const uint64_t *words);
void oracle_to_words(uint64_t *words, const oracle_poly *x);

/* Entry k as the integer of least magnitude. */
void oracle_centred(mpz_t out, const oracle_poly *x, size_t k);
bool oracle_equal(const oracle_poly *a, const oracle_poly *b);

/* x modulo the primes that it shares with `basis`, and zero modulo the others of `basis`. */
oracle_poly *oracle_on(const oracle_poly *x, oracle_basis basis);

oracle_poly *oracle_add(const oracle_poly *a, const oracle_poly *b);
oracle_poly *oracle_subtract(const oracle_poly *a, const oracle_poly *b);
oracle_poly *oracle_pointwise(const oracle_poly *a, const oracle_poly *b);
oracle_poly *oracle_times(const oracle_poly *x, const mpz_t factor);
oracle_poly *oracle_times_radix(const oracle_poly *x, long power); /* x * R^power */

/* x * integer * A / D exactly, which gains the primes `times` of A and loses those `over` of D. */
oracle_poly *oracle_scale(const oracle_poly *x, double integer, oracle_basis times,
                          oracle_basis over);

/* These act on coefficients, modulo X^N + 1. A monomial has the basis of `like`. */
oracle_poly *oracle_monomial(const oracle_poly *like, double integer, int64_t power);
oracle_poly *oracle_convolve(const oracle_poly *a, const oracle_poly *b);
oracle_poly *oracle_automorphism(const oracle_poly *x, size_t element);

/* ---- evaluate.c ---- */

/* Word k of the transform, by its definition. */
void oracle_evaluate(mpz_t out, const oracle_poly *x, size_t k);

oracle_poly *oracle_transform(const oracle_poly *x);
oracle_poly *oracle_inverse_transform(const oracle_poly *x);

/* ---- lift.c. All act on coefficients in standard form. ---- */

/* lift_D(x) and rem_D(x) modulo `targets`, where D is the product of `sources`. */
oracle_poly *oracle_lift(const oracle_poly *x, oracle_basis sources, oracle_basis targets);
oracle_poly *oracle_remainder(const oracle_poly *x, oracle_basis sources, oracle_basis targets);

/* (A*x - rem_D(A*x)) / D. It loses the primes `over`, and gains the primes `times`. */
oracle_poly *oracle_divide(const oracle_poly *x, oracle_basis times, oracle_basis over);

/* The sum of a[i] * u[i] * D/q[i] in crt.h, with or without each a[i] * u[i] reduced. */
oracle_poly *oracle_extend(const oracle_poly *x, oracle_basis targets, bool normalized);

/* What rounding adds to the division of x by `special` and then by `over`, modulo `targets`. */
oracle_poly *oracle_rounding(const oracle_poly *x, oracle_basis special, oracle_basis over,
                             oracle_basis times, oracle_basis targets);

/* ---- lazy.c. All act on words below 2q, laid out as for oracle_from_words. ---- */

typedef enum oracle_lazy_operation {
    ORACLE_LAZY_ADD,      /* (a + b) mod 2q */
    ORACLE_LAZY_SUBTRACT, /* (a - b) mod 2q */
    ORACLE_LAZY_MULTIPLY  /* (a*b + m*q)/R, for m = -a*b/q mod R */
} oracle_lazy_operation;

void oracle_lazy(uint64_t *out, oracle_lazy_operation operation, const uint64_t *a,
                 const uint64_t *b, const oracle_ring *ring, oracle_basis basis);

#endif
