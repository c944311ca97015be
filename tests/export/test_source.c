/* What exported C and pictures say, and what the C does where random programs do not reach. */
#include "export/compiled.h"
#include "support/ir.h"
#include "support/party.h"

#include <string.h>

static party p;

static void assert_has(const hx_text *text, const char *part)
{
    assert_made(text);
    if (!strstr(hx_text_chars(text), part))
        fail_msg("expected \"%s\" in:\n%s", part, hx_text_chars(text));
}

static size_t occurrences(const hx_text *text, const char *part)
{
    size_t count = 0;
    for (const char *at = hx_text_chars(text); (at = strstr(at, part)); at++)
        count++;
    return count;
}

static hx_text *exported(const hx_program *program, hx_export_style style)
{
    return hx_program_export_c(p.engine, program, HX_EXPORT_OPTIONS(.style = style));
}

#define SQUARE                                                        \
    PROGRAM("^bb0(%x: !fresh): "                                      \
            "%k = 'heliox.material'() {name = 'k'} : () -> !relin "   \
            "%s = 'ckks.square'(%x) %l = 'ckks.relinearize'(%s, %k) " \
            "%y = 'ckks.rescale'(%l) 'heliox.yield'(%y)")

static void engine_calls_release_each_value_after_its_last_use(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, SQUARE);
    HX_AUTO hx_text *source = exported(program, HX_ENGINE_CALLS);
    assert_has(source, "{\n"
                       "    hx_value *v0 = hx_square(engine, x0);\n"
                       "    hx_value *v1 = hx_relinearize(engine, v0, keys);\n"
                       "    hx_release(v0);\n"
                       "    hx_value *v2 = hx_rescale(engine, v1);\n"
                       "    hx_release(v1);\n"
                       "    hx_values *outputs = hx_values_of((const hx_value *[]){v2}, 1);\n"
                       "    hx_release(v2);\n"
                       "    return outputs;\n}\n");
}

static void backend_calls_name_implementations_and_keep_regions(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, SQUARE);
    HX_AUTO hx_text *whole = exported(program, HX_BACKEND_CALLS);
    assert_has(whole, "hx_call(engine, \"ckks.relinearize\"");
    assert_int_equal(occurrences(whole, ".implementation = \"lift-fused\""), 3);
    HX_AUTO hx_program *fused = hx_program_transform(p.engine, program, "lower,fuse");
    HX_AUTO hx_text *regions = exported(fused, HX_BACKEND_CALLS);
    assert_has(regions, "hx_regions_run(regions, 0, ");
    assert_int_equal(occurrences(regions, "hx_call("), 0);
}

static void a_chosen_implementation_is_kept_in_engine_calls(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(
        p.engine,
        PROGRAM("^bb0(%x: !fresh): %p = 'rns.extract'(%x) {index = 0} "
                "%c = 'ntt.inverse'(%p) {implementation = 'radix2-indexed'} "
                "%e = 'ntt.forward'(%c) {implementation = 'lift-fused'} 'heliox.yield'(%e)"));
    HX_AUTO hx_text *source = exported(program, HX_ENGINE_CALLS);
    assert_has(source, ".implementation = \"radix2-indexed\"");
    assert_has(source, "hx_ntt_forward(engine, ");
}

/* It ends a comment and a string, and holds a trigraph, a line's end and a Graphviz escape. */
#define AWKWARD "*/ \\22); ?\?/\\0A\\5CN&lt;\\FF"

