#include "ir/program.h"

#include <string.h>

/* Frees what a Program holds for an operation, but for its texts and arguments. */
static void clear_op(const hx_op *op)
{
    if (op->unknown)
        hx_free(op->unknown->results);
    hx_free(op->unknown);
    for (size_t i = 0; i < HX_MAX_REGIONS; i++)
        hx_release(op->regions[i]);
    hx_release(op->def->owner);
}

static void destroy_program(void *object)
{
    hx_program *program = object;
    for (size_t i = 0; i < program->ops.count; i++)
        clear_op(&program->ops.items[i]);
    for (size_t i = 0; i < program->materials.count; i++)
        hx_release(program->materials.items[i].value);
    hx_arena_clear(&program->arguments);
    for (size_t i = 0; i < program->functions.count; i++)
        hx_release(program->functions.items[i]);
    hx_free(program->functions.items);
    hx_free(program->values.items);
    hx_free(program->ops.items);
    hx_free(program->inputs.items);
    hx_free(program->outputs.items);
    hx_free(program->materials.items);
    hx_interner_clear(&program->material_names);
    hx_free(program->captured_materials.items);
    hx_interner_clear(&program->captured);
    hx_interner_clear(&program->texts);
    hx_interner_clear(&program->types);
    hx_release(program->params);
}

const hx_class hx_program_class = {.name = "hx_program", .destroy = destroy_program};

hx_program *hx_program_create(const hx_params *params)
{
    if (params != &hx_no_params && !hx_check("program_create", params, &hx_params_class))
        return NULL;
    hx_program *program = hx_object_create(&hx_program_class, sizeof *program);
    if (program) {
        program->params = hx_retain(params);
        program->effects = HX_PURE;
    }
    return program;
}

static hx_effects both_effects(hx_effects a, hx_effects b)
{
    return a == HX_PURE ? b : b == HX_PURE || b == a ? a : HX_UNKNOWN_EFFECTS;
}

hx_effects hx_op_effects(const hx_op *op)
{
    hx_effects effects = op->def->effects == HX_OF_REGIONS ? HX_PURE : op->def->effects;
    for (size_t i = 0; i < HX_MAX_REGIONS && op->regions[i]; i++)
        effects = both_effects(effects, op->regions[i]->effects);
    return effects;
}

bool hx_op_changes_key_set(const hx_op *op)
{
    bool changes = op->def->changes_key_set;
    for (size_t i = 0; i < HX_MAX_REGIONS && op->regions[i]; i++)
        changes |= op->regions[i]->changes_key_set;
    return changes;
}

static bool communicates(const hx_op *op)
{
    bool found = op->def->effects == HX_COLLECTIVE;
    for (size_t i = 0; i < HX_MAX_REGIONS && op->regions[i]; i++)
        found |= op->regions[i]->communicates;
    return found;
}

bool hx_check_has_params(const char *call, const hx_program *program)
{
    return hx_check(call, program, &hx_program_class) &&
           (program->params != &hx_no_params ||
            hx_fail_false(HX_ERROR_STATE,
                          "%s: a semantic Program has no parameters yet; the automatic compiler "
                          "(`heliox compile`) chooses them",
                          call));
}

const hx_params *hx_program_params(const hx_program *program)
{
    return hx_check_has_params("program_params", program) ? program->params : NULL;
}

const hx_state *hx_intern_type(hx_program *program, const hx_state *state)
{
    hx_state type = *state;
    type.key_set = type.target_key_set = 0;
    uint32_t number = hx_intern(&program->types, &type, sizeof type);
    return number == HX_NONE ? NULL : hx_interned_key(&program->types, number);
}

hx_id hx_add_value(hx_program *program, const hx_state *type)
{
    const hx_state *kept = hx_intern_type(program, type);
    return kept && hx_append(&program->values, kept) ? (hx_id)program->values.count - 1 : HX_NONE;
}

hx_id hx_add_input(hx_program *program, const hx_state *type)
{
    hx_id id = hx_add_value(program, type);
    return id != HX_NONE && hx_append(&program->inputs, id) ? id : HX_NONE;
}

hx_status hx_add_output(hx_program *program, hx_id id)
{
    return id != HX_NONE && hx_append(&program->outputs, id) ? HX_OK : hx_failure();
}

void hx_inference_clear(hx_inference *inference)
{
    hx_free(inference->call.operands);
    hx_free(inference->results);
}

