#include "support/views.h"

#include "base/memory.h"
#include "device/tensor.h"
#include "support/devices.h"

#include <stdlib.h>
#include <string.h>

hx_tensor *spaced_copy(const hx_tensor *packed, spacing how, hx_device *device)
{
    size_t bytes = hx_dtype_bytes(packed->dtype), count = hx_tensor_bytes(packed) / bytes;
    size_t length = packed->rank > 0 ? packed->shape[packed->rank - 1] : 1;
    size_t step = HX_MAX(how.step, 1), pitch = length * step + how.padding;
    size_t span = how.padding + count / length * pitch;
    HX_AUTO hx_tensor *image = hx_tensor_allocate(hx_host(), packed->dtype, &span, 1, HX_PUBLIC);
    assert_made(image);
    memset(image->data, 0xA5, span * bytes);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)image->data + (how.padding + i / length * pitch + i % length * step) * bytes,
               (const char *)packed->data + i * bytes, bytes);
    HX_AUTO hx_tensor *memory = hx_tensor_to(image, device);
    assert_made(memory);
    hx_tensor *view = hx_tensor_view(memory);
    assert_made(view);
    view->data = (char *)view->data + how.padding * bytes;
    view->rank = packed->rank;
    for (size_t axis = 0; axis < packed->rank; axis++) {
        view->shape[axis] = packed->shape[axis];
        view->strides[axis] =
            axis + 1 == packed->rank ? step : packed->strides[axis] / length * pitch;
    }
    return view;
}

size_t cases_on(const hx_device *device, size_t cpu, size_t real_gpu, size_t standin)
{
    const char *factor = getenv("HELIOX_TEST_CASES");
    size_t count = device->kind == HX_DEVICE_CPU ? cpu : cuda_is_standin() ? standin : real_gpu;
    return factor ? count * strtoul(factor, NULL, 10) : count;
}
