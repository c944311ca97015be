/* The words of each operation against the oracle's, on every device. */
#include "support/integers.h"
#include "support/party.h"
#include "support/reach.h"

#include "params/params.h"

typedef enum operation {
    ADD,
    SUBTRACT,
    SUBTRACT_LONGER,
    ADD_PLAIN,
    MULTIPLY_PLAIN,
    MULTIPLY,
    RELINEARIZE,
    RESCALE,
    RESCALE_LONGER,
    RELINEARIZE_RESCALE,
    MULTIPLY_RELINEARIZE_RESCALE,
    ROTATE,
    ROTATE_HOISTED,
    CHANGE_DOMAIN,
    CHANGE_PLAIN_DOMAIN,
    OPERATION_COUNT
} operation;

static const struct {
    const char *name;
    bool multiplies, rescales;
} operations[OPERATION_COUNT] = {
    [ADD] = {.name = "add"},
    [SUBTRACT] = {.name = "subtract"},
    [SUBTRACT_LONGER] = {.name = "subtract three components from two"},
    [ADD_PLAIN] = {.name = "add_plain"},
    [MULTIPLY_PLAIN] = {.name = "multiply_plain", .multiplies = true},
    [MULTIPLY] = {.name = "multiply", .multiplies = true},
    [RELINEARIZE] = {.name = "relinearize"},
    [RESCALE] = {.name = "rescale", .rescales = true},
    [RESCALE_LONGER] = {.name = "rescale three components", .rescales = true},
    [RELINEARIZE_RESCALE] = {.name = "relinearize_rescale", .rescales = true},
    [MULTIPLY_RELINEARIZE_RESCALE] = {"multiply_relinearize_rescale", true, true},
    [ROTATE] = {.name = "rotate"},
    [ROTATE_HOISTED] = {.name = "rotate_hoisted"},
    [CHANGE_DOMAIN] = {.name = "change of domain"},
    [CHANGE_PLAIN_DOMAIN] = {.name = "change of a plaintext's domain"},
};

/* `product` has three components, and `wide` two at the same scale. */
typedef enum operand {
    A,
    B,
    PLAIN,
    PRODUCT,
    WIDE,
    OPERAND_COUNT
} operand;

enum {
    SQUARE_KEY,
    LEFT_KEY,
    RIGHT_KEY,
    KEY_COUNT
};

typedef struct bench {
    party p;
    oracle_ring *ring;
    hx_keys *keys;
    oracle_key integer_keys[KEY_COUNT];
} bench;

typedef struct trial {
    unsigned depth;
    bool coefficients;
    batch first, second; /* the shapes of A, and of B and PLAIN */
    bool sliced;         /* the operands are every second entry of longer ones */
    reach how_far;
} trial;

static bench *bench_create(const hx_config *config, unsigned key_depth)
{
    bench *b = hx_allocate(1, sizeof *b);
    assert_made(b);
    b->p = party_of_config(config);
    b->ring = oracle_ring_of(b->p.params);
    const hx_key_options *options = HX_KEY_OPTIONS(.depth = key_depth);
    const hx_key *keys[KEY_COUNT] = {
        hx_relinearization_key(b->p.engine, b->p.secret, options),
        hx_rotation_key(b->p.engine, LEFT_STEP, b->p.secret, options),
        hx_rotation_key(b->p.engine, RIGHT_STEP, b->p.secret, options),
    };
    b->keys = hx_keys_create(keys, KEY_COUNT);
    assert_made(b->keys);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        oracle_key_of(&b->integer_keys[i], b->ring, b->p.params, keys[i], key_depth);
        hx_release(keys[i]);
    }
    return b;
}

static void bench_free(bench *b)
{
    hx_release(b->keys);
    oracle_ring_free(b->ring);
    party_free(&b->p);
    hx_free(b);
}

static hx_value *to_other_domain(hx_engine *engine, const hx_value *x)
{
    return hx_value_domain(x) == HX_NTT_DOMAIN ? hx_to_coefficient_domain(engine, x)
                                               : hx_to_ntt_domain(engine, x);
}

