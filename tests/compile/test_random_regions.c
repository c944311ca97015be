/* Seeded random regions of `rns` and `ntt` operations give, on every device, the words of those
 * operations run one at a time in portable C, which tests/ops holds to the oracle. */
#include "support/devices.h"
#include "support/ir.h"
#include "support/party.h"
#include "support/views.h"

#include "math/host_words.h"
#include "ops/ntt.h"
#include "ops/rules.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum reach {
    RNS_FUSED,
    NTT_FUSED,
    LIFT_FUSED
} reach;

static const char *const implementations[] = {"rns-fused", "ntt-fused", "lift-fused"};

/* The inputs. */
enum {
    MAIN,
    ALIAS, /* of MAIN */
    COEFFICIENTS,
    LAZY,
    CIPHERTEXT,
    REPEATED, /* compressed plaintexts, in each domain */
    SPARSE,
    KEY,
    INPUTS
};

/* ---- Inputs ---- */

static hx_state input_type(const hx_params *params, size_t input)
{
    static const hx_batch whole = {2, {2, 3}}, row = {1, {3}}, column = {2, {2, 1}};
    hx_state type = {.params = params->id};
    hx_domain domain =
        input == COEFFICIENTS || input == SPARSE ? HX_COEFFICIENT_DOMAIN : HX_NTT_DOMAIN;
    if (input == KEY) {
        hx_set_key_layout(&type, params, HX_RELINEARIZATION_KEY, 0, 0);
    } else if (input >= CIPHERTEXT) {
        bool compressed = input != CIPHERTEXT;
        hx_set_layout(&type, params, compressed ? HX_COMPRESSED_PLAINTEXT : HX_CIPHERTEXT,
                      compressed ? 1 : 2, 0, domain);
        type.scale = params->levels[0].scale;
        type.log_gap = compressed ? 1 + (uint32_t)random_below(params->log_n - 1) : 0;
        type.batch = compressed ? (hx_batch){0} : column;
    } else {
        type.kind = HX_POLYNOMIAL;
        type.components = 1;
        type.domain = domain;
        type.primes = input <= ALIAS ? params->levels[0].primes : hx_all_primes(params);
        type.lazy = input == LAZY;
        type.batch = input == LAZY ? row : whole;
    }
    type.form = HX_MONTGOMERY_FORM;
    return type;
}

/* A quarter of the words are at an end of their range. */
static hx_value *random_value(const hx_params *params, const hx_state *type)
{
    hx_value *value = hx_as_value(hx_value_allocate(params, type, hx_host(), HX_PUBLIC));
    assert_made(value);
    size_t next = 0;
    for (size_t left = hx_batch_size(&type->batch) * type->components; left > 0; left--)
        HX_FOR_EACH_PRIME (id, type->primes) {
            uint64_t bound = params->primes[id].q << type->lazy;
            for (size_t i = 0; i < params->n >> type->log_gap; i++) {
                uint64_t bits = random_bits();
                hx_set_word(value->tensor->data, params->word_bits, next++,
                            bits >> 62 ? bits % bound : bits % 2 * (bound - 1));
            }
        }
    return value;
}

/* Rows lie packed, at a multiple of 64 bytes that is read in place, or at odd addresses. */
static hx_values *place_inputs(const hx_values *packed, hx_device *device)
{
    static const size_t paddings[] = {0, 16, 1, 3};
    hx_values *placed = hx_values_create(INPUTS);
    assert_made(placed);
    size_t turn = random_below(HX_COUNT(paddings));
    for (size_t i = 0; i < INPUTS; i++) {
        const hx_value *value = packed->items[i];
        spacing how = {.padding = paddings[(turn + i) % HX_COUNT(paddings)]};
        HX_AUTO hx_tensor *view = spaced_copy(value->tensor, how, device);
        placed->items[i] = i == ALIAS
                               ? hx_retain(placed->items[MAIN])
                               : hx_as_value(hx_value_wrap(value->params, &value->state, view));
    }
    return placed;
}

/* ---- Programs: each step takes a polynomial and gives another ---- */

typedef struct grower {
    hx_program *program;
    reach how_far;
    hx_ids grown; /* the result of each step */
} grower;

