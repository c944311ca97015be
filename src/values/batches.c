/* Rearranging the batch axes of values. */
#include "values/value.h"

#include <inttypes.h>
#include <string.h>

static size_t axes_after_batch(const hx_state *state)
{
    return state->kind == HX_TENSOR ? 0 : HX_WORD_AXES;
}

/* A value in this state but for the batch, which is that of `words`. It has no origin, since a
 * seed goes by the entries' places. */
static hx_value *rearranged(const hx_params *params, hx_state state, const hx_tensor *words)
{
    if (!words)
        return NULL;
    state.batch = hx_batch_of(words->shape, words->rank - axes_after_batch(&state));
    return hx_value_wrap(params, &state, words);
}

/* Gives the words a batch shape that has as many entries as their own. */
static hx_tensor *with_batch(const hx_value *value, const hx_batch *batch)
{
    const hx_tensor *words = value->tensor;
    size_t kept = axes_after_batch(&value->state);
    size_t shape[HX_MAX_RANK];
    memcpy(shape, batch->shape, sizeof batch->shape);
    memcpy(shape + batch->rank, words->shape + words->rank - kept, kept * sizeof *shape);
    return hx_tensor_reshape(words, shape, batch->rank + kept);
}

/* Only these kinds have batch axes. */
static bool check_batched(const char *call, const hx_value *value)
{
    return hx_check_concrete(call, value) &&
           ((value->state.kind >= HX_PLAINTEXT && value->state.kind <= HX_TENSOR) ||
            hx_fail_false(HX_ERROR_STATE,
                          "%s: the value is a %s, which has no batch axes; give a plaintext, a "
                          "ciphertext, a polynomial or a tensor",
                          call, hx_kind_name(value->state.kind)));
}

static bool check_axis(const char *call, const hx_value *value, size_t axis)
{
    return check_batched(call, value) &&
           hx_check_index(call, "batch axis", axis, value->state.batch.rank);
}

static bool check_rank(const char *call, const hx_state *state, size_t rank)
{
    size_t most = state->kind == HX_TENSOR ? HX_MAX_TENSOR_RANK : HX_MAX_BATCH_RANK;
    return rank <= most ||
           hx_fail_false(HX_ERROR_ARGUMENT,
                         "%s: a value can have %zu batch axes, not %zu; join some of them", call,
                         most, rank);
}

hx_value *hx_value_slice(const hx_value *value, size_t axis, size_t start, size_t count,
                         size_t step)
{
    if (!check_axis("value_slice", value, axis))
        return NULL;
    HX_AUTO hx_tensor *view = hx_tensor_slice(value->tensor, axis, start, count, step);
    return rearranged(value->params, value->state, view);
}

hx_value *hx_value_select(const hx_value *value, size_t axis, size_t index)
{
    if (!check_axis("value_select", value, axis) ||
        !hx_check_index("value_select", "entry", index, value->state.batch.shape[axis]))
        return NULL;
    HX_AUTO hx_tensor *view = hx_tensor_slice(value->tensor, axis, index, 1, 1);
    if (!view)
        return NULL;
    view->rank--;
    for (size_t later = axis; later < view->rank; later++) {
        view->shape[later] = view->shape[later + 1];
        view->strides[later] = view->strides[later + 1];
    }
    return rearranged(value->params, value->state, view);
}

static bool has_entries(const hx_batch *batch, size_t entries)
{
    for (size_t axis = 0; axis < batch->rank; entries /= batch->shape[axis++])
        if (batch->shape[axis] == 0 || entries % batch->shape[axis] != 0)
            return false;
    return entries == 1;
}

