/* Takes a file apart and puts it together again with valid checksums. It follows docs/formats.md,
 * and uses none of the library's code for files. */
#ifndef TESTS_IO_FORGERY_H
#define TESTS_IO_FORGERY_H

#include "io/files.h"

#include <jansson.h>
#include <sodium.h>

enum {
    CHUNK_BYTES = 262144,
    DIGEST_BYTES = 32
};

typedef struct forgery {
    json_t *header;
    unsigned char *bytes;
    size_t size;
    unsigned char *data; /* what follows the header */
} forgery;

#define FORGERY HX_CLEANUP(free_forgery) forgery

static inline void free_forgery(forgery *f)
{
    json_decref(f->header);
    hx_free(f->bytes);
}

static inline forgery forgery_of(const void *object)
{
    HX_AUTO hx_bytes *original = saved(object);
    forgery f = {.bytes = hx_duplicate(CONTENTS(original), 1), .size = hx_bytes_size(original)};
    uint64_t length;
    memcpy(&length, f.bytes, sizeof length);
    f.header = json_loadb((char *)f.bytes + 8, length, 0, NULL);
    f.data = f.bytes + 8 + length;
    assert_made(f.header);
    return f;
}

static inline json_t *metadata_of(const forgery *f)
{
    return json_object_get(f->header, "__metadata__");
}

/* `value` is JSON, or NULL to remove the field. */
static inline void set_member(json_t *object, const char *field, const char *value)
{
    assert_int_equal(
        value ? json_object_set_new(object, field, json_loads(value, JSON_DECODE_ANY, NULL))
              : json_object_del(object, field),
        0);
}

static inline json_t *record_of(const forgery *f, const char *name)
{
    return json_loads(json_string_value(json_object_get(metadata_of(f), name)), 0, NULL);
}

/* Takes the record. */
static inline void set_record(forgery *f, const char *name, json_t *record)
{
    HX_LOCAL char *text = json_dumps(record, JSON_COMPACT);
    assert_int_equal(json_object_set_new(metadata_of(f), name, json_string(text)), 0);
    json_decref(record);
}

static inline void set_field(forgery *f, const char *name, const char *field, const char *value)
{
    json_t *record = record_of(f, name);
    set_member(record, field, value);
    set_record(f, name, record);
}

static inline size_t offset_of(const json_t *tensor, size_t which)
{
    return (size_t)json_integer_value(
        json_array_get(json_object_get(tensor, "data_offsets"), which));
}

static inline void chain(unsigned char *out, const unsigned char *earlier, const void *data,
                         size_t bytes)
{
    crypto_generichash_blake2b_state state;
    crypto_generichash_blake2b_init(&state, NULL, 0, DIGEST_BYTES);
    crypto_generichash_blake2b_update(&state, earlier, DIGEST_BYTES);
    crypto_generichash_blake2b_update(&state, data, bytes);
    crypto_generichash_blake2b_final(&state, out, DIGEST_BYTES);
}

/* The tensors' offsets must be the original ones. */
static inline void sum_up(forgery *f)
{
    const unsigned char zeros[DIGEST_BYTES] = {0};
    unsigned char *sums = f->data + offset_of(json_object_get(f->header, "checksums"), 0);
    chain(sums, zeros, f->bytes, (size_t)(f->data - f->bytes));
    uint64_t index = 1;
    const char *name;
    const json_t *tensor;
    json_object_foreach(f->header, name, tensor)
    {
        size_t end = strcmp(name, "checksums") == 0 ? 0 : offset_of(tensor, 1);
        for (size_t at = offset_of(tensor, 0); at < end; at += CHUNK_BYTES, index++) {
            unsigned char place[DIGEST_BYTES];
            chain(place, sums, &index, sizeof index);
            chain(sums + index * DIGEST_BYTES, place, f->data + at, HX_MIN(end - at, CHUNK_BYTES));
        }
    }
}

static inline void put_header(forgery *f)
{
    HX_LOCAL char *text = json_dumps(f->header, JSON_COMPACT);
    uint64_t length = strlen(text);
    size_t data_bytes = f->size - (size_t)(f->data - f->bytes);
    HX_LOCAL unsigned char *old = f->bytes;
    f->size = 8 + length + data_bytes;
    f->bytes = hx_allocate(f->size, 1);
    memcpy(f->bytes, &length, 8);
    memcpy(f->bytes + 8, text, length);
    f->data = memcpy(f->bytes + 8 + length, f->data, data_bytes);
}

static inline void reseal(forgery *f)
{
    put_header(f);
    sum_up(f);
}

static inline void *load_forgery(const forgery *f)
{
    hx_file_kind kind;
    return hx_load_from_memory(f->bytes, f->size, &kind, LOAD);
}

#endif
