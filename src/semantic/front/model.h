/* What is known of each value of a canonical Program whose functions are curves: its ranges, and
 * how its errors follow from its operands'. Arrays have an element for each entry of a sample, or
 * of one row of a table, which stands for all its rows. */
#ifndef HX_SEMANTIC_FRONT_MODEL_H
#define HX_SEMANTIC_FRONT_MODEL_H

#include "semantic/front/curve.h"

typedef struct hx_model_node {
    const hx_op *op; /* NULL for an input of the Program */
    hx_semantic_code code;
    size_t count;     /* of entries */
    hx_range *ranges; /* of the exact values */
    hx_range range;   /* of them all */

    /* A bit for each input that it depends on, mod 64. With none in common, the errors of two
     * values are independent. */
    uint64_t sources;

    hx_curve *curve; /* borrowed */
    double *slopes;  /* of a curve, in the units of its operand and result */
    double norm;     /* of a product with a constant matrix: that matrix's spectral norm */
} hx_model_node;

typedef struct hx_model {
    const hx_program *program;
    hx_model_node *nodes; /* by id, which is the order of evaluation */
    size_t count;
    size_t max_rows;
} hx_model;

/* ---- ranges.c ---- */

/* Retains the Program, places the curves that are not placed yet, and refuses an overflow. */
HX_CHECKED hx_status hx_model_create(const hx_program *program, hx_curve *curves, size_t max_rows,
                                     hx_model *out);
void hx_model_clear(hx_model *model);

/* By how much a curve's operands may be off, together; infinite for any other node. A maximum keeps
 * the other half of its slack for the noise of its own difference. */
double hx_operand_limit(const hx_model_node *node);

/* ---- errors.c ---- */

/* An entry's error is a part of at most `bias`, and a random part of mean 0. Entries may share
 * noise, as after a broadcast, so the covariance of a value's random parts is bounded apart: it is
 * at most the diagonal matrix of the squares of `joint`. A weighted sum of entries then has a
 * deviation of at most the lesser of sum |w| * deviation and sqrt(sum (w * joint)^2). */
typedef struct hx_error {
    double bias, deviation, joint;
} hx_error;

typedef struct hx_errors {
    const hx_model *model;
    double deviations; /* how many bound a random part */
    hx_error **of;     /* by id; NULL for a value that is exact */
} hx_errors;

HX_CHECKED hx_status hx_start_exact(const hx_model *model, double deviations, hx_errors *out);

/* `own` is by id: what computing each value adds. */
HX_CHECKED hx_status hx_propagate(const hx_model *model, const hx_noise *own, double deviations,
                                  hx_errors *out);
void hx_errors_clear(hx_errors *errors);

/* The bound for the worst entry. */
double hx_error_bound(const hx_errors *errors, hx_id id);

/* The error that an output has, or that a curve is given, and the most that it may be. The limit is
 * infinite for any other value. */
typedef struct hx_checkpoint {
    double error, limit;
} hx_checkpoint;

hx_checkpoint hx_checkpoint_at(const hx_errors *errors, hx_id id, double max_error);

/* The deviation of a value's worst entry, if each entry of one operand has independent noise of
 * deviation 1. `exact` has no errors, before and after. */
HX_CHECKED hx_status hx_noise_gain(hx_errors *exact, hx_id id, hx_id operand, double *gain);

/* ---- share_error.c ---- */

/* By id: each curve's error, and the rounding of doubles. Free with hx_free. */
HX_CHECKED hx_noise *hx_fixed_errors(const hx_model *model);

/* Allows each curve an error, such that all of them take under half of each limit. */
HX_CHECKED hx_status hx_share_error(const hx_model *model, double max_error);

#endif
