/* Fitted functions, against their definitions in long doubles and against known minimax errors. */
#include "circuits/slots.h"

#include <math.h>

#define POINTS 6000

typedef struct problem {
    hx_function function;
    double low, high, max_error, gap;
} problem;

static long double by_definition(hx_function function, long double x)
{
    switch (function) {
    case HX_FUNCTION_EXP:
        return expl(x);
    case HX_FUNCTION_SIGMOID:
        return (1 + tanhl(x / 2)) / 2;
    case HX_FUNCTION_TANH:
        return tanhl(x);
    case HX_FUNCTION_GELU:
        return x * (1 + erfl(x / sqrtl(2))) / 2;
    case HX_FUNCTION_SILU:
        return x * (1 + tanhl(x / 2)) / 2;
    case HX_FUNCTION_INVERSE:
        return 1 / x;
    case HX_FUNCTION_SQRT:
        return sqrtl(x);
    case HX_FUNCTION_INVERSE_SQRT:
        return sqrtl(1 / x);
    case HX_FUNCTION_RELU:
        return fmaxl(x, 0);
    case HX_FUNCTION_ABS:
        return fabsl(x);
    case HX_FUNCTION_SIGN:
        return copysignl(1, x);
    default:
        return x > 0;
    }
}

static hx_approximation *fit(problem q)
{
    return hx_approximate(q.function, HX_FIT_OPTIONS(.low = q.low, .high = q.high,
                                                     .max_error = q.max_error, .gap = q.gap));
}

/* Uniform, or crowded at an end or on either side of 0 and of the gap, where errors peak. */
static double point_of(problem q, size_t i)
{
    double share = i < 5 ? 0 : (random_unit() + 1) / 2, width = q.high - q.low;
    double near = width * pow(share, 6);
    const double choices[] = {q.low + width * share, q.low + near,  q.high - near,
                              q.gap + near,          -q.gap - near, q.gap * (2 * share - 1)};
    return fmin(fmax(choices[i % HX_COUNT(choices)], q.low), q.high);
}

/* Each stage's operand is off by the whole tolerance, one way or the other. */
static double disturbed(const hx_approximation_profile *p, double x)
{
    double y = x;
    for (size_t i = 0; i < p->stage_count; i++) {
        const hx_polynomial_profile *stage = hx_polynomial_profile_of(p->stages[i]);
        double noise = p->tolerance * (stage->high - stage->low) / 2;
        y = hx_polynomial_at(p->stages[i], y + copysign(noise, random_unit()));
    }
    return p->times_input ? x * y : y;
}

static hx_approximation_profile check_fit(problem q)
{
    HX_AUTO hx_approximation *a = fit(q);
    assert_made(a);
    const hx_approximation_profile *p = hx_approximation_profile_of(a);
    assert_true(p->error <= q.max_error);
    for (size_t i = 0; i < POINTS; i++) {
        double x = point_of(q, i);
        double y = p->tolerance > 0 && i % 7 > 2 ? disturbed(p, x) : hx_approximation_at(a, x);
        double error = (double)fabsl(y - by_definition(q.function, x));
        if ((fabs(x) >= q.gap && !(error <= p->error)) || y < p->least - 1e-12 * fabs(y) ||
            y > p->greatest + 1e-12 * fabs(y))
            fail_msg("%s on [%.17g, %.17g] to %.17g, gap %.17g: %g at %.17g is off by %g, beyond "
                     "%g, or outside [%g, %g]",
                     hx_function_name(q.function), q.low, q.high, q.max_error, q.gap, y, x, error,
                     p->error, p->least, p->greatest);
    }
    return *p;
}

