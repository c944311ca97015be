/* Running a schedule on a device. */
#ifndef HX_KERNEL_KERNEL_H
#define HX_KERNEL_KERNEL_H

#include "device/buffer.h"
#include "kernel/schedule.h"

/* A batch of polynomials on a device. Strides are in words; each row is contiguous and aligned to
 * 64 bytes. A batch stride of 0 gives every entry the same input. */
typedef struct hx_view {
    void *data;
    size_t row_stride, batch_stride;
} hx_view;

/* One parameter set's tables on one device. */
typedef struct hx_ring hx_ring;

/* A schedule loaded on a ring. Threads may share both. */
typedef struct hx_kernel hx_kernel;

HX_CHECKED hx_ring *hx_ring_create(const hx_params *params, hx_device *device);
HX_CHECKED hx_kernel *hx_kernel_load(hx_ring *ring, const hx_schedule *schedule);

/* `ports` has a view for each port of the graph. With HX_SECRET, all temporaries are wiped. */
HX_CHECKED hx_status hx_kernel_run(const hx_kernel *kernel, const hx_view *ports, size_t batch,
                                   hx_secrecy secrecy);

#endif
