/* Writes the files of test_compatibility.c into the current folder. Those of a released format
 * version are never written again: a new version gets a new folder. */
#include <heliox/heliox.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned word_bits;

/* Releases the object. */
static void save(void *object, const char *name)
{
    char path[64];
    (void)snprintf(path, sizeof path, "%s%u.hx", name, word_bits);
    if (hx_save(object, path, HX_SAVE_OPTIONS()) != HX_OK) {
        (void)fprintf(stderr, "%s\n", hx_error_message());
        exit(EXIT_FAILURE);
    }
    hx_release(object);
}

/* Rotates by 1 and multiplies by (2, -4, 1); its second output is those numbers, doubled. */
static hx_program *sample_program(hx_engine *engine, const hx_value *example, const hx_keys *keys)
{
    HX_AUTO hx_tensor *numbers = hx_tensor_vector((double[]){2, -4, 1}, 3);
    HX_AUTO hx_value *encoded = hx_encode(engine, numbers, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *plain = hx_value_from_tensor(hx_engine_params(engine), numbers);
    HX_AUTO hx_program *program = hx_program_create(hx_engine_params(engine));
    HX_AUTO hx_value *x = hx_program_input(program, example);
    HX_AUTO hx_value *weights = hx_program_material(program, "weights", encoded);
    HX_AUTO hx_value *tensor = hx_program_material(program, "numbers", plain);
    HX_AUTO hx_value *rotated = hx_rotate(engine, x, 1, keys);
    HX_AUTO hx_value *product = hx_multiply_plain(engine, rotated, weights);
    HX_AUTO hx_value *y = hx_rescale(engine, product);
    HX_AUTO hx_value *doubled = hx_tensor_add(engine, tensor, tensor);
    return hx_retain(hx_program_output(hx_program_output(program, y), doubled));
}

static void save_all(const hx_params *params)
{
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_keys *keys = hx_evaluation_keys(engine, (int[]){1}, 1, secret, HX_KEY_OPTIONS());
    const double numbers[2][3] = {{0.5, -1.25, 2}, {3, 0.125, -0.75}};
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_FLOAT64, numbers, (size_t[]){2, 3}, 2);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);
    HX_AUTO hx_value *second = hx_value_select(x, 0, 1);
    HX_AUTO hx_value *product = hx_multiply_scalar(engine, second, 1);
    HX_AUTO hx_value *lower = hx_rescale(engine, product);
    save(hx_retain(params), "params");
    save(hx_retain(secret), "secret_key");
    save(hx_public_key(engine, secret), "key");
    save(hx_retain(keys), "keys");
    save(hx_retain(x), "value");
    save(hx_rotate_hoisted(engine, lower, (int[]){0, 1}, 2, keys), "values");
    save(sample_program(engine, x, keys), "program");
}

int main(void)
{
    for (word_bits = 32; word_bits <= 64; word_bits *= 2) {
        HX_AUTO hx_params *params =
            hx_params_from_config(HX_CONFIG(.log_n = 10, .depth = 1, .scale_bits = 28, .digits = 2,
                                            .word_bits = word_bits, .insecure = true));
        save_all(params);
    }
    return EXIT_SUCCESS;
}
