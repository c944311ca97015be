/* `heliox params` and `heliox devices`, against what the library really makes. */
#include "cli/program.h"
#include "support/devices.h"
#include "support/party.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *json_of(const char *arguments)
{
    json_t *root = json_loads(output_of(run_program("%s", arguments)), 0, NULL);
    assert_non_null(root);
    return root;
}

static double number_at(const json_t *object, const char *name)
{
    assert_true(json_is_number(json_object_get(object, name)));
    return json_number_value(json_object_get(object, name));
}

static size_t key_bytes(const hx_key *key)
{
    HX_AUTO hx_tensor *words = hx_key_words(key);
    return hx_tensor_bytes(words);
}

static void every_preset_is_listed(void **state)
{
    (void)state;
    json_auto_t *root = json_of("params --json");
    const json_t *presets = json_object_get(root, "presets");
    const char *table = output_of(run_program("params"));
    for (size_t i = 0; hx_preset_name(i); i++) {
        assert_contains(table, hx_preset_name(i));
        const json_t *name = json_object_get(json_array_get(presets, i), "name");
        assert_string_equal(json_string_value(name), hx_preset_name(i));
    }
}

static void check_depth(const party *p, unsigned depth, const json_t *claimed)
{
    HX_AUTO hx_tensor *message = random_message(p, SINGLE);
    HX_LOCAL double *expected = elements_of(message);
    HX_AUTO hx_value *x = encrypt_at(p, message, depth, p->public_key);
    HX_AUTO hx_tensor *words = hx_value_words(x);
    assert_int_equal(number_at(claimed, "ciphertext_bytes"), hx_tensor_bytes(words));
    assert_true(number_at(claimed, "scale") == hx_value_scale(x));
    const json_t *ids = json_object_get(claimed, "prime_ids");
    assert_int_equal(json_array_size(ids), hx_value_rows(x));
    for (size_t row = 0; row < hx_value_rows(x); row++)
        assert_int_equal(json_integer_value(json_array_get(ids, row)), hx_value_prime_id(x, row));
    /* The worst slot is 2^1.5 times its mean with a probability near 2^-24. */
    assert_true(fabs(number_at(claimed, "precision_bits") - precision_bits(p, x, expected)) < 1.5);
}

static void an_explanation_matches_real_values(void **state)
{
    (void)state;
    json_auto_t *root = json_of("params n13-s40-d2 --json");
    party p = party_of_preset("n13-s40-d2");
    const json_t *summary = json_object_get(root, "parameters");
    HX_AUTO hx_key *key = hx_relinearization_key(p.engine, p.secret, HX_KEY_OPTIONS());
    assert_int_equal(number_at(summary, "switching_key_bytes"), key_bytes(key));
    assert_int_equal(number_at(summary, "public_key_bytes"), key_bytes(p.public_key));
    assert_int_equal(number_at(summary, "budget_bits"), 214);
    assert_string_equal(json_string_value(json_object_get(summary, "id")), "3375f8c7ebc8e309");
    for (unsigned depth = 0; depth <= p.last_depth; depth++)
        check_depth(&p, depth, json_array_get(json_object_get(root, "depths"), depth));
    party_free(&p);
}

static void flags_make_a_config(void **state)
{
    (void)state;
    json_auto_t *root =
        json_of("params --log-n 15 --depth 3 --scale-bits 45 --headroom-bits 20 --json "
                "--word-bits 64 --digits 2 --special-primes 3 --security-bits 192 --chain nested");
    HX_AUTO hx_params *params = hx_params_from_config(
        HX_CONFIG(.log_n = 15, .depth = 3, .scale_bits = 45, .headroom_bits = 20, .word_bits = 64,
                  .digits = 2, .special_primes = 3, .security_bits = 192,
                  .chain = HX_CHAIN_NESTED));
    assert_made(params);
    const json_t *id = json_object_get(json_object_get(root, "parameters"), "id");
    assert_int_equal(strtoull(json_string_value(id), NULL, 16), hx_params_id(params));
    assert_contains(output_of(run_program("params --log-n 10 --depth 2 --insecure")), "INSECURE");
    assert_contains(output_of(run_program("params n13-s40-d2")), "14.1 bits within its budget");
}

static void a_bootstrapping_chain_is_explained(void **state)
{
    (void)state;
    json_auto_t *root = json_of("params n10-boot-insecure --json");
    const json_t *bootstrap = json_object_get(root, "bootstrap");
    assert_int_equal(number_at(bootstrap, "depths_left"), 3);
    assert_true(number_at(bootstrap, "precision_bits") > 25.5);
    assert_true(number_at(bootstrap, "failure_probability") < 0x1p-128);
    assert_contains(output_of(run_program("params n10-boot-insecure")), "leaves 3 depths and 2");

    /* Its modulus alone would reach 256 bits. */
    const char *text = output_of(run_program("params --log-n 17 --depth 2 --bootstrapping"));
    assert_contains(text, "Security    128 bits");
    assert_contains(text, "which leaves none to use");
    assert_contains(text, "raise its depth");
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    assert_complaint(run_program("params n9"), 1, "there is no preset \"n9\"");
    assert_complaint(run_program("params --log-n 10 --depth 2"), 1, "the budget for 128-bit");
    assert_complaint(run_program("params --log-n 99"), 1, "log_n is 99");
    assert_complaint(run_program("params --depth 0 --json"), 2, "needs --log-n");
    assert_complaint(run_program("params n13-s40-d2 --depth 1"), 2, "not both");
    assert_complaint(run_program("params --log-n 13 --chain gold"), 2, "not 'gold'");
    assert_complaint(run_program("devices cuda"), 2, "no option 'cuda'");
}

static void devices_are_reported(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    const char *text = output_of(run_program("devices"));
    for (size_t i = 0; i < count; i++) {
        assert_contains(text, hx_device_name(devices[i]));
        assert_contains(text, hx_device_description(devices[i]));
    }
    json_auto_t *root = json_of("devices --json");
    assert_int_equal(number_at(json_object_get(root, "cpu"), "threads"), hx_threads());
    assert_int_equal(json_array_size(json_object_get(root, "gpus")), hx_gpu_count());
    assert_refused(!hx_gpu_architecture(hx_device_get("cpu")), HX_ERROR_ARGUMENT, "not a GPU");
    assert_refused(!hx_gpu_free_bytes(NULL), HX_ERROR_ARGUMENT, "gpu_free_bytes");
    assert_refused(!hx_gpu_multiprocessors(NULL), HX_ERROR_ARGUMENT, "gpu_multiprocessors");
}

static void the_card_or_its_absence_is_explained(void **state)
{
    (void)state;
    if (!cuda_is_standin())
        skip();
    assert_int_equal(setenv("HELIOX_STANDIN_CARD", "A100", 1), 0);
    assert_contains(output_of(run_program("devices")), "sm_80, 108 multiprocessors");
    assert_int_equal(setenv("HELIOX_STANDIN_CARD", "none", 1), 0);
    assert_contains(output_of(run_program("devices")), "no GPU    cuda");
    assert_contains(output_of(run_program("devices --json")), "\"why_no_gpu\": \"cuda");
    assert_int_equal(unsetenv("HELIOX_STANDIN_CARD"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_preset_is_listed),
        cmocka_unit_test(an_explanation_matches_real_values),
        cmocka_unit_test(flags_make_a_config),
        cmocka_unit_test(a_bootstrapping_chain_is_explained),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(devices_are_reported),
        cmocka_unit_test(the_card_or_its_absence_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
