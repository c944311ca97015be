/* Operations from outside, and their state rules. */
#include "compile/extend/site.h"
#include "ops/rules.h"

#include <math.h>
#include <string.h>

#define CALL "extensions_add_operation"
#define MAX_RESULTS 1024

typedef struct operation {
    hx_addition addition;
    hx_operation_definition given;
    hx_op_def def;
} operation;

static size_t result_count(const hx_invocation *call)
{
    const operation *own = call->def->owner;
    return HX_MAX(own->given.result_count, 1);
}

static hx_status infer(const hx_invocation *call, hx_state *results)
{
    const operation *own = call->def->owner;
    HX_SITE *site = hx_site_of_symbols(HX_DESCRIBING, call, NULL);
    if (!site)
        return hx_failure();
    site->described = results;
    HX_TRY(hx_site_call(site, own->def.name, own->given.rule, own->given.context));
    for (size_t i = 0; i < site->results->count; i++)
        if (!results[i].kind)
            return hx_fail(HX_ERROR_STATE,
                           "%s: its rule left out result %zu; call hx_site_describe", own->def.name,
                           i);
    return HX_OK;
}

static hx_dependency dependency(const hx_invocation *call, size_t result, size_t operand)
{
    const operation *own = call->def->owner;
    HX_SITE *site = hx_site_of_symbols(HX_DESCRIBING, call, NULL);
    hx_dependency found = {0};
    for (unsigned axis = 0; site && axis < HX_AXIS_COUNT; axis++) {
        hx_reads reads = own->given.reads(site, result, operand, axis, own->given.context);
        found.along[axis] = (unsigned)reads <= HX_MIXING ? reads : HX_UNKNOWN_READS;
    }
    return found;
}

static bool has_scale(hx_kind kind)
{
    return kind == HX_PLAINTEXT || kind == HX_COMPRESSED_PLAINTEXT || kind == HX_CIPHERTEXT;
}

/* What is wrong with a description, or NULL. */
static const char *fault_in(const hx_changes *changes, hx_kind kind, const hx_batch *batch)
{
    bool has_words = has_scale(kind) || kind == HX_POLYNOMIAL;
    if (!has_words && kind != HX_TENSOR)
        return "it must be like a plaintext, ciphertext, polynomial or tensor";
    if (has_words && batch->rank > HX_MAX_BATCH_RANK)
        return "it has too many batch axes";
    if (changes->components &&
        (kind != HX_CIPHERTEXT || changes->components < 2 || changes->components > 3))
        return "only a ciphertext's components can change, to 2 or 3";
    if ((changes->deeper || changes->scale != 0) && !has_scale(kind))
        return "only a plaintext or ciphertext has a depth and a scale";
    if (!isfinite(changes->scale) || changes->scale < 0)
        return "its scale must be finite and positive";
    if ((unsigned)changes->domain > (has_words ? HX_COEFFICIENT_DOMAIN : 0U) ||
        (unsigned)changes->form > (has_words ? HX_STANDARD_FORM : 0U))
        return "it can have no such domain or form";
    return changes->lazy && kind != HX_POLYNOMIAL ? "only a polynomial can be lazy" : NULL;
}

/* A rule's arithmetic on an unknown scale means nothing. */
static bool knows_scales(const hx_invocation *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (has_scale(call->operands[i]->kind) && call->operands[i]->scale == 0)
            return false;
    return true;
}

static hx_status change(const hx_invocation *call, const hx_changes *changes, hx_state *state)
{
    state->components = changes->components ? changes->components : state->components;
    state->domain = changes->domain ? changes->domain : state->domain;
    state->form = changes->form ? changes->form : state->form;
    state->lazy = changes->lazy;
    if (changes->deeper > 0) {
        HX_TRY(hx_require_depth(call, (int64_t)state->depth + changes->deeper));
        state->depth += changes->deeper;
        state->primes = call->params->levels[state->depth].primes;
    }
    double scale = changes->scale != 0 ? changes->scale : state->scale;
    state->scale = 0;
    return hx_set_scale(call, state, knows_scales(call) ? scale : 0, "rescale first");
}

hx_status hx_site_describe(hx_site *site, size_t result, size_t like, const hx_changes *changes)
{
    const char *call = "site_describe";
    hx_changes read;
    if (!hx_check_site(call, site, HX_DESCRIBING) ||
        !hx_check_index(call, "result", result, site->described ? site->results->count : 0) ||
        !hx_check_index(call, "operand", like, site->operands->count))
        return hx_failure();
    HX_TRY(hx_read_options(call, changes, &read, sizeof read));
    if (!knows_scales(site->call))
        read.scale = 0;
    hx_state state = site->described[result];
    hx_take_layout(&state, site->call->operands[like]);
    const char *fault = fault_in(&read, state.kind, &state.batch);
    if (fault)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: result %zu is like a %s, and %s", call, result,
                       hx_kind_name(state.kind), fault);
    HX_TRY(change(site->call, &read, &state));
    site->described[result] = state;
    return HX_OK;
}

