/* Operations, lowerings and implementations from outside, and callbacks that misbehave. */
#include "compile/extended.h"
#include "support/devices.h"

#include <math.h>
#include <string.h>

static void definitions_are_checked(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = with_copy();
    const char *const names[][2] = {{COPY, "there already"},  {"ckks.new", "your own"},
                                    {"heliox.x", "your own"}, {"plain", "your own"},
                                    {"test.", "your own"},    {"test.a\"b", "is no name"},
                                    {"", "is no name"},       {NULL, "is NULL"}};
    for (size_t i = 0; i < HX_COUNT(names); i++)
        assert_refused(add_operation(set, .name = names[i][0], A_CIPHERTEXT, .rule = do_nothing),
                       HX_ERROR_ARGUMENT, names[i][1]);
#define assert_unfit(text, ...) \
    assert_refused(add_operation(set, .name = "test.a", __VA_ARGS__), HX_ERROR_ARGUMENT, text)
    assert_unfit("the rule is NULL", A_CIPHERTEXT);
    assert_unfit("1 to 3 operands", .rule = do_nothing);
    assert_unfit("of the kind 15", .rule = do_nothing, .operands = (hx_kind[]){15},
                 .operand_count = 1);
    assert_unfit("effects", A_CIPHERTEXT, .rule = do_nothing, .effects = HX_TRANSFER);
    assert_unfit("is taken", A_CIPHERTEXT, .rule = do_nothing, .integers = NAMES("lowering"));
    assert_unfit("is taken", A_CIPHERTEXT, .rule = do_nothing, .integers = NAMES("a"),
                 .reals = NAMES("a"));
    assert_unfit("4 attributes", A_CIPHERTEXT, .rule = do_nothing,
                 .reals = NAMES("a", "b", "c", "d", "e"));
}

static void count_release(void *count)
{
    ++*(int *)count;
}

static hx_status unchanged(hx_site *site, void *context)
{
    (void)context;
    return like_the_operand(site, NULL);
}

static void a_definition_is_copied_and_lasts_as_long_as_a_program(void **state)
{
    (void)state;
    int released = 0;
    char name[] = COPY;
    const hx_operation_definition *definition =
        HX_OPERATION(.name = name, A_CIPHERTEXT, .rule = unchanged, .context = &released,
                     .release = count_release);
    hx_extensions *set = hx_extensions_create();
    assert_ok(hx_extensions_add_operation(set, definition));
    assert_refused(hx_extensions_add_operation(set, definition), HX_ERROR_ARGUMENT, "already");
    name[0] = 'b';
    hx_engine *engine = engine_of(set);
    hx_program *program = parse_ir(engine, ONE_COPY);
    hx_release(set);
    hx_release(engine);
    assert_ok(hx_program_verify(program));
    assert_int_equal(hx_ir_effects(program, 0), HX_UNKNOWN_EFFECTS);
    assert_int_equal(hx_ir_reads(program, 0, 0, 0, HX_AXIS_ROW), HX_UNKNOWN_READS);
    assert_int_equal(released, 0);
    hx_release(program);
    assert_int_equal(released, 1);
}

/* The symbol that test.changed gives, where its rule is this callback. */
static hx_value *described(hx_site_callback *rule, const void *context)
{
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_operation(set, .name = "test.changed", A_CIPHERTEXT, .rule = rule,
                            .context = (void *)context));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    return call_on(engine, "test.changed", input, NULL);
}

static hx_status ask_for_the_engine(hx_site *site, void *context)
{
    (void)context;
    return hx_site_engine(site) ? HX_OK : hx_error_code();
}

static void a_rule_describes_its_results(void **state)
{
    (void)state;
    HX_AUTO hx_value *y = described(
        like_the_operand, HX_CHANGES(.components = 3, .deeper = 1, .scale = 1024,
                                     .domain = HX_COEFFICIENT_DOMAIN, .form = HX_STANDARD_FORM));
    assert_made(y);
    assert_true(hx_value_components(y) == 3 && hx_value_depth(y) == 1 && hx_value_scale(y) == 1024);
    assert_true(hx_value_domain(y) == HX_COEFFICIENT_DOMAIN &&
                hx_value_form(y) == HX_STANDARD_FORM);
    assert_int_equal(hx_value_rows(y), hx_params_rows(p.params, 1));

    const hx_changes *const unfit[] = {HX_CHANGES(.components = 4), HX_CHANGES(.scale = NAN),
                                       HX_CHANGES(.scale = -1),     HX_CHANGES(.lazy = true),
                                       HX_CHANGES(.domain = 3),     HX_CHANGES(.deeper = 99)};
    for (size_t i = 0; i < HX_COUNT(unfit); i++)
        assert_refused(!described(like_the_operand, unfit[i]), HX_ERROR_ARGUMENT, "test.changed: ");
    assert_refused(!described(like_the_operand, HX_CHANGES(.scale = 1e300)), HX_ERROR_STATE,
                   "no room");
    assert_refused(!described(do_nothing, NULL), HX_ERROR_STATE, "left out result 0");
    assert_refused(!described(ask_for_the_engine, NULL), HX_ERROR_STATE, "not for a rule");
}

