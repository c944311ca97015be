/* The public basis extension: its words, its tables, and its capture. */
#include "support/party.h"
#include "support/polynomials.h"

#include <string.h>

#define PRIMES 52
#define FIRST_PRIMES(count) (ORACLE_PRIME(count) - 1)

static const hx_value_options lazy_source = {.domain = HX_COEFFICIENT_DOMAIN, .lazy = true};

static hx_crt_tables *tables_of(const rig *on, oracle_basis sources, oracle_basis targets,
                                hx_crt_method method)
{
    size_t from[ORACLE_MAX_PRIMES], to[ORACLE_MAX_PRIMES];
    return hx_crt_tables_create(on->params, from, ids_of(sources, from), to, ids_of(targets, to),
                                method);
}

static const oracle_poly *lifted(const oracle_poly *x, oracle_basis targets, hx_crt_method method)
{
    return oracle_times_radix(oracle_extend(x, targets, method != HX_CRT_RAW), 1);
}

static void check_extension(const rig *on, const hx_crt_tables *tables, const oracle_poly *const *x,
                            const oracle_poly *const *expected, size_t count)
{
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    for (size_t d = 0; d < on->device_count; d++) {
        assert_ok(hx_set_threads(1 + (unsigned)random_below(3)));
        HX_AUTO hx_crt_tables *moved = hx_crt_tables_to(tables, on->devices[d]);
        HX_AUTO hx_value *source = polynomial_of(on, x, count, lazy_source, on->devices[d]);
        HX_AUTO hx_value *result = hx_crt_extend(engine, source, moved);
        assert_polynomial(result, expected, count);
        assert_int_equal(hx_value_domain(result), HX_COEFFICIENT_DOMAIN);
        assert_int_equal(hx_value_form(result), HX_MONTGOMERY_FORM);
        assert_false(hx_value_is_lazy(result));
    }
    assert_ok(hx_set_threads(0));
}

/* Sums are reduced after every 16 sources. Some targets are sources too. */
static void lifts_are_the_whole_integers(void **state)
{
    rig *on = rig_create(10, *(const unsigned *)*state, PRIMES);
    const unsigned counts[] = {1, 2, 3, 15, 16, 17, 32, 33, 49};
    for (size_t c = 0; c < HX_COUNT(counts); c++) {
        oracle_basis sources = FIRST_PRIMES(counts[c]) << c % 3;
        oracle_basis targets = FIRST_PRIMES(3) | ORACLE_PRIME(20) | ORACLE_PRIME(PRIMES - 1);
        const oracle_poly *x[] = {random_poly(on->oracle, sources),
                                  largest_poly(on->oracle, sources)};
        for (hx_crt_method method = HX_CRT_RAW; method <= HX_CRT_NORMALIZED; method++) {
            HX_AUTO hx_crt_tables *tables = tables_of(on, sources, targets, method);
            const oracle_poly *y[] = {lifted(x[0], targets, method), lifted(x[1], targets, method)};
            check_extension(on, tables, x, y, HX_COUNT(x));
        }
        oracle_forget(on->oracle, NULL);
    }
    rig_free(on);
}

static void a_large_ring_extends_to_many_targets(void **state)
{
    rig *on = rig_create(cuda_is_standin() ? 13 : HX_MAX_LOG_N, *(const unsigned *)*state, 12);
    const oracle_poly *x = random_poly(on->oracle, ORACLE_PRIME(4) | ORACLE_PRIME(9));
    const oracle_poly *y = lifted(x, FIRST_PRIMES(12), HX_CRT_NORMALIZED);
    assert_true(oracle_equal(oracle_on(y, x->basis), oracle_times_radix(x, 1)));
    HX_AUTO hx_crt_tables *tables = tables_of(on, x->basis, y->basis, HX_CRT_NORMALIZED);
    check_extension(on, tables, &x, &y, 1);
    rig_free(on);
}

