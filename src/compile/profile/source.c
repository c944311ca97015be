/* A plan's stages, and their CUDA text. */
#include "backend/implementation.h"
#include "base/text.h"
#include "compile/plan.h"

#include <heliox/profile.h>
#include <string.h>

typedef struct listing {
    hx_device *device;
    hx_text *text;
    hx_interner sources; /* of kernels */
} listing;

static void print_rows(hx_text *text, const hx_stage *stage, bool writes)
{
    size_t places = 0, rows = 0;
    for (size_t i = 0; i < stage->uses.count; i++)
        if (stage->uses.items[i].writes == writes) {
            places++;
            rows += hx_basis_count(stage->uses.items[i].rows);
        }
    hx_print(text, ", %s %zu row%s of %zu polynomial%s", writes ? "writes" : "reads", rows,
             rows == 1 ? "" : "s", places, places == 1 ? "" : "s");
}

static hx_status name_kernel(listing *l, const char *source)
{
    uint32_t number = hx_intern(&l->sources, source, strlen(source) + 1);
    hx_print(l->text, "; kernel %u", number);
    return number == HX_NONE ? hx_failure() : HX_OK;
}

static hx_status print_stages(listing *l, const hx_kernel *kernel)
{
    const hx_schedule *schedule = hx_kernel_schedule(kernel);
    for (size_t s = 0; s < schedule->stages.count; s++) {
        hx_print(l->text, "//   stage %zu: %s", s, hx_kernel_stage_name(kernel, s));
        print_rows(l->text, &schedule->stages.items[s], false);
        print_rows(l->text, &schedule->stages.items[s], true);
        const hx_cuda_function *function = hx_kernel_function(kernel, s);
        if (function)
            HX_TRY(name_kernel(l, hx_cuda_source(function)));
        hx_print(l->text, "\n");
    }
    return HX_OK;
}

static hx_status print_step(void *context, const hx_routine *routine, size_t index, size_t number)
{
    listing *l = context;
    const hx_implementation *implementation = routine->implementations[index];
    hx_prepared *step = routine->steps[index];
    hx_print(l->text, "// step %zu: %s, by %s%s", number,
             routine->program->ops.items[index].def->name, implementation->name,
             step ? "" : ", prepared once its operands are known");
    if (step && implementation->source && l->device->kind == HX_DEVICE_CUDA) {
        HX_AUTO hx_text *source = hx_prepared_source(step);
        HX_TRY(source ? name_kernel(l, hx_text_so_far(source)) : hx_failure());
    }
    hx_print(l->text, "\n");
    if (!step || !implementation->kernel)
        return HX_OK;
    hx_kernel *kernel;
    HX_TRY(hx_prepared_load(step, l->device, &kernel));
    return print_stages(l, kernel);
}

static hx_device *device_to_write_for(const char *name)
{
    hx_saved_error before = hx_error_save();
    hx_device *device = hx_device_get(name);
    if (device || strcmp(name, "cuda") != 0 || hx_error_code() != HX_ERROR_DEVICE)
        return device;
    hx_error_restore(&before);
    return hx_cuda_blueprint();
}

hx_text *hx_plan_source(const hx_plan *plan, const char *device)
{
    if (!hx_check("plan_source", plan, &hx_plan_class) ||
        !hx_check_pointer("plan_source", "the device's name", device))
        return NULL;
    HX_AUTO hx_text *text = hx_text_create();
    listing l = {.device = device_to_write_for(device), .text = text};
    if (!text || !l.device)
        return NULL;
    hx_print(text, "// For %s (%s)\n", l.device->name, l.device->description);
    hx_status status = hx_routine_walk(plan->routine, print_step, &l);
    for (uint32_t i = 0; i < l.sources.entries.count; i++)
        hx_print(text, "\n// ---- kernel %u ----\n%s", i,
                 (const char *)hx_interned_key(&l.sources, i));
    hx_interner_clear(&l.sources);
    return status == HX_OK ? hx_text_finish(hx_take(&text)) : NULL;
}
