/* Runners within a memory budget. Eager on the host is the oracle of the words, and the stand-in's
 * driver that of the bytes. Plans are linked as they are, so that few kernels serve them all. */
#include "runtime/service.h"

#include "support/views.h"
#include "values/value.h"

#include <stdlib.h>
#include <string.h>

#define CONSTANTS 4
#define INPUTS 3 /* ciphertexts; then comes a message, and then a count */
#define MAX_STEPS 12

static party p;
static hx_value *constants[CONSTANTS];

static int open_party(void **state)
{
    (void)state;
    p = party_of_config(&exchanging_32);
    for (size_t i = 0; i < CONSTANTS; i++)
        constants[i] = random_plaintext(&p, p.last_depth, SINGLE);
    return 0;
}

static int close_party(void **state)
{
    (void)state;
    for (size_t i = 0; i < CONSTANTS; i++)
        hx_release(constants[i]);
    party_free(&p);
    return 0;
}

static hx_device *need_gpu(void)
{
    hx_device *gpu = test_gpu();
    if (!gpu)
        skip();
    return gpu;
}

static hx_value *fresh(batch shape)
{
    return random_ciphertext(&p, p.last_depth, shape);
}

/* On an engine of its own, so that no table is on any device yet. */
static hx_plan *plan_of(hx_circuit *circuit, void *context, const hx_value *const *inputs,
                        size_t count)
{
    HX_AUTO hx_program *program = capture_circuit(&p, circuit, context, inputs, count);
    HX_AUTO hx_engine *engine = hx_engine_create(p.params);
    hx_plan *plan = hx_link(engine, program);
    assert_made(plan);
    return plan;
}

/* The figure in the refusal of this budget, whether that comes at once or from a run. */
static size_t named_smallest(const hx_plan *plan, hx_device *device, size_t budget,
                             const hx_value *const *inputs, size_t count)
{
    const char *lead = "the smallest that works is ";
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, device, budget);
    assert_null(hx_run(runner, inputs, count, p.keys));
    const char *figure = strstr(hx_error_message(), lead);
    assert_made(figure);
    assert_int_equal(hx_error_code(), HX_ERROR_MEMORY);
    size_t smallest = strtoull(figure + strlen(lead), NULL, 10);
    hx_error_clear();
    return smallest;
}

static void assert_all_words(const hx_values *found, const hx_values *expected)
{
    assert_made(found);
    for (size_t i = 0; i < expected->count; i++)
        assert_words(hx_values_at(found, i), expected->items[i]);
}

static bool is_watched(const hx_device *device)
{
    return device->kind == HX_DEVICE_CUDA && cuda_is_standin();
}

static size_t take_peak(void)
{
    size_t (*take)(void);
    find_driver_function(&take, "standin_take_peak");
    return take();
}

/* ---- Random programs ---- */

typedef enum step_kind {
    ROTATE_LEFT,
    ROTATE_RIGHT,
    ADD,
    ADD_CONSTANT,
    ADD_MESSAGE, /* encoding it is a step on the host */
    LOOP,
    CHOICE,
    CALL,
    STEP_KINDS
} step_kind;

/* Each step reads earlier values, and the last two are the outputs. */
typedef struct recipe {
    size_t count;
    struct {
        step_kind kind;
        size_t a, b, constant;
    } steps[MAX_STEPS];
} recipe;

static CIRCUIT(shift_and_add) /* of its last argument */
{
    HX_AUTO hx_value *shifted = hx_rotate(engine, in[count - 1], LEFT_STEP, keys);
    return only(hx_add_plain(engine, shifted, context));
}

static CIRCUIT(shift_back)
{
    return only(hx_rotate(engine, in[0], RIGHT_STEP, keys));
}

static hx_value *take_step(hx_engine *engine, const hx_keys *keys, const hx_value *const *in,
                           step_kind kind, const hx_value *a, const hx_value *b, hx_value *constant)
{
    if (kind == ROTATE_LEFT || kind == ROTATE_RIGHT)
        return hx_rotate(engine, a, kind == ROTATE_LEFT ? LEFT_STEP : RIGHT_STEP, keys);
    if (kind == ADD)
        return hx_add(engine, a, b);
    if (kind == ADD_CONSTANT)
        return hx_add_plain(engine, a, constant);
    if (kind == LOOP)
        return first_of(hx_for(engine, in[INPUTS + 1], &a, 1, keys, shift_and_add, constant));
    if (kind == CHOICE)
        return first_of(
            hx_if(engine, in[INPUTS + 1], &a, 1, keys, shift_and_add, shift_back, constant));
    if (kind == CALL)
        return first_of(hx_call_function(engine, "f", &a, 1, keys, shift_and_add, constant));
    HX_AUTO hx_value *encoded =
        hx_encode_value(engine, in[INPUTS], HX_ENCODE_OPTIONS(.depth = p.last_depth));
    return hx_add_plain(engine, a, encoded);
}

