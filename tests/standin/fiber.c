#include "standin/fiber.h"

#ifdef __x86_64__

#include <string.h>

/* Keeps the registers that the System V convention has a callee keep. It leaves by a jump, since
 * the processor would predict a return wrongly every time. */
__asm__(".pushsection .text\n"
        ".globl fiber_switch\n"
        ".hidden fiber_switch\n"
        ".type fiber_switch, @function\n"
        "fiber_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov (%rsi), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    pop %rax\n"
        "    jmp *%rax\n"
        ".popsection");

void fiber_prepare(fiber *fresh, void *stack, size_t bytes, void (*entry)(void))
{
    const struct {
        void *registers[6];
        void (*resume)(void);
        void *caller;
    } frame = {.resume = entry};
    fresh->stack_pointer = memcpy((char *)stack + bytes - sizeof frame, &frame, sizeof frame);
}

#else

void fiber_prepare(fiber *fresh, void *stack, size_t bytes, void (*entry)(void))
{
    getcontext(fresh);
    fresh->uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    fresh->uc_link = NULL;
    makecontext(fresh, entry, 0);
}

void fiber_switch(fiber *from, const fiber *to)
{
    swapcontext(from, to);
}

#endif
