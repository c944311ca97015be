/* Errors over many seeds. */
#ifndef TESTS_SEMANTIC_MEASURE_H
#define TESTS_SEMANTIC_MEASURE_H

#include "support/check.h"

/* The largest difference between two tensors of float64, which must have one shape. */
double tensor_distance(const hx_tensor *a, const hx_tensor *b);

/* The seeds to try: HELIOX_TEST_SEEDS of them, or else `usual`, from HELIOX_TEST_SEED or 1. */
uint64_t first_seed(void);
uint64_t seed_count(uint64_t usual);

/* Sorts them, prints how they are spread, and returns their median. */
double print_spread(const char *what, double *bits, size_t count);

#endif
