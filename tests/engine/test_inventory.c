/* Keys that are replicated, and rotations that are composed: only when asked. */
#include "support/party.h"
#include "support/race.h"
#include "support/reach.h"

#include "ir/program.h"
#include "values/value.h"

static hx_keys *keys_for(const party *p, const int *steps, size_t count, unsigned depth)
{
    hx_keys *keys =
        hx_evaluation_keys(p->engine, steps, count, p->secret, HX_KEY_OPTIONS(.depth = depth));
    assert_made(keys);
    return keys;
}

static hx_keys *composing(const hx_keys *keys)
{
    return hx_keys_with_options(keys, HX_INVENTORY_OPTIONS(.compose = true));
}

static void assert_rotated(const party *p, const hx_value *y, const hx_tensor *message, int step)
{
    assert_made(y);
    HX_LOCAL double *slots = elements_of(message);
    HX_LOCAL double *expected = elements_of(message);
    for (size_t i = 0; i < p->slots; i++)
        expected[i] = slots[(i + (size_t)step) % p->slots];
    assert_true(precision_bits(p, y, expected) > 26);
}

static size_t hops_for(const party *p, const hx_value *x, int step, const hx_keys *keys)
{
    HX_AUTO hx_program *program = hx_program_create(p->params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *rotated = hx_rotate(p->engine, input, step, keys);
    assert_made(rotated);
    return program->ops.count;
}

static void keys_for_1_2_4_make_a_step_of_3_when_asked(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_keys *plain = keys_for(&p, (int[]){1, 2, 4}, 3, 0);
    HX_AUTO hx_keys *keys = composing(plain);
    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    HX_AUTO hx_value *x = encrypt_at(&p, message, 0, p.secret);
    assert_refused(!hx_rotate(p.engine, x, 3, plain), HX_ERROR_MISSING_KEY, "rotation 3");
    assert_refused(!hx_rotate_hoisted(p.engine, x, (int[]){3, 2, 7}, 3, plain),
                   HX_ERROR_MISSING_KEY, "rotation 3, rotation 7");
    const int steps[] = {3, 2, 0, 7, 3, 5};
    HX_AUTO hx_values *hoisted = hx_rotate_hoisted(p.engine, x, steps, HX_COUNT(steps), keys);
    HX_AUTO hx_keys *twin = composing(plain);
    for (size_t i = 0; i < HX_COUNT(steps); i++) {
        HX_AUTO hx_value *y = hx_rotate(p.engine, x, steps[i], twin);
        assert_rotated(&p, y, message, steps[i]);
        assert_true(same_value(y, hx_values_at(hoisted, i)));
    }
    HX_AUTO hx_keys *off_again = hx_keys_with_options(keys, HX_INVENTORY_OPTIONS());
    assert_refused(!hx_rotate(p.engine, x, 3, off_again), HX_ERROR_MISSING_KEY, "rotation 3");
    party_free(&p);
}

static void every_way_is_a_shortest_one(void **state)
{
    party p = party_of_config(*state);
    const int steps[] = {7, -30, 200};
    HX_AUTO hx_keys *plain = keys_for(&p, steps, HX_COUNT(steps), 0);
    HX_AUTO hx_keys *keys = composing(plain);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    for (int step = 0; step < (int)p.slots; step++) {
        int fewest = INT32_MAX;
        for (int a = 0; a < 32; a++)
            for (int b = 0; b < 32; b++)
                for (int c = 0; c < 32; c++)
                    if ((a * steps[0] + b * steps[1] + c * steps[2] - step) % (int)p.slots == 0)
                        fewest = HX_MIN(fewest, a + b + c);
        assert_int_equal(hops_for(&p, x, step, keys), fewest);
    }
    party_free(&p);
}

static void only_keys_that_serve_the_depth_compose(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_keys *even = keys_for(&p, (int[]){2}, 1, 0);
    HX_AUTO hx_keys *shortened = keys_for(&p, (int[]){1, 6}, 2, 2);
    HX_AUTO hx_keys *first = composing(even);
    HX_AUTO hx_keys *keys = hx_keys_merge(first, shortened);
    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    HX_AUTO hx_value *shallow = encrypt_at(&p, message, 1, p.secret);
    HX_AUTO hx_value *deep = encrypt_at(&p, message, 2, p.secret);
    assert_int_equal(hops_for(&p, shallow, 6, keys), 3);
    assert_int_equal(hops_for(&p, deep, 6, keys), 1);
    HX_AUTO hx_value *y = hx_rotate(p.engine, deep, 9, keys);
    assert_rotated(&p, y, message, 9);

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, shallow);
    assert_refused(!hx_rotate_hoisted(p.engine, input, (int[]){4, 1, 6, -5}, 4, keys),
                   HX_ERROR_MISSING_KEY, "depth 1 cannot compose rotation 1, rotation -5;");
    assert_int_equal(program->ops.count, 0);
    HX_AUTO hx_keys *empty = hx_keys_empty();
    HX_AUTO hx_keys *none = composing(empty);
    assert_refused(!hx_rotate(p.engine, deep, 1, none), HX_ERROR_MISSING_KEY, "rotation 1");
    party_free(&p);
}

