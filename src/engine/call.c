/* Calling any operation by its name. */
#include "engine/circuit.h"
#include "engine/engine.h"
#include "ir/syntax.h"
#include "values/keys.h"

#include <heliox/extend.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool sets_only(const hx_setting *setting, hx_attribute_type type)
{
    return (setting->integer == 0 || type == HX_INTEGER || type == HX_IDENTITY) &&
           (setting->real == 0 || type == HX_REAL) &&
           (setting->word != NULL) == (type == HX_WORD) &&
           (setting->prime_count == 0 || type == HX_PRIMES);
}

static hx_status read_setting(const hx_params *params, const char *call,
                              const hx_attribute_def *def, const hx_setting *setting,
                              hx_attribute *out)
{
    static const char *const fields[] = {[HX_INTEGER] = "integer",
                                         [HX_REAL] = "real",
                                         [HX_PRIMES] = "prime_ids",
                                         [HX_IDENTITY] = "integer",
                                         [HX_WORD] = "word"};
    if (hx_lies_elsewhere(def->type))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: use its own call in heliox/semantic.h", call);
    if (!sets_only(setting, def->type))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: give the attribute %s in the field `%s` alone", call,
                       def->name, fields[def->type]);
    if (def->names && !hx_word_for(def->names, setting->integer))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the attribute %s cannot be %" PRId64, call,
                       def->name, setting->integer);
    if (!isfinite(setting->real))
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the attribute %s must be finite", call, def->name);
    if (setting->word && strlen(setting->word) >= sizeof out->word)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the attribute %s may have %zu bytes, and no more",
                       call, def->name, sizeof out->word - 1);
    if (setting->prime_count > 0)
        return hx_basis_from_ids(call, params, def->name, setting->prime_ids, setting->prime_count,
                                 &out->primes);
    *out = setting->word          ? hx_word(setting->word)
           : def->type == HX_REAL ? hx_real(setting->real)
                                  : hx_integer(setting->integer);
    return HX_OK;
}

static hx_status read_settings(const hx_params *params, const hx_op_def *def,
                               const hx_call_options *options, hx_attribute *attributes)
{
    bool given[HX_MAX_ATTRIBUTES] = {false};
    for (size_t i = 0; i < options->attribute_count; i++) {
        if (!hx_check_pointer(def->name, "the list of attributes", options->attributes))
            return hx_failure();
        const hx_setting *setting = &options->attributes[i];
        size_t index = hx_find_attribute(def->name, def, setting->name, 0);
        if (index == HX_NONE)
            return hx_failure();
        if (given[index])
            return hx_fail(HX_ERROR_ARGUMENT, "%s: %s is given twice; keep one", def->name,
                           setting->name);
        given[index] = true;
        HX_TRY(
            read_setting(params, def->name, &def->attributes[index], setting, &attributes[index]));
    }
    for (size_t i = 0; i < hx_op_attribute_count(def); i++)
        if (!given[i])
            return hx_fail(HX_ERROR_ARGUMENT, "%s needs the attribute %s", def->name,
                           def->attributes[i].name);
    return HX_OK;
}

static bool check_operands(const char *call, const void *const *operands, size_t count)
{
    bool valid = count == 0 || hx_check_pointer(call, "the list of operands", operands);
    for (size_t i = 0; valid && i < count; i++) {
        const hx_object *operand = operands[i];
        valid =
            (operand && operand->type == &hx_key_class) || hx_check(call, operand, &hx_value_class);
    }
    return valid;
}

static hx_values *call_with_regions(hx_engine *engine, const hx_op *op,
                                    const hx_value *const *operands, const hx_call_options *options)
{
    const char *call = op->def->name;
    if (!op->def->owner || options->region_count != op->def->region_count)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: hx_call takes %u regions for it, not %zu", call,
                            op->def->owner ? op->def->region_count : 0, options->region_count);
    /* The state rule cannot tell these from what the regions import. */
    if (op->operand_count != hx_listed_operands(op->def))
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: takes %zu operands, not %zu", call,
                            hx_listed_operands(op->def), op->operand_count);
    HX_AUTO const hx_keys *keys = options->keys ? NULL : hx_keys_empty();
    hx_callback regions[HX_MAX_REGIONS];
    for (size_t i = 0; i < options->region_count; i++) {
        if (!hx_check_pointer(call, "the list of regions", options->regions) ||
            !hx_check_pointer(call, "a region's circuit", options->regions[i]))
            return NULL;
        regions[i] = (hx_callback){call, engine, keys ? keys : options->keys, options->regions[i],
                                   options->context};
        if (!hx_check(call, regions[i].keys, &hx_keys_class))
            return NULL;
    }
    return hx_dispatch_with_regions(op, operands, regions);
}

hx_values *hx_call(hx_engine *engine, const char *operation, const void *const *operands,
                   size_t count, const hx_call_options *options)
{
    const char *call = "call";
    if (!hx_check(call, engine, &hx_engine_class) || !check_operands(call, operands, count))
        return NULL;
    const hx_op_def *def = hx_require_operation(call, engine->extensions, operation);
    hx_call_options read;
    hx_attribute attributes[HX_MAX_ATTRIBUTES] = {0};
    if (!def || hx_read_options(call, options, &read, sizeof read) != HX_OK ||
        read_settings(engine->params, def, &read, attributes) != HX_OK)
        return NULL;
    hx_op op = {.def = def,
                .operand_count = count,
                .attributes = attributes,
                .implementation = read.implementation};
    const hx_value *const *values = (const hx_value *const *)operands;
    return read.region_count > 0 ? call_with_regions(engine, &op, values, &read)
                                 : hx_dispatch(engine, &op, values);
}
