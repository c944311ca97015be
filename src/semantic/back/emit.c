/* Inputs, products, polynomials, constants and changes of depth. */
#include "base/progress.h"
#include "engine/capture.h"
#include "ops/rules.h"
#include "semantic/back/emitter.h"

#include <string.h>

static size_t heights_in(const hx_circuit_emitter *e)
{
    return e->contract->params->depth + 1;
}

static void clear_emitter(hx_circuit_emitter *e)
{
    for (size_t i = 0; e->blocks && i < e->circuit->count * heights_in(e); i++)
        hx_release(e->blocks[i]);
    for (size_t i = 0; i < e->constants.count; i++)
        hx_release(e->constants.items[i]);
    hx_free(e->constants.items);
    hx_interner_clear(&e->vectors);
    hx_free(e->blocks);
    hx_release(e->keys);
    hx_release(e->program);
}

hx_values **hx_holder_of(const hx_circuit_emitter *e, const hx_slot_vertex *v, unsigned height)
{
    return &e->blocks[(size_t)(v - e->circuit->vertices) * heights_in(e) + height];
}

void hx_forget_blocks(const hx_circuit_emitter *e, const hx_slot_vertex *v)
{
    for (unsigned height = 0; height < heights_in(e); height++)
        hx_release_variable(hx_holder_of(e, v, height));
}

/* One depth down, hx_to_depth would multiply by about the scale, and it refuses less than 2^30. */
static hx_value *lower(const hx_circuit_emitter *e, const hx_value *block, unsigned depth)
{
    if (depth > hx_value_depth(block) + 1)
        return hx_to_depth(e->engine, block, depth, 0);
    HX_AUTO hx_value *product = hx_multiply_scalar(e->engine, block, 1);
    return hx_rescale(e->engine, product);
}

static hx_value *bootstrap(const hx_value *block, const hx_bootstrap_profile *profile)
{
    hx_attribute attributes[HX_MAX_ATTRIBUTES];
    hx_bootstrap_attributes(profile, attributes);
    hx_program *home = hx_recording_program(&block, 1);
    hx_id operand = hx_capture(home, block);
    return hx_symbol_of(home, hx_apply(home, &hx_op_ckks_bootstrap, &operand, 1, attributes));
}

const hx_values *hx_blocks_at(hx_circuit_emitter *e, uint32_t vertex, unsigned height)
{
    const hx_slot_vertex *v = &e->circuit->vertices[vertex];
    hx_values **holder = hx_holder_of(e, v, height);
    if (*holder)
        return *holder;
    unsigned last = e->contract->params->depth, depth = last - height;
    const hx_bootstrap_profile *profile =
        height > v->height ? hx_bootstrap_profile_of(v->bootstrapper) : NULL;
    bool refreshes = profile && depth == profile->output_depth;
    const hx_values *from = profile && !refreshes
                                ? hx_blocks_at(e, vertex, last - profile->output_depth)
                                : *hx_holder_of(e, v, v->height);
    HX_AUTO hx_values *moved = from ? hx_values_create(from->count) : NULL;
    for (size_t b = 0; moved && b < from->count; b++) {
        moved->items[b] =
            refreshes ? bootstrap(from->items[b], profile) : lower(e, from->items[b], depth);
        if (!moved->items[b])
            return NULL;
    }
    return *holder = hx_take(&moved);
}

hx_value *hx_finish_product(const hx_circuit_emitter *e, const hx_value *product)
{
    return hx_value_components(product) == 3 ? hx_relinearize_rescale(e->engine, product, e->keys)
                                             : hx_rescale(e->engine, product);
}

