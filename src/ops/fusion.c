/* The `fusion` dialect. */
#include "ir/unknown.h"
#include "ops/rules.h"

size_t hx_one_for_each_output(const hx_invocation *call)
{
    return call->regions[0] ? call->regions[0]->outputs.count : 0;
}

static hx_status infer_region(const hx_invocation *call, hx_state *results)
{
    const hx_program *body = call->regions[0];
    HX_TRY(hx_require(call, call->operand_count == body->inputs.count && body->outputs.count > 0,
                      "one operand for each input of its body, and a result"));
    HX_TRY(hx_require(call, body->effects == HX_PURE, "a body without effects"));
    HX_TRY(hx_require(call, !body->constrains_ntt, "a body without NTT constraints or tables"));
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
