/* A runner's own inputs and outputs, whose addresses stay the same from run to run. */
#include "compile/runner.h"

#include "ir/unknown.h"

static hx_status refuse_budget(const char *call, const hx_runner *runner)
{
    return runner->budget ? hx_fail(HX_ERROR_STATE,
                                    "%s: a runner with a memory budget has no stable buffers; give "
                                    "the inputs to hx_run, from the host",
                                    call)
                          : HX_OK;
}

/* Keeps `*stable` if its words can be overwritten, and otherwise replaces it. */
static hx_status fit(hx_value **stable, const hx_value *source, hx_device *device)
{
    hx_secrecy secrecy = source->tensor->buffer->secrecy;
    if (*stable && secrecy == HX_PUBLIC && hx_can_overwrite(*stable, &source->state, device)) {
        (*stable)->state = source->state;
        return HX_OK;
    }
    const hx_tensor *like = source->tensor;
    HX_AUTO hx_tensor *tensor =
        hx_tensor_allocate(device, like->dtype, like->shape, like->rank, secrecy);
    hx_value *made = hx_value_wrap(source->params, &source->state, tensor);
    if (!made)
        return hx_failure();
    tensor->buffer->may_change = true;
    hx_release(*stable);
    *stable = made;
    return HX_OK;
}

static hx_status send(hx_runner *runner, size_t index, const hx_tensor *source)
{
    const hx_tensor *target = runner->inputs->items[index]->tensor;
    HX_AUTO hx_tensor *apart = NULL;
    if (source->buffer == target->buffer) {
        source = apart = hx_tensor_pack(source, source->device, source->shape, source->rank);
        if (!apart)
            return hx_failure();
    }
    if (source->device->kind != HX_DEVICE_CPU || target->device->kind != HX_DEVICE_CUDA)
        return hx_tensor_gather(source, target->device, target->data);
    hx_inlet **inlet = &runner->inlets[index];
    if (!*inlet || hx_inlet_bytes(*inlet) != hx_tensor_bytes(target)) {
        hx_release(*inlet);
        *inlet = hx_inlet_create(target->device, hx_tensor_bytes(target));
    }
    return *inlet ? hx_inlet_upload(*inlet, source, runner->replay->stream, target->buffer)
                  : hx_failure();
}

static hx_status upload(const char *call, hx_runner *runner, size_t index, const hx_value *value)
{
    if (!hx_check_index(call, "input", index, runner->inputs->count))
        return hx_failure();
    HX_TRY(refuse_budget(call, runner));
    HX_TRY(hx_runner_check_input(call, runner, index, value));
    HX_TRY(hx_runner_refuse_capture(call, runner));
    HX_AUTO hx_value *source = hx_retain(value); /* it may be the input that is replaced */
    hx_value **input = &runner->inputs->items[index];
    HX_TRY(fit(input, source, hx_is_scalar(&source->state) ? hx_host() : runner->device));
    hx_status status = send(runner, index, source->tensor);
    if (status != HX_OK)
        hx_release_variable(input); /* so that no replay reads what is half there */
    return status;
}

hx_status hx_runner_upload(hx_runner *runner, size_t index, const hx_value *value)
{
    const char *call = "runner_upload";
    if (!hx_runner_enter(call, runner))
        return hx_failure();
    return hx_runner_leave(runner, upload(call, runner, index, value));
}

/* Where a type says all, the first replay can write into its output too. */
static hx_status allocate_outputs(const hx_runner *runner)
{
    const hx_program *program = runner->plan->program;
    for (size_t i = 0; i < runner->outputs->count; i++) {
        hx_state type = *hx_type_of(program, program->outputs.items[i]);
        if (runner->outputs->items[i] || hx_lacks_facts(&type) ||
            (type.kind != HX_CIPHERTEXT && type.kind != HX_PLAINTEXT && type.kind != HX_POLYNOMIAL))
            continue;
        HX_TRY(hx_replay_refuse_capture(runner->replay, "allocate its outputs"));
        type.params = program->params->id;
        runner->outputs->items[i] =
            hx_value_allocate(program->params, &type, runner->device, HX_PUBLIC);
        if (!runner->outputs->items[i])
            return hx_failure();
        runner->outputs->items[i]->tensor->buffer->may_change = true;
    }
    return HX_OK;
}

static hx_status keep_result(const hx_runner *runner, hx_value **output, const hx_value *result)
{
    if (result == *output)
        return HX_OK;
    HX_TRY(hx_replay_refuse_capture(runner->replay, "copy an output"));
    hx_device *device = result->tensor->device;
    HX_TRY(fit(output, result, device));
    if (result->tensor->data == (*output)->tensor->data)
        return HX_OK;
    return hx_tensor_gather(result->tensor, device, (*output)->tensor->data);
}

static hx_status replay(const char *call, hx_runner *runner, const hx_keys *keys)
{
    HX_TRY(refuse_budget(call, runner));
    for (size_t i = 0; i < runner->inputs->count; i++)
        if (!runner->inputs->items[i])
            return hx_fail(HX_ERROR_STATE, "%s: input %zu is empty; fill it with hx_runner_upload",
                           call, i);
    if (runner->replay->options.debug)
        HX_TRY(hx_replay_refuse_capture(runner->replay, "wait, in the debug mode"));
    HX_TRY(allocate_outputs(runner));
    hx_value **results = runner->results->items;
    runner->has_outputs = false;
    hx_status status = hx_runner_execute(call, runner, hx_values_items(runner->inputs), keys,
                                         runner->outputs->items, results);
    for (size_t i = 0; i < runner->outputs->count; i++) {
        if (status == HX_OK)
            status = keep_result(runner, &runner->outputs->items[i], results[i]);
        hx_release_variable(&results[i]);
    }
    runner->has_outputs = status == HX_OK;
    return status;
}

hx_status hx_runner_replay(hx_runner *runner, const hx_keys *keys)
{
    const char *call = "runner_replay";
    if (!hx_runner_enter(call, runner))
        return hx_failure();
    return hx_runner_leave(runner, replay(call, runner, keys));
}

const hx_value *hx_runner_input(const hx_runner *runner, size_t index)
{
    const char *call = "runner_input";
    if (!hx_check(call, runner, &hx_runner_class) ||
        !hx_check_index(call, "input", index, runner->inputs->count))
        return NULL;
    if (!runner->inputs->items[index])
        hx_set_error(HX_ERROR_STATE, "%s: input %zu is empty; fill it once with hx_runner_upload",
                     call, index);
    return runner->inputs->items[index];
}

const hx_value *hx_runner_output(const hx_runner *runner, size_t index)
{
    const char *call = "runner_output";
    if (!hx_check(call, runner, &hx_runner_class) ||
        !hx_check_index(call, "output", index, runner->outputs->count))
        return NULL;
    if (!runner->has_outputs)
        return hx_fail_null(HX_ERROR_STATE,
                            "%s: there are outputs only after hx_runner_replay has succeeded",
                            call);
    return runner->outputs->items[index];
}