static CIRCUIT(follow_recipe)
{
    const recipe *r = context;
    HX_AUTO hx_values *made = hx_values_create(INPUTS + r->count);
    for (size_t i = 0; i < INPUTS; i++)
        made->items[i] = hx_retain(in[i]);
    for (size_t i = 0; i < r->count; i++)
        made->items[INPUTS + i] =
            take_step(engine, keys, in, r->steps[i].kind, made->items[r->steps[i].a],
                      made->items[r->steps[i].b], constants[r->steps[i].constant]);
    return hx_values_of(hx_values_items(made) + made->count - 2, 2);
}

static recipe random_recipe(void)
{
    recipe r = {.count = 2 + random_below(MAX_STEPS - 1)};
    for (size_t i = 0; i < r.count; i++) {
        r.steps[i].kind = (step_kind)random_below(STEP_KINDS);
        r.steps[i].a = INPUTS + i - 1 - random_below(2);
        r.steps[i].b = random_below(INPUTS + i);
        r.steps[i].constant = random_below(CONSTANTS);
    }
    return r;
}

/* The last ciphertext is a view with gaps between its rows, which may be unaligned. */
static hx_values *random_arguments(int64_t trips)
{
    batch shape = random_below(3) ? SINGLE : BATCH(2);
    hx_values *made = hx_values_create(INPUTS + 2);
    for (size_t i = 0; i < INPUTS; i++)
        made->items[i] = fresh(shape);
    HX_AUTO hx_value *packed = made->items[INPUTS - 1];
    HX_AUTO hx_tensor *spaced =
        spaced_copy(packed->tensor, (spacing){.padding = 8 * random_below(3)}, hx_host());
    made->items[INPUTS - 1] = hx_value_wrap(p.params, &packed->state, spaced);
    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    made->items[INPUTS] = hx_value_from_tensor(p.params, message);
    made->items[INPUTS + 1] = hx_integer_scalar(p.params, trips);
    return made;
}

static size_t sent_so_far(void)
{
    return driver_count(STANDIN_PINNED_BYTES) + driver_count(STANDIN_PAGEABLE_BYTES);
}

/* In the debug mode the host waits for each launch alone, which shows one that does not wait for
 * its copies. Otherwise it waits for the copies first, which shows one that does not wait for a
 * launch. */
static void check_within(hx_device *device, recipe *r, const hx_values *in, size_t budget)
{
    const hx_value *const *inputs = hx_values_items(in);
    HX_AUTO hx_values *expected = follow_recipe(p.engine, p.keys, inputs, in->count, r);
    assert_ok(hx_device_trim(device));
    size_t before = is_watched(device) ? (take_peak(), take_peak()) : 0;
    HX_AUTO hx_plan *plan = plan_of(follow_recipe, r, inputs, in->count);
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, device, budget);
    if (random_below(2))
        assert_ok(hx_runner_configure(runner, HX_RUNNER_OPTIONS(.debug = true)));
    for (int run = 0; run < 2; run++) {
        size_t sent = is_watched(device) ? sent_so_far() : 0;
        HX_AUTO hx_values *found = hx_run(runner, inputs, in->count, p.keys);
        assert_all_words(found, expected);
        if (run > 0 && is_watched(device))
            assert_int_equal(sent_so_far() - sent, hx_runner_memory(runner)->moved);
    }
    assert_true(hx_runner_memory(runner)->peak <= budget);
    if (is_watched(device))
        assert_int_equal(take_peak() - before, hx_runner_memory(runner)->peak);
}

static bool has_only_loops(const recipe *r)
{
    for (size_t i = 0; i < r->count; i++)
        if (r->steps[i].kind != LOOP)
            return false;
    return true;
}

