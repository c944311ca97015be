/* A bootstrapper with exactly its own keys, and complex messages into and out of its ciphertexts.
 */
#ifndef TESTS_BOOTSTRAP_SETUP_H
#define TESTS_BOOTSTRAP_SETUP_H

#include "support/functions.h"
#include "support/party.h"

#include <complex.h>

#define SLOTS ((size_t)512)

/* All of it is kept, as are the results of the calls below. */
typedef struct setup {
    const hx_params *params;
    hx_engine *engine;
    hx_key *secret;
    hx_keys *keys;
    hx_bootstrapper *b;
    const hx_bootstrap_profile *profile;
} setup;

setup set_up_on(const hx_params *params, const hx_bootstrap_options *options);
setup set_up(const hx_bootstrap_options *options); /* on n10-boot-insecure */

typedef struct slots {
    double complex at[SLOTS];
} slots;

typedef enum pattern {
    UNIFORM,
    CONSTANT,
    ONE_SLOT,
    ONE_AGAINST_ALL, /* one slot is the negative of the others */
    ONE_COEFFICIENT, /* the corners of the range in turn, which is X^(N/4) */
    PATTERNS
} pattern;

/* With the bootstrapper's period and range, and real if it is. */
slots draw_slots(const setup *s, pattern kind);

/* A scale of 0 is the default. */
hx_value *encrypt_slots(const setup *s, const slots *message, unsigned depth, double scale);
slots decrypt_slots(const setup *s, const hx_value *x);

/* In any part of any slot. */
double largest_difference(const slots *a, const slots *b);

/* What a bootstrap adds to the input as it decrypts. Checks the result's depth and scale. */
double error_of_bootstrap(const setup *s, const hx_value *x);

#endif
