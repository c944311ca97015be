/* Writing the instructions of a line job. */
#ifndef HX_KERNEL_LINE_JOB_H
#define HX_KERNEL_LINE_JOB_H

#include "kernel/plans.h"

/* Jobs are written last to first, so that each knows which rows the later ones read. */
typedef struct hx_job_writer {
    const hx_graph *graph;
    const hx_node_plan *plans;
    hx_jobs *jobs;
    uint32_t *places; /* by node; HX_NONE until something needs it in memory */
    uint32_t *values; /* by node: its instruction in its own job; HX_NONE until then */
} hx_job_writer;

/* Notes that a job reads these rows of a node from memory. Returns the node's place, or HX_NONE
 * when memory ran out. */
HX_CHECKED uint32_t hx_read_place(const hx_job_writer *writer, hx_node x, hx_basis rows);

/* The job may come out empty, and has no sections yet. */
HX_CHECKED hx_status hx_write_line_job(const hx_job_writer *writer, const hx_node_group *group,
                                       hx_line_job *job);

#endif
