/* The ranks agree on the call, share their labels, agree that all have the memory, move the words,
 * and agree that those are sound. Words move in the labels' order, which is the same on every rank,
 * so no two can wait for each other. */
#include "group/exchange.h"

#include "base/memory.h"
#include "group/labels.h"
#include "group/ranges.h"

#include <string.h>

enum {
    PARCELS, /* the notes of the first ballot */
    IS_ON_NCCL
};

typedef struct exchange {
    const hx_collective *c;
    hx_group *group;
    hx_device *device;
    const hx_parcel *parcels;
    size_t parcel_count;
    hx_wire wire;
    const hx_parcel_label *labels; /* of all ranks */
    size_t count;
    hx_values *words;   /* for each label: what this rank sends or receives, row-major; or NULL */
    hx_values *results; /* which share those that it receives */
} exchange;

static void clear_exchange(exchange *e)
{
    hx_release(e->words);
    hx_release(e->results);
}

static hx_status agree(const exchange *e, hx_status status)
{
    return hx_cast_vote(e->group, &(hx_vote){.call = e->c->call, .status = status});
}

static hx_status check_own_part(const exchange *e)
{
    HX_TRY(e->c->status);
    if (e->c->root >= e->group->size)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the root is rank %u, and the group has %u",
                       e->c->call, e->c->root, e->group->size);
    for (size_t i = 0; i < e->parcel_count; i++)
        HX_TRY(hx_check_parcel(e->c, &e->parcels[i]));
    return HX_OK;
}

static hx_status agree_on_call(exchange *e)
{
    const hx_collective *c = e->c;
    hx_vote vote = {.call = c->call,
                    .status = check_own_part(e),
                    .facts = {{"parameters", c->params->id, true}, {"roots", c->root, false}},
                    .notes = {[PARCELS] = e->parcel_count,
                              [IS_ON_NCCL] = e->group->nccl && e->device == e->group->device}};
    HX_TRY(hx_cast_vote(e->group, &vote));
    e->wire = (hx_wire){.group = e->group, .call = c->call, .by_nccl = true};
    for (unsigned rank = 0; rank < e->group->size; rank++)
        e->wire.by_nccl &= e->group->ballots[rank].notes[IS_ON_NCCL] != 0;
    return HX_OK;
}

/* The room changes only where all have it, so the ranks need more at the same calls. */
static hx_status make_room(const exchange *e, size_t most)
{
    hx_group *group = e->group;
    if (most <= group->label_room)
        return HX_OK;
    HX_LOCAL hx_parcel_label *labels =
        most <= HX_MAX_PIECE_BYTES / sizeof(hx_parcel_label)
            ? hx_allocate(most * (group->size + 1), sizeof(hx_parcel_label))
            : hx_fail_null(HX_ERROR_ARGUMENT, "%s: %zu values are too many", e->c->call, most);
    if (agree(e, labels ? HX_OK : hx_failure()) != HX_OK || !labels)
        return hx_failure();
    hx_free(group->labels);
    group->labels = labels;
    group->label_room = most;
    labels = NULL;
    return HX_OK;
}

/* Each rank sends as many labels as the one with the most. Those of kind 0 are padding. */
static hx_status share_labels(exchange *e)
{
    hx_group *group = e->group;
    size_t most = 1;
    for (unsigned rank = 0; rank < group->size; rank++)
        most = HX_MAX(most, group->ballots[rank].notes[PARCELS]);
    HX_TRY(make_room(e, most));
    hx_parcel_label *own = group->labels, *all = own + most;
    memset(own, 0, most * sizeof *own);
    for (size_t i = 0; i < e->parcel_count; i++) {
        const hx_value *value = e->parcels[i].value;
        own[i].state = value->state;
        own[i].seed = value->origin.seed;
        own[i].is_seeded = value->origin.seeded;
        own[i].to = e->parcels[i].to;
    }
    const hx_transport *t = &group->transport;
    HX_TRY(
        hx_transported(group, e->c->call, t->all_gather(t->context, own, all, most * sizeof *own)));
    for (size_t i = 0; i < most * group->size; i++) {
        all[i].from = (uint32_t)(i / most);
        if (all[i].state.kind != 0)
            all[e->count++] = all[i];
    }
    e->labels = all;
    return HX_OK;
}

