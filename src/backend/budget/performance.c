/* A run that follows the score. The host queues each launch right after its copies, and is soon far
 * ahead of the device, so events alone decide how early a copy starts. */
#include "backend/budget/parts.h"

typedef struct playing {
    hx_replay *replay;
    hx_budget *budget;
    const hx_play *play;
    size_t next_room;
} playing;

static char *in_block(const hx_budget *budget, size_t offset)
{
    return budget->block ? (char *)budget->block->data + offset : NULL;
}

static hx_status take_room(void *context, hx_tensor *tensor)
{
    playing *p = context;
    const hx_room *room = &p->budget->score->rooms.items[p->next_room++];
    tensor->buffer = room->size > 0 ? hx_retain(p->budget->block)
                                    : hx_replay_allocate(p->replay, hx_tensor_bytes(tensor));
    if (!tensor->buffer)
        return hx_failure();
    tensor->data = room->size > 0 ? in_block(p->budget, room->offset) : tensor->buffer->data;
    return HX_OK;
}

/* ---- Copies ---- */

/* One copy for each run of rows that lie together. `from` and `to` are those of the first row. */
static hx_status send_entry(hx_feeder *feeder, const hx_piece *piece, hx_basis rows, char *to,
                            const char *from)
{
    const hx_piece_name *name = &piece->name;
    for (unsigned first = hx_basis_next(rows, 0), end; first < HX_MAX_PRIMES;
         first = hx_basis_next(rows, end)) {
        end = first + 1;
        while (name->row_stride == name->row_bytes && end < HX_MAX_PRIMES &&
               hx_basis_has(rows, end))
            end++;
        size_t row = first - piece->first_row;
        HX_TRY(hx_feeder_send(feeder, to + row * name->row_bytes, from + row * name->row_stride,
                              (end - first) * name->row_bytes));
    }
    return HX_OK;
}

/* Makes the copies of a read, if it has any, and leads its view from the host to the block. */
static hx_status supply(hx_budget *budget, const hx_read *read, hx_view *view, size_t word_bytes)
{
    const hx_piece *piece = &budget->score->pieces.items[read->piece];
    const hx_piece_name *name = &piece->name;
    const char *from = (char *)view->data + piece->first_row * name->row_stride;
    char *to = in_block(budget, read->offset);
    *view = (hx_view){to - piece->first_row * name->row_bytes, name->row_bytes / word_bytes,
                      name->entries > 1 ? piece->entry_bytes / word_bytes : 0};

    bool lasts = name->source < budget->score->lasting_sources;
    if (piece->is_resident && !budget->sources[name->source].is_new)
        return HX_OK;
    if (read->awaits)
        HX_TRY(hx_feeder_await(budget->feeder));
    size_t bytes = hx_sent_bytes(budget->score, read);
    for (size_t entry = 0; bytes > 0 && entry < name->entries; entry++)
        HX_TRY(send_entry(budget->feeder, piece, read->sends, to + entry * piece->entry_bytes,
                          from + entry * name->batch_stride));
    budget->moved_bytes += bytes;
    budget->pinned_bytes += lasts && budget->sources[name->source].is_pinned ? bytes : 0;
    return HX_OK;
}

/* ---- Segments ---- */

static hx_status launch(const playing *p, size_t index)
{
    hx_budget *budget = p->budget;
    const hx_score *score = budget->score;
    hx_tape *tape = p->play->tape;
    const hx_tape_launch *own = &tape->launches.items[index];
    const hx_cue *cue = &score->cues.items[p->play->first_cue + index];
    size_t word_bytes = hx_call_schedule(&tape->calls.items[own->call])->params->word_bits / 8;
    char *arena = in_block(budget, score->rooms.items[p->play->first_room].offset);
    hx_tape_view(tape, own, arena);
    size_t before = budget->moved_bytes;
    for (uint32_t k = 0; k < cue->reads.count; k++) {
        const hx_read *read = &score->reads.items[cue->reads.first + k];
        HX_TRY(supply(budget, read, &tape->views[read->place], word_bytes));
    }
    if (budget->moved_bytes > before)
        HX_TRY(hx_feeder_deliver(budget->feeder, p->replay->stream));
    HX_TRY(hx_tape_launch_viewed(tape, own, arena, p->replay));
    return cue->marks ? hx_feeder_mark(budget->feeder, p->replay->stream) : HX_OK;
}

static hx_status launch_all(const playing *p)
{
    hx_feeder *feeder = p->budget->feeder;
    if (feeder && p->budget->next_play == 1) { /* the run before may still read the block */
        HX_TRY(hx_feeder_mark(feeder, p->replay->stream));
        HX_TRY(hx_feeder_await(feeder));
    }
    for (size_t i = 0; i < p->play->tape->launches.count; i++)
        HX_TRY(launch(p, i));
    return HX_OK;
}

