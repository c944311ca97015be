#include "runtime/service.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

CIRCUIT(two_branches)
{
    HX_AUTO hx_value *left = hx_rotate(engine, in[0], LEFT_STEP, keys);
    HX_AUTO hx_value *right = hx_rotate(engine, in[0], RIGHT_STEP, keys);
    HX_AUTO hx_value *both = hx_add(engine, left, right);
    return only(hx_add(engine, both, in[0]));
}

service service_open(hx_device *device)
{
    service s = {.p = party_of_config(&exchanging_32), .device = device};
    HX_AUTO hx_value *example = random_ciphertext(&s.p, s.p.last_depth, SINGLE);
    HX_AUTO hx_program *program = capture_circuit(&s.p, two_branches, NULL, VALUES(example));
    s.keys = hx_keys_to(s.p.keys, device);
    s.plan = hx_link(s.p.engine, program);
    assert_made(s.keys);
    assert_made(s.plan);
    return s;
}

void service_close(const service *s)
{
    hx_release(s->plan);
    hx_release(s->keys);
    party_free(&s->p);
}

hx_runner *service_runner(const service *s, const hx_runner_options *options)
{
    hx_runner *runner = hx_runner_create(s->plan, s->device);
    assert_made(runner);
    if (options)
        assert_ok(hx_runner_configure(runner, options));
    return runner;
}

hx_value *eagerly(const service *s, const hx_value *x)
{
    hx_value *result = first_of(two_branches(s->p.engine, s->p.keys, VALUES(x), NULL));
    assert_made(result);
    return result;
}

request request_of(const service *s)
{
    request r = {.on_host = random_ciphertext(&s->p, s->p.last_depth, SINGLE)};
    r.x = hx_value_to(r.on_host, s->device);
    assert_made(r.x);
    r.expected = eagerly(s, r.on_host);
    return r;
}

void request_free(const request *r)
{
    hx_release(r->on_host);
    hx_release(r->x);
    hx_release(r->expected);
}

hx_value *run_on(const service *s, hx_runner *runner, const hx_value *x)
{
    return first_of(hx_run(runner, VALUES(x), s->keys));
}

size_t driver_count(standin_counter counter)
{
    size_t (*count)(standin_counter);
    find_driver_function(&count, "standin_count");
    return count(counter);
}

void find_driver_function(void *pointer, const char *name)
{
    const char *path = getenv("HELIOX_CUDA_DRIVER");
    void *address = dlsym(dlopen(path && *path ? path : "libcuda.so.1", RTLD_NOW), name);
    assert_non_null(address);
    memcpy(pointer, &address, sizeof address);
}

hx_device *test_gpu(void)
{
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = test_devices(devices); i-- > 0;)
        if (devices[i]->kind == HX_DEVICE_CUDA)
            return devices[i];
    return NULL;
}
