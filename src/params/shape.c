/* Shapes: given row counts, the widest primes that P can cover and the budget allows. */
#include "params/draft.h"

#include "base/memory.h"
#include "math/primes.h"
#include "params/bits.h"
#include "params/security.h"

#include <math.h>

#define NARROWING_BITS 0.125

static const char call[] = "params_from_shape";

/* The rows that each rescale drops. */
static unsigned group_rows(const hx_shape *shape)
{
    return 64 / shape->word_bits;
}

/* Narrower primes would leave the scale below the default. */
static double narrowest_bits(const hx_shape *shape)
{
    return (double)HX_DEFAULT_SCALE_BITS / group_rows(shape);
}

static double digit_rows(const hx_shape *shape)
{
    return (double)hx_divide_up(shape->q_primes, shape->digits);
}

static hx_status check_shape(const hx_shape *shape)
{
    unsigned fewest = 2 * group_rows(shape);
    if (shape->q_primes < fewest || shape->special_primes == 0 ||
        (uint64_t)shape->q_primes + shape->special_primes > HX_MAX_PRIMES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: q_primes is %u and special_primes is %u; choose at least %u and 1, and "
                       "at most %d together",
                       call, shape->q_primes, shape->special_primes, fewest, HX_MAX_PRIMES);
    if (shape->digits == 0 || shape->digits > shape->q_primes)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: digits is %u; choose 1 to %u", call, shape->digits,
                       shape->q_primes);
    return HX_OK;
}

static void lay_out_levels(hx_draft *draft, const hx_shape *shape)
{
    unsigned group = group_rows(shape);
    draft->q_count = shape->q_primes;
    draft->depth = shape->q_primes / group - 1;
    for (unsigned depth = 0; depth <= draft->depth; depth++)
        draft->levels[depth] = hx_basis_range(0, shape->q_primes - depth * group);
}

static double first_divisor_bits(const hx_draft *draft)
{
    return hx_draft_bits(draft, hx_basis_minus(draft->levels[0], draft->levels[1]));
}

/* The largest primes below 2^bits, with the very largest in the first rescale. */
static bool choose_q(hx_draft *draft, double bits)
{
    uint64_t prime = hx_number_of_bits(bits);
    for (unsigned id = draft->q_count; id-- > 0;) {
        prime = hx_prime_below(prime, draft->log_n);
        if (prime == 0)
            return false;
        hx_draft_set_prime(draft, id, prime);
    }
    double base_bits = hx_draft_bits(draft, draft->levels[draft->depth]);
    draft->scale_bits =
        (unsigned)HX_MIN(first_divisor_bits(draft), base_bits - HX_DEFAULT_HEADROOM_BITS - 1);
    return true;
}

static bool choose_primes(hx_draft *draft, const hx_shape *shape, double budget)
{
    /* Real primes fall short of their bound, so P may need Q's to be narrower than this. */
    unsigned widest = hx_widest_prime_bits(shape->word_bits, HX_DEFAULT_SCALE_BITS);
    double coverable =
        ((double)shape->special_primes * widest - HX_SPECIAL_MARGIN_BITS) / digit_rows(shape);
    double affordable = (budget - HX_SPECIAL_MARGIN_BITS) / (shape->q_primes + digit_rows(shape));
    double bits = fmin(widest, fmin(coverable, affordable));
    while (bits >= narrowest_bits(shape) && choose_q(draft, bits)) {
        double needed = hx_split_digits(draft, shape->digits);
        if (hx_choose_special_primes(draft, shape->special_primes, widest, budget) >= needed)
            return true;
        bits -= NARROWING_BITS;
    }
    return false;
}

static hx_status plan(hx_draft *draft, const hx_shape *shape)
{
    HX_TRY(hx_draft_check_ring(draft));
    HX_TRY(check_shape(shape));
    lay_out_levels(draft, shape);
    unsigned budget = hx_modulus_budget(draft->log_n, draft->security_bits);
    if (choose_primes(draft, shape, budget))
        return HX_OK;
    if (!choose_primes(draft, shape, HUGE_VAL))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: %u special primes cannot exceed a digit of %.0f rows by %d bits, with "
                       "primes that serve a scale of 2^%d; raise special_primes or digits",
                       call, shape->special_primes, digit_rows(shape), HX_SPECIAL_MARGIN_BITS,
                       HX_DEFAULT_SCALE_BITS);
    if (shape->insecure)
        return HX_OK;
    double bits = hx_draft_bits(draft, hx_basis_range(0, draft->q_count + draft->special_count));
    return hx_refuse_modulus(call, draft->log_n, draft->security_bits, bits,
                             "lower q_primes or special_primes");
}

hx_params *hx_params_from_shape(const hx_shape *shape)
{
    hx_shape full;
    if (hx_read_options(call, shape, &full, sizeof full) != HX_OK)
        return NULL;
    if (full.word_bits == 0)
        full.word_bits = HX_DEFAULT_WORD_BITS;
    hx_draft draft = {.call = call,
                      .log_n = full.log_n,
                      .word_bits = full.word_bits,
                      .security_bits = HX_DEFAULT_SECURITY_BITS,
                      .insecure = full.insecure};
    return plan(&draft, &full) == HX_OK ? hx_params_create(&draft) : NULL;
}
