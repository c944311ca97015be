/* Hybrid key switching, written once for every operation that needs it: lift the digits, add their
 * products with the key to two sums over QP, and divide the sums by P. A coarse recipe writes
 * each of those three steps as the `rns` operation whose own recipe is the fine one. */
#include "ops/polynomial.h"
#include "ops/recipes.h"

#include <string.h>

/* A polynomial's digits under one key, each over the polynomial's primes and the key's P. */
typedef struct digits {
    hx_id of;
    const hx_state *key; /* NULL before the first lift */
    hx_id lifted[HX_MAX_DIGITS];
} digits;

static hx_id result_at(hx_id first, unsigned index)
{
    return first == HX_NONE ? HX_NONE : first + index;
}

/* Keeps the digits that are there if they are of x, and this key cuts the primes in the same way:
 * that is hoisting. */
static void lift_digits(hx_program *program, hx_id x, hx_id key_id, bool coarse, digits *out)
{
    const hx_state *key = hx_type_of(program, key_id);
    if (out->key && out->of == x && hx_basis_equal(out->key->primes, key->primes) &&
        memcmp(out->key->digit_of, key->digit_of, sizeof key->digit_of) == 0)
        return;
    *out = (digits){.of = x, .key = key, .lifted = {HX_NONE}};
    hx_basis primes = hx_poly_primes(program, x);
    unsigned numbers[HX_MAX_DIGITS];
    unsigned count = hx_key_digits_over(key, primes, numbers);
    if (coarse) {
        hx_id first = hx_poly_binary(program, &hx_op_rns_mod_up, x, key_id);
        for (unsigned d = 0; d < count; d++)
            out->lifted[d] = result_at(first, d);
        return;
    }
    hx_basis extended = hx_basis_union(primes, hx_key_special(key));
    hx_id coefficients = hx_poly_unary(program, &hx_op_ntt_inverse, x);
    for (unsigned d = 0; d < count; d++) {
        hx_basis digit = hx_basis_common(hx_key_digit(key, numbers[d]), primes);
        hx_id others = hx_poly_restrict(program, coefficients, digit);
        hx_attribute targets = hx_primes(hx_basis_minus(extended, digit));
        others = hx_apply(program, &hx_op_rns_lift, &others, 1, &targets);
        others = hx_poly_unary(program, &hx_op_ntt_forward, others);
        hx_id own = hx_poly_restrict(program, x, digit);
        out->lifted[d] = hx_poly_binary(program, &hx_op_rns_join, own, others);
    }
}

typedef struct sums {
    hx_id parts[2];
    bool started[2];
    bool coarse;
} sums;

static void add_term(hx_program *program, sums *sum, unsigned c, hx_id term)
{
    sum->parts[c] =
        sum->started[c] ? hx_poly_binary(program, &hx_op_rns_add, sum->parts[c], term) : term;
    sum->started[c] = true;
}

static void add_key_products(hx_program *program, sums *sum, const hx_id *lifted, hx_id key,
                             uint32_t element)
{
    /* A failed lift has no primes, and so would count as no digits at all. */
    if (lifted[0] == HX_NONE) {
        add_term(program, sum, 0, HX_NONE);
        return;
    }
    unsigned numbers[HX_MAX_DIGITS];
    unsigned count =
        hx_key_digits_over(hx_type_of(program, key), hx_poly_primes(program, lifted[0]), numbers);
    if (sum->coarse) {
        hx_id operands[1 + HX_MAX_DIGITS] = {key};
        for (unsigned d = 0; d < count; d++)
            operands[1 + d] = hx_poly_permute(program, lifted[d], element);
        hx_id first = hx_apply(program, &hx_op_rns_key_product, operands, 1 + count, NULL);
        for (unsigned c = 0; c < 2; c++)
            add_term(program, sum, c, result_at(first, c));
        return;
    }
    for (unsigned d = 0; d < count; d++) {
        hx_id digit = hx_poly_permute(program, lifted[d], element);
        for (unsigned c = 0; c < 2; c++) {
            hx_id part = hx_poly_extract(program, key, 2 * numbers[d] + c);
            add_term(program, sum, c, hx_poly_multiply(program, digit, part));
        }
    }
}

/* Adds a ciphertext whose last component is switched, all through the key's automorphism. The other
 * components join times P, so that one division does for all. */
static void add_switched(hx_program *program, sums *sum, const hx_id *components, unsigned count,
                         hx_id key, digits *last)
{
    const hx_state *type = hx_type_of(program, key);
    uint32_t element = hx_key_element(program->params, type);
    lift_digits(program, components[count - 1], key, sum->coarse, last);
    for (unsigned c = 0; c + 1 < count; c++) {
        hx_id addend = hx_poly_permute(program, components[c], element);
        add_term(program, sum, c,
                 hx_poly_scale(program, addend, 1, hx_key_special(type), HX_NO_PRIMES));
    }
    add_key_products(program, sum, last->lifted, key, element);
}

