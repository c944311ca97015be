/* Parameters from a caller's own primes, and the queries that give them back. */
#include "invariants.h"

#include "support/party.h"

#define SET(...)                                                                        \
    {                                                                                   \
        (const size_t[]){__VA_ARGS__}, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t) \
    }

/* All are 1 mod 2048: two of 25 bits, then 30-bit ones. */
static const uint64_t primes[] = {33550337, 33540097, 1073707009, 1073698817, 1073692673};
static const uint64_t special[] = {1073682433, 1073668097, 1073655809};

static hx_chain small_chain(void)
{
    return *HX_CHAIN(.log_n = 10, .primes = primes, .prime_count = 5, .special_primes = special,
                     .special_count = 3, .depth = 2, .scale_bits = 30, .insecure = true);
}

static void check_rebuilt(const hx_params *params, bool with_scales)
{
    enum {
        MOST = 40
    };
    uint64_t moduli[MOST];
    size_t depth_ids[MOST][MOST], digit_ids[MOST][MOST];
    hx_prime_set depths[MOST], digits[MOST] = {0};
    double scales[MOST];
    unsigned q_count = (unsigned)hx_params_q_primes(params);
    for (size_t id = 0; id < q_count + hx_params_special_primes(params); id++)
        moduli[id] = hx_params_prime(params, id);
    for (size_t id = q_count; id-- > 0;) {
        size_t digit = hx_params_digit_of(params, id);
        digits[digit].ids = digit_ids[digit];
        digit_ids[digit][digits[digit].count++] = id;
    }
    for (unsigned depth = 0; depth <= hx_params_depth(params); depth++) {
        depths[depth] = (hx_prime_set){depth_ids[depth], hx_params_rows(params, depth)};
        for (size_t row = 0; row < depths[depth].count; row++)
            depth_ids[depth][row] = hx_params_prime_id(params, depth, row);
        scales[depth] = hx_params_scale(params, depth);
    }
    HX_AUTO hx_params *rebuilt = hx_params_from_chain(
        HX_CHAIN(.log_n = hx_params_log_n(params), .word_bits = hx_params_word_bits(params),
                 .primes = moduli, .prime_count = q_count, .special_primes = moduli + q_count,
                 .special_count = (unsigned)hx_params_special_primes(params), .depths = depths,
                 .depth = hx_params_depth(params), .digits = digits,
                 .digit_count = (unsigned)hx_params_digits(params),
                 .scales = with_scales ? scales : NULL, .scale_bits = with_scales ? 1 : 0));
    check_invariants(rebuilt);
    assert_int_equal(hx_params_id(rebuilt), params->id);
    assert_false(hx_params_insecure(rebuilt));
}

static void the_queries_rebuild_a_preset(void **state)
{
    (void)state;
    const char *names[] = {"n14-s40-d7", "n15-s40-d16-w64"};
    for (size_t i = 0; i < HX_COUNT(names); i++) {
        HX_AUTO hx_params *params = hx_params_preset(names[i]);
        assert_made(params);
        check_rebuilt(params, false);
        check_rebuilt(params, true);
    }
}

static void defaults_drop_one_prime_and_take_the_fewest_digits(void **state)
{
    (void)state;
    hx_chain chain = small_chain();
    HX_AUTO hx_params *params = hx_params_from_chain(&chain);
    check_invariants(params);
    assert_true(hx_params_insecure(params));
    assert_int_equal(hx_params_digits(params), 2);
    assert_true(hx_params_divisor(params, 0) == (double)primes[4]);
    assert_true(hx_params_divisor(params, 1) == (double)primes[3]);
    assert_int_equal(hx_params_root(params, 7), params->primes[7].root);
    assert_refused(hx_params_divisor(params, 2) == 0, HX_ERROR_ARGUMENT, "depth 2 is the last");
    assert_refused(!hx_params_rows(params, 3), HX_ERROR_ARGUMENT, "the depth is 3");
    assert_refused(!hx_params_prime_id(params, 2, 3), HX_ERROR_ARGUMENT, "no row 3 among 3");
    assert_refused(!hx_params_digit_of(params, 5), HX_ERROR_ARGUMENT, "choose 0 to 4");
    assert_refused(!hx_params_root(params, 8), HX_ERROR_ARGUMENT, "choose 0 to 7");
    assert_refused(!hx_params_insecure(NULL), HX_ERROR_ARGUMENT, "params_insecure");
    assert_int_equal(hx_security_budget(14, 192), 297);
    assert_refused(!hx_security_budget(9, 128), HX_ERROR_ARGUMENT, "log_n is 9");
    assert_refused(!hx_security_budget(14, 100), HX_ERROR_ARGUMENT, "security_bits is 100");

    chain.digit_count = 4;
    HX_AUTO hx_params *finer = hx_params_from_chain(&chain);
    check_invariants(finer);
    assert_int_equal(hx_params_digits(finer), 4);
}

