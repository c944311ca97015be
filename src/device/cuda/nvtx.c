#include "device/nvtx.h"

#include "device/cuda/library.h"

#include <pthread.h>

static struct {
    int (*push)(const char *name);
    int (*pop)(void);
    bool loaded;
} nvtx;

static void load(void)
{
    /* CUDA 13 has the first of the two names, and CUDA 12 the second. */
    static const char *const paths[] = {
        "libnvtx3interop.so.1", "/usr/local/cuda/lib64/libnvtx3interop.so.1", "libnvToolsExt.so.1",
        "/usr/local/cuda/lib64/libnvToolsExt.so.1", NULL};
    static const hx_import imports[] = {
        {"nvtxRangePushA", &nvtx.push}, {"nvtxRangePop", &nvtx.pop}, {0}};
    hx_saved_error before = hx_error_save();
    nvtx.loaded = hx_library_load(&(hx_library){"NVTX", "HELIOX_NVTX", paths, imports}) == HX_OK;
    hx_error_restore(&before);
}

void hx_nvtx_push(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (nvtx.loaded)
        nvtx.push(name);
}

void hx_nvtx_pop(void)
{
    if (nvtx.loaded)
        nvtx.pop();
}
