/* The records that tie a file to a contract: whose keys, chunk or stream it holds. */
#ifndef HX_IO_LABELS_H
#define HX_IO_LABELS_H

#include "base/container.h"
#include "semantic/contract.h"

#include <heliox/io.h>

/* Its chunks follow it: one for each of `once`, and then rounds of one for each of `per_sample`. */
typedef struct hx_stream_label {
    bool is_output;
    size_t samples, rows; /* in all; each 0 if no port has them */
    size_t lanes;         /* the samples of each round but the last */
    const char *const *once, *const *per_sample;
    size_t once_count, per_sample_count;
} hx_stream_label;

/* All zero has none, and hx_labels_clear ends it. */
typedef struct hx_labels {
    bool has_contract;
    hx_digest contract;
    const hx_client *client; /* of a client or a plan, owned */
    const double *errors;    /* of a plan */
    uint64_t key_set;        /* of keys */
    hx_chunk_label chunk;
    hx_stream_label stream;
    uint64_t stream_id; /* of a stream, and of each chunk in it; else 0 */
    size_t place;       /* of such a chunk, from 0 */
    hx_arena arena;     /* of what was read */
} hx_labels;

void hx_labels_clear(hx_labels *labels);

HX_CHECKED hx_status hx_add_labels(hx_container *file, hx_file_kind kind, const hx_labels *labels);
HX_CHECKED hx_status hx_read_labels(const hx_container *file, hx_file_kind kind,
                                    const hx_params *params, hx_labels *labels);

/* The members that hx_describe_file adds. */
json_t *hx_describe_labels(hx_file_kind kind, const hx_labels *labels);

/* Fails unless the file is of the client's contract. */
HX_CHECKED hx_status hx_check_contract_of(const hx_container *file, const hx_labels *labels,
                                          const hx_client *client);

static inline bool hx_holds_keys(hx_file_kind kind)
{
    return kind == HX_KEY_FILE || kind == HX_KEYS_FILE || kind == HX_SECRET_KEY_FILE;
}

static inline bool hx_holds_contract(hx_file_kind kind)
{
    return kind == HX_CLIENT_FILE || kind == HX_PLAN_FILE;
}

#endif
