/* The inside of an hx_profile. Its times are in seconds. */
#ifndef HX_COMPILE_PROFILE_PROFILE_H
#define HX_COMPILE_PROFILE_PROFILE_H

#include "compile/plan.h"

#include <heliox/profile.h>

/* A launch, or an interpreted step with any that it runs. */
typedef struct hx_timed {
    hx_launch launch;
    double start, end; /* from the start of the run */
    uint32_t parent;   /* the step that it is within, or HX_NONE */
} hx_timed;

typedef HX_ARRAY(hx_timed) hx_timeline;

typedef struct hx_step_profile {
    const char *operation, *implementation;
    double preparation; /* planning, loading, and building the kernels that it uses first */
    double time;        /* over all its runs, and without that of the steps that it runs */
    size_t launches, bytes, arena_bytes;
} hx_step_profile;

struct hx_profile {
    hx_object object;
    const hx_plan *plan; /* which holds the names */
    const hx_device *device;
    double compilation, creation, first_run, warm;
    size_t arena_bytes, live_bytes;
    hx_timeline timeline;
    HX_ARRAY(hx_step_profile) steps;
};

extern const hx_class hx_profile_class;

/* hx_runner_profile, on behalf of `call`. */
HX_CHECKED hx_profile *hx_measure(const char *call, hx_runner *runner,
                                  const hx_value *const *inputs, size_t count, const hx_keys *keys,
                                  const hx_profile_options *options);

#endif
