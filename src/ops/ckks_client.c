/* The `ckks` operations of whoever holds the data: keys, messages and encryption. */
#include "ops/recipes.h"
#include "ops/rules.h"
#include "params/raising.h"

#include <inttypes.h>

#define A_SECRET_KEY HX_KIND(HX_SECRET_KEY)

static hx_status infer_secret_key(const hx_invocation *call, hx_state *result)
{
    hx_set_key_layout(result, call->params, HX_SECRET_KEY, 0, 0);
    result->key_set = call->attributes[0].identity;
    return hx_require(call, result->key_set != 0, "a key_set other than 0, which stands for none");
}

static hx_status infer_public_key(const hx_invocation *call, hx_state *result)
{
    hx_set_key_layout(result, call->params, HX_PUBLIC_KEY, 0, 0);
    return HX_OK;
}

static hx_status infer_evaluation_key(const hx_invocation *call, hx_state *result)
{
    hx_kind kind = (hx_kind)call->attributes[HX_KEY_KIND].integer;
    int step = hx_normal_step(call->params, (int)call->attributes[HX_KEY_STEP].integer);
    int64_t depth = call->attributes[HX_KEY_DEPTH].integer;
    HX_TRY(hx_require(call,
                      kind <= HX_SWITCHING_KEY && hx_is_evaluation_key(kind) &&
                          (kind == HX_ROTATION_KEY) == (step != 0),
                      "the kind of an evaluation key, with a step that moves the slots for a "
                      "rotation key alone"));
    HX_TRY(hx_require_depth(call, depth));
    hx_set_key_layout(result, call->params, kind, step, (unsigned)depth);
    return HX_OK;
}

static hx_status infer_switching_key(const hx_invocation *call, hx_state *result)
{
    int64_t depth = call->attributes[0].integer;
    HX_TRY(hx_require_depth(call, depth));
    hx_set_key_layout(result, call->params, HX_SWITCHING_KEY, 0, (unsigned)depth);
    result->target_key_set = call->operands[1]->key_set;
    return HX_OK;
}

static hx_status infer_raising_key(const hx_invocation *call, hx_state *result)
{
    hx_set_key_layout(result, call->params, HX_RAISING_KEY, 0, 0);
    return hx_check_raising(hx_op_short_name(call->def), call->params);
}

static hx_status infer_compress(const hx_invocation *call, hx_state *result)
{
    uint64_t gap = (uint64_t)call->attributes[0].integer;
    if (gap == 0 || gap > call->params->n || (gap & (gap - 1)) != 0)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the gap is %" PRIu64 ", and must be a power of two up to %zu", gap,
                         call->params->n);
    hx_take_layout(result, call->operands[0]);
    result->kind = HX_COMPRESSED_PLAINTEXT;
    result->log_gap = (uint32_t)__builtin_ctzll(gap);
    return HX_OK;
}

static bool is_message_dtype(int64_t dtype)
{
    return dtype == HX_FLOAT64 || dtype == HX_COMPLEX128;
}

static hx_status infer_encode(const hx_invocation *call, hx_state *result)
{
    hx_dtype dtype = call->operands[0]->dtype;
    if (!is_message_dtype(dtype))
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the message is of %s; make it HX_FLOAT64 or HX_COMPLEX128",
                         hx_dtype_names[dtype]);
    HX_TRY(hx_drop_slot_axis(call, result));
    int64_t depth = call->attributes[HX_TARGET_DEPTH].integer;
    HX_TRY(hx_require_depth(call, depth));
    uint64_t slots = (uint64_t)call->attributes[HX_ENCODE_SLOTS].integer;
    if (slots > call->params->n / 2 || (slots & (slots - 1)) != 0)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "slots is %" PRIu64 "; choose a power of two up to %zu", slots,
                         call->params->n / 2);
    hx_set_layout(result, call->params, HX_PLAINTEXT, 1, (unsigned)depth, HX_COEFFICIENT_DOMAIN);
    return hx_set_requested_scale(call, result, call->attributes[HX_TARGET_SCALE].real);
}

static hx_status infer_decode(const hx_invocation *call, hx_state *result)
{
    int64_t dtype = call->attributes[0].integer;
    if (!is_message_dtype(dtype))
        return hx_refuse(call, HX_ERROR_ARGUMENT, "%s", "the dtype must be float64 or complex128");
    hx_add_slot_axis(result, HX_TENSOR, (hx_dtype)dtype, call->params->n / 2);
    HX_TRY(hx_require_domain(call, 0, HX_COEFFICIENT_DOMAIN));
    return hx_require_form(call, 0, HX_STANDARD_FORM);
}

static hx_status infer_encrypt(const hx_invocation *call, hx_state *result)
{
    hx_set_layout(result, call->params, HX_CIPHERTEXT, 2, call->operands[0]->depth, HX_NTT_DOMAIN);
    result->scale = call->operands[0]->scale;
    return HX_OK;
}

