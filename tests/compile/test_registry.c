/* How an implementation is chosen, and each part of the protocol that it follows. */
#include "compile/extended.h"

#include "backend/registry.h"
#include "engine/engine.h"

#include <float.h>
#include <string.h>

static hx_status fail_loudly(hx_site *site, void *context)
{
    (void)site;
    (void)context;
    return hx_error_set(HX_ERROR_DEVICE, "the board is at %d degrees", 104);
}

static void duplicates_are_refused(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(add_implementation(set, .operation = COPY, .name = "a", .execute = do_nothing));
    assert_refused(add_implementation(set, .operation = COPY, .name = "a", .execute = do_nothing),
                   HX_ERROR_ARGUMENT, "a for test.copy is there already");
    assert_refused(add_implementation(set, .operation = "ckks.add", .name = "lift-fused",
                                      .execute = do_nothing),
                   HX_ERROR_ARGUMENT, "lift-fused for ckks.add is there already");
    /* The identity is the pair. */
    assert_ok(add_implementation(set, .operation = "ckks.add", .name = "a", .execute = do_nothing));
    assert_ok(
        add_implementation(set, .operation = COPY, .name = "lift-fused", .execute = do_nothing));
    assert_refused(
        add_implementation(set, .operation = "test.x", .name = "a", .execute = do_nothing),
        HX_ERROR_ARGUMENT, "no operation \"test.x\"");
}

static void builtin_identities_are_distinct(void **state)
{
    (void)state;
    for (size_t i = 0; hx_catalogue_at(i); i++) {
        const char *operation = hx_catalogue_at(i)->name;
        for (size_t k = 0; hx_implementation_name(p.engine, operation, k); k++)
            for (size_t j = 0; j < k; j++)
                assert_string_not_equal(hx_implementation_name(p.engine, operation, j),
                                        hx_implementation_name(p.engine, operation, k));
    }
}

static void candidates_come_in_declaration_order(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    const char *const expected[] = {"lift-fused", "z", "a", "m"};
    for (size_t i = 1; i < HX_COUNT(expected); i++)
        assert_ok(add_implementation(set, .operation = "ckks.negate", .name = expected[i],
                                     .execute = do_nothing));
    HX_AUTO hx_engine *engine = engine_of(set);
    assert_ok(
        add_implementation(set, .operation = "ckks.negate", .name = "late", .execute = do_nothing));
    for (size_t i = 0; i < HX_COUNT(expected); i++)
        assert_string_equal(hx_implementation_name(engine, "ckks.negate", i), expected[i]);
    assert_null(hx_implementation_name(engine, "ckks.negate", HX_COUNT(expected)));
    assert_null(hx_implementation_name(engine, "ckks.add", 1));
    assert_null(hx_implementation_name(p.engine, "ckks.negate", 1));
}

static void without_an_assignment_there_must_be_one_candidate(void **state)
{
    (void)state;
    HX_AUTO hx_value *negative = hx_negate(p.engine, x);
    HX_AUTO hx_extensions *set = with_copy();
    HX_AUTO hx_engine *none = engine_of(set);
    assert_refused(!call_on(none, COPY, x, NULL), HX_ERROR_ARGUMENT, "has no implementation");

    assert_ok(add_implementation(set, .operation = COPY, .name = "a", .execute = return_operand));
    HX_AUTO hx_engine *one = engine_of(set);
    assert_gives(call_on(one, COPY, x, NULL), x);
    assert_refused(!call_on(one, COPY, x, "b"), HX_ERROR_ARGUMENT, "assigned to b");
    assert_refused(hx_extensions_assign(set, COPY, "b"), HX_ERROR_ARGUMENT, "candidates: a");

    assert_ok(add_implementation(set, .operation = COPY, .name = "b", .execute = return_negative));
    HX_AUTO hx_engine *two = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(two, ONE_COPY);
    assert_refused(!call_on(two, COPY, x, NULL), HX_ERROR_ARGUMENT, "candidates: a b");
    assert_refused(!hx_link(two, program), HX_ERROR_ARGUMENT, "candidates: a b");
    assert_gives(call_on(two, COPY, x, "b"), negative);

    assert_ok(hx_extensions_assign(set, COPY, "b"));
    assert_refused(hx_extensions_assign(set, COPY, "a"), HX_ERROR_ARGUMENT, "a default already");
    HX_AUTO hx_engine *assigned = engine_of(set);
    assert_gives(call_on(assigned, COPY, x, NULL), negative);
    assert_gives(run_linked(assigned, program), negative);
    assert_gives(call_on(assigned, COPY, x, "a"), x);
}

