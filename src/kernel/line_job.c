/* Instructions are first written for every row they could serve, with the range of each value
 * tracked so that it is reduced only where a bound demands it. A backward sweep then cuts each down
 * to the rows that reach a store. */
#include "kernel/line_job.h"

#include "math/modular.h"

#define MAX_WORD_BOUND 4

/* Instructions after its last use within which a loaded line is used again, and not loaded anew. */
#define LOAD_REACH 48

#define TWIN_REACH 8 /* nodes of a job, within which a sum's twin is looked for */

typedef struct emitter {
    const hx_job_writer *writer;
    const hx_graph *graph;
    uint32_t job;
    HX_ARRAY(hx_instruction) code; /* `place` is still a node; so is a constant's */
    HX_ARRAY(size_t) last_asked;   /* for each: the length of the code at the time */
    bool failed;
} emitter;

static const hx_instruction blank = {
    .a = HX_NONE, .b = HX_NONE, .previous = HX_NONE, .place = HX_NONE, .galois = 1};

static const hx_instruction *at(const emitter *e, uint32_t value)
{
    return value == HX_NONE ? &blank : &e->code.items[value];
}

static bool same_instruction(const hx_instruction *x, const hx_instruction *y)
{
    return x->opcode == y->opcode && x->a == y->a && x->b == y->b && x->previous == y->previous &&
           x->place == y->place && x->galois == y->galois && x->multiple == y->multiple &&
           hx_basis_equal(x->rows, y->rows);
}

/* An equal instruction can only come after the operands, which keeps the search short. */
static uint32_t emit(emitter *e, hx_instruction instruction)
{
    bool is_load = instruction.opcode == HX_LOAD || instruction.opcode == HX_EXPAND;
    for (uint32_t i = (uint32_t)e->code.count; i-- > 0 && i != instruction.a && i != instruction.b;)
        if (same_instruction(&e->code.items[i], &instruction) &&
            (!is_load || e->code.count - e->last_asked.items[i] <= LOAD_REACH)) {
            e->last_asked.items[i] = e->code.count;
            return i;
        }
    if (!e->failed && hx_append(&e->last_asked, e->code.count) && hx_append(&e->code, instruction))
        return (uint32_t)e->code.count - 1;
    e->failed = true;
    return HX_NONE;
}

static hx_instruction operation(hx_opcode opcode, uint32_t a, uint32_t b, hx_basis rows,
                                uint32_t bound)
{
    hx_instruction instruction = blank;
    instruction.opcode = opcode;
    instruction.a = a;
    instruction.b = b;
    instruction.rows = rows;
    instruction.bound = bound;
    return instruction;
}

/* Below this, a node's value is its one defined representative. */
static uint32_t exact_bound(const emitter *e, hx_node x)
{
    return hx_node_at(e->graph, x)->storage.lazy ? 2 : 1;
}

static uint32_t emit_access(emitter *e, hx_opcode opcode, uint32_t a, hx_node x, uint32_t galois,
                            hx_basis rows)
{
    uint32_t bound = opcode == HX_FORWARD_LINES ? MAX_WORD_BOUND : exact_bound(e, x);
    hx_instruction instruction = operation(opcode, a, HX_NONE, rows, bound);
    instruction.place = x;
    instruction.galois = galois;
    instruction.storage = hx_node_at(e->graph, x)->storage;
    return emit(e, instruction);
}

/* The rows where a value may be other than zero. */
static hx_basis support(const emitter *e, uint32_t value)
{
    hx_basis rows = HX_NO_PRIMES;
    for (; value != HX_NONE; value = at(e, value)->previous)
        rows = hx_basis_union(rows, at(e, value)->rows);
    return rows;
}

static bool is_wide(const emitter *e, uint32_t value)
{
    return at(e, value)->opcode == HX_PRODUCT;
}

/* The value as a word below bound*q. */
static uint32_t narrow(emitter *e, uint32_t value, uint32_t bound)
{
    if (is_wide(e, value)) {
        uint32_t reduced = (uint32_t)hx_divide_up(at(e, value)->bound, MAX_WORD_BOUND) + 1;
        value = emit(e, operation(HX_REDUCE, value, HX_NONE, support(e, value), reduced));
    }
    while (at(e, value)->bound > bound) {
        uint32_t half = at(e, value)->bound > 2 ? 2 : 1;
        hx_instruction below = operation(HX_BELOW, value, HX_NONE, support(e, value), half);
        below.multiple = half;
        value = emit(e, below);
    }
    return value;
}

