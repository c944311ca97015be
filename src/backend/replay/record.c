/* Recording interprets the steps on stand-ins, and notes what their implementations ask for. */
#include "backend/replay/tape.h"

#include <string.h>

#define SLOT_ALIGNMENT 64

typedef struct standin_tensor {
    hx_tensor tensor;
    uint32_t slot;
} standin_tensor;

static uint32_t *slot_of(const hx_tensor *tensor)
{
    return &((standin_tensor *)tensor)->slot;
}

static void lay_out_in_rows(hx_tensor *tensor, const hx_params *params, const hx_state *state)
{
    memcpy(tensor->shape, state->batch.shape, state->batch.rank * sizeof(size_t));
    tensor->rank = state->batch.rank;
    tensor->shape[tensor->rank++] = state->components;
    tensor->shape[tensor->rank++] = hx_basis_count(state->primes);
    tensor->shape[tensor->rank++] = params->n >> state->log_gap;
    for (size_t axis = tensor->rank, stride = 1; axis-- > 0; stride *= tensor->shape[axis])
        tensor->strides[axis] = stride;
}

hx_value *hx_standin_create(const hx_params *params, const hx_state *state, const hx_tensor *like,
                            hx_device *device)
{
    HX_AUTO hx_tensor *tensor = hx_object_create(&hx_tensor_class, sizeof(standin_tensor));
    if (!tensor)
        return NULL;
    tensor->device = device;
    tensor->dtype = hx_word_dtype(params);
    lay_out_in_rows(tensor, params, state);
    size_t bytes = hx_dtype_bytes(tensor->dtype);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        if (__builtin_mul_overflow(bytes, tensor->shape[axis], &bytes) || bytes > HX_MAX_SLOT_BYTES)
            return hx_fail_null(HX_ERROR_MEMORY,
                                "a batch of the shape %s is larger than any memory",
                                hx_batch_text(&state->batch).chars);
    if (like)
        memcpy(tensor->strides, like->strides, sizeof tensor->strides);
    return hx_value_wrap(params, state, tensor);
}

static void destroy_tape(void *object)
{
    hx_tape *tape = object;
    hx_release(tape->graph);
    for (size_t i = 0; i < tape->incoming.count; i++)
        hx_release(tape->incoming.items[i].standin);
    for (size_t i = 0; i < tape->outgoing.count; i++)
        hx_release(tape->outgoing.items[i].standin);
    for (size_t i = 0; i < tape->slots.count; i++)
        hx_release(tape->slots.items[i].table);
    for (size_t i = 0; i < tape->calls.count; i++)
        hx_release(tape->calls.items[i].kernel);
    const void *lists[] = {tape->incoming.items, tape->outgoing.items,    tape->slots.items,
                           tape->places.items,   tape->calls.items,       tape->launches.items,
                           tape->edges.items,    tape->outer_slots.items, tape->views};
    for (size_t i = 0; i < HX_COUNT(lists); i++)
        hx_free(lists[i]);
}

static const hx_class tape_class = {.name = "hx_tape", .destroy = destroy_tape};

typedef struct recording {
    hx_recorder recorder;
    hx_tape *tape;
    const hx_params *params;
    hx_device *device;
    size_t most_places;
} recording;

/* HX_NONE on failure. */
static uint32_t add_slot(hx_tape *tape, hx_slot_kind kind, size_t bytes)
{
    hx_tape_slot slot = {.kind = kind,
                         .bytes = hx_divide_up(bytes, SLOT_ALIGNMENT) * SLOT_ALIGNMENT};
    return hx_append(&tape->slots, slot) ? (uint32_t)tape->slots.count - 1 : HX_NONE;
}

static hx_value *record_result(hx_recorder *self, const hx_state *state)
{
    const recording *r = (recording *)self;
    HX_AUTO hx_value *value = hx_standin_create(r->params, state, NULL, r->device);
    if (!value)
        return NULL;
    *slot_of(value->tensor) = add_slot(r->tape, HX_ARENA_SLOT, hx_tensor_bytes(value->tensor));
    return *slot_of(value->tensor) == HX_NONE ? NULL : hx_take(&value);
}

static hx_status place_port(hx_tape *tape, const hx_kernel_port *port, hx_tape_place *place)
{
    uint32_t slot = port->tensor ? *slot_of(port->tensor) : add_slot(tape, HX_TABLE_SLOT, 0);
    if (slot == HX_NONE)
        return hx_failure();
    if (!port->tensor) {
        tape->slots.items[slot].table = hx_retain(port->buffer);
        tape->slots.items[slot].address = port->buffer->data;
    }
    *place = (hx_tape_place){slot, port->offset, port->row_stride, port->batch_stride};
    return HX_OK;
}

/* Each has its own slot, which lets the arena fit it among the values. Among three or more pieces
 * that gains nothing, since all the values are live around the second. So those are `shared`: all
 * use one block, as the schedule packed it. */