static void a_capture_hoists_the_first_hops(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_keys *plain = keys_for(&p, (int[]){1, 2, 4}, 3, 0);
    HX_AUTO hx_keys *keys = composing(plain);
    HX_AUTO const hx_value *x = random_ciphertext(&p, 0, SINGLE);
    const int steps[] = {3, 4, 6};
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_values *symbols = hx_rotate_hoisted(p.engine, input, steps, 3, keys);
    for (size_t i = 0; i < 3; i++)
        assert_made(hx_program_output(program, hx_values_at(symbols, i)));
    assert_int_equal(program->ops.count, 3); /* all first hops, and one more each for 3 and 6 */
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_host());
    HX_AUTO hx_values *compiled = hx_run(runner, &x, 1, plain);
    HX_AUTO hx_values *eager = hx_rotate_hoisted(p.engine, x, steps, 3, keys);
    for (size_t i = 0; i < 3; i++)
        assert_true(same_value(hx_values_at(compiled, i), hx_values_at(eager, i)));
    party_free(&p);
}

static void every_result_is_a_handle_of_its_own(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *unmoved = hx_rotate(p.engine, x, 0, p.keys);
    HX_AUTO hx_value *unplaced = hx_value_to(x, hx_value_device(x));
    HX_AUTO hx_values *list =
        hx_rotate_hoisted(p.engine, x, (int[]){0, LEFT_STEP, 0, LEFT_STEP}, 4, p.keys);
    assert_made(list);
    const hx_value *all[] = {
        x, unmoved, unplaced, list->items[0], list->items[1], list->items[2], list->items[3]};
    for (size_t i = 0; i < HX_COUNT(all); i++)
        for (size_t j = 0; j < i; j++)
            assert_ptr_not_equal(all[i], all[j]);
    party_free(&p);
}

static size_t bytes_in_use(hx_device *device)
{
    assert_ok(hx_device_trim(device));
    return hx_device_bytes(device);
}

static void check_replication(const party *p, const hx_value *x, hx_device *device)
{
    HX_AUTO hx_value *expected = hx_rotate(p->engine, x, LEFT_STEP, p->keys);
    advance(&expected, hx_rotate(p->engine, expected, LEFT_STEP, p->keys));
    HX_AUTO hx_value *placed = hx_value_to(x, device);
    assert_refused(!hx_rotate(p->engine, placed, LEFT_STEP, p->keys), HX_ERROR_STATE, "hx_keys_to");
    hx_keys *keys =
        hx_keys_with_options(p->keys, HX_INVENTORY_OPTIONS(.replicate = true, .compose = true));
    race_to_rotate(p->engine, placed, 2 * LEFT_STEP, keys, expected);
    assert_ptr_equal(hx_key_device(hx_keys_get(keys, HX_ROTATION_KEY, LEFT_STEP)), hx_host());

    /* One copy of the one key that was used. A pooled block may be a quarter too large. */
    size_t with_replicas = bytes_in_use(device);
    hx_release(keys);
    HX_AUTO hx_tensor *key = hx_key_words(hx_keys_get(p->keys, HX_ROTATION_KEY, LEFT_STEP));
    size_t bytes = device->kind == HX_DEVICE_CPU ? 0 : hx_tensor_bytes(key);
    assert_in_range(with_replicas - bytes_in_use(device), bytes, bytes + bytes / 4);
}

static void keys_follow_operands_once_when_asked(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++)
        if (devices[i] != hx_host())
            check_replication(&p, x, devices[i]);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(keys_for_1_2_4_make_a_step_of_3_when_asked),
        on_chain(every_way_is_a_shortest_one, exchanging_32),
        on_chain(only_keys_that_serve_the_depth_compose, exchanging_32),
        on_chain(a_capture_hoists_the_first_hops, exchanging_32),
        on_chain(every_result_is_a_handle_of_its_own, exchanging_32),
        on_chain(keys_follow_operands_once_when_asked, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
