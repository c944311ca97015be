#include "params_report.h"

#include "command.h"
#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MIB 0x1p20
#define LOWEST_SECURITY_BITS 128
#define RAISING_SECURITY_BITS 128 /* of a bootstrap's temporary secret */
#define EULER_GAMMA 0.5772
#define TRANSFORM_BITS 49.0 /* what decoding in doubles keeps */

/* ---- Figures ---- */

static double prime_bits(const hx_params *params, size_t id)
{
    return log2((double)hx_params_prime(params, id));
}

static size_t all_primes(const hx_params *params)
{
    return hx_params_q_primes(params) + hx_params_special_primes(params);
}

/* P is the group after the last digit. */
static size_t group_of(const hx_params *params, size_t id)
{
    return id < hx_params_q_primes(params) ? hx_params_digit_of(params, id)
                                           : hx_params_digits(params);
}

static double group_bits(const hx_params *params, size_t group)
{
    double bits = 0;
    for (size_t id = 0; id < all_primes(params); id++)
        bits += group_of(params, id) == group ? prime_bits(params, id) : 0;
    return bits;
}

/* The budget of a level, or for 0 that of the lowest. */
static unsigned budget_bits(const hx_params *params, unsigned level)
{
    return hx_security_budget(hx_params_log_n(params), level > 0 ? level : LOWEST_SECURITY_BITS);
}

static size_t bytes_of_rows(const hx_params *params, size_t rows)
{
    return rows * 2 * hx_params_slots(params) * hx_params_word_bits(params) / 8;
}

static size_t ciphertext_bytes(const hx_params *params, unsigned depth)
{
    return bytes_of_rows(params, 2 * hx_params_rows(params, depth));
}

static size_t public_key_bytes(const hx_params *params)
{
    return bytes_of_rows(params, 2 * all_primes(params));
}

static size_t switching_key_bytes(const hx_params *params)
{
    return hx_params_digits(params) * public_key_bytes(params);
}

/* A division leaves r0 + r1*s, with r uniform in [-1/2, 1/2]. In a slot's real part that has
 * deviation N/6 and, as a product of Gaussians, Laplace's distribution. */
static double worst_rounding_error(const hx_params *params)
{
    double slots = (double)hx_params_slots(params);
    return slots / 3 / sqrt(2) * (log(slots) + EULER_GAMMA);
}

typedef struct depth_figures {
    double modulus_bits, scale_bits, headroom_bits, precision_bits;
} depth_figures;

static depth_figures figures_at(const hx_params *params, unsigned depth)
{
    depth_figures at = {.scale_bits = log2(hx_params_scale(params, depth))};
    for (size_t row = 0; row < hx_params_rows(params, depth); row++)
        at.modulus_bits += prime_bits(params, hx_params_prime_id(params, depth, row));
    at.headroom_bits = at.modulus_bits - at.scale_bits - 1;
    at.precision_bits = fmin(at.scale_bits - log2(worst_rounding_error(params)), TRANSFORM_BITS);
    return at;
}

static double last_precision_bits(const hx_params *params)
{
    return figures_at(params, hx_params_depth(params)).precision_bits;
}

/* ---- JSON ---- */

static json_t *summary_json(const char *name, const hx_params *params, unsigned level)
{
    member members[] = {
        {"name", name ? json_string(name) : json_null()},
        {"id", json_sprintf("%016" PRIx64, hx_params_id(params))},
        {"log_n", integer(hx_params_log_n(params))},
        {"slots", integer(hx_params_slots(params))},
        {"word_bits", integer(hx_params_word_bits(params))},
        {"last_depth", integer(hx_params_depth(params))},
        {"q_primes", integer(hx_params_q_primes(params))},
        {"special_primes", integer(hx_params_special_primes(params))},
        {"digits", integer(hx_params_digits(params))},
        {"modulus_bits", json_real(hx_params_modulus_bits(params))},
        {"budget_bits", integer(budget_bits(params, level))},
        {"security_bits", integer(level)},
        {"insecure", json_boolean(hx_params_insecure(params))},
        {"precision_bits", json_real(last_precision_bits(params))},
        {"ciphertext_bytes", integer(ciphertext_bytes(params, 0))},
        {"public_key_bytes", integer(public_key_bytes(params))},
        {"switching_key_bytes", integer(switching_key_bytes(params))},
    };
    return object_of(members, COUNT_OF(members));
}

