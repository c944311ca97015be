#include "export/compiled.h"

#include "base/text.h"
#include "ir/program.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef hx_values *entry(hx_engine *engine, const void *const *arguments, const hx_keys *keys);

static size_t argument_count(const hx_program *program)
{
    size_t count = program->inputs.count;
    for (size_t i = 0; i < program->materials.count; i++)
        count += program->materials.items[i].value != NULL;
    return count;
}

static void print_entry(hx_text *source, size_t number, size_t arguments, bool links)
{
    for (int defines = 0; defines < 2; defines++)
        hx_print(source,
                 "hx_values *run%zu(hx_engine *e, const void *const *a, const hx_keys *k)%s",
                 number, defines ? "\n{\n    (void)a;\n" : ";\n");
    if (links)
        hx_print(source, "    HX_AUTO hx_regions *r = program%zu_link(e);\n", number);
    hx_print(source, "    return program%zu(e%s", number, links ? ", r" : "");
    for (size_t i = 0; i < arguments; i++)
        hx_print(source, ", a[%zu]", i);
    hx_print(source, ", k);\n}\n");
}

size_t unit_add(unit *u, hx_engine *engine, const hx_program *program, hx_export_style style)
{
    assert_true(u->count < MAX_EXPORTS);
    char name[32];
    (void)snprintf(name, sizeof name, "program%zu", u->count);
    HX_AUTO hx_text *exported =
        hx_program_export_c(engine, program, HX_EXPORT_OPTIONS(.style = style, .name = name));
    assert_made(exported);
    if (!u->source)
        u->source = hx_text_create();
    hx_print(u->source, "%s", hx_text_chars(exported));
    print_entry(u->source, u->count, argument_count(program), style == HX_BACKEND_CALLS);
    u->engines[u->count] = hx_retain(engine);
    u->programs[u->count] = hx_retain(program);
    return u->count++;
}

/* The library calls back into this program, which exports all of Heliox. */
static bool compile(char *source, char *library)
{
    char *arguments[] = {COMPILER,     "-std=c11",
                         "-Wall",      "-Wextra",
                         "-Wpedantic", "-Wshadow",
                         "-Werror",    "-Wconversion",
                         "-Wvla",      "-Wmissing-prototypes",
                         "-shared",    "-fPIC",
                         "-I",         HEADERS,
                         source,       "-o",
                         library,      NULL};
    pid_t child;
    int status;
    return posix_spawn(&child, COMPILER, NULL, NULL, arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

void unit_compile(unit *u)
{
    char folder[] = SCRATCH "/exported.XXXXXX";
    char source[sizeof folder + 16], library[sizeof folder + 16];
    assert_non_null(mkdtemp(folder));
    (void)snprintf(source, sizeof source, "%s/unit.c", folder);
    (void)snprintf(library, sizeof library, "%s/unit.so", folder);
    FILE *file = fopen(source, "we");
    assert_true(file && fputs(hx_text_chars(u->source), file) >= 0 && fclose(file) == 0);
    if (!compile(source, library))
        fail_msg("%s does not compile", source);
    u->library = dlopen(library, RTLD_NOW);
    if (!u->library)
        fail_msg("%s", dlerror());
    assert_true(unlink(source) == 0 && unlink(library) == 0 && rmdir(folder) == 0);
}

hx_values *unit_run(const unit *u, size_t number, const hx_value *const *inputs,
                    const hx_keys *keys)
{
    const hx_program *program = u->programs[number];
    HX_LOCAL const void **arguments = hx_allocate(argument_count(program), sizeof(void *));
    size_t count = 0;
    for (; count < program->inputs.count; count++)
        arguments[count] = inputs[count];
    for (size_t i = 0; i < program->materials.count; i++)
        if (program->materials.items[i].value)
            arguments[count++] = program->materials.items[i].value;

    char name[32];
    (void)snprintf(name, sizeof name, "run%zu", number);
    void *symbol = dlsym(u->library, name);
    assert_non_null(symbol);
    entry *run;
    memcpy((void *)&run, (const void *)&symbol, sizeof run);
    return run(u->engines[number], arguments, keys);
}

void unit_free(const unit *u)
{
    for (size_t i = 0; i < u->count; i++) {
        hx_release(u->programs[i]);
        hx_release(u->engines[i]);
    }
    hx_release(u->source);
    assert_int_equal(dlclose(u->library), 0);
}
