/* Keeping a score that suits what the runs bring, and refusing one that does not fit. */
#include "backend/budget/parts.h"

#include "device/pool.h"
#include "ir/unknown.h"

/* The driver rounds allocations up, and keeps the kernels' code on the card too. It says neither
 * beforehand, so a part of what the budget has above the smallest is left for them. */
#define DRIVER_SHARE 8
#define MAX_DRIVER_BYTES ((size_t)64 << 20)

void hx_budget_forget(hx_budget *budget)
{
    for (size_t i = 0; budget->casting && i < budget->casting->count; i++)
        hx_release(budget->sources[i].tensor);
    hx_free(budget->sources);
    budget->sources = NULL;
    hx_release_variable(&budget->score);
    hx_release_variable(&budget->casting);
    budget->moved_bytes = budget->pinned_bytes = 0;
    if (budget->block) {
        hx_release_variable(&budget->block);
        hx_pool_empty(budget->device);
    }
}

static void destroy_budget(void *object)
{
    hx_budget *budget = object;
    hx_budget_forget(budget);
    hx_release(budget->feeder);
    for (size_t i = 0; i < budget->tables.count; i++)
        hx_release(budget->tables.items[i]);
    hx_free(budget->tables.items);
    hx_interner_clear(&budget->counted);
}

static const hx_class budget_class = {.name = "hx_budget", .destroy = destroy_budget};

hx_budget *hx_budget_create(hx_device *device, size_t bytes)
{
    HX_AUTO hx_budget *budget = hx_object_create(&budget_class, sizeof *budget);
    if (!budget)
        return NULL;
    budget->device = device;
    budget->bytes = bytes;
    if (device->kind == HX_DEVICE_CUDA && !(budget->feeder = hx_feeder_create(device)))
        return NULL;
    return hx_take(&budget);
}

/* ---- What a score needs ---- */

static hx_status count_once(hx_budget *budget, const void *object, size_t bytes)
{
    if (hx_interner_find(&budget->counted, &object, sizeof object) != HX_NONE)
        return HX_OK;
    if (!hx_append(&budget->tables, object))
        return hx_failure();
    hx_retain(object);
    if (hx_intern(&budget->counted, &object, sizeof object) == HX_NONE)
        return hx_failure();
    budget->table_bytes += bytes;
    return HX_OK;
}

static hx_status count_tables(hx_budget *budget, const hx_tape *tape, hx_services *services)
{
    for (size_t i = 0; i < tape->calls.count; i++) {
        const hx_tape_call *call = &tape->calls.items[i];
        HX_TRY(count_once(budget, services, hx_services_ring_bytes(services, budget->device)));
        HX_TRY(count_once(budget, call->kernel, call->table_bytes));
    }
    for (size_t i = 0; i < tape->slots.count; i++) {
        const hx_buffer *table = tape->slots.items[i].table;
        if (table)
            HX_TRY(count_once(budget, table, table->bytes));
    }
    return HX_OK;
}

/* All but the residents and the window. */
static size_t fixed_bytes(const hx_budget *budget, const hx_score *score)
{
    return budget->table_bytes + score->work_bytes + score->result_bytes;
}

static double mebibytes(size_t bytes)
{
    return (double)bytes / (1 << 20);
}

static hx_status fit(const hx_budget *budget, hx_score *score)
{
    HX_TRY(hx_score_measure(score));
    size_t smallest = fixed_bytes(budget, score) + score->least_window;
    if (budget->bytes < smallest)
        return hx_fail(HX_ERROR_MEMORY,
                       "a memory budget of %zu bytes is too small for this plan on %s; the "
                       "smallest that works is %zu bytes (%.1f MiB for intermediates, %.1f for "
                       "results, %.1f for tables, and %.1f that one launch reads from the host)",
                       budget->bytes, budget->device->name, smallest, mebibytes(score->work_bytes),
                       mebibytes(score->result_bytes), mebibytes(budget->table_bytes),
                       mebibytes(score->least_window));
    size_t spare = budget->bytes - smallest;
    return hx_score_place(score, score->least_window + spare -
                                     HX_MIN(spare / DRIVER_SHARE, MAX_DRIVER_BYTES));
}

static hx_status build_kernels(const hx_score *score)
{
    HX_LOCAL hx_tape **tapes = hx_allocate(score->plays.count, sizeof(hx_tape *));
    if (!tapes)
        return hx_failure();
    for (size_t i = 0; i < score->plays.count; i++)
        tapes[i] = score->plays.items[i].tape;
    return hx_tapes_build(tapes, score->plays.count);
}

/* ---- Writing one ---- */

static hx_status adopt(hx_budget *budget, hx_score *score, hx_casting *casting)
{
    budget->sources = hx_allocate(casting->count, sizeof *budget->sources);
    if (!budget->sources)
        return hx_failure();
    budget->score = hx_retain(score);
    budget->casting = hx_retain(casting);
    for (size_t i = 0; i < score->pieces.count; i++) {
        const hx_piece *piece = &score->pieces.items[i];
        if (!piece->is_resident && piece->name.source < casting->count)
            budget->sources[piece->name.source].is_streamed = true;
    }
    return HX_OK;
}

/* The old block goes first, and the pool keeps nothing, so that neither adds to the new peak. */
static hx_status write_score(const char *call, hx_replay *replay, const hx_value *const *values,
                             bool reads_scalars, bool *lacks_scalar)
{
    hx_budget *budget = replay->budget;
    const hx_routine *routine = replay->reels.items[0]->routine;
    hx_budget_forget(budget);
    hx_pool_empty(budget->device);
    HX_AUTO hx_casting *casting = hx_cast(budget, routine->program, values, reads_scalars);
    HX_AUTO hx_score *score =
        casting ? hx_rehearse(call, replay, casting, values, lacks_scalar) : NULL;
    if (!score)
        return hx_failure();
    for (size_t i = 0; i < score->plays.count; i++)
        HX_TRY(count_tables(budget, score->plays.items[i].tape,
                            hx_backend_services(routine->backend)));
    HX_TRY(fit(budget, score));
    HX_TRY(build_kernels(score));
    return adopt(budget, score, casting);
}

