/* Calibration on data files, whose headers also name the inputs' columns. */
#include "semantic/front/calibrate.h"
#include "io/data/reader.h"
#include "io/stream/feed.h"
#include "io/stream/function_ports.h"
#include "ops/catalogue.h"
#include "semantic/front/build.h"
#include "semantic/front/emit.h"

#include <string.h>

#define CALL "calibrate"

typedef struct reading {
    hx_flow flow;
    hx_feed feed;
    hx_arena ports;
} reading;

static void clear_reading(reading *r)
{
    hx_feed_clear(&r->feed);
    hx_arena_clear(&r->ports);
}

/* The source that serves this input alone, if its header has a name for each column. */
static const hx_feed_source *header_of(const reading *r, const char *name)
{
    for (size_t i = 0; i < r->feed.sources.count; i++) {
        const hx_feed_source *source = &r->feed.sources.items[i];
        const hx_port *input = &r->flow.inputs[source->inputs.items[0]];
        if (strcmp(input->name, name) != 0)
            continue;
        bool names = !input->column_names && (input->per_sample || input->has_rows);
        for (size_t column = 0; names && column < source->columns; column++)
            names = hx_data_column_name(source->reader, column);
        return names ? source : NULL;
    }
    return NULL;
}

static hx_id name_columns(void *context, const hx_emitter *e, const hx_op *op)
{
    const reading *r = context;
    const hx_attribute *given = op->attributes;
    const hx_feed_source *source =
        op->def == &hx_op_semantic_input ? header_of(r, given[HX_SEM_NAME].string) : NULL;
    if (!source)
        return hx_emit(e, op);
    HX_LOCAL const char **names = hx_allocate(source->columns, sizeof *names);
    for (size_t column = 0; names && column < source->columns; column++)
        names[column] = hx_data_column_name(source->reader, column);
    size_t bytes;
    HX_LOCAL char *joined = names ? hx_join_names(CALL, names, source->columns, &bytes) : NULL;
    if (!joined)
        return HX_NONE;
    hx_id id = hx_emit_unary(e, HX_SEM_INPUT, op->operands[0],
                             (hx_attribute[]){given[HX_SEM_NAME], given[HX_SEM_LOWS],
                                              given[HX_SEM_HIGHS], hx_borrowed(joined, bytes)});
    if (id == HX_NONE)
        hx_flow_blame(&r->flow, "the header of %s", source->reader->input.name);
    return id;
}

static hx_status observe(reading *r, hx_calibration *calibration)
{
    for (bool found;;) {
        HX_TRY(hx_feed_next(&r->feed, &found));
        if (!found)
            return HX_OK;
        HX_TRY(hx_calibration_observe(calibration, (const hx_tensor *const *)r->feed.numbers,
                                      r->flow.input_count));
        HX_TRY(hx_flow_report(&r->flow, "calibrating", r->feed.first + r->feed.samples, 0));
    }
}

hx_program *hx_semantic_calibrate_files(const hx_program *function, const hx_data_file *files,
                                        size_t count, const hx_calibrate_options *calibration,
                                        const hx_stream_options *options)
{
    HX_CLEANUP(clear_reading) reading r = {0};
    HX_CLEANUP(hx_calibration_clear) hx_calibration seen = {0};
    if (hx_calibration_begin(&seen, function, calibration) != HX_OK ||
        hx_flow_begin(&r.flow, CALL, options) != HX_OK ||
        hx_flow_take_ports(&r.flow, function, &r.ports) != HX_OK ||
        hx_feed_assign(&r.feed, &r.flow, files, count, true) != HX_OK ||
        hx_feed_open(&r.feed) != HX_OK || observe(&r, &seen) != HX_OK)
        return NULL;
    HX_AUTO hx_program *ranged = hx_calibration_finish(&seen);
    return hx_rewrite_with(ranged, name_columns, &r);
}