/* The equation of heliox/crt.h, where row i of the matrix is the residues of weights->at[i]. */
static const oracle_poly *by_matrix(const oracle_poly *x, const uint64_t *normalizers,
                                    const oracle_poly *weights)
{
    size_t ids[ORACLE_MAX_PRIMES];
    size_t count = ids_of(x->basis, ids);
    oracle_poly *y = oracle_zero(x->ring, weights->basis);
    mpz_t term;
    mpz_init(term);
    for (size_t k = 0; k < x->ring->n; k++) {
        for (size_t i = 0; i < count; i++) {
            mpz_mul_ui(term, x->at[k], normalizers[i]);
            mpz_addmul_ui(y->at[k], weights->at[i], mpz_fdiv_ui(term, x->ring->primes[ids[i]]));
        }
        mpz_mod(y->at[k], y->at[k], y->modulus);
    }
    mpz_clear(term);
    return y;
}

/* Random tables, and then the largest sums that there can be. */
static void a_callers_matrix_is_evaluated(void **state)
{
    enum {
        SOURCES = 48,
        TARGETS = 3
    };
    rig *on = rig_create(10, *(const unsigned *)*state, PRIMES);
    const uint64_t *primes = on->oracle->primes;
    oracle_basis sources = FIRST_PRIMES(SOURCES) << LARGEST_PRIME, targets = FIRST_PRIMES(TARGETS);
    size_t from[SOURCES], to[TARGETS];
    ids_of(sources, from);
    ids_of(targets, to);
    for (int extreme = 0; extreme < 2; extreme++) {
        const oracle_poly *x = (extreme ? largest_poly : random_poly)(on->oracle, sources);
        const oracle_poly *weights = (extreme ? largest_poly : random_poly)(on->oracle, targets);
        uint64_t matrix[SOURCES][TARGETS], normalizers[SOURCES];
        for (size_t i = 0; i < SOURCES; i++) {
            normalizers[i] = extreme ? 1 : random_below(primes[from[i]]);
            for (size_t j = 0; j < TARGETS; j++)
                matrix[i][j] = mpz_fdiv_ui(weights->at[i], primes[j]);
        }
        normalizers[SOURCES - 1] = primes[from[SOURCES - 1]] - 1;
        HX_AUTO hx_tensor *m = hx_tensor_create(HX_UINT64, matrix, (size_t[]){SOURCES, TARGETS}, 2);
        HX_AUTO hx_tensor *u = hx_tensor_create(HX_UINT64, normalizers, (size_t[]){SOURCES}, 1);
        HX_AUTO hx_crt_tables *tables =
            hx_crt_tables_from_matrix(on->params, from, SOURCES, to, TARGETS, m, u);
        const oracle_poly *y = by_matrix(x, normalizers, weights);
        check_extension(on, tables, &x, &y, 1);
    }
    rig_free(on);
}

static uint64_t *read_table(const hx_crt_tables *tables, hx_crt_table table, size_t rows,
                            size_t columns)
{
    HX_AUTO hx_tensor *tensor = hx_crt_tables_get(tables, table);
    assert_int_equal(hx_tensor_dtype(tensor), HX_UINT64);
    assert_int_equal(hx_tensor_rank(tensor), columns > 0 ? 2 : 1);
    assert_int_equal(hx_tensor_extent(tensor, 0), rows);
    assert_int_equal(hx_tensor_bytes(tensor), rows * HX_MAX(columns, 1) * sizeof(uint64_t));
    return elements_of(tensor);
}

static void check_side(const hx_crt_tables *tables, hx_crt_table of_parameters,
                       hx_crt_table of_reciprocals, const uint64_t *q, size_t count,
                       __uint128_t radix)
{
    HX_LOCAL uint64_t *parameters = read_table(tables, of_parameters, count, 3);
    HX_LOCAL uint64_t *reciprocals = read_table(tables, of_reciprocals, count, 0);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(parameters[3 * i], q[i]);
        assert_int_equal(parameters[3 * i + 1] * q[i], 1);
        assert_int_equal(parameters[3 * i + 2], radix * radix % q[i]);
        assert_int_equal(reciprocals[i], ((__uint128_t)1 << 64) / q[i]);
    }
}

