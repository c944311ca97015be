/* Capturing an hx_circuit, and comparing its plans with eager runs. */
#ifndef TESTS_SUPPORT_CIRCUITS_H
#define TESTS_SUPPORT_CIRCUITS_H

#include "support/party.h"

/* A list and its count: `hx_values_of(VALUES(x, y))`. */
#define VALUES(...) (const hx_value *[]){__VA_ARGS__}, HX_COUNT(((const hx_value *[]){__VA_ARGS__}))

#define MAYBE_UNUSED __attribute__((unused))
#define CIRCUIT(name)                                                                  \
    hx_values *name(MAYBE_UNUSED hx_engine *engine, MAYBE_UNUSED const hx_keys *keys,  \
                    MAYBE_UNUSED const hx_value *const *in, MAYBE_UNUSED size_t count, \
                    MAYBE_UNUSED void *context)

/* Takes the value, as a circuit's only result; and the reverse. */
hx_values *only(hx_value *value);
hx_value *first_of(hx_values *values);

/* NULL if the circuit fails. */
hx_program *capture_circuit(const party *p, hx_circuit *function, void *context,
                            const hx_value *const *examples, size_t count);

/* On the host; NULL if the run fails. */
hx_values *run_plan(const party *p, const hx_plan *plan, const hx_value *const *inputs,
                    size_t count);

void assert_same_values(const hx_values *a, const hx_values *b);

/* Linked as it is, and compiled, the Program gives the words of an eager call of the circuit. */
void assert_runs_as(const party *p, const hx_program *program, hx_circuit *function, void *context,
                    const hx_value *const *inputs, size_t count);

#endif
