/* Column nodes run as early as they can, so that independent ones share a stage. Line nodes run as
 * late as they can, so that they meet their readers in registers. A node's time says when:
 *
 *     k * ROUND                    the column nodes that have k - 1 others before them
 *     (k + 1) * ROUND - 1 - j      the line nodes after those
 *
 * where j > 0 only for a node that must reach memory before its readers permute it. */
#include "kernel/staging.h"

#include <stdlib.h>

#define ROUND ((uint64_t)1 << 32)
#define NEVER UINT64_MAX
#define MIXED_GALOIS 2 /* real elements are odd */

/* A line stage's weight bounds its code size, and its accesses to memory. */
#define MAX_WEIGHT HX_MAX_STAGE_ACCESSES
#define TRANSFORM_WEIGHT 3

typedef struct timing {
    hx_node node;
    uint32_t mark;          /* how many marks precede it */
    uint32_t round;         /* column nodes on the longest path to it */
    uint32_t steps;         /* of a column node, with both kinds of lift as one */
    uint32_t weight;        /* its own, with that of what it inlines */
    uint64_t time;          /* that of its first reader, until it is settled */
    uint64_t permuted_time; /* that of its first reader through an automorphism */
    bool read_by_sum, needs_memory;
} timing;

typedef struct planner {
    const hx_graph *graph;
    hx_node_plan *plans;
    timing *timings;
    uint32_t count;
} planner;

static void count_rounds(const planner *p)
{
    uint32_t mark = 0;
    for (hx_node x = 0; x < p->count; x++) {
        const hx_node_data *node = hx_node_at(p->graph, x);
        while (mark < p->graph->marks.count && p->graph->marks.items[mark] <= x)
            mark++;
        uint32_t round_a = node->a == HX_NONE ? 0 : p->timings[node->a].round;
        uint32_t round_b = node->b == HX_NONE ? 0 : p->timings[node->b].round;
        p->timings[x] =
            (timing){.node = x,
                     .mark = mark,
                     .round = HX_MAX(round_a, round_b) + (node->kind == HX_NODE_COLUMNS),
                     .time = NEVER,
                     .permuted_time = NEVER};
        p->plans[x] = (hx_node_plan){.stage = HX_NONE};
    }
}

static bool is_port_or_constant(const hx_graph *graph, hx_node x)
{
    const hx_node_data *node = hx_node_at(graph, x);
    if (node->kind == HX_NODE_RESTRICT)
        node = hx_node_at(graph, node->a);
    return node->kind == HX_NODE_INPUT || node->kind == HX_NODE_CONSTANT;
}

/* A product is inlined into the one sum that reads it, where it shares a reduction; or anywhere,
 * if doing it again takes only two loads. */
static bool inlines(const planner *p, hx_node x)
{
    const hx_node_data *node = hx_node_at(p->graph, x);
    if (hx_node_is_view(node))
        return true;
    if (node->kind != HX_NODE_MULTIPLY || p->timings[x].needs_memory)
        return false;
    return (p->plans[x].readers == 1 && p->timings[x].read_by_sum) ||
           (is_port_or_constant(p->graph, node->a) && is_port_or_constant(p->graph, node->b));
}

/* Finds the live nodes, and those of them that are inlined. */
static void count_readers(const planner *p)
{
    for (size_t i = 0; i < p->graph->ports.count; i++) {
        const hx_port *port = &p->graph->ports.items[i];
        p->plans[port->node].readers += port->is_output;
        p->timings[port->node].needs_memory |= port->is_output;
    }
    for (hx_node x = p->count; x-- > 0;) {
        if (p->plans[x].readers == 0)
            continue;
        const hx_node_data *node = hx_node_at(p->graph, x);
        p->plans[x].inlined = inlines(p, x);
        const hx_node operands[] = {node->a, node->b};
        for (size_t i = 0; i < HX_COUNT(operands); i++) {
            if (operands[i] == HX_NONE)
                continue;
            p->plans[operands[i]].readers++;
            p->timings[operands[i]].read_by_sum |= node->kind == HX_NODE_ADD && !node->storage.lazy;
            p->timings[operands[i]].needs_memory |= node->kind == HX_NODE_COLUMNS;
        }
    }
}

