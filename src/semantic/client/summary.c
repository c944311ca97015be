#include "semantic/client/summary.h"

#include "ops/bootstrap.h"
#include "ops/rules.h"
#include "semantic/client/bootstraps.h"
#include "semantic/client/packing.h"

#include <math.h>
#include <stdlib.h>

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

static json_t *of_labels(const hx_finishing *how)
{
    json_t *labels = json_array();
    for (size_t i = 0; i < how->label_count; i++)
        hx_json_append(&labels, how->has_text ? json_string(how->labels[i])
                                              : json_integer(strtoll(how->labels[i], NULL, 10)));
    return labels;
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
    return json_pack("{s:s, s:o, s:b, s:b, s:b, s:f, s:f, s:I, s:I, s:s, s:o}", "name", port->name,
                     "shape", hx_json_numbers(port->shape.shape, port->shape.rank), "public",
                     port->is_public, "per_sample", port->per_sample, "has_rows", port->has_rows,
                     "low", low, "high", high, "blocks", (json_int_t)hx_port_blocks(contract, port),
                     "bytes", bytes, "finish", hx_finish_names[port->finishing.function], "labels",
                     of_labels(&port->finishing));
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
        const hx_key_need *key = &contract->keys[i];
        hx_state state = {0};
        hx_set_key_layout(&state, contract->params, key->kind, key->step, key->depth);
        bytes += bytes_of(contract->params, &state);
        if (key->kind == HX_ROTATION_KEY)
            hx_json_append(&steps, json_integer(key->step));
    }
    return json_pack("{s:b, s:b, s:b, s:o, s:I}", //
                     "relinearization",
                     hx_find_needed_key(contract, HX_RELINEARIZATION_KEY, 0) != NULL,            //
                     "conjugation", hx_find_needed_key(contract, HX_CONJUGATION_KEY, 0) != NULL, //
                     "raising", hx_needs_raising_key(contract),                                  //
                     "rotations", steps, "bytes", bytes);
}

/* A file may state any count of trips. */
static json_int_t whole(double count)
{
    return (json_int_t)fmin(count, 0x1p53);
}

typedef struct tally {
    json_t *operations;
    double keys, plaintexts; /* operands of those kinds */
} tally;

static hx_status count_operation(void *context, const hx_program *home, const hx_op *op,
                                 double runs)
{
    tally *t = context;
    if (!hx_op_in_dialect(op->def, "ckks"))
        return HX_OK;
    for (size_t k = 0; k < op->operand_count; k++) {
        hx_kind kind = hx_type_of(home, op->operands[k])->kind;
        t->keys += hx_is_key(kind) ? runs : 0;
        t->plaintexts += HX_KIND(kind) & HX_ANY_PLAINTEXT ? runs : 0;
    }
    const char *name = hx_op_short_name(op->def);
    runs += json_number_value(json_object_get(t->operations, name));
    return json_object_set_new(t->operations, name, json_integer(whole(runs))) == 0
               ? HX_OK
               : HX_ERROR_MEMORY;
}

/* The inputs, and the most that the results of whole operations outside loops hold at once. */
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
    HX_JSON json_t *errors = json_array();
    for (size_t i = 0; i < terms->client->contract.output_count; i++)
        hx_json_append(&errors, json_real(terms->errors[i]));
    json_int_t constants = 0;
    for (size_t i = 0; i < program->materials.count; i++)
        if (program->materials.items[i].value)
            constants += bytes_of(program->params, &program->materials.items[i].value->state);
    const hx_bootstrap_totals *bootstraps = &terms->bootstraps;
    HX_JSON json_t *operations = json_object();
    tally t = {.operations = operations};
    if (hx_visit_operations(program, count_operation, &t) != HX_OK)
        return NULL;
    return json_pack("{s:O, s:O, s:I, s:I, s:I, s:f, s:I, s:o}",                      //
                     "predicted_errors", errors, "operations", operations,            //
                     "key_switches", whole(t.keys + bootstraps->key_switches),        //
                     "plaintext_operands", whole(t.plaintexts),                       //
                     "bootstraps", whole(bootstraps->count),                          //
                     "failure_probability", fmin(bootstraps->failure, 1),             //
                     "constant_bytes", constants + whole(bootstraps->diagonal_bytes), //
                     "value_bytes", value_bytes(program));
}

json_t *hx_summarize(const hx_client *client, const hx_terms *terms)
{
    const hx_contract *contract = &client->contract;
    HX_JSON json_t *summary = json_pack(
        "{s:s, s:i, s:o, s:I, s:I, s:f, s:b, s:o, s:o, s:o}", "contract", client->digest_text,
        "security_bits", hx_contract_security(contract), "parameters", of_params(contract->params),
        "chunk_samples", (json_int_t)contract->lanes, "width", (json_int_t)contract->width,
        "max_error", contract->max_error, "calibrated", contract->is_calibrated, "inputs",
        of_ports(contract, contract->inputs, contract->input_count), "outputs",
        of_ports(contract, contract->outputs, contract->output_count), "keys", of_keys(contract));
    if (hx_needs_raising_key(contract) &&
        json_object_set_new(summary, "bootstrap_failure_bits",
                            json_integer(HX_PLAN_FAILURE_BITS)) != 0)
        return NULL;
    if (terms && json_object_set_new(summary, "plan", of_terms(terms)) != 0)
        return NULL;
    return json_incref(summary);
}
