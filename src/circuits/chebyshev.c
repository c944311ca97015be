#include "circuits/chebyshev.h"

#include <math.h>
#include <string.h>

/* As a sine, so that the grid is symmetric and its middle is exactly 0. */
double hx_grid_point(size_t j, size_t cells)
{
    return sin(M_PI * ((double)cells - 2 * (double)j) / (2 * (double)cells));
}

/* Clenshaw's recurrence. */
double hx_series_at(const double *series, size_t count, double u)
{
    double next = 0, after = 0;
    for (size_t k = count; k-- > 1;) {
        double current = (series[k] - after) + 2 * u * next;
        after = next;
        next = current;
    }
    return (series[0] - after) + u * next;
}

void hx_series_derivative(const double *series, size_t count, double *derivative)
{
    derivative[count - 1] = 0;
    for (size_t k = count - 1; k > 0; k--)
        derivative[k - 1] = (k + 1 < count ? derivative[k + 1] : 0) + 2 * (double)k * series[k];
    derivative[0] /= 2;
}

typedef struct point {
    double re, im;
} point;

/* From natural order to bit-reversed order. roots[j] is exp(-pi*i*j/length), for j < length. */
static void fourier(point *z, size_t length, const point *roots)
{
    for (size_t half = length / 2; half > 0; half /= 2)
        for (point *block = z; block < z + length; block += 2 * half)
            for (size_t j = 0, stride = length / half; j < half; j++) {
                point a = block[j], b = block[j + half], w = roots[j * stride];
                point d = {a.re - b.re, a.im - b.im};
                block[j] = (point){a.re + b.re, a.im + b.im};
                block[j + half] = (point){d.re * w.re - d.im * w.im, d.re * w.im + d.im * w.re};
            }
}

static void fill_roots(point *roots, size_t length)
{
    for (size_t j = 0; j <= length / 2; j++) {
        roots[j].re = hx_grid_point(j, length);
        roots[length / 2 - j].im = -roots[j].re;
    }
    for (size_t j = length / 2 + 1; j < length; j++)
        roots[j] = (point){-roots[length - j].re, roots[length - j].im};
}

static void undo_bit_reversal(point *z, size_t length)
{
    for (size_t i = 0, reversed = 0; i < length; i++) {
        if (i < reversed) {
            point kept = z[i];
            z[i] = z[reversed];
            z[reversed] = kept;
        }
        size_t bit = length / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
    }
}

/* x[k] becomes x[0] + (-1)^k x[m] + 2 * sum of x[j] cos(pi*j*k/m) over 0 < j < m. That is the
 * Fourier transform of the even extension, whose 2m real numbers are packed as m complex ones. */
static hx_status cosine_transform(double *x, size_t m)
{
    HX_LOCAL point *z = hx_allocate(2 * m, sizeof *z);
    if (!z)
        return hx_failure();
    point *roots = z + m;
    fill_roots(roots, m);
    for (size_t j = 0; j < m; j++)
        z[j] = (point){x[HX_MIN(2 * j, 2 * m - 2 * j)], x[HX_MIN(2 * j + 1, 2 * m - 2 * j - 1)]};
    fourier(z, m, roots);
    undo_bit_reversal(z, m);
    x[0] = z[0].re + z[0].im;
    x[m] = z[0].re - z[0].im;
    for (size_t k = 1; k < m; k++) {
        point a = z[k], b = z[m - k];
        x[k] = (a.re + b.re + roots[k].re * (a.im + b.im) + roots[k].im * (a.re - b.re)) / 2;
    }
    return HX_OK;
}

hx_status hx_series_on_grid(const double *series, size_t count, size_t cells, double *values)
{
    for (size_t k = 0; k <= cells; k++)
        values[k] = k >= count ? 0 : k == 0 || k == cells ? series[k] : series[k] / 2;
    return cosine_transform(values, cells);
}

hx_status hx_series_from_grid(double *values, size_t cells)
{
    HX_TRY(cosine_transform(values, cells));
    for (size_t k = 0; k <= cells; k++)
        values[k] /= (double)(k == 0 || k == cells ? 2 * cells : cells);
    return HX_OK;
}

double hx_grid_slack(size_t degree, size_t cells)
{
    return 1 / cos(M_PI * (double)degree / (2 * (double)cells));
}

hx_status hx_series_bounds(const double *series, size_t count, hx_bounds *bounds)
{
    size_t cells = hx_power_of_two_from(HX_MAX(64 * count, 1024));
    HX_LOCAL double *values = hx_allocate(cells + 1, sizeof *values);
    if (!values)
        return hx_failure();
    HX_TRY(hx_series_on_grid(series, count, cells, values));
    double least = values[0], greatest = values[0];
    for (size_t j = 1; j <= cells; j++) {
        least = values[j] < least || isnan(values[j]) ? values[j] : least;
        greatest = values[j] > greatest ? values[j] : greatest;
    }
    double slack = (greatest - least) / 2 * (hx_grid_slack(count - 1, cells) - 1);
    *bounds = (hx_bounds){least - slack, greatest + slack};
    return HX_OK;
}
