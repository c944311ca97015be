/* What a kind of device must provide to run schedules. */
#ifndef HX_KERNEL_EXECUTOR_H
#define HX_KERNEL_EXECUTOR_H

#include "kernel/kernel.h"

typedef struct hx_executor {
    /* An object with the twiddles and whatever else all schedules of these parameters share. */
    void *(*create_tables)(const hx_params *params, hx_device *device);

    /* An object with the schedule in runnable form. The schedule and tables outlive it. Threads may
     * load with the same tables, and run the same loaded schedule, at once. */
    void *(*load)(void *tables, const hx_schedule *schedule);

    /* Runs every stage on `batch` entries, given a view of each place. Any further memory that it
     * needs has this secrecy. */
    hx_status (*run)(const void *loaded, const hx_view *places, size_t batch, hx_secrecy secrecy);

    /* A batch runs in pieces of at most this many entries, and, unless one entry alone needs more,
     * this much scratch memory. */
    size_t max_batch;
    size_t max_scratch_bytes;
} hx_executor;

extern const hx_executor hx_cpu_executor;
extern const hx_executor hx_cuda_executor;

#endif