static hx_status two_results(hx_site *site, void *context)
{
    (void)context;
    assert_int_equal(hx_site_operand_count(site), 3);
    assert_refused(!hx_site_integer(site, "scale"), HX_ERROR_ARGUMENT, "of this type");
    assert_refused(!hx_site_operand(site, 3), HX_ERROR_ARGUMENT, "no operand 3");
    assert_ok(hx_site_describe(site, 0, 0, HX_CHANGES()));
    return hx_site_describe(site, 1, 2, HX_CHANGES(.scale = hx_site_real(site, "scale")));
}

static hx_reads reads_by_attribute(const hx_site *site, size_t result, size_t operand, hx_axis axis,
                                   void *context)
{
    (void)context;
    return result == 1 && operand == 2 && axis == HX_AXIS_ROW
               ? (hx_reads)hx_site_integer(site, "reads")
               : (hx_reads)77;
}

static void attributes_and_dependencies_survive_printing(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_operation(set, .name = "test.pair", A_CIPHERTEXT, .variadic = true,
                            .result_count = 2, .integers = NAMES("reads"), .reals = NAMES("scale"),
                            .rule = two_results, .reads = reads_by_attribute));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    hx_setting settings[] = {{"scale", .real = 2.5}, {"reads", .integer = HX_REINDEXED}};
    HX_AUTO hx_values *results =
        hx_call(engine, "test.pair", (const void *[]){input, input, input}, 3,
                HX_CALL_OPTIONS(.attributes = settings, .attribute_count = 2));
    assert_true(hx_value_scale(hx_values_at(results, 1)) == 2.5);
    HX_AUTO hx_program *again =
        reparsed(engine, hx_program_output(program, hx_values_at(results, 1)));
    assert_true(hx_ir_real(again, 0, "scale") == 2.5);
    assert_int_equal(hx_ir_reads(again, 0, 1, 2, HX_AXIS_ROW), HX_REINDEXED);
    assert_int_equal(hx_ir_reads(again, 0, 1, 2, HX_AXIS_SLOT), HX_UNKNOWN_READS);
}

static hx_value *call_with(const char *operation, const hx_value *operand,
                           const hx_setting *settings, size_t count)
{
    return first_of(hx_call(p.engine, operation, (const void *[]){operand}, 1,
                            HX_CALL_OPTIONS(.attributes = settings, .attribute_count = count)));
}

static void builtin_operations_are_called_by_name(void **state)
{
    (void)state;
    const char *times = "ckks.multiply_integer";
    hx_setting seven[] = {{"integer", .integer = 7}, {"integer", .integer = 7}};
    HX_AUTO hx_value *multiple = hx_multiply_integer(p.engine, x, 7);
    assert_gives(call_with(times, x, seven, 1), multiple);
    assert_refused(!call_with(times, x, seven, 0), HX_ERROR_ARGUMENT,
                   "needs the attribute integer");
    assert_refused(!call_with(times, x, seven, 2), HX_ERROR_ARGUMENT, "given twice");
    assert_refused(!call_with(times, x, NULL, 1), HX_ERROR_ARGUMENT, "is NULL");
    assert_refused(!call_with(times, x, &(hx_setting){"integer", .real = 7}, 1), HX_ERROR_ARGUMENT,
                   "`integer` alone");
    assert_refused(!call_with(times, x, &(hx_setting){"n", .integer = 7}, 1), HX_ERROR_ARGUMENT,
                   "it has: integer");
    assert_refused(!call_with("fusion.region", x, NULL, 0), HX_ERROR_ARGUMENT, "regions");

    const hx_call_options *unnamed =
        HX_CALL_OPTIONS(.attributes = &(hx_setting){.name = "key_set"}, .attribute_count = 1);
    assert_refused(!hx_call(p.engine, "ckks.secret_key", NULL, 0, unnamed), HX_ERROR_STATE,
                   "a key_set other than 0");

    size_t id = hx_value_prime_id(x, 1);
    HX_AUTO hx_value *part = hx_rns_extract(p.engine, x, 0);
    HX_AUTO hx_value *row = hx_rns_restrict(p.engine, part, &id, 1);
    hx_setting primes = {"primes", .prime_ids = &id, .prime_count = 1};
    assert_gives(call_with("rns.restrict", part, &primes, 1), row);
}

