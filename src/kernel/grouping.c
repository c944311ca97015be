/* Jobs grow backwards, from the nodes that must reach memory. A line node joins its readers of the
 * same time if they are all in one job, or if their jobs can become one; otherwise it starts a job,
 * and they load it. Twins move as one. */
#include "kernel/plans.h"

#include <stdlib.h>

#define TRANSFORM_WEIGHT 3
#define LOOPED_WEIGHT 1024

/* The register budget, in lines that wait for a second reader. On a GPU each takes 8 words. */
#define MAX_WAITING 8

/* The room that a cut on the spine leaves for the rest of the last term. */
#define SPARE_WEIGHT 24
#define SPARE_PLACES 24

/* A temporary with no more is taken to be held in memory for the sake of the reader at hand. */
#define FEW_READERS 2

/* So many jobs of one weight are taken to be alike, and so to share a kernel as they are. */
#define MANY_ALIKE 4

typedef struct cost {
    uint32_t weight, places;
    size_t held_bytes;
    bool transforms, irregular;
    hx_node columns; /* one that it reads or writes for, and could be the hook of; else 0 */
} cost;

typedef struct node_facts {
    cost cost;        /* with what it inlines; of a job's last node, the whole job's */
    uint32_t height;  /* of the longest path to it, within its time */
    uint32_t readers; /* its first link, which is to its last reader */
    uint32_t reads;   /* how many links */
    uint32_t waiting; /* lines, while it is computed */
    hx_node leader;   /* a later node of its job, or itself if it is the last */
    bool is_stored;   /* whatever job it is in */
    bool feeds;       /* of a job's last node: another job of its time reads it */
} node_facts;

/* An entry in a node's list of readers of the same time. */
typedef struct link {
    hx_node reader;
    uint32_t next;
} link;

typedef struct grouper {
    const hx_graph *graph;
    hx_node_plan *plans;
    node_facts *facts;
    size_t held_bytes;
    HX_ARRAY(link) links;
    HX_ARRAY(hx_node) jobs; /* those that read the twins at hand */
} grouper;

#define FOR_EACH_TWIN(y, g, x) for (hx_node y = (x); (y) != HX_NONE; (y) = (g)->plans[y].twin)
#define FOR_EACH_LINK(i, g, x) \
    for (uint32_t i = (g)->facts[x].readers; (i) != HX_NONE; (i) = (g)->links.items[i].next)

static cost plus(cost a, cost b)
{
    return (cost){a.weight + b.weight,         a.places + b.places,
                  a.held_bytes + b.held_bytes, a.transforms || b.transforms,
                  a.irregular || b.irregular,  HX_MAX(a.columns, b.columns)};
}

static bool is_line_node(const grouper *g, hx_node x)
{
    return g->plans[x].time != HX_NEVER && hx_node_at(g->graph, x)->kind != HX_NODE_COLUMNS;
}

static hx_node job_of(const grouper *g, hx_node x)
{
    while (g->facts[x].leader != x)
        x = g->facts[x].leader = g->facts[g->facts[x].leader].leader;
    return x;
}

/* ---- What each node reads ---- */

static bool note_read(grouper *g, hx_node reader, hx_node x)
{
    if (x == HX_NONE)
        return true;
    const hx_node_data *node = hx_node_at(g->graph, x);
    if (g->plans[x].inlined && node->a != HX_NONE)
        return note_read(g, reader, node->a) && note_read(g, reader, node->b);
    node_facts *facts = &g->facts[reader];
    facts->cost.weight++;
    facts->cost.places += node->kind != HX_NODE_CONSTANT;
    if (node->kind == HX_NODE_COLUMNS)
        facts->cost.columns = x;
    if (g->plans[x].time != g->plans[reader].time) {
        g->facts[x].is_stored = true;
        if (g->plans[x].time != HX_NEVER && g->plans[x].readers <= FEW_READERS)
            facts->cost.held_bytes += hx_basis_count(node->rows) * hx_row_bytes(g->graph->params);
        return true;
    }
    facts->height = HX_MAX(facts->height, g->facts[x].height + 1);
    g->facts[x].reads++;
    link added = {reader, g->facts[x].readers};
    g->facts[x].readers = (uint32_t)g->links.count;
    return hx_append(&g->links, added);
}

static hx_status gather_facts(grouper *g)
{
    for (size_t i = 0; i < g->graph->ports.count; i++)
        g->facts[g->graph->ports.items[i].node].is_stored = true;
    for (hx_node x = 0; x < hx_node_count(g->graph); x++) {
        node_facts *facts = &g->facts[x];
        facts->readers = HX_NONE;
        facts->leader = x;
        const hx_node_data *node = hx_node_at(g->graph, x);
        if (node->kind == HX_NODE_COLUMNS && g->plans[x].time != HX_NEVER) {
            g->facts[node->a].is_stored = true;
            g->facts[node->a].cost.columns = x;
        }
        if (!is_line_node(g, x))
            continue;
        bool transforms =
            node->kind == HX_NODE_FORWARD_LINES || node->kind == HX_NODE_INVERSE_LINES;
        facts->cost = (cost){.weight = transforms ? TRANSFORM_WEIGHT : 1,
                             .places = 1,

                             .transforms = transforms,
                             .irregular = g->plans[x].irregular};
        if (!note_read(g, x, node->a) || !note_read(g, x, node->b))
            return hx_failure();
    }
    return HX_OK;
}

