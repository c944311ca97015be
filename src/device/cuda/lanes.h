/* The order between a GPU's streams; device/stream.h has the rules. All calls here but those that
 * take and drop a lane need the context entered, and none takes a lock. */
#ifndef HX_DEVICE_CUDA_LANES_H
#define HX_DEVICE_CUDA_LANES_H

#include "device/buffer.h"
#include "device/cuda/driver.h"

#define HX_MAX_LANES 64 /* the bits of hx_lanes; more streams than that share */

/* Tickets count the times that work was queued. It lasts as long as its GPU. */
typedef struct hx_lane {
    void *stream, *event;
    _Atomic uint64_t queued;  /* raised after the work is in the stream */
    _Atomic uint64_t settled; /* the host has seen it finish */
    unsigned holders;         /* under the GPU's lock */
} hx_lane;

/* For each lane, the ticket that some stream already waits for. */
typedef _Atomic uint64_t hx_tickets[HX_MAX_LANES];

struct hx_gpu;

hx_cu_result hx_lane_open(hx_lane *lane);

/* An idle one; or a new one; or else the one with the fewest holders. Never lane 0. */
HX_CHECKED hx_lane *hx_lane_take(struct hx_gpu *gpu);
void hx_lane_drop(struct hx_gpu *gpu, hx_lane *lane);

/* Makes a stream wait for what these lanes hold now. */
hx_cu_result hx_lanes_follow(struct hx_gpu *gpu, hx_lanes lanes, void *stream, hx_tickets followed);

/* These make the host wait. */
hx_cu_result hx_lane_settle(hx_lane *lane);
hx_cu_result hx_lanes_settle(struct hx_gpu *gpu);

#endif