static bool says_enough(const hx_state *type)
{
    return !hx_lacks_facts(type) && type->kind != HX_TABLE;
}

hx_status hx_budget_anticipate(const char *call, hx_replay *replay,
                               const hx_value *const *constants)
{
    const hx_program *program = replay->reels.items[0]->routine->program;
    size_t inputs = program->inputs.count;
    HX_LOCAL const hx_value **values =
        hx_allocate(inputs + program->materials.count, sizeof(hx_value *));
    if (!values)
        return hx_failure();
    bool predictable = !program->changes_key_set;
    for (size_t i = 0; i < inputs; i++)
        predictable &= says_enough(hx_type_of(program, program->inputs.items[i]));
    for (size_t i = 0; i < program->materials.count; i++) {
        const hx_state *type = hx_type_of(program, program->materials.items[i].id);
        values[inputs + i] = constants[i];
        predictable &= constants[i] ? hx_is_laid_out(constants[i]) : hx_is_key(type->kind);
    }
    hx_saved_error before = hx_error_save();
    bool lacks_scalar = false;
    hx_status status =
        predictable ? write_score(call, replay, values, false, &lacks_scalar) : HX_OK;
    /* A run brings the scalars. Constants that do not go together may yet be replaced. */
    if (status != HX_OK && status != HX_ERROR_STATE)
        return status;
    hx_error_restore(&before);
    return HX_OK;
}

/* Most scalars do not steer the run, and then the score serves any. */
static hx_status find_score(const char *call, hx_replay *replay, const hx_value *const *values)
{
    const hx_budget *budget = replay->budget;
    bool reads_scalars = budget->casting && budget->casting->reads_scalars, lacks_scalar = false;
    if (budget->casting) {
        HX_AUTO hx_casting *casting =
            hx_cast(budget, replay->reels.items[0]->routine->program, values, reads_scalars);
        if (!casting)
            return hx_failure();
        if (hx_same_casting(casting, budget->casting))
            return HX_OK;
    }
    hx_saved_error before = hx_error_save();
    hx_status status = write_score(call, replay, values, reads_scalars, &lacks_scalar);
    if (!lacks_scalar || reads_scalars)
        return status;
    hx_error_restore(&before);
    return write_score(call, replay, values, true, &lacks_scalar);
}

/* ---- Running ---- */

/* Kernels read it as it lies, or after a copy from the host. */
static hx_value *within_reach(const hx_budget *budget, const hx_value *value)
{
    const hx_tensor *tensor = value->tensor;
    bool is_reached = tensor->device->kind == HX_DEVICE_CPU || tensor->device == budget->device;
    if (hx_is_scalar(&value->state) || (is_reached && hx_is_laid_out(value)))
        return hx_retain(value);
    return tensor->device->kind == HX_DEVICE_CPU ? hx_value_pack(value)
                                                 : hx_value_move(value, hx_host());
}

static size_t block_bytes(const hx_score *score)
{
    return score->work_bytes + score->resident_bytes + score->window_bytes;
}

hx_status hx_budget_run(const char *call, hx_replay *replay, const hx_value *const *inputs,
                        const hx_value *const *materials, hx_value **outputs)
{
    hx_budget *budget = replay->budget;
    const hx_program *program = replay->reels.items[0]->routine->program;
    size_t count = program->inputs.count;
    HX_AUTO hx_values *sources = hx_values_create(count + program->materials.count);
    if (!sources)
        return hx_failure();
    for (size_t i = 0; i < sources->count; i++) {
        sources->items[i] = within_reach(budget, i < count ? inputs[i] : materials[i - count]);
        if (!sources->items[i])
            return hx_failure();
    }
    HX_TRY(find_score(call, replay, hx_values_items(sources)));
    size_t bytes = block_bytes(budget->score);
    if (!budget->block && bytes > 0 && !(budget->block = hx_replay_allocate(replay, bytes)))
        return hx_failure();
    return hx_perform(replay, hx_values_items(sources), outputs);
}

hx_memory_use hx_budget_use(const hx_budget *budget)
{
    const hx_score *score = budget->score;
    if (!score)
        return (hx_memory_use){.budget = budget->bytes};
    size_t fixed = fixed_bytes(budget, score);
    return (hx_memory_use){.budget = budget->bytes,
                           .smallest = fixed + score->least_window,
                           .peak = fixed + score->resident_bytes + score->window_bytes,
                           .tables = budget->table_bytes,
                           .work = score->work_bytes,
                           .results = score->result_bytes,
                           .residents = score->resident_bytes,
                           .window = score->window_bytes,
                           .moved = budget->moved_bytes,
                           .moved_pinned = budget->pinned_bytes};
}

bool hx_budget_is_rehearsing(const hx_budget *budget)
{
    return budget->rehearsal != NULL;
}

hx_status hx_budget_segment(const hx_frame *frame, const hx_reel *reel, hx_segment *segment)
{
    return frame->replay->budget->rehearsal ? hx_rehearse_segment(frame, reel, segment)
                                            : hx_perform_segment(frame, reel);
}

hx_status hx_budget_step(const hx_frame *frame, size_t index)
{
    return (frame->replay->budget->rehearsal ? hx_rehearse_step : hx_perform_step)(frame, index);
}
