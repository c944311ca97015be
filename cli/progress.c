#include "progress.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_BETWEEN 0.2
#define ERASE_LINE "\r\033[K"

static volatile sig_atomic_t is_shown;
static double next_time;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool show(const char *step, size_t done, size_t total, void *context)
{
    (void)context;
    if (now() < next_time)
        return true;
    next_time = now() + SECONDS_BETWEEN;
    is_shown = 1;
    if (total > 0)
        (void)fprintf(stderr, ERASE_LINE "%s: %zu of %zu", step, done, total);
    else
        (void)fprintf(stderr, ERASE_LINE "%s: %zu", step, done);
    return true;
}

hx_progress terminal_progress(void)
{
    if (next_time == 0)
        next_time = now() + SECONDS_BETWEEN;
    return (hx_progress){.report = isatty(STDERR_FILENO) ? show : NULL};
}

void clear_progress(void)
{
    if (is_shown && write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) > 0)
        is_shown = 0;
}
