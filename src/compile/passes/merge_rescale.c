/* Joins a relinearization to the rescale that alone reads it. The words stay the same, and one
 * lift and half of the last transforms are saved. */
#include "compile/uses.h"

/* NULL if there is none. */
static const char *obstacle(const hx_rewriter *rewriter, const hx_use *uses,
                            const hx_op *relinearize, const hx_op *rescale)
{
    const hx_use *between = &uses[relinearize->first_result];
    if (!hx_has_one_use(between))
        return "the relinearized value has another use";
    if (hx_is_assigned(rewriter, relinearize) || hx_is_assigned(rewriter, rescale) ||
        !hx_same_choices(relinearize, rescale))
        return "they are assigned, or their choices differ";
    if (between->unknowns != uses[rescale->first_result].unknowns)
        return "an operation of unknown effects is between them";
    return NULL;
}

/* The rescale that is to be joined to an operation, or NULL. */
static const hx_op *partner(const hx_rewriter *rewriter, const hx_use *uses, const hx_op *op)
{
    if (op->def != &hx_op_ckks_relinearize || uses[op->first_result].reads == 0)
        return NULL;
    const hx_op *reader = &rewriter->from->ops.items[uses[op->first_result].first_reader];
    if (reader->def != &hx_op_ckks_rescale)
        return NULL;
    hx_report *report = rewriter->context->report;
    const char *reason = obstacle(rewriter, uses, op, reader);
    if (reason)
        hx_decide(report, "kept", "relinearize and rescale: kept apart, as %s", reason);
    else
        hx_decide(report, "merged", "relinearize and rescale: merged");
    return reason ? NULL : reader;
}

static hx_status merge_rescale(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL hx_use *uses = hx_find_uses(program);
    if (!uses)
        return hx_failure();
    for (size_t i = 0; i < program->ops.count; i++) {
        hx_op op = program->ops.items[i];
        if (op.def == &hx_op_ckks_rescale && rewriter->ids[op.first_result] != HX_NONE)
            continue;
        const hx_op *rescale = partner(rewriter, uses, &op);
        if (rescale) {
            op.def = &hx_op_ckks_relinearize_rescale;
            op.first_result = rescale->first_result;
        }
        HX_TRY(hx_rewrite_copy(rewriter, &op));
    }
    return HX_OK;
}

const hx_pass_def hx_pass_merge_rescale = {
    .name = "merge-rescale",
    .summary = "Join a relinearization to the rescale that alone reads it.",
    .run = merge_rescale,
};
