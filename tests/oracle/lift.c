/* The section "Lifts" of docs/numerics.md, with its letters. */
#include "oracle/poly.h"

typedef struct source {
    uint64_t q;
    mpz_t cofactor;   /* D/q */
    mpz_t inverse;    /* of that, modulo q */
    mpz_t reciprocal; /* floor(2^F / q) */
} source;

typedef struct divisor {
    mpz_t d;
    unsigned f;
    unsigned count;
    source sources[ORACLE_MAX_PRIMES];
} divisor;

static void open_divisor(divisor *by, const oracle_ring *ring, oracle_basis primes)
{
    oracle_require(primes != 0, "a source prime");
    mpz_init(by->d);
    oracle_product(by->d, ring, primes);
    by->count = 0;
    uint64_t smallest = UINT64_MAX;
    for (unsigned id = 0; id < ring->prime_count; id++) {
        if (primes & ORACLE_PRIME(id)) {
            by->sources[by->count++].q = ring->primes[id];
            smallest = ring->primes[id] < smallest ? ring->primes[id] : smallest;
        }
    }
    for (by->f = ring->word_bits - 6; smallest != 0; smallest /= 2)
        by->f++;

    for (source *s = by->sources; s < by->sources + by->count; s++) {
        mpz_inits(s->cofactor, s->inverse, s->reciprocal, NULL);
        mpz_divexact_ui(s->cofactor, by->d, s->q);
        mpz_set_ui(s->inverse, s->q);
        mpz_invert(s->inverse, s->cofactor, s->inverse);
        mpz_setbit(s->reciprocal, by->f);
        mpz_fdiv_q_ui(s->reciprocal, s->reciprocal, s->q);
    }
}

static void close_divisor(divisor *by)
{
    for (source *s = by->sources; s < by->sources + by->count; s++)
        mpz_clears(s->cofactor, s->inverse, s->reciprocal, NULL);
    mpz_clear(by->d);
}

/* sign(S) * floor((|S| + 2^(F-1)) / 2^F), in place. */
static void round_to_nearest(mpz_t s, unsigned f)
{
    int sign = mpz_sgn(s);
    mpz_t half;
    mpz_init(half);
    mpz_setbit(half, f - 1);
    mpz_abs(s, s);
    mpz_add(s, s, half);
    mpz_fdiv_q_2exp(s, s, f);
    mpz_mul_si(s, s, sign);
    mpz_clear(half);
}

/* lift_D(a), or rem_D(a). */
static void lift_integer(mpz_t out, const mpz_t a, const divisor *by, bool remainder)
{
    mpz_t y, sum;
    mpz_inits(y, sum, NULL);
    mpz_set_ui(out, 0);
    for (const source *s = by->sources; s < by->sources + by->count; s++) {
        mpz_mul_ui(y, s->inverse, mpz_fdiv_ui(a, s->q));
        if (2 * mpz_fdiv_r_ui(y, y, s->q) > s->q)
            mpz_sub_ui(y, y, s->q);
        mpz_addmul(out, y, s->cofactor);
        mpz_addmul(sum, y, s->reciprocal);
    }
    if (remainder) {
        round_to_nearest(sum, by->f);
        mpz_submul(out, sum, by->d);
    }
    mpz_clears(y, sum, NULL);
}

static oracle_poly *lift_poly(const oracle_poly *x, oracle_basis sources, oracle_basis targets,
                              bool remainder)
{
    oracle_require(!(sources & ~x->basis), "sources that the operand has");
    divisor by;
    open_divisor(&by, x->ring, sources);
    oracle_poly *y = oracle_zero(x->ring, targets);
    for (size_t k = 0; k < x->ring->n; k++) {
        lift_integer(y->at[k], x->at[k], &by, remainder);
        mpz_mod(y->at[k], y->at[k], y->modulus);
    }
    close_divisor(&by);
    return y;
}

oracle_poly *oracle_lift(const oracle_poly *x, oracle_basis sources, oracle_basis targets)
{
    return lift_poly(x, sources, targets, false);
}

oracle_poly *oracle_remainder(const oracle_poly *x, oracle_basis sources, oracle_basis targets)
{
    return lift_poly(x, sources, targets, true);
}

oracle_poly *oracle_divide(const oracle_poly *x, oracle_basis times, oracle_basis over)
{
    oracle_require(!(over & ~x->basis) && !(times & x->basis), "old primes out, and new ones in");
    divisor by;
    open_divisor(&by, x->ring, over);
    mpz_t a, numerator, remainder;
    mpz_inits(a, numerator, remainder, NULL);
    oracle_product(a, x->ring, times);

    oracle_poly *y = oracle_zero(x->ring, (x->basis & ~over) | times);
    for (size_t k = 0; k < x->ring->n; k++) {
        mpz_mul(numerator, a, x->at[k]);
        lift_integer(remainder, numerator, &by, true);
        mpz_sub(numerator, numerator, remainder);
        mpz_tdiv_qr(y->at[k], remainder, numerator, by.d);
        oracle_require(mpz_sgn(remainder) == 0, "an exact division");
        mpz_mod(y->at[k], y->at[k], y->modulus);
    }
    mpz_clears(a, numerator, remainder, NULL);
    close_divisor(&by);
    return y;
}

oracle_poly *oracle_extend(const oracle_poly *x, oracle_basis targets, bool normalized)
{
    divisor by;
    open_divisor(&by, x->ring, x->basis);
    oracle_poly *y = oracle_zero(x->ring, targets);
    mpz_t term;
    mpz_init(term);
    for (size_t k = 0; k < x->ring->n; k++) {
        for (const source *s = by.sources; s < by.sources + by.count; s++) {
            mpz_mul_ui(term, s->inverse, mpz_fdiv_ui(x->at[k], s->q));
            if (normalized)
                mpz_fdiv_r_ui(term, term, s->q);
            mpz_addmul(y->at[k], term, s->cofactor);
        }
        mpz_mod(y->at[k], y->at[k], y->modulus);
    }
    mpz_clear(term);
    close_divisor(&by);
    return y;
}

/* With x zero modulo the targets, x*A/(P*D) is too, and the division is all rounding. */
oracle_poly *oracle_rounding(const oracle_poly *x, oracle_basis special, oracle_basis over,
                             oracle_basis times, oracle_basis targets)
{
    const oracle_poly *z = oracle_on(x, special | over);
    z = oracle_on(z, z->basis | (targets & ~times));
    if (special)
        z = oracle_divide(z, 0, special);
    return oracle_on(oracle_divide(z, times, over), targets);
}
