/* Repeated structure among instructions. */
#ifndef HX_KERNEL_REPEATS_H
#define HX_KERNEL_REPEATS_H

#include "kernel/jobs.h"

/* Cuts a job's instructions into its sections; into one, unless it is to look for loops. */
HX_CHECKED hx_status hx_find_sections(hx_line_job *job, bool with_loops);

/* The instructions of one round of each section. */
size_t hx_code_length(const hx_line_job *job);

#endif