static hx_id divide_coarsely(hx_program *program, hx_id x, hx_basis primes)
{
    x = hx_poly_unary(program, &hx_op_rns_mod_down, x);
    if (hx_basis_equal(hx_poly_primes(program, x), primes))
        return x;
    return hx_apply(program, &hx_op_rns_rescale, &x, 1, (hx_attribute[]){hx_primes(primes)});
}

/* Divides by P, and rescales with the same lift where the state is a depth further down. */
static hx_id finish(hx_program *program, sums *sum, const hx_state *state)
{
    if (sum->parts[0] == HX_NONE)
        return HX_NONE;
    hx_basis primes = hx_poly_primes(program, sum->parts[0]);
    hx_basis special = hx_basis_common(primes, program->params->special);
    hx_basis before = hx_basis_minus(primes, special);
    for (unsigned c = 0; c < 2; c++) {
        hx_id x = sum->started[c] ? sum->parts[c] : HX_NONE;
        sum->parts[c] =
            sum->coarse ? divide_coarsely(program, x, state->primes)
                        : hx_poly_divide(program, x, special, hx_basis_minus(before, state->primes),
                                         hx_basis_minus(state->primes, before));
    }
    return hx_poly_pack(program, state, sum->parts);
}

static void read_components(hx_program *program, hx_id value, hx_id *components)
{
    for (unsigned c = 0; c < hx_type_of(program, value)->components; c++)
        components[c] = hx_poly_evaluations(program, value, c);
}

static hx_id relinearize(hx_program *program, const hx_id *components, hx_id key,
                         const hx_state *state, bool coarse)
{
    sums sum = {.coarse = coarse};
    add_switched(program, &sum, components, HX_MAX_COMPONENTS, key, &(digits){0});
    return finish(program, &sum, state);
}

void hx_recipe_relinearize(hx_program *program, const hx_invocation *call, const hx_id *operands,
                           const hx_state *states, hx_id *results)
{
    hx_id components[HX_MAX_COMPONENTS] = {HX_NONE, HX_NONE, HX_NONE};
    read_components(program, operands[0], components);
    results[0] = relinearize(program, components, operands[1], states, call->coarse);
}

void hx_recipe_multiply_relinearize(hx_program *program, const hx_invocation *call,
                                    const hx_id *operands, const hx_state *states, hx_id *results)
{
    hx_id product[HX_MAX_COMPONENTS];
    hx_tensor_product(program, operands[0], operands[1], product);
    results[0] = relinearize(program, product, operands[2], states, call->coarse);
}

void hx_recipe_switch_keys(hx_program *program, const hx_invocation *call, const hx_id *operands,
                           const hx_state *states, hx_id *results)
{
    hx_id components[2] = {HX_NONE, HX_NONE};
    read_components(program, operands[0], components);
    digits last = {0};
    for (size_t i = 1; i < call->operand_count; i++) {
        sums sum = {.coarse = call->coarse};
        add_switched(program, &sum, components, 2, operands[i], &last);
        results[i - 1] = finish(program, &sum, &states[i - 1]);
    }
}

void hx_recipe_sum_rotations(hx_program *program, const hx_invocation *call, const hx_id *operands,
                             const hx_state *states, hx_id *results)
{
    hx_id components[2] = {HX_NONE, HX_NONE};
    digits last = {0};
    sums sum = {.coarse = call->coarse};
    read_components(program, operands[0], components);
    for (size_t i = 1; i < call->operand_count; i++)
        if (call->operands[i]->kind == HX_CIPHERTEXT)
            read_components(program, operands[i], components);
        else
            add_switched(program, &sum, components, 2, operands[i], &last);
    results[0] = finish(program, &sum, states);
}

/* ---- Double hoisting (Bossuat et al., Eurocrypt 2021). All sums are P times their messages. ----
 */

/* The operand that first had this one's step as a factor. */
static size_t first_of_step(const hx_invocation *call, size_t operand)
{
    size_t first = 1;
    while (call->operands[first]->kind != HX_ROTATION_KEY || !hx_starts_product(call, first) ||
           call->operands[first]->step != call->operands[operand]->step)
        first++;
    return first;
}

/* Makes every factor, at the index of its operand. */
static void raise_factors(hx_program *program, const hx_invocation *call, const hx_id *operands,
                          sums *factors)
{
    hx_id x[2] = {HX_NONE, HX_NONE};
    digits last = {0};
    read_components(program, operands[0], x);
    for (size_t i = 1; i < call->operand_count; i++) {
        factors[i].coarse = call->coarse;
        if (!hx_starts_product(call, i))
            continue;
        if (call->operands[i]->kind == HX_CIPHERTEXT) {
            for (unsigned c = 0; c < 2; c++) {
                hx_id own = hx_poly_extract(program, operands[i], c);
                add_term(program, &factors[i], c,
                         hx_poly_scale(program, own, 1, program->params->special, HX_NO_PRIMES));
            }
        } else if (first_of_step(call, i) == i) {
            add_switched(program, &factors[i], x, 2, operands[i], &last);
        } else {
            factors[i] = factors[first_of_step(call, i)];
        }
    }
}

