/* Eager and compiled, on every device and thread count, give the same words.
 *
 * `compile_same_words K COUNT` instead runs share K of every preset's depths, on a real GPU; new
 * kernels take most of that time, so ctest runs the shares side by side. HELIOX_TEST_QUICK=1 cuts
 * them to the first two depths and the last, against one CPU device. */
#include "support/ways.h"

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
    circuit c = {.function = every_operation, .input_count = 3};
    c.inputs[0] = random_ciphertext(p, depth, shape);
    c.inputs[1] = random_ciphertext(p, depth, SINGLE);
    c.inputs[2] = random_plaintext(p, depth, SINGLE);
    c.constant = random_plaintext(p, depth, SINGLE);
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

#define MAX_STEPS 32

/* Operations are numbered through these groups. */
#define BASIC_OPERATIONS 14
#define CKKS_OPERATIONS (BASIC_OPERATIONS + 18)
#define OPERATIONS (CKKS_OPERATIONS + 19)

/* Values are numbered from 0: the inputs, then the result of each step. */
typedef struct step {
    unsigned operation;
    size_t a, b;
} step;

typedef struct script {
    step steps[MAX_STEPS];
    size_t count;
    size_t outputs[MAX_OUTPUTS];
    size_t output_count;
} script;

static hx_value *one_of_hoisted(hx_engine *engine, const hx_value *x, size_t which,
                                const hx_keys *keys)
{
    const int steps[] = {RIGHT_STEP, 0, LEFT_STEP};
    HX_AUTO hx_values *all = hx_rotate_hoisted(engine, x, steps, HX_COUNT(steps), keys);
    return hx_retain(hx_values_at(all, which % HX_COUNT(steps)));
}

static hx_value *basic_step(step s, const hx_value *const *values, const circuit *c,
                            hx_engine *engine, const hx_keys *keys)
{
    const hx_value *a = values[s.a], *b = values[s.b];
    const hx_value *plain = hx_value_kind(b) == HX_PLAINTEXT ? b : c->constant;
    switch (s.operation) {
    case 0:
        return hx_add(engine, a, b);
    case 1:
        return hx_subtract(engine, a, b);
    case 2:
        return hx_add_plain(engine, a, plain);
    case 3:
        return hx_multiply_plain(engine, a, plain);
    case 4:
        return hx_multiply(engine, a, b);
    case 5:
        return hx_relinearize(engine, a, keys);
    case 6:
        return hx_value_scale(a) > 0x1p70 ? hx_rescale(engine, a) : NULL;
    case 7:
        return hx_relinearize_rescale(engine, a, keys);
    case 8:
        return hx_multiply_relinearize_rescale(engine, a, b, keys);
    case 9:
        return hx_to_depth(engine, a, hx_value_depth(b), hx_value_scale(b));
    case 10:
        return hx_rotate(engine, a, s.b % 2 ? LEFT_STEP : RIGHT_STEP, keys);
    case 11:
        return one_of_hoisted(engine, a, s.b, keys);
    case 12:
        return hx_to_coefficient_domain(engine, a);
    default:
        return hx_to_ntt_domain(engine, a);
    }
}

static hx_value *ckks_step(step s, const hx_value *const *values, const circuit *c,
                           hx_engine *engine, const hx_keys *keys)
{
    const hx_value *a = values[s.a], *b = values[s.b], *terms[] = {a, a, b};
    bool is_plain = hx_value_kind(b) == HX_PLAINTEXT || hx_value_kind(b) == HX_COMPRESSED_PLAINTEXT;
    const hx_value *factors[] = {is_plain ? b : c->constant, c->inputs[3], c->constant};
    switch (s.operation - BASIC_OPERATIONS) {
    case 0:
        return hx_negate(engine, a);
    case 1:
        return hx_subtract_plain(engine, a, factors[s.b % 2]);
    case 2:
        return hx_add_complex(engine, a, 0.25, (double)(s.b % 2));
    case 3:
        return hx_sum(engine, terms, 3);
    case 4:
        return hx_square(engine, a);
    case 5:
        return hx_sum_plain_products(engine, terms, factors, 1 + s.b % 3);
    case 6:
        return hx_multiply_complex(engine, a, -0.5, (double)(s.b % 2));
    case 7:
        return hx_multiply_integer(engine, a, s.b % 2 ? INT64_MAX : (int64_t)s.b - 2);
    case 8:
        return hx_multiply_monomial(engine, a, (int64_t)s.b - 4);
    case 9:
        return hx_align(engine, a, b);
    case 10:
        return hx_restrict_modulus(engine, a, hx_value_depth(b));
    case 11:
        return hx_reinterpret_scale(engine, a, hx_value_scale(b));
    case 12:
        return hx_sum_rotations(engine, terms, (int[]){LEFT_STEP, RIGHT_STEP, (int)(s.b % 2)}, 3,
                                keys);
    case 13:
        return hx_conjugate(engine, a, keys);
    case 14:
        return hx_switch_key(engine, a, c->switching);
    case 15:
        return hx_convert(engine, a, hx_value_domain(b), 1 + s.b % 2);
    case 16:
        return hx_compress(engine, a, 1);
    default:
        return hx_expand(engine, a);
    }
}

