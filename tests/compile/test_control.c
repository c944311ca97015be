/* Loops, conditions and functions: recorded, they give the words of the same C code run eagerly. */
#include "support/circuits.h"
#include "support/ir.h"

#include "ir/program.h"

static party p;
static hx_value *x, *y, *plain;

/* The first input is a host scalar, which takes each value up to `most` in one Program. */
static hx_program *check_counts(hx_circuit *function, int64_t most)
{
    HX_AUTO hx_value *example = hx_integer_scalar(p.params, 1);
    hx_program *program = capture_circuit(&p, function, NULL, VALUES(example, x, y));
    assert_made(program);
    for (int64_t n = 0; n <= most; n++) {
        HX_AUTO hx_value *scalar = hx_integer_scalar(p.params, n);
        assert_runs_as(&p, program, function, NULL, VALUES(scalar, x, y));
    }
    hx_release(reparsed(p.engine, program));
    return program;
}

static const hx_state *output_type(const hx_program *program, size_t index)
{
    return hx_type_of(program, program->outputs.items[index]);
}

/* Uses a key, a constant and, as its context, a value from outside. */
static CIRCUIT(shift_and_add)
{
    HX_AUTO hx_value *shifted = hx_rotate(engine, in[count - 1], LEFT_STEP, keys);
    HX_AUTO hx_value *sum = hx_add_plain(engine, shifted, plain);
    return only(hx_add(engine, sum, context));
}

static CIRCUIT(simple_loop)
{
    return hx_for(engine, in[0], &in[1], 1, keys, shift_and_add, (void *)in[2]);
}

static void a_loop_is_its_body_repeated(void **state)
{
    (void)state;
    HX_AUTO hx_value *expected = hx_retain(x);
    for (int64_t n = 0; n < 3; n++) {
        HX_AUTO hx_value *trips = hx_integer_scalar(p.params, n);
        HX_AUTO hx_value *looped =
            first_of(simple_loop(p.engine, p.keys, VALUES(trips, x, y), NULL));
        assert_true(same_value(looped, expected));
        advance(&expected, first_of(shift_and_add(p.engine, p.keys, VALUES(expected), y)));
    }
    HX_AUTO hx_program *program = check_counts(simple_loop, 3);
    assert_int_equal(program->ops.count, 1);
    assert_int_equal(program->ops.items[0].operand_count, 5);
    assert_int_equal(output_type(program, 0)->unknown, 0);
}

static CIRCUIT(add_index)
{
    HX_AUTO hx_value *total = hx_tensor_add(engine, in[1], in[0]);
    HX_AUTO hx_value *next = first_of(shift_and_add(engine, keys, in, count, context));
    return hx_values_of(VALUES(total, next));
}

static CIRCUIT(inner_loop)
{
    return hx_for(engine, in[0], &in[1], 2, keys, add_index, context);
}

static CIRCUIT(triangle)
{
    HX_AUTO hx_value *zero = hx_integer_scalar(p.params, 0);
    return hx_for(engine, in[0], VALUES(zero, in[1]), keys, inner_loop, (void *)in[2]);
}

static void nested_loops_count_from_zero(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = check_counts(triangle, 4);
    assert_int_equal(count_operations(program, "control.for"), 2);
    HX_AUTO hx_value *five = hx_integer_scalar(p.params, 5);
    HX_AUTO hx_value *total = first_of(triangle(p.engine, p.keys, VALUES(five, x, y), NULL));
    HX_AUTO hx_value *expected = hx_integer_scalar(p.params, 1 + 3 + 6);
    assert_true(same_value(total, expected));
}

static CIRCUIT(square)
{
    HX_AUTO hx_value *product = hx_square(engine, in[count - 1]);
    HX_AUTO hx_value *linear = hx_relinearize(engine, product, keys);
    HX_AUTO hx_value *lower = hx_rescale(engine, linear);
    return only(hx_add_scalar(engine, lower, 0.25));
}

static CIRCUIT(repeated_squares)
{
    HX_AUTO hx_value *power = first_of(hx_for(engine, in[0], &in[1], 1, keys, square, NULL));
    return only(hx_rotate(engine, power, RIGHT_STEP, keys));
}

static void a_loop_that_changes_depth_forgets_it(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = check_counts(repeated_squares, p.last_depth);
    assert_int_equal(output_type(program, 0)->unknown, HX_UNKNOWN_DEPTH);
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    HX_AUTO hx_value *too_many = hx_integer_scalar(p.params, p.last_depth + 1);
    assert_refused(!run_plan(&p, plan, VALUES(too_many, x, y)), HX_ERROR_STATE, "depth");
}

