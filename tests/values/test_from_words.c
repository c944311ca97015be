/* Values over a caller's words. */
#include "support/party.h"
#include "support/reach.h"

#include "math/host_words.h"
#include "values/value.h"

#include <math.h>
#include <string.h>

static hx_tensor *zeros(const party *p, size_t components, size_t rows, size_t length)
{
    hx_tensor *words = hx_tensor_allocate(hx_host(), hx_word_dtype(p->params),
                                          (size_t[]){2, components, rows, length}, 4, HX_PUBLIC);
    assert_made(words);
    memset(words->data, 0, hx_tensor_bytes(words));
    return words;
}

static size_t rows_at(const party *p, unsigned depth)
{
    return hx_basis_count(p->params->levels[depth].primes);
}

static void a_value_is_rebuilt_from_its_queries(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *plain = random_plaintext(&p, 1, SINGLE);
    HX_AUTO hx_value *x = random_ciphertext(&p, 1, BATCH(2, 3));
    HX_AUTO hx_value *product = hx_multiply(p.engine, x, x);
    advance(&product, hx_to_coefficient_domain(p.engine, product));
    const hx_value *values[] = {plain, x, product};
    for (size_t i = 0; i < HX_COUNT(values); i++) {
        const hx_value *v = values[i];
        HX_AUTO hx_tensor *words = hx_value_words(v);
        HX_AUTO hx_value *again = hx_value_from_words(
            p.params, words,
            HX_VALUE_OPTIONS(.kind = hx_value_kind(v), .depth = hx_value_depth(v),
                             .scale = v == product ? hx_value_scale(v) : 0,
                             .domain = hx_value_domain(v), .key_set = hx_value_key_set(v)));
        assert_made(again);
        assert_memory_equal(&again->state, &v->state, sizeof v->state);
        assert_ptr_equal(again->tensor->data, hx_tensor_data(words));
        assert_int_equal(hx_value_key_set(v), v == plain ? 0 : hx_key_set(p.secret));
        assert_int_equal(hx_value_params_id(v), p.params->id);
        assert_int_equal(hx_value_basis(v), HX_BASIS_Q);
        assert_int_equal(hx_value_gap(v), 1);
        assert_false(hx_value_is_lazy(v));
    }
    party_free(&p);
}

static void views_keep_gaps_and_laziness(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_tensor *short_rows = zeros(&p, 1, rows_at(&p, 2), 8);
    HX_AUTO hx_value *compressed = hx_value_from_words(
        p.params, short_rows, HX_VALUE_OPTIONS(.kind = HX_COMPRESSED_PLAINTEXT, .depth = 2));
    advance(&compressed, hx_value_select(compressed, 0, 1));
    advance(&compressed, hx_value_stack((const hx_value *[]){compressed, compressed}, 2, 0));
    assert_int_equal(hx_value_gap(compressed), p.params->n / 8);

    const size_t ids[] = {1, hx_params_q_primes(p.params)};
    HX_AUTO hx_tensor *two_rows = zeros(&p, 1, 2, p.params->n);
    HX_AUTO hx_value *polynomial = hx_value_from_words(
        p.params, two_rows,
        HX_VALUE_OPTIONS(.kind = HX_POLYNOMIAL, .prime_ids = ids, .prime_count = 2, .lazy = true,
                         .form = HX_STANDARD_FORM));
    advance(&polynomial, hx_value_reshape(polynomial, (size_t[]){1, 2}, 2));
    assert_true(hx_value_is_lazy(polynomial));
    assert_int_equal(hx_value_basis(polynomial), HX_BASIS_QP);
    assert_int_equal(hx_value_prime_id(polynomial, 1), ids[1]);
    assert_int_equal(hx_value_domain(polynomial), HX_NTT_DOMAIN);
    assert_int_equal(hx_value_form(polynomial), HX_STANDARD_FORM);
    party_free(&p);
}

/* The last word of each row in turn is at its limit, and then just below. */
static void check_limits(const party *p, hx_device *device, bool lazy)
{
    const size_t ids[] = {0, 2, hx_params_q_primes(p->params)}, n = p->params->n;
    const hx_value_options *options =
        HX_VALUE_OPTIONS(.kind = HX_POLYNOMIAL, .prime_ids = ids, .prime_count = 3, .lazy = lazy);
    HX_AUTO hx_tensor *words = zeros(p, 1, 3, n);
    for (size_t line = 0; line < 6; line++) {
        uint64_t limit = hx_params_prime(p->params, ids[line % 3]) * (lazy ? 2 : 1);
        hx_set_word(words->data, p->params->word_bits, line * n + n - 1, limit);
        HX_AUTO hx_tensor *bad = hx_tensor_to(words, device);
        assert_refused(!hx_value_from_words(p->params, bad, options), HX_ERROR_ARGUMENT,
                       "word 1023 of row");
        hx_set_word(words->data, p->params->word_bits, line * n + n - 1, limit - 1);
        HX_AUTO hx_tensor *good = hx_tensor_to(words, device);
        HX_AUTO hx_value *value = hx_value_from_words(p->params, good, options);
        assert_ptr_equal(hx_value_device(value), device);
    }
}

