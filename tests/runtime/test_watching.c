/* Hooks, NVTX, profiles and generated source. */
#include "runtime/service.h"

#include "base/json.h"
#include "support/ir.h"

#include <stdlib.h>
#include <string.h>

#define MOST_LAUNCHES 64

typedef struct witness {
    hx_launch seen[MOST_LAUNCHES];
    size_t begun, ended;
    hx_runner *runner;
} witness;

static void note_before(const hx_launch *launch, void *context)
{
    witness *w = context;
    assert_true(w->begun < MOST_LAUNCHES);
    w->seen[w->begun++] = *launch;
}

static void note_after(const hx_launch *launch, void *context)
{
    witness *w = context;
    assert_int_equal(++w->ended, w->begun);
    assert_int_equal(launch->stage, w->seen[w->begun - 1].stage);
    assert_refused(hx_runner_wait(w->runner), HX_ERROR_STATE, "in another call");
}

static json_t *parsed(hx_text *text)
{
    HX_AUTO hx_text *taken = text;
    assert_made(text);
    json_t *json = json_loads(hx_text_chars(text), 0, NULL);
    assert_non_null(json);
    return json;
}

static double number(const json_t *object, const char *key)
{
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static const char *string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static size_t occurrences(const hx_text *text, const char *part)
{
    size_t count = 0;
    for (const char *at = hx_text_chars(text); (at = strstr(at, part)); at++)
        count++;
    return count;
}

static void check_hooks(const service *s, witness *w)
{
    w->runner = service_runner(
        s, HX_RUNNER_OPTIONS(.before = note_before, .after = note_after, .context = w));
    REQUEST r = request_of(s);
    HX_AUTO hx_value *found = run_on(s, w->runner, r.x);
    hx_release(w->runner);
    assert_words(found, r.expected);
    HX_JSON json_t *steps = parsed(hx_plan_describe(s->plan));
    for (size_t i = 0; i < w->ended; i++) {
        const hx_launch *launch = &w->seen[i];
        assert_string_equal(launch->operation,
                            string(json_array_get(steps, launch->step), "operation"));
        bool follows = i > 0 && launch->step == launch[-1].step;
        assert_int_equal(launch->stage, follows ? launch[-1].stage + 1 : 0);
        assert_int_equal(launch->threads * launch->grid[0] > 0, s->device->kind == HX_DEVICE_CUDA);
    }
    const hx_launch *last = &w->seen[w->ended - 1];
    HX_AUTO hx_tensor *words = hx_value_words(r.x);
    assert_int_equal(last->step, 3);
    assert_string_equal(last->name, "lines");
    assert_int_equal(last->bytes, 3 * hx_tensor_bytes(words)); /* two terms and their sum */
}

/* Each launch lies within the slice of its step, and after the one before it. */
static void check_trace(const hx_profile *profile, size_t launches)
{
    HX_JSON json_t *trace = parsed(hx_profile_trace(profile));
    const json_t *events = json_object_get(trace, "traceEvents"), *step = NULL;
    double time = 0;
    for (size_t i = 1; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        assert_string_equal(string(event, "ph"), "X");
        if (strcmp(string(event, "cat"), "step") == 0) {
            step = event;
            continue;
        }
        assert_true(number(event, "ts") + 1e-4 >= HX_MAX(time, number(step, "ts")));
        time = number(event, "ts") + number(event, "dur");
        assert_true(time <= number(step, "ts") + number(step, "dur") + 1e-4);
        launches--;
    }
    assert_int_equal(launches, 0);
}

static void check_profile(const service *s, const witness *w)
{
    HX_AUTO hx_runner *runner = service_runner(s, NULL);
    REQUEST r = request_of(s);
    HX_AUTO hx_profile *profile =
        hx_runner_profile(runner, VALUES(r.x), s->keys, HX_PROFILE_OPTIONS(.rounds = 1));
    HX_JSON json_t *root = parsed(hx_profile_describe(profile));
    const char *times[] = {"compile_seconds", "runner_seconds", "first_run_seconds",
                           "warm_seconds"};
    for (size_t i = 0; i < HX_COUNT(times); i++)
        assert_true(number(root, times[i]) > 0);
    assert_int_equal(number(root, "arena_bytes"), hx_runner_arena_bytes(runner));
    assert_int_equal(number(root, "launches"), w->ended);
    const json_t *steps = json_object_get(root, "steps");
    assert_int_equal(json_array_size(steps), 4);
    for (size_t k = 0; k < 4; k++) {
        size_t bytes = 0;
        for (size_t i = 0; i < w->ended; i++)
            bytes += w->seen[i].step == k ? w->seen[i].bytes : 0;
        assert_int_equal(number(json_array_get(steps, k), "bytes"), bytes);
        assert_true(number(json_array_get(steps, k), "warm_seconds") > 0);
        assert_true(number(json_array_get(steps, k), "arena_bytes") > 0);
    }
    assert_true(number(json_array_get(steps, 2), "prepare_seconds") > 0);
    assert_true(number(json_array_get(steps, 3), "prepare_seconds") == 0); /* the same sum */
    HX_AUTO hx_text *table = hx_profile_print(profile);
    assert_int_equal(occurrences(table, "ckks.add "), 2);
    check_trace(profile, w->ended);
    HX_AUTO hx_value *found = run_on(s, runner, r.x);
    assert_words(found, r.expected);
    assert_int_equal(hx_runner_recordings(runner), 1);
}

static void hooks_profiles_and_source_agree_on_the_launches(void **state)
{
    (void)state;
    hx_device *devices[] = {hx_device_get("cpu"), test_gpu()};
    for (size_t i = 0; i < HX_COUNT(devices) && devices[i]; i++) {
        service s = service_open(devices[i]);
        witness w = {0};
        check_hooks(&s, &w);
        check_profile(&s, &w);
        HX_AUTO hx_text *source = hx_plan_source(s.plan, hx_device_name(s.device));
        assert_made(source);
        assert_int_equal(occurrences(source, "\n//   stage "), w.ended);
        assert_int_equal(occurrences(source, "\n// ---- kernel "),
                         i ? hx_gpu_kernels(s.device) : 0);
        service_close(&s);
    }
}

static CIRCUIT(body)
{
    return two_branches(engine, keys, in + 1, 1, NULL);
}

static CIRCUIT(looped)
{
    return hx_for(engine, in[0], in + 1, 1, keys, body, NULL);
}

static void a_callable_is_profiled_through_its_loop(void **state)
{
    (void)state;
    service s = service_open(hx_device_get("cpu"));
    HX_AUTO hx_callable *f = hx_callable_create(s.p.engine, looped, NULL, HX_CALLABLE_OPTIONS());
    REQUEST r = request_of(&s);
    size_t launches[2];
    for (size_t i = 0; i < 2; i++) {
        HX_AUTO hx_value *trips = hx_integer_scalar(s.p.params, i ? 3 : 1);
        HX_AUTO hx_profile *profile =
            hx_callable_profile(f, VALUES(trips, r.x), s.keys, HX_PROFILE_OPTIONS(.rounds = 1));
        HX_JSON json_t *root = parsed(hx_profile_describe(profile));
        const json_t *loop = json_array_get(json_object_get(root, "steps"), 0);
        assert_string_equal(string(loop, "operation"), "control.for");
        assert_int_equal(number(loop, "launches"), 0);
        launches[i] = (size_t)number(root, "launches");
        check_trace(profile, launches[i]);
    }
    assert_true(launches[0] > 0);
    assert_int_equal(launches[1], 3 * launches[0]);
    assert_refused(!hx_callable_profile(f, VALUES(r.x, r.x), s.keys, HX_PROFILE_OPTIONS()),
                   HX_ERROR_STATE, "host scalar");
    service_close(&s);
}

static void source_needs_no_gpu(void)
{
    setenv("HELIOX_CUDA_DRIVER", "/nonexistent", true);
    service s = service_open(hx_device_get("cpu"));
    HX_AUTO hx_text *source = hx_plan_source(s.plan, "cuda");
    assert_made(source);
    assert_int_equal(hx_error_code(), HX_OK);
    assert_int_equal(occurrences(source, "// For sm_90"), 1);
    assert_true(occurrences(source, "\n// ---- kernel ") > 1);
    assert_int_equal(occurrences(source, "\n// ---- kernel "), occurrences(source, "__global__"));
    assert_refused(!hx_plan_source(s.plan, "cuda:0"), HX_ERROR_DEVICE, "cannot load");
    assert_refused(!hx_plan_source(s.plan, "tpu"), HX_ERROR_ARGUMENT, "no device");
    service_close(&s);
}

static void source_has_the_kernels_of_tensors(void)
{
    party p = party_of_config(&nested_32);
    HX_AUTO hx_program *program =
        parse_ir(p.engine, PROGRAM("^bb0(%x: tensor<8xf64>): %a = 'tensor.multiply'(%x, %x) "
                                   "%b = 'tensor.add'(%a, %x) 'heliox.yield'(%b)"));
    HX_AUTO hx_plan *apart = hx_link(p.engine, program), *fused = hx_compile(p.engine, program);
    HX_AUTO hx_text *two = hx_plan_source(apart, "cuda"), *one = hx_plan_source(fused, "cuda");
    HX_AUTO hx_text *none = hx_plan_source(fused, "cpu");
    assert_made(two && one && none ? one : NULL);
    assert_int_equal(occurrences(two, "__global__"), 2);
    assert_int_equal(occurrences(one, "__global__"), 1);
    assert_int_equal(occurrences(none, "__global__"), 0);
    party_free(&p);
}

static const char *(*open_range)(void);

static void expect_range(const hx_launch *launch, void *context)
{
    if (open_range)
        assert_non_null(strstr(open_range(), launch->operation));
    ++*(size_t *)context;
}

static void run_with_ranges(void)
{
    service s = service_open(hx_device_get("cpu"));
    size_t launches = 0;
    HX_AUTO hx_runner *runner = service_runner(
        &s, HX_RUNNER_OPTIONS(.nvtx = true, .before = expect_range, .context = &launches));
    REQUEST r = request_of(&s);
    HX_AUTO hx_value *found = run_on(&s, runner, r.x);
    assert_words(found, r.expected);
    assert_true(launches > 0);
    assert_int_equal(hx_error_code(), HX_OK);
    assert_refused(hx_runner_configure(runner, HX_RUNNER_OPTIONS(.stream = &s)), HX_ERROR_ARGUMENT,
                   "has no streams");
    service_close(&s);
}

static void each_launch_has_a_range(void)
{
    need_standin();
    const char *driver = getenv("HELIOX_CUDA_DRIVER");
    setenv("HELIOX_NVTX", driver ? driver : "", true);
    find_driver_function(&open_range, "standin_open_range");
    run_with_ranges();
    assert_null(open_range());
}

static void without_nvtx_nothing_is_missed(void)
{
    setenv("HELIOX_NVTX", "/nonexistent", true);
    run_with_ranges();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(source_needs_no_gpu),
        isolated_test(source_has_the_kernels_of_tensors),
        isolated_test(each_launch_has_a_range),
        isolated_test(without_nvtx_nothing_is_missed),
        cmocka_unit_test(hooks_profiles_and_source_agree_on_the_launches),
        cmocka_unit_test(a_callable_is_profiled_through_its_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
