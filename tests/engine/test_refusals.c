/* Each refusal has its code, names the offending values, and leaves every operand as it was. */
#include "support/party.h"
#include "support/reach.h"

#include <math.h>
#include <stdio.h>

enum {
    X,
    DEEPER,
    LAST,
    PRODUCT,
    OFF_SCALE, /* like X, at a scale of 2^30 */
    COEFFICIENTS,
    PAIR,
    TRIPLE,
    STRANGER, /* of another key set */
    FOREIGN,  /* of other parameters */
    PLAIN,
    PLAIN_DEEPER,
    PLAIN_OFF_SCALE,
    PLAIN_COEFFICIENTS,
    PLAIN_FOREIGN,
    VALUE_COUNT
};

static party own, stranger, foreign;
static hx_engine *engine;
static hx_tensor *message;
static hx_value *v[VALUE_COUNT];
static hx_key *short_keys[2]; /* for depth 2 and deeper */
static uint64_t first_digest;

static uint64_t digest_of_all(void)
{
    uint64_t digest = words_digest(message);
    for (size_t i = 0; i < VALUE_COUNT; i++)
        digest += value_digest(v[i]);
    const hx_key *keys[] = {own.secret, own.public_key, short_keys[0], short_keys[1]};
    for (size_t i = 0; i < HX_COUNT(keys); i++) {
        HX_AUTO hx_tensor *words = hx_key_words(keys[i]);
        digest += words_digest(words);
    }
    HX_AUTO hx_value *square = hx_relinearize(engine, v[PRODUCT], own.keys);
    HX_AUTO hx_value *rotated = hx_rotate(engine, square, LEFT_STEP, own.keys);
    return digest + value_digest(rotated);
}

static int make_operands(void **state)
{
    (void)state;
    own = party_of_config(&exchanging_32);
    stranger = party_of_config(&exchanging_32);
    foreign = party_of_config(&nested_32);
    engine = own.engine;
    message = random_message(&own, SINGLE);
    v[PLAIN] = encode_at(&own, message, 0);
    v[PLAIN_DEEPER] = encode_at(&own, message, 2);
    v[PLAIN_OFF_SCALE] = hx_encode(engine, message, HX_ENCODE_OPTIONS(.scale = 0x1p30));
    v[PLAIN_COEFFICIENTS] = hx_to_coefficient_domain(engine, v[PLAIN]);
    v[PLAIN_FOREIGN] = encode_at(&foreign, message, 0);
    v[X] = random_ciphertext(&own, 0, SINGLE);
    v[DEEPER] = random_ciphertext(&own, 2, SINGLE);
    v[LAST] = random_ciphertext(&own, own.last_depth, SINGLE);
    v[PRODUCT] = hx_multiply(engine, v[X], v[X]);
    v[OFF_SCALE] = hx_encrypt(engine, v[PLAIN_OFF_SCALE], own.secret);
    v[COEFFICIENTS] = hx_to_coefficient_domain(engine, v[X]);
    v[PAIR] = random_ciphertext(&own, 0, BATCH(2));
    v[TRIPLE] = random_ciphertext(&own, 0, BATCH(3));
    v[STRANGER] = random_ciphertext(&stranger, 0, SINGLE);
    v[FOREIGN] = random_ciphertext(&foreign, 0, SINGLE);
    short_keys[0] = hx_relinearization_key(engine, own.secret, HX_KEY_OPTIONS(.depth = 2));
    short_keys[1] = hx_rotation_key(engine, LEFT_STEP, own.secret, HX_KEY_OPTIONS(.depth = 2));
    first_digest = digest_of_all();
    return 0;
}

static int free_operands(void **state)
{
    (void)state;
    for (size_t i = 0; i < VALUE_COUNT; i++)
        hx_release(v[i]);
    hx_release(short_keys[0]);
    hx_release(short_keys[1]);
    hx_release(message);
    party_free(&own);
    party_free(&stranger);
    party_free(&foreign);
    return 0;
}

