/* The `rns` dialect: arithmetic on one polynomial at a time, row by row and across rows. */
#include "ops/rules.h"

#include <inttypes.h>
#include <math.h>

#define A_KEY                                                                            \
    (HX_KIND(HX_SECRET_KEY) | HX_KIND(HX_PUBLIC_KEY) | HX_KIND(HX_RELINEARIZATION_KEY) | \
     HX_KIND(HX_ROTATION_KEY))

static hx_basis all_primes(const hx_params *params)
{
    return hx_basis_union(params->q, params->special);
}

static hx_status require(const hx_invocation *call, bool condition, const char *needed)
{
    return condition ? HX_OK : hx_refuse(call, HX_ERROR_STATE, "needs %s", needed);
}

static hx_status set_polynomial(const hx_invocation *call, hx_state *result, const hx_state *like,
                                hx_basis primes)
{
    result->kind = HX_POLYNOMIAL;
    result->components = 1;
    result->domain = like->domain;
    result->form = like->form;
    result->primes = primes;
    return require(call,
                   !hx_basis_is_empty(primes) && hx_basis_within(primes, all_primes(call->params)),
                   "a result over one or more of the parameters' primes");
}

/* A polynomial like the first operand, over other primes. */
static hx_status change_primes(const hx_invocation *call, hx_state *result, hx_basis primes)
{
    return set_polynomial(call, result, call->operands[0], primes);
}

static hx_status infer_extract(const hx_invocation *call, hx_state *result)
{
    const hx_state *whole = call->operands[0];
    int64_t index = call->attributes[0].integer;
    if (index < 0 || index >= whole->components)
        return hx_refuse(call, HX_ERROR_STATE, "there is no component %" PRId64 " among %u", index,
                         whole->components);
    return change_primes(call, result, whole->primes);
}

static hx_status require_parts(const hx_invocation *call, const hx_state *result)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *part = call->operands[i];
        HX_TRY(require(call,
                       hx_basis_equal(part->primes, result->primes) &&
                           part->domain == result->domain && part->form == result->form,
                       "parts with the result's primes, domain and form"));
    }
    return require(call, call->operand_count == result->components, "one part for each component");
}

static hx_status infer_pack(const hx_invocation *call, hx_state *result)
{
    int64_t kind = call->attributes[HX_PACK_KIND].integer;
    int64_t depth = call->attributes[HX_PACK_DEPTH].integer;
    HX_TRY(require(call, kind == HX_PLAINTEXT || kind == HX_CIPHERTEXT,
                   "the kind of a plaintext or a ciphertext"));
    HX_TRY(hx_require_depth(call, depth));
    unsigned components = kind == HX_PLAINTEXT ? 1 : call->operand_count > 2 ? 3 : 2;
    hx_set_layout(result, call->params, (hx_kind)kind, components, (unsigned)depth,
                  call->operands[0]->domain);
    result->scale = call->attributes[HX_PACK_SCALE].real;
    return require_parts(call, result);
}

static hx_status infer_pack_key(const hx_invocation *call, hx_state *result)
{
    int64_t kind = call->attributes[HX_PACK_KEY_KIND].integer;
    int64_t depth = call->attributes[HX_PACK_KEY_DEPTH].integer;
    HX_TRY(require(call, kind >= HX_SECRET_KEY && kind <= HX_SWITCHING_KEY, "the kind of a key"));
    HX_TRY(hx_require_depth(call, depth));
    hx_set_key_layout(result, call->params, (hx_kind)kind,
                      (int)call->attributes[HX_PACK_KEY_STEP].integer, (unsigned)depth);
    return require_parts(call, result);
}

static hx_status infer_sample(const hx_invocation *call, hx_state *result)
{
    int64_t distribution = call->attributes[HX_SAMPLE_DISTRIBUTION].integer;
    HX_TRY(require(call, distribution >= HX_UNIFORM && distribution <= HX_GAUSSIAN,
                   "a known distribution"));
    hx_state like = {.domain = HX_COEFFICIENT_DOMAIN, .form = HX_STANDARD_FORM};
    if (distribution == HX_UNIFORM)
        like = (hx_state){.domain = HX_NTT_DOMAIN, .form = HX_MONTGOMERY_FORM};
    return set_polynomial(call, result, &like, call->attributes[HX_SAMPLE_PRIMES].primes);
}

