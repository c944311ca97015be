/* Whatever is saved comes back with the same state and words. */
#include "io/forgery.h"
#include "support/devices.h"

/* To a path and to memory, which must give the same bytes. Returns what the path gave back. */
static void *round_trip(const void *object, hx_file_kind kind)
{
    HX_AUTO hx_bytes *bytes = saved(object);
    assert_ok(hx_save(object, "file", HX_SAVE_OPTIONS(.replace_secret_key = true)));
    assert_file_holds("file", bytes);
    hx_file_kind from_path = 0, from_memory = 0;
    void *loaded = hx_load("file", &from_path, LOAD);
    HX_AUTO void *twin = hx_load_from_memory(CONTENTS(bytes), &from_memory, LOAD);
    assert_made(loaded);
    assert_int_equal(from_path, kind);
    assert_int_equal(from_memory, kind);
    HX_AUTO hx_bytes *again = saved(twin);
    assert_file_holds("file", again);
    HX_AUTO hx_text *verified =
        hx_describe_memory(CONTENTS(bytes), HX_DESCRIBE_OPTIONS(.verify = true));
    assert_made(verified);
    assert_int_equal(unlink("file"), 0);
    return loaded;
}

static void check_item(const void *item, hx_file_kind kind, bool seeded)
{
    HX_AUTO hx_value *loaded = round_trip(item, kind);
    assert_identical(item, loaded);
    assert_int_equal(loaded->origin.seeded, seeded);
    assert_int_equal(loaded->tensor->buffer->secrecy,
                     kind == HX_SECRET_KEY_FILE ? HX_SECRET : HX_PUBLIC);
}

/* These two release what they check. */
static void check_value(hx_value *value, bool seeded)
{
    check_item(value, HX_VALUE_FILE, seeded);
    hx_release(value);
}

static void check_key(hx_key *key)
{
    check_item(key, HX_KEY_FILE, true);
    hx_release(key);
}

static void check_params(const hx_params *params)
{
    HX_AUTO hx_params *loaded = round_trip(params, HX_PARAMS_FILE);
    assert_int_equal(loaded->id, params->id);
    assert_int_equal(loaded->insecure, params->insecure);
    assert_memory_equal(loaded->primes, params->primes, sizeof params->primes);
    assert_memory_equal(loaded->levels, params->levels, (params->depth + 1) * sizeof(hx_level));
}

static void presets(void **state)
{
    (void)state;
    for (size_t i = 0; hx_preset_name(i); i++) {
        HX_AUTO hx_params *params = hx_params_preset(hx_preset_name(i));
        if (hx_params_log_n(params) <= 15)
            check_params(params);
    }
}

static void a_callers_own_chain_and_scales(void **state)
{
    (void)state;
    HX_AUTO hx_params *model = hx_params_from_config(&nested_64);
    uint64_t primes[4];
    for (size_t id = 0; id < HX_COUNT(primes); id++)
        primes[id] = hx_params_prime(model, id);
    HX_AUTO hx_params *params = hx_params_from_chain(
        HX_CHAIN(.log_n = 10, .word_bits = 64, .primes = primes, .prime_count = 2,
                 .special_primes = primes + 2, .special_count = 2, .depth = 1,
                 .scales = (double[]){3e11 / 7, 1e9 / 3}, .insecure = true));
    check_params(params);
}

static void values_of_every_kind(void **state)
{
    party p = party_of_config(*state);
    check_params(p.params);
    HX_AUTO hx_tensor *message = random_message(&p, BATCH(2, 3));
    HX_AUTO hx_value *x = encrypt_at(&p, message, 1, p.secret);
    check_value(hx_retain(x), true);
    check_value(encrypt_at(&p, message, p.last_depth, p.public_key), false);
    check_value(hx_multiply(p.engine, x, x), false);
    check_value(hx_convert(p.engine, x, HX_COEFFICIENT_DOMAIN, HX_MONTGOMERY_FORM), false);
    check_value(hx_encode(p.engine, message, HX_ENCODE_OPTIONS(.scale = 0x1.123456789abcdp30)),
                false);

    HX_LOCAL double *halves = hx_allocate(p.slots, sizeof *halves);
    for (size_t i = 0; i < p.slots; i++)
        halves[i] = 0.5;
    HX_AUTO hx_tensor *constant = hx_tensor_vector(halves, p.slots);
    HX_AUTO hx_value *periodic = encode_at(&p, constant, 0);
    check_value(hx_compress(p.engine, periodic, 8), false);
    check_value(hx_compress(p.engine, periodic, p.slots), false);

    HX_AUTO hx_value *part = hx_rns_extract_key(p.engine, p.public_key, 0);
    check_value(hx_retain(part), false);
    check_value(hx_rns_add_lazy(p.engine, part, part), false);
    party_free(&p);
}

