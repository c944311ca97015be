#include "device/tensor.h"

#include "base/memory.h"

#include <string.h>

static void destroy_tensor(void *object)
{
    hx_release(((hx_tensor *)object)->buffer);
}

const hx_class hx_tensor_class = {.name = "hx_tensor", .destroy = destroy_tensor};

const char *const hx_dtype_names[] = {
    "",
    [HX_UINT32] = "uint32",
    [HX_UINT64] = "uint64",
    [HX_FLOAT64] = "float64",
    [HX_COMPLEX128] = "complex128",
    [HX_FLOAT32] = "float32",
    [HX_INT64] = "int64",
    NULL,
};

size_t hx_dtype_bytes(hx_dtype dtype)
{
    switch (dtype) {
    case HX_UINT32:
        return sizeof(uint32_t);
    case HX_UINT64:
    case HX_INT64:
        return sizeof(uint64_t);
    case HX_FLOAT32:
        return sizeof(float);
    case HX_FLOAT64:
        return sizeof(double);
    case HX_COMPLEX128:
        return 2 * sizeof(double);
    }
    return 0;
}

/* Row-major, and with no memory yet. */
static hx_tensor *describe(hx_device *device, hx_dtype dtype, const size_t *shape, size_t rank)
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
    return hx_take(&tensor);
}

hx_tensor *hx_tensor_allocate(hx_device *device, hx_dtype dtype, const size_t *shape, size_t rank,
                              hx_secrecy secrecy)
{
    HX_AUTO hx_tensor *tensor = describe(device, dtype, shape, rank);
    if (!tensor)
        return NULL;
    tensor->buffer = hx_buffer_create(device, hx_tensor_bytes(tensor), secrecy);
    if (!tensor->buffer)
        return NULL;
    tensor->data = tensor->buffer->data;
    return hx_take(&tensor);
}

static bool check_elements(const char *call, hx_dtype dtype, const void *data, const size_t *shape,
                           size_t rank)
{
    if (!hx_check_pointer(call, "the data", data) || !hx_check_pointer(call, "the shape", shape))
        return false;
    if (hx_dtype_bytes(dtype) == 0)
        return hx_fail_false(HX_ERROR_ARGUMENT, "%s: %d is not an hx_dtype", call, (int)dtype);
    for (size_t axis = 0; axis < HX_MIN(rank, HX_MAX_RANK); axis++)
        if (shape[axis] == 0)
            return hx_fail_false(HX_ERROR_ARGUMENT,
                                 "%s: axis %zu is empty; give at least one value", call, axis);
    return true;
}

hx_tensor *hx_tensor_create(hx_dtype dtype, const void *data, const size_t *shape, size_t rank)
{
    if (!check_elements("tensor_create", dtype, data, shape, rank))
        return NULL;
    hx_tensor *tensor = hx_tensor_allocate(hx_host(), dtype, shape, rank, HX_PUBLIC);
    if (tensor)
        memcpy(tensor->data, data, hx_tensor_bytes(tensor));
    return tensor;
}

size_t hx_tensor_span(const hx_tensor *tensor)
{
    size_t element = hx_dtype_bytes(tensor->dtype);
    size_t last = 0;
    for (size_t axis = 0; axis < tensor->rank; axis++) {
        size_t reach;
        if (__builtin_mul_overflow(tensor->shape[axis] - 1, tensor->strides[axis], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return 0;
    }
    return last < PTRDIFF_MAX / element ? (last + 1) * element : 0;
}

bool hx_tensor_is_row_major(const hx_tensor *tensor)
{
    for (size_t axis = tensor->rank, stride = 1; axis-- > 0; stride *= tensor->shape[axis])
        if (tensor->strides[axis] != stride)
            return false;
    return true;
}

hx_tensor *hx_tensor_wrap(hx_device *device, hx_dtype dtype, const void *data, const size_t *shape,
                          size_t rank, const hx_wrap_options *options)
{
    const char *call = "tensor_wrap";
    hx_wrap_options read;
    if (!hx_check(call, device, &hx_device_class) ||
        !check_elements(call, dtype, data, shape, rank) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    size_t alignment = HX_MIN(hx_dtype_bytes(dtype), sizeof(double));
    if ((uintptr_t)data % alignment != 0)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: the data at %p is not aligned to %zu bytes; copy it with "
                            "hx_tensor_create",
                            call, data, alignment);
    HX_AUTO hx_tensor *tensor = describe(device, dtype, shape, rank);
    if (!tensor)
        return NULL;
    if (read.strides)
        memcpy(tensor->strides, read.strides, rank * sizeof *read.strides);
    size_t span = hx_tensor_span(tensor);
    if (span == 0)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: the strides reach beyond any memory; they count elements, and "
                            "cannot be negative",
                            call);
    tensor->data = (void *)data;
    tensor->buffer = hx_buffer_borrow(device, data, span, read.release, read.context);
    return tensor->buffer ? hx_take(&tensor) : NULL;
}

hx_tensor *hx_tensor_vector(const double *data, size_t count)
{
    return hx_tensor_create(HX_FLOAT64, data, &count, 1);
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

size_t hx_tensor_stride(const hx_tensor *tensor, size_t axis)
{
    if (!hx_check("tensor_stride", tensor, &hx_tensor_class) ||
        !hx_check_index("tensor_stride", "axis", axis, tensor->rank))
        return 0;
    return tensor->strides[axis];
}

void *hx_tensor_data(const hx_tensor *tensor)
{
    if (!hx_check("tensor_data", tensor, &hx_tensor_class))
        return NULL;
    tensor->buffer->may_change = true;
    return tensor->data;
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
