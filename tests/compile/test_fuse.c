/* What `fuse` puts into regions, what it leaves outside, and for which implementation. */
#include "support/ir.h"
#include "support/party.h"

#include "backend/registry.h"
#include "engine/engine.h"

static party p;

#define ON(type, body, results) \
    PROGRAM("^bb0(%x: " type ", %l: !left, %r: !right): " body " 'heliox.yield'(" results ")")
#define PART "%a = 'rns.extract'(%x) {index = 0} "
#define INVERSE "%b = 'ntt.inverse'(%a) "
#define NEGATE "%c = 'rns.negate'(%b) "

static void a_region_keeps_what_is_read_outside(void **state)
{
    (void)state;
    HX_AUTO hx_compilation *done = assert_rewrites(
        p.engine, "fuse", ON("!fresh", PART INVERSE NEGATE, "%c, %b"),
        ON("!fresh",
           "%f:2 = 'fusion.region'(%x) ({ ^bb0(%in: !fresh): %a = 'rns.extract'(%in) {index = "
           "0}" INVERSE NEGATE "'heliox.yield'(%b, %c) })",
           "%f#1, %f#0"));
    assert_int_equal(counted(done, "regions"), 1);
    assert_int_equal(counted(done, "matched"), 2);
}

static void check_outside(const char *text, size_t regions, const char *decision)
{
    HX_AUTO hx_compilation *done = run_passes(p.engine, "fuse", text);
    assert_int_equal(counted(done, "regions"), regions);
    assert_true(decided(done, decision));
}

static void obstacles_stay_outside(void **state)
{
    (void)state;
    check_outside(ON("!fresh", PART INVERSE "{implementation = 'lift-fused'}" NEGATE, "%c"), 2,
                  "ntt.inverse: left outside, as it is assigned");
    check_outside(ON("!fresh", PART INVERSE "{ntt_algorithm = 'fixed_radix'}" NEGATE, "%c"), 2,
                  "constrained");
    check_outside(ON("!fresh", PART INVERSE "{ntt_width = 8}" NEGATE, "%c"), 2, "constrained");
    check_outside(ON("!fresh", PART "'other.thing'() : () -> ()" INVERSE, "%b"), 2,
                  "other.thing: left outside");
    check_outside(ON("!ckks.ciphertext<depth = 0, components = 2>", PART, "%a"), 0,
                  "facts of an operand are unknown");
    check_outside(ON("!fresh", "%a = 'ckks.negate'(%x)", "%a"), 0, "no implementation takes it");
}

static void an_operation_without_dependencies_stays_outside(void **state)
{
    (void)state;
    hx_op_def undeclared = hx_op_rns_negate;
    undeclared.dependency = NULL;
    HX_AUTO hx_program *program = parse_ir(p.engine, ON("!fresh", PART, "%a"));
    assert_ok(
        hx_add_output(program, hx_apply(program, &undeclared, program->outputs.items, 1, NULL)));
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse("fuse");
    HX_AUTO hx_compilation *done =
        hx_pipeline_run(p.engine, pipeline, program, HX_PIPELINE_OPTIONS());
    assert_made(done);
    assert_true(decided(done, "an element dependency is unknown"));
}

static void named_implementations_are_assigned(void **state)
{
    (void)state;
    hx_release(assert_rewrites(
        p.engine, "fuse{implementations=lift-fused}", ON("!fresh", PART, "%a"),
        ON("!fresh",
           "%f = 'fusion.region'(%x) ({ ^bb0(%in: !fresh): %a = 'rns.extract'(%in) {index = 0}"
           "'heliox.yield'(%a) }) {implementation = 'lift-fused'}",
           "%f")));
    HX_AUTO hx_program *program = parse_ir(p.engine, ON("!fresh", "", "%x"));
    assert_refused(
        !hx_program_transform(p.engine, program, "fuse{implementations=lift-fused+other}"),
        HX_ERROR_ARGUMENT, "other, which cannot run it");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_keeps_what_is_read_outside),
        cmocka_unit_test(obstacles_stay_outside),
        cmocka_unit_test(an_operation_without_dependencies_stays_outside),
        cmocka_unit_test(named_implementations_are_assigned),
    };
    p = party_of_config(&nested_32);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failures;
}
