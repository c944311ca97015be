/* The passes that drop, share and join operations: one text for each rule, and then the words. */
#include "support/ir.h"
#include "support/ways.h"

#include <string.h>

static party p;

#define ON(body, results)                                                                  \
    PROGRAM("^bb0(%x: !fresh, %y: !fresh, %l: !left, %r: !right, %k: !relin, %w: !plain, " \
            "%public: !ckks.public_key<>, %n: tensor<i64>): " body " 'heliox.yield'(" results ")")

#define UNKNOWN "'other.thing'() : () -> () "
#define DRAW "%drawn = 'ckks.encrypt'(%w, %public) "
#define ASSIGNED "{implementation = 'lift-fused'} "
#define LOOP(body)                                                                            \
    "%loop = 'control.for'(%n, %y, %l, %r) ({ ^bb0(%i: tensor<i64>, %z: !fresh, %zl: !left, " \
    "%zr: !right): " body " 'heliox.yield'(%out) }) "

static void check(const char *pass, const char *text, const char *expected, const char *counter,
                  size_t count)
{
    HX_AUTO hx_compilation *done = assert_rewrites(p.engine, pass, text, expected);
    assert_int_equal(counted(done, counter), count);
}

static void check_kept(const char *pass, const char *text, const char *reason)
{
    HX_AUTO hx_compilation *done = assert_rewrites(p.engine, pass, text, text);
    assert_true(decided(done, reason));
}

/* ---- eliminate-dead ---- */

static void dead_operations_go_and_effects_stay(void **state)
{
    (void)state;
    const char *pass = "eliminate-dead";
    check(pass,
          ON("%a = 'ckks.negate'(%x) %b = 'rns.extract'(%a) {index = 0} %c = 'ntt.inverse'(%b)",
             "%x"),
          ON("", "%x"), "removed", 3);
    check(pass, ON(LOOP("%out = 'ckks.negate'(%z)"), "%x"), ON("", "%x"), "removed", 1);
    check_kept(pass, ON(DRAW, "%x"), "ckks.encrypt: kept");
    check_kept(pass, ON("%a = 'control.transfer'(%x) {device = 'cpu'}", "%x"), "transfer: kept");
    check_kept(pass, ON("%a = 'ckks.negate'(%x) 'other.thing'(%a) : (!fresh) -> ()", "%x"),
               "other.thing: kept");
    check_kept(pass, ON(LOOP(UNKNOWN "%out = 'ckks.negate'(%z)"), "%x"), "control.for: kept");
}

static void unused_results_go(void **state)
{
    (void)state;
    const char *pass = "eliminate-dead";
    check(pass,
          ON("%m = 'heliox.material'() {name = 'm'} : () -> !left %a:2 = 'ckks.rotate'(%x, %m, %r)",
             "%a#1"),
          ON("%a = 'ckks.rotate'(%x, %r)", "%a"), "removed-results", 1);
    check(
        pass,
        ON("%a = 'ckks.negate'(%y) %b:2 = 'fusion.region'(%a, %x) ({ ^bb0(%u: !fresh, %v: !fresh):"
           "%c = 'rns.extract'(%u) {index = 0} %d = 'rns.extract'(%v) {index = 1}"
           "%e = 'ntt.inverse'(%d) 'heliox.yield'(%c, %d) })",
           "%b#1"),
        ON("%b = 'fusion.region'(%x) ({ ^bb0(%v: !fresh): %d = 'rns.extract'(%v) {index = 1}"
           "'heliox.yield'(%d) })",
           "%b"),
        "removed", 3);
}

/* ---- merge-rescale ---- */

#define SQUARE "%s = 'ckks.square'(%x) "
#define RELINEARIZE SQUARE "%a = 'ckks.relinearize'(%s, %k) "
#define RESCALE "%b = 'ckks.rescale'(%a) "

