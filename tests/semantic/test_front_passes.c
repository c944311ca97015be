/* What the front passes save, the ranges and errors that they find, and what they refuse. */
#include "formulas.h"

#include "semantic/front.h"

#include <math.h>
#include <string.h>

#define X IN("x", -1, 2)
#define V VECTOR("v", 2, -1, 2)
#define FRONT(text, ...) ((hx_front *)kept(hx_front_create(FORMULA(text, __VA_ARGS__), 1e-3)))

static size_t count_of(const hx_front *front, hx_semantic_code code)
{
    size_t count = 0;
    for (size_t id = 0; id < front->value_count; id++)
        count += front->values[id].code == code;
    return count;
}

/* In products; a polynomial counts as one. */
static unsigned depth_of(const hx_front *front, hx_id id)
{
    const hx_front_value *value = &front->values[id];
    unsigned depth = 0;
    for (size_t k = 0; value->op && k < value->op->operand_count; k++) {
        unsigned below = depth_of(front, value->op->operands[k]);
        depth = HX_MAX(depth, below);
    }
    return depth + (value->op && (value->code == HX_SEM_MULTIPLY || value->code >= HX_SEM_MATMUL));
}

static void assert_products(const hx_front *front, size_t products, unsigned depth)
{
    assert_int_equal(count_of(front, HX_SEM_MULTIPLY), products);
    assert_int_equal(depth_of(front, front->outputs[0].id), depth);
}

static void products_are_balanced_and_shared(void **state)
{
    (void)state;
    assert_products(FRONT("y = x*x*x*x", VARIABLES(X)), 2, 2);
    assert_products(FRONT("y = x*x*x*x*x*x*x*x", VARIABLES(X)), 3, 3);
    assert_products(FRONT("y = x^7", VARIABLES(X)), 4, 3);
    assert_products(FRONT("y = x^16", VARIABLES(X)), 4, 4);
    assert_products(FRONT("y = (x+1)*(x+2)*(x+3)*(x+4)*(x+5)", VARIABLES(X)), 4, 3);
    assert_products(FRONT("y = (x^4 + 1)*(x+2)*(x+3)*(x+4)", VARIABLES(X)), 5, 3);
    assert_products(FRONT("y = x*x*x*0.5", VARIABLES(X)), 3, 2);
    assert_products(FRONT("y = x*(x+1) + (1+x)*x", VARIABLES(X)), 1, 1);
    assert_products(FRONT("y = (x*1 + 0) * (2^3 - 7)", VARIABLES(X)), 0, 0);
    assert_int_equal(count_of(FRONT("y = x / sqrt(x + 2) + inverse(sqrt(x + 2))", VARIABLES(X)),
                              HX_SEM_CHEBYSHEV),
                     1);
    assert_int_equal(count_of(FRONT("y = tanh(x) + tanh(x)^2", VARIABLES(X)), HX_SEM_CHEBYSHEV), 1);
}

static void factors_move_into_their_neighbours(void **state)
{
    (void)state;
    assert_products(FRONT("y = ((3*x + 1) / 7 - 2) * 0.3", VARIABLES(X)), 1, 1);
    assert_products(
        FRONT("y = ((v - [1, 2]) / [3, 5] @ [[1, 2], [3, 4]] + 1) * [0.5, 0.7]", VARIABLES(V)), 0,
        1);
    assert_products(FRONT("y = 0.3 * ([[1, 2], [3, 4]] @ (v * [3, 5] + 1))", VARIABLES(V)), 0, 1);
    assert_products(FRONT("y = mean(v @ [[1, 2, 3], [4, 5, 6]])", VARIABLES(V)), 0, 1);
    assert_products(FRONT("y = 0.3 * polynomial(0.7 * x, [1, 2, 3, 4])", VARIABLES(X)), 0, 1);
    assert_products(FRONT("y = sigmoid(within(dot(v, [3, 4]) + 1, -5, 9)) / 3", VARIABLES(V)), 0,
                    2);
    assert_products(FRONT("y = tanh(3 * sigmoid(dot(v, [3, 4])) - 1)", VARIABLES(V)), 0, 3);

    /* A matrix product that something else reads is not computed twice. */
    const hx_front *shared =
        FRONT("let h = v @ [[1, 2], [3, 4]]; y = 0.3 * h; z = h * h", VARIABLES(V));
    assert_int_equal(count_of(shared, HX_SEM_MATMUL), 1);
}

static void assert_range(const hx_front *front, size_t entry, double low, double high)
{
    hx_range range = front->values[front->outputs[0].id].ranges[entry];
    if (range.low > low || range.low < low - 1e-3 || range.high < high || range.high > high + 1e-3)
        fail_msg("the range is [%.9g, %.9g], and should be [%g, %g]", range.low, range.high, low,
                 high);
}