static hx_status infer_unchanged(const hx_invocation *call, hx_state *result)
{
    hx_take_layout(result, call->operands[0]);
    return HX_OK;
}

static hx_status infer_sum(const hx_invocation *call, hx_state *result)
{
    HX_TRY(hx_require_same_representation(call));
    hx_take_layout(result, call->operands[0]);
    return require(call, hx_basis_equal(result->primes, call->operands[1]->primes),
                   "operands over the same primes");
}

static hx_status require_montgomery(const hx_invocation *call, hx_domain domain)
{
    HX_TRY(hx_require_domain(call, 0, domain));
    return require(call, call->operands[0]->form == HX_MONTGOMERY_FORM, "Montgomery form");
}

static hx_status infer_multiply(const hx_invocation *call, hx_state *result)
{
    HX_TRY(require_montgomery(call, HX_NTT_DOMAIN));
    return infer_sum(call, result);
}

static hx_status infer_scale(const hx_invocation *call, hx_state *result)
{
    double integer = call->attributes[HX_SCALE_INTEGER].real;
    hx_basis times = call->attributes[HX_SCALE_TIMES].primes;
    hx_basis over = call->attributes[HX_SCALE_OVER].primes;
    hx_basis primes = call->operands[0]->primes;
    HX_TRY(require(call, isfinite(integer) && integer == floor(integer), "a whole number"));
    HX_TRY(require(call, hx_basis_disjoint(times, over) && hx_basis_within(over, primes),
                   "a divisor made of the operand's primes, and prime to the multiplier"));
    return change_primes(call, result, hx_basis_minus(hx_basis_union(primes, times), over));
}

static hx_status change_form(const hx_invocation *call, hx_state *result, hx_form form)
{
    hx_take_layout(result, call->operands[0]);
    result->form = form;
    return require(call, call->operands[0]->form != form, "an operand in the other form");
}

static hx_status infer_to_montgomery(const hx_invocation *call, hx_state *result)
{
    return change_form(call, result, HX_MONTGOMERY_FORM);
}

static hx_status infer_from_montgomery(const hx_invocation *call, hx_state *result)
{
    return change_form(call, result, HX_STANDARD_FORM);
}

static hx_status infer_restrict(const hx_invocation *call, hx_state *result)
{
    hx_basis primes = call->attributes[0].primes;
    HX_TRY(require(call, hx_basis_within(primes, call->operands[0]->primes),
                   "a subset of the operand's primes"));
    return change_primes(call, result, primes);
}

static hx_status infer_extend(const hx_invocation *call, hx_state *result)
{
    hx_basis primes = call->attributes[0].primes;
    HX_TRY(require(call, hx_basis_within(call->operands[0]->primes, primes),
                   "a superset of the operand's primes"));
    return change_primes(call, result, primes);
}

static hx_status infer_join(const hx_invocation *call, hx_state *result)
{
    hx_basis a = call->operands[0]->primes;
    hx_basis b = call->operands[1]->primes;
    HX_TRY(hx_require_same_representation(call));
    HX_TRY(require(call, hx_basis_disjoint(a, b), "operands that share no prime"));
    return change_primes(call, result, hx_basis_union(a, b));
}

static hx_status infer_automorphism(const hx_invocation *call, hx_state *result)
{
    int64_t element = call->attributes[0].integer;
    HX_TRY(hx_require_domain(call, 0, HX_NTT_DOMAIN));
    hx_take_layout(result, call->operands[0]);
    return require(call, element % 2 == 1 && (size_t)element < 2 * call->params->n,
                   "an odd element between 0 and 2N");
}

static hx_status change_basis(const hx_invocation *call, hx_state *result, hx_basis targets)
{
    HX_TRY(require_montgomery(call, HX_COEFFICIENT_DOMAIN));
    HX_TRY(require(call, hx_basis_disjoint(targets, call->operands[0]->primes),
                   "targets that are not among its sources"));
    return change_primes(call, result, targets);
}

static hx_status infer_lift(const hx_invocation *call, hx_state *result)
{
    return change_basis(call, result, call->attributes[0].primes);
}

