/* Which implementation runs an operation. The registry never guesses between candidates. */
#ifndef HX_BACKEND_REGISTRY_H
#define HX_BACKEND_REGISTRY_H

#include "backend/implementation.h"

typedef struct hx_assignment {
    const char *operation; /* a full name, or a dialect */
    const char *implementation;
} hx_assignment;

typedef struct hx_registry {
    const hx_implementation *const *implementations;
    size_t implementation_count;
    const hx_assignment *assignments; /* the first that matches holds */
    size_t assignment_count;
} hx_registry;

/* What Eager and linking both use. */
extern const hx_registry hx_builtin_registry;

/* The implementation that is asked for or else assigned, which must support the operation; or else
 * the only one that does. */
HX_CHECKED const hx_implementation *
hx_registry_resolve(const hx_registry *registry, const hx_op_def *def, const char *requested);

#endif
