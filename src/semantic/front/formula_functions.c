/* What a formula's operators and functions mean. */
#include "compile/parse/parser.h"
#include "semantic/front/formula.h"

#include <math.h>
#include <string.h>

#define refuse(...) (hx_set_error(HX_ERROR_ARGUMENT, __VA_ARGS__), HX_NONE)

typedef struct application {
    hx_formula *f;
    const hx_emitter *e;
    const char *name;
    hx_semantic_code code;
    const hx_id *arguments;
    size_t count;
} application;

static const hx_state *type_of(const hx_formula *f, hx_id id)
{
    return hx_type_of(f->e.to, id);
}

/* 1 if a table's rows come before its own axes. */
static size_t lead_of(const hx_formula *f, hx_id id)
{
    return hx_has_rows(type_of(f, id));
}

static size_t rank_of(const hx_formula *f, hx_id id)
{
    return type_of(f, id)->batch.rank - lead_of(f, id);
}

static bool read_number(const hx_formula *f, hx_id id, const char *what, double *out)
{
    const hx_dense *dense = hx_constant_of(f->e.to, id);
    *out = dense ? dense->numbers[0] : 0;
    return (dense && dense->shape.rank == 0) ||
           hx_fail_false(HX_ERROR_ARGUMENT, "%s must be one constant number", what);
}

static bool read_integer(const hx_formula *f, hx_id id, const char *what, int64_t *out)
{
    double number;
    bool is_whole =
        read_number(f, id, what, &number) && number == floor(number) && fabs(number) <= INT32_MAX;
    *out = is_whole ? (int64_t)number : 0;
    return is_whole ||
           hx_fail_false(HX_ERROR_ARGUMENT, "%s must be a constant whole number below 2^31", what);
}

/* ---- Shapes ---- */

/* Puts an axis of 1 before own axis `axis`; or takes that axis away. */
static hx_id with_axis(hx_formula *f, hx_id x, size_t axis, bool adds)
{
    if (x == HX_NONE)
        return x;
    hx_batch old = type_of(f, x)->batch, shape = {0};
    if (adds && old.rank == HX_MAX_TENSOR_RANK)
        return refuse("a value may have %d axes", HX_MAX_TENSOR_RANK);
    axis += lead_of(f, x);
    for (size_t i = 0; i <= old.rank; i++) {
        if (adds && i == axis)
            shape.shape[shape.rank++] = 1;
        if (i < old.rank && (adds || i != axis))
            shape.shape[shape.rank++] = old.shape[i];
    }
    return hx_emit_reshape(&f->e, x, shape);
}

/* Broadcasting would otherwise line a table's rows up with an own axis of the other operand. */
static hx_id with_rank(hx_formula *f, hx_id x, size_t rank)
{
    while (x != HX_NONE && lead_of(f, x) && rank_of(f, x) < rank)
        x = with_axis(f, x, 0, true);
    return x;
}

static hx_id combine(hx_formula *f, hx_semantic_code code, hx_id a, hx_id b,
                     const hx_attribute *attributes)
{
    if (a == HX_NONE || b == HX_NONE)
        return HX_NONE;
    hx_id left = with_rank(f, a, rank_of(f, b));
    hx_id operands[] = {left, with_rank(f, b, rank_of(f, a))};
    return hx_emit(&f->e, &(hx_op){hx_semantic_ops[code], operands, 2, .attributes = attributes});
}

/* An own axis, as the operation counts it. */
static bool read_axis(const hx_formula *f, hx_id x, hx_id given, hx_attribute *out)
{
    int64_t axis = -1, rank = (int64_t)rank_of(f, x);
    if (given != HX_NONE && !read_integer(f, given, "the axis", &axis))
        return false;
    *out = hx_integer(axis < 0 ? axis : axis - rank);
    return (axis >= -rank && axis < rank) ||
           hx_fail_false(HX_ERROR_ARGUMENT, "the value has %d axes, and no axis %d", (int)rank,
                         (int)axis);
}

static hx_id optional(const application *a, size_t index)
{
    return index < a->count ? a->arguments[index] : HX_NONE;
}

