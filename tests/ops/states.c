/* States as the public headers describe them, written without the library's state rules. */
#include "conformance.h"

#include <math.h>
#include <string.h>

hx_basis primes_at(const bench *b, unsigned depth)
{
    assert_true(depth <= b->p.last_depth);
    return b->p.params->levels[depth].primes;
}

hx_basis some_primes(const bench *b)
{
    hx_basis of_q = hx_basis_with(hx_basis_range(0, 1), 2);
    return hx_basis_with(of_q, b->ring->prime_count - 1);
}

hx_state polynomial(const bench *b, hx_basis primes)
{
    return (hx_state){.kind = HX_POLYNOMIAL,
                      .domain = HX_NTT_DOMAIN,
                      .form = HX_MONTGOMERY_FORM,
                      .components = 1,
                      .primes = primes,
                      .params = b->p.params->id,
                      .key_set = hx_key_set(b->p.secret)};
}

hx_state ciphertext(const bench *b, unsigned depth)
{
    hx_state state = polynomial(b, primes_at(b, depth));
    state.kind = HX_CIPHERTEXT;
    state.components = 2;
    state.depth = depth;
    return at_scale(state, hx_params_scale(b->p.params, depth));
}

hx_state plaintext(const bench *b, unsigned depth)
{
    hx_state state = ciphertext(b, depth);
    state.kind = HX_PLAINTEXT;
    state.components = 1;
    state.key_set = 0;
    return state;
}

hx_state compressed(const bench *b, unsigned depth, unsigned log_gap)
{
    hx_state state = plaintext(b, depth);
    state.kind = HX_COMPRESSED_PLAINTEXT;
    state.log_gap = log_gap;
    return state;
}

hx_state numbers(const bench *b, hx_dtype dtype, size_t length)
{
    return (hx_state){.kind = HX_TENSOR,
                      .dtype = dtype,
                      .params = b->p.params->id,
                      .batch = hx_batch_of(&length, length > 0)};
}

hx_state key(const bench *b, hx_kind kind, int step, unsigned depth)
{
    const hx_params *params = b->p.params;
    hx_state state = polynomial(b, params->special);
    for (unsigned deeper = depth; deeper <= b->p.last_depth; deeper++)
        state.primes = hx_basis_union(state.primes, primes_at(b, deeper));
    state.kind = kind;
    state.step = step;
    state.depth = depth;
    state.components = kind == HX_SECRET_KEY ? 1 : kind == HX_PUBLIC_KEY ? 2 : 0;
    state.target_key_set = kind == HX_SWITCHING_KEY ? hx_key_set(b->other_secret) : 0;
    for (unsigned g = 0; hx_switches_keys(kind) && g < params->digit_count; g++) {
        hx_basis digit = hx_basis_common(params->digits[g], state.primes);
        state.components += hx_basis_is_empty(digit) ? 0 : 2;
        HX_FOR_EACH_PRIME (id, digit)
            state.digit_of[id] = (uint8_t)(state.components / 2);
    }
    return state;
}

hx_basis raising_special(const bench *b)
{
    const hx_params *params = b->p.params;
    hx_basis special = HX_NO_PRIMES;
    double bits = 0;
    for (unsigned id = hx_basis_count(params->q); bits < params->levels[params->depth].bits + 4;
         id++) {
        special = hx_basis_with(special, id);
        bits += log2((double)hx_params_prime(params, id));
    }
    return special;
}

hx_state raising_key(const bench *b)
{
    hx_state state = polynomial(b, hx_basis_union(primes_at(b, 0), raising_special(b)));
    state.kind = HX_RAISING_KEY;
    state.components = 4;
    return state;
}

hx_state over_qp(const bench *b, hx_state compressed)
{
    compressed.primes = hx_basis_union(compressed.primes, b->p.params->special);
    return compressed;
}

hx_state of_three(hx_state ciphertext)
{
    ciphertext.components = 3;
    return ciphertext;
}

hx_state at_scale(hx_state value, double scale)
{
    value.scale = scale;
    return value;
}

hx_state squared(hx_state value)
{
    return at_scale(value, value.scale * value.scale);
}

hx_state lazy(hx_state polynomial)
{
    polynomial.lazy = 1;
    return polynomial;
}

hx_state represented(hx_state value, hx_domain domain, hx_form form)
{
    value.domain = domain;
    value.form = form;
    return value;
}

hx_state in_coefficients(hx_state value)
{
    return represented(value, HX_COEFFICIENT_DOMAIN, HX_STANDARD_FORM);
}

bool same_state(const hx_state *a, const hx_state *b)
{
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}
