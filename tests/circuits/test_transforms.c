/* Linear transforms on ciphertexts, against products in the clear. */
#include "circuits/slots.h"

#include <complex.h>
#include <math.h>

#define SLOTS ((size_t)512)
#define MOST_BLOCKS 4

typedef double complex number;

static const hx_transform_options plain = {.size = sizeof plain};
static const hx_transform_options chained = {.size = sizeof plain, .fewer_keys = true};
static const hx_transform_options hoisted = {.size = sizeof plain, .double_hoisting = true};
static const hx_transform_options *const methods[] = {&plain, &chained, &hoisted};

static number *random_numbers(size_t count, bool is_complex)
{
    number *numbers = hx_allocate(count, sizeof *numbers);
    assert_made(numbers);
    for (size_t i = 0; i < count; i++) {
        double real = random_unit();
        numbers[i] = real + (is_complex ? random_unit() : 0) * (double complex)I;
    }
    return numbers;
}

static hx_values *apply(const party *p, const hx_value *const *inputs, size_t count,
                        const void *encoded)
{
    return hx_apply_transform_blocks(p->engine, inputs, count, encoded, p->keys);
}

static hx_value *encrypt_slots(const party *p, const number *slots, unsigned depth, double scale)
{
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_COMPLEX128, slots, (size_t[]){SLOTS}, 1);
    HX_AUTO hx_value *plaintext =
        hx_encode(p->engine, message, HX_ENCODE_OPTIONS(.depth = depth, .scale = scale));
    return hx_encrypt(p->engine, plaintext, p->secret);
}

static void check_slots(const party *p, const hx_value *y, const number *expected, double allowed)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(p->engine, y, p->secret);
    HX_AUTO hx_tensor *decoded = hx_decode_complex(p->engine, plaintext);
    HX_LOCAL number *found = elements_of(decoded);
    for (size_t i = 0; i < SLOTS; i++)
        if (!(cabs(found[i] - expected[i]) <= allowed))
            fail_msg("slot %zu is %.10g for %.10g, beyond %g", i, creal(found[i]),
                     creal(expected[i]), allowed);
}

/* With only the keys that it lists, at a random depth and scales, every slot must be within the
 * error that the profile predicts. Both lists hold all the slots of each ciphertext in turn. */
static void check(party p, const hx_linear_transform *t, const number *x, const number *expected,
                  bool captured)
{
    assert_made(t);
    const hx_transform_profile *profile = hx_transform_profile_of(t);
    unsigned depth = (unsigned)random_below(p.last_depth);
    double in = hx_params_scale(p.params, depth) * (1.25 + random_unit() / 4);
    double out = hx_params_scale(p.params, depth + 1) * (1.75 + random_unit() / 4);
    HX_AUTO hx_keys *keys = hx_evaluation_keys(p.engine, profile->steps, profile->step_count,
                                               p.secret, HX_KEY_OPTIONS(.depth = depth));
    p.keys = keys;
    HX_AUTO hx_encoded_transform *encoded = hx_transform_encode(
        p.engine, t, HX_TRANSFORM_ENCODING(.depth = depth, .input_scale = in, .output_scale = out));
    assert_made(encoded);
    const hx_value *inputs[MOST_BLOCKS];
    assert_in_range(profile->inputs, 1, MOST_BLOCKS);
    for (size_t i = 0; i < profile->inputs; i++)
        inputs[i] = encrypt_slots(&p, x + i * SLOTS, depth, in);
    HX_AUTO hx_values *outputs = captured
                                     ? run_both_ways(&p, apply, inputs, profile->inputs, encoded)
                                     : apply(&p, inputs, profile->inputs, encoded);
    assert_made(outputs);
    assert_int_equal(hx_values_count(outputs), profile->outputs);
    double variance = 1 + pow(profile->noise_gain, 2) * (double)(1 + 2 * profile->input_switches) +
                      (double)profile->terms / SLOTS;
    for (size_t i = 0; i < profile->outputs; i++) {
        const hx_value *y = hx_values_at(outputs, i);
        assert_int_equal(hx_value_depth(y), depth + 1);
        assert_true(hx_value_scale(y) == out);
        check_slots(&p, y, expected + i * SLOTS, 24 * sqrt(variance) * division_noise(&p));
    }
    for (size_t i = 0; i < profile->inputs; i++)
        hx_release(inputs[i]);
}

static size_t up(size_t n)
{
    return n <= 1 ? 1 : 2 * up((n + 1) / 2);
}

