/* Seeded random functions, built through the public calls. Their values are worked out alongside,
 * index by index, with nothing of the library's. */
#ifndef TESTS_SEMANTIC_EXPRESSIONS_H
#define TESTS_SEMANTIC_EXPRESSIONS_H

#include "support/check.h"

#define MAX_PORTS 4

typedef struct random_function {
    hx_program *program;
    size_t samples, rows; /* of this run */
    size_t input_count, output_count;
    const hx_tensor *inputs[MAX_PORTS], *outputs[MAX_PORTS]; /* as hx_semantic_evaluate has them */
    double max_error;
} random_function;

/* About `operations` of all kinds, with no path much deeper than `max_depth` products. */
random_function random_function_create(uint64_t seed, unsigned operations, unsigned max_depth);
void random_function_free(random_function *function);

#endif