static uint32_t fetch(emitter *e, hx_node x, uint32_t galois);

static uint32_t fetch_word(emitter *e, hx_node x, uint32_t galois, uint32_t bound)
{
    return narrow(e, fetch(e, x, galois), bound);
}

/* Once a sum needs one fold, it takes one before each product, so that they are all alike. */
static void fold_throughout(const emitter *e, uint32_t sum)
{
    for (; at(e, sum)->previous != HX_NONE && at(e, sum)->multiple == 0; sum = at(e, sum)->previous)
        e->code.items[sum].multiple = 1;
}

/* sum + the product node, where `sum` is wide or HX_NONE. */
static uint32_t accumulate(emitter *e, uint32_t sum, const hx_node_data *product, uint32_t galois)
{
    uint32_t a = fetch_word(e, product->a, galois, 2);
    uint32_t b = fetch_word(e, product->b, galois, 2);
    uint32_t term = at(e, a)->bound * at(e, b)->bound;
    hx_instruction instruction =
        operation(HX_PRODUCT, a, b, product->rows, at(e, sum)->bound + term);
    instruction.previous = sum;
    if (instruction.bound > HX_MAX_WIDE_BOUND || at(e, sum)->multiple > 0) {
        fold_throughout(e, sum);
        instruction.multiple = 1;
        instruction.bound = HX_FOLDED_BOUND + term;
    }
    return emit(e, instruction);
}

static bool is_inlined_product(const emitter *e, hx_node x)
{
    return e->writer->plans[x].inlined && hx_node_at(e->graph, x)->kind == HX_NODE_MULTIPLY;
}

/* a + b, or a - b, with both brought low enough for the result to stay below 4q. */
static uint32_t combine(emitter *e, hx_opcode opcode, uint32_t a, uint32_t b, hx_basis rows)
{
    a = narrow(e, a, MAX_WORD_BOUND);
    b = narrow(e, b, MAX_WORD_BOUND);
    /* 0 - 0 + q reaches q, so a missing operand still counts as one q. */
    while (!e->failed && HX_MAX(at(e, a)->bound, 1) + at(e, b)->bound > MAX_WORD_BOUND) {
        uint32_t *larger = at(e, a)->bound > at(e, b)->bound ? &a : &b;
        *larger = narrow(e, *larger, 2);
    }
    hx_instruction instruction =
        operation(opcode, a, b, rows, HX_MAX(at(e, a)->bound, 1) + at(e, b)->bound);
    instruction.multiple = opcode == HX_SUBTRACT ? at(e, b)->bound : 0;
    return emit(e, instruction);
}

static uint32_t compute_sum(emitter *e, const hx_node_data *node, uint32_t galois)
{
    hx_node first = node->a;
    hx_node second = node->b;
    if (is_inlined_product(e, first) && !is_inlined_product(e, second)) {
        first = node->b;
        second = node->a;
    }
    uint32_t a = fetch(e, first, galois);
    bool unshared = is_inlined_product(e, first) || e->writer->plans[first].readers == 1;
    if (is_wide(e, a) && unshared && is_inlined_product(e, second))
        return accumulate(e, a, hx_node_at(e->graph, second), galois);
    uint32_t b = fetch(e, second, galois);
    hx_basis b_rows = hx_node_at(e->graph, second)->rows;
    if (!hx_node_is_join(e->graph, node))
        return combine(e, HX_ADD, a, b, node->rows);
    a = narrow(e, a, MAX_WORD_BOUND);
    b = narrow(e, b, MAX_WORD_BOUND);
    hx_instruction join =
        operation(HX_COPY, b, HX_NONE, b_rows, HX_MAX(at(e, a)->bound, at(e, b)->bound));
    join.previous = a;
    return emit(e, join);
}

static uint32_t compute_lazy(emitter *e, const hx_node_data *node, uint32_t galois)
{
    uint32_t a = fetch_word(e, node->a, galois, exact_bound(e, node->a));
    uint32_t b = fetch_word(e, node->b, galois, exact_bound(e, node->b));
    if (node->kind == HX_NODE_LAZY_MULTIPLY)
        return emit(e, operation(HX_MONTGOMERY, a, b, node->rows, 2));
    bool adds = node->kind == HX_NODE_ADD;
    hx_instruction instruction =
        operation(adds ? HX_ADD : HX_SUBTRACT, a, b, node->rows, MAX_WORD_BOUND);
    instruction.multiple = adds ? 0 : 2;
    return narrow(e, emit(e, instruction), 2);
}

