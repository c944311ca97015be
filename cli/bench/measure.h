/* Times one operation, and checks the result of its last call.
 *
 * On a CPU a round is one call. On a GPU it is many calls back to back and one hx_synchronize, and
 * the calls take turns among copies of the operands and keys, so that none stays in the L2 cache.
 * Either way, untimed calls come first. */
#ifndef CLI_BENCH_MEASURE_H
#define CLI_BENCH_MEASURE_H

#include "bench/operations.h"

#define MAX_ROUNDS 1000

typedef struct measurement {
    const char *name;
    double best;   /* seconds a call, in the best round */
    double median; /* and in the median one */
    double bits;   /* -log2 of the error in the worst slot */
    size_t calls;  /* in a round */
    size_t copies;
    size_t device_peak_bytes; /* while it was prepared, timed and checked */
} measurement;

/* Complains if the library fails, or if the result is wrong. */
bool measure(const workload *work, const operation *timed, unsigned rounds, measurement *out);

#endif
