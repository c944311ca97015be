/* scores = W2 (W1 pixels + b1)^2 + b2, for one image. The compiler chooses how images share a
 * ciphertext, and every prime, scale and rotation.
 *
 * No call is checked: a failed one gives NULL, and so does every call that is given NULL. */
#include "network.h"

static hx_value *dense(hx_program *f, const layer *weights, const hx_value *x)
{
    size_t shape[] = {weights->outputs, WIDTH + 1};
    HX_AUTO hx_tensor *numbers = hx_tensor_create(HX_FLOAT64, weights->rows, shape, 2);
    HX_AUTO hx_value *rows = hx_semantic_constant(f, numbers);
    HX_AUTO hx_value *matrix = hx_semantic_slice(rows, 1, 0, WIDTH, 1);
    HX_AUTO hx_value *last_column = hx_semantic_slice(rows, 1, WIDTH, 1, 1);
    HX_AUTO hx_value *bias = hx_semantic_reshape(last_column, &weights->outputs, 1);
    HX_AUTO hx_value *product = hx_semantic_matmul(matrix, x);
    return hx_semantic_add(product, bias);
}

hx_plan *compile_network(const network *weights, size_t batch)
{
    HX_AUTO hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *pixels = hx_semantic_input(
        f, "pixels",
        HX_SEMANTIC_INPUT(.shape = (size_t[]){WIDTH}, .rank = 1, .low = 0, .high = DARKEST));
    HX_AUTO hx_value *hidden = dense(f, &weights->hidden, pixels);
    HX_AUTO hx_value *square = hx_semantic_power(hidden, 2);
    HX_AUTO hx_value *scores = dense(f, &weights->output, square);
    return hx_compile_automatic(hx_semantic_output(f, "scores", scores),
                                HX_AUTOMATIC_OPTIONS(.max_error = MAX_ERROR, .batch = batch));
}
