/* The name of the implementation that linking would choose; NULL, with the reason, for none. */
#ifndef HX_COMPILE_EXPORT_RESOLVE_H
#define HX_COMPILE_EXPORT_RESOLVE_H

#include "backend/backend.h"

const char *hx_implementation_for(const hx_backend *backend, const hx_invocation *call);
const char *hx_implementation_of(const hx_backend *backend, const hx_program *program,
                                 const hx_op *op);

#endif
