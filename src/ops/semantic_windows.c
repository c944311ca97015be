#include "ops/semantic_windows.h"

#include "ops/semantic_rules.h"

#include <math.h>

#define SHAPE(type) hx_batch_text(&(type)->batch).chars

/* `weights` is NULL for a pooling. The results' extents are left to the caller. */
static hx_window read_window(const hx_batch *x, const hx_batch *weights, const hx_attribute *given)
{
    size_t rank = x->rank - 1;
    hx_window window = {x->shape[0], weights ? weights->shape[0] : x->shape[0],
                        weights ? weights->shape[1] : 1, .axes[0] = {1, 1, 1, 1, 1, 0}};
    for (size_t a = 0; a < rank; a++)
        window.axes[2 - rank + a] = (hx_window_axis){
            .extent = x->shape[1 + a],
            .size = weights ? weights->shape[2 + a] : given[HX_SEM_WINDOW].shape->shape[a],
            .stride = given[HX_SEM_STRIDES].shape->shape[a],
            .dilation = given[HX_SEM_DILATIONS].shape->shape[a],
            .before = (size_t)given[HX_SEM_PADS].dense->numbers[a]};
    return window;
}

hx_window hx_window_of(const hx_program *program, const hx_op *op)
{
    const hx_batch *result = &hx_type_of(program, op->first_result)->batch;
    hx_window window =
        read_window(&hx_type_of(program, op->operands[0])->batch,
                    op->operand_count > 1 ? &hx_type_of(program, op->operands[1])->batch : NULL,
                    op->attributes);
    for (size_t a = 1; a < result->rank; a++)
        window.axes[2 + a - result->rank].result_extent = result->shape[a];
    return window;
}

size_t hx_list_taps(const hx_window *window, size_t result, hx_tap *taps)
{
    const hx_window_axis *down = &window->axes[0], *across = &window->axes[1];
    size_t x = result % across->result_extent, rest = result / across->result_extent;
    size_t y = rest % down->result_extent, channel = rest / down->result_extent;
    size_t groups = window->channels / window->group_channels;
    size_t first = channel / (window->result_channels / groups) * window->group_channels;
    size_t count = 0, weight = channel * hx_most_taps(window);
    for (size_t c = first; c < first + window->group_channels; c++)
        for (size_t j = 0; j < down->size; j++)
            for (size_t k = 0; k < across->size; k++, weight++) {
                size_t row = hx_window_reads(down, y, j), column = hx_window_reads(across, x, k);
                if (row < down->extent && column < across->extent)
                    taps[count++] =
                        (hx_tap){(uint32_t)((c * down->extent + row) * across->extent + column),
                                 (uint32_t)weight};
            }
    return count;
}

/* ---- The state rule ---- */

static hx_status check_list(const hx_invocation *call, size_t attribute, size_t rank)
{
    const hx_batch *list = call->attributes[attribute].shape;
    bool good = list->rank == rank;
    for (size_t a = 0; a < list->rank; a++)
        good &= list->shape[a] >= 1 && list->shape[a] <= HX_MAX_SEMANTIC_ENTRIES;
    return good ? HX_OK
                : hx_refuse(call, HX_ERROR_ARGUMENT,
                            "`%s` is %s; give a number from 1 to 2^24 for each of the %zu axes "
                            "after the channels",
                            call->def->attributes[attribute].name, hx_batch_text(list).chars, rank);
}

static hx_status check_pads(const hx_invocation *call, size_t rank)
{
    const hx_dense *pads = call->attributes[HX_SEM_PADS].dense;
    bool good = pads->shape.rank == 1 && pads->shape.shape[0] == 2 * rank;
    for (size_t i = 0; good && i < 2 * rank; i++)
        good = pads->numbers[i] == rint(pads->numbers[i]) && pads->numbers[i] >= 0 &&
               pads->numbers[i] <= (double)HX_MAX_SEMANTIC_ENTRIES;
    return good ? HX_OK
                : hx_refuse(call, HX_ERROR_ARGUMENT,
                            "`pads` must be %zu whole numbers from 0 to 2^24: before each axis, "
                            "and then after each",
                            2 * rank);
}

static hx_status check_weights(const hx_invocation *call)
{
    const hx_state *x = call->operands[0], *weights = call->operands[1];
    const size_t *shape = weights->batch.shape;
    if (hx_is_secret(weights) || weights->varies)
        return hx_refuse(call, HX_ERROR_STATE, "%s", "the weights must be constants");
    if (weights->batch.rank != x->batch.rank + 1 || x->batch.shape[0] % shape[1] != 0 ||
        shape[0] % (x->batch.shape[0] / shape[1]) != 0)
        return hx_refuse(call, HX_ERROR_STATE,
                         "weights shaped %s do not fit %s; give [results, channels of a group, "
                         "window...], where the groups divide both counts of channels",
                         SHAPE(weights), SHAPE(x));
    return HX_OK;
}

/* Padding is no entry, so it has no mean and no maximum. */
static bool each_window_has_an_entry(const hx_window_axis *axis)
{
    for (size_t i = 0; i < axis->result_extent; i++) {
        size_t start = i * axis->stride;
        size_t k = start < axis->before ? hx_divide_up(axis->before - start, axis->dilation) : 0;
        if (k >= axis->size || hx_window_reads(axis, i, k) >= axis->extent)
            return false;
    }
    return true;
}

static hx_status place_windows(const hx_invocation *call, hx_window_axis *axis, size_t index,
                               size_t after)
{
    size_t padded = axis->before + axis->extent + after;
    size_t reach = (axis->size - 1) * axis->dilation + 1;
    if (reach > padded)
        return hx_refuse(call, HX_ERROR_STATE,
                         "a window reaches over %zu entries, and axis %zu has %zu with its "
                         "padding; pad more, or use a smaller window",
                         reach, index, padded);
    axis->result_extent = (padded - reach) / axis->stride + 1;
    if (call->operand_count == 1 && !each_window_has_an_entry(axis))
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "a window along axis %zu holds only padding; pad less", index);
    return HX_OK;
}

hx_status hx_infer_window(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_semantic_operands(call, result));
    const hx_state *x = call->operands[0];
    size_t rank = x->batch.rank - 1;
    if (hx_has_rows(x) || (rank != 1 && rank != 2))
        return hx_refuse(call, HX_ERROR_STATE,
                         "the operand is %sshaped %s; give one [channels, width] or [channels, "
                         "height, width], and make a batch the samples",
                         hx_has_rows(x) ? "a table " : "", SHAPE(x));
    bool has_weights = call->operand_count > 1;
    HX_TRY(has_weights ? check_weights(call) : check_list(call, HX_SEM_WINDOW, rank));
    HX_TRY(check_list(call, HX_SEM_STRIDES, rank));
    HX_TRY(check_list(call, HX_SEM_DILATIONS, rank));
    HX_TRY(check_pads(call, rank));
    hx_window window =
        read_window(&x->batch, has_weights ? &call->operands[1]->batch : NULL, call->attributes);
    result->batch.shape[0] = window.result_channels;
    for (size_t a = 0; a < rank; a++) {
        hx_window_axis *axis = &window.axes[2 - rank + a];
        HX_TRY(place_windows(call, axis, 1 + a,
                             (size_t)call->attributes[HX_SEM_PADS].dense->numbers[rank + a]));
        result->batch.shape[1 + a] = axis->result_extent;
    }
    if (hx_most_taps(&window) > HX_MAX_SEMANTIC_ENTRIES)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "a window has %zu entries, and may have 2^24",
                         hx_most_taps(&window));
    return hx_check_semantic_size(hx_op_short_name(call->def), result);
}
