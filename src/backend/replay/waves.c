/* An arena planned for the Program's own order would give one branch the memory that another has
 * just left, and so make it wait. Launches that are to overlap are therefore brought together
 * first. That costs memory, so it is done only for those too small to fill a GPU. */
#include "backend/replay/tape.h"

#include <string.h>

/* Moving this takes a large GPU several times as long as starting a kernel. */
#define WAVE_BYTES ((size_t)32 << 20)
#define WAVE_LAUNCHES 8
#define LOOKAHEAD 64

size_t hx_launch_bytes(const hx_tape *tape, const hx_tape_launch *launch)
{
    const hx_tape_call *call = &tape->calls.items[launch->call];
    const hx_params *params = hx_call_schedule(call)->params;
    const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
    size_t words = 0;
    for (size_t k = 0; k < uses->count; k++) {
        const hx_tape_place *place = hx_launch_place(tape, launch, uses->items[k].place);
        /* Rows that lie closer than N words are compressed, or repeated. */
        size_t row = place->row_stride > 0 ? HX_MIN(place->row_stride, params->n) : params->n;
        words +=
            hx_basis_count(uses->items[k].rows) * row * (place->batch_stride ? call->batch : 1);
    }
    return words * params->word_bits / 8;
}

static bool is_ready(const hx_tape *tape, const hx_tape_launch *launch, uint32_t wave)
{
    for (uint32_t k = 0; k < launch->after.count; k++)
        if (tape->launches.items[tape->edges.items[launch->after.first + k]].wave >= wave)
            return false;
    return launch->wave == HX_NONE;
}

hx_status hx_tape_form_waves(hx_tape *tape)
{
    HX_TRY(hx_tape_find_edges(tape));
    hx_tape_launch *launches = tape->launches.items;
    size_t count = tape->launches.count;
    HX_LOCAL hx_tape_launch *sorted = hx_allocate(count, sizeof *sorted);
    if (!sorted)
        return hx_failure();
    for (size_t i = 0; i < count; i++)
        launches[i].wave = HX_NONE;
    uint32_t wave = 0;
    for (size_t first = 0, placed = 0; first < count; first++) {
        if (launches[first].wave != HX_NONE)
            continue;
        size_t bytes = 0, room = WAVE_LAUNCHES;
        for (size_t i = first; i < HX_MIN(count, first + LOOKAHEAD) && room > 0; i++) {
            if (!is_ready(tape, &launches[i], wave))
                continue;
            bytes += hx_launch_bytes(tape, &launches[i]);
            if (i > first && bytes > WAVE_BYTES)
                break;
            launches[i].wave = wave;
            sorted[placed++] = launches[i];
            room--;
        }
        wave++;
    }
    if (count > 0)
        memcpy(launches, sorted, count * sizeof *sorted);
    return HX_OK;
}
