/* Making polynomials, and evaluating them in the clear. */
#include "circuits/polynomial.h"

#include <math.h>
#include <string.h>

static void destroy_polynomial(void *object)
{
    hx_sums_clear(&((hx_polynomial *)object)->sums);
}

const hx_class hx_polynomial_class = {.name = "hx_polynomial", .destroy = destroy_polynomial};

hx_interval_map hx_map_of(double low, double high)
{
    double factor = 2 / (high - low), integer = round(factor);
    /* The ends of an interval such as [0.1, 0.3] are rounded, and so is its width. */
    bool is_free = integer >= 1 && integer < 0x1p53 && fabs(factor - integer) <= 0x1p-44 * factor;
    factor = is_free ? integer : factor;
    return (hx_interval_map){factor, -factor * (low / 2 + high / 2), is_free};
}

double hx_unmap(double low, double high, double u)
{
    return fmin(fmax((1 - u) / 2 * low + (1 + u) / 2 * high, low), high);
}

hx_status hx_check_interval(const char *call, double low, double high)
{
    if (low < high && isfinite(high - low) && isfinite(2 / (high - low)))
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT,
                   "%s: the interval [%g, %g] is %s; give finite ends with low below high", call,
                   low, high, low >= high ? "empty or a single point" : "not of a finite width");
}

static hx_status check_coefficients(const char *call, const double *coefficients, size_t count)
{
    if (count == 0 || count > HX_MAX_DEGREE + 1)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: there are %zu coefficients; give 1 to %d", call,
                       count, HX_MAX_DEGREE + 1);
    if (!hx_check_pointer(call, "the list of coefficients", coefficients))
        return hx_failure();
    for (size_t k = 0; k < count; k++)
        if (!isfinite(coefficients[k]))
            return hx_fail(HX_ERROR_ARGUMENT, "%s: coefficient %zu is %g, and must be finite", call,
                           k, coefficients[k]);
    return HX_OK;
}

static hx_polynomial *create(const char *call, hx_polynomial_basis basis,
                             const double *coefficients, size_t count, double low, double high)
{
    if (basis != HX_POWER_BASIS && basis != HX_CHEBYSHEV_BASIS)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: %d is not an hx_polynomial_basis", call,
                            (int)basis);
    if (hx_check_interval(call, low, high) != HX_OK ||
        check_coefficients(call, coefficients, count) != HX_OK)
        return NULL;
    while (count > 1 && coefficients[count - 1] == 0)
        count--;
    HX_AUTO hx_polynomial *p =
        hx_object_create(&hx_polynomial_class, sizeof *p + count * sizeof *coefficients);
    if (!p)
        return NULL;
    memcpy(p->coefficients, coefficients, count * sizeof *coefficients);
    p->map = hx_map_of(low, high);
    p->profile = (hx_polynomial_profile){.basis = basis,
                                         .degree = count - 1,
                                         .coefficients = p->coefficients,
                                         .low = low,
                                         .high = high};
    if (hx_schedule_polynomial(p) != HX_OK || hx_analyse_polynomial(p) != HX_OK)
        return NULL;
    if (!isfinite(p->profile.least + p->profile.greatest + p->profile.slope + p->profile.largest))
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: a polynomial of degree %zu overflows a double on [%g, %g]; narrow "
                            "the interval, or use the Chebyshev basis",
                            call, count - 1, low, high);
    return hx_take(&p);
}

hx_polynomial *hx_polynomial_create(hx_polynomial_basis basis, const double *coefficients,
                                    size_t count, double low, double high)
{
    return create("polynomial_create", basis, coefficients, count, low, high);
}

/* The powers' coefficients of p(factor * x + offset), by Horner's rule. `out` starts as zeros. */
static void substitute(const double *p, size_t count, double factor, double offset, double *out)
{
    for (size_t k = count; k-- > 0;) {
        for (size_t j = count - 1; j > 0; j--)
            out[j] = out[j] * offset + out[j - 1] * factor;
        out[0] = out[0] * offset + p[k];
    }
}

hx_polynomial *hx_polynomial_stretch(const hx_polynomial *polynomial, double low, double high)
{
    const char *call = "polynomial_stretch";
    if (!hx_check(call, polynomial, &hx_polynomial_class) ||
        hx_check_interval(call, low, high) != HX_OK)
        return NULL;
    const hx_polynomial_profile *old = &polynomial->profile;
    size_t count = old->degree + 1;
    if (old->basis == HX_CHEBYSHEV_BASIS)
        return create(call, old->basis, old->coefficients, count, low, high);
    HX_LOCAL double *moved = hx_allocate(count, sizeof *moved);
    if (!moved)
        return NULL;
    double factor = (old->high - old->low) / (high - low);
    double offset = (old->low / 2 + old->high / 2) - factor * (low / 2 + high / 2);
    substitute(old->coefficients, count, factor, offset, moved);
    return create(call, old->basis, moved, count, low, high);
}

hx_polynomial *hx_polynomial_affine(const hx_polynomial *polynomial, double factor, double offset)
{
    const char *call = "polynomial_affine";
    if (!hx_check(call, polynomial, &hx_polynomial_class))
        return NULL;
    const hx_polynomial_profile *old = &polynomial->profile;
    HX_LOCAL double *scaled = hx_allocate(old->degree + 1, sizeof *scaled);
    if (!scaled)
        return NULL;
    for (size_t k = 0; k <= old->degree; k++)
        scaled[k] = factor * old->coefficients[k];
    scaled[0] += offset;
    return create(call, old->basis, scaled, old->degree + 1, old->low, old->high);
}

const hx_polynomial_profile *hx_polynomial_profile_of(const hx_polynomial *polynomial)
{
    return hx_check("polynomial_profile_of", polynomial, &hx_polynomial_class)
               ? &polynomial->profile
               : NULL;
}

double hx_polynomial_at(const hx_polynomial *polynomial, double x)
{
    if (!hx_check("polynomial_at", polynomial, &hx_polynomial_class))
        return 0;
    const hx_polynomial_profile *p = &polynomial->profile;
    if (p->basis == HX_CHEBYSHEV_BASIS)
        return hx_series_at(p->coefficients, p->degree + 1,
                            polynomial->map.factor * (x - (p->low / 2 + p->high / 2)));
    double sum = 0;
    for (size_t k = p->degree + 1; k-- > 0;)
        sum = sum * x + p->coefficients[k];
    return sum;
}
