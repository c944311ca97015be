#include "device/cuda/driver.h"

#include "device/cuda/library.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

_Static_assert(sizeof(void *) == sizeof(uint64_t), "device addresses travel as pointers");

hx_cuda_driver hx_driver;

static const hx_import imports[] = {
    {"cuInit", &hx_driver.init},
    {"cuDriverGetVersion", &hx_driver.version},
    {"cuGetErrorName", &hx_driver.error_name},
    {"cuGetErrorString", &hx_driver.error_string},
    {"cuDeviceGetCount", &hx_driver.device_count},
    {"cuDeviceGet", &hx_driver.device_get},
    {"cuDeviceGetName", &hx_driver.device_name},
    {"cuDeviceGetUuid_v2", &hx_driver.device_uuid},
    {"cuDeviceGetAttribute", &hx_driver.device_attribute},
    {"cuDevicePrimaryCtxRetain", &hx_driver.context_retain},
    {"cuCtxPushCurrent_v2", &hx_driver.context_push},
    {"cuCtxPopCurrent_v2", &hx_driver.context_pop},
    {"cuStreamCreate", &hx_driver.stream_create},
    {"cuStreamSynchronize", &hx_driver.stream_synchronize},
    {"cuStreamDestroy_v2", &hx_driver.stream_destroy},
    {"cuStreamWaitEvent", &hx_driver.stream_wait},
    {"cuStreamIsCapturing", &hx_driver.stream_is_capturing},
    {"cuEventCreate", &hx_driver.event_create},
    {"cuEventDestroy_v2", &hx_driver.event_destroy},
    {"cuEventRecord", &hx_driver.event_record},
    {"cuEventQuery", &hx_driver.event_query},
    {"cuEventSynchronize", &hx_driver.event_synchronize},
    {"cuEventElapsedTime", &hx_driver.event_elapsed},
    {"cuMemHostAlloc", &hx_driver.allocate_pinned},
    {"cuMemFreeHost", &hx_driver.free_pinned},
    {"cuMemHostRegister_v2", &hx_driver.pin},
    {"cuMemHostUnregister", &hx_driver.unpin},
    {"cuMemGetInfo_v2", &hx_driver.memory_info},
    {"cuMemAlloc_v2", &hx_driver.allocate},
    {"cuMemFree_v2", &hx_driver.free},
    {"cuMemcpyHtoDAsync_v2", &hx_driver.upload},
    {"cuMemcpyDtoHAsync_v2", &hx_driver.download},
    {"cuMemcpyDtoDAsync_v2", &hx_driver.copy},
    {"cuModuleLoadData", &hx_driver.module_load},
    {"cuModuleUnload", &hx_driver.module_unload},
    {"cuModuleGetFunction", &hx_driver.module_function},
    {"cuFuncGetAttribute", &hx_driver.function_get},
    {"cuFuncSetAttribute", &hx_driver.function_set},
    {"cuLaunchKernelEx", &hx_driver.launch},
    {"cuGraphCreate", &hx_driver.graph_create},
    {"cuGraphDestroy", &hx_driver.graph_destroy},
    {"cuGraphAddKernelNode_v2", &hx_driver.graph_add_kernel},
    {"cuGraphAddDependencies_v2", &hx_driver.graph_add_edges},
    {"cuGraphInstantiateWithFlags", &hx_driver.graph_instantiate},
    {"cuGraphLaunch", &hx_driver.graph_launch},
    {"cuGraphExecKernelNodeSetParams_v2", &hx_driver.executable_set_kernel},
    {"cuGraphExecDestroy", &hx_driver.executable_destroy},
    {0},
};

static bool forked;

static void note_fork(void)
{
    forked = true;
}

hx_status hx_driver_start(void)
{
    static const char *const paths[] = {"libcuda.so.1", NULL};
    HX_TRY(hx_library_load(&(hx_library){"NVIDIA's driver", "HELIOX_CUDA_DRIVER", paths, imports}));
    hx_cu_result result = hx_driver.init(0);
    if (result != HX_CU_SUCCESS)
        return hx_driver_fail(result, "cuda", "start NVIDIA's driver");
    if (pthread_atfork(NULL, NULL, note_fork) != 0)
        return hx_fail(HX_ERROR_MEMORY, "out of host memory for a fork handler");
    return HX_OK;
}

hx_status hx_driver_check_process(const char *device)
{
    if (forked)
        return hx_fail(HX_ERROR_DEVICE,
                       "%s: CUDA was started before this process was forked, and does not survive "
                       "that; fork before the first use of a GPU, or start a new program",
                       device);
    return HX_OK;
}

hx_status hx_driver_fail(hx_cu_result result, const char *device, const char *action, ...)
{
    char attempt[256];
    va_list arguments;
    va_start(arguments, action);
    (void)vsnprintf(attempt, sizeof attempt, action, arguments);
    va_end(arguments);

    const char *name;
    const char *reason;
    if (hx_driver.error_name(result, &name) != HX_CU_SUCCESS ||
        hx_driver.error_string(result, &reason) != HX_CU_SUCCESS)
        return hx_fail(HX_ERROR_DEVICE, "%s: cannot %s: CUDA error %d", device, attempt, result);
    if (result == HX_CU_OUT_OF_MEMORY)
        return hx_fail(HX_ERROR_MEMORY,
                       "%s: cannot %s: out of device memory; release values or keys, or use a "
                       "smaller batch",
                       device, attempt);
    return hx_fail(HX_ERROR_DEVICE, "%s: cannot %s: %s (%s)", device, attempt, reason, name);
}