static hx_id roll(const application *a)
{
    hx_attribute attributes[2] = {hx_integer(0), hx_integer(0)};
    return read_axis(a->f, a->arguments[0], optional(a, 2), &attributes[HX_SEM_AXIS]) &&
                   read_integer(a->f, a->arguments[1], "the shift",
                                &attributes[HX_SEM_SHIFT].integer)
               ? hx_emit_unary(a->e, HX_SEM_ROLL, a->arguments[0], attributes)
               : HX_NONE;
}

static hx_id to_shape(const application *a)
{
    hx_id x = a->code == HX_SEM_BROADCAST ? with_rank(a->f, a->arguments[0], a->count - 1)
                                          : a->arguments[0];
    if (x == HX_NONE)
        return x;
    hx_batch shape = hx_batch_of(type_of(a->f, x)->batch.shape, lead_of(a->f, x));
    for (size_t i = 1; i < a->count; i++) {
        int64_t extent;
        if (!read_integer(a->f, a->arguments[i], "an extent", &extent))
            return HX_NONE;
        if (extent < 1)
            return refuse("an extent must be 1 or more");
        shape.shape[shape.rank++] = (size_t)extent;
    }
    return hx_emit_unary(a->e, a->code, x,
                         (hx_attribute[]){hx_borrowed(&shape, sizeof shape), hx_integer(0)});
}

/* A list stacks its entries on a new first axis. `concatenate` joins them on their first. */
static hx_id join(const application *a)
{
    HX_LOCAL hx_id *parts = hx_allocate(a->count, sizeof *parts);
    for (size_t i = 0; parts && i < a->count; i++) {
        hx_id part = a->arguments[i];
        parts[i] =
            *a->name == '[' || rank_of(a->f, part) == 0 ? with_axis(a->f, part, 0, true) : part;
    }
    if (!parts || parts[0] == HX_NONE)
        return HX_NONE;
    hx_attribute axis = hx_integer((int64_t)lead_of(a->f, parts[0]));
    return hx_emit(a->e,
                   &(hx_op){&hx_op_semantic_concatenate, parts, a->count, .attributes = &axis});
}

static bool read_extent(const hx_formula *f, hx_id x, size_t axis, int64_t *extent)
{
    if (axis >= rank_of(f, x))
        return hx_fail_false(HX_ERROR_ARGUMENT, "the value has no axis left for this subscript");
    *extent = (int64_t)type_of(f, x)->batch.shape[lead_of(f, x) + axis];
    return true;
}

static hx_id take(hx_formula *f, hx_id x, size_t axis, int64_t start, int64_t count, int64_t step)
{
    return hx_emit_unary(&f->e, HX_SEM_SLICE, x,
                         (hx_attribute[]){hx_integer((int64_t)(lead_of(f, x) + axis)),
                                          hx_integer(start), hx_integer(count), hx_integer(step)});
}

hx_id hx_formula_index(hx_formula *f, hx_id x, size_t axis, hx_id index)
{
    int64_t extent, at;
    if (!read_extent(f, x, axis, &extent) || !read_integer(f, index, "an index", &at))
        return HX_NONE;
    if (at < -extent || at >= extent)
        return refuse("there is no entry %d among %d, which count from 0", (int)at, (int)extent);
    return with_axis(f, take(f, x, axis, at < 0 ? at + extent : at, 1, 1), axis, false);
}

/* As Python's. */
hx_id hx_formula_slice(hx_formula *f, hx_id x, size_t axis, const hx_id bounds[3])
{
    int64_t extent, step = 1;
    if (!read_extent(f, x, axis, &extent) ||
        (bounds[2] != HX_NONE && !read_integer(f, bounds[2], "a step", &step)))
        return HX_NONE;
    int64_t back = step < 0, ends[] = {back ? extent - 1 : 0, back ? -1 : extent};
    for (size_t i = 0; i < 2; i++) {
        if (bounds[i] == HX_NONE)
            continue;
        if (!read_integer(f, bounds[i], "a slice's end", &ends[i]))
            return HX_NONE;
        ends[i] += ends[i] < 0 ? extent : 0;
        ends[i] = HX_MAX(-back, HX_MIN(ends[i], extent - back));
    }
    int64_t count = step == 0 ? 0 : (ends[1] - ends[0] + step + (back ? 1 : -1)) / step;
    return count > 0 ? take(f, x, axis, ends[0], count, step) : refuse("the slice is empty");
}

