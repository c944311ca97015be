/* The contract of a circuit. It says only what the client must know: no weight goes into it, and an
 * output's range is rounded outward. */
#include "engine/keygen.h"
#include "semantic/back/design.h"

#include <math.h>

typedef struct draft {
    const hx_design *design;
    const hx_front *front;
    hx_arena arena;
    HX_ARRAY(hx_slot_view) views; /* of one port at a time */
    HX_ARRAY(hx_key_need) keys;
    bool failed; /* sticky */
} draft;

static void clear_draft(draft *d)
{
    hx_arena_clear(&d->arena);
    hx_free(d->views.items);
    hx_free(d->keys.items);
}

static void *keep(draft *d, const void *items, size_t count, size_t size)
{
    void *kept = items || count == 0 ? hx_arena_copy(&d->arena, items, count * size) : NULL;
    d->failed |= !kept;
    return kept;
}

static unsigned depth_at(const draft *d, unsigned height)
{
    return d->design->params->depth - height;
}

/* `input` is not read for the row views. */
static bool is_view_of(const hx_slot_vertex *v, bool of_rows, size_t input)
{
    const hx_vertex *vertex = v->vertex;
    return vertex && vertex->kind == HX_VERTEX_VIEW &&
           (vertex->source == HX_VIEW_NUMBERS ? !of_rows && vertex->input == input : of_rows);
}

static const hx_slot_view *list_views(draft *d, bool of_rows, size_t input, size_t *count)
{
    const hx_slot_circuit *circuit = d->design->circuit;
    d->views.count = 0;
    HX_FOR_EACH_LIVE (v, circuit) {
        bool is_new = is_view_of(v, of_rows, input);
        for (const hx_slot_vertex *u = circuit->vertices; is_new && u < v; u++)
            is_new = !(is_view_of(u, of_rows, input) && u->height == v->height &&
                       u->vertex->is_plaintext == v->vertex->is_plaintext &&
                       hx_same_places(&u->view, &v->view));
        hx_slot_view view = v->view;
        view.depth = depth_at(d, v->height);
        d->failed |= is_new && !hx_append(&d->views, view);
    }
    *count = d->views.count;
    return keep(d, d->views.items, d->views.count, sizeof(hx_slot_view));
}

static hx_port port_like(const hx_front *front, const hx_front_port *port)
{
    const hx_state *type = front->values[port->id].type;
    return (hx_port){.name = port->name,
                     .per_sample = hx_per_sample(type),
                     .has_rows = hx_has_rows(type),
                     .shape = type->batch,
                     .range_count = 1,
                     .finishing = port->finishing};
}

static hx_port input_port(draft *d, size_t index)
{
    const hx_front_port *input = &d->front->inputs[index];
    const hx_front_value *value = &d->front->values[input->id];
    hx_port port = port_like(d->front, input);
    port.is_public = !hx_is_secret(value->type);
    port.column_names = input->columns;
    size_t columns = hx_entry_count(value->type);
    HX_LOCAL double *ends = hx_allocate(2 * columns, sizeof *ends);
    for (size_t i = 0; ends && i < columns; i++) {
        ends[i] = value->ranges[i].low;
        ends[columns + i] = value->ranges[i].high;
        if (ends[i] != ends[0] || ends[columns + i] != ends[columns])
            port.range_count = columns;
    }
    port.lows = keep(d, ends, port.range_count, sizeof *ends);
    port.highs = keep(d, ends ? ends + columns : NULL, port.range_count, sizeof *ends);
    port.views = list_views(d, false, index, &port.view_count);
    return port;
}

/* One power of two, at least twice what it must be, so that it says little of the weights and
 * seldom changes with them. */
static hx_port output_port(draft *d, size_t index)
{
    const hx_design *design = d->design;
    hx_range range = d->front->values[d->front->outputs[index].id].range;
    double largest = fmax(fmax(-range.low, range.high), d->front->max_error);
    double high = exp2(ceil(log2(2 * largest))), low = range.low >= 0 ? 0 : -high;
    hx_slot_view view = hx_output_view(design->circuit, index);
    view.depth = depth_at(d, design->circuit->floor);
    hx_port port = port_like(d->front, &d->front->outputs[index]);
    port.lows = keep(d, &low, 1, sizeof low);
    port.highs = keep(d, &high, 1, sizeof high);
    port.views = keep(d, &view, 1, sizeof view);
    port.view_count = 1;
    return port;
}

