/* Opening a GPU, and its memory. */
#include "device/cuda/gpu.h"

#include "device/cuda/nvrtc.h"
#include "device/pool.h"

#include <heliox/runner.h>
#include <stdio.h>

hx_status hx_gpu_enter(const hx_gpu *gpu)
{
    HX_TRY(hx_driver_check_process(gpu->device.name));
    hx_cu_result result = hx_driver.context_push(gpu->context);
    return result ? hx_driver_fail(result, gpu->device.name, "enter its context") : HX_OK;
}

void hx_gpu_leave(void)
{
    void *context;
    hx_driver.context_pop(&context);
}

hx_status hx_gpu_leave_after(const hx_gpu *gpu, hx_cu_result result, const char *action)
{
    hx_gpu_leave();
    return result ? hx_driver_fail(result, gpu->device.name, "%s", action) : HX_OK;
}

hx_status hx_gpu_enter_queue(hx_gpu *gpu)
{
    HX_TRY(hx_gpu_enter(gpu));
    hx_cu_result result = hx_lanes_follow(gpu, HX_ALL_LANES, gpu->lanes[0].stream, gpu->followed);
    return result ? hx_gpu_leave_after(gpu, result, "wait for its other streams") : HX_OK;
}

void hx_gpu_leave_queue(hx_gpu *gpu)
{
    gpu->lanes[0].queued++;
    hx_gpu_leave();
}

/* Waits for the device's own stream, then leaves. `result` is that of queueing the work. */
static hx_status finish(hx_gpu *gpu, hx_cu_result result, const char *action)
{
    return hx_gpu_leave_after(gpu, result ? result : hx_lane_settle(&gpu->lanes[0]), action);
}

static void *allocate(hx_device *device, size_t bytes)
{
    if (hx_gpu_enter((hx_gpu *)device) != HX_OK)
        return NULL;
    void *data;
    hx_cu_result result = hx_driver.allocate(&data, HX_MAX(bytes, 1));
    hx_gpu_leave();
    if (result == HX_CU_SUCCESS)
        return data;
    hx_driver_fail(result, device->name, "allocate %zu bytes", bytes);
    return NULL;
}

static void free_data(hx_device *device, void *data, size_t bytes)
{
    (void)bytes;
    hx_gpu *gpu = (hx_gpu *)device;
    if (hx_gpu_enter(gpu) != HX_OK)
        return;
    /* Queued kernels may still use it. Their faults last, so the next call reports them. */
    hx_lanes_settle(gpu);
    hx_driver.free(data);
    hx_gpu_leave();
}

static hx_status upload(hx_device *device, void *to, const void *host, size_t bytes)
{
    hx_gpu *gpu = (hx_gpu *)device;
    HX_TRY(hx_gpu_enter_queue(gpu));
    return finish(gpu, hx_driver.upload(to, host, bytes, gpu->lanes[0].stream),
                  "copy from the host");
}

static hx_status download(hx_device *device, void *host, const void *from, size_t bytes)
{
    hx_gpu *gpu = (hx_gpu *)device;
    HX_TRY(hx_gpu_enter_queue(gpu));
    return finish(gpu, hx_driver.download(host, from, bytes, gpu->lanes[0].stream),
                  "copy to the host");
}

static hx_status copy(hx_device *device, void *to, const void *from, size_t bytes)
{
    hx_gpu *gpu = (hx_gpu *)device;
    HX_TRY(hx_gpu_enter_queue(gpu));
    hx_cu_result result = hx_driver.copy(to, from, bytes, gpu->lanes[0].stream);
    hx_gpu_leave_queue(gpu);
    return result ? hx_driver_fail(result, device->name, "copy %zu bytes", bytes) : HX_OK;
}

static hx_status synchronize(hx_device *device)
{
    hx_gpu *gpu = (hx_gpu *)device;
    HX_TRY(hx_gpu_enter(gpu));
    return hx_gpu_leave_after(gpu, hx_lanes_settle(gpu), "finish its queued work");
}

static const hx_device_methods methods = {
    .allocate = allocate,
    .free = free_data,
    .upload = upload,
    .download = download,
    .copy = copy,
    .synchronize = synchronize,
};

static hx_cu_result read_limits(int card, hx_cuda_limits *limits)
{
    int major, minor, multiprocessors, per_block;
    const struct {
        int attribute, *value;
    } wanted[] = {{HX_CU_DEVICE_MAJOR, &major},
                  {HX_CU_DEVICE_MINOR, &minor},
                  {HX_CU_DEVICE_MULTIPROCESSORS, &multiprocessors},
                  {HX_CU_DEVICE_SHARED_PER_BLOCK_OPT_IN, &per_block}};
    for (size_t i = 0; i < HX_COUNT(wanted); i++) {
        hx_cu_result result =
            hx_driver.device_attribute(wanted[i].value, wanted[i].attribute, card);
        if (result != HX_CU_SUCCESS)
            return result;
    }
    *limits = (hx_cuda_limits){(unsigned)(10 * major + minor), (unsigned)multiprocessors,
                               (size_t)per_block};
    return HX_CU_SUCCESS;
}

