/* Finding or making the tape for what comes into a segment. */
#include "backend/budget/budget.h"
#include "ir/unknown.h"

/* Of one segment: enough for a loop that goes through every depth. */
#define MAX_TAPES 64

hx_status hx_replay_refuse_capture(const hx_replay *replay, const char *action)
{
    if (!replay->captured)
        return HX_OK;
    return hx_fail(HX_ERROR_STATE,
                   "runner_replay: the stream is being captured, and the runner would have to %s; "
                   "capture only a plan that is replayed whole, after one replay like it",
                   action);
}

/* The old one goes first, so that the two are never held together. */
static hx_status make_room(hx_replay *replay, const hx_tape *tape)
{
    if (tape->arena_bytes > (replay->arena ? replay->arena->bytes : 0)) {
        HX_TRY(hx_replay_refuse_capture(replay, "allocate its arena"));
        hx_release_variable(&replay->arena);
        replay->live_bytes = 0;
        replay->arena = hx_replay_allocate(replay, tape->arena_bytes);
        if (!replay->arena)
            return hx_failure();
    }
    replay->live_bytes = HX_MAX(replay->live_bytes, tape->live_bytes);
    return HX_OK;
}

static hx_tape *take_out(hx_segment *segment, size_t index)
{
    hx_tape *taken = segment->tapes.items[index];
    for (segment->tapes.count--; index < segment->tapes.count; index++)
        segment->tapes.items[index] = segment->tapes.items[index + 1];
    return taken;
}

static hx_status add_tape(hx_replay *replay, const hx_reel *reel, hx_segment *segment)
{
    HX_TRY(hx_replay_refuse_capture(replay, "record a tape"));
    if (segment->tapes.count == MAX_TAPES) {
        if (replay->stream)
            HX_TRY(hx_stream_wait(replay->stream));
        hx_release(take_out(segment, 0));
    }
    hx_tape *tape = hx_tape_record(reel->routine, segment, reel->incoming, replay->device,
                                   hx_replay_has_graphs(replay));
    if (!tape || (!replay->budget && hx_tapes_build(&tape, 1) != HX_OK) ||
        !hx_append(&segment->tapes, tape)) {
        hx_release(tape);
        return hx_failure();
    }
    replay->recordings++;
    return HX_OK;
}

hx_tape *hx_replay_tape(hx_replay *replay, const hx_reel *reel, hx_segment *segment)
{
    size_t index = segment->tapes.count;
    while (index > 0 && !hx_tape_fits(segment->tapes.items[index - 1], reel->incoming))
        index--;
    if (index == 0 && add_tape(replay, reel, segment) != HX_OK)
        return NULL;
    hx_tape *tape = take_out(segment, index > 0 ? index - 1 : segment->tapes.count - 1);
    segment->tapes.items[segment->tapes.count++] = tape;
    return tape;
}

/* The same, with room in the arena. */
static hx_tape *tape_for(hx_replay *replay, const hx_reel *reel, hx_segment *segment)
{
    hx_tape *tape = hx_replay_tape(replay, reel, segment);
    return tape && make_room(replay, tape) == HX_OK ? tape : NULL;
}

static bool is_within_reach(const hx_frame *frame, const hx_segment *segment)
{
    for (size_t i = 0; i < segment->incoming.count; i++) {
        const hx_tensor *tensor = frame->values[segment->incoming.items[i]]->tensor;
        if (tensor->device != frame->replay->device || tensor->buffer->secrecy == HX_SECRET)
            return false;
    }
    return true;
}

/* A view that kernels cannot read is copied, anew in each run. */
static hx_status lay_out(const hx_frame *frame, hx_value **value)
{
    if (hx_is_laid_out(*value))
        return HX_OK;
    HX_TRY(hx_replay_refuse_capture(frame->replay, "copy an unaligned view"));
    hx_value *packed = hx_value_pack(*value);
    if (!packed)
        return hx_failure();
    hx_release(*value);
    *value = packed;
    return HX_OK;
}

