/* Compiling under an old contract. The function drafts its own under the old parameters, and the
 * old one must give all that the draft asks for. */
#include "params/security.h"
#include "semantic/back/design.h"
#include "semantic/client/checks.h"

#include <string.h>

#define WAYS (4 * HX_SLOT_ORDERS) /* each with all its keys or fewer, and with masks or none */

static bool masks_trips(unsigned way)
{
    return way / HX_SLOT_ORDERS % 4 >= 2;
}

#define differ(...) hx_fail(HX_ERROR_STATE, __VA_ARGS__)

static const hx_port *namesake(const hx_port *ports, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(ports[i].name, name) == 0)
            return &ports[i];
    return NULL;
}

static hx_status compare_kinds(const hx_port *old, const hx_port *new)
{
    if (!hx_batch_equal(&old->shape, &new->shape))
        return differ("\"%s\" was shaped %s, and is now %s", old->name,
                      hx_batch_text(&old->shape).chars, hx_batch_text(&new->shape).chars);
    if (old->is_public != new->is_public || old->per_sample != new->per_sample ||
        old->has_rows != new->has_rows)
        return differ("\"%s\" has another role", old->name);
    if (!hx_same_finishing(&old->finishing, &new->finishing))
        return differ("the client now finishes \"%s\" in another way, or with other labels",
                      old->name);
    for (size_t i = 0; new->column_names &&i < hx_column_count(new); i++)
        if (!old->column_names || strcmp(old->column_names[i], new->column_names[i]) != 0)
            return differ("column %zu of \"%s\" is now named \"%s\"", i + 1, old->name,
                          new->column_names[i]);
    return HX_OK;
}

static hx_status compare_ports(const char *what, const hx_port *old, size_t old_count,
                               const hx_port *new, size_t new_count)
{
    for (size_t i = 0; i < old_count; i++)
        if (!namesake(new, new_count, old[i].name))
            return differ("the function has no %s \"%s\"", what, old[i].name);
    for (size_t i = 0; i < new_count; i++) {
        const hx_port *port = namesake(old, old_count, new[i].name);
        if (!port)
            return differ("the %s \"%s\" is new", what, new[i].name);
        HX_TRY(compare_kinds(port, &new[i]));
    }
    return HX_OK;
}

/* Old clients send anything in the old ranges, and refuse any result outside them. */
static hx_status compare_ranges(const hx_contract *old, const hx_front *front)
{
    for (size_t i = 0; i < front->input_count; i++) {
        const hx_port *port = namesake(old->inputs, old->input_count, front->inputs[i].name);
        const hx_range *ranges = front->values[front->inputs[i].id].ranges;
        for (size_t k = 0; k < hx_column_count(port); k++)
            if (ranges[k].low != hx_port_low(port, k) || ranges[k].high != hx_port_high(port, k))
                return differ("column %zu of \"%s\" had the range [%g, %g], and now has [%g, %g]",
                              k + 1, port->name, hx_port_low(port, k), hx_port_high(port, k),
                              ranges[k].low, ranges[k].high);
    }
    for (const hx_port *port = old->outputs; port < old->outputs + old->output_count; port++) {
        const hx_range *ranges =
            front->values[front->outputs[hx_output_named(front, port)].id].ranges;
        for (size_t k = 0; k < hx_column_count(port); k++)
            if (ranges[k].low < hx_port_low(port, k) || ranges[k].high > hx_port_high(port, k))
                return differ("\"%s\" may now reach [%g, %g], beyond its range [%g, %g]",
                              port->name, ranges[k].low, ranges[k].high, hx_port_low(port, k),
                              hx_port_high(port, k));
    }
    return HX_OK;
}

static hx_status compare_layouts(const hx_contract *old, const hx_contract *new)
{
    for (const hx_port *port = old->outputs; port < old->outputs + old->output_count; port++) {
        const hx_slot_view *view = namesake(new->outputs, new->output_count, port->name)->views;
        if (!hx_same_places(port->views, view) || port->views->depth != view->depth)
            return differ("the function lays \"%s\" out in another way", port->name);
    }
    return HX_OK;
}

static hx_status compare_keys(const hx_contract *old, const hx_contract *new)
{
    for (const hx_key_need *key = new->keys; key < new->keys + new->key_count; key++) {
        const hx_key_need *kept = hx_find_needed_key(old, key->kind, key->step);
        bool is_there = kept && kept->depth <= key->depth;
        if (!is_there && key->kind > HX_ROTATION_KEY)
            return differ("its %s does not serve depth %u", hx_kind_name(key->kind), key->depth);
        if (!is_there && key->step == 0)
            return differ("its keys cannot relinearize at depth %u", key->depth);
        if (!is_there)
            return differ("its keys cannot rotate by %d at depth %u", key->step, key->depth);
    }
    return HX_OK;
}

