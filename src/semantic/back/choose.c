/* The search. Each layout is tried on the smallest rings that hold it, at the least scale that
 * meets the error there. Only the cheapest by estimate is then given real primes. */
#include "base/progress.h"
#include "semantic/back/cost.h"
#include "semantic/back/design.h"

#include <math.h>

#define MIN_SCALE_BITS 25
#define MAX_SCALE_BITS 60
#define SPARE_SCALE_BITS 4 /* taken where they cost no prime, so that a retrained model fits too \
                            */
#define RINGS_TRIED 2

/* Narrower layouts than a batch can fill have more blocks, and are tried only up to this many. */
#define FEW_BLOCKS 64
#define MOST_BLOCKS 16384

typedef struct search {
    hx_design *design;
    unsigned first_ring, last_ring;
    bool has_samples;
    double cost; /* of design->circuit, on that ring */
    unsigned log_n;
    hx_slot_circuit *shallowest;
} search;

static void clear_search(search *s)
{
    hx_release(s->shallowest);
}

static size_t slots_of(unsigned log_n)
{
    return (size_t)1 << (log_n - 1);
}

static size_t lanes_for(const search *s, const hx_slot_circuit *circuit, unsigned log_n)
{
    size_t fit = s->has_samples ? slots_of(log_n) / circuit->choice.width : 1;
    size_t batch = s->design->options.batch;
    return batch > 0 && batch < fit ? hx_power_up(batch) : fit;
}

/* One bit lets a retrained model keep its contract, and the planner may fall short by another. */
static hx_config config_for(const search *s, const hx_slot_circuit *circuit, unsigned log_n,
                            unsigned scale_bits)
{
    const hx_automatic_options *options = &s->design->options;
    double bits = 0;
    HX_FOR_EACH_LIVE (v, circuit) {
        double own = fmax(log2(hx_largest_at(v) + options->max_error),
                          log2(hx_largest_above(v)) - (scale_bits - 1));
        bits = fmax(bits, own - v->height * (scale_bits - 1.0));
    }
    return (hx_config){.size = sizeof(hx_config),
                       .log_n = log_n,
                       .depth = circuit->depth,
                       .scale_bits = scale_bits,
                       .headroom_bits = (unsigned)fmin(ceil(bits) + 2, 1e4),
                       .word_bits = options->word_bits,
                       .security_bits = options->security_bits,
                       .insecure = options->insecure_log_n > 0};
}

static double cost_of(const search *s, const hx_slot_circuit *circuit, unsigned log_n,
                      unsigned scale_bits)
{
    if (circuit->choice.width > slots_of(log_n))
        return INFINITY;
    hx_config config = config_for(s, circuit, log_n, scale_bits);
    size_t batch = s->has_samples ? HX_MAX(s->design->options.batch, 1) : 1;
    return hx_estimate_cost(circuit, &config, (batch - 1) / lanes_for(s, circuit, log_n) + 1);
}

/* Past MAX_SCALE_BITS if none will do. */
static hx_status find_least_scale(const search *s, const hx_slot_circuit *circuit, unsigned log_n,
                                  unsigned *least)
{
    *least = MIN_SCALE_BITS;
    for (unsigned enough = MAX_SCALE_BITS + 1; *least < enough;) {
        unsigned middle = (*least + enough) / 2;
        hx_precision precision = hx_likely_precision(log_n, middle, s->design->options.fewer_keys);
        hx_prediction prediction;
        HX_TRY(hx_predict(circuit, &precision, NULL, &prediction));
        if (prediction.excess <= 1)
            enough = middle;
        else
            *least = middle + 1;
    }
    return HX_OK;
}

static void hold(hx_slot_circuit **holder, hx_slot_circuit *circuit)
{
    hx_release(*holder);
    *holder = hx_retain(circuit);
}