static void each_function_meets_its_error_at_a_known_depth(void **state)
{
    (void)state;
    const struct {
        problem q;
        unsigned depth;
    } cases[] = {
        {{HX_FUNCTION_EXP, -4, 4, 1e-4, 0}, 5},
        {{HX_FUNCTION_SIGMOID, -8, 8, 1e-3, 0}, 5},
        {{HX_FUNCTION_TANH, -0.7, 0.7, 1e-4, 0}, 3}, /* as [-1, 1], whose map is free */
        {{HX_FUNCTION_GELU, -6, 6, 1e-4, 0}, 6},
        {{HX_FUNCTION_SILU, -10, 7, 1e-9, 0}, 7},
        {{HX_FUNCTION_INVERSE, 1, 100, 1e-6, 0}, 8},
        {{HX_FUNCTION_INVERSE, -0.9, -0.1, 1e-3, 0}, 4},
        {{HX_FUNCTION_SQRT, 0, 1, 1e-2, 0}, 4},
        {{HX_FUNCTION_INVERSE_SQRT, 0.1, 10, 1e-5, 0}, 7},
        {{HX_FUNCTION_RELU, -3, 8, 1e-2, 0}, 8},
        {{HX_FUNCTION_RELU, 1, 9, 1e-9, 0}, 1},
        {{HX_FUNCTION_RELU, -9, 0, 1e-9, 0}, 0},
        {{HX_FUNCTION_RELU, -1, 1, 1e-4, 0}, 15},
        {{HX_FUNCTION_ABS, -1, 1, 1e-6, 0}, 23},
        {{HX_FUNCTION_SIGN, -1, 1, 1e-6, 0.01}, 11},
        {{HX_FUNCTION_SIGN, -0.3, 0.3, 1e-2, 0.2}, 3},
        {{HX_FUNCTION_SIGN, 0, 5, 1e-9, 0.5}, 0},
        {{HX_FUNCTION_STEP, -1.8, 0.2, 4e-4, 0.02}, 11},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_int_equal(check_fit(cases[i].q).depth, cases[i].depth);
}

static double log_uniform(double least, double most)
{
    return least * pow(most / least, (random_unit() + 1) / 2);
}

static void random_problems_meet_their_error(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds_or(36); round++) {
        problem q = {.function = HX_FUNCTION_EXP + (hx_function)(round % 12)};
        bool one_sided = q.function >= HX_FUNCTION_INVERSE && q.function < HX_FUNCTION_RELU;
        q.high = log_uniform(0.05, q.function == HX_FUNCTION_EXP ? 4 : 20);
        q.low = q.high * (one_sided         ? log_uniform(0.004, 0.9)
                          : random_below(2) ? -1
                                            : -log_uniform(0.1, 2));
        q.max_error = log_uniform(q.function >= HX_FUNCTION_RELU ? 2e-5 : 1e-9, 0.1);
        if (q.function >= HX_FUNCTION_SIGN) {
            q.gap = q.high * log_uniform(1e-5, 0.95);
            q.max_error = log_uniform(1e-10, 0.9);
        }
        check_fit(q);
    }
}

static size_t degree_of(const hx_approximation *a)
{
    assert_made(a);
    return hx_polynomial_profile_of(hx_approximation_profile_of(a)->stages[0])->degree;
}

/* Chebyshev found the least error of 1/(c - u) at degree n: (c - sqrt(c^2 - 1))^n / (c^2 - 1). */
static void the_inverse_gets_the_least_degree(void **state)
{
    (void)state;
    const double half = 49.5, c = 50.5 / half;
    for (size_t n = 3; n < 120; n = 2 * n + 1) {
        double least = pow(c - sqrt(c * c - 1), (double)n) / (c * c - 1) / half;
        HX_AUTO hx_approximation *a = fit((problem){HX_FUNCTION_INVERSE, 1, 100, least * 1.02, 0});
        assert_int_equal(degree_of(a), n);
        double ratio = hx_approximation_profile_of(a)->error / least;
        assert_true(ratio >= 1 && ratio < 1.01);
    }
}

static void symmetry_is_kept_exactly(void **state)
{
    (void)state;
    const hx_function functions[] = {HX_FUNCTION_SIGMOID, HX_FUNCTION_GELU, HX_FUNCTION_TANH,
                                     HX_FUNCTION_ABS};
    for (size_t i = 0; i < HX_COUNT(functions); i++) {
        HX_AUTO hx_approximation *a = fit((problem){functions[i], -6, 6, i == 3 ? 0.03 : 1e-4, 0});
        size_t degree = degree_of(a);
        const double *c =
            hx_polynomial_profile_of(hx_approximation_profile_of(a)->stages[0])->coefficients;
        assert_true(degree > 10 && degree % 2 != i % 2);
        for (size_t k = 2 + i % 2; k <= degree; k += 2)
            assert_true(c[k] == 0);
    }
}

typedef struct corner {
    double at, left, right, power;
} corner;

static double cornered(double x, void *context)
{
    const corner *c = context;
    assert_true(x >= -1 && x <= 2);
    return sin(3 * x) + pow(fabs(x - c->at), c->power) * (x < c->at ? c->left : c->right);
}

/* The error peaks at the corner, which no grid has. */
static void the_bound_holds_at_a_callers_corner(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds_or(8); round++) {
        corner c = {.at = 0.5 + 1.4 * random_unit(), .power = round % 2 ? 1 : 0.7};
        c.left = random_unit();
        c.right = random_unit();
        HX_AUTO hx_approximation *a = hx_approximate_function(
            cornered, &c,
            HX_FIT_OPTIONS(.low = -1, .high = 2, .max_error = log_uniform(0.015, 0.1)));
        assert_made(a);
        for (size_t i = 0; i < POINTS; i++) {
            double x = i == 0  ? c.at
                       : i % 2 ? 0.5 + 1.5 * random_unit()
                               : c.at + 0.01 * random_unit();
            double error = fabs(hx_approximation_at(a, x) - cornered(x, &c));
            if (!(error <= hx_approximation_profile_of(a)->error))
                fail_msg("%.12g at %g from a corner of power %g, beyond %.12g", error, x - c.at,
                         c.power, hx_approximation_profile_of(a)->error);
        }
    }
}

static hx_values *apply(const party *p, const hx_value *const *inputs, size_t count,
                        const void *approximation)
{
    (void)count;
    return only(hx_apply_approximation(p->engine, inputs[0], approximation, 0x1.8p39, p->keys));
}