static hx_status infer_rounding(const hx_invocation *call, hx_state *result)
{
    hx_basis special = call->attributes[HX_ROUNDING_SPECIAL].primes;
    hx_basis over = call->attributes[HX_ROUNDING_OVER].primes;
    hx_basis times = call->attributes[HX_ROUNDING_TIMES].primes;
    hx_basis sources = call->operands[0]->primes;
    HX_TRY(require(call,
                   !hx_basis_is_empty(over) && hx_basis_disjoint(special, over) &&
                       hx_basis_equal(hx_basis_union(special, over), sources),
                   "an operand over exactly the primes of its divisors"));
    HX_TRY(require(call, hx_basis_within(times, hx_basis_minus(all_primes(call->params), sources)),
                   "a multiplier that is prime to its divisors"));
    return change_basis(call, result, call->attributes[HX_ROUNDING_TARGETS].primes);
}

const hx_op_def hx_op_rns_extract = {
    .name = "rns.extract",
    .summary = "One polynomial of a plaintext, ciphertext or key.",
    .operands = {HX_A_PLAINTEXT | HX_A_CIPHERTEXT | A_KEY},
    .attributes = {{.name = "index", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .infer = infer_extract,
};

const hx_op_def hx_op_rns_pack = {
    .name = "rns.pack",
    .summary = "A plaintext or ciphertext from its polynomials.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "kind", .type = HX_INTEGER},
                   {.name = "depth", .type = HX_INTEGER},
                   {.name = "scale", .type = HX_REAL, .per_call = true}},
    .repeats_last = true,
    .effects = HX_PURE,
    .infer = infer_pack,
};

const hx_op_def hx_op_rns_pack_key = {
    .name = "rns.pack_key",
    .summary = "A key from its polynomials.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "kind", .type = HX_INTEGER},
                   {.name = "step", .type = HX_INTEGER},
                   {.name = "depth", .type = HX_INTEGER}},
    .repeats_last = true,
    .effects = HX_PURE,
    .infer = infer_pack_key,
};

const hx_op_def hx_op_rns_sample = {
    .name = "rns.sample",
    .summary = "A fresh random polynomial for each batch entry of its recipe.",
    .attributes = {{.name = "distribution", .type = HX_INTEGER},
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
    .infer = infer_sum,
};

const hx_op_def hx_op_rns_subtract = {
    .name = "rns.subtract",
    .summary = "a - b.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .infer = infer_sum,
};

const hx_op_def hx_op_rns_negate = {
    .name = "rns.negate",
    .summary = "-x.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .infer = infer_unchanged,
};

const hx_op_def hx_op_rns_multiply = {
    .name = "rns.multiply",
    .summary = "The product of two polynomials in NTT/Montgomery form.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .infer = infer_multiply,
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
    .infer = infer_scale,
};

const hx_op_def hx_op_rns_to_montgomery = {
    .name = "rns.to_montgomery",
    .summary = "Multiply the words by R.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .infer = infer_to_montgomery,
};

const hx_op_def hx_op_rns_from_montgomery = {
    .name = "rns.from_montgomery",
    .summary = "Divide the words by R.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .infer = infer_from_montgomery,
};

const hx_op_def hx_op_rns_restrict = {
    .name = "rns.restrict",
    .summary = "Keep some rows.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "primes", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .infer = infer_restrict,
};

const hx_op_def hx_op_rns_extend = {
    .name = "rns.extend",
    .summary = "Add rows of zeros.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "primes", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .infer = infer_extend,
};

const hx_op_def hx_op_rns_join = {
    .name = "rns.join",
    .summary = "The rows of both operands.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .infer = infer_join,
};

const hx_op_def hx_op_rns_automorphism = {
    .name = "rns.automorphism",
    .summary = "x(X^element), on evaluations.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "element", .type = HX_INTEGER}},
    .effects = HX_PURE,
    .infer = infer_automorphism,
};

const hx_op_def hx_op_rns_lift = {
    .name = "rns.lift",
    .summary = "The centred lift of a digit, modulo other primes.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "targets", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .infer = infer_lift,
};

const hx_op_def hx_op_rns_rounding = {
    .name = "rns.rounding",
    .summary = "What must be added to x*times/(special*over) to make it the rounded quotient.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "special", .type = HX_PRIMES},
                   {.name = "over", .type = HX_PRIMES},
                   {.name = "times", .type = HX_PRIMES},
                   {.name = "targets", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .infer = infer_rounding,
};
