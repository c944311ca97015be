#include "backend/services.h"

#include "device/per_device.h"

struct hx_services {
    hx_object object;
    const hx_params *params;
    hx_per_device rings, encoders;
};

static void destroy_services(void *object)
{
    hx_services *services = object;
    hx_per_device_clear(&services->rings);
    hx_per_device_clear(&services->encoders);
    hx_release(services->params);
}

static const hx_class services_class = {.name = "hx_services", .destroy = destroy_services};

hx_services *hx_services_create(const hx_params *params)
{
    hx_services *services = hx_object_create(&services_class, sizeof *services);
    if (!services)
        return NULL;
    services->params = hx_retain(params);
    hx_per_device_init(&services->rings);
    hx_per_device_init(&services->encoders);
    return services;
}

static void *make_ring(const void *params, hx_device *device)
{
    return hx_ring_create(params, device);
}

static void *make_encoder(const void *params, hx_device *device)
{
    (void)device;
    return hx_encoder_create(params);
}

hx_ring *hx_services_ring(hx_services *services, hx_device *device)
{
    return hx_per_device_get(&services->rings, device, make_ring, services->params);
}

hx_encoder *hx_services_encoder(hx_services *services)
{
    return hx_per_device_get(&services->encoders, hx_host(), make_encoder, services->params);
}
