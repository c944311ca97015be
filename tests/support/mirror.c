#include "support/mirror.h"

mirror *mirror_create(const rig *on, size_t batch)
{
    mirror *m = hx_allocate(1, sizeof *m);
    assert_made(m);
    assert_in_range(batch, 1, MAX_BATCH);
    m->on = on;
    m->batch = batch;
    m->graph = hx_graph_create(on->params);
    assert_made(m->graph);
    return m;
}

void mirror_check(mirror *m, reach how_far)
{
    rig_check(m->on, m->graph, m->ports, m->port_count, m->batch, how_far);
    oracle_forget(m->on->oracle, NULL);
    hx_release(m->graph);
    hx_free(m);
}

static void add_port(mirror *m, rig_port port)
{
    assert_true(m->port_count < MAX_MIRROR_PORTS);
    m->ports[m->port_count++] = port;
}

static twin new_twin(mirror *m, hx_node node, hx_basis rows)
{
    if (node == HX_NONE)
        fail_with_error("a graph's call", __FILE__, __LINE__);
    return (twin){.owner = m, .node = node, .rows = rows};
}

static twin input_from(mirror *m, rig_port port)
{
    add_port(m, port);
    twin x = new_twin(m, hx_graph_stored_input(m->graph, port.rows, port.storage), port.rows);
    for (size_t i = 0; i < m->batch; i++) {
        x.at[i] = port.at[port.broadcast ? 0 : i];
        x.excess[i] = port.excess[i];
    }
    return x;
}

/* Splits words below 2q, and leaves the excess in their place. */
static void read_lazy(const mirror *m, hx_basis rows, uint64_t *words, const oracle_poly **x,
                      const oracle_poly **excess)
{
    oracle_ring *ring = m->on->oracle;
    *x = oracle_from_words(ring, oracle_basis_of(rows), words);
    for (size_t i = 0; i < hx_basis_count(rows) * ring->n; i++)
        words[i] /= ring->primes[hx_prime_of_row(rows, i / ring->n)];
    *excess = oracle_from_words(ring, oracle_basis_of(rows), words);
}

twin twin_stored_input(mirror *m, hx_basis rows, hx_storage storage)
{
    oracle_ring *ring = m->on->oracle;
    size_t count = hx_basis_count(rows) * ring->n, gap = (size_t)1 << storage.log_gap;
    HX_LOCAL uint64_t *words = hx_allocate(count, sizeof *words);
    assert_made(words);
    rig_port port = {.rows = rows, .storage = storage};
    for (size_t i = 0; i < m->batch; i++) {
        HX_FOR_EACH_PRIME (id, rows)
            random_row(&words[hx_basis_row(rows, id) * ring->n], ring->n, ring->primes[id],
                       storage.lazy, ring->word_bits);
        for (size_t k = 0; k < count; k++)
            words[k] = storage.sparse && k % gap != 0 ? 0 : words[k - k % gap];
        if (storage.lazy)
            read_lazy(m, rows, words, &port.at[i], &port.excess[i]);
        else
            port.at[i] = oracle_from_words(ring, oracle_basis_of(rows), words);
    }
    return input_from(m, port);
}

twin twin_input(mirror *m, hx_basis rows)
{
    return twin_stored_input(m, rows, (hx_storage){0});
}

twin twin_broadcast(mirror *m, hx_basis rows, const oracle_poly *x)
{
    return input_from(
        m,
        (rig_port){.rows = rows, .at = {oracle_on(x, oracle_basis_of(rows))}, .broadcast = true});
}

twin twin_alias(mirror *m, size_t port)
{
    rig_port same = m->ports[port];
    same.alias = &m->ports[port];
    return input_from(m, same);
}

static const oracle_poly *entry_on(twin x, size_t entry, hx_basis rows)
{
    return hx_basis_equal(x.rows, rows) ? x.at[entry]
                                        : oracle_on(x.at[entry], oracle_basis_of(rows));
}

static const oracle_poly *excess_on(twin x, size_t entry, hx_basis rows)
{
    return x.excess[entry] ? oracle_on(x.excess[entry], oracle_basis_of(rows)) : NULL;
}

void twin_output(twin x)
{
    twin_output_on(x, x.rows);
}

void twin_output_on(twin x, hx_basis rows)
{
    rig_port port = {.rows = rows, .output = true};
    for (size_t i = 0; i < x.owner->batch; i++) {
        port.at[i] = entry_on(x, i, rows);
        port.excess[i] = excess_on(x, i, rows);
    }
    add_port(x.owner, port);
    assert_ok(hx_graph_output(x.owner->graph, x.node, rows));
}

twin twin_add(twin a, twin b)
{
    mirror *m = a.owner;
    twin y = new_twin(m, hx_graph_add(m->graph, a.node, b.node), hx_basis_union(a.rows, b.rows));
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_add(entry_on(a, i, y.rows), entry_on(b, i, y.rows));
    return y;
}

twin twin_subtract(twin a, twin b)
{
    mirror *m = a.owner;
    twin y =
        new_twin(m, hx_graph_subtract(m->graph, a.node, b.node), hx_basis_union(a.rows, b.rows));
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_subtract(entry_on(a, i, y.rows), entry_on(b, i, y.rows));
    return y;
}

