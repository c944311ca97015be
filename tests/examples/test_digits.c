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
    assert_contains(output, "Words               identical");
    const char *label = "Encrypted accuracy";
    assert_contains(output, label);
    assert_true(strtod(strstr(output, label) + strlen(label), NULL) >= 96);
}

/* Scores of 6e6 wrap around the last modulus. */
static void a_disagreement_fails_the_demo(void **state)
{
    (void)state;
    write_good_files();
    write_file("output.csv", ROW("1e5", "0") "\n", CLASSES);
    const outcome *run = run_program("--device cpu %s", folder);
    assert_contains(run->err, "disagrees with the clear one");
    assert_int_equal(run->status, 1);
}

static void files_may_come_from_windows_or_an_editor(void **state)
{
    (void)state;
    static network weights;
    static images test;
    write_good_files();
    write_file("test.csv", "\xef\xbb\xbf" ROW("3", "7") "\r\n \r\n,,\n" ROW(" 16.0 ", "\t2"), 1);
    assert_true(load_data(folder, &weights, &test));
    assert_int_equal(test.count, 2);
    assert_true(test.rows[0][0] == 3 && test.rows[0][WIDTH] == 7);
    assert_true(test.rows[1][0] == 16 && test.rows[1][WIDTH] == 2);
    assert_true(weights.hidden.rows[WIDTH - 1][0] == 0.5);
    assert_true(weights.hidden.rows[WIDTH - 1][WIDTH] == -0.01);
    assert_true(weights.output.rows[CLASSES][0] == 0);
}

static void bad_files_are_refused_with_line_and_column(void **state)
{
    (void)state;
    static const struct {
        const char *name, *text;
        size_t repeats;
        const char *complaint;
    } cases[] = {
        {"test.csv", "", 1, "test.csv:1:1: the file ends after 0 rows"},
        {"test.csv", "pixel_0,pixel_1\n", 1, "test.csv:1:1: 'pixel_0' is not a number"},
        {"test.csv", ROW("0", "0") "\r", 2, "test.csv:1:1: lines end in CR alone"},
        {"test.csv", "0;1;2\n", 1, "test.csv:1:1: '0;1;2' is not a number"},
        {"test.csv", "\n\n1,,2\n", 1, "test.csv:3:2: '' is not a number"},
        {"test.csv", "0," ZEROS_63 "\n", 1, "test.csv:1:65: the line ends after 64 of 65"},
        {"test.csv", ROW("0", "0,0"), 1, "test.csv:1:66: the line goes on after its 65"},
        {"test.csv", ROW("17", "0"), 1, "test.csv:1:1: a pixel is a whole number"},
        {"test.csv", ROW("0.5", "0"), 1, "from 0 to 16, not 0.5"},
        {"test.csv", ROW("0", "10"), 1, "test.csv:1:65: a label is a digit from 0 to 9, not 10"},
        {"test.csv", ROW("0", "-1"), 1, "not -1"},
        {"test.csv", ROW("0", "0") "\n", MAX_IMAGES + 1, "test.csv:2049:1: the file goes on"},
        {"hidden.csv", ROW("nan", "0"), 1, "hidden.csv:1:1: 'nan' is not a number"},
        {"hidden.csv", ROW("1e999", "0"), 1, "'1e999' is not a number"},
        {"hidden.csv", ROW("0x10", "0"), 1, "'0x10' is not a number"},
        {"hidden.csv", ROW("1-2", "0"), 1, "'1-2' is not a number"},
        {"hidden.csv", ROW("1", "0") "\n", WIDTH - 1, "ends after 63 rows, and needs 64"},
        {"output.csv", ROW("1", "0") "\n", CLASSES + 1, "output.csv:11:1: the file goes on"},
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
        cmocka_unit_test(files_may_come_from_windows_or_an_editor),
        cmocka_unit_test(bad_files_are_refused_with_line_and_column),
        cmocka_unit_test(bad_command_lines_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
