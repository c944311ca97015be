#include "ir/operation.h"

#include "base/interner.h"
#include "base/text.h"
#include "ir/unknown.h"

#include <inttypes.h>
#include <string.h>

hx_attribute hx_primes(hx_basis primes)
{
    return (hx_attribute){.primes = primes};
}

hx_attribute hx_integer(int64_t integer)
{
    hx_attribute attribute = hx_primes(HX_NO_PRIMES);
    memcpy(&attribute, &integer, sizeof integer);
    return attribute;
}

hx_attribute hx_real(double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return hx_integer(bits);
}

hx_attribute hx_identity(uint64_t identity)
{
    return hx_integer((int64_t)identity);
}

hx_attribute hx_word(const char *word)
{
    hx_attribute attribute = hx_primes(HX_NO_PRIMES);
    memcpy(attribute.word, word, strnlen(word, sizeof attribute.word - 1));
    return attribute;
}

hx_attribute hx_borrowed(const void *data, size_t bytes)
{
    hx_attribute attribute = hx_primes(HX_NO_PRIMES);
    attribute.data = data;
    attribute.bytes = bytes;
    return attribute;
}

hx_attribute hx_dense_attribute(const hx_dense *dense)
{
    return hx_borrowed(dense, sizeof *dense + hx_batch_size(&dense->shape) * sizeof(double));
}

hx_dense *hx_dense_create(const hx_batch *shape, const double *numbers)
{
    size_t bytes = hx_batch_size(shape) * sizeof(double);
    hx_dense *dense = hx_allocate(1, sizeof *dense + bytes);
    if (dense)
        dense->shape = *shape;
    if (dense && numbers)
        memcpy(dense->numbers, numbers, bytes);
    return dense;
}

const char *hx_op_short_name(const hx_op_def *def)
{
    return strchr(def->name, '.') + 1;
}

bool hx_op_in_dialect(const hx_op_def *def, const char *dialect)
{
    size_t length = strlen(dialect);
    return strncmp(def->name, dialect, length) == 0 && def->name[length] == '.';
}

size_t hx_op_attribute_count(const hx_op_def *def)
{
    size_t count = 0;
    while (count < HX_MAX_ATTRIBUTES && def->attributes[count].name)
        count++;
    return count;
}

size_t hx_find_attribute(const char *call, const hx_op_def *def, const char *name,
                         hx_attribute_type type)
{
    if (!hx_check_pointer(call, "the attribute's name", name))
        return HX_NONE;
    for (size_t i = 0; i < hx_op_attribute_count(def); i++)
        if (strcmp(def->attributes[i].name, name) == 0 &&
            (!type || def->attributes[i].type == type))
            return i;
    HX_AUTO hx_text *known = hx_text_create();
    for (size_t i = 0; i < hx_op_attribute_count(def); i++)
        hx_print(known, " %s", def->attributes[i].name);
    hx_set_error(HX_ERROR_ARGUMENT, "%s: %s has no attribute \"%.64s\"%s; it has:%s", call,
                 def->name, name, type ? " of this type" : "",
                 def->attributes[0].name ? hx_text_so_far(known) : " none");
    return HX_NONE;
}

size_t hx_listed_operands(const hx_op_def *def)
{
    size_t count = 0;
    while (count < HX_MAX_OPERAND_KINDS && def->operands[count])
        count++;
    return count;
}

size_t hx_table_count(const hx_op_def *def, size_t operand_count)
{
    size_t listed = hx_listed_operands(def);
    return def->table_optional && operand_count >= listed ? operand_count + 1 - listed : 0;
}

/* Those that the signature speaks of, without the ones that an added operation's regions import. */
static size_t own_operands(const hx_invocation *call)
{
    const hx_op_def *def = call->def;
    return def->owner && def->region_count > 0
               ? HX_MIN(call->operand_count, hx_listed_operands(def))
               : call->operand_count;
}

size_t hx_result_count(const hx_invocation *call)
{
    return call->def->result_count ? call->def->result_count(call) : 1;
}