/* What test.copy gives eagerly, where this callback executes it. */
static hx_value *executed(hx_site_callback *execute, void *context, const hx_value *operand)
{
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(add_implementation(set, .operation = COPY, .name = "a", .execute = execute,
                                 .context = context));
    HX_AUTO hx_engine *engine = engine_of(set);
    return call_on(engine, COPY, operand, NULL);
}

/* With a context, it spoils the last word. */
static hx_status copy_words(hx_site *site, void *spoil)
{
    HX_AUTO hx_tensor *from = hx_value_words(hx_site_operand(site, 0));
    unsigned char *to = hx_tensor_data(hx_site_words(site, 0));
    size_t bytes = hx_tensor_bytes(from);
    memcpy(to, hx_tensor_data(from), bytes);
    to[bytes - 1] |= spoil ? 0xff : 0;
    return HX_OK;
}

static void an_implementation_gets_row_major_operands(void **state)
{
    (void)state;
    HX_AUTO hx_value *three = random_ciphertext(&p, 0, BATCH(3));
    HX_AUTO hx_value *strided = hx_value_slice(three, 0, 0, 2, 2);
    assert_gives(executed(copy_words, NULL, strided), strided);
}

static void an_implementation_may_waive_the_cautious_defaults(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(add_implementation(set, .operation = COPY, .name = "cpu", .execute = return_operand));
    assert_ok(add_implementation(set, .operation = COPY, .name = "any", .execute = return_operand,
                                 .any_device = true));
    assert_ok(add_implementation(set, .operation = COPY, .name = "unchecked", .execute = copy_words,
                                 .context = x, .trusted = true));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_value *spoiled = call_on(engine, COPY, x, "unchecked");
    assert_made(spoiled);

    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = test_devices(devices); i-- > 0;) {
        HX_AUTO hx_value *moved = hx_value_to(x, devices[i]);
        assert_gives(call_on(engine, COPY, moved, "any"), x);
        if (strstr(hx_device_name(devices[i]), "cuda"))
            assert_refused(!call_on(engine, COPY, moved, "cpu"), HX_ERROR_DEVICE, "runs on a CPU");
        else
            assert_gives(call_on(engine, COPY, moved, "cpu"), x);
    }
}

static hx_status fail_silently(hx_site *site, void *context)
{
    (void)site;
    (void)context;
    return (hx_status)-1;
}

static hx_status call_itself(hx_site *site, void *context)
{
    (void)context;
    HX_AUTO hx_value *y = call_on(hx_site_engine(site), COPY, hx_site_operand(site, 0), NULL);
    return hx_site_return(site, 0, y);
}

static hx_status keep_the_site(hx_site *site, void *kept)
{
    *(hx_site **)kept = hx_retain(site);
    assert_ok(return_operand(site, NULL));
    assert_refused(return_operand(site, NULL), HX_ERROR_STATE, "given already");
    assert_refused(!hx_site_words(site, 0), HX_ERROR_STATE, "given already");
    assert_refused(like_the_operand(site, NULL), HX_ERROR_STATE, "not for `execute`");
    return HX_OK;
}

static void an_implementation_that_misbehaves_gives_an_error(void **state)
{
    (void)state;
    assert_refused(!executed(copy_words, x, x), HX_ERROR_ARGUMENT, "a: word 1023 of row");
    assert_refused(!executed(do_nothing, NULL, x), HX_ERROR_STATE, "gave no result 0");
    assert_refused(!executed(fail_silently, NULL, x), HX_ERROR_ARGUMENT, "without an error");
    assert_refused(!executed(return_rescaled, NULL, x), HX_ERROR_STATE,
                   "rule of test.copy describes");
    assert_refused(!executed(return_context, p.secret, x), HX_ERROR_ARGUMENT, "given an hx_key");
    assert_refused(!executed(call_itself, NULL, x), HX_ERROR_STATE, "nested 32 deep");

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    assert_refused(!executed(return_context, symbol, x), HX_ERROR_STATE, "must have its words");
    party other = party_create(p.params);
    HX_AUTO hx_value *foreign = random_ciphertext(&other, 0, SINGLE);
    assert_refused(!executed(return_context, foreign, x), HX_ERROR_STATE, "another key set");
    party_free(&other);

    HX_AUTO hx_site *kept = NULL;
    assert_gives(executed(keep_the_site, &kept, x), x);
    assert_refused(!hx_site_operand(kept, 0), HX_ERROR_STATE, "has returned");
}