static bool is_for_me(const exchange *e, const hx_parcel_label *label)
{
    return label->to == HX_TO_ALL || label->to == e->group->rank;
}

static hx_value *to_send(const exchange *e, const hx_value *value)
{
    HX_AUTO hx_value *placed = hx_value_move(value, e->device);
    return !placed || hx_tensor_is_row_major(placed->tensor) ? hx_take(&placed)
                                                             : hx_value_pack(placed);
}

static hx_value *to_receive(const exchange *e, const hx_parcel_label *label)
{
    hx_value *value = hx_value_allocate(e->c->params, &label->state, e->device, HX_PUBLIC);
    if (value)
        value->origin = (hx_origin){label->is_seeded != 0, label->seed};
    return value;
}

static hx_status find_memory(exchange *e)
{
    size_t result_count = 0;
    for (size_t i = 0; i < e->count; i++)
        result_count += is_for_me(e, &e->labels[i]);
    e->words = hx_values_create(e->count);
    e->results = hx_values_create(result_count);
    if (!e->words || !e->results)
        return hx_failure();
    const hx_parcel *own = e->parcels;
    hx_value **result = e->results->items;
    for (size_t i = 0; i < e->count; i++) {
        const hx_parcel_label *label = &e->labels[i];
        const hx_value *mine = label->from == e->group->rank ? own++->value : NULL;
        bool sends = mine && label->to != HX_TO_NOBODY && label->to != label->from;
        bool receives = !mine && is_for_me(e, label);
        if ((sends && !(e->words->items[i] = to_send(e, mine))) ||
            (receives && !(e->words->items[i] = to_receive(e, label))))
            return hx_failure();
        if (is_for_me(e, label) &&
            !(*result++ = mine ? hx_value_move(mine, e->device) : hx_retain(e->words->items[i])))
            return hx_failure();
    }
    return hx_wire_prepare(&e->wire, e->device);
}

static hx_status move_words(exchange *e)
{
    for (size_t i = 0; i < e->count; i++) {
        const hx_value *value = e->words->items[i];
        if (value)
            HX_TRY(hx_wire_carry(&e->wire, e->device, value->tensor->data,
                                 hx_tensor_bytes(value->tensor), e->labels[i].from,
                                 e->labels[i].to));
    }
    return HX_OK;
}

static hx_status check_words(const exchange *e)
{
    HX_TRY(e->wire.status);
    for (size_t i = 0; i < e->count; i++)
        if (e->words->items[i] && e->labels[i].from != e->group->rank)
            HX_TRY(hx_check_arrival(e->c->call, e->words->items[i], e->labels[i].from));
    return HX_OK;
}

static hx_status run(exchange *e)
{
    HX_TRY(agree_on_call(e));
    HX_TRY(share_labels(e));
    if (hx_check_labels(e->c, e->labels, e->count) != HX_OK)
        return hx_group_stop(e->group);
    HX_TRY(agree(e, find_memory(e)));
    HX_TRY(move_words(e));
    return agree(e, check_words(e));
}

hx_values *hx_exchange(const hx_collective *c, const hx_parcel *parcels, size_t count)
{
    HX_HOLDING(c->group);
    HX_CLEANUP(clear_exchange)
    exchange e = {.c = c,
                  .group = c->group,
                  .device = c->device ? c->device : c->group->device,
                  .parcels = parcels,
                  .parcel_count = count};
    return run(&e) == HX_OK ? hx_take(&e.results) : NULL;
}
