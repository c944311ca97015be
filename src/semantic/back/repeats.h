/* The stretch of a loop whose vertices repeat exactly, so that one body can compute all of it. */
#ifndef HX_SEMANTIC_BACK_REPEATS_H
#define HX_SEMANTIC_BACK_REPEATS_H

#include "semantic/back/circuit.h"

/* `count` windows of `length` vertices, from `first` on. */
typedef struct hx_stretch {
    size_t first, length, count; /* the count is 0 if nothing repeats */
    size_t settled;              /* what a window reads before this vertex, all windows read */

    /* What else the first window reads, but for views. Each next window reads those `length` later,
     * and only the last of them are read afterwards. */
    HX_ARRAY(uint32_t) carried;
} hx_stretch;

/* The one that leaves fewest vertices, in a circuit that is bound to its contract. */
HX_CHECKED hx_status hx_find_stretch(const hx_slot_circuit *circuit, const hx_loop *loop,
                                     hx_stretch *out);
void hx_stretch_clear(hx_stretch *stretch);

#endif
