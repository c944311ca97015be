/* Threads that meet in one call. */
#ifndef TESTS_SUPPORT_RACE_H
#define TESTS_SUPPORT_RACE_H

#include "support/party.h"

/* Eight threads start the same rotation at once, and each must get `expected`. */
void race_to_rotate(hx_engine *engine, const hx_value *x, int step, const hx_keys *keys,
                    const hx_value *expected);

#endif
