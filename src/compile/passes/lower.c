/* Replaces operations by their lowerings, and those by theirs. */
#include "compile/lowerings.h"
#include "compile/options.h"
#include "compile/rewriter.h"
#include "ops/ntt.h"

#include <stdio.h>
#include <string.h>

typedef struct lowerer {
    hx_rewriter *top;
    const hx_extensions *extensions;
    hx_report *report;
    const char *preferred; /* for the operations that have it; or NULL */
    const char *only;      /* operations and dialects, joined by "+"; or NULL */
    bool once, selected;
} lowerer;

/* ---- Options ---- */

static bool is_named(const hx_op_def *def, const char *name, size_t length)
{
    return strncmp(def->name, name, length) == 0 &&
           (!def->name[length] || def->name[length] == '.');
}

static const char *next_name(const char *name)
{
    const char *plus = strchr(name, '+');
    return plus ? plus + 1 : NULL;
}

static bool is_included(const lowerer *l, const hx_op_def *def)
{
    for (const char *name = l->only; name; name = next_name(name))
        if (is_named(def, name, strcspn(name, "+")))
            return true;
    return !l->only;
}

static hx_status check_only(const lowerer *l)
{
    for (const char *name = l->only; name; name = next_name(name)) {
        size_t length = strcspn(name, "+");
        const hx_op_def *def;
        for (size_t i = 0; (def = hx_operation_at(l->extensions, i)); i++)
            if (is_named(def, name, length))
                break;
        if (!def)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "there is no operation or dialect \"%.*s\"; write, say, "
                           "only=ckks.rotate+rns",
                           (int)length, name);
    }
    return HX_OK;
}

static hx_status check_preferred(const lowerer *l)
{
    HX_AUTO hx_text *candidates = hx_text_create();
    HX_CLEANUP(hx_interner_clear) hx_interner seen = {0};
    const hx_op_def *def;
    for (size_t i = 0; (def = hx_operation_at(l->extensions, i)); i++) {
        const hx_lowering *each;
        for (size_t k = 0; is_included(l, def) && (each = hx_lowering_at(l->extensions, def, k));
             k++) {
            size_t bytes = strlen(each->name) + 1;
            if (strcmp(each->name, l->preferred) == 0)
                return HX_OK;
            if (hx_interner_find(&seen, each->name, bytes) == HX_NONE)
                hx_print(candidates, " %s", each->name);
            if (hx_intern(&seen, each->name, bytes) == HX_NONE)
                return hx_failure();
        }
    }
    return hx_fail(HX_ERROR_ARGUMENT, "%s has no lowering named %s; candidates:%s",
                   l->only ? l->only : "the engine", l->preferred,
                   *hx_text_so_far(candidates) ? hx_text_so_far(candidates) : " none");
}

/* ---- Copying what a lowering wrote ---- */

/* A name that the lowering chose means the Program's material of that name. One that capture
 * invented means nothing, and may be taken. */
static hx_id adopt(const lowerer *l, const hx_program *apart, const hx_material *material)
{
    const hx_program *from = l->top->from;
    const char *name = material->name;
    char fresh[64];
    if (strncmp(name, "constant.", strlen("constant.")) == 0) {
        size_t suffix = l->top->to->materials.count;
        do
            (void)snprintf(fresh, sizeof fresh, "lowered.%zu", suffix++);
        while (hx_find_material(from, fresh) != HX_NONE ||
               hx_find_material(l->top->to, fresh) != HX_NONE);
        name = fresh;
    }
    uint32_t number = hx_find_material(from, name);
    if (number != HX_NONE && hx_rewritten(l->top, from->materials.items[number].id) == HX_NONE)
        return HX_NONE;
    return hx_add_material(l->top->to, name, hx_type_of(apart, material->id), material->value);
}

static hx_status hand_down(const lowerer *l, const hx_op *outer, const hx_program *apart, hx_op *op)
{
    bool takes_them = hx_is_transform(op->def);
    if (!takes_them)
        HX_TRY(hx_lowers_to_transforms(l->extensions, apart, op, &takes_them));
    if (takes_them && !op->ntt_algorithm)
        op->ntt_algorithm = outer->ntt_algorithm;
    if (takes_them && !op->ntt_width)
        op->ntt_width = outer->ntt_width;
    return HX_OK;
}

static hx_status lower_op(const lowerer *l, hx_rewriter *rewriter, const hx_op *op, unsigned depth);

