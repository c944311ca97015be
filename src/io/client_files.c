#include "io/client_files.h"

static const void *unwrap_plan(const char *call, const hx_plan *plan, hx_contents *contents)
{
    const hx_terms *terms = hx_terms_of(call, plan);
    if (!terms)
        return NULL;
    contents->kind = HX_PLAN_FILE;
    contents->labels.client = hx_retain(terms->client);
    contents->labels.errors = terms->errors;
    return terms->program;
}

const void *hx_unwrap(const char *call, const void *object, hx_contents *contents)
{
    const hx_class *type = ((const hx_object *)object)->type;
    hx_labels *labels = &contents->labels;
    labels->has_contract = true;
    if (type == &hx_plan_class)
        return unwrap_plan(call, object, contents);
    if (type == &hx_client_class) {
        contents->kind = HX_CLIENT_FILE;
        labels->client = hx_retain(object);
        return hx_client_params(object);
    }
    if (type == &hx_client_key_class) {
        const hx_client_key *key = object;
        labels->contract = key->contract;
        labels->key_set = key->key_set;
        return key->key ? (const void *)key->key : key->keys;
    }
    if (type == &hx_chunk_class) {
        const hx_chunk *chunk = object;
        contents->kind = HX_CHUNK_FILE;
        labels->contract = chunk->label.contract;
        labels->chunk = chunk->label;
        return chunk->blocks;
    }
    labels->has_contract = false;
    return object;
}

hx_client_key_kind hx_client_key_kind_in(hx_file_kind kind)
{
    if (kind == HX_KEYS_FILE)
        return HX_CLIENT_EVALUATION_KEYS;
    return kind == HX_SECRET_KEY_FILE ? HX_CLIENT_SECRET_KEY : HX_CLIENT_PUBLIC_KEY;
}

void *hx_wrap(const hx_contents *contents, const void *held)
{
    const hx_labels *labels = &contents->labels;
    if (!held)
        return NULL;
    void *object;
    if (contents->kind == HX_PLAN_FILE)
        object = hx_plan_from_terms(labels->client, held, labels->errors);
    else if (contents->kind == HX_CHUNK_FILE)
        object = hx_chunk_create(&labels->chunk, held);
    else
        object = hx_client_key_create(hx_client_key_kind_in(contents->kind), &labels->contract,
                                      labels->key_set, held);
    if (!object)
        hx_blame_file(&contents->file);
    return object;
}
