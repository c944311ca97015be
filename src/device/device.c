#include "device/device.h"

#include "device/cpu.h"
#include "device/cuda.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ORDINAL_DIGITS 4

const hx_class hx_device_class = {.name = "hx_device", .permanent = true};

static bool is_ordinal(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MAX_ORDINAL_DIGITS && text[digits] == '\0';
}

hx_device *hx_device_get(const char *name)
{
    if (!hx_check_pointer("device_get", "the name", name))
        return NULL;
    if (strcmp(name, "cpu") == 0)
        return hx_host();
    if (strcmp(name, "cuda") == 0)
        return hx_cuda_device(0);
    const size_t prefix = strlen("cuda:");
    if (strncmp(name, "cuda:", prefix) == 0 && is_ordinal(name + prefix))
        return hx_cuda_device((unsigned)strtoul(name + prefix, NULL, 10));
    return hx_cpu_device(name);
}

const char *hx_device_name(const hx_device *device)
{
    return hx_check("device_name", device, &hx_device_class) ? device->name : NULL;
}

const char *hx_device_description(const hx_device *device)
{
    return hx_check("device_description", device, &hx_device_class) ? device->description : NULL;
}

hx_status hx_synchronize(hx_device *device)
{
    if (!hx_check("synchronize", device, &hx_device_class))
        return hx_failure();
    return device->methods->synchronize(device);
}
