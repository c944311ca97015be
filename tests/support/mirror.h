/* Builds a graph while the oracle works out the value of each node. The calls are those of
 * kernel/graph.h. */
#ifndef TESTS_SUPPORT_MIRROR_H
#define TESTS_SUPPORT_MIRROR_H

#include "support/rig.h"

#define MAX_MIRROR_PORTS 1024

typedef struct mirror {
    const rig *on;
    hx_graph *graph;
    size_t batch;
    rig_port ports[MAX_MIRROR_PORTS];
    size_t port_count;
} mirror;

/* A node, and its value in each entry of the batch. */
typedef struct twin {
    mirror *owner;
    hx_node node;
    hx_basis rows;
    const oracle_poly *at[MAX_BATCH];
    const oracle_poly *excess[MAX_BATCH]; /* as in rig_port */
} twin;

mirror *mirror_create(const rig *on, size_t batch);

/* Runs the graph, then frees the mirror and every polynomial of the rig's oracle. */
void mirror_check(mirror *m, reach how_far);

twin twin_input(mirror *m, hx_basis rows);                           /* random */
twin twin_broadcast(mirror *m, hx_basis rows, const oracle_poly *x); /* in every entry */
twin twin_alias(mirror *m, size_t port);                             /* another port, same memory */
twin twin_stored_input(mirror *m, hx_basis rows, hx_storage storage);
twin twin_constant(mirror *m, hx_basis rows, hx_factor factor);
void twin_output(twin x);
void twin_output_on(twin x, hx_basis rows);

twin twin_add(twin a, twin b);
twin twin_subtract(twin a, twin b);
twin twin_negate(twin x);
twin twin_multiply(twin a, twin b);
twin twin_lazy(oracle_lazy_operation operation, twin a, twin b);
twin twin_reduce(twin x);
twin twin_scale(twin x, hx_factor factor);
twin twin_restrict(twin x, hx_basis rows);
twin twin_automorphism(twin x, uint32_t element);
twin twin_ntt(twin x);
twin twin_inverse_ntt(twin x);
twin twin_lift(twin x, hx_basis sources, hx_basis targets);
twin twin_rounding(twin x, hx_division division, hx_basis targets);

/* A test of a rig, for cmocka's list: once in each word size. */
#define in_words_of(bits, test) \
    ((struct CMUnitTest){       \
        .name = #test "/" #bits, .test_func = (test), .initial_state = &(unsigned){bits}})
#define in_both_word_sizes(test) in_words_of(32, test), in_words_of(64, test)

static inline unsigned word_bits_of(void **state)
{
    return *(const unsigned *)*state;
}

#endif
