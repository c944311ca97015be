/* Every schedule of the public transforms, against the oracle. */
#include "support/party.h"
#include "support/polynomials.h"

#include <string.h>

#define PRIMES 4
#define EXTREMES (ORACLE_PRIME(SMALLEST_PRIME) | ORACLE_PRIME(LARGEST_PRIME))
#define DIRECT_POSITIONS 4

typedef struct schedule {
    const char *name;
    hx_ntt_algorithm algorithm;
    unsigned width;
} schedule;

static const schedule schedules[] = {
    {"radix2-indexed", HX_NTT_RADIX2_INDEXED, 0},
    {"radix2-compact-4", HX_NTT_RADIX2_COMPACT, 4},
    {"radix2-compact-8", HX_NTT_RADIX2_COMPACT, 8},
    {"radix2-compact-16", HX_NTT_RADIX2_COMPACT, 16},
    {"fixed-radix-4", HX_NTT_FIXED_RADIX, 4},
    {"fixed-radix-8", HX_NTT_FIXED_RADIX, 8},
    {"fixed-radix-16", HX_NTT_FIXED_RADIX, 16},
};

static const schedule *const end_of_schedules = schedules + HX_COUNT(schedules);

#define OPTIONS_OF(s) HX_NTT_OPTIONS(.algorithm = (s)->algorithm, .width = (s)->width)

static const hx_value_options lazy_coefficients = {.domain = HX_COEFFICIENT_DOMAIN, .lazy = true};
static const hx_value_options lazy_evaluations = {.domain = HX_NTT_DOMAIN, .lazy = true};

static bool fits(const schedule *s, size_t n)
{
    while (s->algorithm == HX_NTT_FIXED_RADIX && n % s->width == 0)
        n /= s->width;
    return s->algorithm != HX_NTT_FIXED_RADIX || n == 1;
}

static void check_result(const hx_value *result, const hx_value *operand, hx_domain domain,
                         const oracle_poly *const *expected, size_t count)
{
    assert_polynomial(result, expected, count);
    assert_int_equal(hx_value_domain(result), domain);
    assert_int_equal(hx_value_form(result), hx_value_form(operand));
    assert_ptr_equal(hx_value_device(result), hx_value_device(operand));
    assert_false(hx_value_is_lazy(result));
}

/* Each y[e] is the transform of x[e]. */
static void check_pairs(const rig *on, const oracle_poly *const *x, const oracle_poly *const *y,
                        size_t count, reach how_far)
{
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    HX_AUTO hx_value *lazy_x = polynomial_of(on, x, count, lazy_coefficients, hx_host());
    HX_AUTO hx_value *lazy_y = polynomial_of(on, y, count, lazy_evaluations, hx_host());
    for (size_t d = 0; d < on->device_count; d++) {
        if (!reaches(how_far, on->devices[d]))
            continue;
        HX_AUTO hx_value *coefficients = hx_value_to(lazy_x, on->devices[d]);
        HX_AUTO hx_value *evaluations = hx_value_to(lazy_y, on->devices[d]);
        for (const schedule *s = schedules; s < end_of_schedules; s++) {
            if (!fits(s, on->oracle->n))
                continue;
            assert_ok(hx_set_threads(1 + (unsigned)random_below(3)));
            HX_AUTO hx_value *forward = hx_ntt_forward(engine, coefficients, OPTIONS_OF(s));
            check_result(forward, coefficients, HX_NTT_DOMAIN, y, count);
            HX_AUTO hx_value *inverse = hx_ntt_inverse(engine, evaluations, OPTIONS_OF(s));
            check_result(inverse, evaluations, HX_COEFFICIENT_DOMAIN, x, count);
        }
    }
    assert_ok(hx_set_threads(0));
}

static void check_by_definition(const oracle_poly *x, const oracle_poly *y)
{
    mpz_t value;
    mpz_init(value);
    for (size_t i = 0; i < DIRECT_POSITIONS; i++) {
        size_t k = i == 0 ? x->ring->n - 1 : random_below(x->ring->n);
        oracle_evaluate(value, x, k);
        assert_true(mpz_cmp(value, y->at[k]) == 0);
    }
    mpz_clear(value);
}

/* Rings up to 2^13 have every remainder of every width. */
static void every_ring_matches_the_definition(void **state)
{
    unsigned word_bits = *(const unsigned *)*state;
    for (unsigned log_n = HX_MIN_LOG_N; log_n <= HX_MAX_LOG_N; log_n++) {
        rig *on = rig_create(log_n, word_bits, LARGEST_PRIME + 1);
        const oracle_poly *x = random_poly(on->oracle, EXTREMES);
        const oracle_poly *y = oracle_transform(x);
        check_by_definition(x, y);
        check_pairs(on, &x, &y, 1, log_n <= 13 ? ALL_DEVICES : REAL_DEVICES);
        rig_free(on);
    }
}