static hx_status try_rings(search *s, hx_slot_circuit *circuit)
{
    for (unsigned log_n = s->first_ring, fit = 0; log_n <= s->last_ring && fit < RINGS_TRIED;
         log_n++) {
        if (cost_of(s, circuit, log_n, MIN_SCALE_BITS) >= s->cost)
            continue;
        unsigned bits;
        HX_TRY(find_least_scale(s, circuit, log_n, &bits));
        if (bits > MAX_SCALE_BITS)
            break; /* a larger ring has more noise */
        double cost = cost_of(s, circuit, log_n, bits);
        fit += isfinite(cost) ? 1 : 0;
        if (cost < s->cost) {
            s->cost = cost;
            s->log_n = log_n;
            hold(&s->design->circuit, circuit);
        }
    }
    return HX_OK;
}

/* From the widest, which is quickest to lay out and so gives an early cost to beat. */
static hx_status try_widths(search *s, bool by_columns, size_t largest)
{
    size_t widest = slots_of(s->last_ring), batch = HX_MAX(s->design->options.batch, 1);
    for (size_t width = widest; width > 0; width /= 2) {
        bool is_filled = width >= slots_of(HX_MIN(s->first_ring + 2, s->last_ring)) /
                                      (s->has_samples ? batch : 1);
        if (width < widest && largest / width > (is_filled ? MOST_BLOCKS : FEW_BLOCKS))
            break;
        HX_AUTO hx_slot_circuit *circuit =
            hx_lay_out(s->design->graph, (hx_layout_choice){width, by_columns});
        if (!circuit)
            return hx_failure();
        width = circuit->choice.width;
        if (!s->shallowest || circuit->depth <= s->shallowest->depth)
            hold(&s->shallowest, circuit);
        HX_TRY(try_rings(s, circuit));
        HX_TRY(hx_report_progress(s->design->call, &s->design->options.progress,
                                  "choosing a layout", 0, 0));
    }
    return HX_OK;
}

static hx_status try_layouts(search *s)
{
    const hx_tensor_graph *graph = s->design->graph;
    size_t largest = 1;
    bool has_matrices = false;
    for (size_t i = 0; i < graph->vertices.count; i++) {
        const hx_vertex *vertex = &graph->vertices.items[i];
        if (vertex->readers > 0) {
            largest = HX_MAX(largest, hx_batch_size(&vertex->frame.shape));
            has_matrices |= vertex->frame.shape.rank > 1;
        }
    }
    for (size_t i = 0; i < graph->front->input_count; i++)
        s->has_samples |= hx_per_sample(graph->front->values[graph->front->inputs[i].id].type);
    HX_TRY(try_widths(s, false, largest));
    return has_matrices ? try_widths(s, true, largest) : HX_OK;
}

const hx_slot_vertex *hx_find_overflow(const hx_slot_circuit *circuit, const hx_params *params)
{
    HX_FOR_EACH_LIVE (v, circuit) {
        const hx_level *level = &params->levels[params->depth - v->height];
        double above = hx_largest_above(v);
        if (log2(2.01 * hx_largest_at(v) * level->scale) >= level->bits ||
            (above > 0 && log2(2.01 * above * level[-1].scale) >= level[-1].bits))
            return v;
    }
    return NULL;
}

/* The parameters, if the planner has some and they do; else NULL. Only a lack of memory fails. */
static hx_status try_config(const search *s, const hx_config *config, hx_params **out)
{
    hx_saved_error before = hx_error_save();
    HX_AUTO hx_params *params = hx_params_from_config(config);
    if (!params && hx_error_code() == HX_ERROR_MEMORY)
        return HX_ERROR_MEMORY;
    hx_error_restore(&before);
    if (!params || hx_find_overflow(s->design->circuit, params))
        return HX_OK;
    hx_precision precision = hx_precision_of(params, s->design->options.fewer_keys);
    hx_prediction prediction;
    HX_TRY(hx_predict(s->design->circuit, &precision, NULL, &prediction));
    if (prediction.excess <= 1)
        *out = hx_take(&params);
    return HX_OK;
}

