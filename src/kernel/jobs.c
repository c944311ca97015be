#include "kernel/jobs.h"

#include "kernel/hooks.h"
#include "kernel/line_job.h"
#include "kernel/repeats.h"

/* A lighter job stays straight code, in which loads can run further ahead. */
#define LOOP_FROM_WEIGHT (HX_STRAIGHT_WEIGHT / 2)

/* A loop has a first and a last round beside it, which differ a little. */
#define MAX_ROLLED_WEIGHT 320

/* Cutting a job up may leave its neighbours irregular in turn. After this, none counts on a loop.
 */
#define MAX_ATTEMPTS 3

bool hx_add_place_use(hx_place_uses *uses, hx_place_use use)
{
    for (size_t i = 0; i < uses->count; i++)
        if (uses->items[i].place == use.place) {
            uses->items[i].rows = hx_basis_union(uses->items[i].rows, use.rows);
            return true;
        }
    return hx_append(uses, use);
}

static void clear_job(const hx_job *job)
{
    hx_free(job->uses.items);
    hx_free(hx_lines_of(job)->instructions);
    hx_free(hx_lines_of(job)->sections.items);
    if (job->kind == HX_DOWN_COLUMNS)
        hx_release(job->columns.lift);
}

void hx_jobs_clear(hx_jobs *jobs)
{
    for (size_t i = 0; i < jobs->list.count; i++)
        clear_job(&jobs->list.items[i]);
    for (size_t i = 0; i < jobs->constants.count; i++)
        hx_free(jobs->constants.items[i]);
    hx_free(jobs->list.items);
    hx_free(jobs->constants.items);
    hx_free(jobs->places.items);
    *jobs = (hx_jobs){0};
}

uint32_t hx_read_place(const hx_job_writer *writer, hx_node x, hx_basis rows)
{
    hx_jobs *jobs = writer->jobs;
    if (writer->places[x] == HX_NONE) {
        if (!hx_append(&jobs->places, (hx_place){0}))
            return HX_NONE;
        writer->places[x] = (uint32_t)jobs->places.count - 1;
    }
    hx_place *place = &jobs->places.items[writer->places[x]];
    place->rows = hx_basis_union(place->rows, rows);
    return writer->places[x];
}

/* These two leave a job without uses if nothing reads its results. */

static hx_status write_columns(const hx_job_writer *writer, hx_node x, hx_job *out)
{
    const hx_params *params = writer->graph->params;
    const hx_node_data *node = hx_node_at(writer->graph, x);
    uint32_t target = writer->places[x];
    if (target == HX_NONE || hx_basis_is_empty(writer->jobs->places.items[target].rows))
        return HX_OK;
    hx_column_job *job = &out->columns;
    *job = (hx_column_job){.inverse = node->number & HX_STEP_INVERSE,
                           .forward = node->number & HX_STEP_FORWARD,
                           .target = target,
                           .rows = writer->jobs->places.items[target].rows};
    hx_basis sources = job->rows;
    if (node->number & (HX_STEP_LIFT | HX_STEP_ROUNDING)) {
        sources = hx_basis_union(node->division.special, node->division.over);
        job->lift = node->number & HX_STEP_LIFT
                        ? hx_lift_digit(params, sources, job->rows, job->inverse)
                        : hx_lift_rounding(params, &node->division, job->rows, job->inverse);
        if (!job->lift)
            return hx_failure();
    }
    job->source = hx_read_place(writer, node->a, sources);
    bool listed = job->source != HX_NONE &&
                  hx_add_place_use(&out->uses, (hx_place_use){job->source, false, sources}) &&
                  hx_add_place_use(&out->uses, (hx_place_use){target, true, job->rows});
    return listed ? HX_OK : hx_failure();
}

static hx_status write_lines(const hx_job_writer *writer, const hx_node_group *group, hx_job *out)
{
    HX_TRY(hx_write_line_job(writer, group, &out->lines));
    for (size_t i = 0; i < out->lines.count; i++) {
        const hx_instruction *at = &out->lines.instructions[i];
        hx_place_use use = {at->place, hx_instruction_writes(at), at->rows};
        if (at->place != HX_NONE && !hx_add_place_use(&out->uses, use))
            return hx_failure();
    }
    return hx_find_sections(&out->lines, group->weight > LOOP_FROM_WEIGHT);
}

