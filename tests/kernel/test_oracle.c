/* The oracle's shortcuts against its definitions, and its definitions against what they promise. */
#include "support/bridge.h"

#include "base/memory.h"

#define LOG_N 8
#define ALL ((oracle_basis)0x3f)

static const uint64_t primes_32[] = {7681, 12289, 33551873, 1073738753, 1073732609, 1073731073};
static const uint64_t primes_64[] = {
    7681, 65537, 1099511603713, 1125899906826241, 1152921504606844417, 1152921504606830593};

static int make_rings(void **state)
{
    static oracle_ring *rings[2];
    rings[0] = oracle_ring_create(LOG_N, 32, primes_32, HX_COUNT(primes_32));
    rings[1] = oracle_ring_create(LOG_N, 64, primes_64, HX_COUNT(primes_64));
    *state = rings;
    return 0;
}

static int free_rings(void **state)
{
    oracle_ring **rings = *state;
    oracle_ring_free(rings[0]);
    oracle_ring_free(rings[1]);
    return 0;
}

static oracle_ring *ring_at(void **state, size_t index)
{
    return ((oracle_ring **)*state)[index];
}

static void roots_are_the_smallest(void **state)
{
    for (size_t r = 0; r < 2; r++) {
        const oracle_ring *ring = ring_at(state, r);
        for (unsigned id = 0; id < 2; id++) {
            uint64_t q = ring->primes[id], root = 0, power = 0;
            while (power != q - 1) {
                power = ++root;
                for (unsigned i = 0; i < LOG_N; i++)
                    power = power * power % q;
            }
            assert_int_equal(ring->roots[id], root);
        }
    }
}

static void words_come_back(void **state)
{
    oracle_ring *ring = ring_at(state, 1);
    uint64_t words[2 << LOG_N], again[2 << LOG_N];
    for (size_t i = 0; i < HX_COUNT(words); i++)
        words[i] = random_below(ring->primes[i < ring->n ? 1 : 4]);
    oracle_to_words(again, oracle_from_words(ring, ORACLE_PRIME(1) | ORACLE_PRIME(4), words));
    assert_memory_equal(words, again, sizeof words);
}

static void the_fast_transform_evaluates(void **state)
{
    mpz_t value;
    mpz_init(value);
    for (size_t r = 0; r < 2; r++) {
        const oracle_poly *x = random_poly(ring_at(state, r), ALL);
        const oracle_poly *y = oracle_transform(x);
        for (size_t k = 0; k < x->ring->n; k++) {
            oracle_evaluate(value, x, k);
            assert_true(mpz_cmp(value, y->at[k]) == 0);
        }
        assert_true(oracle_equal(oracle_inverse_transform(y), x));
    }
    mpz_clear(value);
}

static void products_are_pointwise_in_evaluations(void **state)
{
    for (size_t r = 0; r < 2; r++) {
        const oracle_poly *a = random_poly(ring_at(state, r), ALL);
        const oracle_poly *b = random_poly(ring_at(state, r), ALL);
        assert_true(oracle_equal(oracle_transform(oracle_convolve(a, b)),
                                 oracle_pointwise(oracle_transform(a), oracle_transform(b))));
    }
}

static void automorphisms_keep_products_and_remainders(void **state)
{
    oracle_ring *ring = ring_at(state, 0);
    const oracle_poly *a = random_poly(ring, ALL), *b = random_poly(ring, ALL);
    for (long step = -2; step <= 2; step++) {
        size_t g = oracle_rotation_element(ring, step);
        const oracle_poly *moved = oracle_automorphism(a, g);
        assert_true(
            oracle_equal(oracle_automorphism(moved, oracle_rotation_element(ring, -step)), a));
        assert_true(oracle_equal(oracle_automorphism(oracle_convolve(a, b), g),
                                 oracle_convolve(moved, oracle_automorphism(b, g))));
        assert_true(oracle_equal(oracle_automorphism(oracle_remainder(a, 0x1e, ALL), g),
                                 oracle_remainder(moved, 0x1e, ALL)));
    }
}

/* D * sum(q) / 2^(F+1) */
static void uncertain_width(mpz_t width, const oracle_poly *x)
{
    const oracle_ring *ring = x->ring;
    uint64_t sum = 0, smallest = UINT64_MAX;
    for (unsigned id = 0; id < ring->prime_count; id++) {
        if (x->basis & ORACLE_PRIME(id)) {
            sum += ring->primes[id];
            smallest = HX_MIN(smallest, ring->primes[id]);
        }
    }
    unsigned f = ring->word_bits - 6 + 64 - (unsigned)__builtin_clzll(smallest);
    mpz_mul_ui(width, x->modulus, sum);
    mpz_fdiv_q_2exp(width, width, f + 1);
}

