#include "device/tensor.h"

#include "base/memory.h"

#include <string.h>

static void destroy_tensor(void *object)
{
    hx_release(((hx_tensor *)object)->buffer);
}

const hx_class hx_tensor_class = {.name = "hx_tensor", .destroy = destroy_tensor};

size_t hx_dtype_bytes(hx_dtype dtype)
{
    switch (dtype) {
    case HX_UINT32:
        return sizeof(uint32_t);
    case HX_UINT64:
        return sizeof(uint64_t);
    case HX_FLOAT64:
        return sizeof(double);
    case HX_COMPLEX128:
        return 2 * sizeof(double);
    }
    return 0;
}

hx_tensor *hx_tensor_allocate(hx_device *device, hx_dtype dtype, const size_t *shape, size_t rank,
                              hx_secrecy secrecy)
{
    if (rank > HX_MAX_RANK)
        return hx_fail_null(HX_ERROR_ARGUMENT, "a tensor can have %d axes, not %zu", HX_MAX_RANK,
                            rank);
    HX_AUTO hx_tensor *tensor = hx_object_create(&hx_tensor_class, sizeof *tensor);
    if (!tensor)
        return NULL;
    tensor->device = device;
    tensor->dtype = dtype;
    tensor->rank = rank;
    size_t bytes = hx_dtype_bytes(dtype);
    size_t stride = 1;
    for (size_t axis = rank; axis-- > 0;) {
        tensor->shape[axis] = shape[axis];
        tensor->strides[axis] = stride;
        stride *= shape[axis];
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes) || bytes > PTRDIFF_MAX)
            return hx_fail_null(HX_ERROR_MEMORY,
                                "a tensor with %zu entries on axis %zu is larger than any memory",
                                shape[axis], axis);
    }
    tensor->buffer = hx_buffer_create(device, bytes, secrecy);
    if (!tensor->buffer)
        return NULL;
    tensor->data = tensor->buffer->data;
    return hx_take(&tensor);
}

hx_tensor *hx_tensor_create(hx_dtype dtype, const void *data, const size_t *shape, size_t rank)
{
    const char *call = "tensor_create";
    if (!hx_check_pointer(call, "the data", data) || !hx_check_pointer(call, "the shape", shape))
        return NULL;
    if (hx_dtype_bytes(dtype) == 0)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: %d is not an hx_dtype", call, (int)dtype);
    for (size_t axis = 0; axis < HX_MIN(rank, HX_MAX_RANK); axis++)
        if (shape[axis] == 0)
            return hx_fail_null(HX_ERROR_ARGUMENT, "%s: axis %zu is empty; give at least one value",
                                call, axis);
    hx_tensor *tensor = hx_tensor_allocate(hx_host(), dtype, shape, rank, HX_PUBLIC);
    if (tensor)
        memcpy(tensor->data, data, hx_tensor_bytes(tensor));
    return tensor;
}

hx_tensor *hx_tensor_vector(const double *data, size_t count)
{
    return hx_tensor_create(HX_FLOAT64, data, &count, 1);
}

static hx_tensor *view_of(const hx_tensor *tensor)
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
    hx_tensor *view = view_of(tensor);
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

/* Copies a tensor into row-major memory, one contiguous run at a time. */
static hx_status gather(const hx_tensor *tensor, void *out, hx_device *device,
                        hx_status (*copy)(hx_device *, void *, const void *, size_t))
{
    size_t outer_axes = tensor->rank;
    size_t run = 1;
    while (outer_axes > 0 &&
           (tensor->strides[outer_axes - 1] == run || tensor->shape[outer_axes - 1] == 1))
        run *= tensor->shape[--outer_axes];
    size_t run_bytes = run * hx_dtype_bytes(tensor->dtype);
    size_t runs = hx_tensor_bytes(tensor) / run_bytes;
    for (size_t i = 0; i < runs; i++)
        HX_TRY(copy(device, (char *)out + i * run_bytes, hx_tensor_entry(tensor, outer_axes, i),
                    run_bytes));
    return HX_OK;
}

/* One of the two is the host. */
static hx_tensor *copy_across(const hx_tensor *tensor, hx_device *device)
{
    HX_AUTO hx_tensor *copy = hx_tensor_allocate(device, tensor->dtype, tensor->shape, tensor->rank,
                                                 tensor->buffer->secrecy);
    if (!copy)
        return NULL;
    hx_status status =
        device->kind == HX_DEVICE_CPU
            ? gather(tensor, copy->data, tensor->device, tensor->device->methods->download)
            : gather(tensor, copy->data, device, device->methods->upload);
    return status == HX_OK ? hx_take(&copy) : NULL;
}

hx_tensor *hx_tensor_to(const hx_tensor *tensor, hx_device *device)
{
    if (!hx_check("tensor_to", tensor, &hx_tensor_class) ||
        !hx_check("tensor_to", device, &hx_device_class))
        return NULL;
    if (tensor->device == device)
        return hx_retain(tensor);
    if (tensor->device->pool == device->pool) {
        hx_tensor *view = view_of(tensor);
        if (view)
            view->device = device;
        return view;
    }
    if (tensor->device->kind == HX_DEVICE_CPU || device->kind == HX_DEVICE_CPU)
        return copy_across(tensor, device);
    HX_AUTO hx_tensor *staged = copy_across(tensor, hx_host());
    return staged ? copy_across(staged, device) : NULL;
}

hx_status hx_tensor_read(const hx_tensor *tensor, void *out, size_t bytes)
{
    const char *call = "tensor_read";
    if (!hx_check(call, tensor, &hx_tensor_class) || !hx_check_pointer(call, "the output", out))
        return hx_failure();
    if (bytes < hx_tensor_bytes(tensor))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the tensor has %zu bytes, and there is room for %zu",
                       call, hx_tensor_bytes(tensor), bytes);
    return gather(tensor, out, tensor->device, tensor->device->methods->download);
}

hx_dtype hx_tensor_dtype(const hx_tensor *tensor)
{
    return hx_check("tensor_dtype", tensor, &hx_tensor_class) ? tensor->dtype : 0;
}

size_t hx_tensor_rank(const hx_tensor *tensor)
{
    return hx_check("tensor_rank", tensor, &hx_tensor_class) ? tensor->rank : 0;
}

size_t hx_tensor_extent(const hx_tensor *tensor, size_t axis)
{
    if (!hx_check("tensor_extent", tensor, &hx_tensor_class) ||
        !hx_check_index("tensor_extent", "axis", axis, tensor->rank))
        return 0;
    return tensor->shape[axis];
}

size_t hx_tensor_bytes(const hx_tensor *tensor)
{
    if (!hx_check("tensor_bytes", tensor, &hx_tensor_class))
        return 0;
    size_t bytes = hx_dtype_bytes(tensor->dtype);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        bytes *= tensor->shape[axis];
    return bytes;
}

hx_device *hx_tensor_device(const hx_tensor *tensor)
{
    return hx_check("tensor_device", tensor, &hx_tensor_class) ? tensor->device : NULL;
}
