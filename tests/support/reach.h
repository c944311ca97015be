/* Which devices a case runs on. Each new kernel takes a GPU's compiler about a second, and the
 * stand-in longer. */
#ifndef TESTS_SUPPORT_REACH_H
#define TESTS_SUPPORT_REACH_H

#include "support/devices.h"

#include "device/device.h"

typedef enum reach {
    CPU_DEVICES,
    REAL_DEVICES,
    ALL_DEVICES
} reach;

static inline bool reaches(reach how_far, const hx_device *device)
{
    return device->kind == HX_DEVICE_CPU ||
           how_far >= (cuda_is_standin() ? ALL_DEVICES : REAL_DEVICES);
}

/* A real GPU for the cases whose number is a multiple of `period`, and only CPUs for the rest. */
static inline reach one_in(size_t period, size_t number)
{
    return number % period == 0 ? REAL_DEVICES : CPU_DEVICES;
}

#endif