/* ---- Sums ---- */

static hx_id over_rows(hx_formula *f, hx_semantic_code code, hx_id x)
{
    if (hx_per_sample(type_of(f, x))) {
        f->needs_table = f->options.max_rows > 0;
        return refuse(
            "this adds up rows, which makes the inputs a table; give the most rows that it "
            "may have (--max-rows; max_rows in C)");
    }
    if (!lead_of(f, x))
        return refuse("the value is the same for all rows, so there is nothing to add up");
    return hx_emit_unary(&f->e, code, x, (hx_attribute[]){hx_integer(0)});
}

/* With no axis: over a vector's own axes, and over the rows of a single number. */
static hx_id add_up(hx_formula *f, hx_semantic_code code, hx_id x, hx_id given)
{
    if (x == HX_NONE)
        return x;
    if (given == HX_ROWS_ARGUMENT || (given == HX_NONE && rank_of(f, x) == 0))
        return over_rows(f, code, x);
    if (given == HX_NONE && code == HX_SEM_CUMULATIVE_SUM && rank_of(f, x) > 1)
        return refuse("the value has several axes; give one, as in cumsum(x, 0)");
    hx_attribute axis;
    if (!read_axis(f, x, given, &axis))
        return HX_NONE;
    do
        x = hx_emit_unary(&f->e, code, x, &axis);
    while (x != HX_NONE && given == HX_NONE && code != HX_SEM_CUMULATIVE_SUM && rank_of(f, x) > 0);
    return x;
}

static hx_id sum(const application *a)
{
    return add_up(a->f, a->code, a->arguments[0], optional(a, 1));
}

/* As the mean of squares about the mean, whose range is not negative. */
static hx_id variance(const application *a)
{
    hx_formula *f = a->f;
    hx_id x = a->arguments[0], given = optional(a, 1), mean = add_up(f, HX_SEM_MEAN, x, given);
    hx_attribute axis;
    if (mean != HX_NONE && given < HX_ROWS_ARGUMENT && read_axis(f, x, given, &axis))
        mean = with_axis(f, mean, rank_of(f, x) - (size_t)-axis.integer, true);
    hx_id apart = combine(f, HX_SEM_SUBTRACT, x, mean, NULL);
    hx_id result = add_up(f, HX_SEM_MEAN, combine(f, HX_SEM_MULTIPLY, apart, apart, NULL), given);
    return strcmp(a->name, "var") == 0 ? result
                                       : hx_emit_unary(a->e, HX_SEM_APPLY, result,
                                                       (hx_attribute[]){hx_integer(HX_FN_SQRT)});
}

static hx_id dot(const application *a)
{
    hx_id x = a->arguments[0], y = a->arguments[1];
    if (rank_of(a->f, x) == 0 && rank_of(a->f, y) == 0)
        return add_up(a->f, HX_SEM_SUM, combine(a->f, HX_SEM_MULTIPLY, x, y, NULL), HX_NONE);
    if (rank_of(a->f, x) == 0 || rank_of(a->f, y) == 0)
        return refuse("one operand is a single number; multiply by it with *");
    return combine(a->f, HX_SEM_DOT, x, y, NULL);
}

/* Rows on the right make a stack of matrices, so vectors become matrices meanwhile. */
static hx_id matmul(const application *a)
{
    hx_formula *f = a->f;
    hx_id x = a->arguments[0], y = a->arguments[1];
    size_t left = rank_of(f, x), right = rank_of(f, y);
    if (left == 0 || right == 0 || left + right == 2)
        return dot(a);
    if (!lead_of(f, y) && right <= 2)
        return hx_emit_binary(a->e, HX_SEM_MATMUL, x, y);
    x = left == 1 ? with_axis(f, x, 0, true) : x;
    hx_id product = combine(f, HX_SEM_MATMUL, x, right == 1 ? with_axis(f, y, 1, true) : y, NULL);
    if (product == HX_NONE || (left > 1 && right > 1))
        return product;
    return with_axis(f, product, rank_of(f, product) - (left == 1 ? 2 : 1), false);
}