/* `outer` has its operands' new ids. */
static hx_status lower_each(const lowerer *l, hx_rewriter *inner, const hx_op *outer,
                            unsigned depth)
{
    const hx_program *apart = inner->from;
    for (size_t i = 0; i < outer->operand_count; i++)
        inner->ids[apart->inputs.items[i]] = outer->operands[i];
    for (size_t i = 0; i < apart->materials.count; i++) {
        const hx_material *material = &apart->materials.items[i];
        inner->ids[material->id] = adopt(l, apart, material);
        if (inner->ids[material->id] == HX_NONE)
            return hx_failure();
    }
    for (size_t i = 0; i < apart->ops.count; i++) {
        hx_op op = apart->ops.items[i];
        if (hx_constrains_ntt(outer))
            HX_TRY(hand_down(l, outer, apart, &op));
        HX_TRY(l->once ? hx_rewrite_copy(inner, &op) : lower_op(l, inner, &op, depth + 1));
    }
    return HX_OK;
}

static hx_status lower_apart(const lowerer *l, const hx_lowering *lowering, const hx_op *op,
                             unsigned depth, hx_id *results)
{
    HX_AUTO hx_program *apart = hx_lower_apart(l->top->to, lowering, op);
    if (!apart)
        return hx_failure();
    HX_LOCAL hx_id *ids = hx_allocate(apart->values.count, sizeof *ids);
    HX_LOCAL const hx_material **adopted = hx_allocate(apart->values.count, sizeof(hx_material *));
    if (!ids || !adopted)
        return hx_failure();
    hx_rewriter inner = {.from = apart, .to = l->top->to, .ids = ids, .materials = adopted};
    hx_status status = lower_each(l, &inner, op, depth);
    hx_free(inner.operands.items);
    for (size_t i = 0; i < op->result_count; i++)
        results[i] = ids[apart->outputs.items[i]];
    return status;
}

/* ---- Choosing ---- */

static const char *obstacle(const lowerer *l, const hx_program *program, const hx_op *op)
{
    if (!is_included(l, op->def))
        return "it is not among those asked for";
    if (hx_is_transform(op->def) && hx_constrains_ntt(op))
        return "it has NTT constraints";
    /* select-execution has not seen what a lowering writes, and would have kept this whole. */
    if (l->selected && !op->lowering && !hx_constrains_ntt(op) &&
        hx_extensions_default(l->extensions, op->def->name))
        return "the engine's extensions assign it";
    return hx_why_whole(program, op);
}

static hx_status lower_op(const lowerer *l, hx_rewriter *rewriter, const hx_op *op, unsigned depth)
{
    if (!op->lowering &&
        ((l->selected && depth == 0) || !hx_lowering_at(l->extensions, op->def, 0)))
        return hx_rewrite_copy(rewriter, op);
    const char *reason = obstacle(l, rewriter->from, op);
    if (reason) {
        hx_decide(l->report, "kept", "%s stays whole: %s", op->def->name, reason);
        return hx_rewrite_copy(rewriter, op);
    }
    const char *name = op->lowering;
    if (!name && l->preferred && hx_find_lowering(l->extensions, op->def, l->preferred))
        name = l->preferred;
    const hx_lowering *lowering = hx_resolve_lowering(l->extensions, op->def, name);
    if (!lowering)
        return hx_failure();
    if (depth == HX_MAX_LOWERING_DEPTH)
        return hx_fail(HX_ERROR_STATE,
                       "%s still lowers after %d rounds; its lowerings form a cycle", op->def->name,
                       HX_MAX_LOWERING_DEPTH);
    hx_decide(l->report, "lowered", "%s is lowered by %s", op->def->name, lowering->name);

    hx_op renamed;
    HX_TRY(hx_rewrite_operands(rewriter, op, &renamed));
    hx_id *results = &rewriter->ids[op->first_result];
    bool is_final = lowering == &hx_recipe_lowering && l->extensions->entries.count == 0 &&
                    !hx_constrains_ntt(op);
    return is_final ? hx_add_lowered(rewriter->to, lowering, &renamed, results)
                    : lower_apart(l, lowering, &renamed, depth, results);
}

static hx_status lower(hx_rewriter *rewriter)
{
    const hx_pass_context *context = rewriter->context;
    lowerer l = {.top = rewriter,
                 .extensions = context->engine->extensions,
                 .report = context->report,
                 .preferred = hx_option(context, "lowering"),
                 .only = hx_option(context, "only")};
    HX_TRY(hx_flag_option(context, "once", &l.once));
    HX_TRY(hx_flag_option(context, "selected", &l.selected));
    HX_TRY(check_only(&l));
    if (l.preferred)
        HX_TRY(check_preferred(&l));
    for (size_t i = 0; i < rewriter->from->ops.count; i++)
        HX_TRY(lower_op(&l, rewriter, &rewriter->from->ops.items[i], 0));
    return HX_OK;
}

const hx_pass_def hx_pass_lower = {
    .name = "lower",
    .summary = "Replace composite operations by RNS and NTT ones.",
    .options = {"lowering", "only", "once", "selected"},
    .run = lower,
};
