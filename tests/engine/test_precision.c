/* The precision that the presets promise, in the worst slot, for real messages in [-1, 1].
 *
 * A slot's noise is a product with the secret's own slot, whose tail is only exponential: about 1
 * key set in 300 misses the bound of a public-key multiply at N = 2^14. So that a failure can be
 * repeated, keys and noise here come from the test's seed. */
#include "support/party.h"

#include <math.h>
#include <sodium.h>

typedef struct bits {
    double multiply, rotate;
} bits;

static bits precision_at(const party *p, unsigned depth, const hx_key *key)
{
    HX_AUTO hx_tensor *first = random_message(p, SINGLE);
    HX_LOCAL double *a = elements_of(first);
    HX_LOCAL double *expected = elements_of(first);
    HX_AUTO hx_value *x = encrypt_at(p, first, depth, key);
    HX_AUTO hx_value *rotated = hx_rotate(p->engine, x, LEFT_STEP, p->keys);
    for (size_t i = 0; i < p->slots; i++)
        expected[i] = a[(i + LEFT_STEP) % p->slots];
    bits found = {.multiply = INFINITY, .rotate = precision_bits(p, rotated, expected)};
    if (depth == p->last_depth)
        return found;

    HX_AUTO hx_tensor *second = random_message(p, SINGLE);
    HX_LOCAL double *b = elements_of(second);
    HX_AUTO hx_value *y = encrypt_at(p, second, depth, key);
    HX_AUTO hx_value *product = hx_multiply_relinearize_rescale(p->engine, x, y, p->keys);
    for (size_t i = 0; i < p->slots; i++)
        expected[i] = a[i] * b[i];
    found.multiply = precision_bits(p, product, expected);
    return found;
}

static bits least_precision(const party *p, const hx_key *key)
{
    bits least = {INFINITY, INFINITY};
    for (unsigned depth = 0; depth <= p->last_depth; depth++) {
        bits found = precision_at(p, depth, key);
        least.multiply = fmin(least.multiply, found.multiply);
        least.rotate = fmin(least.rotate, found.rotate);
    }
    return least;
}

static void check_preset(const char *name, bits promised)
{
    party p = party_of_preset(name);
    const hx_key *keys[] = {p.secret, p.public_key};
    for (size_t i = 0; i < HX_COUNT(keys); i++) {
        bits least = least_precision(&p, keys[i]);
        print_message("%s, %s key: %.2f bits after a multiply, %.2f after a rotation\n", name,
                      keys[i] == p.secret ? "secret" : "public", least.multiply, least.rotate);
        assert_true(least.multiply >= promised.multiply);
        assert_true(least.rotate >= promised.rotate);
    }
    party_free(&p);
}

static void at_every_depth_of_n14(void **state)
{
    (void)state;
    check_preset("n14-s40-d7", (bits){.multiply = 24.5, .rotate = 24});
}

static void at_every_depth_of_n16(void **state)
{
    (void)state;
    check_preset("n16-s40-d34", (bits){.multiply = 22, .rotate = 22});
}

static const char *generator_name(void)
{
    return "test seed";
}

static uint32_t next_word(void)
{
    return (uint32_t)random_bits();
}

static void next_bytes(void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_bits();
}

int main(void)
{
    static randombytes_implementation seeded = {
        .implementation_name = generator_name, .random = next_word, .buf = next_bytes};
    if (randombytes_set_implementation(&seeded) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_every_depth_of_n14),
        cmocka_unit_test(at_every_depth_of_n16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