#define TYPE(id) hx_type_of(g->program, id)
#define IDS(...) (hx_id[]){__VA_ARGS__}, HX_COUNT(((hx_id[]){__VA_ARGS__}))
#define WITH(...) ((hx_attribute[HX_MAX_ATTRIBUTES]){__VA_ARGS__})

static hx_id apply(const grower *g, const hx_op_def *def, const hx_id *operands, size_t count,
                   const hx_attribute *attributes)
{
    hx_id id = hx_apply(g->program, def, operands, count, attributes);
    check_success(id != HX_NONE, def->name, __FILE__, __LINE__);
    return id;
}

static hx_basis some_of(hx_basis primes, unsigned most)
{
    hx_basis chosen = HX_NO_PRIMES;
    for (unsigned left = most; left > 0; left--) {
        uint64_t skipped = random_below(hx_basis_count(primes));
        HX_FOR_EACH_PRIME (id, primes)
            chosen = skipped-- == 0 ? hx_basis_with(chosen, id) : chosen;
    }
    return chosen;
}

static hx_id over(const grower *g, hx_id x, hx_basis primes)
{
    hx_basis both = hx_basis_union(TYPE(x)->primes, primes);
    if (!hx_basis_equal(both, TYPE(x)->primes))
        x = apply(g, &hx_op_rns_extend, IDS(x), WITH(hx_primes(both)));
    return hx_basis_equal(both, primes)
               ? x
               : apply(g, &hx_op_rns_restrict, IDS(x), WITH(hx_primes(primes)));
}

static hx_id change_form(grower *g, hx_id x)
{
    bool is_standard = TYPE(x)->form == HX_STANDARD_FORM;
    return apply(g, is_standard ? &hx_op_rns_to_montgomery : &hx_op_rns_from_montgomery, IDS(x),
                 NULL);
}

static hx_id in_form(grower *g, hx_id x, hx_form form)
{
    return TYPE(x)->form == form ? x : change_form(g, x);
}

static bool can_multiply(const grower *g, hx_id x)
{
    return TYPE(x)->domain == HX_NTT_DOMAIN && TYPE(x)->form == HX_MONTGOMERY_FORM;
}

/* An input, one of its components, or an earlier result, in the representation of x. */
static hx_id partner_of(grower *g, hx_id x)
{
    hx_id y;
    do
        y = random_below(3) ? (hx_id)random_below(INPUTS)
                            : g->grown.items[random_below(g->grown.count)];
    while (TYPE(y)->domain != TYPE(x)->domain);
    if (TYPE(y)->kind != HX_POLYNOMIAL)
        y = apply(g, &hx_op_rns_extract, IDS(y),
                  WITH(hx_integer((int64_t)random_below(TYPE(y)->components))));
    y = over(g, y, TYPE(x)->primes);
    return in_form(g, y, TYPE(x)->form);
}

static hx_id combine(grower *g, hx_id x)
{
    static const hx_op_def *const defs[] = {&hx_op_rns_add,      &hx_op_rns_add_lazy,
                                            &hx_op_rns_subtract, &hx_op_rns_subtract_lazy,
                                            &hx_op_rns_multiply, &hx_op_rns_multiply_lazy};
    const hx_op_def *def = defs[random_below(can_multiply(g, x) ? 6 : 4)];
    hx_id y = partner_of(g, x);
    return random_below(2) ? apply(g, def, IDS(x, y), NULL) : apply(g, def, IDS(y, x), NULL);
}

static hx_id alter(grower *g, hx_id x)
{
    hx_attribute power = hx_integer((int64_t)random_below(4 * g->program->params->n));
    hx_attribute number = hx_real((double)random_below(1 << 20) - 9);
    switch (random_below(can_multiply(g, x) ? 6 : 4)) {
    case 0:
        return apply(g, &hx_op_rns_negate, IDS(x), NULL);
    case 1:
        return apply(g, &hx_op_rns_reduce, IDS(x), NULL);
    case 2:
        return apply(g, &hx_op_rns_scale, IDS(x), WITH(number));
    case 3:
        return change_form(g, x);
    case 4:
        return apply(g, &hx_op_rns_add_monomial, IDS(x), WITH(power, number));
    default:
        return apply(g, &hx_op_rns_multiply_monomial, IDS(x), WITH(power));
    }
}

