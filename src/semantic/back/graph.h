/* The function as the few tensors that must exist in ciphertexts, with all linear operations
 * between them composed into maps. It knows nothing of slots. */
#ifndef HX_SEMANTIC_BACK_GRAPH_H
#define HX_SEMANTIC_BACK_GRAPH_H

#include "semantic/back/cuts.h"
#include "semantic/back/lattice.h"
#include "semantic/back/map.h"
#include "semantic/contract.h"
#include "semantic/front.h"

#include <heliox/circuits.h>

typedef enum hx_vertex_kind {
    HX_VERTEX_SOURCE,    /* an input or a mask of rows, which only views read */
    HX_VERTEX_VIEW,      /* a walk through a source, which its owner packs at no cost */
    HX_VERTEX_SUM,       /* of maps of other vertices, and a constant */
    HX_VERTEX_PRODUCT,   /* entry by entry, of two vertices in its own frame */
    HX_VERTEX_POLYNOMIAL /* likewise of one */
} hx_vertex_kind;

/* Tensors in equal frames are laid out alike. */
typedef struct hx_tensor_frame {
    hx_batch shape;
    bool sums_first_axis; /* so that axis is best outermost */
    hx_lattice lattice;   /* never that of a view or an output */
} hx_tensor_frame;

bool hx_same_frame(const hx_tensor_frame *a, const hx_tensor_frame *b);

/* Where a vertex's noise counts: `copies` of it, times `factor`, are in each entry of `value`. */
typedef struct hx_blame {
    hx_id value;
    double factor, copies;
} hx_blame;

typedef struct hx_term {
    uint32_t vertex;
    const hx_map *map;
} hx_term;

/* The sum of some terms and a constant, over `size` entries. */
typedef struct hx_affine {
    size_t size;
    HX_ARRAY(hx_term) terms; /* of distinct vertices */
    double *constant;        /* NULL for 0 */
} hx_affine;

typedef struct hx_vertex {
    hx_vertex_kind kind;
    hx_tensor_frame frame;
    hx_blame blame;
    double magnitude; /* a bound on its entries */
    unsigned readers; /* 0 if no output needs it */
    bool is_output;
    bool ends_trip; /* a sum that only copies what a loop carries */

    /* Of a source, and of its views. */
    size_t input; /* among the function's, for HX_VIEW_NUMBERS */
    hx_view_source source;
    bool is_public;

    hx_walk walk;
    bool is_plaintext; /* a public view that is the second factor of one product */
    bool may_spread;   /* a view that only dense maps read */

    hx_affine sum;
    uint32_t operands[2];
    const hx_polynomial *polynomial;
} hx_vertex;

static inline size_t hx_operand_count(const hx_vertex *vertex)
{
    return vertex->kind == HX_VERTEX_PRODUCT ? 2 : vertex->kind == HX_VERTEX_POLYNOMIAL;
}

typedef struct hx_tensor_graph {
    hx_object object;
    const hx_front *front;
    HX_ARRAY(hx_vertex) vertices; /* each after its operands */
    hx_interner views;
    HX_ARRAY(uint32_t) view_vertices; /* in step with that */
    uint32_t *outputs;                /* in step with the function's */
    HX_ARRAY(hx_loop) loops;          /* in order */
} hx_tensor_graph;

/* It has a live view that is a ciphertext, even if no output depends on an input. */
HX_CHECKED hx_tensor_graph *hx_compose(const hx_front *front);

/* ---- For hx_compose. Calls that give a vertex give HX_NONE on failure, or when given it. ---- */

HX_CHECKED hx_tensor_graph *hx_tensor_graph_create(const hx_front *front);

/* Takes what the vertex owns, even on failure. */
uint32_t hx_add_vertex(hx_tensor_graph *graph, hx_vertex vertex);

/* The vertex that has the form's value, as `like` describes it: a view or another vertex where the
 * form is no more than that, and otherwise a new sum. `like->is_plaintext` allows a plaintext. */
uint32_t hx_vertex_for(hx_tensor_graph *graph, const hx_affine *form, const hx_vertex *like);

/* Where a term of the form is a walk through a source, makes it read a view of this shape. */
HX_CHECKED hx_status hx_read_as_views(hx_tensor_graph *graph, hx_affine *form,
                                      const hx_batch *shape);

/* Counts the readers, once the outputs are set. */
HX_CHECKED hx_status hx_close_graph(hx_tensor_graph *graph);

void hx_affine_clear(hx_affine *form);

/* form += outer * inner * vertex. A term that comes to 0 is dropped. */
HX_CHECKED hx_status hx_add_term(const hx_tensor_graph *graph, hx_affine *form, uint32_t vertex,
                                 const hx_map *outer, const hx_map *inner);

double hx_largest_of(const double *numbers, size_t count); /* magnitude; `numbers` may be NULL */

#endif
