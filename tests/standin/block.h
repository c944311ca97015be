/* Runs the threads of one block as fibers. The next to run is drawn at random from those that can,
 * and runs until it waits or ends, so a missing barrier changes the result. */
#ifndef TESTS_STANDIN_BLOCK_H
#define TESTS_STANDIN_BLOCK_H

#include "standin/module.h"
#include "standin/result.h"

#include <stdbool.h>
#include <stdint.h>

/* The module says which block, and how large. One call at a time; none after a failure. */
result block_run(standin_module *module, const void *parameter);

/* Whether the caller is a thread of a kernel. */
bool block_is_running(void);

/* For a thread of a kernel, or its signal handler: block_run returns this, and the call never. */
void block_abandon(result code, const char *what);

/* From one stream, seeded by HELIOX_TEST_SEED. */
uint64_t draw_below(uint64_t bound);

#endif
