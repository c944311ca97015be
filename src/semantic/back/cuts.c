/* A dynamic program, from the last node to the first. All that the nodes so far mean to the rest is
 * their demand on each node that is still to come, so that is the state. A state is dropped if
 * another costs no more and demands no more of any node, which loses nothing.
 *
 * The problem is NP-hard, so wide graphs can have too many states even then. Those are kept that
 * look best with an estimate of the cuts that they will need. Ceilings are found first, so that
 * every state can be completed. */
#include "semantic/back/cuts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_STATES 256
#define FEWEST_STATES 4
#define EFFORT 0x1p29 /* nodes * live nodes * states^2, which bounds the comparisons */

/* The cuts of a state are a list, whose tail other states share. */
typedef struct link {
    uint32_t node, rest;
} link;

typedef struct state {
    double cost, outlook; /* the second has the estimate too */
    uint32_t cuts;        /* a link, or HX_NONE */
    bool cuts_latest;     /* which has no link yet */
    size_t number;        /* of its row of demands */
} state;

typedef struct generation {
    state *states;
    uint8_t *demands; /* a row for each state, with a column for each live node */
    size_t count;
} generation;

typedef struct facts {
    int own;         /* the greatest height that it can be computed at... */
    int supply;      /* ...and read at */
    int uncut;       /* the first, if nothing before it is cut; may be negative */
    uint32_t column; /* HX_NONE if nothing reads it */
} facts;

typedef struct search {
    const hx_cut_problem *problem;
    facts *facts;
    size_t columns, most_states;
    double price; /* of the dearest cut, over the heights that it gives */
    generation now, next;
    HX_ARRAY(link) links;
} search;

static void clear_search(search *s)
{
    hx_free(s->facts);
    hx_free(s->now.states);
    hx_free(s->now.demands);
    hx_free(s->next.states);
    hx_free(s->next.demands);
    hx_free(s->links.items);
}

/* The first node that cannot be computed; or HX_NONE. */
static uint32_t find_ceilings(search *s)
{
    int refreshed = (int)s->problem->refreshed;
    for (uint32_t i = 0; i < s->problem->count; i++) {
        const hx_cut_node *node = &s->problem->nodes[i];
        facts *f = &s->facts[i];
        *f = (facts){.own = node->ceiling, .uncut = node->ceiling, .column = HX_NONE};
        for (const hx_cut_read *read = node->reads; read < node->reads + node->read_count; read++) {
            f->own = HX_MIN(f->own, s->facts[read->node].supply - (int)read->rise);
            f->uncut = HX_MIN(f->uncut, s->facts[read->node].uncut - (int)read->rise);
        }
        if (f->own < 0)
            return i;
        f->supply = f->own;
        if (isfinite(node->cut_cost)) {
            f->supply = node->must_be_cut ? refreshed : HX_MAX(f->own, refreshed);
            s->price = fmax(s->price, node->cut_cost / HX_MAX(refreshed, 1));
        }
    }
    return HX_NONE;
}

/* A node has a column from its last reader until its own turn. */
static hx_status assign_columns(search *s)
{
    HX_LOCAL uint32_t *spare = hx_allocate(s->problem->count, sizeof *spare);
    if (!spare)
        return hx_failure();
    for (size_t i = s->problem->count, spares = 0; i-- > 0;) {
        const hx_cut_node *node = &s->problem->nodes[i];
        if (s->facts[i].column != HX_NONE)
            spare[spares++] = s->facts[i].column;
        for (size_t k = 0; k < node->read_count; k++) {
            uint32_t *column = &s->facts[node->reads[k].node].column;
            if (*column == HX_NONE)
                *column = spares > 0 ? spare[--spares] : (uint32_t)s->columns++;
        }
    }
    return HX_OK;
}

static hx_status make_room(search *s)
{
    double affordable = sqrt(EFFORT / (double)(s->problem->count * s->columns + 1));
    s->most_states = (size_t)fmax(fmin(affordable, MOST_STATES), FEWEST_STATES);
    generation *both[] = {&s->now, &s->next};
    for (size_t i = 0; i < 2; i++) {
        both[i]->states = hx_allocate(2 * s->most_states, sizeof(state));
        both[i]->demands = hx_allocate(2 * s->most_states, s->columns + 1);
        if (!both[i]->states || !both[i]->demands)
            return hx_failure();
    }
    s->now.states[s->now.count++] = (state){.cuts = HX_NONE};
    return HX_OK;
}

