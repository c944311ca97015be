/* Decrypted slots against the same computation in the clear. */
#include "support/party.h"

#include <complex.h>
#include <limits.h>
#include <math.h>

/* One operation at N = 2^10 and a scale of 2^40 keeps about 29 bits in its worst slot. */
#define BITS 26

/* A ciphertext, and what it should hold. */
typedef struct known {
    hx_value *value;
    double *slots;
} known;

static known random_known(const party *p, unsigned depth, const hx_key *key)
{
    HX_AUTO hx_tensor *message = random_message(p, SINGLE);
    return (known){encrypt_at(p, message, depth, key), elements_of(message)};
}

static void forget(known *x)
{
    hx_release(x->value);
    hx_free(x->slots);
}

#define KNOWN __attribute__((cleanup(forget))) known

static void assert_holds(const party *p, const hx_value *x, const double *expected, double bits)
{
    assert_made(x);
    double found = precision_bits(p, x, expected);
    if (found < bits)
        fail_msg("%.1f bits at depth %u, for %.1f", found, hx_value_depth(x), bits);
}

/* (a - b) * (a + c) + b * c, with c in the clear. */
static void check_polynomial(const party *p, unsigned depth)
{
    KNOWN a = random_known(p, depth, p->secret);
    KNOWN b = random_known(p, depth, p->public_key);
    HX_AUTO hx_tensor *message = random_message(p, SINGLE);
    HX_AUTO hx_value *c = encode_at(p, message, depth);
    HX_LOCAL double *expected = elements_of(message);
    for (size_t i = 0; i < p->slots; i++)
        expected[i] =
            (a.slots[i] - b.slots[i]) * (a.slots[i] + expected[i]) + b.slots[i] * expected[i];

    HX_AUTO hx_value *difference = hx_subtract(p->engine, a.value, b.value);
    HX_AUTO hx_value *sum = hx_add_plain(p->engine, a.value, c);
    HX_AUTO hx_value *product = hx_multiply(p->engine, difference, sum);
    HX_AUTO hx_value *scaled = hx_multiply_plain(p->engine, b.value, c);
    HX_AUTO hx_value *y = hx_add(p->engine, scaled, product);
    assert_holds(p, y, expected, BITS);
    assert_int_equal(hx_value_components(y), 3);
    advance(&y, hx_relinearize(p->engine, y, p->keys));
    assert_holds(p, y, expected, BITS);
    advance(&y, hx_to_coefficient_domain(p->engine, y));
    assert_holds(p, y, expected, BITS);
    advance(&y, hx_rescale(p->engine, y));
    assert_holds(p, y, expected, BITS);
    assert_true(hx_value_scale(y) == hx_params_scale(p->params, depth + 1));
}

static void arithmetic_is_slot_by_slot(void **state)
{
    party p = party_of_config(*state);
    for (unsigned depth = 0; depth < p.last_depth; depth++)
        check_polynomial(&p, depth);
    party_free(&p);
}

static void rotation_goes_left(void **state)
{
    party p = party_of_config(*state);
    const int half = (int)p.slots / 2;
    const int steps[] = {1, -1, 7, half, -half, half + 1, 2 * half, 4 * half + 3, INT_MAX, INT_MIN};
    HX_AUTO hx_keys *keys =
        hx_evaluation_keys(p.engine, steps, HX_COUNT(steps), p.secret, HX_KEY_OPTIONS());
    HX_LOCAL double *expected = hx_allocate(p.slots, sizeof *expected);
    assert_made(expected);
    for (unsigned depth = 0; depth <= p.last_depth; depth++) {
        KNOWN x = random_known(&p, depth, p.public_key);
        HX_AUTO hx_values *hoisted =
            hx_rotate_hoisted(p.engine, x.value, steps, HX_COUNT(steps), keys);
        assert_made(hoisted);
        for (size_t s = 0; s < HX_COUNT(steps); s++) {
            for (size_t i = 0; i < p.slots; i++)
                expected[i] = x.slots[(i + (size_t)steps[s]) % p.slots];
            HX_AUTO hx_value *rotated = hx_rotate(p.engine, x.value, steps[s], keys);
            assert_holds(&p, rotated, expected, BITS);
            assert_true(same_value(hx_values_at(hoisted, s), rotated));
        }
    }
    party_free(&p);
}

