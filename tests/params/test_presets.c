/* Every preset is what its name says, and never changes. */
#include "invariants.h"

#include "base/memory.h"

#include <stdio.h>

#define MOST_DIGITS 5

/* In the order of hx_preset_name. Saved keys and ciphertexts depend on them. */
static const uint64_t ids[] = {
    0x3375f8c7ebc8e309, 0xd1b72279d3cbc24c, 0xd4b90c37877c0729, 0x2f7d3b1588e553c1,
    0x6186a9eff414e8c7, 0xae7310e1607d5bdf, 0x61cd067a7b1aee0f, 0x76fac1dce24a1ca3,
    0x63f1e1033ec2263a, 0x020e98bad525366c, 0x149a8f759b0c2ff2, 0x5836aca3e223a3ff,
    0x2b03c5f6072799cb, 0x1a9d3f45b9b52ad3, 0xc4223e146babfbe8, 0x2435419f5511b9bc,
    0x7c657d963a33ec63, 0x5a73f2a61f83e433,
};

static void check_deepest(const hx_params *params, unsigned scale_bits)
{
    for (hx_chain_kind chain = HX_CHAIN_AUTOMATIC; chain <= HX_CHAIN_EXCHANGING; chain++) {
        HX_AUTO hx_params *deeper =
            hx_params_from_config(HX_CONFIG(.log_n = params->log_n, .depth = params->depth + 1,
                                            .scale_bits = scale_bits, .chain = chain));
        assert_true(!deeper || deeper->digit_count > MOST_DIGITS);
    }
}

static void presets_match_their_names(void **state)
{
    (void)state;
    for (size_t i = 0; i < HX_COUNT(ids); i++) {
        HX_AUTO hx_params *params = hx_params_preset(hx_preset_name(i));
        check_invariants(params);
        assert_int_equal(hx_params_id(params), ids[i]);
        unsigned scale_bits = (unsigned)ilogb(hx_params_scale(params, params->depth));
        char name[32];
        (void)snprintf(name, sizeof name, "n%u-s%u-d%u%s", params->log_n, scale_bits, params->depth,
                       params->word_bits == 64 ? "-w64" : "");
        assert_string_equal(name, hx_preset_name(i));
        assert_true(modulus_length(params) <= hx_security_budget(params->log_n, 128));
        assert_in_range(params->digit_count, 1, MOST_DIGITS);
        HX_FOR_EACH_PRIME (id, hx_basis_union(params->q, params->special))
            assert_int_equal(params->primes[id].q >> 50, 0);
        if (params->word_bits == 32)
            check_deepest(params, scale_bits);
    }
}

static void those_for_bootstrapping_come_last(void **state)
{
    (void)state;
    const struct {
        const char *name;
        uint64_t id;
        unsigned depths_left, security_bits;
        double scale;
    } presets[] = {
        {"n16-boot", 0xcde1338ace3826b8, 13, 128, 0x1p40},
        {"n16-boot-s50", 0xe188f84b07c344ab, 10, 128, 0x1p50},
        {"n10-boot-insecure", 0xba7dcd2f0fb2038b, 5, 0, 0x1p40},
    };
    for (size_t i = 0; i < HX_COUNT(presets); i++) {
        assert_string_equal(hx_preset_name(HX_COUNT(ids) + i), presets[i].name);
        HX_AUTO hx_params *params = hx_params_preset(presets[i].name);
        check_invariants(params);
        assert_int_equal(hx_params_id(params), presets[i].id);
        assert_int_equal(params->depth, 14 + presets[i].depths_left);
        assert_true(hx_params_scale(params, params->depth) == presets[i].scale);
        assert_int_equal(hx_params_security_bits(params), presets[i].security_bits);
        assert_int_equal(hx_params_insecure(params), presets[i].security_bits == 0);
    }
    assert_null(hx_preset_name(HX_COUNT(ids) + HX_COUNT(presets)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_match_their_names),
        cmocka_unit_test(those_for_bootstrapping_come_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
