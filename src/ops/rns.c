/* The `rns` operations on components, and those that work row by row. Any of them reads a lazy
 * polynomial, and gives canonical words unless it says otherwise. */
#include "ops/rules.h"

#include <inttypes.h>
#include <math.h>

static hx_status infer_extract(const hx_invocation *call, hx_state *result)
{
    const hx_state *whole = call->operands[0];
    int64_t index = call->attributes[0].integer;
    if (index < 0 || index >= whole->components)
        return hx_refuse(call, HX_ERROR_STATE, "there is no component %" PRId64 " among %u", index,
                         whole->components);
    return hx_set_polynomial(call, result, whole, whole->primes);
}

static hx_status require_parts(const hx_invocation *call, const hx_state *result)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *part = call->operands[i];
        HX_TRY(hx_require(call,
                          hx_basis_equal(part->primes, result->primes) &&
                              part->domain == result->domain && part->form == result->form &&
                              !part->lazy,
                          "canonical parts with the result's primes, domain and form"));
    }
    return hx_require(call, call->operand_count == result->components,
                      "one part for each component");
}

static hx_status infer_pack(const hx_invocation *call, hx_state *result)
{
    int64_t kind = call->attributes[HX_PACK_KIND].integer;
    int64_t depth = call->attributes[HX_PACK_DEPTH].integer;
    HX_TRY(hx_require(call, kind == HX_PLAINTEXT || kind == HX_CIPHERTEXT,
                      "the kind of a plaintext or a ciphertext"));
    HX_TRY(hx_require_depth(call, depth));
    unsigned components = kind == HX_PLAINTEXT ? 1 : call->operand_count > 2 ? 3 : 2;
    hx_set_layout(result, call->params, (hx_kind)kind, components, (unsigned)depth,
                  call->operands[0]->domain);
    result->form = call->operands[0]->form;
    HX_TRY(hx_set_requested_scale(call, result, call->attributes[HX_PACK_SCALE].real));
    return require_parts(call, result);
}

static hx_status infer_pack_key(const hx_invocation *call, hx_state *result)
{
    int64_t kind = call->attributes[HX_KEY_KIND].integer;
    int64_t depth = call->attributes[HX_KEY_DEPTH].integer;
    HX_TRY(hx_require(call, kind >= HX_SECRET_KEY && kind <= HX_RAISING_KEY, "the kind of a key"));
    HX_TRY(hx_require_depth(call, depth));
    int step = hx_normal_step(call->params, (int)call->attributes[HX_KEY_STEP].integer);
    HX_TRY(hx_require(call, (kind == HX_ROTATION_KEY) == (step != 0),
                      "a step that moves the slots, for a rotation key alone"));
    hx_set_key_layout(result, call->params, (hx_kind)kind, step, (unsigned)depth);
    return require_parts(call, result);
}

static hx_status infer_sample(const hx_invocation *call, hx_state *result)
{
    int64_t distribution = call->attributes[HX_SAMPLE_DISTRIBUTION].integer;
    HX_TRY(hx_require(call, distribution >= HX_UNIFORM && distribution <= HX_SPARSE,
                      "a known distribution"));
    hx_state like = {.domain = HX_COEFFICIENT_DOMAIN, .form = HX_STANDARD_FORM};
    if (distribution == HX_UNIFORM)
        like = (hx_state){.domain = HX_NTT_DOMAIN, .form = HX_MONTGOMERY_FORM};
    return hx_set_polynomial(call, result, &like, call->attributes[HX_SAMPLE_PRIMES].primes);
}

static hx_status infer_canonical(const hx_invocation *call, hx_state *result)
{
    return hx_set_polynomial(call, result, call->operands[0], call->operands[0]->primes);
}

static hx_status infer_sum(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_require_same_representation(call, 1));
    HX_TRY(infer_canonical(call, result));
    return hx_require(call, hx_basis_equal(result->primes, call->operands[1]->primes),
                      "operands over the same primes");
}

static hx_status infer_evaluations(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_require_domain(call, 0, HX_NTT_DOMAIN));
    HX_TRY(hx_require_form(call, 0, HX_MONTGOMERY_FORM));
    return infer_canonical(call, result);
}

static hx_status infer_multiply(const hx_invocation *call, hx_state *result)
{
    HX_TRY(infer_evaluations(call, result));
    return infer_sum(call, result);
}

static hx_status infer_lazy_sum(const hx_invocation *call, hx_state *result)
{
    result->lazy = true;
    return infer_sum(call, result);
}

static hx_status infer_lazy_product(const hx_invocation *call, hx_state *result)
{
    result->lazy = true;
    return infer_multiply(call, result);
}

static hx_status require_whole(const hx_invocation *call, double number)
{
    return hx_require(call, isfinite(number) && number == floor(number), "a whole number");
}

static hx_status infer_scale(const hx_invocation *call, hx_state *result)
{
    hx_basis times = call->attributes[HX_SCALE_TIMES].primes;
    hx_basis over = call->attributes[HX_SCALE_OVER].primes;
    hx_basis primes = call->operands[0]->primes;
    HX_TRY(require_whole(call, call->attributes[HX_SCALE_INTEGER].real));
    HX_TRY(hx_require(call, hx_basis_disjoint(times, over) && hx_basis_within(over, primes),
                      "a divisor made of the operand's primes, and prime to the multiplier"));
    return hx_set_polynomial(call, result, call->operands[0],
                             hx_basis_minus(hx_basis_union(primes, times), over));
}

