/* Writing a score, by interpreting the routine on phantoms: values whose buffers have no memory,
 * and say where the words will be. Scalars and tables are real, since they steer the run. */
#include "backend/budget/parts.h"

#include "backend/implementation.h"
#include "ops/catalogue.h"

#include <string.h>

/* A score takes memory for each. */
#define MAX_LAUNCHES ((size_t)1 << 22)

typedef enum whereabouts {
    IN_PLACE, /* the caller's, or a host step's, and within the device's reach */
    IN_SOURCE,
    IN_ROOM
} whereabouts;

typedef struct phantom {
    hx_buffer buffer; /* with the exact bytes, in a room */
    whereabouts where;
    uint32_t number; /* of the source or room */
} phantom;

static const hx_class phantom_class = {.name = "phantom"};

typedef struct hx_rehearsal {
    const char *call;
    hx_replay *replay;
    hx_score *score;
    hx_interner pieces; /* by name */
    uint32_t sources;
    bool lacks_scalar;
} rehearsal;

static void destroy_score(void *object)
{
    hx_score *score = object;
    for (size_t i = 0; i < score->plays.count; i++)
        hx_release(score->plays.items[i].tape);
    const void *lists[] = {score->plays.items, score->cues.items, score->reads.items,
                           score->pieces.items, score->rooms.items};
    for (size_t i = 0; i < HX_COUNT(lists); i++)
        hx_free(lists[i]);
}

static const hx_class score_class = {.name = "hx_score", .destroy = destroy_score};

/* ---- Phantoms ---- */

/* NULL for a real one. */
static const phantom *phantom_of(const hx_tensor *tensor)
{
    return tensor->buffer->object.type == &phantom_class ? (const phantom *)tensor->buffer : NULL;
}

static hx_status haunt(hx_tensor *tensor, whereabouts where, size_t number)
{
    phantom *made = hx_object_create(&phantom_class, sizeof *made);
    if (!made)
        return hx_failure();
    made->buffer.bytes = hx_tensor_bytes(tensor);
    made->where = where;
    made->number = (uint32_t)number;
    tensor->buffer = &made->buffer;
    return HX_OK;
}

/* No tape reads an ordinary tensor, so its shape does not matter. */
static hx_value *shapeless(const hx_params *params, const hx_state *state)
{
    HX_AUTO hx_tensor *tensor = hx_object_create(&hx_tensor_class, sizeof *tensor);
    if (tensor)
        tensor->device = hx_host();
    return hx_value_wrap(params, state, tensor);
}

static hx_value *phantom_value(const hx_params *params, const hx_state *state, bool is_in_place,
                               size_t source)
{
    HX_AUTO hx_value *value = state->kind == HX_TENSOR
                                  ? shapeless(params, state)
                                  : hx_standin_create(params, state, NULL, hx_host());
    return value && haunt(value->tensor, is_in_place ? IN_PLACE : IN_SOURCE, source) == HX_OK
               ? hx_take(&value)
               : NULL;
}

/* Its room lasts through the latest play. */
static void note_use(const rehearsal *r, const hx_value *value)
{
    const phantom *own = phantom_of(value->tensor);
    if (own && own->where == IN_ROOM)
        r->score->rooms.items[own->number].last = r->score->plays.count - 1;
}

/* ---- Segments ---- */

static bool add_room(hx_score *score, size_t bytes)
{
    size_t now = score->plays.count - 1;
    return hx_append(&score->rooms, ((hx_room){hx_aligned_in_block(bytes), now, now, 0}));
}

static hx_status make_room(void *context, hx_tensor *tensor)
{
    hx_score *score = context;
    return add_room(score, hx_tensor_bytes(tensor)) ? haunt(tensor, IN_ROOM, score->rooms.count - 1)
                                                    : hx_failure();
}

static hx_basis rows_read(const hx_schedule *schedule, const hx_place_use *use)
{
    hx_basis rows = HX_NO_PRIMES;
    HX_FOR_EACH_PRIME (id, use->rows)
        rows = hx_basis_with(rows, hx_basis_row(schedule->places.items[use->place].rows, id));
    return rows;
}

