/* Runs the program under test, whose path the build defines as COMMAND_PATH. */
#ifndef TESTS_CLI_PROGRAM_H
#define TESTS_CLI_PROGRAM_H

#include "support/check.h"

#include <sys/types.h>

typedef struct outcome {
    int status;
    char out[32768];
    char err[8192];
} outcome;

/* The arguments are separated by spaces. The result lasts until the next run. */
__attribute__((format(printf, 1, 2))) const outcome *run_program(const char *format, ...);

/* The same on these descriptors, without waiting. A signal gives 128 and its number. */
pid_t start_program(const char *command_line, int in, int out, int err);
int wait_for_program(pid_t child);

/* It succeeded, and wrote nothing on stderr. Returns its stdout. */
const char *output_of(const outcome *run);

/* It ended with this status, this text within its stderr, and nothing on its stdout. */
void assert_complaint(const outcome *run, int status, const char *text);

void assert_contains(const char *text, const char *part);

#endif