static hx_status refuse_kind(const hx_invocation *call, size_t index, unsigned kinds)
{
    HX_AUTO hx_text *wanted = hx_text_create();
    for (unsigned rest = kinds; rest != 0; rest &= rest - 1)
        hx_print(wanted, "%s%s", rest == kinds ? "" : " or a ",
                 hx_kind_name((hx_kind)__builtin_ctz(rest)));
    return hx_refuse(call, HX_ERROR_STATE, "operand %zu is a %s, and must be a %s", index + 1,
                     hx_kind_name(call->operands[index]->kind), hx_text_so_far(wanted));
}

static hx_status check_signature(const hx_invocation *call)
{
    const hx_op_def *def = call->def;
    size_t listed = hx_listed_operands(def);
    /* An operation with no results only checks its operands, so its group may be absent. */
    size_t repeats = def->table_optional ? 1 : def->repeats;
    size_t fixed = listed - repeats;
    size_t count = own_operands(call);
    bool fits = repeats == 0 ? count == listed
                : count >= listed
                    ? (count - fixed) % repeats == 0
                    : count == fixed && (def->table_optional || hx_result_count(call) == 0);
    if (!fits)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "takes %zu%s operands, not %zu",
                         def->table_optional ? fixed : listed, repeats ? " or more" : "", count);
    for (size_t i = 0, next = 0; i < count; i++) {
        unsigned kinds = def->operands[next];
        next = next + 1 < listed ? next + 1 : fixed;
        if (!(kinds & HX_KIND(call->operands[i]->kind)))
            return refuse_kind(call, i, kinds);
    }
    return HX_OK;
}

static hx_status inherit(const hx_invocation *call, size_t index, hx_state *result)
{
    const hx_state *operand = call->operands[index];
    if (operand->params && operand->params != result->params)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operand %zu, a %s, belongs to other parameters (%016" PRIx64
                         ", not %016" PRIx64 "); use the engine that made it",
                         index + 1, hx_kind_name(operand->kind), operand->params, result->params);
    if (operand->key_set && result->key_set && operand->key_set != result->key_set &&
        (!call->def->changes_key_set || operand->kind != HX_SECRET_KEY))
        return hx_refuse(call, HX_ERROR_STATE,
                         "operand %zu, a %s, belongs to another key set (%016" PRIx64
                         ", not %016" PRIx64 "); all must come from one secret key",
                         index + 1, hx_kind_name(operand->kind), operand->key_set, result->key_set);
    if (!result->key_set)
        result->key_set = operand->key_set;
    if (!hx_batch_broadcast(&result->batch, &operand->batch))
        return hx_refuse(call, HX_ERROR_STATE,
                         "batch shapes %s and %s do not broadcast; each axis must match or be 1",
                         hx_batch_text(&result->batch).chars, hx_batch_text(&operand->batch).chars);
    return HX_OK;
}

hx_status hx_infer(const hx_invocation *call, hx_state *results)
{
    const hx_op_def *def = call->def;
    for (size_t i = 0; !call->unknown && i < HX_MAX_REGIONS; i++)
        if ((call->regions[i] != NULL) != (i < def->region_count))
            return hx_refuse(call, HX_ERROR_ARGUMENT, "takes %u regions", def->region_count);
    if (call->params == &hx_no_params && !def->without_params && !call->unknown)
        return hx_fail(HX_ERROR_STATE,
                       "%s needs parameters, and a semantic Program has none; use the operations "
                       "of the semantic dialect",
                       def->name);
    hx_state shared = {.params = call->params->id};
    if (!def->own_signature) {
        HX_TRY(check_signature(call));
        for (size_t i = 0; i < call->operand_count; i++)
            if (call->operands[i]->unknown)
                return hx_infer_with_unknowns(call, results);
        for (size_t i = 0, count = own_operands(call); i < count; i++)
            HX_TRY(inherit(call, i, &shared));
    }
    size_t count = hx_result_count(call);
    for (size_t i = 0; i < count; i++)
        results[i] = shared;
    HX_TRY(call->def->infer(call, results));
    for (size_t i = 0; i < count; i++)
        if (results[i].kind == HX_PLAINTEXT || results[i].kind == HX_COMPRESSED_PLAINTEXT)
            results[i].key_set = 0;
    return HX_OK;
}