static void a_rescale_merges_only_when_it_is_free_to(void **state)
{
    (void)state;
    const char *pass = "merge-rescale";
    check(pass, ON(RELINEARIZE RESCALE, "%b"),
          ON(SQUARE "%b = 'ckks.relinearize_rescale'(%s, %k)", "%b"), "merged", 1);
    check(pass, ON(RELINEARIZE "{ntt_width = 8}" RESCALE "{ntt_width = 8}", "%b"),
          ON(SQUARE "%b = 'ckks.relinearize_rescale'(%s, %k) {ntt_width = 8}", "%b"), "merged", 1);
    check_kept(pass, ON(RELINEARIZE RESCALE, "%a, %b"), "another use");
    check_kept(pass, ON(RELINEARIZE RESCALE "%c = 'ckks.negate'(%a)", "%b, %c"), "another use");
    check_kept(pass, ON(RELINEARIZE ASSIGNED RESCALE ASSIGNED, "%b"), "assigned");
    check_kept(pass, ON(RELINEARIZE "{lowering = 'coarse'}" RESCALE, "%b"), "assigned");
    check_kept(pass, ON(RELINEARIZE RESCALE "{ntt_width = 8}", "%b"), "choices differ");
    check_kept(pass, ON(RELINEARIZE UNKNOWN RESCALE, "%b"), "unknown effects");
}

/* ---- reuse-intermediates ---- */

#define NEGATE_A "%a = 'ckks.negate'(%x) "
#define NEGATE_B "%b = 'ckks.negate'(%x) "
#define ADD "%c = 'ckks.add'(%a, %b) "

static void repeated_work_is_done_once(void **state)
{
    (void)state;
    const char *pass = "reuse-intermediates";
    check(pass,
          ON("%u = 'rns.extract'(%x) {index = 0} %a = 'ntt.inverse'(%u)"
             "%v = 'rns.extract'(%x) {index = 0} %b = 'ntt.inverse'(%v) %c = 'rns.add'(%a, %b)",
             "%c"),
          ON("%u = 'rns.extract'(%x) {index = 0} %a = 'ntt.inverse'(%u) %c = 'rns.add'(%a, %a)",
             "%c"),
          "reused", 2);
    check(pass, ON(NEGATE_A ASSIGNED DRAW NEGATE_B ASSIGNED ADD, "%b, %c"),
          ON(NEGATE_A ASSIGNED DRAW "%c = 'ckks.add'(%a, %a)", "%a, %c"), "reused", 1);
    check(pass,
          ON(LOOP("%a = 'ckks.negate'(%z) %b = 'ckks.negate'(%z) %out = 'ckks.add'(%a, %b)"),
             "%loop"),
          ON(LOOP("%a = 'ckks.negate'(%z) %out = 'ckks.add'(%a, %a)"), "%loop"), "reused", 1);
}

static void values_returned_separately_stay_apart(void **state)
{
    (void)state;
    const char *pass = "reuse-intermediates";
    check_kept(pass, ON(NEGATE_A NEGATE_B, "%a, %b"), "both are returned");
    check(pass, ON("%first = 'ckks.negate'(%x)" NEGATE_A NEGATE_B, "%a, %b"),
          ON(NEGATE_A NEGATE_B, "%a, %b"), "reused", 1);
}

