/* The `rns` operations that change a polynomial's primes. Their results are canonical. */
#include "ops/recipes.h"
#include "ops/rules.h"

/* A polynomial like the first operand, over other primes. */
static hx_status change_primes(const hx_invocation *call, hx_state *result, hx_basis primes)
{
    return hx_set_polynomial(call, result, call->operands[0], primes);
}

static hx_status infer_restrict(const hx_invocation *call, hx_state *result)
{
    hx_basis primes = call->attributes[0].primes;
    HX_TRY(hx_require(call, hx_basis_within(primes, call->operands[0]->primes),
                      "a subset of the operand's primes"));
    return change_primes(call, result, primes);
}

static hx_status infer_extend(const hx_invocation *call, hx_state *result)
{
    hx_basis primes = call->attributes[0].primes;
    HX_TRY(hx_require(call, hx_basis_within(call->operands[0]->primes, primes),
                      "a superset of the operand's primes"));
    return change_primes(call, result, primes);
}

static hx_status infer_join(const hx_invocation *call, hx_state *result)
{
    hx_basis a = call->operands[0]->primes;
    hx_basis b = call->operands[1]->primes;
    HX_TRY(hx_require_same_representation(call, 1));
    HX_TRY(hx_require(call, hx_basis_disjoint(a, b), "operands that share no prime"));
    return change_primes(call, result, hx_basis_union(a, b));
}

