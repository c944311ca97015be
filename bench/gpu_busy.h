/* How long a GPU is busy, from the kernels' own timestamps. It loads CUPTI at run time. */
#ifndef BENCH_GPU_BUSY_H
#define BENCH_GPU_BUSY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct busy_time {
    double seconds; /* during which at least one kernel ran */
    size_t launches;
} busy_time;

/* False where CUPTI is not installed. It slows launches down from then on, so time them first. */
bool start_busy_time(void);

/* Synchronize before it. With `list`, it prints each launch. */
busy_time stop_busy_time(bool list);

#endif
