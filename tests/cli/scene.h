/* A folder in which y = a*b + c has been through every command once, on a small ring. */
#ifndef TESTS_CLI_SCENE_H
#define TESTS_CLI_SCENE_H

#include "cli/program.h"
#include "io/files.h"

#include <math.h>

#define RANGES "--range a=-1:1 --range b=0:9 --range c=-8:8 --insecure-log-n 10"
#define OWNER "f.client --insecure --secret me.key"
#define SERVER "f.plan --insecure --keys server.keys"
#define ROWS 1100 /* over two chunks */

#define succeeds(...) output_of(run_program(__VA_ARGS__))
#define fails(text, ...) assert_complaint(run_program(__VA_ARGS__), 1, text)

static double table[ROWS][3];

static inline void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

/* With a NUL after its bytes; for hx_free. */
static inline char *read_whole(const char *path)
{
    size_t size = (size_t)status_of(path).st_size;
    char *bytes = hx_allocate(size + 1, 1);
    FILE *file = fopen(path, "rb");
    assert_made(file);
    assert_int_equal(fread(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return bytes;
}

static inline void write_table(const char *path, size_t rows)
{
    FILE *file = fopen(path, "w");
    assert_made(file);
    assert_true(fputs("c,id,a,b\n", file) >= 0);
    for (size_t i = 0; i < rows; i++)
        assert_true(fprintf(file, "%.17g,row-%zu,%.17g,%.17g\n", table[i][2], i, table[i][0],
                            table[i][1]) > 0);
    assert_int_equal(fclose(file), 0);
}

static inline int set_the_scene(void **state)
{
    (void)state;
    for (size_t i = 0; i < ROWS; i++) {
        table[i][0] = random_unit();
        table[i][1] = 4.5 + 4.5 * random_unit();
        table[i][2] = 8 * random_unit();
    }
    write_table("data.csv", ROWS);
    succeeds("compile --formula y=a*b+c " RANGES " -o f.plan");
    succeeds("keygen " OWNER " --keys server.keys --public me.pub");
    succeeds("encrypt " OWNER " data.csv -o in.hx");
    succeeds("run " SERVER " in.hx -o out.hx");
    return 0;
}

/* Reads a number within the default error of `expected`, and the character after it. */
static inline void take_number(const char **at, double expected, char end)
{
    char *rest;
    double found = strtod(*at, &rest);
    if (rest == *at || *rest != end || !(fabs(found - expected) <= 1e-3))
        fail_msg("expected %.6f and '%c' at: %.60s", expected, end, *at);
    *at = rest + 1;
}

static inline void take_text(const char **at, const char *expected)
{
    if (strncmp(*at, expected, strlen(expected)) != 0)
        fail_msg("expected \"%s\" at: %.60s", expected, *at);
    *at += strlen(expected);
}

/* Of y = a*b + weight*c. */
static inline void assert_results(const char *path, double weight, bool with_ids)
{
    HX_LOCAL char *text = read_whole(path);
    const char *at = text;
    take_text(&at, with_ids ? "id,y\n" : "y\n");
    for (size_t i = 0; i < ROWS; i++) {
        char id[32];
        (void)snprintf(id, sizeof id, "row-%zu,", i);
        take_text(&at, with_ids ? id : "");
        take_number(&at, table[i][0] * table[i][1] + weight * table[i][2], '\n');
    }
    assert_string_equal(at, "");
}

#endif
