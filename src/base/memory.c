#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void report_exhaustion(size_t count, size_t size)
{
    hx_set_error(HX_ERROR_MEMORY, "out of host memory for %zu items of %zu bytes", count, size);
}

void *hx_allocate(size_t count, size_t size)
{
    void *memory = calloc(HX_MAX(count, 1), HX_MAX(size, 1));
    if (!memory)
        report_exhaustion(count, size);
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
