/* Sums and products. A component that an operand lacks counts as zero. */
#include "ops/polynomial.h"
#include "ops/recipes.h"

#include <math.h>

/* The first `count` components of a sum so far. */
typedef struct running_sum {
    hx_id parts[HX_MAX_COMPONENTS];
    unsigned count;
} running_sum;

/* Components come in ascending order. */
static void add_term(hx_program *program, running_sum *sum, unsigned component, hx_id term)
{
    if (component < sum->count)
        sum->parts[component] =
            hx_poly_binary(program, &hx_op_rns_add, sum->parts[component], term);
    else
        sum->parts[sum->count++] = term;
}

/* A compressed plaintext may have the rows of P too. */
static hx_id addend(hx_program *program, hx_id value, unsigned component, const hx_state *result)
{
    hx_id whole = hx_poly_extract(program, value, component);
    return hx_poly_restrict(program, whole, result->primes);
}

void hx_recipe_sum(hx_program *program, const hx_invocation *call, const hx_id *operands,
                   const hx_state *states, hx_id *results)
{
    running_sum sum = {0};
    for (size_t i = 0; i < call->operand_count; i++)
        for (unsigned c = 0; c < call->operands[i]->components; c++)
            add_term(program, &sum, c, addend(program, operands[i], c, states));
    results[0] = hx_poly_pack(program, states, sum.parts);
}

void hx_recipe_subtract(hx_program *program, const hx_invocation *call, const hx_id *operands,
                        const hx_state *states, hx_id *results)
{
    hx_id parts[HX_MAX_COMPONENTS];
    for (unsigned c = 0; c < states->components; c++) {
        bool in_a = c < call->operands[0]->components;
        parts[c] = hx_poly_extract(program, operands[in_a ? 0 : 1], c);
        if (!in_a) {
            parts[c] = hx_poly_unary(program, &hx_op_rns_negate, parts[c]);
        } else if (c < call->operands[1]->components) {
            hx_id b = addend(program, operands[1], c, states);
            parts[c] = hx_poly_binary(program, &hx_op_rns_subtract, parts[c], b);
        }
    }
    results[0] = hx_poly_pack(program, states, parts);
}

void hx_tensor_product(hx_program *program, hx_id a, hx_id b, hx_id product[HX_MAX_COMPONENTS])
{
    hx_id a0 = hx_poly_extract(program, a, 0);
    hx_id a1 = hx_poly_extract(program, a, 1);
    hx_id b0 = a == b ? a0 : hx_poly_extract(program, b, 0);
    hx_id b1 = a == b ? a1 : hx_poly_extract(program, b, 1);
    product[0] = hx_poly_multiply(program, a0, b0);
    product[1] = hx_poly_multiply(program, a0, b1);
    product[1] = hx_poly_multiply_add(program, product[1], a1, b0);
    product[2] = hx_poly_multiply(program, a1, b1);
}

void hx_recipe_multiply(hx_program *program, const hx_invocation *call, const hx_id *operands,
                        const hx_state *states, hx_id *results)
{
    hx_id product[HX_MAX_COMPONENTS];
    hx_tensor_product(program, operands[0], operands[call->operand_count - 1], product);
    results[0] = hx_poly_pack(program, states, product);
}

void hx_recipe_sum_plain_products(hx_program *program, const hx_invocation *call,
                                  const hx_id *operands, const hx_state *states, hx_id *results)
{
    running_sum sum = {0};
    for (size_t i = 0; i < call->operand_count; i += 2) {
        hx_id plaintext = hx_poly_extract(program, operands[i + 1], 0);
        for (unsigned c = 0; c < call->operands[i]->components; c++) {
            hx_id component = hx_poly_extract(program, operands[i], c);
            add_term(program, &sum, c, hx_poly_multiply(program, component, plaintext));
        }
    }
    results[0] = hx_poly_pack(program, states, sum.parts);
}

typedef hx_id component_map(hx_program *program, const hx_invocation *call, hx_id x);

static hx_id map_components(hx_program *program, const hx_invocation *call, hx_id value,
                            const hx_state *state, unsigned count, component_map *map)
{
    hx_id parts[HX_MAX_COMPONENTS];
    for (unsigned c = 0; c < state->components; c++) {
        parts[c] = hx_poly_extract(program, value, c);
        if (c < count)
            parts[c] = map(program, call, parts[c]);
    }
    return hx_poly_pack(program, state, parts);
}