static void any_difference_prevents_reuse(void **state)
{
    (void)state;
    const char *const texts[] = {
        ON(NEGATE_A "%b = 'ckks.negate'(%y)" ADD, "%c"),
        ON("%a = 'ckks.add'(%x, %y) %b = 'ckks.subtract'(%x, %y)" ADD, "%c"),
        ON("%a = 'ckks.multiply_integer'(%x) {integer = 2} %b = 'ckks.multiply_integer'(%x) "
           "{integer = 3}" ADD,
           "%c"),
        ON(NEGATE_A NEGATE_B ASSIGNED ADD, "%c"),
        ON(NEGATE_A NEGATE_B "{lowering = 'recipe'}" ADD, "%c"),
        ON(NEGATE_A NEGATE_B "{ntt_algorithm = 'fixed_radix'}" ADD, "%c"),
        ON(NEGATE_A NEGATE_B "{ntt_width = 8}" ADD, "%c"),
        ON(NEGATE_A UNKNOWN NEGATE_B ADD, "%c"),
        ON("%a = 'ckks.encrypt'(%w, %public) %b = 'ckks.encrypt'(%w, %public)" ADD, "%c"),
        ON("%a = 'rns.extract'(%x) {index = 0} %b = 'ntt.inverse'(%a) %c = 'ntt.forward'(%b)",
           "%c"),
        ON("%a = 'fusion.region'(%x) ({ ^bb0(%u: !fresh): %v = 'ckks.negate'(%u) "
           "'heliox.yield'(%v) })"
           "%b = 'fusion.region'(%x) ({ ^bb0(%u: !fresh): 'heliox.yield'(%u) })" ADD,
           "%c"),
    };
    for (size_t i = 0; i < HX_COUNT(texts); i++)
        assert_unchanged(p.engine, "reuse-intermediates", texts[i]);
}

/* ---- hoist-rotations ---- */

#define LEFT "%a = 'ckks.rotate'(%x, %l) "
#define RIGHT "%b = 'ckks.rotate'(%x, %r) "
#define BOTH "%h:2 = 'ckks.rotate'(%x, %l, %r) "
#define TO_COEFFICIENTS "%c = 'ckks.convert'(%x) {domain = 'coefficient', form = 'standard'} "

/* A key that an operation makes. This chain's keys have two digits. */
#define MAKE_KEY                                     \
    "%part = 'rns.extract'(%r) {index = 0} %made = " \
    "'rns.pack_key'(%part, %part, %part, %part) {kind = 'rotation_key', step = 2, depth = 0} "

static void rotations_of_one_value_are_grouped(void **state)
{
    (void)state;
    const char *pass = "hoist-rotations";
    check(pass, ON(LEFT "%c = 'ckks.negate'(%a) %d = 'ckks.rotate'(%y, %l)" RIGHT, "%b, %c, %d"),
          ON(BOTH "%c = 'ckks.negate'(%h#0) %d = 'ckks.rotate'(%y, %l)", "%h#1, %c, %d"), "groups",
          1);
    check(
        pass,
        ON(TO_COEFFICIENTS
           "%a = 'ckks.rotate'(%c, %l) %b:2 = 'ckks.rotate'(%c, %r, %l) %d = 'ckks.rotate'(%c, %r)",
           "%d, %b#1, %b#0, %a"),
        ON(TO_COEFFICIENTS "%h:4 = 'ckks.rotate'(%c, %l, %r, %l, %r)", "%h#3, %h#2, %h#1, %h#0"),
        "hoisted", 2);
    check(
        pass,
        ON(LOOP(
               "%a = 'ckks.rotate'(%z, %zl) %b = 'ckks.rotate'(%z, %zr) %out = 'ckks.add'(%a, %b)"),
           "%loop"),
        ON(LOOP("%h:2 = 'ckks.rotate'(%z, %zl, %zr) %out = 'ckks.add'(%h#0, %h#1)"), "%loop"),
        "groups", 1);
}

static void a_group_stands_between_its_keys_and_its_uses(void **state)
{
    (void)state;
    const char *pass = "hoist-rotations";
    check(
        pass,
        ON(LEFT MAKE_KEY "%c = 'ckks.rotate'(%a, %r) %b = 'ckks.rotate'(%x, %made)", "%b, %c"),
        ON(MAKE_KEY "%h:2 = 'ckks.rotate'(%x, %l, %made) %c = 'ckks.rotate'(%h#0, %r)", "%h#1, %c"),
        "groups", 1);
    check_kept(pass,
               ON(LEFT "%c = 'ckks.negate'(%a)" MAKE_KEY "%b = 'ckks.rotate'(%x, %made)", "%b, %c"),
               "its key comes after");
}

