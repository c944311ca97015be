/* A CUDA Graph of kernels, built node by node, whose arguments can be replaced between launches. */
#ifndef HX_DEVICE_GRAPH_H
#define HX_DEVICE_GRAPH_H

#include "device/stream.h"

/* It serves one thread at a time. */
typedef struct hx_cuda_graph hx_cuda_graph;

HX_CHECKED hx_cuda_graph *hx_cuda_graph_create(hx_device *gpu, size_t nodes);

/* Takes one launch as this node. Until the graph's first launch, nodes come in order, each after
 * the earlier ones that it lists; afterwards, any node may be replaced, and keeps its place. */
hx_cuda_sink *hx_cuda_graph_node(hx_cuda_graph *graph, size_t node, const uint32_t *after,
                                 size_t count);

/* Between hx_stream_begin and its end. Later replacements do not affect this launch. */
HX_CHECKED hx_status hx_cuda_graph_launch(hx_cuda_graph *graph, hx_stream *stream);

#endif