static void a_builtin_default_holds_until_another_is_assigned(void **state)
{
    (void)state;
    HX_AUTO hx_value *negative = hx_negate(p.engine, x);
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_implementation(set, .operation = "ckks.negate", .name = "a",
                                 .execute = return_operand));
    HX_AUTO hx_engine *usual = engine_of(set);
    assert_gives(hx_negate(usual, x), negative);
    assert_ok(hx_extensions_assign(set, "ckks.negate", "a"));
    HX_AUTO hx_engine *assigned = engine_of(set);
    assert_gives(hx_negate(assigned, x), x);
    assert_gives(call_on(assigned, "ckks.negate", x, "lift-fused"), negative);
}

static void a_recorded_assignment_lasts_through_the_default_passes(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_implementation(set, .operation = "ckks.negate", .name = "a",
                                 .execute = return_operand));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *output = call_on(engine, "ckks.negate", input, "a");
    HX_AUTO hx_program *compiled =
        hx_program_transform(engine, hx_program_output(program, output), hx_default_passes());
    assert_gives(run_linked(engine, compiled), x);
    assert_refused(!hx_link(p.engine, compiled), HX_ERROR_ARGUMENT, "assigned to a");
}

static void an_engine_s_default_lasts_through_the_default_passes(void **state)
{
    (void)state;
    static const char *const operations[] = {"ckks.relinearize", "ckks.rescale", "ntt.inverse"};
    for (size_t i = 0; i < HX_COUNT(operations); i++) {
        HX_AUTO hx_extensions *set = hx_extensions_create();
        assert_ok(add_implementation(set, .operation = operations[i], .name = "hot",
                                     .execute = fail_loudly));
        assert_ok(hx_extensions_assign(set, operations[i], "hot"));
        HX_AUTO hx_engine *engine = engine_of(set);
        HX_AUTO hx_program *program = parse_ir(
            engine, PROGRAM("^bb0(%x: !fresh): %k = 'heliox.material'() {name = 'k'} : () -> !relin"
                            " %a = 'ckks.square'(%x) %b = 'ckks.relinearize'(%a, %k)"
                            " %c = 'ckks.rescale'(%b) %d = 'rns.extract'(%c) {index = 0}"
                            " %e = 'ntt.inverse'(%d) 'heliox.yield'(%e)"));
        HX_AUTO hx_program *compiled = hx_program_transform(engine, program, hx_default_passes());
        assert_refused(!run_linked(engine, compiled), HX_ERROR_DEVICE, "hot: the board is at 104");
    }
}

static void an_engine_s_default_holds_for_what_a_lowering_writes(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(add_lowering(set, .operation = COPY, .name = "minus", .write = return_negative));
    assert_ok(add_implementation(set, .operation = "ckks.negate", .name = "a",
                                 .execute = return_operand));
    assert_ok(hx_extensions_assign(set, "ckks.negate", "a"));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(engine, ONE_COPY);
    HX_AUTO hx_program *compiled = hx_program_transform(engine, program, hx_default_passes());
    assert_gives(run_linked(engine, compiled), x);

    /* A caller who asks for everything to be lowered gets that. */
    HX_AUTO hx_program *lowered = hx_program_transform(engine, program, "lower");
    assert_int_equal(count_operations(lowered, "ckks.negate"), 0);
}

static void an_engine_s_default_keeps_its_own_division(void **state)
{
    (void)state;
    static const char *const operations[] = {"ckks.negate", "ckks.rotate", "ckks.add"};
    for (size_t i = 0; i < HX_COUNT(operations); i++) {
        HX_AUTO hx_extensions *set = hx_extensions_create();
        assert_ok(add_implementation(set, .operation = operations[i], .name = "hot",
                                     .execute = fail_loudly));
        assert_ok(hx_extensions_assign(set, operations[i], "hot"));
        HX_AUTO hx_engine *engine = engine_of(set);
        HX_AUTO hx_compilation *done =
            run_passes(engine, "share-division",
                       PROGRAM("^bb0(%x: !fresh, %l: !left, %r: !right): %a = 'ckks.rotate'(%x, %l)"
                               " %b = 'ckks.rotate'(%x, %r) %c = 'ckks.add'(%a, %b)"
                               " 'heliox.yield'(%c)"));
        assert_int_equal(counted(done, "sums"), i == 0);
    }
}

