/* Where a tape's intermediates, temporaries and workspaces lie. */
#include "backend/replay/tape.h"
#include "base/packing.h"

static void touch(hx_interval *interval, size_t size, size_t wave)
{
    if (interval->size == 0)
        *interval = (hx_interval){.size = size, .first = wave};
    interval->last = wave;
}

/* Sizes are multiples of large powers of two, so the same line of every block would fall into the
 * same few sets of a CPU's caches. This is an odd number of 128-byte steps, and about a line. */
#define STAGGER_BYTES ((size_t)131 * 128)

static size_t staggered(const hx_tape *tape, uint32_t slot)
{
    size_t bytes = tape->slots.items[slot].bytes;
    bool on_cpu = tape->threads > 0;
    return bytes + (on_cpu && bytes >= 16 * STAGGER_BYTES ? STAGGER_BYTES : 0);
}

static void find_lifetimes(const hx_tape *tape, hx_interval *by_slot)
{
    for (size_t i = 0; i < tape->launches.count; i++) {
        const hx_tape_launch *launch = &tape->launches.items[i];
        const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
        for (size_t k = 0; k <= uses->count; k++) {
            uint32_t slot = k < uses->count
                                ? hx_launch_place(tape, launch, uses->items[k].place)->slot
                                : tape->calls.items[launch->call].workspace;
            if (slot != HX_NONE && tape->slots.items[slot].kind == HX_ARENA_SLOT)
                touch(&by_slot[slot], staggered(tape, slot), launch->wave);
        }
    }
}

/* What one launch keeps alive: whole values by slot, and after those each temporary by its place,
 * whatever slot it was given. */
static void touch_contents(const hx_tape *tape, const hx_tape_launch *launch, hx_interval *contents)
{
    const hx_tape_call *call = &tape->calls.items[launch->call];
    const hx_schedule *schedule = hx_call_schedule(call);
    const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
    if (call->workspace != HX_NONE)
        touch(&contents[call->workspace], tape->slots.items[call->workspace].bytes, launch->wave);
    for (size_t k = 0; k < uses->count; k++) {
        uint32_t place = uses->items[k].place;
        uint32_t slot = hx_launch_place(tape, launch, place)->slot;
        if (place >= schedule->port_count)
            touch(&contents[tape->slots.count + call->first_place + place],
                  call->batch * hx_basis_count(schedule->places.items[place].rows) *
                      hx_row_bytes(schedule->params),
                  launch->wave);
        else if (tape->slots.items[slot].kind == HX_ARENA_SLOT)
            touch(&contents[slot], tape->slots.items[slot].bytes, launch->wave);
    }
}

/* The least that any arena could be, for this order of launches. It owes nothing to the packing. */
static hx_status find_live_peak(hx_tape *tape)
{
    size_t count = tape->slots.count + tape->places.count;
    HX_LOCAL hx_interval *contents = hx_allocate(count, sizeof *contents);
    HX_LOCAL size_t *changes = hx_allocate(tape->launches.count + 2, sizeof *changes);
    if (!contents || !changes)
        return hx_failure();
    for (size_t i = 0; i < tape->launches.count; i++)
        touch_contents(tape, &tape->launches.items[i], contents);
    for (size_t i = 0; i < count; i++) {
        changes[contents[i].first] += contents[i].size;
        changes[contents[i].last + 1] -= contents[i].size;
    }
    for (size_t i = 0, wave = 0, live = changes[0]; i < tape->launches.count; i++) {
        while (wave < tape->launches.items[i].wave)
            live += changes[++wave];
        tape->launches.items[i].live_bytes = live;
        tape->live_bytes = HX_MAX(tape->live_bytes, live);
    }
    return HX_OK;
}

hx_status hx_tape_plan_arena(hx_tape *tape)
{
    HX_LOCAL hx_interval *by_slot = hx_allocate(tape->slots.count, sizeof *by_slot);
    if (!by_slot)
        return hx_failure();
    find_lifetimes(tape, by_slot);
    HX_TRY(hx_pack_intervals(by_slot, tape->slots.count, &tape->arena_bytes));
    for (size_t i = 0; i < tape->slots.count; i++)
        tape->slots.items[i].offset = by_slot[i].offset;
    return find_live_peak(tape);
}
