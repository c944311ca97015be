/* Operations from outside that have regions. test.then(x) is its second region of its first. */
#include "extended.h"

#define THEN "test.then"
#define MAX_OPERANDS 8

static hx_status like_the_second(hx_site *site, void *context)
{
    (void)context;
    return hx_site_describe_output(site, 0, 1, 0);
}

static hx_status run_both(hx_site *site, void *context)
{
    (void)context;
    const hx_value *inputs[MAX_OPERANDS];
    size_t count = hx_site_operand_count(site);
    assert_true(count <= MAX_OPERANDS);
    for (size_t i = 0; i < count; i++)
        inputs[i] = hx_site_operand(site, i);
    HX_AUTO hx_values *first = hx_site_run_region(site, 0, inputs, count);
    inputs[0] = hx_values_at(first, 0);
    HX_AUTO hx_values *second = hx_site_run_region(site, 1, inputs, count);
    return hx_site_return(site, 0, hx_values_at(second, 0));
}

static hx_engine *engine_with_then(void)
{
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_operation(set, .name = THEN, A_CIPHERTEXT, .region_count = 2, .effects = HX_PURE,
                            .rule = like_the_second));
    assert_ok(add_implementation(set, .operation = THEN, .name = "in-turn", .execute = run_both));
    assert_ok(add_operation(set, .name = COPY, A_CIPHERTEXT, .rule = like_the_operand));
    return engine_of(set);
}

static hx_values *only(hx_value *result)
{
    HX_AUTO const hx_value *owned = result;
    return hx_values_of(&owned, 1);
}

static hx_values *rotate(hx_engine *engine, const hx_keys *keys, const hx_value *const *arguments,
                         size_t count, void *context)
{
    (void)context;
    assert_int_equal(count, 1);
    return only(hx_rotate(engine, arguments[0], LEFT_STEP, keys));
}

/* The context is a value from outside. */
static hx_values *multiply(hx_engine *engine, const hx_keys *keys, const hx_value *const *arguments,
                           size_t count, void *factor)
{
    (void)count;
    return only(hx_multiply_relinearize_rescale(engine, arguments[0], factor, keys));
}

static hx_value *then(hx_engine *engine, hx_circuit *first, hx_circuit *second, hx_value *operand)
{
    return first_of(
        hx_call(engine, THEN, (const void *[]){operand}, 1,
                HX_CALL_OPTIONS(.regions = (hx_circuit *[]){first, second}, .region_count = 2,
                                .keys = p.keys, .context = operand)));
}

static void it_runs_at_once_and_is_recorded_printed_parsed_and_linked(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = engine_with_then();
    HX_AUTO hx_value *turned = hx_rotate(p.engine, x, LEFT_STEP, p.keys);
    HX_AUTO hx_value *expected = hx_multiply_relinearize_rescale(p.engine, turned, x, p.keys);
    assert_gives(then(engine, rotate, multiply, x), expected);

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    HX_AUTO hx_value *y = then(engine, rotate, multiply, symbol);
    assert_made(hx_program_output(program, y));
    assert_int_equal(hx_value_depth(y), 1);
    assert_int_equal(hx_ir_operand_count(program, 0), 4); /* x, a key, x again and another key */
    assert_gives(run_linked(engine, program), expected);

    HX_AUTO hx_program *parsed = reparsed(engine, program);
    assert_gives(run_linked(engine, parsed), expected);
    HX_AUTO hx_program *fused = hx_program_transform(engine, parsed, "lower, fuse");
    assert_int_equal(count_operations(fused, "ckks.rotate"), 0);
    assert_gives(run_linked(engine, fused), expected);
    HX_AUTO hx_program *usual = hx_program_transform(engine, parsed, hx_default_passes());
    assert_gives(run_linked(engine, usual), expected);
}

static hx_values *negate(hx_engine *engine, const hx_keys *keys, const hx_value *const *arguments,
                         size_t count, void *context)
{
    (void)keys, (void)count, (void)context;
    return only(hx_negate(engine, arguments[0]));
}

static hx_values *switch_key(hx_engine *engine, const hx_keys *keys,
                             const hx_value *const *arguments, size_t count, void *key)
{
    (void)keys, (void)count;
    return only(hx_switch_key(engine, arguments[0], key));
}

static void a_region_may_lead_to_another_key_set(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = engine_with_then();
    HX_AUTO hx_key *other = hx_secret_key(engine);
    HX_AUTO hx_key *key = hx_switching_key(engine, p.secret, other, HX_KEY_OPTIONS());
    HX_AUTO hx_value *negative = hx_negate(engine, x);
    HX_AUTO hx_value *expected = hx_switch_key(engine, negative, key);
    hx_circuit *const regions[] = {negate, switch_key};
    const hx_call_options *options =
        HX_CALL_OPTIONS(.regions = regions, .region_count = 2, .context = key);
    HX_AUTO hx_value *found = first_of(hx_call(engine, THEN, (const void *[]){x}, 1, options));
    assert_made(found);
    assert_int_equal(hx_value_key_set(found), hx_key_set(other));
    assert_true(same_value(found, expected));

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    HX_AUTO hx_value *y = first_of(hx_call(engine, THEN, (const void *[]){symbol}, 1, options));
    assert_made(hx_program_output(program, y));
    assert_gives(run_linked(engine, program), expected);
}