/* A number for each position, encoded once however often it is used. Borrowed. */
static const hx_value *constant_of(hx_circuit_emitter *e, const double *positions, size_t period,
                                   unsigned depth)
{
    size_t lanes = e->contract->lanes, length = period * lanes;
    HX_LOCAL double *slots = hx_allocate(length + 1, sizeof *slots);
    if (!slots)
        return NULL;
    for (size_t i = 0; i < length; i++)
        slots[i] = positions[i / lanes];
    slots[length] = depth;
    uint32_t number = hx_intern(&e->vectors, slots, (length + 1) * sizeof *slots);
    if (number == e->constants.count) {
        HX_AUTO hx_tensor *message = hx_tensor_vector(slots, length);
        if (!hx_append(&e->constants, NULL))
            return NULL;
        e->constants.items[number] =
            hx_encode(e->engine, message,
                      HX_ENCODE_OPTIONS(.depth = depth, .slots = length,
                                        .compressed = length < e->contract->params->n / 2));
    }
    return number == HX_NONE ? NULL : e->constants.items[number];
}

hx_status hx_add_places(hx_circuit_emitter *e, const hx_slot_vertex *v, const double *places,
                        hx_values *blocks)
{
    for (size_t b = 0; b < blocks->count; b++) {
        const double *positions = places + b * v->grid.period;
        size_t period = v->grid.period;
        while (period > 1 &&
               memcmp(positions, positions + period / 2, period / 2 * sizeof(double)) == 0)
            period /= 2;
        hx_value **block = &blocks->items[b];
        if (period > 1)
            HX_TRY(hx_replace(
                block, hx_add_plain(e->engine, *block,
                                    constant_of(e, positions, period, hx_value_depth(*block)))));
        else if (positions[0] != 0)
            HX_TRY(hx_replace(block, hx_add_scalar(e->engine, *block, positions[0])));
    }
    return HX_OK;
}

static hx_status emit_product(hx_circuit_emitter *e, const hx_slot_vertex *v, hx_values *blocks)
{
    const uint32_t *operands = v->vertex->operands;
    const hx_values *a = hx_blocks_at(e, operands[0], hx_operand_height(v));
    const hx_values *b = hx_blocks_at(e, operands[1], hx_operand_height(v));
    if (!a || !b)
        return hx_failure();
    bool is_plain = e->circuit->vertices[operands[1]].vertex->is_plaintext;
    for (size_t i = 0; i < blocks->count; i++) {
        hx_value **block = &blocks->items[i];
        if (a == b)
            HX_TRY(hx_replace(block, hx_square(e->engine, a->items[i])));
        else
            HX_TRY(hx_replace(block, (is_plain ? hx_multiply_plain : hx_multiply)(
                                         e->engine, a->items[i], b->items[i])));
        if (!v->is_deferred)
            HX_TRY(hx_replace(block, hx_finish_product(e, *block)));
    }
    return HX_OK;
}

static hx_status emit_polynomial(hx_circuit_emitter *e, const hx_slot_vertex *v, hx_values *blocks)
{
    const hx_polynomial *polynomial = v->vertex->polynomial;
    const hx_values *x = hx_blocks_at(e, v->vertex->operands[0], hx_operand_height(v));
    size_t count = v->grid.blocks * v->grid.period;
    HX_LOCAL double *unused = hx_allocate(count, sizeof *unused);
    if (!x || !unused)
        return hx_failure();
    for (size_t b = 0; b < blocks->count; b++)
        HX_TRY(hx_replace(&blocks->items[b],
                          hx_apply_polynomial(e->engine, x->items[b], polynomial, 0, e->keys)));
    double at_zero = hx_polynomial_at(polynomial, 0);
    for (size_t i = 0; at_zero != 0 && i < count; i++)
        unused[i] = -at_zero;
    for (size_t i = 0; i < v->grid.entries; i++)
        unused[v->places[i]] = 0;
    return hx_add_places(e, v, unused, blocks);
}

static hx_status emit_vertex(hx_circuit_emitter *e, const hx_slot_vertex *v)
{
    hx_forget_blocks(e, v);
    hx_values *blocks = *hx_holder_of(e, v, v->height) = hx_values_create(v->grid.blocks);
    if (!blocks)
        return hx_failure();
    if (v->vertex->kind == HX_VERTEX_SUM)
        return hx_emit_sum(e, v, blocks);
    return v->vertex->polynomial ? emit_polynomial(e, v, blocks) : emit_product(e, v, blocks);
}

