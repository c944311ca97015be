/* What a formula's operators and functions mean. */
#include "compile/parse/parser.h"
#include "semantic/front/formula.h"

#include <math.h>
#include <string.h>

/* ---- Sums ---- */

static hx_id over_rows(hx_formula_reader *f, hx_semantic_code code, hx_id x)
{
    if (hx_per_sample(hx_type_of(f->e.to, x))) {
        f->needs_table = f->options.max_rows > 0;
        return hx_formula_refuse(
            "this adds up rows, which makes the inputs a table; give the most rows that it "
            "may have with --max-rows");
    }
    if (!hx_formula_lead(f, x))
        return hx_formula_refuse(
            "the value is the same for all rows, so there is nothing to add up");
    return hx_emit_unary(&f->e, code, x, (hx_attribute[]){hx_integer(0)});
}

/* With no axis: over a vector's own axes, and over the rows of a single number. */
static hx_id add_up(hx_formula_reader *f, hx_semantic_code code, hx_id x, hx_id given)
{
    if (x == HX_NONE)
        return x;
    if (given == HX_ROWS_ARGUMENT || (given == HX_NONE && hx_formula_rank(f, x) == 0))
        return over_rows(f, code, x);
    if (given == HX_NONE && code == HX_SEM_CUMULATIVE_SUM && hx_formula_rank(f, x) > 1)
        return hx_formula_refuse("the value has several axes; give one, as in cumsum(x, 0)");
    hx_attribute axis;
    if (!hx_formula_axis(f, x, given, &axis))
        return HX_NONE;
    do
        x = hx_emit_unary(&f->e, code, x, &axis);
    while (x != HX_NONE && given == HX_NONE && code != HX_SEM_CUMULATIVE_SUM &&
           hx_formula_rank(f, x) > 0);
    return x;
}

static hx_id sum(const hx_formula_use *a)
{
    return add_up(a->f, a->code, a->arguments[0], hx_formula_optional(a, 1));
}

/* As the mean of squares about the mean, whose range is not negative. */
static hx_id variance(const hx_formula_use *a)
{
    hx_formula_reader *f = a->f;
    hx_id x = a->arguments[0], given = hx_formula_optional(a, 1),
          mean = add_up(f, HX_SEM_MEAN, x, given);
    hx_attribute axis;
    if (mean != HX_NONE && given < HX_ROWS_ARGUMENT && hx_formula_axis(f, x, given, &axis))
        mean = hx_formula_with_axis(f, mean, hx_formula_rank(f, x) - (size_t)-axis.integer, true);
    hx_id apart = hx_formula_combine(f, HX_SEM_SUBTRACT, x, mean, NULL);
    hx_id result =
        add_up(f, HX_SEM_MEAN, hx_formula_combine(f, HX_SEM_MULTIPLY, apart, apart, NULL), given);
    return strcmp(a->name, "var") == 0
               ? result
               : hx_emit_unary(a->e, HX_SEM_APPLY, result,
                               (hx_attribute[]){hx_integer(HX_FUNCTION_SQRT)});
}

static hx_id dot(const hx_formula_use *a)
{
    hx_id x = a->arguments[0], y = a->arguments[1];
    if (hx_formula_rank(a->f, x) == 0 && hx_formula_rank(a->f, y) == 0)
        return add_up(a->f, HX_SEM_SUM, hx_formula_combine(a->f, HX_SEM_MULTIPLY, x, y, NULL),
                      HX_NONE);
    if (hx_formula_rank(a->f, x) == 0 || hx_formula_rank(a->f, y) == 0)
        return hx_formula_refuse("one operand is a single number; multiply by it with *");
    return hx_formula_combine(a->f, HX_SEM_DOT, x, y, NULL);
}

/* Rows on the right make a stack of matrices, so vectors become matrices meanwhile. */
static hx_id matmul(const hx_formula_use *a)
{
    hx_formula_reader *f = a->f;
    hx_id x = a->arguments[0], y = a->arguments[1];
    size_t left = hx_formula_rank(f, x), right = hx_formula_rank(f, y);
    if (left == 0 || right == 0 || left + right == 2)
        return dot(a);
    if (!hx_formula_lead(f, y) && right <= 2)
        return hx_emit_binary(a->e, HX_SEM_MATMUL, x, y);
    x = left == 1 ? hx_formula_with_axis(f, x, 0, true) : x;
    hx_id product = hx_formula_combine(f, HX_SEM_MATMUL, x,
                                       right == 1 ? hx_formula_with_axis(f, y, 1, true) : y, NULL);
    if (product == HX_NONE || (left > 1 && right > 1))
        return product;
    return hx_formula_with_axis(f, product, hx_formula_rank(f, product) - (left == 1 ? 2 : 1),
                                false);
}

