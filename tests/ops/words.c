/* Between the words of any state and the oracle's integers. */
#include "conformance.h"

static size_t row_length(const bench *b, const hx_state *state)
{
    return b->ring->n >> state->log_gap;
}

static size_t row_count(const hx_state *state)
{
    return (size_t)state->components * hx_basis_count(state->primes);
}

static uint64_t prime_of(const bench *b, const hx_state *state, size_t row)
{
    return b->ring->primes[hx_prime_of_row(state->primes, row % hx_basis_count(state->primes))];
}

static uint64_t *allocate_words(size_t count)
{
    uint64_t *words = hx_allocate(count, sizeof *words);
    assert_made(words);
    return words;
}

static hx_tensor *narrowed(const bench *b, const hx_state *state, const uint64_t *wide)
{
    const size_t shape[] = {state->components, hx_basis_count(state->primes), row_length(b, state)};
    hx_tensor *words =
        hx_tensor_allocate(hx_host(), hx_word_dtype(b->p.params), shape, HX_WORD_AXES, HX_PUBLIC);
    assert_made(words);
    for (size_t i = 0; i < row_count(state) * row_length(b, state); i++)
        set_word(words->data, i, b->ring->word_bits, wide[i]);
    return words;
}

uint64_t *wide_words(const hx_tensor *words)
{
    HX_LOCAL void *elements = elements_of(words);
    size_t bytes = hx_dtype_bytes(words->dtype), count = hx_tensor_bytes(words) / bytes;
    uint64_t *wide = allocate_words(count);
    for (size_t i = 0; i < count; i++)
        wide[i] = word_at(elements, i, 8 * (unsigned)bytes);
    return wide;
}

hx_tensor *random_words(const bench *b, const hx_state *state)
{
    if (state->kind == HX_PUBLIC_KEY)
        return hx_key_words(b->p.public_key);
    if (state->kind == HX_SECRET_KEY)
        return hx_key_words(state->key_set == hx_key_set(b->p.secret) ? b->p.secret
                                                                      : b->other_secret);
    size_t length = row_length(b, state);
    HX_LOCAL uint64_t *words = allocate_words(row_count(state) * length);
    for (size_t row = 0; row < row_count(state); row++)
        random_row(&words[row * length], length, prime_of(b, state, row), state->lazy,
                   b->ring->word_bits);
    return narrowed(b, state, words);
}

oracle_value meaning_of(const bench *b, const hx_state *state, const hx_tensor *words)
{
    oracle_value x = {.count = state->components};
    assert_in_range(x.count, 1, HX_COUNT(x.at));
    size_t n = b->ring->n, gap = (size_t)1 << state->log_gap;
    HX_LOCAL uint64_t *stored = wide_words(words);
    HX_LOCAL uint64_t *all = allocate_words(row_count(state) * n);
    for (size_t row = 0; row < row_count(state); row++) {
        uint64_t limit = prime_of(b, state, row) << state->lazy;
        for (size_t i = row * n; i < (row + 1) * n; i++) {
            all[i] = state->domain == HX_NTT_DOMAIN || i % gap == 0 ? stored[i / gap] : 0;
            if (all[i] >= limit)
                fail_msg("word %zu of row %zu is out of range", i % n, row);
        }
    }
    for (size_t c = 0; c < x.count; c++) {
        x.at[c] = oracle_from_words(b->ring, oracle_basis_of(state->primes),
                                    &all[c * hx_basis_count(state->primes) * n]);
        if (state->form == HX_MONTGOMERY_FORM)
            x.at[c] = oracle_times_radix(x.at[c], -1);
        if (state->domain == HX_NTT_DOMAIN)
            x.at[c] = oracle_inverse_transform(x.at[c]);
    }
    return x;
}

hx_tensor *words_of(const bench *b, const hx_state *state, oracle_value x)
{
    assert_int_equal(x.count, state->components);
    HX_LOCAL uint64_t *all = allocate_words(row_count(state) * b->ring->n);
    for (size_t c = 0; c < x.count; c++) {
        assert_true(x.at[c]->basis == oracle_basis_of(state->primes));
        if (state->domain == HX_NTT_DOMAIN)
            x.at[c] = oracle_transform(x.at[c]);
        if (state->form == HX_MONTGOMERY_FORM)
            x.at[c] = oracle_times_radix(x.at[c], 1);
        oracle_to_words(&all[c * hx_basis_count(state->primes) * b->ring->n], x.at[c]);
    }
    for (size_t i = 0; i < row_count(state) * row_length(b, state); i++)
        all[i] = all[i << state->log_gap];
    return narrowed(b, state, all);
}

oracle_key as_oracle_key(const hx_state *state, oracle_value parts)
{
    oracle_key out = {.count = parts.count / 2};
    HX_FOR_EACH_PRIME (id, state->primes) {
        unsigned digit = state->digit_of[id];
        *(digit == 0 ? &out.special : &out.digits[digit - 1].primes) |= ORACLE_PRIME(id);
    }
    for (size_t i = 0; i < parts.count; i++)
        out.digits[i / 2].pair[i % 2] = parts.at[i];
    return out;
}

size_t element_of(const bench *b, const hx_state *key)
{
    return key->kind == HX_CONJUGATION_KEY ? 2 * b->ring->n - 1
                                           : oracle_rotation_element(b->ring, key->step);
}
