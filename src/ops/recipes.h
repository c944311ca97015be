/* Each `ckks` operation in terms of polynomials. A recipe is both the operation's lowering and,
 * sent to the kernel planner, its Eager implementation. docs/numerics.md has the equations. */
#ifndef HX_OPS_RECIPES_H
#define HX_OPS_RECIPES_H

#include "ops/catalogue.h"

hx_recipe hx_recipe_secret_key, hx_recipe_public_key, hx_recipe_switching_key, hx_recipe_encrypt,
    hx_recipe_decrypt;

/* One recipe serves all the operations that differ only in their operands' and result's states. */
hx_recipe hx_recipe_add, hx_recipe_subtract, hx_recipe_multiply, hx_recipe_rescale,
    hx_recipe_to_depth, hx_recipe_change_domain;

hx_recipe hx_recipe_relinearize, hx_recipe_multiply_relinearize, hx_recipe_rotate;

/* The components of the product of a ciphertext with a ciphertext or a plaintext. */
void hx_tensor_product(hx_program *program, const hx_id operands[2], hx_id product[3]);

/* How ckks.to_depth gets from one state to another: keep the rows of `over` and the target's,
 * multiply by `integer`, and rescale by over/times. */
typedef struct hx_descent {
    double integer;
    double exact; /* what `integer` is nearest to */
    hx_basis over, times;
} hx_descent;

hx_descent hx_plan_descent(const hx_params *params, const hx_state *from, const hx_state *to);

#endif
