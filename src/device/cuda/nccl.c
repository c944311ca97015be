#include "device/nccl.h"

#include "device/cuda/gpu.h"
#include "device/cuda/library.h"

#include <sched.h>

enum {
    NCCL_SUCCESS = 0,
    NCCL_IN_PROGRESS = 7,

    NCCL_UINT8 = 1
};

static struct {
    const char *(*error_string)(int result);
    int (*make_id)(hx_nccl_id *id);
    int (*join)(void **communicator, int ranks, hx_nccl_id id, int rank);
    int (*abort)(void *communicator);
    int (*state)(void *communicator, int *result);
    int (*broadcast)(const void *from, void *to, size_t count, int type, int root,
                     void *communicator, void *stream);
    int (*send)(const void *from, size_t count, int type, int peer, void *communicator,
                void *stream);
    int (*receive)(void *to, size_t count, int type, int peer, void *communicator, void *stream);
    hx_saved_error failure;
} library;

struct hx_nccl {
    hx_object object;
    hx_gpu *gpu;
    void *communicator; /* NULL once it has failed */
    void *event;        /* behind the latest copy */
};

static void load(void)
{
    static const char *const paths[] = {"libnccl.so.2", "/usr/local/cuda/lib64/libnccl.so.2", NULL};
    static const hx_import imports[] = {
        {"ncclGetErrorString", &library.error_string},
        {"ncclGetUniqueId", &library.make_id},
        {"ncclCommInitRank", &library.join},
        {"ncclCommAbort", &library.abort},
        {"ncclCommGetAsyncError", &library.state},
        {"ncclBroadcast", &library.broadcast},
        {"ncclSend", &library.send},
        {"ncclRecv", &library.receive},
        {0},
    };
    if (hx_library_load(&(hx_library){"NCCL", "HELIOX_NCCL", paths, imports}) != HX_OK)
        library.failure = hx_error_save();
}

static hx_status outcome(const hx_gpu *gpu, int result, const char *action)
{
    return result == NCCL_SUCCESS ? HX_OK
                                  : hx_fail(HX_ERROR_DEVICE, "%s: NCCL cannot %s: %s",
                                            gpu->device.name, action, library.error_string(result));
}

hx_status hx_nccl_probe(hx_device *gpu, uint64_t uuid[2])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (library.failure.code != HX_OK) {
        hx_error_restore(&library.failure);
        return hx_failure();
    }
    hx_cu_result result = hx_driver.device_uuid(uuid, ((hx_gpu *)gpu)->card);
    return result ? hx_driver_fail(result, gpu->name, "read its UUID") : HX_OK;
}

hx_status hx_nccl_make_id(hx_device *gpu, hx_nccl_id *id)
{
    HX_TRY(hx_gpu_enter((hx_gpu *)gpu));
    int result = library.make_id(id);
    hx_gpu_leave();
    return outcome((hx_gpu *)gpu, result, "make an id");
}

/* With the context entered. It also ends a copy that waits for another rank. ncclCommDestroy would
 * wait for ranks that release theirs at another time. */
static void abandon(hx_nccl *nccl)
{
    if (nccl->communicator)
        library.abort(nccl->communicator);
    nccl->communicator = NULL;
}

static void destroy_nccl(void *object)
{
    hx_nccl *nccl = object;
    if (!nccl->event || hx_gpu_enter(nccl->gpu) != HX_OK)
        return;
    abandon(nccl);
    hx_driver.event_destroy(nccl->event);
    hx_gpu_leave();
}

static const hx_class nccl_class = {.name = "hx_nccl", .destroy = destroy_nccl};

/* Under NCCL_COMM_BLOCKING=0 a call returns before its work is done, or even queued. */
static int state_of(const hx_nccl *nccl)
{
    for (;; sched_yield()) {
        int state = NCCL_SUCCESS, result = library.state(nccl->communicator, &state);
        if (result != NCCL_SUCCESS || state != NCCL_IN_PROGRESS)
            return result != NCCL_SUCCESS ? result : state;
    }
}

