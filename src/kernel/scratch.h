/* Placing a schedule's temporaries by their lifetimes. */
#ifndef HX_KERNEL_SCRATCH_H
#define HX_KERNEL_SCRATCH_H

#include "kernel/schedule.h"

/* Sets each place's last_stage, each temporary's first_row, and scratch_rows. */
HX_CHECKED hx_status hx_pack_scratch(hx_schedule *schedule);

#endif
