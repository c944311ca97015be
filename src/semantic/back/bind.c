/* Joining a circuit's views and outputs to those of a contract. */
#include "semantic/back/design.h"

#include <string.h>

const hx_slot_view *hx_numbered_view(const hx_contract *contract, size_t number,
                                     const hx_port **port)
{
    for (*port = contract->inputs; *port < contract->inputs + contract->input_count; ++*port) {
        if (number < (*port)->view_count)
            return &(*port)->views[number];
        number -= (*port)->view_count;
    }
    *port = NULL;
    return number < contract->row_view_count ? &contract->row_views[number] : NULL;
}

size_t hx_output_named(const hx_front *front, const hx_port *port)
{
    size_t output = 0;
    while (strcmp(front->outputs[output].name, port->name) != 0)
        output++;
    return output;
}

/* A view's blocks reach the Program as plaintexts or as ciphertexts, but not as both. */
static bool is_taken(const hx_slot_circuit *circuit, const hx_slot_vertex *v, size_t number)
{
    for (const hx_slot_vertex *u = circuit->vertices; u < v; u++)
        if (u->vertex && u->vertex->kind == HX_VERTEX_VIEW && u->binding == number)
            return u->vertex->is_plaintext != v->vertex->is_plaintext;
    return false;
}

/* A ciphertext may come from higher up than it is needed; the lowest such one is taken. */
static hx_status bind_view(const hx_slot_circuit *circuit, hx_slot_vertex *v,
                           const hx_contract *contract)
{
    const hx_vertex *vertex = v->vertex;
    const char *name = vertex->source == HX_VIEW_NUMBERS
                           ? circuit->graph->front->inputs[vertex->input].name
                           : NULL;
    unsigned needed = contract->params->depth - v->height;
    const hx_slot_view *view, *best = NULL;
    const hx_port *port;
    for (size_t number = 0; (view = hx_numbered_view(contract, number, &port)); number++) {
        if (hx_same_places(view, &v->view) && (!port || !name || strcmp(port->name, name) == 0) &&
            (vertex->is_plaintext ? view->depth == needed : view->depth <= needed) &&
            (!best || view->depth > best->depth) && !is_taken(circuit, v, number)) {
            best = view;
            v->binding = number;
        }
    }
    if (!best)
        return hx_fail(HX_ERROR_STATE,
                       "the function needs \"%s\" laid out in another way, or with more depth left",
                       name ? name : "the mask of the rows");
    v->height += needed - best->depth;
    return HX_OK;
}

hx_status hx_bind_views(hx_slot_circuit *circuit, const hx_client *client)
{
    for (hx_slot_vertex *v = circuit->vertices; v < circuit->vertices + circuit->count; v++)
        if (v->vertex && v->vertex->kind == HX_VERTEX_VIEW)
            HX_TRY(bind_view(circuit, v, &client->contract));
    return HX_OK;
}
