/* Double hoisting, as one operation. */
#ifndef HX_ENGINE_ROTATED_PRODUCTS_H
#define HX_ENGINE_ROTATED_PRODUCTS_H

#include "engine/engine.h"

/* The rotation by `giant` of: the plaintext, times the ciphertext's rotation by `baby`. */
typedef struct hx_rotated_product {
    const hx_value *plaintext; /* compressed, and with the rows of P */
    int baby, giant;
} hx_rotated_product;

/* The sum of one or more terms. Neighbours of one giant step share its key switch. The caller has
 * checked the handles. */
HX_CHECKED hx_value *hx_sum_rotated_products(hx_engine *engine, const hx_value *ciphertext,
                                             const hx_rotated_product *terms, size_t count,
                                             bool rescale, const hx_keys *keys);

#endif
