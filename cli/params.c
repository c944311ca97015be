/* `heliox params`: lists the presets, or explains one parameter set. */
#include "command.h"

#include "options.h"
#include "params_report.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    const char *preset;
    const char *chain_name;
    hx_config config;
    bool json;
} settings;

/* The planner knows the true ranges. To it, 0 would mean the default. */
#define POSITIVE(field) NUMBER(config.field, 1, UINT_MAX)
#define NO_DEPTH UINT_MAX

static const option options[] = {
    {"--log-n", "L", "N = 2^L, from 10 to 17", POSITIVE(log_n)},
    {"--depth", "COUNT", "rescales; 0 by default", NUMBER(config.depth, 0, NO_DEPTH - 1)},
    {"--scale-bits", "BITS", "25 to 60; 40 by default", POSITIVE(scale_bits)},
    {"--headroom-bits", "BITS", "of a message at the last depth; 9 by default",
     POSITIVE(headroom_bits)},
    {"--word-bits", "BITS", "32 (default) or 64", POSITIVE(word_bits)},
    {"--digits", "COUNT", "by default the fewest that the budget allows", POSITIVE(digits)},
    {"--special-primes", "COUNT", "of P; by default the fewest", POSITIVE(special_primes)},
    {"--security-bits", "BITS", "128 (default), 192 or 256", POSITIVE(security_bits)},
    {"--chain", "KIND", "automatic (default), nested or exchanging", TEXT(chain_name)},
    {"--bootstrapping", "", "add 14 depths for a bootstrap, which by default takes 16",
     FLAG(config.bootstrapping)},
    {"--insecure", "", "accept a modulus over the security budget", FLAG(config.insecure)},
    {"--json", "", "print JSON, not text", FLAG(json)},
    {0},
};

static void print_help(void)
{
    printf("Usage: heliox params [--json]\n"
           "       heliox params PRESET [--json]\n"
           "       heliox params --log-n L [OPTIONS]\n\n"
           "Lists the presets. Given one, or a config to plan, it explains the primes, digits,\n"
           "security margin, sizes and expected precision.\n\n"
           "Options:\n");
    print_options(options);
    printf("\nExamples:\n"
           "  heliox params n14-s40-d7\n"
           "  heliox params --log-n 15 --depth 10 --scale-bits 45 --json\n");
}

static bool read_chain_kind(settings *asked)
{
    static const char *const names[] = {[HX_CHAIN_AUTOMATIC] = "automatic",
                                        [HX_CHAIN_NESTED] = "nested",
                                        [HX_CHAIN_EXCHANGING] = "exchanging"};
    if (!asked->chain_name)
        return true;
    for (size_t kind = 0; kind < COUNT_OF(names); kind++)
        if (strcmp(asked->chain_name, names[kind]) == 0) {
            asked->config.chain = (hx_chain_kind)kind;
            return true;
        }
    return complain("params: --chain takes automatic, nested or exchanging, not '%s'",
                    asked->chain_name);
}

static bool read_settings(char **arguments, settings *asked)
{
    text_list names = {0};
    if (!parse_arguments("params", options, arguments, asked, &names) ||
        !expect_operands("params", &names, 0, 1, "one preset") || !read_chain_kind(asked))
        return false;
    asked->preset = names.items[0];
    hx_config *c = &asked->config;
    bool has_config = c->log_n || c->depth != NO_DEPTH || c->scale_bits || c->headroom_bits ||
                      c->word_bits || c->digits || c->special_primes || c->security_bits ||
                      c->bootstrapping || c->insecure || asked->chain_name;
    c->depth = c->depth == NO_DEPTH ? 0 : c->depth;
    if (has_config && asked->preset)
        return complain("params: give a preset or a config's options, not both");
    return !has_config || asked->config.log_n > 0 || complain("params: a config needs --log-n");
}

static bool report(const settings *asked)
{
    if (!asked->preset && asked->config.log_n == 0)
        return list_presets(asked->json);
    HX_AUTO hx_params *params =
        asked->preset ? hx_params_preset(asked->preset) : hx_params_from_config(&asked->config);
    bool bootstrapping =
        asked->preset ? strstr(asked->preset, "-boot") != NULL : asked->config.bootstrapping;
    return params ? explain_params(asked->preset, params, bootstrapping, asked->json)
                  : complain_of_library();
}

static int run(char **arguments)
{
    settings asked = {.config = {.size = sizeof(hx_config), .depth = NO_DEPTH}};
    if (!read_settings(arguments, &asked))
        return EXIT_USAGE;
    return report(&asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command params_command = {
    .name = "params",
    .summary = "list the presets, or explain a parameter set",
    .print_help = print_help,
    .run = run,
};