twin twin_negate(twin x)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_negate(m->graph, x.node), x.rows);
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_subtract(oracle_zero(m->on->oracle, x.at[i]->basis), x.at[i]);
    return y;
}

twin twin_multiply(twin a, twin b)
{
    mirror *m = a.owner;
    twin y =
        new_twin(m, hx_graph_multiply(m->graph, a.node, b.node), hx_basis_common(a.rows, b.rows));
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_times_radix(
            oracle_pointwise(entry_on(a, i, y.rows), entry_on(b, i, y.rows)), -1);
    return y;
}

twin twin_lazy(oracle_lazy_operation operation, twin a, twin b)
{
    hx_node (*const calls[])(hx_graph *, hx_node,
                             hx_node) = {[ORACLE_LAZY_ADD] = hx_graph_add_lazy,
                                         [ORACLE_LAZY_SUBTRACT] = hx_graph_subtract_lazy,
                                         [ORACLE_LAZY_MULTIPLY] = hx_graph_multiply_lazy};
    mirror *m = a.owner;
    twin y = new_twin(m, calls[operation](m->graph, a.node, b.node), a.rows);
    for (size_t i = 0; i < m->batch; i++) {
        HX_LOCAL uint64_t *words = lazy_words(a.at[i], a.excess[i]);
        HX_LOCAL uint64_t *other = lazy_words(b.at[i], b.excess[i]);
        oracle_lazy(words, operation, words, other, m->on->oracle, oracle_basis_of(y.rows));
        read_lazy(m, y.rows, words, &y.at[i], &y.excess[i]);
    }
    return y;
}

twin twin_reduce(twin x)
{
    twin y = new_twin(x.owner, hx_graph_reduce(x.owner->graph, x.node), x.rows);
    for (size_t i = 0; i < x.owner->batch; i++)
        y.at[i] = x.at[i];
    return y;
}

static const oracle_poly *times_factor(const oracle_poly *x, hx_factor factor, hx_basis rows)
{
    x = oracle_scale(x, factor.integer, oracle_basis_of(factor.times),
                     oracle_basis_of(factor.over));
    return oracle_times_radix(oracle_on(x, oracle_basis_of(rows)), factor.r_power);
}

twin twin_constant(mirror *m, hx_basis rows, hx_factor factor)
{
    twin y = new_twin(m, hx_graph_constant(m->graph, rows, &factor), rows);
    oracle_poly *ones = oracle_zero(m->on->oracle, oracle_basis_of(rows));
    for (size_t k = 0; k < ones->ring->n; k++)
        mpz_set_ui(ones->at[k], 1);
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = times_factor(ones, factor, rows);
    return y;
}

twin twin_scale(twin x, hx_factor factor)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_scale(m->graph, x.node, &factor),
                      hx_basis_minus(x.rows, hx_basis_union(factor.times, factor.over)));
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = times_factor(x.at[i], factor, y.rows);
    return y;
}

twin twin_restrict(twin x, hx_basis rows)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_restrict(m->graph, x.node, rows), hx_basis_common(x.rows, rows));
    for (size_t i = 0; i < m->batch; i++) {
        y.at[i] = entry_on(x, i, y.rows);
        y.excess[i] = excess_on(x, i, y.rows);
    }
    return y;
}

static const oracle_poly *permuted(const oracle_poly *evaluations, uint32_t element)
{
    return oracle_transform(oracle_automorphism(oracle_inverse_transform(evaluations), element));
}

twin twin_automorphism(twin x, uint32_t element)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_automorphism(m->graph, x.node, element), x.rows);
    for (size_t i = 0; i < m->batch; i++) {
        y.at[i] = permuted(x.at[i], element);
        y.excess[i] = x.excess[i] ? permuted(x.excess[i], element) : NULL;
    }
    return y;
}

twin twin_ntt(twin x)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_ntt(m->graph, x.node), x.rows);
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_transform(x.at[i]);
    return y;
}

twin twin_inverse_ntt(twin x)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_inverse_ntt(m->graph, x.node), x.rows);
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_inverse_transform(x.at[i]);
    return y;
}

twin twin_lift(twin x, hx_basis sources, hx_basis targets)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_lift(m->graph, x.node, sources, targets), targets);
    for (size_t i = 0; i < m->batch; i++) {
        const oracle_poly *standard = oracle_times_radix(entry_on(x, i, sources), -1);
        y.at[i] =
            oracle_times_radix(oracle_lift(standard, standard->basis, oracle_basis_of(targets)), 1);
    }
    return y;
}

twin twin_rounding(twin x, hx_division division, hx_basis targets)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_rounding(m->graph, x.node, &division, targets), targets);
    for (size_t i = 0; i < m->batch; i++) {
        const oracle_poly *z =
            oracle_rounding(oracle_times_radix(x.at[i], -1), oracle_basis_of(division.special),
                            oracle_basis_of(division.over), oracle_basis_of(division.times),
                            oracle_basis_of(targets));
        y.at[i] = oracle_times_radix(z, 1);
    }
    return y;
}
