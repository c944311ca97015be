/* One circuit, run eagerly and then compiled. Given a symbol, the same function records a Program,
 * whose operations the compiler fuses. */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static hx_value *square_and_shift(hx_engine *engine, const hx_keys *keys, const hx_value *x)
{
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(engine, x, x, keys);
    return hx_rotate(engine, square, 1, keys);
}

static hx_values *run_compiled(hx_engine *engine, const hx_keys *keys, const hx_value *x)
{
    HX_AUTO hx_program *program = hx_program_create(hx_engine_params(engine));
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *output = square_and_shift(engine, keys, input);
    HX_AUTO hx_plan *plan = hx_compile(engine, hx_program_output(program, output));
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    return hx_run(runner, &x, 1, keys);
}

/* The one check for errors is here: any earlier failure has passed down as NULL. */
static bool show(const char *way, hx_engine *engine, const hx_value *y, const hx_key *secret)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(engine, y, secret);
    HX_AUTO hx_tensor *slots = hx_decode(engine, plaintext);
    HX_AUTO hx_tensor *first = hx_tensor_slice(slots, 0, 0, 2, 1);
    double numbers[2];
    if (hx_tensor_read(first, numbers, sizeof numbers) != HX_OK) {
        (void)fprintf(stderr, "%s\n", hx_error_message());
        return false;
    }
    printf("%-8s  %.4f %.4f\n", way, numbers[0], numbers[1]);
    return fabs(numbers[0] - 4) < 1e-6 && fabs(numbers[1] - 9) < 1e-6;
}

int main(void)
{
    HX_AUTO hx_params *params = hx_params_preset("n14-s40-d7");
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_keys *keys = hx_evaluation_keys(engine, (int[]){1}, 1, secret, HX_KEY_OPTIONS());

    HX_AUTO hx_tensor *message = hx_tensor_vector((double[]){1, 2, 3}, 3);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);

    HX_AUTO hx_value *eager = square_and_shift(engine, keys, x);
    HX_AUTO hx_values *compiled = run_compiled(engine, keys, x);
    return show("Eager", engine, eager, secret) &&
                   show("compiled", engine, hx_values_at(compiled, 0), secret)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
