/* The `tensor` dialect, against complex doubles. The numbers are whole and small, so that every
 * dtype is exact; tests/engine/test_tensors.c has rounding and overflow. */
#include "conformance.h"

#include "device/tensor.h"

#include <complex.h>

#define LENGTH 7

static const hx_dtype dtypes[] = {HX_FLOAT32, HX_FLOAT64, HX_INT64, HX_COMPLEX128};
#define REAL_DTYPES 3

static hx_tensor *draw_numbers(const bench *b, const example *e, size_t operand)
{
    (void)b;
    const hx_state *state = &e->operands[operand];
    float narrow[LENGTH];
    int64_t integers[LENGTH];
    double wide[2 * LENGTH];
    for (size_t i = 0; i < HX_COUNT(wide); i++)
        wide[i] = (double)random_below(7) - 3;
    for (size_t i = 0; i < LENGTH; i++) {
        narrow[i] = (float)wide[i];
        integers[i] = (int64_t)wide[i];
    }
    const void *by_dtype[] = {
        [HX_FLOAT32] = narrow, [HX_FLOAT64] = wide, [HX_INT64] = integers, [HX_COMPLEX128] = wide};
    return hx_tensor_create(state->dtype, by_dtype[state->dtype], state->batch.shape,
                            state->batch.rank);
}

/* A scalar, or a row of one, repeats. */
static double complex number_of(const hx_tensor *row, size_t i)
{
    i = row->rank == 0 ? 0 : i % row->shape[0] * row->strides[0];
    return row->dtype == HX_FLOAT32   ? ((const float *)row->data)[i]
           : row->dtype == HX_FLOAT64 ? ((const double *)row->data)[i]
           : row->dtype == HX_INT64   ? (double)((const int64_t *)row->data)[i]
                                      : ((const double complex *)row->data)[i];
}

static void unary(bench *b, int64_t attribute)
{
    for (size_t i = 0; i < HX_COUNT(dtypes); i++) {
        hx_state row = numbers(b, dtypes[i], LENGTH);
        CHECK(b, .operands = {row}, .attributes = {hx_integer(attribute)}, .results = {row},
              .draw = draw_numbers);
    }
}

static void negations(bench *b)
{
    unary(b, 0);
}

static void rolls(bench *b)
{
    const int64_t shifts[] = {2, 0, -1, LENGTH + 3, INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < HX_COUNT(shifts); i++)
        unary(b, shifts[i]);
}

static void pairs(bench *b)
{
    for (size_t i = 0; i < HX_COUNT(dtypes); i++) {
        hx_state row = numbers(b, dtypes[i], LENGTH);
        CHECK(b, .operands = {row, row}, .results = {row}, .draw = draw_numbers);
        CHECK(b, .operands = {row, numbers(b, dtypes[i], 1)}, .results = {row},
              .draw = draw_numbers);
        CHECK(b, .operands = {numbers(b, dtypes[i], 0), row}, .results = {row},
              .draw = draw_numbers);
    }
}

static void comparisons(bench *b)
{
    for (size_t i = 0; i < REAL_DTYPES; i++) {
        hx_state row = numbers(b, dtypes[i], LENGTH);
        for (int64_t relation = HX_EQUAL; relation <= HX_GREATER_OR_EQUAL; relation++)
            CHECK(b, .operands = {row, row}, .attributes = {hx_integer(relation)},
                  .results = {numbers(b, HX_INT64, LENGTH)}, .draw = draw_numbers);
    }
}

static void conversions(bench *b)
{
    for (size_t from = 0; from < REAL_DTYPES; from++)
        for (size_t to = 0; dtypes[to] != HX_INT64; to++)
            CHECK(b, .operands = {numbers(b, dtypes[from], LENGTH)},
                  .attributes = {hx_integer(dtypes[to])},
                  .results = {numbers(b, dtypes[to], LENGTH)}, .draw = draw_numbers);
}

static void constants(bench *b)
{
    for (size_t i = 0; dtypes[i] != HX_INT64; i++)
        CHECK(b, .attributes = {hx_integer(dtypes[i]), hx_real(-2.5)},
              .results = {numbers(b, dtypes[i], 0)});
}

static void integers(bench *b)
{
    CHECK(b, .attributes = {hx_integer(-5)}, .results = {numbers(b, HX_INT64, 0)});
}

static bool related(int64_t relation, double x, double y)
{
    return (bool[]){x == y, x != y, (x < y), x <= y, (x > y), x >= y}[relation];
}

static double complex expected_at(const entry *at, size_t i)
{
    const hx_op_def *def = at->b->of->def;
    int64_t attribute = at->e->attributes[0].integer;
    if (at->count == 0)
        return def == &hx_op_tensor_integer ? (double)attribute
                                            : at->e->attributes[HX_CONSTANT_VALUE].real;
    if (def == &hx_op_tensor_roll)
        return number_of(at->words[0], (size_t)((int64_t)i + LENGTH - attribute % LENGTH));
    double complex x = number_of(at->words[0], i), y = number_of(at->words[at->count - 1], i);
    return def == &hx_op_tensor_add        ? x + y
           : def == &hx_op_tensor_subtract ? x - y
           : def == &hx_op_tensor_multiply ? x * y
           : def == &hx_op_tensor_negate   ? -x
           : def == &hx_op_tensor_compare  ? related(attribute, creal(x), creal(y))
                                           : x;
}

static void judge_numbers(const entry *at, const hx_tensor *found)
{
    assert_int_equal(found->dtype, at->e->results[0].dtype);
    for (size_t i = 0; i < LENGTH; i++)
        assert_true(number_of(found, i) == expected_at(at, i));
}

const conformance_case tensor_cases[] = {
    {&hx_op_tensor_constant, constants, .judge = judge_numbers},
    {&hx_op_tensor_integer, integers, .judge = judge_numbers},
    {&hx_op_tensor_add, pairs, .judge = judge_numbers},
    {&hx_op_tensor_subtract, pairs, .judge = judge_numbers},
    {&hx_op_tensor_multiply, pairs, .judge = judge_numbers},
    {&hx_op_tensor_negate, negations, .judge = judge_numbers},
    {&hx_op_tensor_compare, comparisons, .judge = judge_numbers},
    {&hx_op_tensor_convert, conversions, .judge = judge_numbers},
    {&hx_op_tensor_roll, rolls, .judge = judge_numbers},
    {0},
};