static void only_those_with_the_same_regions_merge(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = engine_with_then();
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    HX_AUTO hx_value *a = then(engine, negate, rotate, symbol);
    HX_AUTO hx_value *b = then(engine, rotate, rotate, symbol);
    HX_AUTO hx_value *sum = hx_add(engine, a, b);
    HX_AUTO hx_program *after =
        hx_program_transform(engine, hx_program_output(program, sum), hx_default_passes());
    HX_AUTO hx_value *expected = run_linked(engine, program);
    assert_gives(run_linked(engine, after), expected);
}

static void a_plan_outlives_its_engine(void **state)
{
    (void)state;
    hx_engine *engine = engine_with_then();
    HX_AUTO hx_value *expected = then(engine, rotate, negate, x);
    hx_program *program = hx_program_create(p.params);
    hx_value *symbol = hx_program_input(program, x), *y = then(engine, rotate, negate, symbol);
    hx_plan *plan = hx_link(engine, hx_program_output(program, y));
    const void *makers[] = {engine, program, symbol, y};
    for (size_t i = 0; i < HX_COUNT(makers); i++)
        hx_release(makers[i]);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    hx_release(plan);
    assert_gives(first_of(hx_run(runner, (const hx_value *[]){x}, 1, p.keys)), expected);
}

#define BODY(operation) "{ ^bb0(%u: !fresh): %v = '" operation "'(%u) 'heliox.yield'(%v) }"
#define WITH(type, first, result)                                               \
    PROGRAM("^bb0(%x: " type "): %y = 'test.then'(%x) (" BODY(first) ", " BODY( \
        "ckks.negate") ") 'heliox.yield'(" result ")")

static void its_operand_may_have_unknown_facts(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = engine_with_then();
    HX_AUTO hx_program *program = parse_ir(engine, WITH("!ckks.ciphertext<>", "ckks.negate", "%y"));
    assert_gives(run_linked(engine, program), x);
}

static void it_has_its_regions_effects_and_problems(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = engine_with_then();
    hx_release(assert_rewrites(engine, "eliminate-dead", WITH("!fresh", "ckks.negate", "%x"),
                               PROGRAM("^bb0(%x: !fresh): 'heliox.yield'(%x)")));
    assert_unchanged(engine, "eliminate-dead", WITH("!fresh", COPY, "%x"));
    HX_AUTO hx_program *program = parse_ir(engine, WITH("!fresh", COPY, "%y"));
    assert_refused(!hx_link(engine, program), HX_ERROR_ARGUMENT, "test.copy has no implementation");
}

static hx_values *give_nothing(hx_engine *engine, const hx_keys *keys,
                               const hx_value *const *arguments, size_t count, void *context)
{
    (void)engine, (void)keys, (void)count, (void)context;
    return hx_values_of(arguments, 0);
}

static hx_values *give_context(hx_engine *engine, const hx_keys *keys,
                               const hx_value *const *arguments, size_t count, void *value)
{
    (void)keys, (void)arguments, (void)count;
    return only(hx_negate(engine, value));
}

static void mistakes_are_refused(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = engine_with_then();
    assert_refused(!call_on(engine, THEN, x, NULL), HX_ERROR_ARGUMENT, "takes 2 regions");
    assert_refused(!then(engine, rotate, NULL, x), HX_ERROR_ARGUMENT, "a region's circuit");
    assert_refused(!then(engine, rotate, give_nothing, x), HX_ERROR_ARGUMENT, "output");
    assert_refused(!then(engine, multiply, rotate, x), HX_ERROR_STATE, "input 0 of a region");
    const void *operands[] = {x};
    hx_circuit *const regions[] = {rotate, rotate};
    assert_refused(!hx_call(engine, "control.call", operands, 1,
                            HX_CALL_OPTIONS(.regions = regions, .region_count = 1)),
                   HX_ERROR_ARGUMENT, "takes 0 regions");
    assert_refused(
        !hx_call(engine, THEN, operands, 1, HX_CALL_OPTIONS(.regions = regions, .region_count = 2)),
        HX_ERROR_MISSING_KEY, "rotation");
    assert_refused(
        !hx_call(engine, THEN, operands, 1,
                 HX_CALL_OPTIONS(.regions = regions, .region_count = 2, .keys = (void *)x)),
        HX_ERROR_ARGUMENT, "given an hx_value");
    const hx_call_options *options =
        HX_CALL_OPTIONS(.regions = (hx_circuit *[]){give_context, give_context}, .region_count = 2,
                        .context = x);
    assert_refused(!hx_call(engine, THEN, NULL, 0, options), HX_ERROR_ARGUMENT,
                   "takes 1 operands, not 0");
    assert_refused(!hx_call(engine, THEN, (const void *[]){x, x}, 2, options), HX_ERROR_ARGUMENT,
                   "takes 1 operands, not 2");

    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_refused(
        add_operation(set, .name = THEN, A_CIPHERTEXT, .region_count = 3, .rule = like_the_second),
        HX_ERROR_ARGUMENT, "2 regions");
    assert_refused(add_operation(set, .name = THEN, A_CIPHERTEXT, .variadic = true,
                                 .region_count = 1, .rule = like_the_second),
                   HX_ERROR_ARGUMENT, "fixed number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_runs_at_once_and_is_recorded_printed_parsed_and_linked),
        cmocka_unit_test(a_region_may_lead_to_another_key_set),
        cmocka_unit_test(only_those_with_the_same_regions_merge),
        cmocka_unit_test(a_plan_outlives_its_engine),
        cmocka_unit_test(its_operand_may_have_unknown_facts),
        cmocka_unit_test(it_has_its_regions_effects_and_problems),
        cmocka_unit_test(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, make_party, free_party);
}
