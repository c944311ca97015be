/* A launch, checked and with its parameter copied, for a stream or a graph to run later. */
#ifndef TESTS_STANDIN_KERNEL_H
#define TESTS_STANDIN_KERNEL_H

#include "standin/api.h"
#include "standin/module.h"

typedef struct launch {
    standin_module *module;
    standin_index grid, block;
    unsigned shared_bytes;
    bool faults; /* as a test has asked */
    char parameter[STANDIN_MAX_PARAMETER_BYTES];
} launch;

/* These need the context entered. */
result launch_describe(launch *out, const kernel_node *given);
result launch_run(const launch *described);

/* Adds it to a graph that a stream is capturing, after the last. */
result graph_capture(void *handle, const launch *described);

#endif
