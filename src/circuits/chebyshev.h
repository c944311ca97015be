/* Chebyshev series on [-1, 1], in the clear. A series is `count` coefficients, the constant first.
 * A grid of m cells, for a power of two m, has the m + 1 points cos(pi*j/m), from 1 down to -1. */
#ifndef HX_CIRCUITS_CHEBYSHEV_H
#define HX_CIRCUITS_CHEBYSHEV_H

#include "base/memory.h"

typedef struct hx_bounds {
    double least, greatest;
} hx_bounds;

/* The least power of two that is n or more, for n up to SIZE_MAX / 2. */
static inline size_t hx_power_of_two_from(size_t n)
{
    size_t power = 1;
    while (power < n)
        power *= 2;
    return power;
}

double hx_grid_point(size_t j, size_t cells);

double hx_series_at(const double *series, size_t count, double u);

/* Writes `count` coefficients, of which the last is 0. */
void hx_series_derivative(const double *series, size_t count, double *derivative);

/* Writes the values on a grid, which needs count <= cells + 1. */
HX_CHECKED hx_status hx_series_on_grid(const double *series, size_t count, size_t cells,
                                       double *values);

/* The reverse, in place: values on a grid become the cells + 1 coefficients that interpolate them.
 */
HX_CHECKED hx_status hx_series_from_grid(double *values, size_t cells);

/* Bounds over all of [-1, 1], which are loose by under 1/3000 of their distance. */
HX_CHECKED hx_status hx_series_bounds(const double *series, size_t count, hx_bounds *bounds);

/* By how much a polynomial's magnitude can exceed its largest on a grid (Ehlich and Zeller). */
double hx_grid_slack(size_t degree, size_t cells);

#endif