static hx_id repack(grower *g, hx_id x)
{
    unsigned depth = (unsigned)random_below(2);
    x = over(g, x, g->program->params->levels[depth].primes);
    x = TYPE(x)->lazy ? apply(g, &hx_op_rns_reduce, IDS(x), NULL) : x;
    hx_id y = apply(g, &hx_op_rns_reduce, IDS(partner_of(g, x)), NULL);
    hx_id whole =
        apply(g, &hx_op_rns_pack, IDS(y, x), WITH(hx_integer(HX_CIPHERTEXT), hx_integer(depth)));
    assert_ok(hx_add_output(g->program, whole));
    return apply(g, &hx_op_rns_extract, IDS(whole), WITH(hx_integer(1)));
}

static hx_id multiply_by_key(grower *g, hx_id x)
{
    if (!can_multiply(g, x))
        return in_form(g, x, HX_MONTGOMERY_FORM);
    hx_id operands[1 + HX_MAX_DIGITS] = {KEY, over(g, x, TYPE(KEY)->primes)};
    hx_op op = {&hx_op_rns_key_product, operands,
                .operand_count = 1 + hx_key_digit_count(TYPE(KEY))};
    for (size_t k = 2; k < op.operand_count; k++)
        operands[k] = partner_of(g, operands[1]);
    hx_id sums[2];
    if (g->how_far == LIFT_FUSED) {
        assert_ok(hx_add_recipe(g->program, &op, sums));
    } else {
        sums[0] = apply(g, op.def, operands, op.operand_count, NULL);
        sums[1] = sums[0] + 1;
    }
    return apply(g, &hx_op_rns_subtract, sums, 2, NULL);
}

static hx_id transform(grower *g, hx_id x)
{
    hx_op op = {TYPE(x)->domain == HX_NTT_DOMAIN ? &hx_op_ntt_inverse : &hx_op_ntt_forward, &x,
                .operand_count = 1};
    if (g->how_far == NTT_FUSED && random_below(2))
        op.implementation = "radix2-compact-8";
    return hx_add_op(g->program, &op);
}

static hx_id permute(grower *g, hx_id x)
{
    int64_t element = 2 * (int64_t)random_below(g->program->params->n) + 1;
    return apply(g, &hx_op_rns_automorphism, IDS(x), WITH(hx_integer(element)));
}

/* A lift, or the rounding of a division. */
static hx_id change_basis(grower *g, hx_id x)
{
    hx_basis sources = some_of(TYPE(x)->primes, 3);
    hx_basis targets = hx_basis_minus(hx_all_primes(g->program->params), sources);
    hx_id own = over(g, in_form(g, x, HX_MONTGOMERY_FORM), sources);
    bool evaluated = TYPE(own)->domain == HX_NTT_DOMAIN;
    x = evaluated ? transform(g, own) : own;
    hx_basis divisors = some_of(sources, 2);
    x = random_below(2)
            ? apply(g, &hx_op_rns_lift, IDS(x), WITH(hx_primes(targets)))
            : apply(g, &hx_op_rns_rounding, IDS(x),
                    WITH(hx_primes(hx_basis_minus(sources, divisors)), hx_primes(divisors),
                         hx_primes(HX_NO_PRIMES), hx_primes(targets)));
    x = evaluated ? transform(g, x) : x;
    return apply(g, &hx_op_rns_join, IDS(x, own), NULL);
}

typedef hx_id step(grower *g, hx_id x);

/* A `brief` one makes few kernels: its own kind of step comes once, amid arithmetic. */
static step *choose_step(reach how_far, size_t number, bool brief)
{
    static step *const steps[] = {combine, combine,         combine,   combine, alter,       alter,
                                  repack,  multiply_by_key, transform, permute, change_basis};
    static const size_t choices[] = {[RNS_FUSED] = 8, [NTT_FUSED] = 9, [LIFT_FUSED] = 11};
    if (brief && number == 2)
        return steps[choices[how_far] - 1];
    if (brief && number == 1 && how_far == LIFT_FUSED)
        return permute;
    return steps[random_below(brief ? 7 : choices[how_far])];
}

