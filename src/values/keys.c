#include "values/keys.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

struct hx_keys {
    hx_object object;
    size_t count;
    hx_value **items; /* by kind and step */
};

static void destroy_keys(void *object)
{
    hx_keys *keys = object;
    for (size_t i = 0; i < keys->count; i++)
        hx_release(keys->items[i]);
    hx_free(keys->items);
}

const hx_class hx_keys_class = {.name = "hx_keys", .destroy = destroy_keys};

static hx_keys *with_room_for(size_t count)
{
    HX_AUTO hx_keys *keys = hx_object_create(&hx_keys_class, sizeof *keys);
    if (!keys)
        return NULL;
    keys->items = hx_allocate(count, sizeof(hx_value *));
    return keys->items ? hx_take(&keys) : NULL;
}

hx_keys *hx_keys_empty(void)
{
    return with_room_for(0);
}

static hx_key_name name_at(const void *item)
{
    const hx_state *state = &(*(const hx_value *const *)item)->state;
    return (hx_key_name){state->kind, state->step};
}

static int name_against_key(const void *wanted, const void *item)
{
    const hx_key_name *a = wanted;
    hx_key_name b = name_at(item);
    return a->kind != b.kind ? (int)a->kind - (int)b.kind : a->step - b.step;
}

static int by_name(const void *a, const void *b)
{
    hx_key_name name = name_at(a);
    return name_against_key(&name, b);
}

static hx_status check_member(const hx_value *key, size_t index, const hx_value *first)
{
    if (!hx_is_evaluation_key(key->state.kind))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "keys_create: key %zu is a %s; an inventory holds only relinearization, "
                       "rotation and conjugation keys",
                       index, hx_kind_name(key->state.kind));
    if (key->state.key_set != first->state.key_set)
        return hx_fail(HX_ERROR_STATE,
                       "keys_create: keys 0 and %zu belong to different key sets; make both from "
                       "one secret key",
                       index);
    return HX_OK;
}

hx_keys *hx_keys_create(const hx_key *const *keys, size_t count)
{
    if (!hx_check_pointer("keys_create", "the list of keys", keys))
        return NULL;
    HX_AUTO hx_keys *inventory = with_room_for(count);
    if (!inventory)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!hx_check("keys_create", keys[i], &hx_key_class) ||
            check_member(&keys[i]->value, i, &keys[0]->value) != HX_OK)
            return NULL;
        inventory->items[inventory->count++] = hx_retain(keys[i]);
    }
    qsort(inventory->items, count, sizeof(hx_value *), by_name);
    for (size_t i = 1; i < count; i++) {
        const hx_state *key = &inventory->items[i]->state;
        if (by_name(&inventory->items[i], &inventory->items[i - 1]) == 0)
            return hx_fail_null(HX_ERROR_ARGUMENT,
                                "keys_create: the %s for step %d is given twice; keep one",
                                hx_kind_name(key->kind), key->step);
    }
    return hx_take(&inventory);
}

hx_keys *hx_keys_to(const hx_keys *keys, hx_device *device)
{
    if (!hx_check("keys_to", keys, &hx_keys_class) ||
        !hx_check("keys_to", device, &hx_device_class))
        return NULL;
    HX_AUTO hx_keys *moved = with_room_for(keys->count);
    for (size_t i = 0; moved && i < keys->count; i++) {
        moved->items[moved->count++] = hx_value_move(keys->items[i], device);
        if (!moved->items[i])
            return NULL;
    }
    return hx_take(&moved);
}

static hx_status report_missing(const char *call, const hx_key_name *names, size_t count,
                                const hx_value **found)
{
    HX_AUTO hx_text *missing = hx_text_create();
    for (size_t i = 0, named = 0; i < count; i++) {
        if (found[i])
            continue;
        hx_print(missing, "%s", named++ > 0 ? ", " : "");
        if (names[i].kind != HX_ROTATION_KEY)
            hx_print(missing, "the %s", hx_kind_name(names[i].kind));
        else
            hx_print(missing, "rotation %d", names[i].step);
    }
    return hx_fail(HX_ERROR_MISSING_KEY,
                   "%s: the keys lack %s; ask hx_evaluation_keys for all that the circuit uses",
                   call, hx_text_so_far(missing));
}

hx_status hx_keys_find(const char *call, const hx_keys *keys, const hx_key_name *names,
                       size_t count, hx_device *device, const hx_value **found)
{
    (void)device;
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        hx_value *const *item =
            bsearch(&names[i], keys->items, keys->count, sizeof(hx_value *), name_against_key);
        found[i] = item ? *item : NULL;
        complete &= item != NULL;
    }
    return complete ? HX_OK : report_missing(call, names, count, found);
}
