/* Formulas with their variables in a few words. What is returned is kept. */
#ifndef TESTS_SEMANTIC_FORMULAS_H
#define TESTS_SEMANTIC_FORMULAS_H

#include "support/functions.h"

/* The options for these variables, each as {name, low, high, ...}; and then any others. */
#define VARIABLES(...)                                       \
    .variables = (const hx_formula_variable[]){__VA_ARGS__}, \
    .variable_count = sizeof((hx_formula_variable[]){__VA_ARGS__}) / sizeof(hx_formula_variable)
#define IN(its_name, from, to)                          \
    {                                                   \
        .name = (its_name), .low = (from), .high = (to) \
    }
#define VECTOR(its_name, count, from, to)                                  \
    {                                                                      \
        .name = (its_name), .low = (from), .high = (to), .length = (count) \
    }

#define FORMULA(text, ...) \
    ((hx_program *)kept(hx_semantic_formula(text, HX_FORMULA_OPTIONS(__VA_ARGS__))))

/* Numbers as a pointer and a count; and tensors, likewise. */
#define NUMBERS(...) (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)
#define TENSORS(...)                    \
    (const hx_tensor *[]){__VA_ARGS__}, \
        sizeof((const hx_tensor *[]){__VA_ARGS__}) / sizeof(hx_tensor *)

#define COLUMN(...) ((hx_tensor *)kept(hx_tensor_vector(NUMBERS(__VA_ARGS__))))

/* `rows` vectors. */
hx_tensor *vectors(size_t rows, const double *numbers, size_t count);

/* Fails unless the output has these numbers, in row-major order, within the tolerance. */
void assert_output(const hx_values *outputs, size_t index, const double *numbers, size_t count,
                   double tolerance);

#endif