static void a_failure_is_not_retried(void **state)
{
    (void)state;
    int calls = 0;
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(add_implementation(set, .operation = COPY, .name = "hot", .execute = fail_loudly));
    assert_ok(add_implementation(set, .operation = COPY, .name = "spare", .execute = return_operand,
                                 .context = &calls));
    assert_ok(hx_extensions_assign(set, COPY, "hot"));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(engine, ONE_COPY);
    assert_refused(!call_on(engine, COPY, x, NULL), HX_ERROR_DEVICE, "hot: the board is at 104");
    assert_refused(!run_linked(engine, program), HX_ERROR_DEVICE, "hot: the board is at 104");
    assert_int_equal(calls, 0);
}

static hx_status use_resources(hx_site *site, void *context)
{
    (void)context;
    assert_refused(!hx_site_resource(site, "other"), HX_ERROR_ARGUMENT, "to the resources of a");
    return return_operand(site, hx_site_resource(site, "queue"));
}

static void count_release(void *count)
{
    ++*(int *)count;
}

static void all_missing_resources_are_listed(void **state)
{
    (void)state;
    int queue = 0, other = 0;
    hx_extensions *set = with_copy();
    assert_ok(add_implementation(set, .operation = COPY, .name = "a", .execute = use_resources,
                                 .resources = NAMES("board", "queue", "stream")));
    assert_ok(hx_extensions_bind(set, "queue", &queue, NULL));
    assert_refused(hx_extensions_bind(set, "queue", &other, count_release), HX_ERROR_ARGUMENT,
                   "there already");
    hx_engine *engine = engine_of(set);
    hx_program *program = parse_ir(engine, ONE_COPY);
    assert_refused(!call_on(engine, COPY, x, NULL), HX_ERROR_STATE, "resources: board stream;");
    assert_refused(!hx_link(engine, program), HX_ERROR_STATE, "resources: board stream;");
    hx_release(engine);

    assert_ok(hx_extensions_bind(set, "board", &other, count_release));
    assert_ok(hx_extensions_bind(set, "stream", &other, NULL));
    assert_ok(hx_extensions_bind(set, "other", &other, NULL));
    engine = engine_of(set);
    hx_release(set);
    assert_gives(run_linked(engine, program), x);
    assert_int_equal(queue, 1);
    assert_int_equal(other, 0);
    hx_release(engine);
    hx_release(program);
    assert_int_equal(other, 1);
}

typedef struct preparations {
    unsigned depths[4];
    int made, discarded;
} preparations;

static hx_status note_depth(hx_site *site, void **prepared, void *context)
{
    preparations *all = context;
    assert_true(hx_value_scale(hx_site_operand(site, 0)) > DBL_MAX);
    /* This would wait forever if preparing held the engine's lock. */
    HX_AUTO hx_value *negative = hx_negate(hx_site_engine(site), x);
    assert_made(negative);
    all->depths[all->made] = hx_value_depth(hx_site_operand(site, 0));
    *prepared = &all->depths[all->made++];
    return HX_OK;
}

static void count_discard(void *prepared, void *context)
{
    (void)prepared;
    ((preparations *)context)->discarded++;
}

static hx_status check_depth(hx_site *site, void *context)
{
    (void)context;
    assert_int_equal(*(unsigned *)hx_site_prepared(site), hx_value_depth(hx_site_operand(site, 0)));
    return return_operand(site, NULL);
}

static void a_layout_is_prepared_once_and_when_linking(void **state)
{
    (void)state;
    preparations all = {0};
    HX_AUTO hx_extensions *set = with_copy();
    assert_ok(add_implementation(set, .operation = COPY, .name = "a", .execute = check_depth,
                                 .prepare = note_depth, .discard = count_discard, .context = &all));
    hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(engine, ONE_COPY);
    hx_release(hx_link(engine, program));
    assert_int_equal(all.made, 1);
    HX_AUTO hx_value *deeper = random_ciphertext(&p, 1, SINGLE);
    for (int i = 0; i < 2; i++) {
        assert_gives(call_on(engine, COPY, x, NULL), x);
        assert_gives(call_on(engine, COPY, deeper, NULL), deeper);
    }
    assert_int_equal(all.made, 2);
    hx_release(engine);
    assert_int_equal(all.discarded, 2);
}