static hx_status compare_numbers(const hx_design *design)
{
    const hx_front *front = design->graph->front;
    const hx_slot_vertex *large = hx_find_overflow(design->circuit, design->params);
    if (large)
        return differ("its modulus has no room for %s",
                      front->values[large->vertex->blame.value].origin);
    hx_prediction prediction;
    HX_TRY(hx_predict(design->circuit, &design->precision, NULL, &prediction));
    if (prediction.strays)
        return differ("in its layout, noise grows out of range in the unused slots of %s",
                      front->values[prediction.worst].origin);
    if (prediction.excess > 1)
        return differ("at its scale, the noise at %s is %.3g times what max_error %g allows",
                      front->values[prediction.worst].origin, prediction.excess, front->max_error);
    return HX_OK;
}

/* `passed` counts the comparisons that it gets through. */
static hx_status attempt(hx_design *design, unsigned way, unsigned *passed)
{
    hx_slot_order order = way % HX_SLOT_ORDERS;
    bool fewer_keys = way / HX_SLOT_ORDERS % 2;
    const hx_contract *old = &design->options.client->contract;
    hx_release(design->circuit);
    design->precision = hx_precision_of(old->params, fewer_keys);
    design->circuit =
        hx_lay_out(design->graph, (hx_layout_choice){old->width, order, masks_trips(way)});
    if (!design->circuit)
        return hx_failure();
    if (design->has_bootstraps)
        HX_TRY(hx_keep_bootstraps(design, old, hx_refinement_at(way / WAYS)));
    if (design->circuit->depth > old->params->depth)
        return differ("the function needs depth %u, and it has %u", design->circuit->depth,
                      old->params->depth);
    HX_TRY(hx_make_transforms(design->circuit, old->lanes, fewer_keys));
    HX_AUTO hx_client *draft = hx_draft_contract(design);
    if (!draft)
        return hx_failure();
    const hx_contract *new = &draft->contract;
    ++*passed;
    HX_TRY(compare_ports("input", old->inputs, old->input_count, new->inputs, new->input_count));
    HX_TRY(
        compare_ports("output", old->outputs, old->output_count, new->outputs, new->output_count));
    if (new->is_calibrated && !old->is_calibrated)
        return differ("its ranges were guaranteed, and are now calibrated");
    HX_TRY(compare_ranges(old, design->graph->front));
    HX_TRY(compare_layouts(old, new));
    HX_TRY(hx_bind_views(design->circuit, design->options.client));
    ++*passed;
    HX_TRY(compare_keys(old, new));
    ++*passed;
    return compare_numbers(design);
}

/* The default level was not asked for, so an insecure contract can be kept too. */
static hx_status check_security(const hx_design *design, const hx_contract *old)
{
    unsigned asked = design->options.security_bits, level = hx_contract_security(old);
    if (asked == HX_DEFAULT_SECURITY_BITS || level >= asked)
        return HX_OK;
    return hx_fail(HX_ERROR_SECURITY,
                   "%s: the old contract cannot be kept: its security is %u bits, and "
                   "security_bits is %u; compile without it, and make new keys",
                   design->call, level, asked);
}

/* A contract does not say which order of axes, masks, or kind of transform or bootstrap it was made
 * for. */
hx_status hx_keep_contract(hx_design *design)
{
    const hx_client *client = design->options.client;
    HX_TRY(check_security(design, &client->contract));
    design->params = hx_retain(client->contract.params);
    design->lanes = client->contract.lanes;
    design->has_bootstraps =
        hx_needs_raising_key(&client->contract) && !design->options.no_bootstraps;
    hx_saved_error before = hx_error_save(), nearest = before;
    for (unsigned way = 0, most = 0; way < (design->has_bootstraps ? WAYS * HX_REFINEMENTS : WAYS);
         way++) {
        if (masks_trips(way) && design->graph->loops.count == 0)
            continue;
        unsigned passed = 1;
        hx_status status = attempt(design, way, &passed);
        if (status == HX_OK) {
            hx_error_restore(&before);
            design->client = hx_retain(client);
            return HX_OK;
        }
        if (status != HX_ERROR_STATE)
            return status;
        if (passed > most)
            nearest = hx_error_save();
        most = HX_MAX(most, passed);
    }
    hx_release_variable(&design->circuit);
    return hx_fail(HX_ERROR_STATE,
                   "%s: the old contract cannot be kept: %s; compile without it, and make new keys",
                   design->call, nearest.message);
}
