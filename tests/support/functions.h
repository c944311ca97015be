/* Small semantic functions, and their plans held against evaluation in the clear. */
#ifndef TESTS_SUPPORT_FUNCTIONS_H
#define TESTS_SUPPORT_FUNCTIONS_H

#include "support/check.h"

/* Asserts that an object was made, and keeps it until release_kept, which is a teardown. */
void *kept(const void *object);
int release_kept(void **state);

#define test_keeping(test) cmocka_unit_test_teardown(test, release_kept)

/* Extents, as a pointer and a rank. */
#define EXTENTS(...) (const size_t[]){__VA_ARGS__}, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t)
#define NO_EXTENTS (const size_t[]){0}, 0

/* Everything below is kept. */

/* In [-1, 1]. */
hx_value *unit_input(hx_program *f, const char *name, hx_role role, const size_t *shape,
                     size_t rank);
hx_tensor *random_tensor(double magnitude, const size_t *shape, size_t rank);
hx_value *random_weights(hx_program *f, double magnitude, const size_t *shape, size_t rank);
hx_value *literal(hx_program *f, double number);
hx_program *with_output(hx_program *f, const char *name, const hx_value *value);

/* On the smallest ring, which is insecure. */
#define TINY_LOG_N 10
#define TINY_OPTIONS(...) HX_AUTOMATIC_OPTIONS(.insecure_log_n = TINY_LOG_N, __VA_ARGS__)

/* Anywhere in the input's ranges. */
hx_tensor *random_input(const hx_port *port, size_t samples, size_t rows);

double *numbers_of(const hx_tensor *tensor); /* on the CPU, and row-major */

/* Runs the plan with a public key, and asserts that no output is further from the function than was
 * predicted. Returns the bits by which the first one's prediction is above its error. */
double check_plan_on(const hx_plan *plan, const hx_program *f, const hx_tensor *const *inputs,
                     hx_device *device);

/* The same on random inputs, on the CPU. */
double check_plan(const hx_plan *plan, const hx_program *f, size_t samples, size_t rows);

/* A number in hx_explain's JSON, by a path such as "plan.key_switches"; or the length of a list. */
double explained(const void *plan_or_client, const char *path);

#endif