static uint32_t compute(emitter *e, hx_node x, uint32_t galois)
{
    const hx_node_data *node = hx_node_at(e->graph, x);
    switch ((hx_node_kind)node->kind) {
    case HX_NODE_CONSTANT:
        return emit_access(e, HX_CONSTANT, HX_NONE, x, 1, node->rows);
    case HX_NODE_RESTRICT:
    case HX_NODE_COPY: {
        uint32_t a = fetch_word(e, node->a, galois, MAX_WORD_BOUND);
        return emit(e, operation(HX_COPY, a, HX_NONE, node->rows, at(e, a)->bound));
    }
    case HX_NODE_AUTOMORPHISM:
        return fetch(e, node->a, hx_compose_galois(e->graph->params, galois, node->number));
    case HX_NODE_ADD:
        return node->storage.lazy ? compute_lazy(e, node, galois) : compute_sum(e, node, galois);
    case HX_NODE_LAZY_MULTIPLY:
        return compute_lazy(e, node, galois);
    case HX_NODE_SUBTRACT: {
        if (node->storage.lazy)
            return compute_lazy(e, node, galois);
        uint32_t a = node->a == HX_NONE ? HX_NONE : fetch(e, node->a, galois);
        return combine(e, HX_SUBTRACT, a, fetch(e, node->b, galois), node->rows);
    }
    case HX_NODE_MULTIPLY:
        return accumulate(e, HX_NONE, node, galois);
    case HX_NODE_FORWARD_LINES:
        return emit_access(e, HX_FORWARD_LINES, HX_NONE, node->a, galois, node->rows);
    case HX_NODE_INVERSE_LINES:
        return fetch_word(e, node->a, galois, 2);
    case HX_NODE_INPUT:
    case HX_NODE_COLUMNS:
        break;
    }
    return emit_access(e, node->storage.log_gap > 0 ? HX_EXPAND : HX_LOAD, HX_NONE, x, galois,
                       node->rows);
}

/* The value of x through an automorphism, from registers or from memory. */
static uint32_t fetch(emitter *e, hx_node x, uint32_t galois)
{
    const hx_node_plan *plan = &e->writer->plans[x];
    if (plan->inlined)
        return compute(e, x, galois);
    if (plan->job == e->job) {
        uint32_t *value = &e->writer->values[x];
        if (*value == HX_NONE)
            *value = compute(e, x, galois);
        return *value;
    }
    uint32_t remaining = plan->galois == galois ? 1 : galois;
    return emit_access(e, HX_LOAD, HX_NONE, x, remaining, hx_node_at(e->graph, x)->rows);
}

/* Stores and the sums on the spine go in the order they were written, and all else waits for its
 * first reader. So a digit is transformed, joins both key products and is gone before the next one
 * is loaded. */
static void emit_node(emitter *e, hx_node x)
{
    const hx_job_writer *writer = e->writer;
    const hx_node_data *node = hx_node_at(e->graph, x);
    bool leads = writer->plans[x].on_spine && hx_node_is_sum(e->graph, node);
    if (!leads && writer->places[x] == HX_NONE)
        return;
    uint32_t value = fetch(e, x, writer->plans[x].galois);
    if (writer->places[x] == HX_NONE)
        return;
    hx_basis rows = writer->jobs->places.items[writer->places[x]].rows;
    if (node->kind == HX_NODE_INVERSE_LINES)
        emit_access(e, HX_INVERSE_LINES, value, x, 1, rows);
    else
        emit_access(e, HX_STORE, narrow(e, value, exact_bound(e, x)), x, 1, rows);
}

/* Twin sums start from values that share operands, such as the components of a product. Both are
 * made before the first term, or those operands would wait in registers through its transform. */
static void start_twins(emitter *e, const hx_node *nodes, size_t count)
{
    const hx_node_plan *plans = e->writer->plans;
    for (size_t i = 1; plans[nodes[0]].on_spine && i < HX_MIN(count, TWIN_REACH); i++) {
        if (plans[nodes[i]].twin != nodes[0])
            continue;
        (void)fetch(e, hx_node_at(e->graph, nodes[0])->a, plans[nodes[0]].galois);
        (void)fetch(e, hx_node_at(e->graph, nodes[i])->a, plans[nodes[i]].galois);
    }
}

static void want(hx_basis *wanted, uint32_t value, hx_basis rows)
{
    if (value != HX_NONE)
        wanted[value] = hx_basis_union(wanted[value], rows);
}

