/* math/word.h in one word size, against 128-bit remainders, at the edges of each stated range. */
#include "support/check.h"

#include "base/memory.h"
#include "math/word.h"

#define ROUNDS 200000

typedef __int128_t exact;

static const exact radix = (exact)1 << HX_R_BITS;

/* Any odd modulus below R/4 will do, prime or not. */
static modulus random_modulus(void)
{
    word q = (word)(radix / 4 - 1);
    if (random_below(2))
        q = (word)(random_below(q >> random_below(HX_R_BITS - 8)) | 3);
    word inverse = 0;
    for (unsigned bit = 0; bit < HX_WORD_BITS; bit++)
        inverse |= (inverse * q - 1) & (word)1 << bit;
    return (modulus){q, inverse};
}

/* Below the bound, and often next to 0, the bound, or a multiple of q. */
static exact edgy(exact bound, word q)
{
    exact x = (exact)(((__uint128_t)random_bits() << 64 | random_bits()) % (__uint128_t)bound);
    const exact choices[] = {0,     1,         bound - 2, bound - 1, x - x % q, x - x % q + q - 1,
                             q / 2, q / 2 + 1, x,         x,         x};
    return choices[random_below(HX_COUNT(choices))] % bound;
}

static void assert_congruent(exact a, exact b, word q)
{
    assert_true((a - b) % q == 0);
}

static void reductions_are_remainders(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        word q = random_modulus().q;
        word x = (word)edgy(4 * q, q);
        assert_int_equal(below(x, 2 * q), x % (2 * q));
        assert_int_equal(below(x % (2 * q), q), x % q);
        assert_int_equal(canonical(x, q), x % q);
        exact centre = centred(x % q, q);
        assert_congruent(centre, x, q);
        assert_true(2 * centre < q && -2 * centre < q);
    }
}

static void montgomery_divides_by_the_radix(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        modulus m = random_modulus();
        exact t = edgy((exact)12 * m.q * m.q, m.q);
        word reduced = montgomery_reduce((wide)t, m);
        assert_congruent(reduced * radix, t, m.q);
        assert_true(reduced > 0 && reduced <= t / radix + m.q);

        word spread = random_below(2) ? 2 : 4;
        word a = (word)edgy(spread * m.q, m.q), b = (word)edgy(4 / spread * m.q, m.q);
        word product = montgomery_lazy(a, b, m);
        assert_congruent(product * radix, (exact)a * b, m.q);
        assert_true(product < 2 * m.q);
    }
}

static void signed_montgomery_stays_within_2q(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        modulus m = random_modulus();
        exact t = edgy(radix / 2 * 3 * m.q, m.q) * (random_below(2) ? 1 : -1);
        exact reduced = montgomery_reduce_signed((signed_wide)t, m);
        assert_congruent(reduced * radix, t, m.q);
        assert_true(reduced < 2 * m.q && -reduced < 2 * m.q);
    }
}

static void shoup_takes_any_word(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        word q = random_modulus().q;
        word x = (word)edgy((exact)1 << HX_WORD_BITS, q), w = (word)edgy(q, q);
        word product = shoup_lazy(x, (shoup_factor){w, (word)(((exact)w << HX_WORD_BITS) / q)}, q);
        assert_congruent(product, (exact)x * w, q);
        assert_true(product < 2 * q);
    }
}

static void fixed_point_rounds_halves_outward(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned shift = 2 + (unsigned)random_below(2 * HX_WORD_BITS - 11);
        exact unit = (exact)1 << shift, whole = random_below(128);
        const exact fractions[] = {0, unit / 2 - 1, unit / 2, unit - 1, edgy(unit, 3)};
        exact fraction = fractions[random_below(HX_COUNT(fractions))];
        signed_wide sum = (signed_wide)(whole * unit + fraction);
        exact nearest = whole + (2 * fraction >= unit);
        assert_true(round_fixed_point(sum, shift) == nearest);
        assert_true(round_fixed_point(-sum, shift) == -nearest);
    }
}

static void butterflies_keep_their_ranges(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        word q = random_modulus().q;
        exact a = edgy(4 * q, q), b = edgy(2 * q, q);
        word x = (word)a, y;
        forward_butterfly(&x, &y, (word)b, 2 * q);
        assert_congruent(x, a + b, q);
        assert_congruent(y, a - b, q);
        assert_true(x < 4 * q && y < 4 * q);

        a = edgy(2 * q, q);
        x = (word)a;
        y = inverse_butterfly(&x, (word)b, 2 * q);
        assert_congruent(x, a + b, q);
        assert_congruent(y, a - b, q);
        assert_true(x < 2 * q && y < 4 * q);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_are_remainders),
        cmocka_unit_test(montgomery_divides_by_the_radix),
        cmocka_unit_test(signed_montgomery_stays_within_2q),
        cmocka_unit_test(shoup_takes_any_word),
        cmocka_unit_test(fixed_point_rounds_halves_outward),
        cmocka_unit_test(butterflies_keep_their_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
