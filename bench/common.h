/* What the benchmarks share. */
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <heliox/heliox.h>

double seconds_now(void);
void sort_seconds(double *seconds, size_t count);

/* On whichever devices. False after a failure too. */
bool same_words(const hx_value *a, const hx_value *b);

#endif
