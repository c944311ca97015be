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
    twin x = new_twin(m, hx_graph_input(m->graph, port.rows), port.rows);
    for (size_t i = 0; i < m->batch; i++)
        x.at[i] = port.at[port.broadcast ? 0 : i];
    return x;
}

twin twin_input(mirror *m, hx_basis rows)
{
    rig_port port = {.rows = rows};
    for (size_t i = 0; i < m->batch; i++)
        port.at[i] = random_poly(m->on->oracle, oracle_basis_of(rows));
    return input_from(m, port);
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

void twin_output(twin x)
{
    twin_output_on(x, x.rows);
}

void twin_output_on(twin x, hx_basis rows)
{
    rig_port port = {.rows = rows, .output = true};
    for (size_t i = 0; i < x.owner->batch; i++)
        port.at[i] = entry_on(x, i, rows);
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

twin twin_scale(twin x, hx_factor factor)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_scale(m->graph, x.node, &factor),
                      hx_basis_minus(x.rows, hx_basis_union(factor.times, factor.over)));
    mpz_t number, part, modulus;
    mpz_inits(number, part, modulus, NULL);
    oracle_product(modulus, m->on->oracle, oracle_basis_of(y.rows));
    oracle_product(number, m->on->oracle, oracle_basis_of(factor.over));
    mpz_invert(number, number, modulus);
    oracle_product(part, m->on->oracle, oracle_basis_of(factor.times));
    mpz_mul(number, number, part);
    mpz_set_d(part, factor.integer);
    mpz_mul(number, number, part);
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_times_radix(oracle_times(entry_on(x, i, y.rows), number), factor.r_power);
    mpz_clears(number, part, modulus, NULL);
    return y;
}

twin twin_restrict(twin x, hx_basis rows)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_restrict(m->graph, x.node, rows), hx_basis_common(x.rows, rows));
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = entry_on(x, i, y.rows);
    return y;
}

twin twin_automorphism(twin x, uint32_t element)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_automorphism(m->graph, x.node, element), x.rows);
    for (size_t i = 0; i < m->batch; i++)
        y.at[i] = oracle_transform(oracle_automorphism(oracle_inverse_transform(x.at[i]), element));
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

/* With x zero modulo the targets, x*A/(P*D) is too, and the division is all rounding. */
twin twin_rounding(twin x, hx_division division, hx_basis targets)
{
    mirror *m = x.owner;
    twin y = new_twin(m, hx_graph_rounding(m->graph, x.node, &division, targets), targets);
    hx_basis sources = hx_basis_union(division.special, division.over);
    hx_basis before = hx_basis_union(sources, hx_basis_minus(targets, division.times));
    for (size_t i = 0; i < m->batch; i++) {
        const oracle_poly *z = oracle_on(entry_on(x, i, sources), oracle_basis_of(before));
        z = oracle_times_radix(z, -1);
        if (!hx_basis_is_empty(division.special))
            z = oracle_divide(z, 0, oracle_basis_of(division.special));
        z = oracle_divide(z, oracle_basis_of(division.times), oracle_basis_of(division.over));
        y.at[i] = oracle_times_radix(oracle_on(z, oracle_basis_of(targets)), 1);
    }
    return y;
}
