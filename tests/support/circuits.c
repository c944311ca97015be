#include "support/circuits.h"

#include "values/value.h"

hx_values *only(hx_value *value)
{
    HX_AUTO hx_value *taken = value;
    return hx_values_of(VALUES(value));
}

hx_value *first_of(hx_values *values)
{
    HX_AUTO hx_values *taken = values;
    return hx_retain(hx_values_at(values, 0));
}

hx_program *capture_circuit(const party *p, hx_circuit *function, void *context,
                            const hx_value *const *examples, size_t count)
{
    HX_AUTO hx_program *program = hx_program_create(p->params);
    HX_AUTO hx_values *symbols = hx_values_create(count);
    assert_made(symbols);
    for (size_t i = 0; i < count; i++)
        symbols->items[i] = hx_program_input(program, examples[i]);
    HX_AUTO hx_values *outputs =
        function(p->engine, p->keys, hx_values_items(symbols), count, context);
    for (size_t i = 0; outputs && i < outputs->count; i++)
        assert_made(hx_program_output(program, outputs->items[i]));
    return outputs ? hx_take(&program) : NULL;
}

hx_values *run_plan(const party *p, const hx_plan *plan, const hx_value *const *inputs,
                    size_t count)
{
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    return hx_run(runner, inputs, count, p->keys);
}

void assert_same_values(const hx_values *a, const hx_values *b)
{
    assert_made(a);
    assert_made(b);
    assert_int_equal(a->count, b->count);
    for (size_t i = 0; i < a->count; i++) {
        assert_true(same_value(a->items[i], b->items[i]));
        assert_ptr_equal(hx_value_device(a->items[i]), hx_value_device(b->items[i]));
    }
}

void assert_runs_as(const party *p, const hx_program *program, hx_circuit *function, void *context,
                    const hx_value *const *inputs, size_t count)
{
    HX_AUTO hx_values *eager = function(p->engine, p->keys, inputs, count, context);
    assert_made(eager);
    assert_ok(hx_program_verify(program));
    for (int compiled = 0; compiled < 2; compiled++) {
        HX_AUTO hx_plan *plan = (compiled ? hx_compile : hx_link)(p->engine, program);
        HX_AUTO hx_values *planned = run_plan(p, plan, inputs, count);
        assert_same_values(eager, planned);
    }
}