hx_invocation hx_invocation_of(const hx_params *params, const hx_op *op,
                               const hx_state *const *states)
{
    return (hx_invocation){.def = op->def,
                           .params = params,
                           .operands = states,
                           .operand_count = op->operand_count,
                           .attributes = op->attributes,
                           .regions = {op->regions[0], op->regions[1]},
                           .unknown = op->unknown,
                           .implementation = op->implementation,
                           .ntt_algorithm = op->ntt_algorithm,
                           .ntt_width = op->ntt_width};
}

/* Returns the operands' states, for the caller to fill. */
static const hx_state **begin_inference(const hx_params *params, const hx_op *op, hx_inference *out)
{
    const hx_state **states = hx_allocate(op->operand_count, sizeof(hx_state *));
    out->call = hx_invocation_of(params, op, states);
    return states;
}

/* The number of results may depend on the operands' states. */
static hx_status finish_inference(hx_inference *out)
{
    out->result_count = hx_result_count(&out->call);
    out->results = hx_allocate(out->result_count, sizeof *out->results);
    return out->results ? hx_infer(&out->call, out->results) : hx_failure();
}

hx_status hx_infer_op(const hx_program *program, const hx_op *op, hx_inference *out)
{
    const hx_state **states = begin_inference(program->params, op, out);
    for (size_t i = 0; states && i < op->operand_count; i++) {
        if (op->operands[i] == HX_NONE)
            return hx_failure();
        states[i] = hx_type_of(program, op->operands[i]);
    }
    return states ? finish_inference(out) : hx_failure();
}

hx_status hx_infer_values(const hx_params *params, const hx_op *op, const hx_value *const *operands,
                          hx_inference *out)
{
    const hx_state **states = begin_inference(params, op, out);
    for (size_t i = 0; states && i < op->operand_count; i++)
        states[i] = &operands[i]->state;
    return states ? finish_inference(out) : hx_failure();
}

static bool keep_text(hx_program *program, const char **text)
{
    if (!*text)
        return true;
    *text = hx_intern_text(&program->texts, *text, strlen(*text));
    return *text != NULL;
}

static bool keep_unknown(hx_program *program, const hx_unknown_op *unknown, hx_op *op)
{
    hx_unknown_op *kept = hx_duplicate(unknown, 1, sizeof *unknown);
    op->unknown = kept;
    if (!kept)
        return false;
    kept->results = hx_duplicate(program->values.items + op->first_result, op->result_count,
                                 sizeof(hx_state *));
    return kept->results && keep_text(program, &kept->name) &&
           keep_text(program, &kept->attributes);
}

static hx_status check_regions(const hx_program *program, const hx_op *op, unsigned *nesting)
{
    for (size_t i = 0; i < HX_MAX_REGIONS && op->regions[i]; i++) {
        const hx_program *region = op->regions[i];
        if (region == program || region->materials.count > 0 ||
            region->params->id != program->params->id)
            return hx_fail(HX_ERROR_STATE,
                           "%s: a region must be another Program, of the same parameters and "
                           "without materials",
                           op->def->name);
        if (region->nesting >= HX_MAX_NESTING)
            return hx_fail(HX_ERROR_ARGUMENT, "%s: regions may be nested %d deep, and no more",
                           op->def->name, HX_MAX_NESTING);
        *nesting = HX_MAX(*nesting, region->nesting + 1);
    }
    return HX_OK;
}

static bool keep_arguments(hx_program *program, hx_op *op)
{
    size_t count = hx_op_attribute_count(op->def);
    hx_attribute *kept = hx_arena_copy(&program->arguments, op->attributes, count * sizeof *kept);
    for (size_t i = 0; kept && i < count; i++) {
        if (!hx_lies_elsewhere(op->def->attributes[i].type))
            continue;
        uint32_t number = hx_intern(&program->texts, kept[i].data, kept[i].bytes);
        if (number == HX_NONE)
            return false;
        kept[i].data = hx_interned_key(&program->texts, number);
    }
    op->attributes = kept;
    op->operands =
        hx_arena_copy(&program->arguments, op->operands, op->operand_count * sizeof *op->operands);
    return op->attributes && op->operands;
}

/* Most results have their first operand's type, which is quicker to compare than to hash. */
static bool add_result(hx_program *program, const hx_invocation *call, const hx_state *state)
{
    const hx_state *likely = call->operand_count > 0 ? call->operands[0] : NULL;
    if (likely && memcmp((const char *)likely, (const char *)state, sizeof *state) == 0)
        return hx_append(&program->values, likely);
    return hx_add_value(program, state) != HX_NONE;
}

