/* The host as a device, once for each instruction set. */
#ifndef HX_DEVICE_CPU_H
#define HX_DEVICE_CPU_H

#include "device/device.h"

/* By its full name, such as "cpu:avx2". Fails where the processor lacks the instructions. */
HX_CHECKED hx_device *hx_cpu_device(const char *name);

#endif
