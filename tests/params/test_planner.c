#include "invariants.h"

#include "base/memory.h"
#include "params/security.h"

#include <limits.h>

static double headroom_bits(const hx_params *params)
{
    const hx_level *last = &params->levels[params->depth];
    return hx_product_bits(params, last->primes) - log2(last->scale) - 1;
}

static void presets_have_their_published_shapes(void **state)
{
    (void)state;
    /* An id pins every prime, depth and digit: saved keys and ciphertexts depend on them all. */
    const struct {
        const char *name;
        unsigned log_n, depth, q_primes, special_primes, digits, budget;
        uint64_t id;
    } presets[] = {
        {"n13-s40-d2", 13, 2, 5, 2, 3, 214, 0x3375f8c7ebc8e309},
        {"n14-s40-d7", 14, 7, 12, 3, 4, 430, 0xd1b72279d3cbc24c},
        {"n15-s40-d16", 15, 16, 24, 6, 5, 868, 0xd4b90c37877c0729},
        {"n16-s40-d34", 16, 34, 48, 11, 5, 1747, 0x2f7d3b1588e553c1},
    };
    for (size_t i = 0; i < HX_COUNT(presets); i++) {
        assert_string_equal(hx_preset_name(i), presets[i].name);
        HX_AUTO hx_params *params = hx_params_preset(presets[i].name);
        check_invariants(params);
        assert_int_equal(hx_params_log_n(params), presets[i].log_n);
        assert_int_equal(hx_params_slots(params), 1U << (presets[i].log_n - 1));
        assert_int_equal(hx_params_word_bits(params), 32);
        assert_int_equal(hx_params_depth(params), presets[i].depth);
        assert_int_equal(hx_params_q_primes(params), presets[i].q_primes);
        assert_int_equal(hx_params_special_primes(params), presets[i].special_primes);
        assert_int_equal(hx_params_digits(params), presets[i].digits);
        assert_int_equal(hx_params_security_bits(params), 128);
        assert_true(modulus_length(params) <= presets[i].budget);
        assert_int_equal(params->id, presets[i].id);
        assert_true(headroom_bits(params) > 8.9);
        assert_true(hx_params_scale(params, params->depth) == 0x1p40);
        for (unsigned depth = 1; depth < params->depth; depth++)
            assert_true(fabs(log2(hx_params_scale(params, depth)) - 40) < 0.1);
        assert_true(fabs(log2(hx_params_scale(params, 0)) - 45) < 0.1);
    }
}

static void deep_ciphertexts_touch_few_digits(void **state)
{
    (void)state;
    HX_AUTO hx_params *params = hx_params_preset("n16-s40-d34");
    assert_made(params);
    for (unsigned depth = 0; depth <= params->depth; depth++) {
        hx_basis primes = params->levels[depth].primes;
        size_t touched = 0;
        for (unsigned digit = 0; digit < params->digit_count; digit++)
            touched += !hx_basis_disjoint(params->digits[digit], primes);
        /* A digit has up to 10 rows, and two hold one of the primes that come and go. */
        assert_true(touched <= hx_divide_up(hx_basis_count(primes), 10) + 2);
    }
    assert_true(hx_basis_within(params->levels[params->depth].primes, params->digits[0]));
}

static void check_plan(const hx_config *config, const hx_params *params)
{
    check_invariants(params);
    assert_int_equal(params->depth, config->depth);
    assert_true(params->levels[params->depth].scale == ldexp(1, (int)config->scale_bits));
    for (unsigned depth = 0; depth < params->depth; depth++)
        assert_true(log2(params->levels[depth].scale) >= config->scale_bits - 1);
    assert_true(headroom_bits(params) >= config->headroom_bits - 1);
    assert_true(config->digits == 0 || params->digit_count == config->digits);
    assert_true(config->chain != HX_CHAIN_NESTED || is_nested(params));
    assert_true(config->insecure ||
                modulus_length(params) <= hx_modulus_budget(config->log_n, config->security_bits));

    double largest_prime = 0, most = 0;
    HX_FOR_EACH_PRIME (id, hx_basis_union(params->q, params->special))
        assert_true(config->scale_bits > 50 || params->primes[id].q >> 50 == 0);
    HX_FOR_EACH_PRIME (id, params->q)
        largest_prime = fmax(largest_prime, log2((double)params->primes[id].q));
    for (unsigned digit = 0; digit < params->digit_count; digit++) {
        most = fmax(most, hx_product_bits(params, params->digits[digit]));
    }
    assert_true(most <= hx_product_bits(params, params->q) / params->digit_count + largest_prime);
}

static unsigned random_between(unsigned least, unsigned most)
{
    return least + (unsigned)random_below(most - least + 1);
}

