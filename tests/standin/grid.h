/* Runs a whole launch, its blocks in shuffled order, and turns a kernel's signals into results. */
#ifndef TESTS_STANDIN_GRID_H
#define TESTS_STANDIN_GRID_H

#include "standin/module.h"
#include "standin/result.h"

#include <stddef.h>

/* The module gives the sizes of grid and block. One call at a time; none after a failure. */
result grid_run(standin_module *module, size_t shared_bytes, const void *parameter);

#endif
