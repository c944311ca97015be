/* Replaces each operation by its recipe. Those of the host stay whole, so that what they draw
 * never reaches another device; so do a change of key set, which polynomials cannot express, and
 * those assigned to an implementation. */
#include "compile/rewriter.h"

static hx_status lower(hx_rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->from->ops.count; i++) {
        const hx_op *op = &rewriter->from->ops.items[i];
        if (!op->def->recipe || op->def->on_host || op->def->changes_key_set ||
            op->implementation) {
            HX_TRY(hx_rewrite_copy(rewriter, op));
            continue;
        }
        hx_op renamed;
        HX_TRY(hx_rewrite_operands(rewriter, op, &renamed));
        HX_TRY(hx_add_recipe(rewriter->to, &renamed, &rewriter->ids[op->first_result]));
    }
    return HX_OK;
}

const hx_pass_def hx_pass_lower = {
    .name = "lower",
    .summary = "Replace composite operations by RNS and NTT ones.",
    .run = lower,
};
