#include "support/ways.h"

typedef enum way {
    EAGER,
    COMPILED,
    WHOLE,
    LOWERED,
    FUSED,
    WAY_COUNT
} way;

static const char *const way_names[WAY_COUNT] = {"eager", "compiled", "linked whole", "lowered",
                                                 "lowered and fused"};

void release_results(const results *r)
{
    for (size_t i = 0; i < r->count; i++)
        hx_release(r->at[i]);
}

circuit circuit_to(const circuit *c, hx_device *device)
{
    circuit moved = *c;
    for (size_t i = 0; i < c->input_count; i++)
        moved.inputs[i] = hx_value_to(c->inputs[i], device);
    moved.constant = hx_value_to(c->constant, device);
    moved.switching = c->switching ? hx_key_to(c->switching, device) : NULL;
    return moved;
}

void circuit_free(const circuit *c)
{
    for (size_t i = 0; i < c->input_count; i++)
        hx_release(c->inputs[i]);
    hx_release(c->constant);
    hx_release(c->switching);
}

hx_program *capture(const circuit *c, const party *p)
{
    hx_program *program = hx_program_create(p->params);
    circuit symbolic = *c;
    symbolic.constant = hx_retain(c->constant);
    symbolic.switching = hx_retain(c->switching);
    for (size_t i = 0; i < c->input_count; i++)
        symbolic.inputs[i] = hx_program_input(program, c->inputs[i]);
    results outputs = c->function(&symbolic, p->engine, p->keys);
    for (size_t i = 0; i < outputs.count; i++)
        assert_made(hx_program_output(program, outputs.at[i]));
    release_results(&outputs);
    circuit_free(&symbolic);
    return program;
}

fleet fleet_create(party p)
{
    fleet f = {.p = p};
    f.count = test_devices(f.devices);
    for (size_t i = 0; i < f.count; i++) {
        f.keys[i] = hx_keys_to(p.keys, f.devices[i]);
        assert_made(f.keys[i]);
    }
    return f;
}

void fleet_free(const fleet *f)
{
    for (size_t i = 0; i < f->count; i++)
        hx_release(f->keys[i]);
    party_free(&f->p);
}

static void make_plans(hx_plan **plans, const party *p, const circuit *c)
{
    HX_AUTO hx_program *program = capture(c, p);
    HX_AUTO hx_program *lowered = hx_program_transform(p->engine, program, "lower");
    HX_AUTO hx_program *fused = hx_program_transform(p->engine, lowered, "fuse");
    plans[EAGER] = NULL;
    plans[COMPILED] = hx_compile(p->engine, program);
    plans[WHOLE] = hx_link(p->engine, program);
    plans[LOWERED] = hx_link(p->engine, lowered);
    plans[FUSED] = hx_link(p->engine, fused);
    for (way w = COMPILED; w < WAY_COUNT; w++)
        assert_made(plans[w]);
}

static results run_plan(const hx_plan *plan, const circuit *c, const hx_keys *keys)
{
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(c->inputs[0]));
    HX_AUTO hx_values *outputs = hx_run(runner, c->inputs, c->input_count, keys);
    assert_made(outputs);
    results r = {.count = hx_values_count(outputs)};
    assert_in_range(r.count, 1, MAX_OUTPUTS);
    for (size_t i = 0; i < r.count; i++)
        r.at[i] = hx_retain(hx_values_at(outputs, i));
    return r;
}

/* A region gives its key set to all its polynomials, even one that Eager knows to need none. */
static bool same_facts(const hx_value *a, const hx_value *eager)
{
    if ((hx_value_key_set(eager) == 0 || hx_value_key_set(a) == hx_value_key_set(eager)) &&
        hx_value_is_lazy(a) == hx_value_is_lazy(eager))
        return true;
    print_error("values of kind %d differ in key set or laziness\n", hx_value_kind(a));
    return false;
}

typedef struct comparison {
    hx_engine *engine;
    hx_plan *plans[WAY_COUNT];
    results expected;
} comparison;

static void check_first_ways(const comparison *with, way count, const circuit *c,
                             const hx_keys *keys)
{
    for (way w = EAGER; w < count; w++) {
        results found =
            w == EAGER ? c->function(c, with->engine, keys) : run_plan(with->plans[w], c, keys);
        assert_int_equal(found.count, with->expected.count);
        for (size_t i = 0; i < found.count; i++) {
            assert_made(found.at[i]);
            assert_ptr_equal(hx_value_device(found.at[i]), hx_value_device(c->inputs[0]));
            if (!same_value(found.at[i], with->expected.at[i]) ||
                !same_facts(found.at[i], with->expected.at[i]))
                fail_msg("output %zu, %s, with %u threads", i, way_names[w], hx_threads());
        }
        release_results(&found);
    }
}

void check_ways(const fleet *f, const circuit *c, cpu_ways on_cpus, reach how_far)
{
    comparison with = {.engine = f->p.engine, .expected = c->function(c, f->p.engine, f->p.keys)};
    make_plans(with.plans, &f->p, c);
    for (size_t i = 0; i < f->count; i++) {
        if (!reaches(how_far, f->devices[i]))
            continue;
        circuit placed = circuit_to(c, f->devices[i]);
        if (f->devices[i]->kind != HX_DEVICE_CPU) {
            check_first_ways(&with, WAY_COUNT, &placed, f->keys[i]);
        } else if (on_cpus == EAGER_AND_COMPILED) {
            check_first_ways(&with, COMPILED + 1, &placed, f->keys[i]);
        } else if (on_cpus == EVERY_WAY) {
            for (unsigned threads = 1; threads <= 3; threads += 2) {
                assert_ok(hx_set_threads(threads));
                check_first_ways(&with, WAY_COUNT, &placed, f->keys[i]);
            }
            assert_ok(hx_set_threads(0));
        }
        circuit_free(&placed);
    }
    for (way w = EAGER; w < WAY_COUNT; w++)
        hx_release(with.plans[w]);
    release_results(&with.expected);
}
