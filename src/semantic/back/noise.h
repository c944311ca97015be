/* The noise that a circuit adds, and the error that it comes to. */
#ifndef HX_SEMANTIC_BACK_NOISE_H
#define HX_SEMANTIC_BACK_NOISE_H

#include "semantic/back/circuit.h"

/* What noise depends on, of parameters that may not have been made yet. */
typedef struct hx_precision {
    unsigned log_n;
    double scale;     /* of the last depth */
    double switching; /* the variance that a key switch adds, over that of a division */
    bool fewer_keys;
    const hx_params *params; /* borrowed, for the other depths' scales; or NULL */
} hx_precision;

hx_precision hx_likely_precision(unsigned log_n, unsigned scale_bits, bool fewer_keys);
hx_precision hx_precision_of(const hx_params *params, bool fewer_keys);

/* As hx_front_predict, with either kind of key. */
HX_CHECKED hx_status hx_predict(const hx_slot_circuit *circuit, const hx_precision *precision,
                                double *errors, hx_prediction *out);

/* For a prediction that strays. */
HX_CHECKED hx_status hx_refuse_stray(const char *call, const hx_front *front,
                                     const hx_prediction *prediction);

/* A bound on all that a vertex holds or encodes, down to its lowest height; and on its weights, for
 * which the engine wants as much room as for a value at the vertex's own height. */
double hx_largest_at(const hx_slot_vertex *v);
double hx_largest_weight(const hx_slot_vertex *v);

#endif
