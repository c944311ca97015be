/* Compiling CUDA C to a cubin with NVRTC. Architectures are numbered 90 for sm_90. */
#ifndef HX_DEVICE_CUDA_NVRTC_H
#define HX_DEVICE_CUDA_NVRTC_H

#include "device/cuda/cache.h"

/* Call it once, before the others. The driver's version is 12040 for CUDA 12.4. */
HX_CHECKED hx_status hx_nvrtc_start(int driver_version);

/* A digest of all that decides the image: source, options, architecture and NVRTC's version. */
hx_digest hx_nvrtc_key(const char *source, unsigned architecture);

HX_CHECKED hx_status hx_nvrtc_compile(const char *source, unsigned architecture, hx_image *image);

#endif
