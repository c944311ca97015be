#include "kernel/scratch.h"

#include <stdlib.h>

typedef struct lifetime {
    hx_place *place;
    size_t rows;
    size_t first_stage;
} lifetime;

static void find_lifetimes(hx_schedule *schedule, lifetime *lifetimes)
{
    for (size_t i = schedule->port_count; i < schedule->places.count; i++) {
        hx_place *place = &schedule->places.items[i];
        lifetimes[i - schedule->port_count] = (lifetime){place, hx_basis_count(place->rows), 0};
    }
    for (size_t s = 0; s < schedule->stages.count; s++) {
        const hx_place_uses *uses = &schedule->stages.items[s].uses;
        for (const hx_place_use *use = uses->items; use < uses->items + uses->count; use++) {
            schedule->places.items[use->place].last_stage = s;
            if (use->writes && use->place >= schedule->port_count)
                lifetimes[use->place - schedule->port_count].first_stage = s;
        }
    }
}

static int largest_first(const void *left, const void *right)
{
    const lifetime *a = left;
    const lifetime *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    return a->place < b->place ? -1 : a->place > b->place;
}

/* Largest first, each takes the lowest gap among those
 * placed that it meets. The placed ones are kept sorted by row. */
hx_status hx_pack_scratch(hx_schedule *schedule)
{
    size_t count = schedule->places.count - schedule->port_count;
    HX_LOCAL lifetime *lifetimes = hx_allocate(count, sizeof *lifetimes);
    if (!lifetimes)
        return hx_failure();
    find_lifetimes(schedule, lifetimes);
    qsort(lifetimes, count, sizeof *lifetimes, largest_first);

    for (size_t placed = 0; placed < count; placed++) {
        lifetime next = lifetimes[placed];
        size_t row = 0;
        for (size_t i = 0; i < placed && lifetimes[i].place->first_row < row + next.rows; i++) {
            const lifetime *other = &lifetimes[i];
            if (other->first_stage <= next.place->last_stage &&
                next.first_stage <= other->place->last_stage)
                row = HX_MAX(row, other->place->first_row + other->rows);
        }
        next.place->first_row = row;
        schedule->scratch_rows = HX_MAX(schedule->scratch_rows, row + next.rows);
        size_t at = placed;
        for (; at > 0 && lifetimes[at - 1].place->first_row > row; at--)
            lifetimes[at] = lifetimes[at - 1];
        lifetimes[at] = next;
    }
    return HX_OK;
}
