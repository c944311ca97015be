#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* glibc serves malloc up to this size from a cache of the thread's own, which calloc passes by. */
#define MAX_SMALL_BYTES 1024

static void report_exhaustion(size_t count, size_t size)
{
    hx_set_error(HX_ERROR_MEMORY, "out of host memory for %zu items of %zu bytes", count, size);
}

void *hx_allocate(size_t count, size_t size)
{
    size_t bytes;
    bool small = !__builtin_mul_overflow(count, size, &bytes) && bytes <= MAX_SMALL_BYTES;
    void *memory = small ? malloc(HX_MAX(bytes, 1)) : calloc(count, size);
    if (!memory)
        report_exhaustion(count, size);
    else if (small)
        explicit_bzero(memory, bytes); /* a compiler would turn memset back into calloc */
    return memory;
}

void *hx_duplicate(const void *items, size_t count, size_t size)
{
    void *copy = hx_allocate(count, size);
    if (copy && count > 0)
        memcpy(copy, items, count * size);
    return copy;
}

void hx_free(const void *memory)
{
    free((void *)memory);
}

void hx_free_variable(void *variable)
{
    void *memory;
    memcpy(&memory, variable, sizeof memory);
    free(memory);
}

bool hx_reserve(void *items, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return true;
    size_t wanted = HX_MAX(count, 2 * *capacity + 4);
    size_t bytes;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = __builtin_mul_overflow(wanted, size, &bytes) ? NULL : realloc(memory, bytes);
    if (!memory) {
        report_exhaustion(wanted, size);
        return false;
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}
