/* The network under encryption: the server's side, which never sees the secret key.
 *
 * A ciphertext holds LANES images. Feature f of image i is in slot f * LANES + i, so a rotation by
 * k * LANES turns the features of every image by k. More images make a batch of ciphertexts. */
#ifndef DIGITS_CIRCUIT_H
#define DIGITS_CIRCUIT_H

#include "data.h"

#include <heliox/heliox.h>

#define PRESET "n14-s40-d7"

enum {
    SLOTS = 8192,
    LANES = SLOTS / WIDTH,
    /* Each layer and the square take one depth. Starting at 4 of 7 leaves just those three, and
     * makes ciphertexts and keys shorter. At the last depth, a score must stay below 2^8. */
    INPUT_DEPTH = 4,
    BABY_STEPS = 8,
    GIANT_STEPS = WIDTH / BABY_STEPS
};

/* The rotations that need keys: every baby step, then the giant step. */
extern const int rotation_steps[BABY_STEPS + 1];

typedef struct encoded_layer {
    hx_value *diagonals; /* a batch of WIDTH plaintexts */
    hx_value *bias;
} encoded_layer;

typedef struct model {
    encoded_layer hidden;
    encoded_layer output;
} model;

/* A failure leaves NULL members, and so surfaces in classify. */
model encode_model(hx_engine *engine, const network *weights, hx_device *device);
void release_model(model *encoded);

/* Encrypted pixels to encrypted scores. Given a symbol, it records a Program instead. */
hx_value *classify(hx_engine *engine, const model *encoded, const hx_value *pixels,
                   const hx_keys *keys);

#endif
