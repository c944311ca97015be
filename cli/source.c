#include "source.h"

#include "command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BYTES ((size_t)1 << 30) /* the library's limit for a text */
#define HEAD_BYTES 8                /* a saved file starts with a small 64-bit length */

typedef struct contents {
    char *chars; /* with a NUL after them */
    size_t size;
} contents;

static bool is_saved(const contents *file)
{
    return file->size >= HEAD_BYTES && file->chars[HEAD_BYTES - 1] == '\0';
}

/* A saved file that has a path is left for the library to read, at any size. */
static bool read_stream(FILE *stream, const char *name, contents *file)
{
    for (size_t room = 1 << 16;; room *= 2) {
        char *larger = realloc(file->chars, room + 2);
        if (!larger)
            return complain("%s: out of memory after %zu bytes", name, file->size);
        file->chars = larger;
        file->size += fread(file->chars + file->size, 1, room + 1 - file->size, stream);
        file->chars[file->size] = '\0';
        if (ferror(stream))
            return complain("%s: %s", name, strerror(errno));
        if (feof(stream) || (stream != stdin && is_saved(file)))
            return true;
        if (file->size > MAX_BYTES)
            return complain("%s: it is over %zu bytes", name, MAX_BYTES);
    }
}

static bool read_contents(const char *path, const char *name, contents *file)
{
    if (strcmp(path, "-") == 0)
        return read_stream(stdin, name, file);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return complain("%s: %s", name, strerror(errno));
    bool good = read_stream(stream, name, file);
    (void)fclose(stream);
    return good;
}

static bool read_after(const char **text, const char *before, char end, unsigned *number)
{
    if (strncmp(*text, before, strlen(before)) != 0)
        return false;
    *text += strlen(before);
    return read_number(text, end, number);
}

/* Turns "call: line 3, column 7: cause" into the form that editors follow. */
static bool complain_of_text(const char *name, const char *advice)
{
    const char *message = hx_error_message();
    const char *at = strchr(message, ':');
    unsigned line, column;
    if (!at || !read_after(&at, ": line ", ',', &line) ||
        !read_after(&at, " column ", ':', &column))
        return complain("%s: %s%s", name, message, advice);
    (void)fprintf(stderr, "%s:%u:%u:%s%s\n", name, line, column, at, advice);
    return false;
}

static bool is_text(const char *name, const contents *file)
{
    return strlen(file->chars) == file->size ||
           complain("%s: byte %zu is NUL, so it is neither IR text nor a saved Program", name,
                    strlen(file->chars));
}

static bool parse(source *from, const char *name, const contents *file)
{
    if (!is_text(name, file))
        return false;
    if (hx_text_is_semantic(file->chars)) {
        if (from->preset)
            return complain("%s: a semantic Program has no parameters; leave out --preset", name);
        from->program = hx_semantic_parse(file->chars);
        return from->program || complain_of_text(name, "");
    }
    HX_AUTO hx_params *params =
        from->preset ? hx_params_preset(from->preset) : hx_program_parse_params(file->chars);
    if (!params && from->preset)
        return complain_of_library();
    if (!params)
        return complain_of_text(name, hx_error_code() == HX_ERROR_STATE ? " (see --preset)" : "");
    from->engine = hx_engine_create(params);
    from->program = hx_program_parse(from->engine, file->chars);
    return from->program || complain_of_text(name, "");
}

/* Of a file of another kind, the library says what it holds, and goes on in the terms of C. */
static bool complain_of_saved(const char *name)
{
    const char *held = strstr(hx_error_message(), "the file holds ");
    const char *advice = held ? strstr(held, "; read it with hx_") : NULL;
    if (held && !advice)
        advice = strstr(held, ", not one object");
    return advice ? complain("%s: %.*s, not a Program", name, (int)(advice - held), held)
                  : complain_of_library();
}

static bool load(source *from, const char *name, const contents *file)
{
    if (from->preset)
        return complain("%s: a saved Program has its own parameters; leave out --preset", name);
    const hx_load_options *options = HX_LOAD_OPTIONS(.insecure = from->insecure);
    from->program = strcmp(from->path, "-") == 0
                        ? hx_load_program_from_memory(file->chars, file->size, options)
                        : hx_load_program(from->path, options);
    if (!from->program)
        return complain_of_saved(name);
    if (hx_program_is_semantic(from->program))
        return true;
    from->engine = hx_engine_create(hx_program_params(from->program));
    return from->engine || complain_of_library();
}

static bool read_pipeline(source *from, const char *passes)
{
    from->pipeline = hx_pipeline_parse(strcmp(passes, "none") == 0 ? "" : passes);
    return from->pipeline || complain_of_library();
}

bool open_source(source *from)
{
    if (from->passes && !read_pipeline(from, from->passes))
        return false;
    const char *name = strcmp(from->path, "-") == 0 ? "<stdin>" : from->path;
    contents file = {0};
    bool good = read_contents(from->path, name, &file) && file.chars &&
                (is_saved(&file) ? load(from, name, &file) : parse(from, name, &file));
    free(file.chars);
    return good &&
           (from->passes ||
            read_pipeline(from, from->engine ? hx_default_passes() : hx_semantic_default_passes()));
}

bool require_params(const source *from)
{
    return hx_program_params(from->program) || complain_of_library();
}

void close_source(const source *from)
{
    hx_release(from->pipeline);
    hx_release(from->program);
    hx_release(from->engine);
}

static void complain_of_params(const char *name)
{
    complain("%s: the Program has its parameters already; give one of `semantic` operations", name);
}

static bool names_a_preset(const char *text)
{
    HX_AUTO hx_params *params = hx_text_is_semantic(text) ? NULL : hx_program_parse_params(text);
    hx_error_clear();
    return params;
}

static hx_program *semantic_program_of(const char *path, const char *name, const contents *file)
{
    if (is_saved(file)) {
        source saved = {.path = path, .insecure = true};
        bool good = load(&saved, name, file);
        hx_release(saved.engine);
        if (good && hx_program_is_semantic(saved.program))
            return saved.program;
        if (good)
            complain_of_params(name);
        hx_release(saved.program);
        return NULL;
    }
    if (!is_text(name, file))
        return NULL;
    if (names_a_preset(file->chars)) {
        complain_of_params(name);
        return NULL;
    }
    hx_program *program = hx_semantic_parse(file->chars);
    if (!program)
        complain_of_text(name, "");
    return program;
}

hx_program *read_semantic_program(const char *path)
{
    const char *name = strcmp(path, "-") == 0 ? "<stdin>" : path;
    contents file = {0};
    bool good = read_contents(path, name, &file) && file.chars;
    hx_program *program = good ? semantic_program_of(path, name, &file) : NULL;
    free(file.chars);
    return program;
}