static hx_status place_temporaries(hx_tape *tape, const hx_schedule *schedule, size_t piece,
                                   bool shared, hx_tape_place *places)
{
    size_t n = schedule->params->n, row_bytes = hx_row_bytes(schedule->params);
    uint32_t block =
        shared ? add_slot(tape, HX_ARENA_SLOT, piece * schedule->scratch_rows * row_bytes) : 0;
    for (size_t i = schedule->port_count; i < schedule->places.count; i++) {
        const hx_place *place = &schedule->places.items[i];
        size_t rows = hx_basis_count(place->rows);
        places[i] = shared
                        ? (hx_tape_place){block, place->first_row * row_bytes, n,
                                          schedule->scratch_rows * n}
                        : (hx_tape_place){add_slot(tape, HX_ARENA_SLOT, piece * rows * row_bytes),
                                          0, n, rows * n};
        if (places[i].slot == HX_NONE)
            return hx_failure();
    }
    return HX_OK;
}

static hx_status add_call(hx_tape *tape, hx_tape_call call, const hx_tape_place *places)
{
    const hx_schedule *schedule = hx_call_schedule(&call);
    call.first_place = tape->places.count;
    if (!hx_append(&tape->calls, call))
        return hx_failure();
    hx_retain(call.kernel);
    for (size_t i = 0; i < schedule->places.count; i++)
        if (!hx_append(&tape->places, places[i]))
            return hx_failure();
    for (uint32_t stage = 0; stage < schedule->stages.count; stage++) {
        hx_tape_launch launch = {.call = (uint32_t)tape->calls.count - 1,
                                 .stage = stage,
                                 .wave = (uint32_t)tape->launches.count};
        if (!hx_append(&tape->launches, launch))
            return hx_failure();
    }
    return HX_OK;
}

static hx_status record_launch(hx_recorder *self, hx_kernel *kernel, const hx_kernel_port *ports,
                               size_t batch)
{
    recording *r = (recording *)self;
    hx_tape *tape = r->tape;
    const hx_schedule *schedule = hx_kernel_schedule(kernel);
    size_t piece = hx_kernel_piece(kernel, batch);
    r->most_places = HX_MAX(r->most_places, schedule->places.count);
    HX_LOCAL hx_tape_place *places = hx_allocate(schedule->places.count, sizeof *places);
    if (!places)
        return hx_failure();
    for (size_t i = 0; i < schedule->port_count; i++)
        HX_TRY(place_port(tape, &ports[i], &places[i]));

    hx_tape_call call = {.kernel = kernel,
                         .routine = self->routine,
                         .step = self->step,
                         .workspace = HX_NONE,
                         .table_bytes = hx_prepared_bytes(self->prepared, r->device)};
    size_t workspace = hx_kernel_workspace(kernel, piece, tape->threads);
    if (workspace > 0) {
        call.workspace = add_slot(tape, HX_ARENA_SLOT, workspace);
        if (call.workspace == HX_NONE)
            return hx_failure();
    }
    for (size_t first = 0; first < batch; first += piece) {
        call.batch = HX_MIN(piece, batch - first);
        bool shared = batch > 2 * piece;
        if (first == 0 || !shared)
            HX_TRY(place_temporaries(tape, schedule, call.batch, shared, places));
        HX_TRY(add_call(tape, call, places));
        for (size_t i = 0; i < schedule->port_count; i++)
            places[i].offset += piece * places[i].batch_stride * r->params->word_bits / 8;
    }
    return HX_OK;
}

static uint32_t first_identity(const hx_value *const *incoming, size_t count, uint64_t key_set)
{
    for (uint32_t i = 0; key_set != 0 && i < 2 * count; i++)
        if (hx_identity_at(incoming, i) == key_set)
            return i;
    return HX_NONE;
}

static hx_tape_value describe(const hx_frame *f, const hx_segment *segment,
                              const hx_value *const *incoming, hx_id id)
{
    hx_value *standin = f->values[id];
    size_t count = segment->incoming.count;
    hx_tape_value value = {
        .standin = standin,
        .identities = {first_identity(incoming, count, standin->state.key_set),
                       first_identity(incoming, count, standin->state.target_key_set)},
        .slot = standin->state.kind == HX_TABLE ? HX_NONE : *slot_of(standin->tensor),
        .id = id,
        .output = HX_NONE};
    const hx_ids *outputs = &f->routine->program->outputs;
    for (uint32_t i = (uint32_t)outputs->count; i-- > 0;)
        value.output = outputs->items[i] == id ? i : value.output;
    return value;
}

static hx_status take_in(const recording *r, const hx_frame *f, const hx_segment *segment,
                         const hx_value *const *incoming)
{
    for (uint32_t i = 0; i < segment->incoming.count; i++) {
        hx_id id = segment->incoming.items[i];
        bool is_table = incoming[i]->state.kind == HX_TABLE;
        f->values[id] = is_table ? hx_value_share(incoming[i])
                                 : hx_standin_create(r->params, &incoming[i]->state,
                                                     incoming[i]->tensor, r->device);
        if (!f->values[id] || add_slot(r->tape, HX_INCOMING_SLOT, 0) == HX_NONE)
            return hx_failure();
        if (!is_table)
            *slot_of(f->values[id]->tensor) = i;
        if (!hx_append(&r->tape->incoming, describe(f, segment, incoming, id)))
            return hx_failure();
        hx_retain(f->values[id]);
    }
    return HX_OK;
}

