/* The geometry of a convolution or a pooling. An image is [channels, height, width], and a signal,
 * [channels, width], counts as an image of one row. */
#ifndef HX_OPS_SEMANTIC_WINDOWS_H
#define HX_OPS_SEMANTIC_WINDOWS_H

#include "ops/semantic.h"

/* Entry i of the result reads i * stride + k * dilation - before, for each k below `size`. */
typedef struct hx_window_axis {
    size_t extent, result_extent;
    size_t size, stride, dilation, before;
} hx_window_axis;

typedef struct hx_window {
    size_t channels, result_channels;
    size_t group_channels; /* that one channel of the result reads */
    hx_window_axis axes[2];
} hx_window;

/* Of an operation that has passed its state rule. */
hx_window hx_window_of(const hx_program *program, const hx_op *op);

static inline size_t hx_window_results(const hx_window *window)
{
    return window->result_channels * window->axes[0].result_extent * window->axes[1].result_extent;
}

static inline size_t hx_most_taps(const hx_window *window)
{
    return window->group_channels * window->axes[0].size * window->axes[1].size;
}

/* What entry i of the result reads along an axis; the extent or more where that is padding. */
static inline size_t hx_window_reads(const hx_window_axis *axis, size_t i, size_t k)
{
    return i * axis->stride + k * axis->dilation - axis->before;
}

/* Both are row-major indices: into the operand, and into the weights. */
typedef struct hx_tap {
    uint32_t entry, weight;
} hx_tap;

/* Lists those of one entry of the result that are not in the padding, and counts them. */
size_t hx_list_taps(const hx_window *window, size_t result, hx_tap *taps);

#endif
