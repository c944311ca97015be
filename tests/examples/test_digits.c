#include "cli/program.h"

#include "digits/data.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ZEROS_7 "0,0,0,0,0,0,0"
#define ZEROS_21 ZEROS_7 "," ZEROS_7 "," ZEROS_7
#define ZEROS_63 ZEROS_21 "," ZEROS_21 "," ZEROS_21
#define ROW(first, last) first "," ZEROS_63 "," last

static char folder[] = "/tmp/heliox-digits-XXXXXX";
static const char *const files[] = {"test.csv", "hidden.csv", "output.csv"};

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void write_file(const char *name, const char *text, size_t repeats)
{
    FILE *file = fopen(path_of(name), "w");
    assert_non_null(file);
    for (size_t i = 0; i < repeats; i++)
        assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void write_good_files(void)
{
    write_file("test.csv", ROW("16", "9") "\n", 1);
    write_file("hidden.csv", ROW("0.5", "-1e-2") "\n", WIDTH);
    write_file("output.csv", ROW("1", "0") "\n", CLASSES);
}

static int set_up(void **state)
{
    (void)state;
    return !mkdtemp(folder) || chdir(ROOT) != 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++)
        unlink(path_of(files[i]));
    return rmdir(folder);
}

static void the_demo_is_accurate_and_agrees_with_the_clear_network(void **state)
{
    (void)state;
    const char *output = output_of(run_program("--device cpu"));
    print_message("%s", output);
    assert_contains(output, "Agreement           100.00% (512 of 512)");
    assert_contains(output, "Eager  ");
    assert_contains(output, "Compiled  ");
    const char *label = "Encrypted accuracy";
    assert_contains(output, label);
    assert_true(strtod(strstr(output, label) + strlen(label), NULL) >= 96);
}

/* All ten scores are equal, so the noise picks each digit, and the clear network picks 0. */
static void a_disagreement_fails_the_demo(void **state)
{
    (void)state;
    write_good_files();
    write_file("test.csv", ROW("16", "9") "\n", 20);
    const outcome *run = run_program("--device cpu %s", folder);
    assert_contains(run->err, "disagrees with the clear one");
    assert_int_equal(run->status, 1);
}

static void weights_that_cannot_meet_the_error_are_refused(void **state)
{
    (void)state;
    write_good_files();
    write_file("output.csv", ROW("1e30", "0") "\n", CLASSES);
    assert_complaint(run_program("--device cpu %s", folder), 1, "digits: compile: ");
}

static void bad_files_are_refused_with_row_and_column(void **state)
{
    (void)state;
    static const struct {
        const char *name, *text;
        size_t repeats;
        const char *complaint;
    } cases[] = {
        {"test.csv", "", 1, "test.csv: there are no rows"},
        {"test.csv", "0," ZEROS_63 "\n", 1, "test.csv: row 1 has 64 columns"},
        {"test.csv", ROW("17", "0"), 1, "test.csv: row 1, column 1: 17 is outside"},
        {"test.csv", ROW("0", "10"), 1, "test.csv: row 1, column 65: 10 is outside"},
        {"test.csv", ROW("0", "0") "\n", MAX_IMAGES + 1, "test.csv has more than 2048 rows"},
        {"hidden.csv", ROW("0", "0") "\n" ROW("nan", "0"), 1, "hidden.csv: row 2, column 1: 'nan'"},
        {"hidden.csv", ROW("1", "0") "\n", WIDTH - 1, "has 63 rows, and needs 64"},
        {"output.csv", ROW("1", "0") "\n", CLASSES + 1, "output.csv has more than 10 rows"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        write_good_files();
        write_file(cases[i].name, cases[i].text, cases[i].repeats);
        assert_complaint(run_program("%s", folder), 1, cases[i].complaint);
    }
}

static void bad_command_lines_are_refused(void **state)
{
    (void)state;
    assert_contains(output_of(run_program("--help")), "Usage: digits");
    assert_complaint(run_program("--device"), 2, "cannot use '--device'");
    assert_complaint(run_program("one two"), 2, "cannot use 'two'");
    assert_complaint(run_program("--device abacus"), 1, "abacus");
    assert_complaint(run_program("%s/absent", folder), 1, "absent/test.csv: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_demo_is_accurate_and_agrees_with_the_clear_network),
        cmocka_unit_test(a_disagreement_fails_the_demo),
        cmocka_unit_test(weights_that_cannot_meet_the_error_are_refused),
        cmocka_unit_test(bad_files_are_refused_with_row_and_column),
        cmocka_unit_test(bad_command_lines_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
