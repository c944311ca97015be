/* Moving ciphertexts between depths and scales, with no error but a division's rounding. A depth
 * is always one that the parameters have. NULL in gives NULL out. */
#ifndef HX_CIRCUITS_SCALES_H
#define HX_CIRCUITS_SCALES_H

#include "engine/engine.h"

/* Checks the handles, the state that circuits.h asks for, and that `depths` are left. */
HX_CHECKED hx_status hx_check_circuit_operand(const char *call, const hx_engine *engine,
                                              const hx_value *x, const hx_keys *keys,
                                              unsigned depths);

/* Checks a caller's scale for a depth, and replaces 0 by the default. */
HX_CHECKED hx_status hx_resolve_scale(const char *call, const hx_params *params, unsigned depth,
                                      double *scale);

/* The scale that a rescale from `depth` turns into `scale`. */
double hx_scale_before_rescale(const hx_params *params, unsigned depth, double scale);

/* For a scale that differs from the value's by rounding alone. */
HX_CHECKED hx_value *hx_settle_scale(hx_engine *engine, const hx_value *x, double scale);

/* factor * x at this scale, which should be about that of a product. */
HX_CHECKED hx_value *hx_multiply_to_scale(hx_engine *engine, const hx_value *x, double factor,
                                          double scale);

/* Whether hx_bring_down needs no division. */
bool hx_comes_down_freely(const hx_value *x, unsigned depth);

/* The same message at this depth, which may be its own, and near that depth's default scale. */
HX_CHECKED hx_value *hx_bring_down(hx_engine *engine, const hx_value *x, unsigned depth);

/* The scale nearest to `near` at depth `from` that hx_to_depth takes to `scale` at depth `to` by an
 * exact integer. */
double hx_scale_leading_to(const hx_params *params, unsigned from, double near, unsigned to,
                           double scale);

/* The reverse: the scale nearest to `near` that an exact integer reaches from `scale`. */
double hx_scale_reached(const hx_params *params, unsigned from, double scale, unsigned to,
                        double near);

#endif
