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

/* By hx_dtype, up to a NULL: "float64". */
extern const char *const hx_dtype_names[];

size_t hx_dtype_bytes(hx_dtype dtype);

/* Row-major and uninitialised. Refuses a size that overflows. */
HX_CHECKED hx_tensor *hx_tensor_allocate(hx_device *device, hx_dtype dtype, const size_t *shape,
                                         size_t rank, hx_secrecy secrecy);

/* The bytes from its first element to the end of its last; 0 if no memory is that large. */
size_t hx_tensor_span(const hx_tensor *tensor);

/* Whether its strides are those that hx_tensor_allocate gives. */
bool hx_tensor_is_row_major(const hx_tensor *tensor);

/* Another tensor on the same elements, which its maker may still adjust. */
HX_CHECKED hx_tensor *hx_tensor_view(const hx_tensor *tensor);

/* A view in which those of the first `axes` axes that only repeat an entry have one. */
HX_CHECKED hx_tensor *hx_tensor_distinct(const hx_tensor *tensor, size_t axes);

/* The same elements in row-major order, under a shape that has as many. Reshaping gives a view
 * where the strides allow one; packing always gives a row-major copy, as secret as its source. */
HX_CHECKED hx_tensor *hx_tensor_reshape(const hx_tensor *tensor, const size_t *shape, size_t rank);
HX_CHECKED hx_tensor *hx_tensor_pack(const hx_tensor *tensor, hx_device *device,
                                     const size_t *shape, size_t rank);

/* Copies the elements in row-major order to `out`, which is an address on `device`. */
HX_CHECKED hx_status hx_tensor_gather(const hx_tensor *tensor, hx_device *device, void *out);

/* The address of entry `index` of the first `axes` axes, counted in row-major order. */
void *hx_tensor_entry(const hx_tensor *tensor, size_t axes, size_t index);

#endif
