#include "ir/extensions.h"

#include <string.h>

static void destroy_extensions(void *object)
{
    hx_extensions *extensions = object;
    for (size_t i = 0; i < extensions->entries.count; i++)
        hx_release(extensions->entries.items[i].owner);
    hx_free(extensions->entries.items);
}

const hx_class hx_extensions_class = {.name = "hx_extensions", .destroy = destroy_extensions};

hx_extensions *hx_extensions_copy(const hx_extensions *extensions)
{
    HX_AUTO hx_extensions *copy = hx_object_create(&hx_extensions_class, sizeof *copy);
    for (size_t i = 0; copy && extensions && i < extensions->entries.count; i++)
        if (hx_extensions_insert(copy, &extensions->entries.items[i]) != HX_OK)
            return NULL;
    return hx_take(&copy);
}

hx_status hx_extensions_insert(hx_extensions *extensions, const hx_extension *entry)
{
    if (hx_extensions_find(extensions, entry->kind, entry->operation, entry->name))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "extensions: %s%s%s is there already; choose another name", entry->name,
                       *entry->operation ? " for " : "", entry->operation);
    if (!hx_append(&extensions->entries, *entry))
        return hx_failure();
    hx_retain(entry->owner);
    return HX_OK;
}

const void *hx_extensions_find(const hx_extensions *extensions, hx_extension_kind kind,
                               const char *operation, const char *name)
{
    for (size_t i = 0; extensions && i < extensions->entries.count; i++) {
        const hx_extension *entry = &extensions->entries.items[i];
        if (entry->kind == kind && strcmp(entry->operation, operation) == 0 &&
            strcmp(entry->name, name) == 0)
            return entry->definition;
    }
    return NULL;
}

const char *hx_extensions_default(const hx_extensions *extensions, const char *operation)
{
    return hx_extensions_find(extensions, HX_EXTENSION_DEFAULT, operation, HX_DEFAULT_NAME);
}
