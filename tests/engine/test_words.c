/* Words through the public calls and true keys, where tests/ops has those of each operation. */
#include "support/integers.h"
#include "support/party.h"

#include "params/params.h"

/* Takes the first value, and compares it with the second. */
static void assert_same(hx_value *made, const hx_value *expected)
{
    assert_made(made);
    assert_true(same_value(made, expected));
    hx_release(made);
}

/* (c0, c1) plus the key switch of x, where c1 may be NULL. */
static hx_value *switch_by_hand(hx_engine *engine, const hx_value *const c[2], const hx_value *x,
                                const hx_key *key, const hx_value *like)
{
    HX_AUTO hx_values *lifted = hx_rns_mod_up(engine, x, key);
    const hx_value *digits[HX_MAX_DIGITS];
    for (size_t g = 0; g < hx_values_count(lifted); g++)
        digits[g] = hx_values_at(lifted, g);
    HX_AUTO hx_values *sums = hx_rns_key_product(engine, digits, hx_values_count(lifted), key);
    HX_AUTO hx_value *first = hx_rns_mod_down(engine, hx_values_at(sums, 0));
    HX_AUTO hx_value *second = hx_rns_mod_down(engine, hx_values_at(sums, 1));
    advance(&first, hx_rns_add(engine, first, c[0]));
    if (c[1])
        advance(&second, hx_rns_add(engine, second, c[1]));
    return hx_rns_pack(engine, (const hx_value *[]){first, second}, 2, hx_value_depth(like),
                       hx_value_scale(like));
}

static void assert_is_oracles(oracle_ring *ring, const hx_value *found, oracle_value expected)
{
    oracle_value integers = oracle_value_of(ring, found, 0);
    for (size_t c = 0; c < 2; c++)
        assert_true(oracle_equal(integers.at[c], expected.at[c]));
}

static void check_relinearization(const party *p, oracle_ring *ring, const hx_value *x,
                                  const hx_keys *keys)
{
    const hx_key *key = hx_keys_get(keys, HX_RELINEARIZATION_KEY, 0);
    HX_AUTO hx_value *small = hx_reinterpret_scale(p->engine, x, 0x1p20);
    HX_AUTO hx_value *product = hx_square(p->engine, small);
    HX_AUTO hx_value *y = hx_relinearize(p->engine, product, keys);
    HX_AUTO hx_value *c0 = hx_rns_extract(p->engine, product, 0);
    HX_AUTO hx_value *c1 = hx_rns_extract(p->engine, product, 1);
    HX_AUTO hx_value *c2 = hx_rns_extract(p->engine, product, 2);
    assert_same(switch_by_hand(p->engine, (const hx_value *[]){c0, c1}, c2, key, product), y);

    oracle_key integers;
    oracle_key_of(&integers, ring, p->params, key, hx_key_depth(key));
    assert_is_oracles(ring, y, oracle_relinearize(oracle_value_of(ring, product, 0), &integers));
}

static void check_rotation(const party *p, oracle_ring *ring, const hx_value *x,
                           const hx_keys *keys)
{
    const hx_key *key = hx_keys_get(keys, HX_ROTATION_KEY, RIGHT_STEP);
    uint32_t element = (uint32_t)oracle_rotation_element(ring, RIGHT_STEP);
    HX_AUTO hx_value *y = hx_rotate(p->engine, x, RIGHT_STEP, keys);
    HX_AUTO hx_value *c0 = hx_rns_extract(p->engine, x, 0);
    HX_AUTO hx_value *c1 = hx_rns_extract(p->engine, x, 1);
    advance(&c0, hx_rns_automorphism(p->engine, c0, element));
    advance(&c1, hx_rns_automorphism(p->engine, c1, element));
    assert_same(switch_by_hand(p->engine, (const hx_value *[]){c0, NULL}, c1, key, x), y);
    assert_same(hx_sum_rotations(p->engine, &x, (int[]){RIGHT_STEP}, 1, keys), y);
}

static void a_key_switch_by_hand_at_every_depth_of_every_key(void **state)
{
    party p = party_of_config(*state);
    oracle_ring *ring = oracle_ring_of(p.params);
    for (unsigned key_depth = 0; key_depth <= p.last_depth; key_depth++) {
        HX_AUTO hx_keys *keys = hx_evaluation_keys(p.engine, (int[]){RIGHT_STEP}, 1, p.secret,
                                                   HX_KEY_OPTIONS(.depth = key_depth));
        for (unsigned depth = key_depth; depth <= p.last_depth; depth++) {
            HX_AUTO hx_value *x = random_ciphertext(&p, depth, depth % 2 ? BATCH(2) : SINGLE);
            check_relinearization(&p, ring, x, keys);
            check_rotation(&p, ring, x, keys);
            oracle_forget(ring, NULL);
        }
    }
    oracle_ring_free(ring);
    party_free(&p);
}

