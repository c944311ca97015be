#include "backend/routine.h"

#include "ir/unknown.h"
#include "ops/catalogue.h"

static void destroy_routine(void *object)
{
    hx_routine *routine = object;
    for (size_t i = 0; routine->steps && i < routine->program->ops.count; i++)
        hx_release(routine->steps[i]);
    hx_free(routine->steps);
    hx_free(routine->values);
    hx_release(routine->program);
    hx_release(routine->backend);
}

static const hx_class routine_class = {.name = "hx_routine", .destroy = destroy_routine};

static void find_mobile_values(const hx_program *program, hx_value_plan *values)
{
    for (uint32_t i = 0; i < program->materials.count; i++) {
        values[program->materials.items[i].id].mobility = HX_MATERIAL;
        values[program->materials.items[i].id].material = i;
    }
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        bool mobile = !hx_may_transfer(hx_op_effects(op));
        for (size_t k = 0; k < op->operand_count; k++)
            mobile &= values[op->operands[k]].mobility != HX_PLACED;
        for (hx_id r = 0; mobile && r < op->result_count; r++)
            values[op->first_result + r].mobility = HX_OF_MATERIALS;
    }
}

hx_routine *hx_routine_create(hx_backend *backend, const hx_program *program)
{
    HX_AUTO hx_routine *routine = hx_object_create(&routine_class, sizeof *routine);
    HX_LOCAL uint32_t *last_readers = hx_last_readers(program);
    if (!routine || !last_readers)
        return NULL;
    routine->backend = hx_retain(backend);
    routine->program = hx_retain(program);
    routine->steps = hx_allocate(program->ops.count, sizeof(hx_prepared *));
    routine->values = hx_allocate(program->values.count, sizeof *routine->values);
    if (!routine->steps || !routine->values)
        return NULL;
    for (size_t id = 0; id < program->values.count; id++)
        routine->values[id].last_reader = last_readers[id];
    find_mobile_values(program, routine->values);
    return hx_take(&routine);
}

/* The first operand that says where the operation runs; HX_NONE if none does. */
static hx_id anchor_of(const hx_routine *routine, const hx_op *op)
{
    for (size_t k = 0; k < op->operand_count; k++) {
        hx_id id = op->operands[k];
        if (routine->values[id].mobility == HX_PLACED &&
            !hx_is_scalar(hx_type_of(routine->program, id)))
            return id;
    }
    return HX_NONE;
}

/* The kernels of a routine and its regions, gathered so as to build them all at once. */
typedef struct loading {
    hx_kernels kernels;
    hx_interner seen; /* pairs of a routine and a device */
} loading;

static hx_status load_steps(loading *l, const hx_routine *routine, hx_device *device);

static hx_status load_step(loading *l, hx_prepared *step, hx_device *device)
{
    hx_kernel *kernel;
    HX_TRY(hx_prepared_load(step, device, &kernel));
    if (kernel && !hx_append(&l->kernels, kernel))
        return hx_failure();
    for (size_t i = 0; hx_prepared_region(step, i); i++) {
        const void *pair[] = {hx_prepared_region(step, i), device};
        if (hx_interner_find(&l->seen, pair, sizeof pair) != HX_NONE)
            continue;
        if (hx_intern(&l->seen, pair, sizeof pair) == HX_NONE)
            return hx_failure();
        HX_TRY(load_steps(l, hx_prepared_region(step, i), device));
    }
    return HX_OK;
}

static hx_status load_steps(loading *l, const hx_routine *routine, hx_device *device)
{
    const hx_program *program = routine->program;
    HX_LOCAL hx_device **places = hx_allocate(program->values.count, sizeof(hx_device *));
    if (!places)
        return hx_failure();
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        hx_id anchor = anchor_of(routine, op);
        hx_device *place = anchor != HX_NONE && places[anchor] ? places[anchor] : device;
        if (routine->steps[i])
            HX_TRY(load_step(l, routine->steps[i], place));
        if (op->def == &hx_op_control_transfer)
            place = hx_device_get(op->attributes[0].word);
        if (!place)
            return hx_failure();
        for (hx_id r = 0; r < op->result_count; r++)
            places[op->first_result + r] = place;
    }
    return HX_OK;
}

hx_status hx_routine_load(const hx_routine *routine, hx_device *device)
{
    loading l = {0};
    hx_status status = load_steps(&l, routine, device);
    if (status == HX_OK)
        status = hx_kernels_build(l.kernels.items, l.kernels.count);
    hx_free(l.kernels.items);
    hx_interner_clear(&l.seen);
    return status;
}

/* The values of one run, by id. Each is released after its last reader. */
typedef struct frame {
    const hx_routine *routine;
    const hx_supply *supply;
    hx_value **values;
} frame;

