/* Files that write_samples.c once wrote must always load, and mean the same. Their secret keys
 * protect nothing. */
#include "io/files.h"

#include <math.h>

static const char *sample(const char *name, const unsigned *word_bits)
{
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s%u.hx", SAMPLES, name, *word_bits);
    return path;
}

/* Of one batch entry. */
static void assert_first_slots(const party *p, const hx_value *ciphertext, size_t entry, double a,
                               double b, double c)
{
    HX_LOCAL double *slots = decrypted_slots(p, ciphertext);
    const double expected[] = {a, b, c, 0};
    for (size_t i = 0; i < HX_COUNT(expected); i++)
        assert_true(fabs(slots[entry * p->slots + i] - expected[i]) < 1e-3);
}

static void check_program(const party *p, const char *path, const hx_value *x)
{
    HX_AUTO hx_program *program = hx_load_program(path, LOAD);
    HX_AUTO hx_plan *plan = hx_compile(p->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    HX_AUTO hx_values *results = hx_run(runner, &x, 1, p->keys);
    assert_made(results);
    assert_first_slots(p, hx_values_at(results, 0), 0, -2.5, -8, 0);
    HX_AUTO hx_tensor *doubled = hx_value_tensor(hx_values_at(results, 1));
    HX_AUTO hx_tensor *expected = hx_tensor_vector((double[]){4, -8, 2}, 3);
    assert_true(same_elements(doubled, expected));
}

static void version_1(void **bits)
{
    HX_AUTO hx_params *params = hx_load_params(sample("params", *bits), LOAD);
    assert_made(params);
    assert_int_equal(hx_params_word_bits(params), *(const unsigned *)*bits);
    party p = {.engine = hx_engine_create(params),
               .secret = hx_load_key(sample("secret_key", *bits), LOAD),
               .public_key = hx_load_key(sample("key", *bits), LOAD),
               .keys = hx_load_keys(sample("keys", *bits), LOAD),
               .slots = 512};
    HX_AUTO hx_value *x = hx_load_value(sample("value", *bits), LOAD);
    assert_first_slots(&p, x, 0, 0.5, -1.25, 2);
    assert_first_slots(&p, x, 1, 3, 0.125, -0.75);
    assert_true(x->origin.seeded);

    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
    HX_AUTO hx_value *shifted = hx_rotate(p.engine, square, 1, p.keys);
    assert_first_slots(&p, shifted, 0, 1.5625, 4, 0);

    HX_AUTO hx_tensor *message = hx_tensor_vector((double[]){1, 2, 3}, 3);
    HX_AUTO hx_value *fresh = encrypt_at(&p, message, 0, p.public_key);
    assert_first_slots(&p, fresh, 0, 1, 2, 3);

    HX_AUTO hx_values *list = hx_load_values(sample("values", *bits), LOAD);
    assert_int_equal(hx_values_count(list), 2);
    assert_first_slots(&p, hx_values_at(list, 0), 0, 3, 0.125, -0.75);
    assert_first_slots(&p, hx_values_at(list, 1), 0, 0.125, -0.75, 0);
    check_program(&p, sample("program", *bits), x);
    party_free(&p);
}

/* So the writer cannot drift from the format either. */
static void version_1_is_written_as_it_was(void **bits)
{
    const char *const names[] = {"params", "secret_key", "key", "keys", "value", "values"};
    for (size_t i = 0; i < HX_COUNT(names); i++) {
        hx_file_kind kind;
        HX_AUTO void *object = hx_load(sample(names[i], *bits), &kind, LOAD);
        HX_AUTO hx_bytes *bytes = saved(object);
        assert_file_holds(sample(names[i], *bits), bytes);
    }
}

/* The file and the digests are from x86-64, and every machine must come to them. */
static void every_machine_computes_the_same_words(void **bits)
{
    HX_AUTO hx_value *x = hx_load_value(sample("value", *bits), LOAD);
    HX_AUTO hx_keys *keys = hx_load_keys(sample("keys", *bits), LOAD);
    HX_AUTO hx_key *secret = hx_load_key(sample("secret_key", *bits), LOAD);
    HX_AUTO hx_engine *engine = hx_engine_create(hx_value_params(x));

    HX_AUTO hx_value *second = hx_value_select(x, 0, 1);
    HX_AUTO hx_value *scaled = hx_multiply_scalar(engine, second, 1);
    HX_AUTO hx_value *lower = hx_rescale(engine, scaled);
    HX_AUTO hx_values *rotated = hx_rotate_hoisted(engine, lower, (int[]){0, 1}, 2, keys);
    HX_AUTO hx_bytes *bytes = saved(rotated);
    assert_file_holds(sample("values", *bits), bytes);

    /* At this scale the last bits of the encoder's doubles reach the words. */
    double numbers[512];
    for (size_t i = 0; i < HX_COUNT(numbers); i++)
        numbers[i] = (double)(i * i % 101) / 7 - 5;
    HX_AUTO hx_tensor *message = hx_tensor_vector(numbers, HX_COUNT(numbers));
    HX_AUTO hx_value *encoded = hx_encode(engine, message, HX_ENCODE_OPTIONS(.scale = 0x1p58));
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(engine, x, x, keys);
    HX_AUTO hx_value *decrypted = hx_decrypt(engine, square, secret);
    HX_AUTO hx_tensor *decoded = hx_decode_complex(engine, decrypted);
    assert_made(encoded);
    assert_made(decoded);
    bool narrow = *(const unsigned *)*bits == 32;
    assert_int_equal(value_digest(encoded), narrow ? 0xb361fbe89e279031 : 0xb5a7a811a84c092d);
    assert_int_equal(value_digest(square), narrow ? 0x99a84f663968478d : 0x1b00bddc754dd5a5);
    assert_int_equal(words_digest(decoded), narrow ? 0xe9e82f1d524462df : 0x2ffb4f9dc562d571);
}

int main(void)
{
    static const unsigned words_32 = 32, words_64 = 64;
    const struct CMUnitTest tests[] = {
        on_chain(version_1, words_32),
        on_chain(version_1, words_64),
        on_chain(version_1_is_written_as_it_was, words_32),
        on_chain(version_1_is_written_as_it_was, words_64),
        on_chain(every_machine_computes_the_same_words, words_32),
        on_chain(every_machine_computes_the_same_words, words_64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