static int operands_are_unchanged(void **state)
{
    (void)state;
    return digest_of_all() == first_digest ? 0 : -1;
}

#define assert_bad_state(call, text) assert_refused(!(call), HX_ERROR_STATE, text)
#define assert_bad_argument(call, text) assert_refused(!(call), HX_ERROR_ARGUMENT, text)
#define assert_lacks_key(call, text) assert_refused(!(call), HX_ERROR_MISSING_KEY, text)

#define LIST(...) ((const hx_value *[]){__VA_ARGS__})

static void assert_sums_refused(const hx_value *ciphertext, const hx_value *plaintext,
                                const char *text)
{
    assert_bad_state(hx_add(engine, v[X], ciphertext), text);
    assert_bad_state(hx_subtract(engine, v[X], ciphertext), text);
    assert_bad_state(hx_add_in_place(engine, v[X], ciphertext), text);
    assert_bad_state(hx_subtract_in_place(engine, v[X], ciphertext), text);
    assert_bad_state(hx_sum(engine, LIST(v[X], v[X], ciphertext), 3), text);
    assert_bad_state(hx_sum_rotations(engine, LIST(v[X], ciphertext), (int[]){1, 0}, 2, own.keys),
                     text);
    if (hx_value_components(ciphertext) == 2)
        assert_bad_state(
            hx_sum_rotations(engine, LIST(v[X], ciphertext), (int[]){1, 1}, 2, own.keys), text);
    if (!plaintext)
        return;
    assert_bad_state(hx_add_plain(engine, v[X], plaintext), text);
    assert_bad_state(hx_subtract_plain(engine, v[X], plaintext), text);
    assert_bad_state(hx_add_plain_in_place(engine, v[X], plaintext), text);
    assert_bad_state(hx_subtract_plain_in_place(engine, v[X], plaintext), text);
}

static void assert_products_refused(const hx_value *ciphertext, const hx_value *plaintext,
                                    const char *text)
{
    assert_bad_state(hx_multiply(engine, v[X], ciphertext), text);
    assert_bad_state(hx_multiply_relinearize_rescale(engine, v[X], ciphertext, own.keys), text);
    assert_bad_state(hx_multiply_in_place(engine, v[X], ciphertext), text);
    if (!plaintext)
        return;
    assert_bad_state(hx_multiply_plain(engine, v[X], plaintext), text);
    assert_bad_state(hx_multiply_plain_in_place(engine, v[X], plaintext), text);
    assert_bad_state(hx_sum_plain_products(engine, LIST(v[X], v[X]), LIST(v[PLAIN], plaintext), 2),
                     text);
    assert_bad_state(
        hx_sum_plain_products(engine, LIST(v[X], ciphertext), LIST(v[PLAIN], plaintext), 2), text);
}

/* Every call that takes an inventory, on operands at depth 0. */
static void assert_keys_refused(const hx_keys *keys, hx_status code, const char *text)
{
    assert_refused(!hx_relinearize(engine, v[PRODUCT], keys), code, text);
    assert_refused(!hx_relinearize_rescale(engine, v[PRODUCT], keys), code, text);
    assert_refused(!hx_multiply_relinearize_rescale(engine, v[X], v[X], keys), code, text);
    assert_refused(!hx_rotate(engine, v[X], LEFT_STEP, keys), code, text);
    assert_refused(!hx_rotate_hoisted(engine, v[X], (int[]){0, LEFT_STEP}, 2, keys), code, text);
    assert_refused(!hx_sum_rotations(engine, LIST(v[X]), (int[]){LEFT_STEP}, 1, keys), code, text);
    assert_refused(!hx_relinearize_in_place(engine, v[PRODUCT], keys), code, text);
    assert_refused(!hx_rotate_in_place(engine, v[X], LEFT_STEP, keys), code, text);
}

