#include "semantic/back/cost.h"

#include "params/raising.h"

#include <math.h>

/* Nanoseconds for each coefficient of a row, after the figures in docs/performance.md. */
#define TRANSFORM 4.0
#define PRODUCT 1.5
#define RESCALE 8.0
#define MESSAGE 25.0 /* encoding, encrypting and sending, or the way back */
#define KEY 15.0     /* making and sending one digit of a key */
#define CONSTANT 6.0 /* encoding and keeping a plaintext */

#define OPERATION 20e3 /* nanoseconds to compile one */
#define RUNS 4         /* over which what is done once is spread */

/* A bootstrap of real parts, in key switches and in keys at depth 0. It was timed at N = 2^14. */
#define BOOTSTRAP_SWITCHES 27
#define SWITCHES_FOR_A_DOUBLING 1.3 /* of the slots */
#define BOOTSTRAP_KEYS 35

/* By which the divisors of its reduction, and of its first transform, exceed the scale; and the
 * last modulus. */
#define REDUCTION_BITS 20
#define TO_SLOTS_BITS 10
#define RAISED_BITS 55

typedef struct estimate {
    const hx_slot_circuit *circuit;
    const hx_config *config;
    double digits, special_rows;
    double each_chunk, once; /* for each coefficient */
    double operations;
    double fold_keys[HX_MAX_LOG_N]; /* which sums share: the cost of each, by its power of two */
} estimate;

static double widest_prime(const hx_config *config)
{
    return config->word_bits == 64 ? fmax(50, config->scale_bits) : 30;
}

/* An exchanging chain has primes of about 27.5 bits, and holds some more of them at depth 0. */
static bool exchanges(const hx_config *config)
{
    return config->word_bits == 32 && config->scale_bits > 30 && config->scale_bits < 50;
}

static unsigned top_of(const hx_config *config)
{
    return config->depth + (config->bootstrapping ? HX_BOOTSTRAP_DEPTHS : 0);
}

static double last_bits(const hx_config *config)
{
    return config->bootstrapping ? RAISED_BITS : config->scale_bits + config->headroom_bits + 1;
}

/* What a bootstrap's wide divisors add, up to a height. */
static double extra_bits(const hx_config *config, unsigned height)
{
    double above = config->bootstrapping ? (double)height - config->depth - HX_TRANSFORM_DEPTHS : 0;
    return REDUCTION_BITS * fmin(fmax(above, 0), HX_REDUCTION_DEPTHS) +
           TO_SLOTS_BITS * fmax(above - HX_REDUCTION_DEPTHS, 0);
}

double hx_likely_modulus_bits(const hx_config *config)
{
    return config->scale_bits * (double)top_of(config) + last_bits(config) +
           extra_bits(config, top_of(config)) + (exchanges(config) && config->depth > 0 ? 10 : 0);
}

static double rows_at(const hx_config *config, unsigned height)
{
    double widest = widest_prime(config), bits = config->scale_bits;
    return ceil(last_bits(config) / widest) + extra_bits(config, height) / widest +
           height * (exchanges(config) ? bits / 27.5 : ceil(bits / widest));
}

static double digits_at(const estimate *e, unsigned height)
{
    return ceil(e->digits * rows_at(e->config, height) / rows_at(e->config, top_of(e->config)));
}

static double key_cost(const estimate *e, unsigned height)
{
    return KEY * digits_at(e, height) * (rows_at(e->config, height) + e->special_rows);
}

static void count_switches(estimate *e, double switches, unsigned height)
{
    double rows = rows_at(e->config, height) + e->special_rows;
    e->each_chunk += switches * TRANSFORM * (digits_at(e, height) + 2) * rows;
    e->operations += switches;
}

static void count_passes(estimate *e, double count, double cost, unsigned height)
{
    e->each_chunk += count * cost * rows_at(e->config, height);
    e->operations += count;
}

static void count_term(estimate *e, const hx_slot_vertex *sum, const hx_slot_term *term)
{
    double moved = 0, plaintexts = 0;
    for (size_t i = 0; i < term->diagonals.count; i++) {
        moved += term->diagonals.items[i].step != 0;
        plaintexts += !term->diagonals.items[i].is_direct;
    }
    /* Baby and giant steps, split so that they cost the same. */
    double inputs = (double)e->circuit->vertices[term->vertex].grid.blocks;
    double outputs = (double)sum->grid.blocks, steps = (double)term->steps;
    double split = fmax(2 * sqrt(inputs * outputs * (steps + 1)) - inputs - outputs,
                        fmin(inputs, outputs) * fmin(steps, 1));
    unsigned height = sum->height + term->is_early;
    count_switches(e, plaintexts > 0 ? fmin(moved, split) : moved, height);
    count_passes(e, (double)term->diagonals.count, PRODUCT, height);
    e->once += plaintexts * CONSTANT * rows_at(e->config, height) +
               fmin(steps, 2 * sqrt(steps)) * key_cost(e, height);
}

