/* Copies between the GPUs of several processes. NCCL is loaded on first use; HELIOX_NCCL names
 * another library than the system's. */
#ifndef HX_DEVICE_NCCL_H
#define HX_DEVICE_NCCL_H

#include "device/device.h"

/* One rank makes it, and all who would join need it. */
typedef struct hx_nccl_id {
    char bytes[128];
} hx_nccl_id;

/* Releasing it waits for no other rank. */
typedef struct hx_nccl hx_nccl;

/* Loads NCCL, and gives the GPU's UUID: no two ranks may have the same. */
HX_CHECKED hx_status hx_nccl_probe(hx_device *gpu, uint64_t uuid[2]);

HX_CHECKED hx_status hx_nccl_make_id(hx_device *gpu, hx_nccl_id *id);

/* Waits for all the ranks. */
HX_CHECKED hx_nccl *hx_nccl_join(hx_device *gpu, const hx_nccl_id *id, unsigned rank,
                                 unsigned ranks);

/* Each takes an address on the GPU, follows the device's queued work, and waits for its copy. After
 * a failure nothing of NCCL's is left in that queue, and the object can only be released. */
HX_CHECKED hx_status hx_nccl_broadcast(hx_nccl *nccl, void *data, size_t bytes, unsigned root);
HX_CHECKED hx_status hx_nccl_send(hx_nccl *nccl, const void *data, size_t bytes, unsigned to);
HX_CHECKED hx_status hx_nccl_receive(hx_nccl *nccl, void *data, size_t bytes, unsigned from);

#endif
