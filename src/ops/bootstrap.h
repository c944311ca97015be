/* ckks.bootstrap: a whole bootstrap as one operation, so that a plan's file holds no diagonals. It
 * has no implementation; a plan expands it when it is linked. */
#ifndef HX_OPS_BOOTSTRAP_H
#define HX_OPS_BOOTSTRAP_H

#include "ir/program.h"

#include <heliox/bootstrap.h>

#define HX_MAX_BOOTSTRAPPERS 4 /* in one plan, since each has diagonals of its own */
#define HX_PLAN_FAILURE_BITS 128

// clang-format off
enum { HX_BOOTSTRAP_SLOTS, HX_BOOTSTRAP_RANGE, HX_BOOTSTRAP_MODE, HX_BOOTSTRAP_DEPTH };
// clang-format on

/* The options of every bootstrap that the operation can stand for. */
hx_bootstrap_options hx_bootstrap_of_reals(size_t slots, double range, bool iterated,
                                           bool fewer_keys);

/* From a profile of such options to the attributes, and from the attributes to the options. */
void hx_bootstrap_attributes(const hx_bootstrap_profile *profile, hx_attribute *attributes);
hx_bootstrap_options hx_bootstrap_options_of(const hx_attribute *attributes);

#endif
