/* Each composite operation in terms of polynomials. A recipe is both the operation's lowering and,
 * sent to the kernel planner, its Eager implementation. docs/numerics.md has the equations. */
#ifndef HX_OPS_RECIPES_H
#define HX_OPS_RECIPES_H

#include "ops/catalogue.h"

/* One recipe serves all the operations that differ only in their operands' and results' states. */

hx_recipe hx_recipe_secret_key, hx_recipe_public_key, hx_recipe_key_with_digits,
    hx_recipe_raising_key, hx_recipe_encrypt, hx_recipe_decrypt;

hx_recipe hx_recipe_sum, hx_recipe_subtract, hx_recipe_negate, hx_recipe_add_scalar,
    hx_recipe_multiply, hx_recipe_sum_plain_products, hx_recipe_multiply_scalar,
    hx_recipe_multiply_integer, hx_recipe_multiply_monomial;

hx_recipe hx_recipe_relinearize, hx_recipe_multiply_relinearize, hx_recipe_switch_keys,
    hx_recipe_sum_rotations, hx_recipe_sum_rotated_products, hx_recipe_raise_modulus,
    hx_recipe_mod_up, hx_recipe_key_product;

hx_recipe hx_recipe_rescale, hx_recipe_to_depth, hx_recipe_repack, hx_recipe_divide;

/* Of ckks.sum_rotated_products: whether an operand is the factor of a plaintext. */
static inline bool hx_starts_product(const hx_invocation *call, size_t operand)
{
    return operand + 1 < call->operand_count &&
           call->operands[operand + 1]->kind == HX_COMPRESSED_PLAINTEXT;
}

#define HX_MAX_COMPONENTS 3

/* The components of the product of two two-component ciphertexts, which may be one. */
void hx_tensor_product(hx_program *program, hx_id a, hx_id b, hx_id product[HX_MAX_COMPONENTS]);

/* How ckks.to_depth gets from one state to another: keep the rows of `over` and the target's,
 * multiply by `integer`, and rescale by over/times. */
typedef struct hx_descent {
    double integer;
    double exact; /* what `integer` is nearest to */
    hx_basis over, times;
} hx_descent;

hx_descent hx_plan_descent(const hx_params *params, const hx_state *from, const hx_state *to);

/* Whether rounding its multiplier loses little enough for ckks.to_depth. */
bool hx_descent_is_precise(const hx_descent *descent);

#endif
