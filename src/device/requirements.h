/* Checks of a tensor that a caller supplies. `name` says which one, in messages. */
#ifndef HX_DEVICE_REQUIREMENTS_H
#define HX_DEVICE_REQUIREMENTS_H

#include "device/tensor.h"

HX_CHECKED hx_status hx_require_like(const char *call, const char *name, const hx_tensor *tensor,
                                     hx_dtype dtype, const size_t *shape, size_t rank);

/* `written` is contiguous along its last axis, and shares no byte with itself or with any of
 * `read`, which are on its device. The test goes by addresses, and is exact for contiguous rows. */
HX_CHECKED hx_status hx_require_disjoint(const char *call, const char *name,
                                         const hx_tensor *written, const hx_tensor *const *read,
                                         size_t count);

#endif