static void keys_of_every_kind(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_key *other = hx_secret_key(p.engine);
    check_item(p.secret, HX_SECRET_KEY_FILE, false);
    check_key(hx_retain(p.public_key));
    for (unsigned depth = 0; depth <= p.last_depth; depth++) {
        check_key(hx_relinearization_key(p.engine, p.secret, HX_KEY_OPTIONS(.depth = depth)));
        check_key(hx_rotation_key(p.engine, -5, p.secret, HX_KEY_OPTIONS(.depth = depth)));
    }
    check_key(hx_rotation_key(p.engine, (int)p.slots / 2, p.secret, HX_KEY_OPTIONS()));
    check_key(hx_conjugation_key(p.engine, p.secret, HX_KEY_OPTIONS()));
    check_key(hx_raising_key(p.engine, p.secret));
    check_key(hx_switching_key(p.engine, p.secret, other, HX_KEY_OPTIONS(.depth = 1)));
    party_free(&p);
}

static void lists_and_inventories(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_keys *keys = round_trip(p.keys, HX_KEYS_FILE);
    assert_int_equal(hx_keys_count(keys), 3);
    for (size_t i = 0; i < 3; i++)
        assert_identical(hx_keys_at(p.keys, i), hx_keys_at(keys, i));

    HX_AUTO hx_values *list = hx_values_create(3);
    list->items[0] = random_ciphertext(&p, 0, BATCH(2));
    list->items[1] = random_plaintext(&p, 2, SINGLE);
    list->items[2] = hx_rotate(p.engine, list->items[0], RIGHT_STEP, keys);
    HX_AUTO hx_values *loaded = round_trip(list, HX_VALUES_FILE);
    assert_int_equal(hx_values_count(loaded), 3);
    for (size_t i = 0; i < 3; i++)
        assert_identical(list->items[i], hx_values_at(loaded, i));
    party_free(&p);
}

static void empty_lists_have_no_parameters(void **state)
{
    (void)state;
    HX_AUTO hx_keys *no_keys = hx_keys_empty();
    HX_AUTO hx_values *no_values = hx_values_create(0);
    HX_AUTO hx_keys *keys = round_trip(no_keys, HX_KEYS_FILE);
    HX_AUTO hx_values *values = round_trip(no_values, HX_VALUES_FILE);
    assert_int_equal(hx_keys_count(keys) + hx_values_count(values), 0);
    FORGERY f = forgery_of(no_keys);
    assert_null(json_object_get(metadata_of(&f), "params"));
}

/* A view of x's own words, with one stride replaced. */
static hx_value *restrided(const hx_value *x, size_t axis, size_t stride)
{
    HX_AUTO hx_tensor *view = hx_tensor_view(x->tensor);
    view->strides[axis] = stride;
    return hx_value_wrap(x->params, &x->state, view);
}

static void views_on_every_device(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, p.last_depth, BATCH(2, 5));
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = test_devices(devices); i-- > 0;) {
        HX_AUTO hx_value *moved = hx_value_to(x, devices[i]);
        check_value(hx_retain(moved), true);
        check_value(hx_value_slice(moved, 1, 1, 2, 3), false);
        check_value(restrided(moved, 0, 0), false);
        HX_AUTO hx_value *entry = hx_value_slice(moved, 1, 0, 1, 1);
        check_value(restrided(entry, 4, 0), false);
        HX_AUTO hx_key *key = hx_key_to(p.public_key, devices[i]);
        check_item(key, HX_KEY_FILE, true);
    }
    party_free(&p);
}

static void words_that_are_not_adjacent(void **state)
{
    (void)state;
    party p = party_of_config(&nested_32);
    uint32_t words[2 * 1024];
    for (size_t i = 0; i < HX_COUNT(words); i++)
        words[i] = (uint32_t)random_below(hx_params_prime(p.params, i % 2));
    HX_AUTO hx_tensor *interleaved =
        hx_tensor_wrap(hx_device_get("cpu"), HX_UINT32, words, (size_t[]){1, 2, 1024}, 3,
                       HX_WRAP_OPTIONS(.strides = (size_t[]){0, 1, 2}));
    check_value(
        hx_value_from_words(p.params, interleaved,
                            HX_VALUE_OPTIONS(.kind = HX_POLYNOMIAL, .prime_ids = (size_t[]){0, 1},
                                             .prime_count = 2)),
        false);
    party_free(&p);
}

