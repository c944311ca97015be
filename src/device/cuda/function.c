/* Building kernels, and launching them. An hx_cuda_function is the driver's own handle. */
#include "base/threads.h"
#include "device/cuda/gpu.h"
#include "device/cuda/nvrtc.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A distinct source that the device has not loaded. */
typedef struct job {
    const char *source;
    hx_digest key;
    bool compiled;
    hx_status status;
    char message[HX_MESSAGE_BYTES]; /* errors are thread-local, so a worker's is carried over */
} job;

typedef struct build {
    hx_gpu *gpu;
    int cache;
    HX_ARRAY(job) jobs;
} build;

static hx_cuda_function *find_function(hx_gpu *gpu, const hx_digest *key)
{
    pthread_mutex_lock(&gpu->lock);
    uint32_t number = hx_interner_find(&gpu->keys, key, sizeof *key);
    hx_cuda_function *function = number == HX_NONE ? NULL : gpu->functions.items[number];
    pthread_mutex_unlock(&gpu->lock);
    return function;
}

/* False if memory ran out, or if another thread has loaded the same source meanwhile. */
static bool keep_function(hx_gpu *gpu, const hx_digest *key, hx_cuda_function *function)
{
    pthread_mutex_lock(&gpu->lock);
    size_t number = gpu->functions.count;
    bool kept =
        hx_append(&gpu->functions, function) && hx_intern(&gpu->keys, key, sizeof *key) == number;
    gpu->functions.count = number + kept;
    pthread_mutex_unlock(&gpu->lock);
    return kept;
}

/* Without this, a kernel gets at most 48 KiB. */
static hx_cu_result allow_all_shared_memory(const hx_gpu *gpu, void *function)
{
    int static_bytes;
    hx_cu_result result =
        hx_driver.function_get(&static_bytes, HX_CU_FUNCTION_STATIC_SHARED, function);
    if (result != HX_CU_SUCCESS)
        return result;
    return hx_driver.function_set(function, HX_CU_FUNCTION_MAX_DYNAMIC_SHARED,
                                  (int)gpu->limits.shared_bytes_per_block - static_bytes);
}

static hx_status load(hx_gpu *gpu, const hx_digest *key, const hx_image *image)
{
    HX_TRY(hx_gpu_enter(gpu));
    void *module;
    void *function;
    hx_cu_result result = hx_driver.module_load(&module, image->data);
    if (result == HX_CU_SUCCESS) {
        result = hx_driver.module_function(&function, module, "hx_kernel");
        if (result == HX_CU_SUCCESS)
            result = allow_all_shared_memory(gpu, function);
        if (result != HX_CU_SUCCESS || !keep_function(gpu, key, function))
            hx_driver.module_unload(module);
    }
    hx_gpu_leave();
    if (result != HX_CU_SUCCESS)
        return hx_driver_fail(result, gpu->device.name, "load a kernel");
    return find_function(gpu, key) ? HX_OK : HX_ERROR_MEMORY;
}

static hx_status fetch_and_load(const build *work, job *task)
{
    hx_image image;
    if (!hx_cache_read(work->cache, &task->key, &image)) {
        HX_TRY(hx_nvrtc_compile(task->source, work->gpu->limits.architecture, &image));
        hx_cache_write(work->cache, &task->key, &image);
        task->compiled = true;
    }
    hx_status status = load(work->gpu, &task->key, &image);
    hx_free(image.data);
    return status;
}

static void run_job(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const build *work = context;
    job *task = &work->jobs.items[index];
    task->status = fetch_and_load(work, task);
    if (task->status != HX_OK)
        (void)snprintf(task->message, sizeof task->message, "%s", hx_error_message());
}

static hx_status run_jobs(build *work)
{
    work->cache = hx_cache_open();
    hx_parallel_for(work->jobs.count, hx_threads(), run_job, work);
    bool grown = false;
    hx_status status = HX_OK;
    for (size_t i = 0; i < work->jobs.count; i++) {
        const job *task = &work->jobs.items[i];
        grown |= task->compiled;
        if (status == HX_OK && task->status != HX_OK)
            status = hx_fail(task->status, "%s", task->message);
    }
    if (grown)
        hx_cache_trim(work->cache);
    if (work->cache >= 0)
        close(work->cache);
    return status;
}

static bool add_job(build *work, const char *source, const hx_digest *key)
{
    for (size_t i = 0; i < work->jobs.count; i++)
        if (memcmp(&work->jobs.items[i].key, key, sizeof *key) == 0)
            return true;
    return hx_append(&work->jobs, ((job){.source = source, .key = *key}));
}

hx_status hx_cuda_build(hx_device *device, const char *const *sources, size_t count,
                        hx_cuda_function **functions)
{
    HX_TRY(hx_driver_check_process(device->name));
    HX_LOCAL hx_digest *keys = hx_allocate(count, sizeof *keys);
    if (!keys)
        return HX_ERROR_MEMORY;
    build work = {.gpu = (hx_gpu *)device};
    hx_status status = HX_OK;
    for (size_t i = 0; i < count && status == HX_OK; i++) {
        keys[i] = hx_nvrtc_key(sources[i], work.gpu->limits.architecture);
        if (!find_function(work.gpu, &keys[i]) && !add_job(&work, sources[i], &keys[i]))
            status = HX_ERROR_MEMORY;
    }
    if (status == HX_OK && work.jobs.count > 0)
        status = run_jobs(&work);
    hx_free(work.jobs.items);
    for (size_t i = 0; i < count && status == HX_OK; i++)
        functions[i] = find_function(work.gpu, &keys[i]);
    return status;
}

hx_status hx_cuda_launch(hx_device *device, const hx_cuda_function *function,
                         const hx_cuda_geometry *geometry, const void *arguments)
{
    const hx_gpu *gpu = (const hx_gpu *)device;
    const unsigned *grid = geometry->grid;
    void *parameters[] = {(void *)arguments};
    HX_TRY(hx_gpu_enter(gpu));
    hx_cu_result result = hx_driver.launch(
        (void *)function, grid[0], grid[1], grid[2], geometry->threads, 1, 1,
        (unsigned)HX_MIN(geometry->shared_bytes, UINT_MAX), gpu->stream, parameters, NULL);
    hx_gpu_leave();
    if (result == HX_CU_SUCCESS)
        return HX_OK;
    return hx_driver_fail(result, device->name,
                          "launch %u x %u x %u blocks of %u threads and %zu shared bytes", grid[0],
                          grid[1], grid[2], geometry->threads, geometry->shared_bytes);
}