static json_t *depth_json(const hx_params *params, unsigned depth)
{
    json_t *ids = json_array();
    for (size_t row = 0; row < hx_params_rows(params, depth); row++)
        ids = appended(ids, integer(hx_params_prime_id(params, depth, row)));
    bool is_last = depth == hx_params_depth(params);
    depth_figures at = figures_at(params, depth);
    member members[] = {
        {"prime_ids", ids},
        {"modulus_bits", json_real(at.modulus_bits)},
        {"scale", json_real(hx_params_scale(params, depth))},
        {"divisor", is_last ? json_null() : json_real(hx_params_divisor(params, depth))},
        {"headroom_bits", json_real(at.headroom_bits)},
        {"precision_bits", json_real(at.precision_bits)},
        {"ciphertext_bytes", integer(ciphertext_bytes(params, depth))},
    };
    return object_of(members, COUNT_OF(members));
}

static json_t *prime_json(const hx_params *params, size_t id)
{
    bool is_special = id >= hx_params_q_primes(params);
    member members[] = {
        {"prime", integer(hx_params_prime(params, id))},
        {"root", integer(hx_params_root(params, id))},
        {"digit", is_special ? json_null() : integer(hx_params_digit_of(params, id))},
    };
    return object_of(members, COUNT_OF(members));
}

static json_t *bootstrap_json(const hx_params *params, const hx_bootstrap_profile *profile)
{
    if (!profile)
        return json_null();
    member members[] = {
        {"depths_left", integer(hx_params_depth(params) - profile->output_depth)},
        {"precision_bits", json_real(-log2(profile->error))},
        {"failure_probability", json_real(exp2(profile->log2_failure))},
        {"temporary_key_bits", json_real(profile->temporary_key_bits)},
        {"key_bytes", integer(profile->key_bytes)},
        {"diagonal_bytes", integer(profile->diagonal_bytes)},
    };
    return object_of(members, COUNT_OF(members));
}

static json_t *explanation_json(const char *name, const hx_params *params, unsigned level,
                                const hx_bootstrap_profile *profile)
{
    json_t *depths = json_array();
    for (unsigned depth = 0; depth <= hx_params_depth(params); depth++)
        depths = appended(depths, depth_json(params, depth));
    json_t *primes = json_array();
    for (size_t id = 0; id < all_primes(params); id++)
        primes = appended(primes, prime_json(params, id));
    member members[] = {
        {"parameters", summary_json(name, params, level)},
        {"bootstrap", bootstrap_json(params, profile)},
        {"depths", depths},
        {"primes", primes},
    };
    return object_of(members, COUNT_OF(members));
}

/* ---- Text ---- */

static void print_summary(const char *name, const hx_params *params, unsigned level)
{
    printf("Parameters  %s, id %016" PRIx64 "\n", name ? name : "planned", hx_params_id(params));
    printf("Ring        N = 2^%u, with %zu slots, in %u-bit words\n", hx_params_log_n(params),
           hx_params_slots(params), hx_params_word_bits(params));
    double bits = hx_params_modulus_bits(params);
    printf("Modulus     %zu + %zu primes, of %.1f bits\n", hx_params_q_primes(params),
           hx_params_special_primes(params), bits);
    unsigned budget = budget_bits(params, level);
    if (level > 0)
        printf("Security    %u bits: the modulus is %.1f bits within its budget of %u\n", level,
               budget - bits, budget);
    else
        printf("Security    INSECURE: the modulus is %.1f bits over the %d-bit budget of %u\n",
               bits - budget, LOWEST_SECURITY_BITS, budget);
    printf("Keys        public %.2f MiB; relinearization and each rotation %.2f MiB, in memory\n",
           (double)public_key_bytes(params) / MIB, (double)switching_key_bytes(params) / MIB);
}

static void print_bootstrap(const hx_params *params, const hx_bootstrap_profile *profile)
{
    printf("Bootstrap   of all slots in [-1, 1] leaves %u depths and %.1f bits, and fails with "
           "probability %.2g\n"
           "            its keys take %.0f MiB and its diagonals %.0f MiB; its temporary secret "
           "protects %.1f bits\n",
           hx_params_depth(params) - profile->output_depth, -log2(profile->error),
           exp2(profile->log2_failure), (double)profile->key_bytes / MIB,
           (double)profile->diagonal_bytes / MIB, profile->temporary_key_bits);
}

/* As runs, such as "0-3 7". */
static void print_prime_ids(const hx_params *params, unsigned depth)
{
    size_t rows = hx_params_rows(params, depth);
    for (size_t row = 0; row < rows; row++) {
        size_t first = hx_params_prime_id(params, depth, row);
        size_t last = first;
        for (; row + 1 < rows && hx_params_prime_id(params, depth, row + 1) == last + 1; row++)
            last++;
        printf(" %zu", first);
        if (last > first)
            printf("-%zu", last);
    }
}