hx_status hx_site_describe_output(hx_site *site, size_t result, size_t region, size_t output)
{
    const char *call = "site_describe_output";
    if (!hx_check_site(call, site, HX_DESCRIBING) ||
        !hx_check_index(call, "result", result, site->described ? site->results->count : 0) ||
        !hx_check_index(call, "region", region, site->call->def->region_count))
        return hx_failure();
    const hx_program *body = site->call->regions[region];
    if (!hx_check_index(call, "output", output, body->outputs.count))
        return hx_failure();
    const hx_state *type = hx_type_of(body, body->outputs.items[output]);
    hx_state *state = &site->described[result];
    if (hx_is_key(type->kind) || type->kind == HX_TABLE)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: output %zu is a %s, which no result can be", call,
                       output, hx_kind_name(type->kind));
    hx_take_layout(state, type);
    state->batch = type->batch;
    if (hx_is_tensor(type->kind) || body->changes_key_set)
        state->key_set = 0;
    return HX_OK;
}

static hx_status set_name(operation *own)
{
    const char *name = hx_keep_name(CALL, &own->addition, own->given.name, "_-.");
    if (!name)
        return hx_failure();
    const char *dot = strchr(name, '.');
    if (!dot || !dot[1] || hx_in_builtin_dialect(name))
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": \"%s\" must be dialect.operation, in a dialect of your own", name);
    own->def.name = name;
    return HX_OK;
}

static hx_status set_operands(operation *own)
{
    const hx_operation_definition *given = &own->given;
    if (!given->operands || given->operand_count < 1 || given->operand_count > HX_MAX_OPERAND_KINDS)
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": list 1 to %d operands; the last may repeat",
                       HX_MAX_OPERAND_KINDS);
    for (size_t i = 0; i < given->operand_count; i++) {
        if (given->operands[i] < HX_PLAINTEXT || given->operands[i] >= HX_SECRET_TENSOR)
            return hx_fail(HX_ERROR_ARGUMENT, CALL ": operand %zu cannot be of the kind %d", i + 1,
                           (int)given->operands[i]);
        own->def.operands[i] = HX_KIND(given->operands[i]);
    }
    if (given->table_optional && (given->variadic || given->operand_count == 1 ||
                                  given->operands[given->operand_count - 1] != HX_TABLE))
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": an optional table must come last, once, after another operand");
    if (given->region_count > (given->variadic || given->table_optional ? 0 : HX_MAX_REGIONS))
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": it may have %d regions, and only with a fixed number of operands",
                       HX_MAX_REGIONS);
    own->def.region_count = (unsigned)given->region_count;
    own->def.repeats = given->variadic;
    own->def.table_optional = given->table_optional;
    return HX_OK;
}

/* By another attribute, or by what a Program's text writes beside them. */
static bool is_taken(const hx_op_def *def, const char *name)
{
    static const char *const choices[] = {"implementation", "lowering", "ntt_algorithm",
                                          "ntt_width",      "callee",   NULL};
    for (size_t i = 0; i < hx_op_attribute_count(def); i++)
        if (strcmp(def->attributes[i].name, name) == 0)
            return true;
    return hx_value_for(choices, name, strlen(name)) >= 0;
}

static hx_status add_attributes(operation *own, const char *const *names, hx_attribute_type type)
{
    for (; names && *names; names++) {
        const char *name = hx_keep_name(CALL, &own->addition, *names, "_");
        size_t count = hx_op_attribute_count(&own->def);
        if (!name)
            return hx_failure();
        if (count == HX_MAX_ATTRIBUTES)
            return hx_fail(HX_ERROR_ARGUMENT, CALL ": list %d attributes at most",
                           HX_MAX_ATTRIBUTES);
        if (is_taken(&own->def, name))
            return hx_fail(HX_ERROR_ARGUMENT,
                           CALL ": the attribute %s is taken; choose another name", name);
        own->def.attributes[count] = (hx_attribute_def){.name = name, .type = type};
    }
    return HX_OK;
}

hx_status hx_extensions_add_operation(hx_extensions *extensions,
                                      const hx_operation_definition *definition)
{
    hx_operation_definition given;
    HX_AUTO operation *own =
        hx_addition_create(CALL, extensions, definition, &given, sizeof given, sizeof *own);
    if (!own || !hx_check_pointer(CALL, "the rule", given.rule))
        return hx_failure();
    if ((unsigned)given.effects > HX_RANDOM || given.result_count > MAX_RESULTS)
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": its effects must be unknown, pure or random, and its results %d at "
                            "most",
                       MAX_RESULTS);
    own->given = given;
    own->def = (hx_op_def){.summary = "",
                           .result_count = result_count,
                           .effects = given.effects,
                           .owner = own,
                           .dependency = given.reads ? dependency : NULL,
                           .infer = infer};
    HX_TRY(set_name(own));
    HX_TRY(set_operands(own));
    HX_TRY(add_attributes(own, given.integers, HX_INTEGER));
    HX_TRY(add_attributes(own, given.reals, HX_REAL));
    hx_extension entry = {HX_EXTENSION_OPERATION, "", own->def.name, &own->def, NULL};
    return hx_register(extensions, &own->addition, entry, given.context, given.release);
}