/* ---- Entry by entry ---- */

static hx_id arithmetic(const hx_formula_use *a)
{
    return a->count == 1
               ? hx_emit_unary(a->e, HX_SEM_NEGATE, a->arguments[0], NULL)
               : hx_formula_combine(a->f, a->code, a->arguments[0], a->arguments[1], NULL);
}

static hx_id apply(const hx_emitter *e, int function, hx_id x)
{
    return hx_emit_unary(e, HX_SEM_APPLY, x, (hx_attribute[]){hx_integer(function)});
}

static hx_id named(const hx_formula_use *a)
{
    return apply(a->e, hx_value_for(hx_function_names, a->name, strlen(a->name)), a->arguments[0]);
}

static hx_id power(const hx_formula_use *a)
{
    hx_id x = a->arguments[0], y = a->arguments[1];
    const hx_dense *base = hx_constant_of(a->e->to, x), *exponent = hx_constant_of(a->e->to, y);
    double n = exponent && exponent->shape.rank == 0 ? exponent->numbers[0] : NAN;
    if (n == floor(n) && fabs(n) <= INT32_MAX)
        return hx_emit_unary(a->e, HX_SEM_POWER, x, (hx_attribute[]){hx_integer((int64_t)n)});
    if (fabs(n) == 0.5)
        return apply(a->e, n > 0 ? HX_FUNCTION_SQRT : HX_FUNCTION_INVERSE_SQRT, x);
    if (base && base->shape.rank == 0 && base->numbers[0] > 0)
        return apply(a->e, HX_FUNCTION_EXP, hx_emit_affine(a->e, y, log(base->numbers[0]), 0));
    return hx_formula_refuse(
        "the exponent must be a whole number, 0.5 or -0.5, or else the base a positive number");
}

/* The least is the greatest of the negatives, negated. Each round halves the list. */
static hx_id extreme(const hx_formula_use *a)
{
    double sign = strcmp(a->name, "min") == 0 ? -1 : 1;
    HX_LOCAL hx_id *left = hx_allocate(a->count, sizeof *left);
    if (!left)
        return HX_NONE;
    for (size_t i = 0; i < a->count; i++)
        left[i] = hx_emit_affine(a->e, a->arguments[i], sign, 0);
    for (size_t apart = 1; apart < a->count; apart *= 2)
        for (size_t i = 0; i + apart < a->count; i += 2 * apart)
            left[i] = hx_formula_combine(a->f, HX_SEM_MAX, left[i], left[i + apart], NULL);
    return hx_emit_affine(a->e, left[0], sign, 0);
}

static hx_id compare(const hx_formula_use *a)
{
    size_t operands = a->code == HX_SEM_SIGN ? 1 : 2;
    hx_attribute gap = hx_real(a->f->options.gap);
    if (a->count > operands &&
        !hx_formula_number(a->f, a->arguments[operands], "the gap", &gap.real))
        return HX_NONE;
    if (a->count == operands && gap.real == 0)
        return hx_formula_refuse(
            "a comparison needs a gap, the least distance between different numbers that it "
            "compares; give --gap, or write %s",
            operands == 1 ? "sign(x, 0.01)" : "greater(a, b, 0.01)");
    if (operands == 1)
        return hx_emit_unary(a->e, HX_SEM_SIGN, a->arguments[0], &gap);
    /* Equal numbers are common in data, so the jump goes half a gap to one side of them. */
    bool is_less = *a->name == '<' || *a->name == 'l', takes_equals = a->name[1] == '=';
    if (!(gap.real > 0))
        return hx_formula_refuse("the gap is %g, and must be above 0", gap.real);
    gap.real /= 2;
    hx_id bar =
        hx_emit_affine(a->e, a->arguments[!is_less], 1, takes_equals ? -gap.real : gap.real);
    return hx_formula_combine(a->f, HX_SEM_GREATER, a->arguments[is_less], bar, &gap);
}

static hx_id within(const hx_formula_use *a)
{
    const hx_dense *low = hx_constant_of(a->e->to, a->arguments[1]);
    const hx_dense *high = hx_constant_of(a->e->to, a->arguments[2]);
    if (!low || !high)
        return hx_formula_refuse("the ends of the range must be constants");
    return hx_emit_unary(a->e, HX_SEM_ASSERT_RANGE, a->arguments[0],
                         (hx_attribute[]){hx_dense_attribute(low), hx_dense_attribute(high)});
}