static hx_status open_card(hx_gpu *gpu, int ordinal)
{
    hx_device *device = &gpu->device;
    int card;
    hx_cu_result result = hx_driver.device_get(&card, ordinal);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.device_name(device->description, sizeof device->description, card);
    if (result == HX_CU_SUCCESS)
        result = read_limits(card, &gpu->limits);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.context_retain(&gpu->context, card);
    if (result != HX_CU_SUCCESS)
        return hx_driver_fail(result, device->name, "open the GPU");
    gpu->card = card;
    HX_TRY(hx_gpu_enter(gpu));
    result = hx_lane_open(&gpu->lanes[0]);
    gpu->lane_count = result == HX_CU_SUCCESS;
    return hx_gpu_leave_after(gpu, result, "create a stream");
}

/* The pool comes last, so a device is open once it has one. */
static hx_status open_gpu(hx_gpu *gpu, unsigned ordinal)
{
    gpu->device =
        (hx_device){.object.type = &hx_device_class, .kind = HX_DEVICE_CUDA, .methods = &methods};
    (void)snprintf(gpu->device.name, sizeof gpu->device.name, "cuda:%u", ordinal);
    if (gpu->lane_count == 0)
        HX_TRY(open_card(gpu, (int)ordinal));
    gpu->queue.take = hx_gpu_take;
    gpu->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gpu->device.pool = hx_pool_create();
    return gpu->device.pool ? HX_OK : HX_ERROR_MEMORY;
}

/* Starting is tried once, and its failure is told to every thread that asks later. */
static struct {
    pthread_once_t once;
    hx_status status;
    char message[HX_MESSAGE_BYTES];
    unsigned count;
    hx_gpu *gpus;
    pthread_mutex_t opening;
} cuda = {.once = PTHREAD_ONCE_INIT, .opening = PTHREAD_MUTEX_INITIALIZER};

static hx_status start(void)
{
    HX_TRY(hx_driver_start());
    int count = 0;
    int version = 0;
    hx_cu_result result = hx_driver.device_count(&count);
    if (result == HX_CU_SUCCESS)
        result = hx_driver.version(&version);
    if (result != HX_CU_SUCCESS)
        return hx_driver_fail(result, "cuda", "count the GPUs");
    HX_TRY(hx_nvrtc_start(version));
    cuda.count = (unsigned)count;
    cuda.gpus = hx_allocate(cuda.count, sizeof *cuda.gpus);
    return cuda.gpus ? HX_OK : HX_ERROR_MEMORY;
}

static void start_and_remember(void)
{
    cuda.status = start();
    (void)snprintf(cuda.message, sizeof cuda.message, "%s", hx_error_message());
}

static bool has_started(void)
{
    pthread_once(&cuda.once, start_and_remember);
    if (cuda.status != HX_OK)
        return hx_fail_false(cuda.status, "%s", cuda.message);
    return hx_driver_check_process("cuda") == HX_OK;
}

unsigned hx_gpu_count(void)
{
    if (!has_started())
        return 0;
    if (cuda.count == 0)
        hx_set_error(HX_ERROR_DEVICE, "cuda: the driver shows no GPU; check CUDA_VISIBLE_DEVICES");
    return cuda.count;
}

hx_device *hx_cuda_device(unsigned ordinal)
{
    if (!has_started())
        return NULL;
    if (ordinal >= cuda.count)
        return hx_fail_null(HX_ERROR_DEVICE,
                            "cuda: there is no GPU %u; the driver shows %u, numbered from 0",
                            ordinal, cuda.count);
    hx_gpu *gpu = &cuda.gpus[ordinal];
    pthread_mutex_lock(&cuda.opening);
    hx_status status = gpu->device.pool ? HX_OK : open_gpu(gpu, ordinal);
    pthread_mutex_unlock(&cuda.opening);
    return status == HX_OK ? &gpu->device : NULL;
}

const hx_cuda_limits *hx_cuda_limits_of(const hx_device *device)
{
    return &((const hx_gpu *)device)->limits;
}

static bool is_gpu(const char *call, const hx_device *device)
{
    return hx_check(call, device, &hx_device_class) &&
           (device->kind == HX_DEVICE_CUDA ||
            hx_fail_false(HX_ERROR_ARGUMENT, "%s: %s is not a GPU", call, device->name));
}

unsigned hx_gpu_architecture(const hx_device *gpu)
{
    return is_gpu("gpu_architecture", gpu) ? hx_cuda_limits_of(gpu)->architecture : 0;
}

unsigned hx_gpu_multiprocessors(const hx_device *gpu)
{
    return is_gpu("gpu_multiprocessors", gpu) ? hx_cuda_limits_of(gpu)->multiprocessors : 0;
}

size_t hx_gpu_free_bytes(const hx_device *gpu)
{
    if (!is_gpu("gpu_free_bytes", gpu) || hx_gpu_enter((const hx_gpu *)gpu) != HX_OK)
        return 0;
    size_t free_bytes, total;
    hx_cu_result result = hx_driver.memory_info(&free_bytes, &total);
    return hx_gpu_leave_after((const hx_gpu *)gpu, result, "tell its free memory") == HX_OK
               ? free_bytes
               : 0;
}

void *hx_gpu_stream(const hx_device *gpu)
{
    return is_gpu("gpu_stream", gpu) ? ((const hx_gpu *)gpu)->lanes[0].stream : NULL;
}

size_t hx_gpu_kernels(const hx_device *gpu)
{
    return is_gpu("gpu_kernels", gpu) ? ((const hx_gpu *)gpu)->loaded : 0;
}

size_t hx_gpu_compilations(const hx_device *gpu)
{
    return is_gpu("gpu_compilations", gpu) ? ((const hx_gpu *)gpu)->compiled : 0;
}