static bool is_too_long(const hx_job *job, const hx_node_group *group)
{
    const hx_line_job *lines = hx_lines_of(job);
    size_t limit = lines->sections.count > 1 ? MAX_ROLLED_WEIGHT : HX_STRAIGHT_WEIGHT;
    return group->weight * hx_code_length(lines) > limit * lines->count;
}

/* Marks the nodes of a job that is too long, and says so in `irregular`. */
static hx_status write_job(const hx_job_writer *writer, const hx_node_group *group,
                           hx_node_plan *plans, bool *irregular)
{
    hx_node last = group->nodes[group->count - 1];
    bool columns = hx_node_at(writer->graph, last)->kind == HX_NODE_COLUMNS;
    hx_job job = {.kind = columns ? HX_DOWN_COLUMNS : HX_ALONG_LINES, .turn = last};
    if (columns)
        job.columns = (hx_column_job){0};
    hx_status status =
        columns ? write_columns(writer, last, &job) : write_lines(writer, group, &job);
    if (status == HX_OK && is_too_long(&job, group)) {
        *irregular = true;
        for (size_t i = 0; i < group->count; i++)
            plans[group->nodes[i]].irregular = true;
    }
    if (status == HX_OK && job.uses.count > 0) {
        if (hx_append(&writer->jobs->list, job))
            return HX_OK;
        status = hx_failure();
    }
    clear_job(&job);
    return status;
}

static hx_status attempt(const hx_graph *graph, hx_node_plan *plans, size_t held_bytes,
                         hx_jobs *jobs, bool *irregular)
{
    HX_CLEANUP(hx_grouping_clear) hx_grouping grouping = {0};
    HX_LOCAL uint32_t *places = hx_allocate(hx_node_count(graph), sizeof *places);
    HX_LOCAL uint32_t *values = hx_allocate(hx_node_count(graph), sizeof *values);
    if (!places || !values || hx_group_nodes(graph, plans, held_bytes, &grouping) != HX_OK)
        return hx_failure();
    hx_job_writer writer = {graph, plans, jobs, places, values};
    for (hx_node x = 0; x < hx_node_count(graph); x++)
        places[x] = values[x] = HX_NONE;
    for (size_t i = 0; i < graph->ports.count; i++)
        if (hx_read_place(&writer, graph->ports.items[i].node, graph->ports.items[i].rows) ==
            HX_NONE)
            return hx_failure();
    for (uint32_t i = grouping.count; i-- > 0;)
        HX_TRY(write_job(&writer, &grouping.groups[i], plans, irregular));

    hx_job *list = jobs->list.items;
    for (size_t low = 0, high = jobs->list.count; low + 1 < high; low++, high--) {
        hx_job swapped = list[low];
        list[low] = list[high - 1];
        list[high - 1] = swapped;
    }
    return HX_OK;
}

/* Whether a heavy job is made of loops shows only in its instructions. So the first attempt hopes
 * for the best, and the next cuts up the jobs that were not. */
hx_status hx_cut_into_jobs(const hx_graph *graph, size_t held_bytes, hx_jobs *jobs)
{
    HX_LOCAL hx_node_plan *plans = hx_allocate(hx_node_count(graph), sizeof *plans);
    if (!plans || hx_time_nodes(graph, plans) != HX_OK)
        return hx_failure();
    bool irregular = true;
    for (unsigned attempts = 0; irregular && attempts <= MAX_ATTEMPTS; attempts++) {
        for (hx_node x = 0; attempts == MAX_ATTEMPTS && x < hx_node_count(graph); x++)
            plans[x].irregular = true;
        irregular = false;
        hx_jobs_clear(jobs);
        HX_TRY(attempt(graph, plans, held_bytes, jobs, &irregular));
    }
    return hx_attach_hooks(jobs, graph->ports.count);
}
