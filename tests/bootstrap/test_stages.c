/* The stages by their contracts, the ways to run them, and what is refused. */
#include "setup.h"

#include "support/circuits.h"
#include "support/devices.h"
#include "support/integers.h"
#include "support/spread.h"

#include "circuits/bootstrap/bootstrapper.h"
#include "math/modular.h"

#include <math.h>

static hx_value *fresh_input(const setup *s, slots *message)
{
    *message = draw_slots(s, UNIFORM);
    return encrypt_slots(s, message, s->profile->input_depth, 0);
}

/* The coefficients that it decrypts to, over the last modulus. */
static void read_coefficients(const setup *s, const hx_value *raised, double *found)
{
    HX_AUTO hx_value *plain = hx_decrypt(s->engine, raised, s->secret);
    HX_AUTO hx_value *standard = hx_to_coefficient_domain(s->engine, plain);
    oracle_ring *ring = oracle_ring_of(s->params);
    HX_AUTO hx_tensor *words = hx_value_words(standard);
    const oracle_poly *x =
        oracle_poly_of(ring, words, 0, oracle_basis_of(s->params->q), HX_COEFFICIENT_DOMAIN);
    for (size_t k = 0; k < 2 * SLOTS; k++)
        found[k] = centred(x, k) / hx_last_modulus(s->params);
    oracle_ring_free(ring);
}

static void the_integers_have_the_distribution_that_the_bound_assumes(void **state)
{
    (void)state;
    enum {
        ROUNDS = 20,
        WIDEST = 16
    };
    setup s = set_up(HX_BOOTSTRAP_OPTIONS());
    size_t counts[2 * WIDEST + 1] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        slots message;
        double found[2 * SLOTS];
        read_coefficients(
            &s, kept(hx_bootstrap_raise(s.engine, fresh_input(&s, &message), s.b, s.keys)), found);
        for (size_t k = 0; k < 2 * SLOTS; k++) {
            assert_true(fabs(found[k] - rint(found[k])) <= M_SQRT2 / s.profile->message_ratio);
            assert_true(fabs(found[k]) < WIDEST + 0.5);
            counts[lrint(found[k]) + WIDEST]++;
        }
    }
    for (int integer = -WIDEST; integer <= WIDEST; integer++) {
        double expected = ROUNDS * 2 * SLOTS * hx_chance_of_integer(integer);
        assert_true(fabs((double)counts[integer + WIDEST] - expected) <= 8 * sqrt(expected) + 3);
    }
}

/* A sum of 33 uniform numbers is within 1 of its largest with probability 1/33!. */
static void the_failure_probability_follows_from_the_bound(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS());
    assert_int_equal(s.profile->integer_bound, 16);
    assert_true(s.profile->log2_failure == -INFINITY);
    s = set_up(HX_BOOTSTRAP_OPTIONS(.failure_bits = 100));
    assert_int_equal(s.profile->integer_bound, 15);
    assert_true(fabs(s.profile->log2_failure - log2(2 * 2 * SLOTS / tgamma(34))) < 1e-9);
    s = set_up(HX_BOOTSTRAP_OPTIONS(.failure_bits = 30));
    assert_true(s.profile->integer_bound < 13 && s.profile->log2_failure < -30);
    slots message;
    assert_true(error_of_bootstrap(&s, fresh_input(&s, &message)) <= s.profile->error);
}

/* The replacement decrypts, and works in the clear. */
static void a_stage_can_be_replaced(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS());
    slots message;
    double coefficients[2 * SLOTS];
    hx_value *raised = kept(hx_bootstrap_raise(s.engine, fresh_input(&s, &message), s.b, s.keys));
    read_coefficients(&s, raised, coefficients);
    hx_values *parts = kept(hx_coefficients_to_slots(s.engine, raised, s.b, s.keys));
    assert_int_equal(hx_values_count(parts), 2);
    const hx_value *reduced[2];
    for (size_t half = 0; half < 2; half++) {
        slots part = decrypt_slots(&s, hx_values_at(parts, half));
        for (uint32_t i = 0; i < SLOTS; i++) {
            double x = creal(part.at[i]);
            assert_true(fabs(fabs(x) - fabs(coefficients[half * SLOTS + hx_bit_reverse(i, 9)])) <
                        1e-11);
            part.at[i] = x - rint(x);
        }
        reduced[half] = encrypt_slots(&s, &part, 1, 0);
    }
    slots found =
        decrypt_slots(&s, kept(hx_slots_to_coefficients(s.engine, reduced, 2, s.b, s.keys)));
    assert_true(largest_difference(&message, &found) <= s.profile->error);
}

