#include "kernel/linearity.h"

#include "kernel/nodes.h"

/* With fewer, the extra passes over the coefficients cost more than they save. */
#define MIN_SHARED 3

typedef struct term {
    uint32_t readers;
    uint32_t transforms; /* that only this node reads, through sums */
    bool is_open;        /* it is a part of a sum that shares them, and not the whole */
    bool is_split;       /* it is such a part or the whole */

    /* In the new graph, it is node + ntt(coefficients). Either may be HX_NONE while it is open. */
    hx_node node, coefficients;
} term;

typedef struct rewrite {
    const hx_graph *from;
    hx_graph *to;
    term *terms;
} rewrite;

static void count_readers(const rewrite *r)
{
    for (size_t i = 0; i < r->from->ports.count; i++)
        r->terms[r->from->ports.items[i].node].readers++;
    for (hx_node x = hx_node_count(r->from); x-- > 0;) {
        const hx_node_data *node = hx_node_at(r->from, x);
        if (r->terms[x].readers > 0 && node->a != HX_NONE)
            r->terms[node->a].readers++;
        if (r->terms[x].readers > 0 && node->b != HX_NONE)
            r->terms[node->b].readers++;
    }
}

static bool is_plain_sum(const hx_node_data *node)
{
    return node->kind == HX_NODE_ADD && !node->storage.lazy;
}

static uint32_t transforms_from(const rewrite *r, const hx_node_data *sum, hx_node x)
{
    bool belongs =
        r->terms[x].readers == 1 && hx_basis_equal(hx_node_at(r->from, x)->rows, sum->rows);
    return belongs ? r->terms[x].transforms : 0;
}

/* Returns whether any sum is to be split. */
static bool choose_sums(const rewrite *r)
{
    for (hx_node x = 0; x < hx_node_count(r->from); x++) {
        const hx_node_data *node = hx_node_at(r->from, x);
        if (node->kind == HX_NODE_FORWARD_LINES)
            r->terms[x].transforms = r->terms[node->a].readers == 1;
        else if (is_plain_sum(node) && r->terms[x].readers > 0)
            r->terms[x].transforms =
                transforms_from(r, node, node->a) + transforms_from(r, node, node->b);
    }
    bool any = false;
    for (hx_node x = hx_node_count(r->from); x-- > 0;) {
        const hx_node_data *node = hx_node_at(r->from, x);
        term *t = &r->terms[x];
        t->is_split = t->is_open || t->transforms >= MIN_SHARED;
        any |= t->is_split;
        if (t->is_split && is_plain_sum(node)) {
            r->terms[node->a].is_open = transforms_from(r, node, node->a) > 0;
            r->terms[node->b].is_open = transforms_from(r, node, node->b) > 0;
        }
    }
    return any;
}

static hx_node renamed(const rewrite *r, hx_node x)
{
    return x == HX_NONE ? HX_NONE : r->terms[x].node;
}

static bool copy(const rewrite *r, hx_node_data node, hx_node *out)
{
    node.a = renamed(r, node.a);
    node.b = renamed(r, node.b);
    *out = hx_intern(&r->to->nodes, &node, sizeof node);
    return *out != HX_NONE;
}

static bool add(const rewrite *r, hx_node a, hx_node b, hx_node *out)
{
    if (a == HX_NONE || b == HX_NONE) {
        *out = a == HX_NONE ? b : a;
        return true;
    }
    *out = hx_graph_add(r->to, a, b);
    return *out != HX_NONE;
}

static bool rewrite_node(const rewrite *r, hx_node x)
{
    const hx_node_data *node = hx_node_at(r->from, x);
    term *t = &r->terms[x];
    t->node = t->coefficients = HX_NONE;
    if (!t->is_split)
        return t->readers == 0 || copy(r, *node, &t->node);
    if (node->kind == HX_NODE_FORWARD_LINES) {
        hx_node_data columns = *hx_node_at(r->from, node->a);
        columns.number ^= HX_STEP_FORWARD;
        hx_node coefficients = renamed(r, columns.a);
        if (columns.number != 0 && !copy(r, columns, &coefficients))
            return false;
        /* A lift, like a source, may have rows that the transform leaves out. */
        t->coefficients = hx_graph_restrict(r->to, coefficients, node->rows);
        return t->coefficients != HX_NONE;
    }
    const term *a = &r->terms[node->a];
    const term *b = &r->terms[node->b];
    if (!add(r, a->node, b->node, &t->node) ||
        !add(r, a->coefficients, b->coefficients, &t->coefficients))
        return false;
    if (t->is_open)
        return true;
    hx_node transform = hx_graph_ntt(r->to, t->coefficients);
    t->coefficients = HX_NONE;
    return transform != HX_NONE && add(r, t->node, transform, &t->node);
}

/* Outputs that were two nodes may have become one, or a view; those get a copy. */
static hx_status add_ports(const rewrite *r)
{
    for (size_t i = 0; i < r->from->ports.count; i++) {
        hx_graph_port port = r->from->ports.items[i];
        port.node = renamed(r, port.node);
        if (port.is_output)
            HX_TRY(hx_graph_output(r->to, port.node, port.rows));
        else if (!hx_append(&r->to->ports, port))
            return hx_failure();
    }
    return HX_OK;
}

hx_graph *hx_share_transforms(const hx_graph *graph)
{
    HX_LOCAL term *terms = hx_allocate(hx_node_count(graph), sizeof *terms);
    if (!terms)
        return NULL;
    rewrite r = {graph, NULL, terms};
    count_readers(&r);
    if (!choose_sums(&r))
        return hx_retain(graph);
    HX_AUTO hx_graph *shared = hx_graph_create(graph->params);
    r.to = shared;
    size_t mark = 0;
    for (hx_node x = 0; shared && x < hx_node_count(graph); x++) {
        for (; mark < graph->marks.count && graph->marks.items[mark] <= x; mark++)
            hx_graph_mark(shared);
        if (!rewrite_node(&r, x))
            return NULL;
    }
    return shared && add_ports(&r) == HX_OK ? hx_take(&shared) : NULL;
}