static hx_status infer_decrypt(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    result->kind = HX_PLAINTEXT;
    result->components = 1;
    return HX_OK;
}

const hx_op_def hx_op_ckks_secret_key = {
    .name = "ckks.secret_key",
    .summary = "Draw a uniform ternary secret.",
    .attributes = {{.name = "key_set", .type = HX_IDENTITY, .per_call = true}},
    .on_host = true,
    .effects = HX_RANDOM,
    .infer = infer_secret_key,
    .recipe = hx_recipe_secret_key,
};

const hx_op_def hx_op_ckks_public_key = {
    .name = "ckks.public_key",
    .summary = "An encryption of zero over Q and P.",
    .operands = {A_SECRET_KEY},
    .on_host = true,
    .effects = HX_RANDOM,
    .dependency = hx_mixes_words,
    .infer = infer_public_key,
    .recipe = hx_recipe_public_key,
};

const hx_op_def hx_op_ckks_evaluation_key = {
    .name = "ckks.evaluation_key",
    .summary = "A relinearization, rotation or conjugation key.",
    .operands = {A_SECRET_KEY},
    .attributes = {{.name = "kind", .type = HX_INTEGER, .names = hx_kind_words},
                   {.name = "step", .type = HX_INTEGER},
                   {.name = "depth", .type = HX_INTEGER}},
    .on_host = true,
    .effects = HX_RANDOM,
    .dependency = hx_mixes_words,
    .infer = infer_evaluation_key,
    .recipe = hx_recipe_key_with_digits,
};

const hx_op_def hx_op_ckks_switching_key = {
    .name = "ckks.switching_key",
    .summary = "The key from the first secret to the second.",
    .operands = {A_SECRET_KEY, A_SECRET_KEY},
    .attributes = {{.name = "depth", .type = HX_INTEGER}},
    .on_host = true,
    .changes_key_set = true,
    .effects = HX_RANDOM,
    .dependency = hx_mixes_words,
    .infer = infer_switching_key,
    .recipe = hx_recipe_key_with_digits,
};

const hx_op_def hx_op_ckks_raising_key = {
    .name = "ckks.raising_key",
    .summary = "Keys to a new sparse secret under the last modulus, and back from it under all Q.",
    .operands = {A_SECRET_KEY},
    .on_host = true,
    .effects = HX_RANDOM,
    .dependency = hx_mixes_words,
    .infer = infer_raising_key,
    .recipe = hx_recipe_raising_key,
};

const hx_op_def hx_op_ckks_compress = {
    .name = "ckks.compress",
    .summary = "Store a polynomial in X^gap once.",
    .operands = {HX_A_PLAINTEXT},
    .attributes = {{.name = "gap", .type = HX_INTEGER, .per_call = true}},
    .on_host = true,
    .effects = HX_PURE,
    .dependency = hx_keeps_some_words,
    .infer = infer_compress,
};

const hx_op_def hx_op_ckks_encode = {
    .name = "ckks.encode",
    .summary = "The coefficients that hold a message at a scale, repeated every `slots` slots.",
    .operands = {HX_A_TENSOR},
    .attributes = {{.name = "depth", .type = HX_INTEGER, .per_call = true},
                   {.name = "scale", .type = HX_REAL, .per_call = true},
                   {.name = "slots", .type = HX_INTEGER, .per_call = true}},
    .effects = HX_PURE,
    .dependency = hx_codes_slots,
    .infer = infer_encode,
};

const hx_op_def hx_op_ckks_decode = {
    .name = "ckks.decode",
    .summary = "The slots that some coefficients hold, as an hx_dtype.",
    .operands = {HX_A_PLAINTEXT},
    .attributes =
        {{.name = "dtype", .type = HX_INTEGER, .per_call = true, .names = hx_dtype_names}},
    .on_host = true,
    .effects = HX_PURE,
    .dependency = hx_codes_slots,
    .infer = infer_decode,
};

const hx_op_def hx_op_ckks_encrypt = {
    .name = "ckks.encrypt",
    .summary = "Add a plaintext to a fresh encryption of zero.",
    .operands = {HX_A_PLAINTEXT, A_SECRET_KEY | HX_KIND(HX_PUBLIC_KEY)},
    .on_host = true,
    .effects = HX_RANDOM,
    .dependency = hx_applies_secret,
    .infer = infer_encrypt,
    .recipe = hx_recipe_encrypt,
};

const hx_op_def hx_op_ckks_decrypt = {
    .name = "ckks.decrypt",
    .summary = "Evaluate a ciphertext at the secret.",
    .operands = {HX_A_CIPHERTEXT, A_SECRET_KEY},
    .on_host = true,
    .effects = HX_PURE,
    .dependency = hx_applies_secret,
    .infer = infer_decrypt,
    .recipe = hx_recipe_decrypt,
};