/* A loop that swaps two values and calls a function, a branch, and numbers at their edges. */
static const char control[] = FUNCTION(AWKWARD, "^bb0(%x: !fresh, %k: !left, %unused: !fresh): "
                                                "%y = 'ckks.rotate'(%x, %k) 'heliox.yield'(%y)")
    PROGRAM("^bb0(%x: !fresh, %n: tensor<i64>, %unused: !fresh): "
            "%k = 'heliox.material'() {name = 'k'} : () -> !left "
            "%w = 'heliox.material'() {name = '" AWKWARD "'} : () -> !plain "
            "%a, %b = 'control.for'(%n, %x, %x, %k) ({ "
            "  ^bb0(%i: tensor<i64>, %u: !fresh, %v: !fresh, %key: !left): "
            "  %r = 'control.call'(%u, %key, %u) {callee = @'" AWKWARD "'} "
            "  %s = 'control.if'(%i, %r, %v) ({ "
            "    ^bb0(%c: !fresh, %d: !fresh): %e = 'ckks.add'(%c, %d) 'heliox.yield'(%e) }, { "
            "    ^bb0(%f: !fresh, %g: !fresh): 'heliox.yield'(%f) }) "
            "  'heliox.yield'(%v, %s) }) "
            "%t = 'control.call'(%b, %k, %x) {callee = @'" AWKWARD "'} "
            "%h = 'ckks.add_plain'(%t, %w) "
            "%j = 'ckks.multiply_integer'(%h) {integer = -9223372036854775808} "
            "%m = 'ckks.add_scalar'(%j) {real = 0.30000000000000004, imaginary = 0.0} "
            "%o = 'control.transfer'(%m) {device = 'cpu'} "
            "%inf = 'tensor.constant'() {dtype = 'float64', value = 0xFFF0000000000000 : f64} "
            "%third = 'tensor.constant'() {dtype = 'float64', value = 0.33333333333333331} "
            "%less = 'tensor.compare'(%inf, %third) {relation = 'less'} "
            "'heliox.yield'(%a, %o, %o, %x, %inf, %third, %less)");

static hx_program *bound_control(void)
{
    hx_program *program = parse_ir(p.engine, control);
    HX_AUTO hx_value *weights = random_plaintext(&p, 0, SINGLE);
    assert_ok(hx_program_bind(program, hx_program_material_name(program, 1), weights));
    return program;
}

static void assert_same_outputs(const hx_values *found, const hx_values *expected)
{
    assert_made(found);
    assert_made(expected);
    assert_int_equal(hx_values_count(found), hx_values_count(expected));
    for (size_t i = 0; i < hx_values_count(found); i++) {
        const hx_value *a = hx_values_at(found, i), *b = hx_values_at(expected, i);
        bool numbers = hx_value_kind(b) == HX_TENSOR;
        HX_AUTO hx_tensor *x = numbers ? hx_value_tensor(a) : NULL;
        HX_AUTO hx_tensor *y = numbers ? hx_value_tensor(b) : NULL;
        assert_true(numbers ? same_elements(x, y) : same_value(a, b));
    }
}

/* In each style: as it is, with its key "k" bound, and after the default passes. */
static unit exported_each_way(const hx_program *program)
{
    HX_AUTO hx_program *with_key = hx_program_clone(program);
    assert_ok(hx_program_bind_key(with_key, "k", hx_keys_get(p.keys, HX_ROTATION_KEY, LEFT_STEP)));
    HX_AUTO hx_program *compiled = hx_program_transform(p.engine, program, hx_default_passes());
    unit u = {0};
    for (hx_export_style style = HX_ENGINE_CALLS; style <= HX_BACKEND_CALLS; style++) {
        unit_add(&u, p.engine, program, style);
        unit_add(&u, p.engine, with_key, style);
        unit_add(&u, p.engine, compiled, style);
    }
    unit_compile(&u);
    return u;
}

