/* What each launch must follow. The written slots are laid on one line, and the ends of all
 * accesses cut that into cells, each of which knows its last writer and its readers since. */
#include "backend/replay/tape.h"

#include <stdlib.h>

typedef struct access {
    size_t start, end;
    uint32_t launch;
    bool writes;
} access;

typedef struct cell {
    uint32_t writer; /* 1 + the launch, or 0 */
    hx_numbers readers;
} cell;

typedef struct finder {
    hx_tape *tape;
    HX_ARRAY(access) accesses; /* by launch */
    HX_ARRAY(size_t) cuts;
    cell *cells;                /* one from each cut on */
    uint32_t *wanted, *reached; /* by launch: 1 + the latest launch that must, or does, follow it */
    uint32_t earliest;          /* that the present launch wants */
} finder;

static void clear_finder(finder *f)
{
    for (size_t i = 0; f->cells && i < f->cuts.count; i++)
        hx_free(f->cells[i].readers.items);
    const void *lists[] = {f->accesses.items, f->cuts.items, f->cells, f->wanted, f->reached};
    for (size_t i = 0; i < HX_COUNT(lists); i++)
        hx_free(lists[i]);
}

static bool list_accesses_of(finder *f, uint32_t number, const size_t *bases)
{
    const hx_tape *tape = f->tape;
    const hx_tape_launch *launch = &tape->launches.items[number];
    const hx_tape_call *call = &tape->calls.items[launch->call];
    const hx_schedule *schedule = hx_call_schedule(call);
    const hx_place_uses *uses = &hx_launch_stage(tape, launch)->uses;
    for (size_t k = 0; k < uses->count; k++) {
        const hx_place_use *use = &uses->items[k];
        const hx_tape_place *place = hx_launch_place(tape, launch, use->place);
        if (tape->slots.items[place->slot].kind < HX_OUTGOING_SLOT)
            continue;
        size_t rows = hx_basis_count(schedule->places.items[use->place].rows);
        size_t words = (call->batch - 1) * place->batch_stride + rows * place->row_stride;
        size_t start = bases[place->slot] + place->offset;
        access a = {start, start + words * schedule->params->word_bits / 8, number, use->writes};
        if (!hx_append(&f->accesses, a) || !hx_append(&f->cuts, a.start) ||
            !hx_append(&f->cuts, a.end))
            return false;
    }
    return true;
}

static hx_status list_accesses(finder *f)
{
    const hx_tape *tape = f->tape;
    HX_LOCAL size_t *bases = hx_allocate(tape->slots.count, sizeof *bases);
    if (!bases)
        return hx_failure();
    for (size_t i = 0, next = tape->arena_bytes; i < tape->slots.count; i++) {
        const hx_tape_slot *slot = &tape->slots.items[i];
        bool planned = slot->kind == HX_ARENA_SLOT && tape->arena_bytes > 0;
        bases[i] = planned ? slot->offset : next;
        next += planned ? 0 : slot->bytes;
    }
    for (uint32_t i = 0; i < tape->launches.count; i++)
        if (!list_accesses_of(f, i, bases))
            return hx_failure();
    return HX_OK;
}

static int compare_cuts(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return a < b ? -1 : a > b;
}

static void sort_cuts(finder *f)
{
    qsort(f->cuts.items, f->cuts.count, sizeof(size_t), compare_cuts);
    size_t distinct = 1;
    for (size_t i = 1; i < f->cuts.count; i++)
        if (f->cuts.items[i] != f->cuts.items[distinct - 1])
            f->cuts.items[distinct++] = f->cuts.items[i];
    f->cuts.count = distinct;
}

static void want(finder *f, uint32_t earlier, uint32_t launch)
{
    f->wanted[earlier] = launch + 1;
    f->earliest = HX_MIN(f->earliest, earlier);
}

static bool visit(finder *f, const access *a)
{
    const size_t *cut = bsearch(&a->start, f->cuts.items, f->cuts.count, sizeof *cut, compare_cuts);
    for (; *cut < a->end; cut++) {
        cell *c = &f->cells[cut - f->cuts.items];
        if (c->writer)
            want(f, c->writer - 1, a->launch);
        if (!a->writes) {
            if (!hx_append(&c->readers, a->launch))
                return false;
            continue;
        }
        while (c->readers.count > 0)
            want(f, c->readers.items[--c->readers.count], a->launch);
        c->writer = a->launch + 1;
    }
    return true;
}

/* Going back from the launch, it takes each wanted one that no edge so far leads to. */
static bool add_edges(const finder *f, uint32_t launch)
{
    hx_tape *tape = f->tape;
    hx_span *after = &tape->launches.items[launch].after;
    *after = (hx_span){(uint32_t)tape->edges.count, 0};
    for (uint32_t earlier = launch; earlier-- > f->earliest;) {
        if (f->reached[earlier] != launch + 1) {
            if (f->wanted[earlier] != launch + 1)
                continue;
            if (!hx_append(&tape->edges, earlier))
                return false;
            after->count++;
        }
        hx_span before = tape->launches.items[earlier].after;
        for (uint32_t k = 0; k < before.count; k++)
            f->reached[tape->edges.items[before.first + k]] = launch + 1;
    }
    return true;
}

hx_status hx_tape_find_edges(hx_tape *tape)
{
    HX_CLEANUP(clear_finder) finder f = {.tape = tape};
    HX_TRY(list_accesses(&f));
    if (f.cuts.count == 0)
        return HX_OK;
    sort_cuts(&f);
    f.cells = hx_allocate(f.cuts.count, sizeof *f.cells);
    f.wanted = hx_allocate(tape->launches.count, sizeof *f.wanted);
    f.reached = hx_allocate(tape->launches.count, sizeof *f.reached);
    if (!f.cells || !f.wanted || !f.reached)
        return hx_failure();
    tape->edges.count = 0;
    for (uint32_t launch = 0, next = 0; launch < tape->launches.count; launch++) {
        f.earliest = launch;
        for (; next < f.accesses.count && f.accesses.items[next].launch == launch; next++)
            if (!visit(&f, &f.accesses.items[next]))
                return hx_failure();
        if (!add_edges(&f, launch))
            return hx_failure();
    }
    return HX_OK;
}
