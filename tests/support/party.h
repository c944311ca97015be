/* An engine with a key set, and the messages and comparisons that tests of it share. */
#ifndef TESTS_SUPPORT_PARTY_H
#define TESTS_SUPPORT_PARTY_H

#include "support/check.h"

#include "base/memory.h"

typedef struct party {
    const hx_params *params;
    hx_engine *engine;
    hx_key *secret, *public_key;
    hx_keys *keys; /* relinearization, and the rotations below */
    size_t slots;
    unsigned last_depth;
} party;

enum {
    LEFT_STEP = 1,
    RIGHT_STEP = -3
};

/* The first presets: scale 2^40, from N = 2^13 to 2^16. Slow tests keep to these. */
#define MAIN_PRESETS 4

/* Each call starts a new key set. */
party party_create(const hx_params *params);
party party_of_config(const hx_config *config);
party party_of_preset(const char *name);
void party_free(const party *p);

/* Insecure, at N = 2^10. */
extern const hx_config exchanging_32, nested_32, exchanging_64, nested_64;

/* A test for cmocka's list, once with each of those as its state. */
#define on_chain(test, config) \
    ((struct CMUnitTest){      \
        .name = #test "/" #config, .test_func = (test), .initial_state = (void *)&(config)})
#define on_each_chain(test)                                                                  \
    on_chain(test, exchanging_32), on_chain(test, nested_32), on_chain(test, exchanging_64), \
        on_chain(test, nested_64)

/* The extents of batch axes, up to the first 0. */
typedef struct batch {
    size_t extents[3];
} batch;

#define BATCH(...) ((batch){{__VA_ARGS__}})
#define SINGLE BATCH(0)

/* Real, uniform in [-1, 1], and filling the slots. */
hx_tensor *random_message(const party *p, batch shape);

hx_value *encode_at(const party *p, const hx_tensor *message, unsigned depth);
hx_value *encrypt_at(const party *p, const hx_tensor *message, unsigned depth, const hx_key *key);
hx_value *random_plaintext(const party *p, unsigned depth, batch shape);
hx_value *random_ciphertext(const party *p, unsigned depth, batch shape);

/* Both are for hx_free. The slots are those of each entry in turn. */
void *elements_of(const hx_tensor *tensor);
double *decrypted_slots(const party *p, const hx_value *ciphertext);

/* -log2 of the worst slot's error, over the whole batch. */
double precision_bits(const party *p, const hx_value *ciphertext, const double *expected);

size_t batch_entries(const hx_value *value);
bool same_elements(const hx_tensor *a, const hx_tensor *b);

/* Words and state, on whichever devices. Says what differs. */
bool same_value(const hx_value *a, const hx_value *b);

/* Digests that change with any word, or any part of the state. */
uint64_t words_digest(const hx_tensor *words);
uint64_t value_digest(const hx_value *value);

/* Replaces the value in a variable: `advance(&x, hx_rescale(engine, x))`. */
void advance(hx_value **variable, hx_value *next);

#endif
