/* Column nodes run as early as they can, so that independent ones share a stage. Line nodes run as
 * late as they can, so that they meet their readers in registers. A node's time says when:
 *
 *     k * ROUND                    the column nodes that have k - 1 others before them
 *     (k + 1) * ROUND - 1 - j      the line nodes after those
 *
 * where j > 0 only for a node that must reach memory before its readers permute it. */
#include "kernel/plans.h"

#define ROUND ((uint64_t)1 << 32)
#define MIXED_GALOIS 2 /* real elements are odd */

/* The components of a term are made one after the other, within so many nodes. */
#define TWIN_DISTANCE 12
#define MAX_TWINS 3

typedef struct timing {
    uint32_t round;         /* column nodes on the longest path to it */
    uint64_t permuted_time; /* that of its first reader through an automorphism */
    bool read_by_sum, needs_memory;
} timing;

typedef struct planner {
    const hx_graph *graph;
    hx_node_plan *plans; /* a time is that of the first reader, until it is settled */
    timing *timings;
    uint32_t count;
} planner;

static void count_rounds(const planner *p)
{
    for (hx_node x = 0; x < p->count; x++) {
        const hx_node_data *node = hx_node_at(p->graph, x);
        uint32_t round_a = node->a == HX_NONE ? 0 : p->timings[node->a].round;
        uint32_t round_b = node->b == HX_NONE ? 0 : p->timings[node->b].round;
        p->timings[x] =
            (timing){.round = HX_MAX(round_a, round_b) + (node->kind == HX_NODE_COLUMNS),
                     .permuted_time = HX_NEVER};
        p->plans[x] = (hx_node_plan){.time = HX_NEVER, .twin = HX_NONE};
    }
}

static bool is_port_or_constant(const hx_graph *graph, hx_node x)
{
    const hx_node_data *node = hx_node_at(graph, x);
    if (node->kind == HX_NODE_RESTRICT)
        node = hx_node_at(graph, node->a);
    return node->kind == HX_NODE_INPUT || node->kind == HX_NODE_CONSTANT;
}

static bool lowers_port(const hx_graph *graph, const hx_node_data *node)
{
    return node->kind == HX_NODE_SUBTRACT && node->a != HX_NONE && !node->storage.lazy &&
           is_port_or_constant(graph, node->a) &&
           hx_node_at(graph, node->b)->kind == HX_NODE_CONSTANT;
}

/* A product is inlined into the one sum that reads it, where it shares a reduction; or anywhere,
 * if doing it again takes only two loads. So is a port less a constant. */
static bool inlines(const planner *p, hx_node x)
{
    const hx_node_data *node = hx_node_at(p->graph, x);
    if (hx_node_is_view(node))
        return true;
    if (p->timings[x].needs_memory)
        return false;
    if (node->kind != HX_NODE_MULTIPLY)
        return lowers_port(p->graph, node);
    return (p->plans[x].readers == 1 && p->timings[x].read_by_sum) ||
           (is_port_or_constant(p->graph, node->a) && is_port_or_constant(p->graph, node->b));
}