static void the_stages_in_turn_are_a_bootstrap(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS(.slots = 32));
    slots message;
    hx_value *x = fresh_input(&s, &message);
    hx_value *raised = kept(hx_bootstrap_raise(s.engine, x, s.b, s.keys));
    hx_values *parts = kept(hx_coefficients_to_slots(s.engine, raised, s.b, s.keys));
    const hx_value *reduced = kept(hx_reduce_slots(s.engine, hx_values_at(parts, 0), s.b, s.keys));
    assert_true(same_value(kept(hx_slots_to_coefficients(s.engine, &reduced, 1, s.b, s.keys)),
                           kept(hx_bootstrap(s.engine, x, s.b, s.keys))));
    assert_refused(!hx_slots_to_coefficients(s.engine, VALUES(reduced, reduced), s.b, s.keys),
                   HX_ERROR_ARGUMENT, "takes 1 ciphertexts, and was given 2");
    assert_refused(!hx_reduce_slots(s.engine, reduced, s.b, s.keys), HX_ERROR_STATE,
                   "this stage takes depth 3");
}

/* The stand-in would take minutes to build these kernels, each kind of which other tests run. */
static void batches_devices_and_plans_give_the_same_words(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS());
    slots message;
    const hx_value *entries[] = {fresh_input(&s, &message), fresh_input(&s, &message)};
    hx_value *x = kept(hx_value_stack(entries, 2, 0));
    const hx_value *alone[] = {kept(hx_bootstrap(s.engine, entries[0], s.b, s.keys)),
                               kept(hx_bootstrap(s.engine, entries[1], s.b, s.keys))};
    hx_value *expected = kept(hx_value_stack(alone, 2, 0));

    hx_program *program = kept(hx_program_create(s.params));
    hx_value *y = kept(hx_bootstrap(s.engine, kept(hx_program_input(program, x)), s.b, s.keys));
    HX_AUTO hx_text *text = hx_program_print(hx_program_output(program, y));
    hx_plan *plan = kept(hx_compile(s.engine, program));
    assert_made(kept(hx_program_parse(s.engine, hx_text_chars(text))));

    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = 0, count = test_devices(devices); i < count; i++) {
        if (devices[i]->kind == HX_DEVICE_CUDA && cuda_is_standin())
            continue;
        const hx_value *there = kept(hx_value_to(x, devices[i]));
        hx_keys *keys = kept(hx_keys_to(s.keys, devices[i]));
        assert_true(same_value(kept(hx_bootstrap(s.engine, there, s.b, keys)), expected));
        hx_runner *runner = kept(hx_runner_create(plan, devices[i]));
        assert_true(same_value(hx_values_at(kept(hx_run(runner, &there, 1, keys)), 0), expected));
    }
}

static void the_profile_counts_the_keys(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS(.slots = 8));
    size_t bytes = 0;
    assert_int_equal(hx_keys_count(s.keys), s.profile->key_count);
    for (size_t i = 0; i < s.profile->key_count; i++) {
        const hx_key *key = hx_keys_at(s.keys, i);
        assert_int_equal(hx_key_kind(key), s.profile->keys[i].kind);
        assert_int_equal(hx_key_step(key), s.profile->keys[i].step);
        bytes += hx_tensor_bytes(kept(hx_key_words(key)));
    }
    assert_int_equal(bytes, s.profile->key_bytes);
}

static void missing_and_short_keys_are_all_named(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS());
    slots message;
    hx_value *x = fresh_input(&s, &message);
    hx_keys *keys =
        kept(hx_evaluation_keys(s.engine, (int[]){1}, 1, s.secret, HX_KEY_OPTIONS(.depth = 16)));
    const char *parts[] = {"the relinearization key for depth 3, rotation",
                           "rotation 1 for depth 2", "rotation 64,",
                           "the conjugation key, the raising key"};
    for (size_t i = 0; i < HX_COUNT(parts); i++)
        assert_refused(!hx_bootstrap(s.engine, x, s.b, keys), HX_ERROR_MISSING_KEY, parts[i]);
    setup stranger = set_up(HX_BOOTSTRAP_OPTIONS());
    assert_refused(!hx_bootstrap(s.engine, x, s.b, stranger.keys), HX_ERROR_STATE, "key set");
}

static void unsuitable_inputs_are_refused(void **state)
{
    (void)state;
    setup s = set_up(HX_BOOTSTRAP_OPTIONS(.range = 300));
    slots message = draw_slots(&s, UNIFORM);
    unsigned last = hx_params_depth(s.params);
    assert_int_equal(s.profile->input_depth, last - 1);
    assert_refused(!hx_bootstrap(s.engine, encrypt_slots(&s, &message, last, 0), s.b, s.keys),
                   HX_ERROR_STATE, "bootstrap earlier, or narrow the range");
    assert_refused(
        !hx_bootstrap(s.engine, encrypt_slots(&s, &message, last - 1, 1e12), s.b, s.keys),
        HX_ERROR_STATE, "it must be the default");
    hx_value *x = encrypt_slots(&s, &message, last - 2, 0);
    assert_refused(
        !hx_bootstrap(s.engine, kept(hx_reinterpret_scale(s.engine, x, 0x1p90)), s.b, s.keys),
        HX_ERROR_STATE, "bootstrap one depth earlier, or at the default scale");
    assert_refused(!hx_bootstrap(s.engine, kept(hx_square(s.engine, x)), s.b, s.keys),
                   HX_ERROR_STATE, "relinearized");
    assert_refused(!hx_raise_modulus(s.engine, x, s.keys), HX_ERROR_STATE, "bring it to the last");
    hx_engine *other = kept(hx_engine_create(kept(hx_params_from_config(&nested_32))));
    assert_refused(!hx_bootstrap(other, x, s.b, s.keys), HX_ERROR_STATE, "other parameters");
}