static hx_id series(const hx_formula_use *a)
{
    const hx_dense *coefficients = hx_constant_of(a->e->to, a->arguments[1]);
    if (!coefficients)
        return hx_formula_refuse(
            "the coefficients must be a list of constants, such as [1, 0, 0.5]");
    hx_attribute attributes[] = {hx_dense_attribute(coefficients), hx_real(0), hx_real(0)};
    for (size_t i = 2; i < a->count; i++)
        if (!hx_formula_number(a->f, a->arguments[i], "an end of the interval",
                               &attributes[i - 1].real))
            return HX_NONE;
    return hx_emit_unary(a->e, a->code, a->arguments[0], attributes);
}

/* ---- The table ---- */

#define ANY 65536

static const struct function {
    const char *name;
    size_t least, most; /* arguments */
    hx_id (*apply)(const hx_formula_use *a);
    hx_semantic_code code;
} functions[] = {
    {"+", 2, 2, arithmetic, HX_SEM_ADD},
    {"-", 1, 2, arithmetic, HX_SEM_SUBTRACT},
    {"*", 2, 2, arithmetic, HX_SEM_MULTIPLY},
    {"/", 2, 2, arithmetic, HX_SEM_DIVIDE},
    {"^", 2, 2, power, HX_SEM_POWER},
    {"@", 2, 2, matmul, HX_SEM_MATMUL},
    {"<", 2, 2, compare, HX_SEM_GREATER},
    {"<=", 2, 2, compare, HX_SEM_GREATER},
    {">", 2, 2, compare, HX_SEM_GREATER},
    {">=", 2, 2, compare, HX_SEM_GREATER},
    {"[", 1, ANY, hx_formula_join, HX_SEM_CONCATENATE},
    {"broadcast", 2, HX_MAX_TENSOR_RANK, hx_formula_to_shape, HX_SEM_BROADCAST},
    {"chebyshev", 4, 4, series, HX_SEM_CHEBYSHEV},
    {"concatenate", 1, ANY, hx_formula_join, HX_SEM_CONCATENATE},
    {"cumsum", 1, 2, sum, HX_SEM_CUMULATIVE_SUM},
    {"dot", 2, 2, dot, HX_SEM_DOT},
    {"greater", 2, 3, compare, HX_SEM_GREATER},
    {"less", 2, 3, compare, HX_SEM_GREATER},
    {"matmul", 2, 2, matmul, HX_SEM_MATMUL},
    {"max", 2, ANY, extreme, HX_SEM_MAX},
    {"mean", 1, 2, sum, HX_SEM_MEAN},
    {"min", 2, ANY, extreme, HX_SEM_MAX},
    {"polynomial", 2, 2, series, HX_SEM_POLYNOMIAL},
    {"reshape", 1, HX_MAX_TENSOR_RANK, hx_formula_to_shape, HX_SEM_RESHAPE},
    {"roll", 2, 3, hx_formula_roll, HX_SEM_ROLL},
    {"sign", 1, 2, compare, HX_SEM_SIGN},
    {"std", 1, 2, variance, HX_SEM_MEAN},
    {"sum", 1, 2, sum, HX_SEM_SUM},
    {"var", 1, 2, variance, HX_SEM_MEAN},
    {"within", 3, 3, within, HX_SEM_ASSERT_RANGE},
};

static const struct function *find_function(const char *name)
{
    static const struct function any_named = {"", 1, 1, named, HX_SEM_APPLY};
    int function = hx_value_for(hx_function_names, name, strlen(name));
    if (function >= 0 && !hx_has_jump((hx_function)function))
        return &any_named;
    HX_AUTO hx_text *known = hx_text_create();
    for (size_t i = 0; i < HX_COUNT(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    for (hx_function other = HX_FUNCTION_EXP; hx_function_name(other); other++)
        if (!hx_has_jump(other))
            hx_print(known, " %s", hx_function_name(other));
    for (size_t i = 0; i < HX_COUNT(functions); i++)
        if (*functions[i].name >= 'a')
            hx_print(known, " %s", functions[i].name);
    return hx_fail_null(HX_ERROR_ARGUMENT, "there is no function \"%s\"; there are:%s", name,
                        hx_text_so_far(known));
}

hx_id hx_formula_call(hx_formula_reader *f, const char *name, const hx_id *arguments, size_t count)
{
    const struct function *function = find_function(name);
    if (!function)
        return HX_NONE;
    if (count < function->least || count > function->most)
        return hx_formula_refuse("%s takes at %s %zu arguments, not %zu", name,
                                 count < function->least ? "least" : "most",
                                 count < function->least ? function->least : function->most, count);
    for (size_t i = 0; i < count; i++)
        if (arguments[i] == HX_ROWS_ARGUMENT && function->apply != sum &&
            function->apply != variance)
            return hx_formula_refuse("only sum, mean, cumsum, var and std go over `rows`");
    return function->apply(&(hx_formula_use){f, &f->e, name, function->code, arguments, count});
}
