#include "ir/unknown.h"

#include "base/memory.h"

#include <string.h>

static hx_status infer_declared(const hx_invocation *call, hx_state *results)
{
    for (size_t i = 0; i < call->unknown->result_count; i++)
        results[i] = *call->unknown->results[i];
    return HX_OK;
}

static size_t declared_count(const hx_invocation *call)
{
    return call->unknown->result_count;
}

const hx_op_def hx_op_unknown = {
    .name = "heliox.unknown",
    .summary = "An operation without a definition, kept as it was read.",
    .result_count = declared_count,
    .own_signature = true,
    .infer = infer_declared,
};

void hx_forget(hx_state *state, unsigned facts)
{
    state->unknown |= facts;
    if (state->unknown & HX_UNKNOWN_DEPTH) {
        state->depth = 0;
        state->primes = HX_NO_PRIMES;
    }
    if (state->unknown & HX_UNKNOWN_DOMAIN)
        state->domain = 0;
    if (state->unknown & HX_UNKNOWN_FORM)
        state->form = 0;
    if (state->unknown & HX_UNKNOWN_COMPONENTS)
        state->components = 0;
    if (state->unknown & HX_UNKNOWN_BATCH)
        state->batch = (hx_batch){0};
}

bool hx_can_be_type(const hx_state *type)
{
    unsigned allowed = HX_UNKNOWN_BATCH;
    if (hx_is_key(type->kind) || type->kind == HX_OPAQUE)
        allowed = 0;
    else if (!hx_is_tensor(type->kind))
        allowed |= HX_UNKNOWN_DOMAIN | HX_UNKNOWN_FORM |
                   (type->kind == HX_POLYNOMIAL ? 0 : HX_UNKNOWN_DEPTH) |
                   (type->kind == HX_CIPHERTEXT ? HX_UNKNOWN_COMPONENTS : 0);
    return (type->unknown & ~allowed) == 0;
}

bool hx_lacks_scale(const hx_state *type)
{
    return type->scale == 0 && (type->kind == HX_CIPHERTEXT || type->kind == HX_PLAINTEXT ||
                                type->kind == HX_COMPRESSED_PLAINTEXT);
}

void hx_meet(hx_state *common, const hx_state *other)
{
    bool same_depth =
        common->depth == other->depth && hx_basis_equal(common->primes, other->primes);
    hx_forget(common, other->unknown | (same_depth ? 0 : HX_UNKNOWN_DEPTH) |
                          (common->domain == other->domain ? 0 : HX_UNKNOWN_DOMAIN) |
                          (common->form == other->form ? 0 : HX_UNKNOWN_FORM) |
                          (common->components == other->components ? 0 : HX_UNKNOWN_COMPONENTS) |
                          (hx_batch_equal(&common->batch, &other->batch) ? 0 : HX_UNKNOWN_BATCH));
    if (common->scale != other->scale)
        common->scale = 0;
}

bool hx_state_fits(const hx_state *state, const hx_state *type)
{
    hx_state a = *state;
    hx_state b = *type;
    hx_forget(&a, b.unknown);
    hx_forget(&b, a.unknown);
    return memcmp(&a, &b, HX_LAYOUT_BYTES) == 0 && hx_batch_equal(&a.batch, &b.batch) &&
           (a.scale == 0 || b.scale == 0 || hx_scales_equal(a.scale, b.scale));
}

/* Way w has depth w / 8, and its low bits choose the domain, form and components. */
#define WAYS_PER_DEPTH 8

static void fill_in(hx_state *state, const hx_params *params, unsigned way)
{
    if (state->unknown & HX_UNKNOWN_DEPTH) {
        state->depth = way / WAYS_PER_DEPTH;
        state->primes = params->levels[state->depth].primes;
    }
    if (state->unknown & HX_UNKNOWN_DOMAIN)
        state->domain = way & 1 ? HX_COEFFICIENT_DOMAIN : HX_NTT_DOMAIN;
    if (state->unknown & HX_UNKNOWN_FORM)
        state->form = way & 2 ? HX_STANDARD_FORM : HX_MONTGOMERY_FORM;
    if (state->unknown & HX_UNKNOWN_COMPONENTS)
        state->components = way & 4 ? 3 : 2;
    if (state->unknown & HX_UNKNOWN_BATCH && hx_is_tensor(state->kind))
        state->batch = (hx_batch){.rank = 1, .shape = {1}};
    state->unknown = 0;
}

/* Whether a way differs from an earlier one only in facts that no operand lacks. */
static bool repeats_a_way(unsigned way, unsigned unknown)
{
    return (way >= WAYS_PER_DEPTH && !(unknown & HX_UNKNOWN_DEPTH)) ||
           (way & 1 && !(unknown & HX_UNKNOWN_DOMAIN)) ||
           (way & 2 && !(unknown & HX_UNKNOWN_FORM)) ||
           (way & 4 && !(unknown & HX_UNKNOWN_COMPONENTS));
}

hx_status hx_infer_with_unknowns(const hx_invocation *call, hx_state *results)
{
    size_t result_count = hx_result_count(call);
    HX_LOCAL hx_state *filled = hx_allocate(call->operand_count, sizeof *filled);
    HX_LOCAL const hx_state **operands = hx_allocate(call->operand_count, sizeof(hx_state *));
    HX_LOCAL hx_state *tried = hx_allocate(result_count, sizeof *tried);
    if (!filled || !operands || !tried)
        return hx_failure();
    unsigned unknown = 0;
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *operand = call->operands[i];
        if (operand->kind == HX_POLYNOMIAL && operand->unknown & HX_UNKNOWN_DEPTH)
            return hx_refuse(call, HX_ERROR_STATE, "the primes of operand %zu must be known",
                             i + 1);
        unknown |= operand->unknown;
        operands[i] = &filled[i];
    }
    hx_invocation attempt = *call;
    attempt.operands = operands;

    hx_saved_error before = hx_error_save();
    hx_saved_error refusal = {.code = HX_OK};
    bool passed = false;
    for (unsigned way = 0; way < (call->params->depth + 1) * WAYS_PER_DEPTH; way++) {
        if (repeats_a_way(way, unknown))
            continue;
        for (size_t i = 0; i < call->operand_count; i++) {
            filled[i] = *call->operands[i];
            fill_in(&filled[i], call->params, way);
        }
        if (hx_result_count(&attempt) != result_count)
            return hx_refuse(call, HX_ERROR_STATE, "%s", "its operands' depths must be known");
        hx_status status = hx_infer(&attempt, tried);
        if (status == HX_ERROR_MEMORY || status == HX_ERROR_CANCELLED)
            return status; /* the rule did not finish, so this way may yet be valid */
        if (status != HX_OK) {
            refusal = refusal.code == HX_OK ? hx_error_save() : refusal;
            continue;
        }
        for (size_t i = 0; i < result_count; i++) {
            results[i] = passed ? results[i] : tried[i];
            hx_meet(&results[i], &tried[i]);
            hx_forget(&results[i], unknown & HX_UNKNOWN_BATCH);
        }
        passed = true;
    }
    hx_error_restore(passed ? &before : &refusal);
    return passed ? HX_OK : hx_failure();
}
