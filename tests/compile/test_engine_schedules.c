/* An engine's own NTT schedule, in Eager and in what it records. */
#include "choices.h"

#include "compile/lowerings.h"
#include "engine/engine.h"

#include <string.h>

#define COMPACT_8 HX_NTT_OPTIONS(.algorithm = HX_NTT_RADIX2_COMPACT, .width = 8)

static hx_engine *scheduled(const party *p, const hx_ntt_options *ntt, const hx_extensions *set)
{
    hx_engine *engine =
        hx_engine_create_with(p->params, HX_ENGINE_OPTIONS(.extensions = set, .ntt = ntt));
    assert_made(engine);
    return engine;
}

/* Operations that have transforms in one domain alone, or in neither. */
static hx_value *in_both_domains(const party *p, const hx_value *x)
{
    hx_engine *engine = p->engine;
    hx_value *y = hx_add_complex(engine, x, 0.5, 0.25);
    advance(&y, hx_negate(engine, y));
    advance(&y, hx_to_coefficient_domain(engine, y));
    advance(&y, hx_multiply_monomial(engine, y, 3));
    advance(&y, hx_add_complex(engine, y, 0.5, 0.25));
    advance(&y, hx_multiply_complex(engine, y, 0.5, 0.25));
    advance(&y, hx_rescale(engine, y));
    advance(&y, hx_to_ntt_domain(engine, y));
    advance(&y, hx_to_depth(engine, y, 2, 0));
    return y;
}

typedef hx_value *circuit(const party *p, const hx_value *x);

static hx_program *captured(const party *p, circuit *f, const hx_value *example)
{
    hx_program *program = hx_program_create(p->params);
    HX_AUTO hx_value *x = hx_program_input(program, example);
    HX_AUTO hx_value *y = f(p, x);
    assert_made(hx_program_output(program, y));
    return program;
}

static void eager_gives_the_same_words(void **state)
{
    const party *p = *state;
    HX_AUTO hx_value *x = random_ciphertext(p, 0, BATCH(2));
    HX_AUTO hx_value *switched = switch_keys_every_way(p, x), *converted = in_both_domains(p, x);
    for (hx_ntt_algorithm a = HX_NTT_RADIX2_INDEXED; a <= HX_NTT_FIXED_RADIX; a++) {
        HX_AUTO hx_engine *engine = scheduled(p, HX_NTT_OPTIONS(.algorithm = a), NULL);
        party own = *p;
        own.engine = engine;
        HX_AUTO hx_value *first = switch_keys_every_way(&own, x),
                         *second = in_both_domains(&own, x);
        assert_true(same_value(first, switched));
        assert_true(same_value(second, converted));
    }
    HX_AUTO hx_engine *engine = scheduled(p, COMPACT_8, NULL);
    HX_AUTO hx_key *other = hx_secret_key(engine);
    HX_AUTO hx_key *key = hx_switching_key(engine, p->secret, other, HX_KEY_OPTIONS());
    HX_AUTO hx_value *expected = hx_switch_key(p->engine, x, key);
    HX_AUTO hx_value *found = hx_switch_key(engine, x, key);
    assert_true(same_value(found, expected));
    HX_AUTO hx_value *plain = hx_decrypt(engine, found, other);
    assert_made(plain);
}

static hx_status accept(hx_site *site, const char *device, void *context)
{
    (void)site, (void)device, (void)context;
    return HX_OK;
}

static hx_status count_transform(hx_site *site, void *calls)
{
    assert_string_equal(hx_site_ntt_algorithm(site), "radix2_compact");
    assert_int_equal(hx_site_ntt_width(site), 8);
    ++*(size_t *)calls;
    HX_AUTO hx_value *y = hx_ntt_inverse(hx_site_engine(site), hx_site_operand(site, 0),
                                         HX_NTT_OPTIONS(.algorithm = HX_NTT_RADIX2_INDEXED));
    return hx_site_return(site, 0, y);
}

static void each_transform_within_gets_the_schedule(void **state)
{
    const party *p = *state;
    size_t calls = 0;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    assert_ok(hx_extensions_add_implementation(
        set, HX_IMPLEMENTATION(.operation = "ntt.inverse", .name = "spy", .select_ntt = accept,
                               .execute = count_transform, .context = &calls)));
    assert_ok(hx_extensions_assign(set, "ntt.inverse", "spy"));
    HX_AUTO hx_engine *engine = scheduled(p, COMPACT_8, set);
    party own = *p;
    own.engine = engine;
    HX_AUTO hx_value *x = random_ciphertext(p, 0, SINGLE);
    circuit *const circuits[] = {switch_keys_every_way, in_both_domains};
    for (size_t i = 0; i < HX_COUNT(circuits); i++) {
        HX_AUTO hx_program *program = captured(p, circuits[i], x);
        HX_AUTO hx_program *lowered = hx_program_transform(p->engine, program, "lower");
        calls = 0;
        HX_AUTO hx_value *y = circuits[i](&own, x);
        assert_made(y);
        assert_true(calls > 0);
        assert_int_equal(calls, count_operations(lowered, "ntt.inverse"));
    }
}

