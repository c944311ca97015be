/* Resolving, preparing and running operations, for Eager and linked Programs alike. Threads may
 * share a backend, and all that it prepares. */
#ifndef HX_BACKEND_BACKEND_H
#define HX_BACKEND_BACKEND_H

#include "ir/program.h"

typedef struct hx_backend hx_backend;

/* An operation with its implementation, for operands of certain layouts. */
typedef struct hx_prepared hx_prepared;

HX_CHECKED hx_backend *hx_backend_create(const hx_params *params);

/* The call must have passed its state rule. All but regions are cached. */
HX_CHECKED hx_prepared *hx_backend_prepare(hx_backend *backend, const hx_invocation *call);

size_t hx_prepared_kernels(const hx_prepared *prepared);

/* Builds its kernels for operands on this device now, and not on the first run. */
HX_CHECKED hx_status hx_prepared_load(hx_prepared *prepared, hx_device *device);

/* Runs on the operands' device, and refuses a mixture. An operation of the host takes operands from
 * anywhere, and its results join the first of them unless they must stay. `results` come as NULL,
 * and are NULL after a failure; rns.crt_extend alone also takes a result to write into. */
HX_CHECKED hx_status hx_prepared_run(hx_prepared *prepared, const hx_invocation *call,
                                     const hx_value *const *operands, const hx_state *states,
                                     hx_value **results);

#endif
