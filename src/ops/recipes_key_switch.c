/* Hybrid key switching, written once for every operation that needs it. */
#include "ops/polynomial.h"
#include "ops/recipes.h"

#include <string.h>

/* A polynomial's digits under one key, each over the polynomial's primes and the key's P. */
typedef struct digits {
    const hx_state *key; /* NULL before the first lift */
    unsigned count;
    unsigned numbers[HX_MAX_DIGITS]; /* in the key, which may have more */
    hx_id lifted[HX_MAX_DIGITS];
} digits;

/* Keeps the digits that are there if this key cuts the primes in the same way: that is hoisting. */
static void lift_digits(hx_program *program, hx_id x, const hx_state *key, digits *out)
{
    if (out->key && hx_basis_equal(out->key->primes, key->primes) &&
        memcmp(out->key->digit_of, key->digit_of, sizeof key->digit_of) == 0)
        return;
    out->key = key;
    out->count = 0;
    hx_basis primes = hx_poly_primes(program, x);
    hx_basis extended = hx_basis_union(primes, hx_key_special(key));
    hx_id coefficients = hx_poly_unary(program, &hx_op_ntt_inverse, x);
    for (unsigned d = 0; d < hx_key_digit_count(key); d++) {
        hx_basis digit = hx_basis_common(hx_key_digit(key, d), primes);
        if (hx_basis_is_empty(digit))
            continue;
        hx_id others = hx_poly_restrict(program, coefficients, digit);
        hx_attribute targets = hx_primes(hx_basis_minus(extended, digit));
        others = hx_apply(program, &hx_op_rns_lift, &others, 1, &targets);
        others = hx_poly_unary(program, &hx_op_ntt_forward, others);
        hx_id own = hx_poly_restrict(program, x, digit);
        out->numbers[out->count] = d;
        out->lifted[out->count++] = hx_poly_binary(program, &hx_op_rns_join, own, others);
    }
}

/* The value in `state` whose components are the addends plus the key switch of the digits, all
 * rotated by the key's step. Addends join the sum times P, so that one division does for all, and
 * for a rescale too where the state is a depth further down. */
static hx_id switch_key(hx_program *program, const digits *x, hx_id key, const hx_id *addends,
                        unsigned addend_count, const hx_state *state)
{
    int step = hx_type_of(program, key)->step;
    hx_basis special = hx_key_special(x->key);
    hx_id sums[2] = {HX_NONE, HX_NONE};
    for (unsigned c = 0; c < addend_count; c++) {
        sums[c] = hx_poly_rotate(program, addends[c], step);
        sums[c] = hx_poly_scale(program, sums[c], 1, special, HX_NO_PRIMES);
    }
    for (unsigned d = 0; d < x->count; d++) {
        hx_id digit = hx_poly_rotate(program, x->lifted[d], step);
        for (unsigned c = 0; c < 2; c++) {
            hx_id part = hx_poly_extract(program, key, 2 * x->numbers[d] + c);
            sums[c] = d == 0 && c >= addend_count
                          ? hx_poly_multiply(program, digit, part)
                          : hx_poly_multiply_add(program, sums[c], digit, part);
        }
    }
    hx_basis before = hx_poly_primes(program, addends[0]);
    for (unsigned c = 0; c < 2; c++)
        sums[c] = hx_poly_divide(program, sums[c], special, hx_basis_minus(before, state->primes),
                                 hx_basis_minus(state->primes, before));
    return hx_poly_pack(program, state, sums);
}

static hx_id relinearize(hx_program *program, const hx_id components[3], hx_id key,
                         const hx_state *state)
{
    digits last = {0};
    lift_digits(program, components[2], hx_type_of(program, key), &last);
    return switch_key(program, &last, key, components, 2, state);
}

void hx_recipe_relinearize(hx_program *program, const hx_invocation *call, const hx_id *operands,
                           const hx_state *states, hx_id *results)
{
    (void)call;
    hx_id components[3];
    for (unsigned c = 0; c < 3; c++)
        components[c] = hx_poly_evaluations(program, operands[0], c);
    results[0] = relinearize(program, components, operands[1], states);
}

void hx_recipe_multiply_relinearize(hx_program *program, const hx_invocation *call,
                                    const hx_id *operands, const hx_state *states, hx_id *results)
{
    (void)call;
    hx_id product[3];
    hx_tensor_product(program, operands, product);
    results[0] = relinearize(program, product, operands[2], states);
}

void hx_recipe_rotate(hx_program *program, const hx_invocation *call, const hx_id *operands,
                      const hx_state *states, hx_id *results)
{
    hx_id first = hx_poly_evaluations(program, operands[0], 0);
    hx_id second = hx_poly_evaluations(program, operands[0], 1);
    digits lifted = {0};
    for (size_t i = 1; i < call->operand_count; i++) {
        lift_digits(program, second, call->operands[i], &lifted);
        results[i - 1] = switch_key(program, &lifted, operands[i], &first, 1, &states[i - 1]);
    }
}
