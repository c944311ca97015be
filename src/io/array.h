/* Items that are plain arrays, and not residues: the tensors and tables among a Program's
 * materials. Their sections hold the elements' bytes, in row-major order. */
#ifndef HX_IO_ARRAY_H
#define HX_IO_ARRAY_H

#include "io/record.h"
#include "values/value.h"

static inline bool hx_is_array(hx_kind kind)
{
    return kind == HX_TENSOR || kind == HX_TABLE;
}

hx_extents hx_array_extents(const hx_state *state);

/* Reading starts from a state that has its kind. */
json_t *hx_array_record(const char *kind, const hx_state *state);
void hx_read_array_fields(hx_fields *fields, const hx_params *params, hx_state *state);

/* Both are on the host and row-major: the first uninitialised, the second a copy. */
HX_CHECKED hx_value *hx_array_allocate(const hx_params *params, const hx_state *state);
HX_CHECKED hx_value *hx_array_pack(const hx_value *value);

#endif
