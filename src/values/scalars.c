#include "values/scalars.h"

#include "base/memory.h"

#include <inttypes.h>

static hx_value *scalar(const char *call, const hx_params *params, hx_dtype dtype, const void *data)
{
    if (!hx_check(call, params, &hx_params_class))
        return NULL;
    HX_AUTO hx_tensor *tensor = hx_tensor_create(dtype, data, &(size_t){0}, 0);
    HX_AUTO hx_value *value = hx_value_from_tensor(params, tensor);
    if (value)
        value->is_literal = true;
    return hx_take(&value);
}

hx_value *hx_integer_scalar(const hx_params *params, int64_t integer)
{
    return scalar("integer_scalar", params, HX_INT64, &integer);
}

hx_value *hx_real_scalar(const hx_params *params, hx_dtype dtype, double real)
{
    if (dtype != HX_FLOAT32 && dtype != HX_FLOAT64)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "real_scalar: the dtype is %d, and must be HX_FLOAT32 or HX_FLOAT64",
                            (int)dtype);
    float narrow = (float)real;
    return scalar("real_scalar", params, dtype, dtype == HX_FLOAT32 ? (void *)&narrow : &real);
}

hx_status hx_read_host_scalar(const char *call, const char *role, const hx_value *value,
                              int64_t *number)
{
    if (!hx_is_host_scalar(&value->state))
        return hx_fail(HX_ERROR_STATE,
                       "%s: the %s is %s, and must be a host scalar; make one with "
                       "hx_integer_scalar",
                       call, role, hx_state_text(&value->state).chars);
    return hx_tensor_read(value->tensor, number, sizeof *number);
}

hx_status hx_read_trips(const hx_value *trips, int64_t *count)
{
    HX_TRY(hx_read_host_scalar("for", "count", trips, count));
    if (*count < 0)
        return hx_fail(HX_ERROR_ARGUMENT, "for: the count is %" PRId64 ", and must be 0 or more",
                       *count);
    return HX_OK;
}

hx_values *hx_repeat(const hx_value *trips, const hx_value *const *carried, size_t count,
                     hx_trip *trip, const void *context)
{
    int64_t end;
    if (hx_read_trips(trips, &end) != HX_OK)
        return NULL;
    HX_LOCAL const hx_value **arguments = hx_allocate(count + 1, sizeof(hx_value *));
    HX_AUTO hx_values *current = arguments ? hx_values_share(carried, count) : NULL;
    for (int64_t i = 0; current && i < end; i++) {
        HX_AUTO hx_values *previous = hx_take(&current);
        HX_AUTO hx_value *index = hx_integer_scalar(trips->params, i);
        arguments[0] = index;
        for (size_t k = 0; k < count; k++)
            arguments[k + 1] = previous->items[k];
        current = index ? trip(context, arguments) : NULL;
    }
    return hx_take(&current);
}
