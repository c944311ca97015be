/* Keys, samples and encryption by their defining equations, and messages by direct evaluation. */
#include "conformance.h"

#include "support/spread.h"

#include <complex.h>
#include <math.h>

static oracle_value result_of(const entry *at, const hx_tensor *found)
{
    return meaning_of(at->b, &at->e->results[0], found);
}

/* ---- Samples and keys ---- */

static void samples(bench *b)
{
    hx_basis primes = hx_basis_union(primes_at(b, 2), b->p.params->special);
    hx_state x = polynomial(b, primes);
    x.key_set = 0;
    for (hx_distribution d = HX_UNIFORM; d <= HX_SPARSE; d++)
        CHECK(b, .attributes = {hx_integer(d), hx_primes(primes)},
              .results = {d == HX_UNIFORM ? x : in_coefficients(x)});
}

static void judge_sample(const entry *at, const hx_tensor *found)
{
    void (*const tests[])(const oracle_poly *) = {[HX_UNIFORM] = assert_uniform,
                                                  [HX_TERNARY] = assert_ternary,
                                                  [HX_GAUSSIAN] = assert_gaussian,
                                                  [HX_SPARSE] = assert_sparse};
    tests[at->e->attributes[HX_SAMPLE_DISTRIBUTION].integer](result_of(at, found).at[0]);
}

static hx_state secret(const bench *b)
{
    return key(b, HX_SECRET_KEY, 0, 0);
}

static void secret_keys(bench *b)
{
    CHECK(b, .attributes = {hx_identity(secret(b).key_set)}, .results = {secret(b)});
}

static void judge_secret_key(const entry *at, const hx_tensor *found)
{
    assert_ternary(result_of(at, found).at[0]);
}

static void public_keys(bench *b)
{
    CHECK(b, .operands = {secret(b)}, .results = {key(b, HX_PUBLIC_KEY, 0, 0)});
}

static void judge_public_key(const entry *at, const hx_tensor *found)
{
    oracle_value pair = result_of(at, found);
    assert_uniform(pair.at[1]);
    assert_gaussian(oracle_decrypt(pair, at->x[0].at[0]));
}

static void evaluation_key(bench *b, hx_kind kind, int step, unsigned depth)
{
    CHECK(b, .operands = {secret(b)},
          .attributes = {hx_integer(kind), hx_integer(step), hx_integer(depth)},
          .results = {key(b, kind, step, depth)});
}

static void evaluation_keys(bench *b)
{
    evaluation_key(b, HX_RELINEARIZATION_KEY, 0, 0);
    evaluation_key(b, HX_ROTATION_KEY, -3, 2);
    evaluation_key(b, HX_CONJUGATION_KEY, 0, b->p.last_depth);
}

static void switching_keys(bench *b)
{
    hx_state other = secret(b);
    other.key_set = hx_key_set(b->other_secret);
    CHECK(b, .operands = {secret(b), other}, .attributes = {hx_integer(1)},
          .results = {key(b, HX_SWITCHING_KEY, 0, 1)});
}

static const oracle_poly *source_secret(const entry *at)
{
    const hx_state *state = &at->e->results[0];
    const oracle_poly *s = at->x[0].at[0];
    if (state->kind == HX_RELINEARIZATION_KEY)
        return oracle_convolve(s, s);
    return oracle_automorphism(s, element_of(at->b, state));
}

/* b = -a*s + e + P*s' on the digit's rows, and b = -a*s + e on all others. */
static void judge_key_with_digits(const entry *at, const hx_tensor *found)
{
    oracle_key made = as_oracle_key(&at->e->results[0], result_of(at, found));
    const oracle_poly *raised = oracle_scale(source_secret(at), 1, made.special, 0);
    for (const struct oracle_digit *g = made.digits; g < made.digits + made.count; g++) {
        const oracle_poly *phase =
            oracle_decrypt((oracle_value){2, {g->pair[0], g->pair[1]}}, at->x[at->count - 1].at[0]);
        assert_gaussian(
            oracle_subtract(phase, oracle_on(oracle_on(raised, g->primes), phase->basis)));
        assert_uniform(g->pair[1]);
    }
}

static void raising_keys(bench *b)
{
    CHECK(b, .operands = {secret(b)}, .results = {raising_key(b)});
}

