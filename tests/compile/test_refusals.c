/* What capture, the passes, linking and runs refuse. */
#include "support/party.h"
#include "support/reach.h"

static party own, stranger, foreign;
static hx_engine *engine;
static hx_value *x;

/* Of rotate(a*b, RIGHT_STEP) + rotate(a*b, LEFT_STEP), for inputs like x. */
static hx_program *program;
static hx_plan *plan;
static hx_runner *runner;
static uint64_t first_digest;

static uint64_t digest_of_a_run(void)
{
    HX_AUTO hx_values *outputs = hx_run(runner, (const hx_value *[]){x, x}, 2, own.keys);
    assert_made(outputs);
    return value_digest(x) + value_digest(hx_values_at(outputs, 0));
}

static int make_plan(void **state)
{
    (void)state;
    own = party_of_config(&exchanging_32);
    stranger = party_of_config(&exchanging_32);
    foreign = party_of_config(&nested_32);
    engine = own.engine;
    x = random_ciphertext(&own, 0, SINGLE);
    program = hx_program_create(own.params);
    HX_AUTO hx_value *a = hx_program_input(program, x);
    HX_AUTO hx_value *b = hx_program_input(program, x);
    HX_AUTO hx_value *product = hx_multiply_relinearize_rescale(engine, a, b, own.keys);
    HX_AUTO hx_value *right = hx_rotate(engine, product, RIGHT_STEP, own.keys);
    HX_AUTO hx_value *left = hx_rotate(engine, product, LEFT_STEP, own.keys);
    HX_AUTO hx_value *sum = hx_add(engine, right, left);
    plan = hx_compile(engine, hx_program_output(program, sum));
    runner = hx_runner_create(plan, hx_device_get("cpu"));
    first_digest = digest_of_a_run();
    return 0;
}

static int free_plan(void **state)
{
    (void)state;
    const void *all[] = {x, program, plan, runner};
    for (size_t i = 0; i < HX_COUNT(all); i++)
        hx_release(all[i]);
    party_free(&own);
    party_free(&stranger);
    party_free(&foreign);
    return 0;
}

static int the_runner_still_works(void **state)
{
    (void)state;
    return digest_of_a_run() == first_digest ? 0 : -1;
}

static void a_refused_call_records_nothing(void **state)
{
    (void)state;
    HX_AUTO hx_program *fresh = hx_program_create(own.params);
    HX_AUTO hx_value *symbol = hx_program_input(fresh, x);
    HX_AUTO hx_value *square = hx_multiply(engine, symbol, symbol);
    HX_AUTO hx_value *deeper = random_plaintext(&own, 1, SINGLE);
    HX_AUTO hx_text *before = hx_program_print(fresh);
    assert_refused(!hx_add_plain(engine, symbol, deeper), HX_ERROR_STATE, "depths 0 and 1");
    assert_refused(!hx_add(engine, symbol, square), HX_ERROR_STATE, "scales");
    assert_refused(!hx_rotate(engine, square, LEFT_STEP, own.keys), HX_ERROR_STATE, "3 components");
    assert_refused(!hx_rotate(engine, symbol, 2, own.keys), HX_ERROR_MISSING_KEY, "rotation 2");
    assert_refused(!hx_rescale(foreign.engine, square), HX_ERROR_STATE, "other parameters");
    assert_refused(!hx_decrypt(engine, symbol, own.secret), HX_ERROR_SECURITY, "secret");
    HX_AUTO hx_text *after = hx_program_print(fresh);
    assert_string_equal(hx_text_chars(before), hx_text_chars(after));
}

static void symbols_have_no_words(void **state)
{
    (void)state;
    HX_AUTO hx_program *fresh = hx_program_create(own.params);
    HX_AUTO hx_value *example = random_plaintext(&own, 0, BATCH(2));
    HX_AUTO hx_value *symbol = hx_program_input(fresh, example);
    assert_true(hx_value_is_symbolic(symbol));
    assert_refused(!hx_value_words(symbol), HX_ERROR_STATE, "symbolic");
    assert_refused(!hx_value_device(symbol), HX_ERROR_STATE, "symbolic");
    assert_refused(!hx_value_slice(symbol, 0, 0, 1, 1), HX_ERROR_STATE, "symbolic");
    assert_refused(!hx_decode(engine, symbol), HX_ERROR_STATE, "symbolic");
}