static void slots_are_complex_and_padded_with_zeros(void **state)
{
    party p = party_of_config(*state);
    const double complex rows[2][3] = {{1 + 2 * I, -I, 0.5}, {I, 3, -1 - I}};
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_COMPLEX128, rows, (size_t[]){2, 3}, 2);
    HX_AUTO hx_value *x = encrypt_at(&p, message, 0, p.secret);
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
    HX_AUTO hx_value *plaintext = hx_decrypt(p.engine, square, p.secret);
    HX_AUTO hx_tensor *decoded = hx_decode_complex(p.engine, plaintext);
    HX_LOCAL double complex *slots = elements_of(decoded);
    assert_int_equal(hx_tensor_rank(decoded), 2);
    assert_int_equal(hx_tensor_extent(decoded, 0), 2);
    assert_int_equal(hx_tensor_extent(decoded, 1), p.slots);
    for (size_t row = 0; row < 2; row++) {
        for (size_t i = 0; i < p.slots; i++) {
            double complex expected = i < 3 ? rows[row][i] * rows[row][i] : 0;
            assert_true(cabs(slots[row * p.slots + i] - expected) < exp2(-BITS));
        }
    }
    party_free(&p);
}

static void check_to_depth(const party *p, known x, unsigned depth, double scale)
{
    HX_AUTO hx_value *y = hx_to_depth(p->engine, x.value, depth, scale);
    assert_holds(p, y, x.slots, BITS);
    assert_int_equal(hx_value_depth(y), depth);
    assert_int_equal(hx_value_domain(y), hx_value_domain(x.value));
    assert_true(hx_value_scale(y) == (scale == 0 ? hx_params_scale(p->params, depth) : scale));
}

static void to_depth_keeps_the_message(void **state)
{
    party p = party_of_config(*state);
    for (unsigned from = 0; from < p.last_depth; from++) {
        KNOWN x = random_known(&p, from, p.secret);
        for (unsigned to = from + 1; to <= p.last_depth; to++) {
            check_to_depth(&p, x, to, 0);
            check_to_depth(&p, x, to, 1.2345 * hx_params_scale(p.params, to));
        }
        advance(&x.value, hx_to_coefficient_domain(p.engine, x.value));
        check_to_depth(&p, x, p.last_depth, 0);
    }
    party_free(&p);
}

/* An error in the scale would double at each squaring, and leave the tolerance in a few. */
static void squarings_stay_on_the_default_scales(void **state)
{
    hx_config config = *(const hx_config *)*state;
    config.depth = 16;
    party p = party_of_config(&config);
    HX_LOCAL double *expected = hx_allocate(p.slots, sizeof *expected);
    assert_made(expected);
    for (size_t i = 0; i < p.slots; i++)
        expected[i] = 1 + ldexp(random_unit(), -(int)config.depth);
    HX_AUTO hx_tensor *message = hx_tensor_vector(expected, p.slots);
    HX_AUTO hx_value *x = encrypt_at(&p, message, 0, p.secret);
    for (unsigned depth = 1; depth <= config.depth; depth++) {
        advance(&x, hx_multiply_relinearize_rescale(p.engine, x, x, p.keys));
        for (size_t i = 0; i < p.slots; i++)
            expected[i] *= expected[i];
        assert_true(hx_value_scale(x) == hx_params_scale(p.params, depth));
        assert_holds(&p, x, expected, BITS - (double)depth);
    }
    party_free(&p);
}

static void only_near_scales_snap(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    HX_AUTO hx_value *x = encrypt_at(&p, message, 0, p.secret);
    const double errors[] = {0x1p-50, 0x1p-46};
    for (size_t i = 0; i < HX_COUNT(errors); i++) {
        double scale = hx_params_scale(p.params, 0) * (1 + errors[i]);
        HX_AUTO hx_value *factor = hx_encode(p.engine, message, HX_ENCODE_OPTIONS(.scale = scale));
        HX_AUTO hx_value *product = hx_multiply_plain(p.engine, x, factor);
        HX_AUTO hx_value *y = hx_rescale(p.engine, product);
        assert_made(y);
        double found = hx_value_scale(y) / hx_params_scale(p.params, 1) - 1;
        assert_true(errors[i] < 0x1p-48 ? found == 0 : fabs(found - errors[i]) < 0x1p-49);
    }
    party_free(&p);
}

/* ---- Complex slots ---- */

#define SLOTS 512

/* Random slots, encoded and encrypted at depth 1. */
typedef struct sample {
    double complex at[SLOTS];
    hx_value *plain, *value;
} sample;

