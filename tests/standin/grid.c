#include "standin/grid.h"

#include "standin/block.h"
#include "standin/memory.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* The compiler's checks of alignment and of array bounds trap with one of the last two. */
static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
#define SIGNAL_COUNT (sizeof signals / sizeof *signals)

static struct sigaction earlier_actions[SIGNAL_COUNT];
static stack_t earlier_stack;
static sigset_t earlier_mask;

static void restore_actions(void)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaction(signals[i], &earlier_actions[i], NULL);
}

static void on_signal(int number, siginfo_t *signal, void *context)
{
    (void)context;
    if (!block_is_running()) {
        restore_actions(); /* not a kernel's: the instruction runs again, and meets their handler */
    } else if (number == SIGFPE) {
        block_abandon(LAUNCH_FAILED, "divided by zero");
    } else if (number == SIGILL || number == SIGTRAP) {
        block_abandon(LAUNCH_FAILED, "used a misaligned pointer, or an index outside an array");
    } else if (!region_open_on_fault(signal->si_addr)) {
        char what[128] = "touched ";
        region_locate(signal->si_addr, what + strlen(what), sizeof what - strlen(what));
        block_abandon(ILLEGAL_ADDRESS, what);
    }
}

/* A handler that abandons the block never returns, so it must not leave its signal blocked. */
static void catch_signals(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &earlier_stack);
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        sigaction(signals[i], &action, &earlier_actions[i]);
        sigaddset(&caught, signals[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &caught, &earlier_mask);
}

static void release_signals(void)
{
    pthread_sigmask(SIG_SETMASK, &earlier_mask, NULL);
    restore_actions();
    sigaltstack(&earlier_stack, NULL);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* A random start and a random step that is coprime to the count visit each block once. */
static result run_blocks(standin_module *module, void *shared, size_t shared_bytes,
                         const void *parameter)
{
    standin_index size = module->grid_size;
    uint64_t count = (uint64_t)size.x * size.y * size.z;
    uint64_t step = draw_below(count);
    while (common_divisor(count, step) != 1)
        step++;
    uint64_t at = draw_below(count);
    result outcome = SUCCESS;
    for (uint64_t i = 0; i < count && outcome == SUCCESS; i++, at = (at + step) % count) {
        module->block = (standin_index){(unsigned)(at % size.x), (unsigned)(at / size.x % size.y),
                                        (unsigned)(at / size.x / size.y)};
        memset(shared, STANDIN_POISON, shared_bytes);
        module->begin_block(shared);
        outcome = block_run(module, parameter);
    }
    return outcome;
}

result grid_run(standin_module *module, size_t shared_bytes, const void *parameter)
{
    static _Alignas(64) char copy[STANDIN_MAX_PARAMETER_BYTES];
    memcpy(copy, parameter, module->parameter_bytes);
    void *shared = region_create(shared_bytes, 16);
    if (!shared || !region_open(shared, shared_bytes))
        return refuse(LAUNCH_FAILED, "the host has no room for shared memory");
    catch_signals();
    result outcome = run_blocks(module, shared, shared_bytes, copy);
    release_signals();
    if (outcome == SUCCESS)
        outcome = regions_close();
    region_destroy(shared);
    return outcome;
}
