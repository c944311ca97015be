/* Writes the caller's choice of implementation on every operation of a name. Whether that one
 * exists, and can run the operation, is for linking to find. */
#include "compile/options.h"
#include "compile/rewriter.h"

#include <string.h>

static hx_status check_operations(const hx_pass_context *context)
{
    for (size_t i = 0; i < context->call->option_count; i++) {
        const char *key = context->call->options[i].key;
        if (strcmp(key, "overwrite") != 0 && !hx_find_operation(context->engine->extensions, key))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "there is no operation \"%s\"; give a full name, as in "
                           "ckks.add=lift-fused",
                           key);
    }
    return HX_OK;
}

static void choose(hx_report *report, hx_op *op, const char *wanted, bool overwrite)
{
    if (op->implementation && (!overwrite || strcmp(op->implementation, wanted) == 0)) {
        hx_decide(report, "kept", "%s keeps %s", op->def->name, op->implementation);
        return;
    }
    hx_decide(report, op->implementation ? "overwritten" : "assigned", "%s goes to %s",
              op->def->name, wanted);
    op->implementation = wanted;
}

static hx_status assign(hx_rewriter *rewriter)
{
    const hx_pass_context *context = rewriter->context;
    bool overwrite = false;
    HX_TRY(hx_flag_option(context, "overwrite", &overwrite));
    HX_TRY(check_operations(context));
    for (size_t i = 0; i < rewriter->from->ops.count; i++) {
        hx_op op = rewriter->from->ops.items[i];
        const char *wanted = hx_option(context, op.def->name);
        if (wanted)
            choose(context->report, &op, wanted, overwrite);
        HX_TRY(hx_rewrite_copy(rewriter, &op));
    }
    return HX_OK;
}

const hx_pass_def hx_pass_assign = {
    .name = "assign",
    .summary = "Assign implementations to operations by name.",
    .options = {"overwrite"},
    .any_options = true,
    .run = assign,
};
