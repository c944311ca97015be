#include "semantic/front/series.h"

#include "circuits/chebyshev.h"
#include "ops/catalogue.h"

#include <math.h>

hx_series hx_series_of(const hx_op *op)
{
    const hx_dense *dense = op->attributes[HX_SEM_COEFFICIENTS].dense;
    hx_series series = {.coefficients = dense->numbers,
                        .count = dense->shape.shape[0],
                        .chebyshev = op->def != &hx_op_semantic_polynomial};
    while (series.count > 1 && series.coefficients[series.count - 1] == 0)
        series.count--;
    if (series.chebyshev) {
        series.low = op->attributes[HX_SEM_LOW].real;
        series.high = op->attributes[HX_SEM_HIGH].real;
    }
    return series;
}

static double onto_unit(const hx_series *series, double x)
{
    double t = ((x - series->low) - (series->high - x)) / (series->high - series->low);
    return series->is_clamped ? fmax(-1, fmin(t, 1)) : t;
}

double hx_series_value(double x, void *context)
{
    const hx_series *series = context;
    if (series->chebyshev)
        return hx_series_at(series->coefficients, series->count, onto_unit(series, x));
    double sum = 0;
    for (size_t k = series->count; k-- > 0;)
        sum = sum * x + series->coefficients[k];
    return sum;
}

/* T_k' is k U_(k-1), and Clenshaw's recurrence for U needs no last step. */
double hx_series_slope(double x, void *context)
{
    const hx_series *series = context;
    double t = series->chebyshev ? onto_unit(series, x) : x, sum = 0, before = 0;
    for (size_t k = series->count - 1; k > 0; k--) {
        double next = (double)k * series->coefficients[k] +
                      (series->chebyshev ? 2 * t * sum - before : t * sum);
        before = sum;
        sum = next;
    }
    return series->chebyshev ? 2 * sum / (series->high - series->low) : sum;
}

hx_dense *hx_interpolate(hx_real_function *function, void *context, double low, double high,
                         size_t degree)
{
    size_t cells = hx_power_of_two_from(degree);
    HX_LOCAL double *values = hx_allocate(cells + 1, sizeof *values);
    for (size_t j = 0; values && j <= cells; j++) {
        double x = fmin(low + (high - low) * (1 + hx_grid_point(j, cells)) / 2, high);
        values[j] = function(x, context);
        if (!isfinite(values[j]))
            return hx_fail_null(HX_ERROR_ARGUMENT, "the function is %g at %g; narrow its interval",
                                values[j], x);
    }
    return values && hx_series_from_grid(values, cells) == HX_OK
               ? hx_dense_create(&(hx_batch){1, {degree + 1}}, values)
               : NULL;
}
