#include "base/object.h"

#include "base/memory.h"

#include <string.h>

void *hx_object_create(const hx_class *type, size_t bytes)
{
    hx_object *object = hx_allocate(1, bytes);
    if (object) {
        object->type = type;
        atomic_init(&object->references, 1);
    }
    return object;
}

void hx_report_bad_handle(const char *call, const void *object, const hx_class *type)
{
    if (object)
        hx_set_error(HX_ERROR_ARGUMENT, "%s: expected an %s, but was given an %s", call, type->name,
                     ((const hx_object *)object)->type->name);
    else if (hx_error_code() == HX_OK)
        hx_set_error(HX_ERROR_ARGUMENT, "%s: expected an %s, but was given NULL", call, type->name);
}

void *hx_retain(const void *object)
{
    hx_object *counted = (hx_object *)object;
    if (counted && !counted->type->permanent)
        atomic_fetch_add_explicit(&counted->references, 1, memory_order_relaxed);
    return counted;
}

void hx_release(const void *object)
{
    hx_object *counted = (hx_object *)object;
    if (!counted || counted->type->permanent ||
        atomic_fetch_sub_explicit(&counted->references, 1, memory_order_acq_rel) > 1)
        return;
    if (counted->type->destroy)
        counted->type->destroy(counted);
    hx_free(counted);
}

void *hx_take(void *variable)
{
    if (!hx_check_pointer("take", "the variable's address", variable))
        return NULL;
    void *object;
    void *nothing = NULL;
    memcpy(&object, variable, sizeof object);
    memcpy(variable, &nothing, sizeof nothing);
    return object;
}

void hx_release_variable(void *variable)
{
    hx_release(hx_take(variable));
}
