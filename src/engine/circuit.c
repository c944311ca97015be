#include "engine/circuit.h"

#include "engine/capture.h"

hx_values *hx_invoke(const hx_callback *callback, const hx_value *const *arguments, size_t count)
{
    HX_AUTO hx_values *results =
        callback->circuit(callback->engine, callback->keys, arguments, count, callback->context);
    return hx_check(callback->call, results, &hx_values_class) ? hx_take(&results) : NULL;
}

hx_status hx_record_callback(hx_program *program, const hx_callback *callback,
                             const hx_values *symbols)
{
    HX_AUTO hx_values *results = hx_invoke(callback, hx_values_items(symbols), symbols->count);
    if (!results)
        return hx_failure();
    for (size_t i = 0; i < results->count; i++) {
        HX_TRY(hx_check_recordable(callback->call, "result", i, program, results->items[i]));
        HX_TRY(hx_add_output(program, hx_capture(program, results->items[i])));
    }
    return HX_OK;
}
