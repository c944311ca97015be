/* Switching between stacks. swapcontext makes a system call each time, so x86-64 has its own. */
#ifndef TESTS_STANDIN_FIBER_H
#define TESTS_STANDIN_FIBER_H

#include <stddef.h>

#ifdef __x86_64__
typedef struct fiber {
    void *stack_pointer;
} fiber;
#else
#include <ucontext.h>
typedef ucontext_t fiber;
#endif

/* `entry` must not return. The stack's end is aligned to 16 bytes. */
void fiber_prepare(fiber *fresh, void *stack, size_t bytes, void (*entry)(void));

void fiber_switch(fiber *from, const fiber *to);

#endif
