/* Paterson-Stockmeyer at optimal depth. With B_k the k-th element of the basis, and g the largest
 * power of two up to the degree, p = q * B_g + r. The quotient q is a sum of its own, one level up.
 * The remainder's terms join those of p, so all its products share one relinearization. Splitting
 * ends at baby steps, where they come early enough for their coefficients to cost no further level
 * (Bossuat et al., Eurocrypt 2021). Only the B_k that a nonzero coefficient needs are made. */
#include "circuits/polynomial.h"

#include <string.h>

typedef struct builder {
    const hx_polynomial *polynomial;
    size_t babies; /* B_k may be a baby step for k below this */
    hx_sums sums;
    size_t *elements; /* the sum that is B_k, or 0 while there is none; B_1 is apart */
    size_t variable;  /* B_1 */
    bool failed;
} builder;

void hx_sums_clear(hx_sums *sums)
{
    for (size_t i = 0; i < sums->count; i++)
        hx_free(sums->items[i].terms.items);
    hx_free(sums->items);
    *sums = (hx_sums){0};
}

unsigned hx_depth_of_degree(size_t degree)
{
    return degree == 0 ? 0 : 64 - (unsigned)__builtin_clzll(degree);
}

static size_t top_bit(size_t n)
{
    return n == 0 ? 0 : (size_t)1 << (hx_depth_of_degree(n) - 1);
}

static bool is_chebyshev(const builder *b)
{
    return b->polynomial->profile.basis == HX_CHEBYSHEV_BASIS;
}

static unsigned level_of_element(const builder *b, size_t k)
{
    return b->polynomial->profile.map_costs_depth + hx_depth_of_degree(k - 1);
}

static void add_term(builder *b, hx_partial_sum *sum, double coefficient, size_t x, size_t y)
{
    b->failed |= !hx_append(&sum->terms, ((hx_polynomial_term){coefficient, x, y}));
}

static size_t finish(builder *b, const hx_partial_sum *sum)
{
    if (hx_append(&b->sums, *sum))
        return b->sums.count - 1;
    hx_free(sum->terms.items);
    b->failed = true;
    return 0;
}

static size_t linear(builder *b, double factor, double offset, unsigned level)
{
    hx_partial_sum sum = {.constant = offset, .level = level};
    add_term(b, &sum, factor, 0, HX_NO_FACTOR);
    return finish(b, &sum);
}

/* x^(i + j) = x^i * x^j, and T_(i + j) = 2 * T_i * T_j - T_(i - j). With i a power of two, an odd
 * element needs only odd ones besides, and an even one only even ones. */
static size_t element(builder *b, size_t k)
{
    if (k == 1 || b->elements[k] != 0)
        return k == 1 ? b->variable : b->elements[k];
    size_t i = top_bit(k - 1), j = k - i;
    hx_partial_sum sum = {.level = level_of_element(b, k)};
    size_t larger = element(b, i), smaller = element(b, j);
    add_term(b, &sum, is_chebyshev(b) ? 2 : 1, larger, smaller);
    if (is_chebyshev(b) && i == j)
        sum.constant = -1;
    else if (is_chebyshev(b))
        add_term(b, &sum, -1, element(b, i - j), HX_NO_FACTOR);
    return b->elements[k] = finish(b, &sum);
}

/* Leaves the remainder in c[0..g), and the quotient in c[g..degree]. */
static void divide(const builder *b, double *c, size_t degree, size_t g)
{
    for (size_t j = 1; is_chebyshev(b) && g + j <= degree; j++) {
        c[g - j] -= c[g + j];
        c[g + j] *= 2;
    }
}

/* Overwrites the coefficients. */
static size_t sum_of(builder *b, double *c, size_t degree, unsigned level, bool is_cofactor)
{
    hx_partial_sum sum = {.level = level, .is_cofactor = is_cofactor};
    for (; degree > 0; degree--) {
        size_t g = top_bit(degree);
        if (c[degree] == 0)
            continue;
        if (degree == g || (degree < b->babies && level_of_element(b, degree) < level)) {
            add_term(b, &sum, c[degree], element(b, degree), HX_NO_FACTOR);
            continue;
        }
        divide(b, c, degree, g);
        size_t quotient = sum_of(b, c + g, degree - g, level - 1, true);
        add_term(b, &sum, 1, quotient, element(b, g));
        degree = g;
    }
    sum.constant = c[0];
    return finish(b, &sum);
}

static void add_sums(builder *b, double *c)
{
    const hx_polynomial_profile *p = &b->polynomial->profile;
    hx_interval_map map = is_chebyshev(b) ? b->polynomial->map : (hx_interval_map){1, 0, true};
    finish(b, &(hx_partial_sum){0});
    if (p->degree <= 1) {
        double slope = p->degree == 1 ? c[1] : 0;
        linear(b, slope * map.factor, c[0] + slope * map.offset, p->depth);
        return;
    }
    if (map.factor != 1 || map.offset != 0)
        b->variable = linear(b, map.factor, map.offset, p->map_costs_depth);
    sum_of(b, c, p->degree, p->depth, false);
}

static hx_status build(const hx_polynomial *polynomial, size_t babies, hx_sums *sums)
{
    size_t count = polynomial->profile.degree + 1;
    HX_LOCAL double *coefficients = hx_duplicate(polynomial->coefficients, count, sizeof(double));
    HX_LOCAL size_t *elements = hx_allocate(count, sizeof *elements);
    if (!coefficients || !elements)
        return hx_failure();
    builder b = {.polynomial = polynomial, .babies = babies, .elements = elements};
    add_sums(&b, coefficients);
    *sums = b.sums;
    return b.failed ? hx_failure() : HX_OK;
}

/* Returns the cost, in about the time of a product with a scalar. */
static size_t count_work(const hx_sums *sums, hx_polynomial_profile *profile)
{
    profile->products = profile->scalar_products = 0;
    profile->relinearizations = profile->rescales = 0;
    for (size_t i = 0; i < sums->count; i++) {
        const hx_partial_sum *sum = &sums->items[i];
        size_t products = 0;
        for (size_t t = 0; t < sum->terms.count; t++)
            products += sum->terms.items[t].b != HX_NO_FACTOR;
        profile->products += products;
        profile->scalar_products += sum->terms.count - products;
        profile->relinearizations += products > 0;
        profile->rescales += sum->level > 0;
    }
    return profile->scalar_products + 3 * profile->products + 20 * profile->rescales +
           40 * profile->relinearizations;
}

hx_status hx_schedule_polynomial(hx_polynomial *polynomial)
{
    hx_polynomial_profile *profile = &polynomial->profile;
    profile->map_costs_depth =
        profile->basis == HX_CHEBYSHEV_BASIS && profile->degree > 1 && !polynomial->map.is_free;
    profile->depth = hx_depth_of_degree(profile->degree) + profile->map_costs_depth;
    size_t least = SIZE_MAX;
    for (size_t babies = 1; babies <= profile->degree + 1; babies *= 2) {
        HX_CLEANUP(hx_sums_clear) hx_sums sums = {0};
        HX_TRY(build(polynomial, babies, &sums));
        size_t cost = count_work(&sums, profile);
        if (cost < least) {
            hx_sums beaten = polynomial->sums;
            polynomial->sums = sums;
            sums = beaten;
            least = cost;
        }
    }
    count_work(&polynomial->sums, profile);
    return HX_OK;
}
