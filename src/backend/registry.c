#include "backend/registry.h"

#include "base/text.h"
#include "ops/catalogue.h"

#include <string.h>

const hx_implementation *hx_registry_candidate(const hx_registry *registry, const hx_op_def *def,
                                               size_t index)
{
    for (size_t i = 0; i < registry->implementation_count; i++)
        if (registry->implementations[i]->supports(def) && index-- == 0)
            return registry->implementations[i];
    for (size_t i = 0; registry->extensions && i < registry->extensions->entries.count; i++) {
        const hx_extension *entry = &registry->extensions->entries.items[i];
        if (entry->kind == HX_EXTENSION_IMPLEMENTATION &&
            strcmp(entry->operation, def->name) == 0 && index-- == 0)
            return entry->definition;
    }
    return NULL;
}

static const char *assigned_name(const hx_registry *registry, const hx_op_def *def)
{
    const char *added = hx_extensions_default(registry->extensions, def->name);
    if (added)
        return added;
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
    const hx_implementation *candidate;
    for (size_t i = 0; (candidate = hx_registry_candidate(registry, def, i)); i++) {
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

hx_status hx_registry_check_resources(const hx_registry *registry,
                                      const hx_implementation *implementation)
{
    HX_AUTO hx_text *missing = NULL;
    for (const char *const *name = implementation->resources; name && *name; name++) {
        if (hx_extensions_find(registry->extensions, HX_EXTENSION_RESOURCE, "", *name))
            continue;
        if (!missing && !(missing = hx_text_create()))
            return hx_failure();
        hx_print(missing, " %s", *name);
    }
    return missing ? hx_fail(HX_ERROR_STATE,
                             "%s lacks the resources:%s; bind them with hx_extensions_bind",
                             implementation->name, hx_text_so_far(missing))
                   : HX_OK;
}

size_t hx_registry_match_fusion(const hx_registry *registry, const char *requested,
                                const hx_program *program, size_t first, size_t end)
{
    const hx_implementation *chosen =
        hx_registry_resolve(registry, &hx_op_fusion_region, requested);
    if (!chosen)
        return HX_NONE;
    return chosen->match_fusion ? chosen->match_fusion(chosen, program, first, end) : 0;
}
