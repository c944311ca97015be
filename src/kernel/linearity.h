/* A sum of transforms is the transform of a sum, word for word. */
#ifndef HX_KERNEL_LINEARITY_H
#define HX_KERNEL_LINEARITY_H

#include "kernel/graph.h"

/* A graph with the same ports and words, in which the forward transforms that only one sum reads
 * have become one. So a sum of rotations transforms its roundings once. */
HX_CHECKED hx_graph *hx_share_transforms(const hx_graph *graph);

#endif
