/* Replaying a tape: give its slots their addresses, then launch, one by one or as a graph. */
#include "backend/replay/replay.h"

#include <string.h>

/* Fewer start sooner by themselves than as a graph whose arguments were replaced. */
#define FEWEST_GRAPH_NODES 3

typedef struct binding {
    hx_tape *tape;
    const hx_frame *frame;
    const hx_reel *reel;
    hx_memory_maker *make;
    void *context;
} binding;

typedef struct playing {
    hx_tape *tape;
    hx_replay *replay;
    char *arena;
} playing;

hx_buffer *hx_replay_allocate(const hx_replay *replay, size_t bytes)
{
    return hx_buffer_create_for(replay->device, bytes,
                                replay->stream ? hx_stream_lane(replay->stream) : 0);
}

static hx_status take_from_pool(void *replay, hx_tensor *tensor)
{
    tensor->buffer = hx_replay_allocate(replay, hx_tensor_bytes(tensor));
    if (!tensor->buffer)
        return hx_failure();
    tensor->data = tensor->buffer->data;
    return HX_OK;
}

/* The runner's own value for this output, if it has one that fits. */
static hx_value *destination_of(const binding *b, const hx_tape_value *out, const hx_state *state)
{
    const hx_supply *supply = b->frame->supply;
    hx_value *value = supply && supply->destinations && out->output != HX_NONE
                          ? supply->destinations[out->output]
                          : NULL;
    if (!value || !hx_can_overwrite(value, state, b->frame->replay->device))
        return NULL;
    value->state = *state;
    return hx_retain(value);
}

static hx_value *allocate_like(const binding *b, const hx_value *standin, const hx_state *state)
{
    HX_AUTO hx_tensor *tensor = hx_tensor_view(standin->tensor);
    if (!tensor || b->make(b->context, tensor) != HX_OK)
        return NULL;
    return hx_value_wrap(standin->params, state, tensor);
}

static hx_value *make_outgoing(const binding *b, const hx_tape_value *out)
{
    hx_state state = out->standin->state;
    state.key_set = hx_identity_at(b->reel->incoming, out->identities[0]);
    state.target_key_set = hx_identity_at(b->reel->incoming, out->identities[1]);
    const hx_tensor *shared = b->tape->slots.items[out->slot].tensor;
    if (shared)
        return hx_value_wrap(out->standin->params, &state, shared);
    hx_value *destination = destination_of(b, out, &state);
    if (destination)
        return destination;
    return hx_replay_refuse_capture(b->frame->replay, "allocate a value") == HX_OK
               ? allocate_like(b, out->standin, &state)
               : NULL;
}

static void bind(hx_tape_slot *slot, const hx_tensor *tensor)
{
    slot->tensor = tensor;
    slot->address = tensor->data;
}

hx_status hx_tape_bind(hx_tape *tape, const hx_frame *frame, const hx_reel *reel,
                       hx_memory_maker *make, void *context)
{
    const binding b = {tape, frame, reel, make, context};
    for (size_t i = 0; i < tape->outgoing.count; i++)
        tape->slots.items[tape->outgoing.items[i].slot].tensor = NULL;
    for (size_t i = 0; i < tape->incoming.count; i++)
        bind(&tape->slots.items[i], reel->incoming[i]->tensor);
    for (size_t i = 0; i < tape->outgoing.count; i++) {
        const hx_tape_value *out = &tape->outgoing.items[i];
        hx_value *value = frame->values[out->id] = make_outgoing(&b, out);
        if (!value)
            return hx_failure();
        bind(&tape->slots.items[out->slot], value->tensor);
    }
    return HX_OK;
}

static char *address_of(const hx_tape *tape, char *arena, uint32_t number)
{
    const hx_tape_slot *slot = &tape->slots.items[number];
    return slot->kind == HX_ARENA_SLOT ? arena + slot->offset : slot->address;
}

void hx_tape_view(const hx_tape *tape, const hx_tape_launch *launch, char *arena)
{
    const hx_tape_call *call = &tape->calls.items[launch->call];
    const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
    for (size_t k = 0; k < uses->count; k++) {
        const hx_tape_place *place = &tape->places.items[call->first_place + uses->items[k].place];
        tape->views[uses->items[k].place] =
            (hx_view){address_of(tape, arena, place->slot) + place->offset, place->row_stride,
                      place->batch_stride};
    }
}

static hx_status submit(const hx_tape *tape, const hx_tape_launch *launch, char *arena,
                        hx_cuda_sink *sink)
{
    const hx_tape_call *call = &tape->calls.items[launch->call];
    hx_stage_call stage = {
        .stage = launch->stage,
        .places = tape->views,
        .batch = call->batch,
        .workspace = call->workspace == HX_NONE ? NULL : address_of(tape, arena, call->workspace),
        .threads = tape->threads,
        .sink = sink};
    return hx_kernel_run_stage(call->kernel, &stage);
}

/* A sink that launches nothing, and only notes the geometry. */
typedef struct probe {
    hx_cuda_sink sink;
    hx_launch launch;
} probe;

