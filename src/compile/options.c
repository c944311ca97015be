#include "compile/options.h"

#include <stdlib.h>
#include <string.h>

hx_status hx_flag_option(const hx_pass_context *context, const char *key, bool *out)
{
    const char *text = hx_option(context, key);
    if (!text)
        return HX_OK;
    *out = strcmp(text, "true") == 0;
    if (!*out && strcmp(text, "false") != 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s is \"%s\", and must be true or false", key, text);
    return HX_OK;
}

hx_status hx_count_option(const hx_pass_context *context, const char *key, unsigned *out)
{
    const char *text = hx_option(context, key);
    if (!text)
        return HX_OK;
    unsigned long count = strtoul(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || count < 1 || count > UINT16_MAX)
        return hx_fail(HX_ERROR_ARGUMENT, "%s is \"%s\", and must be a number from 1 to %d", key,
                       text, UINT16_MAX);
    *out = (unsigned)count;
    return HX_OK;
}
