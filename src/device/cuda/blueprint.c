/* A GPU that exists only on paper. */
#include "device/cuda/gpu.h"
#include "device/pool.h"

#define KIB ((size_t)1024)

static void *allocate(hx_device *device, size_t bytes)
{
    (void)bytes;
    return device; /* an address that nothing follows */
}

static void free_data(hx_device *device, void *data, size_t bytes)
{
    (void)device, (void)data, (void)bytes;
}

static hx_status upload(hx_device *device, void *to, const void *host, size_t bytes)
{
    (void)device, (void)to, (void)host, (void)bytes;
    return HX_OK;
}

static const hx_device_methods methods = {
    .allocate = allocate, .free = free_data, .upload = upload};

hx_device *hx_cuda_blueprint(void)
{
    static hx_gpu gpu = {.device = {.object.type = &hx_device_class,
                                    .kind = HX_DEVICE_CUDA,
                                    .name = "sm_90",
                                    .description = "an H100, on paper",
                                    .methods = &methods},
                         .limits = {90, 132, 227 * KIB},
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&gpu.lock);
    if (!gpu.device.pool)
        gpu.device.pool = hx_pool_create();
    bool ready = gpu.device.pool != NULL;
    pthread_mutex_unlock(&gpu.lock);
    return ready ? &gpu.device : NULL;
}
