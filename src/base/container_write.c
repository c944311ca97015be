#include "base/container_layout.h"

#include <stdio.h>
#include <string.h>

#define HEADER_ALIGNMENT 64

hx_status hx_container_begin(hx_container *file, const char *call, const char *kind)
{
    file->call = call;
    file->kind = kind;
    file->header = json_pack("{s{ss ss so}}", HX_METADATA, "format", HX_FORMAT_NAME, "kind", kind,
                             "version", json_sprintf("%d", HX_FORMAT_VERSION));
    return file->header ? HX_OK : hx_json_exhausted();
}

bool hx_container_starts_as(const void *start, size_t bytes, const char *kind)
{
    char member[HX_KIND_BYTES];
    (void)snprintf(member, sizeof member, "\"kind\":\"%s\"", kind);
    return memmem(start, bytes, member, strlen(member)) != NULL;
}

hx_status hx_container_add_record(hx_container *file, const char *name, json_t *record)
{
    HX_LOCAL char *text = hx_json_text(record, JSON_COMPACT);
    json_decref(record);
    json_t *metadata = json_object_get(file->header, HX_METADATA);
    return json_object_set_new(metadata, name, json_string(text)) == 0 ? HX_OK
                                                                       : hx_json_exhausted();
}

hx_status hx_container_add_section(hx_container *file, const char *name, const hx_extents *extents)
{
    hx_section section;
    if (!hx_place_section(file, extents, &section))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: %s is larger than any file", file->call, name);
    if (json_object_set_new(file->header, name, hx_section_json(&section)) != 0)
        return hx_json_exhausted();
    section.name = json_object_iter_key(json_object_iter_at(file->header, name));
    return hx_keep_section(file, &section);
}

hx_status hx_container_add_following(hx_container *file, size_t bytes)
{
    json_t *metadata = json_object_get(file->header, HX_METADATA);
    return json_object_set_new(metadata, HX_FOLLOWING, json_sprintf("%020zu", bytes)) == 0
               ? HX_OK
               : hx_json_exhausted();
}

hx_status hx_container_seal(hx_container *file)
{
    hx_section checksums = hx_checksum_section(file);
    if (json_object_set_new(file->header, checksums.name, hx_section_json(&checksums)) != 0)
        return hx_json_exhausted();
    HX_LOCAL char *text = hx_json_text(file->header, JSON_COMPACT);
    if (!text)
        return hx_failure();
    size_t text_bytes = strlen(text);
    file->header_bytes =
        hx_divide_up(HX_LENGTH_BYTES + text_bytes, HEADER_ALIGNMENT) * HEADER_ALIGNMENT;
    uint64_t length = file->header_bytes - HX_LENGTH_BYTES;
    if (length > HX_MAX_HEADER_BYTES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: %zu items need a header of more than %zu bytes; put them in a batch, "
                       "or in several files",
                       file->call, file->sections.count, HX_MAX_HEADER_BYTES);
    file->prefix = hx_allocate(file->header_bytes, 1);
    if (!file->prefix)
        return hx_failure();
    memset(file->prefix, ' ', file->header_bytes);
    memcpy(file->prefix, &length, sizeof length);
    memcpy(file->prefix + sizeof length, text, text_bytes);
    file->header_digest = hx_digest_extend((hx_digest){0}, file->prefix, file->header_bytes);
    file->file_bytes = file->header_bytes + file->data_bytes + checksums.bytes;
    return HX_OK;
}

typedef struct writing {
    hx_transfer *fill;
    const void *fill_context;
    hx_sink *sink;
    void *sink_context;
    hx_digest *checksums;
} writing;

static hx_status write_window(const hx_container *file, const hx_file_window *window,
                              const void *context)
{
    const writing *job = context;
    HX_TRY(
        job->fill(job->fill_context, window->section, window->offset, window->data, window->bytes));
    hx_digest_window(file, window, &job->checksums[window->first_checksum]);
    return job->sink(job->sink_context, window->data, window->bytes);
}

hx_status hx_container_write(const hx_container *file, hx_transfer *fill, const void *fill_context,
                             hx_sink *sink, void *sink_context)
{
    size_t checksum_bytes = hx_checksum_section(file).bytes;
    HX_LOCAL hx_digest *checksums = hx_allocate(checksum_bytes, 1);
    if (!checksums)
        return hx_failure();
    checksums[0] = file->header_digest;
    HX_TRY(sink(sink_context, file->prefix, file->header_bytes));
    HX_TRY(hx_visit_windows(file, NULL, write_window,
                            &(writing){fill, fill_context, sink, sink_context, checksums}));
    return sink(sink_context, checksums, checksum_bytes);
}
