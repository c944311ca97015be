/* A plan that has a contract: made from a Program that is checked against that. */
#include "base/text.h"
#include "ir/unknown.h"
#include "ops/catalogue.h"
#include "semantic/client/bootstraps.h"
#include "semantic/client/packing.h"
#include "semantic/client/repertoire.h"

#include <math.h>
#include <string.h>

static void destroy_terms(void *object)
{
    hx_terms *terms = object;
    hx_release(terms->expanded);
    hx_release(terms->program);
    hx_release(terms->client);
}

static const hx_class terms_class = {.name = "hx_terms", .destroy = destroy_terms};

/* A Program's inputs or outputs, as views use them up. */
typedef struct block_list {
    const hx_contract *contract;
    const hx_program *program;
    const hx_ids *ids;
    size_t used;
} block_list;

static bool is_block(const block_list *list, hx_kind kind, unsigned depth)
{
    hx_state expected = hx_block_state(list->contract->params, kind, depth);
    const hx_state *type = hx_type_of(list->program, list->ids->items[list->used]);
    return !type->unknown && type->scale > 0 && hx_state_fits(&expected, type);
}

/* The server can make a ciphertext of a public block. */
static bool take_views(block_list *list, const hx_slot_view *views, size_t count, bool is_public)
{
    for (size_t i = 0; i < count; i++)
        for (size_t left = hx_grid_of(&views[i], list->contract->width).blocks; left > 0; left--) {
            if (list->used == list->ids->count ||
                !(is_block(list, HX_CIPHERTEXT, views[i].depth) ||
                  (is_public && is_block(list, HX_PLAINTEXT, views[i].depth))))
                return false;
            list->used++;
        }
    return true;
}

static bool take_ports(block_list *list, const hx_port *ports, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!take_views(list, ports[i].views, ports[i].view_count, ports[i].is_public))
            return false;
    return true;
}

static bool provides(const hx_contract *contract, const hx_state *key)
{
    const hx_key_need *needed = hx_find_needed_key(contract, key->kind, key->step);
    return needed && needed->depth == key->depth;
}

static const char *flaw_of(const hx_contract *contract, const hx_program *program,
                           const double *errors)
{
    if (!program->params || program->params->id != contract->params->id)
        return "parameters";
    block_list inputs = {contract, program, &program->inputs, 0};
    if (!take_ports(&inputs, contract->inputs, contract->input_count) ||
        !take_views(&inputs, contract->row_views, contract->row_view_count, true) ||
        inputs.used != program->inputs.count)
        return "inputs";
    block_list outputs = {contract, program, &program->outputs, 0};
    if (!take_ports(&outputs, contract->outputs, contract->output_count) ||
        outputs.used != program->outputs.count)
        return "outputs";
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_state *type = hx_type_of(program, program->materials.items[i].id);
        if (hx_is_key(type->kind) && !provides(contract, type))
            return "keys";
    }
    for (size_t i = 0; i < contract->output_count; i++)
        if (!(errors[i] >= 0 && errors[i] <= contract->max_error))
            return "errors";
    return NULL;
}

/* The default pipeline, with share-division: no caller holds these words against Eager's. */
static hx_text *pipeline(void)
{
    const char *passes = hx_default_passes();
    const char *later = strstr(passes, "hoist-rotations");
    hx_text *text = hx_text_create();
    hx_print(text, "%.*sshare-division,%s", (int)(later - passes), passes, later);
    return hx_text_finish(text);
}

hx_plan *hx_plan_from_terms(const hx_client *client, const hx_program *program,
                            const double *errors)
{
    if (!hx_check("plan", client, &hx_client_class) ||
        !hx_check("plan", program, &hx_program_class))
        return NULL;
    const char *flaw = flaw_of(&client->contract, program, errors);
    if (flaw)
        return hx_fail_null(HX_ERROR_FORMAT, "plan: its %s do not fit its contract", flaw);
    if (hx_check_repertoire(program) != HX_OK)
        return NULL;
    size_t bytes = client->contract.output_count * sizeof *errors;
    HX_AUTO hx_terms *terms = hx_object_create(&terms_class, sizeof *terms + bytes);
    HX_AUTO hx_text *passes = pipeline();
    if (!terms || !passes)
        return NULL;
    terms->client = hx_retain(client);
    terms->program = hx_retain(program);
    memcpy(terms->errors, errors, bytes);
    terms->expanded = hx_expand_bootstraps(client, program, &terms->bootstraps);
    hx_plan *plan =
        terms->expanded ? hx_compile_by(client->engine, terms->expanded, passes->chars) : NULL;
    if (plan)
        plan->terms = hx_take(&terms);
    return plan;
}

const hx_terms *hx_terms_of(const char *call, const hx_plan *plan)
{
    if (!hx_check(call, plan, &hx_plan_class))
        return NULL;
    if (!plan->terms)
        hx_set_error(HX_ERROR_STATE,
                     "%s: the plan has no contract; only hx_compile_automatic makes one", call);
    return plan->terms;
}

/* The compiler writes a value that has cancelled as some input times the integer 0. */
static void spread_secrecy(const hx_program *program, bool *is_secret)
{
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        if (op->def == &hx_op_ckks_multiply_integer && op->attributes[0].integer == 0)
            continue;
        for (size_t k = 0; k < op->operand_count; k++)
            if (is_secret[op->operands[k]])
                memset(is_secret + op->first_result, true, op->result_count);
    }
}

hx_status hx_find_keyless_output(const hx_terms *terms, const hx_port **output)
{
    const hx_contract *contract = &terms->client->contract;
    HX_LOCAL bool *is_secret = hx_allocate(terms->program->values.count, sizeof *is_secret);
    if (!is_secret)
        return hx_failure();
    const hx_id *block = terms->program->inputs.items;
    for (size_t i = 0; i < contract->input_count; i++)
        for (size_t left = hx_port_blocks(contract, &contract->inputs[i]); left > 0; left--)
            is_secret[*block++] = !contract->inputs[i].is_public;
    spread_secrecy(terms->program, is_secret);
    block = terms->program->outputs.items;
    for (size_t i = 0; i < contract->output_count; i++) {
        bool is_reached = false;
        *output = &contract->outputs[i];
        for (size_t left = hx_port_blocks(contract, *output); left > 0; left--)
            is_reached |= is_secret[*block++];
        if (!is_reached)
            return HX_OK;
    }
    *output = NULL;
    return HX_OK;
}

const hx_client *hx_plan_client(const hx_plan *plan)
{
    const hx_terms *terms = hx_terms_of("plan_client", plan);
    return terms ? terms->client : NULL;
}

hx_plan *hx_plan_eager(const hx_plan *plan)
{
    const hx_terms *terms = hx_terms_of("plan_eager", plan);
    hx_plan *eager = terms ? hx_link(terms->client->engine, terms->expanded) : NULL;
    if (eager)
        eager->terms = hx_retain(terms);
    return eager;
}

double hx_plan_predicted_error(const hx_plan *plan, size_t output)
{
    const char *call = "plan_predicted_error";
    const hx_terms *terms = hx_terms_of(call, plan);
    return terms && hx_check_index(call, "output", output, terms->client->contract.output_count)
               ? terms->errors[output]
               : 0;
}
