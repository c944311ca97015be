/* Making a client: its own copy of a contract, and the digest of that. */
#include "semantic/client/checks.h"

#include <sodium.h>
#include <string.h>

static void destroy_client(void *object)
{
    hx_client *client = object;
    hx_release(client->engine);
    hx_release(client->contract.params);
    hx_arena_clear(&client->arena);
}

const hx_class hx_client_class = {.name = "hx_client", .destroy = destroy_client};
const hx_class hx_port_class = {.name = "hx_port", .permanent = true};

/* Each field is hashed as it is copied, so that the digest misses nothing that a client holds.
 * Failure is sticky. */
typedef struct copier {
    hx_client *client;
    bool failed;
} copier;

static void hash_number(copier *c, uint64_t number)
{
    c->client->digest = hx_digest_extend(c->client->digest, &number, sizeof number);
}

static void *copy(copier *c, const void *items, size_t bytes)
{
    void *own = hx_arena_copy(&c->client->arena, items, bytes);
    c->failed |= !own;
    return own;
}

/* For what has no padding. */
static const void *copy_hashed(copier *c, const void *items, size_t bytes)
{
    hash_number(c, bytes);
    c->client->digest = hx_digest_extend(c->client->digest, items, bytes);
    return copy(c, items, bytes);
}

static const char *copy_name(copier *c, const char *name)
{
    return copy_hashed(c, name, strlen(name) + 1);
}

static const char *const *copy_names(copier *c, const char *const *names, size_t count)
{
    hash_number(c, count);
    const char **own = count > 0 ? copy(c, names, count * sizeof *names) : NULL;
    for (size_t i = 0; own && i < count; i++)
        own[i] = copy_name(c, own[i]);
    return own;
}

static const hx_slot_view *copy_views(copier *c, const hx_slot_view *views, size_t count)
{
    hash_number(c, count);
    for (const hx_slot_view *view = views; count > 0 && view < views + count; view++) {
        hash_number(c, view->source);
        hash_number(c, view->depth);
        hash_number(c, view->offset);
        hash_number(c, view->rank);
        for (size_t axis = 0; axis < view->rank; axis++) {
            hash_number(c, view->extents[axis]);
            hash_number(c, (uint64_t)view->strides[axis]);
        }
    }
    return copy(c, views, count * sizeof *views);
}

static void adopt_port(copier *c, hx_port *port)
{
    port->object.type = &hx_port_class;
    port->name = copy_name(c, port->name);
    hash_number(c, port->is_public + 2U * port->per_sample + 4U * port->has_rows);
    port->shape = hx_batch_of(port->shape.shape, port->shape.rank);
    hash_number(c, port->shape.rank);
    for (size_t axis = 0; axis < port->shape.rank; axis++)
        hash_number(c, port->shape.shape[axis]);
    port->lows = copy_hashed(c, port->lows, port->range_count * sizeof(double));
    port->highs = copy_hashed(c, port->highs, port->range_count * sizeof(double));
    port->views = copy_views(c, port->views, port->view_count);

    size_t named = port->column_names ? hx_column_count(port) : 0;
    port->column_names = copy_names(c, port->column_names, named);
    hx_finishing *how = &port->finishing;
    hash_number(c, 2U * how->function + how->has_text);
    how->labels = copy_names(c, how->labels, how->label_count);
}

static const hx_port *copy_ports(copier *c, const hx_port *ports, size_t count)
{
    hash_number(c, count);
    hx_port *own = copy(c, ports, count * sizeof *ports);
    for (size_t i = 0; own && i < count; i++)
        adopt_port(c, &own[i]);
    return own;
}

hx_client *hx_client_create(const hx_contract *contract)
{
    if (hx_check_contract(contract) != HX_OK)
        return NULL;
    HX_AUTO hx_client *client = hx_object_create(&hx_client_class, sizeof *client);
    if (!client)
        return NULL;
    hx_contract *own = &client->contract;
    *own = *contract;
    hx_retain(own->params);

    copier c = {.client = client};
    hash_number(&c, own->params->id);
    hash_number(&c, own->width);
    hash_number(&c, own->lanes);
    client->digest = hx_digest_extend(client->digest, &own->max_error, sizeof own->max_error);
    hash_number(&c, own->is_calibrated);
    own->inputs = copy_ports(&c, own->inputs, own->input_count);
    own->outputs = copy_ports(&c, own->outputs, own->output_count);
    own->row_views = copy_views(&c, own->row_views, own->row_view_count);
    own->keys = copy_hashed(&c, own->keys, own->key_count * sizeof *own->keys);
    sodium_bin2hex(client->digest_text, sizeof client->digest_text, client->digest.bytes,
                   sizeof client->digest.bytes);
    client->engine = c.failed ? NULL : hx_engine_create(own->params);
    return client->engine ? hx_take(&client) : NULL;
}