static void print_chain(const hx_params *params)
{
    printf("\nDepth  Rows  Modulus  Scale  Divisor  Headroom  Precision  Ciphertext  Prime ids\n");
    for (unsigned depth = 0; depth <= hx_params_depth(params); depth++) {
        depth_figures at = figures_at(params, depth);
        printf("%5u %5zu %8.1f %6.2f ", depth, hx_params_rows(params, depth), at.modulus_bits,
               at.scale_bits);
        if (depth < hx_params_depth(params))
            printf("%8.2f", log2(hx_params_divisor(params, depth)));
        else
            printf("%8s", "-");
        printf(" %9.1f %10.1f %7.2f MiB ", at.headroom_bits, at.precision_bits,
               (double)ciphertext_bytes(params, depth) / MIB);
        print_prime_ids(params, depth);
        putchar('\n');
    }
    printf("\nFigures are in bits. Headroom bounds a message's magnitude. Precision is what the\n"
           "worst real slot should keep after one rescale or public-key encryption; the errors\n"
           "of a circuit add up from there.\n");
}

static void print_digits(const hx_params *params)
{
    printf("\nDigit     Bits  Primes, as id:prime\n");
    for (size_t group = 0; group <= hx_params_digits(params); group++) {
        if (group < hx_params_digits(params))
            printf("%5zu", group);
        else
            printf("%5s", "P");
        printf(" %8.1f ", group_bits(params, group));
        for (size_t id = 0, listed = 0; id < all_primes(params); id++)
            if (group_of(params, id) == group) {
                if (listed > 0 && listed % 4 == 0)
                    printf("\n%15s", "");
                printf(" %zu:%" PRIu64, id, hx_params_prime(params, id));
                listed++;
            }
        putchar('\n');
    }
}

bool explain_params(const char *name, const hx_params *params, bool bootstrapping, bool json)
{
    unsigned level = hx_params_security_bits(params);
    if (bootstrapping && level > RAISING_SECURITY_BITS)
        level = RAISING_SECURITY_BITS;
    HX_AUTO hx_bootstrapper *bootstrapper =
        bootstrapping ? hx_bootstrapper_create(params, HX_BOOTSTRAP_OPTIONS()) : NULL;
    const hx_bootstrap_profile *profile =
        bootstrapper ? hx_bootstrap_profile_of(bootstrapper) : NULL;
    if (json)
        return write_json("params", explanation_json(name, params, level, profile), EXACT_DIGITS);
    print_summary(name, params, level);
    if (profile)
        print_bootstrap(params, profile);
    else if (bootstrapping)
        printf("Bootstrap   not with the default options: %s\n", hx_error_message());
    print_chain(params);
    print_digits(params);
    return true;
}

static void print_preset(const char *name, const hx_params *params)
{
    printf("%-17s %6zu %6u %5u %4zu + %-2zu %6zu %8.1f %7u %10.1f %9.2f %9.2f\n", name,
           hx_params_slots(params), hx_params_depth(params), hx_params_word_bits(params),
           hx_params_q_primes(params), hx_params_special_primes(params), hx_params_digits(params),
           hx_params_modulus_bits(params), budget_bits(params, hx_params_security_bits(params)),
           last_precision_bits(params), (double)ciphertext_bytes(params, 0) / MIB,
           (double)switching_key_bytes(params) / MIB);
}

bool list_presets(bool json)
{
    json_auto_t *list = json_array();
    if (!json)
        printf("%-17s %6s %6s %5s %9s %6s %8s %7s %10s %9s %9s\n", "Preset", "Slots", "Depth",
               "Word", "Q + P ", "Digits", "Modulus", "Budget", "Precision", "Ct (MiB)",
               "Key (MiB)");
    for (size_t i = 0; hx_preset_name(i); i++) {
        HX_AUTO hx_params *params = hx_params_preset(hx_preset_name(i));
        if (!params)
            return complain_of_library();
        if (json)
            list = appended(
                list, summary_json(hx_preset_name(i), params, hx_params_security_bits(params)));
        else
            print_preset(hx_preset_name(i), params);
    }
    if (json)
        return write_json("params", json_pack("{s:O}", "presets", list), EXACT_DIGITS);
    printf(
        "\nAll but an insecure one have 128-bit security. `heliox params PRESET` explains one.\n");
    return true;
}
