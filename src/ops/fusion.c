/* The `fusion` dialect. */
#include "ops/rules.h"

#include <string.h>

static hx_status infer_region(const hx_invocation *call, hx_state *results)
{
    const hx_program *body = call->body;
    for (size_t i = 0; i < call->operand_count; i++)
        if (memcmp(call->operands[i], hx_type_of(body, body->inputs.items[i]), HX_LAYOUT_BYTES) !=
            0)
            return hx_refuse(call, HX_ERROR_STATE,
                             "operand %zu is not laid out as its body expects", i + 1);
    for (size_t i = 0; i < body->outputs.count; i++) {
        const hx_state *type = hx_type_of(body, body->outputs.items[i]);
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
    .effects = HX_PURE,
    .infer = infer_region,
};
