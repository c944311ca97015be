/* `heliox opt` and `heliox bench FILE`, on the examples and on files of the test's own. */
#include "cli/program.h"

#include <glob.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SQUARE "examples/square.mlir"
#define LOGISTIC "examples/semantic/logistic.mlir"
#define BSGS "examples/bsgs.mlir"

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* It lasts until the next call. */
static const char *file_text(const char *path)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
    return text;
}

static json_t *json_of(const outcome *run)
{
    json_t *json = json_loads(output_of(run), 0, NULL);
    assert_non_null(json);
    return json;
}

static json_int_t number_at(const json_t *object, const char *group, const char *key)
{
    return json_integer_value(json_object_get(json_object_get(object, group), key));
}

static void every_example_runs_and_exports(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("examples/*.mlir", 0, NULL, &found), 0);
    assert_true(found.gl_pathc >= 4);
    for (char **path = found.gl_pathv; *path; path++) {
        assert_contains(output_of(run_program("bench %s --rounds 1", *path)), "the same words");
        output_of(run_program("opt %s -o out --emit c-backend --name mine", *path));
        assert_contains(file_text("out"), "hx_values *mine(");
    }
    globfree(&found);
}

static void opt_prints_stages_reports_and_pictures(void **state)
{
    (void)state;
    const outcome *run =
        run_program("opt " SQUARE " --passes merge-rescale --report --print-after-all --dot out");
    assert_int_equal(run->status, 0);
    assert_contains(run->err, "// ---- After pass 1, merge-rescale ----\n!t0");
    assert_contains(run->err, "operations-before       3\n");
    assert_contains(run->out, "relinearize_rescale");
    assert_contains(file_text("out"), "digraph");
    assert_contains(output_of(run_program("opt --list-passes")), hx_pass_summary(0));
    assert_contains(output_of(run_program("opt examples/loop.mlir --passes none --emit c-engine")),
                    "for (int64_t");

    json_t *report = json_of(run_program("opt " BSGS " --passes reuse-intermediates --json"));
    assert_int_equal(number_at(json_array_get(report, 0), "counts", "operations-before"), 9);
    assert_int_equal(number_at(json_array_get(report, 0), "counts", "operations-after"), 7);
    json_decref(report);
}

static void opt_reads_stdin_and_saved_programs(void **state)
{
    (void)state;
    HX_AUTO hx_params *params = hx_program_parse_params(file_text(SQUARE));
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_program *program = hx_program_parse(engine, file_text(SQUARE));
    HX_AUTO hx_text *text = hx_program_print(program);
    assert_ok(hx_save(program, "saved", HX_SAVE_OPTIONS()));
    assert_string_equal(output_of(run_program("opt saved --passes none")), hx_text_chars(text));
    const char *const paths[] = {SQUARE, "saved"};
    for (size_t i = 0; i < 2; i++) {
        assert_non_null(freopen(paths[i], "r", stdin));
        assert_string_equal(output_of(run_program("opt - --passes none")), hx_text_chars(text));
    }
    assert_complaint(run_program("opt saved --preset n14-s40-d7"), 1, "its own parameters");

    HX_AUTO hx_key *secret = hx_secret_key(engine);
    assert_ok(hx_save(secret, "saved", HX_SAVE_OPTIONS()));
    assert_complaint(run_program("opt " SQUARE " -o saved"), 1, "holds a secret key");
}

