/* Keys, encodings and fresh ciphertexts satisfy their equations, in the oracle's integers.
 *
 * Their randomness is real. Each statistical bound lies at least seven standard deviations out. */
#include "support/integers.h"
#include "support/party.h"
#include "support/spread.h"

#include "params/params.h"

#include <complex.h>
#include <math.h>

static const oracle_poly *b_plus_as(const oracle_poly *const *pair, const oracle_poly *secret)
{
    return oracle_decrypt((oracle_value){2, {pair[0], pair[1]}}, secret);
}

static void secret_and_public_keys(void **state)
{
    party p = party_of_config(*state);
    oracle_ring *ring = oracle_ring_of(p.params);
    const oracle_poly *s = oracle_secret_of(ring, p.secret);
    assert_ternary(s);
    HX_AUTO hx_key *another = hx_secret_key(p.engine);
    assert_false(oracle_equal(s, oracle_secret_of(ring, another)));

    HX_AUTO hx_tensor *words = hx_key_words(p.public_key);
    assert_made(words);
    const oracle_poly *pair[] = {oracle_poly_of(ring, words, 0, s->basis, HX_NTT_DOMAIN),
                                 oracle_poly_of(ring, words, 1, s->basis, HX_NTT_DOMAIN)};
    assert_uniform(pair[1]);
    assert_gaussian(b_plus_as(pair, s));
    oracle_ring_free(ring);
    party_free(&p);
}

static void check_switching_key(const party *p, const hx_key *key, unsigned depth,
                                const oracle_poly *from, const oracle_poly *to)
{
    oracle_key integers;
    oracle_key_of(&integers, to->ring, p->params, key, depth);
    mpz_t special;
    mpz_init(special);
    oracle_product(special, to->ring, integers.special);
    const oracle_poly *errors[ORACLE_MAX_PRIMES];
    for (size_t g = 0; g < integers.count; g++) {
        const struct oracle_digit *digit = &integers.digits[g];
        const oracle_poly *payload = oracle_on(oracle_times(from, special), digit->primes);
        errors[g] =
            oracle_subtract(b_plus_as(digit->pair, to), oracle_on(payload, digit->pair[0]->basis));
        assert_gaussian(errors[g]);
        assert_uniform(digit->pair[1]);
        for (size_t earlier = 0; earlier < g; earlier++) {
            assert_false(oracle_equal(errors[earlier], errors[g]));
            assert_false(oracle_equal(integers.digits[earlier].pair[1], digit->pair[1]));
        }
    }
    mpz_clear(special);
}

static void switching_keys_of_every_length(void **state)
{
    party p = party_of_config(*state);
    oracle_ring *ring = oracle_ring_of(p.params);
    const oracle_poly *s = oracle_secret_of(ring, p.secret);
    for (unsigned depth = 0; depth <= p.last_depth; depth++) {
        int step = (1 + (int)random_below(p.slots - 1)) * (depth % 2 ? 1 : -1);
        const hx_key_options *options = HX_KEY_OPTIONS(.depth = depth);
        HX_AUTO hx_key *square = hx_relinearization_key(p.engine, p.secret, options);
        HX_AUTO hx_key *rotation = hx_rotation_key(p.engine, step, p.secret, options);
        check_switching_key(&p, square, depth, oracle_convolve(s, s), s);
        check_switching_key(&p, rotation, depth,
                            oracle_automorphism(s, oracle_rotation_element(ring, step)), s);
    }
    oracle_ring_free(ring);
    party_free(&p);
}