/* Returns how often the other neighbour came out. */
static size_t check_remainders(oracle_ring *ring, oracle_basis sources)
{
    mpz_t width, distance, centred, found;
    mpz_inits(width, distance, centred, found, NULL);
    oracle_poly *x = random_poly(ring, sources);
    uncertain_width(width, x);
    for (size_t k = 0; k < ring->n; k += 2) {
        random_integer(distance, mpz_sizeinbase(width, 2) + 3);
        mpz_fdiv_q_2exp(distance, distance, random_below(12));
        mpz_mul_si(distance, distance, k % 4 ? 1 : -1);
        mpz_fdiv_q_2exp(x->at[k], x->modulus, 1);
        mpz_add(x->at[k], x->at[k], distance);
    }

    size_t others = 0;
    const oracle_poly *remainder = oracle_remainder(x, sources, ALL);
    assert_true(oracle_equal(oracle_on(remainder, sources), x));
    for (size_t k = 0; k < ring->n; k++) {
        oracle_centred(centred, x, k);
        oracle_centred(found, remainder, k);
        if (mpz_cmp(found, centred) == 0)
            continue;
        others++;
        mpz_fdiv_q_2exp(distance, x->modulus, 1);
        mpz_abs(found, found);
        mpz_sub(distance, found, distance);
        mpz_sub_ui(distance, distance, 1);
        assert_true(mpz_cmp(distance, width) <= 0);
    }
    mpz_clears(width, distance, centred, found, NULL);
    return others;
}

static void remainders_are_centred_away_from_the_boundary(void **state)
{
    for (size_t r = 0; r < 2; r++) {
        size_t others = 0;
        for (oracle_basis sources = 1; sources < ALL; sources++)
            others += check_remainders(ring_at(state, r), sources);
        assert_true(others > 0);
    }
}

static void lifts_are_small_and_congruent(void **state)
{
    const oracle_basis sources = 0x0b;
    mpz_t value, bound;
    mpz_inits(value, bound, NULL);
    for (size_t r = 0; r < 2; r++) {
        const oracle_poly *x = random_poly(ring_at(state, r), sources);
        const oracle_poly *lifted = oracle_lift(x, sources, ALL);
        assert_true(oracle_equal(oracle_on(lifted, sources), x));
        mpz_mul_ui(bound, x->modulus, 3);
        for (size_t k = 0; k < x->ring->n; k++) {
            oracle_centred(value, lifted, k);
            mpz_mul_ui(value, value, 2);
            assert_true(mpz_cmpabs(value, bound) < 0);
        }
    }
    mpz_clears(value, bound, NULL);
}

static void division_rounds_to_nearest(void **state)
{
    const oracle_basis times = 0x01, over = 0x30;
    oracle_ring *ring = ring_at(state, 1);
    oracle_poly *x = oracle_zero(ring, ALL & ~times);
    mpz_t d, nearest;
    mpz_inits(d, nearest, NULL);
    oracle_product(d, ring, over);
    for (size_t k = 0; k < ring->n; k++)
        random_integer(x->at[k], mpz_sizeinbase(x->modulus, 2) - 2);

    const oracle_poly *y = oracle_divide(x, times, over);
    assert_true(y->basis == (ALL & ~over));
    for (size_t k = 0; k < ring->n; k++) {
        mpz_fdiv_q_2exp(nearest, d, 1);
        mpz_addmul_ui(nearest, x->at[k], ring->primes[0]);
        mpz_fdiv_q(nearest, nearest, d);
        assert_true(mpz_cmp(nearest, y->at[k]) == 0);
    }
    mpz_clears(d, nearest, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_are_the_smallest),
        cmocka_unit_test(words_come_back),
        cmocka_unit_test(the_fast_transform_evaluates),
        cmocka_unit_test(products_are_pointwise_in_evaluations),
        cmocka_unit_test(automorphisms_keep_products_and_remainders),
        cmocka_unit_test(remainders_are_centred_away_from_the_boundary),
        cmocka_unit_test(lifts_are_small_and_congruent),
        cmocka_unit_test(division_rounds_to_nearest),
    };
    return cmocka_run_group_tests(tests, make_rings, free_rings);
}