/* The last of several rotations, after checking the others against single ones. */
static hx_value *last_hoisted(hx_engine *engine, const hx_value *x, const hx_keys *keys)
{
    const int steps[] = {LEFT_STEP, 0, RIGHT_STEP};
    HX_AUTO hx_values *all = hx_rotate_hoisted(engine, x, steps, HX_COUNT(steps), keys);
    HX_AUTO hx_value *left = hx_rotate(engine, x, LEFT_STEP, keys);
    assert_made(all);
    assert_int_equal(hx_values_count(all), HX_COUNT(steps));
    assert_true(same_value(hx_values_at(all, 0), left));
    assert_true(same_value(hx_values_at(all, 1), x));
    return hx_retain(hx_values_at(all, 2));
}

static hx_value *by_library(operation op, hx_engine *engine, hx_value *const *x,
                            const hx_keys *keys)
{
    switch (op) {
    case ADD:
        return hx_add(engine, x[A], x[B]);
    case SUBTRACT:
        return hx_subtract(engine, x[A], x[B]);
    case SUBTRACT_LONGER:
        return hx_subtract(engine, x[WIDE], x[PRODUCT]);
    case ADD_PLAIN:
        return hx_add_plain(engine, x[A], x[PLAIN]);
    case MULTIPLY_PLAIN:
        return hx_multiply_plain(engine, x[A], x[PLAIN]);
    case MULTIPLY:
        return hx_multiply(engine, x[A], x[B]);
    case RELINEARIZE:
        return hx_relinearize(engine, x[PRODUCT], keys);
    case RESCALE:
        return hx_rescale(engine, x[WIDE]);
    case RESCALE_LONGER:
        return hx_rescale(engine, x[PRODUCT]);
    case RELINEARIZE_RESCALE:
        return hx_relinearize_rescale(engine, x[PRODUCT], keys);
    case MULTIPLY_RELINEARIZE_RESCALE:
        return hx_multiply_relinearize_rescale(engine, x[A], x[B], keys);
    case ROTATE:
        return hx_rotate(engine, x[A], LEFT_STEP, keys);
    case ROTATE_HOISTED:
        return last_hoisted(engine, x[A], keys);
    case CHANGE_DOMAIN:
        return to_other_domain(engine, x[A]);
    default:
        return to_other_domain(engine, x[PLAIN]);
    }
}

static oracle_value by_oracle(operation op, const oracle_value *x, const oracle_key *keys,
                              oracle_basis next)
{
    switch (op) {
    case ADD:
        return oracle_sum(x[A], x[B]);
    case SUBTRACT:
        return oracle_difference(x[A], x[B]);
    case SUBTRACT_LONGER:
        return oracle_difference(x[WIDE], x[PRODUCT]);
    case ADD_PLAIN:
        return oracle_sum(x[A], x[PLAIN]);
    case MULTIPLY_PLAIN:
        return oracle_multiply(x[A], x[PLAIN]);
    case MULTIPLY:
        return oracle_multiply(x[A], x[B]);
    case RELINEARIZE:
        return oracle_relinearize(x[PRODUCT], &keys[SQUARE_KEY]);
    case RESCALE:
        return oracle_rescale(x[WIDE], next);
    case RESCALE_LONGER:
        return oracle_rescale(x[PRODUCT], next);
    case RELINEARIZE_RESCALE:
        return oracle_rescale(oracle_relinearize(x[PRODUCT], &keys[SQUARE_KEY]), next);
    case MULTIPLY_RELINEARIZE_RESCALE:
        return oracle_rescale(oracle_relinearize(oracle_multiply(x[A], x[B]), &keys[SQUARE_KEY]),
                              next);
    case ROTATE:
        return oracle_rotate(x[A], LEFT_STEP, &keys[LEFT_KEY]);
    case ROTATE_HOISTED:
        return oracle_rotate(x[A], RIGHT_STEP, &keys[RIGHT_KEY]);
    case CHANGE_DOMAIN:
        return x[A];
    default:
        return x[PLAIN];
    }
}

