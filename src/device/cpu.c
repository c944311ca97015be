#include "device/cpu.h"

#include "base/memory.h"
#include "device/pool.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define CACHE_LINE ((size_t)64)
#define HUGE_PAGE ((size_t)2 << 20)

/* Column passes stride across many pages, so large blocks ask for huge ones. */
static void *allocate(hx_device *device, size_t bytes)
{
    void *data;
    if (posix_memalign(&data, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return hx_fail_null(HX_ERROR_MEMORY, "%s is out of memory for %zu more bytes", device->name,
                            bytes);
    if (bytes >= HUGE_PAGE)
        (void)madvise(data, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return data;
}

static void free_block(hx_device *device, void *data, size_t bytes)
{
    (void)device, (void)bytes;
    free(data);
}

static hx_status copy(hx_device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
    return HX_OK;
}

static hx_status synchronize(hx_device *device)
{
    (void)device;
    return HX_OK;
}

static const hx_device_methods methods = {
    .allocate = allocate,
    .free = free_block,
    .upload = copy,
    .download = copy,
    .copy = copy,
    .synchronize = synchronize,
};

/* Slowest first. */
static hx_device devices[] = {
    {.isa = HX_ISA_PORTABLE, .name = "cpu:portable"},
    {.isa = HX_ISA_AVX2, .name = "cpu:avx2"},
    {.isa = HX_ISA_AVX512, .name = "cpu:avx512"},
};

static bool is_supported(hx_isa isa)
{
#ifdef __x86_64__
    if (isa == HX_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == HX_ISA_AVX512)
        return is_supported(HX_ISA_AVX2) && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vnni") &&
               __builtin_cpu_supports("avx512ifma");
#endif
    return isa == HX_ISA_PORTABLE;
}

static void describe_processor(char *description, size_t room)
{
    (void)snprintf(description, room, "CPU");
#ifdef __x86_64__
    const unsigned first_brand_leaf = 0x80000002;
    unsigned brand[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++) {
        unsigned *part = &brand[4 * leaf];
        if (!__get_cpuid(first_brand_leaf + (unsigned)leaf, part, part + 1, part + 2, part + 3))
            return;
    }
    const char *text = (const char *)brand + strspn((const char *)brand, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    (void)snprintf(description, room, "%.*s", (int)length, text);
#endif
}

static hx_device *best;

static void discover(void)
{
    for (size_t i = 0; i < HX_COUNT(devices); i++) {
        hx_device *device = &devices[i];
        device->object.type = &hx_device_class;
        device->kind = HX_DEVICE_CPU;
        device->methods = &methods;
        device->pool = hx_host_pool();
        describe_processor(device->description, sizeof device->description);
        if (is_supported(device->isa))
            best = device;
    }
}

hx_device *hx_host(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return best;
}

hx_device *hx_cpu_device(const char *name)
{
    const hx_device *host = hx_host();
    for (size_t i = 0; i < HX_COUNT(devices); i++) {
        if (strcmp(devices[i].name, name) != 0)
            continue;
        if (!is_supported(devices[i].isa))
            return hx_fail_null(HX_ERROR_DEVICE,
                                "device_get: this processor (%s) cannot run %s; use \"cpu\"",
                                host->description, name);
        return &devices[i];
    }
    return hx_fail_null(HX_ERROR_ARGUMENT,
                        "device_get: there is no device \"%s\"; use cpu, cpu:portable, cpu:avx2, "
                        "cpu:avx512, cuda or cuda:N",
                        name);
}

const char *hx_cpu_name(size_t index)
{
    return index < HX_COUNT(devices) ? devices[index].name : NULL;
}

const char *hx_cpu_feature(size_t index)
{
#ifdef __x86_64__
#define FEATURE(name) (__builtin_cpu_supports(name) ? (name) : NULL)
    const char *features[] = {FEATURE("sse2"),      FEATURE("avx2"),     FEATURE("fma"),
                              FEATURE("avx512f"),   FEATURE("avx512dq"), FEATURE("avx512vnni"),
                              FEATURE("avx512ifma")};
    for (size_t i = 0; i < HX_COUNT(features); i++)
        if (features[i] && index-- == 0)
            return features[i];
#else
    (void)index;
#endif
    return NULL;
}
