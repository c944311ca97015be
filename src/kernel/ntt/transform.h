/* Transforms by a named schedule, each with tables of its own. */
#ifndef HX_KERNEL_NTT_TRANSFORM_H
#define HX_KERNEL_NTT_TRANSFORM_H

#include "device/tensor.h"
#include "kernel/kernel.h"
#include "kernel/ntt/ntt_layout.cuh"

#include <heliox/ntt.h>

typedef struct hx_ntt_schedule {
    hx_ntt_algorithm algorithm; /* not the default */
    unsigned log_width;         /* 1 if indexed, else 2 to 4 */
    bool inverse;
} hx_ntt_schedule;

static inline bool hx_ntt_fits(hx_ntt_schedule schedule, unsigned log_n)
{
    return schedule.algorithm != HX_NTT_FIXED_RADIX || log_n % schedule.log_width == 0;
}

static inline unsigned hx_ntt_pass_count(hx_ntt_schedule schedule, unsigned log_n)
{
    return (log_n + schedule.log_width - 1) / schedule.log_width;
}

/* In the order in which they run. A short pass takes the longest strides. */
static inline hx_ntt_pass hx_ntt_pass_at(hx_ntt_schedule schedule, unsigned log_n, unsigned index)
{
    unsigned later = schedule.inverse ? index : hx_ntt_pass_count(schedule, log_n) - 1 - index;
    unsigned log_stride = later * schedule.log_width;
    unsigned stages = HX_MIN(schedule.log_width, log_n - log_stride);
    return (hx_ntt_pass){log_n - log_stride - stages, stages, log_stride};
}

/* ---- Tables, for all primes, on one device ---- */

typedef struct hx_ntt_tables {
    hx_object object;
    const hx_params *params;
    hx_tensor *words;     /* [prime id, its table] */
    hx_tensor *positions; /* if indexed: [stage, butterfly, 2], in 32 bits */
} hx_ntt_tables;

/* Schedules of one layout share their tables. In each direction there are the indexed one, the
 * compact one, and one for each radix. */
#define HX_NTT_LAYOUTS 10
size_t hx_ntt_layout(hx_ntt_schedule schedule);

HX_CHECKED hx_ntt_tables *hx_ntt_tables_create(const hx_params *params, hx_ntt_schedule schedule,
                                               hx_device *device);

/* ---- Running ---- */

typedef struct hx_transform {
    hx_object object;
    hx_ntt_schedule schedule;
    const hx_ntt_tables *tables;
    struct hx_cuda_function *function; /* on a GPU */
} hx_transform;

/* On the tables' device. Threads may share it. */
HX_CHECKED hx_transform *hx_transform_load(hx_ntt_schedule schedule, const hx_ntt_tables *tables);

/* Words below 2q, to canonical words elsewhere. The batch is at most 65535. A `table` is read in
 * place of the transform's own words, and has their bytes in each row; it may be NULL. */
HX_CHECKED hx_status hx_transform_run(const hx_transform *transform, const hx_tensor *table,
                                      hx_basis primes, hx_view source, hx_view target,
                                      size_t batch);

/* One row on a CPU, with its prime's table. */
typedef void hx_row_transform(const hx_transform *transform, const void *table, const void *source,
                              void *target);
hx_row_transform hx_transform_row32, hx_transform_row32_avx2, hx_transform_row64;

#endif