static hx_status note_geometry(hx_cuda_sink *self, const hx_cuda_function *function,
                               const hx_cuda_geometry *geometry, const void *arguments)
{
    (void)function, (void)arguments;
    hx_launch *launch = &((probe *)self)->launch;
    memcpy(launch->grid, geometry->grid, sizeof launch->grid);
    launch->threads = geometry->threads;
    launch->shared_bytes = geometry->shared_bytes;
    return HX_OK;
}

hx_status hx_tape_launch_viewed(const hx_tape *tape, const hx_tape_launch *launch, char *arena,
                                const hx_replay *replay)
{
    hx_cuda_sink *sink = replay->stream ? hx_stream_sink(replay->stream) : NULL;
    if (!replay->watched)
        return submit(tape, launch, arena, sink);
    const hx_tape_call *call = &tape->calls.items[launch->call];
    probe seen = {{note_geometry}, hx_launch_of_step(replay, call->routine, call->step)};
    seen.launch.name = hx_kernel_stage_name(call->kernel, launch->stage);
    seen.launch.stage = launch->stage;
    seen.launch.batch = call->batch;
    seen.launch.bytes = hx_launch_bytes(tape, launch);
    seen.launch.arena_bytes = launch->live_bytes;
    if (sink)
        HX_TRY(submit(tape, launch, arena, &seen.sink));
    hx_watch_before(replay, &seen.launch);
    return hx_watch_after(replay, &seen.launch, submit(tape, launch, arena, sink));
}

static hx_status launch_each(const playing *p)
{
    for (size_t i = 0; i < p->tape->launches.count; i++) {
        const hx_tape_launch *launch = &p->tape->launches.items[i];
        hx_tape_view(p->tape, launch, p->arena);
        HX_TRY(hx_tape_launch_viewed(p->tape, launch, p->arena, p->replay));
    }
    return HX_OK;
}

static bool has_moved(const hx_tape *tape, const hx_tape_launch *launch)
{
    for (uint32_t k = 0; k < launch->outer.count; k++) {
        const hx_tape_slot *slot =
            &tape->slots.items[tape->outer_slots.items[launch->outer.first + k]];
        if (slot->address != slot->address_in_graph)
            return true;
    }
    return false;
}

static hx_status launch_graph(const playing *p)
{
    hx_tape *tape = p->tape;
    bool all = !tape->graph || tape->arena_in_graph != p->arena;
    if (!tape->graph)
        tape->graph = hx_cuda_graph_create(p->replay->device, tape->launches.count);
    if (!tape->graph)
        return hx_failure();
    for (size_t i = 0; i < tape->launches.count; i++) {
        const hx_tape_launch *launch = &tape->launches.items[i];
        const uint32_t *after =
            launch->after.count ? &tape->edges.items[launch->after.first] : NULL;
        if (!all && !has_moved(tape, launch))
            continue;
        hx_tape_view(tape, launch, p->arena);
        HX_TRY(submit(tape, launch, p->arena,
                      hx_cuda_graph_node(tape->graph, i, after, launch->after.count)));
    }
    HX_TRY(hx_cuda_graph_launch(tape->graph, p->replay->stream));
    tape->arena_in_graph = p->arena;
    for (size_t i = 0; i < tape->outer_slots.count; i++) {
        hx_tape_slot *slot = &tape->slots.items[tape->outer_slots.items[i]];
        slot->address_in_graph = slot->address;
    }
    return HX_OK;
}

void hx_tape_name_buffers(const hx_tape *tape, hx_stream *stream)
{
    for (size_t i = 0; i < tape->incoming.count; i++) {
        const hx_tensor *tensor = tape->slots.items[i].tensor;
        if (tensor->device->kind == HX_DEVICE_CUDA)
            hx_stream_will_read(stream, tensor->buffer);
    }
    for (size_t i = 0; i < tape->outgoing.count; i++) {
        const hx_tape_slot *slot = &tape->slots.items[tape->outgoing.items[i].slot];
        if (slot->kind == HX_OUTGOING_SLOT)
            hx_stream_will_write(stream, slot->tensor->buffer);
    }
}

static hx_status play_on_stream(const playing *p, hx_stream *stream)
{
    hx_tape_name_buffers(p->tape, stream);
    if (p->replay->arena)
        hx_stream_will_write(stream, p->replay->arena);
    HX_TRY(hx_stream_begin(stream));
    bool as_graph = hx_replay_has_graphs(p->replay) && !p->replay->captured &&
                    p->tape->launches.count >= FEWEST_GRAPH_NODES;
    hx_status status = as_graph ? launch_graph(p) : launch_each(p);
    if (status != HX_OK)
        hx_release_variable(&p->tape->graph); /* it may be half built, or half replaced */
    return hx_stream_end_after(stream, status);
}

hx_status hx_tape_play(hx_tape *tape, const hx_frame *frame, const hx_reel *reel)
{
    hx_replay *replay = frame->replay;
    const playing p = {tape, replay, replay->arena ? replay->arena->data : NULL};
    HX_TRY(hx_tape_bind(tape, frame, reel, take_from_pool, replay));
    return replay->stream ? play_on_stream(&p, replay->stream) : launch_each(&p);
}