static void barriers_and_choices_stop_grouping(void **state)
{
    (void)state;
    const char *pass = "hoist-rotations";
    check_kept(pass, ON(LEFT UNKNOWN RIGHT, "%a, %b"), "is between them");
    check_kept(pass, ON(LEFT DRAW RIGHT, "%a, %b"), "is between them");
    check_kept(pass, ON(LEFT LOOP("%out = 'ckks.negate'(%z)") RIGHT, "%a, %b"), "is between them");
    check_kept(pass, ON(LEFT "%c = 'ckks.negate'(%y)" ASSIGNED RIGHT, "%a, %b"), "is between them");
    check_kept(pass, ON(LEFT RIGHT "{ntt_width = 8}", "%a, %b"), "choices differ");
    assert_unchanged(p.engine, pass, ON(LEFT ASSIGNED RIGHT ASSIGNED, "%a, %b"));
    check(pass, ON(UNKNOWN LEFT "{lowering = 'coarse'}" RIGHT "{lowering = 'coarse'}", "%a, %b"),
          ON(UNKNOWN BOTH "{lowering = 'coarse'}", "%h#0, %h#1"), "groups", 1);
}

/* ---- share-division ---- */

static void a_tree_of_sums_shares_one_division(void **state)
{
    (void)state;
    const char *pass = "share-division";
    check(pass,
          ON(LEFT "%d = 'ckks.rotate'(%y, %l)" RIGHT
                  "%e = 'ckks.add'(%a, %d) %f = 'ckks.sum'(%e, %b)",
             "%f"),
          ON("%f = 'ckks.sum_rotations'(%x, %l, %r, %y, %l)", "%f"), "rotations", 3);
    check(pass,
          ON("%h:3 = 'ckks.rotate'(%x, %l, %r, %l) %c = 'ckks.sum'(%y, %h#0, %h#1, %h#2)",
             "%c, %h#1"),
          ON(RIGHT "%s = 'ckks.sum_rotations'(%x, %l, %l) %c = 'ckks.sum'(%s, %y, %b)", "%c, %b"),
          "sums", 1);
    check(pass, ON(LEFT RIGHT ADD "%d = 'ckks.add'(%c, %y)", "%c, %d"),
          ON("%c = 'ckks.sum_rotations'(%x, %l, %r) %d = 'ckks.add'(%c, %y)", "%c, %d"), "sums", 1);
}

static void other_uses_and_choices_keep_their_divisions(void **state)
{
    (void)state;
    const char *const texts[] = {
        ON(LEFT RIGHT ADD, "%a, %c"),      ON(LEFT RIGHT ADD "%d = 'ckks.negate'(%b)", "%c, %d"),
        ON(LEFT ASSIGNED RIGHT ADD, "%c"), ON(LEFT RIGHT ADD ASSIGNED, "%c"),
        ON(LEFT UNKNOWN RIGHT ADD, "%c"),  ON(LEFT RIGHT "%c = 'ckks.subtract'(%a, %b)", "%c"),
    };
    for (size_t i = 0; i < HX_COUNT(texts); i++)
        assert_unchanged(p.engine, "share-division", texts[i]);
    assert_null(strstr(hx_default_passes(), "share-division"));
}

/* ---- Words ---- */

static hx_value *rotated_sum(hx_engine *engine, const hx_value *x, const hx_keys *keys)
{
    HX_AUTO hx_value *left = hx_rotate(engine, x, LEFT_STEP, keys);
    HX_AUTO hx_value *partial = hx_add(engine, x, left);
    HX_AUTO hx_value *right = hx_rotate(engine, x, RIGHT_STEP, keys);
    return hx_add(engine, partial, right);
}

