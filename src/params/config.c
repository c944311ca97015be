/* The planner: from a depth and a scale to a parameter set. */
#include "params/draft.h"

#include "base/memory.h"
#include "params/raising.h"
#include "params/security.h"

#include <math.h>

#define MIN_SCALE_BITS 25
#define MAX_SCALE_BITS 60
#define MIN_BOOTSTRAP_SCALE_BITS 30
#define MAX_BOOTSTRAP_SCALE_BITS 50
#define MAX_HEADROOM_BITS 900 /* so that a scaled message fits a double */

static const char call[] = "params_from_config";

/* A raise needs a small last modulus, and 50 bits leave its message enough precision. */
static unsigned default_headroom(const hx_config *config)
{
    if (!config->bootstrapping)
        return HX_DEFAULT_HEADROOM_BITS;
    return config->scale_bits < 45 ? 49 - config->scale_bits : 4;
}

static void apply_defaults(hx_config *config)
{
    if (config->scale_bits == 0)
        config->scale_bits = HX_DEFAULT_SCALE_BITS;
    if (config->headroom_bits == 0)
        config->headroom_bits = default_headroom(config);
    if (config->word_bits == 0)
        config->word_bits = HX_DEFAULT_WORD_BITS;
    if (config->security_bits == 0)
        config->security_bits = HX_DEFAULT_SECURITY_BITS;
}

static hx_status check_range(const char *name, unsigned value, unsigned least, unsigned most)
{
    if (value >= least && value <= most)
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT, "%s: %s is %u; choose %u to %u", call, name, value, least,
                   most);
}

static hx_status check_bootstrapping(const hx_config *config)
{
    HX_TRY(check_range("with bootstrapping, depth", config->depth, 1,
                       HX_MAX_DEPTH - HX_BOOTSTRAP_DEPTHS));
    HX_TRY(check_range("with bootstrapping, scale_bits", config->scale_bits,
                       MIN_BOOTSTRAP_SCALE_BITS, MAX_BOOTSTRAP_SCALE_BITS));
    if (config->security_bits != HX_DEFAULT_SECURITY_BITS)
        return hx_fail(HX_ERROR_SECURITY,
                       "%s: security_bits is %u, and a bootstrap's temporary secret has %d; ask "
                       "for that, or do without bootstrapping",
                       call, config->security_bits, HX_DEFAULT_SECURITY_BITS);
    return HX_OK;
}

static hx_status check_config(const hx_config *config)
{
    if (config->bootstrapping)
        HX_TRY(check_bootstrapping(config));
    HX_TRY(check_range("depth", config->depth, 0, HX_MAX_DEPTH));
    HX_TRY(check_range("scale_bits", config->scale_bits, MIN_SCALE_BITS, MAX_SCALE_BITS));
    HX_TRY(check_range("headroom_bits", config->headroom_bits, 1, MAX_HEADROOM_BITS));
    return check_range("chain", (unsigned)config->chain, HX_CHAIN_AUTOMATIC, HX_CHAIN_EXCHANGING);
}

/* Finds a P of at least `needed` bits within the budget, in the fewest rows unless told. */
static bool cover_digits(hx_draft *draft, const hx_config *config, double needed, double budget)
{
    unsigned widest = hx_widest_bits_of(config);
    unsigned fewest = (unsigned)ceil(needed / widest);
    unsigned most =
        config->special_primes ? config->special_primes : HX_MAX_PRIMES - draft->q_count;
    if (hx_draft_q_bits(draft) + needed > budget)
        return false;
    for (unsigned rows = HX_MAX(fewest, config->special_primes); rows <= most; rows++)
        if (hx_choose_special_primes(draft, rows, widest, budget) >= needed)
            return true;
    return false;
}

static unsigned most_digits(const hx_draft *draft, const hx_config *config)
{
    return config->digits ? config->digits : draft->q_count;
}

/* Tries the fewest digits first. */
static bool plan_digits(hx_draft *draft, const hx_config *config, double budget)
{
    double q_bits = hx_draft_q_bits(draft);
    for (unsigned count = HX_MAX(config->digits, 1); count <= most_digits(draft, config); count++)
        if (q_bits + q_bits / count <= budget &&
            cover_digits(draft, config, hx_split_digits(draft, count), budget))
            return true;
    return false;
}

static hx_status plan_key_switching(hx_draft *draft, const hx_config *config)
{
    unsigned spare_ids = HX_MAX_PRIMES - draft->q_count;
    HX_TRY(check_range("digits", most_digits(draft, config), 1, draft->q_count));
    HX_TRY(check_range("special_primes", HX_MAX(config->special_primes, 1), 1, spare_ids));
    unsigned budget = hx_modulus_budget(config->log_n, config->security_bits);
    if (plan_digits(draft, config, budget))
        return HX_OK;
    bool coverable = plan_digits(draft, config, HUGE_VAL);
    if (coverable && config->insecure)
        return HX_OK;

    double needed = hx_split_digits(draft, most_digits(draft, config));
    if (!coverable)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: with %u digits P needs %.1f bits, which %u special primes cannot hold; "
                       "raise digits or special_primes, or lower depth",
                       call, draft->digit_count, needed,
                       config->special_primes ? config->special_primes : spare_ids);
    /* Where the bits alone would fit, P's primes would have to be smaller than the ring has. */
    double least = HX_MAX(hx_draft_q_bits(draft) + needed, budget + 1);
    bool constrained = config->digits || config->special_primes;
    return hx_refuse_modulus(call, config->log_n, config->security_bits, least,
                             constrained ? "leave digits and special_primes to the planner, lower "
                                           "depth or scale_bits"
                                         : "lower depth or scale_bits");
}

static hx_status plan(hx_draft *draft, const hx_config *config)
{
    HX_TRY(hx_draft_check_ring(draft));
    HX_TRY(check_config(config));
    HX_TRY(hx_lay_out_chain(draft, config));
    HX_TRY(hx_fit_primes(draft, hx_widest_bits_of(config)));
    return plan_key_switching(draft, config);
}

hx_params *hx_params_from_config(const hx_config *config)
{
    hx_config full;
    if (hx_read_options(call, config, &full, sizeof full) != HX_OK)
        return NULL;
    apply_defaults(&full);
    hx_draft draft = {.call = call,
                      .log_n = full.log_n,
                      .word_bits = full.word_bits,
                      .security_bits = full.security_bits,
                      .insecure = full.insecure};
    HX_AUTO hx_params *params = plan(&draft, &full) == HX_OK ? hx_params_create(&draft) : NULL;
    if (params && full.bootstrapping && hx_check_raising(call, params) != HX_OK)
        return NULL;
    return hx_take(&params);
}
