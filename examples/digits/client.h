/* The client's side: everything that needs the secret key. */
#ifndef DIGITS_CLIENT_H
#define DIGITS_CLIENT_H

#include "circuit.h"

typedef struct scores {
    double of_image[MAX_IMAGES][CLASSES];
} scores;

/* What the server is sent: the keys that the circuit needs, and the encrypted images. */
hx_keys *make_keys(hx_engine *engine, const hx_key *secret, hx_device *device);
hx_value *encrypt_images(hx_engine *engine, const images *test, const hx_key *secret,
                         hx_device *device);

bool decrypt_scores(hx_engine *engine, const hx_value *encrypted, const hx_key *secret,
                    scores *out);

#endif
