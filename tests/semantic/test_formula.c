/* What formulas mean, in the clear, and what they refuse. */
#include "formulas.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define EXACT 1e-12

static hx_values *evaluated(const hx_program *f, const hx_tensor *const *inputs, size_t count)
{
    return kept(hx_semantic_evaluate(f, inputs, count));
}

static void operators_and_functions(void **state)
{
    (void)state;
    const double a = 1.5, b = -0.25;
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"y = a + b * 2 - 1", a + b * 2 - 1},
        {"y = a - b - 1", a - b - 1},
        {"y = a / b / 2", a / b / 2},
        {"y = -a^2 + b", -(a * a) + b},
        {"y = a^-2 * b", b / (a * a)},
        {"y = b * a ** 2 ^ 3", b * pow(a, 8)},
        {"y = a^0 + b^1 + a^.5 + a^-0.5", 1 + b + sqrt(a) + 1 / sqrt(a)},
        {"y = 2^a * 10^(1/3) * b", pow(2, a) * cbrt(10) * b},
        {"y = (a + b) * +1.5e-1 - -1E+1", (a + b) * 0.15 + 10},
        {"y = (a > b) + 2 * (a < b) + 4 * (b <= 0) + 8 * (a + 1 >= 2 * 2)", 5},
        {"y = greater(a, b, 1) + 2 * less(a, b) + 4 * sign(b) + 8 * sign(a, 1.5)", 5},
        {"y = exp(a) + sigmoid(b) + tanh(a)", exp(a) + 1 / (1 + exp(-b)) + tanh(a)},
        {"y = gelu(a) + silu(b)", a * (1 + erf(a / sqrt(2))) / 2 + b / (1 + exp(-b))},
        {"y = inverse(b) + sqrt(a) - inverse_sqrt(a)", 1 / b + sqrt(a) - 1 / sqrt(a)},
        {"y = relu(a) + relu(b) + abs(b)", a - b},
        {"y = max(b, 0.5, a, 1, b) + 2 * min(a, b, 0)", a + 2 * b},
        {"y = polynomial(a, [1, 0, -2, 1/2]) * within(b, -1, 0)",
         (1 - 2 * a * a + a * a * a / 2) * b},
        {"y = chebyshev(a, [1, 2, 3], 0, 2) + b", 1 + 2 * 0.5 + 3 * (2 * 0.25 - 1) + b},
        {"let t = a * b; let u = t + t\r\n\n# a comment\ny = u * # goes on\n (t\n + 1);",
         2 * a * b * (a * b + 1)},
        {"y = dot([a, b], [2, 4]) + sum([a, b]) + [a, b][-1]", 3 * a + 6 * b},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hx_program *f =
            FORMULA(cases[i].text, VARIABLES(IN("a", 1, 2), IN("b", -1, -0.1)), .gap = 0.1);
        assert_output(evaluated(f, TENSORS(COLUMN(a), COLUMN(b))), 0, &cases[i].value, 1, EXACT);
        release_kept(NULL);
    }
}

/* Each sample is also tried as a row of a table, where the rows are an axis of every value. */
static void assert_of_vector(const char *expression, const double *expected, size_t count)
{
    for (int as_table = 0; as_table < 2; as_table++) {
        hx_text *text = kept(hx_text_create());
        hx_print(text, "y = %s; z = %s", expression, as_table ? "sum(k * v[0])" : "k * v[0]");
        hx_program *f = FORMULA(hx_text_chars(text), VARIABLES(VECTOR("v", 4, 0, 9), IN("k", 0, 9)),
                                .max_rows = 4);
        assert_output(evaluated(f, TENSORS(vectors(1, NUMBERS(1, 2, 3, 6)), COLUMN(2))), 0,
                      expected, count, EXACT);
    }
    release_kept(NULL);
}

