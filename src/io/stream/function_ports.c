#include "io/stream/function_ports.h"

#include "ops/semantic.h"

#include <heliox/semantic.h>
#include <string.h>

#define CHUNK_NUMBERS ((size_t)1 << 16)

static hx_port port_of(const hx_program *function, const hx_op *op)
{
    const hx_state *type = hx_type_of(function, op->operands[0]);
    return (hx_port){.name = op->attributes[HX_SEM_NAME].string,
                     .per_sample = hx_per_sample(type),
                     .has_rows = hx_has_rows(type),
                     .shape = type->batch};
}

static double bound_at(const hx_dense *bounds, size_t column)
{
    return bounds->numbers[column % hx_batch_size(&bounds->shape)];
}

static hx_status describe_columns(const hx_op *op, hx_port *input, hx_arena *arena)
{
    size_t count = input->range_count = hx_column_count(input);
    const hx_attribute *joined = &op->attributes[HX_SEM_COLUMNS];
    HX_LOCAL double *bounds = hx_allocate(2 * count, sizeof *bounds);
    HX_LOCAL const char **names = hx_allocate(count, sizeof *names);
    if (!bounds || !names)
        return hx_failure();
    for (size_t i = 0; i < count; i++) {
        bounds[i] = bound_at(op->attributes[HX_SEM_LOWS].dense, i);
        bounds[count + i] = bound_at(op->attributes[HX_SEM_HIGHS].dense, i);
        if (joined->bytes > 0)
            names[i] = i == 0 ? joined->string : names[i - 1] + strlen(names[i - 1]) + 1;
    }
    input->lows = hx_arena_copy(arena, bounds, 2 * count * sizeof *bounds);
    input->column_names = names[0] ? hx_arena_copy(arena, names, count * sizeof *names) : NULL;
    if (!input->lows || (names[0] && !input->column_names))
        return hx_failure();
    input->highs = input->lows + count;
    return HX_OK;
}

/* The operation that declares an input, or that gives an output. */
static const hx_op *declaration(const hx_program *function, hx_id id, bool is_output)
{
    const hx_op_def *def = hx_semantic_ops[is_output ? HX_SEM_OUTPUT : HX_SEM_INPUT];
    for (size_t i = 0; i < function->ops.count; i++) {
        const hx_op *op = &function->ops.items[i];
        if (op->def == def && (is_output ? op->first_result : op->operands[0]) == id)
            return op;
    }
    return NULL;
}

static const hx_port *list_ports(const char *call, const hx_program *function, bool are_outputs,
                                 hx_arena *arena)
{
    const hx_ids *ids = are_outputs ? &function->outputs : &function->inputs;
    HX_LOCAL hx_port *ports = hx_allocate(ids->count, sizeof *ports);
    for (size_t i = 0; ports && i < ids->count; i++) {
        const hx_op *op = declaration(function, ids->items[i], are_outputs);
        if (!op)
            return hx_fail_null(
                HX_ERROR_STATE, "%s: %s %zu has no name; pass it through semantic.%s", call,
                are_outputs ? "output" : "input", i, are_outputs ? "output" : "input");
        ports[i] = port_of(function, op);
        if ((are_outputs ? hx_finishing_of(function, op, arena, &ports[i].finishing)
                         : describe_columns(op, &ports[i], arena)) != HX_OK)
            return NULL;
    }
    return ports ? hx_arena_copy(arena, ports, ids->count * sizeof *ports) : NULL;
}

hx_status hx_flow_take_ports(hx_flow *flow, const hx_program *function, hx_arena *arena)
{
    if (!hx_check(flow->call, function, &hx_program_class))
        return hx_failure();
    if (!hx_program_is_semantic(function))
        return hx_fail(HX_ERROR_STATE, "%s: the Program has parameters; give a semantic one",
                       flow->call);
    flow->inputs = list_ports(flow->call, function, false, arena);
    flow->outputs = flow->inputs ? list_ports(flow->call, function, true, arena) : NULL;
    if (!flow->outputs)
        return hx_failure();
    flow->input_count = function->inputs.count;
    flow->output_count = function->outputs.count;
    size_t widest = 1;
    for (size_t i = 0; i < flow->input_count + flow->output_count; i++) {
        const hx_port *port =
            i < flow->input_count ? &flow->inputs[i] : &flow->outputs[i - flow->input_count];
        size_t numbers = port->per_sample ? hx_batch_size(&port->shape) : 0;
        widest = HX_MAX(widest, numbers);
    }
    flow->lanes = hx_divide_up(CHUNK_NUMBERS, widest);
    return HX_OK;
}
