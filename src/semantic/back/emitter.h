/* Recording a circuit as a `ckks` Program. */
#ifndef HX_SEMANTIC_BACK_EMITTER_H
#define HX_SEMANTIC_BACK_EMITTER_H

#include "semantic/back/design.h"
#include "semantic/back/repeats.h"

typedef struct hx_circuit_emitter {
    const hx_design *design;
    const hx_slot_circuit *circuit;
    const hx_contract *contract;
    bool fewer_keys;
    hx_engine *engine;
    hx_program *program;
    hx_keys *keys;       /* with no words */
    hx_values **blocks;  /* of each vertex, at each height that it has been wanted at */
    uint32_t anchor;     /* the highest view that is a ciphertext */
    hx_interner vectors; /* the numbers and depth of each constant */
    HX_ARRAY(hx_value *) constants;
} hx_circuit_emitter;

hx_values **hx_holder_of(const hx_circuit_emitter *e, const hx_slot_vertex *v, unsigned height);
void hx_forget_blocks(const hx_circuit_emitter *e, const hx_slot_vertex *v); /* at all heights */

/* Those from `first` up to `end`, but for views. */
HX_CHECKED hx_status hx_emit_vertices(hx_circuit_emitter *e, size_t first, size_t end);

/* Leaves blocks only in the vertices that its last window carries on. */
HX_CHECKED hx_status hx_emit_loop(hx_circuit_emitter *e, const hx_stretch *stretch);

/* Borrowed; NULL on failure. */
const hx_values *hx_blocks_at(hx_circuit_emitter *e, uint32_t vertex, unsigned height);

/* Adds `places`, a number for each place of the vertex, to its blocks. */
HX_CHECKED hx_status hx_add_places(hx_circuit_emitter *e, const hx_slot_vertex *v,
                                   const double *places, hx_values *blocks);

/* Into `blocks`, which are empty. */
HX_CHECKED hx_status hx_emit_sum(hx_circuit_emitter *e, const hx_slot_vertex *sum,
                                 hx_values *blocks);

/* Relinearizes a product, if it needs that, and rescales it. */
HX_CHECKED hx_value *hx_finish_product(const hx_circuit_emitter *e, const hx_value *product);

/* Takes `value` in place of *holder; fails if it is NULL. */
static inline hx_status hx_replace(hx_value **holder, hx_value *value)
{
    hx_release(*holder);
    *holder = value;
    return value ? HX_OK : hx_failure();
}

#endif
