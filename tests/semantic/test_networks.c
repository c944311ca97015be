/* Convolutions, poolings, calibration and the client's last step. */
#include "formulas.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

#define WINDOWS HX_WINDOW_OPTIONS
#define EXACT 1e-12

static hx_value *input(hx_program *f, double bound, const size_t *shape, size_t rank)
{
    return kept(hx_semantic_input(
        f, "x", HX_SEMANTIC_INPUT(.shape = shape, .rank = rank, .low = -bound, .high = bound)));
}

static hx_value *weights(hx_program *f, const double *numbers, const size_t *shape, size_t rank)
{
    return kept(hx_semantic_constant(f, kept(hx_tensor_create(HX_FLOAT64, numbers, shape, rank))));
}

static hx_program *reread(const hx_program *f)
{
    return kept(hx_semantic_parse(hx_text_chars(kept(hx_program_print(f)))));
}

/* As written, as printed and parsed, and encrypted. */
static void assert_gives(const hx_program *f, const hx_tensor *x, size_t output,
                         const double *numbers, size_t count)
{
    assert_output(kept(hx_semantic_evaluate(f, &x, 1)), output, numbers, count, EXACT);
    hx_plan *plan = kept(hx_compile_automatic(reread(f), TINY_OPTIONS(.max_error = 0.05)));
    assert_output(kept(hx_plan_evaluate(plan, &x, 1, HX_EVALUATE_OPTIONS())), output, numbers,
                  count, 0.05);
}

static hx_tensor *counting(const size_t *shape, size_t rank)
{
    hx_tensor *x = random_tensor(1, shape, rank);
    for (size_t i = 0; i < hx_tensor_bytes(x) / sizeof(double); i++)
        numbers_of(x)[i] = (double)i + 1;
    return x;
}

static void a_convolution_by_hand(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = input(f, 9, EXTENTS(1, 3, 3));
    hx_value *w = weights(f, (double[]){1, 10, 0, -1}, EXTENTS(1, 1, 2, 2));
    with_output(f, "y",
                kept(hx_semantic_convolve(
                    x, w, WINDOWS(.strides = {2, 1}, .before = {1, 0}, .after = {0, 1}))));
    assert_gives(f, counting(EXTENTS(1, 1, 3, 3)), 0, NUMBERS(-2, -3, 0, 46, 56, 6));
}

static void groups_and_dilation_by_hand(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = input(f, 8, EXTENTS(2, 4));
    hx_value *w = weights(f, (double[]){1, 1, 1, -1, 2, 0, 0, 3}, EXTENTS(4, 1, 2));
    with_output(f, "y", kept(hx_semantic_convolve(x, w, WINDOWS(.dilations = {2}))));
    assert_gives(f, counting(EXTENTS(1, 2, 4)), 0, NUMBERS(4, 6, -2, -2, 10, 12, 21, 24));
}

static void padding_does_not_count_in_a_pooling(void **state)
{
    (void)state;
    const hx_window_options *options =
        WINDOWS(.window = {2, 2}, .strides = {2, 2}, .before = {1, 0}, .after = {0, 1});
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = kept(hx_semantic_negate(input(f, 9, EXTENTS(1, 3, 3))));
    with_output(f, "mean", kept(hx_semantic_average_pool(x, options)));
    with_output(f, "max", kept(hx_semantic_max_pool(x, options)));
    assert_gives(f, counting(EXTENTS(1, 1, 3, 3)), 0, NUMBERS(-1.5, -3, -6, -7.5));
    assert_gives(f, counting(EXTENTS(1, 1, 3, 3)), 1, NUMBERS(-1, -3, -4, -6));
}

