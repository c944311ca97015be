/* What the tests of circuits share: numbers into slots and out, and capture. */
#ifndef TESTS_CIRCUITS_SLOTS_H
#define TESTS_CIRCUITS_SLOTS_H

#include "support/party.h"

/* Insecure, at N = 2^10, and deep enough for any polynomial here. */
extern const hx_config deep_exchanging, deep_nested, deep_narrow;

/* `usual`, or the number in HELIOX_TEST_ROUNDS. */
size_t rounds_or(size_t usual);

/* One value for each slot: the ends of the interval first, and then uniform in it. For hx_free. */
double *values_in(const party *p, double low, double high);

/* A scale of 0 is the default. */
hx_value *encrypt_values(const party *p, const double *values, size_t count, unsigned depth,
                         double scale);

/* The deviation that one division leaves in a slot, at the least of the default scales. */
double division_noise(const party *p);

typedef hx_values *any_circuit(const party *p, const hx_value *const *inputs, size_t count,
                               const void *context);

/* The eager results, which a compiled capture must give too. */
hx_values *run_both_ways(const party *p, any_circuit *circuit, const hx_value *const *inputs,
                         size_t count, const void *context);

/* Takes the value over. */
hx_values *only(hx_value *value);

#endif
