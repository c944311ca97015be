#include "kernel/graph.h"

#include "kernel/nodes.h"

static void destroy_graph(void *object)
{
    hx_graph *graph = object;
    hx_release(graph->params);
    hx_interner_clear(&graph->nodes);
    hx_free(graph->ports.items);
    hx_free(graph->marks.items);
}

static const hx_class graph_class = {.name = "hx_graph", .destroy = destroy_graph};

hx_graph *hx_graph_create(const hx_params *params)
{
    hx_graph *graph = hx_object_create(&graph_class, sizeof *graph);
    if (graph)
        graph->params = hx_retain(params);
    return graph;
}

static hx_node intern(hx_graph *graph, hx_node_data node)
{
    return hx_intern(&graph->nodes, &node, sizeof node);
}

static hx_basis rows_of(const hx_graph *graph, hx_node x)
{
    return x == HX_NONE ? HX_NO_PRIMES : hx_node_at(graph, x)->rows;
}

static bool is_lazy(const hx_graph *graph, hx_node x)
{
    return x != HX_NONE && hx_node_at(graph, x)->storage.lazy;
}

/* Restrictions, automorphisms and the copies that are outputs keep a lazy representative. */
static hx_node unary(hx_graph *graph, hx_node_kind kind, hx_node x, uint32_t number, hx_basis rows)
{
    if (x == HX_NONE)
        return HX_NONE;
    hx_node_data node = {.kind = kind, .a = x, .b = HX_NONE, .number = number, .rows = rows};
    node.storage.lazy =
        is_lazy(graph, x) && (hx_node_is_view(&node) || (kind == HX_NODE_COPY && number > 0));
    return intern(graph, node);
}

/* Orders the operands of what commutes. A constant comes last however early it was made, so that
 * equal operations come out alike. */
static uint64_t rank(const hx_graph *graph, hx_node x)
{
    return (uint64_t)(hx_node_at(graph, x)->kind == HX_NODE_CONSTANT) << 32 | x;
}

static hx_node binary(hx_graph *graph, hx_node_kind kind, hx_node a, hx_node b, bool lazy)
{
    if (a == HX_NONE || b == HX_NONE)
        return HX_NONE;
    hx_basis rows = (kind == HX_NODE_MULTIPLY ? hx_basis_common : hx_basis_union)(
        rows_of(graph, a), rows_of(graph, b));
    bool swaps = kind != HX_NODE_SUBTRACT && rank(graph, a) > rank(graph, b);
    return intern(graph, (hx_node_data){.kind = kind,
                                        .a = swaps ? b : a,
                                        .b = swaps ? a : b,
                                        .storage.lazy = lazy,
                                        .rows = rows});
}

hx_node hx_graph_stored_input(hx_graph *graph, hx_basis rows, hx_storage storage)
{
    hx_node node = intern(graph, (hx_node_data){.kind = HX_NODE_INPUT,
                                                .a = HX_NONE,
                                                .b = HX_NONE,
                                                .number = (uint32_t)graph->ports.count,
                                                .storage = storage,
                                                .rows = rows});
    hx_graph_port port = {node, false, rows};
    return node != HX_NONE && hx_append(&graph->ports, port) ? node : HX_NONE;
}

hx_node hx_graph_input(hx_graph *graph, hx_basis rows)
{
    return hx_graph_stored_input(graph, rows, (hx_storage){0});
}

static bool is_output(const hx_graph *graph, hx_node x)
{
    for (size_t i = 0; i < graph->ports.count; i++)
        if (graph->ports.items[i].node == x)
            return true;
    return false;
}

hx_status hx_graph_output(hx_graph *graph, hx_node x, hx_basis rows)
{
    if (x == HX_NONE)
        return hx_failure();
    /* A computed node is written straight to its port, if it fits and has no other. */
    const hx_node_data *node = hx_node_at(graph, x);
    if (hx_node_is_view(node) || !hx_basis_equal(node->rows, rows) || is_output(graph, x))
        x = unary(graph, HX_NODE_COPY, x, (uint32_t)graph->ports.count + 1, rows);
    hx_graph_port port = {x, true, rows};
    return x != HX_NONE && hx_append(&graph->ports, port) ? HX_OK : hx_failure();
}