hx_status hx_emit_vertices(hx_circuit_emitter *e, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const hx_slot_vertex *v = &e->circuit->vertices[i];
        if (!v->vertex)
            continue;
        if (v->vertex->kind != HX_VERTEX_VIEW)
            HX_TRY(emit_vertex(e, v));
        HX_TRY(hx_report_progress(e->design->call, &e->design->options.progress,
                                  "encoding constants", i + 1, e->circuit->count));
    }
    return HX_OK;
}

static hx_status emit_all_vertices(hx_circuit_emitter *e)
{
    const hx_tensor_graph *graph = e->circuit->graph;
    size_t done = 0;
    for (size_t i = 0; i < graph->loops.count; i++) {
        HX_CLEANUP(hx_stretch_clear) hx_stretch stretch = {0};
        HX_TRY(hx_find_stretch(e->circuit, &graph->loops.items[i], &stretch));
        if (stretch.count == 0)
            continue;
        HX_TRY(hx_emit_vertices(e, done, stretch.first));
        HX_TRY(hx_emit_loop(e, &stretch));
        done = stretch.first + stretch.count * stretch.length;
    }
    return hx_emit_vertices(e, done, e->circuit->count);
}

/* The Program's inputs for one of the contract's views, which any number of vertices may have. */
static hx_status emit_view(hx_circuit_emitter *e, size_t number, const hx_slot_view *view)
{
    hx_kind kind = HX_CIPHERTEXT;
    HX_AUTO hx_values *blocks = hx_values_create(hx_grid_of(view, e->contract->width).blocks);
    if (!blocks)
        return hx_failure();
    HX_FOR_EACH_LIVE (v, e->circuit) {
        if (v->vertex->kind != HX_VERTEX_VIEW || v->binding != number)
            continue;
        *hx_holder_of(e, v, v->height) = hx_retain(blocks);
        if (v->vertex->is_plaintext)
            kind = HX_PLAINTEXT;
        else if (e->anchor == HX_NONE || v->height > e->circuit->vertices[e->anchor].height)
            e->anchor = (uint32_t)(v - e->circuit->vertices);
    }
    hx_state type = hx_block_state(e->contract->params, kind, view->depth);
    for (size_t b = 0; b < blocks->count; b++)
        HX_TRY(hx_replace(&blocks->items[b],
                          hx_symbol_of(e->program, hx_add_input(e->program, &type))));
    return HX_OK;
}

static hx_status emit_outputs(hx_circuit_emitter *e)
{
    const hx_tensor_graph *graph = e->circuit->graph;
    for (size_t i = 0; i < e->contract->output_count; i++) {
        size_t output = hx_output_named(graph->front, &e->contract->outputs[i]);
        const hx_values *blocks = hx_blocks_at(e, graph->outputs[output], e->circuit->floor);
        if (!blocks)
            return hx_failure();
        for (size_t b = 0; b < blocks->count; b++)
            if (!hx_program_output(e->program, blocks->items[b]))
                return hx_failure();
    }
    return HX_OK;
}

hx_program *hx_emit_circuit(const hx_design *design)
{
    const hx_contract *contract = &design->client->contract;
    HX_CLEANUP(clear_emitter)
    hx_circuit_emitter e = {.design = design,
                            .circuit = design->circuit,
                            .contract = contract,
                            .fewer_keys = design->precision.fewer_keys,
                            .engine = design->client->engine,
                            .program = hx_program_create(contract->params),
                            .keys = hx_describe_keys(contract),
                            .anchor = HX_NONE};
    e.blocks = hx_allocate(e.circuit->count * heights_in(&e), sizeof(hx_values *));
    if (!e.program || !e.keys || !e.blocks)
        return NULL;
    const hx_slot_view *view;
    const hx_port *port;
    for (size_t number = 0; (view = hx_numbered_view(contract, number, &port)); number++)
        if (emit_view(&e, number, view) != HX_OK)
            return NULL;
    return emit_all_vertices(&e) == HX_OK && emit_outputs(&e) == HX_OK ? hx_take(&e.program) : NULL;
}