typedef struct product_case {
    size_t rows, columns, spread;
    bool is_complex;
    size_t band; /* if not 0, entries further than this from the main diagonal are 0 */
} product_case;

static hx_linear_transform *transform_of(const number *m, product_case c,
                                         hx_transform_options options)
{
    HX_LOCAL double *real = hx_allocate(c.rows * c.columns, sizeof *real);
    assert_made(real);
    for (size_t i = 0; i < c.rows * c.columns; i++)
        real[i] = creal(m[i]);
    HX_AUTO hx_tensor *matrix =
        hx_tensor_create(c.is_complex ? HX_COMPLEX128 : HX_FLOAT64,
                         c.is_complex ? (const void *)m : real, (size_t[]){c.rows, c.columns}, 2);
    options.spread = c.spread;
    return hx_transform_from_matrix(matrix, SLOTS, &options);
}

/* The vector's padding is random too, and must not matter. */
static hx_transform_profile check_product(const party *p, product_case c,
                                          const hx_transform_options *options, bool captured)
{
    size_t spread = HX_MAX(c.spread, 1);
    size_t width = HX_MIN(up(c.columns), SLOTS / spread), height = HX_MIN(up(c.rows), SLOTS);
    HX_LOCAL number *m = random_numbers(c.rows * c.columns, c.is_complex);
    HX_LOCAL number *v = random_numbers(MOST_BLOCKS * SLOTS, c.is_complex);
    number x[MOST_BLOCKS * SLOTS], y[MOST_BLOCKS * SLOTS] = {0}, product[MOST_BLOCKS * SLOTS] = {0};
    for (size_t row = 0; row < c.rows; row++)
        for (size_t column = 0; column < c.columns; column++) {
            if (c.band > 0 && HX_MAX(row, column) - HX_MIN(row, column) > c.band)
                m[row * c.columns + column] = 0;
            product[row] += m[row * c.columns + column] * v[column];
        }
    for (size_t i = 0; i < MOST_BLOCKS * SLOTS; i++) {
        x[i] = v[i / SLOTS * width + i % SLOTS / spread % width];
        y[i] = product[i / SLOTS * height + i % height];
    }
    HX_AUTO hx_linear_transform *t = transform_of(m, c, *options);
    check(*p, t, x, y, captured);
    return *hx_transform_profile_of(t);
}

static void small_matrices_give_the_product(void **state)
{
    party p = party_of_config(*state);
    const product_case cases[] = {{.rows = 1, .columns = 1},
                                  {.rows = 3, .columns = 5},
                                  {.rows = 5, .columns = 3, .is_complex = true},
                                  {.rows = 1, .columns = 100},
                                  {.rows = 100, .columns = 1},
                                  {.rows = 10, .columns = 128},
                                  {.rows = 30, .columns = 30, .spread = 4}};
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        for (size_t m = 0; m < HX_COUNT(methods); m++)
            check_product(&p, cases[i], methods[m], i == 1 || i == 5);
    party_free(&p);
}

static void matrices_beyond_the_slots_go_in_blocks(void **state)
{
    (void)state;
    party p = party_of_config(&nested_64);
    hx_transform_profile wide =
        check_product(&p, (product_case){.rows = 192, .columns = 784}, &plain, false);
    assert_int_equal(wide.inputs, 2);
    assert_int_equal(wide.diagonals, 512);
    assert_in_range(wide.baby_steps + wide.giant_steps, 1, 44); /* 60 if they shared none */
    for (size_t m = 0; m < HX_COUNT(methods); m++) {
        product_case banded = {.rows = 1100, .columns = 600, .band = 2};
        hx_transform_profile large = check_product(&p, banded, methods[m], true);
        assert_int_equal(large.outputs, 3); /* of which the last is all zeros */
        assert_int_equal(large.diagonals, 5 + 2 + 2 + 5);
    }
    party_free(&p);
}

static void random_matrices_give_the_product(void **state)
{
    party p = party_of_config(*state);
    for (size_t round = 0; round < rounds_or(3); round++) {
        product_case c = {.rows = 1 + random_below((size_t)1 << random_below(11))};
        c.columns = 1 + random_below(c.rows > 64 ? 40 : 600);
        c.spread = HX_MIN((size_t)1 << random_below(2), up(c.rows));
        c.is_complex = random_below(2);
        c.band = random_below(2) * random_below(9);
        check_product(&p, c, methods[round % HX_COUNT(methods)], random_below(4) == 0);
    }
    party_free(&p);
}

