/* The keys of a contract. */
#include "base/progress.h"
#include "engine/keygen.h"
#include "ops/rules.h"
#include "params/raising.h"
#include "semantic/client/checks.h"

#include <string.h>

static void destroy_key(void *object)
{
    hx_client_key *key = object;
    hx_release(key->key);
    hx_release(key->keys);
}

const hx_class hx_client_key_class = {.name = "hx_client_key", .destroy = destroy_key};

static const char *const kind_names[] = {[HX_CLIENT_SECRET_KEY] = "the secret key",
                                         [HX_CLIENT_PUBLIC_KEY] = "the public key",
                                         [HX_CLIENT_EVALUATION_KEYS] = "the evaluation keys"};

static bool holds(const hx_client_key *key)
{
    if (key->keys)
        return hx_keys_count(key->keys) == 0 ||
               hx_key_set(hx_keys_at(key->keys, 0)) == key->key_set;
    hx_kind kind = key->kind == HX_CLIENT_SECRET_KEY ? HX_SECRET_KEY : HX_PUBLIC_KEY;
    return hx_key_kind(key->key) == kind && hx_key_set(key->key) == key->key_set;
}

hx_client_key *hx_client_key_create(hx_client_key_kind kind, const hx_digest *contract,
                                    uint64_t key_set, const void *held)
{
    bool several = kind == HX_CLIENT_EVALUATION_KEYS;
    if (!hx_check("client_key", held, several ? &hx_keys_class : &hx_key_class))
        return NULL;
    HX_AUTO hx_client_key *key = hx_object_create(&hx_client_key_class, sizeof *key);
    if (!key)
        return NULL;
    key->kind = kind;
    key->contract = *contract;
    key->key_set = key_set;
    if (several)
        key->keys = hx_retain(held);
    else
        key->key = hx_retain(held);
    if (key_set == 0 || !holds(key))
        return hx_fail_null(HX_ERROR_FORMAT, "client_key: it is not %s of its key set",
                            kind_names[kind]);
    return hx_take(&key);
}

hx_status hx_check_client_key(const char *call, const hx_client *client, const hx_client_key *key,
                              hx_client_key_kind kind)
{
    if (!hx_check(call, client, &hx_client_class) || !hx_check(call, key, &hx_client_key_class))
        return hx_failure();
    if (key->kind != kind)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: it takes %s, and was given %s", call,
                       kind_names[kind], kind_names[key->kind]);
    if (memcmp(&key->contract, &client->digest, sizeof key->contract) != 0)
        return hx_fail(
            HX_ERROR_STATE,
            "%s: it was given %s of another contract; make keys for this one, or compile "
            "with the old client to keep its contract",
            call, kind_names[kind]);
    return HX_OK;
}

hx_client_key_kind hx_client_key_kind_of(const hx_client_key *key)
{
    return hx_check("client_key_kind_of", key, &hx_client_key_class) ? key->kind : 0;
}

hx_client_key *hx_client_secret_key(const hx_client *client)
{
    if (!hx_check("client_secret_key", client, &hx_client_class))
        return NULL;
    HX_AUTO hx_key *key = hx_secret_key(client->engine);
    return key ? hx_client_key_create(HX_CLIENT_SECRET_KEY, &client->digest, hx_key_set(key), key)
               : NULL;
}

hx_client_key *hx_client_public_key(const hx_client *client, const hx_client_key *secret)
{
    if (hx_check_client_key("client_public_key", client, secret, HX_CLIENT_SECRET_KEY) != HX_OK)
        return NULL;
    HX_AUTO hx_key *key = hx_public_key(client->engine, secret->key);
    return hx_client_key_create(HX_CLIENT_PUBLIC_KEY, &client->digest, secret->key_set, key);
}

/* Capture reads only a key's state, so any tensor can stand for its words. */
hx_keys *hx_describe_keys(const hx_contract *contract)
{
    HX_AUTO hx_values *keys = hx_values_create(contract->key_count);
    HX_AUTO hx_tensor *nothing = hx_tensor_vector(&(double){0}, 1);
    for (size_t i = 0; keys && i < keys->count; i++) {
        const hx_key_need *key = &contract->keys[i];
        hx_state state = {.params = contract->params->id};
        hx_set_key_layout(&state, contract->params, key->kind, key->step, key->depth);
        keys->items[i] = hx_value_wrap(contract->params, &state, nothing);
    }
    return keys ? hx_keys_create((const hx_key *const *)keys->items, keys->count) : NULL;
}

const hx_key_need *hx_find_needed_key(const hx_contract *contract, hx_kind kind, int step)
{
    for (size_t i = 0; i < contract->key_count; i++)
        if (contract->keys[i].kind == kind && contract->keys[i].step == step)
            return &contract->keys[i];
    return NULL;
}

unsigned hx_contract_security(const hx_contract *contract)
{
    return hx_key_set_security(contract->params, hx_needs_raising_key(contract));
}

hx_client_key *hx_client_evaluation_keys(const hx_client *client, const hx_client_key *secret,
                                         const hx_keygen_options *options)
{
    const char *call = "client_evaluation_keys";
    hx_keygen_options read;
    if (hx_check_client_key(call, client, secret, HX_CLIENT_SECRET_KEY) != HX_OK ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    size_t count = client->contract.key_count;
    HX_AUTO hx_values *made = hx_values_create(count);
    if (!made)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        made->items[i] =
            (hx_value *)hx_make_needed_key(client->engine, &client->contract.keys[i], secret->key);
        if (!made->items[i] ||
            hx_report_progress(call, &read.progress, "making keys", i + 1, count) != HX_OK)
            return NULL;
    }
    HX_AUTO hx_keys *keys = hx_keys_create((const hx_key *const *)made->items, count);
    return hx_client_key_create(HX_CLIENT_EVALUATION_KEYS, &client->digest, secret->key_set, keys);
}