static hx_value *as_polynomial(hx_engine *engine, const hx_value *x)
{
    if (hx_value_kind(x) == HX_POLYNOMIAL)
        return hx_retain(x);
    return hx_rns_extract(engine, x, hx_value_components(x) - 1);
}

static hx_value *one_key_product(hx_engine *engine, const hx_value *x, const hx_keys *keys)
{
    const hx_key *key = hx_keys_get(keys, HX_RELINEARIZATION_KEY, 0);
    HX_AUTO hx_values *lifted = hx_rns_mod_up(engine, x, key);
    const hx_value *digits[8];
    size_t count = hx_values_count(lifted);
    assert_true(count <= HX_COUNT(digits));
    for (size_t g = 0; g < count; g++)
        digits[g] = hx_values_at(lifted, g);
    HX_AUTO hx_values *sums = hx_rns_key_product(engine, digits, count, key);
    return hx_retain(hx_values_at(sums, 1));
}

/* The first row of x, beside its lift to the first special prime or else zeros. */
static hx_value *lift_and_join(hx_engine *engine, const hx_value *x, bool lifts)
{
    const size_t ids[] = {hx_value_prime_id(x, 0), hx_params_q_primes(hx_engine_params(engine))};
    HX_AUTO hx_value *row = hx_rns_restrict(engine, x, ids, 1);
    if (!lifts)
        return hx_rns_extend(engine, row, ids, 2);
    if (hx_value_form(row) == HX_STANDARD_FORM)
        advance(&row, hx_rns_to_montgomery(engine, row));
    HX_AUTO hx_value *lifted = hx_rns_lift(engine, row, &ids[1], 1);
    return hx_rns_join(engine, row, lifted);
}

static hx_value *rns_step(step s, const hx_value *const *values, hx_engine *engine,
                          const hx_keys *keys)
{
    hx_value *(*const binary[])(hx_engine *, const hx_value *, const hx_value *) = {
        hx_rns_add,      hx_rns_subtract,      hx_rns_multiply,
        hx_rns_add_lazy, hx_rns_subtract_lazy, hx_rns_multiply_lazy};
    hx_value *(*const unary[])(hx_engine *, const hx_value *) = {
        hx_rns_negate, hx_rns_reduce, hx_rns_to_montgomery, hx_rns_from_montgomery,
        hx_rns_mod_down};
    HX_AUTO hx_value *a = as_polynomial(engine, values[s.a]);
    HX_AUTO hx_value *b = as_polynomial(engine, values[s.b]);
    size_t operation = s.operation - CKKS_OPERATIONS;
    if (operation < HX_COUNT(binary))
        return binary[operation](engine, a, b);
    operation -= HX_COUNT(binary);
    if (operation < HX_COUNT(unary))
        return unary[operation](engine, a);
    switch (operation - HX_COUNT(unary)) {
    case 0:
        return hx_rns_multiply_monomial(engine, a, 256 * (int64_t)s.b);
    case 1:
        return hx_rns_multiply_integer(engine, a, (double)s.b - 2);
    case 2:
        return hx_rns_automorphism(engine, a, 2 * (uint32_t)s.b + 1);
    case 3:
        return hx_rns_pack(engine, (const hx_value *[]){a, b}, 1 + s.b % 2,
                           hx_value_depth(values[s.b]), 0);
    case 4:
        return hx_rns_rescale(engine, a, (size_t[]){0, 1}, 2);
    case 5:
        return one_key_product(engine, a, keys);
    default:
        return lift_and_join(engine, a, s.operation == OPERATIONS - 1);
    }
}

