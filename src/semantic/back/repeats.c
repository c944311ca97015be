/* Nothing is taken from the function's word that its trips are alike: every vertex is compared, as
 * it will be emitted. What the trips share is computed in the first, and the second still reads the
 * first, so a stretch begins with the third or later. */
#include "semantic/back/repeats.h"

#include <string.h>

#define FIRST_TRIP 2
#define MOST_TRIPS_IN_A_BODY 128

void hx_stretch_clear(hx_stretch *stretch)
{
    hx_free(stretch->carried.items);
    *stretch = (hx_stretch){0};
}

static bool same_items(const void *a, const void *b, size_t count, size_t size)
{
    return a && b ? memcmp(a, b, count * size) == 0 : a == b;
}

static bool same_map(const hx_map *a, const hx_map *b)
{
    return a->rows == b->rows && a->count == b->count &&
           same_items(a->starts, b->starts, a->rows + 1, sizeof *a->starts) &&
           same_items(a->columns, b->columns, a->count, sizeof *a->columns) &&
           same_items(a->weights, b->weights, a->count, sizeof *a->weights);
}

/* A power series is evaluated alike on any interval, and a Chebyshev series is on [-1, 1]. */
static bool same_polynomial(const hx_polynomial *a, const hx_polynomial *b)
{
    const hx_polynomial_profile *p = hx_polynomial_profile_of(a), *q = hx_polynomial_profile_of(b);
    return p->basis == q->basis && p->degree == q->degree &&
           same_items(p->coefficients, q->coefficients, p->degree + 1, sizeof(double));
}

/* Whether their blocks have the same places and states. */
static bool same_blocks(const hx_slot_vertex *a, const hx_slot_vertex *b)
{
    return a->vertex->kind == b->vertex->kind && a->height == b->height &&
           a->is_deferred == b->is_deferred && a->bootstrapper == b->bootstrapper &&
           a->spread == b->spread && hx_same_frame(&a->vertex->frame, &b->vertex->frame) &&
           (a->vertex->kind != HX_VERTEX_VIEW || a->binding == b->binding);
}

static bool same_work(const hx_vertex *a, const hx_vertex *b)
{
    bool same = a->sum.terms.count == b->sum.terms.count &&
                same_items(a->sum.constant, b->sum.constant, a->sum.size, sizeof(double)) &&
                (!a->polynomial || same_polynomial(a->polynomial, b->polynomial));
    for (size_t k = 0; same && k < a->sum.terms.count; k++)
        same = same_map(a->sum.terms.items[k].map, b->sum.terms.items[k].map);
    return same;
}

static bool is_view(const hx_slot_circuit *circuit, size_t index)
{
    return circuit->vertices[index].vertex->kind == HX_VERTEX_VIEW;
}

/* Whether vertex `index` and the one `shift` after it differ only in reading as much later.
 * `earliest` starts the trip before its own. */
static bool is_alike(const hx_slot_circuit *circuit, const hx_loop *loop, size_t index,
                     size_t shift, size_t earliest)
{
    const hx_slot_vertex *a = &circuit->vertices[index], *b = a + shift;
    if (!a->vertex || !b->vertex)
        return a->vertex == b->vertex;
    if (!same_blocks(a, b) || hx_use_count(a) != hx_use_count(b) ||
        (hx_use_count(a) == 0 && !is_view(circuit, index)))
        return false;
    for (size_t k = 0; k < hx_use_count(a); k++) {
        size_t x = hx_use_at(circuit, a, k).vertex, y = hx_use_at(circuit, b, k).vertex;
        bool follows = x == y ? x < loop->first + loop->stride : y == x + shift && x >= earliest;
        if (!(follows || is_view(circuit, x)) ||
            !same_blocks(&circuit->vertices[x], &circuit->vertices[y]))
            return false;
    }
    return same_work(a->vertex, b->vertex);
}

static bool is_trip_alike(const hx_slot_circuit *circuit, const hx_loop *loop, size_t trip,
                          size_t later)
{
    size_t first = loop->first + trip * loop->stride;
    for (size_t i = first; i < first + loop->stride; i++)
        if (!is_alike(circuit, loop, i, later * loop->stride, first - loop->stride))
            return false;
    return true;
}

static void find_longest(const hx_slot_circuit *circuit, const hx_loop *loop, hx_stretch *out)
{
    size_t saved = 0; /* trips */
    for (size_t body = 1; body <= MOST_TRIPS_IN_A_BODY && body + saved < loop->trips; body++)
        for (size_t trip = FIRST_TRIP, run = 0; trip + body < loop->trips; trip++) {
            run = is_trip_alike(circuit, loop, trip, body) ? run + 1 : 0;
            if (run % body != 0 || run <= saved)
                continue;
            saved = run;
            out->first = loop->first + (trip + 1 - run) * loop->stride;
            out->length = body * loop->stride;
            out->count = run / body + 1;
        }
}

/* `is_carried` is by vertex. */
static bool is_lost(const hx_slot_circuit *circuit, const hx_stretch *stretch,
                    const bool *is_carried, size_t index)
{
    size_t span = stretch->count * stretch->length;
    if (index >= stretch->first + span || is_view(circuit, index))
        return false;
    return index < stretch->first ? is_carried[index] : index < span || !is_carried[index - span];
}

static bool loses_a_read(const hx_slot_circuit *circuit, const hx_stretch *stretch,
                         const bool *is_carried)
{
    bool loses = false;
    HX_FOR_EACH_LIVE (v, circuit) {
        size_t index = (size_t)(v - circuit->vertices);
        loses |= v->vertex->is_output && is_lost(circuit, stretch, is_carried, index);
        for (size_t k = 0;
             index >= stretch->first + stretch->count * stretch->length && k < hx_use_count(v); k++)
            loses |= is_lost(circuit, stretch, is_carried, hx_use_at(circuit, v, k).vertex);
    }
    return loses;
}

hx_status hx_find_stretch(const hx_slot_circuit *circuit, const hx_loop *loop, hx_stretch *out)
{
    *out = (hx_stretch){.settled = loop->first + loop->stride};
    find_longest(circuit, loop, out);
    HX_LOCAL bool *is_carried = hx_allocate(circuit->count, sizeof *is_carried);
    if (!is_carried)
        return hx_failure();
    for (size_t i = out->first; i < out->first + out->length; i++) {
        const hx_slot_vertex *v = &circuit->vertices[i];
        for (size_t k = 0; v->vertex && k < hx_use_count(v); k++) {
            uint32_t read = hx_use_at(circuit, v, k).vertex;
            if (read < out->settled || read >= out->first || is_view(circuit, read) ||
                is_carried[read])
                continue;
            is_carried[read] = true;
            if (!hx_append(&out->carried, read))
                return hx_failure();
        }
    }
    if (out->carried.count == 0 || loses_a_read(circuit, out, is_carried))
        hx_stretch_clear(out);
    return HX_OK;
}