/* Loops that make no trip launch nothing, so there is no budget to refuse. */
static void check_budgets(hx_device *device, recipe *r, int64_t trips)
{
    HX_AUTO hx_values *in = random_arguments(trips);
    if (trips == 0 && has_only_loops(r)) {
        check_within(device, r, in, 1);
        return;
    }
    const hx_value *const *inputs = hx_values_items(in);
    HX_AUTO hx_plan *plan = plan_of(follow_recipe, r, inputs, in->count);
    size_t smallest = named_smallest(plan, device, 1, inputs, in->count);
    assert_int_equal(named_smallest(plan, device, smallest - 1, inputs, in->count), smallest);
    check_within(device, r, in, smallest);
    check_within(device, r, in, smallest + random_below(smallest / 2));
}

static void random_programs_keep_to_random_budgets(void **state)
{
    (void)state;
    hx_device *devices[] = {hx_host(), test_gpu()};
    for (size_t d = 0; d < HX_COUNT(devices) && devices[d]; d++) {
        check_budgets(devices[d], &(recipe){2, {{.kind = LOOP}, {.kind = LOOP, .a = INPUTS}}}, 0);
        for (size_t left = cases_on(devices[d], 10, 200, 8); left > 0; left--) {
            recipe r = random_recipe();
            check_budgets(devices[d], &r, (int64_t)random_below(3));
        }
    }
}

/* ---- One plan ---- */

static void assert_serves(hx_runner *runner, const hx_value *x, const hx_keys *keys)
{
    HX_AUTO hx_value *on_host = hx_value_to(x, hx_host());
    HX_AUTO hx_keys *host_keys = hx_keys_to(keys, hx_host());
    HX_AUTO hx_value *expected = first_of(two_branches(p.engine, host_keys, VALUES(on_host), NULL));
    HX_AUTO hx_value *found = first_of(hx_run(runner, VALUES(x), keys));
    assert_words(found, expected);
}

static hx_runner *tightest(const hx_plan *plan, hx_device *gpu)
{
    HX_AUTO hx_runner *roomy = hx_runner_create_within(plan, gpu, SIZE_MAX);
    assert_made(roomy);
    size_t smallest = hx_runner_memory(roomy)->smallest;
    assert_refused(!hx_runner_create_within(plan, gpu, smallest - 1), HX_ERROR_MEMORY, "too small");
    return hx_runner_create_within(plan, gpu, smallest);
}

static void what_fits_moves_once_and_only_the_rows_that_are_read(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = fresh(SINGLE);
    HX_AUTO hx_plan *plan = plan_of(two_branches, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, need_gpu(), SIZE_MAX);
    HX_AUTO hx_tensor *key = hx_key_words(hx_keys_get(p.keys, HX_ROTATION_KEY, LEFT_STEP));
    size_t input_bytes = hx_tensor_bytes(x->tensor);
    assert_serves(runner, x, p.keys);
    assert_in_range(hx_runner_memory(runner)->moved, input_bytes + 1, hx_tensor_bytes(key));
    assert_serves(runner, x, p.keys);
    assert_int_equal(hx_runner_memory(runner)->moved, 0);

    HX_AUTO hx_value *y = fresh(SINGLE);
    assert_serves(runner, y, p.keys);
    assert_int_equal(hx_runner_memory(runner)->moved, input_bytes);
    assert_ok(hx_tensor_read(x->tensor, hx_tensor_data(y->tensor), input_bytes));
    assert_serves(runner, y, p.keys);

    party other = party_create(p.params);
    HX_AUTO hx_value *theirs = random_ciphertext(&other, p.last_depth, SINGLE);
    assert_serves(runner, theirs, other.keys);
    party_free(&other);
}