static uint8_t *row_of(const search *s, const generation *g, const state *of)
{
    return g->demands + of->number * s->columns;
}

/* What a demand is likely to cost in cuts, apart from what any demand would. */
static double burden(const search *s, uint32_t node, int demand)
{
    return s->price * HX_MAX(demand - HX_MAX(s->facts[node].uncut, 0), 0);
}

static int demand_on(const search *s, const state *from, uint32_t node)
{
    uint32_t column = s->facts[node].column;
    return column == HX_NONE ? 0 : row_of(s, &s->now, from)[column];
}

static void extend(search *s, const state *from, uint32_t index, bool cuts)
{
    const hx_cut_node *node = &s->problem->nodes[index];
    int demand = demand_on(s, from, index), height = cuts ? 0 : demand;
    double cost = node->costs[height] + (cuts ? node->cut_cost : 0);
    state *to = &s->next.states[s->next.count];
    *to = (state){from->cost + cost, from->outlook + cost - burden(s, index, demand), from->cuts,
                  cuts, s->next.count++};
    uint8_t *row = memcpy(row_of(s, &s->next, to), row_of(s, &s->now, from), s->columns);
    if (s->facts[index].column != HX_NONE)
        row[s->facts[index].column] = 0;
    for (const hx_cut_read *read = node->reads; read < node->reads + node->read_count; read++) {
        uint8_t *held = &row[s->facts[read->node].column];
        int wanted = HX_MAX(*held, height + (int)read->rise);
        to->outlook += burden(s, read->node, wanted) - burden(s, read->node, *held);
        *held = (uint8_t)wanted;
    }
}

static int by_outlook(const void *left, const void *right)
{
    const state *a = left, *b = right;
    if (a->outlook != b->outlook)
        return a->outlook < b->outlook ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static bool dominates(const search *s, const state *a, const state *b)
{
    const uint8_t *less = row_of(s, &s->next, a), *more = row_of(s, &s->next, b);
    bool holds = a->cost <= b->cost;
    for (size_t i = 0; holds && i < s->columns; i++)
        holds = less[i] <= more[i];
    return holds;
}

/* A state that dominates another has no worse an outlook, and so comes first. */
static hx_status prune(search *s, uint32_t index)
{
    state *states = s->next.states;
    qsort(states, s->next.count, sizeof *states, by_outlook);
    size_t kept = 0;
    for (size_t i = 0; i < s->next.count && kept < s->most_states; i++) {
        size_t k = 0;
        while (k < kept && !dominates(s, &states[k], &states[i]))
            k++;
        if (k < kept)
            continue;
        if (states[i].cuts_latest) {
            if (!hx_append(&s->links, ((link){index, states[i].cuts})))
                return hx_failure();
            states[i].cuts = (uint32_t)s->links.count - 1;
        }
        states[kept++] = states[i];
    }
    s->next.count = kept;
    return HX_OK;
}

static hx_status advance(search *s, uint32_t index)
{
    const hx_cut_node *node = &s->problem->nodes[index];
    s->next.count = 0;
    for (const state *from = s->now.states; from < s->now.states + s->now.count; from++) {
        int demand = demand_on(s, from, index);
        bool can_cut =
            isfinite(node->cut_cost) && demand > 0 && demand <= (int)s->problem->refreshed;
        if (demand <= s->facts[index].own && !(can_cut && node->must_be_cut))
            extend(s, from, index, false);
        if (can_cut)
            extend(s, from, index, true);
    }
    HX_TRY(prune(s, index));
    generation done = s->now;
    s->now = s->next;
    s->next = done;
    return HX_OK;
}

hx_status hx_find_cuts(const hx_cut_problem *problem, bool *is_cut, hx_cut_result *out)
{
    HX_CLEANUP(clear_search)
    search s = {.problem = problem, .facts = hx_allocate(problem->count, sizeof(facts))};
    if (!s.facts)
        return hx_failure();
    memset(is_cut, false, problem->count);
    *out = (hx_cut_result){INFINITY, find_ceilings(&s)};
    if (out->stuck != HX_NONE)
        return HX_OK;
    HX_TRY(assign_columns(&s));
    HX_TRY(make_room(&s));
    for (uint32_t i = (uint32_t)problem->count; i-- > 0;)
        HX_TRY(advance(&s, i));
    out->cost = s.now.states[0].cost;
    for (uint32_t at = s.now.states[0].cuts; at < s.links.count; at = s.links.items[at].rest)
        is_cut[s.links.items[at].node] = true;
    return HX_OK;
}