/* ---- Entry by entry ---- */

static hx_id arithmetic(const application *a)
{
    return a->count == 1 ? hx_emit_unary(a->e, HX_SEM_NEGATE, a->arguments[0], NULL)
                         : combine(a->f, a->code, a->arguments[0], a->arguments[1], NULL);
}

static hx_id apply(const hx_emitter *e, int function, hx_id x)
{
    return hx_emit_unary(e, HX_SEM_APPLY, x, (hx_attribute[]){hx_integer(function)});
}

static hx_id named(const application *a)
{
    return apply(a->e, hx_value_for(hx_semantic_function_names, a->name, strlen(a->name)),
                 a->arguments[0]);
}

static hx_id power(const application *a)
{
    hx_id x = a->arguments[0], y = a->arguments[1];
    const hx_dense *base = hx_constant_of(a->e->to, x), *exponent = hx_constant_of(a->e->to, y);
    double n = exponent && exponent->shape.rank == 0 ? exponent->numbers[0] : NAN;
    if (n == floor(n) && fabs(n) <= INT32_MAX)
        return hx_emit_unary(a->e, HX_SEM_POWER, x, (hx_attribute[]){hx_integer((int64_t)n)});
    if (fabs(n) == 0.5)
        return apply(a->e, n > 0 ? HX_FN_SQRT : HX_FN_INVERSE_SQRT, x);
    if (base && base->shape.rank == 0 && base->numbers[0] > 0)
        return apply(a->e, HX_FN_EXP, hx_emit_affine(a->e, y, log(base->numbers[0]), 0));
    return refuse(
        "the exponent must be a whole number, 0.5 or -0.5, or else the base a positive number");
}

/* The least is the greatest of the negatives, negated. Each round halves the list. */
static hx_id extreme(const application *a)
{
    double sign = strcmp(a->name, "min") == 0 ? -1 : 1;
    HX_LOCAL hx_id *left = hx_allocate(a->count, sizeof *left);
    if (!left)
        return HX_NONE;
    for (size_t i = 0; i < a->count; i++)
        left[i] = hx_emit_affine(a->e, a->arguments[i], sign, 0);
    for (size_t apart = 1; apart < a->count; apart *= 2)
        for (size_t i = 0; i + apart < a->count; i += 2 * apart)
            left[i] = combine(a->f, HX_SEM_MAX, left[i], left[i + apart], NULL);
    return hx_emit_affine(a->e, left[0], sign, 0);
}

static hx_id compare(const application *a)
{
    size_t operands = a->code == HX_SEM_SIGN ? 1 : 2;
    hx_attribute gap = hx_real(a->f->options.gap);
    if (a->count > operands && !read_number(a->f, a->arguments[operands], "the gap", &gap.real))
        return HX_NONE;
    if (a->count == operands && gap.real == 0)
        return refuse("a comparison needs a gap, the least distance between the numbers that it "
                      "compares; write %s, or give one for the whole formula (--gap)",
                      operands == 1 ? "sign(x, 0.01)" : "greater(a, b, 0.01)");
    if (operands == 1)
        return hx_emit_unary(a->e, HX_SEM_SIGN, a->arguments[0], &gap);
    bool is_less = *a->name == '<' || *a->name == 'l';
    return combine(a->f, HX_SEM_GREATER, a->arguments[is_less], a->arguments[!is_less], &gap);
}

static hx_id within(const application *a)
{
    const hx_dense *low = hx_constant_of(a->e->to, a->arguments[1]);
    const hx_dense *high = hx_constant_of(a->e->to, a->arguments[2]);
    if (!low || !high)
        return refuse("the ends of the range must be constants");
    return hx_emit_unary(a->e, HX_SEM_ASSERT_RANGE, a->arguments[0],
                         (hx_attribute[]){hx_dense_attribute(low), hx_dense_attribute(high)});
}

