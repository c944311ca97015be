/* Device memory. A region ends at unmapped pages, as nearly as its alignment lets it, and the slack
 * around it is checked for writes. It is open only during a copy, or from a kernel's first touch to
 * that kernel's end, so host code that follows a device address crashes as it would on a GPU.
 * One thread at a time may call these. */
#ifndef TESTS_STANDIN_MEMORY_H
#define TESTS_STANDIN_MEMORY_H

#include "standin/result.h"

#include <stdbool.h>
#include <stddef.h>

/* Poisoned. NULL when the host has no room. */
void *region_create(size_t bytes, size_t alignment);
result region_destroy(void *data);
size_t regions_bytes(void);

/* Opens the region that holds all of this range; false if none does. */
bool region_open(const void *start, size_t bytes);

/* For a signal handler. Opens the closed region whose pages hold this address, if there is one. */
bool region_open_on_fault(const void *address);

/* Says where an address lies from the nearest region. */
void region_locate(const void *address, char *text, size_t room);

/* Fails if the slack of an open region was written. */
result regions_close(void);

#endif