static void transposing_and_taking_by_hand(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = input(f, 12, EXTENTS(2, 3, 2));
    with_output(f, "t", kept(hx_semantic_transpose(x, (int[]){-1, 0, 1}, 3)));
    with_output(f, "p", kept(hx_semantic_take(x, EXTENTS(2, 2, 0), -2)));
    hx_tensor *numbers = counting(EXTENTS(1, 2, 3, 2));
    assert_gives(f, numbers, 0, NUMBERS(1, 3, 5, 7, 9, 11, 2, 4, 6, 8, 10, 12));
    assert_gives(f, numbers, 1, NUMBERS(5, 6, 5, 6, 1, 2, 11, 12, 11, 12, 7, 8));
}

static void bad_windows_are_refused(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = input(f, 1, EXTENTS(4, 5, 5)), *w = random_weights(f, 1, EXTENTS(2, 4, 3, 3));
    assert_refused(!hx_semantic_convolve(x, random_weights(f, 1, EXTENTS(2, 3, 3, 3)), WINDOWS()),
                   HX_ERROR_STATE, "do not fit");
    assert_refused(!hx_semantic_convolve(x, random_weights(f, 1, EXTENTS(3, 2, 3, 3)), WINDOWS()),
                   HX_ERROR_STATE, "do not fit");
    assert_refused(!hx_semantic_convolve(x, unit_input(f, "w", HX_ROLE_SHARED, EXTENTS(2, 4, 3, 3)),
                                         WINDOWS()),
                   HX_ERROR_STATE, "must be constants");
    assert_refused(!hx_semantic_convolve(x, w, WINDOWS(.dilations = {3, 1})), HX_ERROR_STATE,
                   "reaches over 7 entries, and axis 1 has 5");
    assert_refused(!hx_semantic_convolve(x, w, WINDOWS(.before = {SIZE_MAX})), HX_ERROR_ARGUMENT,
                   "`pads`");
    assert_refused(!hx_semantic_convolve(x, w, WINDOWS(.window = {3, 3})), HX_ERROR_ARGUMENT,
                   "leave that option out");
    assert_refused(!hx_semantic_convolve(w, w, WINDOWS()), HX_ERROR_STATE, "a batch the samples");
    assert_refused(!hx_semantic_max_pool(x, WINDOWS()), HX_ERROR_ARGUMENT, "`window`");
    assert_refused(!hx_semantic_average_pool(x, WINDOWS(.window = {2, 2}, .after = {0, 2})),
                   HX_ERROR_ARGUMENT, "axis 2 holds only padding");
    assert_refused(!hx_semantic_transpose(x, (int[]){0, 1, -2}, 3), HX_ERROR_ARGUMENT, "once");
    assert_refused(!hx_semantic_take(x, EXTENTS(4), 0), HX_ERROR_ARGUMENT, "entries 0 to 3");
}

/* By rows the second layer has a diagonal for each of its 256 places. */
static void strided_layers_take_few_diagonals(void **state)
{
    (void)state;
    const hx_window_options *halving = WINDOWS(.strides = {2, 2}, .before = {1, 1});
    hx_program *f = kept(hx_semantic_create());
    hx_value *y = kept(hx_semantic_reshape(input(f, 1, EXTENTS(256)), EXTENTS(1, 16, 16)));
    y = kept(hx_semantic_convolve(y, random_weights(f, 0.3, EXTENTS(4, 1, 3, 3)), halving));
    y = kept(hx_semantic_multiply(y, y));
    y = kept(hx_semantic_convolve(y, random_weights(f, 0.1, EXTENTS(16, 4, 3, 3)), halving));
    y = kept(hx_semantic_reshape(kept(hx_semantic_multiply(y, y)), EXTENTS(256)));
    with_output(f, "y", kept(hx_semantic_matmul(y, random_weights(f, 0.1, EXTENTS(256, 4)))));
    hx_plan *plan = kept(hx_compile_automatic(f, TINY_OPTIONS(.batch = 1)));
    check_plan(plan, f, 1, 0);
    assert_in_range(explained(plan, "plan.plaintext_operands"), 1, 4 * 4 + 9 * 9 + 4);
    assert_int_equal(explained(plan, "parameters.depth"), 5);
}