static void errors_give_their_place_and_keep_the_old_output(void **state)
{
    (void)state;
    write_file("out", "old");
    write_file("text", "\"heliox.program\"() ({\n^bb0():\n  \"heliox.yield\"(%x)\n})\n");
    assert_complaint(run_program("opt text -o out"), 1, "--preset");
    assert_complaint(run_program("opt text --preset n13-s40-d2 -o out"), 1, "text:3:18: ");
    assert_complaint(run_program("opt " SQUARE " --passes polish -o out"), 1, "polish");
    assert_complaint(run_program("opt " SQUARE " --emit c-engine --name 1x -o out"), 1, "1x");
    assert_string_equal(file_text("out"), "old");
    assert_complaint(run_program("opt absent"), 1, "absent: No such file");
    assert_complaint(run_program("opt examples"), 1, "Is a directory");
    assert_complaint(run_program("opt " SQUARE " -o absent/out"), 1, "cannot write absent/out");
    assert_complaint(run_program("opt"), 2, "give a file");
    assert_complaint(run_program("opt " SQUARE " --emit rust"), 2, "not 'rust'");
    assert_complaint(run_program("opt " SQUARE " --dot -"), 2, "share stdout");
    assert_complaint(run_program("bench " SQUARE " --depth 1"), 2, "no option '--depth'");
}

static void bench_takes_its_file_anywhere(void **state)
{
    (void)state;
    static const char *const lines[] = {"--rounds 1 --passes none " SQUARE,
                                        "--rounds=1 --no-graphs " SQUARE " --passes none",
                                        "--passes none --rounds 1 -- " SQUARE};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        assert_contains(output_of(run_program("bench %s", lines[i])), "lift-fused: 3 steps");
}

