/* Fusion regions and types that no pass would write, as text may hold them. */
#include "support/ir.h"
#include "support/party.h"

#define ANY_SCALE "!ckks.ciphertext<depth = 0, components = 2, domain = ntt, form = montgomery>"

static void an_operation_that_the_planner_lacks_is_refused(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_program *program =
        parse_ir(p.engine, PROGRAM("^bb0(%x: !fresh): %y = 'fusion.region'(%x) ({"
                                   "  ^bb0(%a: !fresh): %b = 'ckks.negate'(%a) 'heliox.yield'(%b)"
                                   "}) 'heliox.yield'(%y)"));
    assert_refused(!hx_compile(p.engine, program), HX_ERROR_STATE, "ckks.negate");
    party_free(&p);
}

static void an_operand_at_another_scale_is_refused(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    const char *text =
        "!x = !ckks.plaintext<depth = 0, domain = ntt, form = montgomery, scale = 1024.0>\n"
        "!y = !ckks.plaintext<depth = 0, domain = ntt, form = montgomery, scale = "
        "2048.0>\n" PROGRAM("^bb0(%x: !x): %y = 'fusion.region'(%x) ({"
                            "  ^bb0(%a: !y): 'heliox.yield'(%a)"
                            "}) 'heliox.yield'(%y)");
    assert_refused(!try_ir(p.engine, text), HX_ERROR_STATE, "its body expects");
    party_free(&p);
}

/* It is linked before Eager has prepared the same call. */
static void an_operand_of_unknown_scale_runs(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_program *program = parse_ir(
        p.engine, PROGRAM("^bb0(%x: " ANY_SCALE "): %y = 'ckks.negate'(%x) 'heliox.yield'(%y)"));
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    assert_made(plan);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_values *outputs = hx_run(runner, (const hx_value *[]){x}, 1, p.keys);
    assert_made(outputs);
    HX_AUTO hx_value *expected = hx_negate(p.engine, x);
    assert_true(same_value(hx_values_at(outputs, 0), expected));
    party_free(&p);
}

static void a_result_without_a_scale_is_refused(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    const char *text = PROGRAM("^bb0(%x: !fresh): %y = 'fusion.region'(%x) ({"
                               "  ^bb0(%a: " ANY_SCALE "): 'heliox.yield'(%a)"
                               "}) 'heliox.yield'(%y)");
    assert_refused(!try_ir(p.engine, text), HX_ERROR_STATE, "whose scales are known");
    party_free(&p);
}

#define PASSED_ON(type)                                       \
    PROGRAM("^bb0(%x: " type "): %y = 'fusion.region'(%x) ({" \
            "  ^bb0(%a: " type "): 'heliox.yield'(%a)"        \
            "}) 'heliox.yield'(%y)")

static void what_a_kernel_cannot_pass_on_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        PASSED_ON("!ckks.compressed_plaintext<depth = 0, scale = default, domain = ntt, "
                  "form = montgomery, gap = 64>"),
        PASSED_ON("tensor<4xf64>"),
        PASSED_ON("!rns.table<primes = '0', columns = 4>"),
    };
    party p = party_of_config(&exchanging_32);
    for (size_t i = 0; i < HX_COUNT(texts); i++) {
        HX_AUTO hx_program *program = parse_ir(p.engine, texts[i]);
        assert_refused(!hx_link(p.engine, program), HX_ERROR_STATE, "a region cannot");
    }
    party_free(&p);
}

#define INVERSE_IN_A_REGION(inner, outer)                                        \
    PROGRAM("^bb0(%x: !fresh): %y = 'fusion.region'(%x) ({ ^bb0(%a: !fresh):"    \
            "  %b = 'rns.extract'(%a) {index = 0} %c = 'ntt.inverse'(%b) " inner \
            "'heliox.yield'(%c) }) " outer " 'heliox.yield'(%y)")

static void an_assignment_in_a_region_is_not_overruled(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_program *program =
        parse_ir(p.engine, INVERSE_IN_A_REGION("{implementation = 'mine'}", ""));
    assert_refused(!hx_link(p.engine, program), HX_ERROR_STATE, "is assigned to mine");
    party_free(&p);
}

static void ntt_constraints_on_a_region_are_refused(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_program *program = parse_ir(
        p.engine, INVERSE_IN_A_REGION("", "{ntt_algorithm = 'radix2_compact', ntt_width = 8}"));
    assert_refused(!hx_link(p.engine, program), HX_ERROR_STATE, "fusion.region");
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_operation_that_the_planner_lacks_is_refused),
        cmocka_unit_test(an_operand_at_another_scale_is_refused),
        cmocka_unit_test(an_operand_of_unknown_scale_runs),
        cmocka_unit_test(a_result_without_a_scale_is_refused),
        cmocka_unit_test(what_a_kernel_cannot_pass_on_is_refused),
        cmocka_unit_test(an_assignment_in_a_region_is_not_overruled),
        cmocka_unit_test(ntt_constraints_on_a_region_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
