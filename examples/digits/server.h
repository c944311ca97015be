/* Runs the circuit twice, eagerly and compiled, and times both. */
#ifndef DIGITS_SERVER_H
#define DIGITS_SERVER_H

#include "circuit.h"

/* In seconds. */
typedef struct timing {
    double first; /* capture, compilation, building of kernels, and the first run */
    double warm;  /* the best of the later runs */
} timing;

double seconds_now(void);

/* Each returns the encrypted scores, on the device of the pixels. */
hx_value *run_eagerly(hx_engine *engine, const model *encoded, const hx_value *pixels,
                      const hx_keys *keys, timing *time);
hx_value *run_compiled(hx_engine *engine, const model *encoded, const hx_value *pixels,
                       const hx_keys *keys, timing *time);

#endif
