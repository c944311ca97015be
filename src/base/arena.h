/* Many small copies that never move, and are freed together. All zero is empty. */
#ifndef HX_BASE_ARENA_H
#define HX_BASE_ARENA_H

#include "base/memory.h"

typedef struct hx_arena {
    struct hx_arena_block *latest;
    size_t used, capacity; /* of that block, in 64-bit words */
} hx_arena;

/* Aligned to 8 bytes, and NULL only on failure. `items` is not read when `bytes` is 0. */
HX_CHECKED void *hx_arena_copy(hx_arena *arena, const void *items, size_t bytes);

void hx_arena_clear(hx_arena *arena);

#endif
