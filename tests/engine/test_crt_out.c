/* Basis extension into a caller's words: what it accepts, and that a refusal writes nothing. */
#include "support/party.h"
#include "support/polynomials.h"

#include "values/value.h"

#define N ((size_t)1024)
#define ENTRIES 6
#define ENTRY (2 * N) /* words, in the source and the result alike */

static const hx_value_options coefficients = {.domain = HX_COEFFICIENT_DOMAIN, .lazy = true};

/* Two sources and two targets, so that a part of the sources' own batch can be `out`. */
typedef struct scene {
    rig *on;
    hx_engine *engine;
    hx_device *device;
    hx_crt_tables *tables;
    const oracle_poly *x[ENTRIES], *y[ENTRIES];
    hx_value *all; /* of x */
    hx_tensor *words;
} scene;

static void on_each_device(void (*test)(const scene *s), unsigned word_bits)
{
    scene s = {.on = rig_create(10, word_bits, 4)};
    s.engine = hx_engine_create(s.on->params);
    for (size_t e = 0; e < ENTRIES; e++) {
        s.x[e] = random_poly(s.on->oracle, ORACLE_PRIME(1) | ORACLE_PRIME(2));
        s.y[e] =
            oracle_times_radix(oracle_extend(s.x[e], ORACLE_PRIME(0) | ORACLE_PRIME(3), false), 1);
    }
    HX_AUTO hx_crt_tables *tables =
        hx_crt_tables_create(s.on->params, (size_t[]){1, 2}, 2, (size_t[]){0, 3}, 2, HX_CRT_RAW);
    for (size_t d = 0; d < s.on->device_count; d++) {
        s.device = s.on->devices[d];
        s.tables = hx_crt_tables_to(tables, s.device);
        s.all = polynomial_of(s.on, s.x, ENTRIES, coefficients, s.device);
        s.words = hx_value_words(s.all);
        test(&s);
        hx_release(s.words);
        hx_release(s.all);
        hx_release(s.tables);
    }
    hx_release(s.engine);
    rig_free(s.on);
}

/* Two entries over the scene's memory, as a buffer of their own. All counts are in words. */
static hx_tensor *wrapped(const scene *s, size_t offset, size_t entry_stride, size_t row_stride,
                          size_t word_stride)
{
    const char *data = hx_tensor_data(s->words);
    const size_t strides[] = {entry_stride, 0, row_stride, word_stride};
    return hx_tensor_wrap(s->device, hx_tensor_dtype(s->words),
                          data + offset * s->on->oracle->word_bits / 8, (size_t[]){2, 1, 2, N}, 4,
                          HX_WRAP_OPTIONS(.strides = strides));
}

static void into_a_value(const scene *s)
{
    HX_AUTO hx_value *out = polynomial_of(s->on, s->x, ENTRIES, (hx_value_options){0}, s->device);
    HX_AUTO hx_tensor *earlier_view = hx_value_words(out);
    uint64_t source_digest = value_digest(s->all);
    assert_ptr_equal(hx_crt_extend_into(s->engine, s->all, s->tables, out), out);
    HX_AUTO hx_value *fresh = hx_crt_extend(s->engine, s->all, s->tables);
    assert_true(same_value(out, fresh));
    assert_entries(earlier_view, s->y, ENTRIES);
    assert_int_equal(value_digest(s->all), source_digest);
}

static void into_interleaved_entries(const scene *s)
{
    HX_AUTO hx_value *even = hx_value_slice(s->all, 0, 0, 3, 2);
    HX_AUTO hx_value *odd = hx_value_slice(s->all, 0, 1, 3, 2);
    uint64_t source_digest = value_digest(even);
    assert_made(hx_crt_extend_into(s->engine, even, s->tables, odd));
    assert_polynomial(odd, (const oracle_poly *[]){s->y[0], s->y[2], s->y[4]}, 3);
    assert_int_equal(value_digest(even), source_digest);
}

