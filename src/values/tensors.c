/* Ordinary tensors as values. */
#include "values/value.h"

hx_value *hx_wrap_numbers(const char *call, const hx_params *params, const hx_tensor *tensor)
{
    if (!hx_check(call, params, &hx_params_class) || !hx_check(call, tensor, &hx_tensor_class))
        return NULL;
    if (tensor->dtype == HX_UINT32 || tensor->dtype == HX_UINT64)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: the tensor holds words; make it HX_FLOAT64 or another dtype of "
                            "numbers, or use hx_value_from_words",
                            call);
    if (tensor->rank > HX_MAX_TENSOR_RANK)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: the tensor has %zu axes, and may have %d", call,
                            tensor->rank, HX_MAX_TENSOR_RANK);
    hx_state state = {.kind = HX_TENSOR,
                      .dtype = tensor->dtype,
                      .params = params->id,
                      .batch = hx_batch_of(tensor->shape, tensor->rank)};
    return hx_value_wrap(params, &state, tensor);
}

hx_value *hx_value_from_tensor(const hx_params *params, const hx_tensor *tensor)
{
    return hx_wrap_numbers("value_from_tensor", params, tensor);
}

hx_tensor *hx_value_tensor(const hx_value *value)
{
    if (!hx_check_concrete("value_tensor", value))
        return NULL;
    if (value->state.kind != HX_TENSOR)
        return hx_fail_null(HX_ERROR_STATE,
                            "value_tensor: the value is a %s; decode it, or use hx_value_words",
                            hx_kind_name(value->state.kind));
    return hx_retain(value->tensor);
}

hx_dtype hx_value_dtype(const hx_value *value)
{
    if (!hx_check("value_dtype", value, &hx_value_class))
        return 0;
    return hx_is_tensor(value->state.kind) ? value->state.dtype : hx_word_dtype(value->params);
}