/* The last depth has no room for the square of its default scale. */
static hx_value *random_operand(const party *p, const trial *t, batch shape, bool encrypted)
{
    if (t->sliced)
        shape.extents[0] = 2 * shape.extents[0] + 1;
    HX_AUTO hx_tensor *message = random_message(p, shape);
    double scale = t->depth == p->last_depth ? 0x1p20 : 0;
    HX_AUTO hx_value *x =
        hx_encode(p->engine, message, HX_ENCODE_OPTIONS(.depth = t->depth, .scale = scale));
    assert_made(x);
    return encrypted ? hx_encrypt(p->engine, x, p->secret) : hx_take(&x);
}

static void make_operands(hx_value **x, const party *p, const trial *t)
{
    x[A] = random_operand(p, t, t->first, true);
    x[B] = random_operand(p, t, t->second, true);
    x[PLAIN] = random_operand(p, t, t->second, false);
    HX_AUTO hx_value *other = random_operand(p, t, t->first, true);
    x[PRODUCT] = hx_multiply(p->engine, x[A], other);
    x[WIDE] = hx_multiply_plain(p->engine, x[B], x[PLAIN]);
    for (operand i = 0; i < OPERAND_COUNT; i++) {
        assert_made(x[i]);
        if (t->coefficients)
            advance(&x[i], hx_to_coefficient_domain(p->engine, x[i]));
    }
}

/* Slices are taken on the device, since moving one may pack it. */
static void place_operands(hx_value **placed, hx_value *const *x, const trial *t, hx_device *device)
{
    for (operand i = 0; i < OPERAND_COUNT; i++) {
        placed[i] = hx_value_to(x[i], device);
        assert_made(placed[i]);
        if (t->sliced)
            advance(&placed[i],
                    hx_value_slice(placed[i], 0, 1, hx_value_batch_extent(x[i], 0) / 2, 2));
    }
}

static void release_operands(hx_value **x)
{
    for (operand i = 0; i < OPERAND_COUNT; i++)
        hx_release(x[i]);
}

/* The entry of x that NumPy's rule pairs with this entry of the result. Operands that the
 * operation does not use may not fit the result, and give any entry. */
static size_t broadcast_entry(const hx_value *x, const hx_value *result, size_t entry)
{
    size_t own = 0, stride = 1;
    size_t axis = hx_value_batch_rank(x), result_axis = hx_value_batch_rank(result);
    while (axis > 0 && result_axis > 0) {
        size_t extent = hx_value_batch_extent(x, --axis);
        size_t result_extent = hx_value_batch_extent(result, --result_axis);
        own += entry % result_extent % extent * stride;
        stride *= extent;
        entry /= result_extent;
    }
    return own;
}

#define MAX_ENTRIES 6

typedef struct integer_operands {
    oracle_value at[OPERAND_COUNT][MAX_ENTRIES];
} integer_operands;

static void check_with_oracle(const bench *b, const trial *t, operation op, hx_value *const *x,
                              const integer_operands *integers, const hx_value *result)
{
    bool changes_domain = op == CHANGE_DOMAIN || op == CHANGE_PLAIN_DOMAIN;
    unsigned depth = t->depth + operations[op].rescales;
    assert_int_equal(hx_value_depth(result), depth);
    assert_int_equal(hx_value_domain(result),
                     t->coefficients != changes_domain ? HX_COEFFICIENT_DOMAIN : HX_NTT_DOMAIN);
    for (size_t entry = 0; entry < batch_entries(result); entry++) {
        const oracle_poly *kept = b->ring->newest;
        oracle_value operands[OPERAND_COUNT];
        for (operand i = 0; i < OPERAND_COUNT; i++)
            operands[i] = integers->at[i][broadcast_entry(x[i], result, entry)];
        oracle_value expected = by_oracle(op, operands, b->integer_keys,
                                          oracle_basis_of(b->p.params->levels[depth].primes));
        oracle_value found = oracle_value_of(b->ring, result, entry);
        assert_int_equal(found.count, expected.count);
        for (size_t i = 0; i < found.count; i++)
            if (!oracle_equal(found.at[i], expected.at[i]))
                fail_msg("%s at depth %u: component %zu of entry %zu is not the oracle's",
                         operations[op].name, t->depth, i, entry);
        oracle_forget(b->ring, kept);
    }
}

static bool applies(operation op, const party *p, const trial *t)
{
    return !(operations[op].multiplies && t->coefficients) &&
           !(operations[op].rescales && t->depth == p->last_depth);
}