/* With two sources, each cofactor is the other prime. */
static void the_tables_can_be_read_on_any_device(void **state)
{
    unsigned word_bits = *(const unsigned *)*state;
    rig *on = rig_create(10, word_bits, 4);
    const uint64_t *q = on->oracle->primes, *p = q + 1;
    __uint128_t radix = (__uint128_t)1 << (word_bits == 32 ? 32 : 62);
    HX_AUTO hx_crt_tables *made =
        tables_of(on, FIRST_PRIMES(2), FIRST_PRIMES(3) << 1, HX_CRT_NORMALIZED);
    for (size_t d = 0; d < on->device_count; d++) {
        HX_AUTO hx_crt_tables *tables = hx_crt_tables_to(made, on->devices[d]);
        check_side(tables, HX_CRT_SOURCE_PARAMETERS, HX_CRT_SOURCE_RECIPROCALS, q, 2, radix);
        check_side(tables, HX_CRT_TARGET_PARAMETERS, HX_CRT_TARGET_RECIPROCALS, p, 3, radix);
        HX_LOCAL uint64_t *matrix = read_table(tables, HX_CRT_MATRIX, 2, 3);
        HX_LOCAL uint64_t *normalizers = read_table(tables, HX_CRT_SOURCE_NORMALIZERS, 2, 0);
        for (size_t i = 0; i < 2; i++) {
            assert_int_equal((__uint128_t)normalizers[i] * q[1 - i] % q[i], 1);
            for (size_t j = 0; j < 3; j++)
                assert_int_equal(matrix[3 * i + j], q[1 - i] * radix % p[j]);
        }
    }
    rig_free(on);
}

static void a_program_takes_the_tables_as_materials(void **state)
{
    rig *on = rig_create(10, *(const unsigned *)*state, 5);
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    const oracle_poly *x = random_poly(on->oracle, FIRST_PRIMES(3));
    const oracle_poly *y = lifted(x, FIRST_PRIMES(5), HX_CRT_RAW);
    hx_crt_tables *tables = tables_of(on, x->basis, y->basis, HX_CRT_RAW);
    HX_AUTO hx_value *example = polynomial_of(on, &x, 1, lazy_source, hx_host());
    HX_AUTO hx_program *program = hx_program_create(on->params);
    HX_AUTO hx_value *symbol = hx_program_input(program, example);
    HX_AUTO hx_value *output = hx_crt_extend(engine, symbol, tables);
    hx_release(tables);
    HX_AUTO hx_text *text = hx_program_print(hx_program_output(program, output));
    assert_made(text);
    assert_non_null(strstr(hx_text_chars(text), "\"rns.crt_extend\"(%0, %1, %2, %3, %4, %5, %6)"));
    assert_non_null(strstr(hx_text_chars(text), "!rns.table<primes = \"0-2\", columns = 5>"));

    HX_AUTO hx_plan *plan = hx_compile(engine, program);
    HX_AUTO hx_keys *keys = hx_keys_empty();
    for (size_t d = 0; d < on->device_count; d++) {
        HX_AUTO hx_runner *runner = hx_runner_create(plan, on->devices[d]);
        HX_AUTO hx_value *input = hx_value_to(example, on->devices[d]);
        HX_AUTO hx_values *results = hx_run(runner, (const hx_value *[]){input}, 1, keys);
        assert_polynomial(hx_values_at(results, 0), &y, 1);
    }
    rig_free(on);
}