/* Its ids are in no order, a rescale brings a prime in, and its scales are not the derived ones. */
static void an_irregular_chain_computes(void **state)
{
    (void)state;
    const hx_prime_set depths[] = {SET(0, 1, 2, 3, 4), SET(4, 1, 3, 0), SET(2, 4)};
    const hx_prime_set digits[] = {SET(4, 0), SET(3), SET(2, 1)};
    hx_chain chain = small_chain();
    chain.depths = depths;
    chain.digits = digits;
    chain.digit_count = 3;
    HX_AUTO hx_params *derived = hx_params_from_chain(&chain);
    chain.scales = (double[]){3e11, 0x1p40, 0};
    HX_AUTO hx_params *params = hx_params_from_chain(&chain);
    assert_made(derived);
    assert_made(params);
    assert_int_not_equal(hx_params_id(params), hx_params_id(derived));
    assert_true(hx_params_scale(params, 0) == 3e11 && hx_params_scale(params, 2) == 0x1p30);

    party p = party_create(params);
    for (unsigned depth = 0; depth < 2; depth++) {
        HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
        HX_LOCAL double *squares = elements_of(message);
        for (size_t i = 0; i < p.slots; i++)
            squares[i] *= squares[i];
        HX_AUTO hx_value *x = encrypt_at(&p, message, depth, p.public_key);
        advance(&x, hx_multiply_relinearize_rescale(p.engine, x, x, p.keys));
        /* The smaller scale is 2^38 or 2^30, and a rounding costs about 10 bits. */
        assert_true(precision_bits(&p, x, squares) > (depth == 0 ? 25 : 18));
    }
    party_free(&p);
}

#define assert_chain_refused(change, text)                                  \
    do {                                                                    \
        hx_chain c = small_chain();                                         \
        change;                                                             \
        assert_refused(!hx_params_from_chain(&c), HX_ERROR_ARGUMENT, text); \
    } while (0)

static void bad_primes_are_refused(void **state)
{
    (void)state;
    assert_refused(!hx_params_from_chain(NULL), HX_ERROR_ARGUMENT, "params_from_chain");
    assert_chain_refused(c.log_n = 0, "log_n is 0");
    assert_chain_refused(c.log_n = 14, "1 mod 32768");
    assert_chain_refused(c.primes = NULL, "the list of primes is NULL");
    assert_chain_refused(c.special_primes = NULL, "the list of special primes is NULL");
    assert_chain_refused(c.special_count = 0, "Q and P each need a prime");
    assert_chain_refused(c.prime_count = UINT32_MAX, "the limits are 256 primes");
    assert_chain_refused(c.special_primes = primes + 2, "primes 2 and 5 are both 1073707009");
    assert_chain_refused(c.special_primes = (uint64_t[3]){0}, "modulus 5 is 0");
    assert_chain_refused(c.special_primes = (uint64_t[3]){2049}, "modulus 5 is 2049");
    assert_chain_refused(c.special_primes = (uint64_t[3]){1ULL << 40}, "unless word_bits is 64");
    assert_chain_refused(c.special_count = 1, "P must have at least 4 more");
    hx_chain chain = small_chain();
    chain.insecure = false;
    assert_refused(!hx_params_from_chain(&chain), HX_ERROR_SECURITY, "needs 230 bits");
}

#define SETS(...) ((const hx_prime_set[]){__VA_ARGS__})
#define ALL SET(0, 1, 2, 3, 4)

static void bad_groups_and_scales_are_refused(void **state)
{
    (void)state;
    assert_chain_refused(c.depth = 5, "at most 4 rescales");
    assert_chain_refused(c.depth = UINT32_MAX, "depth 255");
    assert_chain_refused(c.depths = SETS(ALL, SET(2, 3), {0}), "depth 2 is empty");
    assert_chain_refused(c.depths = SETS(ALL, SET(2, 5), SET(2)), "depth 1 lists 5");
    assert_chain_refused(c.depths = SETS(ALL, SET(2, 2), SET(2)), "lists prime 2 twice");
    assert_chain_refused(c.depths = SETS(SET(1, 2, 3), SET(2, 3), SET(2)), "depth 0 must hold");
    assert_chain_refused(c.depths = SETS(ALL, SET(0, 1), SET(2, 3)), "must shrink from depth 1");
    assert_chain_refused(c.digits = SETS(ALL), "set digit_count");
    assert_chain_refused(c.digit_count = 6, "choose 1 to 5");
    assert_chain_refused(c.digit_count = 1, "digit 0 has 140.0 bits");
    assert_chain_refused((c.digit_count = 2, c.digits = SETS(SET(0, 1), SET(1))), "no other digit");
    assert_chain_refused((c.digit_count = 1, c.digits = SETS(SET(0, 1))), "prime 2 must be in");
    assert_chain_refused(c.scale_bits = 80, "below half its modulus");
    assert_chain_refused(c.scales = (double[3]){NAN}, "finite and at least 1");
    assert_chain_refused(c.scales = (double[3]){-2}, "finite and at least 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_queries_rebuild_a_preset),
        cmocka_unit_test(defaults_drop_one_prime_and_take_the_fewest_digits),
        cmocka_unit_test(an_irregular_chain_computes),
        cmocka_unit_test(bad_primes_are_refused),
        cmocka_unit_test(bad_groups_and_scales_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