static hx_id times(hx_program *program, hx_id x, double integer)
{
    return hx_poly_scale(program, x, integer, HX_NO_PRIMES, HX_NO_PRIMES);
}

static hx_id negated(hx_program *program, const hx_invocation *call, hx_id x)
{
    (void)call;
    return hx_poly_unary(program, &hx_op_rns_negate, x);
}

/* X^(N/2) is the imaginary unit in every slot. */
static int64_t power_of_i(const hx_invocation *call)
{
    return (int64_t)call->params->n / 2;
}

static hx_id plus_scalar(hx_program *program, const hx_invocation *call, hx_id x)
{
    x = hx_poly_to_evaluations(program, x);
    for (int64_t part = HX_SCALAR_REAL; part <= HX_SCALAR_IMAGINARY; part++) {
        double coefficient = round(call->attributes[part].real * call->operands[0]->scale);
        hx_attribute monomial[] = {[HX_MONOMIAL_POWER] = hx_integer(part * power_of_i(call)),
                                   [HX_MONOMIAL_COEFFICIENT] = hx_real(coefficient)};
        if (coefficient != 0)
            x = hx_apply(program, &hx_op_rns_add_monomial, &x, 1, monomial);
    }
    return x;
}

static hx_id times_scalar(hx_program *program, const hx_invocation *call, hx_id x)
{
    double scale = call->params->levels[call->operands[0]->depth].scale;
    double real = round(call->attributes[HX_SCALAR_REAL].real * scale);
    double imaginary = round(call->attributes[HX_SCALAR_IMAGINARY].real * scale);
    if (imaginary == 0)
        return times(program, x, real);
    x = hx_poly_to_evaluations(program, x);
    hx_id turned = hx_poly_multiply_monomial(program, x, power_of_i(call));
    turned = times(program, turned, imaginary);
    x = times(program, x, real);
    return hx_poly_binary(program, &hx_op_rns_add, x, turned);
}

/* A double holds only 53 bits, so a longer integer goes in two pieces. */
static hx_id times_integer(hx_program *program, const hx_invocation *call, hx_id x)
{
    const int64_t exact = (int64_t)1 << 53;
    int64_t low = call->attributes[0].integer % exact;
    int64_t high = call->attributes[0].integer - low;
    hx_id product = times(program, x, (double)low);
    if (high == 0)
        return product;
    x = times(program, x, (double)high);
    return hx_poly_binary(program, &hx_op_rns_add, product, x);
}

static hx_id times_monomial(hx_program *program, const hx_invocation *call, hx_id x)
{
    x = hx_poly_to_evaluations(program, x);
    return hx_poly_multiply_monomial(program, x, call->attributes[0].integer);
}

void hx_recipe_negate(hx_program *program, const hx_invocation *call, const hx_id *operands,
                      const hx_state *states, hx_id *results)
{
    results[0] = map_components(program, call, operands[0], states, HX_MAX_COMPONENTS, negated);
}

void hx_recipe_add_scalar(hx_program *program, const hx_invocation *call, const hx_id *operands,
                          const hx_state *states, hx_id *results)
{
    results[0] = map_components(program, call, operands[0], states, 1, plus_scalar);
}

void hx_recipe_multiply_scalar(hx_program *program, const hx_invocation *call,
                               const hx_id *operands, const hx_state *states, hx_id *results)
{
    results[0] =
        map_components(program, call, operands[0], states, HX_MAX_COMPONENTS, times_scalar);
}

void hx_recipe_multiply_integer(hx_program *program, const hx_invocation *call,
                                const hx_id *operands, const hx_state *states, hx_id *results)
{
    results[0] =
        map_components(program, call, operands[0], states, HX_MAX_COMPONENTS, times_integer);
}

void hx_recipe_multiply_monomial(hx_program *program, const hx_invocation *call,
                                 const hx_id *operands, const hx_state *states, hx_id *results)
{
    results[0] =
        map_components(program, call, operands[0], states, HX_MAX_COMPONENTS, times_monomial);
}
