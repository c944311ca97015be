/* Runs one function in every way that the library offers, and compares the words. */
#ifndef TESTS_SUPPORT_WAYS_H
#define TESTS_SUPPORT_WAYS_H

#include "support/party.h"
#include "support/reach.h"

#define MAX_INPUTS 4
#define MAX_OUTPUTS 8

typedef struct results {
    hx_value *at[MAX_OUTPUTS];
    size_t count;
} results;

void release_results(const results *r);

/* A function that knows nothing of capture, with its arguments. */
typedef struct circuit {
    results (*function)(const struct circuit *c, hx_engine *engine, const hx_keys *keys);
    const void *context;
    const hx_value *inputs[MAX_INPUTS];
    size_t input_count;
    const hx_value *constant; /* a plaintext that stays concrete in a capture */
    const hx_key *switching;  /* likewise, or NULL */
} circuit;

circuit circuit_to(const circuit *c, hx_device *device);
void circuit_free(const circuit *c);
hx_program *capture(const circuit *c, const party *p);

/* A party, with its keys on each test device. */
typedef struct fleet {
    party p;
    hx_device *devices[MAX_TEST_DEVICES];
    hx_keys *keys[MAX_TEST_DEVICES];
    size_t count;
} fleet;

fleet fleet_create(party p);
void fleet_free(const fleet *f);

/* A GPU takes every way: eager, compiled, linked whole, lowered, and lowered and fused. */
typedef enum cpu_ways {
    NO_CPU_WAYS,
    EAGER_AND_COMPILED,
    EVERY_WAY /* with one thread, and with several */
} cpu_ways;

/* Each must give the words of an eager run on the host. */
void check_ways(const fleet *f, const circuit *c, cpu_ways on_cpus, reach how_far);

#endif