static hx_id series(const application *a)
{
    const hx_dense *coefficients = hx_constant_of(a->e->to, a->arguments[1]);
    if (!coefficients)
        return refuse("the coefficients must be a list of constants, such as [1, 0, 0.5]");
    hx_attribute attributes[] = {hx_dense_attribute(coefficients), hx_real(0), hx_real(0)};
    for (size_t i = 2; i < a->count; i++)
        if (!read_number(a->f, a->arguments[i], "an end of the interval", &attributes[i - 1].real))
            return HX_NONE;
    return hx_emit_unary(a->e, a->code, a->arguments[0], attributes);
}

/* ---- The table ---- */

#define ANY 65536

static const struct function {
    const char *name;
    size_t least, most; /* arguments */
    hx_id (*apply)(const application *a);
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
    {"[", 1, ANY, join, HX_SEM_CONCATENATE},
    {"broadcast", 2, HX_MAX_TENSOR_RANK, to_shape, HX_SEM_BROADCAST},
    {"chebyshev", 4, 4, series, HX_SEM_CHEBYSHEV},
    {"concatenate", 1, ANY, join, HX_SEM_CONCATENATE},
    {"cumsum", 1, 2, sum, HX_SEM_CUMULATIVE_SUM},
    {"dot", 2, 2, dot, HX_SEM_DOT},
    {"greater", 2, 3, compare, HX_SEM_GREATER},
    {"less", 2, 3, compare, HX_SEM_GREATER},
    {"matmul", 2, 2, matmul, HX_SEM_MATMUL},
    {"max", 2, ANY, extreme, HX_SEM_MAX},
    {"mean", 1, 2, sum, HX_SEM_MEAN},
    {"min", 2, ANY, extreme, HX_SEM_MAX},
    {"polynomial", 2, 2, series, HX_SEM_POLYNOMIAL},
    {"reshape", 1, HX_MAX_TENSOR_RANK, to_shape, HX_SEM_RESHAPE},
    {"roll", 2, 3, roll, HX_SEM_ROLL},
    {"sign", 1, 2, compare, HX_SEM_SIGN},
    {"std", 1, 2, variance, HX_SEM_MEAN},
    {"sum", 1, 2, sum, HX_SEM_SUM},
    {"var", 1, 2, variance, HX_SEM_MEAN},
    {"within", 3, 3, within, HX_SEM_ASSERT_RANGE},
};

static const struct function *find_function(const char *name)
{
    static const struct function any_named = {"", 1, 1, named, HX_SEM_APPLY};
    if (hx_value_for(hx_semantic_function_names, name, strlen(name)) >= 0)
        return &any_named;
    HX_AUTO hx_text *known = hx_text_create();
    for (size_t i = 0; i < HX_COUNT(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    for (const char *const *other = hx_semantic_function_names; *other; other++)
        hx_print(known, " %s", *other);
    for (size_t i = 0; i < HX_COUNT(functions); i++)
        if (*functions[i].name >= 'a')
            hx_print(known, " %s", functions[i].name);
    return hx_fail_null(HX_ERROR_ARGUMENT, "there is no function \"%s\"; there are:%s", name,
                        hx_text_so_far(known));
}

hx_id hx_formula_call(hx_formula *f, const char *name, const hx_id *arguments, size_t count)
{
    const struct function *function = find_function(name);
    if (!function)
        return HX_NONE;
    if (count < function->least || count > function->most)
        return refuse("%s takes at %s %zu arguments, not %zu", name,
                      count < function->least ? "least" : "most",
                      count < function->least ? function->least : function->most, count);
    for (size_t i = 0; i < count; i++)
        if (arguments[i] == HX_ROWS_ARGUMENT && function->apply != sum &&
            function->apply != variance)
            return refuse("only sum, mean, cumsum, var and std go over `rows`");
    return function->apply(&(application){f, &f->e, name, function->code, arguments, count});
}
