/* A server's life: warm runs, many clients, many threads. The linker sends the library's
 * allocations here. */
#include "runtime/service.h"

#include <pthread.h>
#include <stdatomic.h>

#define THREADS 8
#define CLIENTS 100

/* The list; and the value, its tensor and its buffer. */
#define ALLOCATIONS_OF_ONE_RESULT 4

static atomic_size_t allocations;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes), *__wrap_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    allocations++;
    return __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    allocations++;
    return __real_realloc(memory, bytes);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    allocations++;
    return __real_posix_memalign(memory, alignment, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Each buffer that is taken from a pool is an allocation on the host too, so the count has those.
 */
static void check_warm_runs(const service *s)
{
    HX_AUTO hx_runner *runner = service_runner(s, NULL);
    REQUEST a = request_of(s);
    REQUEST b = request_of(s);
    hx_release(run_on(s, runner, a.x));
    size_t bytes = hx_device_bytes(s->device), before = allocations;
    HX_AUTO hx_values *results = hx_run(runner, VALUES(b.x), s->keys);
    assert_int_equal(allocations - before, ALLOCATIONS_OF_ONE_RESULT);
    assert_int_equal(hx_device_bytes(s->device), bytes);
    assert_words(hx_values_at(results, 0), b.expected);

    for (int round = 0; round < 2; round++) {
        before = allocations;
        assert_ok(hx_runner_upload(runner, 0, round ? b.on_host : a.on_host));
        assert_ok(hx_runner_replay(runner, s->keys));
    }
    assert_int_equal(allocations, before);
    assert_words(hx_runner_output(runner, 0), b.expected);
}

static void a_warm_run_allocates_only_its_results(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t i = 0, count = test_devices(devices); i < count; i++) {
        service s = service_open(devices[i]);
        check_warm_runs(&s);
        service_close(&s);
    }
}

static void a_warm_callable_adds_only_its_signature(void **state)
{
    (void)state;
    service s = service_open(hx_device_get("cpu"));
    HX_AUTO hx_callable *f =
        hx_callable_create(s.p.engine, two_branches, NULL, HX_CALLABLE_OPTIONS());
    REQUEST r = request_of(&s);
    hx_release(hx_callable_run(f, VALUES(r.x), s.keys));
    size_t before = allocations;
    HX_AUTO hx_values *results = hx_callable_run(f, VALUES(r.x), s.keys);
    assert_int_equal(allocations - before, ALLOCATIONS_OF_ONE_RESULT + 1);
    assert_words(hx_values_at(results, 0), r.expected);
    service_close(&s);
}

typedef struct client {
    hx_keys *keys;
    hx_value *x;
    uint64_t digest; /* of the serial Eager result, on the host */
} client;

typedef struct server {
    const service *s;
    hx_callable *callable; /* or else each thread has a runner */
    const client *clients;
    atomic_size_t next, right;
} server;

typedef struct worker {
    server *server;
    hx_runner *runner;
    pthread_t thread;
} worker;

static void *serve(void *context)
{
    const worker *w = context;
    server *all = w->server;
    for (size_t i; (i = all->next++) < CLIENTS;) {
        const client *c = &all->clients[i];
        HX_AUTO hx_value *found =
            first_of(all->callable ? hx_callable_run(all->callable, VALUES(c->x), c->keys)
                                   : hx_run(w->runner, VALUES(c->x), c->keys));
        all->right += found && value_digest(found) == c->digest;
    }
    return NULL;
}

static void serve_all(server *all, worker *workers)
{
    all->next = all->right = 0;
    for (size_t t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&workers[t].thread, NULL, serve, &workers[t]), 0);
    for (size_t t = 0; t < THREADS; t++)
        assert_int_equal(pthread_join(workers[t].thread, NULL), 0);
    assert_int_equal(all->right, CLIENTS);
}

static client client_of(const service *s)
{
    party p = party_create(s->p.params);
    HX_AUTO hx_value *x = random_ciphertext(&p, p.last_depth, SINGLE);
    HX_AUTO hx_value *expected = first_of(two_branches(s->p.engine, p.keys, VALUES(x), NULL));
    assert_made(expected);
    client c = {hx_keys_to(p.keys, s->device), hx_value_to(x, s->device), value_digest(expected)};
    party_free(&p);
    return c;
}

static void check_serving(const service *s)
{
    client clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        clients[i] = client_of(s);
    server all = {.s = s, .clients = clients};
    worker workers[THREADS];
    for (size_t t = 0; t < THREADS; t++)
        workers[t] = (worker){.server = &all, .runner = service_runner(s, NULL)};
    assert_ok(hx_device_trim(s->device));
    HX_AUTO hx_tensor *words = hx_value_words(clients[0].x);
    size_t most = hx_device_bytes(s->device) + THREADS * hx_tensor_bytes(words);
    serve_all(&all, workers);
    assert_true(hx_device_peak_bytes(s->device) <= most); /* a result for each thread */
    for (size_t t = 0; t < THREADS; t++) {
        assert_int_equal(hx_runner_recordings(workers[t].runner), 1);
        hx_release(workers[t].runner);
    }

    if (s->device->kind == HX_DEVICE_CPU || !cuda_is_standin()) {
        all.callable = hx_callable_create(s->p.engine, two_branches, NULL, HX_CALLABLE_OPTIONS());
        serve_all(&all, workers);
        assert_int_equal(hx_callable_specializations(all.callable), 1);
        hx_release(all.callable);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        hx_release(clients[i].keys);
        hx_release(clients[i].x);
    }
}

static void eight_threads_serve_a_hundred_key_sets_in_flat_memory(void **state)
{
    (void)state;
    hx_device *devices[] = {hx_device_get("cpu"), test_gpu()};
    for (size_t i = 0; i < HX_COUNT(devices) && devices[i]; i++) {
        service s = service_open(devices[i]);
        check_serving(&s);
        service_close(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warm_run_allocates_only_its_results),
        cmocka_unit_test(a_warm_callable_adds_only_its_signature),
        cmocka_unit_test(eight_threads_serve_a_hundred_key_sets_in_flat_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
