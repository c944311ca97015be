#include "compile/plan.h"

#include "backend/linker.h"
#include "base/clock.h"
#include "compile/pass.h"

static void destroy_plan(void *object)
{
    hx_plan *plan = object;
    hx_release(plan->terms);
    hx_release(plan->routine);
    hx_release(plan->program);
}

const hx_class hx_plan_class = {.name = "hx_plan", .destroy = destroy_plan};

static hx_status note_gaps(hx_linker *linker, const hx_program *program)
{
    if (program->outputs.count == 0) {
        hx_set_error(HX_ERROR_STATE, "it has no outputs; name one with hx_program_output");
        HX_TRY(hx_note_problem(linker));
    }
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_material *material = &program->materials.items[i];
        if (material->value || hx_is_evaluation_key(hx_type_of(program, material->id)->kind))
            continue;
        hx_set_error(HX_ERROR_STATE, "the material \"%s\" is unbound; see hx_program_bind",
                     material->name);
        HX_TRY(hx_note_problem(linker));
    }
    return HX_OK;
}

/* Whatever problems the linker notes, this thread's error stays as it was. */
static hx_plan *link_anyway(hx_linker *linker, const hx_program *program)
{
    double start = hx_seconds();
    hx_saved_error before = hx_error_save();
    HX_AUTO hx_plan *plan = hx_object_create(&hx_plan_class, sizeof *plan);
    if (!plan)
        return NULL;
    linker->late_compiler = hx_compile_late;
    plan->program = hx_program_clone(program);
    plan->routine = plan->program ? hx_link_routine(linker, plan->program) : NULL;
    if (!plan->routine || note_gaps(linker, program) != HX_OK)
        return NULL;
    hx_error_restore(&before);
    plan->seconds = hx_seconds() - start;
    return hx_take(&plan);
}

hx_plan *hx_link(hx_engine *engine, const hx_program *program)
{
    if (!hx_check_program("link", engine, program))
        return NULL;
    HX_CLEANUP(hx_linker_clear) hx_linker linker = {.backend = engine->backend};
    HX_AUTO hx_plan *plan = link_anyway(&linker, program);
    return plan && hx_refuse_problems(&linker) == HX_OK ? hx_take(&plan) : NULL;
}

hx_text *hx_link_problems(hx_engine *engine, const hx_program *program)
{
    if (!hx_check_program("link_problems", engine, program))
        return NULL;
    HX_CLEANUP(hx_linker_clear) hx_linker linker = {.backend = engine->backend};
    HX_AUTO hx_plan *plan = link_anyway(&linker, program);
    return plan ? hx_tally_print(&linker.problems) : NULL;
}

const hx_program *hx_plan_program(const hx_plan *plan)
{
    return hx_check("plan_program", plan, &hx_plan_class) ? plan->program : NULL;
}

size_t hx_plan_kernels(const hx_plan *plan)
{
    return hx_check("plan_kernels", plan, &hx_plan_class) ? plan->routine->kernels : 0;
}
