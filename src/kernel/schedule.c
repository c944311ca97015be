#include "kernel/schedule.h"

#include "kernel/line_stage.h"
#include "kernel/scratch.h"

static void clear_stage(const hx_stage *stage)
{
    hx_free(stage->uses.items);
    if (stage->kind == HX_LINE_STAGE)
        hx_free(stage->lines.instructions);
    else
        for (size_t i = 0; i < stage->columns.count; i++)
            hx_release(stage->columns.jobs[i].lift);
}

static void destroy_schedule(void *object)
{
    hx_schedule *schedule = object;
    for (size_t i = 0; i < schedule->stages.count; i++)
        clear_stage(&schedule->stages.items[i]);
    for (size_t i = 0; i < schedule->constants.count; i++)
        hx_free(schedule->constants.items[i]);
    hx_free(schedule->stages.items);
    hx_free(schedule->constants.items);
    hx_free(schedule->places.items);
    hx_release(schedule->params);
}

static const hx_class schedule_class = {.name = "hx_schedule", .destroy = destroy_schedule};

uint32_t hx_read_place(const hx_stage_writer *writer, hx_node x, hx_basis rows)
{
    hx_schedule *schedule = writer->schedule;
    if (writer->places[x] == HX_NONE) {
        if (!hx_append(&schedule->places, (hx_place){0}))
            return HX_NONE;
        writer->places[x] = (uint32_t)schedule->places.count - 1;
    }
    hx_place *place = &schedule->places.items[writer->places[x]];
    place->rows = hx_basis_union(place->rows, rows);
    return writer->places[x];
}

static hx_status add_column_job(const hx_stage_writer *writer, hx_node x, hx_column_stage *stage)
{
    const hx_params *params = writer->schedule->params;
    const hx_node_data *node = hx_node_at(writer->staging->graph, x);
    stage->inverse = node->number & HX_STEP_INVERSE;
    stage->lift = node->number & (HX_STEP_LIFT | HX_STEP_ROUNDING);
    stage->forward = node->number & HX_STEP_FORWARD;

    hx_column_job *job = &stage->jobs[stage->count++];
    job->target = writer->places[x];
    job->rows = writer->schedule->places.items[job->target].rows;
    if (node->number & HX_STEP_LIFT)
        job->lift = hx_lift_digit(params, node->division.over, job->rows, stage->inverse);
    if (node->number & HX_STEP_ROUNDING)
        job->lift = hx_lift_rounding(params, &node->division, job->rows, stage->inverse);
    hx_basis sources = hx_basis_union(node->division.special, node->division.over);
    job->source = hx_read_place(writer, node->a, stage->lift ? sources : job->rows);
    return job->source != HX_NONE && (job->lift || !stage->lift) ? HX_OK : hx_failure();
}

static hx_status write_column_stage(const hx_stage_writer *writer, const hx_node *nodes,
                                    size_t count, hx_column_stage *stage)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t place = writer->places[nodes[i]];
        if (place != HX_NONE && !hx_basis_is_empty(writer->schedule->places.items[place].rows))
            HX_TRY(add_column_job(writer, nodes[i], stage));
    }
    return HX_OK;
}

static bool add_use(hx_place_uses *uses, hx_place_use use)
{
    for (size_t i = 0; i < uses->count; i++)
        if (uses->items[i].place == use.place) {
            uses->items[i].rows = hx_basis_union(uses->items[i].rows, use.rows);
            return true;
        }
    return use.place == HX_NONE || hx_append(uses, use);
}

static hx_status list_uses(hx_stage *stage)
{
    bool listed = true;
    for (size_t i = 0; stage->kind == HX_LINE_STAGE && i < stage->lines.count; i++) {
        const hx_instruction *at = &stage->lines.instructions[i];
        bool writes = at->opcode == HX_STORE || at->opcode == HX_INVERSE_LINES;
        listed &= add_use(&stage->uses, (hx_place_use){at->place, writes, at->rows});
    }
    for (size_t i = 0; stage->kind == HX_COLUMN_STAGE && i < stage->columns.count; i++) {
        const hx_column_job *job = &stage->columns.jobs[i];
        hx_basis sources = job->lift ? HX_NO_PRIMES : job->rows;
        for (unsigned k = 0; job->lift && k < job->lift->source_count; k++)
            sources = hx_basis_with(sources, job->lift->sources[k].prime);
        listed &= add_use(&stage->uses, (hx_place_use){job->source, false, sources});
        listed &= add_use(&stage->uses, (hx_place_use){job->target, true, job->rows});
    }
    return listed ? HX_OK : hx_failure();
}

/* Appends the stage unless nothing reads its results. */
static hx_status write_stage(const hx_stage_writer *writer, const hx_node *nodes, size_t count)
{
    hx_stage stage;
    hx_status status;
    size_t length;
    if (hx_node_at(writer->staging->graph, nodes[0])->kind == HX_NODE_COLUMNS) {
        stage = (hx_stage){.kind = HX_COLUMN_STAGE, .columns = {0}};
        status = write_column_stage(writer, nodes, count, &stage.columns);
        length = stage.columns.count;
    } else {
        stage = (hx_stage){.kind = HX_LINE_STAGE, .lines = {.count = 0}};
        status = hx_write_line_stage(writer, nodes, count, &stage.lines);
        length = stage.lines.count;
    }
    if (status == HX_OK && length > 0) {
        if (list_uses(&stage) == HX_OK && hx_append(&writer->schedule->stages, stage))
            return HX_OK;
        status = hx_failure();
    }
    clear_stage(&stage);
    return status;
}

static hx_status write_stages(const hx_staging *staging, hx_schedule *schedule)
{
    const hx_graph *graph = staging->graph;
    HX_LOCAL uint32_t *places = hx_allocate(hx_node_count(graph), sizeof *places);
    HX_LOCAL uint32_t *values = hx_allocate(hx_node_count(graph), sizeof *values);
    if (!places || !values)
        return hx_failure();
    hx_stage_writer writer = {staging, schedule, places, values};
    for (hx_node x = 0; x < hx_node_count(graph); x++)
        places[x] = values[x] = HX_NONE;
    schedule->port_count = graph->ports.count;
    for (size_t i = 0; i < graph->ports.count; i++)
        if (hx_read_place(&writer, graph->ports.items[i].node, graph->ports.items[i].rows) ==
            HX_NONE)
            return hx_failure();

    for (uint32_t s = staging->stage_count; s-- > 0;) {
        uint32_t first = s > 0 ? staging->stage_ends[s - 1] : 0;
        HX_TRY(write_stage(&writer, &staging->order[first], staging->stage_ends[s] - first));
    }
    hx_stage *stages = schedule->stages.items;
    for (size_t low = 0, high = schedule->stages.count; low + 1 < high; low++, high--) {
        hx_stage swapped = stages[low];
        stages[low] = stages[high - 1];
        stages[high - 1] = swapped;
    }
    return HX_OK;
}

hx_schedule *hx_schedule_graph(const hx_graph *graph)
{
    HX_AUTO hx_schedule *schedule = hx_object_create(&schedule_class, sizeof *schedule);
    if (!schedule)
        return NULL;
    schedule->params = hx_retain(graph->params);
    HX_CLEANUP(hx_staging_clear) hx_staging staging = {0};
    if (hx_stage_graph(graph, &staging) != HX_OK || write_stages(&staging, schedule) != HX_OK ||
        hx_pack_scratch(schedule) != HX_OK)
        return NULL;
    return hx_take(&schedule);
}
