#include "base/memory.h"
#include "base/text.h"
#include "params/raising.h"

#include <string.h>

typedef struct preset {
    const char *name;
    unsigned log_n, scale_bits, depth, word_bits, digits, special_primes;
    hx_chain_kind chain;
    bool bootstrapping, insecure;
} preset;

/* A 32-bit preset is the deepest that fits the 128-bit budget in at most five digits, and a 64-bit
 * one has the same depth. At N = 2^17, scale 2^50 needs more 25-bit primes than there are, unless
 * its chain exchanges. */
static const preset presets[] = {
    {"n13-s40-d2", 13, 40, 2, 32, 3, 2, .chain = HX_CHAIN_AUTOMATIC},
    {"n14-s40-d7", 14, 40, 7, 32, 4, 3, .chain = HX_CHAIN_AUTOMATIC},
    {"n15-s40-d16", 15, 40, 16, 32, 5, 6, .chain = HX_CHAIN_AUTOMATIC},
    {"n16-s40-d34", 16, 40, 34, 32, 5, 11, .chain = HX_CHAIN_AUTOMATIC},
    {"n17-s40-d71", 17, 40, 71, 32, 5, 20, .chain = HX_CHAIN_AUTOMATIC},
    {"n13-s30-d4", 13, 30, 4, 32, 5, 2, .chain = HX_CHAIN_AUTOMATIC},
    {"n14-s30-d10", 14, 30, 10, 32, 5, 3, .chain = HX_CHAIN_AUTOMATIC},
    {"n15-s30-d22", 15, 30, 22, 32, 5, 6, .chain = HX_CHAIN_AUTOMATIC},
    {"n16-s30-d46", 16, 30, 46, 32, 5, 11, .chain = HX_CHAIN_AUTOMATIC},
    {"n17-s30-d96", 17, 30, 96, 32, 5, 21, .chain = HX_CHAIN_AUTOMATIC},
    {"n13-s50-d2", 13, 50, 2, 32, 5, 2, .chain = HX_CHAIN_AUTOMATIC},
    {"n14-s50-d5", 14, 50, 5, 32, 3, 4, .chain = HX_CHAIN_AUTOMATIC},
    {"n15-s50-d13", 15, 50, 13, 32, 5, 6, .chain = HX_CHAIN_AUTOMATIC},
    {"n16-s50-d27", 16, 50, 27, 32, 5, 10, .chain = HX_CHAIN_AUTOMATIC},
    {"n17-s50-d57", 17, 50, 57, 32, 5, 20, .chain = HX_CHAIN_EXCHANGING},
    {"n14-s40-d7-w64", 14, 40, 7, 64, 4, 2, .chain = HX_CHAIN_AUTOMATIC},
    {"n15-s40-d16-w64", 15, 40, 16, 64, 5, 4, .chain = HX_CHAIN_AUTOMATIC},
    {"n16-s40-d34-w64", 16, 40, 34, 64, 5, 6, .chain = HX_CHAIN_AUTOMATIC},
    {"n16-boot", 16, 40, 13, 32, 4, 12, .bootstrapping = true},
    {"n16-boot-s50", 16, 50, 10, 32, 6, 9, .bootstrapping = true},
    {"n10-boot-insecure", 10, 40, 5, 32, 3, 12, .bootstrapping = true, .insecure = true},
};

static hx_params *plan_preset(const preset *row)
{
    return hx_params_from_config(
        HX_CONFIG(.log_n = row->log_n, .scale_bits = row->scale_bits, .depth = row->depth,
                  .word_bits = row->word_bits, .digits = row->digits,
                  .special_primes = row->special_primes, .chain = row->chain,
                  .bootstrapping = row->bootstrapping, .insecure = row->insecure));
}

const char *hx_preset_name(size_t index)
{
    return index < HX_COUNT(presets) ? presets[index].name : NULL;
}

hx_status hx_find_preset(const hx_params *params, const char **name)
{
    *name = NULL;
    for (const preset *row = presets; !*name && row < presets + HX_COUNT(presets); row++) {
        unsigned depth = row->depth + (row->bootstrapping ? HX_BOOTSTRAP_DEPTHS : 0);
        if (row->log_n != params->log_n || depth != params->depth ||
            row->word_bits != params->word_bits)
            continue;
        HX_AUTO hx_params *planned = plan_preset(row);
        if (!planned)
            return hx_failure();
        *name = planned->id == params->id ? row->name : NULL;
    }
    return HX_OK;
}

hx_params *hx_params_preset(const char *name)
{
    if (!hx_check_pointer("params_preset", "the name", name))
        return NULL;
    for (size_t i = 0; i < HX_COUNT(presets); i++)
        if (strcmp(name, presets[i].name) == 0)
            return plan_preset(&presets[i]);
    HX_AUTO hx_text *names = hx_text_create();
    for (size_t i = 0; i < HX_COUNT(presets); i++)
        hx_print(names, "%s%s", i > 0 ? ", " : "", presets[i].name);
    return hx_fail_null(HX_ERROR_ARGUMENT,
                        "params_preset: there is no preset \"%.64s\"; choose one of %s", name,
                        hx_text_so_far(names));
}
