#include "backend/routine.h"

#include "backend/frame.h"
#include "backend/implementation.h"
#include "ops/catalogue.h"

/* A function with more launches has tapes of its own, which all its calls share. */
#define MAX_INLINED_KERNELS 64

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

/* Where an NTT is constrained, the implementation of a late step depends on its operands. */
bool hx_is_recordable(const hx_routine *routine, size_t index)
{
    const hx_op *op = &routine->program->ops.items[index];
    const hx_prepared *step = routine->steps[index];
    const hx_implementation *implementation = routine->implementations[index];
    if (step && implementation == &hx_host_control && op->def == &hx_op_control_call) {
        const hx_routine *function = hx_prepared_region(step, 0);
        for (size_t k = 0; k < op->operand_count; k++)
            if (hx_basis_is_empty(hx_type_of(routine->program, op->operands[k])->primes) ||
                hx_type_of(routine->program, op->operands[k])->kind == HX_TABLE)
                return false; /* a tape carries only polynomials */
        return function->recordable && function->kernels <= MAX_INLINED_KERNELS;
    }
    return implementation && implementation->recordable && hx_op_effects(op) == HX_PURE &&
           !op->def->on_host && (step || !hx_constrains_ntt(op));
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

typedef struct walk {
    hx_step_visitor *visit;
    void *context;
    hx_interner seen; /* routines, by address */
    size_t count;
} walk;

static hx_status walk_steps(walk *w, const hx_routine *routine)
{
    if (hx_interner_find(&w->seen, &routine, sizeof(hx_routine *)) != HX_NONE)
        return HX_OK;
    if (hx_intern(&w->seen, &routine, sizeof(hx_routine *)) == HX_NONE)
        return hx_failure();
    for (size_t i = 0; i < routine->program->ops.count; i++) {
        HX_TRY(w->visit(w->context, routine, i, w->count++));
        const hx_prepared *step = routine->steps[i];
        if (!step || !hx_op_in_dialect(routine->program->ops.items[i].def, "control"))
            continue;
        for (size_t k = 0; hx_prepared_region(step, k); k++)
            HX_TRY(walk_steps(w, hx_prepared_region(step, k)));
    }
    return HX_OK;
}

hx_status hx_routine_walk(const hx_routine *routine, hx_step_visitor *visit, void *context)
{
    walk w = {.visit = visit, .context = context};
    hx_status status = walk_steps(&w, routine);
    hx_interner_clear(&w.seen);
    return status;
}