static void bad_tables_are_refused(void **state)
{
    (void)state;
    rig *on = rig_create(10, 32, 4);
    const hx_params *params = on->params;
    const size_t ids[] = {0, 2, 2, 4};
    const hx_status code = HX_ERROR_ARGUMENT;
    assert_refused(!hx_crt_tables_create(params, ids, 0, ids, 2, HX_CRT_RAW), code, "is empty");
    assert_refused(!hx_crt_tables_create(params, ids, 2, ids, 3, HX_CRT_RAW), code, "ascending");
    assert_refused(!hx_crt_tables_create(params, ids + 2, 2, ids, 2, HX_CRT_RAW), code, "prime 4");
    assert_refused(!hx_crt_tables_create(params, ids, 2, ids, 2, 0), code, "hx_crt_method");

    uint64_t entries[] = {1, 1, on->oracle->primes[0], 1};
    HX_AUTO hx_tensor *row = hx_tensor_create(HX_UINT64, entries, (size_t[]){1, 2}, 2);
    HX_AUTO hx_tensor *square = hx_tensor_create(HX_UINT64, entries, (size_t[]){2, 2}, 2);
    HX_AUTO hx_tensor *integers = hx_tensor_create(HX_INT64, entries, (size_t[]){2, 2}, 2);
    assert_refused(!hx_crt_tables_from_matrix(params, ids, 2, ids, 2, integers, row), code,
                   "is int64 [2, 2]");
    HX_AUTO hx_tensor *narrow = hx_tensor_create(HX_UINT32, entries, (size_t[]){1, 2}, 2);
    HX_AUTO hx_tensor *one = hx_tensor_create(HX_UINT64, entries, (size_t[]){1}, 1);
    HX_AUTO hx_tensor *prime = hx_tensor_create(HX_UINT64, entries + 2, (size_t[]){1}, 1);
    assert_refused(!hx_crt_tables_from_matrix(params, ids, 1, ids, 2, square, one), code,
                   "is uint64 [2, 2], and must be uint64 [1, 2]");
    assert_refused(!hx_crt_tables_from_matrix(params, ids, 1, ids, 2, narrow, one), code, "uint32");
    assert_refused(!hx_crt_tables_from_matrix(params, ids, 2, ids, 2, square, one), code,
                   "entry 2 of the matrix");
    assert_refused(!hx_crt_tables_from_matrix(params, ids, 1, ids, 2, row, prime), code,
                   "entry 0 of the list of normalizers");
    HX_AUTO hx_crt_tables *tables = hx_crt_tables_from_matrix(params, ids, 1, ids, 2, row, one);
    assert_refused(!hx_crt_tables_get(tables, 6), code, "no table 6"); // NOLINT: out of range
    rig_free(on);
}

static void unfit_sources_are_refused(void **state)
{
    (void)state;
    rig *on = rig_create(10, 32, 4), *other = rig_create(10, 32, 5);
    HX_AUTO hx_engine *engine = hx_engine_create(on->params);
    const oracle_poly *x = oracle_zero(on->oracle, FIRST_PRIMES(2));
    const struct {
        const rig *owner;
        oracle_basis sources;
        hx_value_options options;
        const char *text;
    } cases[] = {
        {on, x->basis, {.form = HX_STANDARD_FORM}, "use hx_ntt_inverse"},
        {on, x->basis, {.domain = HX_COEFFICIENT_DOMAIN, .form = HX_MONTGOMERY_FORM}, "Montgomery"},
        {on, FIRST_PRIMES(1), lazy_source, "prime 1 is in the source alone"},
        {on, FIRST_PRIMES(3), lazy_source, "prime 2 is in the tables alone"},
        {other, x->basis, lazy_source, "other parameters"},
    };
    for (size_t c = 0; c < HX_COUNT(cases); c++) {
        HX_AUTO hx_crt_tables *tables =
            tables_of(cases[c].owner, cases[c].sources, ORACLE_PRIME(3), HX_CRT_RAW);
        HX_AUTO hx_value *source = polynomial_of(on, &x, 1, cases[c].options, hx_host());
        assert_refused(!hx_crt_extend(engine, source, tables), HX_ERROR_STATE, cases[c].text);
    }
    HX_AUTO hx_crt_tables *tables = tables_of(on, x->basis, ORACLE_PRIME(3), HX_CRT_RAW);
    for (size_t d = 0; d < on->device_count; d++) {
        HX_AUTO hx_value *source = polynomial_of(on, &x, 1, lazy_source, on->devices[d]);
        if (on->devices[d] != hx_host())
            assert_refused(!hx_crt_extend(engine, source, tables), HX_ERROR_STATE,
                           "hx_crt_tables_to");
    }
    rig_free(other);
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_each_word_size(lifts_are_the_whole_integers),
        in_each_word_size(a_large_ring_extends_to_many_targets),
        in_each_word_size(a_callers_matrix_is_evaluated),
        in_each_word_size(the_tables_can_be_read_on_any_device),
        in_each_word_size(a_program_takes_the_tables_as_materials),
        cmocka_unit_test(bad_tables_are_refused),
        cmocka_unit_test(unfit_sources_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
