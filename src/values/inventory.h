/* The inside of an hx_keys. */
#ifndef HX_VALUES_INVENTORY_H
#define HX_VALUES_INVENTORY_H

#include "device/per_device.h"
#include "values/keys.h"

typedef struct hx_held_key {
    hx_value *key;
    hx_per_device replicas;
} hx_held_key;

struct hx_keys {
    hx_object object;
    hx_inventory_options options;
    _Atomic(int *) *routes; /* if it composes: for each depth, made on first use; see routes.c */
    size_t route_count;
    size_t count;
    hx_held_key items[]; /* by kind and step */
};

/* NULL, with no error, if there is none. */
hx_held_key *hx_keys_lookup(const hx_keys *keys, hx_key_name name);

#endif
