/* A polynomial's range and slope, and how its schedule passes errors on. */
#include "circuits/polynomial.h"

#include <math.h>

/* Writes cells + 1 Chebyshev coefficients, whatever the basis. */
static hx_status as_series(const hx_polynomial *polynomial, size_t cells, double *series)
{
    const hx_polynomial_profile *p = &polynomial->profile;
    if (p->basis == HX_CHEBYSHEV_BASIS) {
        for (size_t k = 0; k <= p->degree; k++)
            series[k] = p->coefficients[k];
        return HX_OK;
    }
    for (size_t j = 0; j <= cells; j++)
        series[j] =
            hx_polynomial_at(polynomial, hx_unmap(p->low, p->high, hx_grid_point(j, cells)));
    return hx_series_from_grid(series, cells);
}

static hx_status bound_values(hx_polynomial *polynomial)
{
    hx_polynomial_profile *p = &polynomial->profile;
    size_t count = p->degree + 1, cells = hx_power_of_two_from(count + 1);
    HX_LOCAL double *series = hx_allocate(cells + 1 + count, sizeof *series);
    if (!series)
        return hx_failure();
    double *derivative = series + cells + 1;
    hx_bounds values, slopes;
    HX_TRY(as_series(polynomial, cells, series));
    hx_series_derivative(series, count, derivative);
    HX_TRY(hx_series_bounds(series, count, &values));
    HX_TRY(hx_series_bounds(derivative, HX_MAX(count - 1, 1), &slopes));
    /* A monotone one's bounds are exact, so that a range such as [-1, 1] stays just that. */
    if (slopes.least >= 0 || slopes.greatest <= 0) {
        double first = hx_polynomial_at(polynomial, p->low);
        double last = hx_polynomial_at(polynomial, p->high);
        values = (hx_bounds){fmin(first, last), fmax(first, last)};
    }
    p->least = values.least;
    p->greatest = values.greatest;
    p->slope = fmax(-slopes.least, slopes.greatest) * polynomial->map.factor;
    return HX_OK;
}

/* One sum, at one x. */
typedef struct sample {
    double value;
    double weight;       /* the result's derivative by it */
    double moved_weight; /* a bound on that through its copies at later levels */
} sample;

static double evaluate(const hx_sums *sums, double x, sample *at)
{
    double largest = fabs(x);
    at[0] = (sample){.value = x};
    for (size_t i = 1; i < sums->count; i++) {
        const hx_partial_sum *sum = &sums->items[i];
        double value = sum->constant;
        largest = HX_MAX(largest, fabs(sum->constant));
        for (size_t t = 0; t < sum->terms.count; t++) {
            hx_polynomial_term term = sum->terms.items[t];
            largest = HX_MAX(largest, fabs(term.coefficient)); /* the modulus must hold it too */
            value += term.coefficient * at[term.a].value *
                     (term.b == HX_NO_FACTOR ? 1 : at[term.b].value);
        }
        at[i] = (sample){.value = value};
        largest = isnan(value) ? INFINITY : HX_MAX(largest, fabs(value));
    }
    return largest;
}

static void pass_back(const hx_sums *sums, unsigned level, size_t to, double weight, sample *at)
{
    at[to].weight += weight;
    if (sums->items[to].level + 1 < level)
        at[to].moved_weight += fabs(weight);
}

/* Differentiates in reverse. Each rescale is a division, and so may be each move to a later level.
 * Each scalar is rounded by up to half a unit. */
static void weigh_errors(const hx_sums *sums, sample *at, hx_polynomial_profile *p)
{
    double variance = 0, rounding = 0;
    at[sums->count - 1].weight = 1;
    for (size_t i = sums->count; i-- > 0;) {
        const hx_partial_sum *sum = &sums->items[i];
        double weight = at[i].weight;
        variance +=
            at[i].moved_weight * at[i].moved_weight + (sum->level > 0 ? weight * weight : 0);
        rounding += sum->level == 0 && sum->constant != 0 ? fabs(weight) / 2 : 0;
        for (size_t t = 0; t < sum->terms.count; t++) {
            hx_polynomial_term term = sum->terms.items[t];
            double each = weight * term.coefficient;
            if (term.b == HX_NO_FACTOR) {
                pass_back(sums, sum->level, term.a, each, at);
                rounding += sum->level > 0 ? fabs(weight * at[term.a].value) / 2 : 0;
            } else {
                pass_back(sums, sum->level, term.a, each * at[term.b].value, at);
                pass_back(sums, sum->level, term.b, each * at[term.a].value, at);
            }
        }
    }
    p->noise_gain = fmax(p->noise_gain, sqrt(variance));
    p->rounding_gain = fmax(p->rounding_gain, rounding);
}

/* Values and weights are polynomials of at most the degree, so a grid bounds them. */
hx_status hx_analyse_polynomial(hx_polynomial *polynomial)
{
    hx_polynomial_profile *p = &polynomial->profile;
    HX_TRY(bound_values(polynomial));
    HX_LOCAL sample *at = hx_allocate(polynomial->sums.count, sizeof *at);
    if (!at)
        return hx_failure();
    size_t cells = HX_MAX(4 * p->degree, 256);
    for (size_t j = 0; j <= cells; j++) {
        double x = hx_unmap(p->low, p->high, hx_grid_point(j, cells));
        p->largest = fmax(p->largest, evaluate(&polynomial->sums, x, at));
        weigh_errors(&polynomial->sums, at, p);
    }
    double slack = hx_grid_slack(p->degree, cells);
    p->largest *= slack;
    p->noise_gain *= slack;
    p->rounding_gain *= slack;
    return HX_OK;
}