static void random_configs_are_planned_or_refused(void **state)
{
    (void)state;
    unsigned planned = 0;
    for (unsigned round = 0; round < 600; round++) {
        hx_config config = {.size = sizeof config};
        config.log_n = random_between(10, 17);
        config.depth = random_between(0, random_below(4) ? 8 : 40);
        config.scale_bits = random_between(25, 60);
        config.headroom_bits = random_between(1, random_below(4) ? 12 : 100);
        config.word_bits = 32 * random_between(1, 2);
        config.digits = random_between(0, config.depth / 2);
        config.security_bits = 64 * random_between(2, 4);
        config.chain = (hx_chain_kind)random_below(3);
        config.insecure = random_below(2);
        HX_AUTO hx_params *params = hx_params_from_config(&config);
        if (params) {
            check_plan(&config, params);
            planned++;
        } else if (hx_error_code() == HX_ERROR_SECURITY) {
            config.insecure = true;
            HX_AUTO hx_params *insecure = hx_params_from_config(&config);
            check_plan(&config, insecure);
            assert_true(hx_params_security_bits(insecure) < config.security_bits);
        } else {
            assert_int_not_equal(config.chain, HX_CHAIN_AUTOMATIC);
            assert_refused(!hx_params_from_config(&config), HX_ERROR_ARGUMENT, "too few");
        }
    }
    assert_true(planned > 300);
}

static void automatic_chains_hold_every_scale(void **state)
{
    (void)state;
    for (unsigned word_bits = 32; word_bits <= 64; word_bits += 32)
        for (unsigned scale_bits = 25; scale_bits <= 60; scale_bits++) {
            const hx_config *config =
                HX_CONFIG(.log_n = 15, .depth = 9, .scale_bits = scale_bits, .headroom_bits = 9,
                          .word_bits = word_bits, .security_bits = 128);
            HX_AUTO hx_params *params = hx_params_from_config(config);
            check_plan(config, params);
            assert_int_equal(is_nested(params),
                             word_bits == 64 || scale_bits <= 30 || scale_bits >= 50);
            /* Some scales need primes of 22 bits, which are about 0.15 bits apart in this ring. */
            for (unsigned depth = 0; depth < params->depth; depth++)
                assert_true(log2(params->levels[depth].scale) > scale_bits - 0.15);
        }
}

static void small_rings_take_any_digit_count(void **state)
{
    (void)state;
    for (unsigned log_n = 10; log_n <= 12; log_n++)
        for (unsigned kind = 0; kind < 4; kind++) {
            hx_config config = *HX_CONFIG(.log_n = log_n, .depth = 7, .scale_bits = 40,
                                          .headroom_bits = 9, .word_bits = kind < 2 ? 32 : 64,
                                          .chain = kind % 2 ? HX_CHAIN_NESTED : HX_CHAIN_EXCHANGING,
                                          .insecure = true);
            for (size_t rows = 1; ++config.digits <= rows;) {
                HX_AUTO hx_params *params = hx_params_from_config(&config);
                check_plan(&config, params);
                assert_int_equal(is_nested(params), config.chain == HX_CHAIN_NESTED);
                rows = hx_params_q_primes(params);
            }
            assert_refused(!hx_params_from_config(&config), HX_ERROR_ARGUMENT, "digits is");
        }
}

static void defaults_are_the_fewest_digits_and_rows(void **state)
{
    (void)state;
    HX_AUTO hx_params *params = hx_params_from_config(HX_CONFIG(.log_n = 15, .depth = 16));
    check_invariants(params);
    assert_int_equal(hx_params_digits(params), 5);
    assert_int_equal(hx_params_special_primes(params), 5);
    assert_refused(!hx_params_from_config(HX_CONFIG(.log_n = 15, .depth = 16, .digits = 4)),
                   HX_ERROR_SECURITY, "leave digits and special_primes to the planner");
    assert_refused(!hx_params_from_config(
                       HX_CONFIG(.log_n = 15, .depth = 16, .digits = 5, .special_primes = 4)),
                   HX_ERROR_ARGUMENT, "4 special primes cannot hold");

    /* Permission to be insecure changes nothing where it is not needed. */
    HX_AUTO hx_params *allowed =
        hx_params_from_config(HX_CONFIG(.log_n = 15, .depth = 16, .insecure = true));
    assert_made(allowed);
    assert_int_equal(allowed->id, params->id);
}

