#include "base/arena.h"

#include <string.h>

/* Blocks double between these sizes, so that a small arena stays small. */
#define MIN_BLOCK_WORDS 32
#define MAX_BLOCK_WORDS 4096

typedef struct hx_arena_block {
    struct hx_arena_block *previous;
    uint64_t words[];
} block;

static bool add_block(hx_arena *arena, size_t words)
{
    size_t usual = HX_MIN(HX_MAX(2 * arena->capacity, MIN_BLOCK_WORDS), MAX_BLOCK_WORDS);
    size_t capacity = HX_MAX(words, usual);
    block *added = hx_allocate(1, sizeof *added + capacity * sizeof *added->words);
    if (!added)
        return false;
    added->previous = arena->latest;
    *arena = (hx_arena){.latest = added, .capacity = capacity};
    return true;
}

void *hx_arena_copy(hx_arena *arena, const void *items, size_t bytes)
{
    size_t words = hx_divide_up(bytes, sizeof(uint64_t));
    if ((!arena->latest || words > arena->capacity - arena->used) && !add_block(arena, words))
        return NULL;
    void *copy = arena->latest->words + arena->used;
    arena->used += words;
    return bytes > 0 ? memcpy(copy, items, bytes) : copy;
}

void hx_arena_clear(hx_arena *arena)
{
    for (block *next = arena->latest; next;) {
        block *previous = next->previous;
        hx_free(next);
        next = previous;
    }
    *arena = (hx_arena){0};
}
