/* Copying a tensor's elements into row-major order, within a device or between two. */
#include "device/tensor.h"

#include "base/memory.h"

/* A call to a GPU's driver takes longer than moving this much. Runs that lie closer together are
 * fetched in one piece, gaps included, and sorted out on the host. */
#define BYTES_WORTH_A_CALL 1024

typedef hx_status copier(hx_device *device, void *to, const void *from, size_t bytes);

/* A tensor as contiguous runs, one for each entry of its first axes. */
typedef struct runs {
    size_t axes, count, bytes;
} runs;

static runs runs_of(const hx_tensor *tensor)
{
    size_t axes = tensor->rank;
    size_t length = 1;
    while (axes > 0 && (tensor->strides[axes - 1] == length || tensor->shape[axes - 1] == 1))
        length *= tensor->shape[--axes];
    size_t bytes = length * hx_dtype_bytes(tensor->dtype);
    return (runs){axes, hx_tensor_bytes(tensor) / bytes, bytes};
}

static bool is_fine_grained(const hx_tensor *tensor)
{
    runs found = runs_of(tensor);
    return found.count > 1 && found.bytes < BYTES_WORTH_A_CALL &&
           hx_tensor_span(tensor) / found.count < BYTES_WORTH_A_CALL;
}

static hx_status copy_runs(const hx_tensor *tensor, void *out, hx_device *device, copier *copy)
{
    runs found = runs_of(tensor);
    for (size_t i = 0; i < found.count; i++)
        HX_TRY(copy(device, (char *)out + i * found.bytes, hx_tensor_entry(tensor, found.axes, i),
                    found.bytes));
    return HX_OK;
}

/* Into the host's memory. */
static hx_status read_elements(const hx_tensor *tensor, void *out)
{
    hx_device *device = tensor->device;
    if (device->kind == HX_DEVICE_CPU || !is_fine_grained(tensor))
        return copy_runs(tensor, out, device, device->methods->download);
    size_t span = hx_tensor_span(tensor);
    HX_AUTO hx_buffer *piece = hx_buffer_create(hx_host(), span, HX_PUBLIC);
    HX_AUTO hx_tensor *fetched = hx_tensor_view(tensor);
    if (!piece || !fetched)
        return hx_failure();
    HX_TRY(device->methods->download(device, piece->data, tensor->data, span));
    fetched->data = piece->data;
    return copy_runs(fetched, out, piece->device, piece->device->methods->copy);
}

hx_status hx_tensor_gather(const hx_tensor *tensor, hx_device *device, void *out)
{
    if (device->kind == HX_DEVICE_CPU)
        return read_elements(tensor, out);
    if (tensor->device == device && !is_fine_grained(tensor))
        return copy_runs(tensor, out, device, device->methods->copy);
    if (tensor->device->kind == HX_DEVICE_CPU && runs_of(tensor).bytes >= BYTES_WORTH_A_CALL)
        return copy_runs(tensor, out, device, device->methods->upload);
    size_t bytes = hx_tensor_bytes(tensor);
    HX_AUTO hx_buffer *packed = hx_buffer_create(hx_host(), bytes, HX_PUBLIC);
    if (!packed)
        return hx_failure();
    HX_TRY(read_elements(tensor, packed->data));
    return device->methods->upload(device, out, packed->data, bytes);
}

hx_tensor *hx_tensor_pack(const hx_tensor *tensor, hx_device *device, const size_t *shape,
                          size_t rank)
{
    HX_AUTO hx_tensor *copy =
        hx_tensor_allocate(device, tensor->dtype, shape, rank, tensor->buffer->secrecy);
    return copy && hx_tensor_gather(tensor, device, copy->data) == HX_OK ? hx_take(&copy) : NULL;
}

hx_tensor *hx_tensor_to(const hx_tensor *tensor, hx_device *device)
{
    if (!hx_check("tensor_to", tensor, &hx_tensor_class) ||
        !hx_check("tensor_to", device, &hx_device_class))
        return NULL;
    if (tensor->device == device)
        return hx_retain(tensor);
    if (tensor->device->pool != device->pool)
        return hx_tensor_pack(tensor, device, tensor->shape, tensor->rank);
    hx_tensor *view = hx_tensor_view(tensor);
    if (view)
        view->device = device;
    return view;
}

hx_status hx_tensor_read(const hx_tensor *tensor, void *out, size_t bytes)
{
    const char *call = "tensor_read";
    if (!hx_check(call, tensor, &hx_tensor_class) || !hx_check_pointer(call, "the output", out))
        return hx_failure();
    if (bytes < hx_tensor_bytes(tensor))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the tensor has %zu bytes, and there is room for %zu",
                       call, hx_tensor_bytes(tensor), bytes);
    return read_elements(tensor, out);
}
