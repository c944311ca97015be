#include "io/labels.h"

#include "io/contract_record.h"
#include "io/record.h"

#include <sodium.h>
#include <string.h>

#define LABEL_RECORD "label"
#define MAX_SAMPLES ((size_t)1 << 48)
#define MAX_NAMES ((size_t)1 << 14) /* so that a stream's chunks can be counted */

static const char *const directions[] = {[1] = "input", [2] = "output"};

void hx_labels_clear(hx_labels *labels)
{
    hx_release(labels->client);
    hx_arena_clear(&labels->arena);
}

typedef struct digest_text {
    char chars[2 * sizeof(hx_digest) + 1];
} digest_text;

static digest_text text_of(const hx_digest *digest)
{
    digest_text text;
    sodium_bin2hex(text.chars, sizeof text.chars, digest->bytes, sizeof digest->bytes);
    return text;
}

hx_status hx_check_contract_of(const hx_container *file, const hx_labels *labels,
                               const hx_client *client)
{
    if (memcmp(&labels->contract, &client->digest, sizeof(hx_digest)) == 0)
        return HX_OK;
    hx_container_error(file, HX_ERROR_STATE,
                       "it was made for another contract, %.12s and not %.12s; make it again with "
                       "this one, or compile with the old client file to keep its contract",
                       text_of(&labels->contract).chars, client->digest_text);
    return HX_ERROR_STATE;
}

/* ---- Writing ---- */

/* In a file a stream's counts have a fixed width, since they are filled in last. */
static json_t *stream_json(const hx_labels *labels, json_t *(*count)(uint64_t))
{
    const hx_stream_label *stream = &labels->stream;
    return json_pack("{ss so so so sI so so}",                                //
                     "direction", directions[1 + stream->is_output],          //
                     "stream", hx_json_bits(labels->stream_id),               //
                     "samples", count(stream->samples),                       //
                     "rows", count(stream->rows),                             //
                     "lanes", (json_int_t)stream->lanes,                      //
                     "once", hx_json_texts(stream->once, stream->once_count), //
                     "per_sample", hx_json_texts(stream->per_sample, stream->per_sample_count));
}

static json_t *label_json(hx_file_kind kind, const hx_labels *labels, json_t *(*count)(uint64_t))
{
    const hx_chunk_label *chunk = &labels->chunk;
    json_t *own;
    if (kind == HX_STREAM_FILE)
        own = stream_json(labels, count);
    else if (kind == HX_CHUNK_FILE)
        own = json_pack("{ss ss sI sI so so}",                         //
                        "direction", directions[1 + chunk->is_output], //
                        "name", chunk->name,                           //
                        "samples", (json_int_t)chunk->samples,         //
                        "rows", (json_int_t)chunk->rows,               //
                        "stream", hx_json_bits(labels->stream_id),     //
                        "place", count(labels->place));
    else
        own = json_pack("{so}", "key_set", hx_json_bits(labels->key_set));
    return hx_json_merged(json_pack("{ss}", "contract", text_of(&labels->contract).chars), own);
}

hx_status hx_add_labels(hx_container *file, hx_file_kind kind, const hx_labels *labels)
{
    if (!labels->has_contract)
        return HX_OK;
    if (!hx_holds_contract(kind))
        return hx_container_add_record(file, LABEL_RECORD, label_json(kind, labels, hx_json_bits));
    HX_TRY(hx_container_add_record(file, HX_CONTRACT_RECORD, hx_contract_record(labels->client)));
    if (kind == HX_CLIENT_FILE)
        return HX_OK;
    json_t *errors = hx_json_doubles(labels->errors, labels->client->contract.output_count);
    return hx_container_add_record(file, LABEL_RECORD, json_pack("{so}", "errors", errors));
}

static json_t *plain_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

json_t *hx_describe_labels(hx_file_kind kind, const hx_labels *labels)
{
    if (hx_holds_contract(kind))
        return json_pack("{so}", "contract", hx_describe_contract(labels->client));
    return labels->has_contract ? json_pack("{so}", "label", label_json(kind, labels, plain_count))
                                : json_object();
}

/* ---- Reading ---- */

static size_t read_large_count(hx_fields *fields, const char *field)
{
    uint64_t count = hx_field_bits(fields, field);
    hx_require_field(fields, field, count <= MAX_SAMPLES);
    return count;
}

static void read_stream(hx_fields *fields, hx_stream_label *stream)
{
    stream->samples = read_large_count(fields, "samples");
    stream->rows = read_large_count(fields, "rows");
    stream->lanes = hx_field_count(fields, "lanes");
    stream->once = hx_field_texts(fields, "once", &stream->once_count);
    stream->per_sample = hx_field_texts(fields, "per_sample", &stream->per_sample_count);
    hx_require_field(fields, "lanes", stream->lanes > 0);
    hx_require_field(fields, "per_sample", stream->per_sample_count <= MAX_NAMES);
    hx_require_field(fields, "samples", (stream->samples > 0) == (stream->per_sample_count > 0));
}

static void read_label(hx_fields *fields, hx_file_kind kind, hx_labels *labels)
{
    hx_field_bytes(fields, "contract", labels->contract.bytes, sizeof(hx_digest));
    if (hx_holds_keys(kind)) {
        labels->key_set = hx_field_bits(fields, "key_set");
        return;
    }
    bool is_output = hx_field_choice(fields, "direction", directions, HX_COUNT(directions)) == 2;
    labels->stream_id = hx_field_bits(fields, "stream");
    if (kind == HX_STREAM_FILE) {
        labels->stream.is_output = is_output;
        read_stream(fields, &labels->stream);
        return;
    }
    labels->chunk = (hx_chunk_label){.contract = labels->contract, .is_output = is_output};
    labels->chunk.name = hx_field_text(fields, "name");
    labels->chunk.samples = hx_field_count(fields, "samples");
    labels->chunk.rows = hx_field_count(fields, "rows");
    labels->place = read_large_count(fields, "place");
}

hx_status hx_read_labels(const hx_container *file, hx_file_kind kind, const hx_params *params,
                         hx_labels *labels)
{
    labels->has_contract = hx_holds_keys(kind) ? hx_container_metadata(file, LABEL_RECORD) != NULL
                                               : kind >= HX_CLIENT_FILE;
    if (hx_holds_contract(kind)) {
        labels->client = hx_read_contract_record(file, params);
        if (!labels->client)
            return hx_failure();
        labels->contract = labels->client->digest;
    }
    if (!labels->has_contract || kind == HX_CLIENT_FILE)
        return HX_OK;
    hx_fields fields = hx_fields_open(file, LABEL_RECORD);
    fields.arena = &labels->arena;
    if (kind == HX_PLAN_FILE) {
        size_t count;
        labels->errors = hx_field_all_doubles(&fields, "errors", &count);
        hx_require_field(&fields, "errors", count == labels->client->contract.output_count);
    } else {
        read_label(&fields, kind, labels);
    }
    return hx_fields_finish(&fields);
}
