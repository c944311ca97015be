/* Running a plan on one device. */
#include "compile/plan.h"
#include "ir/unknown.h"
#include "values/keys.h"

struct hx_runner {
    hx_object object;
    const hx_plan *plan;
    hx_device *device;
    hx_values *constants; /* by material; NULL for a key that comes with each run */
    hx_values *replicas;  /* of those, on the latest other device that a transfer led to */
};

static void destroy_runner(void *object)
{
    hx_runner *runner = object;
    hx_release(runner->constants);
    hx_release(runner->replicas);
    hx_release(runner->plan);
}

static const hx_class runner_class = {.name = "hx_runner", .destroy = destroy_runner};

static hx_status hold(hx_runner *runner, size_t material, const hx_value *value)
{
    hx_value *moved =
        hx_value_move(value, hx_is_scalar(&value->state) ? hx_host() : runner->device);
    if (!moved)
        return hx_failure();
    hx_release(runner->constants->items[material]);
    hx_release_variable(&runner->replicas->items[material]);
    runner->constants->items[material] = moved;
    return HX_OK;
}

hx_runner *hx_runner_create(const hx_plan *plan, hx_device *device)
{
    if (!hx_check("runner_create", plan, &hx_plan_class) ||
        !hx_check("runner_create", device, &hx_device_class))
        return NULL;
    const hx_program *program = plan->program;
    HX_AUTO hx_runner *runner = hx_object_create(&runner_class, sizeof *runner);
    if (!runner)
        return NULL;
    runner->plan = hx_retain(plan);
    runner->device = device;
    runner->constants = hx_values_create(program->materials.count);
    runner->replicas = hx_values_create(program->materials.count);
    if (!runner->constants || !runner->replicas)
        return NULL;
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_value *value = program->materials.items[i].value;
        if (value && hold(runner, i, value) != HX_OK)
            return NULL;
    }
    return hx_routine_load(plan->routine, device) == HX_OK ? hx_take(&runner) : NULL;
}

static hx_status rebind(const char *call, hx_runner *runner, const char *name,
                        const hx_value *value, const hx_class *type)
{
    if (!hx_check(call, runner, &runner_class) || !hx_check(call, value, type))
        return hx_failure();
    uint32_t material = hx_material_for(call, runner->plan->program, name, value);
    return material == HX_NONE ? hx_failure() : hold(runner, material, value);
}

hx_status hx_runner_bind(hx_runner *runner, const char *name, const hx_value *value)
{
    return rebind("runner_bind", runner, name, value, &hx_value_class);
}

hx_status hx_runner_bind_key(hx_runner *runner, const char *name, const hx_key *key)
{
    return rebind("runner_bind_key", runner, name, (const hx_value *)key, &hx_key_class);
}

/* One call of hx_run. */
typedef struct request {
    hx_runner *runner;
    const hx_program *program;
    const hx_keys *keys;
    uint64_t key_set; /* of all that has been checked, unless the Program changes it */
} request;

/* `place` is where the value must be; NULL for anywhere. */
static hx_status check_value(request *r, const char *role, size_t number, hx_id id,
                             const hx_value *value, const hx_device *place)
{
    const hx_state *type = hx_type_of(r->program, id);
    const hx_state *state = &value->state;
    if (!value->tensor)
        return hx_fail(HX_ERROR_STATE, "run: %s %zu is symbolic; a plan runs on concrete values",
                       role, number);
    if (state->params != r->program->params->id)
        return hx_fail(HX_ERROR_STATE, "run: %s %zu belongs to other parameters than the plan",
                       role, number);
    if (!hx_state_fits(state, type))
        return hx_fail(HX_ERROR_STATE,
                       "run: %s %zu is %s, and the plan was captured with %s; capture it again for "
                       "this state",
                       role, number, hx_state_text(state).chars, hx_state_text(type).chars);
    if (place && value->tensor->device != place && !hx_is_scalar(state))
        return hx_fail(HX_ERROR_STATE,
                       "run: %s %zu is on %s, and the runner on %s; move it with %s", role, number,
                       value->tensor->device->name, place->name,
                       hx_switches_keys(state->kind) ? "hx_keys_to" : "hx_value_to");
    if (state->key_set && r->key_set && state->key_set != r->key_set)
        return hx_fail(HX_ERROR_STATE,
                       "run: %s %zu, a %s, belongs to another key set than what comes before it; "
                       "inputs, keys and encrypted constants must come from one secret key",
                       role, number, hx_kind_name(state->kind));
    if (state->key_set && !r->program->changes_key_set)
        r->key_set = state->key_set;
    return HX_OK;
}