typedef struct reentry {
    hx_engine *engine; /* NULL once it is going */
    size_t discarded, negated;
} reentry;

static hx_status prepare_nothing(hx_site *site, void **prepared, void *context)
{
    (void)site;
    *prepared = context;
    return HX_OK;
}

static hx_status copy_uncounted(hx_site *site, void *context)
{
    (void)context;
    return return_operand(site, NULL);
}

static void negate_on_discard(void *prepared, void *context)
{
    (void)prepared;
    reentry *r = context;
    HX_AUTO hx_value *negative = r->engine ? hx_negate(r->engine, x) : NULL;
    r->discarded++;
    r->negated += negative != NULL;
}

static void a_full_cache_lets_discard_call_the_engine(void **state)
{
    (void)state;
    reentry r = {0};
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_operation(set, .name = COPY, A_CIPHERTEXT, .integers = NAMES("tag"),
                            .rule = like_the_operand));
    assert_ok(add_implementation(set, .operation = COPY, .name = "a", .execute = copy_uncounted,
                                 .prepare = prepare_nothing, .discard = negate_on_discard,
                                 .context = &r));
    hx_engine *engine = r.engine = engine_of(set);
    hx_setting tag = {.name = "tag"};
    for (; r.discarded == 0; tag.integer++) {
        assert_true(tag.integer < 100000);
        assert_gives(first_of(hx_call(engine, COPY, (const void *[]){x}, 1,
                                      HX_CALL_OPTIONS(.attributes = &tag, .attribute_count = 1))),
                     x);
        HX_AUTO hx_value *negative = hx_negate(engine, x); /* so the cache holds that too */
        assert_made(negative);
    }
    assert_int_equal(r.negated, r.discarded);
    r.engine = NULL;
    hx_release(engine);
    assert_int_equal(r.discarded, tag.integer);
}

static hx_status run_body(hx_site *site, void *calls)
{
    ++*(int *)calls;
    const hx_value *inputs[4];
    size_t count = hx_site_operand_count(site);
    assert_true(count <= HX_COUNT(inputs));
    assert_int_equal(count, hx_ir_input_count(hx_site_region(site, 0)));
    for (size_t i = 0; i < count; i++)
        inputs[i] = hx_site_operand(site, i);
    assert_refused(!hx_site_run_region(site, 0, inputs, 0), HX_ERROR_ARGUMENT, "inputs, not 0");
    assert_refused(!hx_site_run_region(site, 1, inputs, count), HX_ERROR_ARGUMENT, "no region 1");
    HX_AUTO hx_values *results = hx_site_run_region(site, 0, inputs, count);
    assert_made(results);
    for (size_t i = 0; i < hx_values_count(results); i++)
        assert_ok(hx_site_return(site, i, hx_values_at(results, i)));
    return HX_OK;
}

static size_t take_two(const hx_program *program, size_t first, size_t end, void *context)
{
    (void)program;
    (void)context;
    return HX_MIN(end - first, 2);
}

static size_t take_too_many(const hx_program *program, size_t first, size_t end, void *context)
{
    (void)program;
    (void)context;
    return end - first + 1;
}

#define ONE_NEGATION PROGRAM("^bb0(%x: !fresh): %y = 'ckks.negate'(%x) 'heliox.yield'(%y)")

static void fusion_follows_the_implementation_s_match(void **state)
{
    (void)state;
    int calls = 0;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_implementation(set, .operation = "fusion.region", .name = "pairs",
                                 .execute = run_body, .match_fusion = take_two, .context = &calls));
    assert_ok(hx_extensions_assign(set, "fusion.region", "pairs"));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(engine, ONE_NEGATION);
    HX_AUTO hx_program *lowered = hx_program_transform(engine, program, "lower");
    assert_int_equal(hx_ir_operation_count(lowered), 5);
    HX_AUTO hx_program *usual = hx_program_transform(p.engine, lowered, "fuse");
    assert_int_equal(hx_ir_operation_count(usual), 1);
    HX_AUTO hx_program *fused = hx_program_transform(engine, lowered, "fuse");
    assert_int_equal(hx_ir_operation_count(fused), 3);

    HX_AUTO hx_value *negative = hx_negate(p.engine, x);
    assert_gives(run_linked(engine, fused), negative);
    assert_int_equal(calls, count_operations(fused, "fusion.region"));
}