/* A new reference to an operand, for use on `device` unless that is NULL. */
static hx_value *fetch(const frame *f, hx_id id, hx_device *device)
{
    const hx_value_plan *plan = &f->routine->values[id];
    hx_value *value = f->values[id];
    if (!device || plan->mobility == HX_PLACED || value->tensor->device == device ||
        hx_is_scalar(&value->state))
        return hx_retain(value);
    if (plan->mobility == HX_MATERIAL && f->supply)
        return f->supply->elsewhere(f->supply->context, plan->material, device);
    return hx_value_move(value, device);
}

static hx_values *fetch_operands(const frame *f, const hx_op *op)
{
    hx_id anchor = anchor_of(f->routine, op);
    hx_device *device = anchor == HX_NONE ? NULL : f->values[anchor]->tensor->device;
    HX_AUTO hx_values *operands = hx_values_create(op->operand_count);
    for (size_t k = 0; operands && k < op->operand_count; k++) {
        operands->items[k] = fetch(f, op->operands[k], device);
        if (!operands->items[k])
            return NULL;
    }
    return hx_take(&operands);
}

/* Later steps were prepared for the results' types, which no state rule has held these to. */
static hx_status check_results(const frame *f, const hx_op *op)
{
    for (hx_id r = 0; r < op->result_count; r++) {
        const hx_state *state = &f->values[op->first_result + r]->state;
        const hx_state *type = hx_type_of(f->routine->program, op->first_result + r);
        if (!hx_state_fits(state, type))
            return hx_refuse(op, HX_ERROR_STATE, "result %u is %s, and the Program has it as %s",
                             r + 1, hx_state_text(state).chars, hx_state_text(type).chars);
    }
    return HX_OK;
}

static hx_status run_step(const frame *f, const hx_op *op, hx_prepared *step)
{
    HX_AUTO hx_values *fetched = fetch_operands(f, op);
    if (!fetched)
        return hx_failure();
    const hx_value *const *operands = hx_values_items(fetched);
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_values(f->routine->program->params, op, operands, &inferred));
    HX_AUTO hx_prepared *late =
        step ? NULL : hx_backend_prepare(f->routine->backend, &inferred.call);
    if (!step && !late)
        return hx_failure();
    HX_TRY(hx_prepared_run(step ? step : late, &inferred.call, operands, inferred.results,
                           &f->values[op->first_result]));
    return late || op->def->own_signature ? check_results(f, op) : HX_OK;
}

static void release_finished(const frame *f, const hx_op *op, uint32_t index)
{
    const hx_value_plan *plans = f->routine->values;
    for (size_t k = 0; k < op->operand_count; k++)
        if (plans[op->operands[k]].last_reader == index)
            hx_release_variable(&f->values[op->operands[k]]);
    for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++)
        if (plans[id].last_reader == HX_NONE)
            hx_release_variable(&f->values[id]);
}

hx_status hx_routine_run(const hx_routine *routine, const hx_value *const *inputs,
                         const hx_supply *supply, hx_value **outputs)
{
    const hx_program *program = routine->program;
    HX_AUTO hx_values *values = hx_values_create(program->values.count);
    if (!values)
        return hx_failure();
    const frame f = {routine, supply, values->items};
    for (size_t i = 0; i < program->inputs.count; i++)
        f.values[program->inputs.items[i]] = hx_retain(inputs[i]);
    for (size_t i = 0; supply && i < program->materials.count; i++)
        f.values[program->materials.items[i].id] = hx_retain(supply->values[i]);
    for (uint32_t i = 0; i < program->ops.count; i++) {
        HX_TRY(run_step(&f, &program->ops.items[i], routine->steps[i]));
        release_finished(&f, &program->ops.items[i], i);
    }
    for (size_t i = 0; i < program->outputs.count; i++) {
        outputs[i] = hx_value_share(f.values[program->outputs.items[i]]);
        if (!outputs[i])
            return hx_failure();
    }
    return HX_OK;
}

hx_values *hx_run_region(const hx_routine *region, const hx_value *const *inputs, hx_replay *replay)
{
    (void)replay;
    const hx_program *program = region->program;
    for (size_t i = 0; i < program->inputs.count; i++) {
        const hx_state *type = hx_type_of(program, program->inputs.items[i]);
        if (!hx_state_fits(&inputs[i]->state, type))
            return hx_fail_null(HX_ERROR_STATE, "run: input %zu of a region is %s, and must be %s",
                                i, hx_state_text(&inputs[i]->state).chars,
                                hx_state_text(type).chars);
    }
    HX_AUTO hx_values *outputs = hx_values_create(program->outputs.count);
    if (!outputs || hx_routine_run(region, inputs, NULL, outputs->items) != HX_OK)
        return NULL;
    return hx_take(&outputs);
}
