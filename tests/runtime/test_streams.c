/* A runner on a GPU: its graph, its stream and its uploads. The stand-in runs queued work as late
 * as it may, so each of these gives wrong words there if a wait is missing. */
#include "runtime/service.h"

#include "device/cuda/gpu.h"

static service s;

static void need_gpu(bool standin)
{
    if (!s.device || (standin && !cuda_is_standin()))
        skip();
}

static size_t pending(void)
{
    size_t (*count)(void);
    find_driver_function(&count, "standin_pending");
    return count();
}

static void a_graph_gives_the_eager_words_for_any_addresses(void **state)
{
    (void)state;
    need_gpu(false);
    for (int no_graphs = 0; no_graphs < 2; no_graphs++) {
        HX_AUTO hx_runner *runner = service_runner(&s, HX_RUNNER_OPTIONS(.no_graphs = no_graphs));
        size_t recordings = hx_runner_recordings(runner);
        REQUEST a = request_of(&s);
        REQUEST b = request_of(&s);
        HX_AUTO hx_value *first = run_on(&s, runner, a.x);
        HX_AUTO hx_value *second = run_on(&s, runner, b.x);
        HX_AUTO hx_value *third = run_on(&s, runner, a.x);
        assert_words(first, a.expected);
        assert_words(second, b.expected);
        assert_words(third, a.expected);
        assert_int_equal(hx_runner_recordings(runner), recordings);
    }
}

static void branches_overlap_and_only_moved_nodes_are_patched(void **state)
{
    (void)state;
    need_gpu(true);
    HX_AUTO hx_runner *runner = service_runner(&s, NULL);
    REQUEST r = request_of(&s);
    size_t nodes = driver_count(STANDIN_NODES), choices = driver_count(STANDIN_CHOICES);
    size_t launches = driver_count(STANDIN_LAUNCHES), patches = driver_count(STANDIN_PATCHES);
    HX_AUTO hx_value *first = run_on(&s, runner, r.x);
    assert_words(first, r.expected);
    size_t count = driver_count(STANDIN_NODES) - nodes;
    assert_true(count > 4);
    assert_true(driver_count(STANDIN_CHOICES) - choices >= (count - 2) / 2);

    HX_AUTO hx_value *second = run_on(&s, runner, r.x); /* only the last sum writes elsewhere */
    assert_words(second, r.expected);
    assert_int_equal(driver_count(STANDIN_PATCHES), patches + 1);
    assert_int_equal(driver_count(STANDIN_NODES), nodes + count);
    assert_int_equal(driver_count(STANDIN_LAUNCHES), launches);

    assert_ok(hx_runner_configure(runner, HX_RUNNER_OPTIONS(.no_graphs = true)));
    hx_release(run_on(&s, runner, r.x));
    assert_int_equal(driver_count(STANDIN_LAUNCHES), launches + count);
    assert_int_equal(driver_count(STANDIN_NODES), nodes + count);
}

static void eager_calls_and_runners_feed_each_other(void **state)
{
    (void)state;
    need_gpu(false);
    HX_AUTO hx_runner *one = service_runner(&s, NULL);
    HX_AUTO hx_runner *other = service_runner(&s, NULL);
    REQUEST r = request_of(&s);
    HX_AUTO hx_value *expected = hx_add(s.p.engine, r.on_host, r.on_host);
    advance(&expected, eagerly(&s, expected));
    advance(&expected, eagerly(&s, expected));
    advance(&expected, hx_add(s.p.engine, expected, r.on_host));

    HX_AUTO hx_value *x = run_on(&s, one, r.x);
    advance(&x, hx_add(s.p.engine, x, x));
    HX_AUTO hx_value *twice = hx_add(s.p.engine, r.expected, r.expected);
    assert_words(x, twice);

    advance(&x, hx_add(s.p.engine, r.x, r.x));
    advance(&x, run_on(&s, one, x));
    advance(&x, run_on(&s, other, x));
    assert_ok(hx_runner_wait(other));
    advance(&x, hx_add(s.p.engine, x, r.x));
    assert_words(x, expected);
}

static const void *address_of(const hx_value *value)
{
    HX_AUTO hx_tensor *words = hx_value_words(value);
    return hx_tensor_data(words);
}

/* The pool gives the other runner the very block that the first has yet to read, or to write. */
static void a_released_buffer_is_reused_only_after_its_work(void **state)
{
    (void)state;
    need_gpu(false);
    HX_AUTO hx_runner *one = service_runner(&s, NULL);
    HX_AUTO hx_runner *other = service_runner(&s, NULL);
    for (int written = 0; written < 2; written++) {
        REQUEST a = request_of(&s);
        REQUEST b = request_of(&s);
        assert_ok(hx_device_trim(s.device));
        HX_AUTO hx_value *first = run_on(&s, one, a.x);
        hx_value **released = written ? &first : &a.x;
        const void *block = address_of(*released);
        hx_release_variable(released);
        HX_AUTO hx_value *second = run_on(&s, other, b.x);
        assert_ptr_equal(address_of(second), block);
        assert_ok(hx_runner_wait(other));
        assert_words(second, b.expected);
        if (first)
            assert_words(first, a.expected);
    }
}

