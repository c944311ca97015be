/* A linear transform: its diagonals, each with the baby and giant step that reach it. */
#ifndef HX_CIRCUITS_LINEAR_H
#define HX_CIRCUITS_LINEAR_H

#include "base/memory.h"
#include "base/object.h"
#include "params/params.h"

#include <heliox/circuits.h>

#define HX_MAX_PERIOD ((size_t)1 << (HX_MAX_LOG_N - 1))

/* It is not all zero, and has no shorter period than its length. */
typedef struct hx_stored_diagonal {
    size_t input, output;
    int step;        /* in [0, period) */
    int baby, giant; /* in (-period/2, period/2]; their sum is the step */
    size_t length;
    size_t parts; /* of a number: 1, or 2 if any is complex */
    double *values;
} hx_stored_diagonal;

/* A step of one input, or of one output. Double hoisting shares nothing between blocks, so there
 * each pair of an input and an output is an end of its own. */
typedef struct hx_end_step {
    size_t end;
    int step;
} hx_end_step;

typedef HX_ARRAY(hx_end_step) hx_end_steps;

/* Each round adds the rotations by 1 to `terms` - 1 times `step` to a value. */
typedef struct hx_fold {
    int step, terms;
} hx_fold;

#define HX_MAX_FOLD_TERMS 4

struct hx_linear_transform {
    hx_object object;
    hx_transform_profile profile;
    hx_transform_options options;
    size_t period;                          /* of the products, before any folding */
    HX_ARRAY(hx_stored_diagonal) diagonals; /* by giant end and step, then input and baby step */
    hx_end_steps babies, giants;            /* distinct and ascending; steps of 0 included */
    hx_fold folds[HX_MAX_LOG_N];
    size_t fold_count;
    HX_ARRAY(int) steps;
};

struct hx_encoded_transform {
    hx_object object;
    const hx_linear_transform *transform;
    const hx_params *params;
    hx_transform_encoding encoding; /* with the defaults filled in */
    hx_values *plaintexts;          /* one for each diagonal, rotated back by its giant step */
};

extern const hx_class hx_linear_transform_class, hx_encoded_transform_class;

/* The step in (-period/2, period/2] that moves such slots alike. */
static inline int hx_shortest_step(int step, size_t period)
{
    int residue = (int)((unsigned)step & (period - 1));
    return (size_t)residue > period / 2 ? residue - (int)period : residue;
}

int hx_compare_end_steps(const void *a, const void *b);

/* Chooses the diagonals' baby and giant steps, sorts them, and lists the rotations and their keys.
 */
HX_CHECKED hx_status hx_plan_transform(hx_linear_transform *transform);

#endif
