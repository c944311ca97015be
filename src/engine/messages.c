/* The public calls between messages, plaintexts and ciphertexts. */
#include "engine/engine.h"

hx_value *hx_encode_value(hx_engine *engine, const hx_value *message,
                          const hx_encode_options *options)
{
    hx_encode_options read;
    if (!hx_check("encode", engine, &hx_engine_class) ||
        !hx_check("encode", message, &hx_value_class) ||
        hx_read_options("encode", options, &read, sizeof read) != HX_OK)
        return NULL;
    if (read.domain != 0 && read.domain != HX_NTT_DOMAIN && read.domain != HX_COEFFICIENT_DOMAIN)
        return hx_fail_null(HX_ERROR_ARGUMENT, "encode: %d is not an hx_domain", (int)read.domain);
    hx_attribute target[] = {[HX_TARGET_DEPTH] = hx_integer(read.depth),
                             [HX_TARGET_SCALE] = hx_real(read.scale),
                             [HX_ENCODE_SLOTS] = hx_integer((int64_t)read.slots)};
    HX_AUTO hx_value *plaintext = hx_dispatch_one(engine, &hx_op_ckks_encode, &message, 1, target);
    HX_AUTO hx_value *whole = read.domain == HX_COEFFICIENT_DOMAIN
                                  ? hx_take(&plaintext)
                                  : hx_to_ntt_domain(engine, plaintext);
    if (!whole || !read.compressed)
        return hx_take(&whole);
    return hx_compress(engine, whole, read.slots > 0 ? engine->params->n / 2 / read.slots : 1);
}

hx_value *hx_encode(hx_engine *engine, const hx_tensor *message, const hx_encode_options *options)
{
    if (!hx_check("encode", engine, &hx_engine_class) ||
        !hx_check("encode", message, &hx_tensor_class))
        return NULL;
    HX_AUTO hx_value *value = hx_wrap_numbers("encode", engine->params, message);
    return hx_encode_value(engine, value, options);
}

/* Anything that cannot be decoded goes on as it is, for the operation to refuse. */
static const hx_value *standard_coefficients(hx_engine *engine, const hx_value *value)
{
    HX_AUTO const hx_value *whole =
        value->state.kind == HX_COMPRESSED_PLAINTEXT ? hx_expand(engine, value) : hx_retain(value);
    if (!whole || whole->state.kind != HX_PLAINTEXT ||
        (whole->state.domain == HX_COEFFICIENT_DOMAIN && whole->state.form == HX_STANDARD_FORM))
        return hx_take(&whole);
    return hx_convert(engine, whole, HX_COEFFICIENT_DOMAIN, HX_STANDARD_FORM);
}

hx_value *hx_decode_value(hx_engine *engine, const hx_value *plaintext, hx_dtype dtype)
{
    if (!hx_check("decode", engine, &hx_engine_class) ||
        !hx_check("decode", plaintext, &hx_value_class))
        return NULL;
    HX_AUTO const hx_value *coefficients = standard_coefficients(engine, plaintext);
    if (!coefficients)
        return NULL;
    hx_attribute attribute = hx_integer(dtype);
    return hx_dispatch_one(engine, &hx_op_ckks_decode, &coefficients, 1, &attribute);
}

static hx_tensor *decode(hx_engine *engine, const hx_value *plaintext, hx_dtype dtype)
{
    if (!hx_check_concrete("decode", plaintext))
        return NULL;
    HX_AUTO hx_value *slots = hx_decode_value(engine, plaintext, dtype);
    return slots ? hx_retain(slots->tensor) : NULL;
}

hx_tensor *hx_decode(hx_engine *engine, const hx_value *plaintext)
{
    return decode(engine, plaintext, HX_FLOAT64);
}

hx_tensor *hx_decode_complex(hx_engine *engine, const hx_value *plaintext)
{
    return decode(engine, plaintext, HX_COMPLEX128);
}

static hx_value *with_key(hx_engine *engine, const hx_op_def *def, const hx_value *value,
                          const hx_key *key)
{
    const char *call = hx_op_short_name(def);
    if (!hx_check(call, engine, &hx_engine_class) || !hx_check(call, value, &hx_value_class) ||
        !hx_check(call, key, &hx_key_class))
        return NULL;
    return hx_dispatch_one(engine, def, (const hx_value *[]){value, &key->value}, 2, NULL);
}

hx_value *hx_encrypt(hx_engine *engine, const hx_value *plaintext, const hx_key *key)
{
    return with_key(engine, &hx_op_ckks_encrypt, plaintext, key);
}

hx_value *hx_decrypt(hx_engine *engine, const hx_value *ciphertext, const hx_key *secret)
{
    return with_key(engine, &hx_op_ckks_decrypt, ciphertext, secret);
}
