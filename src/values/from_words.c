/* Making a value of a caller's words, with nothing taken on trust. */
#include "values/value.h"

#include "base/memory.h"
#include "math/host_words.h"

#include <inttypes.h>
#include <math.h>

#define CALL "value_from_words"
#define refuse(...) hx_fail(HX_ERROR_ARGUMENT, CALL ": " __VA_ARGS__)

static hx_status set_representation(hx_state *state, const hx_value_options *options)
{
    if ((unsigned)options->domain > HX_COEFFICIENT_DOMAIN)
        return refuse("%d is not an hx_domain", (int)options->domain);
    if ((unsigned)options->form > HX_STANDARD_FORM)
        return refuse("%d is not an hx_form", (int)options->form);
    state->domain = options->domain ? options->domain : HX_NTT_DOMAIN;
    hx_form usual = state->domain == HX_NTT_DOMAIN ? HX_MONTGOMERY_FORM : HX_STANDARD_FORM;
    state->form = options->form ? options->form : usual;
    return HX_OK;
}

static hx_status set_polynomial(hx_state *state, const hx_params *params,
                                const hx_value_options *options)
{
    if (options->depth != 0 || options->scale != 0)
        return refuse("a polynomial has no depth or scale; give its prime_ids");
    if (!options->prime_ids || options->prime_count == 0)
        return refuse("a polynomial needs prime_ids and prime_count, with an id for each row");
    state->lazy = options->lazy;
    return hx_basis_from_ids(CALL, params, "prime_ids", options->prime_ids, options->prime_count,
                             &state->primes);
}

static hx_status set_level(hx_state *state, const hx_params *params,
                           const hx_value_options *options)
{
    if (options->prime_ids || options->prime_count != 0 || options->lazy)
        return refuse("only a polynomial has prime_ids or is lazy; a %s is canonical, over the "
                      "primes of its depth",
                      hx_kind_name(state->kind));
    if (state->kind == HX_CIPHERTEXT && options->key_set == 0)
        return refuse("a ciphertext needs its key_set; hx_key_set gives that of a key");
    if (state->kind != HX_CIPHERTEXT && options->key_set != 0)
        return refuse("a %s belongs to no key set; leave key_set 0", hx_kind_name(state->kind));
    if (options->depth > params->depth)
        return refuse("there is no depth %u; these parameters have depths 0 to %u", options->depth,
                      params->depth);
    const hx_level *level = &params->levels[options->depth];
    double scale = options->scale == 0 ? level->scale : options->scale;
    double most_bits = level->bits - 1;
    if (!(scale >= 1 && log2(scale) < most_bits))
        return refuse("the scale is %g, and at depth %u must be at least 1 and below 2^%.1f; 0 "
                      "takes the depth's default",
                      scale, options->depth, most_bits);
    state->depth = options->depth;
    state->primes = level->primes;
    state->scale = hx_snap_scale(params, options->depth, scale);
    return HX_OK;
}

static hx_status set_shape(hx_state *state, const hx_params *params, const hx_tensor *words)
{
    if (words->dtype != hx_word_dtype(params))
        return refuse("these parameters have %u-bit words; give a tensor of HX_UINT%u",
                      params->word_bits, params->word_bits);
    if (words->rank < HX_WORD_AXES)
        return refuse("the tensor has %zu axes; shape it [batch..., component, row, word]",
                      words->rank);
    state->batch = hx_batch_of(words->shape, words->rank - HX_WORD_AXES);
    const size_t *shape = words->shape + state->batch.rank;
    size_t components = shape[0], rows = shape[1], length = shape[2];
    bool encrypted = state->kind == HX_CIPHERTEXT;
    if (encrypted ? components != 2 && components != 3 : components != 1)
        return refuse("the tensor has %zu components, and a %s has %s", components,
                      hx_kind_name(state->kind), encrypted ? "2 or 3" : "1");
    bool compressed = state->kind == HX_COMPRESSED_PLAINTEXT;
    if (compressed && rows == hx_basis_count(state->primes) + hx_basis_count(params->special))
        state->primes = hx_basis_union(state->primes, params->special);
    if (rows != hx_basis_count(state->primes))
        return refuse("the tensor has %zu rows, and its depth or prime_ids give %u primes", rows,
                      hx_basis_count(state->primes));
    if (compressed ? params->n % length != 0 : length != params->n)
        return refuse("a row has %zu words, and must have %sN = %zu", length,
                      compressed ? "a divisor of " : "", params->n);
    state->components = (uint32_t)components;
    state->log_gap = (uint32_t)__builtin_ctzll(params->n / length);
    return HX_OK;
}

static hx_status find_state(hx_state *state, const hx_params *params, const hx_tensor *words,
                            const hx_value_options *options)
{
    if (options->kind < HX_PLAINTEXT || options->kind > HX_POLYNOMIAL)
        return refuse("the kind is %d; give HX_PLAINTEXT, HX_COMPRESSED_PLAINTEXT, HX_CIPHERTEXT "
                      "or HX_POLYNOMIAL",
                      (int)options->kind);
    *state = (hx_state){.kind = options->kind, .params = params->id, .key_set = options->key_set};
    HX_TRY(set_representation(state, options));
    HX_TRY(state->kind == HX_POLYNOMIAL ? set_polynomial(state, params, options)
                                        : set_level(state, params, options));
    return set_shape(state, params, words);
}

/* `line` counts the rows of all components and entries of `words`, which are on the host. */
static hx_status check_row(const char *call, const hx_params *params, const hx_state *state,
                           const hx_tensor *words, size_t line)
{
    size_t last = words->rank - 1;
    size_t rows = words->shape[last - 1], stride = words->strides[last];
    uint64_t limit = params->primes[hx_prime_of_row(state->primes, line % rows)].q << state->lazy;
    const void *row = hx_tensor_entry(words, last, line);
    for (size_t k = 0; k < words->shape[last]; k++) {
        uint64_t word = hx_word_at(row, params->word_bits, k * stride);
        if (word >= limit)
            return hx_fail(
                HX_ERROR_ARGUMENT,
                "%s: word %zu of row %zu, in component %zu of distinct entry %zu, is %" PRIu64
                "; reduce it below %" PRIu64,
                call, k, line % rows, line / rows % state->components,
                line / rows / state->components, word, limit);
    }
    return HX_OK;
}

hx_status hx_check_ranges(const char *call, const hx_params *params, const hx_state *state,
                          const hx_tensor *words)
{
    HX_AUTO hx_tensor *distinct = hx_tensor_distinct(words, state->batch.rank);
    HX_AUTO hx_tensor *on_host = hx_tensor_to(distinct, hx_host());
    if (!on_host)
        return hx_failure();
    size_t lines = 1;
    for (size_t axis = 0; axis + 1 < on_host->rank; axis++)
        lines *= on_host->shape[axis];
    for (size_t line = 0; line < lines; line++)
        HX_TRY(check_row(call, params, state, on_host, line));
    return HX_OK;
}

hx_value *hx_value_from_words(const hx_params *params, const hx_tensor *words,
                              const hx_value_options *options)
{
    hx_value_options read;
    hx_state state;
    if (!hx_check(CALL, params, &hx_params_class) || !hx_check(CALL, words, &hx_tensor_class) ||
        hx_read_options(CALL, options, &read, sizeof read) != HX_OK ||
        find_state(&state, params, words, &read) != HX_OK ||
        hx_check_ranges(CALL, params, &state, words) != HX_OK)
        return NULL;
    return hx_value_wrap(params, &state, words);
}
