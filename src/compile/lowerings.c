#include "compile/lowerings.h"

#include "base/text.h"
#include "ir/unknown.h"
#include "ops/ntt.h"
#include "ops/recipes.h"

#include <string.h>

static hx_status write_recipe(const void *coarse, hx_program *program, const hx_invocation *call,
                              const hx_id *operands, const hx_state *states, hx_id *results)
{
    hx_invocation graded = *call;
    graded.coarse = *(const bool *)coarse;
    call->def->recipe(program, &graded, operands, states, results);
    /* Polynomials keep the key set that they came from. */
    if (call->def == &hx_op_ckks_switch_key)
        results[0] = hx_apply(program, &hx_op_ckks_reinterpret_key_set,
                              (hx_id[]){results[0], operands[1]}, 2, NULL);
    return HX_OK;
}

const hx_lowering hx_recipe_lowering = {
    .name = "recipe", .write = write_recipe, .context = &(const bool){false}};

static const hx_lowering coarse_lowering = {
    .name = "coarse", .write = write_recipe, .context = &(const bool){true}};

static bool switches_keys(const hx_op_def *def)
{
    return def->recipe == hx_recipe_relinearize || def->recipe == hx_recipe_multiply_relinearize ||
           def->recipe == hx_recipe_switch_keys || def->recipe == hx_recipe_sum_rotations ||
           def->recipe == hx_recipe_sum_rotated_products;
}

const hx_lowering *hx_lowering_at(const hx_extensions *extensions, const hx_op_def *def,
                                  size_t index)
{
    if (def->recipe && index-- == 0)
        return &hx_recipe_lowering;
    if (switches_keys(def) && index-- == 0)
        return &coarse_lowering;
    for (size_t i = 0; i < extensions->entries.count; i++) {
        const hx_extension *entry = &extensions->entries.items[i];
        if (entry->kind == HX_EXTENSION_LOWERING && strcmp(entry->operation, def->name) == 0 &&
            index-- == 0)
            return entry->definition;
    }
    return NULL;
}

const hx_lowering *hx_find_lowering(const hx_extensions *extensions, const hx_op_def *def,
                                    const char *name)
{
    size_t count = 0;
    for (const hx_lowering *each; (each = hx_lowering_at(extensions, def, count)); count++)
        if (name ? strcmp(each->name, name) == 0 : each->is_default)
            return each;
    return !name && (def->recipe || count == 1) ? hx_lowering_at(extensions, def, 0) : NULL;
}

const hx_lowering *hx_resolve_lowering(const hx_extensions *extensions, const hx_op_def *def,
                                       const char *name)
{
    const hx_lowering *found = hx_find_lowering(extensions, def, name);
    if (found)
        return found;
    HX_AUTO hx_text *candidates = hx_text_create();
    size_t count = 0;
    for (const hx_lowering *each; (each = hx_lowering_at(extensions, def, count)); count++)
        hx_print(candidates, " %s", each->name);
    return hx_fail_null(HX_ERROR_ARGUMENT, "%s has no %s%s; candidates:%s", def->name,
                        name ? "lowering named " : "default lowering", name ? name : "",
                        count > 0 ? hx_text_so_far(candidates) : " none");
}

const char *hx_why_whole(const hx_program *program, const hx_op *op)
{
    if (op->implementation)
        return "it is assigned to an implementation";
    if (op->def->on_host)
        return "it runs on the host"; /* so that what it draws never reaches another device */
    for (size_t i = 0; i < op->operand_count; i++)
        if (hx_lacks_facts(hx_type_of(program, op->operands[i])))
            return "an operand has unknown facts";
    return NULL;
}

hx_status hx_add_lowered(hx_program *program, const hx_lowering *lowering, const hx_op *op,
                         hx_id *results)
{
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_op(program, op, &inferred));
    HX_TRY(lowering->write(lowering->context, program, &inferred.call, op->operands,
                           inferred.results, results));
    return hx_check_stand_ins(program, &inferred, results);
}

hx_program *hx_lower_apart(const hx_program *program, const hx_lowering *lowering, const hx_op *op)
{
    HX_AUTO hx_program *apart = hx_program_create(program->params);
    HX_LOCAL hx_id *operands = hx_allocate(op->operand_count, sizeof *operands);
    HX_LOCAL hx_id *results = hx_allocate(op->result_count, sizeof *results);
    if (!apart || !operands || !results)
        return NULL;
    for (size_t i = 0; i < op->operand_count; i++) {
        /* A lowering may save work where two operands are one value. */
        size_t first = 0;
        while (op->operands[first] != op->operands[i])
            first++;
        hx_id input = hx_add_input(apart, hx_type_of(program, op->operands[i]));
        if (input == HX_NONE)
            return NULL;
        operands[i] = first < i ? operands[first] : input;
    }
    hx_op moved = *op;
    moved.operands = operands;
    if (hx_add_lowered(apart, lowering, &moved, results) != HX_OK)
        return NULL;
    for (size_t i = 0; i < op->result_count; i++)
        if (hx_add_output(apart, results[i]) != HX_OK)
            return NULL;
    return hx_take(&apart);
}

static hx_status find_transform(const hx_extensions *extensions, const hx_program *program,
                                const hx_op *op, unsigned depth, bool *found)
{
    const hx_lowering *lowering = hx_find_lowering(extensions, op->def, op->lowering);
    *found = hx_is_transform(op->def);
    if (*found || !lowering || hx_why_whole(program, op) || depth == HX_MAX_LOWERING_DEPTH)
        return HX_OK;
    HX_AUTO hx_program *apart = hx_lower_apart(program, lowering, op);
    if (!apart)
        return hx_failure();
    for (size_t i = 0; !*found && i < apart->ops.count; i++)
        HX_TRY(find_transform(extensions, apart, &apart->ops.items[i], depth + 1, found));
    return HX_OK;
}

hx_status hx_lowers_to_transforms(const hx_extensions *extensions, const hx_program *program,
                                  const hx_op *op, bool *out)
{
    return find_transform(extensions, program, op, 0, out);
}
