/* Materials, what linking finds missing, inputs with unknown facts, and transfers. */
#include "support/circuits.h"
#include "support/devices.h"
#include "support/ir.h"

#include "device/device.h"

#include <string.h>

static party p;
static hx_value *x, *weights, *others;

static CIRCUIT(weigh)
{
    HX_AUTO hx_value *product = hx_multiply_plain(engine, in[0], context);
    return only(hx_rotate(engine, product, LEFT_STEP, keys));
}

static hx_program *with_named_weights(void)
{
    hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *named = hx_program_material(program, "weights", weights);
    HX_AUTO hx_value *output = first_of(weigh(p.engine, p.keys, VALUES(input), named));
    assert_made(hx_program_output(program, output));
    return program;
}

static void assert_weighs_by(hx_runner *runner, hx_value *expected)
{
    HX_AUTO hx_values *eager = weigh(p.engine, p.keys, VALUES(x), expected);
    HX_AUTO hx_values *planned = hx_run(runner, VALUES(x), p.keys);
    assert_same_values(eager, planned);
}

static void materials_are_listed_and_bound_by_name(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = with_named_weights();
    assert_int_equal(hx_program_material_count(program), 2);
    assert_string_equal(hx_program_material_name(program, 0), "weights");
    assert_string_equal(hx_program_material_name(program, 1), "rotation.1");
    assert_true(hx_program_is_bound(program, "weights"));
    assert_false(hx_program_is_bound(program, "rotation.1"));
    assert_refused(!hx_program_material(program, "weights", others), HX_ERROR_ARGUMENT, "already");
    assert_refused(!hx_program_material(program, "", others), HX_ERROR_ARGUMENT, "no name");

    HX_AUTO hx_plan *earlier = hx_compile(p.engine, program);
    assert_ok(hx_program_unbind(program, "weights"));
    assert_refused(!hx_link(p.engine, program), HX_ERROR_STATE, "\"weights\" is unbound");
    assert_ok(hx_program_bind(program, "weights", others));
    assert_refused(hx_program_bind(program, "weights", x), HX_ERROR_STATE, "ciphertext");
    assert_runs_as(&p, program, weigh, others, VALUES(x));
    HX_AUTO hx_runner *runner = hx_runner_create(earlier, hx_device_get("cpu"));
    assert_weighs_by(runner, weights);
}

static void a_runner_is_rebound_alone_or_not_at_all(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = with_named_weights();
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    HX_AUTO hx_runner *sibling = hx_runner_create(plan, hx_device_get("cpu"));
    assert_ok(hx_runner_bind(runner, "weights", others));

    HX_AUTO hx_value *deeper = random_plaintext(&p, 1, SINGLE);
    HX_AUTO hx_value *decrypted = hx_decrypt(p.engine, x, p.secret);
    HX_AUTO hx_value *symbol = hx_program_input(program, weights);
    assert_refused(hx_runner_bind(runner, "weights", deeper), HX_ERROR_STATE, "depth 1");
    assert_refused(hx_runner_bind(runner, "weights", decrypted), HX_ERROR_SECURITY, "secret");
    assert_refused(hx_runner_bind(runner, "weights", symbol), HX_ERROR_STATE, "symbolic");
    assert_refused(hx_runner_bind(runner, "weight", weights), HX_ERROR_ARGUMENT, "no material");
    assert_weighs_by(runner, others);
    assert_weighs_by(sibling, weights);

    HX_AUTO hx_keys *none = hx_keys_empty();
    assert_ok(
        hx_runner_bind_key(runner, "rotation.1", hx_keys_get(p.keys, HX_ROTATION_KEY, LEFT_STEP)));
    HX_AUTO hx_values *without_keys = hx_run(runner, VALUES(x), none);
    assert_made(without_keys);
}

