/* A strided view of a buffer. Its shape is immutable, and views share their buffer. */
#ifndef HX_DEVICE_TENSOR_H
#define HX_DEVICE_TENSOR_H

#include "device/buffer.h"

struct hx_tensor {
    hx_object object;
    hx_buffer *buffer;
    hx_device *device; /* where operations on it run; shares memory with the buffer's device */
    void *data;        /* the first element */
    hx_dtype dtype;
    size_t rank;
    size_t shape[HX_MAX_RANK];
    size_t strides[HX_MAX_RANK]; /* in elements */
};

extern const hx_class hx_tensor_class;

size_t hx_dtype_bytes(hx_dtype dtype);

/* Row-major and uninitialised. Refuses a size that overflows. */
HX_CHECKED hx_tensor *hx_tensor_allocate(hx_device *device, hx_dtype dtype, const size_t *shape,
                                         size_t rank, hx_secrecy secrecy);

/* The address of entry `index` of the first `axes` axes, counted in row-major order. */
void *hx_tensor_entry(const hx_tensor *tensor, size_t axes, size_t index);

#endif
