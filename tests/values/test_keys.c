/* Keys, and the inventory that holds them. */
#include "support/party.h"
#include "support/reach.h"

#include "params/params.h"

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

static void a_key_describes_its_primes_and_digits(void **state)
{
    party p = party_of_config(*state);
    for (unsigned depth = 0; depth <= p.last_depth; depth++) {
        HX_AUTO hx_key *key =
            hx_rotation_key(p.engine, (int)p.slots - 5, p.secret, HX_KEY_OPTIONS(.depth = depth));
        assert_int_equal(hx_key_depth(key), depth);
        assert_int_equal(hx_key_step(key), -5);
        assert_int_equal(hx_key_params_id(key), p.params->id);
        assert_int_equal(hx_key_set(key), hx_key_set(p.secret));
        assert_int_equal(hx_key_target_set(key), 0);
        hx_basis reachable = p.params->levels[depth].reachable;
        size_t rows = 0;
        HX_FOR_EACH_PRIME (id, hx_basis_union(reachable, p.params->special))
            assert_int_equal(hx_key_prime_id(key, rows++), id);
        assert_int_equal(hx_key_rows(key), rows);
        int digits = 0;
        for (unsigned d = 0; d < p.params->digit_count; d++) {
            hx_basis digit = hx_basis_common(p.params->digits[d], reachable);
            HX_FOR_EACH_PRIME (id, digit)
                assert_int_equal(hx_key_digit_of(key, id), digits);
            digits += !hx_basis_is_empty(digit);
        }
        assert_int_equal(hx_key_digits(key), digits);
        assert_int_equal(hx_key_digit_of(key, hx_key_prime_id(key, rows - 1)), -1);
        assert_refused(hx_key_digit_of(key, 999) == -1, HX_ERROR_ARGUMENT, "no prime 999");
    }
    assert_int_equal(hx_key_digits(p.public_key), 0);
    party_free(&p);
}

static void keys_move_but_secrets_stay(void **state)
{
    party p = party_of_config(*state);
    const hx_key *key = hx_keys_at(p.keys, 0);
    HX_AUTO hx_tensor *expected = hx_key_words(key);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_key *moved = hx_key_to(key, devices[i]);
        HX_AUTO hx_tensor *words = hx_key_words(moved);
        assert_ptr_equal(hx_key_device(moved), devices[i]);
        assert_true(same_elements(words, expected));
        if (devices[i] != hx_key_device(key))
            assert_refused(!hx_keys_create((const hx_key *[]){moved, hx_keys_at(p.keys, 1)}, 2),
                           HX_ERROR_STATE, "one device");
        if (devices[i]->kind != HX_DEVICE_CPU)
            assert_refused(!hx_key_to(p.secret, devices[i]), HX_ERROR_SECURITY, "stay on the host");
    }
    party_free(&p);
}

static void inventories_are_listed_and_merged(void **state)
{
    party p = party_of_config(*state), stranger = party_of_config(*state);
    HX_AUTO hx_keys *deep = hx_evaluation_keys(p.engine, (int[]){8, LEFT_STEP}, 2, p.secret,
                                               HX_KEY_OPTIONS(.depth = 2));
    HX_AUTO hx_keys *merged = hx_keys_merge(deep, p.keys);
    HX_AUTO hx_keys *reversed = hx_keys_merge(p.keys, deep);
    const int steps[] = {0, RIGHT_STEP, LEFT_STEP, 8};
    assert_int_equal(hx_keys_count(merged), HX_COUNT(steps));
    for (size_t i = 0; i < HX_COUNT(steps); i++) {
        hx_kind kind = i == 0 ? HX_RELINEARIZATION_KEY : HX_ROTATION_KEY;
        const hx_key *expected = hx_keys_get(steps[i] == 8 ? deep : p.keys, kind, steps[i]);
        assert_int_equal(hx_key_kind(expected), kind);
        assert_int_equal(hx_key_step(expected), steps[i]);
        assert_ptr_equal(hx_keys_at(merged, i), expected);
        assert_ptr_equal(hx_keys_at(reversed, i), expected);
    }
    assert_ptr_equal(hx_keys_get(merged, HX_ROTATION_KEY, 8 - (int)p.slots), hx_keys_at(merged, 3));
    HX_AUTO hx_keys *empty = hx_keys_empty();
    HX_AUTO hx_keys *same = hx_keys_merge(empty, deep);
    assert_int_equal(hx_keys_count(same), 3);
    assert_refused(!hx_keys_at(merged, 4), HX_ERROR_ARGUMENT, "key 4");
    assert_refused(!hx_keys_get(empty, HX_ROTATION_KEY, 2), HX_ERROR_MISSING_KEY, "rotation 2");
    assert_refused(!hx_keys_get(merged, HX_CONJUGATION_KEY, 0), HX_ERROR_MISSING_KEY,
                   "conjugation");
    assert_refused(!hx_keys_get(merged, HX_SECRET_KEY, 0), HX_ERROR_ARGUMENT, "kind 7");
    assert_refused(!hx_keys_get(merged, HX_RELINEARIZATION_KEY, 1), HX_ERROR_ARGUMENT, "step 1");
    assert_refused(!hx_keys_merge(p.keys, stranger.keys), HX_ERROR_STATE, "different key sets");
    party_free(&p);
    party_free(&stranger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(kinds_and_sizes),
        on_chain(equal_steps_share_one_key, exchanging_32),
        on_chain(an_inventory_keeps_its_keys_alive, exchanging_32),
        on_chain(an_inventory_refuses_secrets_strangers_and_doubles, exchanging_32),
        on_each_chain(a_key_describes_its_primes_and_digits),
        on_chain(keys_move_but_secrets_stay, exchanging_32),
        on_chain(inventories_are_listed_and_merged, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
