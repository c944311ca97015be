/* Polynomials on ciphertexts, against their definitions in long doubles. */
#include "circuits/slots.h"

#include <math.h>

#define LONGEST 257

typedef struct series {
    hx_polynomial_basis basis;
    size_t degree;
    double low, high;
    double c[LONGEST];
} series;

static double by_definition(const series *s, double x)
{
    long double u = (2.0L * x - s->low - s->high) / ((long double)s->high - s->low), sum = 0;
    long double angle = acosl(fminl(fmaxl(u, -1), 1)), power = 1;
    for (size_t k = 0; k <= s->degree; k++) {
        if (s->c[k] != 0)
            sum += s->c[k] * (s->basis == HX_POWER_BASIS ? power : cos((double)(angle * k)));
        power *= x;
    }
    return (double)sum;
}

static series random_series(hx_polynomial_basis basis, size_t degree, double low, double high)
{
    series s = {basis, degree, low, high, {0}};
    for (size_t k = 0; k <= degree; k++)
        s.c[k] = copysign(0.5 + fabs(random_unit()), random_unit()) / (double)(k + 1);
    return s;
}

static hx_polynomial *polynomial_of(const series *s)
{
    hx_polynomial *made = hx_polynomial_create(s->basis, s->c, s->degree + 1, s->low, s->high);
    assert_made(made);
    return made;
}

typedef struct use {
    const hx_polynomial *polynomial;
    unsigned depth;
    double input_scale, scale;
    bool captured;
} use;

static hx_values *apply(const party *p, const hx_value *const *inputs, size_t count,
                        const void *context)
{
    (void)count;
    const use *u = context;
    return only(hx_apply_polynomial(p->engine, inputs[0], u->polynomial, u->scale, p->keys));
}

/* The error must be within what the profile predicts. A slot's noise is Laplacian, so 20 deviations
 * are passed with a chance of 2^-40. Returns the depths taken. */
static unsigned check(const party *p, const series *s, use u)
{
    HX_AUTO hx_polynomial *polynomial = polynomial_of(s);
    const hx_polynomial_profile *profile = hx_polynomial_profile_of(polynomial);
    HX_LOCAL double *x = values_in(p, s->low, s->high);
    HX_AUTO const hx_value *input = encrypt_values(p, x, p->slots, u.depth, u.input_scale);
    u.polynomial = polynomial;
    HX_AUTO hx_values *outputs =
        u.captured ? run_both_ways(p, apply, &input, 1, &u) : apply(p, &input, 1, &u);
    assert_made(outputs);
    const hx_value *y = hx_values_at(outputs, 0);
    unsigned depth = hx_value_depth(y);
    assert_int_equal(depth, u.depth + profile->depth);
    assert_int_equal(hx_value_components(y), 2);
    assert_true(hx_value_scale(y) == (u.scale == 0 ? hx_params_scale(p->params, depth) : u.scale));
    HX_LOCAL double *found = decrypted_slots(p, y);
    double noise = division_noise(p);
    double allowed = noise * (20 * hypot(profile->noise_gain, profile->slope) +
                              profile->rounding_gain * 3 / (double)p->slots);
    for (size_t i = 0; i < p->slots; i++) {
        double expected = by_definition(s, x[i]);
        if (!(fabs(found[i] - expected) <= allowed + 1e-13))
            fail_msg("degree %zu at %g: %.12g for %.12g, beyond %g", s->degree, x[i], found[i],
                     expected, allowed);
        assert_true(fabs(hx_polynomial_at(polynomial, x[i]) - expected) < 1e-11);
        assert_true(profile->least - 1e-12 <= expected && expected <= profile->greatest + 1e-12);
        assert_true(fmax(fabs(expected), fabs(x[i])) <= profile->largest);
    }
    return profile->depth;
}

static void each_degree_takes_the_optimal_depth(void **state)
{
    party p = party_of_config(*state);
    const size_t degrees[] = {0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 63};
    const unsigned depths[] = {0, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 6};
    for (size_t i = 0; i < HX_COUNT(degrees); i++) {
        series s = random_series(HX_CHEBYSHEV_BASIS, degrees[i], -1, 1);
        use last = {.depth = p.last_depth - depths[i], .captured = i % 4 < 2};
        assert_int_equal(check(&p, &s, last), depths[i]);
        s.basis = HX_POWER_BASIS;
        if (degrees[i] <= 16)
            assert_int_equal(check(&p, &s, (use){0}), depths[i]);
    }
    party_free(&p);
}