/* Every radix divides 2^12. */
static void edge_words_stay_in_range(void **state)
{
    rig *on = rig_create(12, *(const unsigned *)*state, PRIMES);
    oracle_basis basis = EXTREMES | ORACLE_PRIME(MIDDLING_PRIME);
    const oracle_poly *zero = oracle_zero(on->oracle, basis);
    const oracle_poly *largest = largest_poly(on->oracle, basis);
    const oracle_poly *x[] = {zero, largest, oracle_inverse_transform(largest)};
    const oracle_poly *y[] = {zero, oracle_transform(largest), largest};
    check_pairs(on, x, y, HX_COUNT(x), ALL_DEVICES);
    rig_free(on);
}

/* Views of a batch of [4, 3]: evenly spaced, in several runs, and with no batch axis. */
static void views_are_read_through_their_strides(void **state)
{
    rig *on = rig_create(10, *(const unsigned *)*state, PRIMES);
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    const oracle_poly *x[12], *y[12];
    for (size_t e = 0; e < HX_COUNT(x); e++) {
        x[e] = random_poly(on->oracle, ORACLE_PRIME(1) | ORACLE_PRIME(3));
        y[e] = oracle_transform(x[e]);
    }
    hx_value_options options = {.domain = HX_COEFFICIENT_DOMAIN, .form = HX_MONTGOMERY_FORM};
    for (size_t d = 0; d < on->device_count; d++) {
        HX_AUTO hx_value *flat = polynomial_of(on, x, HX_COUNT(x), options, on->devices[d]);
        HX_AUTO hx_value *whole = hx_value_reshape(flat, (size_t[]){4, 3}, 2);
        HX_AUTO hx_value *column = hx_value_slice(whole, 1, 2, 1, 1);
        HX_AUTO hx_value *rows = hx_value_slice(whole, 0, 1, 2, 2);
        HX_AUTO hx_value *single = hx_value_select(flat, 0, 7);
        const struct {
            const hx_value *view;
            size_t count;
            const oracle_poly *const *expected;
        } cases[] = {{whole, 12, y},
                     {column, 4, (const oracle_poly *[]){y[2], y[5], y[8], y[11]}},
                     {rows, 6, (const oracle_poly *[]){y[3], y[4], y[5], y[9], y[10], y[11]}},
                     {single, 1, &y[7]}};
        for (const schedule *s = schedules; s < end_of_schedules; s++) {
            for (size_t c = 0; fits(s, on->oracle->n) && c < HX_COUNT(cases); c++) {
                HX_AUTO hx_value *result = hx_ntt_forward(engine, cases[c].view, OPTIONS_OF(s));
                check_result(result, flat, HX_NTT_DOMAIN, cases[c].expected, cases[c].count);
            }
        }
        assert_polynomial(flat, x, HX_COUNT(x));
    }
    rig_free(on);
}

static void the_default_gives_the_same_words(void **state)
{
    rig *on = rig_create(10, *(const unsigned *)*state, PRIMES);
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    const oracle_poly *largest = largest_poly(on->oracle, EXTREMES);
    const oracle_poly *x[] = {random_poly(on->oracle, EXTREMES), largest,
                              oracle_inverse_transform(largest)};
    const oracle_poly *y[] = {oracle_transform(x[0]), oracle_transform(largest), largest};
    for (size_t d = 0; d < on->device_count; d++) {
        if (!reaches(REAL_DEVICES, on->devices[d]))
            continue;
        HX_AUTO hx_value *coefficients = polynomial_of(on, x, 3, lazy_coefficients, on->devices[d]);
        HX_AUTO hx_value *evaluations = polynomial_of(on, y, 3, lazy_evaluations, on->devices[d]);
        HX_AUTO hx_value *forward = hx_ntt_forward(engine, coefficients, HX_NTT_OPTIONS());
        check_result(forward, coefficients, HX_NTT_DOMAIN, y, 3);
        HX_AUTO hx_value *inverse = hx_ntt_inverse(engine, evaluations, HX_NTT_OPTIONS());
        check_result(inverse, evaluations, HX_COEFFICIENT_DOMAIN, x, 3);
    }
    rig_free(on);
}

