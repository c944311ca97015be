#include "base/interner.h"

#include <string.h>

uint64_t hx_hash(const void *data, size_t bytes)
{
    const unsigned char *key = data;
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = bytes;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= bytes; i += sizeof word) {
        memcpy(&word, key + i, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * golden_ratio;
    }
    for (; i < bytes; i++)
        hash = (hash ^ key[i] ^ hash >> 32) * golden_ratio;
    return hash ^ hash >> 32;
}

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *probe(const hx_interner *interner, const hx_interned *wanted)
{
    for (size_t at = wanted->hash;; at++) {
        uint32_t *slot = &interner->slots[at & (interner->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const hx_interned *entry = &interner->entries.items[*slot - 1];
        if (entry->hash == wanted->hash && entry->bytes == wanted->bytes &&
            memcmp(entry->key, wanted->key, wanted->bytes) == 0)
            return slot;
    }
}

/* Keeps the table at most half full. */
static bool make_room(hx_interner *interner)
{
    if (2 * interner->entries.count < interner->slot_count)
        return true;
    size_t slot_count = HX_MAX(16, 2 * interner->slot_count);
    uint32_t *slots = hx_allocate(slot_count, sizeof *slots);
    if (!slots)
        return false;
    hx_free(interner->slots);
    interner->slots = slots;
    interner->slot_count = slot_count;
    for (uint32_t i = 0; i < interner->entries.count; i++)
        *probe(interner, &interner->entries.items[i]) = i + 1;
    return true;
}

uint32_t hx_interner_find(const hx_interner *interner, const void *key, size_t bytes)
{
    if (interner->slot_count == 0)
        return HX_NONE;
    hx_interned wanted = {hx_hash(key, bytes), bytes, (void *)key};
    return *probe(interner, &wanted) - 1;
}

uint32_t hx_intern(hx_interner *interner, const void *key, size_t bytes)
{
    if (!make_room(interner))
        return HX_NONE;
    hx_interned entry = {hx_hash(key, bytes), bytes, (void *)key};
    uint32_t *slot = probe(interner, &entry);
    if (*slot == 0) {
        entry.key = hx_duplicate(key, bytes, 1);
        if (!entry.key || !hx_append(&interner->entries, entry)) {
            hx_free(entry.key);
            return HX_NONE;
        }
        *slot = (uint32_t)interner->entries.count;
    }
    return *slot - 1;
}

const char *hx_intern_text(hx_interner *interner, const char *text, size_t length)
{
    HX_LOCAL char *ended = hx_allocate(length + 1, 1);
    if (!ended)
        return NULL;
    memcpy(ended, text, length);
    uint32_t number = hx_intern(interner, ended, length + 1);
    return number == HX_NONE ? NULL : hx_interned_key(interner, number);
}

void hx_interner_clear(hx_interner *interner)
{
    for (size_t i = 0; i < interner->entries.count; i++)
        hx_free(interner->entries.items[i].key);
    hx_free(interner->entries.items);
    hx_free(interner->slots);
    *interner = (hx_interner){0};
}