/* Only the component that is switched has to be divided. */
static void add_giant_step(hx_program *program, sums *total, const sums *inner, hx_id key)
{
    uint32_t element = hx_key_element(program->params, hx_type_of(program, key));
    hx_id second = total->coarse
                       ? hx_poly_unary(program, &hx_op_rns_mod_down, inner->parts[1])
                       : hx_poly_divide(program, inner->parts[1], program->params->special,
                                        HX_NO_PRIMES, HX_NO_PRIMES);
    digits own = {.lifted = {HX_NONE}};
    if (second != HX_NONE)
        lift_digits(program, second, key, total->coarse, &own);
    add_term(program, total, 0, hx_poly_permute(program, inner->parts[0], element));
    add_key_products(program, total, own.lifted, key, element);
}

void hx_recipe_sum_rotated_products(hx_program *program, const hx_invocation *call,
                                    const hx_id *operands, const hx_state *states, hx_id *results)
{
    results[0] = HX_NONE;
    HX_LOCAL sums *factors = hx_allocate(call->operand_count, sizeof *factors);
    if (!factors)
        return;
    raise_factors(program, call, operands, factors);
    sums total = {.coarse = call->coarse}, inner = {0};
    for (size_t i = 1; i < call->operand_count; i++) {
        if (!hx_starts_product(call, i)) {
            add_giant_step(program, &total, &inner, operands[i]);
            inner = (sums){0};
            continue;
        }
        const sums *factor = &factors[i++];
        hx_id plaintext = hx_poly_extract(program, operands[i], 0);
        for (unsigned c = 0; c < 2; c++)
            add_term(program, &inner, c,
                     hx_poly_multiply(program, factor->started[c] ? factor->parts[c] : HX_NONE,
                                      plaintext));
    }
    for (unsigned c = 0; c < 2 && inner.started[c]; c++)
        add_term(program, &total, c, inner.parts[c]);
    results[0] = finish(program, &total, states);
}

/* ---- The modulus raise, behind a sparse secret (Bossuat et al., ACNS 2022) ---- */

/* rem_D(x) over these primes, which include x's own D. A rounding is -rem_D(x) / D. */
static hx_id widen(hx_program *program, hx_id x, hx_basis primes)
{
    hx_basis own = hx_poly_primes(program, x), others = hx_basis_minus(primes, own);
    hx_id wide = hx_poly_unary(program, &hx_op_ntt_inverse, x);
    wide = hx_apply(program, &hx_op_rns_rounding, &wide, 1,
                    (hx_attribute[]){hx_primes(HX_NO_PRIMES), hx_primes(own),
                                     hx_primes(HX_NO_PRIMES), hx_primes(others)});
    wide = hx_poly_unary(program, &hx_op_ntt_forward, wide);
    wide = hx_poly_scale(program, wide, -1, own, HX_NO_PRIMES);
    wide = hx_poly_restrict(program, wide, others);
    return hx_poly_binary(program, &hx_op_rns_join, x, wide);
}

/* The remainder of a component is below the key's P, so it is one digit under any modulus. */
static void switch_remainder(hx_program *program, hx_id *x, hx_id key, unsigned pair,
                             hx_basis primes)
{
    hx_basis special = hx_basis_common(hx_poly_primes(program, key), program->params->special);
    hx_id digit = widen(program, x[1], hx_basis_union(primes, special));
    hx_id first =
        hx_basis_equal(hx_poly_primes(program, x[0]), primes) ? x[0] : widen(program, x[0], primes);
    for (unsigned c = 0; c < 2; c++) {
        hx_id part = hx_poly_extract(program, key, 2 * pair + c);
        hx_id product = hx_poly_multiply(program, digit, part);
        x[c] = hx_poly_divide(program, product, special, HX_NO_PRIMES, HX_NO_PRIMES);
    }
    x[0] = hx_poly_binary(program, &hx_op_rns_add, x[0], first);
}

void hx_recipe_raise_modulus(hx_program *program, const hx_invocation *call, const hx_id *operands,
                             const hx_state *states, hx_id *results)
{
    hx_id x[2] = {HX_NONE, HX_NONE};
    read_components(program, operands[0], x);
    switch_remainder(program, x, operands[1], 0, call->operands[0]->primes);
    switch_remainder(program, x, operands[1], 1, states->primes);
    results[0] = hx_poly_pack(program, states, x);
}

void hx_recipe_mod_up(hx_program *program, const hx_invocation *call, const hx_id *operands,
                      const hx_state *states, hx_id *results)
{
    (void)states;
    digits all = {0};
    lift_digits(program, hx_poly_to_evaluations(program, operands[0]), operands[1], false, &all);
    memcpy(results, all.lifted, hx_result_count(call) * sizeof *results);
}

void hx_recipe_key_product(hx_program *program, const hx_invocation *call, const hx_id *operands,
                           const hx_state *states, hx_id *results)
{
    (void)call, (void)states;
    sums sum = {0};
    add_key_products(program, &sum, operands + 1, operands[0], 1);
    memcpy(results, sum.parts, sizeof sum.parts);
}
