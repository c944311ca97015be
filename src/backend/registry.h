/* Which implementation runs an operation. The registry never guesses between candidates. */
#ifndef HX_BACKEND_REGISTRY_H
#define HX_BACKEND_REGISTRY_H

#include "backend/implementation.h"
#include "ir/extensions.h"

typedef struct hx_assignment {
    const char *operation; /* a full name, or a dialect */
    const char *implementation;
} hx_assignment;

typedef struct hx_registry {
    const hx_implementation *const *implementations;
    size_t implementation_count;
    const hx_assignment *assignments; /* the first that matches holds */
    size_t assignment_count;
    const hx_extensions *extensions; /* their candidates come last, their defaults first; or NULL */
} hx_registry;

extern const hx_registry hx_builtin_registry;

/* What Eager, passes and linking all use: the built-in one, with the engine's extensions. */
const hx_registry *hx_backend_registry(const hx_backend *backend);

/* An operation's implementations in the order of their declaration, then NULL. */
const hx_implementation *hx_registry_candidate(const hx_registry *registry, const hx_op_def *def,
                                               size_t index);

/* The implementation that is asked for or else assigned, which must support the operation; or else
 * the only one that does. */
HX_CHECKED const hx_implementation *
hx_registry_resolve(const hx_registry *registry, const hx_op_def *def, const char *requested);

/* Fails with every resource that the implementation needs and the extensions do not bind. */
HX_CHECKED hx_status hx_registry_check_resources(const hx_registry *registry,
                                                 const hx_implementation *implementation);

/* Asks the implementation of fusion.region how many of the operations [first, end) it takes.
 * HX_NONE on failure. */
size_t hx_registry_match_fusion(const hx_registry *registry, const char *requested,
                                const hx_program *program, size_t first, size_t end);

#endif
