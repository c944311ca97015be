#include "importer.h"

#include "command.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Statuses of the script, beside 0. */
#define REFUSED 3 /* and it has said why */
#define MISSING 4

/* The working folder leaves the path, so that an onnx.py there is not taken for the package. */
static const char script[] = "import sys\n"
                             "sys.path = [folder for folder in sys.path if folder]\n"
                             "try:\n"
                             "    from heliox.onnx._command import main\n"
                             "except ImportError:\n"
                             "    sys.exit(4)\n"
                             "sys.exit(0 if main(sys.argv[1], sys.argv[2]) else 3)\n";

bool is_onnx(const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    return extension && strcasecmp(extension, ".onnx") == 0;
}

static const char *interpreter(void)
{
    const char *named = getenv("HELIOX_PYTHON");
    return named && *named ? named : "python3";
}

static bool complain_of_python(const char *path, const char *cause)
{
    return complain("%s: ONNX is read by a Python package, and %s %s; run `pip install "
                    "'.[onnx]'` in Heliox's source, or name a Python that has it in HELIOX_PYTHON",
                    path, interpreter(), cause);
}

/* A line for each. No input's name has a line break or a tab. Free with free. */
static char *list_settings(const hx_formula_variable *ranges, size_t range_count,
                           const text_list *shapes)
{
    char *text = NULL;
    size_t size;
    FILE *lines = open_memstream(&text, &size);
    for (size_t i = 0; lines && i < range_count; i++)
        (void)fprintf(lines, "range\t%s=%a,%a\n", ranges[i].name, ranges[i].low, ranges[i].high);
    for (size_t i = 0; lines && i < shapes->count; i++)
        (void)fprintf(lines, "shape\t%s\n", shapes->items[i]);
    if (lines && fclose(lines) == 0)
        return text;
    free(text);
    return NULL;
}

/* Runs the script, which saves a Program to `out`. */
static bool run_importer(const char *path, const char *settings, int out)
{
    const char *arguments[] = {interpreter(), "-c", script, path, settings, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    pid_t child;
    int failure =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status;
    if (failure || waitpid(child, &status, 0) != child)
        return complain_of_python(path, "does not run");
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    if (code == MISSING)
        return complain_of_python(path, "lacks it");
    if (code != 0 && code != REFUSED)
        return complain("%s: the importer failed in %s", path, interpreter());
    return code == 0;
}

static hx_program *load_result(const char *path, int saved)
{
    size_t size = (size_t)lseek(saved, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, saved, 0);
    if (bytes == MAP_FAILED) {
        complain("%s: the importer gave no Program in %s", path, interpreter());
        return NULL;
    }
    hx_program *program = hx_load_program_from_memory(bytes, size, HX_LOAD_OPTIONS());
    munmap(bytes, size);
    if (!program)
        complain("%s: the importer's Program is not one for this version: %s", path,
                 hx_error_message());
    return program;
}

hx_program *import_onnx(const char *path, const hx_formula_variable *ranges, size_t range_count,
                        const text_list *shapes)
{
    char *settings = list_settings(ranges, range_count, shapes);
    int saved = settings ? memfd_create("program", MFD_CLOEXEC) : -1;
    bool good = saved >= 0 ? run_importer(path, settings, saved)
                           : complain("%s: %s", path, strerror(errno));
    hx_program *program = good ? load_result(path, saved) : NULL;
    free(settings);
    if (saved >= 0)
        close(saved);
    return program;
}