/* The step's results that are read after the segment. */
static hx_status give_out(const recording *r, const hx_frame *f, const hx_segment *segment,
                          const hx_value *const *incoming, size_t step)
{
    const hx_op *op = &f->routine->program->ops.items[step];
    for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++) {
        uint32_t last_reader = f->routine->values[id].last_reader;
        if (last_reader == HX_NONE || last_reader < segment->end)
            continue;
        hx_tape_value value = describe(f, segment, incoming, id);
        if (!hx_append(&r->tape->outgoing, value))
            return hx_failure();
        hx_retain(value.standin);
        hx_tape_slot *slot = &r->tape->slots.items[value.slot];
        slot->kind = slot->kind == HX_ARENA_SLOT ? HX_OUTGOING_SLOT : slot->kind;
    }
    return HX_OK;
}

static hx_status list_outer_slots(hx_tape *tape)
{
    for (size_t i = 0; i < tape->launches.count; i++) {
        hx_tape_launch *launch = &tape->launches.items[i];
        const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
        launch->outer.first = (uint32_t)tape->outer_slots.count;
        for (size_t k = 0; k < uses->count; k++) {
            uint32_t slot = hx_launch_place(tape, launch, uses->items[k].place)->slot;
            if (tape->slots.items[slot].kind != HX_ARENA_SLOT &&
                !hx_append(&tape->outer_slots, slot))
                return hx_failure();
        }
        launch->outer.count = (uint32_t)tape->outer_slots.count - launch->outer.first;
    }
    return HX_OK;
}

hx_status hx_tapes_build(hx_tape *const *tapes, size_t count)
{
    size_t calls = 0;
    for (size_t t = 0; t < count; t++)
        calls += tapes[t]->calls.count;
    HX_LOCAL hx_kernel **kernels = hx_allocate(calls, sizeof(hx_kernel *));
    if (!kernels)
        return hx_failure();
    for (size_t t = 0, listed = 0; t < count; t++)
        for (size_t i = 0; i < tapes[t]->calls.count; i++)
            kernels[listed++] = tapes[t]->calls.items[i].kernel;
    return hx_kernels_build(kernels, calls);
}

static hx_status finish(hx_tape *tape, bool branches)
{
    if (!branches)
        return hx_tape_plan_arena(tape);
    HX_TRY(hx_tape_form_waves(tape));
    HX_TRY(hx_tape_plan_arena(tape));
    HX_TRY(hx_tape_find_edges(tape));
    return list_outer_slots(tape);
}

hx_tape *hx_tape_record(const hx_routine *routine, const hx_segment *segment,
                        const hx_value *const *incoming, hx_device *device, bool branches)
{
    HX_AUTO hx_tape *tape = hx_object_create(&tape_class, sizeof *tape);
    HX_AUTO hx_values *standins = hx_values_create(routine->program->values.count);
    if (!tape || !standins)
        return NULL;
    tape->threads = device->kind == HX_DEVICE_CPU ? hx_threads() : 0;
    recording r = {.recorder = {.result = record_result, .launch = record_launch},
                   .tape = tape,
                   .params = routine->program->params,
                   .device = device};
    const hx_frame f = {.routine = routine, .values = standins->items, .recorder = &r.recorder};
    if (take_in(&r, &f, segment, incoming) != HX_OK)
        return NULL;
    for (size_t i = segment->first; i < segment->end; i++)
        if (hx_frame_step(&f, i) != HX_OK || give_out(&r, &f, segment, incoming, i) != HX_OK)
            return NULL;
    tape->views = hx_allocate(r.most_places, sizeof *tape->views);
    return tape->views && finish(tape, branches) == HX_OK ? hx_take(&tape) : NULL;
}

static bool is_alike(const hx_value *a, const hx_value *b)
{
    if (a->state.kind == HX_TABLE && a->tensor != b->tensor)
        return false;
    return memcmp(&a->state, &b->state, offsetof(hx_state, key_set)) == 0 &&
           hx_batch_equal(&a->state.batch, &b->state.batch) &&
           memcmp(a->tensor->strides, b->tensor->strides, a->tensor->rank * sizeof(size_t)) == 0;
}

/* Key sets that differed when it was recorded may be equal now, since no state rule refuses that.
 */
bool hx_tape_fits(const hx_tape *tape, const hx_value *const *incoming)
{
    if (tape->threads != 0 && tape->threads != hx_threads())
        return false;
    for (uint32_t i = 0; i < tape->incoming.count; i++) {
        const hx_tape_value *expected = &tape->incoming.items[i];
        if (!is_alike(expected->standin, incoming[i]))
            return false;
        for (uint32_t k = 0; k < 2; k++) {
            uint64_t own = hx_identity_at(incoming, 2 * i + k);
            if (own != hx_identity_at(incoming, expected->identities[k]) ||
                (own == 0) != (expected->identities[k] == HX_NONE))
                return false;
        }
    }
    return true;
}