static void all_that_is_missing_is_named_at_once(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(
        p.engine,
        PROGRAM(
            "^bb0(%n: tensor<i64>, %x: !fresh, %open: !ckks.ciphertext<>): "
            "%w = 'heliox.material'() {name = 'w'} : () -> !plain "
            "%s = 'semantic.from_ciphertext'(%x) {length = 4} "
            "%t = 'semantic.negate'(%s) %u = 'semantic.negate'(%t) "
            "%v = 'ckks.negate'(%open) {implementation = 'absent'} "
            "%y = 'control.for'(%n, %x) ({ ^bb0(%i: tensor<i64>, %a: !fresh): "
            "%b = 'other.thing'(%a) : (!fresh) -> !fresh 'heliox.yield'(%b) })  'heliox.yield'()"));
    const char *const problems[] = {"1 x semantic.from_ciphertext has no implementation",
                                    "2 x semantic.negate has no implementation",
                                    "1 x ckks.negate is assigned to absent",
                                    "1 x other.thing has no definition",
                                    "1 x the material \"w\" is unbound",
                                    "1 x it has no outputs"};
    hx_error_clear();
    HX_AUTO hx_text *list = hx_link_problems(p.engine, program);
    assert_int_equal(hx_error_code(), HX_OK);
    assert_null(hx_link(p.engine, program));
    assert_non_null(strstr(hx_error_message(), "6 problems"));
    for (size_t i = 0; i < HX_COUNT(problems); i++) {
        assert_non_null(strstr(hx_text_chars(list), problems[i]));
        assert_non_null(strstr(hx_error_message(), problems[i]));
    }
    HX_AUTO hx_program *complete = with_named_weights();
    HX_AUTO hx_text *none = hx_link_problems(p.engine, complete);
    assert_string_equal(hx_text_chars(none), "");
}

static CIRCUIT(any_state)
{
    HX_AUTO hx_value *moved = hx_add_scalar(engine, in[0], 0.5);
    return only(hx_negate(engine, moved));
}

static hx_program *open_to(const hx_input_options *options)
{
    hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_open_input(program, x, options);
    HX_AUTO hx_value *output = first_of(any_state(p.engine, p.keys, VALUES(input), NULL));
    assert_made(hx_program_output(program, output));
    return program;
}

static void an_open_input_takes_what_it_leaves_unknown_and_no_more(void **state)
{
    (void)state;
    HX_AUTO hx_value *product = hx_square(p.engine, x);
    const struct {
        hx_value *value;
        const hx_input_options *open;
    } others_of_x[] = {
        {random_ciphertext(&p, 2, SINGLE), HX_INPUT_OPTIONS(.any_depth = true)},
        {random_ciphertext(&p, 0, BATCH(2, 3)), HX_INPUT_OPTIONS(.any_batch = true)},
        {hx_reinterpret_scale(p.engine, x, 0x1p30), HX_INPUT_OPTIONS(.any_scale = true)},
        {hx_convert(p.engine, x, HX_COEFFICIENT_DOMAIN, HX_MONTGOMERY_FORM),
         HX_INPUT_OPTIONS(.any_domain = true)},
        {hx_convert(p.engine, x, HX_NTT_DOMAIN, HX_STANDARD_FORM),
         HX_INPUT_OPTIONS(.any_form = true)},
        {hx_reinterpret_scale(p.engine, product, hx_value_scale(x)),
         HX_INPUT_OPTIONS(.any_components = true)},
    };
    size_t count = HX_COUNT(others_of_x);
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_program *program = open_to(others_of_x[i].open);
        assert_runs_as(&p, program, any_state, NULL, VALUES(x));
        assert_runs_as(&p, program, any_state, NULL, VALUES(others_of_x[i].value));
        HX_AUTO hx_plan *plan = hx_link(p.engine, program);
        assert_refused(!run_plan(&p, plan, VALUES(others_of_x[(i + 1) % count].value)),
                       HX_ERROR_STATE, "input 0");
    }
    for (size_t i = 0; i < count; i++)
        hx_release(others_of_x[i].value);

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *open = hx_program_open_input(program, x, HX_INPUT_OPTIONS(.any_depth = true));
    assert_refused(!hx_align(p.engine, x, open), HX_ERROR_STATE, "not known");
    assert_refused(!hx_to_depth(p.engine, x, hx_value_depth(open) + 1, 0), HX_ERROR_ARGUMENT,
                   "no depth");
    HX_AUTO hx_value *unscaled =
        hx_program_open_input(program, x, HX_INPUT_OPTIONS(.any_scale = true));
    assert_refused(!hx_reinterpret_scale(p.engine, unscaled, 2 * hx_value_scale(unscaled)),
                   HX_ERROR_ARGUMENT, "finite");
    assert_refused(
        !hx_program_open_input(program, weights, HX_INPUT_OPTIONS(.any_components = true)),
        HX_ERROR_ARGUMENT, "plaintext");
}