static void vectors_and_matrices(void **state)
{
    (void)state;
    assert_of_vector("k * v + [1, 0, 0, 1]", NUMBERS(3, 4, 6, 13));
    assert_of_vector("k + [1, 2]", NUMBERS(3, 4));
    assert_of_vector("concatenate([7, k], [8, 9], v[:2], 5)", NUMBERS(7, 2, 8, 9, 1, 2, 5));
    assert_of_vector("roll(v, 1)", NUMBERS(6, 1, 2, 3));
    assert_of_vector("roll(reshape(v, 2, 2), 1, 0)", NUMBERS(3, 6, 1, 2));
    assert_of_vector("concatenate(v[1:3], k, v[::-2], v[-1:99], v[:-3])",
                     NUMBERS(2, 3, 2, 6, 2, 6, 1));
    assert_of_vector("reshape(v, 2, 2)[:, 1] + reshape(v, 2, 2)[1, 0]", NUMBERS(5, 9));
    assert_of_vector("broadcast(k, 2, 2) * broadcast(v[0:2], 2, 2)", NUMBERS(2, 4, 2, 4));
    assert_of_vector("[sum(v), mean(v), var(v), std(v), sum(reshape(v, 2, 2))]",
                     NUMBERS(12, 3, 3.5, sqrt(3.5), 12));
    assert_of_vector("[sum(reshape(v, 2, 2), 0), var(reshape(v, 2, 2), -1)]",
                     NUMBERS(4, 8, 0.25, 2.25));
    assert_of_vector("cumsum(v)", NUMBERS(1, 3, 6, 12));
    assert_of_vector("[v @ v, dot(v, [1, 0, 0, 1])]", NUMBERS(50, 7));
    assert_of_vector("[[1, 0, 0, 1], [0, 2, 0, 0]] @ v", NUMBERS(7, 4));
    assert_of_vector("v[:2] @ [[1, 2, 3], [4, 5, 6]]", NUMBERS(9, 12, 15));
    assert_of_vector("v[:2] @ reshape(v, 2, 2)", NUMBERS(7, 14));
    assert_of_vector("matmul(reshape(v, 2, 2), reshape(v, 2, 2))", NUMBERS(7, 14, 21, 42));
}

static void a_sum_over_rows_makes_a_table(void **state)
{
    (void)state;
    hx_program *f = FORMULA(
        "m = mean(x); d = x - m; s = var(x); c = cumsum(x); p = dot(x, x * w); u = sum(v, rows)",
        VARIABLES(IN("x", 0, 9), VECTOR("v", 2, 0, 9),
                  {.name = "w", .high = 3, .is_shared = true, .is_public = true}),
        .max_rows = 100);
    hx_tensor *w = kept(hx_tensor_create(HX_FLOAT64, &(double){2}, NO_EXTENTS));
    hx_values *outputs =
        evaluated(f, TENSORS(COLUMN(1, 2, 6), vectors(3, NUMBERS(1, 2, 3, 4, 5, 6)), w));
    assert_output(outputs, 0, NUMBERS(3), EXACT);
    assert_output(outputs, 1, NUMBERS(-2, -1, 3), EXACT);
    assert_output(outputs, 2, NUMBERS(14.0 / 3), EXACT);
    assert_output(outputs, 3, NUMBERS(1, 3, 9), EXACT);
    assert_output(outputs, 4, NUMBERS(82), EXACT);
    assert_output(outputs, 5, NUMBERS(9, 12), EXACT);
    const char *text = hx_text_chars(kept(hx_program_print(f)));
    assert_non_null(strstr(text, "!semantic.secret<100, table>"));
    assert_non_null(strstr(text, "columns = [\"x\"]"));
}

