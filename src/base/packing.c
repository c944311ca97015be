/* Each interval in turn takes the lowest gap among the placed ones that it meets. No one order
 * suits all shapes, so a few are tried, until one comes close to the least that is possible. */
#include "base/packing.h"

#include "base/memory.h"

#include <stdlib.h>

/* Time is cut into eras, and each lists the intervals that are live in it. */
#define ERAS 256
#define SHORTEST_ERA 16
#define CLOSE_ENOUGH 32 /* within one part in this many */

typedef struct ranked {
    double rank; /* the highest goes first */
    const hx_interval *interval;
} ranked;

typedef HX_ARRAY(hx_interval) era; /* the placed ones, by offset */

typedef struct packer {
    ranked *order;
    size_t *offsets; /* in that order */
    size_t count, era_length;
    era eras[ERAS];
} packer;

static void clear_packer(packer *p)
{
    hx_free(p->order);
    hx_free(p->offsets);
    for (size_t i = 0; i < ERAS; i++)
        hx_free(p->eras[i].items);
}

typedef double ranking(const hx_interval *interval);

static double by_size(const hx_interval *interval)
{
    return (double)interval->size;
}

static double by_length(const hx_interval *interval)
{
    return (double)(interval->last - interval->first + 1);
}

static double by_area(const hx_interval *interval)
{
    return by_size(interval) * by_length(interval);
}

static double by_end(const hx_interval *interval)
{
    return (double)interval->last;
}

static double by_start(const hx_interval *interval)
{
    return -(double)interval->first;
}

static int compare_ranks(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    return a->interval < b->interval ? -1 : a->interval > b->interval;
}

/* Raises the interval to the next gap in this era. False if it is in one already. */
static bool rise_in(const era *placed, hx_interval *next)
{
    size_t before = next->offset;
    for (size_t i = 0; i < placed->count && placed->items[i].offset < next->offset + next->size;
         i++) {
        const hx_interval *other = &placed->items[i];
        if (other->first <= next->last && next->first <= other->last)
            next->offset = HX_MAX(next->offset, other->offset + other->size);
    }
    return next->offset != before;
}

static bool place(packer *p, hx_interval *next)
{
    era *own = &p->eras[next->first / p->era_length];
    size_t count = next->last / p->era_length - next->first / p->era_length + 1;
    next->offset = 0;
    for (size_t i = 0, agreeing = 0; agreeing < count; i = (i + 1) % count)
        agreeing = rise_in(&own[i], next) ? 1 : agreeing + 1;
    for (era *placed = own; placed < own + count; placed++) {
        size_t at = placed->count;
        if (!hx_append(placed, *next))
            return false;
        for (; at > 0 && placed->items[at - 1].offset > next->offset; at--)
            placed->items[at] = placed->items[at - 1];
        placed->items[at] = *next;
    }
    return true;
}

static hx_status place_all(packer *p, ranking *rank, size_t *total)
{
    for (size_t i = 0; i < ERAS; i++)
        p->eras[i].count = 0;
    for (size_t i = 0; i < p->count; i++)
        p->order[i].rank = rank(p->order[i].interval);
    qsort(p->order, p->count, sizeof *p->order, compare_ranks);
    for (size_t i = 0; i < p->count; i++) {
        hx_interval next = *p->order[i].interval;
        if (!place(p, &next))
            return hx_failure();
        p->offsets[i] = next.offset;
        *total = HX_MAX(*total, next.offset + next.size);
    }
    return HX_OK;
}

/* The most that is live at once. */
static hx_status find_least(const packer *p, size_t end, size_t *least)
{
    HX_LOCAL size_t *changes = hx_allocate(end + 1, sizeof *changes);
    if (!changes)
        return hx_failure();
    for (size_t i = 0; i < p->count; i++) {
        const hx_interval *interval = p->order[i].interval;
        changes[interval->first] += interval->size;
        changes[interval->last + 1] -= interval->size;
    }
    for (size_t time = 0, live = 0; time < end; time++) {
        live += changes[time];
        *least = HX_MAX(*least, live);
    }
    return HX_OK;
}

hx_status hx_pack_intervals(hx_interval *intervals, size_t count, size_t *total)
{
    static ranking *const rankings[] = {by_size, by_area, by_length, by_end, by_start};
    HX_CLEANUP(clear_packer) packer p = {0};
    p.order = hx_allocate(count, sizeof *p.order);
    p.offsets = hx_allocate(count, sizeof *p.offsets);
    if (!p.order || !p.offsets)
        return hx_failure();
    size_t end = 0, least = 0;
    for (size_t i = 0; i < count; i++)
        if (intervals[i].size > 0) {
            p.order[p.count++].interval = &intervals[i];
            end = HX_MAX(end, intervals[i].last + 1);
        }
    p.era_length = HX_MAX(hx_divide_up(end, ERAS), SHORTEST_ERA);
    HX_TRY(find_least(&p, end, &least));
    *total = SIZE_MAX;
    for (size_t r = 0; r < HX_COUNT(rankings) && *total > least + least / CLOSE_ENOUGH; r++) {
        size_t size = 0;
        HX_TRY(place_all(&p, rankings[r], &size));
        for (size_t i = 0; size < *total && i < p.count; i++)
            intervals[p.order[i].interval - intervals].offset = p.offsets[i];
        *total = HX_MIN(*total, size);
    }
    return HX_OK;
}