static void a_program_holds_no_secret(void **state)
{
    (void)state;
    HX_AUTO hx_program *fresh = hx_program_create(own.params);
    HX_AUTO hx_value *decrypted = hx_decrypt(engine, x, own.secret);
    HX_AUTO hx_value *ciphertext = hx_program_input(fresh, x);
    HX_AUTO hx_value *plaintext = hx_program_input(fresh, decrypted);
    assert_refused(!hx_add_plain(engine, ciphertext, decrypted), HX_ERROR_SECURITY, "operand 2");
    assert_refused(!hx_encrypt(engine, plaintext, own.secret), HX_ERROR_SECURITY, "secret key");
}

static void a_recorded_encryption_is_fresh_in_each_run(void **state)
{
    (void)state;
    HX_AUTO hx_program *fresh = hx_program_create(own.params);
    HX_AUTO hx_tensor *message = random_message(&own, SINGLE);
    HX_LOCAL double *slots = elements_of(message);
    HX_AUTO const hx_value *plaintext = encode_at(&own, message, 0);
    HX_AUTO hx_value *symbol = hx_program_input(fresh, plaintext);
    for (size_t i = 0; i < 2; i++) {
        HX_AUTO hx_value *ciphertext = hx_encrypt(engine, symbol, own.public_key);
        assert_made(hx_program_output(fresh, ciphertext));
    }
    HX_AUTO hx_plan *encrypting = hx_compile(engine, fresh);
    HX_AUTO hx_runner *replay = hx_runner_create(encrypting, hx_device_get("cpu"));
    HX_AUTO hx_values *first = hx_run(replay, &plaintext, 1, own.keys);
    HX_AUTO hx_values *second = hx_run(replay, &plaintext, 1, own.keys);
    const hx_value *all[] = {hx_values_at(first, 0), hx_values_at(first, 1),
                             hx_values_at(second, 0)};
    for (size_t i = 0; i < HX_COUNT(all); i++) {
        assert_true(precision_bits(&own, all[i], slots) > 26);
        assert_int_not_equal(value_digest(all[i]), value_digest(all[(i + 1) % HX_COUNT(all)]));
    }
}

static void programs_do_not_mix(void **state)
{
    (void)state;
    HX_AUTO hx_program *one = hx_program_create(own.params);
    HX_AUTO hx_program *other = hx_program_create(own.params);
    HX_AUTO hx_value *of_one = hx_program_input(one, x);
    HX_AUTO hx_value *of_other = hx_program_input(other, x);
    HX_AUTO hx_value *alien = random_ciphertext(&foreign, 0, SINGLE);
    assert_refused(!hx_add(engine, of_one, of_other), HX_ERROR_STATE, "another Program");
    assert_refused(!hx_program_output(one, of_other), HX_ERROR_STATE, "another Program");
    assert_refused(!hx_program_output(one, x), HX_ERROR_STATE, "not symbolic");
    assert_refused(!hx_program_input(one, alien), HX_ERROR_STATE, "other parameters");
}

static void unknown_passes(void **state)
{
    (void)state;
    assert_refused(!hx_program_transform(engine, program, "lower,fusion"), HX_ERROR_ARGUMENT,
                   "\"fusion\"");
    assert_refused(!hx_program_transform(engine, program, "low"), HX_ERROR_ARGUMENT,
                   "merge-rescale");
}

static void programs_that_cannot_be_linked(void **state)
{
    (void)state;
    HX_AUTO hx_program *empty = hx_program_create(own.params);
    assert_refused(!hx_link(engine, empty), HX_ERROR_STATE, "no outputs");
    assert_refused(!hx_compile(engine, empty), HX_ERROR_STATE, "no outputs");
    assert_refused(!hx_link(foreign.engine, program), HX_ERROR_STATE, "other parameters");
    assert_refused(!hx_compile(foreign.engine, program), HX_ERROR_STATE, "other parameters");
    assert_refused(!hx_runner_create(plan, hx_device_get("cuda:99")), HX_ERROR_DEVICE, "99");
}

/* Takes the input. */
static void assert_input_refused(hx_value *input, const char *text)
{
    assert_made(input);
    assert_refused(!hx_run(runner, (const hx_value *[]){x, input}, 2, own.keys), HX_ERROR_STATE,
                   text);
    hx_release(input);
}

