/* Cuts that repeat, so that a loop can stay one. Where two trips of the cheapest cuts have the same
 * heights, the trips from one to the other can be repeated at will. The cycle that costs least for
 * a trip is laid over the loop in each of its phases, and the search settles all that is left. */
#include "semantic/back/cuts.h"

#include <math.h>
#include <string.h>

#define MOST_PHASES 64

typedef struct mark {
    uint8_t height, is_cut;
} mark;

typedef struct cycle {
    size_t first, trips; /* counted in the loop */
    double cost;         /* of a trip */
} cycle;

static mark *mark_nodes(const hx_cut_problem *problem, const bool *is_cut)
{
    mark *marks = hx_allocate(problem->count, sizeof *marks);
    for (size_t i = problem->count; marks && i-- > 0;) {
        const hx_cut_node *node = &problem->nodes[i];
        marks[i] = (mark){is_cut[i] ? 0 : marks[i].height, is_cut[i]};
        for (const hx_cut_read *read = node->reads; read < node->reads + node->read_count; read++)
            marks[read->node].height =
                (uint8_t)HX_MAX((unsigned)marks[read->node].height, marks[i].height + read->rise);
    }
    return marks;
}

/* What comes before a trip, in its loop. */
typedef struct prefix {
    double cost;
    size_t cuts;
} prefix;

static hx_status find_cycle(const hx_cut_problem *problem, const hx_loop *loop, const mark *marks,
                            cycle *best)
{
    HX_CLEANUP(hx_interner_clear) hx_interner kinds = {0};
    HX_LOCAL size_t *latest = hx_allocate(loop->trips, sizeof *latest); /* trip of each kind */
    HX_LOCAL prefix *before = hx_allocate(loop->trips + 1, sizeof *before);
    if (!latest || !before)
        return hx_failure();
    for (size_t t = 0, i = loop->first; t < loop->trips; t++) {
        size_t known = kinds.entries.count;
        uint32_t kind = hx_intern(&kinds, marks + i, loop->stride * sizeof *marks);
        if (kind == HX_NONE)
            return hx_failure();
        size_t first = latest[kind];
        if (kind < known && before[t].cuts > before[first].cuts) {
            double cost = (before[t].cost - before[first].cost) / (double)(t - first);
            if (cost < best->cost * (1 - 1e-9))
                *best = (cycle){first, t - first, cost};
        }
        latest[kind] = t;
        prefix *next = &before[t + 1];
        *next = before[t];
        for (size_t end = i + loop->stride; i < end; i++) {
            const hx_cut_node *node = &problem->nodes[i];
            next->cost += node->costs[marks[i].height] + (marks[i].is_cut ? node->cut_cost : 0);
            next->cuts += marks[i].is_cut;
        }
    }
    return HX_OK;
}

/* The trips up to the first cut may still draw on the inputs' heights, and the last one must serve
 * what follows. So those stay free. */
static void impose(hx_cut_node *nodes, const hx_loop *loop, const mark *marks, cycle pattern,
                   size_t phase)
{
    size_t first_cut = loop->first;
    while (!marks[first_cut].is_cut)
        first_cut++;
    for (size_t t = (first_cut - loop->first) / loop->stride + 1; t + 1 < loop->trips; t++) {
        size_t model = pattern.first + (t + phase) % pattern.trips;
        for (size_t i = 0; i < loop->stride; i++) {
            hx_cut_node *node = &nodes[loop->first + t * loop->stride + i];
            node->must_be_cut = marks[loop->first + model * loop->stride + i].is_cut;
            node->cut_cost = node->must_be_cut ? node->cut_cost : INFINITY;
        }
    }
}

/* Leaves `nodes`, which are the problem's, with the best phase imposed. */
static hx_status repeat_in(const hx_cut_problem *problem, hx_cut_node *nodes, const hx_loop *loop,
                           bool *is_cut, hx_cut_result *out)
{
    HX_LOCAL mark *marks = mark_nodes(problem, is_cut);
    HX_LOCAL hx_cut_node *tried = hx_allocate(problem->count, sizeof *tried);
    HX_LOCAL bool *cuts = hx_allocate(problem->count, sizeof *cuts);
    cycle pattern = {.cost = INFINITY};
    HX_TRY(marks && tried && cuts ? find_cycle(problem, loop, marks, &pattern) : hx_failure());
    double least = INFINITY;
    size_t best = 0;
    for (size_t phase = 0; phase < HX_MIN(pattern.trips, MOST_PHASES); phase++) {
        impose(memcpy(tried, nodes, problem->count * sizeof *tried), loop, marks, pattern, phase);
        hx_cut_result result;
        HX_TRY(hx_find_cuts(&(hx_cut_problem){tried, problem->count, problem->refreshed}, cuts,
                            &result));
        if (result.cost < least) {
            least = out->cost = result.cost;
            best = phase;
            memcpy(is_cut, cuts, problem->count);
        }
    }
    if (isfinite(least))
        impose(nodes, loop, marks, pattern, best);
    return HX_OK;
}

hx_status hx_find_periodic_cuts(const hx_cut_problem *problem, const hx_loop *loops, size_t count,
                                bool *is_cut, hx_cut_result *out)
{
    HX_TRY(hx_find_cuts(problem, is_cut, out));
    HX_LOCAL hx_cut_node *nodes = hx_duplicate(problem->nodes, problem->count, sizeof *nodes);
    if (!nodes)
        return hx_failure();
    hx_cut_problem bound = {nodes, problem->count, problem->refreshed};
    for (size_t i = 0; isfinite(out->cost) && i < count; i++)
        HX_TRY(repeat_in(&bound, nodes, &loops[i], is_cut, out));
    return HX_OK;
}