static void independent_runners_never_wait_for_each_other(void **state)
{
    (void)state;
    need_gpu(true);
    HX_AUTO hx_runner *one = service_runner(&s, NULL);
    HX_AUTO hx_runner *other = service_runner(&s, NULL);
    REQUEST r = request_of(&s);
    assert_ok(hx_device_trim(s.device));
    size_t waits = driver_count(STANDIN_WAITS);
    for (int round = 0; round < 3; round++) {
        HX_AUTO hx_value *first = run_on(&s, one, r.x);
        HX_AUTO hx_value *second = run_on(&s, other, r.x);
        assert_made(second);
        hx_release_variable(&first); /* so that the newest idle block is the other's */
    }
    assert_int_equal(driver_count(STANDIN_WAITS), waits);
    assert_ok(hx_runner_wait(other));
    assert_int_equal(pending(), 3);
    assert_ok(hx_synchronize(s.device));
    assert_int_equal(pending(), 0);
}

static void more_runners_than_lanes_share_them(void **state)
{
    (void)state;
    need_gpu(false);
    hx_runner *runners[HX_MAX_LANES + 2];
    for (size_t i = 0; i < HX_COUNT(runners); i++)
        runners[i] = service_runner(&s, NULL);
    REQUEST r = request_of(&s);
    HX_AUTO hx_value *expected = eagerly(&s, r.expected);
    HX_AUTO hx_value *x = run_on(&s, runners[HX_MAX_LANES + 1], r.x);
    advance(&x, run_on(&s, runners[HX_MAX_LANES - 2], x));
    assert_ok(hx_runner_wait(runners[HX_MAX_LANES - 2]));
    assert_words(x, expected);
    for (size_t i = 0; i < HX_COUNT(runners); i++)
        hx_release(runners[i]);
}

static void an_upload_passes_the_run_before_it(void **state)
{
    (void)state;
    need_gpu(false);
    HX_AUTO hx_runner *runner = service_runner(&s, NULL);
    request requests[3] = {request_of(&s), request_of(&s), request_of(&s)};
    hx_value *copies[3];
    size_t patches = cuda_is_standin() ? driver_count(STANDIN_PATCHES) : 0;
    assert_ok(hx_runner_upload(runner, 0, requests[0].on_host));
    for (size_t i = 0; i < 3; i++) {
        assert_ok(hx_runner_replay(runner, s.keys));
        assert_ok(hx_runner_upload(runner, 0, requests[(i + 1) % 3].on_host));
        const hx_value *output = hx_runner_output(runner, 0);
        copies[i] = hx_add(s.p.engine, output, output);
    }
    assert_true(!cuda_is_standin() || driver_count(STANDIN_PATCHES) == patches);
    for (size_t i = 0; i < 3; i++) {
        HX_AUTO hx_value *twice = hx_add(s.p.engine, requests[i].expected, requests[i].expected);
        assert_words(copies[i], twice);
        hx_release(copies[i]);
    }

    if (cuda_is_standin()) {
        size_t choices = driver_count(STANDIN_CHOICES);
        assert_ok(hx_runner_replay(runner, s.keys));
        assert_ok(hx_runner_upload(runner, 0, requests[1].on_host));
        /* This one waits until that one has landed, for which the graph need not have run. */
        assert_ok(hx_runner_upload(runner, 0, requests[2].on_host));
        assert_int_equal(driver_count(STANDIN_CHOICES), choices);
        assert_words(hx_runner_output(runner, 0), requests[0].expected);
    }
    for (size_t i = 0; i < 3; i++)
        request_free(&requests[i]);
}

/* As the caller would make it, with the primary context current. */
static void *open_stream(void)
{
    void *stream;
    assert_ok(hx_gpu_enter((hx_gpu *)s.device));
    assert_int_equal(hx_driver.stream_create(&stream, HX_CU_STREAM_NON_BLOCKING), 0);
    return stream;
}

static void close_stream(void *stream)
{
    assert_int_equal(hx_driver.stream_destroy(stream), 0);
    hx_gpu_leave();
}

static void the_callers_stream_carries_the_work(void **state)
{
    (void)state;
    need_gpu(false);
    void *stream = open_stream();
    HX_AUTO hx_runner *runner = service_runner(&s, HX_RUNNER_OPTIONS(.stream = stream));
    REQUEST r = request_of(&s);
    HX_AUTO hx_value *twice = hx_add(s.p.engine, r.on_host, r.on_host);
    HX_AUTO hx_value *expected = eagerly(&s, twice);
    HX_AUTO hx_value *x = hx_add(s.p.engine, r.x, r.x);
    size_t choices = cuda_is_standin() ? driver_count(STANDIN_CHOICES) : 0;
    HX_AUTO hx_value *first = run_on(&s, runner, x);
    assert_int_equal(hx_driver.stream_synchronize(stream), 0);
    assert_true(!cuda_is_standin() || driver_count(STANDIN_CHOICES) > choices);
    HX_AUTO hx_value *second = run_on(&s, runner, r.x);
    close_stream(stream);
    assert_words(first, expected);
    assert_words(second, r.expected);
}