static void check_device(const bench *b, const trial *t, hx_value *const *whole,
                         hx_value *const *expected, hx_device *device)
{
    hx_value *x[OPERAND_COUNT];
    place_operands(x, whole, t, device);
    HX_AUTO hx_keys *keys = hx_keys_to(b->keys, device);
    for (operation op = 0; op < OPERATION_COUNT; op++) {
        if (!expected[op])
            continue;
        HX_AUTO hx_value *result = by_library(op, b->p.engine, x, keys);
        assert_made(result);
        assert_ptr_equal(hx_value_device(result), device);
        if (!same_value(result, expected[op]))
            fail_msg("in %s", operations[op].name);
    }
    release_operands(x);
}

/* The host's results must be the oracle's, and every device's the host's. */
static void check_trial(const bench *b, trial t)
{
    const oracle_poly *kept = b->ring->newest;
    hx_value *whole[OPERAND_COUNT], *x[OPERAND_COUNT], *results[OPERATION_COUNT] = {0};
    make_operands(whole, &b->p, &t);
    place_operands(x, whole, &t, hx_host());
    integer_operands integers;
    for (operand i = 0; i < OPERAND_COUNT; i++) {
        assert_in_range(batch_entries(x[i]), 1, MAX_ENTRIES);
        for (size_t entry = 0; entry < batch_entries(x[i]); entry++)
            integers.at[i][entry] = oracle_value_of(b->ring, x[i], entry);
    }
    for (operation op = 0; op < OPERATION_COUNT; op++) {
        if (!applies(op, &b->p, &t))
            continue;
        results[op] = by_library(op, b->p.engine, x, b->keys);
        assert_made(results[op]);
        check_with_oracle(b, &t, op, x, &integers, results[op]);
    }

    hx_device *devices[MAX_TEST_DEVICES];
    size_t device_count = test_devices(devices);
    for (size_t i = 0; i < device_count; i++)
        if (reaches(t.how_far, devices[i]))
            check_device(b, &t, whole, results, devices[i]);
    for (operation op = 0; op < OPERATION_COUNT; op++)
        hx_release(results[op]);
    release_operands(x);
    release_operands(whole);
    oracle_forget(b->ring, kept);
}

static reach reach_of(const hx_config *config, unsigned depth)
{
    return config == &exchanging_32 && depth == 0 ? ALL_DEVICES : REAL_DEVICES;
}

static void at_every_depth(void **state)
{
    bench *b = bench_create(*state, 0);
    for (unsigned depth = 0; depth <= b->p.last_depth; depth++)
        check_trial(b, (trial){.depth = depth, .how_far = reach_of(*state, depth)});
    bench_free(b);
}

static void in_the_coefficient_domain(void **state)
{
    bench *b = bench_create(*state, 0);
    for (unsigned depth = 0; depth <= b->p.last_depth; depth += 2)
        check_trial(b, (trial){.depth = depth, .coefficients = true});
    bench_free(b);
}

static void with_shortened_keys(void **state)
{
    const hx_config *config = *state;
    for (unsigned key_depth = 1; key_depth <= config->depth; key_depth++) {
        bench *b = bench_create(config, key_depth);
        for (unsigned depth = key_depth; depth <= config->depth; depth++)
            check_trial(b, (trial){.depth = depth});
        bench_free(b);
    }
}

static void in_batches(void **state)
{
    const trial trials[] = {
        {.first = {{2}}, .second = {{2}}, .sliced = true, .how_far = reach_of(*state, 0)},
        {.depth = 2, .first = {{3}}},
        {.depth = 2, .first = {{1}}, .second = {{2}}, .coefficients = true},
        {.depth = 2, .first = {{2, 1}}, .second = {{3}}},
        {.depth = 2, .first = {{2, 2}}, .second = {{2, 1}}, .sliced = true},
    };
    bench *b = bench_create(*state, 0);
    for (size_t i = 0; i < HX_COUNT(trials); i++)
        check_trial(b, trials[i]);
    bench_free(b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(at_every_depth),      on_each_chain(in_the_coefficient_domain),
        on_each_chain(with_shortened_keys), on_chain(in_batches, exchanging_32),
        on_chain(in_batches, nested_64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