hx_node hx_graph_add(hx_graph *graph, hx_node a, hx_node b)
{
    return binary(graph, HX_NODE_ADD, a, b, false);
}

hx_node hx_graph_subtract(hx_graph *graph, hx_node a, hx_node b)
{
    return binary(graph, HX_NODE_SUBTRACT, a, b, false);
}

hx_node hx_graph_negate(hx_graph *graph, hx_node x)
{
    if (x == HX_NONE)
        return HX_NONE;
    return intern(
        graph,
        (hx_node_data){.kind = HX_NODE_SUBTRACT, .a = HX_NONE, .b = x, .rows = rows_of(graph, x)});
}

hx_node hx_graph_multiply(hx_graph *graph, hx_node a, hx_node b)
{
    return binary(graph, HX_NODE_MULTIPLY, a, b, false);
}

hx_node hx_graph_add_lazy(hx_graph *graph, hx_node a, hx_node b)
{
    return binary(graph, HX_NODE_ADD, a, b, true);
}

hx_node hx_graph_subtract_lazy(hx_graph *graph, hx_node a, hx_node b)
{
    return binary(graph, HX_NODE_SUBTRACT, a, b, true);
}

hx_node hx_graph_multiply_lazy(hx_graph *graph, hx_node a, hx_node b)
{
    return binary(graph, HX_NODE_LAZY_MULTIPLY, a, b, true);
}

hx_node hx_graph_reduce(hx_graph *graph, hx_node x)
{
    return is_lazy(graph, x) ? unary(graph, HX_NODE_COPY, x, 0, rows_of(graph, x)) : x;
}

hx_node hx_graph_constant(hx_graph *graph, hx_basis rows, const hx_factor *factor)
{
    return intern(
        graph,
        (hx_node_data){
            .kind = HX_NODE_CONSTANT, .a = HX_NONE, .b = HX_NONE, .rows = rows, .factor = *factor});
}

static bool is_power_of_r(const hx_factor *factor)
{
    return factor->integer == 1 && hx_basis_is_empty(hx_basis_union(factor->times, factor->over));
}

/* The factor that made x, if it and this one make one product, as a change of form allows. */
static const hx_factor *factor_to_join(const hx_graph *graph, hx_node x, const hx_factor *factor)
{
    if (x == HX_NONE || hx_node_at(graph, x)->kind != HX_NODE_MULTIPLY)
        return NULL;
    const hx_node_data *by = hx_node_at(graph, hx_node_at(graph, x)->b);
    return by->kind == HX_NODE_CONSTANT && (is_power_of_r(factor) || is_power_of_r(&by->factor))
               ? &by->factor
               : NULL;
}

hx_node hx_graph_scale(hx_graph *graph, hx_node x, const hx_factor *factor)
{
    hx_basis rows = hx_basis_minus(rows_of(graph, x), hx_basis_union(factor->times, factor->over));
    const hx_factor *before = factor_to_join(graph, x, factor);
    hx_factor joint = before && is_power_of_r(factor) ? *before : *factor;
    joint.r_power = factor->r_power + (before ? before->r_power : 1); /* a product divides by R */
    x = before ? hx_node_at(graph, x)->a : x;
    return hx_graph_multiply(graph, x, hx_graph_constant(graph, rows, &joint));
}

/* x without its restriction, if that changes none of `rows`. */
static hx_node unrestricted(const hx_graph *graph, hx_node x, hx_basis rows)
{
    const hx_node_data *node = hx_node_at(graph, x);
    return node->kind == HX_NODE_RESTRICT && hx_basis_within(rows, node->rows) ? node->a : x;
}

hx_node hx_graph_restrict(hx_graph *graph, hx_node x, hx_basis rows)
{
    if (x == HX_NONE || hx_basis_within(rows_of(graph, x), rows))
        return x;
    rows = hx_basis_common(rows_of(graph, x), rows);
    return unary(graph, HX_NODE_RESTRICT, unrestricted(graph, x, rows), 0, rows);
}

