#include "group/labels.h"

#include <inttypes.h>
#include <string.h>

static bool is_allowed(const hx_collective *c, hx_kind kind)
{
    return (unsigned)kind <= HX_RAISING_KEY && c->kinds >> kind & 1;
}

hx_status hx_check_parcel(const hx_collective *c, const hx_parcel *parcel)
{
    const hx_value *value = parcel->value;
    const char *kind = hx_kind_name(value->state.kind);
    if (!value->tensor)
        return hx_fail(HX_ERROR_STATE,
                       "%s: a Program cannot hold this collective, whose results differ from rank "
                       "to rank; use hx_dist_all_gather or hx_dist_all_reduce",
                       c->call);
    if (value->state.kind == HX_SECRET_KEY || value->tensor->buffer->secrecy == HX_SECRET)
        return hx_fail(HX_ERROR_SECURITY,
                       "%s: the %s is a secret, or was computed from one, and never leaves its "
                       "process",
                       c->call, kind);
    if (!is_allowed(c, value->state.kind))
        return hx_fail(HX_ERROR_STATE, "%s: it does not take a %s", c->call, kind);
    if (value->state.params != c->params->id)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the %s belongs to other parameters (%016" PRIx64 ", not %016" PRIx64
                       "); use the engine that made it",
                       c->call, kind, value->state.params, c->params->id);
    return HX_OK;
}

/* What a file's reader makes sure of as it parses, and hx_state_flaw takes for granted. */
static bool is_well_formed(const hx_collective *c, const hx_state *state)
{
    if (!is_allowed(c, state->kind) || state->params != c->params->id || state->unknown ||
        state->dtype || state->lazy > 1 || state->batch.rank > HX_MAX_BATCH_RANK ||
        state->components > 2 * HX_MAX_DIGITS ||
        (state->domain != HX_NTT_DOMAIN && state->domain != HX_COEFFICIENT_DOMAIN) ||
        (state->form != HX_MONTGOMERY_FORM && state->form != HX_STANDARD_FORM))
        return false;
    for (unsigned id = 0; id < HX_MAX_PRIMES; id++) {
        bool has_digit = hx_switches_keys(state->kind) && hx_basis_has(state->primes, id);
        if (state->digit_of[id] > (has_digit ? hx_key_digit_count(state) : 0))
            return false;
    }
    hx_batch trimmed = hx_batch_of(state->batch.shape, state->batch.rank);
    return memcmp(&trimmed, &state->batch, sizeof trimmed) == 0;
}

static hx_status check_label(const hx_collective *c, const hx_parcel_label *label)
{
    bool has_address = label->to < c->group->size || label->to >= HX_TO_NOBODY;
    const char *flaw = has_address && is_well_formed(c, &label->state)
                           ? hx_state_flaw(c->params, &label->state)
                           : "its description is damaged";
    return flaw ? hx_fail(HX_ERROR_FORMAT, "%s: what rank %u offers is not valid: %s", c->call,
                          label->from, flaw)
                : HX_OK;
}

static hx_status check_alike(const hx_collective *c, const hx_parcel_label *first,
                             const hx_parcel_label *other)
{
    const hx_state *a = &first->state, *b = &other->state;
    bool same_state = memcmp(a, b, HX_LAYOUT_BYTES) == 0 &&
                      (a->scale == b->scale || hx_scales_equal(a->scale, b->scale));
    if (c->likeness >= HX_ONE_STATE && !same_state)
        return hx_fail(HX_ERROR_STATE,
                       "%s: rank %u has %s, and rank %u has %s; bring them to one state", c->call,
                       first->from, hx_state_text(a).chars, other->from, hx_state_text(b).chars);
    if (c->likeness >= HX_ONE_SHAPE && !hx_batch_equal(&a->batch, &b->batch))
        return hx_fail(
            HX_ERROR_STATE,
            "%s: rank %u has the batch shape %s, and rank %u has %s; give them one shape", c->call,
            first->from, hx_batch_text(&a->batch).chars, other->from,
            hx_batch_text(&b->batch).chars);
    return HX_OK;
}

hx_status hx_check_labels(const hx_collective *c, const hx_parcel_label *labels, size_t count)
{
    const hx_parcel_label *keyed = NULL;
    for (const hx_parcel_label *label = labels; label < labels + count; label++) {
        HX_TRY(check_label(c, label));
        HX_TRY(check_alike(c, labels, label));
        uint64_t key_set = label->state.key_set;
        if (key_set && keyed && key_set != keyed->state.key_set)
            return hx_fail(HX_ERROR_STATE,
                           "%s: rank %u has the key set %016" PRIx64 ", and rank %u has %016" PRIx64
                           "; all must come from one secret key",
                           c->call, keyed->from, keyed->state.key_set, label->from, key_set);
        keyed = keyed || !key_set ? keyed : label;
    }
    return HX_OK;
}