static void ranges_are_tight(void **state)
{
    (void)state;
    assert_range(FRONT("y = x*x", VARIABLES(X)), 0, 0, 4);
    assert_range(FRONT("y = x*x*x*x", VARIABLES(X)), 0, 0, 16);
    assert_range(FRONT("y = v @ v", VARIABLES(V)), 0, 0, 8);
    assert_range(FRONT("y = v @ [[1, 10], [-2, 0]]", VARIABLES(V)), 0, -5, 4);
    assert_range(FRONT("y = v @ [[1, 10], [-2, 0]]", VARIABLES(V)), 1, -10, 20);
    assert_range(FRONT("y = polynomial(x, [0, -1, 1])", VARIABLES(X)), 0, -0.25, 2);
    assert_range(FRONT("y = silu(4 * x)", VARIABLES(X)), 0, -0.27846, 7.9973);
    assert_range(FRONT("y = max(v[0] + 0.5, v[1])", VARIABLES(V)), 0, -0.5, 2.5);
    assert_range(FRONT("y = abs(x)", VARIABLES(X)), 0, 0, 2);
    assert_range(FRONT("y = within(x * x - x, -0.25, 9)", VARIABLES(X)), 0, -0.25, 5);
    assert_range(FRONT("y = mean(x + 2)", VARIABLES(X), .max_rows = 1000), 0, 1, 4);
    assert_range(FRONT("y = sum(x + 2)", VARIABLES(X), .max_rows = 1000), 0, 1, 4000);
    assert_range(FRONT("y = var(x)", VARIABLES(X), .max_rows = 1000), 0, 0, 9);
}

static void an_input_keeps_its_declared_range(void **state)
{
    (void)state;
    const hx_front *front = FRONT("y = within(x, 0, 1) * x", VARIABLES(X));
    hx_range range = front->values[front->inputs[0].id].range;
    assert_true(range.low == -1 && range.high == 2);
}

static size_t degree_of(const hx_front *front, const char *origin)
{
    size_t degree = 0;
    for (const hx_front_value *value = front->values; value < front->values + front->value_count;
         value++)
        if (value->code == HX_SEM_CHEBYSHEV && strstr(value->origin, origin))
            degree += value->op->attributes[HX_SEM_COEFFICIENTS].dense->shape.shape[0] - 1;
    return degree;
}

static void the_error_is_shared_by_sensitivity(void **state)
{
    (void)state;
    const hx_front *front = FRONT("y = 1000 * tanh(x) + 0.1 * tanh(-x)", VARIABLES(X));
    assert_true(degree_of(front, "column 12") > 2 * degree_of(front, "column 28"));
    assert_true(degree_of(front, "column 28") > 1);
    assert_true(front->approximation_error <= 5e-4 && front->approximation_error > 5e-5);
    assert_int_equal(
        count_of(FRONT("y = relu(x + 1) + max(x, x - 9)", VARIABLES(X)), HX_SEM_CHEBYSHEV), 0);
}

/* Of the first output, if each entry of each input has noise of deviation 1e-9. */
static void assert_gain(const hx_front *front, double expected)
{
    HX_LOCAL hx_noise *noise = hx_allocate(front->value_count, sizeof *noise);
    for (size_t i = 0; i < front->input_count; i++)
        noise[front->inputs[i].id].variance = 1e-18;
    hx_prediction prediction;
    assert_ok(hx_front_predict(front, noise, 1, NULL, &prediction));
    double gain = (prediction.error - front->approximation_error) / 1e-9;
    if (fabs(gain - expected) > 0.01 * expected + 1e-6)
        fail_msg("noise grows %g times, and should grow %g times", gain, expected);
}

static void shared_noise_adds_up_and_other_noise_averages_out(void **state)
{
    (void)state;
    assert_gain(FRONT("y = x + x", VARIABLES(X)), 2);
    assert_gain(FRONT("y = x + w", VARIABLES(X, IN("w", 0, 1))), sqrt(2));
    assert_gain(FRONT("y = x * x", VARIABLES(X)), 4);
    assert_gain(FRONT("y = sum(u)", VARIABLES(VECTOR("u", 100, 0, 1))), 10);
    assert_gain(FRONT("y = sum(broadcast(x, 100))", VARIABLES(X)), 100);
    assert_gain(FRONT("y = sum(concatenate(v, v))", VARIABLES(V)), sqrt(8));
    assert_gain(FRONT("y = sum(v @ [[1, 1, 1], [1, 1, 1]])", VARIABLES(V)), sqrt(18));
    assert_gain(FRONT("y = sum(x)", VARIABLES(X), .max_rows = 400), 20);
    assert_gain(FRONT("y = mean(x)", VARIABLES(X), .max_rows = 400), 1);
    assert_gain(FRONT("y = sigmoid(x)", VARIABLES(X)), 0.25);
    assert_gain(FRONT("y = sign(x, 0.001)", VARIABLES(X)), 0);
}

