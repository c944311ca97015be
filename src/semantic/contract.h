/* What a client and a server agree on, and the objects that carry its digest. A contract is plain
 * data, which a file may have given; an hx_client is one that has been checked. */
#ifndef HX_SEMANTIC_CONTRACT_H
#define HX_SEMANTIC_CONTRACT_H

#include "base/arena.h"
#include "base/digest.h"
#include "compile/plan.h"
#include "semantic/finish.h"
#include "values/keys.h"

#include <heliox/automatic.h>
#include <heliox/bootstrap.h>

typedef enum hx_view_source {
    HX_VIEW_NUMBERS = 0,   /* the port's own */
    HX_VIEW_ROW_MASK = 1,  /* for each row of a table: 1 if the run has it, and otherwise 0 */
    HX_VIEW_ROW_WEIGHT = 2 /* that, over the rows of the run */
} hx_view_source;

#define HX_MAX_VIEW_RANK HX_MAX_RANK

/* Numbers as they lie in ciphertexts. Entry (i[0], i[1], ...) is number offset + the sum of
 * i[a] * strides[a], in row-major order, and has the place sum of i[a] * p[a]. Here p[0] is 1, and
 * p[a + 1] is p[a] * extents[a], rounded up to a power of two or, past the width, to a multiple of
 * that.
 *
 * Block place / width has it at position place % width, and places that no entry has hold 0. Fewer
 * places than the width repeat. Sample s has slot position * lanes + s, and all that repeats
 * through the slots. A missing sample or row is a copy of the first, and so stays in every range.
 */
typedef struct hx_slot_view {
    hx_view_source source;
    unsigned depth; /* at whose default scale it is */
    size_t offset;
    size_t rank;
    size_t extents[HX_MAX_VIEW_RANK];
    int64_t strides[HX_MAX_VIEW_RANK]; /* 0 to broadcast */
} hx_slot_view;

struct hx_port {
    hx_object object; /* hx_client_create sets it */
    const char *name;
    bool is_public, per_sample, has_rows;
    hx_batch shape;

    const char *const *column_names; /* one for each column, or NULL */
    const double *lows, *highs;
    size_t range_count; /* 1, or one for each column */

    /* An input has any number, all of HX_VIEW_NUMBERS. An output has one, with each number once. */
    const hx_slot_view *views;
    size_t view_count;

    hx_finishing finishing; /* only an output has any */
};

typedef struct hx_contract {
    const hx_params *params;
    size_t width, lanes; /* powers of two, whose product is at most the slots */
    double max_error;    /* as first compiled; imaginary parts are measured against it */
    bool is_calibrated;

    const hx_port *inputs, *outputs;
    size_t input_count, output_count;
    const hx_slot_view *row_views; /* which the server fills, from the rows of the run */
    size_t row_view_count;
    const hx_key_need *keys; /* evaluation keys, by kind and then by normal step */
    size_t key_count;
} hx_contract;

struct hx_client {
    hx_object object;
    hx_contract contract;
    hx_digest digest;
    char digest_text[2 * sizeof(hx_digest) + 1];
    hx_engine *engine;
    hx_arena arena; /* of all that the contract points to */
};

extern const hx_class hx_client_class, hx_port_class, hx_client_key_class, hx_chunk_class;

/* Checks every field, copies the contract, and works out its digest. It trusts only that each
 * pointer has the items that its count says. A flaw is HX_ERROR_FORMAT. */
HX_CHECKED hx_client *hx_client_create(const hx_contract *contract);

/* The ciphertexts or plaintexts of one chunk of a port: those of each view in turn. */
size_t hx_port_blocks(const hx_contract *contract, const hx_port *port);

/* The contract's keys with no words, for recording. */
HX_CHECKED hx_keys *hx_describe_keys(const hx_contract *contract);

/* NULL if it has no such key. */
const hx_key_need *hx_find_needed_key(const hx_contract *contract, hx_kind kind, int step);

static inline bool hx_needs_raising_key(const hx_contract *contract)
{
    return hx_find_needed_key(contract, HX_RAISING_KEY, 0) != NULL;
}

/* That of its weakest key. */
unsigned hx_contract_security(const hx_contract *contract);

/* ---- Keys and chunks. Whoever uses one checks all of it against the contract. ---- */

struct hx_client_key {
    hx_object object;
    hx_client_key_kind kind;
    hx_digest contract;
    uint64_t key_set;
    const hx_key *key;   /* a secret or public key; else NULL */
    const hx_keys *keys; /* evaluation keys; else NULL */
};

/* `held` is an hx_key or an hx_keys, by the kind, and must be of the key set. */
HX_CHECKED hx_client_key *hx_client_key_create(hx_client_key_kind kind, const hx_digest *contract,
                                               uint64_t key_set, const void *held);

typedef struct hx_chunk_label {
    hx_digest contract;
    const char *name;
    bool is_output;
    size_t samples, rows; /* each 0 where the port has none */
} hx_chunk_label;

struct hx_chunk {
    hx_object object;
    hx_chunk_label label;
    const hx_values *blocks; /* without batch axes; plaintexts for a public input; perhaps none */
};

/* Copies the label's name. */
HX_CHECKED hx_chunk *hx_chunk_create(const hx_chunk_label *label, const hx_values *blocks);

/* ---- What a plan has beyond its linked Program; a plan file holds just this. ---- */

/* Of one run, with loops multiplied out. */
typedef struct hx_bootstrap_totals {
    double count, key_switches, diagonal_bytes;
    double failure; /* a bound on the probability that any of them fails */
} hx_bootstrap_totals;

typedef struct hx_terms {
    hx_object object;
    const hx_client *client;

    /* Of whole `ckks` operations, with its constants bound. It takes the blocks of each input and
     * then of each row view, and gives those of each output. */
    const hx_program *program;

    /* Neither is saved. */
    const hx_program *expanded; /* with its bootstraps written out */
    hx_bootstrap_totals bootstraps;

    double errors[]; /* predicted, for each output */
} hx_terms;

/* Checks that the Program's inputs, outputs and keys are the contract's, runs the pipeline, and
 * links. A mismatch is HX_ERROR_FORMAT. */
HX_CHECKED hx_plan *hx_plan_from_terms(const hx_client *client, const hx_program *program,
                                       const double *errors);

/* Borrowed; NULL, with an error, for a bad handle or a plan that has none. */
const hx_terms *hx_terms_of(const char *call, const hx_plan *plan);

/* The first output that no secret input reaches, as in x - x; else NULL. */
HX_CHECKED hx_status hx_find_keyless_output(const hx_terms *terms, const hx_port **output);

#endif