static hx_value *take_step(step s, const hx_value *const *values, const circuit *c,
                           hx_engine *engine, const hx_keys *keys)
{
    if (s.operation >= CKKS_OPERATIONS)
        return rns_step(s, values, engine, keys);
    return (s.operation < BASIC_OPERATIONS ? basic_step : ckks_step)(s, values, c, engine, keys);
}

static void release_steps(const hx_value *const *values, const circuit *c, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hx_release(values[c->input_count + i]);
}

static results follow_script(const circuit *c, hx_engine *engine, const hx_keys *keys)
{
    const script *s = c->context;
    const hx_value *values[MAX_INPUTS + MAX_STEPS];
    memcpy(values, c->inputs, sizeof c->inputs);
    for (size_t i = 0; i < s->count; i++) {
        values[c->input_count + i] = take_step(s->steps[i], values, c, engine, keys);
        assert_made(values[c->input_count + i]);
    }
    results r = {.count = s->output_count};
    for (size_t i = 0; i < r.count; i++)
        r.at[i] = hx_retain(values[s->outputs[i]]);
    release_steps(values, c, s->count);
    return r;
}

static size_t mostly_recent(size_t count)
{
    return count - 1 - random_below(random_below(2) ? 3 : count);
}

/* The rarer of two, so that each is used in few programs. */
static unsigned random_operation(const size_t *uses)
{
    unsigned one = (unsigned)random_below(OPERATIONS), other = (unsigned)random_below(OPERATIONS);
    return uses[one] < uses[other] ? one : other;
}

/* A step is well typed if the engine accepts it. Each operation gets several tries, or those that
 * accept the most would crowd out the rest. */
static script random_script(const party *p, const circuit *c, size_t length, size_t *uses)
{
    script s = {.output_count = 1 + random_below(MAX_OUTPUTS)};
    const hx_value *values[MAX_INPUTS + MAX_STEPS];
    memcpy(values, c->inputs, sizeof c->inputs);
    step next = {0};
    for (size_t tries = 0; s.count < length; tries++) {
        size_t count = c->input_count + s.count;
        if (tries % 8 == 0)
            next.operation = random_operation(uses);
        next.a = mostly_recent(count);
        next.b = mostly_recent(count);
        hx_error_clear();
        values[count] = take_step(next, values, c, p->engine, p->keys);
        if (values[count]) {
            uses[next.operation]++;
            s.steps[s.count++] = next;
            tries |= 7;
        }
    }
    for (size_t i = 0; i < s.output_count; i++)
        s.outputs[i] = i == 0 ? c->input_count + length - 1 : random_below(c->input_count + length);
    release_steps(values, c, length);
    return s;
}

static party party_that_conjugates(const hx_config *config)
{
    party p = party_of_config(config);
    HX_AUTO const hx_key *key = hx_conjugation_key(p.engine, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_keys *more = hx_keys_create(&key, 1);
    HX_AUTO hx_keys *fewer = p.keys;
    p.keys = hx_keys_merge(fewer, more);
    return p;
}

/* Inputs of three batch shapes, the last of them compressed, and a key to another key set. */
static circuit random_arguments(const party *p, unsigned depth, batch shape)
{
    circuit c = every_operation_at(p, depth, shape);
    HX_AUTO hx_tensor *numbers = random_message(p, shape.extents[0] ? BATCH(3, 1) : SINGLE);
    HX_AUTO hx_tensor *few = hx_tensor_slice(numbers, hx_tensor_rank(numbers) - 1, 0, 8, 1);
    HX_AUTO hx_key *stranger = hx_secret_key(p->engine);
    c.inputs[c.input_count++] = hx_encode(
        p->engine, few, HX_ENCODE_OPTIONS(.depth = depth, .slots = 8, .compressed = true));
    c.switching = hx_switching_key(p->engine, p->secret, stranger, HX_KEY_OPTIONS());
    assert_made(c.switching);
    return c;
}

static bool all_used(const size_t *uses)
{
    for (size_t operation = 0; operation < OPERATIONS; operation++)
        if (uses[operation] == 0)
            return false;
    return true;
}

static void random_programs(void **state)
{
    fleet f = fleet_create(party_that_conjugates(*state));
    size_t uses[OPERATIONS] = {0};
    for (unsigned i = 0; i < 30 || !all_used(uses); i++) {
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
        on_each_chain(random_programs),
        on_chain(one_runner_serves_two_key_sets, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