static hx_key_name key_name(const hx_program *program, size_t material)
{
    const hx_state *type = hx_type_of(program, program->materials.items[material].id);
    return (hx_key_name){type->kind, type->step};
}

/* Borrows each material. A Program that may transfer values can need its keys anywhere. */
static hx_status gather_materials(request *r, const hx_value **materials)
{
    const hx_program *program = r->program;
    const hx_values *constants = r->runner->constants;
    hx_device *place = hx_may_transfer(program->effects) ? NULL : r->runner->device;
    HX_LOCAL hx_key_name *names = hx_allocate(constants->count, sizeof *names);
    HX_LOCAL const hx_value **found = hx_allocate(constants->count, sizeof(hx_value *));
    if (!names || !found)
        return hx_failure();
    size_t named = 0;
    for (size_t i = 0; i < constants->count; i++)
        if (!constants->items[i])
            names[named++] = key_name(program, i);
    HX_TRY(hx_keys_find("run", r->keys, names, named, place, found));
    for (size_t i = 0, key = 0; i < constants->count; i++) {
        materials[i] = constants->items[i] ? constants->items[i] : found[key++];
        HX_TRY(check_value(r, "material", i, program->materials.items[i].id, materials[i], place));
    }
    return HX_OK;
}

/* A key is copied only if its inventory replicates. */
static hx_value *material_elsewhere(void *context, size_t material, hx_device *device)
{
    const request *r = context;
    const hx_value *value = r->runner->constants->items[material];
    if (!value) {
        hx_key_name name = key_name(r->program, material);
        return hx_keys_find("run", r->keys, &name, 1, device, &value) == HX_OK ? hx_retain(value)
                                                                               : NULL;
    }
    hx_value **replica = &r->runner->replicas->items[material];
    if (!*replica || (*replica)->tensor->device != device) {
        hx_release(*replica);
        *replica = hx_value_move(value, device);
    }
    return hx_retain(*replica);
}

hx_values *hx_run(hx_runner *runner, const hx_value *const *inputs, size_t count,
                  const hx_keys *keys)
{
    if (!hx_check("run", runner, &runner_class) ||
        !hx_check_pointer("run", "the list of inputs", inputs) ||
        !hx_check("run", keys, &hx_keys_class))
        return NULL;
    const hx_program *program = runner->plan->program;
    if (count != program->inputs.count)
        return hx_fail_null(HX_ERROR_ARGUMENT, "run: the plan takes %zu inputs, not %zu",
                            program->inputs.count, count);
    request r = {.runner = runner, .program = program, .keys = keys};
    for (size_t i = 0; i < count; i++)
        if (!hx_check("run", inputs[i], &hx_value_class) ||
            check_value(&r, "input", i, program->inputs.items[i], inputs[i], runner->device) !=
                HX_OK)
            return NULL;
    HX_LOCAL const hx_value **materials = hx_allocate(program->materials.count, sizeof(hx_value *));
    HX_AUTO hx_values *outputs = hx_values_create(program->outputs.count);
    hx_supply supply = {materials, material_elsewhere, &r};
    if (!materials || !outputs || gather_materials(&r, materials) != HX_OK ||
        hx_routine_run(runner->plan->routine, inputs, &supply, outputs->items) != HX_OK)
        return NULL;
    return hx_take(&outputs);
}