/* Only the first 100 slots are the vector's, and the others hold the interval's lower end. */
static void ciphertexts_get_the_stated_error(void **state)
{
    party p = party_of_config(*state);
    const struct {
        problem q;
        size_t max_degree, stages;
    } cases[] = {{{HX_FUNCTION_INVERSE, 1, 100, 1e-4, 0}, 0, 1},
                 {{HX_FUNCTION_STEP, -2, 2, 1e-4, 0.1}, 0, 2},
                 {{HX_FUNCTION_RELU, -1, 1, 4e-3, 0}, 15, 2}};
    for (size_t k = 0; k < HX_COUNT(cases); k++) {
        problem q = cases[k].q;
        HX_AUTO hx_approximation *a = hx_approximate(
            q.function, HX_FIT_OPTIONS(.low = q.low, .high = q.high, .max_error = q.max_error,
                                       .gap = q.gap, .max_degree = cases[k].max_degree));
        assert_made(a);
        const hx_approximation_profile *profile = hx_approximation_profile_of(a);
        assert_true(profile->stage_count >= cases[k].stages);
        HX_LOCAL double *x = values_in(&p, q.low, q.high);
        for (size_t i = 100; i < p.slots; i++)
            x[i] = q.low;
        HX_AUTO const hx_value *input = encrypt_values(&p, x, p.slots, 0, 0);
        HX_AUTO hx_values *outputs = run_both_ways(&p, apply, &input, 1, a);
        const hx_value *y = hx_values_at(outputs, 0);
        assert_int_equal(hx_value_depth(y), profile->depth);
        assert_true(hx_value_scale(y) == 0x1.8p39);
        HX_LOCAL double *found = decrypted_slots(&p, y);
        for (size_t i = 0; i < p.slots; i++)
            assert_true(fabs(x[i]) < q.gap ||
                        fabsl(found[i] - by_definition(q.function, x[i])) <= profile->error + 1e-6);
    }
    party_free(&p);
}

static double logarithm(double x, void *context)
{
    (void)context;
    return log(x);
}

static double tangent(double x, void *context)
{
    (void)context;
    return tan(x);
}

static void what_cannot_be_met_is_refused(void **state)
{
    (void)state;
    const struct {
        problem q;
        const char *text;
    } cases[] = {
        {{HX_FUNCTION_INVERSE, -1, 3, 0.1, 0}, "one side of 0"},
        {{HX_FUNCTION_INVERSE, 0, 3, 0.1, 0}, "one side of 0"},
        {{HX_FUNCTION_INVERSE_SQRT, 0, 3, 0.1, 0}, "above 0"},
        {{HX_FUNCTION_SQRT, -1e-9, 3, 0.1, 0}, "starts at 0"},
        {{HX_FUNCTION_SQRT, 0, 1, 1e-6, 0}, "allow more error, or narrow the range"},
        {{HX_FUNCTION_EXP, 0, 1000, 1, 0}, "not finite"},
        {{HX_FUNCTION_EXP, 0, 50, 1e-3, 0}, "allow at least"},
        {{HX_FUNCTION_TANH, -1, 1, 1e-17, 0}, "too precise"},
        {{HX_FUNCTION_RELU, -1, 1, 1e-10, 0}, "out of reach"},
        {{HX_FUNCTION_SIGN, -1, 1, 0.1, 1e-9}, "widen the gap"},
        {{HX_FUNCTION_SIGN, -1, 1, 0.1, 0}, "gap is 0"},
        {{HX_FUNCTION_STEP, -1, 1, 0.1, 1}, "below 1"},
        {{HX_FUNCTION_TANH, -1, 1, 0.1, 0.5}, "only sign and step"},
        {{HX_FUNCTION_TANH, 1, 1, 0.1, 0}, "empty"},
        {{HX_FUNCTION_TANH, 0, INFINITY, 0.1, 0}, "finite"},
        {{HX_FUNCTION_TANH, 0, 1, 0, 0}, "max_error is 0"},
        {{HX_FUNCTION_TANH, 0, 1, NAN, 0}, "max_error"},
        {{0, 0, 1, 0.1, 0}, "not an hx_function"},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_refused(!fit(cases[i].q), HX_ERROR_ARGUMENT, cases[i].text);
    const hx_fit_options *options = HX_FIT_OPTIONS(.low = 0, .high = 2, .max_error = 0.01);
    assert_refused(!hx_approximate_function(logarithm, NULL, options), HX_ERROR_ARGUMENT, "at 0;");
    assert_refused(!hx_approximate_function(tangent, NULL, options), HX_ERROR_ARGUMENT,
                   "out of reach");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_meets_its_error_at_a_known_depth),
        cmocka_unit_test(random_problems_meet_their_error),
        cmocka_unit_test(the_inverse_gets_the_least_degree),
        cmocka_unit_test(symmetry_is_kept_exactly),
        cmocka_unit_test(the_bound_holds_at_a_callers_corner),
        on_chain(ciphertexts_get_the_stated_error, deep_exchanging),
        on_chain(ciphertexts_get_the_stated_error, deep_nested),
        cmocka_unit_test(what_cannot_be_met_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