/* The library's own advice is a C call, which is of no use here. */
static void a_file_of_another_kind_is_refused_in_the_commands_terms(void **state)
{
    (void)state;
    output_of(run_program("compile " LOGISTIC " --insecure-log-n 10 -o f.plan"));
    static const char *const cases[][2] = {
        {"opt f.plan", "heliox: f.plan: the file holds a plan, not a Program\n"},
        {"bench f.client", ", not a Program\n"},
        {"compile f.plan -o out", "holds a plan, not a Program\n"},
        {"compile " SQUARE " -o out", "has its parameters already"},
        {"opt " LOGISTIC " --preset n13-s40-d2", "leave out --preset"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_complaint(run_program("%s", cases[i][0]), 1, cases[i][1]);
    assert_true(unlink("f.plan") == 0 && unlink("f.client") == 0);
}

static void bench_says_what_ran(void **state)
{
    (void)state;
    json_t *whole = json_of(run_program("bench " SQUARE " --passes none --rounds 1 --json"));
    json_t *fused = json_of(run_program("bench " SQUARE " --rounds 1 --threads 1 --json"));
    json_t *chosen =
        json_of(run_program("bench examples/ntt_choice.mlir --passes "
                            "assign-ntt{algorithm=radix2_compact},select-ntt{device=cpu} "
                            "--rounds 1 --json"));
    assert_int_equal(number_at(whole, "implementations", "lift-fused"), 3);
    assert_int_equal(json_array_size(json_object_get(whole, "fusion_regions")), 0);
    assert_int_equal(json_array_size(json_object_get(fused, "fusion_regions")), 1);
    assert_true(json_integer_value(json_object_get(fused, "kernels")) <
                json_integer_value(json_object_get(whole, "kernels")));
    assert_int_equal(number_at(chosen, "ntt_schedules", "radix2-compact-4"), 1);
    assert_int_equal(number_at(chosen, "ntt_schedules", "radix2-compact-16"), 2);
    assert_true(json_is_true(json_object_get(chosen, "same_words")));
    json_decref(whole);
    json_decref(fused);
    json_decref(chosen);
}

static void bench_profiles_traces_and_lists(void **state)
{
    (void)state;
    json_t *report = json_of(run_program("bench " SQUARE " --rounds 1 --profile --json"));
    assert_true(number_at(report, "profile", "launches") > 0);
    json_decref(report);
    assert_contains(output_of(run_program("bench " SQUARE " --rounds 1 --profile --trace out")),
                    "Moved MiB");
    assert_contains(file_text("out"), "traceEvents");
    assert_contains(output_of(run_program("bench " SQUARE " --rounds 1 --memory 1G")),
                    "the smallest budget is");
    assert_complaint(run_program("bench " SQUARE " --memory 1K"), 1, "too small");
    assert_contains(output_of(run_program("bench " SQUARE " --source")), "stage 1: columns");
    assert_complaint(run_program("bench " SQUARE " --source --profile"), 2, "runs nothing");
    assert_complaint(run_program("bench " SQUARE " --trace -"), 2, "share stdout");
    assert_complaint(run_program("bench " SQUARE " --source --device tpu"), 1, "no device");
}

/* A fresh encryption never repeats its words, and nor does a bare random polynomial. */
static void bench_tells_other_words_from_wrong_ones(void **state)
{
    (void)state;
    write_file(
        "text",
        "\"heliox.program\"() ({ ^bb0(%p: !ckks.plaintext<depth = 1, scale = default, batch = [2]>,"
        " %long: !ckks.ciphertext<components = 3, domain = coefficient, form = standard>,"
        " %short: !ckks.compressed_plaintext<depth = 0, gap = 4>, %t: tensor<3xf32>):\n"
        "%k = \"heliox.material\"() {name = \"k\"} : () -> !ckks.public_key<depth = 0>\n"
        "%x = \"ckks.encrypt\"(%p, %k) \"heliox.yield\"(%x, %long, %short, %t) })");
    assert_contains(output_of(run_program("bench text --preset n13-s40-d2 --rounds 1")),
                    "other words");
    write_file("text", "\"heliox.program\"() ({ ^bb0():\n"
                       "%x = \"rns.sample\"() {distribution = \"uniform\", primes = \"0\"}\n"
                       "\"heliox.yield\"(%x) })");
    assert_complaint(run_program("bench text --preset n13-s40-d2 --rounds 1"), 1,
                     "output 0 is not that of the Program linked whole");
}

static void opt_takes_a_semantic_program(void **state)
{
    (void)state;
    assert_contains(output_of(run_program("opt " LOGISTIC)), "semantic.matmul");
    assert_contains(output_of(run_program("opt --list-passes")), "balance-products");
    const outcome *run =
        run_program("opt " LOGISTIC " --passes expand{max-error=1e-5} --report -o out");
    assert_contains(run->err, "risk lies in [");
    assert_contains(output_of(run_program("opt out --passes none")), "semantic.chebyshev");

    HX_AUTO hx_program *program = hx_semantic_parse(file_text(LOGISTIC));
    assert_ok(hx_save(program, "out", HX_SAVE_OPTIONS()));
    assert_contains(output_of(run_program("opt out --passes none")), "semantic.dot");
    assert_contains(output_of(run_program("inspect out")), "parameters  none yet");

    assert_complaint(run_program("opt " LOGISTIC " --passes fuse"), 1,
                     "use unroll-loops, canonicalize");
    assert_complaint(run_program("opt " LOGISTIC " --passes expand{max-error=x}"), 1, "max-error");
    assert_complaint(run_program("opt " LOGISTIC " --emit c-engine"), 1, "has no parameters yet");
    assert_complaint(run_program("bench " LOGISTIC), 1, "has no parameters yet");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_runs_and_exports),
        cmocka_unit_test(opt_prints_stages_reports_and_pictures),
        cmocka_unit_test(opt_reads_stdin_and_saved_programs),
        cmocka_unit_test(errors_give_their_place_and_keep_the_old_output),
        cmocka_unit_test(opt_takes_a_semantic_program),
        cmocka_unit_test(a_file_of_another_kind_is_refused_in_the_commands_terms),
        cmocka_unit_test(bench_takes_its_file_anywhere),
        cmocka_unit_test(bench_says_what_ran),
        cmocka_unit_test(bench_profiles_traces_and_lists),
        cmocka_unit_test(bench_tells_other_words_from_wrong_ones),
    };
    char folder[] = "/tmp/heliox-programs-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0 || symlink(EXAMPLES, "examples") != 0)
        return EXIT_FAILURE;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    const char *const files[] = {"examples", "out", "saved", "text"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        unlink(files[i]);
    return rmdir(folder) == 0 ? failures : EXIT_FAILURE; /* no draft is left behind */
}
