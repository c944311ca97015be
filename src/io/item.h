/* An item of a file: one value or key, stored as a record and a section of the same name. */
#ifndef HX_IO_ITEM_H
#define HX_IO_ITEM_H

#include "base/container.h"
#include "values/value.h"

typedef struct hx_item {
    hx_state state;
    hx_origin origin; /* if seeded, the section leaves out the odd components */
} hx_item;

typedef struct hx_item_name {
    char chars[sizeof "item.18446744073709551615"];
} hx_item_name;

hx_item_name hx_name_item(size_t index);

/* Whether it may be saved by itself. */
bool hx_is_item_kind(hx_kind kind);

/* Of its section. */
hx_extents hx_item_extents(const hx_params *params, const hx_item *item);

/* Whether a state is one whose odd components can come from a seed. */
bool hx_can_be_seeded(const hx_state *state);

json_t *hx_item_record(const hx_item *item);

/* Checks the record against the parameters, and against section `index`. */
HX_CHECKED hx_status hx_read_item(const hx_container *file, const hx_params *params, size_t index,
                                  hx_item *item);

#endif
