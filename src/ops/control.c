/* The `control` dialect. A region's inputs match its operation's operands one for one, but for a
 * condition, and a fact that is unknown on either side is checked when it runs. */
#include "ir/unknown.h"
#include "ops/rules.h"

static const hx_state *input_type(const hx_program *region, size_t index)
{
    return hx_type_of(region, region->inputs.items[index]);
}

static const hx_state *output_type(const hx_program *region, size_t index)
{
    return hx_type_of(region, region->outputs.items[index]);
}

static hx_status require_host_scalar(const hx_invocation *call, const char *role)
{
    if (call->operand_count > 0 && hx_is_host_scalar(call->operands[0]))
        return HX_OK;
    return hx_refuse(call, HX_ERROR_STATE,
                     "operand 1, the %s, must be a host scalar: an int64 tensor of rank 0", role);
}

/* The operands from `first` on are the region's inputs. */
static hx_status require_inputs(const hx_invocation *call, const hx_program *region, size_t first)
{
    if (call->operand_count != first + region->inputs.count)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "its region needs %zu operands, not %zu",
                         first + region->inputs.count, call->operand_count);
    for (size_t i = first; i < call->operand_count; i++)
        if (!hx_state_fits(call->operands[i], input_type(region, i - first)))
            return hx_refuse(call, HX_ERROR_STATE, "operand %zu is %s, and its region takes %s",
                             i + 1, hx_state_text(call->operands[i]).chars,
                             hx_state_text(input_type(region, i - first)).chars);
    return HX_OK;
}

/* With no trips the results are the operands, so they have the types that the body takes. */
static hx_status infer_for(const hx_invocation *call, hx_state *results)
{
    const hx_program *body = call->regions[0];
    HX_TRY(require_host_scalar(call, "count"));
    HX_TRY(require_inputs(call, body, 0));
    HX_TRY(hx_require(call, body->outputs.count < body->inputs.count,
                      "a body that takes the index, and then each value that it gives"));
    for (size_t i = 0; i < body->outputs.count; i++) {
        results[i] = *input_type(body, i + 1);
        if (!hx_state_fits(output_type(body, i), &results[i]))
            return hx_refuse(call, HX_ERROR_STATE,
                             "carried value %zu enters the body as %s, and leaves it as %s; make "
                             "the facts that change unknown",
                             i + 1, hx_state_text(&results[i]).chars,
                             hx_state_text(output_type(body, i)).chars);
    }
    return HX_OK;
}

/* A result has the facts that both regions agree on. */
static hx_status infer_if(const hx_invocation *call, hx_state *results)
{
    const hx_program *const *regions = call->regions;
    HX_TRY(require_host_scalar(call, "condition"));
    HX_TRY(require_inputs(call, regions[0], 1));
    HX_TRY(require_inputs(call, regions[1], 1));
    if (regions[0]->outputs.count != regions[1]->outputs.count)
        return hx_refuse(call, HX_ERROR_STATE, "its regions give %zu and %zu values",
                         regions[0]->outputs.count, regions[1]->outputs.count);
    for (size_t i = 0; i < regions[0]->outputs.count; i++) {
        const hx_state *other = output_type(regions[1], i);
        results[i] = *output_type(regions[0], i);
        hx_meet(&results[i], other);
        if (!hx_state_fits(other, &results[i]) || !hx_can_be_type(&results[i]))
            return hx_refuse(
                call, HX_ERROR_STATE, "result %zu is %s from one region, and %s from the other",
                i + 1, hx_state_text(output_type(regions[0], i)).chars, hx_state_text(other).chars);
    }
    return HX_OK;
}

static hx_status infer_call(const hx_invocation *call, hx_state *results)
{
    const hx_program *function = call->regions[0];
    HX_TRY(hx_require(call, function->name != NULL, "a body with a name"));
    HX_TRY(require_inputs(call, function, 0));
    for (size_t i = 0; i < function->outputs.count; i++)
        results[i] = *output_type(function, i);
    return HX_OK;
}

static hx_status infer_transfer(const hx_invocation *call, hx_state *result)
{
    *result = *call->operands[0];
    return hx_require(call, call->attributes[0].word[0] != '\0', "the name of a device");
}

const hx_op_def hx_op_control_for = {
    .name = "control.for",
    .summary = "Run a body `count` times, on the index, the carried values and further operands.",
    .result_count = hx_one_for_each_output,
    .region_count = 1,
    .own_signature = true,
    .effects = HX_OF_REGIONS,
    .infer = infer_for,
};

const hx_op_def hx_op_control_if = {
    .name = "control.if",
    .summary = "Run the first region if a host scalar is not 0, and otherwise the second.",
    .result_count = hx_one_for_each_output,
    .region_count = 2,
    .own_signature = true,
    .effects = HX_OF_REGIONS,
    .infer = infer_if,
};

const hx_op_def hx_op_control_call = {
    .name = "control.call",
    .summary = "Run a named body, which other calls may share.",
    .result_count = hx_one_for_each_output,
    .region_count = 1,
    .own_signature = true,
    .effects = HX_OF_REGIONS,
    .infer = infer_call,
};

const hx_op_def hx_op_control_transfer = {
    .name = "control.transfer",
    .summary = "The same value on a named device.",
    .operands = {HX_ANY_PLAINTEXT | HX_A_CIPHERTEXT | HX_A_POLYNOMIAL | HX_A_TENSOR},
    .attributes = {{.name = "device", .type = HX_WORD, .per_call = true}},
    .effects = HX_TRANSFER,
    .dependency = hx_copies_all,
    .infer = infer_transfer,
};
