/* Running a plan on one device. */
#include "compile/plan.h"
#include "values/keys.h"

#include <stdio.h>
#include <string.h>

struct hx_runner {
    hx_object object;
    const hx_plan *plan;
    hx_device *device;
    hx_values *constants;   /* by material; NULL for a key */
    hx_key_name *key_names; /* of the materials that are keys, in order */
    size_t key_count;
    bool one_key_set; /* else each operation checks its own operands */
};

static void destroy_runner(void *object)
{
    hx_runner *runner = object;
    hx_release(runner->constants);
    hx_free(runner->key_names);
    hx_release(runner->plan);
}

static const hx_class runner_class = {.name = "hx_runner", .destroy = destroy_runner};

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
    runner->key_names = hx_allocate(program->materials.count, sizeof *runner->key_names);
    if (!runner->constants || !runner->key_names)
        return NULL;
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_material *material = &program->materials.items[i];
        if (!material->value) {
            const hx_state *type = hx_type_of(program, material->id);
            runner->key_names[runner->key_count++] = (hx_key_name){type->kind, type->step};
            continue;
        }
        runner->constants->items[i] = hx_value_move(material->value, device);
        if (!runner->constants->items[i])
            return NULL;
    }
    runner->one_key_set = true;
    for (size_t i = 0; i < program->ops.count; i++) {
        runner->one_key_set &= !program->ops.items[i].def->changes_key_set;
        if (hx_prepared_load(plan->steps[i], device) != HX_OK)
            return NULL;
    }
    return hx_take(&runner);
}

/* The values of one run, by id. Each is released after its last reader. */
typedef struct frame {
    const hx_runner *runner;
    hx_values *values;
    uint64_t key_set;
} frame;

static hx_status refuse_state(const char *role, size_t number, const hx_state *given,
                              const hx_state *captured)
{
    const hx_state *states[] = {given, captured};
    char texts[2][HX_MESSAGE_BYTES / 4];
    for (size_t i = 0; i < 2; i++) {
        const hx_state *state = states[i];
        if (hx_switches_keys(state->kind))
            (void)snprintf(texts[i], sizeof texts[i], "a %s for step %d, made for depth %u",
                           hx_kind_name(state->kind), state->step, state->depth);
        else
            (void)snprintf(texts[i], sizeof texts[i],
                           "a %u-component %s at depth %u and scale %.17g, in the %s domain, with "
                           "batch shape %s",
                           state->components, hx_kind_name(state->kind), state->depth, state->scale,
                           hx_domain_name(state->domain), hx_batch_text(&state->batch).chars);
    }
    return hx_fail(
        HX_ERROR_STATE,
        "run: %s %zu is %s, and the plan was captured with %s; capture it again for this "
        "state",
        role, number, texts[0], texts[1]);
}

static hx_status bind_value(frame *f, hx_id id, const hx_value *value, const char *role,
                            size_t number)
{
    const hx_state *type = hx_type_of(f->runner->plan->program, id);
    const hx_state *state = &value->state;
    if (!value->tensor)
        return hx_fail(HX_ERROR_STATE, "run: %s %zu is symbolic; a plan runs on concrete values",
                       role, number);
    if (state->params != type->params)
        return hx_fail(HX_ERROR_STATE, "run: %s %zu belongs to other parameters than the plan",
                       role, number);
    if (memcmp(state, type, HX_LAYOUT_BYTES) != 0 || !hx_batch_equal(&state->batch, &type->batch) ||
        (state->scale != type->scale && !hx_scales_equal(state->scale, type->scale)))
        return refuse_state(role, number, state, type);
    if (value->tensor->device != f->runner->device)
        return hx_fail(HX_ERROR_STATE,
                       "run: %s %zu is on %s, and the runner on %s; move it with %s", role, number,
                       value->tensor->device->name, f->runner->device->name,
                       hx_switches_keys(state->kind) ? "hx_keys_to" : "hx_value_to");
    if (state->key_set && f->key_set && state->key_set != f->key_set)
        return hx_fail(HX_ERROR_STATE,
                       "run: %s %zu, a %s, belongs to another key set than what comes before it; "
                       "inputs, keys and encrypted constants must come from one secret key",
                       role, number, hx_kind_name(state->kind));
    if (state->key_set && f->runner->one_key_set)
        f->key_set = state->key_set;
    f->values->items[id] = hx_retain(value);
    return HX_OK;
}

static hx_status bind_materials(frame *f, const hx_keys *keys)
{
    const hx_runner *runner = f->runner;
    const hx_program *program = runner->plan->program;
    HX_LOCAL const hx_value **found = hx_allocate(runner->key_count, sizeof(hx_value *));
    if (!found)
        return hx_failure();
    HX_TRY(hx_keys_find("run", keys, runner->key_names, runner->key_count, runner->device, found));
    for (size_t i = 0, key = 0; i < program->materials.count; i++) {
        const hx_value *constant = runner->constants->items[i];
        HX_TRY(bind_value(f, program->materials.items[i].id, constant ? constant : found[key++],
                          "material", i));
    }
    return HX_OK;
}

static hx_status run_step(const frame *f, uint32_t index)
{
    const hx_plan *plan = f->runner->plan;
    const hx_op *op = &plan->program->ops.items[index];
    hx_value **values = f->values->items;
    HX_LOCAL const hx_value **operands = hx_allocate(op->operand_count, sizeof(hx_value *));
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++)
        operands[k] = values[op->operands[k]];
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_values(plan->program->params, op, operands, &inferred));
    HX_TRY(hx_prepared_run(plan->steps[index], &inferred.call, operands, inferred.results,
                           &values[op->first_result]));
    for (size_t k = 0; k < op->operand_count; k++)
        if (plan->last_readers[op->operands[k]] == index)
            hx_release_variable(&values[op->operands[k]]);
    for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++)
        if (plan->last_readers[id] == HX_NONE)
            hx_release_variable(&values[id]);
    return HX_OK;
}

static hx_status run(frame *f, const hx_value *const *inputs, const hx_keys *keys)
{
    const hx_program *program = f->runner->plan->program;
    for (size_t i = 0; i < program->inputs.count; i++) {
        if (!hx_check("run", inputs[i], &hx_value_class))
            return hx_failure();
        HX_TRY(bind_value(f, program->inputs.items[i], inputs[i], "input", i));
    }
    HX_TRY(bind_materials(f, keys));
    for (uint32_t i = 0; i < program->ops.count; i++)
        HX_TRY(run_step(f, i));
    return HX_OK;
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
    HX_AUTO hx_values *values = hx_values_create(program->values.count);
    HX_AUTO hx_values *outputs = hx_values_create(program->outputs.count);
    if (!values || !outputs || run(&(frame){runner, values, 0}, inputs, keys) != HX_OK)
        return NULL;
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->items[i] = hx_value_share(values->items[program->outputs.items[i]]);
        if (!outputs->items[i])
            return NULL;
    }
    return hx_take(&outputs);
}