static void inputs_in_other_states(void **state)
{
    (void)state;
    HX_AUTO hx_tensor *message = random_message(&own, SINGLE);
    HX_AUTO hx_value *small = hx_encode(engine, message, HX_ENCODE_OPTIONS(.scale = 0x1p30));
    HX_AUTO hx_program *fresh = hx_program_create(own.params);
    assert_input_refused(random_ciphertext(&own, 1, SINGLE), "at depth 1");
    assert_input_refused(random_ciphertext(&own, 0, BATCH(3)), "[3]");
    assert_input_refused(random_plaintext(&own, 0, SINGLE), "plaintext");
    assert_input_refused(hx_encrypt(engine, small, own.secret), "1073741824");
    assert_input_refused(hx_multiply(engine, x, x), "3-component");
    assert_input_refused(hx_to_coefficient_domain(engine, x), "coefficient domain");
    assert_input_refused(random_ciphertext(&stranger, 0, SINGLE), "another key set");
    assert_input_refused(random_ciphertext(&foreign, 0, SINGLE), "other parameters");
    assert_input_refused(hx_program_input(fresh, x), "symbolic");
    assert_refused(!hx_run(runner, (const hx_value *[]){x, x, x}, 3, own.keys), HX_ERROR_ARGUMENT,
                   "2 inputs, not 3");
    assert_refused(!hx_run(runner, (const hx_value *[]){x}, 1, own.keys), HX_ERROR_ARGUMENT,
                   "2 inputs, not 1");
}

static void assert_keys_refused(const hx_keys *keys, hx_status code, const char *text)
{
    assert_made(keys);
    assert_refused(!hx_run(runner, (const hx_value *[]){x, x}, 2, keys), code, text);
}

static void every_missing_key_is_named(void **state)
{
    (void)state;
    HX_AUTO hx_keys *none = hx_keys_empty();
    assert_keys_refused(none, HX_ERROR_MISSING_KEY, "the relinearization key");
    assert_keys_refused(none, HX_ERROR_MISSING_KEY, "rotation -3");
    assert_keys_refused(none, HX_ERROR_MISSING_KEY, "rotation 1");
    HX_AUTO hx_keys *some =
        hx_evaluation_keys(engine, (int[]){LEFT_STEP, 3}, 2, own.secret, HX_KEY_OPTIONS());
    assert_keys_refused(some, HX_ERROR_MISSING_KEY, "lack rotation -3;");
}

static void keys_in_other_states(void **state)
{
    (void)state;
    HX_AUTO hx_keys *shortened = hx_evaluation_keys(engine, (int[]){LEFT_STEP, RIGHT_STEP}, 2,
                                                    own.secret, HX_KEY_OPTIONS(.depth = 2));
    assert_keys_refused(shortened, HX_ERROR_STATE, "for depth 2");
    assert_keys_refused(stranger.keys, HX_ERROR_STATE, "another key set");
    assert_keys_refused(foreign.keys, HX_ERROR_STATE, "other parameters");
}

static void an_encrypted_constant_ties_a_plan_to_its_key_set(void **state)
{
    (void)state;
    HX_AUTO hx_program *fresh = hx_program_create(own.params);
    HX_AUTO hx_value *symbol = hx_program_input(fresh, x);
    HX_AUTO hx_value *sum = hx_add(engine, symbol, x);
    HX_AUTO hx_plan *tied = hx_compile(engine, hx_program_output(fresh, sum));
    HX_AUTO hx_runner *adder = hx_runner_create(tied, hx_device_get("cpu"));
    HX_AUTO const hx_value *input = random_ciphertext(&stranger, 0, SINGLE);
    assert_made(adder);
    assert_refused(!hx_run(adder, &input, 1, stranger.keys), HX_ERROR_STATE, "another key set");
}

static void other_devices(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        if (devices[i] == hx_value_device(x))
            continue;
        HX_AUTO hx_keys *keys = hx_keys_to(own.keys, devices[i]);
        assert_input_refused(hx_value_to(x, devices[i]), hx_device_name(devices[i]));
        assert_keys_refused(keys, HX_ERROR_STATE, hx_device_name(devices[i]));
        assert_keys_refused(keys, HX_ERROR_STATE, "hx_keys_to");
    }
}

#define refusal_test(test) cmocka_unit_test_teardown(test, the_runner_still_works)

int main(void)
{
    const struct CMUnitTest tests[] = {
        refusal_test(a_refused_call_records_nothing),
        refusal_test(symbols_have_no_words),
        refusal_test(a_program_holds_no_secret),
        refusal_test(a_recorded_encryption_is_fresh_in_each_run),
        refusal_test(programs_do_not_mix),
        refusal_test(unknown_passes),
        refusal_test(programs_that_cannot_be_linked),
        refusal_test(inputs_in_other_states),
        refusal_test(every_missing_key_is_named),
        refusal_test(keys_in_other_states),
        refusal_test(an_encrypted_constant_ties_a_plan_to_its_key_set),
        refusal_test(other_devices),
    };
    return cmocka_run_group_tests(tests, make_plan, free_plan);
}