static void control_flow_and_awkward_names_compile_and_run(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = bound_control();
    unit u = exported_each_way(program);
    assert_int_equal(occurrences(u.source, "?"), 0);
    assert_int_equal(occurrences(u.source, "static hx_values *program0_"), 1);

    HX_AUTO hx_plan *plan = hx_link(p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_keys *none = hx_keys_empty();
    for (int64_t trips = -1; trips <= 3; trips++) {
        HX_AUTO hx_value *count = hx_integer_scalar(p.params, trips);
        const hx_value *inputs[] = {x, count, x};
        HX_AUTO hx_values *expected = hx_run(runner, inputs, 3, p.keys);
        for (size_t i = 0; trips < 0 && i < u.count; i++)
            assert_refused(!unit_run(&u, i, inputs, p.keys), HX_ERROR_ARGUMENT, "-1 times");
        for (size_t i = 0; trips >= 0 && i < u.count; i++) {
            HX_AUTO hx_values *found = unit_run(&u, i, inputs, i % 3 == 1 ? none : p.keys);
            assert_same_outputs(found, expected);
        }
        for (size_t i = 0; trips > 0 && i < u.count; i += 3)
            assert_refused(!unit_run(&u, i, inputs, none), HX_ERROR_MISSING_KEY, "rotation");
    }
    unit_free(&u);
}

/* A weight is read on both devices, and keys in the Program, a loop and a function. */
static const char transferring[] = FUNCTION(
    "turn", "^bb0(%x: !fresh, %k: !left): %y = 'ckks.rotate'(%x, %k) "
            "%z = 'ckks.negate'(%y) 'heliox.yield'(%z)")
    PROGRAM("^bb0(%x: !fresh, %n: tensor<i64>): "
            "%k = 'heliox.material'() {name = 'k'} : () -> !left "
            "%w = 'heliox.material'() {name = 'w'} : () -> !plain "
            "%a = 'ckks.add_plain'(%x, %w) "
            "%b = 'control.transfer'(%a) {device = 'cpu:portable'} "
            "%c = 'ckks.add_plain'(%b, %w) %d = 'ckks.rotate'(%c, %k) "
            "%e = 'control.call'(%d, %k) {callee = @turn} "
            "%f = 'control.for'(%n, %e, %k, %w) ({ "
            "  ^bb0(%i: tensor<i64>, %u: !fresh, %key: !left, %v: !plain): "
            "  %r = 'ckks.rotate'(%u, %key) %s = 'ckks.add_plain'(%r, %v) 'heliox.yield'(%s) }) "
            "'heliox.yield'(%f)");

static void materials_follow_a_transfer(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, transferring);
    HX_AUTO hx_value *weights = random_plaintext(&p, 0, SINGLE);
    assert_ok(hx_program_bind(program, "w", weights));
    unit u = exported_each_way(program);

    HX_AUTO hx_keys *keys = hx_keys_with_options(p.keys, HX_INVENTORY_OPTIONS(.replicate = true));
    HX_AUTO hx_plan *plan = hx_link(p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *trips = hx_integer_scalar(p.params, 2);
    const hx_value *inputs[] = {x, trips};
    HX_AUTO hx_values *expected = hx_run(runner, inputs, 2, keys);
    hx_device *there = hx_device_get("cpu:portable");
    for (size_t i = 0; i < u.count; i++) {
        HX_AUTO hx_values *found = unit_run(&u, i, inputs, keys);
        assert_same_outputs(found, expected);
        assert_ptr_equal(hx_value_device(hx_values_at(found, 0)), there);
        if (i % 3 != 1 && there != hx_value_device(x))
            assert_refused(!unit_run(&u, i, inputs, p.keys), HX_ERROR_STATE, "move it with");
    }
    unit_free(&u);
}

static void what_cannot_be_exported_is_refused(void **state)
{
    (void)state;
    HX_AUTO hx_program *unknown = parse_ir(
        p.engine,
        PROGRAM("^bb0(%x: !fresh): %y = 'my.op'(%x) : (!fresh) -> !fresh 'heliox.yield'(%y)"));
    HX_AUTO hx_program *semantic = parse_ir(
        p.engine, PROGRAM("^bb0(%x: !fresh): %y = 'semantic.from_ciphertext'(%x) {length = 4} "
                          "'heliox.yield'(%y)"));
    HX_AUTO hx_program *key = parse_ir(p.engine, PROGRAM("^bb0(%k: !left): 'heliox.yield'(%k)"));
    for (hx_export_style style = HX_ENGINE_CALLS; style <= HX_BACKEND_CALLS; style++) {
        assert_refused(!exported(unknown, style), HX_ERROR_STATE, "\"my.op\" is unknown");
        assert_refused(!exported(key, style), HX_ERROR_STATE, "output 0 is a key");
        assert_null(exported(semantic, style));
        assert_non_null(strstr(hx_error_message(), "semantic.from_ciphertext"));
    }
    HX_AUTO hx_program *square = parse_ir(p.engine, SQUARE);
    assert_refused(!exported(square, 2), HX_ERROR_ARGUMENT, "hx_export_style");
    const char *const names[] = {"",   "2x",     "a b",  "f(void); int g", "while", "main",
                                 "_f", "hx_add", "NULL", "size_t",         "m0",    "caf\xc3\xa9"};
    for (size_t i = 0; i < HX_COUNT(names); i++)
        assert_refused(!hx_program_export_c(p.engine, square, HX_EXPORT_OPTIONS(.name = names[i])),
                       HX_ERROR_ARGUMENT, "cannot name a function");
}

static void regions_check_their_operands(void **state)
{
    (void)state;
    HX_AUTO hx_text *text =
        ir_text(PROGRAM("^bb0(%x: !fresh): %y = 'ckks.negate'(%x) 'heliox.yield'()"));
    HX_AUTO hx_regions *regions =
        hx_regions_link(p.engine, (const char *[]){hx_text_chars(text), NULL});
    HX_AUTO hx_value *deeper = random_ciphertext(&p, 1, SINGLE);
    const void *operands[] = {deeper, p.keys};
    assert_made(regions);
    assert_refused(!hx_regions_run(regions, 1, operands, 1), HX_ERROR_ARGUMENT, "no region 1");
    assert_refused(!hx_regions_run(regions, 0, operands, 2), HX_ERROR_ARGUMENT, "not 2");
    assert_refused(!hx_regions_run(regions, 0, operands, 1), HX_ERROR_STATE, "the region takes");
    assert_refused(!hx_regions_run(regions, 0, operands + 1, 1), HX_ERROR_ARGUMENT, "hx_keys");
    assert_refused(!hx_regions_run(regions, 0, NULL, 1), HX_ERROR_ARGUMENT, "NULL");
    assert_refused(!hx_regions_link(p.engine, NULL), HX_ERROR_ARGUMENT, "NULL");
}

static void bad_handles_are_refused(void **state)
{
    (void)state;
    void *wrong = p.keys;
    int64_t integer;
    assert_refused(!exported(wrong, HX_ENGINE_CALLS), HX_ERROR_ARGUMENT, "hx_program");
    assert_refused(!hx_program_export_dot(wrong), HX_ERROR_ARGUMENT, "hx_program");
    assert_refused(!hx_program_describe(wrong), HX_ERROR_ARGUMENT, "hx_program");
    assert_refused(!hx_plan_describe(wrong), HX_ERROR_ARGUMENT, "hx_plan");
    assert_refused(!hx_regions_run(wrong, 0, NULL, 0), HX_ERROR_ARGUMENT, "hx_regions");
    assert_refused(hx_scalar_to_count(wrong, &integer) != HX_OK, HX_ERROR_ARGUMENT, "hx_value");
}

static void a_picture_has_a_cluster_for_each_region(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, control);
    HX_AUTO hx_text *picture = hx_program_export_dot(program);
    assert_has(picture, "label=\"*/ \\\"); ?\?/\\\\0A\\\\N&amp;lt;\\\\FF\";\n");
    assert_int_equal(occurrences(picture, "subgraph cluster_"), 4);
    assert_int_equal(occurrences(picture, "\"ckks.rotate\""), 1);
    assert_has(picture, "r0_v0 -> r0_o0;\n");
}

static void a_plan_describes_each_function_once(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = bound_control();
    HX_AUTO hx_plan *plan = hx_link(p.engine, program);
    HX_AUTO hx_text *steps = hx_plan_describe(plan);
    assert_has(steps, "{\"operation\": \"control.for\", \"implementation\": \"host-control\", "
                      "\"kernels\": 0");
    assert_int_equal(occurrences(steps, "ckks.rotate"), 1);
    assert_int_equal(occurrences(steps, "\"nesting\": 2"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engine_calls_release_each_value_after_its_last_use),
        cmocka_unit_test(backend_calls_name_implementations_and_keep_regions),
        cmocka_unit_test(a_chosen_implementation_is_kept_in_engine_calls),
        cmocka_unit_test(control_flow_and_awkward_names_compile_and_run),
        cmocka_unit_test(materials_follow_a_transfer),
        cmocka_unit_test(what_cannot_be_exported_is_refused),
        cmocka_unit_test(regions_check_their_operands),
        cmocka_unit_test(bad_handles_are_refused),
        cmocka_unit_test(a_picture_has_a_cluster_for_each_region),
        cmocka_unit_test(a_plan_describes_each_function_once),
    };
    p = party_of_config(&exchanging_32);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failures;
}