/* ---- Joining readers ---- */

/* A node and its twins, as their readers see them. */
typedef struct candidate {
    hx_node node, last_reader;
    cost cost;
    uint32_t accesses; /* to them, which joining would save */
    uint32_t waiting;  /* how many of them have several readers */
    bool on_spine, is_partial_sum;
} candidate;

static bool note_job(grouper *g, hx_node job)
{
    for (size_t i = g->jobs.count; i-- > 0;)
        if (g->jobs.items[i] == job)
            return true;
    return hx_append(&g->jobs, job);
}

/* A digit is not counted as waiting: it is made when its two products need it. */
static bool waits(const grouper *g, hx_node x)
{
    const hx_node_data *node = hx_node_at(g->graph, x);
    return g->facts[x].reads > 1 && node->kind != HX_NODE_FORWARD_LINES &&
           !hx_node_is_join(g->graph, node);
}

/* Cutting a strand would free nothing, since the other one holds the same temporaries. */
static bool can_be_cut(const grouper *g, hx_node x)
{
    const hx_node_data *node = hx_node_at(g->graph, x);
    return hx_node_is_sum(g->graph, node) && node->strand == HX_WHOLE;
}

static hx_status survey(grouper *g, hx_node x, candidate *c)
{
    *c = (candidate){.node = x};
    g->jobs.count = 0;
    FOR_EACH_TWIN (y, g, x) {
        c->cost = plus(c->cost, g->facts[y].cost);
        c->waiting += waits(g, y);
        c->accesses += g->facts[y].reads + !g->facts[y].is_stored;
        FOR_EACH_LINK (i, g, y) {
            hx_node reader = g->links.items[i].reader;
            const hx_node_data *node = hx_node_at(g->graph, reader);

            c->last_reader = HX_MAX(c->last_reader, reader);
            c->on_spine |=
                g->plans[reader].on_spine && g->facts[reader].height == g->facts[y].height + 1;
            c->is_partial_sum |= can_be_cut(g, y) && hx_node_is_sum(g->graph, node) &&
                                 (node->a == y || node->b == y);
            if (!note_job(g, job_of(g, reader)))
                return hx_failure();
        }
    }
    return HX_OK;
}

static bool fits(cost total, bool may_loop, bool with_room)
{
    uint32_t limit = may_loop && !total.irregular ? LOOPED_WEIGHT : HX_STRAIGHT_WEIGHT;
    return total.weight + (with_room ? SPARE_WEIGHT : 0) <= limit &&
           total.places + (with_room ? SPARE_PLACES : 0) <= HX_MAX_STAGE_PLACES;
}

static bool is_in_a_reading_job(const grouper *g, hx_node x)
{
    hx_node job = job_of(g, x);
    for (size_t i = 0; i < g->jobs.count; i++)
        if (g->jobs.items[i] == job)
            return true;
    return false;
}

static bool reserve_registers(const grouper *g, const candidate *c)
{
    for (hx_node x = c->node + 1; c->waiting > 0 && x <= c->last_reader; x++)
        if (g->facts[x].waiting + c->waiting > MAX_WAITING && is_in_a_reading_job(g, x))
            return false;
    for (hx_node x = c->node + 1; c->waiting > 0 && x <= c->last_reader; x++)
        g->facts[x].waiting += is_in_a_reading_job(g, x) ? c->waiting : 0;
    return true;
}

/* Jobs that feed no other of their time can merge without making a cycle. */
static bool joins_readers(const grouper *g, const candidate *c)
{
    bool several = g->jobs.count > 1;
    cost total = c->cost;
    for (size_t i = 0; i < g->jobs.count; i++) {
        const node_facts *job = &g->facts[g->jobs.items[i]];
        if (several && job->feeds)
            return false;
        total = plus(total, job->cost);
    }
    total.places -= c->accesses;
    if (c->on_spine && c->is_partial_sum && total.held_bytes > g->held_bytes)
        return false;
    return g->jobs.count > 0 && fits(total, !several, c->on_spine) && reserve_registers(g, c);
}

static void merge(const grouper *g, hx_node a, hx_node b)
{
    hx_node last = HX_MAX(job_of(g, a), job_of(g, b));
    hx_node other = HX_MIN(job_of(g, a), job_of(g, b));
    g->facts[other].leader = last;
    g->facts[last].cost = plus(g->facts[last].cost, g->facts[other].cost);
}

