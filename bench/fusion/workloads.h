/* Programs written once, as a user would, to run eagerly or compiled. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "common.h"

#define PERIOD 256 /* of every message */
#define BABY_STEPS 16
#define MAX_INPUTS 2
#define DEGREE 31

/* A workload's data, in the clear and on a device. */
typedef struct material {
    hx_engine *engine;
    hx_key *secret;
    hx_keys *keys;
    double slots[MAX_INPUTS][PERIOD], weights[PERIOD][PERIOD];
    hx_value *inputs[MAX_INPUTS], *plaintexts[PERIOD]; /* of those, row by row */
    hx_polynomial *polynomial;                         /* with the first weights */
} material;

typedef struct workload {
    const char *name;
    size_t inputs, plaintexts;
    bool compressed, rotates;
    hx_value *(*circuit)(const material *m, const hx_value *const *inputs);
    double (*expected)(const material *m, size_t slot);
} workload;

const workload *workload_named(const char *name); /* NULL if there is none */

/* False on failure. Clear it either way. */
bool make_material(material *m, const workload *work, const char *preset, hx_device *device);
void clear_material(const material *m);

/* Replaces the inputs and plaintexts, with `batch` copies of each input if that is above 1. */
bool make_operands(material *m, const workload *work, unsigned depth, size_t batch,
                   hx_device *device);

/* With `opt_in`, the passes that change rounding run too. */
hx_plan *compile_workload(const material *m, const workload *work, bool opt_in);

/* The largest in any slot; infinite after a failure. */
double error_of(const material *m, const workload *work, const hx_value *result);

/* Prints how soon a plan is ready on a GPU, and how many kernels other batches and depths add. */
bool report_readiness(material *m, const workload *work, hx_device *gpu);

#endif
