#include "fuzz/outline.h"

#include "base/json.h"
#include "io/forgery.h"
#include "semantic/contract.h"

/* Of a file. Larger items keep their shapes and lose their bytes, as in a file that is cut short.
 */
#define MAX_DATA_BYTES ((size_t)1 << 19)
#define MAX_PATTERN_BYTES 64
#define MAX_FILES 16

/* ---- From a file ---- */

static size_t print_outline(hx_text *text, const char *file)
{
    uint64_t length;
    memcpy(&length, file, sizeof length);
    HX_JSON json_t *header = json_loadb(file + sizeof length, length, 0, NULL);
    const char *data = file + sizeof length + length, *name;
    const json_t *record, *program = json_object_get(header, "program");
    promise(header);
    json_object_foreach(json_object_get(header, "__metadata__"), name, record)
    {
        if (strcmp(name, "following") != 0)
            hx_print(text, "%s %s\n", name, json_string_value(record));
    }
    if (json_object_get(header, "item.0"))
        hx_print(text, "words 00000000\n");
    if (program)
        hx_print(text, "text\n%.*s", (int)(offset_of(program, 1) - offset_of(program, 0)),
                 data + offset_of(program, 0));
    return sizeof length + length + offset_of(json_object_get(header, "checksums"), 1);
}

static void add_outline(input_list *list, input file)
{
    HX_AUTO hx_text *text = hx_text_create();
    for (size_t at = 0; at < file.size;) {
        hx_print(text, "%s", at > 0 ? "next\n" : "");
        at += print_outline(text, file.bytes + at);
    }
    add_text(list, hx_text_so_far(text));
}

void add_outline_of(input_list *list, const void *object)
{
    HX_AUTO hx_bytes *bytes = saved(object);
    add_outline(list, (input){CONTENTS(bytes)});
}

void add_outlines_of_files(input_list *list, const char *pattern)
{
    HX_CLEANUP(clear_inputs) input_list files = {0};
    add_files(&files, pattern);
    for (size_t i = 0; i < files.count; i++)
        add_outline(list, files.items[i]);
}

/* ---- To a file ---- */

typedef struct draft {
    json_t *header, *metadata, *replacements;
    size_t data_bytes, chunks;
    unsigned char pattern[MAX_PATTERN_BYTES];
    size_t pattern_bytes;
    input text, next; /* each has NULL if there is none */
} draft;

static bool is_word(input word, const char *text)
{
    return word.size == strlen(text) && memcmp(word.bytes, text, word.size) == 0;
}

/* What comes before the separator, which leaves `rest` too. */
static input cut(input *rest, char separator)
{
    const char *end = memchr(rest->bytes, separator, rest->size);
    input part = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size};
    *rest = (input){rest->bytes + part.size + !!end, rest->size - part.size - !!end};
    return part;
}

static void read_lines(draft *d, input rest)
{
    while (rest.size > 0) {
        input value = cut(&rest, '\n'), name = cut(&value, ' ');
        if (is_word(name, "text") || is_word(name, "next")) {
            *(is_word(name, "text") ? &d->text : &d->next) = rest;
            return;
        }
        if (is_word(name, "words")) {
            (void)sodium_hex2bin(d->pattern, sizeof d->pattern, value.bytes, value.size, NULL,
                                 &d->pattern_bytes, &(const char *){NULL});
        } else if (is_word(name, "header")) {
            json_decref(d->replacements);
            d->replacements = json_loadb(value.bytes, value.size, 0, NULL);
        } else {
            (void)json_object_setn_new(d->metadata, name.bytes, name.size,
                                       json_stringn(value.bytes, value.size));
        }
    }
}

static json_t *record_in(const draft *d, const char *name)
{
    const char *text = json_string_value(json_object_get(d->metadata, name));
    return text ? json_loads(text, 0, NULL) : NULL;
}

static json_int_t number_in(const json_t *record, const char *field)
{
    return json_integer_value(json_object_get(record, field));
}

static input word_in(const json_t *record, const char *field)
{
    const json_t *word = json_object_get(record, field);
    return (input){json_string_value(word), json_string_length(word)};
}

static json_t *shape_of(const json_t *params, const json_t *item)
{
    json_int_t rows = (json_int_t)json_array_size(json_object_get(item, "primes"));
    if (is_word(word_in(item, "kind"), "table"))
        return json_pack("[III]", rows, number_in(item, "columns"), (json_int_t)8);
    json_t *shape = json_array();
    if (is_word(word_in(item, "kind"), "tensor")) {
        input dtype = word_in(item, "dtype");
        bool is_narrow = is_word(dtype, "float32") || is_word(dtype, "uint32");
        (void)json_array_extend(shape, json_object_get(item, "shape"));
        hx_json_append(&shape, json_integer(is_word(dtype, "complex128") ? 16 : is_narrow ? 4 : 8));
        return shape;
    }
    json_int_t n = 1LL << (number_in(params, "log_n") & 31);
    (void)json_array_extend(shape, json_object_get(item, "batch"));
    hx_json_append(&shape, json_integer(number_in(item, "components") /
                                        (json_object_get(item, "seed") ? 2 : 1)));
    hx_json_append(&shape, json_integer(rows));
    hx_json_append(&shape, json_integer(n >> (number_in(item, "log_gap") & 31)));
    return shape;
}

