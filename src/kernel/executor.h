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

    /* As hx_kernel_function and hx_kernel_workspace. Each may be NULL, for none. */
    hx_cuda_function *(*function)(const void *loaded, size_t stage);
    size_t (*workspace)(const void *loaded, size_t batch, unsigned threads);

    hx_status (*run)(const void *loaded, const hx_stage_call *call);

    hx_policy policy;

    /* A batch runs in pieces of at most this many entries, and, unless one entry alone needs more,
     * this much scratch memory. */
    size_t max_batch;
    size_t max_scratch_bytes;
} hx_executor;

extern const hx_executor hx_cpu_executor;
extern const hx_executor hx_cuda_executor;

#endif
