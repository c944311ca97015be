#include "backend/registry.h"

#include "base/text.h"

#include <string.h>

static const char *assigned_name(const hx_registry *registry, const hx_op_def *def)
{
    for (size_t i = 0; i < registry->assignment_count; i++) {
        const hx_assignment *assignment = &registry->assignments[i];
        if (strcmp(assignment->operation, def->name) == 0 ||
            hx_op_in_dialect(def, assignment->operation))
            return assignment->implementation;
    }
    return NULL;
}

const hx_implementation *hx_registry_resolve(const hx_registry *registry, const hx_op_def *def,
                                             const char *requested)
{
    const char *assigned = requested ? requested : assigned_name(registry, def);
    const hx_implementation *chosen = NULL;
    size_t matches = 0;
    HX_AUTO hx_text *candidates = hx_text_create();
    for (size_t i = 0; i < registry->implementation_count; i++) {
        const hx_implementation *candidate = registry->implementations[i];
        if (!candidate->supports(def))
            continue;
        hx_print(candidates, " %s", candidate->name);
        if (!assigned || strcmp(candidate->name, assigned) == 0) {
            chosen = candidate;
            matches++;
        }
    }
    if (matches == 1)
        return chosen;
    if (!assigned && matches == 0)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s has no implementation; lower it, or add one",
                            def->name);
    const char *listed = *hx_text_so_far(candidates) ? hx_text_so_far(candidates) : " none";
    if (assigned)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s is assigned to %s, which cannot run it; candidates:%s", def->name,
                            assigned, listed);
    return hx_fail_null(HX_ERROR_ARGUMENT, "%s needs an assigned implementation; candidates:%s",
                        def->name, listed);
}