static void unsuitable_options_are_refused(void **state)
{
    (void)state;
    hx_params *params = kept(hx_params_preset("n10-boot-insecure"));
    const struct {
        const hx_bootstrap_options *options;
        const char *text;
    } rows[] = {
        {HX_BOOTSTRAP_OPTIONS(.slots = 3), "slots is 3"},
        {HX_BOOTSTRAP_OPTIONS(.slots = 2 * SLOTS), "a power of two up to 512"},
        {HX_BOOTSTRAP_OPTIONS(.range = -1), "the range is -1"},
        {HX_BOOTSTRAP_OPTIONS(.range = NAN), "the range is"},
        {HX_BOOTSTRAP_OPTIONS(.range = 1e9), "set `iterated`"},
        {HX_BOOTSTRAP_OPTIONS(.range = 1e-8), "raise output_scale"},
        {HX_BOOTSTRAP_OPTIONS(.range = 1e-29, .iterated = true), "raise output_scale"},
        {HX_BOOTSTRAP_OPTIONS(.range = 1e29, .max_error = 1e29), "needs all the 3 depths"},
        {HX_BOOTSTRAP_OPTIONS(.max_error = 1e-8), "1e-08 is allowed"},
        {HX_BOOTSTRAP_OPTIONS(.max_error = NAN), "must be positive"},
        {HX_BOOTSTRAP_OPTIONS(.output_scale = 1), "a scale of 1 does not suit"},
        {HX_BOOTSTRAP_OPTIONS(.failure_bits = 2), "failure_bits is 2"},
    };
    for (size_t i = 0; i < HX_COUNT(rows); i++)
        assert_refused(!hx_bootstrapper_create(params, rows[i].options), HX_ERROR_ARGUMENT,
                       rows[i].text);
}

static void unsuitable_parameters_are_refused(void **state)
{
    (void)state;
    const hx_bootstrap_options *options = HX_BOOTSTRAP_OPTIONS(.slots = 1024);
    assert_refused(!hx_bootstrapper_create(kept(hx_params_preset("n14-s40-d7")), options),
                   HX_ERROR_ARGUMENT, "takes 16 depths, and the parameters have 7");
    assert_refused(!hx_bootstrapper_create(kept(hx_params_preset("n16-s40-d34")), options),
                   HX_ERROR_ARGUMENT, "these primes do not suit it");
    assert_refused(!hx_params_from_config(HX_CONFIG(.log_n = 17, .depth = 3, .security_bits = 192,
                                                    .bootstrapping = true)),
                   HX_ERROR_SECURITY, "temporary secret has 128");
}

/* The main modulus is within its budget in each. */
static void the_temporary_secret_protects_no_more_than_it_can(void **state)
{
    (void)state;
    assert_refused(!hx_params_from_config(HX_CONFIG(.log_n = 16, .depth = 3, .headroom_bits = 19,
                                                    .bootstrapping = true)),
                   HX_ERROR_SECURITY, "would protect 149.");
    for (int insecure = 0; insecure < 2; insecure++) {
        hx_params *params =
            kept(hx_params_from_config(HX_CONFIG(.log_n = 14, .depth = 2, .insecure = insecure)));
        hx_engine *engine = kept(hx_engine_create(params));
        assert_refused(!hx_raising_key(engine, kept(hx_secret_key(engine))), HX_ERROR_SECURITY,
                       "at log_n 14");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(the_integers_have_the_distribution_that_the_bound_assumes),
        test_keeping(the_failure_probability_follows_from_the_bound),
        test_keeping(a_stage_can_be_replaced),
        test_keeping(the_stages_in_turn_are_a_bootstrap),
        test_keeping(batches_devices_and_plans_give_the_same_words),
        test_keeping(the_profile_counts_the_keys),
        test_keeping(missing_and_short_keys_are_all_named),
        test_keeping(unsuitable_inputs_are_refused),
        test_keeping(unsuitable_options_are_refused),
        test_keeping(unsuitable_parameters_are_refused),
        test_keeping(the_temporary_secret_protects_no_more_than_it_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