static results wasteful(const circuit *c, hx_engine *engine, const hx_keys *keys)
{
    const hx_value *x = c->inputs[0];
    HX_AUTO hx_value *first = rotated_sum(engine, x, keys);
    HX_AUTO hx_value *again = rotated_sum(engine, x, keys);
    HX_AUTO hx_value *product = hx_multiply(engine, first, again);
    HX_AUTO hx_value *linear = hx_relinearize(engine, product, keys);
    HX_AUTO hx_value *coefficients = hx_to_coefficient_domain(engine, x);
    HX_AUTO hx_values *pair =
        hx_rotate_hoisted(engine, first, (int[]){LEFT_STEP, RIGHT_STEP}, 2, keys);
    results out = {.count = 5};
    out.at[0] = hx_rescale(engine, linear);
    out.at[1] = rotated_sum(engine, coefficients, keys);
    out.at[2] = hx_negate(engine, hx_values_at(pair, 1));
    out.at[3] = hx_rotate(engine, again, RIGHT_STEP, keys);
    out.at[4] = hx_rotate(engine, again, RIGHT_STEP, keys);
    return out;
}

static void the_default_pipeline_keeps_every_word(void **state)
{
    fleet f = fleet_create(party_of_config(*state));
    circuit c = {
        .function = wasteful, .inputs = {random_ciphertext(&f.p, 0, BATCH(2))}, .input_count = 1};
    HX_AUTO hx_program *program = capture(&c, &f.p);
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(hx_default_passes());
    HX_AUTO hx_compilation *done =
        hx_pipeline_run(f.p.engine, pipeline, program, HX_PIPELINE_OPTIONS());
    assert_made(done);
    assert_int_equal(counted(done, "reused"), 5);
    assert_int_equal(counted(done, "groups"), 3);
    assert_int_equal(counted(done, "merged"), 1);
    assert_int_equal(counted(done, "removed-results"), 1);
    check_ways(&f, &c, EAGER_AND_COMPILED, REAL_DEVICES);
    circuit_free(&c);
    fleet_free(&f);
}

static void a_shared_division_gives_the_words_of_sum_rotations(void **state)
{
    (void)state;
    HX_AUTO const hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *output = rotated_sum(p.engine, input, p.keys);
    HX_AUTO hx_program *shared =
        hx_program_transform(p.engine, hx_program_output(program, output), "share-division");
    HX_AUTO hx_plan *plan = hx_compile(p.engine, shared);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    HX_AUTO hx_values *actual = hx_run(runner, &x, 1, p.keys);
    assert_made(actual);
    HX_AUTO hx_value *rotations = hx_sum_rotations(p.engine, (const hx_value *[]){x, x},
                                                   (int[]){LEFT_STEP, RIGHT_STEP}, 2, p.keys);
    HX_AUTO hx_value *expected = hx_add(p.engine, rotations, x);
    assert_true(same_value(hx_values_at(actual, 0), expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dead_operations_go_and_effects_stay),
        cmocka_unit_test(unused_results_go),
        cmocka_unit_test(a_rescale_merges_only_when_it_is_free_to),
        cmocka_unit_test(repeated_work_is_done_once),
        cmocka_unit_test(values_returned_separately_stay_apart),
        cmocka_unit_test(any_difference_prevents_reuse),
        cmocka_unit_test(rotations_of_one_value_are_grouped),
        cmocka_unit_test(a_group_stands_between_its_keys_and_its_uses),
        cmocka_unit_test(barriers_and_choices_stop_grouping),
        cmocka_unit_test(a_tree_of_sums_shares_one_division),
        cmocka_unit_test(other_uses_and_choices_keep_their_divisions),
        on_chain(the_default_pipeline_keeps_every_word, exchanging_32),
        on_chain(the_default_pipeline_keeps_every_word, nested_64),
        cmocka_unit_test(a_shared_division_gives_the_words_of_sum_rotations),
    };
    p = party_of_config(&nested_32);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failures;
}
