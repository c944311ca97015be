/* What the ranks tell each other of their parcels before any word moves. All of them judge the same
 * labels, and so come to the same verdict. */
#ifndef HX_GROUP_LABELS_H
#define HX_GROUP_LABELS_H

#include "group/exchange.h"

typedef struct hx_parcel_label {
    hx_state state;
    hx_seed seed;
    uint32_t is_seeded;
    uint32_t from, to;
} hx_parcel_label;

/* Whether this rank may send it. */
HX_CHECKED hx_status hx_check_parcel(const hx_collective *c, const hx_parcel *parcel);

/* It trusts nothing in them but `from`. */
HX_CHECKED hx_status hx_check_labels(const hx_collective *c, const hx_parcel_label *labels,
                                     size_t count);

#endif