static hx_status change_basis(const hx_invocation *call, hx_state *result, hx_basis targets)
{
    HX_TRY(hx_require_domain(call, 0, HX_COEFFICIENT_DOMAIN));
    HX_TRY(hx_require_form(call, 0, HX_MONTGOMERY_FORM));
    HX_TRY(hx_require(call, hx_basis_disjoint(targets, call->operands[0]->primes),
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
    HX_TRY(hx_require(call,
                      !hx_basis_is_empty(over) && hx_basis_disjoint(special, over) &&
                          hx_basis_equal(hx_basis_union(special, over), sources),
                      "an operand over exactly the primes of its divisors"));
    HX_TRY(hx_require(call,
                      hx_basis_within(times, hx_basis_minus(hx_all_primes(call->params), sources)),
                      "a multiplier that is prime to its divisors"));
    return change_basis(call, result, call->attributes[HX_ROUNDING_TARGETS].primes);
}

static size_t digit_count(const hx_state *key, hx_basis primes)
{
    unsigned numbers[HX_MAX_DIGITS];
    return hx_switches_keys(key->kind) ? hx_key_digits_over(key, primes, numbers) : 0;
}

static size_t one_for_each_digit(const hx_invocation *call)
{
    return call->operand_count == 2 ? digit_count(call->operands[1], call->operands[0]->primes) : 0;
}

static hx_status infer_mod_up(const hx_invocation *call, hx_state *results)
{
    const hx_state *key = call->operands[1];
    hx_basis special = hx_key_special(key);
    hx_basis primes = call->operands[0]->primes;
    HX_TRY(hx_require(call, hx_basis_within(primes, hx_basis_minus(key->primes, special)),
                      "a polynomial over primes of the key's digits"));
    for (size_t d = 0, count = one_for_each_digit(call); d < count; d++)
        HX_TRY(hx_set_polynomial(call, &results[d], key, hx_basis_union(primes, special)));
    return HX_OK;
}

static size_t two_results(const hx_invocation *call)
{
    (void)call;
    return 2;
}

static hx_status infer_key_product(const hx_invocation *call, hx_state *results)
{
    const hx_state *key = call->operands[0];
    hx_basis primes = call->operands[1]->primes;
    for (size_t i = 1; i < call->operand_count; i++) {
        HX_TRY(hx_require_same_representation(call, i));
        HX_TRY(hx_require(call,
                          hx_basis_equal(call->operands[i]->primes, primes) &&
                              hx_basis_within(primes, key->primes) &&
                              hx_basis_within(hx_key_special(key), primes),
                          "digits over one basis of the key's primes, with all of its P"));
    }
    if (call->operand_count - 1 != digit_count(key, primes))
        return hx_refuse(
            call, HX_ERROR_STATE,
            "the key cuts these primes into %zu digits, not %zu; pass all that hx_rns_mod_up gave",
            digit_count(key, primes), call->operand_count - 1);
    HX_TRY(hx_set_polynomial(call, &results[0], key, primes));
    return hx_set_polynomial(call, &results[1], key, primes);
}

static hx_status infer_mod_down(const hx_invocation *call, hx_state *result)
{
    hx_basis primes = call->operands[0]->primes;
    HX_TRY(hx_require(call, !hx_basis_disjoint(primes, call->params->special),
                      "a polynomial with rows of P"));
    return change_primes(call, result, hx_basis_minus(primes, call->params->special));
}

static hx_status infer_rescale(const hx_invocation *call, hx_state *result)
{
    hx_basis primes = call->attributes[0].primes;
    HX_TRY(hx_require(call, !hx_basis_within(call->operands[0]->primes, primes),
                      "a result that leaves out some of the operand's primes, to divide by"));
    return change_primes(call, result, primes);
}

const hx_op_def hx_op_rns_restrict = {
    .name = "rns.restrict",
    .summary = "Keep some rows.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "primes", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .dependency = hx_selects_rows,
    .infer = infer_restrict,
};

const hx_op_def hx_op_rns_extend = {
    .name = "rns.extend",
    .summary = "Add rows of zeros.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "primes", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .dependency = hx_selects_rows,
    .infer = infer_extend,
};

const hx_op_def hx_op_rns_join = {
    .name = "rns.join",
    .summary = "The rows of both operands.",
    .operands = {HX_A_POLYNOMIAL, HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_selects_rows,
    .infer = infer_join,
};

const hx_op_def hx_op_rns_lift = {
    .name = "rns.lift",
    .summary = "The centred lift of a digit, modulo other primes.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "targets", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .dependency = hx_combines_rows,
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
    .dependency = hx_combines_rows,
    .infer = infer_rounding,
};

const hx_op_def hx_op_rns_mod_up = {
    .name = "rns.mod_up",
    .summary =
        "Each of a key's digits of x, lifted to the primes of x and P, in NTT/Montgomery form.",
    .operands = {HX_A_POLYNOMIAL, HX_A_KEY_WITH_DIGITS},
    .result_count = one_for_each_digit,
    .effects = HX_PURE,
    .dependency = hx_mixes_words,
    .infer = infer_mod_up,
    .recipe = hx_recipe_mod_up,
};

const hx_op_def hx_op_rns_key_product = {
    .name = "rns.key_product",
    .summary = "The two sums of lifted digits times the key's polynomials.",
    .operands = {HX_A_KEY_WITH_DIGITS, HX_A_POLYNOMIAL},
    .repeats = 1,
    .result_count = two_results,
    .effects = HX_PURE,
    .dependency = hx_multiplies_by_key,
    .infer = infer_key_product,
    .recipe = hx_recipe_key_product,
};

const hx_op_def hx_op_rns_mod_down = {
    .name = "rns.mod_down",
    .summary = "Divide by the special primes, rounding to nearest.",
    .operands = {HX_A_POLYNOMIAL},
    .effects = HX_PURE,
    .dependency = hx_divides_rows,
    .infer = infer_mod_down,
    .recipe = hx_recipe_divide,
};

const hx_op_def hx_op_rns_rescale = {
    .name = "rns.rescale",
    .summary = "Multiply by the primes that come and divide by those that go, rounding to nearest.",
    .operands = {HX_A_POLYNOMIAL},
    .attributes = {{.name = "primes", .type = HX_PRIMES}},
    .effects = HX_PURE,
    .dependency = hx_divides_rows,
    .infer = infer_rescale,
    .recipe = hx_recipe_divide,
};
