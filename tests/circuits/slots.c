#include "circuits/slots.h"

#include <math.h>
#include <stdlib.h>

#define DEEP_RING .size = sizeof(hx_config), .log_n = 10, .insecure = true, .digits = 3

const hx_config deep_exchanging = {DEEP_RING, .depth = 10, .chain = HX_CHAIN_EXCHANGING};
const hx_config deep_nested = {DEEP_RING, .depth = 10, .chain = HX_CHAIN_NESTED, .word_bits = 64};
const hx_config deep_narrow = {DEEP_RING, .depth = 10, .scale_bits = 29};

size_t rounds_or(size_t usual)
{
    const char *asked = getenv("HELIOX_TEST_ROUNDS");
    return asked ? strtoul(asked, NULL, 10) : usual;
}

double *values_in(const party *p, double low, double high)
{
    double *values = hx_allocate(p->slots, sizeof *values);
    assert_made(values);
    for (size_t i = 0; i < p->slots; i++)
        values[i] = i == 0 ? low : i == 1 ? high : low + (high - low) * (random_unit() + 1) / 2;
    return values;
}

hx_value *encrypt_values(const party *p, const double *values, size_t count, unsigned depth,
                         double scale)
{
    HX_AUTO hx_tensor *message = hx_tensor_vector(values, count);
    HX_AUTO hx_value *plaintext =
        hx_encode(p->engine, message, HX_ENCODE_OPTIONS(.depth = depth, .scale = scale));
    hx_value *ciphertext = hx_encrypt(p->engine, plaintext, p->secret);
    assert_made(ciphertext);
    return ciphertext;
}

double division_noise(const party *p)
{
    double scale = INFINITY;
    for (unsigned depth = 0; depth <= p->last_depth; depth++)
        scale = fmin(scale, hx_params_scale(p->params, depth));
    return (double)p->slots / 3 / scale;
}

hx_values *run_both_ways(const party *p, any_circuit *circuit, const hx_value *const *inputs,
                         size_t count, const void *context)
{
    hx_values *eager = circuit(p, inputs, count, context);
    assert_made(eager);
    HX_AUTO hx_program *program = hx_program_create(p->params);
    HX_LOCAL const hx_value **symbols = hx_allocate(count, sizeof(hx_value *));
    assert_made(symbols);
    for (size_t i = 0; i < count; i++)
        symbols[i] = hx_program_input(program, inputs[i]);
    HX_AUTO hx_values *outputs = circuit(p, symbols, count, context);
    assert_made(outputs);
    for (size_t i = 0; i < count; i++)
        hx_release(symbols[i]);
    for (size_t i = 0; i < hx_values_count(outputs); i++)
        assert_made(hx_program_output(program, hx_values_at(outputs, i)));
    HX_AUTO hx_plan *plan = hx_compile(p->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(inputs[0]));
    HX_AUTO hx_values *replayed = hx_run(runner, inputs, count, p->keys);
    assert_made(replayed);
    assert_int_equal(hx_values_count(replayed), hx_values_count(eager));
    for (size_t i = 0; i < hx_values_count(eager); i++)
        assert_true(same_value(hx_values_at(replayed, i), hx_values_at(eager, i)));
    return eager;
}

hx_values *only(hx_value *value)
{
    HX_AUTO const hx_value *owned = value;
    return hx_values_of(&owned, 1);
}
