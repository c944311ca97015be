#ifndef HX_BASE_CLOCK_H
#define HX_BASE_CLOCK_H

#include <time.h>

/* Since some fixed moment. It never goes back. */
static inline double hx_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
