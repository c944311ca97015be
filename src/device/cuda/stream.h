/* The inside of an hx_stream. */
#ifndef HX_DEVICE_CUDA_STREAM_H
#define HX_DEVICE_CUDA_STREAM_H

#include "device/cuda/gpu.h"
#include "device/stream.h"

struct hx_stream {
    hx_object object;
    hx_cuda_sink sink;
    hx_gpu *gpu;
    hx_lane *lane;
    void *handle;
    void *handover; /* for a caller's stream: the event by which the lane waits for it */
    hx_lanes awaited;
    hx_tickets followed;
};

#endif
