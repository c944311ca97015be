/* A group, and the agreement on which all its collectives rest.
 *
 * Every rank takes part in every agreement, and all judge the same ballots. So they stop together,
 * at the same one. Between two agreements a rank that fails must still send and receive what the
 * others expect, and cast its failure in the next. */
#ifndef HX_GROUP_GROUP_H
#define HX_GROUP_GROUP_H

#include "base/memory.h"
#include "device/buffer.h"
#include "device/nccl.h"

#include <heliox/group.h>
#include <pthread.h>

#define HX_MAX_FACTS 3
#define HX_BALLOT_NOTES 2
#define HX_MAX_PIECE_BYTES ((size_t)1 << 30)

/* It keeps this layout in every version, so that ranks can tell that their versions differ. */
typedef struct hx_ballot {
    char call[32];
    uint64_t status;
    uint64_t facts[HX_MAX_FACTS];
    uint64_t notes[HX_BALLOT_NOTES];
} hx_ballot;

struct hx_group {
    hx_object object;
    hx_transport transport;
    unsigned rank, size;
    hx_device *device;
    hx_nccl *nccl; /* on every rank, or on none */
    size_t piece_bytes;
    hx_buffer *piece; /* on the host, from its first use */
    struct hx_parcel_label
        *labels; /* room for `label_room` of this rank's, and then of each rank's */
    size_t label_room;
    _Atomic uint64_t bytes_received;

    pthread_mutex_t lock; /* recursive; held through a collective */
    hx_saved_error stop;  /* why it has stopped, if its code is not HX_OK */
    bool is_broken;       /* so it cannot resume */
    hx_ballot ballots[];  /* of the latest agreement, by rank */
};

extern const hx_class hx_group_class;

/* Of this process alone. */
HX_CHECKED hx_group *hx_group_of_one(void);

/* `HX_HOLDING(group);` locks it to the end of the scope. */
#define HX_HOLDING(group) HX_CLEANUP(hx_group_unlock) hx_held_group held = hx_group_lock(group)
typedef hx_group *hx_held_group;
hx_group *hx_group_lock(hx_group *group);
void hx_group_unlock(hx_group **group);

/* Something that must be the same on every rank. */
typedef struct hx_fact {
    const char *name; /* as in "ranks 0 and 1 have different ..."; NULL past the last */
    uint64_t value;
    bool is_digest;
} hx_fact;

typedef struct hx_vote {
    const char *call;
    hx_status status; /* of this rank so far; a failure goes with the thread's error */
    hx_fact facts[HX_MAX_FACTS];
    uint64_t notes[HX_BALLOT_NOTES]; /* for the other ranks to read in its ballot */
} hx_vote;

/* A rank that failed keeps its own error, and the others get that of the first such rank. */
HX_CHECKED hx_status hx_cast_vote(hx_group *group, const hx_vote *vote);

/* Stops the group with the current error, which every rank must be raising. Returns its code. */
hx_status hx_group_stop(hx_group *group);

/* Takes what a function of the transport answered. A failure stops the group for good. */
HX_CHECKED hx_status hx_transported(hx_group *group, const char *call, const char *reason);

#endif