static hx_status infer_add_monomial(const hx_invocation *call, hx_state *result)
{
    HX_TRY(require_whole(call, call->attributes[HX_MONOMIAL_COEFFICIENT].real));
    return infer_evaluations(call, result);
}

static hx_status change_form(const hx_invocation *call, hx_state *result, hx_form from, hx_form to)
{
    HX_TRY(infer_canonical(call, result));
    result->form = to;
    return hx_require_form(call, 0, from);
}

static hx_status infer_to_montgomery(const hx_invocation *call, hx_state *result)
{
    return change_form(call, result, HX_STANDARD_FORM, HX_MONTGOMERY_FORM);
}

static hx_status infer_from_montgomery(const hx_invocation *call, hx_state *result)
{
    return change_form(call, result, HX_MONTGOMERY_FORM, HX_STANDARD_FORM);
}

static hx_status infer_automorphism(const hx_invocation *call, hx_state *result)
{
    int64_t element = call->attributes[0].integer;
    if (element % 2 != 1 || (size_t)element >= 2 * call->params->n)
        return hx_refuse(call, HX_ERROR_ARGUMENT,
                         "the element is %" PRId64 ", and must be odd and between 0 and %zu",
                         element, 2 * call->params->n);
    return infer_canonical(call, result);
}

static const char *const distribution_names[] = {
    [HX_UNIFORM] = "uniform",
    [HX_TERNARY] = "ternary",
    [HX_GAUSSIAN] = "gaussian",
    [HX_SPARSE] = "sparse",
    NULL,
};

const hx_op_def hx_op_rns_extract = {
    .name = "rns.extract",
    .summary = "One polynomial of a plaintext, ciphertext or key.",
    .operands = {HX_ANY_PLAINTEXT | HX_A_CIPHERTEXT | HX_ANY_KEY},
    .attributes = {{.name = "index", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_extract,
};

const hx_op_def hx_op_rns_pack = {
    .name = "rns.pack",
    .summary = "A plaintext or ciphertext from its polynomials.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "kind", .type = HX_INTEGER, .names = hx_kind_words},
                   {.name = "depth", .type = HX_INTEGER},
                   {.name = "scale", .type = HX_REAL, .per_call = true}},
    .repeats = 1,
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_pack,
};

const hx_op_def hx_op_rns_pack_key = {
    .name = "rns.pack_key",
    .summary = "A key from its polynomials.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "kind", .type = HX_INTEGER, .names = hx_kind_words},
                   {.name = "step", .type = HX_INTEGER},
                   {.name = "depth", .type = HX_INTEGER}},
    .repeats = 1,
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_pack_key,
};

const hx_op_def hx_op_rns_sample = {
    .name = "rns.sample",
    .summary = "A fresh random polynomial for each batch entry of its recipe.",
    .attributes = {{.name = "distribution", .type = HX_INTEGER, .names = distribution_names},
                   {.name = "primes", .type = HX_PRIMES}},
    .on_host = true,
    .effects = HX_RANDOM,
    .infer = infer_sample,
};

const hx_op_def hx_op_rns_add = {
    .name = "rns.add",
    .summary = "a + b.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_sum,
};

const hx_op_def hx_op_rns_subtract = {
    .name = "rns.subtract",
    .summary = "a - b.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_sum,
};

const hx_op_def hx_op_rns_negate = {
    .name = "rns.negate",
    .summary = "-x.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_canonical,
};

const hx_op_def hx_op_rns_multiply = {
    .name = "rns.multiply",
    .summary = "The product of two polynomials in NTT/Montgomery form.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_multiply,
};

const hx_op_def hx_op_rns_add_lazy = {
    .name = "rns.add_lazy",
    .summary = "(a + b) mod 2q.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_lazy_sum,
};

const hx_op_def hx_op_rns_subtract_lazy = {
    .name = "rns.subtract_lazy",
    .summary = "(a - b) mod 2q.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_lazy_sum,
};

const hx_op_def hx_op_rns_multiply_lazy = {
    .name = "rns.multiply_lazy",
    .summary = "(a*b + m*q)/R, below 2q.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_lazy_product,
};

const hx_op_def hx_op_rns_reduce = {
    .name = "rns.reduce",
    .summary = "The canonical words.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_canonical,
};

const hx_op_def hx_op_rns_scale = {
    .name = "rns.scale",
    .summary = "x times an integer and some primes, which gain rows of zeros, over some others, "
               "which lose theirs.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "integer", .type = HX_REAL},
                   {.name = "times", .type = HX_PRIMES},
                   {.name = "over", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .dependency = hx_scales_rows,
    .infer = infer_scale,
};

const hx_op_def hx_op_rns_add_monomial = {
    .name = "rns.add_monomial",
    .summary = "x + coefficient * X^power, in NTT/Montgomery form.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "power", .type = HX_INTEGER}, {.name = "coefficient", .type = HX_REAL}},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_add_monomial,
};

const hx_op_def hx_op_rns_multiply_monomial = {
    .name = "rns.multiply_monomial",
    .summary = "x * X^power, in NTT/Montgomery form.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "power", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_evaluations,
};

const hx_op_def hx_op_rns_to_montgomery = {
    .name = "rns.to_montgomery",
    .summary = "Multiply the words by R.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_to_montgomery,
};

const hx_op_def hx_op_rns_from_montgomery = {
    .name = "rns.from_montgomery",
    .summary = "Divide the words by R.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_word_by_word,
    .infer = infer_from_montgomery,
};

const hx_op_def hx_op_rns_automorphism = {
    .name = "rns.automorphism",
    .summary = "x(X^element), in either domain.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "element", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .dependency = hx_permutes_words,
    .infer = infer_automorphism,
};