static hx_transform_profile check_diagonals(const party *p, const int *steps, size_t count,
                                            size_t length, const hx_transform_options *options)
{
    HX_LOCAL number *x = random_numbers(SLOTS, true);
    HX_LOCAL number *values = random_numbers(count * SLOTS, true);
    HX_LOCAL hx_diagonal *diagonals = hx_allocate(count, sizeof *diagonals);
    assert_made(diagonals);
    number y[SLOTS] = {0};
    for (size_t k = 0; k < count; k++) {
        number *own = values + k * SLOTS;
        diagonals[k] = (hx_diagonal){steps[k], (const double *)own, SLOTS, true, 0, 0};
        for (size_t i = 0; i < SLOTS; i++) {
            own[i] = own[i % length];
            y[i] += own[i] * x[(i + (size_t)(steps[k] + 4 * (int)SLOTS)) % SLOTS];
        }
    }
    HX_AUTO hx_linear_transform *t = hx_transform_from_diagonals(diagonals, count, SLOTS, options);
    check(*p, t, x, y, true);
    return *hx_transform_profile_of(t);
}

/* Such are the factors of a Fourier transform. */
static void strided_periodic_diagonals_are_split_and_compressed(void **state)
{
    party p = party_of_config(*state);
    int steps[31];
    for (int k = 0; k < 31; k++)
        steps[k] = 4 * (k - 15);
    hx_transform_profile t = check_diagonals(&p, steps, 31, 64, &plain);
    assert_int_equal(t.stored_slots, 31 * 64);
    assert_in_range(t.baby_steps + t.giant_steps, 1, 10);
    t = check_diagonals(&p, steps, 31, 64, &chained);
    assert_in_range(t.step_count, 1, 3);
    t = check_diagonals(&p, steps, 31, 64, &hoisted);
    assert_true(t.baby_steps >= 2 * t.giant_steps && t.giant_steps > 0);
    party_free(&p);
}

static void stencils_and_repeated_steps_work(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    const int stencil[] = {-29, -28, -27, -1, 0, 1, 27, 28, 29};
    assert_int_equal(check_diagonals(&p, stencil, 9, SLOTS, &plain).step_count, 4);
    const int repeated[] = {5, 5 - (int)SLOTS, (int)SLOTS / 2, -(int)SLOTS / 2, 5};
    for (size_t m = 0; m < HX_COUNT(methods); m++) {
        assert_int_equal(check_diagonals(&p, repeated, 5, 1, methods[m]).diagonals, 2);
        assert_int_equal(check_diagonals(&p, (int[]){0}, 1, 2, methods[m]).step_count, 0);
    }
    party_free(&p);
}

static void the_profile_bounds_the_weights(void **state)
{
    (void)state;
    const number m[] = {3, 0, -4, 0, 0, 1, 1, 1, 1, 0};
    HX_AUTO hx_linear_transform *t =
        transform_of(m, (product_case){.rows = 2, .columns = 5}, plain);
    const hx_transform_profile *profile = hx_transform_profile_of(t);
    assert_true(profile->gain == 7 && profile->noise_gain == 5);
    assert_int_equal(profile->input_period, 8);
    assert_int_equal(profile->output_period, 2);
    assert_int_equal(profile->folding_steps, 3);
}

static void a_batch_may_stay_unrescaled(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    const hx_diagonal d[] = {{.values = (double[]){2}, .length = 1},
                             {.step = LEFT_STEP, .values = (double[]){1, -1}, .length = 2}};
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(3));
    HX_LOCAL double *slots = decrypted_slots(&p, x);
    double expected[3 * SLOTS];
    for (size_t i = 0; i < 3 * SLOTS; i++)
        expected[i] = 2 * slots[i] + (i % 2 ? -1 : 1) * slots[i - i % SLOTS + (i + 1) % SLOTS];
    for (size_t m = 0; m < HX_COUNT(methods); m++) {
        HX_AUTO hx_linear_transform *t = hx_transform_from_diagonals(d, 2, SLOTS, methods[m]);
        HX_AUTO hx_encoded_transform *whole =
            hx_transform_encode(p.engine, t, HX_TRANSFORM_ENCODING());
        HX_AUTO hx_encoded_transform *part =
            hx_transform_encode(p.engine, t, HX_TRANSFORM_ENCODING(.unrescaled = true));
        HX_AUTO hx_value *y = hx_apply_transform(p.engine, x, whole, p.keys);
        HX_AUTO hx_value *wide = hx_apply_transform(p.engine, x, part, p.keys);
        HX_AUTO hx_value *rescaled = hx_rescale(p.engine, wide);
        assert_made(rescaled);
        assert_true(same_value(y, rescaled));
        assert_true(precision_bits(&p, y, expected) > 27);
    }
    party_free(&p);
}