hx_node hx_graph_automorphism(hx_graph *graph, hx_node x, uint32_t element)
{
    /* Two in a row become one, which bounds the depth of the planner's recursion. */
    if (x != HX_NONE && hx_node_at(graph, x)->kind == HX_NODE_AUTOMORPHISM) {
        element = hx_compose_galois(graph->params, element, hx_node_at(graph, x)->number);
        x = hx_node_at(graph, x)->a;
    }
    return element == 1 ? x : unary(graph, HX_NODE_AUTOMORPHISM, x, element, rows_of(graph, x));
}

static bool has_steps(const hx_graph *graph, hx_node x, uint32_t steps)
{
    const hx_node_data *node = hx_node_at(graph, x);
    return node->kind == HX_NODE_COLUMNS && node->number == steps;
}

/* A node that a column stage can read `rows` of from memory, as N canonical words each. */
static hx_node in_memory(hx_graph *graph, hx_node x, hx_basis rows)
{
    x = unrestricted(graph, x, rows);
    const hx_node_data *node = hx_node_at(graph, x);
    bool addressable = node->kind == HX_NODE_INPUT || !hx_node_is_view(node);
    if (addressable && !node->storage.lazy && node->storage.log_gap == 0 &&
        hx_basis_within(rows, node->rows))
        return x;
    return unary(graph, HX_NODE_COPY, x, 0, rows);
}

/* Fusion through lifts is these three functions: each joins the column node before it. */

hx_node hx_graph_inverse_ntt(hx_graph *graph, hx_node x)
{
    hx_basis rows = rows_of(graph, x);
    hx_node lines = unary(graph, HX_NODE_INVERSE_LINES, x, 0, rows);
    return unary(graph, HX_NODE_COLUMNS, lines, HX_STEP_INVERSE, rows);
}

static hx_node change_basis(hx_graph *graph, hx_node x, uint32_t step, const hx_division *division,
                            hx_basis targets)
{
    if (x == HX_NONE)
        return HX_NONE;
    x = in_memory(graph, x, hx_basis_union(division->special, division->over));
    if (x == HX_NONE)
        return HX_NONE;
    bool joins = has_steps(graph, x, HX_STEP_INVERSE);
    return intern(graph, (hx_node_data){.kind = HX_NODE_COLUMNS,
                                        .a = joins ? hx_node_at(graph, x)->a : x,
                                        .b = HX_NONE,
                                        .number = joins ? step | HX_STEP_INVERSE : step,
                                        .rows = targets,
                                        .division = *division});
}

hx_node hx_graph_ntt(hx_graph *graph, hx_node x)
{
    hx_basis rows = rows_of(graph, x);
    hx_node source = x == HX_NONE ? HX_NONE : in_memory(graph, x, rows);
    if (source == HX_NONE)
        return HX_NONE;
    hx_node_data before = *hx_node_at(graph, source);
    if (has_steps(graph, source, HX_STEP_INVERSE))
        return hx_graph_reduce(graph,
                               hx_graph_restrict(graph, hx_node_at(graph, before.a)->a, rows));
    hx_node columns;
    if (before.kind == HX_NODE_COLUMNS) {
        before.number |= HX_STEP_FORWARD;
        columns = intern(graph, before);
    } else {
        columns = unary(graph, HX_NODE_COLUMNS, source, HX_STEP_FORWARD, rows);
    }
    return unary(graph, HX_NODE_FORWARD_LINES, columns, 0, rows);
}

hx_node hx_graph_lift(hx_graph *graph, hx_node x, hx_basis sources, hx_basis targets)
{
    return change_basis(graph, x, HX_STEP_LIFT, &(hx_division){.over = sources}, targets);
}

hx_node hx_graph_rounding(hx_graph *graph, hx_node x, const hx_division *division, hx_basis targets)
{
    return change_basis(graph, x, HX_STEP_ROUNDING, division, targets);
}

void hx_graph_mark(hx_graph *graph)
{
    /* A mark is only advice, so one that cannot be stored is dropped. */
    (void)hx_append(&graph->marks, hx_node_count(graph));
}
