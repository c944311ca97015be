#include "kernel/scratch.h"

#include "base/packing.h"

hx_status hx_pack_scratch(hx_schedule *schedule)
{
    hx_place *places = schedule->places.items;
    HX_LOCAL hx_interval *lifetimes = hx_allocate(schedule->places.count, sizeof *lifetimes);
    if (!lifetimes)
        return hx_failure();
    for (size_t s = 0; s < schedule->stages.count; s++) {
        const hx_place_uses *uses = &schedule->stages.items[s].uses;
        for (const hx_place_use *use = uses->items; use < uses->items + uses->count; use++) {
            hx_interval *life = &lifetimes[use->place];
            if (use->place >= schedule->port_count && life->size == 0)
                *life = (hx_interval){.size = hx_basis_count(places[use->place].rows), .first = s};
            life->last = places[use->place].last_stage = s;
        }
    }
    HX_TRY(hx_pack_intervals(lifetimes, schedule->places.count, &schedule->scratch_rows));
    for (size_t i = schedule->port_count; i < schedule->places.count; i++)
        places[i].first_row = lifetimes[i].offset;
    return HX_OK;
}