/* The second pair's phase is P*t + e, which gives the temporary secret t away to the holder of s.
 */
static void judge_raising_key(const entry *at, const hx_tensor *found)
{
    oracle_value made = result_of(at, found);
    oracle_basis all = made.at[0]->basis, special = oracle_basis_of(raising_special(at->b));
    oracle_basis last = oracle_basis_of(primes_at(at->b, at->b->p.last_depth)),
                 few = last | special;
    const oracle_poly *s = at->x[0].at[0];
    const oracle_poly *phase = oracle_decrypt((oracle_value){2, {made.at[2], made.at[3]}}, s);
    const oracle_poly *t = oracle_divide(phase, 0, special);
    assert_sparse(t);
    assert_gaussian(oracle_subtract(phase, oracle_scale(t, 1, special, 0)));

    oracle_value first = {2, {oracle_on(made.at[0], few), oracle_on(made.at[1], few)}};
    phase = oracle_decrypt(first, oracle_remainder(oracle_on(t, last), last, few));
    assert_gaussian(oracle_subtract(phase, oracle_scale(oracle_on(s, last), 1, special, 0)));
    assert_true(oracle_equal(made.at[0], oracle_on(first.at[0], all)));
    assert_uniform(made.at[1]);
    assert_uniform(made.at[3]);
}

/* ---- Encryption ---- */

static void encryptions(bench *b)
{
    unsigned last = b->p.last_depth;
    CHECK(b, .operands = {plaintext(b, 2), secret(b)}, .results = {ciphertext(b, 2)});
    CHECK(
        b,
        .operands = {at_scale(in_coefficients(plaintext(b, last)), 5), key(b, HX_PUBLIC_KEY, 0, 0)},
        .results = {at_scale(ciphertext(b, last), 5)});
}

static void judge_encryption(const entry *at, const hx_tensor *found)
{
    oracle_value x = result_of(at, found);
    const oracle_poly *phase = oracle_decrypt(x, oracle_secret_of(at->b->ring, at->b->p.secret));
    const oracle_poly *error = oracle_subtract(phase, at->x[0].at[0]);
    /* r0 + r1*s, for roundings r that are uniform in [-1/2, 1/2] */
    double rounding = sqrt((1 + (double)at->b->ring->n * 2 / 3) / 12);
    if (at->e->operands[1].kind == HX_SECRET_KEY)
        assert_gaussian(error);
    else
        assert_spread(error, rounding, 10 * rounding);
    assert_uniform(x.at[1]);
}

static void decryptions(bench *b)
{
    CHECK(b, .operands = {ciphertext(b, 0), secret(b)}, .results = {plaintext(b, 0)});
    CHECK(b, .operands = {squared(of_three(ciphertext(b, 2))), secret(b)},
          .results = {squared(plaintext(b, 2))}, .any_representation = true);
}

static void expect_decrypted(const entry *at, oracle_value *y)
{
    *y = (oracle_value){1, {oracle_decrypt(at->x[0], at->x[1].at[0])}};
}

/* ---- Messages ---- */

/* zeta^k for k < 2N, for hx_free. */
static double complex *powers_of_zeta(size_t n)
{
    double complex *powers = hx_allocate(2 * n, sizeof *powers);
    assert_made(powers);
    for (size_t k = 0; k < 2 * n; k++)
        powers[k] = cexp(I * M_PI * (double)k / (double)n);
    return powers;
}

static double complex slot_of(const hx_tensor *message, size_t j)
{
    if (j >= message->shape[0])
        return 0;
    return message->dtype == HX_FLOAT64 ? ((const double *)message->data)[j]
                                        : ((const double complex *)message->data)[j];
}

static hx_tensor *draw_real(const bench *b, const example *e, size_t operand)
{
    (void)e, (void)operand;
    return random_message(&b->p, SINGLE);
}

static hx_tensor *draw_three_complex(const bench *b, const example *e, size_t operand)
{
    HX_AUTO hx_tensor *reals = draw_real(b, e, operand);
    return hx_tensor_create(HX_COMPLEX128, reals->data, (size_t[]){3}, 1);
}

