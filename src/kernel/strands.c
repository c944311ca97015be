#include "kernel/strands.h"

#include "kernel/nodes.h"

/* All of a sum's terms wait for its late strand, so a longer one is better stored. */
#define MAX_TERMS 8

typedef struct strands {
    uint32_t readers;
    uint32_t terms;  /* of a sum, with those of the sums that only it reads; else 1 */
    uint32_t passes; /* down columns, on the longest path from it */
    bool transforms; /* a term finishes a forward transform */

    hx_basis early_rows, late_rows; /* that are read */
    bool parts;
    hx_node early, late; /* in the new graph */
} strands;

typedef struct rewrite {
    const hx_graph *from;
    hx_graph *to;
    strands *of;
    size_t least_bytes;
} rewrite;

/* A sum with several readers is in memory whatever becomes of them. */
static bool is_shared_sum(const rewrite *r, hx_node x)
{
    return r->of[x].readers > 1 && hx_node_is_sum(r->from, hx_node_at(r->from, x));
}

static void count_readers(const rewrite *r)
{
    for (hx_node x = hx_node_count(r->from); x-- > 0;) {
        const hx_node_data *node = hx_node_at(r->from, x);
        const hx_node operands[] = {node->a, node->b};
        uint32_t passes = r->of[x].passes + (node->kind == HX_NODE_COLUMNS);
        for (size_t i = 0; i < HX_COUNT(operands); i++) {
            if (operands[i] == HX_NONE)
                continue;
            r->of[operands[i]].readers++;
            r->of[operands[i]].passes = HX_MAX(r->of[operands[i]].passes, passes);
        }
    }
}

static void measure_sums(const rewrite *r)
{
    for (hx_node x = 0; x < hx_node_count(r->from); x++) {
        const hx_node_data *node = hx_node_at(r->from, x);
        const hx_node operands[] = {node->a, node->b};
        strands *s = &r->of[x];
        s->transforms = node->kind == HX_NODE_FORWARD_LINES;
        s->terms = 0;
        for (size_t i = 0; i < HX_COUNT(operands) && node->kind != HX_NODE_COLUMNS; i++) {
            if (operands[i] == HX_NONE)
                continue;
            bool own = !is_shared_sum(r, operands[i]);
            uint32_t terms = own ? r->of[operands[i]].terms : 1;
            s->terms = hx_node_is_sum(r->from, node) ? s->terms + terms : HX_MAX(s->terms, terms);
            s->transforms |= own && r->of[operands[i]].transforms;
        }
        s->terms = HX_MIN(HX_MAX(s->terms, 1), MAX_TERMS + 1);
    }
}

static void want(const rewrite *r, hx_node x, hx_basis early, hx_basis late)
{
    if (x == HX_NONE)
        return;
    hx_basis rows = hx_node_at(r->from, x)->rows;
    r->of[x].early_rows = hx_basis_union(r->of[x].early_rows, hx_basis_common(early, rows));
    r->of[x].late_rows = hx_basis_union(r->of[x].late_rows, hx_basis_common(late, rows));
}

/* Whether it starts the inverse transform of a few rows of a large sum of transforms, for a
 * last division. After any other, the quotient's job is busy enough with what comes next. */
static bool starts_strand(const rewrite *r, hx_node x)
{
    const hx_node_data *node = hx_node_at(r->from, x);
    if (node->kind != HX_NODE_INVERSE_LINES || r->of[x].passes != 1)
        return false;
    const hx_node_data *few = hx_node_at(r->from, node->a);
    if (few->kind != HX_NODE_RESTRICT || !r->of[few->a].transforms ||
        r->of[few->a].terms > MAX_TERMS)
        return false;
    hx_basis rest = hx_basis_minus(hx_node_at(r->from, few->a)->rows, few->rows);
    return hx_basis_count(rest) * hx_row_bytes(r->from->params) >= r->least_bytes;
}

static bool can_part(const hx_node_data *node, const strands *rows)
{
    return node->kind != HX_NODE_INPUT && node->kind != HX_NODE_CONSTANT &&
           node->kind != HX_NODE_COLUMNS && node->kind != HX_NODE_INVERSE_LINES &&
           !hx_basis_is_empty(rows->early_rows) &&
           hx_basis_disjoint(rows->early_rows, rows->late_rows);
}