static void only_a_map_by_a_fraction_costs_a_depth(void **state)
{
    party p = party_of_config(*state);
    const struct {
        double low, high;
        size_t degree;
        unsigned depth;
    } cases[] = {{2, 10, 7, 4}, {-8, 3, 1, 1},    {-8, 3, 0, 0},     {3, 5, 7, 3},
                 {0, 1, 6, 3},  {0.1, 0.3, 3, 2}, {-0.7, 0.7, 3, 3}, {-100, -1, 2, 3}};
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        series s = random_series(HX_CHEBYSHEV_BASIS, cases[i].degree, cases[i].low, cases[i].high);
        assert_int_equal(check(&p, &s, (use){.depth = 4, .captured = i == 0}), cases[i].depth);
    }
    series power = random_series(HX_POWER_BASIS, 3, -2, 5);
    assert_int_equal(check(&p, &power, (use){0}), 2);
    party_free(&p);
}

static void random_series_meet_their_predicted_error(void **state)
{
    party p = party_of_config(*state);
    for (size_t round = 0; round < rounds_or(6); round++) {
        bool power = random_below(4) == 0;
        double low = power ? -1 : 4 * random_unit(), width = power ? 2 : 2.5 + 2 * random_unit();
        series s = random_series(power ? HX_POWER_BASIS : HX_CHEBYSHEV_BASIS,
                                 random_below((size_t)2 << random_below(7)), low, low + width);
        uint64_t kept = 1 + random_below(4);
        for (size_t k = 0; k <= s.degree; k++)
            s.c[k] *= random_below(4) < kept;
        use u = {.depth = (unsigned)random_below(3), .captured = round % 4 == 0};
        u.input_scale = hx_params_scale(p.params, u.depth) * (1 + 0.001 * random_unit());
        u.scale = hx_params_scale(p.params, p.last_depth) * (2 + random_unit());
        check(&p, &s, u);
    }
    party_free(&p);
}

static hx_polynomial_profile profile_of(const series *s)
{
    HX_AUTO hx_polynomial *polynomial = polynomial_of(s);
    return *hx_polynomial_profile_of(polynomial);
}

static void zeros_and_parity_save_work(void **state)
{
    (void)state;
    party p = party_of_config(&deep_exchanging);
    series full = random_series(HX_CHEBYSHEV_BASIS, 63, -1, 1), odd = full, even = full;
    for (size_t k = 0; k <= 63; k++)
        (k % 2 == 0 ? &odd : &even)->c[k] = 0;
    assert_in_range(profile_of(&full).relinearizations, 6, 16);
    assert_true(profile_of(&odd).relinearizations < profile_of(&full).relinearizations);
    assert_true(profile_of(&even).relinearizations < profile_of(&full).relinearizations);
    assert_int_equal(profile_of(&even).degree, 62);
    check(&p, &odd, (use){0});
    check(&p, &even, (use){0});
    series lone = {HX_CHEBYSHEV_BASIS, 256, -1, 1, {[256] = 1}};
    assert_int_equal(profile_of(&lone).products, 8);
    assert_int_equal(check(&p, &lone, (use){0}), 9);
    series zero = {HX_POWER_BASIS, 5, -1, 1, {0}};
    assert_int_equal(check(&p, &zero, (use){.scale = 0x1p35}), 0);
    party_free(&p);
}

/* A prediction that is only safe would be of no use. */
static void the_predicted_noise_is_near_the_measured(void **state)
{
    party p = party_of_config(*state);
    series s = {HX_CHEBYSHEV_BASIS, 31, -1, 1, {[3] = 0.5, [20] = 0.25, [31] = 1}};
    HX_AUTO hx_polynomial *polynomial = polynomial_of(&s);
    const hx_polynomial_profile *profile = hx_polynomial_profile_of(polynomial);
    assert_true(fabs(profile->slope / (0.5 * 9 + 0.25 * 400 + 961) - 1) < 1e-3);
    HX_LOCAL double *x = values_in(&p, 1, 1);
    HX_AUTO hx_value *input = encrypt_values(&p, x, p.slots, 3, 0);
    HX_AUTO hx_value *y = hx_apply_polynomial(p.engine, input, polynomial, 0, p.keys);
    HX_LOCAL double *found = decrypted_slots(&p, y), *given = decrypted_slots(&p, input);
    double squares = 0;
    for (size_t i = 0; i < p.slots; i++)
        squares += pow(found[i] - hx_polynomial_at(polynomial, given[i]), 2);
    double ratio = sqrt(squares / (double)p.slots) / (profile->noise_gain * division_noise(&p));
    assert_true(ratio > 0.125 && ratio < 1.25);
    party_free(&p);
}