/* The context is a status. */
static hx_status fail_with(hx_site *site, void *code)
{
    (void)site;
    return hx_error_set(*(hx_status *)code, "on purpose");
}

static bool stop(void)
{
    return false;
}

static hx_status be_interrupted(hx_site *site, void *context)
{
    hx_set_interrupt_check(stop);
    hx_status status = return_negative(site, context);
    hx_set_interrupt_check(NULL);
    return status;
}

static void a_callback_s_failure_keeps_its_status(void **state)
{
    (void)state;
    for (hx_status code = HX_ERROR_ARGUMENT; code <= HX_ERROR_CANCELLED; code++)
        assert_refused(!executed(fail_with, &code, x), code, "on purpose");
    assert_refused(!executed(be_interrupted, NULL, x), HX_ERROR_CANCELLED, "interrupted");
}

static hx_status fail_below_the_top(hx_site *site, void *code)
{
    return hx_value_depth(hx_site_operand(site, 0)) > 0 ? fail_with(site, code)
                                                        : like_the_operand(site, NULL);
}

/* Only a refusal rules a depth out. Any other failure would leave too narrow a type. */
static void a_rule_that_cannot_finish_says_nothing_of_unknown_facts(void **state)
{
    (void)state;
    hx_status code = HX_ERROR_STATE;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_operation(set, .name = COPY, A_CIPHERTEXT, .rule = fail_below_the_top,
                            .context = &code));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *open = hx_program_open_input(program, x, HX_INPUT_OPTIONS(.any_depth = true));
    HX_AUTO hx_value *narrowed = call_on(engine, COPY, open, NULL);
    assert_made(narrowed);
    assert_int_equal(hx_value_depth(narrowed), 0);
    code = HX_ERROR_MEMORY;
    assert_refused(!call_on(engine, COPY, open, NULL), code, "on purpose");
    code = HX_ERROR_CANCELLED;
    assert_refused(!call_on(engine, COPY, open, NULL), code, "on purpose");
}

static void a_callback_that_succeeds_leaves_the_error(void **state)
{
    (void)state;
    assert_int_equal(hx_error_set(HX_OK, "%s", "earlier"), HX_ERROR_ARGUMENT);
    assert_gives(executed(return_operand, NULL, x), x);
    assert_string_equal(hx_error_message(), "earlier");
}

/* What test.copy gives once lowered, where this callback is its only lowering. */
static hx_value *lowered(hx_site_callback *write, void *context)
{
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(
        add_lowering(set, .operation = COPY, .name = "a", .write = write, .context = context));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(engine, ONE_COPY);
    HX_AUTO hx_program *after = hx_program_transform(engine, program, hx_default_passes());
    return run_linked(engine, after);
}

/* The negation runs eagerly, and its result becomes a material. */
static hx_status subtract_a_constant(hx_site *site, void *constant)
{
    HX_AUTO hx_value *negative = hx_negate(hx_site_engine(site), constant);
    HX_AUTO hx_value *sum = hx_add(hx_site_engine(site), hx_site_operand(site, 0), negative);
    return hx_site_return(site, 0, sum);
}

static void a_lowering_is_a_circuit_that_must_follow_the_rule(void **state)
{
    (void)state;
    HX_AUTO hx_value *constant = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *difference = hx_subtract(p.engine, x, constant);
    assert_gives(lowered(subtract_a_constant, constant), difference);
    assert_gives(lowered(return_operand, NULL), x);
    assert_refused(!lowered(return_rescaled, NULL), HX_ERROR_STATE, "disagree on result 0");
    assert_refused(!lowered(return_context, x), HX_ERROR_STATE, "no symbol of this Program");
    assert_refused(!lowered(do_nothing, NULL), HX_ERROR_STATE, "gave no result 0");
    assert_refused(!lowered(call_itself, NULL), HX_ERROR_STATE, "form a cycle");
}