hx_value *hx_value_reshape(const hx_value *value, const size_t *shape, size_t rank)
{
    const char *call = "value_reshape";
    if (!check_batched(call, value) || !check_rank(call, &value->state, rank) ||
        (rank > 0 && !hx_check_pointer(call, "the shape", shape)))
        return NULL;
    hx_batch batch = hx_batch_of(shape, rank);
    size_t entries = hx_batch_size(&value->state.batch);
    if (!has_entries(&batch, entries))
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: batch shape %s cannot become %s; the extents must multiply to %zu",
                            call, hx_batch_text(&value->state.batch).chars,
                            hx_batch_text(&batch).chars, entries);
    HX_AUTO hx_tensor *words = with_batch(value, &batch);
    return rearranged(value->params, value->state, words);
}

static hx_status check_alike(const hx_value *first, const hx_value *value, size_t index)
{
    const hx_state *a = &first->state, *b = &value->state;
    if (a->params != b->params)
        return hx_fail(HX_ERROR_STATE,
                       "value_stack: values 0 and %zu belong to different parameters", index);
    if (memcmp(a, b, HX_LAYOUT_BYTES) != 0 ||
        (a->scale != b->scale && !hx_scales_equal(a->scale, b->scale)) ||
        !hx_batch_equal(&a->batch, &b->batch))
        return hx_fail(HX_ERROR_STATE,
                       "value_stack: value 0 is %s, and value %zu is %s; bring them to one state, "
                       "over the same primes",
                       hx_state_text(a).chars, index, hx_state_text(b).chars);
    if (first->tensor->device != value->tensor->device)
        return hx_fail(
            HX_ERROR_STATE,
            "value_stack: value 0 is on %s, and value %zu is on %s; move it with hx_value_to",
            first->tensor->device->name, index, value->tensor->device->name);
    return HX_OK;
}

/* Finds the state and secrecy of a stack, but for its batch. */
static hx_status agree(const hx_value *const *values, size_t count, hx_state *state,
                       hx_secrecy *secrecy)
{
    for (size_t i = 0; i < count; i++) {
        if (!check_batched("value_stack", values[i]))
            return hx_failure();
        HX_TRY(check_alike(values[0], values[i], i));
        uint64_t key_set = values[i]->state.key_set;
        if (i == 0)
            *state = values[0]->state;
        if (state->key_set == 0)
            state->key_set = key_set;
        if (key_set && key_set != state->key_set)
            return hx_fail(HX_ERROR_STATE,
                           "value_stack: value %zu belongs to another key set (%016" PRIx64
                           ", not %016" PRIx64 "); all must come from one secret key",
                           i, key_set, state->key_set);
        if (values[i]->tensor->buffer->secrecy == HX_SECRET)
            *secrecy = HX_SECRET;
    }
    return HX_OK;
}

/* The values lie one after another in memory, wherever their axis is in the shape. */
hx_value *hx_value_stack(const hx_value *const *values, size_t count, size_t axis)
{
    const char *call = "value_stack";
    if (!hx_check_pointer(call, "the list of values", values))
        return NULL;
    if (count == 0)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: the list is empty; give at least one value",
                            call);
    hx_state state;
    hx_secrecy secrecy = HX_PUBLIC;
    if (agree(values, count, &state, &secrecy) != HX_OK ||
        !check_rank(call, &state, state.batch.rank + 1) ||
        !hx_check_index(call, "batch axis", axis, state.batch.rank + 1))
        return NULL;
    const hx_tensor *first = values[0]->tensor;
    size_t shape[HX_MAX_RANK] = {count};
    memcpy(shape + 1, first->shape, first->rank * sizeof *shape);
    HX_AUTO hx_tensor *words =
        hx_tensor_allocate(first->device, first->dtype, shape, first->rank + 1, secrecy);
    if (!words)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (hx_tensor_gather(values[i]->tensor, words->device, hx_tensor_entry(words, 1, i)) !=
            HX_OK)
            return NULL;
    size_t stride = words->strides[0];
    memmove(words->shape, words->shape + 1, axis * sizeof(size_t));
    memmove(words->strides, words->strides + 1, axis * sizeof(size_t));
    words->shape[axis] = count;
    words->strides[axis] = stride;
    return rearranged(values[0]->params, state, words);
}
