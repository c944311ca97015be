/* The expanded Program, and how its values stand to those of the model. */
#ifndef HX_SEMANTIC_FRONT_EXPANSION_H
#define HX_SEMANTIC_FRONT_EXPANSION_H

#include "semantic/front/model.h"

/* A value of the expanded Program. */
typedef struct hx_expanded_value {
    hx_id node;       /* whose result its noise reaches... */
    double gain;      /* ...times this */
    double tolerance; /* the most that its own noise may be */
    hx_id same;       /* the first node that it is the value of; HX_NONE inside a curve */
    hx_range *ranges; /* of its entries */
} hx_expanded_value;

typedef HX_ARRAY(hx_expanded_value) hx_expanded_values; /* by id */

/* Replaces each curve by its polynomials, and drops the assertions. Ranges are widened by `errors`.
 */
HX_CHECKED hx_program *hx_write_out(const hx_errors *errors, hx_expanded_values *parts);

struct hx_front_model {
    const hx_program *simplified; /* which the curves borrow from */
    HX_ARRAY(hx_curve) curves;
    hx_model model;
    hx_noise *fixed; /* hx_fixed_errors */
    hx_expanded_values parts;
    double *sensitivities;
};

/* share_curves.c: gives the trips of a loop one curve for each function in its body, placed on all
 * their domains. Takes NULL too. */
HX_CHECKED hx_program *hx_share_curves(const hx_program *program, struct hx_front_model *front,
                                       size_t max_rows);

/* prediction.c: by id of the expanded Program, about how far the worst output moves if each entry
 * of a value gets independent noise of deviation 1. Free with hx_free. */
HX_CHECKED double *hx_find_sensitivities(const struct hx_front_model *front, double max_error);

#endif
