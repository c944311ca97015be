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
} hx_cuda_limits;

HX_CHECKED hx_device *hx_cuda_device(unsigned ordinal);
const hx_cuda_limits *hx_cuda_limits_of(const hx_device *device);

/* An H100 that need not be there. Kernels can be loaded on it and declared, for their source, but
 * nothing may be compiled, launched or read back. */
HX_CHECKED hx_device *hx_cuda_blueprint(void);

/* A kernel. It belongs to its device, and lasts as long. */
typedef struct hx_cuda_function hx_cuda_function;

/* A source is whole, includes nothing, may use 128-bit integers, and defines one
 * `extern "C" __global__ void hx_kernel(T arguments)` for some struct T. Equal sources give one
 * function, which must be compiled before it is launched. */
HX_CHECKED hx_cuda_function *hx_cuda_declare(hx_device *device, const char *source);

/* Loads those that are not loaded yet, in parallel: from the disk cache, or else through NVRTC. */
HX_CHECKED hx_status hx_cuda_compile(hx_device *device, hx_cuda_function *const *functions,
                                     size_t count);

/* Both steps. */
HX_CHECKED hx_status hx_cuda_build(hx_device *device, const char *const *sources, size_t count,
                                   hx_cuda_function **functions);

const char *hx_cuda_source(const hx_cuda_function *function);

/* What compiling or fetching it took, on one thread; 0 until then. */
double hx_cuda_build_seconds(const hx_cuda_function *function);

typedef struct hx_cuda_geometry {
    unsigned grid[3];
    unsigned threads;
    size_t shared_bytes; /* dynamic */
    bool awaits; /* the kernel runs griddepcontrol.wait where it exists, so it may start early */
} hx_cuda_geometry;

/* Queues the kernel. `arguments` points to its one parameter, which is copied. */
HX_CHECKED hx_status hx_cuda_launch(hx_device *device, const hx_cuda_function *function,
                                    const hx_cuda_geometry *geometry, const void *arguments);

/* Where launches go: to a stream, or into a graph. It is the first member of what `take` needs. */
typedef struct hx_cuda_sink {
    hx_status (*take)(struct hx_cuda_sink *self, const hx_cuda_function *function,
                      const hx_cuda_geometry *geometry, const void *arguments);
} hx_cuda_sink;

/* The one that does hx_cuda_launch. */
hx_cuda_sink *hx_cuda_queue(hx_device *device);

#endif