/* Leaves each instruction only the rows that are read. `wanted` also has those read as zero. */
static void trim_rows(emitter *e, hx_basis *wanted)
{
    for (size_t i = e->code.count; i-- > 0;) {
        hx_instruction *instruction = &e->code.items[i];
        if (hx_instruction_writes(instruction))
            wanted[i] = instruction->rows;
        instruction->rows = hx_basis_common(instruction->rows, wanted[i]);
        want(wanted, instruction->a, instruction->rows);
        want(wanted, instruction->b, instruction->rows);
        want(wanted, instruction->previous,
             instruction->opcode == HX_PRODUCT ? wanted[i]
                                               : hx_basis_minus(wanted[i], instruction->rows));
    }
}

static const uint64_t *tabulate(const hx_job_writer *writer, const hx_factor *factor, hx_basis rows)
{
    const hx_params *params = writer->graph->params;
    uint64_t *constants = hx_allocate(HX_MAX_PRIMES, sizeof *constants);
    if (!constants || !hx_append(&writer->jobs->constants, constants)) {
        hx_free(constants);
        return NULL;
    }
    HX_FOR_EACH_PRIME (id, rows) {
        uint64_t q = params->primes[id].q;
        uint64_t numerator = hx_mod_multiply(hx_mod_of_double(factor->integer, q),
                                             hx_product_mod(params, factor->times, id), q);
        uint64_t denominator = hx_product_mod(params, factor->over, id);
        uint64_t *side = factor->r_power < 0 ? &denominator : &numerator;
        uint64_t exponent = (uint64_t)(factor->r_power < 0 ? -factor->r_power : factor->r_power);
        *side = hx_mod_multiply(*side, hx_mod_power(params->primes[id].r, exponent, q), q);
        constants[id] = hx_mod_multiply(numerator, hx_mod_inverse(denominator, q), q);
    }
    return constants;
}

/* Turns the node in `place` into a real place, or into constants. */
static bool bind_place(const emitter *e, hx_instruction *instruction)
{
    hx_node x = instruction->place;
    if (x == HX_NONE)
        return true;
    if (instruction->opcode != HX_CONSTANT) {
        instruction->place = hx_read_place(e->writer, x, instruction->rows);
        return instruction->place != HX_NONE;
    }
    instruction->place = HX_NONE;
    instruction->constants =
        tabulate(e->writer, &hx_node_at(e->graph, x)->factor, instruction->rows);
    return instruction->constants != NULL;
}

static uint32_t renamed(const uint32_t *names, uint32_t value)
{
    return value == HX_NONE ? HX_NONE : names[value];
}

/* Drops what runs on no row, and copies that change nothing. */
static hx_status compact(emitter *e, const hx_basis *wanted, hx_line_job *job)
{
    HX_LOCAL uint32_t *names = hx_allocate(e->code.count, sizeof *names);
    job->instructions = hx_allocate(e->code.count, sizeof *job->instructions);
    if (!names || !job->instructions)
        return hx_failure();
    for (size_t i = 0; i < e->code.count; i++) {
        hx_instruction instruction = e->code.items[i];
        instruction.a = renamed(names, instruction.a);
        instruction.b = renamed(names, instruction.b);
        instruction.previous = renamed(names, instruction.previous);
        if (hx_basis_is_empty(instruction.rows)) {
            names[i] = instruction.previous;
        } else if (instruction.opcode == HX_COPY && hx_basis_equal(instruction.rows, wanted[i])) {
            names[i] = instruction.a;
        } else {
            if (!bind_place(e, &instruction))
                return hx_failure();
            names[i] = (uint32_t)job->count;
            job->instructions[job->count++] = instruction;
            job->rows = hx_basis_union(job->rows, instruction.rows);
        }
    }
    return HX_OK;
}

hx_status hx_write_line_job(const hx_job_writer *writer, const hx_node_group *group,
                            hx_line_job *job)
{
    emitter e = {
        .writer = writer, .graph = writer->graph, .job = writer->plans[group->nodes[0]].job};
    for (size_t i = 0; i < group->count && !e.failed; i++) {
        start_twins(&e, group->nodes + i, group->count - i);
        emit_node(&e, group->nodes[i]);
    }
    hx_free(e.last_asked.items);
    HX_LOCAL hx_instruction *code = e.code.items;
    HX_LOCAL hx_basis *wanted = hx_allocate(e.code.count, sizeof *wanted);
    if (e.failed || !wanted)
        return hx_failure();
    trim_rows(&e, wanted);
    return compact(&e, wanted, job);
}
