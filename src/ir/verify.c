/* Checks again, from its arrays alone, all that building a Program should have ensured. */
#include "ir/program.h"

#include <string.h>

#define refuse(...) hx_fail(HX_ERROR_STATE, __VA_ARGS__)

typedef struct verifier {
    const hx_program *program;
    bool *defined;
    hx_interner *verified; /* regions, which may be shared */
} verifier;

static hx_status define(verifier *v, hx_id id)
{
    if (id >= v->program->values.count || v->defined[id])
        return refuse("value %u is out of range, or defined twice", id);
    if (hx_type_of(v->program, id)->params != v->program->params->id)
        return refuse("value %u belongs to other parameters", id);
    v->defined[id] = true;
    return HX_OK;
}

static hx_status check_uses(const verifier *v, const char *what, const hx_id *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] >= v->program->values.count || !v->defined[ids[i]])
            return refuse("%s %zu is value %u, which is not defined before it", what, i + 1,
                          ids[i]);
    return HX_OK;
}

static hx_status check_results(verifier *v, const hx_op *op)
{
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_op(v->program, op, &inferred));
    if (inferred.result_count != op->result_count)
        return refuse("it has %u results, and its rule gives %zu", op->result_count,
                      inferred.result_count);
    for (hx_id i = 0; i < op->result_count; i++) {
        HX_TRY(define(v, op->first_result + i));
        const hx_state *type = hx_type_of(v->program, op->first_result + i);
        hx_state *right = &inferred.results[i];
        right->key_set = right->target_key_set = 0;
        if (memcmp((const char *)type, (const char *)right, sizeof *type) != 0)
            return refuse("result %u is %s, and its rule gives %s", i + 1,
                          hx_state_text(type).chars, hx_state_text(right).chars);
    }
    return HX_OK;
}

static hx_status verify(const hx_program *program, hx_interner *verified);

/* Nesting falls on the way in, so a cycle is refused too. */
static hx_status check_region(const verifier *v, const hx_program *region)
{
    if (region->nesting >= v->program->nesting || region->materials.count > 0 ||
        region->params->id != v->program->params->id)
        return refuse("a region has gained regions or materials since it was added, or has other "
                      "parameters");
    if (hx_interner_find(v->verified, &region, sizeof(hx_program *)) != HX_NONE)
        return HX_OK;
    HX_TRY(verify(region, v->verified));
    return hx_intern(v->verified, &region, sizeof(hx_program *)) == HX_NONE ? hx_failure() : HX_OK;
}

static hx_status check_op(verifier *v, const hx_op *op)
{
    HX_TRY(check_uses(v, "operand", op->operands, op->operand_count));
    for (size_t i = 0; i < HX_MAX_REGIONS && op->regions[i]; i++)
        HX_TRY(check_region(v, op->regions[i]));
    return check_results(v, op);
}

static hx_status verify(const hx_program *program, hx_interner *verified)
{
    HX_LOCAL bool *defined = hx_allocate(program->values.count, sizeof *defined);
    if (!defined)
        return hx_failure();
    verifier v = {.program = program, .defined = defined, .verified = verified};
    for (size_t i = 0; i < program->inputs.count; i++)
        HX_TRY(define(&v, program->inputs.items[i]));
    for (size_t i = 0; i < program->materials.count; i++)
        HX_TRY(define(&v, program->materials.items[i].id));
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        if (check_op(&v, op) != HX_OK)
            return hx_fail(hx_failure(), "operation %zu, %s: %s", i + 1, hx_op_name(op),
                           hx_error_message());
    }
    return check_uses(&v, "output", program->outputs.items, program->outputs.count);
}

hx_status hx_program_verify(const hx_program *program)
{
    if (!hx_check("program_verify", program, &hx_program_class))
        return hx_failure();
    HX_CLEANUP(hx_interner_clear) hx_interner verified = {0};
    if (verify(program, &verified) != HX_OK)
        return hx_fail(hx_failure(), "program_verify: %s", hx_error_message());
    return HX_OK;
}
