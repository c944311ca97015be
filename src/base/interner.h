/* Numbers distinct byte strings 0, 1, 2, ... in order of first appearance. All zero is empty.
 * A struct used as a key must have no padding, or have been zeroed with memset. */
#ifndef HX_BASE_INTERNER_H
#define HX_BASE_INTERNER_H

#include "base/memory.h"

#define HX_NONE UINT32_MAX /* the index of nothing */

typedef struct hx_interned {
    uint64_t hash;
    size_t bytes;
    void *key;
} hx_interned;

typedef struct hx_interner {
    HX_ARRAY(hx_interned) entries;
    uint32_t *slots; /* open addressing; an entry's number plus one, or 0 */
    size_t slot_count;
} hx_interner;

uint32_t hx_interner_find(const hx_interner *interner, const void *key, size_t bytes);

/* The key's number, new or old; HX_NONE when memory ran out. */
HX_CHECKED uint32_t hx_intern(hx_interner *interner, const void *key, size_t bytes);

/* The interner's own copy of a key, which never moves. */
static inline const void *hx_interned_key(const hx_interner *interner, uint32_t number)
{
    return interner->entries.items[number].key;
}

/* The interner's copy of `length` characters, with a NUL after them; equal texts have one address.
 */
HX_CHECKED const char *hx_intern_text(hx_interner *interner, const char *text, size_t length);

void hx_interner_clear(hx_interner *interner);

/* Quick, and no defence against someone who seeks a collision. */
uint64_t hx_hash(const void *data, size_t bytes);

#endif
