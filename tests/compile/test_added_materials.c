/* The constants and keys that an added lowering or a replacement brings with it. Here each
 * ckks.negate becomes rotate(x + offset, 1), so no Program gives the right words by chance. */
#include "compile/extended.h"

#include <string.h>

static hx_value *offset;

static hx_value *shifted(hx_engine *engine, const hx_value *operand)
{
    HX_AUTO hx_value *sum = hx_add_plain(engine, operand, offset);
    return hx_rotate(engine, sum, LEFT_STEP, p.keys);
}

static hx_status write_shifted(hx_site *site, void *context)
{
    (void)context;
    HX_AUTO hx_value *result = shifted(hx_site_engine(site), hx_site_operand(site, 0));
    return hx_site_return(site, 0, result);
}

static hx_status replace_negations(hx_editor *editor, void *context)
{
    const hx_program *program = hx_editor_program(editor);
    for (size_t i = 0; i < hx_ir_operation_count(program); i++)
        if (strcmp(hx_ir_name(program, i), "ckks.negate") == 0)
            HX_TRY(hx_editor_replace(editor, i, write_shifted, context));
    return HX_OK;
}

static hx_status run_on_operands(hx_site *site, void *context)
{
    (void)context;
    const hx_value *inputs[4];
    size_t count = hx_site_operand_count(site);
    assert_true(count <= HX_COUNT(inputs));
    for (size_t i = 0; i < count; i++)
        inputs[i] = hx_site_operand(site, i);
    HX_AUTO hx_values *results = hx_site_run_region(site, 0, inputs, count);
    return hx_site_return(site, 0, hx_values_at(results, 0));
}

static hx_engine *shifting_engine(void)
{
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(add_lowering(set, .operation = "ckks.negate", .name = "shift", .is_default = true,
                           .write = write_shifted));
    assert_ok(add_pass(set, .name = "replace", .run = replace_negations));
    assert_ok(add_operation(set, .name = "test.once", A_CIPHERTEXT, .region_count = 1,
                            .effects = HX_PURE, .rule = like_the_operand));
    assert_ok(add_implementation(set, .operation = "test.once", .name = "plainly",
                                 .execute = run_on_operands));
    return engine_of(set);
}

static const char *const pipelines[] = {"replace", "lower, fuse"};

static void they_are_not_taken_for_the_program_s_own(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = shifting_engine();
    HX_AUTO hx_value *own = random_plaintext(&p, 0, SINGLE);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *y = hx_program_input(program, x);
    advance(&y, hx_negate(engine, y));
    advance(&y, hx_add_plain(engine, y, own));
    assert_made(hx_program_output(program, y));

    HX_AUTO hx_value *expected = shifted(p.engine, x);
    advance(&expected, hx_add_plain(p.engine, expected, own));
    for (size_t i = 0; i < HX_COUNT(pipelines); i++) {
        HX_AUTO hx_program *after = hx_program_transform(engine, program, pipelines[i]);
        assert_gives(run_linked(engine, after), expected);
    }
}

#define NEGATING "^bb0(%u: !fresh): %v = 'ckks.negate'(%u) 'heliox.yield'(%v)"
#define KEEPING "^bb0(%u: !fresh): 'heliox.yield'(%u)"
#define NUMBER(n) "%n = 'tensor.integer'() {value = " #n "} "
#define ON_X(body) PROGRAM("^bb0(%x: !fresh): " body " 'heliox.yield'(%y)")
#define TWO_TRIPS(body)                                                          \
    NUMBER(2)                                                                    \
    "%y = 'control.for'(%n, %x) ({ ^bb0(%i: tensor<i64>, %c: !fresh): " body " " \
    "'heliox.yield'(%d) })"
#define TWO_CALLS           \
    FUNCTION("f", NEGATING) \
    ON_X("%a = 'control.call'(%x) {callee = @f} %y = 'control.call'(%a) {callee = @f}")

static void they_reach_the_bodies_that_use_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t shifts;
    } cases[] = {
        {ON_X(TWO_TRIPS("%d = 'ckks.negate'(%c)")), 2},
        {ON_X(NUMBER(1) "%y = 'control.if'(%n, %x) ({ " NEGATING " }, { " KEEPING " })"), 1},
        {ON_X(NUMBER(0) "%y = 'control.if'(%n, %x) ({ " NEGATING " }, { " KEEPING " })"), 0},
        {ON_X(NUMBER(0) "%y = 'control.if'(%n, %x) ({ " NEGATING " }, { " NEGATING " })"), 1},
        {ON_X(TWO_TRIPS("%d = 'control.if'(%i, %c) ({ " KEEPING " }, { " NEGATING " })")), 1},
        {ON_X("%y = 'test.once'(%x) ({ " NEGATING " })"), 1},
        {TWO_CALLS, 2},
    };
    HX_AUTO hx_engine *engine = shifting_engine();
    for (size_t c = 0; c < HX_COUNT(cases); c++) {
        HX_AUTO hx_program *program = parse_ir(engine, cases[c].text);
        HX_AUTO hx_value *expected = hx_retain(x);
        for (size_t i = 0; i < cases[c].shifts; i++)
            advance(&expected, shifted(p.engine, expected));
        for (size_t i = 0; i < HX_COUNT(pipelines); i++) {
            HX_AUTO hx_program *after = hx_program_transform(engine, program, pipelines[i]);
            assert_made(after);
            assert_int_equal(hx_program_material_count(after), 2);
            assert_gives(run_linked(engine, after), expected);
        }
    }
}

static void callers_go_on_sharing_a_function(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = shifting_engine();
    HX_AUTO hx_program *program = parse_ir(engine, TWO_CALLS);
    HX_AUTO hx_program *after = hx_program_transform(engine, program, "replace");
    assert_made(after);
    assert_ptr_equal(hx_ir_region(after, 0, 0), hx_ir_region(after, 1, 0));
    hx_release(reparsed(engine, after));
}

static void a_region_with_inputs_of_its_own_cannot_take_them(void **state)
{
    (void)state;
    HX_AUTO hx_engine *engine = shifting_engine();
    HX_AUTO hx_program *program =
        parse_ir(engine, ON_X("%y = 'test.once'(%x) ({ ^bb0(%u: !fresh, %w: !fresh): "
                              "%v = 'ckks.negate'(%w) 'heliox.yield'(%v) })"));
    assert_refused(!hx_program_transform(engine, program, "replace"), HX_ERROR_STATE,
                   "test.once: its regions now need constants or keys");
}

static int set_up(void **state)
{
    make_party(state);
    offset = random_plaintext(&p, 0, SINGLE);
    return 0;
}

static int tear_down(void **state)
{
    hx_release(offset);
    return free_party(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_not_taken_for_the_program_s_own),
        cmocka_unit_test(they_reach_the_bodies_that_use_them),
        cmocka_unit_test(callers_go_on_sharing_a_function),
        cmocka_unit_test(a_region_with_inputs_of_its_own_cannot_take_them),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
