/* Fails each allocation of a call in turn. The linker sends the library's allocations here. */
#include "support/functions.h"
#include "support/party.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The allocation that brings this to zero fails. */
static atomic_long countdown;

static bool fails_now(void)
{
    return atomic_fetch_sub(&countdown, 1) == 1;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes), *__wrap_realloc(void *memory, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    return fails_now() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails_now() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    return fails_now() ? NULL : __real_realloc(memory, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static party own;
static hx_value *x;

static hx_value *multiply(hx_engine *engine)
{
    return hx_multiply_relinearize_rescale(engine, x, x, own.keys);
}

static hx_value *rotate(hx_engine *engine)
{
    return hx_rotate(engine, x, RIGHT_STEP, own.keys);
}

static hx_value *sum_rotations(hx_engine *engine)
{
    return hx_sum_rotations(engine, (const hx_value *[]){x, x}, (int[]){LEFT_STEP, RIGHT_STEP}, 2,
                            own.keys);
}

static hx_value *decode_and_encode(hx_engine *engine)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(engine, x, own.secret);
    HX_AUTO hx_tensor *slots = hx_decode(engine, plaintext);
    return hx_encode(engine, slots, HX_ENCODE_OPTIONS());
}

static hx_value *compile_and_run(hx_engine *engine)
{
    HX_AUTO hx_program *program = hx_program_create(own.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *output = hx_rotate(engine, input, LEFT_STEP, own.keys);
    HX_AUTO hx_plan *plan = hx_compile(engine, hx_program_output(program, output));
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    HX_AUTO hx_values *outputs = hx_run(runner, (const hx_value *[]){x}, 1, own.keys);
    return hx_retain(hx_values_at(outputs, 0));
}

static hx_value *hoist_twice(hx_engine *engine)
{
    const double values[] = {1, 2};
    const hx_diagonal diagonals[] = {{.values = values, .length = 1},
                                     {.step = LEFT_STEP, .values = values, .length = 2}};
    HX_AUTO hx_linear_transform *transform =
        hx_transform_from_diagonals(diagonals, 2, 4, HX_TRANSFORM_OPTIONS(.double_hoisting = true));
    HX_AUTO hx_encoded_transform *encoded =
        hx_transform_encode(engine, transform, HX_TRANSFORM_ENCODING(.depth = hx_value_depth(x)));
    return hx_apply_transform(engine, x, encoded, own.keys);
}

static hx_value *fit_and_apply(hx_engine *engine)
{
    HX_AUTO hx_approximation *line =
        hx_approximate(HX_FUNCTION_TANH, HX_FIT_OPTIONS(.low = -1, .high = 1, .max_error = 0.1));
    return hx_apply_approximation(engine, x, line, 0, own.keys);
}

static hx_value *replay_and_profile(hx_engine *engine)
{
    HX_AUTO hx_program *program = hx_program_create(own.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *sum = hx_add(engine, input, input);
    HX_AUTO hx_value *output = hx_add(engine, sum, input);
    HX_AUTO hx_plan *plan = hx_link(engine, hx_program_output(program, output));
    HX_AUTO hx_text *source = hx_plan_source(plan, "cpu");
    HX_AUTO hx_runner *runner = source ? hx_runner_create(plan, hx_value_device(x)) : NULL;
    HX_AUTO hx_profile *profile = hx_runner_profile(runner, (const hx_value *[]){x}, 1, own.keys,
                                                    HX_PROFILE_OPTIONS(.rounds = 1));
    if (!profile || hx_runner_upload(runner, 0, x) != HX_OK ||
        hx_runner_replay(runner, own.keys) != HX_OK)
        return NULL;
    return hx_retain(hx_runner_output(runner, 0));
}

/* Each try has a new engine, with nothing cached. It fails for want of memory or gives the right
 * words, and the engine works afterwards. The sanitized build finds any leak. */
static void sweep(hx_value *(*call)(hx_engine *))
{
    HX_AUTO hx_value *expected = call(own.engine);
    assert_made(expected);
    long failing = 0;
    for (bool reached = true; reached;) {
        HX_AUTO hx_engine *engine = hx_engine_create(own.params);
        hx_error_clear();
        countdown = ++failing;
        HX_AUTO hx_value *result = call(engine);
        reached = atomic_exchange(&countdown, 0) <= 0;
        if (!result) {
            if (!reached || hx_error_code() != HX_ERROR_MEMORY)
                fail_msg("allocation %ld: %s", failing, hx_error_message());
            result = call(engine);
        }
        assert_made(result);
        assert_true(same_value(result, expected));
    }
    assert_true(failing > 1);
}

static bool compile_and_evaluate(const hx_program *f, const hx_tensor *table)
{
    HX_AUTO hx_plan *plan = hx_compile_automatic(f, TINY_OPTIONS());
    const hx_client *client = hx_plan_client(plan);
    HX_AUTO hx_dry_run *run =
        client ? hx_dry_run_create(f, &table, 1, HX_AUTOMATIC_OPTIONS(.client = client)) : NULL;
    HX_AUTO hx_text *text = run ? hx_explain(plan, HX_EXPLAIN_OPTIONS()) : NULL;
    HX_AUTO hx_values *outputs =
        text ? hx_plan_evaluate(plan, &table, 1, HX_EVALUATE_OPTIONS()) : NULL;
    return outputs != NULL;
}

/* There are thousands of allocations, so it fails one in every HELIOX_TEST_STRIDE or so. */
static void the_automatic_compiler(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *t = unit_input(f, "t", HX_ROLE_TABLE, EXTENTS(3, 5));
    hx_value *y = kept(hx_semantic_matmul(t, random_weights(f, 1, EXTENTS(5, 2))));
    y = kept(hx_semantic_polynomial(y, (double[]){1, 0.5, 0.25}, 3));
    with_output(f, "y", kept(hx_semantic_mean(y, 0)));
    const hx_tensor *table = random_tensor(1, EXTENTS(2, 5));
    const char *asked = getenv("HELIOX_TEST_STRIDE");
    uint64_t stride = asked ? strtoull(asked, NULL, 10) : 200;
    long failing = 0;
    for (bool reached = true; reached;) {
        hx_error_clear();
        countdown = failing += 1 + (long)random_below(2 * stride - 1);
        bool succeeded = compile_and_evaluate(f, table);
        reached = atomic_exchange(&countdown, 0) <= 0;
        if (!succeeded && (!reached || hx_error_code() != HX_ERROR_MEMORY))
            fail_msg("allocation %ld: %s", failing, hx_error_message());
    }
    assert_true(failing > 1000);
}

static void key_switches(void **state)
{
    (void)state;
    sweep(multiply);
    sweep(rotate);
    sweep(sum_rotations);
}

static void messages(void **state)
{
    (void)state;
    sweep(decode_and_encode);
}

static void programs(void **state)
{
    (void)state;
    sweep(compile_and_run);
    sweep(replay_and_profile);
}

static void circuits(void **state)
{
    (void)state;
    sweep(hoist_twice);
    sweep(fit_and_apply);
}

/* A formula is read, printed, parsed, expanded and evaluated. */
static hx_tensor *expand_formula(void)
{
    const hx_formula_variable v = {.name = "v", .high = 1, .length = 2};
    HX_AUTO hx_program *f =
        hx_semantic_formula("y = within(v @ [1, 2], 0, 3) * 0.25 * relu(v)",
                            HX_FORMULA_OPTIONS(.variables = &v, .variable_count = 1));
    HX_AUTO hx_text *text = hx_program_print(f);
    HX_AUTO hx_program *read = text ? hx_semantic_parse(hx_text_chars(text)) : NULL;
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse("expand");
    HX_AUTO hx_compilation *done = hx_semantic_pipeline_run(pipeline, read, HX_PIPELINE_OPTIONS());
    HX_AUTO hx_tensor *given =
        hx_tensor_create(HX_FLOAT64, (double[]){0.5, 1}, (size_t[]){1, 2}, 2);
    HX_AUTO hx_values *outputs =
        hx_semantic_evaluate(hx_compilation_program(done), (const hx_tensor *[]){given}, 1);
    return hx_value_tensor(hx_values_at(outputs, 0));
}

static void semantic_programs(void **state)
{
    (void)state;
    long failing = 0;
    for (bool reached = true; reached;) {
        hx_error_clear();
        countdown = ++failing;
        HX_AUTO hx_tensor *result = expand_formula();
        reached = atomic_exchange(&countdown, 0) <= 0;
        if (!result && (!reached || hx_error_code() != HX_ERROR_MEMORY))
            fail_msg("allocation %ld: %s", failing, hx_error_message());
        if (result)
            assert_memory_equal(hx_tensor_data(result), ((double[]){0.3125, 0.625}),
                                2 * sizeof(double));
    }
    assert_true(failing > 1);
}

int main(void)
{
    own = party_of_config(&exchanging_32);
    x = random_ciphertext(&own, own.last_depth - 1, SINGLE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(key_switches), cmocka_unit_test(messages),
        cmocka_unit_test(programs),     cmocka_unit_test(semantic_programs),
        cmocka_unit_test(circuits),     test_keeping(the_automatic_compiler),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hx_release(x);
    party_free(&own);
    return failures;
}
