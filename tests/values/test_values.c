/* What a value says of itself, and its slices and moves. */
#include "support/party.h"
#include "support/reach.h"

#include "params/params.h"

#include <string.h>

static void state_follows_the_chain(void **state)
{
    party p = party_of_config(*state);
    for (unsigned depth = 0; depth <= p.last_depth; depth++) {
        HX_AUTO hx_value *plain = random_plaintext(&p, depth, BATCH(3, 2));
        HX_AUTO hx_value *x = hx_encrypt(p.engine, plain, p.public_key);
        assert_made(x);
        assert_int_equal(hx_value_kind(plain), HX_PLAINTEXT);
        assert_int_equal(hx_value_components(plain), 1);
        assert_int_equal(hx_value_kind(x), HX_CIPHERTEXT);
        assert_int_equal(hx_value_depth(x), depth);
        assert_true(hx_value_scale(x) == hx_params_scale(p.params, depth));
        assert_int_equal(hx_value_domain(x), HX_NTT_DOMAIN);
        assert_int_equal(hx_value_form(x), HX_MONTGOMERY_FORM);
        assert_false(hx_value_is_symbolic(x));
        assert_ptr_equal(hx_value_device(x), hx_device_get("cpu"));

        size_t rows = 0;
        HX_FOR_EACH_PRIME (id, p.params->levels[depth].primes)
            assert_int_equal(hx_value_prime_id(x, rows++), id);
        assert_int_equal(hx_value_rows(x), rows);

        HX_AUTO hx_tensor *words = hx_value_words(x);
        const size_t shape[] = {3, 2, 2, rows, 2 * p.slots};
        assert_int_equal(hx_tensor_rank(words), HX_COUNT(shape));
        for (size_t axis = 0; axis < HX_COUNT(shape); axis++)
            assert_int_equal(hx_tensor_extent(words, axis), shape[axis]);
    }
    party_free(&p);
}

static void assert_entries(const hx_value *slice, const unsigned char *whole, const size_t *entries,
                           size_t count)
{
    HX_AUTO hx_tensor *words = hx_value_words(slice);
    HX_LOCAL unsigned char *found = elements_of(words);
    size_t bytes = hx_tensor_bytes(words) / count;
    assert_int_equal(batch_entries(slice), count);
    for (size_t i = 0; i < count; i++)
        assert_memory_equal(found + i * bytes, whole + entries[i] * bytes, bytes);
}

static void slices_outlive_their_parent_on_any_device(void **state)
{
    party p = party_of_config(*state);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_value *x = random_ciphertext(&p, 1, BATCH(3, 5));
        HX_AUTO hx_tensor *words = hx_value_words(x);
        HX_LOCAL unsigned char *whole = elements_of(words);
        hx_release(hx_take(&words));
        advance(&x, hx_value_to(x, devices[i]));
        advance(&x, hx_value_slice(x, 1, 1, 2, 3));
        assert_entries(x, whole, (size_t[]){1, 4, 6, 9, 11, 14}, 6);
        advance(&x, hx_value_slice(x, 0, 0, 2, 2));
        assert_ptr_equal(hx_value_device(x), devices[i]);
        assert_entries(x, whole, (size_t[]){1, 4, 11, 14}, 4);
        for (size_t j = 0; j < count; j++) {
            HX_AUTO hx_value *moved = hx_value_to(x, devices[j]);
            assert_ptr_equal(hx_value_device(moved), devices[j]);
            assert_true(same_value(moved, x));
        }
    }
    party_free(&p);
}

static void client_calls_take_slices_and_keep_the_device(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_tensor *message = random_message(&p, BATCH(3, 2));
    HX_LOCAL double *slots = elements_of(message);
    for (size_t i = 0; i < 3; i++)
        memmove(slots + i * p.slots, slots + (2 * i + 1) * p.slots, p.slots * sizeof *slots);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_value *plain = encode_at(&p, message, 0);
        advance(&plain, hx_value_to(plain, devices[i]));
        HX_AUTO hx_value *sliced_first = hx_value_slice(plain, 1, 1, 1, 1);
        advance(&sliced_first, hx_encrypt(p.engine, sliced_first, p.public_key));
        HX_AUTO hx_value *sliced_last = hx_encrypt(p.engine, plain, p.secret);
        advance(&sliced_last, hx_value_slice(sliced_last, 1, 1, 1, 1));
        assert_ptr_equal(hx_value_device(sliced_first), devices[i]);
        assert_true(precision_bits(&p, sliced_first, slots) > 26);
        assert_true(precision_bits(&p, sliced_last, slots) > 26);
    }
    party_free(&p);
}

static void decrypted_plaintexts_stay_on_the_host(void **state)
{
    party p = party_of_config(*state);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
        advance(&x, hx_value_to(x, devices[i]));
        advance(&x, hx_decrypt(p.engine, x, p.secret));
        assert_int_equal(hx_value_device(x)->kind, HX_DEVICE_CPU);
        if (devices[i]->kind != HX_DEVICE_CPU)
            assert_refused(!hx_value_to(x, devices[i]), HX_ERROR_SECURITY, devices[i]->name);
    }
    party_free(&p);
}

static void indices_are_checked(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(3));
    HX_AUTO hx_values *list = hx_rotate_hoisted(p.engine, x, (int[]){LEFT_STEP}, 1, p.keys);
    assert_refused(!hx_value_prime_id(x, 99), HX_ERROR_ARGUMENT, "row 99");
    assert_refused(!hx_value_batch_extent(x, 1), HX_ERROR_ARGUMENT, "batch axis 1");
    assert_refused(!hx_value_slice(x, 1, 0, 1, 1), HX_ERROR_ARGUMENT, "batch axis 1");
    assert_refused(!hx_value_slice(x, 0, 1, 2, 2), HX_ERROR_ARGUMENT, "3 entries");
    assert_refused(!hx_values_at(list, 1), HX_ERROR_ARGUMENT, "value 1");
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(state_follows_the_chain),
        on_chain(slices_outlive_their_parent_on_any_device, exchanging_32),
        on_chain(slices_outlive_their_parent_on_any_device, nested_64),
        on_chain(client_calls_take_slices_and_keep_the_device, exchanging_32),
        on_chain(decrypted_plaintexts_stay_on_the_host, exchanging_32),
        on_chain(indices_are_checked, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
