/* The inventory of evaluation keys. */
#ifndef HX_VALUES_KEYS_H
#define HX_VALUES_KEYS_H

#include "values/value.h"

extern const hx_class hx_keys_class;

typedef struct hx_key_name {
    hx_kind kind;
    int step; /* a normal one; 0 but for a rotation key */
} hx_key_name;

/* Borrows each named key, for use on `device`, or for a Program if that is NULL; or fails, naming
 * all that are missing. */
HX_CHECKED hx_status hx_keys_find(const char *call, const hx_keys *keys, const hx_key_name *names,
                                  size_t count, hx_device *device, const hx_value **found);

/* For each normal step, the step of the first key on its way; the rest of the way is that of the
 * difference. It is the step itself, unless the inventory composes: then the way is a shortest one
 * among the keys that serve `depth`, and a failure names all steps that have none. */
HX_CHECKED hx_status hx_keys_first_hops(const char *call, const hx_keys *keys, unsigned depth,
                                        const int *steps, size_t count, int *hops);

#endif
