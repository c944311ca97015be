/* Keys, and the inventory that holds them. */
#include "support/party.h"

static size_t key_bytes(const hx_key *key)
{
    HX_AUTO hx_tensor *words = hx_key_words(key);
    assert_made(words);
    return hx_tensor_bytes(words);
}

static void kinds_and_sizes(void **state)
{
    party p = party_of_config(*state);
    size_t rows = hx_params_q_primes(p.params) + hx_params_special_primes(p.params);
    size_t polynomial = rows * 2 * p.slots * hx_params_word_bits(p.params) / 8;
    HX_AUTO hx_key *square = hx_relinearization_key(p.engine, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_key *shorter =
        hx_rotation_key(p.engine, 5, p.secret, HX_KEY_OPTIONS(.depth = p.last_depth));
    assert_int_equal(hx_key_kind(p.secret), HX_SECRET_KEY);
    assert_int_equal(hx_key_kind(p.public_key), HX_PUBLIC_KEY);
    assert_int_equal(hx_key_kind(square), HX_RELINEARIZATION_KEY);
    assert_int_equal(hx_key_kind(shorter), HX_ROTATION_KEY);
    assert_int_equal(key_bytes(p.secret), polynomial);
    assert_int_equal(key_bytes(p.public_key), 2 * polynomial);
    assert_int_equal(key_bytes(square), 2 * hx_params_digits(p.params) * polynomial);
    assert_true(key_bytes(shorter) < key_bytes(square));
    party_free(&p);
}

static size_t bytes_in_use(void)
{
    assert_ok(hx_device_trim(hx_device_get("cpu")));
    return hx_device_bytes(hx_device_get("cpu"));
}

static void equal_steps_share_one_key(void **state)
{
    party p = party_of_config(*state);
    const int slots = (int)p.slots;
    const int steps[] = {1, 0, 1 + slots, -1, 1, slots - 1, slots};
    HX_AUTO hx_key *one = hx_rotation_key(p.engine, 1, p.secret, HX_KEY_OPTIONS());
    hx_keys *keys =
        hx_evaluation_keys(p.engine, steps, HX_COUNT(steps), p.secret, HX_KEY_OPTIONS());
    assert_made(keys);
    size_t with_keys = bytes_in_use();
    hx_release(keys);
    assert_int_equal((with_keys - bytes_in_use()) / key_bytes(one), 3);
    party_free(&p);
}

static void an_inventory_keeps_its_keys_alive(void **state)
{
    party p = party_of_config(*state);
    const int steps[] = {9, -4, 2};
    const hx_key *made[HX_COUNT(steps)];
    for (size_t i = 0; i < HX_COUNT(steps); i++)
        made[i] = hx_rotation_key(p.engine, steps[i], p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_keys *keys = hx_keys_create(made, HX_COUNT(made));
    for (size_t i = 0; i < HX_COUNT(steps); i++)
        hx_release(made[i]);

    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    HX_LOCAL double *slots = elements_of(message);
    HX_AUTO hx_value *x = encrypt_at(&p, message, 0, p.secret);
    const int round_trip[] = {9, -4, 2, -4, 9, -4, -4, -4};
    for (size_t i = 0; i < HX_COUNT(round_trip); i++)
        advance(&x, hx_rotate(p.engine, x, round_trip[i], keys));
    assert_true(precision_bits(&p, x, slots) > 26);
    party_free(&p);
}

static void an_inventory_refuses_secrets_strangers_and_doubles(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_key *other_secret = hx_secret_key(p.engine);
    HX_AUTO hx_key *own = hx_rotation_key(p.engine, 7, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_key *same = hx_rotation_key(p.engine, 7 - (int)p.slots, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_key *strange = hx_rotation_key(p.engine, 8, other_secret, HX_KEY_OPTIONS());
    assert_refused(!hx_keys_create((const hx_key *[]){own, p.secret}, 2), HX_ERROR_ARGUMENT,
                   "key 1 is a secret key");
    assert_refused(!hx_keys_create((const hx_key *[]){p.public_key}, 1), HX_ERROR_ARGUMENT,
                   "key 0 is a public key");
    assert_refused(!hx_keys_create((const hx_key *[]){own, strange}, 2), HX_ERROR_STATE,
                   "different key sets");
    assert_refused(!hx_keys_create((const hx_key *[]){own, same}, 2), HX_ERROR_ARGUMENT, "step 7");
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(kinds_and_sizes),
        on_chain(equal_steps_share_one_key, exchanging_32),
        on_chain(an_inventory_keeps_its_keys_alive, exchanging_32),
        on_chain(an_inventory_refuses_secrets_strangers_and_doubles, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
