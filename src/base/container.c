#include "base/container_layout.h"

#include "base/random.h"
#include "base/secrets.h"
#include "base/threads.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_DATA_BYTES ((size_t)1 << 62)

static const char *const dtypes[] = {[1] = "U8", [4] = "U32", [8] = "U64"};

void hx_container_close(hx_container *file)
{
    json_decref(file->header);
    hx_free(file->sections.items);
    hx_free(file->prefix);
    if (file->has_descriptor)
        close(file->descriptor);
}

void hx_container_error(const hx_container *file, hx_status code, const char *format, ...)
{
    char detail[HX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    for (char *c = detail; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    const char *path = file->source.path;
    hx_set_error(code, "%s: %s%s%s", file->call, path ? path : "", path ? ": " : "", detail);
}

void hx_blame_file(const hx_container *file)
{
    if (!hx_was_cut_short())
        hx_container_error(file, HX_ERROR_FORMAT, "%s", hx_error_message());
}

/* ---- Sections ---- */

size_t hx_element_bytes(const char *dtype)
{
    for (size_t bytes = 1; dtype && bytes < HX_COUNT(dtypes); bytes++)
        if (dtypes[bytes] && strcmp(dtypes[bytes], dtype) == 0)
            return bytes;
    return 0;
}

bool hx_place_section(const hx_container *file, const hx_extents *extents, hx_section *section)
{
    *section = (hx_section){.extents = *extents,
                            .offset = file->data_bytes,
                            .bytes = extents->element_bytes,
                            .first_checksum = 1 + file->chunks};
    for (size_t axis = 0; axis < extents->rank; axis++)
        if (__builtin_mul_overflow(section->bytes, extents->shape[axis], &section->bytes))
            return false;
    return section->bytes <= MAX_DATA_BYTES - file->data_bytes;
}

hx_status hx_keep_section(hx_container *file, const hx_section *section)
{
    file->data_bytes += section->bytes;
    file->chunks += hx_divide_up(section->bytes, HX_CHUNK_BYTES);
    return hx_append(&file->sections, *section) ? HX_OK : hx_failure();
}

hx_section hx_checksum_section(const hx_container *file)
{
    size_t count = 1 + file->chunks;
    return (hx_section){.name = HX_CHECKSUMS,
                        .extents = {1, 2, {count, sizeof(hx_digest)}},
                        .offset = file->data_bytes,
                        .bytes = count * sizeof(hx_digest)};
}

json_t *hx_section_json(const hx_section *section)
{
    const hx_extents *extents = &section->extents;
    const size_t offsets[] = {section->offset, section->offset + section->bytes};
    return json_pack("{ss so so}", "dtype", dtypes[extents->element_bytes], "shape",
                     hx_json_numbers(extents->shape, extents->rank), "data_offsets",
                     hx_json_numbers(offsets, HX_COUNT(offsets)));
}

/* ---- Windows ---- */

static hx_status visit_section(const hx_container *file, hx_file_window window,
                               hx_file_window_visitor *visit, const void *context)
{
    const hx_section *section = &file->sections.items[window.section];
    for (; window.offset < section->bytes; window.offset += HX_WINDOW_BYTES) {
        window.bytes = HX_MIN(section->bytes - window.offset, HX_WINDOW_BYTES);
        window.first_checksum = section->first_checksum + window.offset / HX_CHUNK_BYTES;
        window.chunks = hx_divide_up(window.bytes, HX_CHUNK_BYTES);
        HX_TRY(visit(file, &window, context));
    }
    return HX_OK;
}

hx_status hx_visit_windows(const hx_container *file, const bool *skipped,
                           hx_file_window_visitor *visit, const void *context)
{
    HX_SECRET_SCOPE(true); /* it may be a secret key, of which hashing leaves a block behind */
    size_t room = HX_MIN(file->data_bytes, HX_WINDOW_BYTES);
    HX_LOCAL void *data = hx_allocate(room, 1);
    if (!data)
        return hx_failure();
    hx_status status = HX_OK;
    for (size_t i = 0; status == HX_OK && i < file->sections.count; i++)
        if (!skipped || !skipped[i])
            status =
                visit_section(file, (hx_file_window){.section = i, .data = data}, visit, context);
    hx_wipe(data, room);
    return status;
}

typedef struct digesting {
    const hx_container *file;
    const hx_file_window *window;
    hx_digest *digests;
} digesting;

/* The header and the position go in first, so a chunk is valid in one place only. */
static void digest_chunk(void *context, size_t chunk, unsigned worker)
{
    (void)worker;
    const digesting *job = context;
    uint64_t position = job->window->first_checksum + chunk;
    hx_digest place = hx_digest_extend(job->file->header_digest, &position, sizeof position);
    size_t start = chunk * HX_CHUNK_BYTES;
    job->digests[chunk] = hx_digest_extend(place, (const char *)job->window->data + start,
                                           HX_MIN(job->window->bytes - start, HX_CHUNK_BYTES));
}

void hx_digest_window(const hx_container *file, const hx_file_window *window, hx_digest *digests)
{
    digesting job = {file, window, digests};
    hx_parallel_for(window->chunks, hx_threads(), digest_chunk, &job);
}
