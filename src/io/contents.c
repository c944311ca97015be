#include "io/contents.h"

#include "io/array.h"
#include "io/params_record.h"
#include "io/program_file.h"
#include "io/words.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[] = {
    [HX_PARAMS_FILE] = "params",   [HX_VALUE_FILE] = "value", [HX_VALUES_FILE] = "values",
    [HX_KEY_FILE] = "key",         [HX_KEYS_FILE] = "keys",   [HX_SECRET_KEY_FILE] = "secret_key",
    [HX_PROGRAM_FILE] = "program",
};

const char *hx_file_kind_name(hx_file_kind kind)
{
    return kind_names[kind];
}

hx_file_kind hx_file_kind_for(hx_kind kind)
{
    if (kind == HX_SECRET_KEY)
        return HX_SECRET_KEY_FILE;
    return hx_is_key(kind) ? HX_KEY_FILE : HX_VALUE_FILE;
}

void hx_contents_clear(hx_contents *contents)
{
    for (size_t i = 0; i < contents->count; i++)
        hx_release(contents->values[i]);
    hx_free(contents->values);
    hx_free(contents->items);
    hx_free(contents->materials);
    hx_release(contents->text);
    hx_release(contents->params);
    hx_container_close(&contents->file);
}

hx_status hx_contents_reserve(hx_contents *contents, size_t count)
{
    contents->items = hx_allocate(count, sizeof(hx_item));
    contents->values = hx_allocate(count, sizeof(hx_value *));
    if (!contents->items || !contents->values)
        return hx_failure();
    contents->count = count;
    return HX_OK;
}

static hx_status read_kind(hx_contents *contents)
{
    const hx_container *file = &contents->file;
    for (size_t kind = 1; kind < HX_COUNT(kind_names); kind++)
        if (strcmp(file->kind, kind_names[kind]) == 0)
            contents->kind = (hx_file_kind)kind;
    if (!contents->kind)
        return hx_bad_file(file,
                           "Heliox %s does not know files of kind '%.40s'; use a newer Heliox",
                           hx_version(), file->kind);
    if (contents->kind == HX_PROGRAM_FILE)
        return file->sections.count > 0 ? HX_OK
                                        : hx_bad_file(file, "the Program's text is missing");
    bool is_list = contents->kind == HX_VALUES_FILE || contents->kind == HX_KEYS_FILE;
    if (!is_list && file->sections.count != (contents->kind == HX_PARAMS_FILE ? 0 : 1))
        return hx_bad_file(file, "a %s file cannot hold %zu items", file->kind,
                           file->sections.count);
    return HX_OK;
}

static bool belongs(hx_file_kind file, hx_kind item)
{
    if (file == HX_PROGRAM_FILE || hx_is_array(item))
        return file == HX_PROGRAM_FILE && item != HX_SECRET_KEY;
    if (file == HX_KEYS_FILE)
        return hx_is_evaluation_key(item);
    return hx_file_kind_for(item) == (file == HX_VALUES_FILE ? HX_VALUE_FILE : file);
}

static bool follows_in_inventory(const hx_state *earlier, const hx_state *key)
{
    return key->key_set == earlier->key_set &&
           (key->kind != earlier->kind ? key->kind > earlier->kind : key->step > earlier->step);
}

static hx_status read_item(hx_contents *contents, size_t index)
{
    const hx_container *file = &contents->file;
    hx_item *item = &contents->items[index];
    HX_TRY(hx_read_item(file, contents->params, index, item));
    if (!belongs(contents->kind, item->state.kind))
        return hx_bad_file(file, "a %s file cannot hold a %s", file->kind,
                           hx_kind_name(item->state.kind));
    if (contents->kind == HX_KEYS_FILE && index > 0 &&
        !follows_in_inventory(&item[-1].state, &item->state))
        return hx_bad_file(file, "%s is repeated, out of order, or of another key set",
                           hx_name_item(index).chars);
    return HX_OK;
}

hx_status hx_contents_open(hx_contents *contents, const char *call, const hx_source *source)
{
    HX_TRY(hx_container_open(&contents->file, call, source));
    HX_TRY(read_kind(contents));
    bool has_text = contents->kind == HX_PROGRAM_FILE;
    HX_TRY(hx_contents_reserve(contents, contents->file.sections.count - has_text));
    if (contents->kind != HX_PARAMS_FILE && contents->file.sections.count == 0)
        return HX_OK;
    contents->params = has_text && hx_records_no_params(&contents->file)
                           ? &hx_no_params
                           : hx_read_params_record(&contents->file);
    if (!contents->params)
        return hx_failure();
    for (size_t i = 0; i < contents->count; i++)
        HX_TRY(read_item(contents, i));
    return has_text ? hx_open_program_section(contents) : HX_OK;
}

static hx_status take_words(const void *context, size_t index, size_t offset, void *window,
                            size_t bytes)
{
    const hx_contents *contents = context;
    if (index == contents->count) {
        hx_print(contents->text, "%.*s", (int)bytes, (const char *)window);
        return contents->text->failed ? hx_failure() : HX_OK;
    }
    const hx_item *item = &contents->items[index];
    if (hx_is_array(item->state.kind)) {
        if (contents->values[index])
            memcpy((char *)contents->values[index]->tensor->data + offset, window, bytes);
        return HX_OK;
    }
    uint64_t prime = hx_exceeded_prime(contents->params, &item->state, offset, window, bytes);
    if (prime)
        return hx_bad_file(&contents->file, "%s has a residue out of range for its prime %" PRIu64,
                           hx_name_item(index).chars, prime);
    if (contents->values[index])
        hx_scatter_words(contents->values[index], item, offset, window, bytes);
    return HX_OK;
}

hx_status hx_contents_read_words(const hx_contents *contents)
{
    return hx_container_read(&contents->file, take_words, contents);
}
