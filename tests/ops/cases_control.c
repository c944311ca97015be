/* The `control` dialect. Each body negates a ciphertext or keeps it. */
#include "conformance.h"

#include <string.h>

/* An example holds its count or condition in the first attribute, which the operation lacks. */
static hx_tensor *draw_scalar(const bench *b, const example *e, size_t operand)
{
    (void)b;
    return operand == 0 ? hx_tensor_create(HX_INT64, &e->attributes[0].integer, (size_t[]){0}, 0)
                        : NULL;
}

/* Its last input is the ciphertext. */
static hx_program *body_of(const bench *b, const hx_value *const *inputs, size_t count,
                           bool negates)
{
    hx_program *body = hx_program_create(b->p.params);
    assert_made(body);
    hx_id x = HX_NONE;
    for (size_t i = 0; i < count; i++)
        x = hx_add_input(body, &inputs[i]->state);
    assert_ok(hx_add_output(body, negates ? hx_apply(body, &hx_op_ckks_negate, &x, 1, NULL) : x));
    return body;
}

static hx_program *loop_body(const bench *b, const hx_value *const *operands)
{
    return body_of(b, operands, 2, true);
}

static hx_program *negating_branch(const bench *b, const hx_value *const *operands)
{
    return body_of(b, operands + 1, 1, true);
}

static hx_program *keeping_branch(const bench *b, const hx_value *const *operands)
{
    return body_of(b, operands + 1, 1, false);
}

static hx_program *function(const bench *b, const hx_value *const *operands)
{
    hx_program *body = body_of(b, operands, 1, true);
    body->name = hx_intern_text(&body->texts, "f", strlen("f"));
    return body;
}

static void loops(bench *b)
{
    for (int64_t trips = 3; trips >= 0; trips--)
        CHECK(b, .operands = {numbers(b, HX_INT64, 0), ciphertext(b, 1)},
              .attributes = {hx_integer(trips)}, .results = {ciphertext(b, 1)}, .draw = draw_scalar,
              .body = loop_body);
}

static void conditions(bench *b)
{
    for (int64_t condition = -1; condition <= 1; condition++)
        CHECK(b, .operands = {numbers(b, HX_INT64, 0), ciphertext(b, 1)},
              .attributes = {hx_integer(condition)}, .results = {ciphertext(b, 1)},
              .draw = draw_scalar, .body = negating_branch, .otherwise = keeping_branch);
}

static void expect_negated_if_odd(const entry *at, oracle_value *results)
{
    entry alone = *at;
    alone.count = 1;
    alone.x[0] = at->x[1];
    (at->e->attributes[0].integer % 2 != 0 ? expect_negation : expect_same)(&alone, results);
}

static void calls(bench *b)
{
    CHECK(b, .operands = {ciphertext(b, 1)}, .results = {ciphertext(b, 1)}, .body = function);
}

static void transfers(bench *b)
{
    CHECK(b, .operands = {ciphertext(b, 1)}, .attributes = {hx_word("cpu:portable")},
          .results = {ciphertext(b, 1)});
}

const conformance_case control_cases[] = {
    {&hx_op_control_for, loops, .expect = expect_negated_if_odd},
    {&hx_op_control_if, conditions, .expect = expect_negated_if_odd},
    {&hx_op_control_call, calls, .expect = expect_negation},
    {&hx_op_control_transfer, transfers, .expect = expect_same},
    {0},
};