static sample random_sample(const party *p, size_t period)
{
    sample x;
    for (size_t i = 0; i < SLOTS; i++) {
        double real = random_unit();
        x.at[i] = i < period ? real + I * random_unit() : x.at[i - period];
    }
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_COMPLEX128, x.at, &period, 1);
    x.plain = hx_encode(p->engine, message, HX_ENCODE_OPTIONS(.depth = 1, .slots = period));
    x.value = hx_encrypt(p->engine, x.plain, p->secret);
    assert_made(x.value);
    return x;
}

static void forget_sample(sample *x)
{
    hx_release(x->plain);
    hx_release(x->value);
}

#define SAMPLE __attribute__((cleanup(forget_sample))) sample

static void check_slots(const party *p, hx_value *made, const double complex *expected,
                        const char *call)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(p->engine, made, p->secret);
    HX_AUTO hx_tensor *decoded = hx_decode_complex(p->engine, plaintext);
    HX_LOCAL double complex *found = elements_of(decoded);
    hx_release(made);
    for (size_t i = 0; i < SLOTS; i++)
        if (!(cabs(found[i] - expected[i]) < exp2(-BITS)))
            fail_msg("%s: slot %zu is off by %g", call, i, cabs(found[i] - expected[i]));
}

/* Takes the call's result. `slot` is an expression in i. */
#define assert_slots(p, call, slot)          \
    do {                                     \
        double complex wanted[SLOTS];        \
        for (size_t i = 0; i < SLOTS; i++)   \
            wanted[i] = slot;                \
        check_slots(p, call, wanted, #call); \
    } while (0)

static hx_value *rescaled(const party *p, hx_value *product)
{
    assert_made(hx_rescale_in_place(p->engine, product));
    assert_true(hx_value_scale(product) == hx_params_scale(p->params, 2));
    return product;
}

static void sums_and_products_of_many(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    SAMPLE x = random_sample(&p, SLOTS);
    SAMPLE y = random_sample(&p, SLOTS);
    const hx_value *terms[] = {x.value, y.value, x.value};
    const hx_value *factors[] = {y.plain, y.plain, x.plain};
    assert_slots(&p, hx_negate(e, x.value), -x.at[i]);
    assert_slots(&p, hx_subtract_plain(e, x.value, y.plain), x.at[i] - y.at[i]);
    assert_slots(&p, hx_sum(e, terms, 1), x.at[i]);
    assert_slots(&p, hx_sum(e, terms, 3), 2 * x.at[i] + y.at[i]);
    assert_slots(&p, hx_square(e, x.value), x.at[i] * x.at[i]);
    assert_slots(&p, rescaled(&p, hx_sum_plain_products(e, terms, factors, 3)),
                 (x.at[i] + y.at[i]) * y.at[i] + x.at[i] * x.at[i]);
    party_free(&p);
}

static void scalars_in_either_domain(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    SAMPLE x = random_sample(&p, SLOTS);
    for (int round = 0; round < 2; round++) {
        assert_slots(&p, hx_add_scalar(e, x.value, -2.25), x.at[i] - 2.25);
        assert_slots(&p, hx_add_complex(e, x.value, 0.1, -3), x.at[i] + 0.1 - 3 * I);
        assert_slots(&p, rescaled(&p, hx_multiply_scalar(e, x.value, -0.3)), x.at[i] * -0.3);
        assert_slots(&p, rescaled(&p, hx_multiply_complex(e, x.value, 0.5, 1.5)),
                     x.at[i] * (0.5 + 1.5 * I));
        assert_slots(&p, hx_multiply_integer(e, x.value, -7), x.at[i] * -7);
        assert_slots(&p, hx_multiply_monomial(e, x.value, SLOTS), x.at[i] * I);
        assert_slots(&p, hx_multiply_monomial(e, x.value, -SLOTS), x.at[i] * -I);
        if (round == 0)
            advance(&x.value, hx_to_coefficient_domain(e, x.value));
    }
    party_free(&p);
}

static void conjugation_and_sums_of_rotations(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    SAMPLE x = random_sample(&p, SLOTS);
    SAMPLE y = random_sample(&p, SLOTS);
    HX_AUTO const hx_key *key = hx_conjugation_key(e, p.secret, HX_KEY_OPTIONS(.depth = 1));
    HX_AUTO hx_keys *keys = hx_keys_create(&key, 1);
    assert_slots(&p, hx_conjugate(e, x.value, keys), conj(x.at[i]));

    const hx_value *terms[] = {y.value, x.value, x.value, x.value, y.value};
    const int steps[] = {0, LEFT_STEP, SLOTS, RIGHT_STEP, LEFT_STEP + SLOTS};
    assert_slots(&p, hx_sum_rotations(e, terms, steps, 1, keys), y.at[i]);
    assert_slots(&p, hx_sum_rotations(e, terms, steps, 5, p.keys),
                 y.at[i] + x.at[(i + LEFT_STEP) % SLOTS] + x.at[i] +
                     x.at[(i + (size_t)RIGHT_STEP) % SLOTS] + y.at[(i + LEFT_STEP) % SLOTS]);
    party_free(&p);
}

static void a_switched_value_joins_the_other_key_set(void **state)
{
    party from = party_of_config(*state), to = party_of_config(*state);
    SAMPLE x = random_sample(&from, SLOTS);
    SAMPLE y = random_sample(&to, SLOTS);
    HX_AUTO hx_key *key = hx_switching_key(from.engine, from.secret, to.secret, HX_KEY_OPTIONS());
    advance(&x.value, hx_switch_key(from.engine, x.value, key));
    assert_slots(&to, hx_multiply_relinearize_rescale(to.engine, x.value, y.value, to.keys),
                 x.at[i] * y.at[i]);
    party_free(&from);
    party_free(&to);
}

static void compressed_plaintexts_repeat_their_slots(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    SAMPLE x = random_sample(&p, SLOTS);
    for (size_t period = 1; period <= SLOTS; period *= 8) {
        SAMPLE y = random_sample(&p, period);
        HX_AUTO hx_value *small = hx_compress(e, y.plain, SLOTS / period);
        HX_AUTO hx_value *expanded = hx_expand(e, small);
        assert_true(same_value(expanded, y.plain));
        assert_slots(&p, hx_add_plain(e, x.value, small), x.at[i] + y.at[i]);
        assert_slots(&p, rescaled(&p, hx_multiply_plain(e, x.value, small)), x.at[i] * y.at[i]);
    }
    party_free(&p);
}

static void changes_of_state_alone(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    SAMPLE x = random_sample(&p, SLOTS);
    assert_slots(&p, hx_reinterpret_scale(e, x.value, 4 * hx_value_scale(x.value)), x.at[i] / 4);
    assert_slots(&p, hx_convert(e, x.value, HX_NTT_DOMAIN, HX_STANDARD_FORM), x.at[i]);
    assert_slots(&p, hx_convert(e, x.value, HX_COEFFICIENT_DOMAIN, HX_MONTGOMERY_FORM), x.at[i]);
    KNOWN fresh = random_known(&p, 0, p.secret);
    assert_slots(&p, hx_restrict_modulus(e, fresh.value, 2), fresh.slots[i]);
    party_free(&p);
}

static void check_align(const party *p, known x, unsigned depth, double scale)
{
    HX_AUTO hx_tensor *message = random_message(p, SINGLE);
    HX_AUTO hx_value *other =
        hx_encode(p->engine, message, HX_ENCODE_OPTIONS(.depth = depth, .scale = scale));
    HX_AUTO hx_value *y = hx_align(p->engine, x.value, other);
    assert_holds(p, y, x.slots, BITS);
    assert_int_equal(hx_value_depth(y), depth);
    assert_true(hx_value_scale(y) == hx_value_scale(other));
}

static void align_reaches_any_depth_and_scale(void **state)
{
    party p = party_of_config(*state);
    for (unsigned from = 0; from <= p.last_depth; from++) {
        KNOWN x = random_known(&p, from, p.secret);
        check_align(&p, x, from, 0);
        for (unsigned to = from + 1; to <= p.last_depth; to++) {
            check_align(&p, x, to, 0);
            check_align(&p, x, to, hx_value_scale(x.value));
            check_align(&p, x, to, 1.2345 * hx_params_scale(p.params, to));
        }
    }
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(arithmetic_is_slot_by_slot),
        on_each_chain(rotation_goes_left),
        on_each_chain(slots_are_complex_and_padded_with_zeros),
        on_each_chain(to_depth_keeps_the_message),
        on_each_chain(squarings_stay_on_the_default_scales),
        on_each_chain(only_near_scales_snap),
        on_each_chain(sums_and_products_of_many),
        on_each_chain(scalars_in_either_domain),
        on_each_chain(conjugation_and_sums_of_rotations),
        on_each_chain(a_switched_value_joins_the_other_key_set),
        on_each_chain(compressed_plaintexts_repeat_their_slots),
        on_each_chain(changes_of_state_alone),
        on_each_chain(align_reaches_any_depth_and_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
