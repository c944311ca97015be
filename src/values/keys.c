#include "values/inventory.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

static void destroy_keys(void *object)
{
    hx_keys *keys = object;
    for (size_t i = 0; i < keys->count; i++) {
        hx_per_device_clear(&keys->items[i].replicas);
        hx_release(keys->items[i].key);
    }
    for (size_t depth = 0; depth < keys->route_count; depth++)
        hx_free(keys->routes[depth]);
    hx_free(keys->routes);
}

const hx_class hx_keys_class = {.name = "hx_keys", .destroy = destroy_keys};

static const hx_inventory_options no_options;

static hx_key_name name_of(const hx_value *key)
{
    return (hx_key_name){key->state.kind, key->state.step};
}

static int compare_names(hx_key_name a, hx_key_name b)
{
    return a.kind != b.kind ? (int)a.kind - (int)b.kind : a.step - b.step;
}

static int by_name(const void *a, const void *b)
{
    return compare_names(name_of(*(const hx_value *const *)a),
                         name_of(*(const hx_value *const *)b));
}

static int name_against_held(const void *name, const void *held)
{
    return compare_names(*(const hx_key_name *)name, name_of(((const hx_held_key *)held)->key));
}

hx_held_key *hx_keys_lookup(const hx_keys *keys, hx_key_name name)
{
    return bsearch(&name, keys->items, keys->count, sizeof *keys->items, name_against_held);
}

/* Sorts the members, which belong together, and takes a reference to each. */
static hx_keys *assemble(const hx_value **members, size_t count, hx_inventory_options options)
{
    HX_AUTO hx_keys *keys =
        hx_object_create(&hx_keys_class, sizeof *keys + count * sizeof *keys->items);
    if (!keys)
        return NULL;
    keys->options = options;
    if (count == 0)
        return hx_take(&keys);
    qsort(members, count, sizeof(hx_value *), by_name);
    for (; keys->count < count; keys->count++) {
        keys->items[keys->count].key = hx_retain(members[keys->count]);
        hx_per_device_init(&keys->items[keys->count].replicas);
    }
    if (options.compose) {
        size_t depths = members[0]->params->depth + 1;
        keys->routes = hx_allocate(depths, sizeof *keys->routes);
        if (!keys->routes)
            return NULL;
        keys->route_count = depths;
    }
    return hx_take(&keys);
}

hx_keys *hx_keys_empty(void)
{
    return assemble(NULL, 0, no_options);
}

static hx_status check_together(const char *call, const char *what, const hx_value *first,
                                const hx_value *key, size_t index)
{
    if (key->state.key_set != first->state.key_set || key->state.params != first->state.params)
        return hx_fail(
            HX_ERROR_STATE,
            "%s: %s 0 and %zu belong to different key sets; make both from one secret key", call,
            what, index);
    if (key->tensor->device != first->tensor->device)
        return hx_fail(HX_ERROR_STATE, "%s: %s 0 and %zu are on %s and %s; move them to one device",
                       call, what, index, first->tensor->device->name, key->tensor->device->name);
    return HX_OK;
}

static hx_status check_member(const hx_value *key, size_t index, const hx_value *first)
{
    if (!hx_is_evaluation_key(key->state.kind))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "keys_create: key %zu is a %s; an inventory holds only relinearization, "
                       "rotation, conjugation and raising keys",
                       index, hx_kind_name(key->state.kind));
    return check_together("keys_create", "keys", first, key, index);
}

hx_keys *hx_keys_create(const hx_key *const *keys, size_t count)
{
    if (!hx_check_pointer("keys_create", "the list of keys", keys))
        return NULL;
    HX_LOCAL const hx_value **members = hx_allocate(count, sizeof(hx_value *));
    if (!members)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!hx_check("keys_create", keys[i], &hx_key_class) ||
            check_member(&keys[i]->value, i, &keys[0]->value) != HX_OK)
            return NULL;
        members[i] = &keys[i]->value;
    }
    HX_AUTO hx_keys *inventory = assemble(members, count, no_options);
    for (size_t i = 1; inventory && i < count; i++)
        if (by_name(&members[i], &members[i - 1]) == 0)
            return hx_fail_null(HX_ERROR_ARGUMENT,
                                "keys_create: the %s for step %d is given twice; keep one",
                                hx_kind_name(members[i]->state.kind), members[i]->state.step);
    return hx_take(&inventory);
}

