/* Random graphs against the oracle: partial bases, joins, fan-out, lazy words, constants,
 * stored inputs, and outputs anywhere. */
#include "support/mirror.h"

#include "kernel/repeats.h"

#include <stdlib.h>

#define PRIMES 5
#define MAX_NODES 160

typedef struct growth {
    mirror *m;
    twin nodes[MAX_NODES];
    size_t count;
} growth;

/* Possibly empty. Each prime is in it `in_four` times out of four. */
static hx_basis some_of(hx_basis whole, unsigned in_four)
{
    hx_basis part = HX_NO_PRIMES;
    HX_FOR_EACH_PRIME (id, whole)
        if (random_below(4) < in_four)
            part = hx_basis_with(part, id);
    return part;
}

static hx_basis at_least_one_of(hx_basis whole, unsigned in_four)
{
    hx_basis part = HX_NO_PRIMES;
    while (hx_basis_is_empty(part))
        part = some_of(whole, in_four);
    return part;
}

static hx_basis all_but(hx_basis primes)
{
    return hx_basis_minus(hx_basis_range(0, PRIMES), primes);
}

/* Mostly a recent node, so that graphs grow deep as well as wide. */
static twin pick(const growth *g)
{
    size_t window = random_below(3) ? HX_MIN(g->count, 3) : g->count;
    return g->nodes[g->count - 1 - random_below(window)];
}

static twin random_input(mirror *m)
{
    hx_basis rows = at_least_one_of(all_but(HX_NO_PRIMES), 3 + (unsigned)random_below(2));
    uint64_t kind = random_below(6);
    if (kind == 0 && m->port_count > 0)
        return twin_alias(m, 0);
    if (kind == 1)
        return twin_broadcast(m, rows, random_poly(m->on->oracle, oracle_basis_of(rows)));
    if (kind == 2)
        return twin_stored_input(m, rows, (hx_storage){.lazy = 1});
    if (kind == 3) {
        hx_storage storage = {.log_gap = 1 + (uint32_t)random_below(m->on->oracle->log_n)};
        storage.sparse = (uint32_t)random_below(2);
        return twin_stored_input(m, rows, storage);
    }
    return twin_input(m, rows);
}

static hx_factor random_factor(void)
{
    const double integers[] = {1, 1, -1, 2, 0x1p70, -12345};
    hx_factor factor = {.integer = integers[random_below(HX_COUNT(integers))]};
    factor.r_power = (int64_t)random_below(3) - 1;
    if (random_below(2)) {
        factor.over = some_of(all_but(HX_NO_PRIMES), 1);
        factor.times = some_of(all_but(factor.over), 1);
    }
    return factor;
}

static twin random_constant(mirror *m)
{
    hx_factor factor = random_factor();
    return twin_constant(m, some_of(all_but(factor.over), 3), factor);
}

static twin random_lazy(twin a, twin b)
{
    a = twin_restrict(a, b.rows);
    b = twin_restrict(b, a.rows);
    return twin_lazy((oracle_lazy_operation)random_below(3), a, b);
}

/* Few elements, so that some meet their inverses and some their equals. */
static twin random_automorphism(twin x)
{
    const uint32_t elements[] = {5, 1229, 25, 2047};
    return twin_automorphism(x, elements[random_below(HX_COUNT(elements))]);
}

static twin random_basis_change(twin x)
{
    if (hx_basis_is_empty(x.rows))
        return x;
    hx_basis sources = at_least_one_of(x.rows, 2);
    if (hx_basis_is_empty(all_but(sources)))
        return x;
    hx_basis targets = at_least_one_of(all_but(sources), 3);
    if (random_below(2))
        return twin_lift(x, sources, targets);
    hx_division division = {.over = at_least_one_of(sources, 3)};
    division.special = hx_basis_minus(sources, division.over);
    division.times = some_of(all_but(sources), 1);
    return twin_rounding(x, division, targets);
}

/* On one row, so that the terms often agree in their rows, and share a transform. */
static twin random_sum_of_transforms(const growth *g)
{
    hx_basis row = hx_basis_range((unsigned)random_below(PRIMES), 1);
    twin sum = twin_restrict(pick(g), row);
    for (size_t k = 0; k < 4; k++) {
        twin x = random_below(2) ? pick(g) : random_input(g->m);
        x = random_below(2) ? x : random_basis_change(x);
        sum = twin_add(sum, twin_ntt(twin_restrict(x, row)));
    }
    return twin_add(sum, pick(g));
}

static twin random_node(const growth *g)
{
    twin x = pick(g);
    switch (random_below(23)) {
    case 0:
    case 15:
        return random_input(g->m);
    case 1:
    case 2:
    case 3:
        return twin_add(x, pick(g));
    case 4:
        return twin_subtract(x, pick(g));
    case 5:
        return twin_negate(x);
    case 6:
    case 7:
        return twin_multiply(x, pick(g));
    case 8:
        return twin_scale(x, random_factor());
    case 9:
        return twin_restrict(x, some_of(x.rows, 3));
    case 10:
        return random_automorphism(x);
    case 11:
        return twin_ntt(x);
    case 12:
        return twin_inverse_ntt(x);
    case 13:
        return twin_ntt(random_basis_change(twin_inverse_ntt(x)));
    case 14:
        return twin_add(random_basis_change(x), pick(g));
    case 16:
    case 17:
    case 18:
        return random_lazy(x, pick(g));
    case 19:
        return twin_reduce(x);
    case 20:
        return random_constant(g->m);
    case 21:
        return random_sum_of_transforms(g);
    default:
        return random_basis_change(x);
    }
}

