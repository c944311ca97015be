/* Collectives in Programs: what passes and the linker make of them. */
#include "support/ir.h"
#include "support/party.h"

static party p;

#define ON(body, results) PROGRAM("^bb0(%x: !fresh): " body " 'heliox.yield'(" results ")")
#define NEGATE(to, from) to " = 'ckks.negate'(" from ") "
#define SUM(to, from) to " = 'dist.all_reduce'(" from ") {ranks = 3} "

static void a_collective_ends_a_region(void **state)
{
    (void)state;
    const char *text = ON(NEGATE("%a", "%x") NEGATE("%b", "%a") SUM("%c", "%b") NEGATE("%d", "%c")
                              NEGATE("%e", "%d"),
                          "%e");
    HX_AUTO hx_compilation *done = run_passes(p.engine, "lower, fuse", text);
    assert_int_equal(counted(done, "regions"), 2);
    assert_true(decided(done, "dist.all_reduce: left outside, as it has effects"));
    HX_AUTO hx_program *program = parse_ir(p.engine, text);
    assert_int_equal(hx_ir_effects(program, 2), HX_COLLECTIVE);
    hx_release(reparsed(p.engine, program));
}

/* Another rank may use what this one drops, or give other operands where this one repeats itself.
 */
static void none_is_dropped_merged_or_moved(void **state)
{
    (void)state;
    const char *text = ON(SUM("%a", "%x") "%b = 'dist.broadcast'(%x) {ranks = 3, root = 2} " //
                          SUM("%c", "%x") "%d:3 = 'dist.all_gather'(%x) {ranks = 3}",
                          "%c");
    assert_unchanged(p.engine, "eliminate-dead, reuse-intermediates, hoist-rotations, lower, fuse",
                     text);
}

static void a_program_needs_a_group_of_its_size(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, ON(SUM("%a", "%x"), "%a"));
    assert_refused(!hx_link(p.engine, program), HX_ERROR_STATE,
                   "dist.all_reduce is for 3 ranks, and the engine's group has 1; give a group of "
                   "that size to hx_group_engine");
}

static void bad_collectives_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {ON("%a = 'dist.all_gather'(%x) {ranks = 0}", "%a"), "ranks is 0"},
        {ON("%a = 'dist.broadcast'(%x) {ranks = 2, root = 2}", "%a"), "the root is rank 2"},
        {ON("%a = 'dist.scatter'(%x) {ranks = 2, root = 0}", "%a"), "1 values for 2 ranks"},
        {ON("%y = 'ckks.square'(%x) %a = 'dist.scatter'(%x, %y) {ranks = 2, root = 0}", "%a"),
         "bring them to one state"},
        {ON("%y = 'rns.extract'(%x) {index = 0} " SUM("%a", "%y"), "%a"), "must be a ciphertext"}};
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_refused(!try_ir(p.engine, cases[i][0]), i < 3 ? HX_ERROR_ARGUMENT : HX_ERROR_STATE,
                       cases[i][1]);

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    assert_refused(!hx_dist_reduce(p.engine, symbol, 0), HX_ERROR_STATE, "use hx_dist_all_gather");
    assert_refused(!hx_dist_split_rows(p.engine, symbol, 0), HX_ERROR_STATE, "symbolic");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_collective_ends_a_region),
        cmocka_unit_test(none_is_dropped_merged_or_moved),
        cmocka_unit_test(a_program_needs_a_group_of_its_size),
        cmocka_unit_test(bad_collectives_are_refused),
    };
    p = party_of_config(&exchanging_32);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failed;
}
