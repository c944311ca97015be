#include "support/check.h"

#include "base/memory.h"
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_TASKS 300
#define WATCHDOG_SECONDS 120

typedef struct tally {
    unsigned workers;
    atomic_bool in_use[HX_MAX_THREADS];
    atomic_bool broken;
    unsigned runs[MAX_TASKS];
} tally;

static void count_run(void *context, size_t index, unsigned worker)
{
    tally *seen = context;
    if (worker >= seen->workers || atomic_exchange(&seen->in_use[worker], true)) {
        seen->broken = true;
        return;
    }
    seen->runs[index]++;
    if (index % 64 == 0)
        sched_yield();
    seen->in_use[worker] = false;
}

static bool runs_each_once(size_t count, unsigned workers)
{
    tally seen = {.workers = workers};
    hx_parallel_for(count, workers, count_run, &seen);
    for (size_t i = 0; i < MAX_TASKS; i++)
        if (seen.runs[i] != (i < count))
            return false;
    return !seen.broken;
}

typedef struct meeting {
    pthread_barrier_t barrier;
    atomic_uint deaf;
} meeting;

static void attend(void *context, size_t index, unsigned worker)
{
    (void)index;
    meeting *all = context;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    all->deaf += worker != 0 && sigismember(&blocked, SIGINT) == 1;
    pthread_barrier_wait(&all->barrier);
}

/* Returns only if this many tasks run at once. Gives the number that had signals blocked. */
static unsigned meet(unsigned workers)
{
    meeting all = {.deaf = 0};
    pthread_barrier_init(&all.barrier, NULL, workers);
    hx_parallel_for(workers, workers, attend, &all);
    pthread_barrier_destroy(&all.barrier);
    return all.deaf;
}

static void every_index_runs_once(void **state)
{
    (void)state;
    assert_true(runs_each_once(0, 4));
    assert_true(runs_each_once(1, 4));
    for (int round = 0; round < 200; round++)
        assert_true(runs_each_once(random_below(MAX_TASKS), 1 + (unsigned)random_below(6)));
}

static void workers_wake_and_block_signals(void **state)
{
    (void)state;
    assert_int_equal(meet(4), 3);
    usleep(20000);
    assert_int_equal(meet(8), 7);

    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
}

static void run_inner_loop(void *context, size_t index, unsigned worker)
{
    (void)worker;
    *(atomic_uint *)context += runs_each_once(index, 3);
}

static void *run_nested_loops(void *successes)
{
    for (int round = 0; round < 10; round++)
        hx_parallel_for(20, 3, run_inner_loop, successes);
    return NULL;
}

static void callers_may_nest_and_overlap(void **state)
{
    (void)state;
    atomic_uint successes = 0;
    pthread_t callers[4];
    for (size_t i = 0; i < HX_COUNT(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, run_nested_loops, &successes), 0);
    for (size_t i = 0; i < HX_COUNT(callers); i++)
        pthread_join(callers[i], NULL);
    assert_int_equal(successes, 4 * 10 * 20);
}

static void a_forked_child_gets_new_workers(void **state)
{
    (void)state;
    /* qemu-user 7.2 fails an assertion of its own when such a child starts a thread. */
    if (getenv("HELIOX_TEST_EMULATED"))
        skip();
    assert_int_equal(meet(3), 2);
    pid_t child = fork();
    if (child == 0) {
        alarm(WATCHDOG_SECONDS);
        _exit(meet(3) == 2 && runs_each_once(MAX_TASKS, 3) ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static unsigned default_with(const char *text)
{
    setenv("HELIOX_THREADS", text, 1);
    assert_ok(hx_set_threads(0));
    return hx_threads();
}

static void the_count_has_a_default_and_a_limit(void **state)
{
    (void)state;
    assert_ok(hx_set_threads(5));
    assert_refused(hx_set_threads(HX_MAX_THREADS + 1) != HX_OK, HX_ERROR_ARGUMENT, "257");
    assert_int_equal(hx_threads(), 5);
    assert_int_equal(default_with("7"), 7);
    assert_int_equal(default_with("100000"), HX_MAX_THREADS);

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    const char *ignored[] = {"", "0", "-3", "7x", "many"};
    for (size_t i = 0; i < HX_COUNT(ignored); i++)
        assert_int_equal(default_with(ignored[i]), 1);
}

int main(void)
{
    alarm(WATCHDOG_SECONDS); /* a lost wake-up shows as a hang */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_index_runs_once),
        cmocka_unit_test(workers_wake_and_block_signals),
        cmocka_unit_test(callers_may_nest_and_overlap),
        cmocka_unit_test(a_forked_child_gets_new_workers),
        cmocka_unit_test(the_count_has_a_default_and_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