/* Notes that x is read through an automorphism by this time. Returns what the read weighs. */
static uint32_t demand(const planner *p, hx_node x, uint32_t galois, uint64_t time)
{
    if (x == HX_NONE)
        return 0;
    const hx_node_data *node = hx_node_at(p->graph, x);
    hx_node_plan *plan = &p->plans[x];
    if (plan->inlined) {
        if (node->kind == HX_NODE_AUTOMORPHISM)
            galois = hx_compose_galois(p->graph->params, galois, node->number);
        return (node->a == HX_NONE) + demand(p, node->a, galois, time) +
               demand(p, node->b, galois, time);
    }
    timing *when = &p->timings[x];
    plan->galois = plan->galois == 0 || plan->galois == galois ? galois : MIXED_GALOIS;
    when->time = HX_MIN(when->time, time);
    if (galois != 1)
        when->permuted_time = HX_MIN(when->permuted_time, time);
    return 1;
}

static void settle_times(const planner *p)
{
    for (size_t i = 0; i < p->graph->ports.count; i++) {
        const hx_port *port = &p->graph->ports.items[i];
        if (port->is_output)
            demand(p, port->node, 1, (p->timings[port->node].round + 1) * ROUND - 1);
    }
    for (hx_node x = p->count; x-- > 0;) {
        hx_node_plan *plan = &p->plans[x];
        timing *when = &p->timings[x];
        if (plan->readers == 0 || plan->inlined)
            continue;
        const hx_node_data *node = hx_node_at(p->graph, x);
        if (node->kind == HX_NODE_COLUMNS) {
            plan->galois = 1;
            when->time = when->round * ROUND;
            when->weight = MAX_WEIGHT / HX_MAX_STAGE_JOBS;
            when->steps = node->number & HX_STEP_ROUNDING
                              ? node->number ^ HX_STEP_ROUNDING ^ HX_STEP_LIFT
                              : node->number;
            demand(p, node->a, 1, when->time - 1);
            continue;
        }
        if (plan->galois == MIXED_GALOIS) {
            plan->galois = 1;
            when->time = HX_MIN(when->time, when->permuted_time - 1);
        }
        bool transforms =
            node->kind == HX_NODE_FORWARD_LINES || node->kind == HX_NODE_INVERSE_LINES;
        when->weight = transforms ? TRANSFORM_WEIGHT : 1;
        when->weight += demand(p, node->a, plan->galois, when->time);
        when->weight += demand(p, node->b, plan->galois, when->time);
    }
}

static int compare_timings(const void *left, const void *right)
{
    const timing *a = left;
    const timing *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->steps != b->steps)
        return a->steps < b->steps ? -1 : 1;
    return a->node < b->node ? -1 : a->node > b->node;
}

static bool can_share_stage(const timing *a, const timing *b)
{
    return a->time == b->time && a->steps == b->steps;
}

/* Where the stage that starts at `first` ends: at the last mark that fits, if there is one. */
static uint32_t stage_end(const timing *sorted, uint32_t first, uint32_t count)
{
    uint32_t weight = 0;
    uint32_t last_mark = first;
    uint32_t end = first;
    for (; end < count && can_share_stage(&sorted[first], &sorted[end]); end++) {
        if (end > first && sorted[end].mark != sorted[end - 1].mark)
            last_mark = end;
        weight += sorted[end].weight;
        if (weight > MAX_WEIGHT && end > first)
            return last_mark > first ? last_mark : end;
    }
    return end;
}

hx_status hx_stage_graph(const hx_graph *graph, hx_staging *staging)
{
    uint32_t count = hx_node_count(graph);
    HX_LOCAL timing *timings = hx_allocate(count, sizeof *timings);
    *staging = (hx_staging){.graph = graph,
                            .plans = hx_allocate(count, sizeof *staging->plans),
                            .order = hx_allocate(count, sizeof *staging->order),
                            .stage_ends = hx_allocate(count, sizeof *staging->stage_ends)};
    if (!timings || !staging->plans || !staging->order || !staging->stage_ends)
        return hx_failure();
    planner p = {graph, staging->plans, timings, count};
    count_rounds(&p);
    count_readers(&p);
    settle_times(&p);

    qsort(timings, count, sizeof *timings, compare_timings);
    while (count > 0 && timings[count - 1].time == NEVER)
        count--;
    for (uint32_t first = 0; first < count; staging->stage_count++) {
        uint32_t end = stage_end(timings, first, count);
        staging->stage_ends[staging->stage_count] = end;
        for (; first < end; first++) {
            staging->order[first] = timings[first].node;
            staging->plans[timings[first].node].stage = staging->stage_count;
        }
    }
    return HX_OK;
}

void hx_staging_clear(hx_staging *staging)
{
    hx_free(staging->plans);
    hx_free(staging->order);
    hx_free(staging->stage_ends);
}
