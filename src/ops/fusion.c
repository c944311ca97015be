/* The `fusion` dialect. */
#include "ir/unknown.h"
#include "ops/ntt.h"
#include "ops/rules.h"

#include <string.h>

#define LIST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"

size_t hx_one_for_each_output(const hx_invocation *call)
{
    return call->regions[0] ? call->regions[0]->outputs.count : 0;
}

static hx_status require_pure_body(const hx_invocation *call)
{
    const hx_program *body = call->regions[0];
    HX_TRY(hx_require(call, call->operand_count == body->inputs.count && body->outputs.count > 0,
                      "one operand for each input of its body, and a result"));
    return hx_require(call, body->effects == HX_PURE, "a body without effects");
}

static hx_status infer_region(const hx_invocation *call, hx_state *results)
{
    const hx_program *body = call->regions[0];
    HX_TRY(require_pure_body(call));
    HX_TRY(hx_require(call, !body->constrains_ntt || hx_is_ntt_fused(call->implementation),
                      "a body without NTT constraints or tables, or else " HX_NTT_FUSED));
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *type = hx_type_of(body, body->inputs.items[i]);
        if (type->unknown || !hx_state_fits(call->operands[i], type) ||
            (type->scale != 0 && call->operands[i]->scale == 0))
            return hx_refuse(call, HX_ERROR_STATE,
                             "operand %zu is not known to be in the state that its body expects",
                             i + 1);
    }
    for (size_t i = 0; i < body->outputs.count; i++) {
        const hx_state *type = hx_type_of(body, body->outputs.items[i]);
        HX_TRY(hx_require(call, !hx_lacks_scale(type), "results whose scales are known"));
        hx_take_layout(&results[i], type);
        if (!hx_batch_equal(&type->batch, &results[i].batch))
            return hx_refuse(call, HX_ERROR_STATE, "result %zu has the batch shape %s, not %s",
                             i + 1, hx_batch_text(&type->batch).chars,
                             hx_batch_text(&results[i].batch).chars);
    }
    return HX_OK;
}

/* As for a function, a fact that is unknown on either side is checked when it runs. */
static hx_status infer_deferred(const hx_invocation *call, hx_state *results)
{
    const hx_program *body = call->regions[0];
    const char *list = call->attributes[0].string;
    HX_TRY(require_pure_body(call));
    HX_TRY(hx_require(call, list[strspn(list, LIST_CHARACTERS)] == '\0',
                      "names of implementations, joined by \"+\""));
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *type = hx_type_of(body, body->inputs.items[i]);
        if (!hx_state_fits(call->operands[i], type))
            return hx_refuse(call, HX_ERROR_STATE, "operand %zu is %s, and its body takes %s",
                             i + 1, hx_state_text(call->operands[i]).chars,
                             hx_state_text(type).chars);
    }
    for (size_t i = 0; i < body->outputs.count; i++)
        results[i] = *hx_type_of(body, body->outputs.items[i]);
    return HX_OK;
}

const hx_op_def hx_op_fusion_deferred = {
    .name = "fusion.deferred",
    .summary = "Pure operations with unknown facts, lowered and fused once a run shows those.",
    .attributes = {{.name = "implementations", .type = HX_STRING}},
    .result_count = hx_one_for_each_output,
    .region_count = 1,
    .own_signature = true,
    .effects = HX_PURE,
    .dependency = hx_through_region,
    .infer = infer_deferred,
};

const hx_op_def hx_op_fusion_region = {
    .name = "fusion.region",
    .summary = "Pure operations of one batch shape, planned and run as a whole.",
    .operands = {HX_KIND(HX_OPAQUE) - HX_KIND(HX_PLAINTEXT) /* all the kinds before it */},
    .repeats = 1,
    .result_count = hx_one_for_each_output,
    .region_count = 1,
    .effects = HX_PURE,
    .dependency = hx_through_region,
    .infer = infer_region,
};
