#include "backend/routine.h"

#include "backend/replay/replay.h"
#include "ir/unknown.h"
#include "ops/catalogue.h"

#include <string.h>

static void destroy_routine(void *object)
{
    hx_routine *routine = object;
    for (size_t i = 0; routine->steps && i < routine->program->ops.count; i++)
        hx_release(routine->steps[i]);
    hx_free(routine->steps);
    hx_free(routine->implementations);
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
    routine->implementations = hx_allocate(program->ops.count, sizeof(void *));
    if (!routine->steps || !routine->implementations || !routine->values)
        return NULL;
    for (size_t id = 0; id < program->values.count; id++)
        routine->values[id].last_reader = last_readers[id];
    find_mobile_values(program, routine->values);
    return hx_take(&routine);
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

/* Such as a loop's counters, for which a GPU needs no kernel. */
static bool is_on_scalars(const hx_program *program, const hx_op *op)
{
    for (size_t k = 0; k < op->operand_count; k++)
        if (!hx_is_scalar(hx_type_of(program, op->operands[k])))
            return false;
    return true;
}

static hx_status load_steps(loading *l, const hx_routine *routine, hx_device *device)
{
    const hx_program *program = routine->program;
    HX_LOCAL hx_device **places = hx_allocate(program->values.count, sizeof(hx_device *));
    if (!places)
        return hx_failure();
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        hx_id anchor = hx_anchor_of(routine, op);
        hx_device *place = anchor != HX_NONE && places[anchor] ? places[anchor] : device;
        if (routine->steps[i])
            HX_TRY(load_step(l, routine->steps[i], is_on_scalars(program, op) ? hx_host() : place));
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

static hx_status interpret(const hx_frame *f, const hx_reel *reel, size_t index)
{
    hx_replay *replay = f->replay;
    if (!replay)
        return hx_frame_step(f, index);
    HX_TRY(hx_replay_refuse_capture(replay, "interpret a step"));
    hx_launch launch = hx_launch_of_step(f, reel, index);
    replay->step = launch.step;
    if (!replay->watched)
        return hx_frame_step(f, index);
    hx_watch_before(replay, &launch);
    return hx_watch_after(replay, &launch, hx_frame_step(f, index));
}

static hx_status run_steps(const hx_frame *f, const hx_reel *reel)
{
    for (size_t i = 0, next = 0; i < f->routine->program->ops.count;) {
        bool declined = true;
        if (reel && next < reel->segments.count && reel->segments.items[next].first == i)
            HX_TRY(hx_replay_segment(f, reel, &reel->segments.items[next++], &declined));
        if (declined) {
            HX_TRY(interpret(f, reel, i));
            hx_frame_release_finished(f, i++);
        } else {
            i = reel->segments.items[next - 1].end;
        }
    }
    return HX_OK;
}

/* The caller may change a result in place, so it gets a handle that nothing else holds. */
static hx_value *output_handle(const hx_frame *f, size_t index)
{
    hx_value *value = f->values[f->routine->program->outputs.items[index]];
    bool is_destination =
        f->supply && f->supply->destinations && f->supply->destinations[index] == value;
    return is_destination || value->object.references == 1 ? hx_retain(value)
                                                           : hx_value_share(value);
}

static hx_status run_frame(const hx_frame *f, const hx_reel *reel, const hx_value *const *inputs,
                           hx_value **outputs)
{
    const hx_program *program = f->routine->program;
    for (size_t i = 0; i < program->inputs.count; i++)
        f->values[program->inputs.items[i]] = hx_retain(inputs[i]);
    for (size_t i = 0; f->supply && i < program->materials.count; i++)
        f->values[program->materials.items[i].id] = hx_retain(f->supply->values[i]);
    HX_TRY(run_steps(f, reel));
    for (size_t i = 0; i < program->outputs.count; i++) {
        outputs[i] = output_handle(f, i);
        if (!outputs[i])
            return hx_failure();
    }
    return HX_OK;
}

hx_status hx_routine_run(const hx_routine *routine, const hx_value *const *inputs,
                         const hx_supply *supply, hx_replay *replay, hx_value **outputs)
{
    size_t count = routine->program->values.count;
    hx_reel *reel = NULL;
    if (replay)
        HX_TRY(hx_replay_reel(replay, routine, &reel));
    HX_LOCAL hx_value **own = reel ? NULL : hx_allocate(count, sizeof(hx_value *));
    const hx_frame f = {routine, supply, reel ? reel->values : own, replay, NULL};
    if (!f.values)
        return hx_failure();
    hx_status status = run_frame(&f, reel, inputs, outputs);
    for (size_t id = 0; id < count; id++)
        if (f.values[id])
            hx_release_variable(&f.values[id]);
    return status;
}

bool hx_can_overwrite(const hx_value *value, const hx_state *state, const hx_device *device)
{
    return value->tensor->device == device && value->tensor->buffer->secrecy == HX_PUBLIC &&
           memcmp(&value->state, state, HX_LAYOUT_BYTES) == 0 &&
           hx_batch_equal(&value->state.batch, &state->batch);
}

hx_values *hx_run_region(const hx_routine *region, const hx_value *const *inputs, hx_replay *replay)
{
    const hx_program *program = region->program;
    for (size_t i = 0; i < program->inputs.count; i++) {
        const hx_state *type = hx_type_of(program, program->inputs.items[i]);
        if (!hx_state_fits(&inputs[i]->state, type))
            return hx_fail_null(HX_ERROR_STATE, "run: input %zu of a region is %s, and must be %s",
                                i, hx_state_text(&inputs[i]->state).chars,
                                hx_state_text(type).chars);
    }
    HX_AUTO hx_values *outputs = hx_values_create(program->outputs.count);
    if (!outputs || hx_routine_run(region, inputs, NULL, replay, outputs->items) != HX_OK)
        return NULL;
    return hx_take(&outputs);
}