static hx_status relinearize_by_name(hx_site *site, void *context)
{
    (void)context;
    const void *operands[] = {hx_site_operand(site, 0), hx_site_operand(site, 1)};
    assert_int_equal(hx_value_kind(operands[1]), HX_RELINEARIZATION_KEY);
    assert_refused(!hx_key_words(operands[1]), HX_ERROR_ARGUMENT, "given an hx_value");
    HX_AUTO hx_value *y =
        first_of(hx_call(hx_site_engine(site), "ckks.relinearize", operands, 2, HX_CALL_OPTIONS()));
    return hx_site_return(site, 0, y);
}

static hx_value *square_by_name(hx_engine *engine, const hx_value *input)
{
    HX_AUTO hx_value *square = hx_square(engine, input);
    const void *operands[] = {square, hx_keys_get(p.keys, HX_RELINEARIZATION_KEY, 0)};
    return first_of(hx_call(engine, "test.shrink", operands, 2, HX_CALL_OPTIONS()));
}

static void keys_reach_lowerings_and_implementations(void **state)
{
    (void)state;
    const char *name = "test.shrink";
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_operation(set, .name = name, .operand_count = 2, .rule = like_the_operand,
                            .operands = (hx_kind[]){HX_CIPHERTEXT, HX_RELINEARIZATION_KEY},
                            .effects = HX_PURE,
                            .context = &(hx_changes){sizeof(hx_changes), .components = 2}));
    assert_ok(add_lowering(set, .operation = name, .name = "a", .write = relinearize_by_name));
    assert_ok(
        add_implementation(set, .operation = name, .name = "a", .execute = relinearize_by_name));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_value *square = hx_square(p.engine, x);
    HX_AUTO hx_value *expected = hx_relinearize(p.engine, square, p.keys);
    assert_gives(square_by_name(engine, x), expected);

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *output = square_by_name(engine, input);
    HX_AUTO hx_program *after =
        hx_program_transform(engine, hx_program_output(program, output), "lower");
    assert_int_equal(count_operations(after, name), 0);
    assert_gives(run_linked(engine, after), expected);
}

static void lowerings_have_names_and_a_default_of_their_own(void **state)
{
    (void)state;
    const char *negate = "ckks.negate";
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_refused(add_lowering(set, .operation = negate, .name = "recipe", .write = do_nothing),
                   HX_ERROR_ARGUMENT, "there already");
    assert_ok(add_lowering(set, .operation = negate, .name = "z", .write = do_nothing));
    assert_ok(add_lowering(set, .operation = negate, .name = "a", .write = return_operand,
                           .is_default = true));
    assert_refused(add_lowering(set, .operation = negate, .name = "z", .write = do_nothing),
                   HX_ERROR_ARGUMENT, "there already");
    assert_refused(add_lowering(set, .operation = negate, .name = "b", .write = do_nothing,
                                .is_default = true),
                   HX_ERROR_ARGUMENT, "a is the default");
    HX_AUTO hx_engine *engine = engine_of(set);
    const char *const expected[] = {"recipe", "z", "a"};
    for (size_t i = 0; i < HX_COUNT(expected); i++)
        assert_string_equal(hx_lowering_name(engine, negate, i), expected[i]);
    assert_null(hx_lowering_name(engine, negate, HX_COUNT(expected)));
    assert_null(hx_implementation_name(engine, negate, 1));
    hx_release(assert_rewrites(
        engine, "lower", PROGRAM("^bb0(%x: !fresh): %y = 'ckks.negate'(%x) 'heliox.yield'(%y)"),
        PROGRAM("^bb0(%x: !fresh): 'heliox.yield'(%x)")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definitions_are_checked),
        cmocka_unit_test(a_definition_is_copied_and_lasts_as_long_as_a_program),
        cmocka_unit_test(a_rule_describes_its_results),
        cmocka_unit_test(attributes_and_dependencies_survive_printing),
        cmocka_unit_test(builtin_operations_are_called_by_name),
        cmocka_unit_test(an_implementation_gets_row_major_operands),
        cmocka_unit_test(an_implementation_may_waive_the_cautious_defaults),
        cmocka_unit_test(an_implementation_that_misbehaves_gives_an_error),
        cmocka_unit_test(a_callback_s_failure_keeps_its_status),
        cmocka_unit_test(a_rule_that_cannot_finish_says_nothing_of_unknown_facts),
        cmocka_unit_test(a_callback_that_succeeds_leaves_the_error),
        cmocka_unit_test(a_lowering_is_a_circuit_that_must_follow_the_rule),
        cmocka_unit_test(keys_reach_lowerings_and_implementations),
        cmocka_unit_test(lowerings_have_names_and_a_default_of_their_own),
    };
    return cmocka_run_group_tests(tests, make_party, free_party);
}
