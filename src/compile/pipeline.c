/* Pipelines as values, and their text. */
#include "compile/pass.h"

#include <string.h>

#define MAX_TEXT_BYTES 65536
#define SPACES " \t\r\n"
#define PUNCTUATION SPACES ",{}="

struct hx_pipeline {
    hx_object object;
    hx_interner words; /* owns every name, key and value */
    HX_ARRAY(hx_pass_call) calls;
};

static void destroy_pipeline(void *object)
{
    hx_pipeline *pipeline = object;
    for (size_t i = 0; i < pipeline->calls.count; i++)
        hx_free(pipeline->calls.items[i].options);
    hx_free(pipeline->calls.items);
    hx_interner_clear(&pipeline->words);
}

const hx_class hx_pipeline_class = {.name = "hx_pipeline", .destroy = destroy_pipeline};

typedef struct reader {
    hx_pipeline *pipeline;
    const char *text, *at;
} reader;

static hx_status expected(const reader *r, const char *what)
{
    return hx_fail(HX_ERROR_ARGUMENT, "pipeline: expected %s at column %td, before \"%.20s\"", what,
                   r->at - r->text + 1, r->at);
}

static bool accept(reader *r, char punctuation)
{
    r->at += strspn(r->at, SPACES);
    bool found = *r->at == punctuation;
    r->at += found && punctuation != '\0';
    return found;
}

static hx_status read_word(reader *r, const char *what, const char **word)
{
    r->at += strspn(r->at, SPACES);
    size_t length = strcspn(r->at, PUNCTUATION);
    if (length == 0)
        return expected(r, what);
    *word = hx_intern_text(&r->pipeline->words, r->at, length);
    r->at += length;
    return *word ? HX_OK : hx_failure();
}

static hx_status read_options(reader *r, hx_pass_call *call)
{
    size_t capacity = 0;
    while (!accept(r, '}')) {
        hx_pass_option option = {.value = "true"};
        HX_TRY(read_word(r, "an option or \"}\"", &option.key));
        if (accept(r, '='))
            HX_TRY(read_word(r, "a value", &option.value));
        for (size_t i = 0; i < call->option_count; i++)
            if (call->options[i].key == option.key)
                return hx_fail(HX_ERROR_ARGUMENT,
                               "pipeline: %s has the option \"%s\" twice; keep one", call->name,
                               option.key);
        if (!hx_reserve((void *)&call->options, &capacity, call->option_count + 1, sizeof option))
            return hx_failure();
        ((hx_pass_option *)call->options)[call->option_count++] = option;
        (void)accept(r, ',');
    }
    return HX_OK;
}

static hx_status read_passes(reader *r)
{
    hx_pipeline *pipeline = r->pipeline;
    while (!accept(r, '\0')) {
        if (accept(r, ','))
            continue;
        if (!hx_append(&pipeline->calls, (hx_pass_call){0}))
            return hx_failure();
        hx_pass_call *call = &pipeline->calls.items[pipeline->calls.count - 1];
        HX_TRY(read_word(r, "the name of a pass", &call->name));
        if (accept(r, '{'))
            HX_TRY(read_options(r, call));
        if (!accept(r, ',') && !accept(r, '\0'))
            return expected(r, "a comma");
    }
    return HX_OK;
}

hx_pipeline *hx_pipeline_parse(const char *text)
{
    if (!hx_check_pointer("pipeline", "the list of passes", text))
        return NULL;
    if (strnlen(text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES)
        return hx_fail_null(HX_ERROR_ARGUMENT, "pipeline: the text is over %d bytes",
                            MAX_TEXT_BYTES);
    HX_AUTO hx_pipeline *pipeline = hx_object_create(&hx_pipeline_class, sizeof *pipeline);
    return pipeline && read_passes(&(reader){pipeline, text, text}) == HX_OK ? hx_take(&pipeline)
                                                                             : NULL;
}

static void print_passes(hx_text *text, const hx_pipeline *pipeline, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const hx_pass_call *call = &pipeline->calls.items[i];
        hx_print(text, "%s%s", i > first ? "," : "", call->name);
        for (size_t k = 0; k < call->option_count; k++)
            hx_print(text, "%c%s=%s", k == 0 ? '{' : ' ', call->options[k].key,
                     call->options[k].value);
        hx_print(text, "%s", call->option_count > 0 ? "}" : "");
    }
}

hx_text *hx_pipeline_print(const hx_pipeline *pipeline)
{
    if (!hx_check("pipeline_print", pipeline, &hx_pipeline_class))
        return NULL;
    hx_text *text = hx_text_create();
    print_passes(text, pipeline, 0, pipeline->calls.count);
    return hx_text_finish(text);
}

hx_pipeline *hx_pipeline_splice(const hx_pipeline *pipeline, size_t index, size_t removed,
                                const char *text)
{
    if (!hx_check("pipeline_splice", pipeline, &hx_pipeline_class))
        return NULL;
    size_t count = pipeline->calls.count;
    if (index > count || removed > count - index)
        return hx_fail_null(
            HX_ERROR_ARGUMENT,
            "pipeline_splice: there are %zu passes, so %zu cannot be removed at %zu", count,
            removed, index);
    HX_AUTO hx_pipeline *inserted = hx_pipeline_parse(text);
    if (!inserted)
        return NULL;
    hx_text *joined = hx_text_create();
    print_passes(joined, pipeline, 0, index);
    hx_print(joined, ",%s,", text);
    print_passes(joined, pipeline, index + removed, count);
    HX_AUTO hx_text *finished = hx_text_finish(joined);
    return finished ? hx_pipeline_parse(hx_text_so_far(finished)) : NULL;
}

size_t hx_pipeline_count(const hx_pipeline *pipeline)
{
    return hx_check("pipeline_count", pipeline, &hx_pipeline_class) ? pipeline->calls.count : 0;
}

const char *hx_pipeline_name(const hx_pipeline *pipeline, size_t index)
{
    if (!hx_check("pipeline_name", pipeline, &hx_pipeline_class) ||
        !hx_check_index("pipeline_name", "pass", index, pipeline->calls.count))
        return NULL;
    return pipeline->calls.items[index].name;
}

const hx_pass_call *hx_pipeline_at(const hx_pipeline *pipeline, size_t index)
{
    return &pipeline->calls.items[index];
}
