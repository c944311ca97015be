/* The client's side: everything that needs the secret key. It knows only the contract. */
#ifndef DIGITS_CLIENT_H
#define DIGITS_CLIENT_H

#include "data.h"
#include "server.h"

typedef struct scores {
    double of_image[MAX_IMAGES][CLASSES];
} scores;

bool encrypt_images(const hx_client *client, const images *test, const hx_client_key *secret,
                    message *request);
bool decrypt_scores(const hx_client *client, const message *reply, const hx_client_key *secret,
                    scores *out);

#endif
