#include "kernel/kernel.h"

#include "kernel/executor.h"

#include <string.h>

struct hx_ring {
    hx_object object;
    const hx_params *params;
    hx_device *device;
    const hx_executor *executor;
    void *tables;
};

struct hx_kernel {
    hx_object object;
    hx_ring *ring;
    const hx_schedule *schedule;
    void *loaded;
};

static void destroy_ring(void *object)
{
    hx_ring *ring = object;
    hx_release(ring->tables);
    hx_release(ring->params);
}

static void destroy_kernel(void *object)
{
    hx_kernel *kernel = object;
    hx_release(kernel->loaded);
    hx_release(kernel->schedule);
    hx_release(kernel->ring);
}

static const hx_class ring_class = {.name = "hx_ring", .destroy = destroy_ring};
static const hx_class kernel_class = {.name = "hx_kernel", .destroy = destroy_kernel};

hx_ring *hx_ring_create(const hx_params *params, hx_device *device)
{
    HX_AUTO hx_ring *ring = hx_object_create(&ring_class, sizeof *ring);
    if (!ring)
        return NULL;
    ring->params = hx_retain(params);
    ring->device = device;
    ring->executor = device->kind == HX_DEVICE_CUDA ? &hx_cuda_executor : &hx_cpu_executor;
    ring->tables = ring->executor->create_tables(params, device);
    return ring->tables ? hx_take(&ring) : NULL;
}

hx_kernel *hx_kernel_load(hx_ring *ring, const hx_schedule *schedule)
{
    if (!ring || !schedule)
        return NULL;
    HX_AUTO hx_kernel *kernel = hx_object_create(&kernel_class, sizeof *kernel);
    if (!kernel)
        return NULL;
    kernel->ring = hx_retain(ring);
    kernel->schedule = hx_retain(schedule);
    kernel->loaded = ring->executor->load(ring->tables, schedule);
    return kernel->loaded ? hx_take(&kernel) : NULL;
}

hx_status hx_kernel_run(const hx_kernel *kernel, const hx_view *ports, size_t batch,
                        hx_secrecy secrecy)
{
    const hx_schedule *schedule = kernel->schedule;
    const hx_executor *executor = kernel->ring->executor;
    size_t n = schedule->params->n;
    size_t word_bytes = schedule->params->word_bits / 8;
    size_t entry_bytes = schedule->scratch_rows * n * word_bytes;

    size_t piece = HX_MIN(batch, executor->max_batch);
    HX_AUTO hx_buffer *scratch = NULL;
    if (entry_bytes > 0) {
        piece = HX_MIN(piece, HX_MAX(executor->max_scratch_bytes / entry_bytes, 1));
        scratch = hx_buffer_create(kernel->ring->device, piece * entry_bytes, secrecy);
        if (!scratch)
            return hx_failure();
    }
    HX_LOCAL hx_view *views = hx_allocate(schedule->places.count, sizeof *views);
    if (!views)
        return hx_failure();
    memcpy(views, ports, schedule->port_count * sizeof *views);
    for (size_t i = schedule->port_count; scratch && i < schedule->places.count; i++) {
        char *data = (char *)scratch->data + schedule->places.items[i].first_row * n * word_bytes;
        views[i] = (hx_view){data, n, schedule->scratch_rows * n};
    }

    for (size_t first = 0; first < batch; first += piece) {
        for (size_t i = 0; i < schedule->port_count; i++)
            views[i].data = (char *)ports[i].data + first * ports[i].batch_stride * word_bytes;
        HX_TRY(executor->run(kernel->loaded, views, HX_MIN(piece, batch - first), secrecy));
    }
    return HX_OK;
}
