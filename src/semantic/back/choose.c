/* The search for a layout. Each layout is tried on the smallest rings that hold it, at the least
 * scale that meets the error there. Only the cheapest by estimate is then given real primes. */
#include "base/progress.h"
#include "params/raising.h"
#include "semantic/back/design.h"

#include <math.h>

#define RINGS_TRIED 2

/* A bootstrap has about the noise of the first of these scales. */
#define FIRST_PROBED_BITS 30
#define PROBE_STEP_BITS 10

/* Narrower layouts than a batch can fill have more blocks, and are tried only up to this many. */
#define FEW_BLOCKS 64
#define MOST_BLOCKS 16384

typedef struct search {
    hx_design *design;
    double cost; /* of design->circuit, on that ring */
    unsigned log_n;
    hx_slot_circuit *shallowest;
    unsigned least_depth; /* its own, without bootstraps */
} search;

static void clear_search(search *s)
{
    hx_release(s->shallowest);
}

static void hold(hx_slot_circuit **holder, hx_slot_circuit *circuit)
{
    hx_release(*holder);
    *holder = hx_retain(circuit);
}

static hx_status try_rings(search *s, hx_slot_circuit *circuit)
{
    for (unsigned log_n = s->design->first_ring, fit = 0;
         log_n <= s->design->last_ring && fit < RINGS_TRIED; log_n++) {
        if (hx_cost_on(s->design, circuit, log_n, HX_MIN_SCALE_BITS) >= s->cost)
            continue;
        unsigned bits;
        HX_TRY(hx_find_least_scale(s->design, circuit, log_n, &bits));
        if (bits > HX_MAX_SCALE_BITS)
            break; /* a larger ring has more noise */
        double cost = hx_cost_on(s->design, circuit, log_n, bits);
        fit += isfinite(cost) ? 1 : 0;
        if (cost < s->cost) {
            s->cost = cost;
            s->log_n = log_n;
            hold(&s->design->circuit, circuit);
        }
    }
    return HX_OK;
}

/* Whether unused places would ask for a larger scale than the entries do. */
static hx_status find_strays(const search *s, const hx_slot_circuit *circuit, bool *strays)
{
    bool has_unused = false;
    HX_FOR_EACH_LIVE (v, circuit)
        has_unused |= hx_unused_places(v) > 0;
    hx_prediction found = {.excess = INFINITY};
    unsigned log_n =
        s->design->options.insecure_log_n ? s->design->first_ring : HX_SPARSE_MIN_LOG_N;
    for (unsigned bits = FIRST_PROBED_BITS;
         has_unused && !found.strays && found.excess > 1 && bits <= HX_MAX_SCALE_BITS;
         bits += PROBE_STEP_BITS) {
        hx_precision precision = hx_likely_precision(log_n, bits, s->design->options.fewer_keys);
        HX_TRY(hx_predict(circuit, &precision, NULL, &found));
    }
    *strays = found.strays;
    return HX_OK;
}

static hx_status try_bootstraps(search *s, hx_slot_circuit *circuit)
{
    double cost;
    HX_TRY(hx_cost_with_bootstraps(s->design, circuit, &cost));
    bool strays = false;
    if (cost < s->cost)
        HX_TRY(find_strays(s, circuit, &strays));
    if (cost < s->cost && !strays) {
        s->cost = cost;
        hold(&s->design->circuit, circuit);
    }
    return HX_OK;
}

static hx_status try_layout(search *s, hx_slot_circuit *circuit)
{
    if (!circuit)
        return hx_failure();
    if (!s->shallowest || circuit->depth <= s->least_depth) {
        hold(&s->shallowest, circuit);
        s->least_depth = circuit->depth;
    }
    return (s->design->has_bootstraps ? try_bootstraps : try_rings)(s, circuit);
}

/* From the widest, which is quickest to lay out and so gives an early cost to beat. */
static hx_status try_widths(search *s, hx_slot_order order, size_t largest)
{
    size_t widest = hx_slots_of(s->design->last_ring), batch = HX_MAX(s->design->options.batch, 1);
    bool needs_masks = false;
    for (size_t width = widest; width > 0; width /= 2) {
        bool is_filled =
            width >= hx_slots_of(HX_MIN(s->design->first_ring + 2, s->design->last_ring)) /
                         (s->design->has_samples ? batch : 1);
        if (width < widest && largest / width > (is_filled ? MOST_BLOCKS : FEW_BLOCKS))
            break;
        HX_AUTO hx_slot_circuit *circuit =
            hx_lay_out(s->design->graph, (hx_layout_choice){width, order, false});
        if (circuit && width == widest && circuit->graph->loops.count > 0)
            HX_TRY(find_strays(s, circuit, &needs_masks));
        HX_TRY(try_layout(s, circuit));
        width = circuit->choice.width;
        if (needs_masks) {
            HX_AUTO hx_slot_circuit *masked =
                hx_lay_out(s->design->graph, (hx_layout_choice){width, order, true});
            HX_TRY(try_layout(s, masked));
        }
        HX_TRY(hx_report_progress(s->design->call, &s->design->options.progress,
                                  "choosing a layout", 0, 0));
    }
    return HX_OK;
}

static hx_status try_layouts(search *s)
{
    const hx_tensor_graph *graph = s->design->graph;
    size_t largest = 1;
    bool has_matrices = false, has_images = false;
    for (size_t i = 0; i < graph->vertices.count; i++) {
        const hx_vertex *vertex = &graph->vertices.items[i];
        if (vertex->readers > 0) {
            largest = HX_MAX(largest, hx_batch_size(&vertex->frame.shape));
            has_matrices |= vertex->frame.shape.rank > 1;
            has_images |= vertex->frame.lattice.channels > 0;
        }
    }
    if (has_images)
        HX_TRY(try_widths(s, HX_ON_LATTICES, largest));
    HX_TRY(try_widths(s, HX_BY_ROWS, largest));
    return has_matrices ? try_widths(s, HX_BY_COLUMNS, largest) : HX_OK;
}

hx_status hx_choose_layout(hx_design *design, unsigned *log_n)
{
    HX_CLEANUP(clear_search)
    search s = {.design = design, .cost = INFINITY, .log_n = design->first_ring};
    HX_TRY(try_layouts(&s));
    if (!design->circuit)
        hold(&design->circuit, s.shallowest);
    *log_n = s.log_n;
    return HX_OK;
}
