/* Nothing is allocated for a size that the file states until the file is known to be that long. */
#include "base/container_layout.h"

#include "base/descriptor.h"
#include "base/json_read.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GET_ANOTHER "; copy or save it again"

static hx_status refuse_reading(const hx_container *file, const char *reason)
{
    hx_container_error(file, HX_ERROR_SYSTEM, "cannot read it: %s", reason);
    return HX_ERROR_SYSTEM;
}

static hx_status open_source(hx_container *file)
{
    file->file_bytes = file->source.size;
    if (!file->source.path)
        return HX_OK;
    if (file->source.may_be_pipe) {
        file->descriptor = hx_open_seekable(file->source.path);
        file->source.path = hx_input_name(file->source.path);
    } else { /* without O_NONBLOCK, opening a pipe would wait for a writer */
        file->descriptor = open(file->source.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    file->has_descriptor = file->descriptor >= 0;
    struct stat status;
    if (!file->has_descriptor || fstat(file->descriptor, &status) != 0)
        return refuse_reading(file, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse_reading(file, "it is not a regular file");
    file->file_bytes = (size_t)status.st_size;
    return HX_OK;
}

/* The range must lie within file_bytes. */
static hx_status read_at(const hx_container *file, size_t offset, void *out, size_t bytes)
{
    offset += file->start;
    if (!file->source.path) {
        memcpy(out, (const char *)file->source.data + offset, bytes);
        return HX_OK;
    }
    ssize_t got = hx_read_at(file->descriptor, offset, out, bytes);
    if (got < 0)
        return refuse_reading(file, strerror(errno));
    return (size_t)got == bytes
               ? HX_OK
               : hx_bad_file(file, "the file was truncated while it was being read");
}

static hx_status read_checksums(const hx_container *file, size_t first, size_t count,
                                hx_digest *out)
{
    return read_at(file, file->header_bytes + file->data_bytes + first * sizeof *out, out,
                   count * sizeof *out);
}

static hx_status parse_header(hx_container *file)
{
    uint64_t length = 0;
    if (file->file_bytes < sizeof length)
        return hx_bad_file(file, "the file is truncated, or not a Heliox file: it has %zu bytes",
                           file->file_bytes);
    HX_TRY(read_at(file, 0, &length, sizeof length));
    if (length > HX_MIN(file->file_bytes - sizeof length, HX_MAX_HEADER_BYTES))
        return hx_bad_file(file,
                           "the file is truncated, or not a Heliox file: it has %zu bytes, and "
                           "claims a header of %" PRIu64,
                           file->file_bytes, length);
    file->header_bytes = sizeof length + length;
    file->prefix = hx_allocate(file->header_bytes, 1);
    if (!file->prefix)
        return hx_failure();
    HX_TRY(read_at(file, 0, file->prefix, file->header_bytes));
    file->header_digest = hx_digest_extend((hx_digest){0}, file->prefix, file->header_bytes);

    file->header = hx_json_read(file->prefix + sizeof length, length);
    if (!file->header && hx_failure() == HX_ERROR_FORMAT)
        return hx_bad_file(file, "the file is damaged, or not a Heliox file: its header %s",
                           hx_error_message());
    return file->header ? HX_OK : hx_failure();
}

const char *hx_container_metadata(const hx_container *file, const char *name)
{
    return json_string_value(json_object_get(json_object_get(file->header, HX_METADATA), name));
}

/* Comes before every other check, since another version may lay out and sum differently. */
static hx_status check_version(hx_container *file)
{
    const char *format = hx_container_metadata(file, "format");
    const char *version = hx_container_metadata(file, "version");
    file->kind = hx_container_metadata(file, "kind");
    if (!format || strcmp(format, HX_FORMAT_NAME) != 0 || !version || !file->kind)
        return hx_bad_file(file,
                           "not a Heliox file: its metadata lack our format, version or kind");
    if (strspn(version, "0123456789") != strlen(version) ||
        strtoull(version, NULL, 10) != HX_FORMAT_VERSION)
        return hx_bad_file(file,
                           "the file has format version %.20s, and Heliox %s reads version %d; "
                           "use a newer Heliox",
                           version, hx_version(), HX_FORMAT_VERSION);
    return HX_OK;
}

/* An entry is right if it is the one that the writer would have made. */
static hx_status check_entry(const hx_container *file, const hx_section *section)
{
    HX_JSON json_t *expected = hx_section_json(section);
    if (!expected)
        return hx_json_exhausted();
    if (!json_equal(expected, json_object_get(file->header, section->name)))
        return hx_bad_file(file,
                           "the header is damaged: tensor '%.40s' should take bytes %zu to "
                           "%zu" GET_ANOTHER,
                           section->name, section->offset, section->offset + section->bytes);
    return HX_OK;
}

static hx_status add_section(hx_container *file, const char *name, const json_t *entry)
{
    hx_extents extents = {.element_bytes =
                              hx_element_bytes(json_string_value(json_object_get(entry, "dtype")))};
    hx_section section;
    if (extents.element_bytes == 0 ||
        !hx_json_read_numbers(json_object_get(entry, "shape"), extents.shape, HX_MAX_SECTION_RANK,
                              &extents.rank) ||
        !hx_place_section(file, &extents, &section))
        return hx_bad_file(
            file,
            "the header is damaged: tensor '%.40s' has an impossible type or shape" GET_ANOTHER,
            name);
    section.name = name;
    HX_TRY(check_entry(file, &section));
    return hx_keep_section(file, &section);
}

static hx_status read_layout(hx_container *file)
{
    const char *name;
    const json_t *entry;
    json_object_foreach(file->header, name, entry) if (strcmp(name, HX_METADATA) != 0 &&
                                                       strcmp(name, HX_CHECKSUMS) != 0)
        HX_TRY(add_section(file, name, entry));
    hx_section checksums = hx_checksum_section(file);
    HX_TRY(check_entry(file, &checksums));
    size_t own = file->header_bytes + file->data_bytes + checksums.bytes;
    const char *following = hx_container_metadata(file, HX_FOLLOWING);
    file->following = following ? HX_MIN(strtoull(following, NULL, 10), SIZE_MAX / 2) : 0;
    size_t expected = own + file->following;
    if (file->start > 0 ? file->file_bytes < expected : file->file_bytes != expected)
        return hx_bad_file(
            file, "the file is %s: it has %zu bytes, and should have %zu" GET_ANOTHER,
            file->file_bytes < expected ? "truncated" : "too long", file->file_bytes, expected);
    file->file_bytes = own;
    return HX_OK;
}

static hx_status read_header(hx_container *file)
{
    HX_TRY(parse_header(file));
    HX_TRY(check_version(file));
    HX_TRY(read_layout(file));
    hx_digest stored;
    HX_TRY(read_checksums(file, 0, 1, &stored));
    if (memcmp(&stored, &file->header_digest, sizeof stored) != 0)
        return hx_bad_file(file, "the header is damaged: it fails its checksum" GET_ANOTHER);
    return HX_OK;
}

hx_status hx_container_open(hx_container *file, const char *call, const hx_source *source)
{
    file->call = call;
    file->source = *source;
    if (!source->path && !source->data)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the path or the data is NULL", call);
    HX_TRY(open_source(file));
    return read_header(file);
}

hx_status hx_container_open_next(hx_container *file, const hx_container *first, size_t offset)
{
    *file = (hx_container){.call = first->call,
                           .source = first->source,
                           .descriptor = first->descriptor,
                           .start = first->file_bytes + offset,
                           .file_bytes = first->following - offset};
    return read_header(file);
}

typedef struct reading {
    hx_transfer *take;
    const void *context;
} reading;

/* A section of one chunk keeps only one thread busy, so from this many on they go side by side. */
#define MANY_SECTIONS 32
#define SECTIONS_BETWEEN_POLLS 256

static hx_status read_window(const hx_container *file, const hx_file_window *window,
                             const void *context)
{
    const reading *job = context;
    const hx_section *section = &file->sections.items[window->section];
    size_t start = file->header_bytes + section->offset + window->offset;
    hx_digest stored[HX_WINDOW_BYTES / HX_CHUNK_BYTES];
    hx_digest found[HX_COUNT(stored)];
    HX_TRY(read_at(file, start, window->data, window->bytes));
    HX_TRY(read_checksums(file, window->first_checksum, window->chunks, stored));
    hx_digest_window(file, window, found);
    for (size_t i = 0; i < window->chunks; i++)
        if (memcmp(&stored[i], &found[i], sizeof *found) != 0)
            return hx_bad_file(
                file, "the file is damaged: the chunk at byte %zu fails its checksum" GET_ANOTHER,
                file->start + start + i * HX_CHUNK_BYTES);
    return job->take(job->context, window->section, window->offset, window->data, window->bytes);
}

static hx_status poll_and_read(const hx_container *file, const hx_file_window *window,
                               const void *job)
{
    HX_TRY(hx_poll_interrupt());
    return read_window(file, window, job);
}

typedef struct short_reading {
    const hx_container *file;
    const reading *job;
    size_t first;
    char *chunks; /* one for each worker */
    bool *done;   /* by section */
} short_reading;

/* One that fails is left for the caller's thread, which then reports the first fault. */
static void read_short_section(void *context, size_t index, unsigned worker)
{
    const short_reading *all = context;
    index += all->first;
    const hx_section *section = &all->file->sections.items[index];
    if (section->bytes == 0 || section->bytes > HX_CHUNK_BYTES)
        return;
    hx_file_window window = {.section = index,
                             .bytes = section->bytes,
                             .first_checksum = section->first_checksum,
                             .chunks = 1,
                             .data = all->chunks + worker * HX_CHUNK_BYTES};
    hx_saved_error before = hx_error_save();
    all->done[index] = read_window(all->file, &window, all->job) == HX_OK;
    hx_error_restore(&before);
}

static hx_status read_short_sections(short_reading all)
{
    unsigned workers = hx_threads();
    HX_LOCAL char *chunks = hx_allocate(workers, HX_CHUNK_BYTES);
    if (!chunks)
        return hx_failure();
    all.chunks = chunks;
    size_t count = all.file->sections.count;
    hx_status status = HX_OK;
    for (; status == HX_OK && all.first < count; all.first += SECTIONS_BETWEEN_POLLS) {
        hx_parallel_for(HX_MIN(count - all.first, SECTIONS_BETWEEN_POLLS), workers,
                        read_short_section, &all);
        status = hx_poll_interrupt();
    }
    hx_wipe(chunks, workers * HX_CHUNK_BYTES);
    return status;
}

hx_status hx_container_read(const hx_container *file, hx_transfer *take, const void *context)
{
    const reading job = {take, context};
    if (file->sections.count < MANY_SECTIONS)
        return hx_visit_windows(file, NULL, poll_and_read, &job);
    HX_LOCAL bool *done = hx_allocate(file->sections.count, sizeof *done);
    if (!done)
        return hx_failure();
    HX_TRY(read_short_sections((short_reading){file, &job, .done = done}));
    return hx_visit_windows(file, done, poll_and_read, &job);
}
