/* A key set whose file passes 4 GiB. It needs that much disk and memory, so it runs only with
 * HELIOX_TEST_LARGE=1. */
#include "io/files.h"

#include <sys/resource.h>

#define MIB ((size_t)1 << 20)

static size_t peak_bytes(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return (size_t)usage.ru_maxrss * 1024;
}

/* The keys share one key's words, but for the last, which is genuine and lies past 4 GiB. None is
 * seeded, so the file is as large as what is loaded. */
static hx_keys *many_keys(const party *p, size_t bytes)
{
    const hx_value *model = &hx_keys_at(p->keys, 0)->value;
    size_t count = bytes / hx_tensor_bytes(model->tensor) + 2;
    HX_AUTO hx_values *keys = hx_values_create(count);
    for (size_t i = 0; i + 1 < count; i++) {
        hx_state state = model->state;
        state.kind = HX_ROTATION_KEY;
        state.step = (int)i + 1;
        keys->items[i] = hx_value_wrap(p->params, &state, model->tensor);
    }
    hx_key *last = hx_rotation_key(p->engine, (int)count, p->secret, HX_KEY_OPTIONS());
    assert_made(last);
    last->value.origin.seeded = false;
    keys->items[count - 1] = &last->value;
    return hx_keys_create((const hx_key *const *)keys->items, count);
}

static void a_key_set_above_4_gib(void **state)
{
    (void)state;
    const char *wanted = getenv("HELIOX_TEST_LARGE");
    if (!wanted || strcmp(wanted, "1") != 0)
        skip();
    party p = party_of_preset("n14-s40-d7");
    HX_AUTO hx_keys *keys = many_keys(&p, 4096 * MIB);
    size_t before = peak_bytes();
    assert_ok(hx_save(keys, "large", SAVE));
    HX_AUTO hx_text *verified = hx_describe_file("large", HX_DESCRIBE_OPTIONS(.verify = true));
    assert_made(verified);
    size_t size = (size_t)status_of("large").st_size, streaming = peak_bytes() - before;
    print_message("%zu bytes saved and verified with %zu more in memory\n", size, streaming);
    assert_true(size > 4096 * MIB);
    assert_true(streaming < 64 * MIB);

    HX_AUTO hx_keys *loaded = hx_load_keys("large", HX_LOAD_OPTIONS());
    size_t count = hx_keys_count(keys);
    assert_int_equal(hx_keys_count(loaded), count);
    for (size_t i = 0; i < count; i++)
        assert_identical(hx_keys_at(keys, i), hx_keys_at(loaded, i));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *expected = hx_rotate(p.engine, x, (int)count, keys);
    HX_AUTO hx_value *rotated = hx_rotate(p.engine, x, (int)count, loaded);
    assert_true(same_value(expected, rotated));
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_key_set_above_4_gib)};
    return run_in_scratch_folder(tests, NULL, NULL);
}