static hx_status play(const hx_frame *frame, const hx_reel *reel, hx_segment *segment)
{
    hx_tape *tape = tape_for(frame->replay, reel, segment);
    return tape ? hx_tape_play(tape, frame, reel) : hx_failure();
}

hx_status hx_replay_segment(const hx_frame *frame, const hx_reel *reel, hx_segment *segment,
                            bool *declined)
{
    const hx_ids *incoming = &segment->incoming;
    *declined = !frame->replay->budget && !is_within_reach(frame, segment);
    if (*declined)
        return HX_OK;
    for (size_t i = 0; i < incoming->count; i++) {
        HX_TRY(lay_out(frame, &frame->values[incoming->items[i]]));
        reel->incoming[i] = frame->values[incoming->items[i]];
    }
    HX_TRY((frame->replay->budget ? hx_budget_segment : play)(frame, reel, segment));
    for (size_t i = 0; i < incoming->count; i++)
        if (frame->routine->values[incoming->items[i]].last_reader < segment->end)
            hx_release_variable(&frame->values[incoming->items[i]]);
    return HX_OK;
}

/* That of an encrypted constant, which all else must share; or else any. */
static uint64_t likely_key_set(const hx_program *program, const hx_value *const *constants)
{
    for (size_t i = 0; i < program->materials.count; i++)
        if (constants[i] && constants[i]->state.key_set)
            return constants[i]->state.key_set;
    return 1;
}

static bool is_predictable(const hx_routine *routine, const hx_segment *segment)
{
    for (size_t i = 0; i < segment->incoming.count; i++) {
        const hx_state *type = hx_type_of(routine->program, segment->incoming.items[i]);
        bool is_material = routine->values[segment->incoming.items[i]].mobility == HX_MATERIAL;
        if (hx_lacks_facts(type) || (type->kind == HX_TABLE && !is_material))
            return false;
    }
    return true;
}

static hx_status anticipate(hx_replay *replay, const hx_reel *reel, hx_segment *segment,
                            const hx_value *const *constants)
{
    const hx_program *program = reel->routine->program;
    HX_AUTO hx_values *standins = hx_values_create(segment->incoming.count);
    uint64_t key_set = likely_key_set(program, constants);
    for (size_t i = 0; standins && i < standins->count; i++) {
        hx_id id = segment->incoming.items[i];
        const hx_value_plan *plan = &reel->routine->values[id];
        const hx_value *constant = plan->mobility == HX_MATERIAL ? constants[plan->material] : NULL;
        hx_state state = constant ? constant->state : *hx_type_of(program, id);
        state.params = program->params->id;
        if (!constant && (state.kind == HX_CIPHERTEXT || hx_is_key(state.kind)))
            state.key_set = key_set;
        const hx_tensor *like = constant && hx_is_laid_out(constant) ? constant->tensor : NULL;
        standins->items[i] = state.kind == HX_TABLE
                                 ? hx_retain(constant)
                                 : hx_standin_create(program->params, &state, like, replay->device);
        reel->incoming[i] = standins->items[i];
        if (!standins->items[i])
            return hx_failure();
    }
    return standins && tape_for(replay, reel, segment) ? HX_OK : hx_failure();
}

hx_status hx_replay_anticipate(hx_replay *replay, const hx_value *const *constants)
{
    const hx_reel *reel = replay->reels.items[0];
    const hx_program *program = reel->routine->program;
    if (program->changes_key_set || hx_may_transfer(program->effects))
        return HX_OK;
    hx_saved_error before = hx_error_save();
    for (size_t i = 0; i < reel->segments.count; i++) {
        hx_segment *segment = &reel->segments.items[i];
        hx_status status = is_predictable(reel->routine, segment)
                               ? anticipate(replay, reel, segment, constants)
                               : HX_OK;
        /* Constants that do not go together may yet be replaced, and are for a run to refuse. */
        if (status != HX_OK && status != HX_ERROR_STATE)
            return status;
    }
    hx_error_restore(&before);
    return HX_OK;
}
