/* The same elements at awkward places in any device's memory. */
#ifndef TESTS_SUPPORT_VIEWS_H
#define TESTS_SUPPORT_VIEWS_H

#include "support/check.h"

typedef struct spacing {
    size_t padding; /* elements before the first run of the last axis, and after each */
    size_t step;    /* between neighbours on that axis; 0 is 1 */
} spacing;

/* A view with the elements of a row-major tensor on the host. */
hx_tensor *spaced_copy(const hx_tensor *packed, spacing how, hx_device *device);

/* How many random cases a device gets: the stand-in takes seconds to compile each.
 * HELIOX_TEST_CASES multiplies them. */
size_t cases_on(const hx_device *device, size_t cpu, size_t real_gpu, size_t standin);

#endif
