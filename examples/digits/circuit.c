/* A layer is the sum of its matrix's diagonals times rotations of the input, in baby and giant
 * steps (Halevi and Shoup, CRYPTO 2018). With B baby steps, and rot turning the features,
 *
 *     W x = sum over g of rot(gB, sum over b of diagonal[gB + b] * rot(b, x))
 *     diagonal[gB + b][f] = W[f - gB][f + b], indices modulo WIDTH
 *
 * No call is checked: a failed one gives NULL, and so does every call that is given NULL. */
#include "circuit.h"

const int rotation_steps[BABY_STEPS + 1] = {0 * LANES, 1 * LANES, 2 * LANES, 3 * LANES, 4 * LANES,
                                            5 * LANES, 6 * LANES, 7 * LANES, 8 * LANES};

/* Releases what a variable held, once its next value has been made from it. */
static void replace(hx_value **variable, hx_value *next)
{
    hx_release(*variable);
    *variable = next;
}

static hx_value *sum_baby_steps(hx_engine *engine, const encoded_layer *weights, size_t giant,
                                const hx_values *rotated)
{
    hx_value *sum = NULL;
    for (size_t baby = 0; baby < BABY_STEPS; baby++) {
        size_t index = giant * BABY_STEPS + baby;
        HX_AUTO hx_value *diagonal = hx_value_slice(weights->diagonals, 0, index, 1, 1);
        HX_AUTO hx_value *term = hx_multiply_plain(engine, hx_values_at(rotated, baby), diagonal);
        replace(&sum, baby == 0 ? hx_take(&term) : hx_add(engine, sum, term));
    }
    return sum;
}

static hx_value *dense(hx_engine *engine, const encoded_layer *weights, const hx_value *x,
                       const hx_keys *keys)
{
    HX_AUTO hx_values *rotated = hx_rotate_hoisted(engine, x, rotation_steps, BABY_STEPS, keys);

    /* Horner's rule, so that one key serves every giant step. */
    HX_AUTO hx_value *sum = sum_baby_steps(engine, weights, GIANT_STEPS - 1, rotated);
    for (size_t giant = GIANT_STEPS - 1; giant-- > 0;) {
        HX_AUTO hx_value *turned = hx_rotate(engine, sum, rotation_steps[BABY_STEPS], keys);
        HX_AUTO hx_value *part = sum_baby_steps(engine, weights, giant, rotated);
        replace(&sum, hx_add(engine, turned, part));
    }
    HX_AUTO hx_value *product = hx_rescale(engine, sum);
    return hx_add_plain(engine, product, weights->bias);
}

hx_value *classify(hx_engine *engine, const model *encoded, const hx_value *pixels,
                   const hx_keys *keys)
{
    HX_AUTO hx_value *hidden = dense(engine, &encoded->hidden, pixels, keys);
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(engine, hidden, hidden, keys);
    return dense(engine, &encoded->output, square, keys);
}

static hx_value *encode(hx_engine *engine, const void *slots, size_t count, unsigned depth,
                        hx_device *device)
{
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_FLOAT64, slots, (size_t[]){count, SLOTS}, 2);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS(.depth = depth));
    return hx_value_to(plaintext, device);
}

/* For an input at `depth`. The bias is added after the rescale, one depth further down. */
static encoded_layer encode_layer(hx_engine *engine, const layer *weights, unsigned depth,
                                  hx_device *device)
{
    static double diagonals[WIDTH][SLOTS], bias[SLOTS]; /* too large for the stack */
    for (size_t slot = 0; slot < SLOTS; slot++) {
        size_t feature = slot / LANES;
        bias[slot] = weights->rows[feature][WIDTH];
        for (size_t index = 0; index < WIDTH; index++) {
            size_t baby = index % BABY_STEPS;
            size_t row = (feature + WIDTH - (index - baby)) % WIDTH;
            diagonals[index][slot] = weights->rows[row][(feature + baby) % WIDTH];
        }
    }
    return (encoded_layer){.diagonals = encode(engine, diagonals, WIDTH, depth, device),
                           .bias = encode(engine, bias, 1, depth + 1, device)};
}

model encode_model(hx_engine *engine, const network *weights, hx_device *device)
{
    return (model){.hidden = encode_layer(engine, &weights->hidden, INPUT_DEPTH, device),
                   .output = encode_layer(engine, &weights->output, INPUT_DEPTH + 2, device)};
}

void release_model(model *encoded)
{
    hx_release(encoded->hidden.diagonals);
    hx_release(encoded->hidden.bias);
    hx_release(encoded->output.diagonals);
    hx_release(encoded->output.bias);
}
