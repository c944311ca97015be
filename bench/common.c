#include "common.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_seconds(double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, ascending);
}

bool same_words(const hx_value *a, const hx_value *b)
{
    HX_AUTO hx_tensor *left = hx_value_words(a);
    HX_AUTO hx_tensor *right = hx_value_words(b);
    size_t bytes = hx_tensor_bytes(left);
    char *words = left && right ? malloc(2 * bytes) : NULL;
    bool same = words && hx_tensor_read(left, words, bytes) == HX_OK &&
                hx_tensor_read(right, words + bytes, bytes) == HX_OK &&
                memcmp(words, words + bytes, bytes) == 0;
    free(words);
    return same;
}