/* ---- The client's step ---- */

static const char *const names[] = {"007", "a, b", "né"};

static hx_program *classifier(const hx_label_options *labels)
{
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = input(f, 1000, EXTENTS(3));
    with_output(f, "label", kept(hx_semantic_finish(x, HX_FINISH_ARGMAX, labels)));
    return with_output(f, "p", kept(hx_semantic_finish(x, HX_FINISH_SOFTMAX, labels)));
}

static void each_last_step_by_hand(void **state)
{
    (void)state;
    const double one = log(1), three = log(3);
    const double expected[][4] = {
        [HX_FINISH_NONE] = {one, three, 900, -900},
        [HX_FINISH_SOFTMAX] = {0.25, 0.75, 1, 0},
        [HX_FINISH_LOG_SOFTMAX] = {log(0.25), log(0.75), 0, -1800},
        [HX_FINISH_SIGMOID] = {0.5, 0.75, 1, 0},
        [HX_FINISH_SIGMOID_SHARES] = {0.4, 0.6, 1, 0},
        [HX_FINISH_ARGMAX] = {7, -5},
    };
    for (hx_finish step = 0; step < HX_COUNT(expected); step++) {
        hx_program *f = kept(hx_semantic_create());
        with_output(f, "y",
                    kept(hx_semantic_finish(input(f, 1000, EXTENTS(2)), step,
                                            HX_LABELS(.numbers = (int64_t[]){-5, 7}, .count = 2))));
        assert_gives(f, vectors(2, expected[0], 4), 0, expected[step],
                     step == HX_FINISH_ARGMAX ? 2 : 4);
    }
}

static void a_contract_keeps_its_labels(void **state)
{
    (void)state;
    hx_program *f = classifier(HX_LABELS(.texts = names, .count = 3));
    hx_plan *plan = kept(hx_compile_automatic(f, TINY_OPTIONS()));
    hx_bytes *file = kept(hx_save_to_memory(hx_plan_client(plan), HX_SAVE_OPTIONS()));
    hx_file_kind kind;
    hx_client *client = kept(hx_load_from_memory(hx_bytes_data(file), hx_bytes_size(file), &kind,
                                                 HX_LOAD_OPTIONS(.insecure = true)));
    const hx_port *label = hx_client_find_output(client, "label");
    assert_int_equal(hx_port_finish(label), HX_FINISH_ARGMAX);
    assert_true(hx_port_has_text_labels(label));
    assert_int_equal(hx_port_label_count(label), 3);
    assert_string_equal(hx_port_label(label, 2), "né");
    assert_false(hx_client_is_calibrated(client));
    const char *json = hx_text_chars(kept(hx_explain(client, HX_EXPLAIN_OPTIONS(.json = true))));
    assert_non_null(strstr(json, "\"007\""));

    assert_made(kept(hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.client = client))));
    f = classifier(HX_LABELS(.texts = (const char *[]){"a, b", "007", "né"}, .count = 3));
    assert_refused(!hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.client = client)), HX_ERROR_STATE,
                   "other labels");
    assert_string_not_equal(
        hx_client_digest(hx_plan_client(kept(hx_compile_automatic(f, TINY_OPTIONS())))),
        hx_client_digest(client));
}

