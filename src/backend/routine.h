/* A Program with its operations prepared, and the interpreter that runs it: the whole of a plan, or
 * one region. Threads may share it. */
#ifndef HX_BACKEND_ROUTINE_H
#define HX_BACKEND_ROUTINE_H

#include "backend/backend.h"

/* Whether a value stays where it is made, or goes to the device of those that it meets. */
typedef enum hx_mobility {
    HX_PLACED,
    HX_MATERIAL,
    HX_OF_MATERIALS /* computed from them alone */
} hx_mobility;

typedef struct hx_value_plan {
    uint32_t last_reader;
    hx_mobility mobility;
    uint32_t material; /* its number, if it is one */
} hx_value_plan;

struct hx_routine {
    hx_object object;
    hx_backend *backend;
    const hx_program *program;
    hx_prepared **steps; /* by operation; NULL for one that each run prepares from real states */
    const struct hx_implementation **implementations; /* likewise, but never NULL */
    hx_value_plan *values;                            /* by id */
    size_t kernels;  /* of those steps, with each region counted as run once */
    bool recordable; /* all its steps are */
};

/* With no step prepared; see linker.h. */
HX_CHECKED hx_routine *hx_routine_create(hx_backend *backend, const hx_program *program);

/* Whether a step can be on a tape. */
bool hx_is_recordable(const hx_routine *routine, size_t index);

/* Builds the steps' kernels, for inputs on this device. */
HX_CHECKED hx_status hx_routine_load(const hx_routine *routine, hx_device *device);

typedef hx_status hx_step_visitor(void *context, const hx_routine *routine, size_t index,
                                  size_t number);

/* Visits and numbers the steps as hx_plan_describe lists them: each body of control flow once,
 * after its first use. */
HX_CHECKED hx_status hx_routine_walk(const hx_routine *routine, hx_step_visitor *visit,
                                     void *context);

/* Where a run's materials come from. */
typedef struct hx_supply {
    const hx_value *const *values; /* by material */
    /* One of them for use on another device, as a new reference. */
    hx_value *(*elsewhere)(void *context, size_t material, hx_device *device);
    void *context;
    /* NULL; or by output, a row-major value or NULL. A tape may overwrite one, and return it. */
    hx_value *const *destinations;
} hx_supply;

/* Whether a value has room for public words in this state, on this device. */
bool hx_can_overwrite(const hx_value *value, const hx_state *state, const hx_device *device);

/* The caller has checked that inputs and materials fit their types; a region has no supply.
 * Without a replay, every step is interpreted. `outputs` come as NULL, and the caller releases them
 * on failure. */
HX_CHECKED hx_status hx_routine_run(const hx_routine *routine, const hx_value *const *inputs,
                                    const hx_supply *supply, hx_replay *replay, hx_value **outputs);

/* Checks a region's inputs, and runs it as a part of `run`, which may be NULL. */
HX_CHECKED hx_values *hx_run_region(const hx_routine *region, const hx_value *const *inputs,
                                    const hx_execution *run);

#endif