hx_id hx_add_op(hx_program *program, const hx_op *op)
{
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    if (check_regions(program, op, &program->nesting) != HX_OK ||
        hx_infer_op(program, op, &inferred) != HX_OK)
        return HX_NONE;
    hx_op added = *op;
    added.first_result = (hx_id)program->values.count;
    added.result_count = (uint32_t)inferred.result_count;
    for (size_t i = 0; i < inferred.result_count; i++)
        if (!add_result(program, &inferred.call, &inferred.results[i]))
            return HX_NONE;
    if (!keep_arguments(program, &added))
        return HX_NONE;
    for (size_t i = 0; i < HX_MAX_REGIONS; i++)
        hx_retain(op->regions[i]);
    hx_retain(op->def->owner);
    if ((!op->unknown || keep_unknown(program, op->unknown, &added)) &&
        keep_text(program, &added.implementation) && keep_text(program, &added.lowering) &&
        keep_text(program, &added.ntt_algorithm) && keep_text(program, &added.origin) &&
        hx_append(&program->ops, added)) {
        program->effects = both_effects(program->effects, hx_op_effects(op));
        program->changes_key_set |= hx_op_changes_key_set(op);
        program->communicates |= communicates(op);
        program->constrains_ntt |= hx_constrains_ntt(op);
        return added.first_result;
    }
    clear_op(&added);
    return HX_NONE;
}

hx_id hx_apply(hx_program *program, const hx_op_def *def, const hx_id *operands, size_t count,
               const hx_attribute *attributes)
{
    hx_op op = {.def = def, .operands = operands, .operand_count = count, .attributes = attributes};
    return hx_add_op(program, &op);
}

hx_status hx_add_copy(hx_program *program, const hx_op *op, hx_id *ids)
{
    HX_LOCAL hx_id *operands = hx_allocate(op->operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++)
        operands[k] = ids[op->operands[k]];
    hx_op copy = *op;
    copy.operands = operands;
    hx_id first = hx_add_op(program, &copy);
    if (first == HX_NONE)
        return hx_failure();
    for (hx_id r = 0; r < op->result_count; r++)
        ids[op->first_result + r] = first + r;
    return HX_OK;
}

hx_status hx_add_recipe(hx_program *program, const hx_op *op, hx_id *results)
{
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_op(program, op, &inferred));
    op->def->recipe(program, &inferred.call, op->operands, inferred.results, results);
    return hx_check_stand_ins(program, &inferred, results);
}

hx_program *hx_isolate(const hx_invocation *call)
{
    size_t result_count = hx_result_count(call);
    HX_AUTO hx_program *program = hx_program_create(call->params);
    HX_LOCAL hx_id *operands = hx_allocate(call->operand_count, sizeof *operands);
    HX_LOCAL hx_id *results = hx_allocate(result_count, sizeof *results);
    if (!program || !operands || !results)
        return NULL;
    for (size_t i = 0; i < call->operand_count; i++)
        operands[i] = hx_add_input(program, call->operands[i]);
    hx_op op = {.def = call->def,
                .operands = operands,
                .operand_count = call->operand_count,
                .attributes = call->attributes};
    if (!op.def->recipe)
        results[0] = hx_add_op(program, &op);
    else if (hx_add_recipe(program, &op, results) != HX_OK)
        return NULL;
    for (size_t i = 0; i < result_count; i++)
        if (hx_add_output(program, results[i]) != HX_OK)
            return NULL;
    return hx_take(&program);
}

hx_status hx_check_stand_ins(hx_program *program, const hx_inference *inferred,
                             const hx_id *results)
{
    for (size_t i = 0; i < inferred->result_count; i++) {
        const hx_state *promised = hx_intern_type(program, &inferred->results[i]);
        if (results[i] == HX_NONE || !promised)
            return hx_failure();
        if (hx_type_of(program, results[i]) != promised)
            return hx_fail(HX_ERROR_STATE,
                           "%s: its lowering and its state rule disagree on result %zu",
                           inferred->call.def->name, i);
    }
    return HX_OK;
}

uint32_t *hx_last_readers(const hx_program *program)
{
    uint32_t *readers = hx_allocate(program->values.count, sizeof *readers);
    if (!readers)
        return NULL;
    for (size_t id = 0; id < program->values.count; id++)
        readers[id] = HX_NONE;
    for (uint32_t i = 0; i < program->ops.count; i++)
        for (size_t k = 0; k < program->ops.items[i].operand_count; k++)
            readers[program->ops.items[i].operands[k]] = i;
    for (size_t i = 0; i < program->outputs.count; i++)
        readers[program->outputs.items[i]] = (uint32_t)program->ops.count;
    return readers;
}
