/* An expression graph over RNS polynomials: what the planner turns into kernels.
 *
 * A node has one row for each prime of its basis, and counts as zero modulo every other prime.
 * Nodes are interned, so common subexpressions merge. The graph does not track domains or residue
 * forms; the IR has checked those. A call that fails returns HX_NONE, and so does any call given
 * HX_NONE; hx_graph_output reports it. */
#ifndef HX_KERNEL_GRAPH_H
#define HX_KERNEL_GRAPH_H

#include "base/interner.h"
#include "params/params.h"

typedef struct hx_graph hx_graph;
typedef uint32_t hx_node;

/* integer * R^r_power * product(times) / product(over) */
typedef struct hx_factor {
    double integer; /* holds one exactly */
    int64_t r_power;
    hx_basis times, over;
} hx_factor;

/* A division rounds A*x/D to the nearest integer, where D is the product of `over` and A that of
 * `times`. With `special` primes P, x is first replaced by x/P rounded. */
typedef struct hx_division {
    hx_basis special, over, times;
} hx_division;

/* How an input's words differ from N canonical ones to a row. */
typedef struct hx_storage {
    uint32_t log_gap; /* word k is stored word k >> log_gap; such rows need no alignment */
    uint32_t sparse;  /* 1 if that holds only where the gap divides k, and the others are zero */
    uint32_t lazy;    /* 1 if they are below 2q; only without a gap */
} hx_storage;

HX_CHECKED hx_graph *hx_graph_create(const hx_params *params);

/* Inputs and outputs are the graph's ports, numbered together in the order of these calls. They
 * hold canonical words, or those of a lazy node. An output holds exactly `rows`, and overlaps no
 * other port. */
hx_node hx_graph_input(hx_graph *graph, hx_basis rows);
hx_node hx_graph_stored_input(hx_graph *graph, hx_basis rows, hx_storage storage);
HX_CHECKED hx_status hx_graph_output(hx_graph *graph, hx_node x, hx_basis rows);

/* Sums have the rows of either operand, so a sum over disjoint bases joins them. */
hx_node hx_graph_add(hx_graph *graph, hx_node a, hx_node b);
hx_node hx_graph_subtract(hx_graph *graph, hx_node a, hx_node b);
hx_node hx_graph_negate(hx_graph *graph, hx_node x);

/* a*b/R, on the rows of both. */
hx_node hx_graph_multiply(hx_graph *graph, hx_node a, hx_node b);

/* A lazy node has one defined representative below 2q, which restrictions and automorphisms keep.
 * With a and b the words of lazy operands, and the canonical words of others, these give
 *
 *     (a + b) mod 2q      (a - b) mod 2q      (a*b + m*q)/R, for m = -a*b/q mod R
 *
 * Both operands have the same rows. */
hx_node hx_graph_add_lazy(hx_graph *graph, hx_node a, hx_node b);
hx_node hx_graph_subtract_lazy(hx_graph *graph, hx_node a, hx_node b);
hx_node hx_graph_multiply_lazy(hx_graph *graph, hx_node a, hx_node b);
hx_node hx_graph_reduce(hx_graph *graph, hx_node x); /* the same residues, no longer lazy */

/* The factor in every word. `over` shares no prime with `rows`. */
hx_node hx_graph_constant(hx_graph *graph, hx_basis rows, const hx_factor *factor);

/* x * factor, on the rows of x apart from those of `times` and `over`. */
hx_node hx_graph_scale(hx_graph *graph, hx_node x, const hx_factor *factor);

hx_node hx_graph_restrict(hx_graph *graph, hx_node x, hx_basis rows);

/* x(X^element), on evaluations; the element is odd and below 2N. */
hx_node hx_graph_automorphism(hx_graph *graph, hx_node x, uint32_t element);

/* Word k of the transform is x(root^(2*bit_reverse(k) + 1)). The inverse includes 1/N. */
hx_node hx_graph_ntt(hx_graph *graph, hx_node x);
hx_node hx_graph_inverse_ntt(hx_graph *graph, hx_node x);

/* The two ways across rows. Both take and give coefficients in Montgomery form, and `targets`
 * shares no prime with the sources. docs/numerics.md has their equations.
 *
 * A digit's lift: the integer sum of y[i] * D/q[i] over the rows `sources`. */
hx_node hx_graph_lift(hx_graph *graph, hx_node x, hx_basis sources, hx_basis targets);

/* What rounding adds to a quotient: the division of x, minus x*A/(P*D), modulo each target. It
 * reads the rows of P and D. `over` is not empty; `special` and `times` may be. */
hx_node hx_graph_rounding(hx_graph *graph, hx_node x, const hx_division *division,
                          hx_basis targets);

/* Says that the nodes so far complete a larger operation. Its independent parts then share a
 * kernel, and repeated operations get the same kernels. */
void hx_graph_mark(hx_graph *graph);

#endif
