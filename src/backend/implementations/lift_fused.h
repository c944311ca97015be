/* What the implementations that run on the planner have in common. They differ only in the
 * operations that they take, and each prepares an hx_translation. */
#ifndef HX_BACKEND_LIFT_FUSED_H
#define HX_BACKEND_LIFT_FUSED_H

#include "backend/implementation.h"

void *hx_planned_load(const void *prepared, hx_services *services, hx_device *device);
hx_status hx_planned_execute(const void *loaded, const hx_execution *run);
hx_kernel *hx_planned_kernel(const void *loaded);
size_t hx_planned_kernel_count(const void *prepared);

/* The members of an hx_implementation that follow `prepare`. */
#define HX_PLANNED_MEMBERS                                                               \
    .load = hx_planned_load, .execute = hx_planned_execute, .kernel = hx_planned_kernel, \
    .recordable = true, .kernel_count = hx_planned_kernel_count

#endif
