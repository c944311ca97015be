/* A run may still be reading the target, so the words land in a buffer of their own, and a copy
 * within the GPU, which is some fifty times as fast, takes them the rest of the way. */
#include "device/cuda/stream.h"

struct hx_inlet {
    hx_object object;
    hx_gpu *gpu;
    size_t bytes;
    void *pinned;
    hx_buffer *landing;
    void *copies;           /* a stream */
    void *landed, *fetched; /* events: after which `pinned` and `landing` are free again */
};

static void destroy_inlet(void *object)
{
    const hx_inlet *inlet = object;
    if (hx_gpu_enter(inlet->gpu) == HX_OK) {
        if (inlet->copies) {
            hx_driver.stream_synchronize(inlet->copies);
            hx_driver.stream_destroy(inlet->copies);
        }
        if (inlet->landed)
            hx_driver.event_destroy(inlet->landed);
        if (inlet->fetched)
            hx_driver.event_destroy(inlet->fetched);
        if (inlet->pinned)
            hx_driver.free_pinned(inlet->pinned);
        hx_gpu_leave();
    }
    hx_release(inlet->landing);
}

static const hx_class inlet_class = {.name = "hx_inlet", .destroy = destroy_inlet};

hx_inlet *hx_inlet_create(hx_device *gpu, size_t bytes)
{
    HX_AUTO hx_inlet *inlet = hx_object_create(&inlet_class, sizeof *inlet);
    if (!inlet)
        return NULL;
    inlet->gpu = (hx_gpu *)gpu;
    inlet->bytes = bytes;
    inlet->landing = hx_buffer_create(gpu, bytes, HX_PUBLIC);
    if (!inlet->landing || hx_gpu_enter(inlet->gpu) != HX_OK)
        return NULL;
    /* The copies' stream is in no lane, so the block's earlier users must be done. */
    hx_cu_result result = hx_lanes_settle(inlet->gpu);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.stream_create(&inlet->copies, HX_CU_STREAM_NON_BLOCKING);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.event_create(&inlet->landed, HX_CU_EVENT_UNTIMED);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.event_create(&inlet->fetched, HX_CU_EVENT_UNTIMED);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.allocate_pinned(&inlet->pinned, bytes, 0);
    return hx_gpu_leave_after(inlet->gpu, result, "set up pinned memory for uploads") == HX_OK
               ? hx_take(&inlet)
               : NULL;
}

size_t hx_inlet_bytes(const hx_inlet *inlet)
{
    return inlet->bytes;
}

static hx_cu_result send(const hx_inlet *inlet)
{
    hx_cu_result result = hx_driver.stream_wait(inlet->copies, inlet->fetched, 0);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.upload(inlet->landing->data, inlet->pinned, inlet->bytes, inlet->copies);
    return result ? result : hx_driver.event_record(inlet->landed, inlet->copies);
}

static hx_cu_result fetch(const hx_inlet *inlet, void *stream, void *target)
{
    hx_cu_result result = hx_driver.stream_wait(stream, inlet->landed, 0);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.copy(target, inlet->landing->data, inlet->bytes, stream);
    return result ? result : hx_driver.event_record(inlet->fetched, stream);
}

static hx_status queue_copies(const hx_inlet *inlet, void *stream, void *target)
{
    HX_TRY(hx_gpu_enter(inlet->gpu));
    hx_cu_result result = send(inlet);
    return hx_gpu_leave_after(inlet->gpu, result ? result : fetch(inlet, stream, target),
                              "copy from the host");
}

hx_status hx_inlet_upload(hx_inlet *inlet, const hx_tensor *tensor, hx_stream *stream,
                          hx_buffer *target)
{
    HX_TRY(hx_gpu_enter(inlet->gpu));
    HX_TRY(hx_gpu_leave_after(inlet->gpu, hx_driver.event_synchronize(inlet->landed),
                              "finish the previous upload"));
    HX_TRY(hx_tensor_gather(tensor, tensor->device, inlet->pinned));
    hx_stream_will_read(stream, inlet->landing);
    hx_stream_will_write(stream, target);
    HX_TRY(hx_stream_begin(stream));
    return hx_stream_end_after(stream, queue_copies(inlet, stream->handle, target->data));
}
