/* Turns a tree of additions over rotations that nothing else reads into one ckks.sum_rotations,
 * and adds the tree's other terms to that. One division by P takes the place of one for each
 * rotation. That rounds differently, so the default pipeline leaves this pass out. */
#include "compile/uses.h"

#include <stdlib.h>

typedef struct term {
    hx_id id;
    hx_id source, key; /* of a rotation that shares the division; else HX_NONE */
    bool is_sum;       /* its operands are terms too */
} term;

typedef struct sharer {
    hx_rewriter *rewriter;
    const hx_use *uses;
    bool *seen, *kept, *is_root; /* by value */
    HX_ARRAY(term) tree;         /* the latest; its root is first */
    size_t rotations;            /* in it */
    hx_ids operands;
} sharer;

static bool is_open(const sharer *s, const hx_op *op)
{
    return !hx_is_assigned(s->rewriter, op) && !hx_constrains_ntt(op);
}

static bool is_sum(const sharer *s, const hx_op *op)
{
    return (op->def == &hx_op_ckks_add || op->def == &hx_op_ckks_sum) && is_open(s, op);
}

static const hx_op *definer(const sharer *s, hx_id id)
{
    return &s->rewriter->from->ops.items[s->uses[id].ready - 1];
}

/* Equal scales keep the root's state whatever the order of the terms. */
static bool can_absorb(const sharer *s, hx_id root, hx_id id)
{
    const hx_use *use = &s->uses[id];
    const hx_state *type = hx_type_of(s->rewriter->from, id);
    return use->ready > 0 && hx_has_one_use(use) && use->unknowns == s->uses[root].unknowns &&
           !type->unknown && type->scale == hx_type_of(s->rewriter->from, root)->scale;
}

/* `special` is the P that the tree's rotations share; empty before the first. */
static term classify(sharer *s, hx_id id, hx_basis *special)
{
    term found = {id, HX_NONE, HX_NONE, false};
    if (!can_absorb(s, s->tree.items[0].id, id))
        return found;
    const hx_op *op = definer(s, id);
    found.is_sum = is_sum(s, op);
    if (op->def != &hx_op_ckks_rotate || !is_open(s, op))
        return found;
    hx_id key = op->operands[1 + id - op->first_result];
    hx_basis own = hx_key_special(hx_type_of(s->rewriter->from, key));
    if (s->rotations > 0 && !hx_basis_equal(own, *special))
        return found;
    *special = own;
    s->rotations++;
    return (term){id, op->operands[0], key, false};
}

static hx_status collect_tree(sharer *s, hx_id root)
{
    hx_basis special = HX_NO_PRIMES;
    s->tree.count = s->rotations = 0;
    if (!hx_append(&s->tree, ((term){root, HX_NONE, HX_NONE, true})))
        return hx_failure();
    for (size_t i = 0; i < s->tree.count; i++) {
        if (!s->tree.items[i].is_sum)
            continue;
        const hx_op *sum = definer(s, s->tree.items[i].id);
        for (size_t k = 0; k < sum->operand_count; k++) {
            term next = classify(s, sum->operands[k], &special);
            if (!hx_append(&s->tree, next))
                return hx_failure();
        }
    }
    return HX_OK;
}

/* From the last operation back, so that each tree is met at its root. */
static hx_status choose_trees(sharer *s)
{
    const hx_program *program = s->rewriter->from;
    for (size_t i = program->ops.count; i-- > 0;) {
        const hx_op *op = &program->ops.items[i];
        if (!is_sum(s, op) || s->seen[op->first_result])
            continue;
        HX_TRY(collect_tree(s, op->first_result));
        s->is_root[op->first_result] = s->rotations > 1;
        for (size_t t = 1; t < s->tree.count; t++) {
            const term *part = &s->tree.items[t];
            s->seen[part->id] |= part->is_sum;
            if (s->rotations > 1 && (part->is_sum || part->source != HX_NONE))
                s->kept[part->id] = false;
        }
    }
    return HX_OK;
}

/* Rotations come first, and those of one ciphertext together, to share its lifted digits. */
static int by_source(const void *left, const void *right)
{
    const term *a = left;
    const term *b = right;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static hx_status add_operand(sharer *s, hx_id id)
{
    hx_id renamed = hx_rewritten(s->rewriter, id);
    return hx_append(&s->operands, renamed) ? HX_OK : hx_failure();
}

static hx_status apply(sharer *s, const hx_op_def *def, hx_id root)
{
    s->rewriter->ids[root] =
        hx_apply(s->rewriter->to, def, s->operands.items, s->operands.count, NULL);
    s->operands.count = 0;
    return s->rewriter->ids[root] == HX_NONE ? hx_failure() : HX_OK;
}

static hx_status add_tree(sharer *s, hx_id root)
{
    HX_TRY(collect_tree(s, root));
    const term *terms = s->tree.items;
    qsort(s->tree.items, s->tree.count, sizeof *terms, by_source);
    hx_report *report = s->rewriter->context->report;
    hx_decide(report, "sums", "a sum of %zu rotations: one division", s->rotations);
    hx_count(report, "rotations", s->rotations);

    s->operands.count = 0;
    for (size_t t = 0; t < s->rotations; t++) {
        if (t == 0 || terms[t].source != terms[t - 1].source)
            HX_TRY(add_operand(s, terms[t].source));
        HX_TRY(add_operand(s, terms[t].key));
    }
    HX_TRY(apply(s, &hx_op_ckks_sum_rotations, root));
    HX_TRY(add_operand(s, root));
    for (size_t t = s->rotations; t < s->tree.count; t++)
        if (!terms[t].is_sum)
            HX_TRY(add_operand(s, terms[t].id));
    return s->operands.count > 1 ? apply(s, &hx_op_ckks_sum, root) : HX_OK;
}

static hx_status rewrite_trees(sharer *s)
{
    const hx_program *program = s->rewriter->from;
    for (size_t id = 0; id < program->values.count; id++)
        s->kept[id] = true;
    HX_TRY(choose_trees(s));
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        if (op->def == &hx_op_ckks_rotate)
            HX_TRY(hx_rewrite_rotation(s->rewriter, op, s->kept));
        else if (is_sum(s, op) && s->is_root[op->first_result])
            HX_TRY(add_tree(s, op->first_result));
        else if (!is_sum(s, op) || s->kept[op->first_result])
            HX_TRY(hx_rewrite_copy(s->rewriter, op));
    }
    return HX_OK;
}

static hx_status share_division(hx_rewriter *rewriter)
{
    size_t count = rewriter->from->values.count;
    HX_LOCAL hx_use *uses = hx_find_uses(rewriter->from);
    HX_LOCAL bool *seen = hx_allocate(count, sizeof *seen);
    HX_LOCAL bool *kept = hx_allocate(count, sizeof *kept);
    HX_LOCAL bool *is_root = hx_allocate(count, sizeof *is_root);
    if (!uses || !seen || !kept || !is_root)
        return hx_failure();
    sharer s = {.rewriter = rewriter, .uses = uses, .seen = seen, .kept = kept, .is_root = is_root};
    hx_status status = rewrite_trees(&s);
    hx_free(s.tree.items);
    hx_free(s.operands.items);
    return status;
}

const hx_pass_def hx_pass_share_division = {
    .name = "share-division",
    .summary = "Divide once for a sum of rotations. This changes the rounding.",
    .run = share_division,
};
