/* Other shapes for a tensor's elements. */
#include "device/tensor.h"

#include <string.h>

hx_tensor *hx_tensor_view(const hx_tensor *tensor)
{
    hx_tensor *view = hx_object_create(&hx_tensor_class, sizeof *view);
    if (!view)
        return NULL;
    view->buffer = hx_retain(tensor->buffer);
    view->device = tensor->device;
    view->data = tensor->data;
    view->dtype = tensor->dtype;
    view->rank = tensor->rank;
    memcpy(view->shape, tensor->shape, sizeof view->shape);
    memcpy(view->strides, tensor->strides, sizeof view->strides);
    return view;
}

hx_tensor *hx_tensor_slice(const hx_tensor *tensor, size_t axis, size_t start, size_t count,
                           size_t step)
{
    if (!hx_check("tensor_slice", tensor, &hx_tensor_class) ||
        !hx_check_index("tensor_slice", "axis", axis, tensor->rank))
        return NULL;
    size_t extent = tensor->shape[axis];
    if (count == 0 || step == 0 || start >= extent || count - 1 > (extent - 1 - start) / step)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "slice: axis %zu has %zu entries, and cannot give %zu from %zu in "
                            "steps of %zu",
                            axis, extent, count, start, step);
    hx_tensor *view = hx_tensor_view(tensor);
    if (!view)
        return NULL;
    view->data = (char *)view->data + start * view->strides[axis] * hx_dtype_bytes(view->dtype);
    view->shape[axis] = count;
    view->strides[axis] *= count > 1 ? step : 1;
    return view;
}

void *hx_tensor_entry(const hx_tensor *tensor, size_t axes, size_t index)
{
    size_t offset = 0;
    for (size_t axis = axes; axis-- > 0; index /= tensor->shape[axis])
        offset += index % tensor->shape[axis] * tensor->strides[axis];
    return (char *)tensor->data + offset * hx_dtype_bytes(tensor->dtype);
}

hx_tensor *hx_tensor_distinct(const hx_tensor *tensor, size_t axes)
{
    hx_tensor *view = hx_tensor_view(tensor);
    for (size_t axis = 0; view && axis < axes; axis++)
        if (view->strides[axis] == 0)
            view->shape[axis] = 1;
    return view;
}

/* From the last axis back, each new axis takes its entries from a run of evenly spaced elements,
 * which grows by the old axes that continue it. False if one that is needed does not. */
static bool find_strides(const hx_tensor *tensor, const size_t *shape, size_t rank, size_t *strides)
{
    size_t old = tensor->rank;
    size_t run = 1, stride = 1;
    for (size_t axis = rank; axis-- > 0;) {
        while (run % shape[axis] != 0) {
            old--;
            if (run == 1)
                stride = tensor->strides[old];
            else if (tensor->shape[old] > 1 && tensor->strides[old] != run * stride)
                return false;
            run *= tensor->shape[old];
        }
        strides[axis] = stride;
        stride *= shape[axis];
        run /= shape[axis];
    }
    return true;
}

hx_tensor *hx_tensor_reshape(const hx_tensor *tensor, const size_t *shape, size_t rank)
{
    size_t strides[HX_MAX_RANK];
    if (!find_strides(tensor, shape, rank, strides))
        return hx_tensor_pack(tensor, tensor->device, shape, rank);
    hx_tensor *view = hx_tensor_view(tensor);
    if (!view)
        return NULL;
    view->rank = rank;
    memcpy(view->shape, shape, rank * sizeof *shape);
    memcpy(view->strides, strides, rank * sizeof *strides);
    return view;
}