static void capture_records_it_as_a_constraint(void **state)
{
    const party *p = *state;
    HX_AUTO hx_engine *engine = scheduled(p, COMPACT_8, NULL);
    party own = *p;
    own.engine = engine;
    HX_AUTO hx_value *x = random_ciphertext(p, 0, SINGLE);
    circuit *const circuits[] = {switch_keys_every_way, in_both_domains};
    for (size_t i = 0; i < HX_COUNT(circuits); i++) {
        HX_AUTO hx_program *program = captured(&own, circuits[i], x);
        HX_AUTO hx_program *open = captured(p, circuits[i], x);
        assert_false(open->constrains_ntt);
        for (size_t k = 0; k < program->ops.count; k++) {
            const hx_op *op = &program->ops.items[k];
            bool has_transforms;
            assert_ok(hx_lowers_to_transforms(engine->extensions, program, op, &has_transforms));
            if (has_transforms) {
                assert_string_equal(hx_ir_ntt_algorithm(program, k), "radix2_compact");
                assert_int_equal(hx_ir_ntt_width(program, k), 8);
            } else if (op->def == &hx_op_ckks_add || op->def == &hx_op_ckks_negate) {
                assert_null(hx_ir_ntt_algorithm(program, k));
            }
        }
        HX_AUTO hx_value *expected = circuits[i](p, x);
        HX_AUTO hx_plan *whole = hx_link(p->engine, program);
        HX_AUTO hx_plan *compiled = hx_compile(p->engine, program);
        const hx_plan *plans[] = {whole, compiled};
        const char *const implementations[] = {"stepwise", "radix2-compact-8"};
        for (size_t k = 0; k < HX_COUNT(plans); k++) {
            HX_AUTO hx_text *steps = hx_plan_describe(plans[k]);
            assert_made(steps);
            assert_non_null(strstr(hx_text_chars(steps), implementations[k]));
            HX_AUTO hx_value *found = run_once(p, plans[k], x);
            assert_true(same_value(found, expected));
        }
    }
}

static void a_call_s_own_choice_comes_first(void **state)
{
    const party *p = *state;
    HX_AUTO hx_engine *engine = scheduled(p, COMPACT_8, NULL);
    HX_AUTO hx_value *example = random_ciphertext(p, 0, SINGLE);
    HX_AUTO hx_program *program = hx_program_create(p->params);
    HX_AUTO hx_value *x = hx_program_input(program, example), *part = hx_rns_extract(engine, x, 0);
    HX_AUTO hx_value *usual = hx_ntt_inverse(engine, part, HX_NTT_OPTIONS());
    HX_AUTO hx_value *chosen =
        hx_ntt_inverse(engine, part, HX_NTT_OPTIONS(.algorithm = HX_NTT_RADIX2_INDEXED));
    assert_made(chosen);
    assert_int_equal(hx_ir_ntt_width(program, 1), 8);
    assert_int_equal(hx_ir_ntt_width(program, 2), 0);
    assert_string_equal(hx_ir_implementation(program, 2), "radix2-indexed");
}

static void export_keeps_it_or_refuses(void **state)
{
    const party *p = *state;
    HX_AUTO hx_program *program =
        parse_ir(p->engine, PROGRAM("^bb0(%x: !fresh): %y = 'ckks.convert'(%x) {domain = "
                                    "'coefficient', form = 'standard', ntt_algorithm = "
                                    "'radix2_indexed'} 'heliox.yield'(%y)"));
    assert_refused(
        !hx_program_export_c(p->engine, program, HX_EXPORT_OPTIONS(.style = HX_ENGINE_CALLS)),
        HX_ERROR_STATE, "HX_BACKEND_CALLS");
    HX_AUTO hx_text *source =
        hx_program_export_c(p->engine, program, HX_EXPORT_OPTIONS(.style = HX_BACKEND_CALLS));
    assert_made(source);
    assert_non_null(strstr(hx_text_chars(source), "radix2_indexed"));
    assert_null(strstr(hx_text_chars(source), "implementation = \\\"stepwise"));
}

#define assert_refuses(message, ...)                                                  \
    assert_refused(!hx_engine_create_with(p->params, HX_ENGINE_OPTIONS(__VA_ARGS__)), \
                   HX_ERROR_ARGUMENT, message)

static void options_combine_and_are_checked(void **state)
{
    const party *p = *state;
    HX_AUTO hx_extensions *set = hx_extensions_create();
    const hx_engine_options *all =
        HX_ENGINE_OPTIONS(.extensions = set, .ntt = COMPACT_8, .seeded = true, .seed = 7);
    HX_AUTO hx_engine *first = hx_engine_create_with(p->params, all);
    HX_AUTO hx_engine *second =
        hx_engine_create_with(p->params, HX_ENGINE_OPTIONS(.seeded = true, .seed = 7));
    HX_AUTO hx_value *plain = random_plaintext(p, 0, SINGLE);
    HX_AUTO hx_value *a = hx_encrypt(first, plain, p->public_key);
    HX_AUTO hx_value *b = hx_encrypt(second, plain, p->public_key);
    assert_true(same_value(a, b));

    assert_refuses("set `seeded`", .seed = 7);
    assert_refuses("given an hx_keys", .extensions = (void *)p->keys);
    assert_refuses("has no width", .ntt = HX_NTT_OPTIONS(.width = 8));
    assert_refuses("no width 8",
                   .ntt = HX_NTT_OPTIONS(.algorithm = HX_NTT_FIXED_RADIX, .width = 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_party(eager_gives_the_same_words),
        with_party_of(eager_gives_the_same_words, nested_64),
        with_party(each_transform_within_gets_the_schedule),
        with_party(capture_records_it_as_a_constraint),
        with_party(a_call_s_own_choice_comes_first),
        with_party(export_keeps_it_or_refuses),
        with_party(options_combine_and_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
