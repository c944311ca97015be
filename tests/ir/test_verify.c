/* The verifier, on Programs that are damaged behind the builder's back. */
#include "ir/samples.h"

#include "compile/rewriter.h"

static hx_program *two_steps(void)
{
    return parse_ir(p.engine, PROGRAM("^b(%x: !fresh, %d: !deeper): %y = 'ckks.negate'(%x)\n"
                                      "%z = 'ckks.add'(%x, %y) 'heliox.yield'(%z)"));
}

static void assert_flawed(const hx_program *program, const char *cause)
{
    assert_refused(hx_program_verify(program) != HX_OK, HX_ERROR_STATE, cause);
}

static void uses(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = two_steps();
    hx_id *operand = (hx_id *)&program->ops.items[1].operands[1];
    *operand = 3;
    assert_flawed(program, "operation 2, ckks.add: operand 2 is value 3, which is not defined");
    *operand = HX_NONE;
    assert_flawed(program, "not defined before it");
    *operand = 1;
    assert_flawed(program, "operands are at depths 0 and 1");
    *operand = 2;
    assert_ok(hx_program_verify(program));
    program->outputs.items[0] = 4;
    assert_flawed(program, "output 1 is value 4");
}

static void results(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = two_steps();
    hx_op *last = &program->ops.items[1];
    program->values.items[3] = hx_type_of(program, 1);
    assert_flawed(program, "result 1 is a 2-component ciphertext at depth 1");
    last->first_result = 2;
    assert_flawed(program, "defined twice");
    last->first_result = 4;
    assert_flawed(program, "out of range");
    last->result_count = 2;
    assert_flawed(program, "2 results, and its rule gives 1");
}

static void regions(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, control_sample);
    hx_program *flip = (hx_program *)program->ops.items[1].regions[0];
    *(hx_id *)flip->ops.items[0].operands = 1;
    assert_flawed(program, "control.call: operation 1, ckks.negate: operand 1");
    assert_int_not_equal(hx_add_material(flip, "late", hx_type_of(flip, 0), NULL), HX_NONE);
    assert_flawed(program, "has gained regions or materials");
}

static hx_status damage(hx_rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->from->ops.count; i++)
        HX_TRY(hx_rewrite_copy(rewriter, &rewriter->from->ops.items[i]));
    *(hx_id *)rewriter->to->ops.items[0].operands = 3;
    return HX_OK;
}

static void each_pass_is_verified(void **state)
{
    (void)state;
    static const hx_pass_def def = {.name = "damage", .run = damage};
    HX_AUTO hx_engine *engine = hx_engine_create(p.params);
    HX_AUTO hx_extensions *extensions = hx_extensions_copy(NULL);
    assert_ok(hx_extensions_insert(extensions,
                                   &(hx_extension){HX_EXTENSION_PASS, "", def.name, &def, NULL}));
    HX_AUTO const hx_extensions *original = engine->extensions;
    engine->extensions = hx_retain(extensions);
    HX_AUTO hx_program *program = two_steps();
    assert_refused(!hx_program_transform(engine, program, "damage"), HX_ERROR_STATE,
                   "pass damage: program_verify: operation 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uses),
        cmocka_unit_test(results),
        cmocka_unit_test(regions),
        cmocka_unit_test(each_pass_is_verified),
    };
    return cmocka_run_group_tests(tests, start_party, end_party);
}
