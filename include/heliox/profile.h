/* Where a plan's time and memory go, and the code that it runs. */
#ifndef HELIOX_PROFILE_H
#define HELIOX_PROFILE_H

#include <heliox/runner.h>

HX_BEGIN_DECLARATIONS

typedef struct hx_profile hx_profile;

typedef struct hx_profile_options {
    size_t size;
    unsigned rounds; /* 5 by default; the fastest counts */
} hx_profile_options;
#define HX_PROFILE_OPTIONS(...) HX_OPTIONS(hx_profile_options, __VA_ARGS__)

/* Times hx_run as the runner is set up, and then again launch by launch. The runner keeps its
 * settings. Preparation is given as it was when it happened. */
HX_API HX_CHECKED hx_profile *hx_runner_profile(hx_runner *runner, const hx_value *const *inputs,
                                                size_t count, const hx_keys *keys,
                                                const hx_profile_options *options);

/* The same for the specialization that serves these concrete arguments. */
HX_API HX_CHECKED hx_profile *hx_callable_profile(hx_callable *callable,
                                                  const hx_value *const *arguments, size_t count,
                                                  const hx_keys *keys,
                                                  const hx_profile_options *options);

/* The totals and a row for each step: as a table, and as JSON. docs/runtime.md has the fields. */
HX_API HX_CHECKED hx_text *hx_profile_print(const hx_profile *profile);
HX_API HX_CHECKED hx_text *hx_profile_describe(const hx_profile *profile);

/* Each step and launch in Chrome's trace format, which Perfetto opens. */
HX_API HX_CHECKED hx_text *hx_profile_trace(const hx_profile *profile);

/* The stages of each step on the device of this name; and for a GPU, the CUDA C of each distinct
 * kernel. Nothing is compiled. Where "cuda" cannot be opened, the text is that for an H100. */
HX_API HX_CHECKED hx_text *hx_plan_source(const hx_plan *plan, const char *device);

HX_END_DECLARATIONS
#endif
