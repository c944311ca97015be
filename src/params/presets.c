#include "base/memory.h"
#include "base/text.h"
#include "params/params.h"

#include <string.h>

static const struct {
    const char *name;
    hx_config config;
} presets[] = {
    {"n13-s40-d2", {.log_n = 13, .scale_bits = 40, .depth = 2, .digits = 3, .special_primes = 2}},
    {"n14-s40-d7", {.log_n = 14, .scale_bits = 40, .depth = 7, .digits = 4, .special_primes = 3}},
    {"n15-s40-d16", {.log_n = 15, .scale_bits = 40, .depth = 16, .digits = 5, .special_primes = 6}},
    {"n16-s40-d34",
     {.log_n = 16, .scale_bits = 40, .depth = 34, .digits = 5, .special_primes = 11}},
};

const char *hx_preset_name(size_t index)
{
    return index < HX_COUNT(presets) ? presets[index].name : NULL;
}

hx_params *hx_params_preset(const char *name)
{
    if (!hx_check_pointer("params_preset", "the name", name))
        return NULL;
    for (size_t i = 0; i < HX_COUNT(presets); i++)
        if (strcmp(name, presets[i].name) == 0) {
            hx_config config = presets[i].config;
            config.size = sizeof config;
            return hx_params_from_config(&config);
        }
    HX_AUTO hx_text *names = hx_text_create();
    for (size_t i = 0; i < HX_COUNT(presets); i++)
        hx_print(names, "%s%s", i > 0 ? ", " : "", presets[i].name);
    return hx_fail_null(HX_ERROR_ARGUMENT,
                        "params_preset: there is no preset \"%.64s\"; choose one of %s", name,
                        hx_text_so_far(names));
}
