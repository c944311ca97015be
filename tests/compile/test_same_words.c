/* Eager and compiled, on every device and thread count, give the same words.
 *
 * `compile_same_words K COUNT` instead runs share K of every preset's depths, on a real GPU; new
 * kernels take most of that time, so ctest runs the shares side by side. HELIOX_TEST_QUICK=1 cuts
 * them to the first two depths and the last, against one CPU device. */
#include "support/scripts.h"

#include <stdlib.h>
#include <string.h>

/* ---- One circuit with every operation ---- */

static hx_value *linear_part(hx_engine *engine, const hx_value *const *inputs, const hx_keys *keys)
{
    const int steps[] = {LEFT_STEP, RIGHT_STEP};
    HX_AUTO hx_value *sum = hx_add(engine, inputs[0], inputs[1]);
    HX_AUTO hx_value *shifted = hx_add_plain(engine, sum, inputs[2]);
    HX_AUTO hx_value *rotated = hx_rotate(engine, shifted, LEFT_STEP, keys);
    HX_AUTO hx_values *both = hx_rotate_hoisted(engine, inputs[1], steps, HX_COUNT(steps), keys);
    HX_AUTO hx_value *difference =
        hx_subtract(engine, hx_values_at(both, 0), hx_values_at(both, 1));
    HX_AUTO hx_value *coefficients = hx_to_coefficient_domain(engine, difference);
    HX_AUTO hx_value *doubled = hx_add(engine, coefficients, coefficients);
    HX_AUTO hx_value *evaluations = hx_to_ntt_domain(engine, doubled);
    return hx_add(engine, rotated, evaluations);
}

static hx_value *quadratic_part(hx_engine *engine, const hx_value *x, const hx_value *y,
                                const hx_value *constant, const hx_keys *keys)
{
    HX_AUTO hx_value *product = hx_multiply(engine, x, y);
    HX_AUTO hx_value *linear = hx_relinearize(engine, product, keys);
    HX_AUTO hx_value *separate = hx_rescale(engine, linear);
    HX_AUTO hx_value *scaled = hx_multiply_plain(engine, y, constant);
    HX_AUTO hx_value *longer = hx_add(engine, product, scaled);
    HX_AUTO hx_value *merged = hx_relinearize_rescale(engine, longer, keys);
    HX_AUTO hx_value *whole = hx_multiply_relinearize_rescale(engine, y, y, keys);
    HX_AUTO hx_value *lowered = hx_to_depth(engine, x, hx_value_depth(x) + 1, 0);
    HX_AUTO hx_value *first_half = hx_add(engine, separate, merged);
    HX_AUTO hx_value *second_half = hx_add(engine, whole, lowered);
    return hx_add(engine, first_half, second_half);
}

/* The last depth has no room for a product. */
static results every_operation(const circuit *c, hx_engine *engine, const hx_keys *keys)
{
    const hx_value *x = c->inputs[0];
    HX_AUTO hx_value *linear = linear_part(engine, c->inputs, keys);
    if (hx_value_depth(x) == hx_params_depth(hx_engine_params(engine)))
        return (results){{hx_take(&linear)}, 1};
    return (results){{quadratic_part(engine, x, linear, c->constant, keys)}, 1};
}

static circuit every_operation_at(const party *p, unsigned depth, batch shape)
{
    circuit c = basic_arguments(p, depth, shape);
    c.function = every_operation;
    return c;
}

static void check_depth(const fleet *f, unsigned depth, batch shape, cpu_ways on_cpus,
                        reach how_far)
{
    circuit c = every_operation_at(&f->p, depth, shape);
    check_ways(f, &c, on_cpus, how_far);
    circuit_free(&c);
}

/* A real GPU gets every depth of the presets, so here it needs only batches and 64-bit words. */
static reach reach_of(const hx_config *config, unsigned depth)
{
    if (config == &exchanging_32 && depth == 0)
        return ALL_DEVICES;
    return (config == &exchanging_32 || config == &nested_64) && depth == 1 ? REAL_DEVICES
                                                                            : CPU_DEVICES;
}

static void small_rings_at_every_depth(void **state)
{
    fleet f = fleet_create(party_of_config(*state));
    for (unsigned depth = 0; depth <= f.p.last_depth; depth++)
        check_depth(&f, depth, depth == 1 ? BATCH(2, 3) : SINGLE, EVERY_WAY,
                    reach_of(*state, depth));
    fleet_free(&f);
}

static void the_smallest_preset_at_every_depth(void **state)
{
    (void)state;
    fleet f = fleet_create(party_of_preset("n13-s40-d2"));
    for (unsigned depth = 0; depth <= f.p.last_depth; depth++)
        check_depth(&f, depth, SINGLE, EVERY_WAY, REAL_DEVICES);
    fleet_free(&f);
}

