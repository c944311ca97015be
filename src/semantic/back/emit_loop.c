/* A stretch that repeats, as a control.for whose body is its first window. It carries blocks at
 * their own heights, so one that is bootstrapped is so in the body that reads it. */
#include "semantic/back/emitter.h"

#include <heliox/control.h>

typedef struct loop_emitter {
    hx_circuit_emitter *e;
    const hx_stretch *stretch;
} loop_emitter;

static const hx_slot_vertex *carried_at(const loop_emitter *l, size_t index, size_t window)
{
    return &l->e->circuit->vertices[l->stretch->carried.items[index] + window * l->stretch->length];
}

/* The blocks that are carried into a window, in one list. */
static hx_values *gather(const loop_emitter *l, size_t window)
{
    size_t count = 0;
    for (size_t i = 0; i < l->stretch->carried.count; i++)
        count += carried_at(l, i, window)->grid.blocks;
    hx_values *all = hx_values_create(count);
    for (size_t i = 0, used = 0; all && i < l->stretch->carried.count; i++) {
        const hx_slot_vertex *v = carried_at(l, i, window);
        for (size_t b = 0; b < v->grid.blocks; b++)
            all->items[used++] = hx_retain((*hx_holder_of(l->e, v, v->height))->items[b]);
    }
    return all;
}

static hx_status scatter(const loop_emitter *l, size_t window, const hx_value *const *all)
{
    for (size_t i = 0; i < l->stretch->carried.count; i++) {
        const hx_slot_vertex *v = carried_at(l, i, window);
        hx_forget_blocks(l->e, v);
        hx_values *blocks = *hx_holder_of(l->e, v, v->height) = hx_values_of(all, v->grid.blocks);
        if (!blocks)
            return hx_failure();
        all += v->grid.blocks;
    }
    return HX_OK;
}

static hx_values *emit_body(hx_engine *engine, const hx_keys *keys,
                            const hx_value *const *arguments, size_t count, void *context)
{
    (void)engine, (void)keys, (void)count;
    const loop_emitter *l = context;
    size_t first = l->stretch->first;
    return scatter(l, 0, arguments + 1) == HX_OK &&
                   hx_emit_vertices(l->e, first, first + l->stretch->length) == HX_OK
               ? gather(l, 1)
               : NULL;
}

/* What all windows read is lowered, or bootstrapped, once and for all. */
static hx_status prepare_invariants(hx_circuit_emitter *e, const hx_stretch *stretch)
{
    for (size_t i = stretch->first; i < stretch->first + stretch->length; i++) {
        const hx_slot_vertex *v = &e->circuit->vertices[i];
        for (size_t k = 0; v->vertex && k < hx_use_count(v); k++) {
            hx_slot_use read = hx_use_at(e->circuit, v, k);
            bool is_invariant = read.vertex < stretch->settled ||
                                e->circuit->vertices[read.vertex].vertex->kind == HX_VERTEX_VIEW;
            if (is_invariant && !hx_blocks_at(e, read.vertex, read.height))
                return hx_failure();
        }
    }
    return HX_OK;
}

hx_status hx_emit_loop(hx_circuit_emitter *e, const hx_stretch *stretch)
{
    HX_TRY(prepare_invariants(e, stretch));
    loop_emitter l = {e, stretch};
    HX_AUTO hx_value *trips = hx_integer_scalar(e->contract->params, (int64_t)stretch->count);
    HX_AUTO hx_values *before = gather(&l, 0);
    HX_AUTO hx_values *after = before ? hx_for(e->engine, trips, hx_values_items(before),
                                               before->count, e->keys, emit_body, &l)
                                      : NULL;
    return after ? scatter(&l, stretch->count, hx_values_items(after)) : hx_failure();
}
