/* The basis extension of heliox/crt.h, from tables that each run supplies. */
#ifndef HX_KERNEL_CRT_EXTENSION_H
#define HX_KERNEL_CRT_EXTENSION_H

#include "device/buffer.h"
#include "kernel/crt/crt_layout.cuh"

/* The code for one word size on one device. Threads may share it. */
typedef struct hx_crt_kernel hx_crt_kernel;

HX_CHECKED hx_crt_kernel *hx_crt_kernel_load(hx_device *device, unsigned word_bits);

/* The target's words are apart from all that is read. The batch is at most 65535. */
HX_CHECKED hx_status hx_crt_kernel_run(const hx_crt_kernel *extension,
                                       const hx_crt_arguments *arguments, size_t n, size_t batch,
                                       hx_secrecy secrecy);

/* One tile on a CPU. */
typedef void hx_tile_extension(const hx_crt_arguments *arguments, size_t entry, size_t position,
                               hx_secrecy secrecy);
hx_tile_extension hx_extend_tile32, hx_extend_tile32_avx2, hx_extend_tile64;

#endif
