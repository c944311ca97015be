/* The network, as plain mathematics. */
#ifndef DIGITS_NETWORK_H
#define DIGITS_NETWORK_H

#include "data.h"

#include <heliox/heliox.h>

#define MAX_ERROR 1e-3 /* in any score */

/* From "pixels" to "scores", for `batch` images at a time. */
hx_plan *compile_network(const network *weights, size_t batch);

#endif
