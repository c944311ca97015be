#include "gpu_busy.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONCURRENT_KERNEL 10 /* a kind of activity */
#define BUFFER_BYTES ((size_t)1 << 20)
#define MAX_LAUNCHES 16384

/* The start of CUPTI's record of a kernel, as in versions 12 and 13. */
typedef struct kernel_record {
    uint32_t kind;
    uint16_t configuration, registers;
    uint32_t caches[2];
    uint64_t start, end, completed; /* in nanoseconds */
    uint32_t device, context, stream;
    uint32_t grid[3];
} kernel_record;

typedef void buffer_wanted(uint8_t **buffer, size_t *bytes, size_t *max_records);
typedef void buffer_filled(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                           size_t used);

static struct {
    int (*register_callbacks)(buffer_wanted *wanted, buffer_filled *filled);
    int (*enable)(int kind);
    int (*disable)(int kind);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *buffer, size_t used, kernel_record **record);
} cupti;

static kernel_record launches[MAX_LAUNCHES];
static size_t launch_count;

static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *max_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes, size_t used)
{
    (void)context, (void)stream, (void)bytes;
    for (kernel_record *record = NULL; cupti.next_record(buffer, used, &record) == 0;)
        if (record->kind == CONCURRENT_KERNEL && launch_count < MAX_LAUNCHES)
            launches[launch_count++] = *record;
    free(buffer);
}

static bool import(void *library, const char *name, void *function)
{
    void *found = dlsym(library, name);
    memcpy(function, &found, sizeof found);
    return found != NULL;
}

static bool load_cupti(void)
{
    void *library = dlopen("libcupti.so.13", RTLD_NOW);
    if (!library)
        library = dlopen("libcupti.so.12", RTLD_NOW);
    return library &&
           import(library, "cuptiActivityRegisterCallbacks", &cupti.register_callbacks) &&
           import(library, "cuptiActivityEnable", &cupti.enable) &&
           import(library, "cuptiActivityDisable", &cupti.disable) &&
           import(library, "cuptiActivityFlushAll", &cupti.flush) &&
           import(library, "cuptiActivityGetNextRecord", &cupti.next_record) &&
           cupti.register_callbacks(give_buffer, take_buffer) == 0;
}

bool start_busy_time(void)
{
    static bool loaded;
    loaded = loaded || load_cupti();
    launch_count = 0;
    return loaded && cupti.enable(CONCURRENT_KERNEL) == 0;
}

static int earliest_first(const void *left, const void *right)
{
    const kernel_record *a = left;
    const kernel_record *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

busy_time stop_busy_time(bool list)
{
    cupti.flush(1);
    cupti.disable(CONCURRENT_KERNEL);
    qsort(launches, launch_count, sizeof *launches, earliest_first);
    uint64_t busy = 0;
    uint64_t until = 0;
    for (const kernel_record *at = launches; at < launches + launch_count; at++) {
        if (at->end > until) {
            busy += at->end - (at->start > until ? at->start : until);
            until = at->end;
        }
        if (list)
            printf("    at %8.1f us for %7.1f us: %u x %u x %u blocks, %u registers\n",
                   (double)(at->start - launches[0].start) / 1e3,
                   (double)(at->end - at->start) / 1e3, at->grid[0], at->grid[1], at->grid[2],
                   at->registers);
    }
    return (busy_time){(double)busy / 1e9, launch_count};
}
