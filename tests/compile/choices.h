/* What the tests of the passes that make choices share. */
#ifndef TESTS_COMPILE_CHOICES_H
#define TESTS_COMPILE_CHOICES_H

#include "support/ir.h"
#include "support/party.h"

#define assert_pass_refuses(engine, passes, text, code, message)                     \
    do {                                                                             \
        HX_AUTO hx_program *given = parse_ir(engine, text);                          \
        assert_refused(!hx_program_transform(engine, given, passes), code, message); \
    } while (0)

/* The test's party: of its own hx_config, or else of exchanging_32. */
static inline int make_party(void **state)
{
    party *p = hx_allocate(1, sizeof *p);
    assert_made(p);
    *p = party_of_config(*state ? *state : &exchanging_32);
    *state = p;
    return 0;
}

static inline int free_party(void **state)
{
    party_free(*state);
    hx_free(*state);
    return 0;
}

#define with_party(test) cmocka_unit_test_setup_teardown(test, make_party, free_party)
#define with_party_of(test, config) \
    ((struct CMUnitTest){#test "/" #config, test, make_party, free_party, (void *)&(config)})

static inline hx_engine *engine_of(void **state)
{
    return ((party *)*state)->engine;
}

/* The first output, for one input. */
static inline hx_value *run_once(const party *p, const hx_plan *plan, const hx_value *x)
{
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    HX_AUTO hx_keys *keys = hx_keys_to(p->keys, hx_value_device(x));
    HX_AUTO hx_values *outputs = hx_run(runner, &x, 1, keys);
    assert_made(outputs);
    return hx_retain(hx_values_at(outputs, 0));
}

/* Every kind of key switch that a party has keys for, with and without a rescale. */
static inline hx_value *switch_keys_every_way(const party *p, const hx_value *x)
{
    hx_engine *engine = p->engine;
    const int steps[] = {LEFT_STEP, RIGHT_STEP};
    HX_AUTO hx_values *turns = hx_rotate_hoisted(engine, x, steps, 2, p->keys);
    const hx_value *terms[] = {hx_values_at(turns, 0), hx_values_at(turns, 1)};
    hx_value *y = hx_sum_rotations(engine, terms, steps, 2, p->keys);
    advance(&y, hx_multiply_relinearize_rescale(engine, y, x, p->keys));
    HX_AUTO hx_value *square = hx_multiply(engine, y, y);
    HX_AUTO hx_value *linear = hx_relinearize(engine, square, p->keys);
    advance(&y, hx_relinearize_rescale(engine, square, p->keys));
    HX_AUTO hx_value *lower = hx_rescale(engine, linear);
    advance(&y, hx_add(engine, y, lower));
    return y;
}

static inline hx_program *capture_key_switches(const party *p, const hx_value *example)
{
    hx_program *program = hx_program_create(p->params);
    HX_AUTO hx_value *x = hx_program_input(program, example);
    HX_AUTO hx_value *y = switch_keys_every_way(p, x);
    assert_made(hx_program_output(program, y));
    return program;
}

/* After these passes, and bound and linked, that circuit gives Eager's words. */
static inline void assert_eager_words(const party *p, const char *passes)
{
    HX_AUTO hx_value *x = random_ciphertext(p, 0, SINGLE);
    HX_AUTO hx_value *expected = switch_keys_every_way(p, x);
    HX_AUTO hx_program *program = capture_key_switches(p, x);
    HX_AUTO hx_program *after = hx_program_transform(p->engine, program, passes);
    HX_AUTO hx_plan *plan = hx_link(p->engine, hx_program_bind_tables(p->engine, after));
    HX_AUTO hx_value *found = run_once(p, plan, x);
    if (!same_value(found, expected))
        fail_msg("after %s", passes);
}

#endif
