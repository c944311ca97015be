/* Programs and plans as JSON. */
#include "backend/linker.h"
#include "base/json.h"
#include "base/text.h"
#include "compile/export/resolve.h"
#include "compile/plan.h"
#include "ops/catalogue.h"

#include <heliox/export.h>

/* Takes over the value. Where either is NULL, frees both and leaves *object NULL. */
static void set(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) == 0)
        return;
    json_decref(*object);
    *object = NULL;
}

static json_t *prime_ids(hx_basis primes)
{
    json_t *ids = json_array();
    HX_FOR_EACH_PRIME (id, primes)
        hx_json_append(&ids, json_integer(id));
    return ids;
}

static json_t *describe_type(const hx_state *type)
{
    json_t *facts = json_pack("{s:i}", "kind", (int)type->kind);
    if (type->kind == HX_OPAQUE)
        return facts;
    if (!(type->unknown & HX_UNKNOWN_BATCH))
        set(&facts, "batch", hx_json_numbers(type->batch.shape, type->batch.rank));
    if (!hx_basis_is_empty(type->primes))
        set(&facts, "primes", prime_ids(type->primes));
    if (type->scale != 0)
        set(&facts, "scale", json_real(type->scale));
    const struct {
        const char *name;
        json_int_t value;
    } numbers[] = {
        {"depth", type->depth},     {"components", type->components},
        {"domain", type->domain},   {"form", type->form},
        {"log_gap", type->log_gap}, {"lazy", type->lazy},
        {"dtype", type->dtype},     {hx_is_tensor(type->kind) ? "varies" : "step", type->step}};
    for (size_t i = 0; i < HX_COUNT(numbers); i++)
        if (numbers[i].value != 0)
            set(&facts, numbers[i].name, json_integer(numbers[i].value));
    return facts;
}

hx_text *hx_program_describe(const hx_program *program)
{
    if (!hx_check("program_describe", program, &hx_program_class))
        return NULL;
    json_t *inputs = json_array(), *materials = json_array();
    for (size_t i = 0; i < program->inputs.count; i++)
        hx_json_append(&inputs, describe_type(hx_type_of(program, program->inputs.items[i])));
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_material *material = &program->materials.items[i];
        json_t *entry = describe_type(hx_type_of(program, material->id));
        set(&entry, "bound", json_boolean(material->value != NULL));
        hx_json_append(&materials, entry);
    }
    json_t *root = json_object();
    set(&root, "inputs", inputs);
    set(&root, "materials", materials);
    return hx_json_as_text(root);
}

typedef struct survey {
    hx_linker linker;
    hx_interner seen; /* regions, by address */
    json_t *steps;
} survey;

static void clear_survey(survey *s)
{
    hx_linker_clear(&s->linker);
    hx_interner_clear(&s->seen);
    json_decref(s->steps);
}

static size_t fused_in(const hx_op *op)
{
    return op->regions[0] && hx_is_fusion(op->def) ? op->regions[0]->ops.count : 0;
}

static size_t transforms_in(const hx_op *op)
{
    size_t count = hx_op_in_dialect(op->def, "ntt");
    for (size_t i = 0; i < fused_in(op); i++)
        count += transforms_in(&op->regions[0]->ops.items[i]);
    return count;
}

static hx_status describe_steps(survey *s, const hx_routine *routine, int nesting)
{
    const hx_program *program = routine->program;
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        const char *implementation = hx_implementation_of(routine->backend, program, op);
        if (!implementation)
            return hx_failure();
        bool controls = hx_op_in_dialect(op->def, "control") && op->regions[0];
        size_t kernels =
            routine->steps[i] && !controls ? hx_prepared_kernels(routine->steps[i]) : 0;
        hx_json_append(&s->steps,
                       json_pack("{s:s, s:s, s:I, s:I, s:I, s:i}", "operation", op->def->name,
                                 "implementation", implementation, "kernels", (json_int_t)kernels,
                                 "fused", (json_int_t)fused_in(op), "transforms",
                                 (json_int_t)transforms_in(op), "nesting", nesting));
        for (size_t k = 0; controls && k < op->def->region_count; k++) {
            size_t described = s->seen.entries.count;
            uint32_t number = hx_intern(&s->seen, &op->regions[k], sizeof(hx_program *));
            HX_AUTO hx_routine *region = hx_link_routine(&s->linker, op->regions[k]);
            if (number == HX_NONE || !region)
                return hx_failure();
            if (number == described)
                HX_TRY(describe_steps(s, region, nesting + 1));
        }
    }
    return HX_OK;
}

hx_text *hx_plan_describe(const hx_plan *plan)
{
    if (!hx_check("plan_describe", plan, &hx_plan_class))
        return NULL;
    HX_CLEANUP(clear_survey)
    survey s = {.linker.backend = plan->routine->backend, .steps = json_array()};
    if (describe_steps(&s, plan->routine, 0) != HX_OK)
        return NULL;
    return hx_json_as_text(json_incref(s.steps));
}
