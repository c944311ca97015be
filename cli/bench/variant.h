/* `heliox bench FILE`: one Program after one pipeline, timed and checked. */
#ifndef CLI_BENCH_VARIANT_H
#define CLI_BENCH_VARIANT_H

#include "options.h"
#include "source.h"

#include <jansson.h>

typedef struct variant_report {
    const source *source;
    const hx_device *device;
    unsigned rounds;
    double compile_seconds, best, median;
    double error; /* in the worst slot; negative where all words are the same */
    size_t kernels;
    const hx_memory_use *memory; /* NULL without a budget */
    json_t *steps;               /* hx_plan_describe's */
    const char *profile;         /* a table or JSON, as the report is; or NULL */
} variant_report;

bool print_variant(const variant_report *report, bool as_json);

extern const option variant_options[];
int bench_variant(char **arguments); /* returns the exit status */

#endif
