/* Lists of the evaluation keys that a circuit needs. */
#ifndef HX_ENGINE_KEYGEN_H
#define HX_ENGINE_KEYGEN_H

#include <heliox/bootstrap.h>

/* By kind, and then by step. `needs` is not read when `count` is 0. */
void hx_sort_key_needs(hx_key_need *needs, size_t count);

HX_CHECKED hx_key *hx_make_needed_key(hx_engine *engine, const hx_key_need *need,
                                      const hx_key *secret);

#endif
