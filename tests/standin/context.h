/* The one emulated card, with its one context. */
#ifndef TESTS_STANDIN_CONTEXT_H
#define TESTS_STANDIN_CONTEXT_H

#include "standin/counts.h"
#include "standin/result.h"

#include <stddef.h>

typedef struct card {
    const char *name;
    int architecture, multiprocessors;
    int shared_per_block;
    size_t memory;
} card;

const card *context_card(void);

/* Locks the context. Fails, with no lock, unless it is this thread's current one and sound. */
result context_enter(void);

/* Unlocks, and returns the result. */
result context_leave(result outcome);

/* As on a GPU, a kernel's fault is not its launch's result, but that of every later call. */
void context_break(result fault);

void context_count(standin_counter counter);
void context_add(standin_counter counter, size_t amount);

#endif
