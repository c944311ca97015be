#include "standin/block.h"

#include "standin/fiber.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define WARP 32
#define NAMED_BARRIERS 16
#define STACK_BYTES ((size_t)256 << 10)
#define STACK_GUARD_BYTES ((size_t)64 << 10)

typedef struct thread {
    fiber fiber;
    char *stack; /* NULL until it first runs */
    struct thread *next_waiting;
} thread;

typedef struct barrier {
    unsigned arrived, expected;
    thread *waiting;
} barrier;

static struct {
    standin_module *module;
    const void *parameter;
    result outcome;
    fiber scheduler;
    thread threads[STANDIN_MAX_THREADS], *current;
    thread *ready[STANDIN_MAX_THREADS];
    unsigned ready_count;
    /* These two expect every thread that has not ended, and a named one the count it is given. */
    barrier whole, warps[STANDIN_MAX_THREADS / WARP];
    barrier named[NAMED_BARRIERS];
} block;

static _Thread_local bool running;

/* A thread takes the stack that was last given back, so a kernel with no barrier uses only one. */
static struct {
    char *spare[STANDIN_MAX_THREADS];
    unsigned spare_count, made;
} stacks;

/* Knuth's MMIX generator, whose high bits are the good ones. */
uint64_t draw_below(uint64_t bound)
{
    static uint64_t state;
    if (state == 0) {
        const char *seed = getenv("HELIOX_TEST_SEED");
        state = seed ? strtoull(seed, NULL, 0) : 1;
    }
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint64_t)((__uint128_t)state * bound >> 64);
}

static char *take_stack(void)
{
    if (stacks.spare_count > 0)
        return stacks.spare[--stacks.spare_count];
    size_t page = 4096;
    char *mapping = mmap(NULL, STACK_GUARD_BYTES + STACK_BYTES + page, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, STACK_GUARD_BYTES, PROT_NONE) != 0)
        return NULL;
    /* Staggered, or the tops of all stacks would compete for one set of the cache. */
    return mapping + STACK_GUARD_BYTES + (size_t)64 * stacks.made++ % page;
}

static unsigned index_of(const thread *member)
{
    return (unsigned)(member - block.threads);
}

static void yield(void)
{
    fiber_switch(&block.current->fiber, &block.scheduler);
}

bool block_is_running(void)
{
    return running;
}

void block_abandon(result code, const char *what)
{
    standin_index at = block.module->block;
    block.outcome = refuse(code, "thread %u of block (%u, %u, %u) %s", index_of(block.current),
                           at.x, at.y, at.z, what);
    yield();
}

static void release_if_full(barrier *gate)
{
    if (gate->arrived < gate->expected)
        return;
    for (; gate->waiting; gate->waiting = gate->waiting->next_waiting)
        block.ready[block.ready_count++] = gate->waiting;
    gate->arrived = 0;
}

static void wait_at(barrier *gate)
{
    block.current->next_waiting = gate->waiting;
    gate->waiting = block.current;
    gate->arrived++;
    release_if_full(gate);
    yield();
}

static void stop_expecting(barrier *gate)
{
    gate->expected--;
    release_if_full(gate);
}

static barrier *own_warp(void)
{
    return &block.warps[index_of(block.current) / WARP];
}

/* On a GPU, __syncthreads is named barrier 0. */
static void sync_block(void)
{
    if (block.named[0].arrived > 0)
        block_abandon(LAUNCH_FAILED, "called __syncthreads while named barrier 0 was in use");
    wait_at(&block.whole);
}

static void sync_warp(void)
{
    wait_at(own_warp());
}

static void sync_named(unsigned id, unsigned threads)
{
    if (id >= NAMED_BARRIERS || threads == 0 || threads % WARP != 0)
        block_abandon(LAUNCH_FAILED, "named a barrier above 15, or not for whole warps");
    if (id == 0 && block.whole.arrived > 0)
        block_abandon(LAUNCH_FAILED, "used named barrier 0 while __syncthreads was in use");
    barrier *gate = &block.named[id];
    if (gate->arrived > 0 && gate->expected != threads)
        block_abandon(LAUNCH_FAILED, "gave a named barrier another count than its other threads");
    gate->expected = threads;
    wait_at(gate);
}

static void misaligned(const void *address, unsigned long alignment)
{
    char what[96];
    (void)snprintf(what, sizeof what, "used %p, which is not aligned to %lu bytes", address,
                   alignment);
    block_abandon(MISALIGNED_ADDRESS, what);
}

static void run_thread(void)
{
    block.module->run_thread(block.parameter);
    stop_expecting(&block.whole);
    stop_expecting(own_warp());
    stacks.spare[stacks.spare_count++] = block.current->stack;
    yield();
}

static void resume_any(void)
{
    thread **drawn = &block.ready[draw_below(block.ready_count)];
    block.current = *drawn;
    *drawn = block.ready[--block.ready_count];
    if (!block.current->stack) {
        block.current->stack = take_stack();
        if (!block.current->stack) {
            block.outcome = refuse(LAUNCH_FAILED, "the host has no room for a thread's stack");
            return;
        }
        fiber_prepare(&block.current->fiber, block.current->stack, STACK_BYTES, run_thread);
    }
    block.module->thread.x = index_of(block.current);
    fiber_switch(&block.scheduler, &block.current->fiber);
}

/* A block that succeeds leaves every barrier empty and expecting nobody. */
result block_run(standin_module *module, const void *parameter)
{
    module->sync_block = sync_block;
    module->sync_warp = sync_warp;
    module->sync_named = sync_named;
    module->misaligned = misaligned;
    block.module = module;
    block.parameter = parameter;
    block.ready_count = block.whole.expected = module->block_size.x;
    for (unsigned i = 0; i < block.ready_count; i++) {
        block.threads[i].stack = NULL;
        block.ready[i] = &block.threads[i];
        block.warps[i / WARP].expected++;
    }
    running = true;
    while (block.ready_count > 0 && block.outcome == SUCCESS)
        resume_any();
    running = false;
    if (block.outcome == SUCCESS && block.whole.expected > 0)
        return refuse(
            LAUNCH_FAILED,
            "deadlock: %u threads of block (%u, %u, %u) wait at barriers that cannot fill",
            block.whole.expected, module->block.x, module->block.y, module->block.z);
    return block.outcome;
}