static void every_word_is_in_range(void **state)
{
    party p = party_of_config(*state);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        check_limits(&p, devices[i], false);
        check_limits(&p, devices[i], true);
    }
    party_free(&p);
}

#define assert_no_value(words, text, ...)                                                \
    assert_refused(!hx_value_from_words(p.params, words, HX_VALUE_OPTIONS(__VA_ARGS__)), \
                   HX_ERROR_ARGUMENT, text)

static void shapes_are_checked(void **state)
{
    party p = party_of_config(*state);
    size_t n = p.params->n, rows = rows_at(&p, 0);
    HX_AUTO hx_tensor *one = zeros(&p, 1, rows, n);
    HX_AUTO hx_tensor *four = zeros(&p, 4, rows, n);
    HX_AUTO hx_tensor *half = zeros(&p, 1, rows, n / 2);
    HX_AUTO hx_tensor *uneven = zeros(&p, 1, rows, 24);
    HX_AUTO hx_tensor *doubled = zeros(&p, 1, rows, 2 * n);
    HX_AUTO hx_tensor *flat = hx_tensor_create(HX_UINT32, one->data, (size_t[]){rows, n}, 2);
    HX_AUTO hx_tensor *wide = hx_tensor_create(HX_UINT64, one->data, (size_t[]){1, rows, n}, 3);
    assert_no_value(one, "2 or 3", .kind = HX_CIPHERTEXT, .key_set = 1);
    assert_no_value(four, "2 or 3", .kind = HX_CIPHERTEXT, .key_set = 1);
    assert_no_value(four, "4 components", .kind = HX_PLAINTEXT);
    assert_no_value(one, "rows", .kind = HX_PLAINTEXT, .depth = p.last_depth);
    assert_no_value(half, "512 words", .kind = HX_PLAINTEXT);
    assert_no_value(uneven, "a divisor of N", .kind = HX_COMPRESSED_PLAINTEXT);
    assert_no_value(doubled, "a divisor of N", .kind = HX_COMPRESSED_PLAINTEXT);
    assert_no_value(flat, "2 axes", .kind = HX_PLAINTEXT);
    assert_no_value(wide, "HX_UINT32", .kind = HX_PLAINTEXT);
    party_free(&p);
}

static void states_are_checked(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_tensor *words = zeros(&p, 1, rows_at(&p, 0), p.params->n);
    assert_no_value(words, "kind is 0", .depth = 0);
    assert_no_value(words, "kind is 7", .kind = HX_SECRET_KEY);
    assert_no_value(words, "hx_domain", .kind = HX_PLAINTEXT, .domain = 3);
    assert_no_value(words, "hx_form", .kind = HX_PLAINTEXT, .form = 3);
    assert_no_value(words, "no depth 99", .kind = HX_PLAINTEXT, .depth = 99);
    assert_no_value(words, "no key set", .kind = HX_PLAINTEXT, .key_set = 1);
    assert_no_value(words, "needs its key_set", .kind = HX_CIPHERTEXT);
    assert_no_value(words, "only a polynomial", .kind = HX_PLAINTEXT, .lazy = true);
    const double scales[] = {-1, 0.5, NAN, INFINITY, 1e300};
    for (size_t i = 0; i < HX_COUNT(scales); i++)
        assert_no_value(words, "the scale is", .kind = HX_PLAINTEXT, .scale = scales[i]);
    const size_t ids[] = {1, 1, 255};
    assert_no_value(words, "needs prime_ids", .kind = HX_POLYNOMIAL, .prime_count = 1);
    assert_no_value(words, "no depth or scale", .kind = HX_POLYNOMIAL, .depth = 1);
    assert_no_value(words, "ascending", .kind = HX_POLYNOMIAL, .prime_ids = ids, .prime_count = 2);
    assert_no_value(words, "no prime 255", .kind = HX_POLYNOMIAL, .prime_ids = ids + 1,
                    .prime_count = 2);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each_chain(a_value_is_rebuilt_from_its_queries),
        on_chain(views_keep_gaps_and_laziness, exchanging_32),
        on_chain(every_word_is_in_range, exchanging_32),
        on_chain(every_word_is_in_range, nested_64),
        on_chain(shapes_are_checked, exchanging_32),
        on_chain(states_are_checked, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
