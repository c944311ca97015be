/* Rescaling, and changes of representation. */
#include "ops/polynomial.h"
#include "ops/recipes.h"

#include <math.h>

/* An integer this large is as near to its ratio as two equal scales are to each other. */
#define AMPLE_INTEGER 0x1p50

/* ckks.to_depth rounds its multiplier, which costs a relative error of half its inverse. */
#define MIN_ROUNDED_INTEGER 0x1p30

static hx_id descend(hx_program *program, hx_id value, const hx_descent *descent,
                     const hx_state *state)
{
    hx_basis used = hx_basis_union(hx_basis_minus(state->primes, descent->times), descent->over);
    hx_id parts[HX_MAX_COMPONENTS];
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

bool hx_descent_is_precise(const hx_descent *descent)
{
    return isfinite(descent->exact) && (descent->integer >= MIN_ROUNDED_INTEGER ||
                                        hx_scales_equal(descent->integer, descent->exact));
}

void hx_recipe_to_depth(hx_program *program, const hx_invocation *call, const hx_id *operands,
                        const hx_state *states, hx_id *results)
{
    hx_descent descent = hx_plan_descent(call->params, call->operands[0], states);
    results[0] = descend(program, operands[0], &descent, states);
}

void hx_recipe_repack(hx_program *program, const hx_invocation *call, const hx_id *operands,
                      const hx_state *states, hx_id *results)
{
    (void)call;
    hx_id parts[HX_MAX_COMPONENTS];
    for (unsigned c = 0; c < states->components; c++) {
        parts[c] = hx_poly_extract(program, operands[0], c);
        parts[c] = hx_poly_restrict(program, parts[c], states->primes);
    }
    results[0] = hx_poly_pack(program, states, parts);
}

void hx_recipe_divide(hx_program *program, const hx_invocation *call, const hx_id *operands,
                      const hx_state *states, hx_id *results)
{
    hx_basis before = call->operands[0]->primes;
    hx_id x = hx_poly_to_evaluations(program, operands[0]);
    x = hx_poly_divide(program, x, HX_NO_PRIMES, hx_basis_minus(before, states->primes),
                       hx_basis_minus(states->primes, before));
    results[0] = hx_poly_convert(program, x, states->domain, states->form);
}
