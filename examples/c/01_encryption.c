/* Encrypts three numbers, computes x^2 + 1 on them, and decrypts the result. */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    /* N = 2^14 gives 8,192 slots. Numbers are held at a scale of 2^40, through 7 rescales.
     * HX_AUTO releases an object at the end of its scope. */
    HX_AUTO hx_params *params = hx_params_preset("n14-s40-d7");
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_keys *keys = hx_evaluation_keys(engine, NULL, 0, secret, HX_KEY_OPTIONS());

    const double numbers[] = {1, 2, 3};
    HX_AUTO hx_tensor *message = hx_tensor_vector(numbers, 3);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);

    /* None of this needs the secret. A product has a third component, which relinearizing removes,
     * and the square of the scale, which rescaling brings back at the cost of one depth. */
    HX_AUTO hx_value *product = hx_multiply(engine, x, x);
    HX_AUTO hx_value *linear = hx_relinearize(engine, product, keys);
    HX_AUTO hx_value *square = hx_rescale(engine, linear);
    HX_AUTO hx_value *y = hx_add_scalar(engine, square, 1);

    HX_AUTO hx_value *decrypted = hx_decrypt(engine, y, secret);
    HX_AUTO hx_tensor *slots = hx_decode(engine, decrypted);
    HX_AUTO hx_tensor *first = hx_tensor_slice(slots, 0, 0, 3, 1);

    /* One check is enough: a failed call gives NULL, and so does every call that is given NULL. */
    double results[3];
    if (hx_tensor_read(first, results, sizeof results) != HX_OK) {
        (void)fprintf(stderr, "%s\n", hx_error_message());
        return EXIT_FAILURE;
    }
    bool close = true;
    for (size_t i = 0; i < 3; i++) {
        printf("%g^2 + 1 = %.10f\n", numbers[i], results[i]);
        close &= fabs(results[i] - (numbers[i] * numbers[i] + 1)) < 1e-6;
    }
    return close ? EXIT_SUCCESS : EXIT_FAILURE;
}
