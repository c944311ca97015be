/* Threads, forks and memory over a long life. */
#include "base/lock.h"
#include "support/party.h"
#include "support/race.h"
#include "support/reach.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void race(const party *p, const hx_value *x, const hx_value *expected, hx_device *device)
{
    HX_AUTO hx_engine *fresh = hx_engine_create(p->params);
    HX_AUTO hx_value *placed = hx_value_to(x, device);
    HX_AUTO hx_keys *keys = hx_keys_to(p->keys, device);
    race_to_rotate(fresh, placed, LEFT_STEP, keys, expected);
}

/* On a GPU, the first round is also this process's very first operation there. */
static void threads_make_their_first_rotation_together(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *expected = hx_rotate(p.engine, x, LEFT_STEP, p.keys);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t round = 0; round < 10; round++)
        for (size_t i = 0; i < count; i++)
            race(&p, x, expected, devices[i]);
    party_free(&p);
}

/* The first words of one encryption with each key. It must not assert, since a child runs it. */
static bool encrypt_both_ways(const party *p, const hx_value *plaintext, uint32_t (*first_words)[8])
{
    const hx_key *keys[] = {p->secret, p->public_key};
    for (size_t i = 0; i < HX_COUNT(keys); i++) {
        HX_AUTO hx_value *x = hx_encrypt(p->engine, plaintext, keys[i]);
        HX_AUTO hx_tensor *words = hx_value_words(x);
        HX_LOCAL uint32_t *all = hx_allocate(1, hx_tensor_bytes(words));
        if (hx_tensor_read(words, all, hx_tensor_bytes(words)) != HX_OK)
            return false;
        memcpy(first_words[i], all, sizeof first_words[i]);
    }
    return true;
}

static void a_forked_child_draws_its_own_randomness(void **state)
{
    (void)state;
    assert_ok(hx_set_threads(3));
    party p = party_of_preset("n13-s40-d2");
    HX_AUTO hx_value *plaintext = random_plaintext(&p, 0, SINGLE);
    uint32_t parent[2][8], child[2][8];
    assert_true(encrypt_both_ways(&p, plaintext, parent));

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t id = fork();
    assert_true(id >= 0);
    if (id == 0) {
        alarm(60); /* turns a hang into a failure */
        _exit(!encrypt_both_ways(&p, plaintext, child) ||
              write(ends[1], child, sizeof child) != sizeof child);
    }
    close(ends[1]);
    assert_true(encrypt_both_ways(&p, plaintext, parent));
    int status;
    assert_int_equal(waitpid(id, &status, 0), id);
    assert_int_equal(status, 0);
    assert_int_equal(read(ends[0], child, sizeof child), sizeof child);
    close(ends[0]);
    assert_memory_not_equal(parent[0], child[0], sizeof child[0]);
    assert_memory_not_equal(parent[1], child[1], sizeof child[1]);
    assert_ok(hx_set_threads(0));
    party_free(&p);
}

/* Another thread, which stays deep in a call until the parent has forked. */
static struct {
    pthread_barrier_t barrier;
    bool has_arrived;
} holder;

static void stay_through_the_fork(void)
{
    if (holder.has_arrived)
        return;
    holder.has_arrived = true;
    pthread_barrier_wait(&holder.barrier);
    pthread_barrier_wait(&holder.barrier);
}

/* `work` gives NULL on failure. The child runs it too, and must not wait for the thread. */
static void fork_during(void *(*work)(void *), void *argument)
{
    holder.has_arrived = false;
    assert_int_equal(pthread_barrier_init(&holder.barrier, NULL, 2), 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, work, argument), 0);
    pthread_barrier_wait(&holder.barrier);
    pid_t id = fork();
    if (id == 0) {
        alarm(60);
        _exit(!work(argument));
    }
    pthread_barrier_wait(&holder.barrier);
    void *result;
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
    int status;
    assert_int_equal(waitpid(id, &status, 0), id);
    assert_int_equal(status, 0);
    pthread_barrier_destroy(&holder.barrier);
}

/* Only the child's first turn finds the first lock abandoned, and none the second. */
static void *hold_first_lock(void *argument)
{
    hx_lock *locks = argument;
    bool is_child = holder.has_arrived;
    bool as_expected = hx_lock_take(&locks[0]) == is_child;
    stay_through_the_fork();
    hx_lock_leave(&locks[0]);
    for (size_t i = 0; i < 2; i++) {
        as_expected &= !hx_lock_take(&locks[i]);
        hx_lock_leave(&locks[i]);
    }
    return as_expected ? locks : NULL;
}

static void a_child_learns_which_locks_were_held(void **state)
{
    (void)state;
    hx_lock locks[2];
    hx_lock_init(&locks[0]);
    hx_lock_init(&locks[1]);
    fork_during(hold_first_lock, locks);
    hx_lock_destroy(&locks[0]);
    hx_lock_destroy(&locks[1]);
}

