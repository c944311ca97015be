/* Composing rotations: shortest paths among the steps mod N/2, along the keys' steps. */
#include "values/inventory.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

static const hx_params *params_of(const hx_keys *keys)
{
    return keys->items[0].key->params;
}

static size_t residue(const hx_keys *keys, int step)
{
    return (size_t)step & (params_of(keys)->n / 2 - 1);
}

/* For each residue, a step on a shortest way to it, or 0 if there is none. The search is breadth
 * first, with the keys in their order, so equal inventories give equal ways. */
static int *search(const hx_keys *keys, unsigned depth)
{
    size_t slots = params_of(keys)->n / 2;
    HX_LOCAL int *queue = hx_allocate(slots, sizeof *queue);
    int *hops = queue ? hx_allocate(slots, sizeof *hops) : NULL;
    for (size_t head = 0, tail = 1; hops && head < tail && tail < slots; head++)
        for (size_t i = 0; i < keys->count; i++) {
            const hx_state *key = &keys->items[i].key->state;
            size_t reached = residue(keys, queue[head] + key->step);
            if (key->kind != HX_ROTATION_KEY || key->depth > depth || reached == 0 ||
                hops[reached] != 0)
                continue;
            hops[reached] = key->step;
            queue[tail++] = (int)reached;
        }
    return hops;
}

/* Threads that race make equal tables, and the first one stays. An operand that is deeper than any
 * depth has other parameters, for which its operation will refuse it. */
static const int *routes_at(const hx_keys *keys, unsigned depth)
{
    depth = HX_MIN(depth, params_of(keys)->depth);
    int *known = keys->routes[depth];
    if (known)
        return known;
    int *made = search(keys, depth);
    if (!made || atomic_compare_exchange_strong(&keys->routes[depth], &known, made))
        return made;
    hx_free(made);
    return known;
}

static hx_status report_unreachable(const char *call, unsigned depth, const int *steps,
                                    size_t count, const int *hops)
{
    HX_AUTO hx_text *listed = hx_text_create();
    for (size_t i = 0, named = 0; i < count; i++)
        if (steps[i] != 0 && hops[i] == 0)
            hx_print(listed, "%srotation %d", named++ > 0 ? ", " : "", steps[i]);
    return hx_fail(HX_ERROR_MISSING_KEY,
                   "%s: the keys that serve depth %u cannot compose %s; add a key for an odd step "
                   "at that depth",
                   call, depth, hx_text_so_far(listed));
}

hx_status hx_keys_first_hops(const char *call, const hx_keys *keys, unsigned depth,
                             const int *steps, size_t count, int *hops)
{
    if (!keys->routes) {
        memcpy(hops, steps, count * sizeof *steps);
        return HX_OK;
    }
    const int *routes = routes_at(keys, depth);
    if (!routes)
        return hx_failure();
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        hops[i] = routes[residue(keys, steps[i])];
        complete &= steps[i] == 0 || hops[i] != 0;
    }
    return complete ? HX_OK : report_unreachable(call, depth, steps, count, hops);
}
