/* Stream files whose chunks are all in memory at once. */
#include "base/progress.h"
#include "io/stream/chunks.h"
#include "semantic/client/checks.h"

#include <heliox/stream.h>
#include <string.h>

struct hx_chunks {
    hx_object object;
    HX_ARRAY(hx_chunk *) list;
};

static void destroy_chunks(void *object)
{
    hx_chunks *chunks = object;
    for (size_t i = 0; i < chunks->list.count; i++)
        hx_release(chunks->list.items[i]);
    hx_free(chunks->list.items);
}

static const hx_class chunks_class = {.name = "hx_chunks", .destroy = destroy_chunks};

/* Marks each port that has a chunk. */
static hx_status choose_ports(const char *call, const hx_client *client,
                              const hx_chunk *const *chunks, size_t count, bool *chosen)
{
    bool is_output = chunks[0]->label.is_output;
    const hx_port *ports = is_output ? client->contract.outputs : client->contract.inputs;
    for (size_t i = 0, rows = 0; i < count; i++) {
        const hx_port *port = hx_port_of_chunk(call, client, chunks[i], is_output);
        if (!port)
            return hx_failure();
        if (port->has_rows && rows > 0 && chunks[i]->label.rows != rows)
            return hx_fail(HX_ERROR_ARGUMENT, "%s: \"%s\" has %zu rows, and a table before it %zu",
                           call, port->name, chunks[i]->label.rows, rows);
        rows = HX_MAX(rows, chunks[i]->label.rows);
        chosen[port - ports] = true;
    }
    return HX_OK;
}

static bool is_in_order(const hx_stream_label *stream, const hx_chunk *const *chunks, size_t count)
{
    size_t once = stream->once_count, each = stream->per_sample_count;
    if (each > 0 ? (count - once) % each != 0 : count != once)
        return false;
    for (size_t i = 0; i < count; i++) {
        const hx_chunk_label *label = &chunks[i]->label;
        if (strcmp(label->name,
                   i < once ? stream->once[i] : stream->per_sample[(i - once) % each]) != 0)
            return false;
        size_t samples = i + each < count ? stream->lanes : chunks[count - 1]->label.samples;
        if (i >= once && label->samples != samples)
            return false;
    }
    return true;
}

hx_status hx_save_chunks(const hx_client *client, const hx_chunk *const *chunks, size_t count,
                         hx_file_draft *out)
{
    const char *call = "save_chunks";
    if (!hx_check(call, client, &hx_client_class) ||
        !hx_check_pointer(call, "the list of chunks", chunks) ||
        (count > 0 && !hx_check(call, chunks[0], &hx_chunk_class)))
        return hx_failure();
    if (count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: there is no chunk to save", call);
    const hx_contract *contract = &client->contract;
    bool is_output = chunks[0]->label.is_output;
    HX_LOCAL bool *chosen =
        hx_allocate(contract->input_count + contract->output_count, sizeof(bool));
    HX_TRY(chosen ? choose_ports(call, client, chunks, count, chosen) : hx_failure());

    HX_CLEANUP(hx_chunk_writer_clear) hx_chunk_writer writer = {0};
    HX_TRY(hx_chunk_writer_begin(&writer, call, out, client, is_output, is_output ? NULL : chosen));
    const hx_stream_label *stream = &writer.labels.stream;
    if (count < stream->once_count + stream->per_sample_count ||
        !is_in_order(stream, chunks, count))
        return hx_fail(
            HX_ERROR_ARGUMENT,
            "%s: a chunk is missing or out of order, or one before the last round is not "
            "full",
            call);
    for (size_t i = 0; i < count; i++) {
        HX_TRY(hx_poll_interrupt());
        HX_TRY(hx_chunk_writer_put(&writer, chunks[i]));
    }
    return hx_chunk_writer_finish(&writer);
}

hx_chunks *hx_load_chunks(const hx_client *client, const char *path)
{
    const char *call = "load_chunks";
    HX_CLEANUP(hx_chunk_reader_clear) hx_chunk_reader reader = {0};
    if (!hx_check(call, client, &hx_client_class) || !hx_check_pointer(call, "the path", path) ||
        hx_chunk_reader_open_either(&reader, call, path, client) != HX_OK)
        return NULL;
    HX_AUTO hx_chunks *chunks = hx_object_create(&chunks_class, sizeof *chunks);
    for (size_t left = hx_chunks_in_file(&reader); chunks && left > 0; left--) {
        HX_AUTO hx_chunk *chunk = hx_chunk_reader_next(&reader);
        if (!hx_port_of_chunk(call, client, chunk, reader.head.labels.stream.is_output) ||
            hx_poll_interrupt() != HX_OK || !hx_append(&chunks->list, chunk))
            return NULL;
        chunk = NULL;
    }
    return hx_take(&chunks);
}

size_t hx_chunks_count(const hx_chunks *chunks)
{
    return hx_check("chunks_count", chunks, &chunks_class) ? chunks->list.count : 0;
}

const hx_chunk *hx_chunks_at(const hx_chunks *chunks, size_t index)
{
    return hx_check("chunks_at", chunks, &chunks_class) &&
                   hx_check_index("chunks_at", "chunk", index, chunks->list.count)
               ? chunks->list.items[index]
               : NULL;
}