static void stretching_and_scaling_keep_the_shape(void **state)
{
    (void)state;
    for (hx_polynomial_basis basis = HX_POWER_BASIS; basis <= HX_CHEBYSHEV_BASIS; basis++) {
        series s = random_series(basis, 6, -1, 4);
        HX_AUTO hx_polynomial *polynomial = polynomial_of(&s);
        HX_AUTO hx_polynomial *unit = hx_polynomial_stretch(polynomial, -1, 1);
        HX_AUTO hx_polynomial *scaled = hx_polynomial_affine(unit, -3, 2);
        assert_made(scaled);
        assert_int_equal(hx_polynomial_profile_of(scaled)->depth, 3);
        for (int i = -4; i <= 4; i++)
            assert_true(fabs(hx_polynomial_at(scaled, i / 4.0) -
                             (2 - 3 * by_definition(&s, 1.5 + 2.5 * i / 4))) < 1e-9);
    }
}

static void bad_polynomials_are_refused(void **state)
{
    (void)state;
    const double c[40] = {1, 2, [39] = 1}, infinite[] = {1, INFINITY};
    const hx_polynomial_basis basis = HX_CHEBYSHEV_BASIS;
    assert_refused(!hx_polynomial_create(basis, c, 2, 1, 1), HX_ERROR_ARGUMENT, "empty");
    assert_refused(!hx_polynomial_create(basis, c, 2, 2, 1), HX_ERROR_ARGUMENT, "empty");
    assert_refused(!hx_polynomial_create(basis, c, 2, NAN, 1), HX_ERROR_ARGUMENT, "finite");
    assert_refused(!hx_polynomial_create(basis, c, 0, 0, 1), HX_ERROR_ARGUMENT, "0 coefficients");
    assert_refused(!hx_polynomial_create(basis, c, 5000, 0, 1), HX_ERROR_ARGUMENT, "1 to 4096");
    assert_refused(!hx_polynomial_create(basis, infinite, 2, 0, 1), HX_ERROR_ARGUMENT,
                   "coefficient 1");
    assert_refused(!hx_polynomial_create(0, c, 2, 0, 1), HX_ERROR_ARGUMENT, "basis");
    assert_refused(!hx_polynomial_create(HX_POWER_BASIS, c, 40, 0, 1e9), HX_ERROR_ARGUMENT,
                   "overflows");
}

static void unsuitable_operands_are_refused(void **state)
{
    (void)state;
    party p = party_of_config(&deep_nested);
    series s = random_series(HX_CHEBYSHEV_BASIS, 31, -1, 1);
    HX_AUTO hx_polynomial *f = polynomial_of(&s);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *deep = random_ciphertext(&p, 6, SINGLE);
    HX_AUTO hx_value *product = hx_square(p.engine, x);
    HX_AUTO hx_keys *none = hx_keys_empty();
    assert_refused(!hx_apply_polynomial(p.engine, deep, f, 0, p.keys), HX_ERROR_STATE,
                   "takes 5 depths, and the operand at depth 6 has 4 left");
    assert_refused(!hx_apply_polynomial(p.engine, product, f, 0, p.keys), HX_ERROR_STATE,
                   "relinearized");
    assert_refused(!hx_apply_polynomial(p.engine, x, f, 0, none), HX_ERROR_MISSING_KEY,
                   "relinearization");
    assert_refused(!hx_apply_polynomial(p.engine, x, f, NAN, p.keys), HX_ERROR_ARGUMENT, "scale");
    assert_refused(!hx_apply_polynomial(p.engine, x, f, -1, p.keys), HX_ERROR_ARGUMENT, "scale");
    for (int bits = -2; bits <= 2; bits += 4) {
        HX_AUTO hx_value *off = hx_reinterpret_scale(p.engine, x, ldexp(hx_value_scale(x), bits));
        assert_refused(!hx_apply_polynomial(p.engine, off, f, 0, p.keys), HX_ERROR_STATE,
                       "default scale");
    }
    party_free(&p);
}

#define on_deep_chains(test) \
    on_chain(test, deep_exchanging), on_chain(test, deep_nested), on_chain(test, deep_narrow)

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_deep_chains(each_degree_takes_the_optimal_depth),
        on_deep_chains(only_a_map_by_a_fraction_costs_a_depth),
        on_deep_chains(random_series_meet_their_predicted_error),
        on_deep_chains(the_predicted_noise_is_near_the_measured),
        cmocka_unit_test(zeros_and_parity_save_work),
        cmocka_unit_test(stretching_and_scaling_keep_the_shape),
        cmocka_unit_test(bad_polynomials_are_refused),
        cmocka_unit_test(unsuitable_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
