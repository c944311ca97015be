/* Sums, products, rescaling and domains. */
#include "ops/polynomial.h"
#include "ops/recipes.h"

#include <math.h>

#define MAX_COMPONENTS 3

/* An integer this large is as near to its ratio as two equal scales are to each other. */
#define AMPLE_INTEGER 0x1p50

/* A component that one operand lacks is zero. */
static hx_id combine(hx_program *program, const hx_op_def *def, const hx_invocation *call,
                     const hx_id *operands, const hx_state *state)
{
    hx_id parts[MAX_COMPONENTS];
    for (unsigned c = 0; c < state->components; c++) {
        bool in_a = c < call->operands[0]->components;
        bool in_b = c < call->operands[1]->components;
        parts[c] = hx_poly_extract(program, operands[in_a ? 0 : 1], c);
        if (in_a && in_b) {
            hx_id b = hx_poly_extract(program, operands[1], c);
            parts[c] = hx_poly_binary(program, def, parts[c], b);
        } else if (in_b && def == &hx_op_rns_subtract) {
            parts[c] = hx_poly_unary(program, &hx_op_rns_negate, parts[c]);
        }
    }
    return hx_poly_pack(program, state, parts);
}

void hx_recipe_add(hx_program *program, const hx_invocation *call, const hx_id *operands,
                   const hx_state *states, hx_id *results)
{
    results[0] = combine(program, &hx_op_rns_add, call, operands, states);
}

void hx_recipe_subtract(hx_program *program, const hx_invocation *call, const hx_id *operands,
                        const hx_state *states, hx_id *results)
{
    results[0] = combine(program, &hx_op_rns_subtract, call, operands, states);
}

void hx_tensor_product(hx_program *program, const hx_id operands[2], hx_id product[3])
{
    hx_id factors[2][MAX_COMPONENTS];
    unsigned counts[2];
    for (unsigned side = 0; side < 2; side++) {
        counts[side] = hx_type_of(program, operands[side])->components;
        for (unsigned c = 0; c < counts[side]; c++)
            factors[side][c] = hx_poly_extract(program, operands[side], c);
    }
    for (unsigned i = 0; i < counts[0]; i++)
        for (unsigned j = 0; j < counts[1]; j++) {
            hx_id a = factors[0][i];
            hx_id b = factors[1][j];
            bool first = i == 0 || j + 1 == counts[1];
            product[i + j] = first ? hx_poly_multiply(program, a, b)
                                   : hx_poly_multiply_add(program, product[i + j], a, b);
        }
}

void hx_recipe_multiply(hx_program *program, const hx_invocation *call, const hx_id *operands,
                        const hx_state *states, hx_id *results)
{
    (void)call;
    hx_id product[MAX_COMPONENTS];
    hx_tensor_product(program, operands, product);
    results[0] = hx_poly_pack(program, states, product);
}

static hx_id descend(hx_program *program, hx_id value, const hx_descent *descent,
                     const hx_state *state)
{
    hx_basis used = hx_basis_union(hx_basis_minus(state->primes, descent->times), descent->over);
    hx_id parts[MAX_COMPONENTS];
    for (unsigned c = 0; c < state->components; c++) {
        hx_id x = hx_poly_evaluations(program, value, c);
        x = hx_poly_restrict(program, x, used);
        if (descent->integer != 1)
            x = hx_poly_scale(program, x, descent->integer, HX_NO_PRIMES, HX_NO_PRIMES);
        parts[c] = hx_poly_divide(program, x, HX_NO_PRIMES, descent->over, descent->times);
    }
    return hx_poly_pack(program, state, parts);
}

void hx_recipe_rescale(hx_program *program, const hx_invocation *call, const hx_id *operands,
                       const hx_state *states, hx_id *results)
{
    hx_basis before = call->operands[0]->primes;
    hx_descent descent = {.integer = 1,
                          .over = hx_basis_minus(before, states->primes),
                          .times = hx_basis_minus(states->primes, before)};
    results[0] = descend(program, operands[0], &descent, states);
}

hx_descent hx_plan_descent(const hx_params *params, const hx_state *from, const hx_state *to)
{
    hx_descent descent = {.times = hx_basis_minus(to->primes, from->primes)};
    hx_basis spare = hx_basis_minus(from->primes, to->primes);
    for (unsigned id = HX_MAX_PRIMES; id-- > 0 && descent.exact < AMPLE_INTEGER;) {
        if (!hx_basis_has(spare, id))
            continue;
        descent.over = hx_basis_with(descent.over, id);
        descent.exact =
            hx_scale_by_primes(params, to->scale / from->scale, descent.over, descent.times);
    }
    descent.integer = round(descent.exact);
    return descent;
}

void hx_recipe_to_depth(hx_program *program, const hx_invocation *call, const hx_id *operands,
                        const hx_state *states, hx_id *results)
{
    hx_descent descent = hx_plan_descent(call->params, call->operands[0], states);
    results[0] = descend(program, operands[0], &descent, states);
}

void hx_recipe_change_domain(hx_program *program, const hx_invocation *call, const hx_id *operands,
                             const hx_state *states, hx_id *results)
{
    (void)call;
    hx_id parts[MAX_COMPONENTS];
    for (unsigned c = 0; c < states->components; c++)
        parts[c] = hx_poly_extract(program, operands[0], c);
    results[0] = hx_poly_pack(program, states, parts);
}
