/* All that is decided about a function before anything is encoded, and the passes that decide it.
 */
#ifndef HX_SEMANTIC_BACK_DESIGN_H
#define HX_SEMANTIC_BACK_DESIGN_H

#include "semantic/back/noise.h"

typedef struct hx_design {
    const char *call;
    hx_automatic_options options; /* with the defaults filled in */
    hx_tensor_graph *graph;
    hx_slot_circuit *circuit;
    size_t lanes;
    hx_precision precision;
    const hx_params *params; /* NULL if none meet the error */
    const hx_client *client; /* likewise */
} hx_design;

void hx_design_clear(hx_design *design);

/* Runs every pass but emission. If only the error cannot be met, the failure leaves the circuit and
 * the precision that come nearest. */
HX_CHECKED hx_status hx_make_design(const char *call, const hx_program *function,
                                    const hx_automatic_options *options, hx_design *design);

/* The cheapest layout, lanes and parameters that meet the error. */
HX_CHECKED hx_status hx_choose(hx_design *design);

/* The first vertex that the modulus has no room for; or NULL. */
const hx_slot_vertex *hx_find_overflow(const hx_slot_circuit *circuit, const hx_params *params);

/* The contract that the circuit would have by itself, once it has its transforms. */
HX_CHECKED hx_client *hx_draft_contract(const hx_design *design);

/* Gives each view of the circuit one of the contract's, and that one's depth. */
HX_CHECKED hx_status hx_bind_views(hx_slot_circuit *circuit, const hx_client *client);

/* Makes the transforms, drafts the contract, and binds to it. */
HX_CHECKED hx_status hx_agree(hx_design *design);

/* In place of hx_choose and hx_agree: keeps `options.client`, or says what differs. */
HX_CHECKED hx_status hx_keep_contract(hx_design *design);

/* The `ckks` Program, as hx_terms has it. */
HX_CHECKED hx_program *hx_emit_circuit(const hx_design *design);

/* Emits, and links. */
HX_CHECKED hx_plan *hx_realise(const hx_design *design);

/* A contract's views are numbered through its inputs, and then through its row views. */
const hx_slot_view *hx_numbered_view(const hx_contract *contract, size_t number,
                                     const hx_port **port);

/* The function's output of the same name as one of the contract's. */
size_t hx_output_named(const hx_front *front, const hx_port *port);

#endif
