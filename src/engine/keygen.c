/* The public calls that make keys. */
#include "engine/keygen.h"

#include "base/random.h"
#include "engine/engine.h"
#include "values/keys.h"

#include <stdlib.h>
#include <string.h>

hx_key *hx_secret_key(hx_engine *engine)
{
    hx_seed name;
    if (!hx_check("secret_key", engine, &hx_engine_class) ||
        hx_services_draw(hx_backend_services(engine->backend), &name) != HX_OK)
        return NULL;
    uint64_t key_set;
    memcpy(&key_set, name.bytes, sizeof key_set);
    hx_attribute identity = hx_identity(key_set | 1); /* 0 would mean unknown */
    return (hx_key *)hx_dispatch_one(engine, &hx_op_ckks_secret_key, NULL, 0, &identity);
}

static bool check_secret(const char *call, const hx_engine *engine, const hx_key *secret)
{
    return hx_check(call, engine, &hx_engine_class) && hx_check(call, secret, &hx_key_class);
}

hx_key *hx_public_key(hx_engine *engine, const hx_key *secret)
{
    if (!check_secret("public_key", engine, secret))
        return NULL;
    const hx_value *operand = &secret->value;
    return (hx_key *)hx_dispatch_one(engine, &hx_op_ckks_public_key, &operand, 1, NULL);
}

hx_key *hx_raising_key(hx_engine *engine, const hx_key *secret)
{
    if (!check_secret("raising_key", engine, secret))
        return NULL;
    const hx_value *operand = &secret->value;
    return (hx_key *)hx_dispatch_one(engine, &hx_op_ckks_raising_key, &operand, 1, NULL);
}

static hx_key *evaluation_key(const char *call, hx_engine *engine, hx_kind kind, int step,
                              const hx_key *secret, const hx_key_options *options)
{
    hx_key_options read;
    if (!check_secret(call, engine, secret) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    const hx_value *operand = &secret->value;
    hx_attribute attributes[] = {[HX_KEY_KIND] = hx_integer(kind),
                                 [HX_KEY_STEP] = hx_integer(step),
                                 [HX_KEY_DEPTH] = hx_integer(read.depth)};
    return (hx_key *)hx_dispatch_one(engine, &hx_op_ckks_evaluation_key, &operand, 1, attributes);
}

hx_key *hx_relinearization_key(hx_engine *engine, const hx_key *secret,
                               const hx_key_options *options)
{
    return evaluation_key("relinearization_key", engine, HX_RELINEARIZATION_KEY, 0, secret,
                          options);
}

hx_key *hx_rotation_key(hx_engine *engine, int step, const hx_key *secret,
                        const hx_key_options *options)
{
    if (!hx_check("rotation_key", engine, &hx_engine_class))
        return NULL;
    if (hx_normal_step(engine->params, step) == 0)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "rotation_key: a step of %d leaves %zu slots as they are, and needs no "
                            "key",
                            step, engine->params->n / 2);
    return evaluation_key("rotation_key", engine, HX_ROTATION_KEY, step, secret, options);
}

hx_key *hx_conjugation_key(hx_engine *engine, const hx_key *secret, const hx_key_options *options)
{
    return evaluation_key("conjugation_key", engine, HX_CONJUGATION_KEY, 0, secret, options);
}

hx_key *hx_switching_key(hx_engine *engine, const hx_key *from, const hx_key *to,
                         const hx_key_options *options)
{
    const char *call = "switching_key";
    hx_key_options read;
    if (!check_secret(call, engine, from) || !check_secret(call, engine, to) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    hx_attribute depth = hx_integer(read.depth);
    return (hx_key *)hx_dispatch_one(engine, &hx_op_ckks_switching_key,
                                     (const hx_value *[]){&from->value, &to->value}, 2, &depth);
}

hx_keys *hx_evaluation_keys(hx_engine *engine, const int *steps, size_t count, const hx_key *secret,
                            const hx_key_options *options)
{
    const char *call = "evaluation_keys";
    if (!hx_check(call, engine, &hx_engine_class) ||
        (count > 0 && !hx_check_pointer(call, "the list of steps", steps)))
        return NULL;
    HX_CLEANUP(hx_interner_clear) hx_interner distinct = {0};
    for (size_t i = 0; i <= count; i++) {
        int step = i < count ? hx_normal_step(engine->params, steps[i]) : 0;
        if (hx_intern(&distinct, &step, sizeof step) == HX_NONE)
            return NULL;
    }
    HX_AUTO hx_values *owner = hx_values_create(distinct.entries.count);
    HX_LOCAL const hx_key **keys = hx_allocate(distinct.entries.count, sizeof(hx_key *));
    if (!owner || !keys)
        return NULL;
    for (uint32_t i = 0; i < owner->count; i++) {
        const int *step = hx_interned_key(&distinct, i);
        hx_key *key =
            evaluation_key(call, engine, *step == 0 ? HX_RELINEARIZATION_KEY : HX_ROTATION_KEY,
                           *step, secret, options);
        if (!key)
            return NULL;
        keys[i] = key;
        owner->items[i] = &key->value;
    }
    return hx_keys_create(keys, owner->count);
}

static int by_name(const void *left, const void *right)
{
    const hx_key_need *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : a->step - b->step;
}

void hx_sort_key_needs(hx_key_need *needs, size_t count)
{
    if (count > 0)
        qsort(needs, count, sizeof *needs, by_name);
}

hx_key *hx_make_needed_key(hx_engine *engine, const hx_key_need *need, const hx_key *secret)
{
    const hx_key_options *options = HX_KEY_OPTIONS(.depth = need->depth);
    switch (need->kind) {
    case HX_RELINEARIZATION_KEY:
        return hx_relinearization_key(engine, secret, options);
    case HX_CONJUGATION_KEY:
        return hx_conjugation_key(engine, secret, options);
    case HX_RAISING_KEY:
        return hx_raising_key(engine, secret);
    default:
        return hx_rotation_key(engine, need->step, secret, options);
    }
}