static void encodings(bench *b)
{
    hx_state message = numbers(b, HX_FLOAT64, b->p.slots);
    CHECK(b, .operands = {message}, .attributes = {hx_integer(2), hx_real(0x1p30)},
          .results = {at_scale(in_coefficients(plaintext(b, 2)), 0x1p30)}, .draw = draw_real);
    CHECK(b, .operands = {numbers(b, HX_COMPLEX128, 3)},
          .attributes = {hx_integer(b->p.last_depth), [HX_ENCODE_SLOTS] = hx_integer(8)},
          .results = {in_coefficients(plaintext(b, b->p.last_depth))}, .draw = draw_three_complex);
    CHECK(b, .operands = {message}, .attributes = {hx_integer(0), hx_real(0x1p100)},
          .results = {at_scale(in_coefficients(plaintext(b, 0)), 0x1p100)}, .draw = draw_real);
}

/* Coefficient k is the nearest integer to 2/N * scale * the sum of Re(slot j * zeta^(-k * 5^j)), as
 * far as doubles can tell. */
static void judge_encoding(const entry *at, const hx_tensor *found)
{
    size_t n = at->b->ring->n;
    size_t period = (size_t)at->e->attributes[HX_ENCODE_SLOTS].integer;
    double scale = at->e->results[0].scale;
    const oracle_poly *x = result_of(at, found).at[0];
    HX_LOCAL double complex *zeta = powers_of_zeta(n);
    for (size_t k = 0; k < n; k++) {
        double sum = 0;
        for (size_t j = 0, power = k; j < n / 2; j++, power = power * 5 & (2 * n - 1)) {
            double complex slot = slot_of(at->words[0], period ? j % period : j);
            sum += creal(slot) * creal(zeta[power]) + cimag(slot) * cimag(zeta[power]);
        }
        assert_true(fabs(centred(x, k) - scale * 2 * sum / (double)n) <= 0.5 + scale * 0x1p-50);
    }
}

static void decodings(bench *b)
{
    CHECK(b, .operands = {in_coefficients(plaintext(b, 0))},
          .attributes = {hx_integer(HX_COMPLEX128)},
          .results = {numbers(b, HX_COMPLEX128, b->p.slots)});
    CHECK(b, .operands = {at_scale(in_coefficients(plaintext(b, b->p.last_depth)), 3)},
          .attributes = {hx_integer(HX_FLOAT64)}, .results = {numbers(b, HX_FLOAT64, b->p.slots)});
}

/* Slot j is x(zeta^(5^j)) over the scale. */
static void judge_decoding(const entry *at, const hx_tensor *found)
{
    size_t n = at->b->ring->n;
    const oracle_poly *x = at->x[0].at[0];
    double scale = at->e->operands[0].scale;
    assert_int_equal(found->dtype, at->e->attributes[0].integer);
    assert_int_equal(found->shape[0], n / 2);
    HX_LOCAL double complex *zeta = powers_of_zeta(n);
    HX_LOCAL double *coefficients = hx_allocate(n, sizeof *coefficients);
    assert_made(coefficients);
    for (size_t k = 0; k < n; k++)
        coefficients[k] = centred(x, k) / scale;
    for (size_t j = 0, power = 1; j < n / 2; j++, power = power * 5 & (2 * n - 1)) {
        double complex slot = 0;
        for (size_t k = 0; k < n; k++)
            slot += coefficients[k] * zeta[k * power & (2 * n - 1)];
        slot = found->dtype == HX_FLOAT64 ? creal(slot) : slot;
        assert_true(cabs(slot_of(found, j) - slot) < mpz_get_d(x->modulus) / scale * 0x1p-40);
    }
}

const conformance_case client_cases[] = {
    {&hx_op_rns_sample, samples, .judge = judge_sample},
    {&hx_op_ckks_secret_key, secret_keys, .judge = judge_secret_key},
    {&hx_op_ckks_public_key, public_keys, .judge = judge_public_key},
    {&hx_op_ckks_evaluation_key, evaluation_keys, .judge = judge_key_with_digits},
    {&hx_op_ckks_switching_key, switching_keys, .judge = judge_key_with_digits},
    {&hx_op_ckks_raising_key, raising_keys, .judge = judge_raising_key},
    {&hx_op_ckks_encrypt, encryptions, .judge = judge_encryption},
    {&hx_op_ckks_decrypt, decryptions, .expect = expect_decrypted},
    {&hx_op_ckks_encode, encodings, .judge = judge_encoding},
    {&hx_op_ckks_decode, decodings, .judge = judge_decoding},
    {0},
};
