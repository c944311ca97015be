/* Moves numbers between slots: a rotation, a sum of all entries, and a matrix times a vector. */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LENGTH 4

static const double vector[LENGTH] = {1, 2, 3, 4};
static const double matrix[LENGTH][LENGTH] = {
    {1, 0, 0, 1}, {0, 2, 0, 0}, {1, 1, -1, 0}, {0.5, 0, 0, -1}};

/* After rotations by 1 and 2, every slot holds the sum of four neighbours. */
static hx_value *sum_entries(hx_engine *engine, const hx_keys *keys, const hx_value *x)
{
    HX_AUTO hx_value *by_one = hx_rotate(engine, x, 1, keys);
    HX_AUTO hx_value *pairs = hx_add(engine, x, by_one);
    HX_AUTO hx_value *by_two = hx_rotate(engine, pairs, 2, keys);
    return hx_add(engine, pairs, by_two);
}

static bool show(const char *name, hx_engine *engine, const hx_value *y, const hx_key *secret,
                 const double *expected)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(engine, y, secret);
    HX_AUTO hx_tensor *slots = hx_decode(engine, plaintext);
    HX_AUTO hx_tensor *first = hx_tensor_slice(slots, 0, 0, LENGTH, 1);
    double numbers[LENGTH];
    if (hx_tensor_read(first, numbers, sizeof numbers) != HX_OK) {
        (void)fprintf(stderr, "%s\n", hx_error_message());
        return false;
    }
    bool close = true;
    printf("%-8s", name);
    for (size_t i = 0; i < LENGTH; i++) {
        printf("%9.4f", numbers[i]);
        close &= fabs(numbers[i] - expected[i]) < 1e-6;
    }
    putchar('\n');
    return close;
}

int main(void)
{
    HX_AUTO hx_params *params = hx_params_preset("n13-s40-d2");
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);

    /* A rotation is cyclic over all slots, so the vector is repeated to fill them. */
    HX_AUTO hx_tensor *message = hx_tensor_vector(vector, LENGTH);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS(.slots = LENGTH));
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);

    /* Each step has its own key. A positive one moves the slots left. */
    HX_AUTO hx_keys *keys = hx_evaluation_keys(engine, (int[]){1, 2}, 2, secret, HX_KEY_OPTIONS());
    HX_AUTO hx_value *rotated = hx_rotate(engine, x, 1, keys);
    HX_AUTO hx_value *sum = sum_entries(engine, keys, x);

    /* A matrix is applied by its diagonals, and its profile lists the steps that this takes. */
    HX_AUTO hx_tensor *weights =
        hx_tensor_create(HX_FLOAT64, matrix, (size_t[]){LENGTH, LENGTH}, 2);
    HX_AUTO hx_linear_transform *transform =
        hx_transform_from_matrix(weights, hx_params_slots(params), HX_TRANSFORM_OPTIONS());
    const hx_transform_profile *needs = hx_transform_profile_of(transform);
    HX_AUTO hx_keys *matrix_keys =
        needs
            ? hx_evaluation_keys(engine, needs->steps, needs->step_count, secret, HX_KEY_OPTIONS())
            : NULL;
    HX_AUTO hx_encoded_transform *encoded =
        hx_transform_encode(engine, transform, HX_TRANSFORM_ENCODING());
    HX_AUTO hx_value *product = hx_apply_transform(engine, x, encoded, matrix_keys);

    return show("rotated", engine, rotated, secret, (double[]){2, 3, 4, 1}) &&
                   show("sum", engine, sum, secret, (double[]){10, 10, 10, 10}) &&
                   show("product", engine, product, secret, (double[]){5, 4, 0, -3.5})
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
