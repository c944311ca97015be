/* A linked Program. */
#ifndef HX_COMPILE_PLAN_H
#define HX_COMPILE_PLAN_H

#include "backend/backend.h"

struct hx_plan {
    hx_object object;
    const hx_program *program; /* a copy, since the caller may go on recording */
    hx_prepared **steps;       /* by operation */
    uint32_t *last_readers;    /* by value */
};

extern const hx_class hx_plan_class;

#endif