/* Takes the shape. */
static void add_tensor(draft *d, const char *name, size_t element_bytes, json_t *shape, size_t room)
{
    size_t bytes = element_bytes;
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        bytes *= (size_t)json_integer_value(json_array_get(shape, axis));
    bytes = bytes <= room ? bytes : 0;
    size_t end = d->data_bytes + bytes;
    const char *dtype = element_bytes == 1 ? "U8" : element_bytes == 4 ? "U32" : "U64";
    json_t *entry = json_pack("{ss so s[II]}", "dtype", dtype, "shape", shape, "data_offsets",
                              (json_int_t)d->data_bytes, (json_int_t)end);
    promise(json_object_set_new(d->header, name, entry) == 0);
    d->data_bytes = end;
    d->chunks += hx_divide_up(bytes, CHUNK_BYTES);
}

static void add_items(draft *d)
{
    HX_JSON json_t *params = record_in(d, "params");
    for (size_t i = 0;; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "item.%zu", i);
        HX_JSON json_t *item = record_in(d, name);
        if (!item)
            return;
        size_t word_bytes = number_in(params, "word_bits") == 64 ? 8 : 4;
        add_tensor(d, name, json_object_get(item, "batch") ? word_bytes : 1, shape_of(params, item),
                   MAX_DATA_BYTES - d->data_bytes);
    }
}

/* The sums are of the layout before any replacement, under the header after it. */
static forgery sealed(draft *d)
{
    add_items(d);
    size_t item_bytes = d->data_bytes;
    if (d->text.bytes)
        add_tensor(d, "program", 1, json_pack("[I]", (json_int_t)d->text.size), SIZE_MAX);
    add_tensor(d, "checksums", 1, json_pack("[Ii]", (json_int_t)d->chunks + 1, DIGEST_BYTES),
               SIZE_MAX);
    forgery f = {.header = json_deep_copy(d->header), .size = d->data_bytes};
    f.data = f.bytes = hx_allocate(f.size, 1);
    promise(f.bytes);
    if (!sodium_is_zero(d->pattern, d->pattern_bytes))
        for (size_t at = 0; at < item_bytes; at += d->pattern_bytes)
            memcpy(f.data + at, d->pattern, HX_MIN(d->pattern_bytes, item_bytes - at));
    if (d->text.bytes)
        memcpy(f.data + item_bytes, d->text.bytes, d->text.size);
    (void)json_object_update_recursive(f.header, d->replacements);
    put_header(&f);
    json_decref(f.header);
    f.header = json_incref(d->header);
    sum_up(&f);
    return f;
}

/* The linker sends the library's calls here. Working the digest out would take the parameters' id,
 * and so most of a load. */
static char latest_digest[2 * DIGEST_BYTES + 1];

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
hx_client *__real_hx_client_create(const hx_contract *contract);
hx_client *__wrap_hx_client_create(const hx_contract *contract);

hx_client *__wrap_hx_client_create(const hx_contract *contract)
{
    hx_client *client = __real_hx_client_create(contract);
    if (client)
        memcpy(latest_digest, client->digest_text, sizeof latest_digest);
    return client;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void mend_digest(draft *d)
{
    HX_JSON json_t *contract = record_in(d, "contract");
    if (!contract)
        return;
    draft client = {.header = json_pack("{s{ss ss ss sO* sO}}", "__metadata__", "format", "heliox",
                                        "kind", "client", "version", "1", "params",
                                        json_object_get(d->metadata, "params"), "contract",
                                        json_object_get(d->metadata, "contract"))};
    FORGERY f = sealed(&client);
    json_decref(client.header);
    latest_digest[0] = '\0';
    hx_release(load_forgery(&f));
    hx_error_clear();
    if (latest_digest[0] && json_object_get(contract, "digest")) {
        promise(json_object_set_new(contract, "digest", json_string(latest_digest)) == 0);
        HX_LOCAL char *text = hx_json_text(contract, JSON_COMPACT);
        promise(json_object_set_new(d->metadata, "contract", json_string(text)) == 0);
    }
}

static input files_of(input outline, size_t place)
{
    draft d = {.header = json_pack("{s{}}", "__metadata__")};
    d.metadata = json_object_get(d.header, "__metadata__");
    read_lines(&d, outline);
    mend_digest(&d);
    input rest = d.next.bytes && place < MAX_FILES ? files_of(d.next, place + 1) : (input){0};
    if (rest.bytes && place == 0 && !json_object_get(d.metadata, "following"))
        (void)json_object_set_new(d.metadata, "following", json_sprintf("%020zu", rest.size));
    FORGERY f = sealed(&d);
    json_decref(d.header);
    json_decref(d.replacements);
    char *bytes = hx_allocate(f.size + rest.size, 1);
    promise(bytes);
    memcpy(bytes, f.bytes, f.size);
    if (rest.bytes)
        memcpy(bytes + f.size, rest.bytes, rest.size);
    hx_free(rest.bytes);
    return (input){bytes, f.size + rest.size};
}

input file_of(input outline)
{
    if (outline.size > 0 && outline.bytes[0] == '\0')
        return (input){hx_duplicate(outline.bytes + 1, outline.size - 1, 1), outline.size - 1};
    return files_of(outline, 0);
}