static void unequal_depths(void **state)
{
    (void)state;
    assert_sums_refused(v[DEEPER], v[PLAIN_DEEPER], "depths 0 and 2");
    assert_products_refused(v[DEEPER], v[PLAIN_DEEPER], "depths 0 and 2");
    assert_bad_state(hx_add(engine, v[DEEPER], v[X]), "add: operands are at depths 2 and 0");
    assert_bad_state(hx_add(engine, v[DEEPER], v[X]), "the second down with hx_to_depth");
}

static void unequal_scales(void **state)
{
    (void)state;
    char scale[32];
    (void)snprintf(scale, sizeof scale, "%.17g", hx_value_scale(v[X]));
    assert_sums_refused(v[OFF_SCALE], v[PLAIN_OFF_SCALE], scale);
    assert_sums_refused(v[OFF_SCALE], v[PLAIN_OFF_SCALE], "1073741824");
    assert_sums_refused(v[PRODUCT], NULL, "rescale");
    HX_AUTO hx_value *near = hx_encode(
        engine, message, HX_ENCODE_OPTIONS(.scale = hx_value_scale(v[X]) * (1 + 0x1p-46)));
    assert_bad_state(hx_add_plain(engine, v[X], near), scale);
}

static void wrong_domains(void **state)
{
    (void)state;
    assert_sums_refused(v[COEFFICIENTS], v[PLAIN_COEFFICIENTS], "NTT and coefficient domains");
    assert_products_refused(v[COEFFICIENTS], v[PLAIN_COEFFICIENTS], "hx_to_ntt_domain");
    assert_bad_state(hx_multiply(engine, v[COEFFICIENTS], v[COEFFICIENTS]), "coefficient domain");
    assert_bad_state(hx_to_ntt_domain(engine, v[X]), "NTT domain already");
    assert_bad_state(hx_to_coefficient_domain(engine, v[PLAIN_COEFFICIENTS]), "already");
    assert_bad_argument(hx_encode(engine, message, HX_ENCODE_OPTIONS(.domain = 3)), "3");
}

static void other_parameters(void **state)
{
    (void)state;
    const char *text = "other parameters";
    assert_sums_refused(v[FOREIGN], v[PLAIN_FOREIGN], text);
    assert_products_refused(v[FOREIGN], v[PLAIN_FOREIGN], text);
    assert_keys_refused(foreign.keys, HX_ERROR_STATE, text);
    assert_bad_state(hx_add(foreign.engine, v[X], v[X]), text);
    assert_bad_state(hx_rescale(foreign.engine, v[PRODUCT]), text);
    assert_bad_state(hx_to_depth(foreign.engine, v[X], 1, 0), text);
    assert_bad_state(hx_rotate(foreign.engine, v[X], 0, own.keys), text);
    assert_bad_state(hx_to_coefficient_domain(foreign.engine, v[X]), text);
    assert_bad_state(hx_decode(engine, v[PLAIN_FOREIGN]), text);
    assert_bad_state(hx_encrypt(engine, v[PLAIN_FOREIGN], own.secret), text);
    assert_bad_state(hx_encrypt(engine, v[PLAIN], foreign.public_key), text);
    assert_bad_state(hx_decrypt(engine, v[X], foreign.secret), text);
    assert_bad_state(hx_public_key(engine, foreign.secret), text);
    assert_bad_state(hx_assign(v[X], v[FOREIGN]), text);
    assert_bad_state(hx_evaluation_keys(engine, NULL, 0, foreign.secret, HX_KEY_OPTIONS()), text);
}

static void another_key_set(void **state)
{
    (void)state;
    const char *text = "another key set";
    assert_sums_refused(v[STRANGER], NULL, text);
    assert_products_refused(v[STRANGER], NULL, text);
    assert_keys_refused(stranger.keys, HX_ERROR_STATE, text);
    assert_bad_state(hx_decrypt(engine, v[X], stranger.secret), text);
}