/* A contiguous source of [2, 2], and a target in two runs. */
static void into_part_of_a_larger_batch(const scene *s)
{
    HX_AUTO hx_value *flat = hx_value_slice(s->all, 0, 0, 4, 1);
    HX_AUTO hx_value *source = hx_value_reshape(flat, (size_t[]){2, 2}, 2);
    HX_AUTO hx_value *room = polynomial_of(s->on, s->y, ENTRIES, (hx_value_options){0}, s->device);
    HX_AUTO hx_value *grid = hx_value_reshape(room, (size_t[]){2, 3}, 2);
    HX_AUTO hx_value *out = hx_value_slice(grid, 1, 1, 2, 1);
    assert_made(hx_crt_extend_into(s->engine, source, s->tables, out));
    const oracle_poly *const *y = s->y;
    assert_polynomial(room, (const oracle_poly *[]){y[0], y[0], y[1], y[3], y[2], y[3]}, ENTRIES);
}

/* It starts where the source ends, and its other rows are aligned only to a word. */
static void into_wrapped_memory(const scene *s)
{
    HX_AUTO hx_value *source = hx_value_slice(s->all, 0, 0, 2, 1);
    HX_AUTO hx_tensor *out = wrapped(s, 2 * ENTRY, N + 1, ENTRY + 3, 1);
    assert_ptr_equal(hx_crt_extend_into_tensor(s->engine, source, s->tables, out), out);
    assert_entries(out, s->y, 2);
}

static void overlap_is_refused(const scene *s)
{
    HX_AUTO hx_value *source = hx_value_slice(s->all, 0, 2, 2, 1);
    uint64_t before = words_digest(s->words), state_before = value_digest(source);
    const struct {
        size_t offset, entry_stride, row_stride, word_stride;
        const char *text;
    } cases[] = {
        {2 * ENTRY, ENTRY, N, 1, "overlaps an operand"},
        {1, ENTRY, N, 1, "overlaps an operand"},             /* by its last word */
        {4 * ENTRY - 1, ENTRY, N, 1, "overlaps an operand"}, /* by its first */
        {0, 0, N, 1, "overlaps itself"},
        {0, ENTRY, N - 1, 1, "overlaps itself"},
        {0, 1, ENTRY, 2, "stride 2"},
    };
    for (size_t c = 0; c < HX_COUNT(cases); c++) {
        HX_AUTO hx_tensor *out = wrapped(s, cases[c].offset, cases[c].entry_stride,
                                         cases[c].row_stride, cases[c].word_stride);
        assert_refused(!hx_crt_extend_into_tensor(s->engine, source, s->tables, out),
                       HX_ERROR_ARGUMENT, cases[c].text);
    }
    assert_refused(!hx_crt_extend_into(s->engine, source, s->tables, source), HX_ERROR_ARGUMENT,
                   "overlaps an operand");
    assert_int_equal(words_digest(s->words), before);
    assert_int_equal(value_digest(source), state_before);
}

/* A table is too small to hold a result, so this moves one into the memory of `out`. */
static void overlap_with_a_table_is_refused(const scene *s)
{
    HX_AUTO hx_value *source = hx_value_select(s->all, 0, 0);
    HX_AUTO hx_value *out = hx_value_select(s->all, 0, 1);
    for (hx_crt_table table = 0; table <= HX_CRT_SOURCE_RECIPROCALS; table++) {
        HX_AUTO hx_tensor *entries = hx_crt_tables_get(s->tables, table);
        void *home = entries->data;
        entries->data = hx_tensor_entry(out->tensor, 2, 1);
        assert_refused(!hx_crt_extend_into(s->engine, source, s->tables, out), HX_ERROR_ARGUMENT,
                       "overlaps an operand");
        entries->data = home;
    }
}

static void check_refused(const scene *s, const hx_value *source, hx_value *out, hx_status code,
                          const char *text)
{
    uint64_t before = value_digest(out);
    assert_refused(!hx_crt_extend_into(s->engine, source, s->tables, out), code, text);
    assert_int_equal(value_digest(out), before);
}

