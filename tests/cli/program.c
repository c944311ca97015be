#include "cli/program.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_ARGUMENTS 32
#define MAX_LINE 1024

pid_t start_program(const char *command_line, int in, int out, int err)
{
    char copy[MAX_LINE], *line = copy;
    assert_in_range(snprintf(copy, sizeof copy, "%s", command_line), 0, sizeof copy - 1);
    char *arguments[MAX_ARGUMENTS + 1] = {COMMAND_PATH};
    for (size_t count = 1; line && *line; count++) {
        assert_true(count < MAX_ARGUMENTS);
        arguments[count] = strsep(&line, " ");
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (in != STDIN_FILENO)
        posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t child;
    assert_int_equal(posix_spawn(&child, COMMAND_PATH, &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

int wait_for_program(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void read_and_close(FILE *file, char *text, size_t room)
{
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    text[fread(text, 1, room - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
}

const outcome *run_program(const char *format, ...)
{
    char line[MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    assert_in_range(vsnprintf(line, sizeof line, format, arguments), 0, sizeof line - 1);
    va_end(arguments);

    static outcome run;
    FILE *out = tmpfile(), *err = tmpfile();
    assert_true(out && err);
    run.status = wait_for_program(start_program(line, STDIN_FILENO, fileno(out), fileno(err)));
    read_and_close(out, run.out, sizeof run.out);
    read_and_close(err, run.err, sizeof run.err);
    return &run;
}

const char *output_of(const outcome *run)
{
    assert_string_equal(run->err, "");
    assert_int_equal(run->status, 0);
    return run->out;
}

void assert_complaint(const outcome *run, int status, const char *text)
{
    assert_contains(run->err, text);
    assert_int_equal(run->status, status);
    assert_string_equal(run->out, "");
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text);
}
