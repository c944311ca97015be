/* Seeded random programs give the words of Eager at every stage of compilation: linked, printed and
 * parsed, saved and loaded, and exported to C in both styles. */
#include "export/compiled.h"
#include "support/ir.h"
#include "support/scripts.h"

#include "ir/program.h"

#define FIRST_PROGRAMS 8 /* later ones are kept only if they use a new operation */
#define STAGES 4

static const char *const stage_names[STAGES] = {"whole", "lowered", "fused", "compiled"};

typedef struct trial {
    const party *p;
    circuit c;
    results eager;
    size_t exports[STAGES][2]; /* by style */
} trial;

static void assert_same(hx_values *given, const trial *t, size_t stage, const char *way)
{
    HX_AUTO hx_values *found = given;
    if (!found)
        fail_msg("%s, %s: %s", stage_names[stage], way, hx_error_message());
    assert_int_equal(hx_values_count(found), t->eager.count);
    for (size_t i = 0; i < t->eager.count; i++)
        if (!same_value(hx_values_at(found, i), t->eager.at[i]))
            fail_msg("output %zu, %s, %s", i, stage_names[stage], way);
}

static hx_values *link_and_run(const party *p, const hx_program *program, const circuit *c)
{
    HX_AUTO hx_plan *plan = hx_link(p->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(c->inputs[0]));
    return hx_run(runner, c->inputs, c->input_count, p->keys);
}

static hx_program *through_text(hx_engine *engine, const hx_program *program)
{
    hx_program *parsed = reparsed(engine, program);
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_material *material = &program->materials.items[i];
        if (material->value && hx_is_key(material->value->state.kind))
            assert_ok(hx_program_bind_key(parsed, material->name, (const hx_key *)material->value));
        else if (material->value)
            assert_ok(hx_program_bind(parsed, material->name, material->value));
    }
    return parsed;
}

static hx_program *through_a_file(const hx_program *program)
{
    HX_AUTO hx_bytes *bytes = hx_save_to_memory(program, HX_SAVE_OPTIONS());
    return hx_load_program_from_memory(hx_bytes_data(bytes), hx_bytes_size(bytes),
                                       HX_LOAD_OPTIONS(.insecure = true));
}

static void check_and_export(const party *p, trial *t, unit *u)
{
    const char *const passes[STAGES] = {"", "lower", "lower,fuse", hx_default_passes()};
    HX_AUTO hx_program *captured = capture(&t->c, p);
    for (size_t stage = 0; stage < STAGES; stage++) {
        HX_AUTO hx_program *program = hx_program_transform(p->engine, captured, passes[stage]);
        assert_same(link_and_run(p, program, &t->c), t, stage, "linked");
        HX_AUTO hx_program *parsed = through_text(p->engine, program);
        assert_same(link_and_run(p, parsed, &t->c), t, stage, "printed and parsed");
        HX_AUTO hx_program *loaded = through_a_file(program);
        assert_same(link_and_run(p, loaded, &t->c), t, stage, "saved and loaded");
        t->exports[stage][0] = unit_add(u, p->engine, program, HX_ENGINE_CALLS);
        t->exports[stage][1] = unit_add(u, p->engine, program, HX_BACKEND_CALLS);
    }
}

static void random_programs_give_the_same_words(void **state)
{
    (void)state;
    const hx_config *const configs[] = {&exchanging_32, &nested_32, &exchanging_64, &nested_64};
    party parties[HX_COUNT(configs)];
    for (size_t i = 0; i < HX_COUNT(configs); i++)
        parties[i] = party_that_conjugates(configs[i]);
    trial trials[FIRST_PROGRAMS + SCRIPT_OPERATIONS];
    size_t count = 0, uses[SCRIPT_OPERATIONS] = {0};
    unit u = {0};
    for (unsigned i = 0; i < FIRST_PROGRAMS || unused_operations(uses) > 0; i++) {
        assert_true(i < 1000);
        const party *p = &parties[i % HX_COUNT(parties)];
        size_t unused = unused_operations(uses);
        circuit c = random_arguments(p, i / 4 % 2, i % 3 ? SINGLE : BATCH(2));
        script s = random_script(p, &c, 4 + 2 * (i % 10), uses);
        if (i >= FIRST_PROGRAMS && unused_operations(uses) == unused) {
            circuit_free(&c);
            continue;
        }
        c.function = follow_script;
        c.context = &s;
        trials[count] = (trial){.p = p, .c = c, .eager = follow_script(&c, p->engine, p->keys)};
        check_and_export(p, &trials[count++], &u);
    }
    unit_compile(&u);
    for (size_t i = 0; i < count; i++) {
        const trial *t = &trials[i];
        for (size_t stage = 0; stage < STAGES; stage++)
            for (size_t style = 0; style < 2; style++)
                assert_same(unit_run(&u, t->exports[stage][style], t->c.inputs, t->p->keys), t,
                            stage, style == 0 ? "as Engine calls" : "as backend calls");
        release_results(&t->eager);
        circuit_free(&t->c);
    }
    unit_free(&u);
    for (size_t i = 0; i < HX_COUNT(parties); i++)
        party_free(&parties[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_programs_give_the_same_words)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