static void check_assignment(const rig *on, const hx_ntt_options *options, const char *name,
                             size_t passes)
{
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    const oracle_poly *x = random_poly(on->oracle, EXTREMES), *y = oracle_transform(x);
    HX_AUTO hx_value *input = polynomial_of(on, &x, 1, lazy_coefficients, hx_host());
    HX_AUTO hx_program *program = hx_program_create(on->params);
    HX_AUTO hx_value *symbol = hx_program_input(program, input);
    HX_AUTO hx_value *output = hx_ntt_forward(engine, symbol, options);
    HX_AUTO hx_program *transformed =
        hx_program_transform(engine, hx_program_output(program, output), hx_default_passes());
    HX_AUTO hx_text *text = hx_program_print(transformed);
    assert_made(text);
    const char *assignment = "\"ntt.forward\"(%0) {implementation = \"";
    const char *found = strstr(hx_text_chars(text), assignment);
    assert_non_null(found);
    assert_memory_equal(found + strlen(assignment), name, strlen(name));

    HX_AUTO hx_plan *plan = hx_link(engine, transformed);
    assert_int_equal(hx_plan_kernels(plan), passes);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_host());
    HX_AUTO hx_keys *keys = hx_keys_empty();
    HX_AUTO hx_values *results = hx_run(runner, (const hx_value *[]){input}, 1, keys);
    assert_polynomial(hx_values_at(results, 0), &y, 1);
}

static void a_program_keeps_the_assignment(void **state)
{
    (void)state;
    rig *on = rig_create(12, 32, PRIMES);
    const size_t passes[] = {12, 6, 4, 3, 6, 4, 3};
    for (const schedule *s = schedules; s < end_of_schedules; s++) {
        check_assignment(on, OPTIONS_OF(s), s->name, passes[s - schedules]);
    }
    rig_free(on);

    on = rig_create(10, 32, PRIMES);
    check_assignment(on, HX_NTT_OPTIONS(.algorithm = HX_NTT_FIXED_RADIX), "fixed-radix-4", 5);
    check_assignment(on, HX_NTT_OPTIONS(.algorithm = HX_NTT_RADIX2_COMPACT), "radix2-compact-16",
                     3);
    rig_free(on);
}

static void compact_widths_share_their_tables(void **state)
{
    (void)state;
    rig *on = rig_create(10, 32, PRIMES);
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    const oracle_poly *x = random_poly(on->oracle, EXTREMES);
    HX_AUTO hx_value *input = polynomial_of(on, &x, 1, lazy_coefficients, hx_host());
    size_t held = 0;
    for (const schedule *s = schedules; s < end_of_schedules; s++) {
        if (!fits(s, on->oracle->n))
            continue;
        hx_release(hx_ntt_forward(engine, input, OPTIONS_OF(s)));
        assert_ok(hx_device_trim(hx_host()));
        bool shares = s->algorithm == HX_NTT_RADIX2_COMPACT && s->width > 4;
        assert_int_equal(hx_device_bytes(hx_host()) == held, shares);
        held = hx_device_bytes(hx_host());
    }
    rig_free(on);
}

static void refusals_name_what_fits(void **state)
{
    (void)state;
    const struct {
        unsigned log_n;
        hx_ntt_algorithm algorithm;
        unsigned width;
        const char *text;
    } cases[] = {
        {10, HX_NTT_FIXED_RADIX, 8, "no width 8 that fits N = 2^10; use 4"},
        {12, HX_NTT_FIXED_RADIX, 2, "use 4 or 8 or 16"},
        {11, HX_NTT_FIXED_RADIX, 4, "no radix fits N = 2^11"},
        {11, HX_NTT_FIXED_RADIX, 0, "use HX_NTT_RADIX2_COMPACT"},
        {10, HX_NTT_RADIX2_COMPACT, 12, "radix2_compact has no width 12"},
        {10, HX_NTT_RADIX2_INDEXED, 4, "radix2_indexed has no width 4"},
        {10, HX_NTT_DEFAULT, 8, "the default algorithm has no width"},
        {10, (hx_ntt_algorithm)4, 0, "4 is not an hx_ntt_algorithm"}, // NOLINT
    };
    for (size_t c = 0; c < HX_COUNT(cases); c++) {
        rig *on = rig_create(cases[c].log_n, 32, PRIMES);
        HX_AUTO hx_engine *engine = hx_engine_create(on->params);
        const oracle_poly *zero = oracle_zero(on->oracle, EXTREMES);
        HX_AUTO hx_value *x = polynomial_of(on, &zero, 1, lazy_coefficients, hx_host());
        assert_refused(!hx_ntt_forward(engine, x, OPTIONS_OF(&cases[c])), HX_ERROR_ARGUMENT,
                       cases[c].text);
        assert_refused(!hx_ntt_inverse(engine, x, OPTIONS_OF(&schedules[1])), HX_ERROR_STATE,
                       "use hx_ntt_forward");
        rig_free(on);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_each_word_size(every_ring_matches_the_definition),
        in_each_word_size(edge_words_stay_in_range),
        in_each_word_size(views_are_read_through_their_strides),
        in_each_word_size(the_default_gives_the_same_words),
        cmocka_unit_test(a_program_keeps_the_assignment),
        cmocka_unit_test(compact_widths_share_their_tables),
        cmocka_unit_test(refusals_name_what_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
