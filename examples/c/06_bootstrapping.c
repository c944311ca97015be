/* Iterates x = x^2 - 0.7 for more steps than the parameters have depth, with a bootstrap whenever
 * the depth runs out.
 *
 * The preset has no security, which makes this quick. "n16-boot" has 128 bits and runs the same
 * code, with gigabytes of keys and seconds for each bootstrap on a CPU. */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PRESET "n10-boot-insecure"
#define COUNT 4
#define STEPS 8

static hx_value *step(hx_engine *engine, const hx_keys *keys, const hx_value *x)
{
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(engine, x, x, keys);
    return hx_add_scalar(engine, square, -0.7);
}

/* Releases what the variable held, once its successor has been made. */
static void replace(hx_value **variable, hx_value *next)
{
    hx_release(*variable);
    *variable = next;
}

static hx_value *iterate(hx_engine *engine, const hx_bootstrapper *bootstrapper,
                         const hx_keys *keys, const hx_value *start)
{
    const hx_bootstrap_profile *profile = hx_bootstrap_profile_of(bootstrapper);
    HX_AUTO hx_value *x = hx_retain(start);
    for (int i = 0; i < STEPS && x && profile; i++) {
        if (hx_value_depth(x) == profile->input_depth) {
            printf("step %d: from depth %u back to %u, with an error under %.1e\n", i,
                   hx_value_depth(x), profile->output_depth, profile->error);
            replace(&x, hx_bootstrap(engine, x, bootstrapper, keys));
        }
        replace(&x, step(engine, keys, x));
    }
    return hx_take(&x);
}

int main(void)
{
    HX_AUTO hx_params *params = hx_params_preset(PRESET);
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);

    /* Every slot must stay within the range. Few slots, and real ones, make a bootstrap cheaper. */
    HX_AUTO hx_bootstrapper *bootstrapper = hx_bootstrapper_create(
        params, HX_BOOTSTRAP_OPTIONS(.slots = COUNT, .range = 1, .real = true));
    HX_AUTO hx_keys *keys = hx_bootstrap_keys(engine, bootstrapper, secret);
    const hx_bootstrap_profile *profile = hx_bootstrap_profile_of(bootstrapper);

    /* The depths above a bootstrap's output are its own, so the circuit starts there. */
    double numbers[COUNT] = {-1, -0.3, 0.1, 0.9}, results[COUNT];
    HX_AUTO hx_tensor *message = hx_tensor_vector(numbers, COUNT);
    HX_AUTO hx_value *plaintext =
        profile ? hx_encode(engine, message,
                            HX_ENCODE_OPTIONS(.depth = profile->output_depth, .slots = COUNT))
                : NULL;
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);
    HX_AUTO hx_value *y = iterate(engine, bootstrapper, keys, x);

    HX_AUTO hx_value *decrypted = hx_decrypt(engine, y, secret);
    HX_AUTO hx_tensor *slots = hx_decode(engine, decrypted);
    HX_AUTO hx_tensor *first = hx_tensor_slice(slots, 0, 0, COUNT, 1);
    if (hx_tensor_read(first, results, sizeof results) != HX_OK) {
        (void)fprintf(stderr, "%s\n", hx_error_message());
        return EXIT_FAILURE;
    }
    bool close = true;
    for (size_t i = 0; i < COUNT; i++) {
        for (int n = 0; n < STEPS; n++)
            numbers[i] = numbers[i] * numbers[i] - 0.7;
        printf("%.7f, and %.7f in the clear\n", results[i], numbers[i]);
        close &= fabs(results[i] - numbers[i]) < 1e-6;
    }
    return close ? EXIT_SUCCESS : EXIT_FAILURE;
}
