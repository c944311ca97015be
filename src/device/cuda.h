/* Building and launching kernels on an NVIDIA GPU. The driver and NVRTC are loaded on first use;
 * HELIOX_CUDA_DRIVER and HELIOX_NVRTC name other libraries than the system's. Any thread may call
 * these, and the caller's own current CUDA context is left as it was. */
#ifndef HX_DEVICE_CUDA_H
#define HX_DEVICE_CUDA_H

#include "device/device.h"

typedef struct hx_cuda_limits {
    unsigned architecture; /* 90 for sm_90 */
    unsigned multiprocessors;
    size_t shared_bytes_per_block; /* the most that a kernel can opt in to */
    size_t shared_bytes_per_multiprocessor;
} hx_cuda_limits;

HX_CHECKED hx_device *hx_cuda_device(unsigned ordinal);
const hx_cuda_limits *hx_cuda_limits_of(const hx_device *device);

/* A loaded kernel. It belongs to its device, and lasts as long. */
typedef struct hx_cuda_function hx_cuda_function;

/* Each source is whole, includes nothing, may use 128-bit integers, and defines one
 * `extern "C" __global__ void hx_kernel(T arguments)` for some struct T. A source is looked up in
 * memory, then in the disk cache; the rest are compiled in parallel. */
HX_CHECKED hx_status hx_cuda_build(hx_device *device, const char *const *sources, size_t count,
                                   hx_cuda_function **functions);

typedef struct hx_cuda_geometry {
    unsigned grid[3];
    unsigned threads;
    size_t shared_bytes; /* dynamic */
} hx_cuda_geometry;

/* Queues the kernel. `arguments` points to its one parameter, which is copied. */
HX_CHECKED hx_status hx_cuda_launch(hx_device *device, const hx_cuda_function *function,
                                    const hx_cuda_geometry *geometry, const void *arguments);

#endif
