#include "device/cuda/lanes.h"

#include "device/cuda/gpu.h"

hx_cu_result hx_lane_open(hx_lane *lane)
{
    hx_cu_result result = HX_CU_SUCCESS;
    if (!lane->event)
        result = hx_driver.event_create(&lane->event, HX_CU_EVENT_UNTIMED);
    return result ? result : hx_driver.stream_create(&lane->stream, HX_CU_STREAM_NON_BLOCKING);
}

static hx_lane *least_held(hx_gpu *gpu)
{
    hx_lane *best = NULL;
    for (unsigned i = 1; i < gpu->lane_count; i++)
        if (!best || gpu->lanes[i].holders < best->holders)
            best = &gpu->lanes[i];
    return best;
}

hx_lane *hx_lane_take(hx_gpu *gpu)
{
    if (hx_gpu_enter(gpu) != HX_OK)
        return NULL;
    hx_cu_result result = HX_CU_SUCCESS;
    pthread_mutex_lock(&gpu->lock);
    hx_lane *lane = least_held(gpu);
    if (!lane || (lane->holders > 0 && gpu->lane_count < HX_MAX_LANES)) {
        lane = &gpu->lanes[gpu->lane_count];
        result = hx_lane_open(lane);
        gpu->lane_count += result == HX_CU_SUCCESS;
    }
    lane->holders += result == HX_CU_SUCCESS;
    pthread_mutex_unlock(&gpu->lock);
    return hx_gpu_leave_after(gpu, result, "create a stream") == HX_OK ? lane : NULL;
}

void hx_lane_drop(hx_gpu *gpu, hx_lane *lane)
{
    pthread_mutex_lock(&gpu->lock);
    lane->holders--;
    pthread_mutex_unlock(&gpu->lock);
}

/* Threads may race here. One that records the event again only makes the other wait for more, and
 * one that stores an older ticket only makes it wait again. */
hx_cu_result hx_lanes_follow(hx_gpu *gpu, hx_lanes lanes, void *stream, hx_tickets followed)
{
    for (unsigned i = 0, count = gpu->lane_count; i < count; i++) {
        hx_lane *lane = &gpu->lanes[i];
        if (!(lanes >> i & 1) || lane->stream == stream)
            continue;
        uint64_t ticket = lane->queued;
        if (ticket <= followed[i] || ticket <= lane->settled)
            continue;
        hx_cu_result result = hx_driver.event_record(lane->event, lane->stream);
        if (result == HX_CU_SUCCESS)
            result = hx_driver.stream_wait(stream, lane->event, 0);
        if (result != HX_CU_SUCCESS)
            return result;
        followed[i] = ticket;
    }
    return HX_CU_SUCCESS;
}

hx_cu_result hx_lane_settle(hx_lane *lane)
{
    uint64_t ticket = lane->queued;
    hx_cu_result result = hx_driver.stream_synchronize(lane->stream);
    if (result == HX_CU_SUCCESS)
        lane->settled = ticket;
    return result;
}

/* Lane 0 is asked even when it is idle, so that a lasting fault is reported each time. */
hx_cu_result hx_lanes_settle(hx_gpu *gpu)
{
    hx_cu_result result = hx_lane_settle(&gpu->lanes[0]);
    for (unsigned i = 1; i < gpu->lane_count && result == HX_CU_SUCCESS; i++)
        if (gpu->lanes[i].settled < gpu->lanes[i].queued)
            result = hx_lane_settle(&gpu->lanes[i]);
    return result;
}
