/* Reference-counted, type-checked objects. Each starts with an hx_object. */
#ifndef HX_BASE_OBJECT_H
#define HX_BASE_OBJECT_H

#include "base/error.h"

#include <stdatomic.h>

typedef struct hx_class {
    const char *name;
    void (*destroy)(void *object); /* frees what it owns, even if only half built; may be NULL */
    bool permanent;                /* never counted or freed */
} hx_class;

typedef struct hx_object {
    const hx_class *type;
    atomic_size_t references;
} hx_object;

/* Zeroed, with one reference. */
HX_CHECKED void *hx_object_create(const hx_class *type, size_t bytes);

void hx_report_bad_handle(const char *call, const void *object, const hx_class *type);

/* Whether a caller's handle is an object of this type. NULL keeps the error that caused it. */
static inline bool hx_check(const char *call, const void *object, const hx_class *type)
{
    if (object && ((const hx_object *)object)->type == type)
        return true;
    hx_report_bad_handle(call, object, type);
    return false;
}

#endif