static void random_output(twin x)
{
    if (hx_basis_is_empty(x.rows) || random_below(4) == 0)
        twin_output_on(x, at_least_one_of(all_but(HX_NO_PRIMES), 2));
    else
        twin_output(x);
}

static void check_random_graph(const rig *on, size_t node_count, reach how_far)
{
    growth g = {.m = mirror_create(on, random_below(5) ? 1 : 2)};
    g.nodes[g.count++] = random_input(g.m);
    while (g.count < node_count) {
        twin x = random_node(&g);
        /* A node without rows would make zeros of most that follow. */
        if (hx_basis_is_empty(x.rows) && random_below(4))
            continue;
        g.nodes[g.count++] = x;
        if (random_below(6) == 0)
            random_output(pick(&g));
        if (random_below(8) == 0)
            hx_graph_mark(g.m->graph);
    }
    random_output(g.nodes[g.count - 1]);
    mirror_check(g.m, how_far);
}

static void small_graphs(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (size_t i = 0; i < 150; i++)
        check_random_graph(on, 2 + i % 20, i == 6 || i == 12 ? ALL_DEVICES : one_in(6, i));
    rig_free(on);
}

static void large_graphs(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (size_t node_count = 40; node_count <= MAX_NODES; node_count += 24)
        check_random_graph(on, node_count, one_in(16, node_count));
    rig_free(on);
}

/* ---- Regular graphs: one random round, again and again, in several copies ---- */

#define REGISTERS 4
#define MAX_MOVES 6
#define MOVE_KINDS 14

/* registers[target] = an operation on registers[a] and either registers[b] or a new operand. */
typedef struct move {
    uint64_t kind, target, a, b;
    hx_basis rows; /* of a new operand, or of an output */
} move;

static twin make_move(mirror *m, const twin *registers, const move *next)
{
    hx_basis rows = next->rows;
    hx_factor factor = {.integer = (double)random_below(1 << 20)};
    twin a = registers[next->a];
    twin b = next->b < REGISTERS    ? registers[next->b]
             : next->b == REGISTERS ? twin_constant(m, rows, factor)
                                    : twin_input(m, rows);
    switch (next->kind) {
    case 0:
    case 1:
        return twin_add(a, b);
    case 2:
        return twin_subtract(a, b);
    case 3:
        return twin_multiply(a, b);
    case 4:
    case 5:
    case 6:
        return twin_add(registers[next->target], twin_multiply(a, b));
    case 7:
        return twin_add(a, random_automorphism(b));
    case 8:
        return twin_add(twin_restrict(a, all_but(b.rows)), b);
    case 9:
        return twin_lazy((oracle_lazy_operation)(next->a % 3), twin_restrict(a, b.rows),
                         twin_restrict(b, a.rows));
    case 10:
        return twin_add(a, next->a % 2 ? twin_ntt(b) : twin_inverse_ntt(b));
    case 11:
        twin_output_on(a, rows);
        return b;
    default:
        return next->kind == 12 ? a : b; /* for a later move, or the next round */
    }
}

/* The copies differ in rows, so that the jobs of one stage do. Returns whether it had a loop. */
static bool check_regular_graph(const rig *on, reach how_far)
{
    mirror *m = mirror_create(on, 1);
    move moves[MAX_MOVES];
    size_t length = 1 + random_below(MAX_MOVES), rounds = 6 + random_below(30);
    for (size_t i = 0; i < length; i++)
        moves[i] = (move){random_below(MOVE_KINDS), random_below(REGISTERS),
                          random_below(REGISTERS), random_below(2 * REGISTERS),
                          at_least_one_of(all_but(HX_NO_PRIMES), 3 + (unsigned)random_below(2))};
    for (size_t copies = 1 + random_below(2); copies-- > 0;) {
        twin registers[REGISTERS];
        for (size_t r = 0; r < REGISTERS; r++)
            registers[r] = twin_input(m, all_but(some_of(hx_basis_range(0, 1), 1)));
        for (size_t i = 0; i < rounds * length; i++) {
            const move *next = &moves[i % length];
            registers[next->target] = make_move(m, registers, next);
        }
        for (size_t r = 0; r < REGISTERS; r++)
            if (r == moves[0].target || r == moves[length - 1].target)
                twin_output_on(registers[r], all_but(HX_NO_PRIMES));
        moves[random_below(length)].rows = at_least_one_of(all_but(HX_NO_PRIMES), 3);
    }
    HX_AUTO hx_schedule *schedule = hx_schedule_for(m->graph, HX_DEVICE_CUDA);
    assert_made(schedule);
    bool loops = false;
    for (size_t j = 0; j < schedule->jobs.list.count; j++) {
        const hx_line_job *job = hx_lines_of(&schedule->jobs.list.items[j]);
        loops |= hx_code_length(job) < job->count;
    }
    mirror_check(m, loops && schedule->stages.count <= 3 ? how_far : CPU_DEVICES);
    return loops;
}

/* HELIOX_TEST_CASES multiplies the cases, and takes them to the stand-in too. */
static void regular_graphs(void **state)
{
    const char *setting = getenv("HELIOX_TEST_CASES");
    size_t cases = 6 * (setting ? strtoul(setting, NULL, 10) : 1), loops = 0;
    rig *on = rig_create(10, word_bits_of(state), PRIMES);
    for (size_t i = 0; i < cases || loops == 0; i++) {
        assert_true(i < cases + 100);
        loops += check_regular_graph(on, setting ? ALL_DEVICES : one_in(3, i));
    }
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_both_word_sizes(small_graphs),
        in_both_word_sizes(large_graphs),
        in_both_word_sizes(regular_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
