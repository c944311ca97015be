#include "base/tally.h"

#include <string.h>

bool hx_tally_add(hx_tally *tally, const char *text, size_t amount)
{
    uint32_t number = hx_intern(&tally->texts, text, strlen(text) + 1);
    if (number == HX_NONE)
        return false;
    while (tally->counts.count <= number)
        if (!hx_append(&tally->counts, 0))
            return false;
    tally->counts.items[number] += amount;
    return true;
}

hx_text *hx_tally_print(const hx_tally *tally)
{
    hx_text *text = hx_text_create();
    for (uint32_t i = 0; i < tally->counts.count; i++)
        hx_print(text, "%zu x %s\n", tally->counts.items[i],
                 (const char *)hx_interned_key(&tally->texts, i));
    return hx_text_finish(text);
}

void hx_tally_clear(hx_tally *tally)
{
    hx_interner_clear(&tally->texts);
    hx_free(tally->counts.items);
}