/* The same constant and key serve on both devices. */
static CIRCUIT(there_and_weigh)
{
    HX_AUTO hx_value *sum = hx_add_plain(engine, in[0], weights);
    HX_AUTO hx_value *here = hx_rotate(engine, sum, LEFT_STEP, keys);
    HX_AUTO hx_value *there = hx_value_to(here, context);
    HX_AUTO hx_value *constant =
        hx_value_is_symbolic(there) ? hx_retain(weights) : hx_value_to(weights, context);
    HX_AUTO hx_value *far = first_of(weigh(engine, keys, VALUES(there), constant));
    HX_AUTO hx_value *keyless = hx_to_coefficient_domain(engine, in[1]);
    HX_AUTO hx_value *near = hx_negate(engine, here);
    return hx_values_of(VALUES(far, keyless, near));
}

static void operations_follow_a_transfer(void **state)
{
    (void)state;
    party replicating = p;
    HX_AUTO hx_keys *keys = replicating.keys =
        hx_keys_with_options(p.keys, HX_INVENTORY_OPTIONS(.replicate = true));
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = 0, count = test_devices(devices); i < count; i++) {
        if (devices[i]->kind != HX_DEVICE_CPU && cuda_is_standin())
            continue; /* the conformance test has the copy, and the rest would cost it many kernels
                       */
        HX_AUTO hx_program *program =
            capture_circuit(&p, there_and_weigh, devices[i], VALUES(x, others));
        assert_int_equal(count_operations(program, "control.transfer"), 1);
        assert_runs_as(&replicating, program, there_and_weigh, devices[i], VALUES(x, others));
        HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
        if (devices[i] != hx_value_device(x))
            assert_refused(!run_plan(&p, plan, VALUES(x, others)), HX_ERROR_STATE, "hx_keys_to");
    }
}

static void an_absent_device_is_found_before_a_run(void **state)
{
    (void)state;
    HX_AUTO hx_program *program =
        parse_ir(p.engine, PROGRAM("^bb0(%x: !fresh): %y = 'control.transfer'(%x) {device = "
                                   "'cuda:99'} 'heliox.yield'(%y)"));
    HX_AUTO hx_plan *plan = hx_link(p.engine, program);
    assert_made(plan);
    assert_refused(!hx_runner_create(plan, hx_device_get("cpu")), HX_ERROR_DEVICE, "99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(materials_are_listed_and_bound_by_name),
        cmocka_unit_test(a_runner_is_rebound_alone_or_not_at_all),
        cmocka_unit_test(all_that_is_missing_is_named_at_once),
        cmocka_unit_test(an_open_input_takes_what_it_leaves_unknown_and_no_more),
        cmocka_unit_test(operations_follow_a_transfer),
        cmocka_unit_test(an_absent_device_is_found_before_a_run),
    };
    p = party_of_config(&exchanging_32);
    x = random_ciphertext(&p, 0, SINGLE);
    weights = random_plaintext(&p, 0, SINGLE);
    others = random_plaintext(&p, 0, SINGLE);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hx_release(x);
    hx_release(weights);
    hx_release(others);
    party_free(&p);
    return failures;
}
