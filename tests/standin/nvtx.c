/* NVTX's ranges, which are only counted. */
#include "standin/api.h"

#include <stdio.h>

static _Thread_local int depth;
static _Thread_local char latest[256];

int nvtxRangePushA(const char *name)
{
    (void)snprintf(latest, sizeof latest, "%s", name);
    return depth++;
}

int nvtxRangePop(void)
{
    return --depth;
}

const char *standin_open_range(void)
{
    return depth == 0 ? NULL : latest;
}
