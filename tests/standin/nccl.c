/* NCCL between processes that each have a stand-in card. Its id names a folder, with a FIFO for
 * each ordered pair of ranks. Like a copy, a transfer runs only when the host waits for its stream.
 * One whose link is lost holds up that stream until its communicator is aborted. */
#include "standin/api.h"
#include "standin/context.h"
#include "standin/memory.h"
#include "standin/stream.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_RANKS 8

enum {
    NCCL_SUCCESS = 0,
    NCCL_CUDA_ERROR = 1,
    NCCL_SYSTEM_ERROR = 2,
    NCCL_INVALID_ARGUMENT = 4,
    NCCL_INVALID_USAGE = 5,
    NCCL_REMOTE_ERROR = 6,
    NCCL_IN_PROGRESS = 7,
    NCCL_UINT8 = 1
};

/* An aborted one is kept, since transfers that are queued may name it. */
typedef struct communicator {
    nccl_id id;
    int rank, ranks;
    int to[MAX_RANKS], from[MAX_RANKS];
    bool blocks, is_lost, is_aborted;
    int polls_owed; /* by the caller, before a call that did not block is over */
    struct communicator *next;
} communicator;

static communicator *communicators;

const char *ncclGetErrorString(int code)
{
    return code == NCCL_CUDA_ERROR     ? latest_reason()
           : code == NCCL_REMOTE_ERROR ? "a link is lost"
                                       : "the stand-in refused";
}

/* What a call returns that has been accepted. */
static int accept_call(communicator *own)
{
    own->polls_owed = own->blocks ? 0 : 2;
    return own->blocks ? NCCL_SUCCESS : NCCL_IN_PROGRESS;
}

int ncclCommGetAsyncError(void *handle, int *state)
{
    communicator *own = handle;
    if (!own || own->is_aborted)
        return NCCL_INVALID_ARGUMENT;
    own->polls_owed -= own->polls_owed > 0;
    *state = own->is_lost ? NCCL_REMOTE_ERROR : own->polls_owed ? NCCL_IN_PROGRESS : NCCL_SUCCESS;
    return NCCL_SUCCESS;
}

int ncclGetUniqueId(nccl_id *id)
{
    *id = (nccl_id){"/tmp/heliox-nccl-XXXXXX"};
    return mkdtemp(id->bytes) ? NCCL_SUCCESS : NCCL_SYSTEM_ERROR;
}

/* It returns when the other end has been opened too. */
static int open_pipe(const nccl_id *id, int from, int to, int flags)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%d-%d", id->bytes, from, to);
    mkfifo(path, S_IRUSR | S_IWUSR);
    int descriptor = open(path, flags | O_CLOEXEC);
    unlink(path);
    return descriptor;
}

int ncclCommInitRank(void **handle, int ranks, nccl_id id, int rank)
{
    if (context_enter() != SUCCESS)
        return NCCL_CUDA_ERROR;
    context_leave(SUCCESS);
    bool good = ranks <= MAX_RANKS && !getenv("HELIOX_STANDIN_NCCL_DECLINES");
    communicator *made = *handle = good ? malloc(sizeof *made) : NULL;
    if (!made) {
        rmdir(id.bytes);
        return NCCL_SYSTEM_ERROR;
    }
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    *made = (communicator){.id = id,
                           .rank = rank,
                           .ranks = ranks,
                           .blocks = !blocking || strcmp(blocking, "0") != 0,
                           .next = communicators};
    communicators = made;
    for (int pair = 0; pair < ranks * ranks; pair++) {
        int from = pair / ranks, to = pair % ranks;
        if (from == rank && to != rank)
            good &= (made->to[to] = open_pipe(&id, from, to, O_WRONLY)) >= 0;
        if (to == rank && from != rank)
            good &= (made->from[from] = open_pipe(&id, from, to, O_RDONLY)) >= 0;
    }
    return good ? accept_call(made) : NCCL_SYSTEM_ERROR;
}

int ncclCommAbort(void *handle)
{
    communicator *own = handle;
    if (own->is_aborted)
        abort();
    for (int peer = 0; peer < own->ranks; peer++)
        if (peer != own->rank) {
            close(own->to[peer]);
            close(own->from[peer]);
        }
    rmdir(own->id.bytes);
    own->is_aborted = true;
    return NCCL_SUCCESS;
}

typedef struct transfer {
    task task;
    communicator *owner;
    char *data;
    size_t bytes;
    int descriptor;
    bool sends;
} transfer;

static bool move_all(const transfer *work, char *data, size_t bytes)
{
    communicator *own = work->owner;
    for (ssize_t moved; !own->is_lost && bytes > 0; data += moved, bytes -= (size_t)moved) {
        moved = work->sends ? write(work->descriptor, data, bytes)
                            : read(work->descriptor, data, bytes);
        own->is_lost = moved <= 0;
    }
    return !own->is_lost;
}

static result run_transfer(task *self)
{
    const transfer *work = (transfer *)self;
    if (work->owner->is_aborted)
        return SUCCESS;
    work->owner->is_lost |= getenv("HELIOX_STANDIN_NCCL_LOST") != NULL;
    size_t bytes = work->bytes;
    bool moved = region_open(work->data, bytes) && move_all(work, (char *)&bytes, sizeof bytes) &&
                 bytes == work->bytes && move_all(work, work->data, bytes);
    result closing = regions_close();
    if (work->owner->is_lost)
        return refuse(NOT_READY, "a transfer has lost its link, and will never end");
    return moved ? closing : refuse(ILLEGAL_ADDRESS, "a transfer is off the card, or has no match");
}

static int queue(communicator *own, const void *data, size_t bytes, int type, int peer, bool sends,
                 void *on)
{
    if (type != NCCL_UINT8 || peer < 0 || peer >= own->ranks || peer == own->rank)
        return NCCL_INVALID_ARGUMENT;
    if (own->is_aborted || own->polls_owed > 0)
        return NCCL_INVALID_USAGE;
    if (stream_enter(&on) != SUCCESS)
        return NCCL_CUDA_ERROR;
    transfer *work = malloc(sizeof *work);
    if (work)
        *work = (transfer){.task = {run_transfer, NULL},
                           .owner = own,
                           .data = (char *)data,
                           .bytes = bytes,
                           .descriptor = (sends ? own->to : own->from)[peer],
                           .sends = sends};
    return context_leave(stream_queue(on, (task *)work)) ? NCCL_CUDA_ERROR : NCCL_SUCCESS;
}

int ncclSend(const void *data, size_t count, int type, int peer, void *handle, void *on)
{
    int code = queue(handle, data, count, type, peer, true, on);
    return code ? code : accept_call(handle);
}

int ncclRecv(void *data, size_t count, int type, int peer, void *handle, void *on)
{
    int code = queue(handle, data, count, type, peer, false, on);
    return code ? code : accept_call(handle);
}

/* Only in place. */
int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, void *handle,
                  void *on)
{
    communicator *own = handle;
    if (own->rank != root)
        return ncclRecv(to, count, type, root, handle, on);
    int code = from == to ? NCCL_SUCCESS : NCCL_INVALID_ARGUMENT;
    for (int peer = 0; code == NCCL_SUCCESS && peer < own->ranks; peer++)
        code = peer == root ? code : queue(own, from, count, type, peer, true, on);
    return code ? code : accept_call(own);
}
