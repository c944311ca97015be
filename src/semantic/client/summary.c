#include "semantic/client/summary.h"

#include "ops/rules.h"
#include "semantic/client/packing.h"

#include <math.h>

static json_int_t bytes_of(const hx_params *params, const hx_state *state)
{
    size_t rows = (size_t)state->components * hx_basis_count(state->primes);
    return (json_int_t)(rows * hx_row_bytes(params) >> state->log_gap);
}

static json_t *of_params(const hx_params *params)
{
    return json_pack("{s:i, s:i, s:i, s:f, s:i, s:i, s:i, s:f}", "log_n", params->log_n,
                     "word_bits", params->word_bits, "depth", params->depth, "scale_bits",
                     log2(params->levels[params->depth].scale), "q_primes",
                     hx_basis_count(params->q), "special_primes", hx_basis_count(params->special),
                     "digits", params->digit_count, "modulus_bits", hx_params_modulus_bits(params));
}

static json_t *of_port(const hx_contract *contract, const hx_port *port)
{
    json_int_t bytes = 0;
    for (size_t i = 0; i < port->view_count; i++) {
        hx_state block = hx_block_state(
            contract->params, port->is_public ? HX_PLAINTEXT : HX_CIPHERTEXT, port->views[i].depth);
        bytes += (json_int_t)hx_grid_of(&port->views[i], contract->width).blocks *
                 bytes_of(contract->params, &block);
    }
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < port->range_count; i++) {
        low = fmin(low, port->lows[i]);
        high = fmax(high, port->highs[i]);
    }
    return json_pack("{s:s, s:o, s:b, s:b, s:b, s:f, s:f, s:I, s:I}", "name", port->name, "shape",
                     hx_json_numbers(port->shape.shape, port->shape.rank), "public",
                     port->is_public, "per_sample", port->per_sample, "has_rows", port->has_rows,
                     "low", low, "high", high, "blocks", (json_int_t)hx_port_blocks(contract, port),
                     "bytes", bytes);
}

static json_t *of_ports(const hx_contract *contract, const hx_port *ports, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        hx_json_append(&list, of_port(contract, &ports[i]));
    return list;
}

static json_t *of_keys(const hx_contract *contract)
{
    json_t *steps = json_array();
    json_int_t bytes = 0;
    for (size_t i = 0; i < contract->key_count; i++) {
        const hx_needed_key *key = &contract->keys[i];
        hx_state state = {0};
        hx_set_key_layout(&state, contract->params, key->kind, key->step, key->depth);
        bytes += bytes_of(contract->params, &state);
        if (key->kind == HX_ROTATION_KEY)
            hx_json_append(&steps, json_integer(key->step));
    }
    bool relinearizes = json_array_size(steps) < contract->key_count;
    return json_pack("{s:b, s:o, s:I}", "relinearization", relinearizes, "rotations", steps,
                     "bytes", bytes);
}

static json_t *of_operations(const hx_program *program)
{
    HX_JSON json_t *counts = json_object();
    for (size_t i = 0; i < program->ops.count; i++) {
        const char *name = hx_op_short_name(program->ops.items[i].def);
        json_int_t count = json_integer_value(json_object_get(counts, name));
        if (json_object_set_new(counts, name, json_integer(count + 1)) != 0)
            return NULL;
    }
    return json_incref(counts);
}

static json_int_t operands_of_kind(const hx_program *program, unsigned kinds)
{
    json_int_t count = 0;
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        for (size_t k = 0; k < op->operand_count; k++)
            count += (HX_KIND(hx_type_of(program, op->operands[k])->kind) & kinds) != 0;
    }
    return count;
}

/* The inputs, and the most that the results of whole operations hold at once. */
static json_t *value_bytes(const hx_program *program)
{
    HX_LOCAL uint32_t *last = hx_last_readers(program);
    HX_LOCAL json_int_t *freed = hx_allocate(program->ops.count + 1, sizeof *freed);
    if (!last || !freed)
        return NULL;
    json_int_t live = 0;
    for (size_t i = 0; i < program->inputs.count; i++)
        live += bytes_of(program->params, hx_type_of(program, program->inputs.items[i]));
    json_int_t peak = live;
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++) {
            json_int_t bytes = bytes_of(program->params, hx_type_of(program, id));
            live += bytes;
            freed[last[id] == HX_NONE ? i : last[id]] += bytes;
        }
        peak = HX_MAX(peak, live);
        live -= freed[i];
    }
    return json_integer(peak);
}

static json_t *of_terms(const hx_terms *terms)
{
    const hx_program *program = terms->program;
    json_t *errors = json_array();
    for (size_t i = 0; i < terms->client->contract.output_count; i++)
        hx_json_append(&errors, json_real(terms->errors[i]));
    json_int_t constants = 0;
    for (size_t i = 0; i < program->materials.count; i++)
        if (program->materials.items[i].value)
            constants += bytes_of(program->params, &program->materials.items[i].value->state);
    unsigned keys = HX_KIND(HX_RELINEARIZATION_KEY) | HX_KIND(HX_ROTATION_KEY);
    unsigned plaintexts = HX_KIND(HX_PLAINTEXT) | HX_KIND(HX_COMPRESSED_PLAINTEXT);
    return json_pack("{s:o, s:o, s:I, s:I, s:I, s:o}", "predicted_errors", errors, "operations",
                     of_operations(program), "key_switches", operands_of_kind(program, keys),
                     "plaintext_operands", operands_of_kind(program, plaintexts), "constant_bytes",
                     constants, "value_bytes", value_bytes(program));
}

json_t *hx_summarize(const hx_client *client, const hx_terms *terms)
{
    const hx_contract *contract = &client->contract;
    HX_JSON json_t *summary = json_pack(
        "{s:s, s:i, s:o, s:I, s:I, s:f, s:o, s:o, s:o}", "contract", client->digest_text,
        "security_bits", hx_params_security_bits(contract->params), "parameters",
        of_params(contract->params), "chunk_samples", (json_int_t)contract->lanes, "width",
        (json_int_t)contract->width, "max_error", contract->max_error, "inputs",
        of_ports(contract, contract->inputs, contract->input_count), "outputs",
        of_ports(contract, contract->outputs, contract->output_count), "keys", of_keys(contract));
    if (terms && json_object_set_new(summary, "plan", of_terms(terms)) != 0)
        return NULL;
    return json_incref(summary);
}