static hx_values *negate_slowly(hx_engine *engine, const hx_keys *keys,
                                const hx_value *const *arguments, size_t count, void *context)
{
    (void)keys, (void)context;
    stay_through_the_fork();
    HX_AUTO const hx_value *y = hx_negate(engine, arguments[count - 1]);
    return hx_values_of(&y, 1);
}

typedef struct shared_call {
    hx_callable *callable;
    const hx_value *x, *expected;
    const hx_keys *keys;
} shared_call;

static void *run_shared_call(void *argument)
{
    shared_call *call = argument;
    HX_AUTO hx_values *results = hx_callable_run(call->callable, &call->x, 1, call->keys);
    return results && same_value(hx_values_at(results, 0), call->expected) ? call : NULL;
}

static void a_child_uses_a_callable_that_was_capturing(void **state)
{
    (void)state;
    party p = party_of_config(&nested_32);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *expected = hx_negate(p.engine, x);
    HX_AUTO hx_callable *callable =
        hx_callable_create(p.engine, negate_slowly, NULL, HX_CALLABLE_OPTIONS());
    fork_during(run_shared_call, &(shared_call){callable, x, expected, p.keys});
    party_free(&p);
}

/* All that malloc has given out, which includes the host's pool. Under AddressSanitizer it is 0,
 * and the leak checker does this job. */
static size_t heap_bytes(void)
{
    /* glibc counts a thread's cache of small blocks as in use, so it is filled before each look. */
    for (size_t bytes = 16; bytes <= 1040; bytes += 16) {
        void *blocks[16];
        for (size_t i = 0; i < HX_COUNT(blocks); i++)
            blocks[i] = hx_allocate(1, bytes);
        for (size_t i = 0; i < HX_COUNT(blocks); i++)
            hx_free(blocks[i]);
    }
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

/* Room for the caches of other threads. */
#define HEAP_SLACK ((size_t)32 << 10)

static void multiplications_take_flat_memory(void **state)
{
    party p = party_of_config(*state);
    hx_device *cpu = hx_device_get("cpu");
    HX_AUTO hx_value *x = random_ciphertext(&p, p.last_depth - 1, SINGLE);
    size_t heap = 0, pool = 0;
    for (size_t i = 0; i < 10000; i++) {
        if (i == 10) {
            heap = heap_bytes();
            pool = hx_device_bytes(cpu);
        }
        HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(p.engine, x, x, p.keys);
        assert_made(square);
    }
    assert_int_equal(hx_device_bytes(cpu), pool);
    assert_true(heap_bytes() <= heap + HEAP_SLACK);
    party_free(&p);
}

/* Each product here has a scale that none before it had. */
static void new_scales_take_flat_memory(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_tensor *message = random_message(&p, SINGLE);
    HX_AUTO hx_value *x = random_ciphertext(&p, p.last_depth - 1, SINGLE);
    size_t heap = 0;
    for (size_t i = 0; i < 1000; i++) {
        if (i == 10)
            heap = heap_bytes();
        HX_AUTO hx_value *factor =
            hx_encode(p.engine, message,
                      HX_ENCODE_OPTIONS(.depth = p.last_depth - 1, .scale = 0x1p39 + (double)i));
        HX_AUTO hx_value *product = hx_multiply_plain(p.engine, x, factor);
        HX_AUTO hx_value *lower = hx_rescale(p.engine, product);
        assert_made(lower);
    }
    assert_true(heap_bytes() <= heap + HEAP_SLACK);
    party_free(&p);
}

static void use_an_engine(const hx_config *config, hx_device *device)
{
    party p = party_of_config(config);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_keys *keys = hx_keys_to(p.keys, device);
    advance(&x, hx_value_to(x, device));
    advance(&x, hx_rotate(p.engine, x, LEFT_STEP, keys));
    party_free(&p);
}

static void engines_give_their_memory_back(void **state)
{
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices), heap = 0;
    for (size_t round = 0; round < 102; round++) {
        hx_device *device = devices[round % count];
        use_an_engine(*state, device);
        assert_ok(hx_device_trim(device));
        assert_ok(hx_device_trim(hx_host()));
        assert_int_equal(hx_device_bytes(device), 0);
        assert_int_equal(hx_device_bytes(hx_host()), 0);
        if (round == 2 * count)
            heap = heap_bytes();
    }
    assert_true(heap_bytes() <= heap + HEAP_SLACK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forked_child_draws_its_own_randomness),
        cmocka_unit_test(a_child_learns_which_locks_were_held),
        cmocka_unit_test(a_child_uses_a_callable_that_was_capturing),
        on_chain(threads_make_their_first_rotation_together, exchanging_32),
        on_chain(multiplications_take_flat_memory, exchanging_32),
        on_chain(new_scales_take_flat_memory, exchanging_32),
        on_chain(engines_give_their_memory_back, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
