/* Each interval in turn takes the lowest gap among the placed ones that it meets. No one order
 * suits all shapes, so a few are tried. */
#include "base/packing.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct item {
    hx_interval interval;
    size_t index;
    double rank; /* the highest goes first */
} item;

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

static int compare_ranks(const void *left, const void *right)
{
    const item *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

/* The placed ones are kept sorted by offset. Returns the size of the whole. */
static size_t place_in_order(item *items, size_t count)
{
    size_t total = 0;
    for (size_t placed = 0; placed < count; placed++) {
        item next = items[placed];
        size_t offset = 0;
        for (size_t i = 0; i < placed && items[i].interval.offset < offset + next.interval.size;
             i++) {
            const hx_interval *other = &items[i].interval;
            if (other->first <= next.interval.last && next.interval.first <= other->last)
                offset = HX_MAX(offset, other->offset + other->size);
        }
        next.interval.offset = offset;
        total = HX_MAX(total, offset + next.interval.size);
        size_t at = placed;
        for (; at > 0 && items[at - 1].interval.offset > offset; at--)
            items[at] = items[at - 1];
        items[at] = next;
    }
    return total;
}

hx_status hx_pack_intervals(hx_interval *intervals, size_t count, size_t *total)
{
    static ranking *const rankings[] = {by_size, by_area, by_length, by_end};
    HX_LOCAL item *items = hx_allocate(count, sizeof *items);
    if (!items)
        return hx_failure();
    *total = SIZE_MAX;
    for (size_t r = 0; r < HX_COUNT(rankings); r++) {
        size_t sized = 0;
        for (size_t i = 0; i < count; i++)
            if (intervals[i].size > 0)
                items[sized++] = (item){intervals[i], i, rankings[r](&intervals[i])};
        qsort(items, sized, sizeof *items, compare_ranks);
        size_t size = place_in_order(items, sized);
        for (size_t i = 0; size < *total && i < sized; i++)
            intervals[items[i].index].offset = items[i].interval.offset;
        *total = HX_MIN(*total, size);
    }
    return HX_OK;
}
