/* What a tape serves, when it is made again, and what it needs of memory. */
#include "runtime/service.h"

#include "support/reach.h"
#include "values/value.h"

#include <stdlib.h>

#define MOST_VALUES 24

static void on_each_device(reach how_far, void (*test)(const service *))
{
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = 0, count = test_devices(devices); i < count; i++)
        if (reaches(how_far, devices[i])) {
            service s = service_open(devices[i]);
            test(&s);
            service_close(&s);
        }
}

#define DEVICE_TEST(name, how_far)           \
    static void name##_on(const service *s); \
    static void name(void **state)           \
    {                                        \
        (void)state;                         \
        on_each_device(how_far, name##_on);  \
    }                                        \
    static void name##_on(const service *s)

/* A random Program: each value comes from earlier ones, and any may be an output, even twice. */
typedef struct recipe {
    size_t count;
    struct {
        unsigned kind, a, b;
    } steps[MOST_VALUES];
    size_t outputs[3];
} recipe;

static recipe random_recipe(unsigned kinds)
{
    recipe r = {.count = 3 + random_below(MOST_VALUES - 2)};
    for (unsigned i = 2; i < r.count; i++) {
        r.steps[i].kind = (unsigned)random_below(kinds);
        r.steps[i].a = i - 1 - (unsigned)random_below(HX_MIN(i, 4));
        r.steps[i].b = (unsigned)random_below(i);
    }
    for (size_t i = 0; i < HX_COUNT(r.outputs); i++)
        r.outputs[i] = i == 0 ? r.count - 1 : random_below(r.count);
    return r;
}

static CIRCUIT(doubling)
{
    return only(hx_add(engine, in[0], in[0]));
}

enum {
    FEW_KERNELS = 5, /* the kinds that need no kernel but those of two_branches */
    ALL_KINDS = 8
};

static hx_value *apply(hx_engine *engine, const hx_keys *keys, unsigned kind, const hx_value *a,
                       const hx_value *b)
{
    switch (kind) {
    case 0:
    case 1:
        return hx_add(engine, a, b);
    case 2:
        return hx_rotate(engine, a, LEFT_STEP, keys);
    case 3:
        return hx_reinterpret_scale(engine, a, hx_value_scale(a));
    case 4:
        return first_of(hx_call_function(engine, "double", VALUES(a), keys, doubling, NULL));
    case 5:
        return hx_subtract(engine, a, b);
    case 6:
        return hx_multiply_monomial(engine, a, 5);
    default:
        return hx_rotate(engine, b, RIGHT_STEP, keys);
    }
}

static CIRCUIT(follow_recipe)
{
    const recipe *r = context;
    HX_AUTO hx_values *made = hx_values_create(r->count);
    hx_value **v = made->items;
    for (size_t i = 0; i < r->count; i++)
        v[i] = i < 2 ? hx_retain(in[i])
                     : apply(engine, keys, r->steps[i].kind, v[r->steps[i].a], v[r->steps[i].b]);
    return hx_values_of(VALUES(v[r->outputs[0]], v[r->outputs[1]], v[r->outputs[2]]));
}

static void assert_replays_as(const service *s, const hx_plan *plan, recipe *r, batch shape)
{
    HX_AUTO hx_runner *runner = hx_runner_create(plan, s->device);
    for (int round = 0; round < 2; round++) {
        HX_AUTO hx_value *a = random_ciphertext(&s->p, s->p.last_depth, shape);
        HX_AUTO hx_value *b =
            round ? hx_retain(a) : random_ciphertext(&s->p, s->p.last_depth, shape);
        HX_AUTO hx_values *expected = follow_recipe(s->p.engine, s->p.keys, VALUES(a, b), r);
        HX_AUTO hx_value *x = hx_value_to(a, s->device);
        HX_AUTO hx_value *y = round ? hx_retain(x) : hx_value_to(b, s->device);
        HX_AUTO hx_values *found = hx_run(runner, VALUES(x, y), s->keys);
        assert_ok(hx_runner_upload(runner, 0, a));
        assert_ok(hx_runner_upload(runner, 1, y));
        assert_ok(hx_runner_replay(runner, s->keys));
        for (size_t i = 0; i < HX_COUNT(r->outputs); i++) {
            assert_words(hx_values_at(found, i), hx_values_at(expected, i));
            assert_words(hx_runner_output(runner, i), hx_values_at(expected, i));
            assert_ptr_not_equal(hx_values_at(found, i), hx_values_at(found, (i + 1) % 3));
            assert_ptr_not_equal(hx_values_at(found, i), x);
        }
    }
    size_t live = hx_runner_live_bytes(runner);
    assert_in_range(hx_runner_arena_bytes(runner), live, live + live / 5);
}

/* HELIOX_TEST_CASES asks for a longer run. */
DEVICE_TEST(random_programs_give_the_eager_words, ALL_DEVICES)
{
    const char *asked = getenv("HELIOX_TEST_CASES");
    bool is_cpu = s->device->kind == HX_DEVICE_CPU;
    size_t cases = asked ? strtoul(asked, NULL, 10) : is_cpu ? 24 : 4;
    for (size_t i = 0; i < cases; i++) {
        recipe r = random_recipe(is_cpu ? ALL_KINDS : FEW_KERNELS);
        /* A CPU takes the first of these in two pieces, or in three. */
        batch shape = i % 12 == 11 && is_cpu ? BATCH(i % 24 == 11 ? 65 : 129)
                      : i % 4 == 1           ? BATCH(2)
                                             : SINGLE;
        HX_AUTO hx_value *example = random_ciphertext(&s->p, s->p.last_depth, shape);
        HX_AUTO hx_program *program =
            capture_circuit(&s->p, follow_recipe, &r, VALUES(example, example));
        HX_AUTO hx_plan *plan = (is_cpu && i % 3 == 0 ? hx_compile : hx_link)(s->p.engine, program);
        assert_replays_as(s, plan, &r, shape);
    }
}

/* The same words, `offset` into a buffer of their own, with `gap` more between rows. */
static hx_value *displaced(const hx_value *value, size_t offset, size_t gap, hx_device *device)
{
    const hx_tensor *from = value->tensor;
    size_t shape[] = {from->shape[0], from->shape[1], offset + from->shape[2] + gap};
    HX_AUTO hx_tensor *room = hx_tensor_allocate(hx_host(), from->dtype, shape, 3, HX_PUBLIC);
    HX_AUTO hx_tensor *part = hx_tensor_slice(room, 2, offset, from->shape[2], 1);
    assert_made(part);
    for (size_t row = 0; row < shape[0] * shape[1]; row++)
        for (size_t k = 0; k < from->shape[2]; k++)
            ((uint32_t *)hx_tensor_entry(part, 2, row))[k] =
                ((const uint32_t *)hx_tensor_entry(from, 2, row))[k];
    HX_AUTO hx_tensor *moved = hx_tensor_to(room, device);
    HX_AUTO hx_tensor *view = hx_tensor_slice(moved, 2, offset, from->shape[2], 1);
    return hx_value_wrap(value->params, &value->state, view);
}

DEVICE_TEST(only_new_strides_need_a_new_tape, ALL_DEVICES)
{
    HX_AUTO hx_runner *runner = service_runner(s, NULL);
    assert_int_equal(hx_runner_recordings(runner), 1);
    assert_true(hx_runner_arena_bytes(runner) > 0);
    const struct {
        size_t offset, gap, recordings;
    } views[] = {{0, 0, 1}, {1, 2, 1}, {16, 0, 2}, {0, 16, 2}, {0, 0, 2}, {0, 32, 3}};
    for (size_t i = 0; i < HX_COUNT(views); i++) {
        REQUEST r = request_of(s);
        HX_AUTO hx_value *x = displaced(r.on_host, views[i].offset, views[i].gap, s->device);
        HX_AUTO hx_value *found = run_on(s, runner, x);
        assert_words(found, r.expected);
        assert_int_equal(hx_runner_recordings(runner), views[i].recordings);
    }
}

static CIRCUIT(square_in_a_loop)
{
    return only(hx_multiply_relinearize_rescale(engine, in[1], in[1], keys));
}

static CIRCUIT(repeated_squares)
{
    return hx_for(engine, in[0], in + 1, 1, keys, square_in_a_loop, NULL);
}

DEVICE_TEST(a_loop_has_a_tape_for_each_state, REAL_DEVICES)
{
    HX_AUTO hx_value *fresh = random_ciphertext(&s->p, 0, SINGLE);
    HX_AUTO hx_value *x = hx_value_to(fresh, s->device);
    HX_AUTO hx_value *trips = hx_integer_scalar(s->p.params, 3);
    HX_AUTO hx_program *program =
        capture_circuit(&s->p, repeated_squares, NULL, VALUES(trips, fresh));
    HX_AUTO hx_values *expected =
        repeated_squares(s->p.engine, s->p.keys, VALUES(trips, fresh), NULL);
    for (int compiled = 0; compiled < 2; compiled++) {
        HX_AUTO hx_plan *plan = (compiled ? hx_compile : hx_link)(s->p.engine, program);
        HX_AUTO hx_runner *runner = hx_runner_create(plan, s->device);
        for (int round = 0; round < 2; round++) {
            HX_AUTO hx_value *found = first_of(hx_run(runner, VALUES(trips, x), s->keys));
            assert_words(found, hx_values_at(expected, 0));
            assert_int_equal(hx_runner_recordings(runner), 3);
        }
    }
}

static CIRCUIT(many_doublings)
{
    HX_AUTO hx_value *x = hx_retain(in[0]);
    for (size_t i = 0; i < *(const size_t *)context; i++)
        advance(&x, hx_add(engine, x, x));
    return hx_values_of(VALUES(x));
}

static CIRCUIT(call_twice)
{
    HX_AUTO hx_value *x = hx_add(engine, in[0], in[0]);
    for (int i = 0; i < 2; i++)
        advance(&x,
                first_of(hx_call_function(engine, "f", VALUES(x), keys, many_doublings, context)));
    return hx_values_of(VALUES(x));
}

DEVICE_TEST(a_short_function_joins_the_tape_and_a_long_one_has_its_own, REAL_DEVICES)
{
    for (size_t length = 2, tapes = 1; length < 100; length += 90, tapes++) {
        REQUEST r = request_of(s);
        HX_AUTO hx_program *program =
            capture_circuit(&s->p, call_twice, &length, VALUES(r.on_host));
        HX_AUTO hx_plan *plan = hx_link(s->p.engine, program);
        HX_AUTO hx_runner *runner = hx_runner_create(plan, s->device);
        HX_AUTO hx_value *expected =
            first_of(call_twice(s->p.engine, s->p.keys, VALUES(r.on_host), &length));
        HX_AUTO hx_value *found = run_on(s, runner, r.x);
        assert_words(found, expected);
        assert_int_equal(hx_runner_recordings(runner), tapes);
    }
}

static CIRCUIT(chain_of_sums)
{
    HX_AUTO hx_value *sum = hx_add(engine, in[0], in[0]);
    for (int i = 0; i < 9; i++)
        advance(&sum, hx_add(engine, sum, in[0]));
    return hx_values_of(VALUES(sum));
}

/* Each sum reads one intermediate and writes another. A CPU adds a workspace. */
DEVICE_TEST(a_chain_needs_room_for_two_values, ALL_DEVICES)
{
    HX_AUTO hx_value *x = random_ciphertext(&s->p, 0, BATCH(8));
    HX_AUTO hx_program *program = capture_circuit(&s->p, chain_of_sums, NULL, VALUES(x));
    HX_AUTO hx_plan *plan = hx_link(s->p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, s->device);
    size_t two = 2 * hx_tensor_bytes(x->tensor);
    size_t most = s->device->kind == HX_DEVICE_CPU ? two + two / 5 : two;
    assert_in_range(hx_runner_live_bytes(runner), two, most);
    assert_in_range(hx_runner_arena_bytes(runner), two, most);
}

/* Baby steps that all stay alive, giant steps, and then a descent through the depths. */
static CIRCUIT(layer)
{
    const hx_value *weight = context;
    HX_AUTO hx_values *babies = hx_values_create(4);
    for (size_t i = 0; i < babies->count; i++)
        babies->items[i] = hx_rotate(engine, i ? babies->items[i - 1] : in[0], LEFT_STEP, keys);
    HX_AUTO hx_value *sum = NULL;
    for (size_t i = 0; i < 4 * babies->count; i++) {
        HX_AUTO hx_value *product = hx_multiply_plain(engine, babies->items[i * 3 % 4], weight);
        advance(&sum, sum ? hx_add(engine, sum, product) : hx_retain(product));
        if (i % 4 == 3)
            advance(&sum, hx_rotate(engine, sum, RIGHT_STEP, keys));
    }
    advance(&sum, hx_rescale(engine, sum));
    for (int i = 0; i < 2; i++)
        advance(&sum, hx_multiply_relinearize_rescale(engine, sum, sum, keys));
    return hx_values_of(VALUES(sum));
}

DEVICE_TEST(the_arena_is_within_a_fifth_of_the_live_peak, REAL_DEVICES)
{
    HX_AUTO hx_value *weight = random_plaintext(&s->p, 0, SINGLE);
    for (int way = 0; way < 4; way++) {
        HX_AUTO hx_value *x = random_ciphertext(&s->p, 0, way & 2 ? BATCH(5) : SINGLE);
        HX_AUTO hx_program *program = capture_circuit(&s->p, layer, weight, VALUES(x));
        HX_AUTO hx_plan *plan = (way & 1 ? hx_compile : hx_link)(s->p.engine, program);
        HX_AUTO hx_runner *runner = hx_runner_create(plan, s->device);
        size_t live = hx_runner_live_bytes(runner);
        assert_true(live > hx_tensor_bytes(x->tensor));
        assert_in_range(hx_runner_arena_bytes(runner), live, live + live / 5);
    }
}

DEVICE_TEST(stable_buffers_stay_where_they_are, ALL_DEVICES)
{
    HX_AUTO hx_runner *runner = service_runner(s, NULL);
    assert_refused(hx_runner_replay(runner, s->keys), HX_ERROR_STATE, "input 0 is empty");
    assert_refused(!hx_runner_input(runner, 0), HX_ERROR_STATE, "input 0 is empty");
    assert_refused(!hx_runner_output(runner, 0), HX_ERROR_STATE, "only after");
    assert_refused(!hx_runner_output(runner, 1), HX_ERROR_ARGUMENT, "no output 1");
    REQUEST a = request_of(s);
    REQUEST b = request_of(s);
    assert_refused(hx_runner_upload(runner, 1, a.x), HX_ERROR_ARGUMENT, "no input 1");
    assert_ok(hx_runner_upload(runner, 0, a.on_host));
    HX_AUTO hx_value *shallow = random_ciphertext(&s->p, 0, SINGLE);
    assert_refused(hx_runner_upload(runner, 0, shallow), HX_ERROR_STATE, "capture it again");
    assert_ok(hx_runner_replay(runner, s->keys));
    const hx_value *input = hx_runner_input(runner, 0), *output = hx_runner_output(runner, 0);
    assert_words(output, a.expected);
    const void *addresses[] = {input->tensor->data, output->tensor->data};

    assert_ok(hx_synchronize(s->device));
    assert_ok(hx_tensor_gather(b.on_host->tensor, s->device, input->tensor->data));
    assert_ok(hx_runner_replay(runner, s->keys));
    assert_words(output, b.expected);

    HX_AUTO hx_value *again = eagerly(s, b.expected);
    assert_ok(hx_runner_upload(runner, 0, output));
    assert_ok(hx_runner_upload(runner, 0, input));
    assert_ok(hx_runner_replay(runner, s->keys));
    assert_words(output, again);
    assert_ptr_equal(hx_runner_input(runner, 0)->tensor->data, addresses[0]);
    assert_ptr_equal(hx_runner_output(runner, 0)->tensor->data, addresses[1]);

    party stranger = party_create(s->p.params);
    HX_AUTO hx_keys *other_keys = hx_keys_to(stranger.keys, s->device);
    party_free(&stranger);
    assert_refused(hx_runner_replay(runner, other_keys), HX_ERROR_STATE, "another key set");
    assert_refused(!hx_runner_output(runner, 0), HX_ERROR_STATE, "only after");
}

static CIRCUIT(there_and_back)
{
    HX_AUTO hx_value *there = hx_convert(engine, in[0], HX_COEFFICIENT_DOMAIN, HX_STANDARD_FORM);
    return only(hx_convert(engine, there, HX_NTT_DOMAIN, HX_MONTGOMERY_FORM));
}

/* The arena is never wiped. */
DEVICE_TEST(a_secret_stays_out_of_the_arena, CPU_DEVICES)
{
    REQUEST r = request_of(s);
    HX_AUTO hx_value *decrypted = hx_decrypt(s->p.engine, r.on_host, s->p.secret);
    HX_AUTO hx_value *secret = hx_value_to(decrypted, s->device);
    HX_AUTO hx_program *program = capture_circuit(&s->p, there_and_back, NULL, VALUES(secret));
    HX_AUTO hx_plan *plan = hx_link(s->p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, s->device);
    HX_AUTO hx_value *found = run_on(s, runner, secret);
    assert_words(found, secret);
    assert_int_equal(found->tensor->buffer->secrecy, HX_SECRET);
    assert_ok(hx_runner_upload(runner, 0, secret));
    assert_ok(hx_runner_replay(runner, s->keys));
    assert_int_equal(hx_runner_input(runner, 0)->tensor->buffer->secrecy, HX_SECRET);
    assert_int_equal(hx_runner_output(runner, 0)->tensor->buffer->secrecy, HX_SECRET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_give_the_eager_words),
        cmocka_unit_test(only_new_strides_need_a_new_tape),
        cmocka_unit_test(a_loop_has_a_tape_for_each_state),
        cmocka_unit_test(a_short_function_joins_the_tape_and_a_long_one_has_its_own),
        cmocka_unit_test(a_chain_needs_room_for_two_values),
        cmocka_unit_test(the_arena_is_within_a_fifth_of_the_live_peak),
        cmocka_unit_test(stable_buffers_stay_where_they_are),
        cmocka_unit_test(a_secret_stays_out_of_the_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
