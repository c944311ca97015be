/* The inside of an hx_budget. */
#ifndef HX_BACKEND_BUDGET_PARTS_H
#define HX_BACKEND_BUDGET_PARTS_H

#include "backend/budget/budget.h"
#include "backend/budget/score.h"
#include "device/feeder.h"

/* An input or a material, as the latest run brought it. */
typedef struct hx_budget_source {
    const hx_tensor *tensor; /* owned, so that no other words can take its address; or NULL */
    bool is_streamed;        /* some piece of it is not resident */
    bool is_new, is_pinned;
} hx_budget_source;

struct hx_budget {
    hx_object object;
    hx_device *device;
    size_t bytes;
    hx_feeder *feeder; /* on a GPU */

    /* The tables that its tapes have needed. The engine keeps them, so they go on counting. */
    hx_interner counted; /* kernels and buffers, by address */
    HX_ARRAY(const void *) tables;
    size_t table_bytes;

    /* A score, and what it was written for. */
    hx_score *score;
    struct hx_casting *casting;
    hx_budget_source *sources;
    hx_buffer *block; /* from the first run on, unless it would be empty */

    struct hx_rehearsal *rehearsal; /* while there is one */

    /* Of the latest performance. */
    size_t next_play;
    size_t moved_bytes, pinned_bytes;
};

static inline bool hx_is_in_place(const hx_budget *budget, const hx_tensor *tensor)
{
    return tensor->device->pool == budget->device->pool;
}

/* ---- casting.c: all that a score depends on ---- */

/* Of one source. Compared as bytes. */
typedef struct hx_role_facts {
    hx_state state;              /* with its key sets numbered from 1 */
    size_t strides[HX_MAX_RANK]; /* unless its words are row-major */
    uint32_t has_strides, is_in_place;
    uint64_t content; /* a scalar's bits, or a table's address */
} hx_role_facts;

typedef struct hx_casting {
    hx_object object;
    unsigned threads;
    bool reads_scalars; /* the contents of scalar inputs count */
    size_t input_count, count;
    hx_role_facts roles[];
} hx_casting;

/* `values` are the inputs and then the materials. Where one is NULL, its type stands for it. */
HX_CHECKED hx_casting *hx_cast(const hx_budget *budget, const hx_program *program,
                               const hx_value *const *values, bool reads_scalars);
bool hx_same_casting(const hx_casting *a, const hx_casting *b);

/* ---- rehearsal.c ---- */

/* `values` are as in hx_cast, and only scalars and tables are read. Sets `lacks_scalar` if it fails
 * for want of the words of a count or a condition. */
HX_CHECKED hx_score *hx_rehearse(const char *call, hx_replay *replay, const hx_casting *casting,
                                 const hx_value *const *values, bool *lacks_scalar);

HX_CHECKED hx_status hx_rehearse_segment(const hx_frame *frame, const hx_reel *reel,
                                         hx_segment *segment);
HX_CHECKED hx_status hx_rehearse_step(const hx_frame *frame, size_t index);

/* Whether the step only runs regions, and leaves its operands to their steps. */
bool hx_runs_regions(const hx_routine *routine, size_t index);

/* ---- performance.c ---- */

/* The sources are laid out, and fit the casting. */
HX_CHECKED hx_status hx_perform(hx_replay *replay, const hx_value *const *sources,
                                hx_value **outputs);

HX_CHECKED hx_status hx_perform_segment(const hx_frame *frame, const hx_reel *reel);
HX_CHECKED hx_status hx_perform_step(const hx_frame *frame, size_t index);

#endif
