/* The search for cuts, against all subsets of the nodes of small random graphs. */
#include "support/check.h"

#include "semantic/back/cuts.h"

#include <math.h>
#include <string.h>

#define MOST_NODES 400
#define MOST_HEIGHTS 12
#define MOST_READS 3

typedef struct graph {
    hx_cut_problem problem;
    hx_cut_node nodes[MOST_NODES];
    hx_cut_read reads[MOST_NODES][MOST_READS];
    double costs[MOST_NODES][MOST_HEIGHTS];
} graph;

static graph g;

/* Whole costs, so that sums are exact. Each read is from the `reach` nodes before. */
static void draw_graph(size_t count, size_t reach)
{
    g.problem = (hx_cut_problem){g.nodes, count, 2 + (unsigned)random_below(4)};
    int top = (int)(g.problem.refreshed + random_below(3));
    for (size_t i = 0; i < count; i++) {
        g.nodes[i] = (hx_cut_node){g.reads[i],
                                   i == 0 ? 0 : 1 + random_below(MOST_READS),
                                   top,
                                   g.costs[i],
                                   (double)(5 + random_below(60)),
                                   false};
        g.nodes[i].cut_cost = random_below(8) == 0 ? INFINITY : g.nodes[i].cut_cost;
        for (size_t k = 0; k < g.nodes[i].read_count; k++)
            g.reads[i][k] = (hx_cut_read){(uint32_t)(i - 1 - random_below(HX_MIN(i, reach))),
                                          (unsigned)random_below(3)};
        for (size_t h = 0; h < MOST_HEIGHTS; h++)
            g.costs[i][h] = (h > 0 ? g.costs[i][h - 1] : 0) + (double)random_below(6);
    }
}

/* Straight from the definition in cuts.h. */
static double cost_of(const bool *is_cut)
{
    unsigned demands[MOST_NODES] = {0};
    double cost = 0;
    for (size_t i = g.problem.count; i-- > 0;) {
        const hx_cut_node *node = &g.nodes[i];
        unsigned height = is_cut[i] ? 0 : demands[i];
        if ((int)height > node->ceiling || (is_cut[i] && demands[i] > g.problem.refreshed))
            return INFINITY;
        cost += node->costs[height] + (is_cut[i] ? node->cut_cost : 0);
        for (const hx_cut_read *read = node->reads; read < node->reads + node->read_count; read++)
            demands[read->node] = HX_MAX(demands[read->node], height + read->rise);
    }
    return cost;
}

static double least_of_all(void)
{
    double least = INFINITY;
    for (unsigned subset = 0; subset < 1U << g.problem.count; subset++) {
        bool is_cut[MOST_NODES];
        for (size_t i = 0; i < g.problem.count; i++)
            is_cut[i] = subset >> i & 1;
        least = fmin(least, cost_of(is_cut));
    }
    return least;
}

static void the_cuts_are_the_cheapest(void **state)
{
    (void)state;
    size_t with_several = 0, hopeless = 0;
    for (unsigned round = 0; round < 300; round++) {
        draw_graph(2 + round % 11, 1 + round % 5);
        bool is_cut[MOST_NODES];
        hx_cut_result result;
        assert_ok(hx_find_cuts(&g.problem, is_cut, &result));
        assert_true(result.cost == least_of_all());
        assert_true(isinf(result.cost) ? result.stuck < g.problem.count
                                       : cost_of(is_cut) == result.cost);
        size_t cuts = 0;
        for (size_t i = 0; i < g.problem.count; i++)
            cuts += is_cut[i];
        with_several += cuts > 1;
        hopeless += isinf(result.cost) ? 1 : 0;
    }
    assert_true(with_several > 50 && hopeless > 0);
}

/* Chains that take turns are all live at once. The least cost is the sum of their own. */
static void a_wide_graph_gets_nearly_the_cheapest_cuts(void **state)
{
    (void)state;
    enum {
        CHAINS = 40,
        LENGTH = MOST_NODES / CHAINS
    };
    static graph wide;
    double least = 0;
    for (size_t chain = 0; chain < CHAINS; chain++) {
        draw_graph(LENGTH, 1);
        g.problem.refreshed = 4;
        for (size_t k = 0, i = chain; k < LENGTH; k++, i += CHAINS) {
            g.nodes[k].ceiling = 5;
            g.nodes[k].cut_cost = 100;
            g.nodes[k].read_count = k > 0;
            wide.nodes[i] = (hx_cut_node){wide.reads[i], k > 0, 5, wide.costs[i], 100, false};
            wide.reads[i][0] = (hx_cut_read){(uint32_t)(i - CHAINS), g.reads[k][0].rise};
            memcpy(wide.costs[i], g.costs[k], sizeof g.costs[k]);
        }
        least += least_of_all();
    }
    memcpy(g.nodes, wide.nodes, sizeof g.nodes);
    g.problem.count = MOST_NODES;
    bool is_cut[MOST_NODES];
    hx_cut_result result;
    assert_ok(hx_find_cuts(&g.problem, is_cut, &result));

    assert_true(cost_of(is_cut) == result.cost && result.cost >= least &&
                result.cost < 1.05 * least);
}

/* A chain of `trips` trips, each of a product and a sum. */
static void periodic_cuts_repeat_and_cost_little_more(void **state)
{
    (void)state;
    for (size_t trips = 60; trips < 67; trips++) {
        g.problem = (hx_cut_problem){g.nodes, 2 * trips, 7};
        for (size_t i = 0; i < 2 * trips; i++) {
            g.reads[i][0] = (hx_cut_read){(uint32_t)i - 1, i % 2 == 0};
            g.nodes[i] = (hx_cut_node){g.reads[i], i > 0, 11, g.costs[i], i % 2 ? 500 : 600, false};
            for (size_t h = 0; h < MOST_HEIGHTS; h++)
                g.costs[i][h] = (double)h;
        }
        bool is_cut[MOST_NODES];
        hx_cut_result best, periodic;
        assert_ok(hx_find_cuts(&g.problem, is_cut, &best));
        assert_ok(hx_find_periodic_cuts(&g.problem, &(hx_loop){0, 2, trips}, 1, is_cut, &periodic));
        assert_true(cost_of(is_cut) == periodic.cost && periodic.cost < best.cost + 500);
        for (size_t i = 2 * 13; i < 2 * (trips - 8); i++)
            assert_int_equal(is_cut[i], is_cut[i + 2 * 7]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_cuts_are_the_cheapest),
                                       cmocka_unit_test(a_wide_graph_gets_nearly_the_cheapest_cuts),
                                       cmocka_unit_test(periodic_cuts_repeat_and_cost_little_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
