/* A linked Program. */
#ifndef HX_COMPILE_PLAN_H
#define HX_COMPILE_PLAN_H

#include "backend/routine.h"

#include <heliox/runner.h>

struct hx_plan {
    hx_object object;
    const hx_program *program; /* a copy, since the caller may go on recording */
    const hx_routine *routine;
    const struct hx_terms *terms; /* of a plan from the automatic compiler; else NULL */
    double seconds; /* that it took to make: the link, and any passes or capture in the same call */
};

extern const hx_class hx_plan_class;

/* hx_compile, with another pipeline. */
HX_CHECKED hx_plan *hx_compile_by(hx_engine *engine, const hx_program *program, const char *passes);

#endif