static void what_is_on_the_gpu_is_read_where_it_lies(void **state)
{
    (void)state;
    hx_device *gpu = need_gpu();
    HX_AUTO hx_value *x = fresh(SINGLE);
    HX_AUTO hx_plan *plan = plan_of(two_branches, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = tightest(plan, gpu);
    HX_AUTO hx_value *there = hx_value_to(x, gpu);
    HX_AUTO hx_keys *keys = hx_keys_to(p.keys, gpu);
    assert_serves(runner, there, p.keys);
    assert_serves(runner, x, keys);
    assert_serves(runner, there, keys);
    assert_int_equal(hx_runner_memory(runner)->moved + hx_runner_memory(runner)->window, 0);
}

static CIRCUIT(twice)
{
    return only(hx_add(engine, in[0], in[0]));
}

static void a_run_without_intermediates_takes_only_its_result(void **state)
{
    (void)state;
    hx_device *gpu = need_gpu();
    HX_AUTO hx_value *x = fresh(SINGLE);
    HX_AUTO hx_value *there = hx_value_to(x, gpu);
    HX_AUTO hx_value *expected = hx_add(p.engine, x, x);
    assert_ok(hx_device_trim(gpu));
    size_t before = is_watched(gpu) ? (take_peak(), take_peak()) : 0;
    HX_AUTO hx_plan *plan = plan_of(twice, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, gpu, SIZE_MAX);
    HX_AUTO hx_value *found = first_of(hx_run(runner, VALUES(there), p.keys));
    assert_words(found, expected);
    const hx_memory_use *use = hx_runner_memory(runner);
    assert_int_equal(use->peak, use->tables + hx_tensor_bytes(x->tensor));
    assert_true(!is_watched(gpu) || take_peak() - before == use->peak);
}

/* Nothing waits between these runs, and each one's input and keys go as soon as it returns. */
static void runs_follow_each_other_and_their_sources_may_go(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = fresh(SINGLE);
    HX_AUTO hx_plan *plan = plan_of(two_branches, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = tightest(plan, need_gpu());
    HX_AUTO hx_values *found = hx_values_create(3);
    HX_AUTO hx_values *expected = hx_values_create(3);
    for (size_t i = 0; i < found->count; i++) {
        party own = party_create(p.params);
        HX_AUTO hx_value *input = random_ciphertext(&own, p.last_depth, SINGLE);
        expected->items[i] = first_of(two_branches(p.engine, own.keys, VALUES(input), NULL));
        found->items[i] = first_of(hx_run(runner, VALUES(input), own.keys));
        party_free(&own);
    }
    assert_all_words(found, expected);
}

static void memory_is_pinned_once_and_need_not_be(void **state)
{
    (void)state;
    hx_device *gpu = need_gpu();
    party own = party_create(p.params);
    HX_AUTO hx_value *x = random_ciphertext(&own, p.last_depth, SINGLE);
    HX_AUTO hx_plan *plan = plan_of(two_branches, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = tightest(plan, gpu);
    void (*refuse_pins)(bool) = NULL;
    if (is_watched(gpu)) {
        find_driver_function(&refuse_pins, "standin_refuse_pins");
        refuse_pins(true);
        assert_serves(runner, x, own.keys);
        refuse_pins(false);
        assert_int_equal(hx_runner_memory(runner)->moved_pinned, 0);
    }
    size_t pins = refuse_pins ? driver_count(STANDIN_PINS) : 0;
    assert_serves(runner, x, own.keys);
    size_t pinned = refuse_pins ? driver_count(STANDIN_PINNED_BYTES) : 0;
    assert_serves(runner, x, own.keys);
    const hx_memory_use *use = hx_runner_memory(runner);
    assert_true(use->moved > 0 && use->moved_pinned == use->moved);
    if (refuse_pins) {
        assert_in_range(driver_count(STANDIN_PINS) - pins, 2,
                        3); /* two keys, and perhaps the input */
        assert_int_equal(driver_count(STANDIN_PINNED_BYTES) - pinned, use->moved);
    }
    HX_AUTO hx_keys *moved = hx_keys_to(own.keys, gpu); /* pinned keys, and their neighbours */
    assert_serves(runner, x, moved);
    party_free(&own);
}

static void a_run_that_fails_leaves_no_resident_half_there(void **state)
{
    (void)state;
    hx_device *gpu = need_gpu();
    if (!is_watched(gpu))
        skip();
    HX_AUTO hx_value *x = fresh(SINGLE);
    HX_AUTO hx_plan *plan = plan_of(two_branches, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, gpu, SIZE_MAX);
    void (*spoil)(long, bool);
    find_driver_function(&spoil, "standin_spoil_launch");
    spoil(2, false);
    assert_refused(!hx_run(runner, VALUES(x), p.keys), HX_ERROR_DEVICE, "too many resources");
    assert_serves(runner, x, p.keys);
}

/* A shape that does not fit is refused, and the earlier one goes on working. */
static void each_shape_of_an_open_input_has_its_own_smallest(void **state)
{
    (void)state;
    hx_device *gpu = need_gpu();
    HX_AUTO hx_value *one = fresh(SINGLE);
    HX_AUTO hx_value *two = fresh(BATCH(2));
    HX_AUTO hx_value *three = fresh(BATCH(3));
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *x = hx_program_open_input(program, one, HX_INPUT_OPTIONS(.any_batch = true));
    HX_AUTO hx_value *y = first_of(two_branches(p.engine, p.keys, VALUES(x), NULL));
    HX_AUTO hx_plan *plan = hx_link(p.engine, hx_program_output(program, y));
    size_t budget = named_smallest(plan, gpu, 1, VALUES(two));
    assert_ok(hx_device_trim(gpu));
    size_t before = is_watched(gpu) ? (take_peak(), take_peak()) : 0;
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, gpu, budget);
    assert_int_equal(hx_runner_memory(runner)->smallest, 0);
    assert_serves(runner, one, p.keys);
    assert_serves(runner, two, p.keys);
    assert_refused(!hx_run(runner, VALUES(three), p.keys), HX_ERROR_MEMORY, "too small");
    assert_serves(runner, one, p.keys);
    size_t tables = hx_runner_memory(runner)->tables; /* which were there before */
    assert_true(!is_watched(gpu) || take_peak() - before + tables == budget);

    HX_AUTO hx_profile *profile =
        hx_runner_profile(runner, VALUES(one), p.keys, HX_PROFILE_OPTIONS(.rounds = 1));
    assert_made(profile);
    assert_true(!is_watched(gpu) || take_peak() - before + tables <= budget);
}

/* ---- On the host, where kernels cost nothing to compile ---- */

static CIRCUIT(square)
{
    return only(hx_multiply_relinearize_rescale(engine, in[1], in[1], keys));
}

static CIRCUIT(square_often)
{
    return hx_for(engine, in[0], &in[1], 1, keys, square, NULL);
}

/* The depth changes with each trip, so the body is compiled while the run is planned. */
static void a_count_that_changes_is_planned_again(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *example = hx_integer_scalar(p.params, 1);
    HX_AUTO hx_program *program = capture_circuit(&p, square_often, NULL, VALUES(example, x));
    HX_AUTO hx_plan *plan = hx_compile(p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create_within(plan, hx_host(), SIZE_MAX);
    for (int64_t trips = 3; trips >= 0; trips--) {
        HX_AUTO hx_value *count = hx_integer_scalar(p.params, trips);
        HX_AUTO hx_values *expected = square_often(p.engine, p.keys, VALUES(count, x), NULL);
        HX_AUTO hx_values *found = hx_run(runner, VALUES(count, x), p.keys);
        assert_all_words(found, expected);
    }
}

static CIRCUIT(transfer)
{
    return only(hx_value_to(in[0], hx_host()));
}

static CIRCUIT(add_plain)
{
    return only(hx_add_plain(engine, in[0], in[1]));
}

static void what_a_budget_cannot_do_is_refused(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = fresh(SINGLE);
    HX_AUTO hx_plan *moving = plan_of(transfer, NULL, VALUES(x));
    HX_AUTO hx_runner *runner = hx_runner_create_within(moving, hx_host(), SIZE_MAX);
    assert_refused(!hx_run(runner, VALUES(x), p.keys), HX_ERROR_STATE, "control.transfer");
    assert_refused(hx_runner_upload(runner, 0, x), HX_ERROR_STATE, "no stable buffers");
    assert_refused(hx_runner_replay(runner, p.keys), HX_ERROR_STATE, "no stable buffers");

    HX_AUTO hx_value *decrypted = hx_decrypt(p.engine, x, p.secret);
    HX_AUTO hx_plan *adding = plan_of(add_plain, NULL, VALUES(x, decrypted));
    HX_AUTO hx_runner *adder = hx_runner_create_within(adding, hx_host(), SIZE_MAX);
    assert_refused(!hx_run(adder, VALUES(x, decrypted), p.keys), HX_ERROR_SECURITY, "secrets");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_keep_to_random_budgets),
        cmocka_unit_test(what_fits_moves_once_and_only_the_rows_that_are_read),
        cmocka_unit_test(what_is_on_the_gpu_is_read_where_it_lies),
        cmocka_unit_test(a_run_without_intermediates_takes_only_its_result),
        cmocka_unit_test(runs_follow_each_other_and_their_sources_may_go),
        cmocka_unit_test(memory_is_pinned_once_and_need_not_be),
        cmocka_unit_test(a_run_that_fails_leaves_no_resident_half_there),
        cmocka_unit_test(each_shape_of_an_open_input_has_its_own_smallest),
        cmocka_unit_test(a_count_that_changes_is_planned_again),
        cmocka_unit_test(what_a_budget_cannot_do_is_refused),
    };
    return cmocka_run_group_tests(tests, open_party, close_party);
}
