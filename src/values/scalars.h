/* Host scalars, and the loop that one of them counts. */
#ifndef HX_VALUES_SCALARS_H
#define HX_VALUES_SCALARS_H

#include "values/value.h"

/* The value is concrete. `role` names it in a refusal. */
HX_CHECKED hx_status hx_read_host_scalar(const char *call, const char *role, const hx_value *value,
                                         int64_t *number);

/* The same for the count of a loop, which must not be negative. */
HX_CHECKED hx_status hx_read_trips(const hx_value *trips, int64_t *count);

/* From the index and then the carried values, to as many carried values. */
typedef hx_values *hx_trip(const void *context, const hx_value *const *arguments);

/* What a loop means, for Eager and Programs alike. */
HX_CHECKED hx_values *hx_repeat(const hx_value *trips, const hx_value *const *carried, size_t count,
                                hx_trip *trip, const void *context);

#endif
