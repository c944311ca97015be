/* A circuit as a problem of cuts, whose height 0 is its floor; and the bootstrappers for the cuts.
 */
#include "semantic/back/bootstraps.h"

#include "ops/bootstrap.h"
#include "semantic/back/cost.h"

#include <math.h>

#define RANGE_MARGIN (17.0 / 16) /* for noise */
#define LEAST_RANGE_BITS (-8)    /* under which a value's noise may be as large as it */
#define BITS_OF_A_CLASS 3        /* of ranges that share a bootstrapper */

typedef struct problem_parts {
    hx_cut_node *nodes;
    hx_cut_read *reads;
    double *costs;
} problem_parts;

static void clear_parts(problem_parts *parts)
{
    hx_free(parts->nodes);
    hx_free(parts->reads);
    hx_free(parts->costs);
}

static double cut_cost(const hx_slot_vertex *v, const hx_placing *placing)
{
    return hx_bootstrap_cost(&placing->config, placing->chunks, v->grid.blocks,
                             v->grid.period * placing->lanes);
}

double hx_cost_as_placed(const hx_slot_circuit *circuit, const hx_placing *placing)
{
    double cost = hx_estimate_cost(circuit, &placing->config, placing->chunks);
    HX_FOR_EACH_LIVE (v, circuit)
        cost += v->is_bootstrapped ? cut_cost(v, placing) : 0;
    return cost;
}

/* An input can be had at any height up to the top, so it only sets its readers a ceiling. Then the
 * search need not remember, all through a loop, what has been asked of it. A deferred product has
 * three components. */
static void describe(const hx_slot_circuit *circuit, const hx_slot_vertex *v,
                     const hx_placing *placing, hx_cut_node *node, hx_cut_read *reads)
{
    int top = (int)(placing->top - placing->floor);
    node->reads = reads;
    node->ceiling = top;
    node->cut_cost = INFINITY;
    if (!v->vertex || v->vertex->kind == HX_VERTEX_VIEW)
        return;
    for (size_t k = 0; k < hx_use_count(v); k++) {
        hx_slot_use read = hx_use_at(circuit, v, k);
        unsigned rise = read.height - v->height;
        if (circuit->vertices[read.vertex].vertex->kind == HX_VERTEX_VIEW)
            node->ceiling = HX_MIN(node->ceiling, top - (int)rise);
        else
            reads[node->read_count++] = (hx_cut_read){read.vertex, rise};
    }
    if (!v->is_deferred)
        node->cut_cost = cut_cost(v, placing);
}

static hx_status pose(const hx_slot_circuit *circuit, const hx_placing *placing,
                      problem_parts *parts)
{
    size_t reads = 0, heights = placing->top - placing->floor + 1;
    HX_FOR_EACH_LIVE (v, circuit)
        reads += hx_use_count(v);
    parts->nodes = hx_allocate(circuit->count, sizeof *parts->nodes);
    parts->reads = hx_allocate(reads, sizeof *parts->reads);
    parts->costs = hx_allocate(circuit->count, heights * sizeof *parts->costs);
    if (!parts->nodes || !parts->reads || !parts->costs)
        return hx_failure();
    for (size_t i = 0, used = 0; i < circuit->count; used += parts->nodes[i++].read_count) {
        const hx_slot_vertex *v = &circuit->vertices[i];
        double *costs = parts->costs + i * heights;
        describe(circuit, v, placing, &parts->nodes[i], parts->reads + used);
        parts->nodes[i].costs = costs;
        for (unsigned h = 0; v->vertex && v->vertex->kind != HX_VERTEX_VIEW && h < heights; h++)
            costs[h] =
                hx_vertex_cost(circuit, v, &placing->config, placing->chunks, placing->floor + h);
    }
    return HX_OK;
}

static void drop_bootstrappers(hx_slot_circuit *circuit)
{
    for (size_t i = 0; i < circuit->count; i++)
        circuit->vertices[i].bootstrapper = NULL;
    for (size_t i = 0; i < HX_MAX_BOOTSTRAPPERS; i++)
        hx_release_variable(&circuit->bootstrappers[i]);
}