static void names_are_those_of_columns(void **state)
{
    (void)state;
    hx_program *f = FORMULA(
        "\"Größe \"\"netto\"\"\" = `body mass` / \"年齢\" + sepal.length * sum + let + rows",
        VARIABLES(IN("body mass", 0, 9), IN("年齢", 1, 9), IN("sepal.length", 0, 9),
                  IN("sum", 0, 9), IN("let", 0, 9), IN("rows", 0, 9)));
    assert_output(
        evaluated(f, TENSORS(COLUMN(6), COLUMN(2), COLUMN(4), COLUMN(5), COLUMN(1), COLUMN(2))), 0,
        NUMBERS(26), EXACT);
    hx_text *text = kept(hx_program_print(f));
    assert_non_null(strstr(hx_text_chars(text), "\"Gr\\C3\\B6\\C3\\9Fe \\22netto\\22\""));
    assert_string_equal(
        hx_text_chars(kept(hx_program_print(kept(hx_semantic_parse(hx_text_chars(text)))))),
        hx_text_chars(text));
}

static bool is_refused(const char *text)
{
    HX_AUTO hx_program *f = hx_semantic_formula(
        text, HX_FORMULA_OPTIONS(VARIABLES(IN("height", 1, 2), VECTOR("v", 3, 0, 1))));
    return !f;
}

static void errors_give_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "it has no output"},
        {"let t = height * v", "it has no output"},
        {"y = height", "\"v\" has a range, and the formula does not read it"},
        {"height * v", "line 1, column 8: expected `=`"},
        {"2 = v", "line 1, column 1: expected a name"},
        {"y = v +", "column 8: expected a number, a name or `(`, but the formula ends"},
        {"y = (v", "column 7: expected `)`"},
        {"y = v height", "column 7: expected an operator"},
        {"y = v == 1", "column 7: expected an operator"},
        {"y = v\n  z = heigth", "line 2, column 7: \"heigth\" has no range, and is not defined "
                                "above; did you mean \"height\"?"},
        {"\"é\" = v * w",
         "column 11: \"w\" has no range, and is not defined above; give it one with --range"},
        {"y = v; y = v", "column 8: \"y\" is defined already"},
        {"v = height", "\"v\" is a variable already"},
        {"y = 2v", "column 5: this is no finite number"},
        {"y = 1e999 * v", "no finite number"},
        {"y = 0x10 * v", "no finite number"},
        {"y = v * é", "column 9: outside quotes"},
        {"y = \"v", "column 5: the quote is not closed"},
        {"y = \"a\033[2J\"", "without control characters"},
        {"y = \"\xFF\"", "UTF-8"},
        {"y = log(v)", "column 5: there is no function \"log\"; there are: exp"},
        {"y = exp(v, v)", "exp takes at most 1 arguments, not 2"},
        {"y = max(v)", "max takes at least 2"},
        {"y = v ^ height", "column 7: the exponent must be"},
        {"y = v ^ 2000", "the exponent is 2000"},
        {"y = v > 0", "column 7: a comparison needs a gap"},
        {"y = sign(v, -1)", "the gap is -1"},
        {"y = greater(v, 0, 1) < 2 < 3", "needs a gap"},
        {"y = v[3]", "column 7: there is no entry 3 among 3"},
        {"y = v[0.5]", "an index must be a constant whole number"},
        {"y = v[2:1]", "the slice is empty"},
        {"y = v[::0]", "the slice is empty"},
        {"y = height[0]", "no axis left"},
        {"y = sum(v, 1)", "no axis 1"},
        {"y = roll(v, rows)", "only sum, mean"},
        {"y = mean(height)", "column 5: this adds up rows"},
        {"y = reshape(v, 2)", "[3] has 3 entries, and [2] has 2"},
        {"y = broadcast(v, 99999, 99999, 3)", "2^24"},
        {"y = within(v, 1, 0)", "the range [1, 0]"},
        {"y = chebyshev(v, [1, 2], 1, 1)", "the interval [1, 1] is empty"},
        {"y = polynomial(v, v)", "a list of constants"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hx_error_clear();
        if (!is_refused(cases[i][0]) || !strstr(hx_error_message(), cases[i][1]))
            fail_msg("%s gives: %s", cases[i][0], hx_error_message());
    }
    assert_refused(is_refused("y = v + [1, 2]"), HX_ERROR_STATE,
                   "column 7: add: shapes [3] and [2]");
    assert_refused(is_refused("y = v * (1 / 0)"), HX_ERROR_STATE,
                   "column 12: its constants give inf");
    assert_refused(is_refused("y = 3"), HX_ERROR_STATE, "\"y\" depends on no secret input");
    assert_refused(!hx_semantic_formula("y = 0 < x < 1",
                                        HX_FORMULA_OPTIONS(VARIABLES(IN("x", -1, 1)), .gap = 0.1)),
                   HX_ERROR_ARGUMENT, "column 11: comparisons do not chain");
    assert_refused(!hx_semantic_formula("y = x", HX_FORMULA_OPTIONS(VARIABLES(IN("x", 1, -1)))),
                   HX_ERROR_ARGUMENT, "(in \"x\")");
    assert_refused(
        !hx_semantic_formula("y = x", HX_FORMULA_OPTIONS(VARIABLES(IN("x", 0, 1), IN("x", 0, 1)))),
        HX_ERROR_ARGUMENT, "\"x\" already");
}