static void many_windows_on_any_thread_count(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(150));
    assert_ok(hx_set_threads(1));
    assert_ok(hx_save(x, "serial", SAVE));
    assert_true(status_of("serial").st_size > 4 << 20);
    assert_ok(hx_set_threads(5));
    HX_AUTO hx_bytes *parallel = saved(x);
    assert_file_holds("serial", parallel);
    check_value(hx_retain(x), true);
    assert_ok(hx_set_threads(0));

    FORGERY f = forgery_of(x);
    sum_up(&f);
    assert_true(memcmp(f.bytes, CONTENTS(parallel)) == 0);
    party_free(&p);
}

static void a_changed_ciphertext_loses_its_seed(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(3));
    HX_AUTO hx_value *y = random_ciphertext(&p, 0, BATCH(3));
    HX_AUTO hx_tensor *words = hx_value_words(x);
    unsigned char *data = hx_tensor_data(words);
    size_t word_bytes = hx_params_word_bits(p.params) / 8;
    memset(data, 0, word_bytes);
    check_value(hx_retain(x), true); /* the seed says nothing of the first component */
    memset(data + hx_tensor_bytes(words) - 2 * word_bytes, 0, 2 * word_bytes);
    check_value(hx_retain(x), false);

    assert_made(hx_add_in_place(p.engine, y, x));
    check_value(hx_retain(y), false);
    party_free(&p);
}

static void a_seeded_key_file_is_half_the_key(void **state)
{
    (void)state;
    party p = party_of_preset("n14-s40-d7");
    const hx_key *keys[] = {p.public_key, hx_keys_get(p.keys, HX_ROTATION_KEY, LEFT_STEP)};
    for (size_t i = 0; i < HX_COUNT(keys); i++) {
        HX_AUTO hx_tensor *words = hx_key_words(keys[i]);
        assert_ok(hx_save(keys[i], "key", SAVE));
        size_t size = (size_t)status_of("key").st_size;
        print_message("%zu bytes for %zu in memory\n", size, hx_tensor_bytes(words));
        assert_true(100 * size <= 51 * hx_tensor_bytes(words));
        HX_AUTO hx_key *loaded = hx_load_key("key", HX_LOAD_OPTIONS());
        assert_identical(keys[i], loaded);
    }
    party_free(&p);
}

static void load_twice_and_free_one(void **state)
{
    (void)state;
    party p = party_of_config(&nested_64);
    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    HX_AUTO hx_value *original = encrypt_at(&p, message, 0, p.secret);
    HX_AUTO hx_bytes *x = saved(original), *secret = saved(p.secret);
    hx_release_variable(&original);
    party_free(&p);

    hx_value *first = hx_load_value_from_memory(CONTENTS(x), LOAD);
    HX_AUTO hx_value *second = hx_load_value_from_memory(CONTENTS(x), LOAD);
    assert_ptr_not_equal(hx_value_params(first), hx_value_params(second));
    party heir = {.engine = hx_engine_create(hx_value_params(first)),
                  .secret = hx_load_key_from_memory(CONTENTS(secret), LOAD),
                  .slots = p.slots};
    hx_release(first);
    HX_LOCAL double *expected = elements_of(message);
    assert_true(precision_bits(&heir, second, expected) > 25);
    party_free(&heir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets),
        cmocka_unit_test(a_callers_own_chain_and_scales),
        on_each_chain(values_of_every_kind),
        on_each_chain(keys_of_every_kind),
        on_each_chain(lists_and_inventories),
        cmocka_unit_test(empty_lists_have_no_parameters),
        on_chain(views_on_every_device, exchanging_32),
        on_chain(views_on_every_device, nested_64),
        cmocka_unit_test(words_that_are_not_adjacent),
        cmocka_unit_test(many_windows_on_any_thread_count),
        on_each_chain(a_changed_ciphertext_loses_its_seed),
        cmocka_unit_test(a_seeded_key_file_is_half_the_key),
        cmocka_unit_test(load_twice_and_free_one),
    };
    return run_in_scratch_folder(tests, NULL, NULL);
}
