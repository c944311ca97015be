/* Joins the rotations of one ciphertext into one operation, which lifts its digits once and gives
 * the same words. A group stands at its first member, or as much later as its keys require, and
 * always before its first use. Costs are not estimated. */
#include "compile/uses.h"

/* A rotation's place in its group. The first member speaks for the group. */
typedef struct member {
    const hx_op *op;
    struct member *next;

    struct member *last;
    uint32_t place;     /* the group comes before the operation of this index */
    uint32_t first_use; /* of any of its results */
    struct member *next_due;
} member;

typedef struct hoister {
    hx_rewriter *rewriter;
    const hx_use *uses;
    member *members; /* by operation; zero for one that is copied as it is */
    member **open;   /* by value: the latest group that rotates it */
    member **due;    /* by operation: the groups that come before it */
} hoister;

static bool stops_grouping(const hx_op *op)
{
    bool is_control_flow = op->regions[0] && !hx_is_fusion(op->def);
    return hx_op_effects(op) != HX_PURE || is_control_flow || op->implementation;
}

static member alone(const hoister *h, const hx_op *op)
{
    member own = {.op = op, .first_use = UINT32_MAX};
    for (hx_id r = 0; r < op->result_count; r++) {
        own.place = HX_MAX(own.place, h->uses[op->operands[1 + r]].ready);
        own.first_use = HX_MIN(own.first_use, h->uses[op->first_result + r].first_reader);
    }
    return own;
}

/* Why a rotation cannot join a group; NULL if it can. No group reaches back past `start`. */
static const char *obstacle(const member *group, const member *rotation, const member *start)
{
    if (group < start)
        return "an effect, control flow or an assignment is between them";
    if (!hx_same_choices(group->op, rotation->op))
        return "their choices differ";
    return rotation->place > group->first_use ? "its key comes after the other's first use" : NULL;
}

static void join_or_open(const hoister *h, uint32_t index, const member *start)
{
    const hx_op *op = &h->rewriter->from->ops.items[index];
    hx_report *report = h->rewriter->context->report;
    member *rotation = &h->members[index];
    member *group = h->open[op->operands[0]];
    *rotation = alone(h, op);
    const char *reason = group ? obstacle(group, rotation, start) : NULL;
    if (reason)
        hx_decide(report, "kept", "ckks.rotate: kept from an earlier one, as %s", reason);
    if (!group || reason) {
        rotation->place = index;
        rotation->last = h->open[op->operands[0]] = rotation;
        return;
    }
    hx_count(report, "groups", group->last == group);
    hx_decide(report, "hoisted", "ckks.rotate: joined to an earlier one");
    group->place = HX_MAX(group->place, rotation->place);
    group->first_use = HX_MIN(group->first_use, rotation->first_use);
    group->last->next = rotation;
    group->last = rotation;
}

static void form_groups(const hoister *h)
{
    const hx_program *program = h->rewriter->from;
    const member *start = h->members;
    for (uint32_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        if (stops_grouping(op))
            start = &h->members[i];
        else if (op->def == &hx_op_ckks_rotate && op->result_count > 0)
            join_or_open(h, i, start);
    }
    /* Groups of one place keep their order, as the later may rotate a result of the earlier. */
    for (size_t i = program->ops.count; i-- > 0;) {
        member *group = &h->members[i];
        if (group->last) {
            group->next_due = h->due[group->place];
            h->due[group->place] = group;
        }
    }
}

static hx_status add_group(hx_rewriter *rewriter, const member *group)
{
    hx_op joined = *group->op;
    joined.operand_count = 1;
    for (const member *m = group; m; m = m->next)
        joined.operand_count += m->op->result_count;
    HX_LOCAL hx_id *operands = hx_allocate(joined.operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    size_t count = 0;
    operands[count++] = group->op->operands[0];
    for (const member *m = group; m; m = m->next)
        for (hx_id r = 0; r < m->op->result_count; r++)
            operands[count++] = m->op->operands[1 + r];
    joined.operands = operands;
    HX_TRY(hx_rewrite_operands(rewriter, &joined, &joined));
    hx_id next = hx_add_op(rewriter->to, &joined);
    if (next == HX_NONE)
        return hx_failure();
    for (const member *m = group; m; m = m->next)
        for (hx_id r = 0; r < m->op->result_count; r++)
            rewriter->ids[m->op->first_result + r] = next++;
    return HX_OK;
}

static hx_status hoist_rotations(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL hx_use *uses = hx_find_uses(program);
    HX_LOCAL member *members = hx_allocate(program->ops.count, sizeof *members);
    HX_LOCAL member **open = hx_allocate(program->values.count, sizeof(member *));
    HX_LOCAL member **due = hx_allocate(program->ops.count, sizeof(member *));
    if (!uses || !members || !open || !due)
        return hx_failure();
    form_groups(&(hoister){rewriter, uses, members, open, due});
    for (size_t i = 0; i < program->ops.count; i++) {
        for (const member *group = due[i]; group; group = group->next_due)
            HX_TRY(add_group(rewriter, group));
        if (!members[i].op)
            HX_TRY(hx_rewrite_copy(rewriter, &program->ops.items[i]));
    }
    return HX_OK;
}

const hx_pass_def hx_pass_hoist_rotations = {
    .name = "hoist-rotations",
    .summary = "Join the rotations of one ciphertext, so that its digits are lifted once.",
    .run = hoist_rotations,
};