/* The same keys, moved to `device` unless that is NULL. */
static hx_keys *derive(const hx_keys *keys, hx_device *device, hx_inventory_options options)
{
    HX_AUTO hx_values *members = hx_values_create(keys->count);
    if (!members)
        return NULL;
    for (size_t i = 0; i < keys->count; i++) {
        const hx_value *key = keys->items[i].key;
        members->items[i] = device ? hx_value_move(key, device) : hx_retain(key);
        if (!members->items[i])
            return NULL;
    }
    return assemble((const hx_value **)members->items, members->count, options);
}

hx_keys *hx_keys_to(const hx_keys *keys, hx_device *device)
{
    if (!hx_check("keys_to", keys, &hx_keys_class) ||
        !hx_check("keys_to", device, &hx_device_class))
        return NULL;
    return derive(keys, device, keys->options);
}

hx_keys *hx_keys_with_options(const hx_keys *keys, const hx_inventory_options *options)
{
    hx_inventory_options read;
    if (!hx_check("keys_with_options", keys, &hx_keys_class) ||
        hx_read_options("keys_with_options", options, &read, sizeof read) != HX_OK)
        return NULL;
    return derive(keys, NULL, read);
}

hx_keys *hx_keys_merge(const hx_keys *a, const hx_keys *b)
{
    const char *call = "keys_merge";
    if (!hx_check(call, a, &hx_keys_class) || !hx_check(call, b, &hx_keys_class) ||
        (a->count > 0 && b->count > 0 &&
         check_together(call, "inventories", a->items[0].key, b->items[0].key, 1) != HX_OK))
        return NULL;
    HX_LOCAL const hx_value **members = hx_allocate(a->count + b->count, sizeof(hx_value *));
    if (!members)
        return NULL;
    size_t count = 0;
    for (; count < a->count; count++)
        members[count] = a->items[count].key;
    for (size_t i = 0; i < b->count; i++) {
        const hx_value *key = b->items[i].key;
        const hx_held_key *rival = hx_keys_lookup(a, name_of(key));
        if (!rival)
            members[count++] = key;
        else if (key->state.depth < rival->key->state.depth)
            members[rival - a->items] = key;
    }
    return assemble(members, count, a->options);
}

size_t hx_keys_count(const hx_keys *keys)
{
    return hx_check("keys_count", keys, &hx_keys_class) ? keys->count : 0;
}

const hx_key *hx_keys_at(const hx_keys *keys, size_t index)
{
    if (!hx_check("keys_at", keys, &hx_keys_class) ||
        !hx_check_index("keys_at", "key", index, keys->count))
        return NULL;
    return (const hx_key *)keys->items[index].key;
}

const hx_key *hx_keys_get(const hx_keys *keys, hx_kind kind, int step)
{
    if (!hx_check("keys_get", keys, &hx_keys_class))
        return NULL;
    if (kind != HX_ROTATION_KEY && (step != 0 || !hx_is_evaluation_key(kind)))
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "keys_get: no inventory holds kind %d with step %d; ask for a rotation "
                            "key, or a relinearization, conjugation or raising key with step 0",
                            (int)kind, step);
    hx_key_name name = {kind,
                        keys->count > 0 ? hx_normal_step(keys->items[0].key->params, step) : step};
    const hx_value *found;
    return hx_keys_find("keys_get", keys, &name, 1, NULL, &found) == HX_OK ? (const hx_key *)found
                                                                           : NULL;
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

static void *replicate(const void *key, hx_device *device)
{
    return hx_value_move(key, device);
}

hx_status hx_keys_find(const char *call, const hx_keys *keys, const hx_key_name *names,
                       size_t count, hx_device *device, const hx_value **found)
{
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        const hx_held_key *held = hx_keys_lookup(keys, names[i]);
        found[i] = held ? held->key : NULL;
        complete &= held != NULL;
    }
    if (!complete)
        return report_missing(call, names, count, found);
    for (size_t i = 0; device && keys->options.replicate && i < count; i++) {
        if (found[i]->tensor->device == device)
            continue;
        hx_held_key *held = hx_keys_lookup(keys, names[i]);
        found[i] = hx_per_device_get(&held->replicas, device, replicate, held->key);
        if (!found[i])
            return hx_failure();
    }
    return HX_OK;
}
