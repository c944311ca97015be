/* The front half of the automatic compiler: from a semantic Program as it was written to one of
 * primitive operations, with the range of every value and the way that errors travel.
 *
 * In the expanded Program:
 * - Each operation is needed by an output, or is an input's, and has a code up to HX_SEM_CHEBYSHEV.
 * No operation reads constants alone, and there are no materials.
 * - A loop has been written out. A semantic.carry stands before and after each trip, and each
 * function in its body has one fit for all trips.
 * - A value is secret, a constant, or public but known only in a run. The last is treated as a
 * secret is.
 * - An operand of add, subtract or multiply has the result's shape and rows, unless it is a
 * constant, which is then the second. A value that is shared may meet one that is per sample.
 * - Axes count from the first. A shift is from 1 to the extent less 1.
 * - Only sum, mean and cumulative_sum act along a table's rows, and broadcast may add them. A mean
 *   is always along them: it divides by the rows of the run.
 * - The operands of matmul have one or two axes. Only the first may have rows, and then has two.
 * - The weights of convolve are a constant.
 * - A polynomial has a degree of 2 or more, and a Chebyshev series is on [-1, 1], so a slot that
 *   holds 0 is safe in it. */
#ifndef HX_SEMANTIC_FRONT_H
#define HX_SEMANTIC_FRONT_H

#include "semantic/finish.h"

typedef struct hx_range {
    double low, high;
} hx_range;

typedef struct hx_front_value {
    const hx_op *op; /* that defines it; NULL for an input of the Program, which only its
                      * semantic.input reads */
    hx_semantic_code code;
    const hx_state *type;
    const double *numbers;  /* of a constant, row-major; else NULL */
    const hx_range *ranges; /* of each of its hx_entry_count entries, for any number of rows */
    hx_range range;         /* of them all */
    const char *origin;     /* what it stands for, for messages: "sigmoid (operation 7)" */
} hx_front_value;

/* An input or an output. Its shape and role are those of values[id].type, and its ranges are there
 * too. */
typedef struct hx_front_port {
    const char *name;
    hx_id id;                   /* the result of its semantic.input or semantic.output */
    const char *const *columns; /* an input's: one for each entry, or NULL */
    hx_finishing finishing;     /* an output's */
} hx_front_port;

typedef struct hx_front {
    hx_object object;
    const hx_program *written, *program;
    const hx_front_value *values; /* by id in `program`, whose order is that of evaluation */
    size_t value_count;
    const hx_front_port *inputs, *outputs;
    size_t input_count, output_count;
    size_t max_rows; /* of the tables; 0 if there are none */
    double max_error;
    double approximation_error; /* what the worst output has without any noise */
    bool is_calibrated;         /* some range was only seen in samples */
    bool trusts_ranges;         /* some range is that, or asserted, so a value may leave it */
    hx_arena labels;
    struct hx_front_model *model;
} hx_front;

/* Spends at most half of `max_error` on approximations. */
HX_CHECKED hx_front *hx_front_create(const hx_program *program, double max_error);

/* ---- Errors ---- */

/* What computing a value adds to the real part of each entry, in the value's own units. */
typedef struct hx_noise {
    double variance; /* of a part that has mean 0, and is independent between entries and values */
    double bias;     /* a bound on any other part */
} hx_noise;

typedef struct hx_prediction {
    double error; /* of the worst output, against the Program as written */

    /* At most 1 if every output meets max_error, and every polynomial's operand stays where the
     * polynomial was fitted. Otherwise about the factor by which all noise must shrink. */
    double excess;
    hx_id worst;   /* the output, or the value of a function, that `excess` is of */
    hx_id culprit; /* the value whose own noise costs the outputs most */

    /* Set by the back half, if noise outgrows the range of `worst` in slots that no entry has. */
    bool strays;
} hx_prediction;

/* `noise` is by id. An error is bounded by its bias and `deviations` standard deviations. `errors`
 * is NULL, or receives the bound for each value, by id. It takes about the time of three
 * evaluations in the clear. */
HX_CHECKED hx_status hx_front_predict(const hx_front *front, const hx_noise *noise,
                                      double deviations, double *errors, hx_prediction *out);

/* ---- Evaluation in the clear ---- */

/* Each value of the expanded Program, by id, for one sample. A table has `rows` rows. */
typedef struct hx_clear_values {
    double **numbers;
    size_t count;
} hx_clear_values;

void hx_clear_values_free(hx_clear_values *values);

/* `inputs` has the row-major numbers of each input in turn, or NULL for one that is not at hand,
 * such as a secret one on a server. The values that need such an input stay NULL. Nothing is
 * checked; hx_semantic_evaluate on `written` checks ranges, assertions and gaps. */
HX_CHECKED hx_status hx_front_evaluate(const hx_front *front, const double *const *inputs,
                                       size_t rows, hx_clear_values *out);

#endif