static hx_status launch_on_stream(const playing *p, hx_stream *stream)
{
    hx_tape_name_buffers(p->play->tape, stream);
    if (p->budget->block)
        hx_stream_will_write(stream, p->budget->block);
    HX_TRY(hx_stream_begin(stream));
    return hx_stream_end_after(stream, launch_all(p));
}

hx_status hx_perform_segment(const hx_frame *frame, const hx_reel *reel)
{
    hx_replay *replay = frame->replay;
    hx_budget *budget = replay->budget;
    const hx_score *score = budget->score;
    const hx_play *play =
        budget->next_play < score->plays.count ? &score->plays.items[budget->next_play++] : NULL;
    if (!play || !hx_tape_fits(play->tape, reel->incoming))
        return hx_fail(HX_ERROR_STATE,
                       "run: a step on the host gave another result than its state rule foretold, "
                       "so the run cannot keep to its memory budget; run it without one");
    for (size_t i = 0; i < play->tape->incoming.count; i++)
        if (reel->incoming[i]->tensor->buffer->secrecy == HX_SECRET)
            return hx_fail(HX_ERROR_SECURITY,
                           "run: a runner with a memory budget does no arithmetic on secrets; use "
                           "one without for this plan");
    playing p = {replay, budget, play, play->first_room + 1};
    HX_TRY(hx_tape_bind(play->tape, frame, reel, take_room, &p));
    return replay->stream ? launch_on_stream(&p, replay->stream) : launch_all(&p);
}

/* ---- Other steps ---- */

/* A value on the host that is row-major and no part of the block, which a later play overwrites. */
static hx_value *on_host(const hx_budget *budget, const hx_value *value)
{
    hx_device *host = budget->device->kind == HX_DEVICE_CPU ? budget->device : hx_host();
    HX_AUTO hx_value *moved = hx_value_move(value, host);
    if (!moved || moved->state.kind == HX_TABLE ||
        (moved->tensor->buffer != budget->block && hx_tensor_is_row_major(moved->tensor) &&
         hx_is_laid_out(moved)))
        return hx_take(&moved);
    return hx_value_pack(moved);
}

/* Such a step allocates as it likes, so it runs where that costs the budget nothing. */
hx_status hx_perform_step(const hx_frame *frame, size_t index)
{
    if (hx_runs_regions(frame->routine, index))
        return hx_frame_step(frame, index);
    const hx_budget *budget = frame->replay->budget;
    const hx_op *op = &frame->routine->program->ops.items[index];
    HX_AUTO hx_values *operands = hx_values_create(op->operand_count);
    for (size_t k = 0; operands && k < op->operand_count; k++) {
        operands->items[k] = on_host(budget, frame->values[op->operands[k]]);
        if (!operands->items[k])
            return hx_failure();
    }
    if (!operands)
        return hx_failure();
    const hx_frame alone = {.routine = frame->routine, .values = frame->values};
    HX_TRY(hx_frame_step_on(&alone, index, hx_values_items(operands)));
    for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++) {
        HX_AUTO hx_value *given = frame->values[id];
        frame->values[id] = on_host(budget, given);
        if (!frame->values[id])
            return hx_failure();
    }
    return HX_OK;
}

/* ---- The whole ---- */

/* Locking pages costs more than one copy saves, so an input must have come before. */
static void meet_source(const hx_budget *budget, size_t number, const hx_tensor *tensor)
{
    hx_budget_source *source = &budget->sources[number];
    bool is_back = source->tensor && source->tensor->buffer == tensor->buffer;
    source->is_new = !is_back || source->tensor->data != tensor->data || tensor->buffer->may_change;
    source->is_pinned = source->is_streamed && tensor->buffer->secrecy == HX_PUBLIC &&
                        (is_back || number >= budget->casting->input_count) &&
                        hx_buffer_pin(tensor->buffer, budget->device);
    hx_release(source->tensor);
    source->tensor = hx_is_in_place(budget, tensor) ? NULL : hx_retain(tensor);
}

hx_status hx_perform(hx_replay *replay, const hx_value *const *sources, hx_value **outputs)
{
    hx_budget *budget = replay->budget;
    size_t count = budget->casting->count;
    for (size_t i = 0; i < count; i++)
        meet_source(budget, i, sources[i]->tensor);
    budget->next_play = budget->moved_bytes = budget->pinned_bytes = 0;
    hx_supply supply = {.values = sources + budget->casting->input_count};
    hx_status status =
        hx_routine_run(replay->reels.items[0]->routine, sources, &supply, replay, outputs);
    if (status == HX_OK && budget->feeder)
        status = hx_feeder_finish(budget->feeder);
    if (status == HX_OK)
        return HX_OK;
    hx_saved_error cause = hx_error_save();
    if (budget->feeder && hx_feeder_finish(budget->feeder) != HX_OK)
        hx_error_restore(&cause);
    for (size_t i = 0; i < count; i++) /* its residents may be half there */
        hx_release_variable(&budget->sources[i].tensor);
    return status;
}
