/* A graph in slots: each vertex as blocks, each map as diagonals, and the depth of everything. It
 * depends on the width, and on nothing else of the parameters.
 *
 * Every place that no entry has holds 0, in every vertex. So a sum may add whole ciphertexts, no
 * polynomial sees anything outside its interval, and no output shows a partial sum. */
#ifndef HX_SEMANTIC_BACK_CIRCUIT_H
#define HX_SEMANTIC_BACK_CIRCUIT_H

#include "ops/bootstrap.h"
#include "semantic/back/graph.h"
#include "semantic/client/packing.h"

/* Position p of a block of a sum gets a weight times position p + step of a block of a term. */
typedef struct hx_slot_diagonal {
    uint32_t output, input, step;
    uint32_t count; /* of its weights */
    double weight;  /* the first of them */

    /* Its weights are all that one, but where the input holds 0. A direct one is then a rotation
     * and a product with a number, and no part of a linear transform. */
    bool is_scalar, is_direct;
} hx_slot_diagonal;

typedef struct hx_slot_term {
    uint32_t vertex;
    size_t part;
    hx_interner numbers; /* of the diagonals, by their first three fields */
    HX_ARRAY(hx_slot_diagonal) diagonals;
    size_t steps;  /* distinct ones, but for 0 */
    bool is_exact; /* all its diagonals are direct and integers, so it needs no rescale */
    bool is_early; /* it is added before its part's rescale */
} hx_slot_term;

/* A block that goes into a linear transform. */
typedef struct hx_slot_feed {
    uint32_t vertex, block;
} hx_slot_feed;

/* The terms of a sum that are added over one period. If that is longer than the sum's own,
 * rotations then add its halves until it is not. */
typedef struct hx_part {
    size_t period;
    bool has_early, has_late;
    bool has_products; /* of three components, among the early terms */

    /* Its diagonals that are not direct, once the lanes are known; and the blocks at both ends. */
    const hx_linear_transform *transform;
    hx_interner feeds, targets; /* hx_slot_feed, and uint32_t */
} hx_part;

/* Folding before the rescale divides the noise away, but cannot wait for late terms. */
static inline bool hx_folds_early(const hx_part *part)
{
    return !part->has_late;
}

/* The key with which a fold rotates by `step`, a power of two. With fewer keys, that is a power of
 * four, which it may take twice. */
static inline size_t hx_fold_key(size_t step, bool fewer_keys)
{
    return step >> (fewer_keys ? __builtin_ctzll(step) % 2 : 0);
}

typedef struct hx_slot_vertex {
    const hx_vertex *vertex;
    hx_slot_view view; /* without its depth */
    hx_grid grid;
    size_t spread;      /* neighbouring places that each entry fills */
    uint32_t *places;   /* of its entries, in row-major order */
    uint32_t *occupied; /* places, in each block */
    hx_slot_term *terms;
    HX_ARRAY(hx_part) parts;

    unsigned height;  /* the rescales that can follow it */
    unsigned lowest;  /* the least height that a reader brings it down to */
    bool is_deferred; /* a product that its reader relinearizes and rescales, after adding to it */
    size_t binding;   /* of a view: its number among all those of the contract */

    /* It is computed at the floor, and its readers above that get it bootstrapped. */
    bool is_bootstrapped;
    const hx_bootstrapper *bootstrapper; /* the circuit's, once there are parameters */
} hx_slot_vertex;

static inline size_t hx_unused_places(const hx_slot_vertex *v)
{
    return v->grid.blocks * v->grid.period - v->grid.entries;
}

typedef enum hx_slot_order {
    HX_BY_ROWS,     /* the last axis is innermost */
    HX_BY_COLUMNS,  /* the first is */
    HX_ON_LATTICES, /* by rows, but for the frames that have a lattice */
    HX_SLOT_ORDERS
} hx_slot_order;

typedef struct hx_layout_choice {
    size_t width;
    hx_slot_order order;

    /* Each trip of a loop ends by clearing unused places, which takes a depth. Their noise would
     * otherwise grow from trip to trip, if the loop moves away from 0. */
    bool masks_trips;
} hx_layout_choice;

typedef struct hx_slot_circuit {
    hx_object object;
    const hx_tensor_graph *graph;
    hx_layout_choice choice; /* with the least width that gives this circuit */
    unsigned depth;          /* the greatest height */
    unsigned floor;          /* the least, and that of the outputs; 0 without bootstraps */
    hx_bootstrapper *bootstrappers[HX_MAX_BOOTSTRAPPERS]; /* any may be NULL */
    size_t count;
    hx_slot_vertex vertices[]; /* in step with the graph's; zero for those without readers */
} hx_slot_circuit;

// NOLINTBEGIN(bugprone-macro-parentheses): `v` is declared here
#define HX_FOR_EACH_LIVE(v, circuit)                      \
    for (const hx_slot_vertex *v = (circuit)->vertices;   \
         v < (circuit)->vertices + (circuit)->count; v++) \
        if (v->vertex)
// NOLINTEND(bugprone-macro-parentheses)

/* ---- layout.c ---- */

/* With its placement. */
HX_CHECKED hx_slot_circuit *hx_lay_out(const hx_tensor_graph *graph, hx_layout_choice choice);

/* The weights of the term's diagonals that are not direct, in turn. Each has a number for each lane
 * of each position of its part. For hx_free. */
HX_CHECKED double *hx_diagonal_weights(const hx_slot_circuit *circuit, const hx_slot_vertex *sum,
                                       size_t term, size_t lanes);

/* Where an output's entries are, whatever its vertex reads. */
hx_slot_view hx_output_view(const hx_slot_circuit *circuit, size_t output);

/* Whether two views differ in nothing but their depths. */
bool hx_same_places(const hx_slot_view *a, const hx_slot_view *b);

/* ---- placement.c ---- */

/* From the floor and the marks of bootstraps. It may be called again. */
void hx_place_depths(hx_slot_circuit *circuit);

/* The height at which a vertex reads a term, or its operands. */
unsigned hx_term_height(const hx_slot_circuit *circuit, const hx_slot_vertex *sum,
                        const hx_slot_term *term);
unsigned hx_operand_height(const hx_slot_vertex *v);

/* Those terms or operands, in turn. */
typedef struct hx_slot_use {
    uint32_t vertex;
    unsigned height;
} hx_slot_use;

size_t hx_use_count(const hx_slot_vertex *v);
hx_slot_use hx_use_at(const hx_slot_circuit *circuit, const hx_slot_vertex *v, size_t index);

/* ---- transforms.c ---- */

HX_CHECKED hx_status hx_make_transforms(hx_slot_circuit *circuit, size_t lanes, bool fewer_keys);

#endif