static void written_loops_must_fit_their_types(void **state)
{
    (void)state;
    assert_refused(
        !try_ir(p.engine,
                PROGRAM("^bb0(%n: tensor<i64>, %x: !fresh): %y = 'control.for'(%n, %x) ({"
                        "^bb0(%i: tensor<i64>, %a: !fresh): %b = 'ckks.to_depth'(%a) "
                        "{depth = 1, scale = 0.0} 'heliox.yield'(%b) }) 'heliox.yield'(%y)")),
        HX_ERROR_STATE, "make the facts that change unknown");
}

static void counts_are_host_scalars_and_not_negative(void **state)
{
    (void)state;
    HX_AUTO hx_value *negative = hx_integer_scalar(p.params, -1);
    HX_AUTO hx_value *real = hx_real_scalar(p.params, HX_FLOAT64, 2);
    HX_AUTO hx_program *program = capture_circuit(&p, simple_loop, NULL, VALUES(negative, x, y));
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    assert_refused(!run_plan(&p, plan, VALUES(negative, x, y)), HX_ERROR_ARGUMENT, "count is -1");
    assert_refused(!simple_loop(p.engine, p.keys, VALUES(negative, x, y), NULL), HX_ERROR_ARGUMENT,
                   "count is -1");
    assert_refused(!simple_loop(p.engine, p.keys, VALUES(negative, symbol, y), NULL),
                   HX_ERROR_ARGUMENT, "count is -1");
    assert_refused(!simple_loop(p.engine, p.keys, VALUES(real, x, y), NULL), HX_ERROR_STATE,
                   "host scalar");
    assert_refused(!capture_circuit(&p, simple_loop, NULL, VALUES(real, x, y)), HX_ERROR_STATE,
                   "host scalar");
}

static CIRCUIT(branch_on_two)
{
    HX_AUTO hx_value *two = hx_integer_scalar(p.params, 2);
    HX_AUTO hx_value *small = hx_tensor_compare(engine, in[0], HX_LESS, two);
    return hx_if(engine, small, &in[1], 1, keys, shift_and_add, square, (void *)in[2]);
}

static void a_condition_takes_one_branch(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = check_counts(branch_on_two, 2);
    assert_int_equal(count_operations(program, "control.if"), 1);
    assert_int_equal(output_type(program, 0)->unknown, HX_UNKNOWN_DEPTH);
    for (int64_t n = 1; n <= 2; n++) {
        HX_AUTO hx_value *scalar = hx_integer_scalar(p.params, n);
        HX_AUTO hx_value *result =
            first_of(branch_on_two(p.engine, p.keys, VALUES(scalar, x, y), NULL));
        assert_int_equal(hx_value_depth(result), n - 1);
    }
}

static CIRCUIT(give_context)
{
    return hx_values_of(VALUES(context));
}

static CIRCUIT(give_all)
{
    return hx_values_of(in, count);
}

static CIRCUIT(keep_symbol)
{
    *(hx_value **)context = hx_retain(in[0]);
    return hx_values_of(in, count);
}

static void bodies_that_do_not_fit(void **state)
{
    (void)state;
    hx_engine *engine = p.engine;
    HX_AUTO hx_program *program = hx_program_create(p.params), *other = hx_program_create(p.params);
    HX_AUTO hx_value *one = hx_integer_scalar(p.params, 1), *n = hx_program_input(program, one);
    HX_AUTO hx_value *a = hx_program_input(program, x), *stranger = hx_program_input(other, x);
    HX_AUTO hx_value *decrypted = hx_decrypt(engine, x, p.secret);
    assert_refused(!hx_for(engine, one, VALUES(x), p.keys, give_all, NULL), HX_ERROR_STATE,
                   "gives 2 values");
    assert_refused(!hx_for(engine, n, VALUES(a), p.keys, give_all, NULL), HX_ERROR_STATE,
                   "gives 2 values");
    assert_refused(!hx_for(engine, n, VALUES(a), p.keys, give_context, plain), HX_ERROR_STATE,
                   "leaves it as");
    assert_refused(!hx_for(engine, n, VALUES(a), p.keys, give_context, stranger), HX_ERROR_STATE,
                   "another Program");
    assert_refused(!hx_for(engine, n, VALUES(plain), p.keys, give_context, decrypted),
                   HX_ERROR_SECURITY, "secret");
    assert_refused(!hx_if(engine, n, VALUES(a), p.keys, give_all, give_context, plain),
                   HX_ERROR_STATE, "from the other");
    assert_refused(!hx_if(engine, n, VALUES(a, a), p.keys, give_all, give_context, a),
                   HX_ERROR_STATE, "2 and 1 values");
    assert_refused(!hx_call_function(engine, "a b", VALUES(a), p.keys, give_all, NULL),
                   HX_ERROR_ARGUMENT, "no name");
    assert_int_equal(program->ops.count + program->materials.count, 0);

    HX_AUTO hx_value *escaped = NULL;
    HX_AUTO hx_values *called =
        hx_call_function(engine, "f", VALUES(a), p.keys, keep_symbol, &escaped);
    assert_made(called);
    assert_refused(!hx_negate(engine, escaped), HX_ERROR_STATE, "has ended");
}