static void the_caller_can_capture_a_replay(void **state)
{
    (void)state;
    need_gpu(false);
    int (*begin_capture)(void *stream, int mode), (*end_capture)(void *stream, void **graph);
    find_driver_function(&begin_capture, "cuStreamBeginCapture_v2");
    find_driver_function(&end_capture, "cuStreamEndCapture");
    void *stream = open_stream(), *graph, *executable;
    HX_AUTO hx_runner *runner = service_runner(&s, HX_RUNNER_OPTIONS(.stream = stream));
    REQUEST a = request_of(&s);
    REQUEST b = request_of(&s);
    assert_ok(hx_runner_upload(runner, 0, a.on_host));
    assert_ok(hx_runner_replay(runner, s.keys));
    assert_ok(hx_synchronize(s.device));

    assert_int_equal(begin_capture(stream, 0), 0);
    assert_refused(!run_on(&s, runner, a.x), HX_ERROR_STATE, "only hx_runner_replay");
    assert_refused(hx_runner_upload(runner, 0, b.on_host), HX_ERROR_STATE, "being captured");
    assert_ok(hx_runner_replay(runner, s.keys));
    assert_int_equal(end_capture(stream, &graph), 0);
    assert_int_equal(hx_driver.graph_instantiate(&executable, graph, 0), 0);

    assert_ok(hx_runner_upload(runner, 0, b.on_host));
    assert_words(hx_runner_output(runner, 0), a.expected);
    assert_int_equal(hx_driver.graph_launch(executable, stream), 0);
    assert_int_equal(hx_driver.stream_synchronize(stream), 0);
    assert_words(hx_runner_output(runner, 0), b.expected);
    assert_int_equal(hx_driver.executable_destroy(executable), 0);
    assert_int_equal(hx_driver.graph_destroy(graph), 0);
    close_stream(stream);
}

static CIRCUIT(turn_in_a_loop)
{
    return only(hx_rotate(engine, in[1], LEFT_STEP, keys));
}

static CIRCUIT(looped)
{
    return hx_for(engine, in[0], in + 1, 1, keys, turn_in_a_loop, NULL);
}

static void a_capture_refuses_what_it_cannot_hold(void **state)
{
    (void)state;
    need_gpu(false);
    int (*begin_capture)(void *stream, int mode), (*end_capture)(void *stream, void **graph);
    find_driver_function(&begin_capture, "cuStreamBeginCapture_v2");
    find_driver_function(&end_capture, "cuStreamEndCapture");
    REQUEST r = request_of(&s);
    HX_AUTO hx_value *trips = hx_integer_scalar(s.p.params, 2);
    HX_AUTO hx_program *program = capture_circuit(&s.p, looped, NULL, VALUES(trips, r.on_host));
    HX_AUTO hx_plan *plan = hx_link(s.p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, s.device);
    HX_AUTO hx_value *expected =
        first_of(looped(s.p.engine, s.p.keys, VALUES(trips, r.on_host), NULL));
    void *stream = open_stream(), *graph;
    assert_ok(hx_runner_configure(runner, HX_RUNNER_OPTIONS(.stream = stream)));
    assert_ok(hx_runner_upload(runner, 0, trips));
    assert_ok(hx_runner_upload(runner, 1, r.on_host));
    for (int round = 0; round < 2; round++) {
        assert_ok(hx_synchronize(s.device));
        assert_int_equal(begin_capture(stream, 0), 0);
        assert_refused(hx_runner_replay(runner, s.keys), HX_ERROR_STATE,
                       round ? "interpret a step" : "being captured");
        assert_int_equal(end_capture(stream, &graph), 0);
        assert_int_equal(hx_driver.graph_destroy(graph), 0);
        assert_ok(hx_runner_replay(runner, s.keys));
        assert_words(hx_runner_output(runner, 0), expected);
    }
    close_stream(stream);
}

int main(void)
{
    hx_device *gpu = test_gpu();
    if (gpu)
        s = service_open(gpu);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_gives_the_eager_words_for_any_addresses),
        cmocka_unit_test(branches_overlap_and_only_moved_nodes_are_patched),
        cmocka_unit_test(eager_calls_and_runners_feed_each_other),
        cmocka_unit_test(a_released_buffer_is_reused_only_after_its_work),
        cmocka_unit_test(independent_runners_never_wait_for_each_other),
        cmocka_unit_test(an_upload_passes_the_run_before_it),
        cmocka_unit_test(the_callers_stream_carries_the_work),
        cmocka_unit_test(the_caller_can_capture_a_replay),
        cmocka_unit_test(a_capture_refuses_what_it_cannot_hold),
        cmocka_unit_test(more_runners_than_lanes_share_them),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    service_close(&s);
    return failures;
}
