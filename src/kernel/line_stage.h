/* The planner's second half: the instructions of a line stage. */
#ifndef HX_KERNEL_LINE_STAGE_H
#define HX_KERNEL_LINE_STAGE_H

#include "kernel/staging.h"

/* Stages are written last to first, so that each knows which rows the later ones read. */
typedef struct hx_stage_writer {
    const hx_staging *staging;
    hx_schedule *schedule;
    uint32_t *places; /* by node; HX_NONE until something needs it in memory */
    uint32_t *values; /* by node: its instruction in its own stage; HX_NONE until then */
} hx_stage_writer;

/* Notes that a stage reads these rows of a node from memory. Returns the node's place, or HX_NONE
 * when memory ran out. */
HX_CHECKED uint32_t hx_read_place(const hx_stage_writer *writer, hx_node x, hx_basis rows);

/* The stage may come out empty. */
HX_CHECKED hx_status hx_write_line_stage(const hx_stage_writer *writer, const hx_node *nodes,
                                         size_t count, hx_line_stage *stage);

#endif