static void bad_last_steps_are_refused(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *x = input(f, 1, EXTENTS(2));
    assert_refused(!hx_semantic_finish(x, HX_FINISH_ARGMAX, HX_LABELS(.texts = names, .count = 3)),
                   HX_ERROR_ARGUMENT, "3 classes are named");
    assert_refused(!hx_semantic_finish(x, HX_FINISH_ARGMAX,
                                       HX_LABELS(.numbers = (int64_t[]){1, INT64_MIN}, .count = 2)),
                   HX_ERROR_ARGUMENT, "up to 2^53");
    assert_refused(!hx_semantic_finish(x, HX_FINISH_ARGMAX, HX_LABELS(.count = 2)),
                   HX_ERROR_ARGUMENT, "as texts or as numbers");
    hx_value *p = kept(hx_semantic_finish(x, HX_FINISH_SOFTMAX, HX_LABELS()));
    with_output(f, "y", kept(hx_semantic_negate(p)));
    assert_refused(!hx_compile_automatic(f, TINY_OPTIONS()), HX_ERROR_STATE, "only the client");
}

/* ---- Calibration ---- */

static hx_program *calibrated(const hx_program *f, const hx_tensor *samples, double margin)
{
    return kept(hx_semantic_calibrate(f, &samples, 1, HX_CALIBRATE_OPTIONS(.margin = margin)));
}

static void calibration_finds_ranges_and_says_so(void **state)
{
    (void)state;
    hx_program *f =
        FORMULA("y = 1 / (x[0] - x[1])", VARIABLES(VECTOR("x", 2, -HX_OPEN_RANGE, HX_OPEN_RANGE)));
    assert_refused(!hx_compile_automatic(f, TINY_OPTIONS()), HX_ERROR_STATE, "has no range");
    hx_tensor *samples = vectors(2, NUMBERS(1, 0, 8, 3));
    hx_program *g = reread(calibrated(f, samples, 0));
    hx_plan *plan = kept(hx_compile_automatic(g, TINY_OPTIONS()));
    const hx_client *client = hx_plan_client(plan);
    assert_true(hx_port_low(hx_client_input(client, 0), 0) == -2);
    assert_true(hx_port_high(hx_client_input(client, 0), 1) == 10);
    assert_true(hx_client_is_calibrated(client));
    assert_non_null(
        strstr(hx_text_chars(kept(hx_explain(client, HX_EXPLAIN_OPTIONS()))), "not a guarantee"));

    /* The differences seen are 1 and 5. The margin keeps away from the pole. */
    check_plan_on(plan, g, (const hx_tensor *[]){vectors(2, NUMBERS(10, 4, 0.5, 0))},
                  hx_device_get("cpu"));
    const hx_tensor *far = vectors(1, NUMBERS(7, 0));
    assert_refused(!hx_semantic_evaluate(g, &far, 1), HX_ERROR_STATE, "outside [0.5, 6]");
    assert_output(kept(hx_semantic_evaluate(calibrated(f, samples, 0.5), &far, 1)), 0,
                  NUMBERS(1.0 / 7), EXACT);
    assert_refused(!hx_semantic_calibrate(f, &far, 1, HX_CALIBRATE_OPTIONS(.margin = NAN)),
                   HX_ERROR_ARGUMENT, "margin");
}

static void a_linear_function_keeps_its_guarantee(void **state)
{
    (void)state;
    hx_program *f = FORMULA("y = 3 * x / 2 + 1", VARIABLES(IN("x", -9, 9)));
    hx_plan *plan = kept(hx_compile_automatic(calibrated(f, COLUMN(1, 2), 0), TINY_OPTIONS()));
    assert_false(hx_client_is_calibrated(hx_plan_client(plan)));
    assert_true(hx_port_high(hx_client_input(hx_plan_client(plan), 0), 0) == 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(a_convolution_by_hand),
        test_keeping(groups_and_dilation_by_hand),
        test_keeping(padding_does_not_count_in_a_pooling),
        test_keeping(transposing_and_taking_by_hand),
        test_keeping(bad_windows_are_refused),
        test_keeping(strided_layers_take_few_diagonals),
        test_keeping(each_last_step_by_hand),
        test_keeping(a_contract_keeps_its_labels),
        test_keeping(bad_last_steps_are_refused),
        test_keeping(calibration_finds_ranges_and_says_so),
        test_keeping(a_linear_function_keeps_its_guarantee),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
