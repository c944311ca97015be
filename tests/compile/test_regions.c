/* Fusion regions that no pass would write, as text may hold them. */
#include "support/ir.h"
#include "support/party.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_operation_that_the_planner_lacks_is_refused),
        cmocka_unit_test(an_operand_at_another_scale_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
