/* The launches of consecutive steps, recorded for values of certain states and strides. Memory is
 * named by slots, so a replay has only to give each slot its address. */
#ifndef HX_BACKEND_REPLAY_TAPE_H
#define HX_BACKEND_REPLAY_TAPE_H

#include "backend/frame.h"
#include "device/graph.h"

/* A longest run of steps that can be recorded. */
typedef struct hx_segment {
    uint32_t first, end;
    hx_ids incoming;                  /* all that it reads and does not define */
    HX_ARRAY(struct hx_tape *) tapes; /* the most recently used last */
} hx_segment;

/* More than any machine has, and small enough that sums of them cannot overflow. */
#define HX_MAX_SLOT_BYTES ((size_t)1 << 44)

typedef enum hx_slot_kind {
    HX_INCOMING_SLOT, /* these come first, in the segment's order */
    HX_TABLE_SLOT,
    HX_OUTGOING_SLOT, /* the two kinds from here on are written */
    HX_ARENA_SLOT
} hx_slot_kind;

typedef struct hx_tape_slot {
    hx_slot_kind kind;
    size_t bytes;            /* of one that is written; in the arena, a multiple of 64 */
    size_t offset;           /* in the arena */
    const hx_buffer *table;  /* owned */
    const hx_tensor *tensor; /* during a replay: what comes in or goes out */
    char *address;
    char *address_in_graph;
} hx_tape_slot;

/* An hx_view, from a slot's address. */
typedef struct hx_tape_place {
    uint32_t slot;
    size_t offset, row_stride, batch_stride;
} hx_tape_place;

/* One kernel on one piece of a batch. */
typedef struct hx_tape_call {
    hx_kernel *kernel;         /* owned */
    const hx_routine *routine; /* the segment's, or a function that it calls */
    uint32_t step;
    uint32_t workspace; /* a slot, or HX_NONE */
    size_t batch;
    size_t table_bytes; /* of the kernel's own, on the device */
    size_t first_place; /* among the tape's; there is one for each of the schedule's */
} hx_tape_call;

/* A part of one of the tape's lists. */
typedef struct hx_span {
    uint32_t first, count;
} hx_span;

typedef struct hx_tape_launch {
    uint32_t call, stage;
    uint32_t wave; /* those of one wave may run at once, so they share no memory that they write */
    hx_span after; /* among the edges: the launches that it must follow */
    hx_span outer; /* among the outer slots: those that it uses outside the arena */
    size_t live_bytes; /* in the arena, during its wave */
} hx_tape_launch;

/* Key sets change from run to run, so a tape knows only which are equal. Identity 2i is the key set
 * of incoming value i, and 2i + 1 its target. A value names the first that equals each of its own,
 * or HX_NONE for 0. */
typedef struct hx_tape_value {
    hx_value *standin; /* with the state and strides, but no memory; a table is itself */
    uint32_t identities[2];
    uint32_t slot;
    hx_id id;
    uint32_t output; /* its number among the Program's, or HX_NONE */
} hx_tape_value;

typedef HX_ARRAY(uint32_t) hx_numbers;

typedef struct hx_tape {
    hx_object object;
    unsigned threads; /* 0 on a GPU */
    HX_ARRAY(hx_tape_value) incoming, outgoing;
    HX_ARRAY(hx_tape_slot) slots;
    HX_ARRAY(hx_tape_place) places;
    HX_ARRAY(hx_tape_call) calls;
    HX_ARRAY(hx_tape_launch) launches;
    hx_numbers edges, outer_slots;
    size_t arena_bytes, live_bytes;

    hx_view *views; /* room for the places of any one call */
    hx_cuda_graph *graph;
    char *arena_in_graph;
} hx_tape;

/* A value in this state, with the strides of `like`; or row-major ones, if that is NULL. */
HX_CHECKED hx_value *hx_standin_create(const hx_params *params, const hx_state *state,
                                       const hx_tensor *like, hx_device *device);

/* `incoming` are laid out, public and on the device, or else stand for such. With `branches`, small
 * launches that do not depend on each other share a wave, and the edges are found. */
HX_CHECKED hx_tape *hx_tape_record(const hx_routine *routine, const hx_segment *segment,
                                   const hx_value *const *incoming, hx_device *device,
                                   bool branches);

/* Compiles the kernels that these lack, in one parallel batch. A tape plays only after that. */
HX_CHECKED hx_status hx_tapes_build(hx_tape *const *tapes, size_t count);

/* Whether it serves these too. */
bool hx_tape_fits(const hx_tape *tape, const hx_value *const *incoming);

static inline uint64_t hx_identity_at(const hx_value *const *incoming, uint32_t identity)
{
    if (identity == HX_NONE)
        return 0;
    const hx_state *state = &incoming[identity / 2]->state;
    return identity % 2 ? state->target_key_set : state->key_set;
}

static inline const hx_schedule *hx_call_schedule(const hx_tape_call *call)
{
    return hx_kernel_schedule(call->kernel);
}

static inline const hx_stage *hx_launch_stage(const hx_tape *tape, const hx_tape_launch *launch)
{
    return &hx_call_schedule(&tape->calls.items[launch->call])->stages.items[launch->stage];
}

static inline const hx_tape_place *hx_launch_place(const hx_tape *tape,
                                                   const hx_tape_launch *launch, uint32_t place)
{
    return &tape->places.items[tape->calls.items[launch->call].first_place + place];
}

/* That it reads and writes. */
size_t hx_launch_bytes(const hx_tape *tape, const hx_tape_launch *launch);

/* The steps of finishing a tape, in order. */

/* Sorts the launches into waves. */
HX_CHECKED hx_status hx_tape_form_waves(hx_tape *tape);

/* Sets the offsets in the arena, its size, and the live peak. */
HX_CHECKED hx_status hx_tape_plan_arena(hx_tape *tape);

/* Finds the fewest edges that order all launches which touch the same bytes, one of them to write.
 * Until the arena is planned, its slots count as apart. */
HX_CHECKED hx_status hx_tape_find_edges(hx_tape *tape);

#endif
