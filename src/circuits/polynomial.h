/* A polynomial, and its schedule: the sums of products that evaluate it, whatever the parameters.
 */
#ifndef HX_CIRCUITS_POLYNOMIAL_H
#define HX_CIRCUITS_POLYNOMIAL_H

#include "base/object.h"
#include "circuits/chebyshev.h"

#include <heliox/circuits.h>

#define HX_NO_FACTOR SIZE_MAX

/* coefficient * a, or coefficient * a * b for an integer coefficient. Both are earlier sums. */
typedef struct hx_polynomial_term {
    double coefficient;
    size_t a, b;
} hx_polynomial_term;

/* Its terms are added one level up, and relinearized and rescaled once. At level 0 there is no
 * rescale, and the one term's coefficient is an integer. */
typedef struct hx_partial_sum {
    HX_ARRAY(hx_polynomial_term) terms;
    double constant;
    unsigned level; /* depths below the operand */

    /* It is the `a` of one product, and takes the scale that makes that product fit its sum. */
    bool is_cofactor;
} hx_partial_sum;

/* The first sum stands for the operand, and the last is the result. */
typedef HX_ARRAY(hx_partial_sum) hx_sums;

/* u = factor * x + offset. */
typedef struct hx_interval_map {
    double factor, offset;
    bool is_free; /* the factor is an integer */
} hx_interval_map;

struct hx_polynomial {
    hx_object object;
    hx_polynomial_profile profile;
    hx_interval_map map;
    hx_sums sums;
    double coefficients[];
};

extern const hx_class hx_polynomial_class;

/* Refuses one that is empty, or whose map onto [-1, 1] is not finite. */
HX_CHECKED hx_status hx_check_interval(const char *call, double low, double high);

hx_interval_map hx_map_of(double low, double high);

/* The x of a u in [-1, 1]; never outside the interval. */
double hx_unmap(double low, double high, double u);

/* ceil(log2(degree + 1)). */
unsigned hx_depth_of_degree(size_t degree);

/* Fills in the sums, and the profile's depth and counts. */
HX_CHECKED hx_status hx_schedule_polynomial(hx_polynomial *polynomial);
void hx_sums_clear(hx_sums *sums);

/* Then fills in the rest of the profile. */
HX_CHECKED hx_status hx_analyse_polynomial(hx_polynomial *polynomial);

#endif
