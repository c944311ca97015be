/* Arithmetic on coefficients, done at a transform's own loads or stores. */
#ifndef HX_KERNEL_HOOKS_H
#define HX_KERNEL_HOOKS_H

#include "kernel/jobs.h"

/* Moves a line job into the one forward transform that reads it, or the inverse one that only it
 * reads. The place between them is left with no rows. */
HX_CHECKED hx_status hx_attach_hooks(hx_jobs *jobs, size_t port_count);

#endif