static void bad_transforms_are_refused(void **state)
{
    (void)state;
    const double values[] = {1, 2, NAN, 4};
    hx_diagonal d = {.values = values, .length = 4};
    const hx_status bad = HX_ERROR_ARGUMENT;
    assert_refused(!hx_transform_from_diagonals(&d, 1, 8, &plain), bad, "value 2 of diagonal 0");
    assert_refused(!hx_transform_from_diagonals(&d, 1, 2, &plain), bad, "length is 4");
    assert_refused(!hx_transform_from_diagonals(&d, 1, 6, &plain), bad, "period is 6");
    assert_refused(!hx_transform_from_diagonals(&d, 0, 8, &plain), bad, "no diagonals");
    d = (hx_diagonal){.values = values, .length = 1, .output = SIZE_MAX};
    assert_refused(!hx_transform_from_diagonals(&d, 1, 8, &plain), bad, "must be below");
    HX_AUTO hx_tensor *square = hx_tensor_create(HX_FLOAT64, values, (size_t[]){2, 2}, 2);
    HX_AUTO hx_tensor *row = hx_tensor_create(HX_FLOAT64, values, (size_t[]){1, 2}, 2);
    HX_AUTO hx_tensor *vector = hx_tensor_vector(values, 2);
    assert_refused(!hx_transform_from_matrix(square, 8, &plain), bad, "row 1 and column 0");
    assert_refused(!hx_transform_from_matrix(vector, 8, &plain), bad, "give a matrix");
    assert_refused(!hx_transform_from_matrix(row, 0, &plain), bad, "slots is 0");
    assert_refused(!hx_transform_from_matrix(row, 8, HX_TRANSFORM_OPTIONS(.spread = 2)), bad,
                   "spread is 2");
    assert_refused(!hx_transform_from_matrix(
                       row, 8, HX_TRANSFORM_OPTIONS(.fewer_keys = true, .double_hoisting = true)),
                   bad, "not both");
}

static void unsuitable_uses_are_refused(void **state)
{
    (void)state;
    party p = party_of_config(&exchanging_32);
    const double one = 1;
    const hx_diagonal d[] = {{7, &one, 1, false, 0, 0}, {100, &one, 1, false, 0, 1}};
    HX_AUTO hx_linear_transform *t = hx_transform_from_diagonals(d, 2, SLOTS, &plain);
    HX_AUTO hx_linear_transform *large = hx_transform_from_diagonals(d, 1, 2 * SLOTS, &plain);
    assert_refused(!hx_transform_encode(p.engine, large, HX_TRANSFORM_ENCODING()),
                   HX_ERROR_ARGUMENT, "spans 1024 slots");
    assert_refused(!hx_transform_encode(p.engine, t, HX_TRANSFORM_ENCODING(.depth = p.last_depth)),
                   HX_ERROR_STATE, "no depth left");
    assert_refused(!hx_transform_encode(p.engine, t, HX_TRANSFORM_ENCODING(.input_scale = 0x1p90)),
                   HX_ERROR_ARGUMENT, "drowns");
    HX_AUTO hx_encoded_transform *e = hx_transform_encode(p.engine, t, HX_TRANSFORM_ENCODING());
    HX_AUTO const hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO const hx_value *deep = random_ciphertext(&p, 1, SINGLE);
    assert_refused(!apply(&p, &x, 1, e), HX_ERROR_MISSING_KEY, "rotation 7, rotation 100");
    assert_refused(!apply(&p, &deep, 1, e), HX_ERROR_STATE, "encoded for depth 0");
    assert_refused(!apply(&p, &x, 0, e), HX_ERROR_ARGUMENT, "takes 1 ciphertexts");
    assert_refused(!hx_apply_transform(p.engine, x, e, p.keys), HX_ERROR_ARGUMENT, "gives 2");
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_chain(small_matrices_give_the_product, exchanging_32),
        on_chain(small_matrices_give_the_product, nested_64),
        on_each_chain(random_matrices_give_the_product),
        on_each_chain(strided_periodic_diagonals_are_split_and_compressed),
        cmocka_unit_test(matrices_beyond_the_slots_go_in_blocks),
        cmocka_unit_test(stencils_and_repeated_steps_work),
        cmocka_unit_test(the_profile_bounds_the_weights),
        cmocka_unit_test(a_batch_may_stay_unrescaled),
        cmocka_unit_test(bad_transforms_are_refused),
        cmocka_unit_test(unsuitable_uses_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