/* The transforms of one key switch at depth 0. */
static size_t work_of(const hx_params *params)
{
    return (size_t)(params->digit_count + 2) * hx_basis_count(hx_all_primes(params));
}

static hx_status make_params_on(search *s, unsigned log_n)
{
    hx_design *design = s->design;
    unsigned bits;
    HX_TRY(find_least_scale(s, design->circuit, log_n, &bits));
    for (unsigned last = MAX_SCALE_BITS; bits <= last; bits++) {
        hx_config config = config_for(s, design->circuit, log_n, bits);
        if (!config.insecure &&
            hx_likely_modulus_bits(&config) > hx_security_budget(log_n, config.security_bits))
            break;
        HX_AUTO hx_params *params = NULL;
        HX_TRY(try_config(s, &config, &params));
        if (params && !design->params)
            last = HX_MIN(last, bits + SPARE_SCALE_BITS);
        if (params && (!design->params || work_of(params) <= work_of(design->params))) {
            hx_release(design->params);
            design->params = hx_take(&params);
        }
    }
    return HX_OK;
}

/* Bootstraps would be placed here, in a circuit that is too deep. */
static hx_status refuse(search *s)
{
    hx_design *design = s->design;
    const hx_front *front = design->graph->front;
    hold(&design->circuit, s->shallowest);
    unsigned log_n = s->first_ring, bits;
    while (log_n < s->last_ring && !isfinite(cost_of(s, design->circuit, log_n, MAX_SCALE_BITS)))
        log_n++;
    design->precision = hx_likely_precision(log_n, MAX_SCALE_BITS, design->options.fewer_keys);
    hx_prediction best;
    HX_TRY(hx_predict(design->circuit, &design->precision, NULL, &best));
    HX_TRY(find_least_scale(s, design->circuit, log_n, &bits));
    bool can_fit = isfinite(cost_of(s, design->circuit, log_n, MIN_SCALE_BITS));
    if (bits > MAX_SCALE_BITS && can_fit)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the function is too precise: at the largest scale, the noise at %s is "
                       "still %.3g times what max_error %g allows, and most of it comes from %s; "
                       "raise max_error, or narrow the ranges of the inputs, or assert a narrower "
                       "one on the way",
                       design->call, front->values[best.worst].origin, best.excess,
                       front->max_error, front->values[best.culprit].origin);
    hx_config config = config_for(s, design->circuit, log_n, HX_MIN(bits, MAX_SCALE_BITS));
    return hx_fail(
        HX_ERROR_STATE,
        "%s: the function is too deep: it needs depth %u at a scale of 2^%u, which is "
        "about %.0f bits of modulus before the keys' share, and %u-bit security allows %u "
        "at log_n %u, in at most %d primes; use fewer products in a row, raise max_error, "
        "widen a gap, or narrow the ranges",
        design->call, config.depth, config.scale_bits, hx_likely_modulus_bits(&config),
        config.security_bits, hx_security_budget(log_n, config.security_bits), log_n,
        HX_MAX_PRIMES);
}

hx_status hx_choose(hx_design *design)
{
    unsigned only = design->options.insecure_log_n;
    HX_CLEANUP(clear_search)
    search s = {.design = design,
                .first_ring = only ? only : HX_MIN_LOG_N,
                .last_ring = only ? only : HX_MAX_LOG_N,
                .cost = INFINITY};
    HX_TRY(try_layouts(&s));
    for (unsigned log_n = s.log_n; design->circuit && !design->params && log_n <= s.last_ring;
         log_n++)
        HX_TRY(make_params_on(&s, log_n));
    if (!design->params)
        return refuse(&s);
    design->lanes = lanes_for(&s, design->circuit, design->params->log_n);
    design->precision = hx_precision_of(design->params, design->options.fewer_keys);
    return HX_OK;
}
