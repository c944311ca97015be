#include "engine/capture.h"

static hx_status check_recordable(const hx_program *program, const hx_invocation *call,
                                  const hx_value *operand, size_t index)
{
    if (operand->program && operand->program != program)
        return hx_refuse(call, HX_ERROR_STATE,
                         "operand %zu is a symbol of another Program; make it an input of this one",
                         index + 1);
    if (operand->tensor && operand->tensor->buffer->secrecy == HX_SECRET)
        return hx_refuse(call, HX_ERROR_SECURITY,
                         "a Program must not hold a secret, and operand %zu, a %s, is one; make "
                         "this call before or after the run",
                         index + 1, hx_kind_name(operand->state.kind));
    return HX_OK;
}

hx_status hx_record(hx_program *program, const hx_inference *inferred,
                    const hx_value *const *operands, hx_value **results)
{
    const hx_invocation *call = &inferred->call;
    if (inferred->results[0].kind == HX_MESSAGE)
        return hx_refuse(call, HX_ERROR_STATE, "%s",
                         "the value is symbolic and has no slots; run its Program first");
    for (size_t i = 0; i < call->operand_count; i++)
        HX_TRY(check_recordable(program, call, operands[i], i));
    HX_LOCAL hx_id *ids = hx_allocate(call->operand_count, sizeof *ids);
    if (!ids)
        return hx_failure();
    for (size_t i = 0; i < call->operand_count; i++)
        ids[i] = operands[i]->program ? operands[i]->id : hx_capture_material(program, operands[i]);
    hx_id first = hx_add_op(program, &(hx_op){.def = call->def,
                                              .operands = ids,
                                              .operand_count = call->operand_count,
                                              .attributes = call->attributes,
                                              .regions = {call->regions[0], call->regions[1]},
                                              .implementation = call->implementation});
    if (first == HX_NONE)
        return hx_failure();
    for (hx_id i = 0; i < inferred->result_count; i++) {
        results[i] = hx_value_symbol(program->params, &inferred->results[i], program, first + i);
        if (results[i])
            continue;
        while (i-- > 0)
            hx_release_variable(&results[i]);
        return hx_failure();
    }
    return HX_OK;
}

static bool check_member(const char *call, const hx_program *program, const hx_value *value)
{
    return hx_check(call, program, &hx_program_class) && hx_check(call, value, &hx_value_class) &&
           (value->state.params == program->params->id ||
            hx_fail_false(HX_ERROR_STATE, "%s: the %s belongs to other parameters than the Program",
                          call, hx_kind_name(value->state.kind)));
}

hx_value *hx_program_input(hx_program *program, const hx_value *example)
{
    if (!check_member("program_input", program, example))
        return NULL;
    hx_id id = hx_add_input(program, &example->state);
    return id == HX_NONE ? NULL
                         : hx_value_symbol(program->params, hx_type_of(program, id), program, id);
}

hx_program *hx_program_output(hx_program *program, const hx_value *value)
{
    if (!check_member("program_output", program, value))
        return NULL;
    if (value->program != program)
        return hx_fail_null(
            HX_ERROR_STATE,
            "program_output: the value is %s; compute it from this Program's inputs",
            value->program ? "a symbol of another Program" : "not symbolic");
    return hx_add_output(program, value->id) == HX_OK ? program : NULL;
}

hx_value *hx_symbol_of(hx_program *program, hx_id id)
{
    return id == HX_NONE ? NULL
                         : hx_as_value(hx_value_symbol(program->params, hx_type_of(program, id),
                                                       program, id));
}
