/* The rules of a semantic loop, and of what is left of one that has been written out. */
#include "ops/semantic_rules.h"

#include <inttypes.h>
#include <math.h>

/* A loop may start from a constant, where its body takes a secret. */
static bool can_hold(const hx_state *type, const hx_state *value)
{
    return hx_batch_equal(&type->batch, &value->batch) && hx_has_rows(type) == hx_has_rows(value) &&
           (hx_is_secret(type) || !hx_is_secret(value)) &&
           (hx_per_sample(type) || !hx_per_sample(value));
}

static hx_status check_gain(const hx_invocation *call)
{
    double gain = call->attributes[HX_SEM_GAIN].real;
    return isfinite(gain) && gain >= 0
               ? HX_OK
               : hx_refuse(call, HX_ERROR_ARGUMENT,
                           "the gain is %g; give a positive one, or 0 to promise none", gain);
}

static hx_status require_holds(const hx_invocation *call, const char *role, size_t index,
                               const hx_state *value)
{
    const hx_program *body = call->regions[0];
    const hx_state *type = hx_type_of(body, body->inputs.items[index]);
    const hx_state *both[] = {type, value};
    for (size_t i = 0; i < 2; i++)
        if (!hx_is_tensor(both[i]->kind) || both[i]->dtype != HX_FLOAT64 || both[i]->unknown)
            return hx_refuse(call, HX_ERROR_STATE,
                             "%s %zu is %s, and must be a tensor of float64 of a known shape", role,
                             index + 1, hx_state_text(both[i]).chars);
    return can_hold(type, value)
               ? HX_OK
               : hx_refuse(call, HX_ERROR_STATE,
                           "%s %zu is %s, and the body takes %s; keep its shape from trip to trip",
                           role, index + 1, hx_state_text(value).chars, hx_state_text(type).chars);
}

hx_status hx_infer_loop(const hx_invocation *call, hx_state *results)
{
    const hx_program *body = call->regions[0];
    int64_t trips = call->attributes[HX_SEM_TRIPS].integer;
    if (trips < 0)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "there are %" PRId64 " trips; give 0 or more",
                         trips);
    HX_TRY(check_gain(call));
    if (call->operand_count != body->inputs.count)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "its body takes %zu operands, not %zu",
                         body->inputs.count, call->operand_count);
    HX_TRY(hx_require(call, body->outputs.count > 0 && body->outputs.count <= body->inputs.count,
                      "a body that gives one value or more, and takes each that it gives"));
    for (size_t i = 0; i < call->operand_count; i++)
        HX_TRY(require_holds(call, "operand", i, call->operands[i]));
    for (size_t i = 0; i < body->outputs.count; i++) {
        HX_TRY(
            require_holds(call, "the body's result", i, hx_type_of(body, body->outputs.items[i])));
        results[i] = *hx_type_of(body, body->inputs.items[i]);
    }
    return HX_OK;
}

hx_status hx_infer_carry(const hx_invocation *call, hx_state *result)
{
    HX_TRY(check_gain(call));
    int64_t loop = call->attributes[HX_SEM_LOOP].integer;
    HX_TRY(hx_require(call, loop >= 0 && loop <= INT32_MAX, "a loop's number from 0 to 2^31 - 1"));
    return hx_semantic_operands(call, result);
}
