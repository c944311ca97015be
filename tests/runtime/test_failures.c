/* A GPU that refuses a kernel, runs out of memory or faults. The stand-in does each on request. */
#include "runtime/service.h"

#include "base/text.h"

#include <stdlib.h>

static service open_standin(void)
{
    need_standin();
    if (!test_gpu())
        skip_in_child("the tests' devices include no GPU");
    return service_open(open_gpu());
}

static void spoil_launch(long number, bool faults)
{
    void (*spoil)(long, bool);
    find_driver_function(&spoil, "standin_spoil_launch");
    spoil(number, faults);
}

static void set_memory(size_t bytes)
{
    void (*set)(size_t);
    find_driver_function(&set, "standin_set_memory");
    set(bytes);
}

static void assert_usable(const service *s, hx_runner *runner)
{
    REQUEST r = request_of(s);
    HX_AUTO hx_value *found = run_on(s, runner, r.x);
    assert_words(found, r.expected);
    HX_AUTO hx_value *eager = first_of(two_branches(s->p.engine, s->keys, VALUES(r.x), NULL));
    assert_words(eager, r.expected);
}

static void a_kernel_that_does_not_compile_can_be_tried_again(void)
{
    const char *cache = getenv("HELIOX_CACHE_DIR");
    HX_AUTO hx_text *kept = hx_text_create();
    hx_print(kept, "%s", cache ? cache : "");
    service s = open_standin();
    void (*refuse)(bool);
    find_standin_function(&refuse, "HELIOX_NVRTC", "standin_refuse_sources");
    REQUEST r = request_of(&s);
    setenv("HELIOX_CACHE_DIR", "/dev/null", true); /* which is no folder, so nothing is cached */
    refuse(true);
    assert_refused(!hx_runner_create(s.plan, s.device), HX_ERROR_DEVICE, "asked for this refusal");
    unsigned attempts = compilations_so_far();
    assert_refused(!hx_add(s.p.engine, r.x, r.x), HX_ERROR_DEVICE, "cannot compile a kernel");
    assert_int_equal(hx_gpu_kernels(s.device), 0);
    refuse(false);
    setenv("HELIOX_CACHE_DIR", hx_text_so_far(kept), true);

    HX_AUTO hx_runner *runner = service_runner(&s, NULL);
    assert_int_equal(hx_gpu_kernels(s.device), attempts); /* all steps' were tried in one batch */
    assert_int_equal(hx_gpu_compilations(s.device), compilations_so_far() - attempts - 1);
    assert_usable(&s, runner);
    service_close(&s);
}

static void a_refused_launch_leaves_the_runner_usable(void)
{
    service s = open_standin();
    REQUEST r = request_of(&s);
    for (int no_graphs = 0; no_graphs < 2; no_graphs++) {
        HX_AUTO hx_runner *runner = service_runner(&s, HX_RUNNER_OPTIONS(.no_graphs = no_graphs));
        for (int warm = 0; warm < 2; warm++) { /* a graph is being built, and then patched */
            spoil_launch(2, false);
            assert_refused(!run_on(&s, runner, r.x), HX_ERROR_DEVICE, "too many resources");
            assert_usable(&s, runner);
        }
    }
    service_close(&s);
}

static void a_full_device_leaves_the_runner_usable(void)
{
    service s = open_standin();
    HX_AUTO hx_runner *runner = service_runner(&s, NULL);
    REQUEST r = request_of(&s);
    assert_ok(hx_device_trim(s.device));
    set_memory(hx_device_bytes(s.device));
    const char *cause = "out of device memory";
    assert_refused(!run_on(&s, runner, r.x), HX_ERROR_MEMORY, cause);
    assert_refused(!hx_runner_create(s.plan, s.device), HX_ERROR_MEMORY, cause);
    assert_refused(hx_runner_upload(runner, 0, r.on_host), HX_ERROR_MEMORY, cause);
    set_memory(1);
    assert_refused(!hx_add(s.p.engine, r.x, r.x), HX_ERROR_MEMORY, cause);
    assert_refused(hx_runner_configure(runner, HX_RUNNER_OPTIONS(.debug = true)), HX_ERROR_MEMORY,
                   cause);
    set_memory(SIZE_MAX);
    assert_usable(&s, runner);
    service_close(&s);
}

/* CUDA cannot go on after a fault, but the engine can, on the host. */
static void the_debug_mode_names_the_launch_that_faults(void)
{
    service s = open_standin();
    HX_AUTO hx_runner *runner = service_runner(&s, NULL);
    assert_usable(&s, runner);
    size_t recordings = hx_runner_recordings(runner);
    assert_ok(hx_runner_configure(runner, HX_RUNNER_OPTIONS(.debug = true)));
    assert_int_equal(hx_runner_recordings(runner), recordings + 1);
    assert_usable(&s, runner);

    REQUEST r = request_of(&s);
    spoil_launch(2, true);
    assert_refused(!run_on(&s, runner, r.x), HX_ERROR_DEVICE,
                   "step 0 (ckks.rotate), stage 1 (columns) failed: cuda:0: cannot finish its "
                   "queued work: an illegal memory access");
    HX_AUTO hx_values *on_host = run_plan(&s.p, s.plan, VALUES(r.on_host));
    assert_words(hx_values_at(on_host, 0), r.expected);
    service_close(&s);
}

static void otherwise_a_fault_shows_at_the_next_wait(void)
{
    service s = open_standin();
    HX_AUTO hx_runner *runner = service_runner(&s, HX_RUNNER_OPTIONS(.no_graphs = true));
    REQUEST r = request_of(&s);
    spoil_launch(2, true);
    HX_AUTO hx_value *found = run_on(&s, runner, r.x);
    assert_made(found);
    assert_refused(hx_runner_wait(runner), HX_ERROR_DEVICE, "an illegal memory access");
    assert_refused(hx_synchronize(s.device), HX_ERROR_DEVICE, "an illegal memory access");
    service_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(a_kernel_that_does_not_compile_can_be_tried_again),
        isolated_test(a_refused_launch_leaves_the_runner_usable),
        isolated_test(a_full_device_leaves_the_runner_usable),
        isolated_test(the_debug_mode_names_the_launch_that_faults),
        isolated_test(otherwise_a_fault_shows_at_the_next_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