/* Takes both values. */
static void assert_first_component(hx_engine *engine, hx_value *made, hx_value *whole)
{
    assert_made(made);
    assert_same(hx_rns_extract(engine, whole, 0), made);
    hx_release(made);
    hx_release(whole);
}

static hx_value *reduced(hx_engine *engine, hx_value *lazy)
{
    assert_true(hx_value_is_lazy(lazy));
    advance(&lazy, hx_rns_reduce(engine, lazy));
    return lazy;
}

static void rns_arithmetic_is_that_of_components(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(2));
    HX_AUTO hx_value *y = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *a = hx_rns_extract(e, x, 0);
    HX_AUTO hx_value *b = hx_rns_extract(e, y, 0);
    assert_first_component(e, hx_rns_add(e, a, b), hx_add(e, x, y));
    assert_first_component(e, hx_rns_subtract(e, a, b), hx_subtract(e, x, y));
    assert_first_component(e, hx_rns_multiply(e, a, b), hx_multiply(e, x, y));
    assert_first_component(e, reduced(e, hx_rns_add_lazy(e, a, b)), hx_add(e, x, y));
    assert_first_component(e, reduced(e, hx_rns_subtract_lazy(e, a, b)), hx_subtract(e, x, y));
    assert_first_component(e, reduced(e, hx_rns_multiply_lazy(e, a, b)), hx_multiply(e, x, y));
    assert_first_component(e, hx_rns_negate(e, a), hx_negate(e, x));
    assert_first_component(e, hx_rns_multiply_integer(e, a, -0x1p63),
                           hx_multiply_integer(e, x, INT64_MIN));
    assert_first_component(e, hx_rns_multiply_monomial(e, a, -5), hx_multiply_monomial(e, x, -5));
    HX_AUTO hx_value *standard = hx_rns_from_montgomery(e, a);
    assert_first_component(e, hx_retain(standard),
                           hx_convert(e, x, HX_NTT_DOMAIN, HX_STANDARD_FORM));
    assert_same(hx_rns_to_montgomery(e, standard), a);
    party_free(&p);
}

static void rns_calls_take_lists_of_primes(void **state)
{
    party p = party_of_config(*state);
    hx_engine *e = p.engine;
    hx_basis all = p.params->levels[0].primes, next = p.params->levels[1].primes;
    size_t whole[HX_MAX_PRIMES], kept[HX_MAX_PRIMES], dropped[HX_MAX_PRIMES];
    size_t count = list_ids(whole, all), keeps = list_ids(kept, next);
    size_t drops = list_ids(dropped, hx_basis_minus(all, next));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    advance(&x, hx_square(e, x));
    advance(&x, hx_convert(e, x, HX_COEFFICIENT_DOMAIN, HX_MONTGOMERY_FORM));
    HX_AUTO hx_value *a = hx_rns_extract(e, x, 0);
    assert_first_component(e, hx_rns_rescale(e, a, kept, keeps), hx_rescale(e, x));

    HX_AUTO hx_value *low = hx_rns_restrict(e, a, kept, keeps);
    HX_AUTO hx_value *high = hx_rns_restrict(e, a, dropped, drops);
    assert_same(hx_rns_join(e, high, low), a);
    HX_AUTO hx_value *lifted = hx_rns_lift(e, high, kept, keeps);
    oracle_ring *ring = oracle_ring_of(p.params);
    const oracle_poly *digit = oracle_value_of(ring, high, 0).at[0];
    assert_true(oracle_equal(oracle_value_of(ring, lifted, 0).at[0],
                             oracle_lift(digit, digit->basis, oracle_basis_of(next))));
    advance(&low, hx_rns_extend(e, low, whole, count));
    advance(&high, hx_rns_extend(e, high, whole, count));
    assert_same(hx_rns_add(e, low, high), a);
    oracle_ring_free(ring);
    party_free(&p);
}

static void a_keys_components_are_its_words(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *a = hx_rns_extract_key(p.engine, p.public_key, 1);
    HX_AUTO hx_tensor *found = hx_value_words(a);
    HX_AUTO hx_tensor *pair = hx_key_words(p.public_key);
    HX_AUTO hx_tensor *second = hx_tensor_slice(pair, 0, 1, 1, 1);
    assert_true(same_elements(found, second));
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(a_key_switch_by_hand_at_every_depth_of_every_key),
        on_each_chain(rns_arithmetic_is_that_of_components),
        on_each_chain(rns_calls_take_lists_of_primes),
        on_chain(a_keys_components_are_its_words, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
