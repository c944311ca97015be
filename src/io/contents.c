#include "io/contents.h"

#include "io/array.h"
#include "io/params_record.h"
#include "io/program_file.h"
#include "io/words.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[] = {
    [HX_PARAMS_FILE] = "params",   [HX_VALUE_FILE] = "value",   [HX_VALUES_FILE] = "values",
    [HX_KEY_FILE] = "key",         [HX_KEYS_FILE] = "keys",     [HX_SECRET_KEY_FILE] = "secret_key",
    [HX_PROGRAM_FILE] = "program", [HX_CLIENT_FILE] = "client", [HX_PLAN_FILE] = "plan",
    [HX_CHUNK_FILE] = "chunk",     [HX_STREAM_FILE] = "stream",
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
    hx_labels_clear(&contents->labels);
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

hx_file_kind hx_public_kind(const hx_contents *contents)
{
    return hx_holds_keys(contents->kind) && contents->labels.has_contract ? HX_CLIENT_KEY_FILE
                                                                          : contents->kind;
}

static const char *phrase_of(const hx_contents *contents)
{
    static const char *const phrases[] = {[HX_PARAMS_FILE] = "a parameter set",
                                          [HX_VALUE_FILE] = "a value",
                                          [HX_VALUES_FILE] = "a list of values",
                                          [HX_KEY_FILE] = "a public key",
                                          [HX_KEYS_FILE] = "evaluation keys",
                                          [HX_SECRET_KEY_FILE] = "a secret key",
                                          [HX_PROGRAM_FILE] = "a Program",
                                          [HX_CLIENT_FILE] = "a client's contract",
                                          [HX_PLAN_FILE] = "a plan",
                                          [HX_CHUNK_FILE] = "a single chunk",
                                          [HX_STREAM_FILE] = "encrypted inputs"};
    if (hx_holds_keys(contents->kind) && !contents->labels.has_contract)
        return "keys of no contract";
    return contents->labels.stream.is_output ? "encrypted outputs" : phrases[contents->kind];
}

hx_status hx_refuse_contents(const hx_contents *contents, const char *wanted)
{
    return hx_bad_file(&contents->file, "the file holds %s, not %s", phrase_of(contents), wanted);
}

static bool has_text(hx_file_kind kind)
{
    return kind == HX_PROGRAM_FILE || kind == HX_PLAN_FILE;
}

static bool is_list(hx_file_kind kind)
{
    return kind == HX_VALUES_FILE || kind == HX_KEYS_FILE || kind == HX_CHUNK_FILE;
}

static hx_status read_kind(hx_contents *contents)
{
    const hx_container *file = &contents->file;
    for (size_t kind = 1; kind < HX_COUNT(kind_names); kind++)
        if (kind_names[kind] && strcmp(file->kind, kind_names[kind]) == 0)
            contents->kind = (hx_file_kind)kind;
    if (!contents->kind)
        return hx_bad_file(file,
                           "Heliox %s does not know files of kind '%.40s'; use a newer Heliox",
                           hx_version(), file->kind);
    if (file->following > 0 && contents->kind != HX_STREAM_FILE)
        return hx_bad_file(file, "the file is too long: nothing may follow a %s", file->kind);
    if (has_text(contents->kind))
        return file->sections.count > 0 ? HX_OK
                                        : hx_bad_file(file, "the Program's text is missing");
    bool has_item = contents->kind == HX_VALUE_FILE || hx_holds_keys(contents->kind);
    if (!is_list(contents->kind) && file->sections.count != has_item)
        return hx_bad_file(file, "a %s file cannot hold %zu items", file->kind,
                           file->sections.count);
    return HX_OK;
}

static bool belongs(hx_file_kind file, hx_kind item)
{
    if (has_text(file) || hx_is_array(item))
        return has_text(file) && (file == HX_PLAN_FILE ? !hx_is_key(item) : item != HX_SECRET_KEY);
    if (file == HX_KEYS_FILE)
        return hx_is_evaluation_key(item);
    return hx_file_kind_for(item) == (is_list(file) ? HX_VALUE_FILE : file);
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

static hx_status read_params(hx_contents *contents)
{
    const hx_container *file = &contents->file;
    if (contents->params || (is_list(contents->kind) && contents->count == 0))
        return HX_OK;
    contents->params = hx_read_params_record(file, contents->kind == HX_PROGRAM_FILE);
    return contents->params ? HX_OK : hx_failure();
}

static hx_status read_header(hx_contents *contents)
{
    HX_TRY(read_kind(contents));
    HX_TRY(hx_contents_reserve(contents, contents->file.sections.count - has_text(contents->kind)));
    HX_TRY(read_params(contents));
    for (size_t i = 0; i < contents->count; i++)
        HX_TRY(read_item(contents, i));
    HX_TRY(hx_read_labels(&contents->file, contents->kind, contents->params, &contents->labels));
    return has_text(contents->kind) ? hx_open_program_section(contents) : HX_OK;
}

hx_status hx_contents_open(hx_contents *contents, const char *call, const hx_source *source)
{
    HX_TRY(hx_container_open(&contents->file, call, source));
    return read_header(contents);
}

hx_status hx_contents_open_next(hx_contents *contents, const hx_contents *head, size_t offset)
{
    HX_TRY(hx_container_open_next(&contents->file, &head->file, offset));
    const char *own = hx_container_metadata(&contents->file, HX_PARAMS_RECORD);
    if (own && strcmp(own, hx_container_metadata(&head->file, HX_PARAMS_RECORD)) != 0)
        return hx_bad_file(&head->file, "a chunk has other parameters than its stream");
    contents->params = own ? hx_retain(head->params) : NULL;
    return read_header(contents);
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