static hx_status grow_jobs(grouper *g)
{
    for (hx_node x = hx_node_count(g->graph); x-- > 0;) {
        if (!is_line_node(g, x) || g->facts[x].leader != x)
            continue;
        candidate c;
        HX_TRY(survey(g, x, &c));
        bool joins = joins_readers(g, &c);
        FOR_EACH_TWIN (y, g, x) {
            g->plans[y].on_spine = c.on_spine || !joins;
            if (y != x)
                merge(g, x, y);
        }
        for (size_t i = 0; joins && i < g->jobs.count; i++)
            merge(g, x, g->jobs.items[i]);
        g->facts[job_of(g, x)].cost.places -= joins ? c.accesses : 0;
        g->facts[x].feeds = !joins && g->jobs.count > 0;
    }
    return HX_OK;
}

/* ---- Independent jobs ---- */

typedef struct entry {
    uint64_t time;
    hx_node job, node;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

/* A job feeds only from its last node, so this order is one in which the jobs can run. */
static size_t list_nodes(const grouper *g, bool only_last, entry *entries)
{
    size_t count = 0;
    for (hx_node x = 0; x < hx_node_count(g->graph); x++)
        if (g->plans[x].time != HX_NEVER && (!only_last || job_of(g, x) == x))
            entries[count++] = (entry){g->plans[x].time, job_of(g, x), x};
    qsort(entries, count, sizeof *entries, compare_entries);
    return count;
}

static bool have_mark_between(const hx_graph *graph, hx_node a, hx_node b)
{
    size_t low = 0;
    for (size_t high = graph->marks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (graph->marks.items[middle] <= a)
            low = middle + 1;
        else
            high = middle;
    }
    return low < graph->marks.count && graph->marks.items[low] <= b;
}

/* The parts of one operation do, and so does plain arithmetic, unless it may become two hooks. */
static bool belong_together(const grouper *g, hx_node a, hx_node b)
{
    cost total = plus(g->facts[a].cost, g->facts[b].cost);
    return fits(total, false, false) &&
           (total.transforms ? !have_mark_between(g->graph, a, b)
                             : g->facts[a].cost.columns == g->facts[b].cost.columns);
}

/* Among the jobs of one time. */
static void merge_siblings(const grouper *g, const entry *jobs, size_t count)
{
    uint32_t of_weight[HX_STRAIGHT_WEIGHT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        of_weight[HX_MIN(g->facts[jobs[i].job].cost.weight, HX_STRAIGHT_WEIGHT)]++;
    hx_node open = HX_NONE;
    for (size_t i = 0; i < count; i++) {
        hx_node x = jobs[i].job;
        const node_facts *job = &g->facts[x];
        if (!is_line_node(g, x) || job->feeds || job->cost.weight > HX_STRAIGHT_WEIGHT ||
            of_weight[job->cost.weight] >= MANY_ALIKE)
            continue;
        if (open != HX_NONE && belong_together(g, open, x))
            merge(g, open, x);
        open = x;
    }
}

static void write_groups(const grouper *g, const entry *entries, size_t count, hx_grouping *out)
{
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || entries[i].job != entries[i - 1].job)
            out->groups[out->count++] =
                (hx_node_group){&out->nodes[i], 0, g->facts[entries[i].job].cost.weight};
        out->groups[out->count - 1].count++;
        out->nodes[i] = entries[i].node;
        g->plans[entries[i].node].job = out->count - 1;
    }
}

hx_status hx_group_nodes(const hx_graph *graph, hx_node_plan *plans, size_t held_bytes,
                         hx_grouping *grouping)
{
    uint32_t node_count = hx_node_count(graph);
    HX_LOCAL node_facts *facts = hx_allocate(node_count, sizeof *facts);
    HX_LOCAL entry *entries = hx_allocate(node_count, sizeof *entries);
    *grouping = (hx_grouping){.groups = hx_allocate(node_count, sizeof *grouping->groups),
                              .nodes = hx_allocate(node_count, sizeof *grouping->nodes)};
    if (!facts || !entries || !grouping->groups || !grouping->nodes)
        return hx_failure();
    grouper g = {.graph = graph, .plans = plans, .facts = facts, .held_bytes = held_bytes};
    bool grown = gather_facts(&g) == HX_OK && grow_jobs(&g) == HX_OK;
    hx_free(g.links.items);
    hx_free(g.jobs.items);
    if (!grown)
        return hx_failure();

    size_t count = list_nodes(&g, true, entries);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].time == entries[first].time)
            end++;
        merge_siblings(&g, entries + first, end - first);
    }
    write_groups(&g, entries, list_nodes(&g, false, entries), grouping);
    return HX_OK;
}

void hx_grouping_clear(hx_grouping *grouping)
{
    hx_free(grouping->groups);
    hx_free(grouping->nodes);
}
