/* Finding an operation by its name, and suggesting one for a misspelling. */
#include "compile/parse/parser.h"

#include "ir/unknown.h"

#include <string.h>

#define COMPARED 64 /* characters of each name */

/* Levenshtein's. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[COMPARED + 1], columns = strnlen(b, COMPARED);
    for (size_t k = 0; k <= columns; k++)
        row[k] = k;
    for (size_t i = 0; i < COMPARED && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= columns; k++) {
            size_t replaced = diagonal + (a[i] != b[k - 1]);
            diagonal = row[k];
            row[k] = HX_MIN(replaced, HX_MIN(row[k], row[k - 1]) + 1);
        }
    }
    return row[columns];
}

void hx_consider(hx_guess *guess, const char *candidate)
{
    size_t distance = edit_distance(guess->name, candidate);
    if (!guess->best || distance < guess->distance)
        *guess = (hx_guess){guess->name, candidate, distance};
}

static const char *nearest_operation(const hx_extensions *extensions, const char *name)
{
    hx_guess guess = {.name = name};
    hx_consider(&guess, "heliox.material");
    hx_consider(&guess, "heliox.yield");
    for (size_t i = 0; hx_catalogue_at(i); i++)
        hx_consider(&guess, hx_catalogue_at(i)->name);
    for (size_t i = 0; i < extensions->entries.count; i++)
        if (extensions->entries.items[i].kind == HX_EXTENSION_OPERATION)
            hx_consider(&guess, extensions->entries.items[i].name);
    return guess.best;
}

hx_status hx_resolve_operation(hx_reading *reading)
{
    const hx_parser *parser = reading->parser;
    const char *name = reading->name;
    if (strncmp(name, HX_TENSOR_PREFIX "tensor.", strlen(HX_TENSOR_PREFIX "tensor.")) == 0)
        name += strlen(HX_TENSOR_PREFIX);
    reading->op.def = hx_find_operation(parser->extensions, name);
    if (reading->op.def)
        return HX_OK;
    if (strcmp(name, "heliox.function") == 0 || strcmp(name, "heliox.program") == 0)
        return hx_fail_at(&parser->lexer, reading->at,
                          "%s may not be inside a region; move it to the top of the text", name);
    if (!strchr(name, '.') || hx_in_builtin_dialect(name))
        return hx_fail_at(&parser->lexer, reading->at,
                          "there is no operation \"%.64s\"; did you mean \"%s\"?", name,
                          nearest_operation(parser->extensions, name));
    reading->op.def = &hx_op_unknown;
    reading->kept = hx_text_create();
    return reading->kept ? HX_OK : hx_failure();
}
