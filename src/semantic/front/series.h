/* Power and Chebyshev series in the clear. */
#ifndef HX_SEMANTIC_FRONT_SERIES_H
#define HX_SEMANTIC_FRONT_SERIES_H

#include "ops/semantic.h"

#include <heliox/circuits.h>

typedef struct hx_series {
    const double *coefficients;
    size_t count; /* 1 or more */
    bool chebyshev;
    double low, high; /* of a Chebyshev series */
    bool is_clamped;  /* past its interval, it keeps its value at the end */
} hx_series;

/* That of a polynomial, chebyshev or custom operation, without leading zeros. */
hx_series hx_series_of(const hx_op *op);

/* Its value and its derivative. The context is the hx_series. */
hx_real_function hx_series_value, hx_series_slope;

/* The Chebyshev series on [low, high] that agrees with the function at degree + 1 points or more,
 * cut to that degree. A polynomial of that degree is kept exactly. Free with hx_free. */
HX_CHECKED hx_dense *hx_interpolate(hx_real_function *function, void *context, double low,
                                    double high, size_t degree);

#endif