static CIRCUIT(wasteful)
{
    HX_AUTO hx_value *unused = hx_negate(engine, in[0]);
    return shift_and_add(engine, keys, in, count, context);
}

static CIRCUIT(call_in_a_loop)
{
    return hx_call_function(engine, "step", &in[1], 1, keys, wasteful, context);
}

static CIRCUIT(three_calls)
{
    HX_AUTO hx_value *a =
        first_of(hx_call_function(engine, "step", &in[1], 1, keys, wasteful, (void *)in[2]));
    HX_AUTO hx_value *b = first_of(hx_for(engine, in[0], VALUES(a), keys, call_in_a_loop, y));
    return hx_call_function(engine, "step", VALUES(b), keys, square, NULL);
}

static void like_calls_share_a_body_that_passes_see_once(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = check_counts(three_calls, 2);
    assert_int_equal(count_operations(program, "control.call"), 3);
    assert_int_equal(count_operations(program, "heliox.function"), 2);
    assert_int_equal(count_operations(program, "ckks.negate"), 1);
    HX_AUTO hx_program *after =
        hx_program_transform(p.engine, program, "eliminate-dead,merge-rescale");
    assert_made(after);
    assert_int_equal(count_operations(after, "ckks.negate"), 0);
    assert_int_equal(count_operations(after, "ckks.relinearize_rescale"), 1);
    assert_ptr_equal(after->ops.items[0].regions[0],
                     after->ops.items[1].regions[0]->ops.items[0].regions[0]);
}

/* Its operand is from outside, and yet each trip must draw afresh. */
static CIRCUIT(encrypt_context)
{
    HX_AUTO hx_value *fresh = hx_encrypt(engine, context, p.public_key);
    return hx_values_of(VALUES(fresh, in[1]));
}

static CIRCUIT(two_encryptions)
{
    return hx_for(engine, in[0], VALUES(x, x), keys, encrypt_context, (void *)in[1]);
}

static CIRCUIT(unread_loops)
{
    HX_AUTO hx_values *pure = simple_loop(engine, keys, VALUES(in[0], x, y), NULL);
    HX_AUTO hx_values *random = two_encryptions(engine, keys, in, count, NULL);
    return hx_values_of(in, 1);
}

static void effects_follow_from_the_bodies(void **state)
{
    (void)state;
    HX_AUTO hx_value *two = hx_integer_scalar(p.params, 2);
    HX_AUTO hx_program *program = capture_circuit(&p, two_encryptions, NULL, VALUES(two, plain));
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    HX_AUTO hx_values *both = run_plan(&p, plan, VALUES(two, plain));
    assert_made(both);
    assert_int_not_equal(value_digest(both->items[0]), value_digest(both->items[1]));

    HX_AUTO hx_program *unread = capture_circuit(&p, unread_loops, NULL, VALUES(two, plain));
    HX_AUTO hx_program *left = hx_program_transform(p.engine, unread, "eliminate-dead");
    assert_made(left);
    assert_int_equal(left->ops.count, 1);
    assert_int_equal(hx_op_effects(&left->ops.items[0]), HX_RANDOM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_its_body_repeated),
        cmocka_unit_test(nested_loops_count_from_zero),
        cmocka_unit_test(a_loop_that_changes_depth_forgets_it),
        cmocka_unit_test(written_loops_must_fit_their_types),
        cmocka_unit_test(counts_are_host_scalars_and_not_negative),
        cmocka_unit_test(a_condition_takes_one_branch),
        cmocka_unit_test(bodies_that_do_not_fit),
        cmocka_unit_test(like_calls_share_a_body_that_passes_see_once),
        cmocka_unit_test(effects_follow_from_the_bodies),
    };
    p = party_of_config(&exchanging_32);
    x = random_ciphertext(&p, 0, SINGLE);
    y = random_ciphertext(&p, 0, SINGLE);
    plain = random_plaintext(&p, 0, SINGLE);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hx_release(x);
    hx_release(y);
    hx_release(plain);
    party_free(&p);
    return failures;
}