static void other_devices(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        if (devices[i] == hx_value_device(v[X]))
            continue;
        HX_AUTO hx_value *ciphertext = hx_value_to(v[X], devices[i]);
        HX_AUTO hx_value *plaintext = hx_value_to(v[PLAIN], devices[i]);
        HX_AUTO hx_keys *keys = hx_keys_to(own.keys, devices[i]);
        const char *names[] = {hx_device_name(devices[i]), hx_device_name(hx_value_device(v[X]))};
        for (size_t j = 0; j < HX_COUNT(names); j++) {
            assert_sums_refused(ciphertext, plaintext, names[j]);
            assert_products_refused(ciphertext, plaintext, names[j]);
            assert_keys_refused(keys, HX_ERROR_STATE, names[j]);
        }
    }
}

static void batches_that_do_not_broadcast(void **state)
{
    (void)state;
    assert_bad_state(hx_add(engine, v[PAIR], v[TRIPLE]), "[2] and [3]");
    assert_bad_state(hx_multiply(engine, v[TRIPLE], v[PAIR]), "[3] and [2]");
    const size_t shape[HX_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    HX_AUTO hx_tensor *deep = hx_tensor_create(HX_FLOAT64, (double[]){1}, shape, HX_MAX_RANK);
    assert_bad_argument(hx_encode(engine, deep, HX_ENCODE_OPTIONS()), "axes");
}

static void missing_keys(void **state)
{
    (void)state;
    HX_AUTO hx_keys *none = hx_keys_empty();
    assert_keys_refused(none, HX_ERROR_MISSING_KEY, "hx_evaluation_keys");
    assert_lacks_key(hx_relinearize(engine, v[PRODUCT], none), "relinearization key");
    assert_lacks_key(hx_rotate(engine, v[X], 2, own.keys), "rotation 2");
    assert_lacks_key(hx_rotate_hoisted(engine, v[X], (int[]){3, LEFT_STEP, -7}, 3, own.keys),
                     "rotation 3, rotation -7");
}

static void keys_that_are_too_short(void **state)
{
    (void)state;
    HX_AUTO hx_keys *keys = hx_keys_create((const hx_key *const *)short_keys, 2);
    assert_keys_refused(keys, HX_ERROR_MISSING_KEY, "for depth 2");
    assert_keys_refused(keys, HX_ERROR_MISSING_KEY, "at depth 0");
    HX_AUTO hx_value *deep_enough = hx_rotate(engine, v[DEEPER], LEFT_STEP, keys);
    assert_made(deep_enough);
}

static void keys_that_cannot_be_made(void **state)
{
    (void)state;
    const hx_key_options *too_deep = HX_KEY_OPTIONS(.depth = 5);
    assert_bad_argument(hx_relinearization_key(engine, own.secret, too_deep), "no depth 5");
    assert_bad_argument(hx_rotation_key(engine, 1, own.secret, too_deep), "no depth 5");
    assert_bad_argument(hx_rotation_key(engine, 512, own.secret, HX_KEY_OPTIONS()), "512");
}

static void wrong_kinds(void **state)
{
    (void)state;
    assert_bad_state(hx_add(engine, v[X], v[PLAIN]), "operand 2 is a plaintext");
    assert_bad_state(hx_multiply(engine, v[PLAIN], v[X]), "operand 1 is a plaintext");
    assert_bad_state(hx_add_plain(engine, v[X], v[X]), "operand 2 is a ciphertext");
    assert_bad_state(hx_rescale(engine, v[PLAIN]), "is a plaintext");
    assert_bad_state(hx_rotate(engine, v[PLAIN], 0, own.keys), "is a plaintext");
    assert_bad_state(hx_decode(engine, v[X]), "is a ciphertext");
    assert_bad_state(hx_encrypt(engine, v[X], own.secret), "is a ciphertext");
    assert_bad_state(hx_encrypt(engine, v[PLAIN], short_keys[0]), "is a relinearization key");
    assert_bad_state(hx_decrypt(engine, v[X], own.public_key), "is a public key");
    assert_bad_state(hx_public_key(engine, own.public_key), "is a public key");
}

static void wrong_counts_of_components(void **state)
{
    (void)state;
    assert_bad_state(hx_rotate(engine, v[PRODUCT], LEFT_STEP, own.keys), "3 components");
    assert_bad_state(hx_rotate(engine, v[PRODUCT], LEFT_STEP, own.keys), "relinearize");
    assert_bad_state(hx_rotate_hoisted(engine, v[PRODUCT], (int[]){1}, 1, own.keys),
                     "3 components");
    assert_products_refused(v[PRODUCT], NULL, "3 components");
    assert_bad_state(hx_relinearize(engine, v[X], own.keys), "2 components");
    assert_bad_state(hx_relinearize_rescale(engine, v[X], own.keys), "2 components");
}

static void no_depth_left(void **state)
{
    (void)state;
    assert_bad_state(hx_rescale(engine, v[LAST]), "depth 4");
    assert_bad_state(hx_rescale(engine, v[LAST]), "no depth left");
    assert_bad_state(hx_multiply(engine, v[LAST], v[LAST]), "no depth left");
    assert_bad_state(hx_multiply_relinearize_rescale(engine, v[LAST], v[LAST], own.keys),
                     "no depth left");
    assert_bad_argument(hx_to_depth(engine, v[X], 5, 0), "no depth 5");
    assert_bad_argument(hx_encode(engine, message, HX_ENCODE_OPTIONS(.depth = 5)), "no depth 5");
    assert_bad_state(hx_to_depth(engine, v[DEEPER], 1, 0), "depth 2, and depth 1");
}

static void scales_that_would_lose_the_message(void **state)
{
    (void)state;
    assert_bad_state(hx_rescale(engine, v[OFF_SCALE]), "from 2^30.0");
    assert_bad_state(hx_to_depth(engine, v[PRODUCT], 1, 0x1p30), "2^30.00");
    assert_bad_state(hx_to_depth(engine, v[X], 4, 0x1p60), "2^60.0");
    assert_bad_state(hx_encode(engine, message, HX_ENCODE_OPTIONS(.scale = 0x1p900)), "2^900.0");

    const struct {
        double scale;
        const char *text;
    } bad[] = {{-1, "is -1"}, {NAN, "is nan"}, {INFINITY, "is inf"}, {0.5, "is 0.5"}};
    for (size_t i = 0; i < HX_COUNT(bad); i++) {
        assert_bad_argument(hx_encode(engine, message, HX_ENCODE_OPTIONS(.scale = bad[i].scale)),
                            bad[i].text);
        assert_bad_argument(hx_to_depth(engine, v[X], 1, bad[i].scale), bad[i].text);
    }
}

static void assert_not_encoded(double value, unsigned depth, const char *text)
{
    HX_AUTO hx_tensor *real = hx_tensor_vector((double[]){1, 2, 3, value}, 4);
    HX_AUTO hx_tensor *imaginary =
        hx_tensor_create(HX_COMPLEX128, (double[]){1, 0, 0, value}, (size_t[]){2}, 1);
    const hx_encode_options *options = HX_ENCODE_OPTIONS(.depth = depth);
    assert_bad_argument(hx_encode(engine, real, options), text);
    assert_bad_argument(hx_encode(engine, real, options), "index 3");
    assert_bad_argument(hx_encode(engine, real, options), "below");
    assert_bad_argument(hx_encode(engine, imaginary, options), "index 1");
}

static void messages_that_do_not_fit(void **state)
{
    (void)state;
    assert_not_encoded(NAN, 0, "nan");
    assert_not_encoded(-INFINITY, 0, "-inf");
    assert_not_encoded(1e308, 0, "1e+308");
    assert_not_encoded(-1e6, own.last_depth, "-1e+06");

    static const double zeros[513];
    HX_AUTO hx_tensor *too_long = hx_tensor_vector(zeros, HX_COUNT(zeros));
    HX_AUTO hx_tensor *words = hx_value_words(v[PLAIN]);
    assert_bad_argument(hx_encode(engine, too_long, HX_ENCODE_OPTIONS()),
                        "513 values, and there are 512");
    assert_bad_argument(hx_tensor_vector(zeros, 0), "0");
    assert_bad_argument(hx_encode(engine, words, HX_ENCODE_OPTIONS()), "HX_FLOAT64");
}

static void parameters_over_the_security_budget(void **state)
{
    (void)state;
    assert_refused(!hx_params_from_config(HX_CONFIG(.log_n = 14, .depth = 12)), HX_ERROR_SECURITY,
                   "430 bits");
    assert_refused(!hx_params_from_config(HX_CONFIG(.log_n = 14, .depth = 7, .security_bits = 192)),
                   HX_ERROR_SECURITY, "297 bits");
    assert_refused(!hx_params_from_shape(
                       HX_SHAPE(.log_n = 13, .q_primes = 12, .special_primes = 4, .digits = 4)),
                   HX_ERROR_SECURITY, "214 bits");
}

static void a_missing_gpu(void **state)
{
    (void)state;
    assert_refused(!hx_device_get("cuda:99"), HX_ERROR_DEVICE, "99");
    assert_refused(!hx_value_to(v[X], hx_device_get("cuda:99")), HX_ERROR_DEVICE, "99");
    assert_bad_argument(hx_device_get("gpu"), "\"gpu\"");
}

static void a_circuit_reports_its_first_error(void **state)
{
    (void)state;
    hx_error_clear();
    HX_AUTO hx_value *sum = hx_add(engine, v[X], v[DEEPER]);
    HX_AUTO hx_value *fine = hx_add(engine, v[X], v[X]);
    HX_AUTO hx_value *product = hx_multiply_relinearize_rescale(engine, fine, sum, own.keys);
    HX_AUTO hx_value *plaintext = hx_decrypt(engine, product, own.secret);
    check_refusal(!hx_decode(engine, plaintext), HX_ERROR_STATE,
                  "add: operands are at depths 0 and 2", __FILE__, __LINE__);
}

static void scalars_and_lists_that_do_not_fit(void **state)
{
    (void)state;
    assert_bad_argument(hx_add_scalar(engine, v[X], NAN), "nan");
    assert_bad_argument(hx_add_complex(engine, v[X], 0, INFINITY), "inf");
    assert_bad_argument(hx_add_scalar(engine, v[LAST], -1e6), "-1e+06");
    assert_bad_argument(hx_multiply_scalar(engine, v[X], 1e308), "1e+308");
    assert_bad_argument(hx_multiply_complex(engine, v[X], 1, NAN), "nan");
    assert_bad_state(hx_multiply_scalar(engine, v[LAST], 0.5), "no depth left");
    assert_bad_argument(hx_sum(engine, LIST(v[X]), 0), "empty");
    assert_bad_argument(hx_sum_plain_products(engine, LIST(v[X]), LIST(v[PLAIN]), 0), "empty");
    assert_bad_argument(hx_sum_rotations(engine, LIST(v[X]), (int[]){1}, 0, own.keys), "empty");
    assert_bad_state(
        hx_sum_plain_products(engine, LIST(v[X], v[X]), LIST(v[PLAIN], v[PLAIN_OFF_SCALE]), 2),
        "scales");
    assert_bad_state(hx_square(engine, v[PRODUCT]), "3 components");
    assert_bad_state(hx_negate(engine, v[PLAIN]), "is a plaintext");
    assert_bad_state(hx_rescale_in_place(engine, v[LAST]), "no depth left");
}

static void states_that_cannot_be_reached(void **state)
{
    (void)state;
    assert_bad_state(hx_restrict_modulus(engine, v[DEEPER], 0), "lacks");
    assert_bad_state(hx_restrict_modulus(engine, v[PRODUCT], own.last_depth), "rescale first");
    assert_bad_argument(hx_restrict_modulus(engine, v[X], 5), "no depth 5");
    assert_bad_argument(hx_reinterpret_scale(engine, v[X], NAN), "is nan");
    assert_bad_state(hx_reinterpret_scale(engine, v[LAST], 0x1p60), "2^60.0");
    assert_bad_state(hx_align(engine, v[DEEPER], v[X]), "depth 2, and depth 0");
    assert_bad_state(hx_align(engine, v[DEEPER], v[X]), "bring the other value down");
    assert_bad_state(hx_align(engine, v[X], v[OFF_SCALE]), "at least one depth; rescale a product");
    assert_bad_state(hx_align(engine, v[X], v[FOREIGN]), "parameters");
    assert_bad_state(hx_align(engine, v[FOREIGN], v[X]), "parameters");
    assert_bad_argument(hx_convert(engine, v[X], 0, HX_STANDARD_FORM), "hx_domain");
    assert_bad_state(hx_convert_in_place(engine, v[X], HX_NTT_DOMAIN, HX_MONTGOMERY_FORM),
                     "already");
    HX_AUTO hx_value *standard = hx_convert(engine, v[X], HX_NTT_DOMAIN, HX_STANDARD_FORM);
    assert_sums_refused(standard, NULL, "standard form");
    assert_products_refused(standard, NULL, "standard form");
    assert_bad_argument(hx_compress(engine, v[PLAIN], 3), "gap is 3");
    assert_bad_argument(hx_compress(engine, v[PLAIN], 2048), "up to 1024");
    assert_bad_state(hx_compress(engine, v[PLAIN], 2), "X^2");
    assert_bad_state(hx_compress(engine, v[PLAIN_COEFFICIENTS], 4), "at most 128 slots");
    assert_bad_state(hx_expand(engine, v[PLAIN]), "compressed plaintext");
}

static void keys_for_other_switches(void **state)
{
    (void)state;
    const hx_key_options *deep = HX_KEY_OPTIONS(.depth = 2);
    HX_AUTO hx_key *key = hx_switching_key(engine, own.secret, stranger.secret, deep);
    HX_AUTO hx_value *switched = hx_switch_key(engine, v[DEEPER], key);
    assert_bad_state(hx_decrypt(engine, switched, own.secret), "another key set");
    assert_bad_state(hx_switch_key(engine, switched, key), "another key set");
    assert_lacks_key(hx_switch_key(engine, v[X], key), "for depth 2");
    assert_bad_state(hx_switch_key(engine, v[PRODUCT], key), "3 components");
    assert_bad_state(hx_switch_key(engine, v[DEEPER], short_keys[0]), "must be a switching key");
    assert_bad_state(hx_switching_key(engine, own.secret, foreign.secret, deep), "parameters");
    assert_bad_state(hx_switching_key(engine, own.secret, own.public_key, deep), "a public key");
    assert_lacks_key(hx_conjugate(engine, v[X], own.keys), "conjugation key");
    assert_lacks_key(hx_sum_rotations(engine, LIST(v[X], v[X]), (int[]){3, -7}, 2, own.keys),
                     "rotation 3, rotation -7");
}

static void polynomials_that_do_not_fit(void **state)
{
    (void)state;
    HX_AUTO hx_value *a = hx_rns_extract(engine, v[X], 0);
    HX_AUTO hx_value *deeper = hx_rns_extract(engine, v[DEEPER], 0);
    HX_AUTO hx_value *standard = hx_rns_extract(engine, v[COEFFICIENTS], 0);
    HX_AUTO hx_value *strange = hx_rns_extract(engine, v[STRANGER], 0);
    HX_AUTO hx_value *lazy = hx_rns_add_lazy(engine, a, a);
    assert_bad_state(hx_rns_extract(engine, v[X], 2), "component 2 among 2");
    assert_bad_state(hx_rns_add(engine, a, v[X]), "is a ciphertext");
    assert_bad_state(hx_add(engine, a, a), "is a polynomial");
    assert_bad_state(hx_align(engine, v[X], a), "polynomial");
    assert_bad_state(hx_rns_subtract_lazy(engine, a, deeper), "same primes");
    assert_bad_state(hx_rns_add(engine, a, standard), "domains");
    assert_bad_state(hx_rns_multiply(engine, standard, standard), "coefficient domain");
    assert_bad_state(hx_rns_to_montgomery(engine, a), "Montgomery form");
    assert_bad_state(hx_rns_from_montgomery(engine, standard), "standard form");
    assert_bad_state(hx_rns_multiply_integer(engine, a, 0.5), "whole number");
    assert_bad_argument(hx_rns_automorphism(engine, a, 4), "element is 4");
    assert_bad_argument(hx_rns_automorphism(engine, a, 2049), "2048");
    assert_bad_state(hx_rns_pack(engine, LIST(a, lazy), 2, 0, 0), "canonical");
    assert_bad_state(hx_rns_pack(engine, LIST(a, a), 2, 2, 0), "primes");
    assert_bad_state(hx_rns_pack(engine, LIST(a, a, a, a), 4, 0, 0), "each component");
    assert_bad_state(hx_rns_pack(engine, LIST(a, strange), 2, 0, 0), "another key set");

    const size_t ids[] = {0, 1, 0, 999};
    HX_AUTO hx_value *first = hx_rns_restrict(engine, a, ids, 1);
    assert_bad_argument(hx_rns_restrict(engine, a, ids, 3), "ascending");
    assert_bad_argument(hx_rns_restrict(engine, a, &ids[3], 1), "999");
    assert_bad_argument(hx_rns_restrict(engine, a, ids, 0), "empty");
    assert_bad_state(hx_rns_restrict(engine, first, ids, 2), "subset");
    assert_bad_state(hx_rns_extend(engine, a, ids, 2), "superset");
    assert_bad_state(hx_rns_join(engine, a, first), "share no prime");
    assert_bad_state(hx_rns_lift(engine, first, &ids[1], 1), "NTT domain");
    assert_bad_state(hx_rns_rescale(engine, first, ids, 2), "to divide by");
    assert_bad_state(hx_rns_mod_down(engine, a), "rows of P");
    assert_bad_state(hx_rns_mod_up(engine, a, short_keys[0]), "the key's digits");
    assert_bad_state(hx_rns_mod_up(engine, a, own.public_key), "is a public key");
    const hx_key *key = hx_keys_get(own.keys, HX_RELINEARIZATION_KEY, 0);
    HX_AUTO hx_values *digits = hx_rns_mod_up(engine, a, key);
    assert_bad_state(hx_rns_key_product(engine, LIST(hx_values_at(digits, 0)), 1, key),
                     "3 digits, not 1");
    assert_bad_state(hx_rns_key_product(engine, LIST(a), 1, key), "all of its P");
}

#define refusal_test(test) cmocka_unit_test_teardown(test, operands_are_unchanged)

int main(void)
{
    const struct CMUnitTest tests[] = {
        refusal_test(unequal_depths),
        refusal_test(unequal_scales),
        refusal_test(wrong_domains),
        refusal_test(other_parameters),
        refusal_test(another_key_set),
        refusal_test(other_devices),
        refusal_test(batches_that_do_not_broadcast),
        refusal_test(missing_keys),
        refusal_test(keys_that_are_too_short),
        refusal_test(keys_that_cannot_be_made),
        refusal_test(wrong_kinds),
        refusal_test(wrong_counts_of_components),
        refusal_test(no_depth_left),
        refusal_test(scales_that_would_lose_the_message),
        refusal_test(messages_that_do_not_fit),
        refusal_test(parameters_over_the_security_budget),
        refusal_test(a_missing_gpu),
        refusal_test(a_circuit_reports_its_first_error),
        refusal_test(scalars_and_lists_that_do_not_fit),
        refusal_test(states_that_cannot_be_reached),
        refusal_test(keys_for_other_switches),
        refusal_test(polynomials_that_do_not_fit),
    };
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