/* Finds the live nodes, and those of them that are inlined. */
static void count_readers(const planner *p)
{
    for (size_t i = 0; i < p->graph->ports.count; i++) {
        const hx_graph_port *port = &p->graph->ports.items[i];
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

/* ---- Twins: the sums of one ciphertext's components, which read each plaintext or digit once if
 * they are computed together ---- */

static bool multiplies_by(const planner *p, hx_node product, hx_node factor)
{
    const hx_node_data *node = hx_node_at(p->graph, product);
    return node->kind == HX_NODE_MULTIPLY && p->plans[product].inlined &&
           (node->a == factor || node->b == factor) &&
           hx_node_at(p->graph, factor)->kind != HX_NODE_CONSTANT;
}

static bool share_a_factor(const planner *p, const hx_node_data *x, const hx_node_data *y)
{
    const hx_node terms[] = {x->a, x->b};
    for (size_t i = 0; i < 2 * HX_COUNT(terms); i++) {
        const hx_node_data *term = hx_node_at(p->graph, terms[i / 2]);
        hx_node factor = i % 2 ? term->b : term->a;
        if (multiplies_by(p, terms[i / 2], factor) &&
            (multiplies_by(p, y->a, factor) || multiplies_by(p, y->b, factor)))
            return true;
    }
    return false;
}

static bool is_read_up_to(const planner *p, hx_node y, hx_node last)
{
    for (hx_node x = y + 1; x <= last; x++)
        if (hx_node_at(p->graph, x)->a == y || hx_node_at(p->graph, x)->b == y)
            return true;
    return false;
}

/* All readers of twins come after the last of them, so none depends on another. */
static bool can_be_twins(const planner *p, hx_node x, hx_node y)
{
    size_t count = 1;
    for (hx_node member = y; member != HX_NONE; member = p->plans[member].twin)
        if (++count > MAX_TWINS || is_read_up_to(p, member, x))
            return false;
    return p->timings[x].round == p->timings[y].round &&
           share_a_factor(p, hx_node_at(p->graph, x), hx_node_at(p->graph, y));
}

static void find_twins(const planner *p)
{
    hx_node previous = HX_NONE;
    for (hx_node x = 0; x < p->count; x++) {
        if (p->plans[x].readers == 0 || !hx_node_is_sum(p->graph, hx_node_at(p->graph, x)))
            continue;
        if (previous != HX_NONE && x - previous <= TWIN_DISTANCE && can_be_twins(p, x, previous))
            p->plans[x].twin = previous;
        previous = x;
    }
}

/* ---- Times ---- */

static void want(const planner *p, hx_node x, uint32_t galois, uint64_t time,
                 uint64_t permuted_time)
{
    hx_node_plan *plan = &p->plans[x];
    plan->galois = plan->galois == 0 || plan->galois == galois ? galois : MIXED_GALOIS;
    plan->time = HX_MIN(plan->time, time);
    p->timings[x].permuted_time = HX_MIN(p->timings[x].permuted_time, permuted_time);
}

/* Notes that x is read through an automorphism by this time. */
static void demand(const planner *p, hx_node x, uint32_t galois, uint64_t time)
{
    if (x == HX_NONE)
        return;
    if (!p->plans[x].inlined) {
        want(p, x, galois, time, galois == 1 ? HX_NEVER : time);
        return;
    }
    const hx_node_data *node = hx_node_at(p->graph, x);
    if (node->kind == HX_NODE_AUTOMORPHISM)
        galois = hx_compose_galois(p->graph->params, galois, node->number);
    demand(p, node->a, galois, time);
    demand(p, node->b, galois, time);
}

static void settle_with_twins(const planner *p, hx_node x)
{
    hx_node_plan *plan = &p->plans[x];
    for (hx_node y = plan->twin; y != HX_NONE; y = p->plans[y].twin)
        want(p, x, p->plans[y].galois, p->plans[y].time, p->timings[y].permuted_time);
    if (plan->galois == MIXED_GALOIS) {
        plan->galois = 1;
        plan->time = HX_MIN(plan->time, p->timings[x].permuted_time - 1);
    }
    for (hx_node y = plan->twin; y != HX_NONE; y = p->plans[y].twin) {
        p->plans[y].galois = plan->galois;
        p->plans[y].time = plan->time;
    }
}

static void settle_times(const planner *p)
{
    for (size_t i = 0; i < p->graph->ports.count; i++) {
        const hx_graph_port *port = &p->graph->ports.items[i];
        if (port->is_output)
            demand(p, port->node, 1, (p->timings[port->node].round + 1) * ROUND - 1);
    }
    for (hx_node x = p->count; x-- > 0;) {
        hx_node_plan *plan = &p->plans[x];
        if (plan->time == HX_NEVER)
            continue;
        const hx_node_data *node = hx_node_at(p->graph, x);
        if (node->kind == HX_NODE_COLUMNS) {
            plan->galois = 1;
            plan->time = p->timings[x].round * ROUND;
            demand(p, node->a, 1, plan->time - 1);
            continue;
        }
        settle_with_twins(p, x);
        demand(p, node->a, plan->galois, plan->time);
        demand(p, node->b, plan->galois, plan->time);
    }
}

hx_status hx_time_nodes(const hx_graph *graph, hx_node_plan *plans)
{
    HX_LOCAL timing *timings = hx_allocate(hx_node_count(graph), sizeof *timings);
    if (!timings)
        return hx_failure();
    planner p = {graph, plans, timings, hx_node_count(graph)};
    count_rounds(&p);
    count_readers(&p);
    find_twins(&p);
    settle_times(&p);
    return HX_OK;
}
