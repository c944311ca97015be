/* What every device can do with memory. All of a device's work runs in the order it was asked
 * for, so a buffer can be reused as soon as its last use has been queued. The streams of stream.h
 * keep up that appearance. */
#ifndef HX_DEVICE_DEVICE_H
#define HX_DEVICE_DEVICE_H

#include "base/object.h"

#include <heliox/device.h>

typedef enum hx_device_kind {
    HX_DEVICE_CPU,
    HX_DEVICE_CUDA
} hx_device_kind;

typedef enum hx_isa {
    HX_ISA_PORTABLE,
    HX_ISA_AVX2,
    HX_ISA_AVX512 /* with VNNI and IFMA: Ice Lake, Zen 4 and later */
} hx_isa;

typedef struct hx_device_methods {
    void *(*allocate)(hx_device *device, size_t bytes); /* aligned to 64 bytes */
    void (*free)(hx_device *device, void *data, size_t bytes);
    /* Both return once the host's memory is free to be used again. */
    hx_status (*upload)(hx_device *device, void *to, const void *host, size_t bytes);
    hx_status (*download)(hx_device *device, void *host, const void *from, size_t bytes);
    /* Within the device, between ranges that do not overlap. */
    hx_status (*copy)(hx_device *device, void *to, const void *from, size_t bytes);
    hx_status (*synchronize)(hx_device *device);
} hx_device_methods;

typedef struct hx_pool hx_pool;

struct hx_device {
    hx_object object;
    hx_device_kind kind;
    hx_isa isa; /* of a CPU */
    char name[16];
    char description[128];
    const hx_device_methods *methods;
    hx_pool *pool; /* devices that share memory share this */
};

extern const hx_class hx_device_class;

/* The device "cpu". Never fails. */
hx_device *hx_host(void);

#endif
