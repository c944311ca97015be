/* The public calls that work slot by slot, without a key. */
#include "engine/engine.h"

static hx_value *with_scalar(hx_engine *engine, const hx_op_def *def, const hx_value *ciphertext,
                             double real, double imaginary)
{
    hx_attribute scalar[] = {
        [HX_SCALAR_REAL] = hx_real(real), [HX_SCALAR_IMAGINARY] = hx_real(imaginary)};
    return hx_call_unary(engine, def, ciphertext, scalar);
}

hx_value *hx_add(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_ckks_add, a, b);
}

hx_value *hx_subtract(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_ckks_subtract, a, b);
}

hx_value *hx_negate(hx_engine *engine, const hx_value *ciphertext)
{
    return hx_call_unary(engine, &hx_op_ckks_negate, ciphertext, NULL);
}

hx_value *hx_add_plain(hx_engine *engine, const hx_value *ciphertext, const hx_value *plaintext)
{
    return hx_call_binary(engine, &hx_op_ckks_add_plain, ciphertext, plaintext);
}

hx_value *hx_subtract_plain(hx_engine *engine, const hx_value *ciphertext,
                            const hx_value *plaintext)
{
    return hx_call_binary(engine, &hx_op_ckks_subtract_plain, ciphertext, plaintext);
}

hx_value *hx_add_scalar(hx_engine *engine, const hx_value *ciphertext, double real)
{
    return hx_add_complex(engine, ciphertext, real, 0);
}

hx_value *hx_add_complex(hx_engine *engine, const hx_value *ciphertext, double real,
                         double imaginary)
{
    return with_scalar(engine, &hx_op_ckks_add_scalar, ciphertext, real, imaginary);
}

hx_value *hx_multiply_scalar(hx_engine *engine, const hx_value *ciphertext, double real)
{
    return hx_multiply_complex(engine, ciphertext, real, 0);
}

hx_value *hx_multiply_complex(hx_engine *engine, const hx_value *ciphertext, double real,
                              double imaginary)
{
    return with_scalar(engine, &hx_op_ckks_multiply_scalar, ciphertext, real, imaginary);
}

hx_value *hx_sum(hx_engine *engine, const hx_value *const *ciphertexts, size_t count)
{
    if (!hx_check_operands(engine, &hx_op_ckks_sum, ciphertexts, count))
        return NULL;
    return hx_dispatch_one(engine, &hx_op_ckks_sum, ciphertexts, count, NULL);
}

hx_value *hx_multiply(hx_engine *engine, const hx_value *a, const hx_value *b)
{
    return hx_call_binary(engine, &hx_op_ckks_multiply, a, b);
}

hx_value *hx_square(hx_engine *engine, const hx_value *ciphertext)
{
    return hx_call_unary(engine, &hx_op_ckks_square, ciphertext, NULL);
}

hx_value *hx_multiply_plain(hx_engine *engine, const hx_value *ciphertext,
                            const hx_value *plaintext)
{
    return hx_call_binary(engine, &hx_op_ckks_multiply_plain, ciphertext, plaintext);
}

hx_value *hx_sum_plain_products(hx_engine *engine, const hx_value *const *ciphertexts,
                                const hx_value *const *plaintexts, size_t count)
{
    const hx_op_def *def = &hx_op_ckks_sum_plain_products;
    if (!hx_check_operands(engine, def, ciphertexts, count) ||
        !hx_check_operands(engine, def, plaintexts, count))
        return NULL;
    HX_LOCAL const hx_value **pairs = hx_allocate(count, 2 * sizeof(hx_value *));
    for (size_t i = 0; pairs && i < count; i++) {
        pairs[2 * i] = ciphertexts[i];
        pairs[2 * i + 1] = plaintexts[i];
    }
    return pairs ? hx_dispatch_one(engine, def, pairs, 2 * count, NULL) : NULL;
}

hx_value *hx_multiply_integer(hx_engine *engine, const hx_value *ciphertext, int64_t integer)
{
    hx_attribute attribute = hx_integer(integer);
    return hx_call_unary(engine, &hx_op_ckks_multiply_integer, ciphertext, &attribute);
}

hx_value *hx_multiply_monomial(hx_engine *engine, const hx_value *ciphertext, int64_t power)
{
    hx_attribute attribute = hx_integer(power);
    return hx_call_unary(engine, &hx_op_ckks_multiply_monomial, ciphertext, &attribute);
}