static hx_program *random_program(const hx_params *params, reach how_far, bool brief)
{
    grower g = {hx_program_create(params), .how_far = how_far};
    assert_made(g.program);
    for (size_t i = 0; i < INPUTS; i++) {
        hx_state type = input_type(params, i);
        assert_int_equal(hx_add_input(g.program, &type), i);
    }
    hx_id x = MAIN;
    for (size_t i = 0, count = brief ? 6 : 4 + random_below(24); i < count; i++) {
        assert_true(hx_append(&g.grown, x));
        bool restarts = !brief && random_below(10) == 0;
        if (restarts || random_below(4) == 0)
            assert_ok(hx_add_output(g.program, x));
        x = choose_step(how_far, i, brief)(&g, restarts ? (hx_id)random_below(CIPHERTEXT) : x);
    }
    assert_ok(hx_add_output(g.program, x));
    hx_free(g.grown.items);
    return g.program;
}

/* ---- Running ---- */

static hx_values *run_on(const party *p, const hx_program *program, const hx_values *inputs,
                         hx_device *device)
{
    HX_AUTO hx_values *placed = place_inputs(inputs, device);
    HX_AUTO hx_plan *plan = hx_link(p->engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, device);
    hx_values *results = hx_run(runner, hx_values_items(placed), INPUTS, p->keys);
    assert_made(results);
    return results;
}

typedef struct trial {
    const party *p;
    hx_program *program;
    hx_values *inputs, *expected;
} trial;

/* Gives the number of operations that stayed outside the regions. */
static size_t check_passes(const trial *t, const char *passes, hx_device *device)
{
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(passes);
    HX_AUTO hx_compilation *done =
        hx_pipeline_run(t->p->engine, pipeline, t->program, HX_PIPELINE_OPTIONS());
    assert_made(done);
    const hx_program *fused = hx_compilation_program(done);
    HX_AUTO hx_values *found = run_on(t->p, fused, t->inputs, device);
    for (size_t r = 0; r < found->count; r++)
        if (!same_value(found->items[r], t->expected->items[r]))
            fail_msg("result %zu is wrong on %s after %s:\n%s", r, device->name, passes,
                     hx_text_chars(hx_program_print(fused)));
    return counted(done, "kept");
}

static void check_case(const party *p, reach how_far, hx_device *device)
{
    bool brief = device->kind != HX_DEVICE_CPU && cuda_is_standin();
    HX_AUTO hx_program *program = random_program(p->params, how_far, brief);
    HX_AUTO hx_values *inputs = hx_values_create(INPUTS);
    assert_made(inputs);
    for (hx_id i = 0; i < INPUTS; i++)
        inputs->items[i] = i == ALIAS ? hx_retain(inputs->items[MAIN])
                                      : random_value(p->params, hx_type_of(program, i));
    HX_AUTO hx_values *expected = run_on(p, program, inputs, hx_device_get("cpu:portable"));
    trial t = {p, program, inputs, expected};
    char passes[64];
    (void)snprintf(passes, sizeof passes, "fuse{implementations=%s}", implementations[how_far]);
    assert_int_equal(check_passes(&t, passes, device), 0);
    if (device->kind == HX_DEVICE_CPU && how_far == LIFT_FUSED)
        check_passes(&t, "fuse{implementations=rns-fused+ntt-fused}", device);
    if (!brief && how_far == RNS_FUSED)
        check_passes(&t,
                     "assign{rns.add_lazy=rns-pointwise rns.multiply_lazy=rns-pointwise "
                     "rns.key_product=rns-pointwise}",
                     device);
}

static void regions_give_the_unfused_words(void **state)
{
    party p = party_of_config(*state);
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t d = 0, count = test_devices(devices); d < count; d++)
        for (reach how_far = RNS_FUSED; how_far <= LIFT_FUSED; how_far++)
            for (size_t i = 0; i < cases_on(devices[d], 6, 3, 1); i++)
                check_case(&p, how_far, devices[d]);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_chain(regions_give_the_unfused_words, exchanging_32),
        on_chain(regions_give_the_unfused_words, nested_64),
    };
    setenv("HELIOX_STANDIN_REAL_NVRTC", "0", false); /* tests/kernel asks it of such kernels */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