static void check_encryption(const party *p, const oracle_poly *s, unsigned depth,
                             const hx_key *key)
{
    HX_AUTO hx_value *plaintext = random_plaintext(p, depth, BATCH(2));
    HX_AUTO hx_value *ciphertext = hx_encrypt(p->engine, plaintext, key);
    HX_AUTO hx_value *decrypted = hx_decrypt(p->engine, ciphertext, p->secret);
    assert_made(decrypted);
    const oracle_poly *masks[2], *errors[2];
    for (size_t entry = 0; entry < 2; entry++) {
        oracle_value x = oracle_value_of(s->ring, ciphertext, entry);
        const oracle_poly *noisy = oracle_decrypt(x, s);
        assert_true(oracle_equal(noisy, oracle_value_of(s->ring, decrypted, entry).at[0]));
        errors[entry] = oracle_subtract(noisy, oracle_value_of(s->ring, plaintext, entry).at[0]);
        masks[entry] = x.at[1];
        assert_uniform(masks[entry]);
        /* r0 + r1*s, for roundings r that are uniform in [-1/2, 1/2] */
        double rounding = sqrt((1 + (double)s->ring->n * 2 / 3) / 12);
        if (key == p->secret)
            assert_gaussian(errors[entry]);
        else
            assert_spread(errors[entry], rounding, 10 * rounding);
    }
    assert_false(oracle_equal(masks[0], masks[1]));
    assert_false(oracle_equal(errors[0], errors[1]));
}

static void fresh_ciphertexts_at_every_depth(void **state)
{
    party p = party_of_config(*state);
    oracle_ring *ring = oracle_ring_of(p.params);
    const oracle_poly *s = oracle_secret_of(ring, p.secret);
    for (unsigned depth = 0; depth <= p.last_depth; depth++) {
        check_encryption(&p, s, depth, p.secret);
        check_encryption(&p, s, depth, p.public_key);
        oracle_forget(ring, s);
    }
    oracle_ring_free(ring);
    party_free(&p);
}

/* Coefficient k of the real polynomial that has these slots, by the inverse of their definition. */
static double coefficient(const double complex *slots, size_t n, size_t k)
{
    double sum = 0;
    for (size_t j = 0, power = 1; j < n / 2; j++, power = power * 5 % (2 * n))
        sum += creal(slots[j] * cexp(-I * M_PI * (double)(power * k % (2 * n)) / (double)n));
    return 2 * sum / (double)n;
}

static void encoding_rounds_to_nearest(void **state)
{
    const double scale = 0x1p30;
    party p = party_of_config(*state);
    oracle_ring *ring = oracle_ring_of(p.params);
    HX_LOCAL double complex *slots = hx_allocate(p.slots, sizeof *slots);
    assert_made(slots);
    for (size_t j = 0; j < p.slots; j++) {
        slots[j] = random_unit();
        slots[j] += I * random_unit();
    }
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_COMPLEX128, slots, &p.slots, 1);
    for (hx_domain domain = HX_NTT_DOMAIN; domain <= HX_COEFFICIENT_DOMAIN; domain++) {
        HX_AUTO hx_value *plaintext = hx_encode(
            p.engine, message, HX_ENCODE_OPTIONS(.depth = 1, .scale = scale, .domain = domain));
        const oracle_poly *x = oracle_value_of(ring, plaintext, 0).at[0];
        assert_int_equal(hx_value_domain(plaintext), domain);
        for (size_t k = 0; k < ring->n; k++)
            assert_true(fabs(centred(x, k) - scale * coefficient(slots, ring->n, k)) < 0.5001);
    }
    oracle_ring_free(ring);
    party_free(&p);
}

static void presets_have_the_smallest_roots(void **state)
{
    (void)state;
    for (size_t i = 0; i < MAIN_PRESETS; i++) {
        HX_AUTO hx_params *params = hx_params_preset(hx_preset_name(i));
        assert_made(params);
        oracle_ring *ring = oracle_ring_of(params);
        for (unsigned id = 0; id < ring->prime_count; id++)
            assert_int_equal(params->primes[id].root, ring->roots[id]);
        oracle_ring_free(ring);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(secret_and_public_keys),
        on_each_chain(switching_keys_of_every_length),
        on_each_chain(fresh_ciphertexts_at_every_depth),
        on_each_chain(encoding_rounds_to_nearest),
        cmocka_unit_test(presets_have_the_smallest_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
