/* Computes once what is written twice: the same pure operation on the same operands, with the same
 * attributes, regions and choices, and so the same result states. Values that are returned
 * separately keep their own storage. No identity is applied, so a transform and its inverse stay.
 */
#include "compile/uses.h"

#include <string.h>

/* Compared as bytes, with the operands after it. */
typedef struct signature {
    const hx_op_def *def;
    const hx_program *regions[HX_MAX_REGIONS];
    const char *implementation, *lowering, *ntt_algorithm;
    uint32_t ntt_width, unknowns;
    hx_attribute attributes[HX_MAX_ATTRIBUTES];
    hx_id operands[];
} signature;

typedef struct reuser {
    hx_rewriter *rewriter;
    hx_use *uses; /* a value counts as returned once it stands for one that is */
    hx_interner signatures;
    const hx_op **originals; /* in step with those */
} reuser;

/* The first operation like this one, which may be itself; NULL on failure. */
static const hx_op *original_of(reuser *r, const hx_op *op)
{
    size_t bytes = sizeof(signature) + op->operand_count * sizeof(hx_id);
    HX_LOCAL signature *key = hx_allocate(1, bytes);
    if (!key)
        return NULL;
    key->def = op->def;
    memcpy(key->regions, op->regions, sizeof key->regions);
    key->implementation = op->implementation;
    key->lowering = op->lowering;
    key->ntt_algorithm = op->ntt_algorithm;
    key->ntt_width = op->ntt_width;
    key->unknowns = r->uses[op->first_result].unknowns;
    memcpy(key->attributes, op->attributes, hx_op_attribute_count(op->def) * sizeof(hx_attribute));
    for (size_t k = 0; k < op->operand_count; k++) {
        key->operands[k] = hx_rewritten(r->rewriter, op->operands[k]);
        if (key->operands[k] == HX_NONE)
            return NULL;
    }
    uint32_t number = hx_intern(&r->signatures, key, bytes);
    if (number == HX_NONE)
        return NULL;
    if (!r->originals[number])
        r->originals[number] = op;
    return r->originals[number];
}

static bool returned_separately(const reuser *r, const hx_op *a, const hx_op *b)
{
    for (hx_id i = 0; i < a->result_count; i++)
        if (r->uses[a->first_result + i].returned && r->uses[b->first_result + i].returned)
            return true;
    return false;
}

static hx_status reuse_or_copy(reuser *r, const hx_op *op)
{
    hx_rewriter *rewriter = r->rewriter;
    bool can_share = hx_op_effects(op) == HX_PURE && op->result_count > 0;
    const hx_op *original = can_share ? original_of(r, op) : op;
    if (!original)
        return hx_failure();
    if (original == op)
        return hx_rewrite_copy(rewriter, op);
    if (returned_separately(r, original, op)) {
        hx_decide(rewriter->context->report, "kept", "%s: repeated, as both are returned",
                  op->def->name);
        return hx_rewrite_copy(rewriter, op);
    }
    hx_decide(rewriter->context->report, "reused", "%s: reused", op->def->name);
    for (hx_id i = 0; i < op->result_count; i++) {
        rewriter->ids[op->first_result + i] = rewriter->ids[original->first_result + i];
        r->uses[original->first_result + i].returned |= r->uses[op->first_result + i].returned;
    }
    return HX_OK;
}

static hx_status reuse_intermediates(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL hx_use *uses = hx_find_uses(program);
    HX_LOCAL const hx_op **originals = hx_allocate(program->ops.count, sizeof(hx_op *));
    if (!uses || !originals)
        return hx_failure();
    reuser r = {.rewriter = rewriter, .uses = uses, .originals = originals};
    hx_status status = HX_OK;
    for (size_t i = 0; status == HX_OK && i < program->ops.count; i++)
        status = reuse_or_copy(&r, &program->ops.items[i]);
    hx_interner_clear(&r.signatures);
    return status;
}

const hx_pass_def hx_pass_reuse_intermediates = {
    .name = "reuse-intermediates",
    .summary = "Compute once each pure operation that is repeated on the same operands.",
    .run = reuse_intermediates,
};