/* The other tests have 2^10, and the presets 2^13 to 2^16. */
static void the_other_ring_sizes_at_every_depth(void **state)
{
    (void)state;
    const unsigned sizes[] = {11, 12, 17};
    for (size_t i = 0; i < HX_COUNT(sizes); i++) {
        fleet f = fleet_create(party_of_config(
            HX_CONFIG(.log_n = sizes[i], .depth = 2, .digits = 2, .insecure = true)));
        for (unsigned depth = 0; depth <= f.p.last_depth; depth++)
            check_depth(&f, depth, SINGLE, EAGER_AND_COMPILED, REAL_DEVICES);
        fleet_free(&f);
    }
}

static unsigned long share, share_count;

static void every_preset_on_a_real_gpu(void **state)
{
    (void)state;
    if (cuda_is_standin())
        skip();
    const char *setting = getenv("HELIOX_TEST_QUICK");
    bool quick = setting && strcmp(setting, "1") == 0;
    for (size_t i = 0, number = 0; i < MAIN_PRESETS; i++) {
        fleet f = fleet_create(party_of_preset(hx_preset_name(i)));
        for (unsigned depth = 0; depth <= f.p.last_depth; depth++)
            if ((!quick || depth < 2 || depth == f.p.last_depth) && number++ % share_count == share)
                check_depth(&f, depth, SINGLE, quick ? NO_CPU_WAYS : EAGER_AND_COMPILED,
                            REAL_DEVICES);
        fleet_free(&f);
    }
}

static hx_values *run_for(const fleet *client, size_t site, hx_runner *runner, const circuit *c)
{
    circuit placed = circuit_to(c, client->devices[site]);
    hx_values *outputs = hx_run(runner, placed.inputs, placed.input_count, client->keys[site]);
    assert_made(outputs);
    circuit_free(&placed);
    return outputs;
}

static void assert_belongs_to(const party *p, const hx_values *outputs, const circuit *c)
{
    results eager = every_operation(c, p->engine, p->keys);
    assert_true(same_value(hx_values_at(outputs, 0), eager.at[0]));
    HX_AUTO hx_value *opened = hx_decrypt(p->engine, hx_values_at(outputs, 0), p->secret);
    assert_made(opened);
    release_results(&eager);
}

static void one_runner_serves_two_key_sets(void **state)
{
    fleet one = fleet_create(party_of_config(*state));
    fleet other = fleet_create(party_of_config(*state));
    circuit of_one = every_operation_at(&one.p, 0, SINGLE);
    circuit of_other = every_operation_at(&other.p, 0, SINGLE);
    hx_release(of_other.constant);
    of_other.constant = hx_retain(of_one.constant);
    HX_AUTO hx_program *program = capture(&of_one, &one.p);
    HX_AUTO hx_plan *plan = hx_compile(one.p.engine, program);
    for (size_t site = 0; site < one.count; site++) {
        HX_AUTO hx_runner *runner = hx_runner_create(plan, one.devices[site]);
        HX_AUTO hx_values *first = run_for(&one, site, runner, &of_one);
        HX_AUTO hx_values *second = run_for(&other, site, runner, &of_other);
        assert_belongs_to(&one.p, first, &of_one);
        assert_belongs_to(&other.p, second, &of_other);
    }
    circuit_free(&of_one);
    circuit_free(&of_other);
    fleet_free(&one);
    fleet_free(&other);
}

/* ---- Random programs ---- */

static void random_programs(void **state)
{
    fleet f = fleet_create(party_that_conjugates(*state));
    size_t uses[SCRIPT_OPERATIONS] = {0};
    for (unsigned i = 0; i < 30 || unused_operations(uses) > 0; i++) {
        assert_true(i < 300);
        circuit c = random_arguments(&f.p, i % 2, i % 3 ? SINGLE : BATCH(2));
        script s = random_script(&f.p, &c, 3 + i % 30, uses);
        c.function = follow_script;
        c.context = &s;
        check_ways(&f, &c, EVERY_WAY, i == 0 || i == 13 ? reach_of(*state, i % 2) : CPU_DEVICES);
        circuit_free(&c);
    }
    fleet_free(&f);
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        share = strtoul(argv[1], NULL, 10);
        share_count = strtoul(argv[2], NULL, 10);
        const struct CMUnitTest presets[] = {cmocka_unit_test(every_preset_on_a_real_gpu)};
        return share < share_count ? cmocka_run_group_tests(presets, NULL, NULL) : EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        on_each_chain(small_rings_at_every_depth),
        cmocka_unit_test(the_smallest_preset_at_every_depth),
        cmocka_unit_test(the_other_ring_sizes_at_every_depth),
        on_each_chain(random_programs),
        on_chain(one_runner_serves_two_key_sets, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