static void count_sum(estimate *e, const hx_slot_vertex *sum)
{
    double blocks = (double)sum->grid.blocks;
    for (size_t i = 0; i < sum->vertex->sum.terms.count; i++)
        count_term(e, sum, &sum->terms[i]);
    for (size_t i = 0; i < sum->parts.count; i++) {
        const hx_part *part = &sum->parts.items[i];
        unsigned height = sum->height + hx_folds_early(part);
        for (size_t half = sum->grid.period; half < part->period; half *= 2) {
            double *key = &e->fold_keys[__builtin_ctzll(half)];
            *key = fmax(*key, key_cost(e, height));
            count_switches(e, 1, height);
        }
        count_switches(e, blocks * part->has_products, sum->height + 1);
        count_passes(e, blocks * part->has_early, RESCALE, sum->height + 1);
    }
}

static void count_vertex(estimate *e, const hx_slot_vertex *v)
{
    const hx_vertex *vertex = v->vertex;
    const hx_tensor_graph *graph = e->circuit->graph;
    double blocks = (double)v->grid.blocks;
    count_passes(e, blocks, (v->lowest < v->height) * RESCALE + vertex->is_output * MESSAGE,
                 v->height);
    if (vertex->kind == HX_VERTEX_VIEW) {
        bool is_resident = !hx_per_sample(graph->front->values[vertex->blame.value].type);
        *(is_resident ? &e->once : &e->each_chunk) +=
            blocks * MESSAGE * rows_at(e->config, v->height);
    } else if (vertex->kind == HX_VERTEX_PRODUCT) {
        bool is_whole = !v->is_deferred;
        bool is_plain = graph->vertices.items[vertex->operands[1]].is_plaintext;
        count_passes(e, blocks, 2 * PRODUCT + is_whole * RESCALE, v->height + 1);
        count_switches(e, blocks * (is_whole && !is_plain), v->height + 1);
    } else if (vertex->kind == HX_VERTEX_POLYNOMIAL) {
        const hx_polynomial_profile *profile = hx_polynomial_profile_of(vertex->polynomial);
        unsigned height = v->height + (profile->depth + 1) / 2;
        count_switches(e, blocks * (double)profile->relinearizations, height);
        count_passes(e, blocks * (double)profile->scalar_products, PRODUCT, height);
        count_passes(e, blocks * (double)profile->rescales, RESCALE, height);
    } else {
        count_sum(e, v);
    }
}

/* The bits that the budget leaves for P. */
static double spare_bits(const hx_config *config)
{
    double bits = hx_likely_modulus_bits(config);
    return config->insecure ? bits
                            : hx_security_budget(config->log_n, config->security_bits) - bits - 4;
}

static double least_spare_bits(const hx_config *config)
{
    return fmin(widest_prime(config), config->scale_bits);
}

static estimate start(const hx_slot_circuit *circuit, const hx_config *config)
{
    double bits = hx_likely_modulus_bits(config);
    estimate e = {.circuit = circuit,
                  .config = config,
                  .digits = ceil(bits / fmax(spare_bits(config), least_spare_bits(config)))};
    e.special_rows = ceil((bits / e.digits + 4) / widest_prime(config));
    return e;
}

static double total(const estimate *e, size_t chunks)
{
    return ldexp((double)chunks * e->each_chunk + e->once / RUNS, (int)e->config->log_n) +
           e->operations * OPERATION / RUNS;
}

double hx_estimate_cost(const hx_slot_circuit *circuit, const hx_config *config, size_t chunks)
{
    if (spare_bits(config) < least_spare_bits(config))
        return INFINITY;
    estimate e = start(circuit, config);
    HX_FOR_EACH_LIVE (v, circuit)
        count_vertex(&e, v);
    for (size_t i = 0; i < HX_COUNT(e.fold_keys); i++)
        e.once += e.fold_keys[i];
    e.once += config->bootstrapping ? BOOTSTRAP_KEYS * key_cost(&e, top_of(config)) : 0;
    return total(&e, chunks);
}

double hx_vertex_cost(const hx_slot_circuit *circuit, const hx_slot_vertex *v,
                      const hx_config *config, size_t chunks, unsigned height)
{
    estimate e = start(circuit, config);
    hx_slot_vertex moved = *v;
    moved.height = moved.lowest = height;
    count_vertex(&e, &moved);
    return total(&e, chunks);
}

double hx_bootstrap_cost(const hx_config *config, size_t chunks, size_t blocks, size_t slots)
{
    estimate e = start(NULL, config);
    double each = BOOTSTRAP_SWITCHES + SWITCHES_FOR_A_DOUBLING * log2((double)slots);
    count_switches(&e, (double)blocks * each, top_of(config));
    return total(&e, chunks);
}