hx_status hx_place_bootstraps(hx_slot_circuit *circuit, const hx_placing *placing, bool keeps_loops,
                              hx_cut_result *out)
{
    HX_CLEANUP(clear_parts) problem_parts parts = {0};
    HX_LOCAL bool *is_cut = hx_allocate(circuit->count, sizeof *is_cut);
    HX_TRY(is_cut ? pose(circuit, placing, &parts) : hx_failure());
    hx_cut_problem problem = {parts.nodes, circuit->count, placing->refreshed - placing->floor};
    HX_TRY(hx_find_periodic_cuts(&problem, circuit->graph->loops.items,
                                 keeps_loops ? circuit->graph->loops.count : 0, is_cut, out));
    drop_bootstrappers(circuit);
    for (size_t i = 0; i < circuit->count; i++)
        circuit->vertices[i].is_bootstrapped = is_cut[i];
    circuit->floor = placing->floor;
    hx_place_depths(circuit);
    return HX_OK;
}

/* ---- Bootstrappers ---- */

/* By vertex: log2 of the range that it is bootstrapped for, which all trips of a loop agree on. */
static int *find_range_bits(const hx_slot_circuit *circuit)
{
    int *bits = hx_allocate(circuit->count, sizeof *bits);
    for (size_t i = 0; bits && i < circuit->count; i++) {
        const hx_slot_vertex *v = &circuit->vertices[i];
        double magnitude = v->is_bootstrapped ? v->vertex->magnitude : 0;
        bits[i] = (int)fmax(ceil(log2(magnitude / sqrt(RANGE_MARGIN))), LEAST_RANGE_BITS);
    }
    for (size_t k = 0; bits && k < circuit->graph->loops.count; k++) {
        const hx_loop *loop = &circuit->graph->loops.items[k];
        int *first = bits + loop->first;
        for (size_t i = 0; i < loop->trips * loop->stride; i++)
            first[i % loop->stride] = HX_MAX(first[i % loop->stride], first[i]);
        for (size_t i = 0; i < loop->trips * loop->stride; i++)
            first[i] = first[i % loop->stride];
    }
    return bits;
}

static size_t class_of(int bits, int most, hx_refinement refinement)
{
    return refinement.by_range
               ? (size_t)HX_MIN((most - bits) / BITS_OF_A_CLASS, HX_MAX_BOOTSTRAPPERS - 1)
               : 0;
}

/* All have the slots of the longest period, and so the same keys. */
hx_status hx_make_bootstrappers(hx_slot_circuit *circuit, const hx_params *params, size_t lanes,
                                hx_refinement refinement, bool fewer_keys)
{
    HX_LOCAL int *bits = find_range_bits(circuit);
    if (!bits)
        return hx_failure();
    int most = LEAST_RANGE_BITS;
    size_t period = 1;
    HX_FOR_EACH_LIVE (v, circuit) {
        most = HX_MAX(most, bits[v - circuit->vertices]);
        period = HX_MAX(period, v->is_bootstrapped ? v->grid.period : 1);
    }
    double ranges[HX_MAX_BOOTSTRAPPERS] = {0};
    for (size_t i = 0; i < circuit->count; i++) {
        double *range = &ranges[class_of(bits[i], most, refinement)];
        if (circuit->vertices[i].is_bootstrapped)
            *range = fmax(*range, ldexp(RANGE_MARGIN, bits[i]));
    }
    for (size_t i = 0; i < HX_MAX_BOOTSTRAPPERS; i++) {
        hx_bootstrap_options options =
            hx_bootstrap_of_reals(period * lanes, ranges[i], refinement.iterated, fewer_keys);
        if (ranges[i] > 0 &&
            !(circuit->bootstrappers[i] = hx_bootstrapper_create(params, &options)))
            return hx_failure();
    }
    for (size_t i = 0; i < circuit->count; i++)
        if (circuit->vertices[i].is_bootstrapped)
            circuit->vertices[i].bootstrapper =
                circuit->bootstrappers[class_of(bits[i], most, refinement)];
    return HX_OK;
}

hx_bootstrap_heights hx_heights_of_bootstraps(const hx_slot_circuit *circuit,
                                              const hx_params *params)
{
    hx_bootstrap_heights heights = {0, params->depth};
    for (size_t i = 0; i < HX_MAX_BOOTSTRAPPERS; i++) {
        if (!circuit->bootstrappers[i])
            continue;
        const hx_bootstrap_profile *profile = hx_bootstrap_profile_of(circuit->bootstrappers[i]);
        heights.least_operand = HX_MAX(heights.least_operand, params->depth - profile->input_depth);
        heights.least_result = HX_MIN(heights.least_result, params->depth - profile->output_depth);
    }
    return heights;
}
