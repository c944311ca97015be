/* The inventory of evaluation keys. */
#ifndef HX_VALUES_KEYS_H
#define HX_VALUES_KEYS_H

#include "values/value.h"

extern const hx_class hx_keys_class;

/* Keys are named by their step, which is 0 for the relinearization key. */
#define HX_RELINEARIZATION_STEP 0

/* Borrows the key for each of the normal steps; or fails, naming all that are missing. */
HX_CHECKED hx_status hx_keys_find(const char *call, const hx_keys *keys, const int *steps,
                                  size_t count, const hx_value **found);

#endif