/* Returns whether any arithmetic comes apart. */
static bool choose_strands(const rewrite *r)
{
    for (size_t i = 0; i < r->from->ports.count; i++)
        if (r->from->ports.items[i].is_output)
            want(r, r->from->ports.items[i].node, HX_NO_PRIMES, r->from->ports.items[i].rows);
    bool any = false;
    for (hx_node x = hx_node_count(r->from); x-- > 0;) {
        const hx_node_data *node = hx_node_at(r->from, x);
        strands *s = &r->of[x];
        hx_basis early = HX_NO_PRIMES, late = hx_basis_union(s->early_rows, s->late_rows);
        if (hx_basis_is_empty(late))
            continue;
        s->parts = can_part(node, s);
        any |= s->parts && !hx_node_is_view(node);
        if (s->parts) {
            early = s->early_rows;
            late = s->late_rows;
        } else if (starts_strand(r, x)) {
            early = late;
            late = HX_NO_PRIMES;
        } else if (node->kind == HX_NODE_COLUMNS) {
            late = hx_node_at(r->from, node->a)->rows;
        }
        want(r, node->a, early, late);
        want(r, node->b, early, late);
    }
    return any;
}

static hx_node renamed(const rewrite *r, hx_node x, bool early)
{
    if (x == HX_NONE)
        return HX_NONE;
    return early && r->of[x].parts ? r->of[x].early : r->of[x].late;
}

/* The operand that a sum equals on its early rows, if the other has none of them. */
static hx_node only_early_term(const rewrite *r, hx_node x)
{
    const hx_node_data *sum = hx_node_at(r->from, x);
    const hx_node terms[] = {sum->a, sum->b};
    for (size_t i = 0; i < HX_COUNT(terms) && sum->kind == HX_NODE_ADD; i++)
        if (hx_basis_disjoint(hx_node_at(r->from, terms[1 - i])->rows, r->of[x].early_rows) &&
            !hx_node_at(r->from, terms[i])->storage.lazy)
            return terms[i];
    return HX_NONE;
}

static bool copy(const rewrite *r, hx_node x, bool early)
{
    if (early && only_early_term(r, x) != HX_NONE) {
        r->of[x].early = renamed(r, only_early_term(r, x), true);
        return true;
    }
    hx_node_data node = *hx_node_at(r->from, x);
    bool reads_early = early || starts_strand(r, x);
    node.a = renamed(r, node.a, reads_early);
    node.b = renamed(r, node.b, reads_early);
    if (r->of[x].parts)
        node.strand = early ? HX_EARLY_STRAND : HX_LATE_STRAND;
    hx_node made = hx_intern(&r->to->nodes, &node, sizeof node);
    *(early ? &r->of[x].early : &r->of[x].late) = made;
    return made != HX_NONE;
}

/* Early nodes wait for a reader, so that each strand's sums stay as close as they were. */
static bool copy_nodes(const rewrite *r)
{
    size_t mark = 0;
    for (hx_node x = 0, waiting = 0; x < hx_node_count(r->from); x++) {
        for (; mark < r->from->marks.count && r->from->marks.items[mark] <= x; mark++)
            hx_graph_mark(r->to);
        for (bool reads = starts_strand(r, x); reads && waiting < x; waiting++)
            if (r->of[waiting].parts && !copy(r, waiting, true))
                return false;
        if (!copy(r, x, false))
            return false;
    }
    return true;
}

hx_graph *hx_part_strands(const hx_graph *graph, size_t least_bytes)
{
    HX_LOCAL strands *of = hx_allocate(hx_node_count(graph), sizeof *of);
    if (!of)
        return NULL;
    rewrite r = {graph, NULL, of, least_bytes};
    count_readers(&r);
    measure_sums(&r);
    if (!choose_strands(&r))
        return hx_retain(graph);
    HX_AUTO hx_graph *parted = hx_graph_create(graph->params);
    r.to = parted;
    if (!parted || !copy_nodes(&r))
        return NULL;
    for (size_t i = 0; i < graph->ports.count; i++) {
        hx_graph_port port = graph->ports.items[i];
        port.node = of[port.node].late;
        if (!hx_append(&parted->ports, port))
            return NULL;
    }
    return hx_take(&parted);
}