/* Each key is as long as its earliest use needs. */
static void add_key(draft *d, hx_key_need key)
{
    for (size_t i = 0; i < d->keys.count; i++)
        if (d->keys.items[i].kind == key.kind && d->keys.items[i].step == key.step) {
            d->keys.items[i].depth = HX_MIN(d->keys.items[i].depth, key.depth);
            return;
        }
    d->failed |= !hx_append(&d->keys, key);
}

/* A step of 0 stands for relinearization. */
static void need_key(draft *d, size_t step, unsigned height)
{
    add_key(d, (hx_key_need){step ? HX_ROTATION_KEY : HX_RELINEARIZATION_KEY,
                             hx_normal_step(d->design->params, (int)step), depth_at(d, height)});
}

static void need_bootstrap_keys(draft *d, const hx_bootstrapper *bootstrapper)
{
    const hx_bootstrap_profile *profile = hx_bootstrap_profile_of(bootstrapper);
    for (const hx_key_need *key = profile->keys; key < profile->keys + profile->key_count; key++)
        add_key(d,
                (hx_key_need){key->kind, hx_normal_step(d->design->params, key->step), key->depth});
}

static void need_part_keys(draft *d, const hx_slot_vertex *sum, const hx_part *part)
{
    size_t lanes = d->design->lanes, slots = d->design->params->n / 2;
    for (size_t half = sum->grid.period; half < part->period; half *= 2)
        need_key(d, hx_fold_key(half * lanes, d->design->precision.fewer_keys),
                 sum->height + hx_folds_early(part));
    const hx_transform_profile *profile =
        part->transform ? hx_transform_profile_of(part->transform) : NULL;
    for (size_t i = 0; profile && i < profile->step_count; i++)
        need_key(d, (size_t)profile->steps[i] % slots, sum->height + 1);
}

static void need_keys(draft *d, const hx_slot_vertex *v)
{
    const hx_vertex *vertex = v->vertex, *all = d->design->graph->vertices.items;
    if ((vertex->kind == HX_VERTEX_PRODUCT && !all[vertex->operands[1]].is_plaintext) ||
        (vertex->polynomial && hx_polynomial_profile_of(vertex->polynomial)->degree > 1))
        need_key(d, 0, hx_operand_height(v));
    for (size_t i = 0; i < v->parts.count; i++)
        need_part_keys(d, v, &v->parts.items[i]);
    for (size_t i = 0; i < vertex->sum.terms.count; i++) {
        const hx_slot_term *term = &v->terms[i];
        for (size_t k = 0; k < term->diagonals.count; k++) {
            const hx_slot_diagonal *diagonal = &term->diagonals.items[k];
            if (diagonal->is_direct && diagonal->step != 0)
                need_key(d, diagonal->step * d->design->lanes, v->height + term->is_early);
        }
    }
}

hx_client *hx_draft_contract(const hx_design *design)
{
    const hx_front *front = design->graph->front;
    HX_CLEANUP(clear_draft) draft d = {.design = design, .front = front};
    HX_LOCAL hx_port *ports = hx_allocate(front->input_count + front->output_count, sizeof *ports);
    if (!ports)
        return NULL;
    for (size_t i = 0; i < front->input_count; i++)
        ports[i] = input_port(&d, i);
    for (size_t i = 0; i < front->output_count; i++)
        ports[front->input_count + i] = output_port(&d, i);
    HX_FOR_EACH_LIVE (v, design->circuit)
        need_keys(&d, v);
    for (size_t i = 0; i < HX_MAX_BOOTSTRAPPERS; i++)
        if (design->circuit->bootstrappers[i])
            need_bootstrap_keys(&d, design->circuit->bootstrappers[i]);
    hx_sort_key_needs(d.keys.items, d.keys.count);
    hx_contract contract = {.params = design->params,
                            .width = design->circuit->choice.width,
                            .lanes = design->lanes,
                            .max_error = front->max_error,
                            .is_calibrated = front->is_calibrated,
                            .inputs = ports,
                            .input_count = front->input_count,
                            .outputs = ports + front->input_count,
                            .output_count = front->output_count,
                            .keys = d.keys.items,
                            .key_count = d.keys.count};
    contract.row_views = list_views(&d, true, 0, &contract.row_view_count);
    return d.failed ? NULL : hx_client_create(&contract);
}