static hx_status add_read(rehearsal *r, const hx_tape *tape, const hx_tape_launch *launch,
                          const hx_place_use *use)
{
    const hx_tape_place *place = hx_launch_place(tape, launch, use->place);
    const hx_tape_slot *slot = &tape->slots.items[place->slot];
    if (slot->kind != HX_INCOMING_SLOT || phantom_of(slot->tensor)->where != IN_SOURCE)
        return HX_OK;
    const hx_tape_call *call = &tape->calls.items[launch->call];
    size_t word = hx_dtype_bytes(slot->tensor->dtype);
    bool is_batch = call->batch > 1 && place->batch_stride > 0;
    hx_piece_name name = {.source = phantom_of(slot->tensor)->number,
                          .entries = is_batch ? (uint32_t)call->batch : 1,
                          .offset = place->offset,
                          .row_stride = place->row_stride * word,
                          .batch_stride = is_batch ? place->batch_stride * word : 0,
                          .row_bytes = slot->tensor->shape[slot->tensor->rank - 1] * word};
    hx_score *score = r->score;
    hx_read read = {.piece = hx_intern(&r->pieces, &name, sizeof name),
                    .place = use->place,
                    .rows = rows_read(hx_call_schedule(call), use)};
    bool added =
        read.piece != HX_NONE && hx_append(&score->reads, read) &&
        (read.piece < score->pieces.count || hx_append(&score->pieces, ((hx_piece){.name = name})));
    return added ? HX_OK : hx_failure();
}

static hx_status add_cues(rehearsal *r, const hx_tape *tape)
{
    hx_score *score = r->score;
    if (score->cues.count + score->plays.count + tape->launches.count > MAX_LAUNCHES ||
        score->reads.count > 8 * MAX_LAUNCHES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: a memory budget plans each launch, and this run has millions; run its "
                       "loops in parts",
                       r->call);
    for (size_t i = 0; i < tape->launches.count; i++) {
        const hx_tape_launch *launch = &tape->launches.items[i];
        const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
        hx_cue cue = {.reads.first = (uint32_t)score->reads.count};
        for (size_t k = 0; k < uses->count; k++)
            HX_TRY(add_read(r, tape, launch, &uses->items[k]));
        cue.reads.count = (uint32_t)score->reads.count - cue.reads.first;
        if (!hx_append(&score->cues, cue))
            return hx_failure();
    }
    return HX_OK;
}

hx_status hx_rehearse_segment(const hx_frame *frame, const hx_reel *reel, hx_segment *segment)
{
    rehearsal *r = frame->replay->budget->rehearsal;
    hx_score *score = r->score;
    for (size_t i = 0; i < segment->incoming.count; i++)
        if (reel->incoming[i]->state.kind == HX_TABLE && phantom_of(reel->incoming[i]->tensor))
            return hx_fail(HX_ERROR_STATE,
                           "%s: under a memory budget, a region's table must be an input or a "
                           "material, and not a step's result",
                           r->call);
    hx_play play = {hx_replay_tape(r->replay, reel, segment), (uint32_t)score->cues.count,
                    (uint32_t)score->rooms.count};
    if (!play.tape || !hx_append(&score->plays, play))
        return hx_failure();
    hx_retain(play.tape);
    r->replay->live_bytes = HX_MAX(r->replay->live_bytes, play.tape->live_bytes);
    for (size_t i = 0; i < segment->incoming.count; i++)
        note_use(r, reel->incoming[i]);
    if (!add_room(score, play.tape->arena_bytes))
        return hx_failure();
    HX_TRY(hx_tape_bind(play.tape, frame, reel, make_room, score));
    return add_cues(r, play.tape);
}

/* ---- Other steps ---- */

bool hx_runs_regions(const hx_routine *routine, size_t index)
{
    const hx_implementation *implementation = routine->implementations[index];
    return implementation == &hx_host_control || implementation == &hx_first_run;
}

static hx_status steer(rehearsal *r, const hx_frame *frame, size_t index)
{
    const hx_op *op = &frame->routine->program->ops.items[index];
    r->lacks_scalar = (op->def == &hx_op_control_for || op->def == &hx_op_control_if) &&
                      phantom_of(frame->values[op->operands[0]]->tensor);
    if (!r->lacks_scalar)
        return hx_frame_step(frame, index);
    return hx_fail(HX_ERROR_STATE,
                   "%s: a memory budget plans a run before it starts, so %s must be decided by "
                   "scalar inputs and constants alone",
                   r->call, op->def->name);
}

