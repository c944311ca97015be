/* Laying out blocks of memory so that those which are never live together may overlap. */
#ifndef HX_BASE_PACKING_H
#define HX_BASE_PACKING_H

#include "base/error.h"

typedef struct hx_interval {
    size_t size;        /* in any unit; 0 for one that needs no room */
    size_t first, last; /* the times at which it is live, both included; counted from 0 */
    size_t offset;      /* to be found; a sum of other sizes */
} hx_interval;

/* Sets the offsets, and the size of the whole. */
HX_CHECKED hx_status hx_pack_intervals(hx_interval *intervals, size_t count, size_t *total);

#endif