static void noise_must_not_leave_a_fitted_interval(void **state)
{
    (void)state;
    const hx_front *front = FRONT("y = sign(x, 0.001)", VARIABLES(X));
    HX_LOCAL hx_noise *noise = hx_allocate(front->value_count, sizeof *noise);
    noise[front->inputs[0].id].bias = 0.001;
    hx_prediction prediction;
    assert_ok(hx_front_predict(front, noise, 1, NULL, &prediction));
    assert_true(prediction.excess > 1);
    assert_string_equal(front->values[prediction.worst].origin, "sign at line 1, column 5");
    assert_string_equal(front->values[prediction.culprit].origin, "input \"x\"");
}

static bool cannot_meet(double max_error, const char *text)
{
    HX_AUTO hx_plan *plan = hx_compile_automatic(FORMULA(text, VARIABLES(X)),
                                                 HX_AUTOMATIC_OPTIONS(.max_error = max_error));
    return !plan;
}

static void what_cannot_be_met_is_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        const char *text, *cause, *remedy;
    } cases[] = {
        {"y = 1 / x", "`/` at line 1, column 7: its operand's range, [-1, 2], has 0 in it",
         "narrow"},
        {"y = (x + 1)^-1", "[0, 3], has 0 in it", "`within`"},
        {"y = sqrt(x)", "sqrt at line 1, column 5: its operand's range, [-1, 2], has negative",
         "assert"},
        {"y = inverse_sqrt(x * x)", "[0, 4], must lie above 0", "narrow"},
        {"y = chebyshev(x, [1, 2, 3], -1, 1)", "must lie in its interval, [-1, 1]", "narrow"},
        {"y = sign(x, 3)", "lies within the gap of 3", "smaller gap"},
        {"y = sign(x, 1e-12)", "sign at line 1, column 5: its share of max_error cannot be met",
         "widen the gap"},
        {"y = within(x, 3, 4)", "within at line 1, column 5: the value lies in [-1, 2]", "correct"},
        {"y = exp(1000 * x)", "exp at line 1, column 5: its range", "overflows"},
        {"y = (1e9 * x)^16", "`^` at line 1, column 14: its range", "scale the numbers down"},
        {"y = 1 / (x + 1.0000001)", "its share of max_error cannot be met", "Raise max_error"},
        {"y = (x + 1e15) * x", "output \"y\": max_error = 0.001 is too precise", "raise max_error"},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        hx_error_clear();
        if (!cannot_meet(1e-3, cases[i].text) || hx_error_code() != HX_ERROR_STATE ||
            !strstr(hx_error_message(), cases[i].cause) ||
            !strstr(hx_error_message(), cases[i].remedy))
            fail_msg("%s gives: %s", cases[i].text, hx_error_message());
    }
    assert_refused(cannot_meet(1e-17, "y = x * x"), HX_ERROR_STATE, "too precise");
    assert_refused(cannot_meet(1e-17, "y = tanh(x)"), HX_ERROR_STATE, "tanh at line 1");
    assert_refused(cannot_meet(-1, "y = x"), HX_ERROR_ARGUMENT, "max_error");
    assert_refused(cannot_meet(NAN, "y = x"), HX_ERROR_ARGUMENT, "max_error");
}

static double step_at_one(double x, void *context)
{
    (void)context;
    return x > 1;
}

static void a_function_with_a_jump_is_refused(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = unit_input(f, "x", HX_ROLE_SAMPLE, NO_EXTENTS);
    with_output(f, "y", kept(hx_semantic_custom(x, step_at_one, NULL, -1, 2)));
    assert_refused(!hx_front_create(f, 1e-3), HX_ERROR_STATE, "custom (operation 2): its share");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(products_are_balanced_and_shared),
        test_keeping(factors_move_into_their_neighbours),
        test_keeping(ranges_are_tight),
        test_keeping(an_input_keeps_its_declared_range),
        test_keeping(the_error_is_shared_by_sensitivity),
        test_keeping(shared_noise_adds_up_and_other_noise_averages_out),
        test_keeping(noise_must_not_leave_a_fitted_interval),
        test_keeping(what_cannot_be_met_is_refused_by_name),
        test_keeping(a_function_with_a_jump_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