static void another_shape_or_place_is_refused(const scene *s)
{
    const oracle_poly *one_row = oracle_on(s->x[0], ORACLE_PRIME(1));
    HX_AUTO hx_value *source = hx_value_slice(s->all, 0, 0, 1, 1);
    HX_AUTO hx_value *longer = hx_value_slice(s->all, 0, 1, 2, 1);
    HX_AUTO hx_value *unbatched = hx_value_select(s->all, 0, 1);
    HX_AUTO hx_value *shorter = polynomial_of(s->on, &one_row, 1, coefficients, s->device);
    check_refused(s, source, longer, HX_ERROR_ARGUMENT, "[2, 1, 2, 1024], and must be");
    check_refused(s, source, unbatched, HX_ERROR_ARGUMENT, "[1, 2, 1024], and must be");
    check_refused(s, source, shorter, HX_ERROR_ARGUMENT, "[1, 1, 2, 1024]");
    check_refused(s, shorter, source, HX_ERROR_STATE, "in the tables alone");

    HX_AUTO hx_tensor *reals =
        hx_tensor_allocate(s->device, HX_FLOAT64, (size_t[]){1, 1, 2, N}, 4, HX_PUBLIC);
    assert_refused(!hx_crt_extend_into_tensor(s->engine, source, s->tables, reals),
                   HX_ERROR_ARGUMENT, "is float64");
    for (size_t d = 0; d < s->on->device_count; d++) {
        HX_AUTO hx_value *out = polynomial_of(s->on, s->x, 1, coefficients, s->on->devices[d]);
        if (s->on->devices[d] != s->device)
            check_refused(s, source, out, HX_ERROR_STATE, "`out` is on");
    }
}

static void other_kinds_symbols_and_secrets_are_refused(const scene *s)
{
    HX_AUTO hx_value *out = polynomial_of(s->on, s->x, ENTRIES, coefficients, s->device);
    hx_state state = out->state;
    state.kind = HX_PLAINTEXT;
    HX_AUTO hx_value *plaintext = hx_value_wrap(s->on->params, &state, out->tensor);
    check_refused(s, s->all, plaintext, HX_ERROR_STATE, "must be a polynomial");
    HX_AUTO hx_params *others = hx_params_from_config(&nested_64);
    HX_AUTO hx_value *foreign = hx_value_wrap(others, &out->state, out->tensor);
    check_refused(s, s->all, foreign, HX_ERROR_STATE, "other parameters");

    HX_AUTO hx_program *program = hx_program_create(s->on->params);
    HX_AUTO hx_value *symbol = hx_program_input(program, s->all);
    check_refused(s, symbol, out, HX_ERROR_STATE, "the source is symbolic");
    assert_refused(!hx_crt_extend_into(s->engine, s->all, s->tables, symbol), HX_ERROR_STATE,
                   "`out` is symbolic");

    if (s->device->kind != HX_DEVICE_CPU)
        return;
    HX_AUTO hx_value *secret = hx_value_allocate(s->on->params, &out->state, s->device, HX_SECRET);
    assert_ok(hx_tensor_read(s->words, secret->tensor->data, hx_tensor_bytes(s->words)));
    check_refused(s, secret, out, HX_ERROR_SECURITY, "would not be wiped");
    HX_AUTO hx_value *result = hx_crt_extend(s->engine, secret, s->tables);
    assert_polynomial(result, s->y, ENTRIES);
    assert_int_equal(result->tensor->buffer->secrecy, HX_SECRET);
}

static void out_receives_the_result(void **state)
{
    unsigned word_bits = *(const unsigned *)*state;
    on_each_device(into_a_value, word_bits);
    on_each_device(into_interleaved_entries, word_bits);
    on_each_device(into_part_of_a_larger_batch, word_bits);
    on_each_device(into_wrapped_memory, word_bits);
}

static void a_refusal_leaves_out_untouched(void **state)
{
    unsigned word_bits = *(const unsigned *)*state;
    on_each_device(overlap_is_refused, word_bits);
    on_each_device(overlap_with_a_table_is_refused, word_bits);
    on_each_device(another_shape_or_place_is_refused, word_bits);
    on_each_device(other_kinds_symbols_and_secrets_are_refused, word_bits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_each_word_size(out_receives_the_result),
        in_each_word_size(a_refusal_leaves_out_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
