#include "support/ir.h"

#include "base/text.h"
#include "engine/engine.h"
#include "support/party.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL "scale = default, domain = ntt, form = montgomery"

hx_text *ir_text(const char *text)
{
    hx_text *whole = hx_text_create();
    hx_print(whole,
             "!fresh = !ckks.ciphertext<depth = 0, components = 2, " USUAL "> "
             "!deeper = !ckks.ciphertext<depth = 1, components = 2, " USUAL "> "
             "!plain = !ckks.plaintext<depth = 0, " USUAL "> "
             "!relin = !ckks.relinearization_key<> !conjugation = !ckks.conjugation_key<> "
             "!left = !ckks.rotation_key<step = %d> !right = !ckks.rotation_key<step = %d> %s",
             LEFT_STEP, RIGHT_STEP, text);
    whole = hx_text_finish(whole);
    assert_made(whole);
    for (char *quote = whole->chars; (quote = strchr(quote, '\''));)
        *quote = '"';
    return whole;
}

hx_program *try_ir(hx_engine *engine, const char *text)
{
    HX_AUTO hx_text *whole = ir_text(text);
    return hx_program_parse(engine, hx_text_chars(whole));
}

hx_program *parse_ir(hx_engine *engine, const char *text)
{
    hx_program *program = try_ir(engine, text);
    if (!program)
        (void)fprintf(stderr, "%s\n", text);
    assert_made(program);
    return program;
}

hx_compilation *run_passes(hx_engine *engine, const char *passes, const char *text)
{
    HX_AUTO hx_program *program = parse_ir(engine, text);
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(passes);
    hx_compilation *compilation =
        hx_pipeline_run(engine, pipeline, program, HX_PIPELINE_OPTIONS(.keep_stages = true));
    assert_made(compilation);
    return compilation;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const hx_material *)a)->name, ((const hx_material *)b)->name);
}

static hx_text *print_with_sorted_materials(const hx_program *program)
{
    HX_AUTO hx_program *copy = hx_program_clone(program);
    assert_made(copy);
    if (copy->materials.count > 0)
        qsort(copy->materials.items, copy->materials.count, sizeof(hx_material), by_name);
    hx_text *text = hx_program_print(copy);
    assert_made(text);
    return text;
}

static void check_same_text(const hx_text *actual, const hx_text *expected, const char *file,
                            int line)
{
    if (strcmp(actual->chars, expected->chars) == 0)
        return;
    (void)fprintf(stderr, "Expected:\n%s\nGot:\n%s\n", expected->chars, actual->chars);
    _fail(file, line);
}

void check_ir(hx_engine *engine, const hx_program *program, const char *expected, const char *file,
              int line)
{
    HX_AUTO hx_program *wanted = try_ir(engine, expected);
    check_success(wanted != NULL, "the expected text", file, line);
    HX_AUTO hx_text *actual_text = print_with_sorted_materials(program);
    HX_AUTO hx_text *wanted_text = print_with_sorted_materials(wanted);
    check_same_text(actual_text, wanted_text, file, line);
}

hx_compilation *check_rewrite(hx_engine *engine, const char *passes, const char *text,
                              const char *expected, const char *file, int line)
{
    hx_compilation *compilation = run_passes(engine, passes, text);
    check_ir(engine, hx_compilation_program(compilation), expected, file, line);
    return compilation;
}

size_t counted(const hx_compilation *compilation, const char *counter)
{
    size_t sum = 0;
    for (size_t pass = 0; pass < hx_compilation_passes(compilation); pass++)
        sum += hx_compilation_count(compilation, pass, counter);
    return sum;
}

bool decided(const hx_compilation *compilation, const char *text)
{
    for (size_t pass = 0; pass < hx_compilation_passes(compilation); pass++)
        if (strstr(hx_compilation_decisions(compilation, pass), text))
            return true;
    return false;
}

size_t count_operations(const hx_program *program, const char *name)
{
    HX_AUTO hx_text *text = hx_program_print(program);
    assert_made(text);
    char head[128];
    (void)snprintf(head, sizeof head, "%s\"(", name);
    size_t count = 0;
    for (const char *at = text->chars; (at = strstr(at, head)); at++)
        count++;
    return count;
}

hx_program *reparsed(hx_engine *engine, const hx_program *program)
{
    HX_AUTO hx_text *before = hx_program_print(program);
    assert_made(before);
    hx_program *parsed = hx_program_parse(engine, before->chars);
    HX_AUTO hx_text *after = hx_program_print(parsed);
    assert_made(after);
    check_same_text(after, before, __FILE__, __LINE__);
    return parsed;
}