static bool is_accepted(int result)
{
    return result == NCCL_SUCCESS || result == NCCL_IN_PROGRESS;
}

/* Takes what a call on the communicator returned. */
static hx_status conclude(const hx_nccl *nccl, int result, const char *action)
{
    return outcome(nccl->gpu, is_accepted(result) ? state_of(nccl) : result, action);
}

static hx_status connect_ranks(hx_nccl *nccl, const hx_nccl_id *id, unsigned rank, unsigned ranks)
{
    void *event = NULL, *communicator = NULL;
    hx_cu_result made = hx_driver.event_create(&event, HX_CU_EVENT_UNTIMED);
    if (made != HX_CU_SUCCESS)
        return hx_driver_fail(made, nccl->gpu->device.name, "create an event");
    nccl->event = event;
    int result = library.join(&communicator, (int)ranks, *id, (int)rank);
    if (is_accepted(result))
        nccl->communicator = communicator;
    return conclude(nccl, result, "connect the ranks");
}

hx_nccl *hx_nccl_join(hx_device *gpu, const hx_nccl_id *id, unsigned rank, unsigned ranks)
{
    HX_AUTO hx_nccl *nccl = hx_object_create(&nccl_class, sizeof *nccl);
    if (!nccl || hx_gpu_enter((hx_gpu *)gpu) != HX_OK)
        return NULL;
    nccl->gpu = (hx_gpu *)gpu;
    hx_status status = connect_ranks(nccl, id, rank, ranks);
    hx_gpu_leave();
    return status == HX_OK ? hx_take(&nccl) : NULL;
}

static void *queue_of(const hx_nccl *nccl)
{
    return nccl->gpu->lanes[0].stream;
}

/* A copy whose network has failed never ends, and only NCCL can tell. So this asks both in turn,
 * NCCL last, since a copy that has ended may have failed too. */
static hx_status await_copy(const hx_nccl *nccl, const char *action)
{
    hx_cu_result result = hx_driver.event_record(nccl->event, queue_of(nccl));
    for (bool is_queued = result == HX_CU_SUCCESS; is_queued; sched_yield()) {
        result = hx_driver.event_query(nccl->event);
        HX_TRY(outcome(nccl->gpu, state_of(nccl), action));
        is_queued = result == HX_CU_NOT_READY;
    }
    return result ? hx_driver_fail(result, nccl->gpu->device.name, "%s by NCCL", action) : HX_OK;
}

/* Takes what the call that queued a copy returned, and leaves the queue. */
static hx_status finish(hx_nccl *nccl, int result, const char *action)
{
    hx_status status = conclude(nccl, result, action);
    if (status == HX_OK)
        status = await_copy(nccl, action);
    if (status != HX_OK)
        abandon(nccl);
    hx_gpu_leave_queue(nccl->gpu);
    return status;
}

hx_status hx_nccl_broadcast(hx_nccl *nccl, void *data, size_t bytes, unsigned root)
{
    HX_TRY(hx_gpu_enter_queue(nccl->gpu));
    int result = library.broadcast(data, data, bytes, NCCL_UINT8, (int)root, nccl->communicator,
                                   queue_of(nccl));
    return finish(nccl, result, "broadcast");
}

hx_status hx_nccl_send(hx_nccl *nccl, const void *data, size_t bytes, unsigned to)
{
    HX_TRY(hx_gpu_enter_queue(nccl->gpu));
    int result = library.send(data, bytes, NCCL_UINT8, (int)to, nccl->communicator, queue_of(nccl));
    return finish(nccl, result, "send");
}

hx_status hx_nccl_receive(hx_nccl *nccl, void *data, size_t bytes, unsigned from)
{
    HX_TRY(hx_gpu_enter_queue(nccl->gpu));
    int result =
        library.receive(data, bytes, NCCL_UINT8, (int)from, nccl->communicator, queue_of(nccl));
    return finish(nccl, result, "receive");
}