static void a_match_is_within_what_was_offered(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_implementation(set, .operation = "fusion.region", .name = "greedy",
                                 .execute = do_nothing, .match_fusion = take_too_many));
    HX_AUTO hx_engine *engine = engine_of(set);
    const hx_registry *registry = hx_backend_registry(engine->backend);
    HX_AUTO hx_program *program = parse_ir(engine, ONE_NEGATION);
    assert_int_equal(hx_registry_match_fusion(registry, NULL, program, 0, 1), 0);
    assert_refused(hx_registry_match_fusion(registry, "greedy", program, 0, 1) == HX_NONE,
                   HX_ERROR_STATE, "takes 2 operations of the 1");
}

static void a_function_s_body_comes_prepared(void **state)
{
    (void)state;
    int calls = 0;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_implementation(set, .operation = "control.call", .name = "counted",
                                 .execute = run_body, .context = &calls));
    assert_ok(hx_extensions_assign(set, "control.call", "counted"));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_program *program = parse_ir(
        engine,
        FUNCTION("f", "^bb0(%x: !fresh): %y = 'ckks.negate'(%x) 'heliox.yield'(%y)")
            PROGRAM("^bb0(%x: !fresh): %y = 'control.call'(%x) {callee = @f} 'heliox.yield'(%y)"));
    HX_AUTO hx_value *negative = hx_negate(p.engine, x);
    assert_gives(run_linked(engine, program), negative);
    assert_int_equal(calls, 1);
}

static hx_status fill_and_fail(hx_site *site, void *context)
{
    (void)context;
    const hx_tensor *words = hx_site_words(site, 0);
    memset(hx_tensor_data(words), 0, hx_tensor_bytes(words));
    return hx_error_set(HX_ERROR_DEVICE, "it broke halfway");
}

static void an_in_place_call_that_fails_as_it_runs_changes_nothing(void **state)
{
    (void)state;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_implementation(set, .operation = "ckks.rescale", .name = "broken",
                                 .execute = fill_and_fail));
    assert_ok(hx_extensions_assign(set, "ckks.rescale", "broken"));
    HX_AUTO hx_engine *engine = engine_of(set);
    HX_AUTO hx_value *square = hx_square(engine, x), *before = hx_square(engine, x);
    assert_refused(!hx_rescale_in_place(engine, square), HX_ERROR_DEVICE, "broke halfway");
    assert_int_equal(hx_value_depth(square), 0);
    assert_true(same_value(square, before));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(duplicates_are_refused),
        cmocka_unit_test(builtin_identities_are_distinct),
        cmocka_unit_test(candidates_come_in_declaration_order),
        cmocka_unit_test(without_an_assignment_there_must_be_one_candidate),
        cmocka_unit_test(a_builtin_default_holds_until_another_is_assigned),
        cmocka_unit_test(a_recorded_assignment_lasts_through_the_default_passes),
        cmocka_unit_test(an_engine_s_default_lasts_through_the_default_passes),
        cmocka_unit_test(an_engine_s_default_holds_for_what_a_lowering_writes),
        cmocka_unit_test(an_engine_s_default_keeps_its_own_division),
        cmocka_unit_test(a_failure_is_not_retried),
        cmocka_unit_test(an_in_place_call_that_fails_as_it_runs_changes_nothing),
        cmocka_unit_test(all_missing_resources_are_listed),
        cmocka_unit_test(a_layout_is_prepared_once_and_when_linking),
        cmocka_unit_test(a_full_cache_lets_discard_call_the_engine),
        cmocka_unit_test(fusion_follows_the_implementation_s_match),
        cmocka_unit_test(a_match_is_within_what_was_offered),
        cmocka_unit_test(a_function_s_body_comes_prepared),
    };
    return cmocka_run_group_tests(tests, make_party, free_party);
}