static bool gives_known_scalars(const hx_op *op, const hx_values *operands,
                                const hx_inference *inferred)
{
    bool known = hx_op_effects(op) == HX_PURE;
    for (size_t k = 0; k < operands->count; k++)
        known &= !phantom_of(operands->items[k]->tensor);
    for (size_t i = 0; i < inferred->result_count; i++)
        known &= hx_is_scalar(&inferred->results[i]);
    return known;
}

hx_status hx_rehearse_step(const hx_frame *frame, size_t index)
{
    const hx_budget *budget = frame->replay->budget;
    rehearsal *r = budget->rehearsal;
    const hx_program *program = frame->routine->program;
    const hx_op *op = &program->ops.items[index];
    if (hx_runs_regions(frame->routine, index))
        return steer(r, frame, index);
    if (op->def == &hx_op_control_transfer)
        return hx_fail(HX_ERROR_STATE,
                       "%s: a memory budget decides where values lie; leave control.transfer out",
                       r->call);
    HX_AUTO hx_values *operands = hx_values_create(op->operand_count);
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++) {
        operands->items[k] = hx_retain(frame->values[op->operands[k]]);
        note_use(r, operands->items[k]);
    }
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_values(program->params, op, hx_values_items(operands), &inferred));
    if (gives_known_scalars(op, operands, &inferred))
        return hx_perform_step(frame, index);
    for (hx_id i = 0; i < op->result_count; i++) {
        frame->values[op->first_result + i] =
            phantom_value(program->params, &inferred.results[i],
                          budget->device->kind == HX_DEVICE_CPU, r->sources++);
        if (!frame->values[op->first_result + i])
            return hx_failure();
    }
    return HX_OK;
}

/* ---- The whole ---- */

static hx_value *understudy(const hx_params *params, const hx_casting *casting, size_t source,
                            const hx_value *value)
{
    const hx_role_facts *role = &casting->roles[source];
    bool is_read = casting->reads_scalars || source >= casting->input_count;
    if (role->state.kind == HX_TABLE || (hx_is_scalar(&role->state) && is_read))
        return hx_retain(value);
    hx_value *made = phantom_value(params, &role->state, role->is_in_place, source);
    if (made && role->has_strides)
        memcpy(made->tensor->strides, role->strides, sizeof role->strides);
    return made;
}

static void set_results_apart(hx_score *score, const hx_values *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        const phantom *own = phantom_of(outputs->items[i]->tensor);
        if (!own || own->where != IN_ROOM || score->rooms.items[own->number].size == 0)
            continue;
        score->rooms.items[own->number].size = 0;
        score->result_bytes += own->buffer.bytes;
    }
}

hx_score *hx_rehearse(const char *call, hx_replay *replay, const hx_casting *casting,
                      const hx_value *const *values, bool *lacks_scalar)
{
    const hx_routine *routine = replay->reels.items[0]->routine;
    HX_AUTO hx_score *score = hx_object_create(&score_class, sizeof *score);
    HX_AUTO hx_values *cast = hx_values_create(casting->count);
    HX_AUTO hx_values *outputs = hx_values_create(routine->program->outputs.count);
    if (!score || !cast || !outputs)
        return NULL;
    for (size_t i = 0; i < cast->count; i++) {
        cast->items[i] = understudy(routine->program->params, casting, i, values[i]);
        if (!cast->items[i])
            return NULL;
    }
    score->lasting_sources = cast->count;
    rehearsal r = {
        .call = call, .replay = replay, .score = score, .sources = (uint32_t)cast->count};
    hx_supply supply = {.values = hx_values_items(cast) + casting->input_count};
    replay->budget->rehearsal = &r;
    hx_status status =
        hx_routine_run(routine, hx_values_items(cast), &supply, replay, outputs->items);
    replay->budget->rehearsal = NULL;
    hx_interner_clear(&r.pieces);
    *lacks_scalar = r.lacks_scalar;
    if (status != HX_OK)
        return NULL;
    set_results_apart(score, outputs);
    return hx_take(&score);
}