static const char *repeated(const char *part, size_t times, const char *end)
{
    hx_text *text = kept(hx_text_create());
    hx_print(text, "y = ");
    for (size_t i = 0; i < times; i++)
        hx_print(text, "%s", part);
    hx_print(text, "%s", end);
    return hx_text_chars(text);
}

static void nesting_is_bounded_and_length_is_not(void **state)
{
    (void)state;
    static const char *const openers[] = {"(", "-", "exp(", "[", "v[", "v^"};
    for (size_t i = 0; i < sizeof openers / sizeof *openers; i++)
        assert_refused(is_refused(repeated(openers[i], 100000, "v")), HX_ERROR_ARGUMENT,
                       "nested 100 deep");
    assert_refused(is_refused(repeated("v", 300, "")), HX_ERROR_ARGUMENT, "255 bytes");
    hx_program *f = FORMULA(repeated("x + ", 20000, "x"), VARIABLES(IN("x", 0, 2)));
    assert_output(evaluated(f, TENSORS(COLUMN(2))), 0, NUMBERS(40002), 0);
}

/* Whatever is made of the language's own pieces is read or refused, with a place. */
static void random_text_is_survived(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "x",          "v",    "x",    "v",     "1",        "0",          "2.5",     "-",
        "+",          "*",    "/",    "^",     "@",        "<",          ",",       ":",
        ";",          "\n",   "(",    ")",     ")",        "[",          "]",       "]",
        "\"",         "=",    " ",    "let ",  "rows",     "sum(",       "var(",    "cumsum(",
        "roll(",      "max(", "dot(", "sign(", "reshape(", "broadcast(", "within(", "concatenate(",
        "polynomial("};
    size_t accepted = 0;
    for (unsigned round = 0; round < 20000; round++) {
        HX_AUTO hx_text *text = hx_text_create();
        hx_print(text, "z = x * v; y = ");
        for (uint64_t left = 1 + random_below(7); left > 0; left--)
            hx_print(text, "%s", pieces[random_below(sizeof pieces / sizeof *pieces)]);
        hx_error_clear();
        HX_AUTO hx_program *f = hx_semantic_formula(
            hx_text_chars(text), HX_FORMULA_OPTIONS(VARIABLES(IN("x", 1, 2), VECTOR("v", 3, 0, 1)),
                                                    .max_rows = 5, .gap = 0.1));
        if (f ? hx_program_verify(f) != HX_OK
              : strncmp(hx_error_message(), "formula: line ", 14) != 0)
            fail_msg("%s gives: %s", hx_text_chars(text), hx_error_message());
        accepted += f != NULL;
    }
    assert_true(accepted > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(operators_and_functions),
        test_keeping(vectors_and_matrices),
        test_keeping(a_sum_over_rows_makes_a_table),
        test_keeping(names_are_those_of_columns),
        test_keeping(errors_give_their_place),
        test_keeping(nesting_is_bounded_and_length_is_not),
        test_keeping(random_text_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
