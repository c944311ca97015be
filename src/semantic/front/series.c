#include "semantic/front/series.h"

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

/* By Horner's or Clenshaw's recurrence. */
double hx_series_value(double x, void *context)
{
    const hx_series *series = context;
    double t = series->chebyshev ? onto_unit(series, x) : x, sum = 0, before = 0;
    for (size_t k = series->count - 1; k > 0; k--) {
        double next =
            series->coefficients[k] + (series->chebyshev ? 2 * t * sum - before : t * sum);
        before = series->chebyshev ? sum : 0;
        sum = next;
    }
    return series->coefficients[0] + t * sum - before;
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
                         size_t count)
{
    HX_LOCAL double *cosines = hx_allocate(4 * count, sizeof *cosines);
    hx_dense *dense = cosines ? hx_dense_create(&(hx_batch){1, {count}}, NULL) : NULL;
    if (!dense)
        return NULL;
    for (size_t i = 0; i < 4 * count; i++)
        cosines[i] = cos(M_PI * (double)i / (double)(2 * count));
    for (size_t node = 1; node < 2 * count; node += 2) {
        double x = fmin(low + (high - low) * (1 + cosines[node]) / 2, high);
        double share = 2 * function(x, context) / (double)count;
        for (size_t k = 0, angle = 0; k < count; k++) {
            dense->numbers[k] += share * cosines[angle];
            angle += node - (angle + node < 4 * count ? 0 : 4 * count);
        }
    }
    dense->numbers[0] /= 2;
    return dense;
}
