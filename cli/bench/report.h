/* The results of `heliox bench`, on stdout. */
#ifndef CLI_BENCH_REPORT_H
#define CLI_BENCH_REPORT_H

#include "bench/measure.h"

typedef struct report {
    const char *parameters; /* the preset's name, or the shape */
    const workload *work;
    unsigned rounds;
    measurement rows[OPERATION_COUNT];
    size_t count;
} report;

void print_table(const report *results);
bool print_json(const report *results);

#endif