static void bad_configs_are_refused(void **state)
{
    (void)state;
    const struct {
        const hx_config *config;
        const char *text;
    } cases[] = {
        {NULL, "NULL"},
        {HX_CONFIG(.log_n = 9), "log_n is 9"},
        {HX_CONFIG(.log_n = 18), "log_n is 18"},
        {HX_CONFIG(.log_n = 14, .word_bits = 16), "word_bits is 16"},
        {HX_CONFIG(.log_n = 14, .security_bits = 80), "security_bits is 80"},
        {HX_CONFIG(.log_n = 14, .scale_bits = 24), "scale_bits is 24"},
        {HX_CONFIG(.log_n = 14, .scale_bits = 61), "scale_bits is 61"},
        {HX_CONFIG(.log_n = 14, .depth = UINT_MAX), "depth is"},
        {HX_CONFIG(.log_n = 14, .headroom_bits = UINT_MAX), "headroom_bits is"},
        {HX_CONFIG(.log_n = 14, .digits = UINT_MAX), "digits is"},
        {HX_CONFIG(.log_n = 14, .special_primes = UINT_MAX), "special_primes is"},
        {HX_CONFIG(.log_n = 14, .chain = (hx_chain_kind)3), "chain is 3"},
        {HX_CONFIG(.log_n = 14, .depth = 255), "share 256 ids"},
        {HX_CONFIG(.log_n = 14, .depth = 255, .word_bits = 64), "share 256 ids"},
        {HX_CONFIG(.log_n = 16, .depth = 20, .chain = HX_CHAIN_NESTED), "too few primes near 2^20"},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_refused(!hx_params_from_config(cases[i].config), HX_ERROR_ARGUMENT, cases[i].text);
    assert_refused(!hx_params_from_config(HX_CONFIG(.log_n = 13, .depth = 7)), HX_ERROR_SECURITY,
                   "needs 374 bits, but the budget for 128-bit security at log_n 13 is 214 bits; "
                   "raise log_n to 14, lower depth");
    assert_refused(!hx_params_preset("n14"), HX_ERROR_ARGUMENT, "n13-s40-d2, n14-s40-d7");
    assert_refused(!hx_params_preset(NULL), HX_ERROR_ARGUMENT, "NULL");
}

#define SHAPE(ring, q, p, d, ...) \
    HX_SHAPE(.log_n = (ring), .q_primes = (q), .special_primes = (p), .digits = (d), __VA_ARGS__)

static void shapes_have_exactly_their_rows(void **state)
{
    (void)state;
    const hx_shape *shapes[] = {
        SHAPE(16, 47, 12, 4, .word_bits = 32),
        SHAPE(16, 23, 12, 3, .word_bits = 32),
        SHAPE(15, 23, 6, 4, .word_bits = 32),
        SHAPE(14, 12, 3, 4, .word_bits = 32),
        SHAPE(16, 26, 7, 4, .word_bits = 64),
        SHAPE(16, 24, 6, 4, .word_bits = 64),
        SHAPE(10, 50, 26, 2, .insecure = true),
        SHAPE(10, 4, 1, 4, .insecure = true),
        SHAPE(11, 128, 128, 1, .insecure = true),
        SHAPE(10, 2, 1, 2, .word_bits = 64, .insecure = true),
        SHAPE(10, 255, 1, 255, .word_bits = 64, .insecure = true),
    };
    for (size_t i = 0; i < HX_COUNT(shapes); i++) {
        const hx_shape *shape = shapes[i];
        HX_AUTO hx_params *params = hx_params_from_shape(shape);
        check_invariants(params);
        assert_true(is_nested(params));
        assert_int_equal(hx_params_q_primes(params), shape->q_primes);
        assert_int_equal(hx_params_special_primes(params), shape->special_primes);
        assert_int_equal(hx_params_digits(params), shape->digits);
        assert_int_equal(hx_basis_count(params->levels[1].primes),
                         shape->q_primes - (shape->word_bits == 64 ? 1 : 2));
        assert_true(shape->insecure ||
                    modulus_length(params) <= hx_modulus_budget(shape->log_n, 128));
        assert_true(hx_params_scale(params, 0) >= 0x1p40 && headroom_bits(params) >= 9);
    }
}

static void bad_shapes_are_refused(void **state)
{
    (void)state;
    const struct {
        const hx_shape *shape;
        const char *text;
    } cases[] = {
        {NULL, "NULL"},
        {SHAPE(9, 12, 3, 4, .insecure = true), "log_n is 9"},
        {SHAPE(14, 12, 3, 4, .word_bits = 128), "word_bits is 128"},
        {SHAPE(14, 3, 3, 1, .insecure = true), "q_primes is 3"},
        {SHAPE(14, 12, 0, 4, .insecure = true), "special_primes is 0"},
        {SHAPE(14, 12, UINT_MAX, 4, .insecure = true), "at most 256"},
        {SHAPE(14, 12, 3, 0, .insecure = true), "digits is 0"},
        {SHAPE(14, 12, 3, 13, .insecure = true), "digits is 13"},
        {SHAPE(14, 12, 1, 3, .insecure = true), "raise special_primes or digits"},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_refused(!hx_params_from_shape(cases[i].shape), HX_ERROR_ARGUMENT, cases[i].text);
    assert_refused(!hx_params_from_shape(SHAPE(14, 23, 6, 4, .word_bits = 32)), HX_ERROR_SECURITY,
                   "is 430 bits; raise log_n to 15");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_have_their_published_shapes),
        cmocka_unit_test(deep_ciphertexts_touch_few_digits),
        cmocka_unit_test(random_configs_are_planned_or_refused),
        cmocka_unit_test(automatic_chains_hold_every_scale),
        cmocka_unit_test(small_rings_take_any_digit_count),
        cmocka_unit_test(defaults_are_the_fewest_digits_and_rows),
        cmocka_unit_test(bad_configs_are_refused),
        cmocka_unit_test(shapes_have_exactly_their_rows),
        cmocka_unit_test(bad_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
