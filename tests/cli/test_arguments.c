#include "cli/program.h"

typedef struct refusal {
    const char *arguments;
    const char *text;
} refusal;

static void assert_all_refused(const refusal *cases, int status)
{
    for (; cases->arguments; cases++)
        assert_complaint(run_program("%s", cases->arguments), status, cases->text);
}

static void help_and_version_go_to_stdout(void **state)
{
    (void)state;
    assert_contains(output_of(run_program("--help")), "Example:\n  heliox compile");
    assert_contains(output_of(run_program("-h")), "Commands:\n  compile");
    assert_contains(output_of(run_program("bench --help")), "--operations LIST");
    assert_contains(output_of(run_program("bench --json -h")), hx_preset_name(0));
    assert_contains(output_of(run_program("--version")), hx_version());
    assert_contains(output_of(run_program("decrypt --help")), "--statistical-bits BITS  of");
}

static void operands_may_follow_options(void **state)
{
    (void)state;
    assert_contains(output_of(run_program("params --json n13-s40-d2")), "n13-s40-d2");
    assert_complaint(run_program("params --depth 0 n13-s40-d2"), 2, "not both");
    assert_complaint(run_program("opt --report absent.mlir"), 1, "absent.mlir");
    assert_complaint(run_program("inspect --verify -- --help"), 1, "--help: ");
}

static void bad_command_lines_are_refused(void **state)
{
    (void)state;
    static const refusal cases[] = {
        {"", "Usage: heliox COMMAND"},
        {"benc", "no command 'benc'"},
        {"--version bench", "takes nothing after it, but was given 'bench'"},
        {"bench one --json two", "one file, and 'two' is one too many"},
        {"bench --depth 1 file", "no option '--depth'"},
        {"bench --passes none", "give one file"},
        {"bench --passes none --fast file", "no option '--fast'"},
        {"bench --pre n14-s40-d7", "no option '--pre'"},
        {"bench --preset", "--preset needs a value"},
        {"bench --preset=", "--preset needs a value"},
        {"bench --preset --json", "--preset needs a value"},
        {"bench --json=yes", "--json takes no value"},
        {"bench --depth 1 --depth=1", "--depth is given twice"},
        {"bench --threads 0", "from 1 to 1024, not '0'"},
        {"bench --threads -1", "not '-1'"},
        {"bench --threads +1", "not '+1'"},
        {"bench --threads 2x", "not '2x'"},
        {"bench --threads 1.5", "not '1.5'"},
        {"bench --threads 4294967297", "not '4294967297'"},
        {"bench --depth 99999999999999999999999", "--depth takes a whole number"},
        {"bench --batch 0", "--batch takes a whole number"},
        {"bench --rounds 1001", "from 1 to 1000"},
        {"bench --operations mul", "no operation 'mul'"},
        {"bench --operations add,", "no operation ''"},
        {"bench --operations add,ntt,add", "names add twice"},
        {"bench --shape 16:47+12", "--shape needs --digits"},
        {"bench --shape 16:47 --digits 4", "as in 16:47+12, not '16:47'"},
        {"bench --shape 16:47+ --digits 4", "not '16:47+'"},
        {"bench --shape 16:47+12+1 --digits 4", "not '16:47+12+1'"},
        {"bench --shape 16:47+12 --digits 4 --preset n14-s40-d7", "not both"},
        {"bench --preset n14-s40-d7 --digits 4", "only with --shape"},
        {"bench --word-bits 64", "only with --shape"},
        {"bench --insecure", "only with --shape"},
        {0},
    };
    assert_all_refused(cases, 2);
}

static void what_the_library_cannot_do_is_reported(void **state)
{
    (void)state;
    static const refusal cases[] = {
        {"bench --preset n99", "n99"},
        {"bench --device abacus", "abacus"},
        {"bench --device cuda:99", "cuda"},
        {"bench --shape 10:6+2 --digits 3", "insecure"},
        {"bench --shape 10:6+2 --digits 3 --insecure --word-bits 48", "48"},
        {"bench --preset n13-s40-d2 --depth 3", "the last depth of n13-s40-d2 is 2"},
        {"bench --preset n13-s40-d2 --depth 2 --operations add,multiply", "depth"},
        {0},
    };
    assert_all_refused(cases, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_version_go_to_stdout),
        cmocka_unit_test(operands_may_follow_options),
        cmocka_unit_test(bad_command_lines_are_refused),
        cmocka_unit_test(what_the_library_cannot_do_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
