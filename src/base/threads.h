/* One process-wide pool of worker threads. It starts on first use, and again after a fork. */
#ifndef HX_BASE_THREADS_H
#define HX_BASE_THREADS_H

#include "base/error.h"

#define HX_MAX_THREADS 256

/* `worker` is below the `workers` of the call, and no two running tasks of one call share it. */
typedef void hx_task(void *context, size_t index, unsigned worker);

/* Runs task(context, i, worker) for each i below `count`, on at most `workers` threads including
 * the caller's, and returns when all are done. It cannot fail: where the pool is busy or cannot
 * grow, fewer threads do the work. Any thread may call it, a task included. */
void hx_parallel_for(size_t count, unsigned workers, hx_task *task, void *context);

#endif
