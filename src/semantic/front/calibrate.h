/* hx_semantic_calibrate in steps, for samples that come a few at a time. */
#ifndef HX_SEMANTIC_FRONT_CALIBRATE_H
#define HX_SEMANTIC_FRONT_CALIBRATE_H

#include "semantic/front.h"

#include <heliox/semantic.h>

/* Start from all zero, and end with hx_calibration_clear. */
typedef struct hx_calibration {
    hx_program *from; /* with its loops written out */
    double margin;
    hx_range *seen;    /* by id */
    bool *varies;      /* by id: it depends on an input */
    bool *keeps_sign;  /* by id: it goes into a function that has a pole at 0 */
    bool *needs_range; /* by id */
} hx_calibration;

void hx_calibration_clear(hx_calibration *c);

HX_CHECKED hx_status hx_calibration_begin(hx_calibration *c, const hx_program *program,
                                          const hx_calibrate_options *options);
HX_CHECKED hx_status hx_calibration_observe(hx_calibration *c, const hx_tensor *const *inputs,
                                            size_t count);

/* After at least one observation. */
HX_CHECKED hx_program *hx_calibration_finish(hx_calibration *c);

#endif
