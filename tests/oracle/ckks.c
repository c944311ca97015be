#include "oracle/ckks.h"

static const oracle_poly *component(oracle_value x, size_t index)
{
    return index < x.count ? x.at[index] : oracle_zero(x.at[0]->ring, x.at[0]->basis);
}

static oracle_value componentwise(oracle_poly *(*operation)(const oracle_poly *,
                                                            const oracle_poly *),
                                  oracle_value a, oracle_value b)
{
    oracle_value y = {.count = a.count > b.count ? a.count : b.count};
    for (size_t i = 0; i < y.count; i++)
        y.at[i] = operation(component(a, i), component(b, i));
    return y;
}

oracle_value oracle_sum(oracle_value a, oracle_value b)
{
    return componentwise(oracle_add, a, b);
}

oracle_value oracle_difference(oracle_value a, oracle_value b)
{
    return componentwise(oracle_subtract, a, b);
}

oracle_value oracle_multiply(oracle_value a, oracle_value b)
{
    oracle_value y = {.count = a.count + b.count - 1};
    oracle_require(y.count <= 3, "at most three components");
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++) {
            const oracle_poly *term = oracle_convolve(a.at[i], b.at[j]);
            y.at[i + j] = y.at[i + j] ? oracle_add(y.at[i + j], term) : term;
        }
    }
    return y;
}

oracle_value oracle_rescale(oracle_value x, oracle_basis next)
{
    oracle_basis now = x.at[0]->basis;
    for (size_t i = 0; i < x.count; i++)
        x.at[i] = oracle_divide(x.at[i], next & ~now, now & ~next);
    return x;
}

oracle_value oracle_mod_up(const oracle_poly *x, const oracle_key *key)
{
    oracle_value digits = {0};
    for (const struct oracle_digit *g = key->digits; g < key->digits + key->count; g++) {
        oracle_require(digits.count < sizeof digits.at / sizeof digits.at[0], "fewer digits");
        if (g->primes & x->basis)
            digits.at[digits.count++] =
                oracle_lift(x, g->primes & x->basis, x->basis | key->special);
    }
    return digits;
}

oracle_value oracle_key_product(oracle_value digits, const oracle_key *key)
{
    oracle_require(digits.count > 0, "a digit");
    oracle_basis wide = digits.at[0]->basis;
    const oracle_poly *zero = oracle_zero(digits.at[0]->ring, wide);
    oracle_value y = {2, {zero, zero}};
    size_t used = 0;
    for (const struct oracle_digit *g = key->digits; g < key->digits + key->count; g++) {
        if (!(g->primes & wide))
            continue;
        oracle_require(used < digits.count, "a polynomial for each digit");
        oracle_require(!(wide & ~g->pair[0]->basis), "a key that covers the digits");
        for (size_t j = 0; j < 2; j++)
            y.at[j] =
                oracle_add(y.at[j], oracle_convolve(digits.at[used], oracle_on(g->pair[j], wide)));
        used++;
    }
    return y;
}

oracle_value oracle_relinearize(oracle_value x, const oracle_key *key)
{
    oracle_require(x.count == 3, "three components");
    oracle_value sums = oracle_key_product(oracle_mod_up(x.at[2], key), key);
    return oracle_sum((oracle_value){2, {x.at[0], x.at[1]}}, oracle_rescale(sums, x.at[0]->basis));
}

oracle_value oracle_undivided_switch(oracle_value x, size_t element, const oracle_key *key)
{
    oracle_require(x.count == 2, "two components");
    const oracle_poly *first = oracle_automorphism(x.at[0], element);
    const oracle_poly *second = oracle_automorphism(x.at[1], element);
    oracle_value raised = {1, {oracle_scale(first, 1, key->special, 0)}};
    return oracle_sum(raised, oracle_key_product(oracle_mod_up(second, key), key));
}

size_t oracle_rotation_element(const oracle_ring *ring, long step)
{
    mpz_t element, exponent, order;
    mpz_init_set_ui(element, 5);
    mpz_init_set_si(exponent, step);
    mpz_init_set_ui(order, 2 * ring->n);
    mpz_powm(element, element, exponent, order);
    size_t result = mpz_get_ui(element);
    mpz_clears(element, exponent, order, NULL);
    return result;
}

const oracle_poly *oracle_decrypt(oracle_value x, const oracle_poly *secret)
{
    const oracle_poly *s = oracle_on(secret, x.at[0]->basis);
    const oracle_poly *y = x.at[x.count - 1];
    for (size_t i = x.count - 1; i-- > 0;)
        y = oracle_add(oracle_convolve(y, s), x.at[i]);
    return y;
}
